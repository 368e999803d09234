; No iteration sees another's allocas, so a variable can stand for each. Twice 0 + 1 + 2.
; out: 6
target triple = "spirv64-unknown-unknown"

define internal i32 @read(ptr %p) noinline {
  %x = load i32, ptr %p
  ret i32 %x
}

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %array = alloca [4 x i32]
  %element = getelementptr i32, ptr %array, i32 %i
  store volatile i32 %i, ptr %element
  %a = load volatile i32, ptr %element
  %top = call ptr @llvm.stacksave()
  %passed = alloca i32
  store i32 %i, ptr %passed
  %b = call i32 @read(ptr %passed)
  call void @llvm.stackrestore(ptr %top)
  %both = add i32 %a, %b
  %more = add i32 %sum, %both
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %more, ptr addrspace(1) %slot
  ret void
}

declare spir_func i64 @_Z12get_local_idj(i32)
