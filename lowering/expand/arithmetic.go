package expand

import (
	"math"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// widest is half of the widest integer that a back end takes.
const widest = 512

func (c *call) like(x ir.Value, n int) ir.Value { return c.Const(c.Type(x), uint64(n)) }

// apply calls an intrinsic whose result has the type of its first argument.
func (c *call) apply(id ir.Intrinsic, args ...ir.Value) ir.Value {
	return c.Intrinsic(id, c.Type(args[0]), args...)
}

// fixedPoint computes in twice the width and, as LLVM does, rounds downwards.
func fixedPoint(c *call) ir.Value {
	t, signed := c.result, c.name[0] == 's'
	c.takes(t, t, ir.I32)
	c.require(t.IsInt() && t.Bits() <= widest)
	bits, extend, shiftRight := t.Bits(), ir.OpZExt, ir.OpLShr
	mostScale := bits
	if signed {
		mostScale, extend, shiftRight = bits-1, ir.OpSExt, ir.OpAShr
	}
	wide := t.WithScalar(ir.Int(max(2*bits, 8)))
	x, y := c.Cast(extend, c.args[0], wide), c.Cast(extend, c.args[1], wide)
	scale := c.like(x, c.constant(2, 0, mostScale))
	var exact ir.Value
	switch {
	case c.has("mul"):
		exact = c.Binary(shiftRight, c.Binary(ir.OpMul, x, y), scale)
	case signed:
		exact = c.floorQuotient(c.Binary(ir.OpShl, x, scale), y)
	default:
		exact = c.Binary(ir.OpUDiv, c.Binary(ir.OpShl, x, scale), y)
	}
	if c.has(".sat") {
		exact = c.saturate(exact, bits, signed)
	}
	return c.Cast(ir.OpTrunc, exact, t)
}

func (c *call) floorQuotient(x, y ir.Value) ir.Value {
	quotient, zero := c.Binary(ir.OpSDiv, x, y), c.like(x, 0)
	inexact := c.Compare(ir.NE, c.Binary(ir.OpMul, quotient, y), x)
	negative := c.Compare(ir.SLT, c.Binary(ir.OpXor, x, y), zero)
	return c.Binary(ir.OpAdd, quotient, c.Cast(ir.OpSExt, c.Binary(ir.OpAnd, inexact, negative), c.Type(x)))
}

func (c *call) saturate(x ir.Value, bits int, signed bool) ir.Value {
	one := c.like(x, 1)
	if !signed {
		return c.apply(ir.UMin, x, c.Binary(ir.OpSub, c.Binary(ir.OpShl, one, c.like(x, bits)), one))
	}
	limit := c.Binary(ir.OpShl, one, c.like(x, bits-1))
	return c.apply(ir.SMax, c.apply(ir.SMin, x, c.Binary(ir.OpSub, limit, one)), c.Binary(ir.OpSub, c.like(x, 0), limit))
}

func carrylessProduct(c *call) ir.Value {
	t := c.result
	c.takes(t, t)
	c.require(t.IsInt() && t.Bits() <= widest)
	x, y, sum := c.args[0], c.args[1], c.Zero(t)
	for i := range t.Bits() {
		shift := c.like(x, i)
		isSet := c.Compare(ir.NE, c.Binary(ir.OpAnd, c.Binary(ir.OpLShr, y, shift), c.like(y, 1)), c.Zero(t))
		sum = c.Binary(ir.OpXor, sum, c.Select(isSet, c.Binary(ir.OpShl, x, shift), c.Zero(t)))
	}
	return sum
}

func (c *call) floatArgument() ir.Value {
	c.require(len(c.args) == 1 && c.typeOf(0).IsFloat())
	return c.args[0]
}

func sineAndCosine(c *call) ir.Value {
	x := c.floatArgument()
	return c.aggregate(c.apply(ir.Sin, x), c.apply(ir.Cos, x))
}

func splitFraction(c *call) ir.Value {
	x := c.floatArgument()
	whole := c.apply(ir.FTrunc, x)
	fraction := c.Select(c.Compare(ir.FOEQ, x, whole), c.Zero(c.Type(x)), c.Binary(ir.OpFSub, x, whole)) // an infinity has none
	return c.aggregate(c.apply(ir.CopySign, fraction, x), whole)
}

// roundDirected rounds to nearest, and steps to the neighbour if that went the wrong way.
func roundDirected(c *call) ir.Value {
	from, to := c.typeOf(0), c.result
	c.takes(from, ir.Metadata)
	c.require(from.IsFloat() && to.IsFloat() && to == from.WithScalar(to.Scalar()) && to.Bits() < from.Bits() && c.Op(c.args[1]) == ir.OpMetadata)
	x, mode := c.args[0], strings.TrimPrefix(string(c.Data(c.args[1])), "round.")
	nearest := c.Cast(ir.OpFPTrunc, x, to)
	back := c.Cast(ir.OpFPExt, nearest, from)
	grew := c.Compare(ir.FOGT, c.apply(ir.FAbs, back), c.apply(ir.FAbs, x))
	wrong := grew
	switch mode {
	case "tonearest":
		return nearest
	case "upward":
		wrong = c.Compare(ir.FOLT, back, x)
	case "downward":
		wrong = c.Compare(ir.FOGT, back, x)
	default:
		c.require(mode == "towardzero")
	}
	bits := c.Cast(ir.OpBitcast, nearest, to.WithScalar(ir.Int(to.Bits())))
	step := c.Select(grew, c.Const(c.Type(bits), math.MaxUint64), c.like(bits, 1))
	return c.Select(wrong, c.Cast(ir.OpBitcast, c.Binary(ir.OpAdd, bits, step), to), nearest)
}
