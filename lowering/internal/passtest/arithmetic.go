package passtest

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
)

// workItem is the id of the work-item that is interpreted.
const workItem = 5

func (fr *frame) lanewise(v ir.Value, args []value) value {
	in := fr.Inst(v)
	if len(args) == 0 {
		return value{{bits: workItem}}
	}
	if in.Intrinsic().Is(ir.Convergent) { // stands for what other lanes see
		fr.events = append(fr.events, args[0]...)
		return args[0]
	}
	x := fr.filled(in.Type, lane{})
	for i := range x {
		var lanes [3]lane
		for j, arg := range args {
			lanes[j] = arg[min(i, len(arg)-1)]
		}
		x[i] = scalar(in, fr.Type(fr.Arg(v, 0)).Scalar(), fr.m.ScalarBits(fr.Type(fr.Arg(v, 0))), lanes)
		if in.Op != ir.OpSelect && in.Op != ir.OpFreeze {
			x[i].bits &= ir.Mask(fr.m.ScalarBits(in.Type))
		}
	}
	return x
}

func scalar(in *ir.Inst, from ir.Type, width int, args [3]lane) lane {
	x, y, z := args[0], args[1], args[2]
	var result lane
	switch op := in.Op; {
	case op == ir.OpFreeze:
		return lane{bits: x.bits}
	case op == ir.OpSelect:
		return lane{args[2-x.bits].bits, x.poison || args[2-x.bits].poison}
	case ir.OpUDiv <= op && op <= ir.OpSRem && (y.poison || y.bits == 0):
		panic(undefined("division by zero"))
	case from.IsFloat() || in.Type.IsFloat():
		result = float(in, from, args)
	case op == ir.OpIntrinsic:
		result.bits = integerIntrinsic(in.Intrinsic(), width, x.bits, y.bits, z.bits)
	case op.IsBinary():
		result = binary(in, width, x.bits, y.bits)
	default:
		result = convert(in, width, x.bits, y.bits)
	}
	return lane{result.bits, result.poison || x.poison || y.poison || z.poison}
}

// binary computes on unbounded integers, to see which flags are broken.
func binary(in *ir.Inst, width int, x, y uint64) lane {
	if in.Op >= ir.OpShl && in.Op <= ir.OpAShr && y >= uint64(width) {
		return lane{poison: true}
	}
	u, inexact := exact(in.Op, new(big.Int).SetUint64(x), new(big.Int).SetUint64(y), uint(y))
	s, signedInexact := exact(in.Op, big.NewInt(ir.SignExtend(x, width)), big.NewInt(ir.SignExtend(y, width)), uint(y))
	result, isSigned := u, in.Op == ir.OpSDiv || in.Op == ir.OpSRem || in.Op == ir.OpAShr
	if isSigned {
		result, inexact = s, signedInexact
	}
	if isSigned && in.Op != ir.OpAShr && x == 1<<(width-1) && y == ir.Mask(width) {
		panic(undefined("division overflows"))
	}
	n := new(big.Int).And(result, new(big.Int).SetUint64(ir.Mask(width))).Uint64()
	return lane{n, in.Has(ir.NUW) && u.Cmp(new(big.Int).SetUint64(n)) != 0 ||
		in.Has(ir.NSW) && s.Cmp(big.NewInt(ir.SignExtend(n, width))) != 0 ||
		in.Has(ir.Exact) && inexact || in.Has(ir.Disjoint) && x&y != 0}
}

func exact(op ir.Op, x, y *big.Int, count uint) (z *big.Int, inexact bool) {
	z = new(big.Int)
	switch op {
	case ir.OpShl:
		return z.Lsh(x, count), false
	case ir.OpLShr, ir.OpAShr:
		return z.Rsh(x, count), x.Sign() != 0 && x.TrailingZeroBits() < count
	case ir.OpUDiv, ir.OpSDiv:
		return z.Quo(x, y), new(big.Int).Rem(x, y).Sign() != 0
	}
	return [...]func(x, y *big.Int) *big.Int{
		ir.OpAdd: z.Add, ir.OpSub: z.Sub, ir.OpMul: z.Mul, ir.OpURem: z.Rem, ir.OpSRem: z.Rem,
		ir.OpAnd: z.And, ir.OpOr: z.Or, ir.OpXor: z.Xor,
	}[op](x, y), false
}

func boolean(b bool) lane {
	if b {
		return lane{bits: 1}
	}
	return lane{}
}

func convert(in *ir.Inst, width int, x, y uint64) lane {
	sx, to := ir.SignExtend(x, width), in.Type.Bits()
	switch in.Op {
	case ir.OpSExt:
		return lane{bits: uint64(sx)}
	case ir.OpZExt:
		return lane{x, in.Has(ir.NonNeg) && sx < 0}
	case ir.OpTrunc:
		return lane{x, in.Has(ir.NUW) && x>>to != 0 || in.Has(ir.NSW) && ir.SignExtend(x, to) != sx}
	case ir.OpICmp:
		order, pred := cmp.Compare(x, y), in.Pred()
		if pred.IsSigned() {
			order, pred = cmp.Compare(sx, ir.SignExtend(y, width)), pred-ir.SGT+ir.UGT
		}
		return boolean([...]bool{order == 0, order != 0, order > 0, order >= 0, order < 0, order <= 0}[pred-ir.EQ])
	}
	return lane{bits: x}
}

func integerIntrinsic(id ir.Intrinsic, width int, x, y, z uint64) uint64 {
	sx, sy, n := ir.SignExtend(x, width), ir.SignExtend(y, width), int(z%uint64(width))
	result, ok := map[ir.Intrinsic]uint64{
		ir.Abs: uint64(max(sx, -sx)), ir.SMin: uint64(min(sx, sy)), ir.SMax: uint64(max(sx, sy)),
		ir.UMin: min(x, y), ir.UMax: max(x, y), ir.Expect: x, ir.Ctpop: uint64(bits.OnesCount64(x)),
		ir.FShl: x<<n | y>>(width-n), ir.FShr: x<<(width-n) | y>>n, ir.ByteSwap: bits.ReverseBytes64(x) >> (64 - width),
	}[id]
	if !ok {
		panic(fmt.Sprintf("cannot interpret llvm.%s", id.Name()))
	}
	return result
}

// float computes on floats and doubles. A NaN is poison, since its bits are not fixed.
func float(in *ir.Inst, from ir.Type, args [3]lane) lane {
	var xs [3]float64
	for i, arg := range args {
		if xs[i] = math.Float64frombits(arg.bits); from == ir.F32 {
			xs[i] = float64(math.Float32frombits(uint32(arg.bits)))
		}
	}
	x, y := xs[0], xs[1]
	if in.Op == ir.OpFCmp {
		outcomes := [...]bool{x == y, x > y, x < y, math.IsNaN(x) || math.IsNaN(y)}
		for i, happens := range outcomes {
			if happens {
				return lane{bits: uint64(in.Pred()) >> i & 1}
			}
		}
	}
	result := map[ir.Op]float64{
		ir.OpFAdd: x + y, ir.OpFSub: x - y, ir.OpFMul: x * y, ir.OpFDiv: x / y, ir.OpFNeg: -x, ir.OpFPExt: x, ir.OpFPTrunc: x,
		ir.OpUIToFP: float64(args[0].bits), ir.OpSIToFP: float64(ir.SignExtend(args[0].bits, min(from.Bits(), 64))),
		ir.OpIntrinsic: map[ir.Intrinsic]float64{
			ir.FAbs: math.Abs(x), ir.Floor: math.Floor(x), ir.CopySign: math.Copysign(x, y), ir.Canonicalize: x,
			ir.FMA: math.FMA(x, y, xs[2]), ir.FMulAdd: math.FMA(x, y, xs[2]),
		}[in.Intrinsic()],
	}[in.Op]
	open := math.IsNaN(result) || result == 0 && in.Has(ir.NoSignedZeros)
	if in.Type.Scalar() == ir.F32 {
		return lane{uint64(math.Float32bits(float32(result))), open}
	}
	return lane{math.Float64bits(result), open}
}
