; A variadic device function.
; out: 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36
; out: 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68
target triple = "amdgcn-amd-amdhsa"

define internal i32 @total(i32 %count, ...) noinline {
  %list = alloca ptr, addrspace(5)
  %g = addrspacecast ptr addrspace(5) %list to ptr
  call void @llvm.va_start.p0(ptr %g)
  %p = load ptr, ptr %g
  %a = load i32, ptr %p
  %q = getelementptr i8, ptr %p, i32 4
  %b = load i32, ptr %q
  call void @llvm.va_end.p0(ptr %g)
  %s = add i32 %a, %b
  ret i32 %s
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %v = call i32 (i32, ...) @total(i32 2, i32 %i, i32 5)
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}
