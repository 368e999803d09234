; Endless loops, unreachable and a trap that no lane reaches, and two returns.
; out: 5 3
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %odd = and i32 %id, 1
  switch i32 %id, label %go [ i32 100, label %spin
   i32 101, label %never
   i32 102, label %trap ]
spin:
  store volatile i32 1, ptr addrspace(1) %at
  br label %spin
never:
  unreachable
trap:
  call void @llvm.trap()
  unreachable
go:
  %c = icmp eq i32 %odd, 0
  br i1 %c, label %a, label %b
a:
  store i32 5, ptr addrspace(1) %at
  ret void
b:
  %u = icmp eq i32 %n, 3
  br i1 %u, label %e, label %spin
e:
  %r = add i32 %n, 0
  store i32 %r, ptr addrspace(1) %at
  ret void
}
