; tinygrad writes a type's name where LLVM would mangle it. Two to the three, and the root of nine.
; out: 11
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %x = sitofp i32 %n to float
  %power = call float @llvm.exp2.float(float %x)
  %rounded = call float @llvm.rint.float(float %power)
  %root = call double @llvm.sqrt.double(double 9.0)
  %a = fptosi float %rounded to i32
  %b = fptosi double %root to i32
  %v = add i32 %a, %b
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
