; LLVM merges the calls on two sides of a branch, and so chooses between images and between samplers.
; Work-item 0 reads past the edge of a, and gets its last texel. Work-item 1 reads the first texel of b.
define spir_kernel void @choose(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %out, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %a, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %b) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %x = trunc i64 %id to i32
  %first = icmp eq i32 %x, 0
  %border = call target("spirv.Sampler") @__translate_sampler_initializer(i32 20)
  br i1 %first, label %clamped, label %read
clamped:
  %edge = call target("spirv.Sampler") @__translate_sampler_initializer(i32 18)
  br label %read
read:
  %sampler = phi target("spirv.Sampler") [ %border, %entry ], [ %edge, %clamped ]
  %from = phi <2 x i32> [ zeroinitializer, %entry ], [ <i32 9, i32 0>, %clamped ]
  %image = select i1 %first, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %a, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %b
  %texel = call <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image, target("spirv.Sampler") %sampler, <2 x i32> %from)
  %to = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  call void @_Z12write_imagef14ocl_image2d_woDv2_iDv4_f(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %out, <2 x i32> %to, <4 x float> %texel)
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare target("spirv.Sampler") @__translate_sampler_initializer(i32)
declare <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"), <2 x i32>)
declare void @_Z12write_imagef14ocl_image2d_woDv2_iDv4_f(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1), <2 x i32>, <4 x float>)
