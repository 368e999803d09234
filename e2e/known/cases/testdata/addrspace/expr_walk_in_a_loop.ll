; A pointer that a loop moves keeps its space, through undef and poison too; so does its end test.
; out: 103
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %end = getelementptr inbounds i8, ptr %local, i32 3
  %known = icmp ne i32 %n, 0
  %first = select i1 %known, ptr %local, ptr poison
  br i1 %known, label %walk, label %skip
skip:
  br label %walk
walk:
  %p = phi ptr [ %first, %entry ], [ undef, %skip ], [ %next, %walk ]
  %sum = phi i32 [ 0, %entry ], [ 0, %skip ], [ %v, %walk ]
  %byte = load i8, ptr %p
  %wide = zext i8 %byte to i32
  %more = add i32 %wide, 1
  %v = add i32 %sum, %more
  %next = getelementptr inbounds i8, ptr %p, i32 1
  %again = icmp ult ptr %next, %end
  br i1 %again, label %walk, label %done
done:
  store i32 %v, ptr %slot
  ret void
}
