; LLVM marks a load as noclobber if no store precedes it on its own path. The other wave's store still reaches the second one.
; A single wave of 64 cannot take both paths' barriers, and does nothing.
; out: 3
target triple = "amdgcn-amd-amdhsa"

@data = protected addrspace(1) externally_initialized global i32 0

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %alone = icmp eq i32 %size, 64
  br i1 %alone, label %end, label %part
part:
  %first = icmp ult i32 %id, 32
  br i1 %first, label %read, label %write
read:
  %before = load i32, ptr addrspace(1) @data, !amdgpu.noclobber !0
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %after = load i32, ptr addrspace(1) @data, !amdgpu.noclobber !0
  %change = sub i32 %after, %before
  br label %end
write:
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 %n, ptr addrspace(1) @data
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  br label %end
end:
  %r = phi i32 [ %n, %entry ], [ %change, %read ], [ %n, %write ]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

!0 = !{}
