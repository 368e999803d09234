package builtin

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

var mathRows = []row{
	{"isequal", "f=", (*call).relation, spec.OpFOrdEqual, 0},
	{"isnotequal", "f=", (*call).relation, spec.OpFUnordNotEqual, 0},
	{"isgreater", "f=", (*call).relation, spec.OpFOrdGreaterThan, 0},
	{"isgreaterequal", "f=", (*call).relation, spec.OpFOrdGreaterThanEqual, 0},
	{"isless", "f=", (*call).relation, spec.OpFOrdLessThan, 0},
	{"islessequal", "f=", (*call).relation, spec.OpFOrdLessThanEqual, 0},
	{"islessgreater", "f=", (*call).relation, spec.OpFOrdNotEqual, 0},
	{"isordered", "f=", (*call).relation, spec.OpOrdered, 0},
	{"isunordered", "f=", (*call).relation, spec.OpUnordered, 0},
	{"isfinite", "f", (*call).relation, spec.OpIsFinite, 0},
	{"isinf", "f", (*call).relation, spec.OpIsInf, 0},
	{"isnan", "f", (*call).relation, spec.OpIsNan, 0},
	{"isnormal", "f", (*call).relation, spec.OpIsNormal, 0},
	{"signbit", "f", (*call).relation, spec.OpSignBitSet, 0},
	{"any", "n", (*call).signs, spec.OpAny, 0},
	{"all", "n", (*call).signs, spec.OpAll, 0},
	{"dot", "x=", (*call).dot, 0, 0},
	{"convert_*", "x", (*call).convert, 0, 0},

	// The intrinsics that only this target has instructions for.
	{"llvm.tan.*", "r", (*call).intrinsic, 0, uint64(spec.StdTan)},
	{"llvm.asin.*", "r", (*call).intrinsic, 0, uint64(spec.StdAsin)},
	{"llvm.acos.*", "r", (*call).intrinsic, 0, uint64(spec.StdAcos)},
	{"llvm.atan.*", "r", (*call).intrinsic, 0, uint64(spec.StdAtan)},
	{"llvm.atan2.*", "rr", (*call).intrinsic, 0, uint64(spec.StdAtan2)},
	{"llvm.sinh.*", "r", (*call).intrinsic, 0, uint64(spec.StdSinh)},
	{"llvm.cosh.*", "r", (*call).intrinsic, 0, uint64(spec.StdCosh)},
	{"llvm.tanh.*", "r", (*call).intrinsic, 0, uint64(spec.StdTanh)},
}

func (c *call) intrinsic() ir.Value { return c.stdOf(spec.Std(c.n)) }

// anyStd takes the mangled names that no other row does.
var anyStd = row{args: "*", lower: (*call).std}

func (c *call) relation() ir.Value {
	return c.fromBool(c.Do(c.op, c.Type(c.args[0]).WithScalar(ir.I1), c.args...))
}

func (c *call) signs() ir.Value {
	negative := c.Compare(ir.SLT, c.args[0], c.Zero(c.Type(c.args[0])))
	if c.Type(negative).IsVector() {
		negative = c.Do(c.op, ir.I1, negative)
	}
	return c.fromBool(negative)
}

func (c *call) dot() ir.Value {
	switch t := c.Type(c.args[0]); {
	case t.IsInt():
		return c.integerDot()
	case t.IsVector():
		return c.Do(spec.OpDot, t.Scalar(), c.args...)
	}
	return c.Binary(ir.OpFMul, c.args[0], c.args[1])
}

// stdVariants are the OpenCL.std instructions of one function of OpenCL C.
type stdVariants struct{ float, signed, unsigned stdVariant }

type stdVariant struct {
	std    spec.Std
	exists bool
}

// variantsOf finds them under the function's name, but for the prefix that tells them apart.
func variantsOf(name string) stdVariants {
	find := func(prefix string) stdVariant {
		std, ok := spec.StdNamed(prefix + name)
		return stdVariant{std, ok && (std < spec.StdVloadn || std > spec.StdVstoreaHalfnR)}
	}
	if signed := find("s_"); signed.exists {
		return stdVariants{find("f"), signed, find("u_")}
	}
	only := find("")
	return stdVariants{only, only, only}
}

func (c *call) std() ir.Value {
	chosen := c.variants.float
	if len(c.args) > 0 && c.Type(c.args[0]).IsInt() {
		chosen = pick(c.unsigned(0), c.variants.unsigned, c.variants.signed)
	}
	if !chosen.exists {
		return c.unknown()
	}
	return c.stdOf(chosen.std)
}

// stdForms has the instructions whose arguments do not all have the result's type.
var stdForms = [len(spec.StdInstructions)]string{
	spec.StdFract: "rp", spec.StdModf: "rp", spec.StdSincos: "rp",
	spec.StdFrexp: "rp", spec.StdLgammaR: "rp", spec.StdRemquo: "rrp",
	spec.StdLdexp: "rn", spec.StdPown: "rn", spec.StdRootn: "rn", spec.StdIlogb: "f", spec.StdNan: "n",
	spec.StdSUpsample: "n=", spec.StdUUpsample: "n=", spec.StdSelect: "rrn",
	spec.StdLength: "f", spec.StdFastLength: "f", spec.StdDistance: "f=", spec.StdFastDistance: "f=",
	spec.StdShuffle: "xn", spec.StdShuffle2: "x=n",
}

func (c *call) stdOf(std spec.Std) ir.Value {
	for i, arg := range c.args { // OpenCL C lets a scalar stand for a vector
		c.args[i] = c.Broadcast(arg, c.result)
	}
	form := stdForms[std]
	if form == "" {
		form = "rrr"[:min(3, len(spec.StdInstructions[std].Operands))]
	}
	c.expect(form)
	onIntegers := spec.StdSAbs <= std && std <= spec.StdUMul24 || std >= spec.StdUAbs || std == spec.StdIlogb
	onAny := std == spec.StdSelect || std == spec.StdBitselect || std == spec.StdShuffle || std == spec.StdShuffle2
	c.require(c.fits('x', c.result) && (onAny || onIntegers == c.result.IsInt()))
	c.require(c.result.Bits() > 1 && c.fitsStd(std))
	if std == spec.StdSAbs { // PoCL takes its result to be below the sign bit, even for the least integer
		return c.Intrinsic(ir.Abs, c.result, c.args[0], c.Bool(false))
	}
	if std == spec.StdShuffle || std == spec.StdShuffle2 {
		for i, arg := range c.args {
			c.args[i] = c.bitcast(arg, halvesAsIntegers(c.Type(arg)))
		}
		return c.bitcast(c.Std(std, halvesAsIntegers(c.result), ir.Void, c.args...), c.result)
	}
	pointee := c.result
	if std == spec.StdFrexp || std == spec.StdLgammaR || std == spec.StdRemquo {
		pointee = c.result.WithScalar(ir.I32)
	}
	return c.Std(std, c.result, pointee, c.args...)
}

// fitsStd checks the lengths and widths that a form leaves open.
func (c *call) fitsStd(std spec.Std) bool {
	t, first, last := c.result, c.Type(c.args[0]), c.Type(c.args[len(c.args)-1])
	switch std {
	case spec.StdLdexp, spec.StdPown, spec.StdRootn:
		return last == t.WithScalar(ir.I32)
	case spec.StdIlogb:
		return t == first.WithScalar(ir.I32)
	case spec.StdNan, spec.StdSelect:
		return last == t.WithScalar(ir.Int(t.Bits()))
	case spec.StdSUpsample, spec.StdUUpsample:
		return t.Lanes() == first.Lanes() && t.Bits() == 2*first.Bits()
	case spec.StdLength, spec.StdFastLength, spec.StdDistance, spec.StdFastDistance:
		return t == first.Scalar() && first.Lanes() <= 4
	case spec.StdNormalize, spec.StdFastNormalize:
		return t.Lanes() <= 4
	case spec.StdCross:
		return t.Lanes() == 3 || t.Lanes() == 4
	case spec.StdSMad24, spec.StdUMad24, spec.StdSMul24, spec.StdUMul24:
		return t.Bits() == 32
	case spec.StdShuffle, spec.StdShuffle2:
		shuffles := func(t ir.Type) bool { return t.IsVector() && t.Lanes() != 3 }
		return shuffles(t) && shuffles(first) && t.Scalar() == first.Scalar() && last == t.WithScalar(ir.Int(t.Bits()))
	}
	if spec.StdHalfCos <= std && std <= spec.StdNativeTan {
		return t.Scalar() == ir.F32
	}
	return !last.IsPtr() || last.Space() != machine.Constant
}

// roundings is indexed by spec.FPRoundingMode.
var roundings = [...]string{"rte", "rtz", "rtp", "rtn"}

// decorations reads the _sat and _rte of a name, as machine.Rounded and the like.
func decorations(name string) (sub uint8) {
	for part := range strings.SplitSeq(name, "_") {
		if mode := slices.Index(roundings[:], part); mode >= 0 {
			sub |= machine.Rounded | uint8(mode)
		} else if part == "sat" {
			sub |= machine.Saturated
		}
	}
	return sub
}

func (c *call) convert() ir.Value {
	to, _, _ := strings.Cut(c.suffix, "_")
	types := []string{"char", "short", "int", "long", "half", "float", "double"}
	if !slices.Contains(types, strings.TrimPrefix(strings.TrimRight(to, "123468"), "u")) {
		return c.unknown()
	}
	return c.conversion(c.Type(c.args[0]).IsInt() && c.unsigned(0), to[0] == 'u')
}

func (c *call) conversion(fromUnsigned, toUnsigned bool) ir.Value {
	x, from, to, sub := c.args[0], c.Type(c.args[0]), c.result, decorations(c.suffix)
	c.require(c.fits('x', to) && from.Lanes() == to.Lanes())
	var op spec.Op
	switch {
	case from.IsInt() && to.IsInt():
		return c.convertInteger(fromUnsigned, toUnsigned, sub&machine.Saturated != 0)
	case from == to:
		return x
	case from.IsInt():
		op, sub = pick(fromUnsigned, spec.OpConvertUToF, spec.OpConvertSToF), sub&^machine.Saturated
	case to.IsInt():
		op = pick(toUnsigned, spec.OpConvertFToU, spec.OpConvertFToS)
	default:
		op, sub = spec.OpFConvert, sub&^machine.Saturated
	}
	v := c.Do(op, to, x)
	c.Inst(v).Sub = sub
	return v
}

// convertInteger saturates by clamping first, which every driver gets right.
func (c *call) convertInteger(fromUnsigned, toUnsigned, saturate bool) ir.Value {
	x, from, to := c.args[0], c.Type(c.args[0]), c.result
	magnitude := func(t ir.Type, unsigned bool) int { return t.Bits() - pick(unsigned, 0, 1) }
	most := ir.Mask(magnitude(to, toUnsigned))
	if saturate && !fromUnsigned && (toUnsigned || to.Bits() < from.Bits()) {
		x = c.Intrinsic(ir.SMax, from, x, c.Const(from, pick(toUnsigned, 0, ^most)))
	}
	if saturate && magnitude(to, toUnsigned) < magnitude(from, fromUnsigned) {
		x = c.Intrinsic(pick(fromUnsigned, ir.UMin, ir.SMin), from, x, c.Const(from, most))
	}
	if !fromUnsigned && from.Bits() < to.Bits() {
		return c.Cast(ir.OpSExt, x, to)
	}
	return c.resize(x, to)
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
