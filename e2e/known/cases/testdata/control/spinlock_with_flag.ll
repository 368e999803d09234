; A lock is freed within the loop, though a flag in memory says that the lane then leaves.
; out: 64
target triple = "amdgcn-amd-amdhsa"

@lock = internal addrspace(1) global i32 0
@count = internal addrspace(1) global i32 0
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %flag = alloca i1, addrspace(5)
  store i1 false, ptr addrspace(5) %flag
  br label %try
try:
  %pair = cmpxchg ptr addrspace(1) @lock, i32 0, i32 1 acquire monotonic
  %got = extractvalue { i32, i1 } %pair, 1
  br i1 %got, label %held, label %next
held:
  %c = load i32, ptr addrspace(1) @count
  %d = add i32 %c, 1
  store i32 %d, ptr addrspace(1) @count
  store atomic i32 0, ptr addrspace(1) @lock release, align 4
  store i1 true, ptr addrspace(5) %flag
  br label %next
next:
  %done = load i1, ptr addrspace(5) %flag
  br i1 %done, label %end, label %try
end:
  fence release
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %r = load i32, ptr addrspace(1) @count
  store i32 %r, ptr addrspace(1) %at
  ret void
}
