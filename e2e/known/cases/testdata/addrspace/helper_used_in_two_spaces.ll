; One helper, called with a global pointer and with an LDS pointer: specialise it.
; out: 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define internal i32 @get(ptr %p, i32 %j) noinline {
  %at = getelementptr inbounds i32, ptr %p, i32 %j
  %v = load i32, ptr %at
  ret i32 %v
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %i
  store i32 %i, ptr addrspace(3) %mine
  %seed = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %n, ptr %seed
  %a = call i32 @get(ptr %out, i32 %i)
  %b = call i32 @get(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i)
  %v = add i32 %a, %b
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
