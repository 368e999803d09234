; A median of constant zeros of both signs (llvm/llvm-project#201896).
; out: 0x80000000
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %m = call float @llvm.amdgcn.fmed3.f32(float -0.0, float -0.0, float 0.0)
  %v = bitcast float %m to i32
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}
