define float @norm(float %x, float %y) {
  %xx = call float @square(float %x)
  %yy = call float @square(float %y)
  %sum = fadd float %xx, %yy
  %root = call float @llvm.sqrt.f32(float %sum)
  ret float %root
}

declare float @square(float)
declare float @llvm.sqrt.f32(float)
