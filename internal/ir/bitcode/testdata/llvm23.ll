; What LLVM 23 added to the syntax.
target triple = "amdgpu9.42-amd-amdhsa"

@floats = addrspace(1) global [9 x float] [float +inf, float -qnan, float +nan(0x1), float -snan(0x2), float -0x1.8p+3, float 0.1, float f0x00000001, float 1.401300e-45, float 3.]
@halves = addrspace(1) global [4 x half] [half 0.1, half -snan(0x2), half 1.00048828125, half 1.00048828125000000000001]
@bfloats = addrspace(1) global [2 x bfloat] [bfloat 0.1, bfloat -inf]
@doubles = addrspace(1) global [2 x double] [double +snan(0x1), double 0x1.0p-1074]
@bytes = addrspace(1) global { b32, b128, <2 x b16> } { b32 7, b128 -1, <2 x b16> <b16 1, b16 2> }

define void @modes() denormal_fpenv(preservesign|positivezero, float: dynamic|ieee) {
  ret void
}

define void @flushes(ptr dead_on_return(4) %some, ptr dead_on_return %all) denormal_fpenv(float: preservesign) flatten noipa nooutline "uniform-work-group-size" prefalign(16) {
  ret void
}

define void @instructions(ptr %p, i32 %x, <2 x i32> %v, <2 x half> %h) {
  %a = uitofp contract nneg i32 %x to float
  %b = sitofp nnan i32 %x to float
  %c = atomicrmw volatile elementwise add ptr %p, <2 x i32> %v monotonic, !amdgpu.no.remote.memory !1
  %d = atomicrmw elementwise fadd ptr %p, <2 x half> %h monotonic
  %e = atomicrmw umax ptr %p, <2 x i32> %v monotonic
  %f = atomicrmw fmaximumnum ptr %p, float %a monotonic
  %g = load <2 x b32>, ptr %p, align 8
  %q = bitcast <2 x b32> %g to ptr
  %r = bitcast ptr %q to b64
  store <2 x ptr> splat (ptr null), ptr %p
  ret void
}

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdgpu.xnack", i32 0}
!1 = !{}
