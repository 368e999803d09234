; Atomics on vectors of integers carry nothing from one element to the next.
; Each word is updated by 16 lanes: the halves wrap to 0xfff0 and 0x30, the bytes to 0xf0 and 0x10,
; and a maximum passes over a NaN.
; out: 0x0030fff0 0x10f010f0 0x40400000 48
target triple = "amdgcn-amd-amdhsa"

@words = addrspace(1) global [16 x i32] zeroinitializer, align 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %group = and i32 %i, 3
  %a = getelementptr [4 x i32], ptr addrspace(1) @words, i32 %group
  %b = getelementptr i32, ptr addrspace(1) %a, i32 1
  %c = getelementptr i32, ptr addrspace(1) %a, i32 2
  atomicrmw add ptr addrspace(1) %a, <2 x i16> <i16 -1, i16 3> monotonic
  atomicrmw elementwise sub ptr addrspace(1) %b, <4 x i8> <i8 1, i8 -1, i8 1, i8 -1> monotonic
  atomicrmw add ptr addrspace(1) %c, <2 x i32> <i32 0, i32 3> monotonic, align 8
  atomicrmw fmaximumnum ptr addrspace(1) %c, float 3.0 monotonic
  atomicrmw fmaximumnum ptr addrspace(1) %c, float +snan(0x1) monotonic
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %j = and i32 %i, 15
  %word = getelementptr i32, ptr addrspace(1) @words, i32 %j
  %v = load atomic i32, ptr addrspace(1) %word monotonic, align 4
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %v, ptr addrspace(1) %slot
  ret void
}
