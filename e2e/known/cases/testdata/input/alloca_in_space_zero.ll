; An alloca in the generic space, as front ends that ignore the data layout write it.
; out: 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
; out: 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %a = alloca [4 x i32], align 4
  %e = getelementptr i32, ptr %a, i32 %n
  %x = add i32 %i, %n
  store volatile i32 %x, ptr %e
  %v = load volatile i32, ptr %e
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}
