; Packed, empty and narrow members survive memory and a call.
; out: 16777245 16777246 16777247 16777243
target triple = "amdgcn-amd-amdhsa"

%odd = type <{ i1, i24, <3 x i1>, [0 x i64], {}, <5 x i3>, ptr addrspace(3) }>
@g = internal addrspace(4) constant %odd <{ i1 true, i24 -2, <3 x i1> <i1 true, i1 false, i1 true>, [0 x i64] zeroinitializer, {} zeroinitializer, <5 x i3> <i3 1, i3 2, i3 3, i3 -1, i3 -4>, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)) }>
define internal %odd @same(%odd %x, {} %none) noinline {
  ret %odd %x
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %v = load volatile %odd, ptr addrspace(4) @g
  %w = call %odd @same(%odd %v, {} zeroinitializer)
  %vec = extractvalue %odd %w, 5
  %low = and i32 %id, 3
  %e = extractelement <5 x i3> %vec, i32 %low
  %a = sext i3 %e to i32
  %m = extractvalue %odd %w, 2
  %m2 = insertelement <3 x i1> %m, i1 true, i32 1
  %mi = bitcast <3 x i1> %m2 to i3
  %b = zext i3 %mi to i32
  %p = extractvalue %odd %w, 6
  %c = ptrtoint ptr addrspace(3) %p to i32
  %t = extractvalue %odd %w, 1
  %d = zext i24 %t to i32
  %ps = getelementptr i32, ptr addrspace(1) %out, <2 x i8> <i8 -1, i8 5>
  %is = ptrtoint <2 x ptr addrspace(1)> %ps to <2 x i32>
  %i0 = extractelement <2 x i32> %is, i32 0
  %i1 = extractelement <2 x i32> %is, i32 1
  %diff = sub i32 %i1, %i0
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %r = add i32 %abcd, %diff
  store i32 %r, ptr addrspace(1) %at
  ret void
}
