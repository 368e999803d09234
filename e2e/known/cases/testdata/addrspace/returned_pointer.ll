; The space of a pointer survives a return.
; out: 0 3 6 9 12 15 18 21 24 27 30 33 36 39 42 45 48 51 54 57 60 63 66 69 72 75 78 81 84 87 90 93 96 99 102 105 108 111 114 117 120 123 126 129 132 135 138 141 144 147 150 153 156 159 162 165 168 171 174 177 180 183 186 189
; flat: 0
target triple = "amdgcn-amd-amdhsa"

define internal ptr @element(ptr %p, i32 %j) noinline {
  %at = getelementptr inbounds i32, ptr %p, i32 %j
  ret ptr %at
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = call ptr @element(ptr %out, i32 %i)
  %v = mul i32 %i, %n
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
