; LLVM 23's byte types, pdep, pext and masked division.
; pdep(0x1b, 0xf0f0) = 0x10b0, pext(0x1234, 0xf0f0) = 0x13, 100 / 3 = 33.
; out: 0x10e4
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %x = mul i32 %n, 9
  %mask = mul i32 %n, 20560
  %spread = call i32 @llvm.pdep.i32(i32 %x, i32 %mask)
  %packed = call i32 @llvm.pext.i32(i32 4660, i32 %mask)
  %divisors = insertelement <2 x i32> zeroinitializer, i32 %n, i32 0
  %quotients = call <2 x i32> @llvm.masked.udiv.v2i32(<2 x i32> splat (i32 100), <2 x i32> %divisors, <2 x i1> <i1 true, i1 false>)
  %quotient = extractelement <2 x i32> %quotients, i32 0
  %sum = add i32 %spread, %packed
  %v = add i32 %sum, %quotient
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %raw = bitcast ptr addrspace(1) %slot to <2 x b32>
  %again = bitcast <2 x b32> %raw to ptr addrspace(1)
  %bytes = bitcast i32 %v to b32
  store b32 %bytes, ptr addrspace(1) %again
  ret void
}
