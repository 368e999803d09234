; The literal null of LDS is address 0, which is not the generic null; the cast of that is all ones, and casts
; back.
; out: -1 10
; flat: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspacecast (ptr addrspace(3) null to ptr), ptr null
  %near = addrspacecast ptr %p to ptr addrspace(3)
  %bits = ptrtoint ptr addrspace(3) %near to i32
  %back = addrspacecast ptr addrspace(3) %near to ptr
  %none = icmp eq ptr %back, null
  %extra = select i1 %none, i32 0, i32 10
  %v = add i32 %bits, %extra
  store i32 %v, ptr %slot
  ret void
}
