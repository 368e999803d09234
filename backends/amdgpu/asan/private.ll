; The sanitizer's runtime for private memory.
;
; A redzone is two granules of 16 bytes, below a variable and from the first whole granule
; above it. Each holds four words: its own address xor a constant, another constant, and
; the variable's start and size. The first two are a signature that data does not have.

; Writes or erases a variable's redzones.
define void @__asan_mark_private(ptr addrspace(5) %variable, i32 %size, i1 %on) noinline nounwind {
  %start = ptrtoint ptr addrspace(5) %variable to i32
  %padded = add i32 %size, 15
  %whole = and i32 %padded, -16
  %magic = select i1 %on, i32 u0xA5A7FA11, i32 0
  br label %mark
mark:
  %offset = phi i32 [ -32, %0 ], [ %next, %mark ]
  %address = add i32 %start, %offset
  %signature = xor i32 %address, u0xC3D25EB7
  %a = insertelement <4 x i32> poison, i32 %signature, i32 0
  %b = insertelement <4 x i32> %a, i32 %magic, i32 1
  %c = insertelement <4 x i32> %b, i32 %start, i32 2
  %words = insertelement <4 x i32> %c, i32 %size, i32 3
  %granule = inttoptr i32 %address to ptr addrspace(5)
  store volatile <4 x i32> %words, ptr addrspace(5) %granule, align 16
  %step = add i32 %offset, 16
  %atVariable = icmp eq i32 %step, 0
  %next = select i1 %atVariable, i32 %whole, i32 %step
  %last = add i32 %whole, 16
  %more = icmp ne i32 %offset, %last
  br i1 %more, label %mark, label %done
done:
  ret void
}

; Erases all redzones in a range of the stack.
define void @__asan_erase_private(ptr addrspace(5) %from, ptr addrspace(5) %to) noinline nounwind {
  %start = ptrtoint ptr addrspace(5) %from to i32
  %end = ptrtoint ptr addrspace(5) %to to i32
  %padded = add i32 %start, 15
  %first = and i32 %padded, -16
  br label %test
test:
  %address = phi i32 [ %first, %0 ], [ %next, %erase ]
  %more = icmp ult i32 %address, %end
  br i1 %more, label %erase, label %done
erase:
  %granule = inttoptr i32 %address to ptr addrspace(5)
  store volatile i32 0, ptr addrspace(5) %granule
  %next = add i32 %address, 16
  br label %test
done:
  ret void
}

; Looks for a redzone under an access and in the granule after it, since the variable
; may end within a granule. The first that it finds says where the access belongs.
define void @__asan_check_private(ptr addrspace(5) %pointer, i64 %size, i64 %writes) noinline nounwind {
  %start = ptrtoint ptr addrspace(5) %pointer to i64
  %first = and i64 %start, -16
  %length = call i64 @llvm.umin.i64(i64 %size, i64 u0xFFFFFFFF)
  %end = add i64 %start, %length
  %empty = icmp eq i64 %size, 0
  br i1 %empty, label %done, label %look
look:
  %at = phi i64 [ %first, %0 ], [ %next, %onward ]
  %address = trunc i64 %at to i32
  %granule = inttoptr i32 %address to ptr addrspace(5)
  %words = load volatile <4 x i32>, ptr addrspace(5) %granule, align 16
  %signature = extractelement <4 x i32> %words, i32 0
  %magic = extractelement <4 x i32> %words, i32 1
  %expected = xor i32 %address, u0xC3D25EB7
  %signed = icmp eq i32 %signature, %expected
  %on = icmp eq i32 %magic, u0xA5A7FA11
  %isRedzone = and i1 %signed, %on
  br i1 %isRedzone, label %measure, label %onward
onward:
  %next = add i64 %at, 16
  %more = icmp ult i64 %at, %end
  br i1 %more, label %look, label %done
measure:
  %base32 = extractelement <4 x i32> %words, i32 2
  %room32 = extractelement <4 x i32> %words, i32 3
  %base = zext i32 %base32 to i64
  %room = zext i32 %room32 to i64
  %limit = add i64 %base, %room
  %before = icmp ult i64 %start, %base
  %after = icmp ugt i64 %end, %limit
  %outside = or i1 %before, %after
  br i1 %outside, label %report, label %done
report:
  %offset = sub i64 %start, %base
  %variable = inttoptr i32 %base32 to ptr addrspace(5)
  call void @__asan_report_private(i64 %offset, i64 %size, i64 %writes, i64 %room, ptr addrspace(5) %variable)
  br label %done
done:
  ret void
}

; The emulator serves this by name, and says more than ROCm's report can.
define void @__asan_report_private(i64 %offset, i64 %size, i64 %writes, i64 %room, ptr addrspace(5) %variable) noinline nounwind cold {
  %generic = addrspacecast ptr addrspace(5) %variable to ptr
  %start = ptrtoint ptr %generic to i64
  %address = add i64 %start, %offset
  %reads = icmp eq i64 %writes, 0
  br i1 %reads, label %load, label %store
load:
  call void @__asan_report_load_n(i64 %address, i64 %size)
  ret void
store:
  call void @__asan_report_store_n(i64 %address, i64 %size)
  ret void
}

define i32 @__asan_opaque_count(i32 %count) noinline nounwind {
  %same = call i32 asm sideeffect "", "=v,0"(i32 %count)
  ret i32 %same
}
