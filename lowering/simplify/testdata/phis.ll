; The select repeats the branch that its phi comes from.
define i32 @selectOfPhi(i1 %c, i32 %old, ptr addrspace(1) %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %new = load volatile i32, ptr addrspace(1) %p
  br label %join
join:
  %either = phi i32 [%new, %then], [0, %entry]
  %result = select i1 %c, i32 %either, i32 %old
  ret i32 %result
}

@table = constant [4 x i16] [i16 1, i16 2, i16 3, i16 4]

define <2 x i16> @vectorConstant() {
  %pair = load <2 x i16>, ptr getelementptr (i16, ptr @table, i32 1)
  ret <2 x i16> %pair
}
