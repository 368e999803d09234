; The null event and integer zero are different constants, and the counts become size_t.
@staged = internal addrspace(3) global [4 x i32] undef, align 4

declare spir_func target("spirv.Event") @__spirv_GroupAsyncCopy(i32, ptr addrspace(3), ptr addrspace(1), i64, i64, target("spirv.Event"))
declare spir_func void @__spirv_GroupWaitEvents(i32, i32, ptr)
declare spir_func target("spirv.Event") @_Z22__spirv_GroupAsyncCopyjPU3AS1iPU3AS3Kimm9ocl_event(i32, ptr addrspace(1), ptr addrspace(3), i64, i64, target("spirv.Event"))

define spir_kernel void @bare(ptr addrspace(3) %to, ptr addrspace(1) %from, i64 %x) {
  %some = icmp ne i64 %x, 0
  br i1 %some, label %copy, label %done
copy:
  %first = call spir_func target("spirv.Event") @__spirv_GroupAsyncCopy(i32 2, ptr addrspace(3) %to, ptr addrspace(1) %from, i64 %x, i64 1, target("spirv.Event") zeroinitializer)
  br label %done
done:
  ret void
}

define spir_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %count) {
  %event = alloca target("spirv.Event")
  %some = icmp ne i64 %count, 0
  br i1 %some, label %copy, label %done
copy:
  %first = call spir_func target("spirv.Event") @__spirv_GroupAsyncCopy(i32 2, ptr addrspace(3) @staged, ptr addrspace(1) %in, i64 %count, i64 1, target("spirv.Event") zeroinitializer)
  store target("spirv.Event") %first, ptr %event
  call spir_func void @__spirv_GroupWaitEvents(i32 2, i32 1, ptr %event)
  %second = call spir_func target("spirv.Event") @_Z22__spirv_GroupAsyncCopyjPU3AS1iPU3AS3Kimm9ocl_event(i32 2, ptr addrspace(1) %out, ptr addrspace(3) @staged, i64 %count, i64 1, target("spirv.Event") zeroinitializer)
  store target("spirv.Event") %second, ptr %event
  call spir_func void @__spirv_GroupWaitEvents(i32 2, i32 1, ptr %event)
  br label %done
done:
  ret void
}
