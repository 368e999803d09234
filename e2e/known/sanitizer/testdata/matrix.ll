; The globals, a frame, and the BODY of each kernel. Work-items 36 to 38 of the
; second workgroup run it; %i is %n in the middle one and zero in the others.

@before = internal addrspace(3) global [5 x i32] poison, align 4
@victim = internal addrspace(3) global [5 x i32] poison, align 16
@after = internal addrspace(3) global [5 x i32] poison, align 4
@slot = internal addrspace(3) global ptr poison
@dynamic_victim = external addrspace(3) global [0 x i32], align 4
@global_victim = protected addrspace(1) global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5]

define internal void @put(ptr %p, i32 %i) noinline {
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 7, ptr %at
  ret void
}

define internal void @put_victim(i32 %i) noinline {
  %at = getelementptr inbounds [5 x i32], ptr addrspace(3) @victim, i32 0, i32 %i
  store i32 7, ptr addrspace(3) %at
  ret void
}

; The first of %count elements that reach to element %i.
define internal i32 @first(i32 %i, i32 %count) {
  %rest = sub i32 %count, 1
  %back = sub i32 %i, %rest
  %up = icmp sgt i32 %i, 0
  %first = select i1 %up, i32 %back, i32 %i
  ret i32 %first
}

define internal void @sync() convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

; -- frame
define amdgpu_kernel void @NAME(ptr addrspace(1) %out, ptr addrspace(1) %buffer, i32 %n) {
entry:
  %own = alloca [5 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first.id = mul i32 %group, 96
  %global.id = add i32 %first.id, %id
  %result = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %global.id
  %k = urem i32 %id, 5
  %before.k = getelementptr inbounds i32, ptr addrspace(3) @before, i32 %k
  %victim.k = getelementptr inbounds i32, ptr addrspace(3) @victim, i32 %k
  %after.k = getelementptr inbounds i32, ptr addrspace(3) @after, i32 %k
  %dynamic.k = getelementptr inbounds i32, ptr addrspace(3) @dynamic_victim, i32 %k
  store i32 100, ptr addrspace(3) %before.k
  store i32 %k, ptr addrspace(3) %victim.k
  store i32 1000, ptr addrspace(3) %after.k
  store i32 10000, ptr addrspace(3) %dynamic.k
  store ptr addrspacecast (ptr addrspace(3) @victim to ptr), ptr addrspace(3) @slot
  call void @sync()
  %rank = sub i32 %global.id, 132
  %chosen = icmp ult i32 %rank, 3
  br i1 %chosen, label %body, label %join
body:
  %middle = icmp eq i32 %rank, 1
  %i = select i1 %middle, i32 %n, i32 0
  %at = getelementptr inbounds [5 x i32], ptr addrspace(3) @victim, i32 0, i32 %i
BODY
  br label %join
join:
  call void @sync()
  %a = load i32, ptr addrspace(3) %before.k
  %b = load i32, ptr addrspace(3) %victim.k
  %c = load i32, ptr addrspace(3) %after.k
  %d = load i32, ptr addrspace(3) %dynamic.k
  %e = load i32, ptr addrspace(1) %result
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %sum = add i32 %abcd, %e
  store i32 %sum, ptr addrspace(1) %result
  ret void
}

; -- direct_load
  %x = load i32, ptr addrspace(3) %at
  store i32 %x, ptr addrspace(1) %result
; -- direct_store
  store i32 7, ptr addrspace(3) %at
; -- constant_cast
  %p = getelementptr inbounds [5 x i32], ptr addrspacecast (ptr addrspace(3) @victim to ptr), i32 0, i32 %i
  store i32 7, ptr %p
; -- mixed_spaces
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %global = addrspacecast ptr addrspace(1) %buffer to ptr
  %lowest = icmp eq i32 %rank, 0
  %other = select i1 %lowest, ptr %private, ptr %global
  %array = select i1 %middle, ptr addrspacecast (ptr addrspace(3) @victim to ptr), ptr %other
  %p = getelementptr inbounds i32, ptr %array, i32 %i
  store i32 7, ptr %p
; -- callee_argument
  call void @put(ptr addrspacecast (ptr addrspace(3) @victim to ptr), i32 %i)
; -- callee_variable
  call void @put_victim(i32 %i)
; -- pointer_in_memory
  %array = load ptr, ptr addrspace(3) @slot
  %p = getelementptr inbounds i32, ptr %array, i32 %i
  store i32 7, ptr %p
; -- dynamic
  %p = getelementptr inbounds i32, ptr addrspace(3) @dynamic_victim, i32 %i
  store i32 7, ptr addrspace(3) %p
; -- atomic
  atomicrmw add ptr addrspace(3) %at, i32 7 monotonic
; -- compare_exchange
  cmpxchg ptr addrspace(3) %at, i32 %i, i32 7 monotonic monotonic
; -- fill
  %start = call i32 @first(i32 %i, i32 3)
  %p = getelementptr inbounds i32, ptr addrspace(3) @victim, i32 %start
  %length = mul i32 %group, 12
  call void @llvm.memset.p3.i32(ptr addrspace(3) %p, i8 1, i32 %length, i1 false)
; -- copy_to
  %start = call i32 @first(i32 %i, i32 3)
  %p = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @victim to ptr), i32 %start
  call void @llvm.memcpy.p0.p3.i64(ptr %p, ptr addrspace(3) @before, i64 12, i1 false)
; -- copy_from
  %start = call i32 @first(i32 %i, i32 3)
  %p = getelementptr inbounds i32, ptr addrspace(3) @victim, i32 %start
  call void @llvm.memmove.p5.p3.i64(ptr addrspace(5) %own, ptr addrspace(3) %p, i64 12, i1 false)
  %x = load i32, ptr addrspace(5) %own
  store i32 %x, ptr addrspace(1) %result
; -- vector
  %start = call i32 @first(i32 %i, i32 4)
  %p = getelementptr inbounds i32, ptr addrspace(3) @victim, i32 %start
  store <4 x i32> splat (i32 7), ptr addrspace(3) %p, align 4
; -- buffer
  %p = getelementptr inbounds i32, ptr addrspace(1) %buffer, i32 %i
  store i32 7, ptr addrspace(1) %p
; -- variable
  %p = getelementptr inbounds i32, ptr addrspace(1) @global_victim, i32 %i
  store i32 7, ptr addrspace(1) %p
  %x = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @global_victim, i32 4)
  store i32 %x, ptr addrspace(1) %result
