package legalize

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/lowering/arith"
)

func (l *Legalizer) apply(r arith.Reducer, x, y ir.Value) ir.Value {
	if r.ID != ir.NotIntrinsic {
		return l.call(r.ID, x, y)
	}
	return l.binary(r.Op, x, y)
}

func (l *Legalizer) intrinsic(v ir.Value, in ir.Inst, args []ir.Value) ir.Value {
	id, t := in.Intrinsic(), in.Type
	// None is number zero. Abs has none, because PoCL takes the result of s_abs to be positive even for the least integer.
	switch std := standardOf(id); {
	case id == ir.Sqrt && needsCorrecting(&in, rootULPs):
		return l.correctedRoot(args[0])
	case std != 0 && !isIllegalInt(t):
		return l.b.Std(std, t, ir.Void, args[:len(spec.StdInstructions[std].Operands)]...)
	case id == ir.ArithmeticFence && t.IsFloat() && machine.IsNative(t):
		return l.b.Do(spec.OpArithmeticFenceEXT, t, args[0])
	case id == ir.Assume && l.Environment.Allows(spec.CapabilityExpectAssumeKHR):
		return l.b.Do(spec.OpAssumeTrueKHR, ir.Void, args[0])
	case id.Is(ir.Hint) || id == ir.Stacksave || id == ir.Stackrestore || id == ir.Debugtrap:
		if t == ir.Void {
			return ir.None
		}
		return l.b.Zero(t)
	case arith.Reducers[id] != arith.Reducer{}:
		return l.reduce(id, args)
	case id.Is(ir.Transfer):
		l.transfer(v, id, args)
		return ir.None
	case isArithmetic(id) && l.typeOf(args[0]).IsInt():
		return l.integerIntrinsic(id, t, args)
	case isArithmetic(id) && l.typeOf(args[0]).IsFloat():
		return l.floatIntrinsic(in, args)
	}
	switch id {
	case ir.Expect, ir.ArithmeticFence, ir.LaunderInvariantGroup, ir.StripInvariantGroup:
		return args[0]
	case ir.IsConstant:
		return l.b.Bool(l.b.IsManifest(args[0]))
	case ir.Objectsize: // unknown
		return l.resize(l.b.Bool(l.b.IsUint(args[1], 0)), t.Bits(), true)
	case ir.PtrMask:
		address := l.bitsOf(args[0])
		return l.b.PtrAdd(args[0], l.sub(l.and(address, l.resize(args[1], l.size.Bits(), true)), address), 0)
	case ir.Trap, ir.Ubsantrap:
		return l.trap(v, args)
	}
	l.b.Refuse("the intrinsic @llvm.%s has no form in SPIR-V", id.Name())
	return ir.None
}

// isArithmetic reports whether id is one of the LangRef's operations on numbers.
func isArithmetic(id ir.Intrinsic) bool {
	return id.Is(ir.Lanewise) && id != ir.Expect && !strings.HasPrefix(id.Name(), "amdgcn.") && !strings.HasPrefix(id.Name(), "wavec.")
}

func (l *Legalizer) reduce(id ir.Intrinsic, args []ir.Value) ir.Value {
	vector, result, first := args[len(args)-1], args[0], 0
	if len(args) == 1 {
		result, first = l.member(vector, 0), 1
	}
	for i := first; i < l.typeOf(vector).Lanes(); i++ {
		result = l.apply(arith.Reducers[id], result, l.member(vector, i))
	}
	return result
}

func (l *Legalizer) integerIntrinsic(id ir.Intrinsic, t ir.Type, args []ir.Value) ir.Value {
	x := args[0]
	switch id {
	case ir.Abs:
		return l.magnitude(x)
	case ir.SMin, ir.SMax, ir.UMin, ir.UMax:
		return l.choose(l.compare(id.Prefers(), x, args[1]), x, args[1])
	case ir.SCmp, ir.UCmp:
		less := [...]ir.Pred{ir.SCmp: ir.SLT, ir.UCmp: ir.ULT}[id]
		return l.sub(l.cast(ir.OpZExt, l.compare(less, args[1], x), t), l.cast(ir.OpZExt, l.compare(less, x, args[1]), t))
	case ir.Ctpop, ir.Ctlz, ir.Cttz:
		return l.count(id, x)
	case ir.ByteSwap:
		return l.reverse(x, 8)
	case ir.BitReverse:
		return l.reverse(x, 1)
	case ir.FShl, ir.FShr:
		return l.funnel(id == ir.FShl, x, args[1], args[2])
	case ir.SAddSat, ir.UAddSat, ir.SSubSat, ir.USubSat, ir.SShlSat, ir.UShlSat:
		return l.arith().Saturate(id, x, args[1])
	}
	result, overflows := l.checked(id, x, args[1])
	return l.compose(t, result, overflows)
}

// count counts bits in an illegal scalar, or in a vector of booleans.
func (l *Legalizer) count(id ir.Intrinsic, x ir.Value) ir.Value {
	width, limbs := l.typeOf(x).Bits(), l.limbs(x, false)
	total := l.like(limbs[0], 0)
	for i, limb := range limbs {
		if id == ir.Cttz {
			limb = limbs[len(limbs)-1-i]
		}
		if id != ir.Ctpop { // what came before counts only behind a limb of zeros
			total = l.choose(l.compare(ir.EQ, limb, l.like(limb, 0)), total, l.like(limb, 0))
		}
		total = l.add(total, l.call(id, limb))
	}
	switch id {
	case ir.Ctlz:
		total = l.sub(total, l.like(total, uint64(64*len(limbs)-width)))
	case ir.Cttz:
		total = l.call(ir.UMin, total, l.like(total, uint64(width)))
	}
	return l.resize(total, width, false)
}

// reverse reverses the order of groups of bits.
func (l *Legalizer) reverse(x ir.Value, group int) ir.Value {
	t := l.typeOf(x)
	if machine.IsWide(t) {
		limbs, reversed := l.limbs(x, false), make([]ir.Value, machine.Limbs(t))
		for i, limb := range limbs {
			reversed[len(limbs)-1-i] = l.reverse(limb, group)
		}
		return l.join(t, l.arith().Shift(ir.OpLShr, reversed, l.b.Const(ir.I32, uint64(64*len(limbs)-t.Bits()))))
	}
	x = l.promote(x, false)
	width := l.typeOf(x).Bits()
	for n := group; n < width; n *= 2 {
		low := l.like(x, ^uint64(0)/(1<<n+1)) // alternate runs of n ones and n zeros
		x = l.or(l.shift(ir.OpShl, l.and(x, low), n), l.and(l.shift(ir.OpLShr, x, n), low))
	}
	return l.resize(l.shift(ir.OpLShr, x, width-t.Bits()), t.Bits(), false)
}

// funnel shifts the pair of high and low, and returns the half that it moves into.
func (l *Legalizer) funnel(left bool, high, low, amount ir.Value) ir.Value {
	t, own, other, towards, away := l.typeOf(high), high, low, ir.OpShl, ir.OpLShr
	if !left {
		own, other, towards, away = low, high, ir.OpLShr, ir.OpShl
	}
	width := uint64(t.Bits())
	n, fixed := l.b.Uint(amount)
	switch {
	case width == 1 || fixed && n%width == 0:
		return own
	case high == low && left && !isIllegalInt(t):
		return l.b.Std(spec.StdRotate, t, ir.Void, high, amount)
	case fixed:
		return l.or(l.shift(towards, own, int(n%width)), l.shift(away, other, int(width-n%width)))
	}
	return l.arith().Funnel(left, high, low, l.binary(ir.OpURem, amount, l.like(amount, width)), t.Bits())
}

// checked returns a wrapped result, and whether it differs from the true one.
func (l *Legalizer) checked(id ir.Intrinsic, x, y ir.Value) (result, overflows ir.Value) {
	if id != ir.SMulWithOverflow && id != ir.UMulWithOverflow {
		return l.arith().CheckedSum(id, x, y)
	}
	t, signed := l.typeOf(x), id == ir.SMulWithOverflow
	result = l.binary(ir.OpMul, x, y)
	switch {
	case 2*t.Bits() > ir.MaxIntBits:
		l.b.Refuse("a checked product can have at most %d bits", ir.MaxIntBits/2)
	case !isIllegalInt(t) && signed:
		return result, l.compare(ir.NE, l.call(ir.SMulHi, x, y), l.shift(ir.OpAShr, result, t.Bits()-1))
	case !isIllegalInt(t):
		return result, l.compare(ir.NE, l.call(ir.UMulHi, x, y), l.like(x, 0))
	}
	double := func(v ir.Value) ir.Value { return l.resize(v, 2*t.Bits(), signed) }
	return result, l.compare(ir.NE, l.binary(ir.OpMul, double(x), double(y)), double(result))
}
