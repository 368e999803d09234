package ir

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
)

// Builder appends instructions to a block. It does not fold them.
type Builder struct {
	*Func
	Block Block
	Pos   Pos // given to each new instruction
}

// Reopen empties block b, directs the builder at it, and returns the
// instructions that it held, for the caller to Keep or replace one by one.
func (b *Builder) Reopen(block Block) []Value {
	old := b.Blocks[block].Insts
	b.Block, b.Blocks[block].Insts = block, dense.Emptied[Value](nil, len(old)+len(old)/4)
	return old
}

// Rewrite replaces each instruction that needs it by what expand emits, which
// may split the block. It reports whether there was any.
func (b *Builder) Rewrite(needs func(Value) bool, expand func(Value) Value) (changed bool) {
	for block := range Block(len(b.Blocks)) {
		if !slices.ContainsFunc(b.Blocks[block].Insts, needs) {
			continue
		}
		for _, v := range b.Reopen(block) {
			if b.Pos = b.Inst(v).Pos; needs(v) {
				b.Replace(v, expand(v))
			} else {
				b.Keep(v)
			}
		}
		b.MoveEdges(block, b.Block)
		changed = true
	}
	if changed {
		b.Sweep()
	}
	return changed
}

// Keep appends an existing instruction.
func (b *Builder) Keep(v Value) { b.Append(b.Block, v) }

// Emit appends a new instruction.
func (b *Builder) Emit(in Inst, args ...Value) Value {
	v := b.New(in, args...)
	b.insts[v].Pos = b.Pos
	b.Keep(v)
	return v
}

// Binary appends two-operand arithmetic.
func (b *Builder) Binary(op Op, x, y Value) Value { return b.Emit(Inst{Op: op, Type: b.Type(x)}, x, y) }

// Cast appends a conversion to type t.
func (b *Builder) Cast(op Op, x Value, t Type) Value { return b.Emit(Inst{Op: op, Type: t}, x) }

// Convert is Cast, but returns x itself if it has type t.
func (b *Builder) Convert(op Op, x Value, t Type) Value {
	if b.Type(x) == t {
		return x
	}
	return b.Cast(op, x, t)
}

// Resize truncates an integer to type t, or extends it by OpZExt or OpSExt.
func (b *Builder) Resize(extend Op, x Value, t Type) Value {
	if b.Type(x).Bits() > t.Bits() {
		return b.Cast(OpTrunc, x, t)
	}
	return b.Convert(extend, x, t)
}

// Compare appends an icmp or fcmp, as pred requires.
func (b *Builder) Compare(pred Pred, x, y Value) Value {
	op := OpICmp
	if pred <= FTrue {
		op = OpFCmp
	}
	return b.Emit(Inst{Op: op, Sub: uint8(pred), Type: b.Type(x).WithScalar(I1)}, x, y)
}

// Select appends a select.
func (b *Builder) Select(cond, x, y Value) Value {
	return b.Emit(Inst{Op: OpSelect, Type: b.Type(x)}, cond, x, y)
}

// PtrAdd appends a GEP that moves p by offset bytes.
func (b *Builder) PtrAdd(p, offset Value, flags Flags) Value {
	return b.Emit(Inst{Op: OpGEP, Type: b.Type(p), Flags: flags, Aux: uint64(I8)}, p, offset)
}

// LoadFrom appends a plain load.
func (b *Builder) LoadFrom(t Type, address Value, align uint64) Value {
	in := Inst{Op: OpLoad, Type: t}
	in.SetAlign(align)
	return b.Emit(in, address)
}

// StoreTo appends a plain store.
func (b *Builder) StoreTo(address, x Value, align uint64) Value {
	in := Inst{Op: OpStore}
	in.SetAlign(align)
	return b.Emit(in, address, x)
}

// Intrinsic appends a call of an intrinsic whose result has type t.
func (b *Builder) Intrinsic(id Intrinsic, t Type, args ...Value) Value {
	return b.Emit(Inst{Op: OpIntrinsic, Type: t, Aux: uint64(id)}, args...)
}

// Phi appends a phi.
func (b *Builder) Phi(t Type, values []Value, preds []Block) Value {
	v := b.Emit(Inst{Op: OpPhi, Type: t}, values...)
	b.SetTargets(v, preds...)
	return v
}

// Br ends the block with a jump.
func (b *Builder) Br(to Block) { b.SetTargets(b.Emit(Inst{Op: OpBr}), to) }

// CondBr ends the block with a two-way branch.
func (b *Builder) CondBr(cond Value, then, otherwise Block) {
	b.SetTargets(b.Emit(Inst{Op: OpCondBr}, cond), then, otherwise)
}

// If runs what then emits only where cond holds. It returns the two blocks that
// lead past it: the end of that code, and the block of the test.
func (b *Builder) If(cond Value, then func()) []Block {
	before, inside, after := b.Block, b.NewBlock(), b.NewBlock()
	b.CondBr(cond, inside, after)
	b.Block = inside
	then()
	preds := []Block{b.Block, before}
	b.Br(after)
	b.Block = after
	return preds
}

// ComputeIf is If for code with a result, which is otherwise where cond does not hold.
func (b *Builder) ComputeIf(cond Value, then func() Value, otherwise Value) Value {
	var x Value
	preds := b.If(cond, func() { x = then() })
	return b.Phi(b.Type(x), []Value{x, otherwise}, preds)
}
