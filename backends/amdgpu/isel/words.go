package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A valueMap gives each value of the IR its words, and looks through the
// instructions that an operand can absorb.
type valueMap struct {
	arithmetic
	values []valueInfo
	words  []word
}

type valueInfo struct {
	words int32 // one more than the index of its first word
	uses  int32
	// extra is an alloca's frame offset, a phi's index in phis, where the
	// words of a global or of a second result are, or 1 for a signed load.
	extra  int32
	vector bool // likely to end up in VGPRs
}

// word is 32 bits of a value: one register, a constant, or absent if it is
// undefined. A narrower value leaves the upper bits of its word undefined.
type word = mir.Operand

// pair is a 64-bit value, low word first.
type pair [2]word

var (
	none = mir.Operand{}
	zero = word{Kind: mir.Constant}
	ones = word{Kind: mir.Constant, Val: 1<<32 - 1}
)

func imm[T int | int32 | int64 | uint32 | uint64](x T) word { return mir.Imm(uint32(x)) }

// wordsOf returns the words of v, which a constant gets on first use.
func (vm *valueMap) wordsOf(v ir.Value) []word {
	in := vm.f.Inst(v)
	n := vm.numWords(in.Type)
	if vm.values[v].words == 0 {
		if in.Op == ir.OpGlobal {
			return vm.globalAddress(v)
		}
		vm.defineConstant(v, in, n)
	}
	return vm.words[vm.values[v].words-1:][:n:n]
}

func (vm *valueMap) defineConstant(v ir.Value, in *ir.Inst, n int) {
	start := len(vm.words)
	vm.values[v].words = int32(start + 1)
	for i := range n {
		w := none
		switch {
		case in.Op == ir.OpInt && in.Type == ir.I1:
			w = imm(-in.Aux)
		case in.Op == ir.OpInt, in.Op == ir.OpFloat, in.Op == ir.OpZero:
			w = imm(in.Aux >> (32 * i))
		}
		vm.words = append(vm.words, w)
	}
	switch in.Op {
	case ir.OpInt, ir.OpFloat, ir.OpZero, ir.OpUndef, ir.OpPoison:
	case ir.OpAggregate, ir.OpBuildVector, ir.OpIntToPtr, ir.OpBitcast:
		for _, arg := range vm.f.Args(v) {
			words := vm.wordsOf(arg)
			start += copy(vm.words[start:vm.values[v].words-1+int32(n)], words)
		}
	default:
		vm.failf("an operand made by %s is not supported", in.Op)
	}
}

// globalAddress computes an address once for each block that needs it.
func (vm *valueMap) globalAddress(v ir.Value) []word {
	info := &vm.values[v]
	if info.extra == 0 || vm.words[info.extra-1].Val != uint32(vm.block) {
		address := vm.m.NewTuple(mir.SGPR, 2)
		vm.emit(mir.Address, address).Extra = uint32(vm.f.GlobalOf(v).Symbol)
		info.extra = int32(len(vm.words) + 1)
		vm.words = append(vm.words, imm(int32(vm.block)), vm.m.Part(address, 0, 1), vm.m.Part(address, 1, 1))
	}
	return vm.words[info.extra:][:2:2]
}

// word returns the low word of v, with zero for an undefined one.
func (vm *valueMap) word(v ir.Value) word { return defined(vm.wordsOf(v)[0]) }

func (vm *valueMap) pair(v ir.Value) pair {
	words := vm.wordsOf(v)
	return pair{defined(words[0]), defined(words[1])}
}

func defined(w word) word {
	if w == none {
		return zero
	}
	return w
}

// set gives v its words.
func (vm *valueMap) set(v ir.Value, words ...word) {
	vm.values[v].words = int32(len(vm.words) + 1)
	vm.words = append(vm.words, words...)
}

// setResult gives v the registers of an instruction's result.
func (vm *valueMap) setResult(v ir.Value, result mir.Operand) {
	vm.set(v)
	vm.appendWords(result)
}

func (vm *valueMap) appendWords(o mir.Operand) {
	for i := range int(o.N) {
		vm.words = append(vm.words, vm.m.Part(o, i, 1))
	}
}

// operand returns all of v as one source, in whichever bank it mostly is.
func (vm *valueMap) operand(v ir.Value) mir.Operand { return vm.join(vm.wordsOf(v)...) }

// onlyUse reports whether v is an op of this block that nothing else needs.
func (vm *valueMap) onlyUse(v ir.Value, op ir.Op) bool {
	in := vm.f.Inst(v)
	return in.Op == op && in.Block == vm.block && vm.values[v].uses == 1
}

// constant returns argument i of v, which the intrinsic needs to be a constant.
func (vm *valueMap) constant(v ir.Value, i int) uint32 {
	c, ok := vm.f.Uint(vm.f.Arg(v, i))
	if !ok {
		vm.failf("argument %d of llvm.%s must be a constant", i+1, vm.f.Inst(v).Intrinsic().Name())
	}
	return uint32(c)
}

// fitsUnsigned reports whether all of v's bits from n up are clear.
func (vm *valueMap) fitsUnsigned(v ir.Value, n int) bool {
	upper := ir.Mask(vm.f.Module.BitsOf(vm.f.Type(v))) &^ ir.Mask(n)
	if c, ok := vm.f.Uint(v); ok {
		return c&upper == 0
	}
	if vm.f.Op(v) == ir.OpZExt && vm.f.Type(vm.f.Arg(v, 0)).Bits() <= n {
		return true
	}
	return vm.Facts.Zeros(v)&upper == upper
}

// fitsSigned reports whether v is the sign extension of its low n bits.
func (vm *valueMap) fitsSigned(v ir.Value, n int) bool {
	if c, ok := vm.f.Int(v); ok {
		return c == ir.SignExtend(uint64(c), n)
	}
	return vm.f.Op(v) == ir.OpSExt && vm.f.Type(vm.f.Arg(v, 0)).Bits() <= n || vm.Facts.FitsSigned(v, n)
}

// lowBitsOf returns a value whose word has the same low n bits as v's, looking
// through an extension that nothing else needs.
func (vm *valueMap) lowBitsOf(v ir.Value, n int) ir.Value {
	op := vm.f.Op(v)
	if vm.f.Type(v) != ir.I32 || !vm.onlyUse(v, op) {
		return v
	}
	switch op {
	case ir.OpZExt, ir.OpSExt:
		if x := vm.f.Arg(v, 0); vm.f.Type(x).Bits() >= max(n, 8) {
			return x
		}
	case ir.OpAnd:
		if mask, ok := vm.f.Uint(vm.f.Arg(v, 1)); ok && ir.Mask(n)&^mask == 0 {
			return vm.f.Arg(v, 0)
		}
	case ir.OpAShr:
		shift, by := vm.f.Arg(v, 0), vm.f.Arg(v, 1)
		if c, ok := vm.f.Uint(by); ok && c <= uint64(32-n) && vm.onlyUse(shift, ir.OpShl) && vm.f.Arg(shift, 1) == by {
			return vm.f.Arg(shift, 0)
		}
	}
	return v
}

// withoutNot looks through the negation of a condition.
func (vm *valueMap) withoutNot(cond ir.Value) (bare ir.Value, negated bool) {
	if vm.f.Op(cond) == ir.OpXor {
		if c, ok := vm.f.Uint(vm.f.Arg(cond, 1)); ok {
			return vm.f.Arg(cond, 0), c != 0
		}
	}
	return cond, false
}

func (vm *valueMap) setTop(v ir.Value, words []word, top word) {
	vm.set(v, words...)
	vm.words[len(vm.words)-1] = top
}

// withoutSign looks through negations and absolute values.
func (vm *valueMap) withoutSign(v ir.Value) (bare ir.Value, neg, abs bool) {
	for range 4 {
		switch in := vm.f.Inst(v); {
		case in.Op == ir.OpFNeg:
			neg = neg != !abs
		case in.Intrinsic() == ir.FAbs:
			abs = true
		default:
			return v, neg, abs
		}
		v = vm.f.Arg(v, 0)
	}
	return v, neg, abs
}

// vectorOp emits op on args, with the source modifiers that op allows.
func (vm *valueMap) vectorOp(op isa.Op, args ...ir.Value) mir.Operand {
	info := op.Info()
	if op == isa.Invalid || len(args) != int(info.NumSrc) {
		vm.unsupported()
		return vm.m.NewTuple(mir.VGPR, 2)
	}
	var src [3]mir.Operand
	var mods isa.Mods
	for i, arg := range args {
		src[i] = vm.source(op, i, arg, &mods)
	}
	result := vm.op(op, src[:len(args)]...)
	vm.modify(mods)
	return result
}

// source returns arg as source i of op. It folds a change of sign into mods.
func (vm *valueMap) source(op isa.Op, i int, arg ir.Value, mods *isa.Mods) mir.Operand {
	info := &op.Info().Src[i]
	// A second result takes the place of the abs field.
	if info.Mods && vm.f.Type(arg).IsFloat() && op.Format() != isa.VOP3P {
		if bare, neg, abs := vm.withoutSign(arg); !abs || op.Info().NumDst == 1 {
			arg, mods.Neg, mods.Abs = bare, mods.Neg|uint8(index(neg))<<i, mods.Abs|uint8(index(abs))<<i
		}
	}
	words := vm.wordsOf(arg)
	switch {
	case info.Type == isa.Small:
		words = words[:mods.Matrix.Format(i).Bits()]
	case info.Type == isa.Small64:
		words = words[:2*mods.Matrix.Format(i).Bits()]
	case op.Is(isa.MatrixOp) && len(words) < info.Regs(vm.t.Wave64): // the indices of a sparse product
		words = []word{words[0], zero}
	}
	isConstant := len(words) == 1 && words[0].N == 0
	switch {
	case op.Is(isa.MatrixOp) && i == 2 && info.Class&isa.MayInline != 0 && !slices.ContainsFunc(words, func(w word) bool { return defined(w) != zero }):
		return zero
	case op.Is(isa.MatrixOp) && i > 2 && !op.On(isa.GFX950): // of a scalar, a WMMA takes one byte for all scales, and zero for none
		if !slices.ContainsFunc(words, func(w word) bool { return defined(w) != zero }) {
			return zero
		}
		return vm.inBank(mir.VGPR, words...)
	case info.Class&isa.MayVGPR == 0 && (!isConstant || info.Class&isa.MayInline == 0):
		return vm.inBank(mir.SGPR, words...)
	// Each operation on 16-bit floats has its own way to widen an inline constant to a pair.
	case info.Class&isa.MaySGPR == 0, len(words) > 2, isConstant && (info.Type == isa.PkF16 || info.Type == isa.PkBF16 || info.Type == isa.BF16):
		return vm.inBank(mir.VGPR, words...)
	case isConstant && info.Type.Bits() == 16:
		return imm(words[0].Val & 0xffff)
	}
	return vm.join(words...)
}
