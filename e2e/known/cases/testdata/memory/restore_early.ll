; Half of the lanes free their array while the others still need theirs across a call.
; out: 7 9
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %array = alloca i32, i32 %n, addrspace(5)
  store volatile i32 7, ptr addrspace(5) %array
  br i1 %odd, label %frees, label %keeps
frees:
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  br label %again
keeps:
  br label %again
again:
  call void @scribble()
  br i1 %odd, label %done, label %reads
reads:
  %kept = load volatile i32, ptr addrspace(5) %array
  br label %done
done:
  %r = phi i32 [ 9, %again ], [ %kept, %reads ]
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}

define internal void @scribble() noinline {
  %p = alloca i256, addrspace(5)
  store volatile i256 0, ptr addrspace(5) %p
  ret void
}
