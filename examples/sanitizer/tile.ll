; Writes element i of a tile of five, so i = 5 is one too far. See docs/sanitizer.md.
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [5 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) {
  %element = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %i
  store i32 7, ptr addrspace(3) %element
  %first = load i32, ptr addrspace(3) @tile
  store i32 %first, ptr addrspace(1) %out
  ret void
}
