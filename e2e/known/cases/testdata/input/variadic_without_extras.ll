; The shape of the lambda (auto&, ...) that libstdc++'s std::visit calls: nothing is passed in the dots.
; out: 7
target triple = "amdgcn-amd-amdhsa"

define internal i32 @pick(i32 %x, ...) {
  ret i32 %x
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %v = call i32 (i32, ...) @pick(i32 7)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
