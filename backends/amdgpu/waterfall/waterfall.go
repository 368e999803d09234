// Package waterfall serves lanes that disagree about an operand that must be
// scalar: it loops, and takes the first remaining lane's value each time.
package waterfall

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Calls puts each call through a pointer in f, which is legal IR, in such a loop.
func Calls(f *ir.Func) {
	b := ir.Builder{Func: f}
	for i := range len(f.Blocks) {
		block := ir.Block(i)
		if !slices.ContainsFunc(f.Blocks[block].Insts, func(v ir.Value) bool { return isIndirect(f, v) }) {
			continue
		}
		for _, v := range b.Reopen(block) {
			if isIndirect(f, v) {
				b.Pos = f.Inst(v).Pos
				loopOver(&b, v)
			} else {
				b.Keep(v)
			}
		}
		renamePredecessor(f, block, b.Block)
	}
	f.Sweep()
}

func isIndirect(f *ir.Func, v ir.Value) bool {
	args := f.Args(v)
	return f.Op(v) == ir.OpCall && !f.IsConstant(args[len(args)-1])
}

// loopOver keeps the call inside the loop. On the exit edge it would run once,
// after the lanes had met again.
func loopOver(b *ir.Builder, call ir.Value) {
	head, body, tail, done := b.NewBlock(), b.NewBlock(), b.NewBlock(), b.NewBlock()
	args := slices.Clone(b.Args(call))
	callee := args[len(args)-1]
	b.Br(head)

	b.Block = head
	args[len(args)-1] = firstLane(b, callee)
	served := b.Compare(ir.EQ, callee, args[len(args)-1])
	b.CondBr(served, body, tail)

	b.Block = body
	result := b.Emit(*b.Inst(call), args...)
	b.Br(tail)

	b.Block = tail
	if t := b.Type(call); t != ir.Void {
		result = b.Phi(t, []ir.Value{b.Undef(t), result}, []ir.Block{head, body})
	}
	b.CondBr(served, done, head)
	b.Replace(call, result)
	b.Block = done
}

func firstLane(b *ir.Builder, p ir.Value) ir.Value {
	pair := ir.Vector(ir.I32, 2)
	words := b.Cast(ir.OpBitcast, b.Cast(ir.OpPtrToInt, p, ir.I64), pair)
	var first [2]ir.Value
	for i := range first {
		word := b.Emit(ir.Inst{Op: ir.OpExtractElement, Type: ir.I32}, words, b.Const(ir.I32, uint64(i)))
		first[i] = b.Intrinsic(ir.AMDReadFirstLane, ir.I32, word)
	}
	joined := b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: pair}, first[:]...)
	return b.Cast(ir.OpIntToPtr, b.Cast(ir.OpBitcast, joined, ir.I64), b.Type(p))
}

// renamePredecessor tells phis that the terminator of from has moved to the block to.
func renamePredecessor(f *ir.Func, from, to ir.Block) {
	for _, succ := range f.Succs(to) {
		for _, phi := range f.Phis(succ) {
			for i, pred := range f.Targets(phi) {
				if pred == from {
					f.Targets(phi)[i] = to
				}
			}
		}
	}
}
