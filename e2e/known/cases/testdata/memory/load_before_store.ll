; A scalar load stays before the store that overwrites what it reads.
; out: 5
target triple = "amdgcn-amd-amdhsa"

@cells = protected addrspace(1) externally_initialized global { [4 x i32], [124 x i32] } { [4 x i32] [i32 0, i32 0, i32 0, i32 5], [124 x i32] zeroinitializer }

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %swap, label %join
swap:
  %p = getelementptr i32, ptr addrspace(1) @cells, i32 %n
  %q = getelementptr i32, ptr addrspace(1) %p, i32 100
  %old = load i32, ptr addrspace(1) %p
  store i32 7, ptr addrspace(1) %p
  store i32 %old, ptr addrspace(1) %q
  br label %join
join:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %r = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @cells, i32 103)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}
