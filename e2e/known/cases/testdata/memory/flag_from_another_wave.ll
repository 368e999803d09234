; A load that follows no store on its own path still sees that of the wave that it waited for, so it cannot be scalar.
; A single wave of 64 would wait for itself, and does nothing.
; out: 3
target triple = "amdgcn-amd-amdhsa"

@flag = internal addrspace(1) global i32 0
@data = internal addrspace(1) global i32 0

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %alone = icmp eq i32 %size, 64
  br i1 %alone, label %end, label %part
part:
  %first = icmp ult i32 %id, 32
  br i1 %first, label %wait, label %write
wait:
  %seen = load atomic i32, ptr addrspace(1) @flag syncscope("workgroup") acquire, align 4
  %ready = icmp ne i32 %seen, 0
  br i1 %ready, label %read, label %wait
read:
  %x = load i32, ptr addrspace(1) @data
  br label %end
write:
  store i32 %n, ptr addrspace(1) @data
  store atomic i32 1, ptr addrspace(1) @flag syncscope("workgroup") release, align 4
  br label %end
end:
  %r = phi i32 [ %n, %entry ], [ %x, %read ], [ %n, %write ]
  store i32 %r, ptr addrspace(1) %at
  ret void
}
