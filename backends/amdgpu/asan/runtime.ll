; wavec's device runtime for the address sanitizer. runtime.go adds the
; functions that come in one version for each size of access.

; Nothing defines this, so ROCm's loader refuses code that would trap on a GPU.
@__wavec_runs_only_on_the_emulator_without_rocm_device_libs = external addrspace(1) global i8
@__wavec_shadow_mark = internal addrspace(1) global ptr addrspace(1) @__wavec_runs_only_on_the_emulator_without_rocm_device_libs

; The emulator serves these three by name; anywhere else they trap.

define i64 @__asan_malloc_impl(i64 %size, i64 %pc) noinline nounwind {
  %address = call i64 asm sideeffect "s_trap 2", "=v,v,s,~{memory}"(i64 %size, ptr addrspace(1) @__wavec_shadow_mark)
  ret i64 %address
}

define void @__asan_free_impl(i64 %address, i64 %pc) noinline nounwind {
  call void asm sideeffect "s_trap 2", "v,s,~{memory}"(i64 %address, ptr addrspace(1) @__wavec_shadow_mark)
  ret void
}

define void @__asan_host_report(i64 %address, i64 %size, i64 %writes) noinline nounwind cold {
  call void asm sideeffect "s_trap 2", "v,v,v,s,~{memory}"(i64 %address, i64 %size, i64 %writes, ptr addrspace(1) @__wavec_shadow_mark)
  ret void
}

; Forbids the bytes from %start on. Their end is a multiple of 8.
define void @__asan_poison_region(i64 %start, i64 %size) noinline nounwind {
  call void asm sideeffect "", "s"(ptr addrspace(1) @__wavec_shadow_mark) ; a GPU has no shadow
  %first = lshr i64 %start, 3
  %end = add i64 %start, %size
  %limit = lshr i64 %end, 3
  %within = and i64 %start, 7
  %usable = trunc i64 %within to i8
  %whole = icmp eq i8 %usable, 0
  %head = select i1 %whole, i8 -6, i8 %usable
  br label %test
test:
  %granule = phi i64 [ %first, %0 ], [ %next, %mark ]
  %value = phi i8 [ %head, %0 ], [ -6, %mark ]
  %more = icmp ult i64 %granule, %limit
  br i1 %more, label %mark, label %done
mark:
  %at = add i64 %granule, u0x7fff8000
  %shadow = inttoptr i64 %at to ptr addrspace(1)
  store i8 %value, ptr addrspace(1) %shadow
  %next = add i64 %granule, 1
  br label %test
done:
  ret void
}

; Returns an address in the first granule of the range that has a forbidden byte of it, or zero.
define i64 @__asan_region_is_poisoned(i64 %start, i64 %size) noinline nounwind {
  br label %test
test:
  %address = phi i64 [ %start, %0 ], [ %next, %look ]
  %left = phi i64 [ %size, %0 ], [ %rest, %look ]
  %more = icmp ne i64 %left, 0
  br i1 %more, label %look, label %done
look:
  %granule = lshr i64 %address, 3
  %at = add i64 %granule, u0x7fff8000
  %shadow = inttoptr i64 %at to ptr addrspace(1)
  %byte = load i8, ptr addrspace(1) %shadow
  %usable = sext i8 %byte to i64
  %within = and i64 %address, 7
  %room = sub i64 8, %within
  %step = call i64 @llvm.umin.i64(i64 %left, i64 %room)
  %reach = add i64 %within, %step
  %next = add i64 %address, %step
  %rest = sub i64 %left, %step
  %last = add i64 %next, -1
  %marked = icmp ne i8 %byte, 0
  %beyond = icmp sgt i64 %reach, %usable
  %bad = and i1 %marked, %beyond
  br i1 %bad, label %done, label %test
done:
  %found = phi i64 [ 0, %test ], [ %last, %look ]
  ret i64 %found
}

define internal void @__asan_check(i64 %address, i64 %size, i64 %writes) noinline nounwind {
  %pointer = inttoptr i64 %address to ptr
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %pointer)
  %private = call i1 @llvm.amdgcn.is.private(ptr %pointer)
  %unshadowed = or i1 %shared, %private
  br i1 %unshadowed, label %elsewhere, label %look
elsewhere:
  br i1 %private, label %search, label %done
search:
  %scratch = addrspacecast ptr %pointer to ptr addrspace(5)
  call void @__asan_check_private(ptr addrspace(5) %scratch, i64 %size, i64 %writes)
  br label %done
look:
  %found = call i64 @__asan_region_is_poisoned(i64 %address, i64 %size)
  %bad = icmp ne i64 %found, 0
  br i1 %bad, label %report, label %done
report:
  call void @__asan_host_report(i64 %address, i64 %size, i64 %writes)
  br label %done
done:
  ret void
}

; What clang calls in place of the memory intrinsics.

define ptr @__asan_memset(ptr %to, i32 %value, i64 %size) noinline nounwind {
  %address = ptrtoint ptr %to to i64
  call void @__asan_check(i64 %address, i64 %size, i64 1)
  %byte = trunc i32 %value to i8
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 %size, i1 false)
  ret ptr %to
}

define ptr @__asan_memmove(ptr %to, ptr %from, i64 %size) noinline nounwind {
  %source = ptrtoint ptr %from to i64
  call void @__asan_check(i64 %source, i64 %size, i64 0)
  %address = ptrtoint ptr %to to i64
  call void @__asan_check(i64 %address, i64 %size, i64 1)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  ret ptr %to
}

define ptr @__asan_memcpy(ptr %to, ptr %from, i64 %size) noinline nounwind {
  %result = call ptr @__asan_memmove(ptr %to, ptr %from, i64 %size)
  ret ptr %result
}

; A variable's record: its address, its size, its size with the redzone, its name, and four more.
%record = type { i64, i64, i64, i64, [4 x i64] }

define void @__asan_register_globals(i64 %table, i64 %count) noinline nounwind {
  %records = inttoptr i64 %table to ptr addrspace(1)
  br label %test
test:
  %i = phi i64 [ 0, %0 ], [ %next, %poison ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %poison, label %done
poison:
  %record = getelementptr %record, ptr addrspace(1) %records, i64 %i
  %fields = load <3 x i64>, ptr addrspace(1) %record, align 8
  %address = extractelement <3 x i64> %fields, i32 0
  %size = extractelement <3 x i64> %fields, i32 1
  %padded = extractelement <3 x i64> %fields, i32 2
  %end = add i64 %address, %size
  %redzone = sub i64 %padded, %size
  call void @__asan_poison_region(i64 %end, i64 %redzone)
  %next = add i64 %i, 1
  br label %test
done:
  ret void
}

; Each file's constructor calls this with the records of all.
define void @__asan_register_elf_globals(i64 %flag, i64 %start, i64 %stop) noinline nounwind {
  %registered = inttoptr i64 %flag to ptr addrspace(1)
  %before = atomicrmw xchg ptr addrspace(1) %registered, i64 1 monotonic
  %first = icmp eq i64 %before, 0
  br i1 %first, label %register, label %done
register:
  %bytes = sub i64 %stop, %start
  %count = lshr i64 %bytes, 6
  call void @__asan_register_globals(i64 %start, i64 %count)
  br label %done
done:
  ret void
}

define i64 @__asan_load_cxx_array_cookie(i64 %address) nounwind {
  %cookie = inttoptr i64 %address to ptr
  %count = load i64, ptr %cookie
  ret i64 %count
}

; The emulator's shadow memory starts and ends with the module, so these have nothing to do.

define void @__asan_init() nounwind { ret void }
define void @__asan_version_mismatch_check_v8() nounwind { ret void }
define void @__asan_unregister_globals(i64 %table, i64 %count) nounwind { ret void }
define void @__asan_unregister_elf_globals(i64 %flag, i64 %start, i64 %stop) nounwind { ret void }
define void @__asan_before_dynamic_init(i64 %module) nounwind { ret void }
define void @__asan_after_dynamic_init() nounwind { ret void }
define void @__asan_handle_no_return() nounwind { ret void }
define void @__asan_poison_cxx_array_cookie(i64 %address) nounwind { ret void }
