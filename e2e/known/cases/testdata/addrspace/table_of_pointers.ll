; Every pointer stored in a private table is global, so every pointer read from it is.
; out: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
; flat: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %table = alloca [64 x ptr], addrspace(5)
  br label %fill
fill:
  %j = phi i32 [ 0, %entry ], [ %next, %fill ]
  %cell = getelementptr inbounds ptr, ptr addrspace(5) %table, i32 %j
  %target = getelementptr inbounds i32, ptr %out, i32 %j
  store ptr %target, ptr addrspace(5) %cell
  %next = add i32 %j, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %fill, label %use
use:
  %pick = getelementptr inbounds ptr, ptr addrspace(5) %table, i32 %i
  %slot = load ptr, ptr addrspace(5) %pick
  %v = add i32 %i, 1
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
