// Package waterfall serves lanes that disagree about an operand that must be
// scalar: it loops, and takes the first remaining lane's value each time.
package waterfall

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Add puts in such a loop each call, buffer access and image access of f, which
// is legal IR, whose callee or descriptor is divergent. It reports whether there was any.
func Add(f *ir.Func, divergent func(ir.Value) bool) bool {
	b := ir.Builder{Func: f}
	needsLoop := func(v ir.Value) bool { return divergentOperands(f, v, divergent) != nil }
	return b.Rewrite(needsLoop, func(v ir.Value) ir.Value { return loopOver(&b, v, divergentOperands(f, v, divergent)) })
}

// divergentOperands returns the positions of v's arguments that must be scalar and are not.
func divergentOperands(f *ir.Func, v ir.Value, divergent func(ir.Value) bool) (positions []int) {
	args := f.Args(v)
	varies := func(arg ir.Value) bool { return !f.IsConstant(f.Resolve(arg)) && divergent(arg) }
	switch in := f.Inst(v); {
	case in.Op == ir.OpCall:
		if last := len(args) - 1; varies(args[last]) {
			return []int{last}
		}
	case in.Intrinsic() == ir.AMDRead || in.Intrinsic() == ir.AMDWrite:
		const firstSource = 2
		op, _ := f.Uint(args[0])
		info := isa.Op(op).Info()
		if info.Format == isa.TENSOR {
			return nil // it runs once for the wave, whichever lanes are on, so the first lane speaks for all
		}
		for i, arg := range args[firstSource:][:info.NumSrc] {
			if info.Src[i].Class&isa.MayVGPR == 0 && varies(arg) {
				positions = append(positions, firstSource+i)
			}
		}
	}
	return positions
}

// loopOver keeps v inside the loop. On the exit edge it would run once, after
// the lanes had met again.
func loopOver(b *ir.Builder, v ir.Value, operands []int) ir.Value {
	head, body, tail, done := b.NewBlock(), b.NewBlock(), b.NewBlock(), b.NewBlock()
	args := slices.Clone(b.Args(v))
	b.Br(head)

	b.Block = head
	served := ir.None
	for _, i := range operands {
		args[i] = eachWord(b, args[i], func(word ir.Value) ir.Value {
			first := b.Intrinsic(ir.AMDReadFirstLane, ir.I32, word)
			same := b.Compare(ir.EQ, word, first)
			if served != ir.None {
				same = b.Binary(ir.OpAnd, served, same)
			}
			served = same
			return first
		})
	}
	b.CondBr(served, body, tail)

	b.Block = body
	result := b.Emit(*b.Inst(v), args...)
	b.Br(tail)

	b.Block = tail
	if t := b.Type(v); t != ir.Void {
		result = b.Phi(t, []ir.Value{b.Undef(t), result}, []ir.Block{head, body})
	}
	b.CondBr(served, done, head)
	b.Block = done
	return result
}

// eachWord returns x, an i32, a vector of them or a 64-bit pointer, with each word changed.
func eachWord(b *ir.Builder, x ir.Value, change func(ir.Value) ir.Value) ir.Value {
	t := b.Type(x)
	switch {
	case t.IsPtr():
		words := b.Cast(ir.OpBitcast, b.Cast(ir.OpPtrToInt, x, ir.I64), ir.Vector(ir.I32, 2))
		return b.Cast(ir.OpIntToPtr, b.Cast(ir.OpBitcast, eachWord(b, words, change), ir.I64), t)
	case !t.IsVector():
		return change(x)
	}
	words := make([]ir.Value, t.Lanes())
	for i := range words {
		words[i] = change(b.Emit(ir.Inst{Op: ir.OpExtractElement, Type: ir.I32}, x, b.Const(ir.I32, uint64(i))))
	}
	return b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, words...)
}
