; Exact results fold. What traps, is poison or is a NaN stays.
define void @constants(ptr %p) {
  %sum = fadd float 0.5, 0x3FB99999A0000000
  store volatile float %sum, ptr %p
  %nan = fdiv float 0.0, 0.0
  store volatile float %nan, ptr %p
  %tiny = fmul float 0x3810000000000000, 0.5
  store volatile float %tiny, ptr %p
  %far = fptoui float -1.0 to i32
  store volatile i32 %far, ptr %p
  %shift = shl i32 1, 32
  store volatile i32 %shift, ptr %p
  ret void
}

define float @flushed(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %tiny = fmul float 0x3810000000000000, 0.5
  %same = fmul float %x, 1.0
  %sum = fadd float %tiny, %same
  ret float %sum
}

; The survivor keeps only the flags that both had.
define i32 @flags(i32 %x, i32 %y) {
  %a = add nuw nsw i32 %x, %y
  %b = add nsw i32 %y, %x
  %c = mul i32 %a, %b
  ret i32 %c
}

; A freeze of what may be poison stays, and hides its known bits.
define i32 @frozen(i32 %x) {
  %a = shl nuw i32 %x, 4
  %b = freeze i32 %a
  %c = and i32 %b, -16
  ret i32 %c
}

; Other lanes reach the second block, so its ballot is another value.
define i32 @convergent(i1 %c, i1 %d) {
  %a = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  %b = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  %first = add i32 %a, %b
  br i1 %d, label %then, label %end
then:
  %e = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  br label %end
end:
  %r = phi i32 [%first, %0], [%e, %then]
  ret i32 %r
}

; The second test is settled by the first, and the loop's phi never changes.
define i32 @branches(i32 %x, i1 %more) {
  %c = icmp slt i32 %x, 5
  br i1 %c, label %then, label %end
then:
  %same = phi i32 [%x, %0], [%same, %again]
  %d = icmp sle i32 %same, 4
  br i1 %d, label %again, label %never
again:
  br i1 %more, label %then, label %end
never:
  br label %end
end:
  %r = phi i32 [1, %0], [%same, %again], [3, %never]
  ret i32 %r
}

; Poison may become any value, but undef only one that is not poison.
define void @undefined(i1 %c, i32 noundef %x, ptr %p) {
entry:
  %risky = sub nuw i32 200, %x
  br i1 %c, label %side, label %join
side:
  store volatile i32 0, ptr %p
  br label %join
join:
  %stays = phi i32 [ undef, %entry ], [ %risky, %side ]
  %overPoison = phi i32 [ poison, %entry ], [ %risky, %side ]
  %defined = phi i32 [ undef, %entry ], [ %x, %side ]
  %neither = phi i32 [ undef, %entry ], [ poison, %side ]
  store volatile i32 %stays, ptr %p
  store volatile i32 %overPoison, ptr %p
  store volatile i32 %defined, ptr %p
  store volatile i32 %neither, ptr %p
  ret void
}
