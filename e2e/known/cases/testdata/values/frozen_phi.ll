; A uniform phi of undef may differ between lanes. Frozen, each lane's branch agrees with its value.
; out: 1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %slot = alloca i32, addrspace(5)
  store volatile i32 %id, ptr addrspace(5) %slot
  %litter = load volatile i32, ptr addrspace(5) %slot
  store volatile i32 %litter, ptr addrspace(1) %at
  %never = icmp eq i32 %n, 0
  br i1 %never, label %set, label %join
set:
  %loaded = load volatile i32, ptr addrspace(1) %out
  %test = icmp eq i32 %loaded, 5
  br label %join
join:
  %word = phi i32 [ %loaded, %set ], [ undef, %entry ]
  %bool = phi i1 [ %test, %set ], [ undef, %entry ]
  %w = freeze i32 %word
  %b = freeze i1 %bool
  store volatile i32 %w, ptr addrspace(5) %slot
  %bit = and i32 %w, 1
  %odd = icmp ne i32 %bit, 0
  br i1 %odd, label %isodd, label %second
isodd:
  store volatile i32 0, ptr addrspace(1) %at
  br label %second
second:
  %parity = phi i32 [ 1, %isodd ], [ 0, %join ]
  %kept = load volatile i32, ptr addrspace(5) %slot
  %keptbit = and i32 %kept, 1
  %same = icmp eq i32 %keptbit, %parity
  %chosen = select i1 %b, i32 %id, i32 -1
  br i1 %b, label %istrue, label %end
istrue:
  store volatile i32 0, ptr addrspace(1) %at
  br label %end
end:
  %taken = phi i32 [ %id, %istrue ], [ -1, %second ]
  %agree = icmp eq i32 %taken, %chosen
  %all = and i1 %same, %agree
  %r = zext i1 %all to i32
  store i32 %r, ptr addrspace(1) %at
  ret void
}
