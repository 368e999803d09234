; The load may read LDS or global memory, so it stays generic. The store does not. See docs/address-spaces.md.
target triple = "amdgcn-amd-amdhsa"

@cache = internal addrspace(3) global i32 poison

define amdgpu_kernel void @k(ptr %data, i1 %cached) {
  %from = select i1 %cached, ptr addrspacecast (ptr addrspace(3) @cache to ptr), ptr %data
  %value = load i32, ptr %from
  %twice = add i32 %value, %value
  store i32 %twice, ptr %data
  ret void
}
