; An optimiser has moved the combination of image and sampler away from its uses.
%image = type target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)
%sampled = type target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0)

declare %sampled @__spirv_SampledImage(%image, target("spirv.Sampler"))
declare <4 x float> @__spirv_ImageSampleExplicitLod(%sampled, <2 x float>, i32, float)

define spir_kernel void @k(%image %image, target("spirv.Sampler") %sampler, ptr addrspace(1) %out, i32 %n) {
  %both = call %sampled @__spirv_SampledImage(%image %image, target("spirv.Sampler") %sampler)
  call void @llvm.memset.p1.i32(ptr addrspace(1) %out, i8 0, i32 %n, i1 false) ; which becomes a loop
  %first = call <4 x float> @__spirv_ImageSampleExplicitLod(%sampled %both, <2 x float> zeroinitializer, i32 2, float 0.0)
  store <4 x float> %first, ptr addrspace(1) %out
  %again = icmp eq i32 %n, 0
  br i1 %again, label %more, label %end

more:
  %second = call <4 x float> @__spirv_ImageSampleExplicitLod(%sampled %both, <2 x float> splat (float 1.0), i32 2, float 0.0)
  store <4 x float> %second, ptr addrspace(1) %out
  br label %end

end:
  ret void
}
