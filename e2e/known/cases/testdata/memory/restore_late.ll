; Lanes leave the inner loop at different times, and free their last array after it.
; Were that ignored, the outer loop would use the stack up.
; out: 100 200
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %last = and i32 %id, 1
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ %next.round, %leave ]
  %before = phi i32 [ 0, %entry ], [ %after, %leave ]
  br label %inner
inner:
  %i = phi i32 [ 0, %outer ], [ %next.i, %stay ]
  %sum = phi i32 [ %before, %outer ], [ %after, %stay ]
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %array = alloca [64 x i32], i32 %n, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %array
  %one = load volatile i32, ptr addrspace(5) %array
  %after = add i32 %sum, %one
  %is.last = icmp eq i32 %i, %last
  br i1 %is.last, label %leave, label %stay
stay:
  %next.i = add i32 %i, 1
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  br label %inner
leave:
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  %next.round = add i32 %round, 1
  %again = icmp ult i32 %next.round, 100
  br i1 %again, label %outer, label %done
done:
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %after, ptr addrspace(1) %p
  ret void
}
