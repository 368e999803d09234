; The first LDS byte has address 0 and is not null; a generic null becomes all ones in LDS.
; out: 7 1
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 7, ptr addrspace(3) @tile
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr null, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %none = icmp eq ptr %p, null
  br i1 %none, label %done, label %read
read:
  %x = load i32, ptr %p
  br label %done
done:
  %v = phi i32 [ 1, %entry ], [ %x, %read ]
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
