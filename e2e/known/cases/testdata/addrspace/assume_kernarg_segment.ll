; A pointer read from the kernarg segment is global, also after a copy to the stack.
; out: 6
; flat: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %args = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %copy = alloca { ptr, i32 }, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) %args, i64 12, i1 false)
  %direct = load ptr, ptr addrspace(4) %args
  %copied = load volatile ptr, ptr addrspace(5) %copy
  %p = getelementptr inbounds i32, ptr %direct, i32 %i
  %q = getelementptr inbounds i32, ptr %copied, i32 %i
  store i32 %n, ptr %p
  %a = load volatile i32, ptr %q
  %v = add i32 %a, %n
  store i32 %v, ptr %slot
  ret void
}
