; The triple that LLVM's own tests now use, which names the processor.
; out: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
; out: 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
target triple = "amdgpu9.42-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %v = add i32 %i, 0
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}
