package legalize

import (
	"math"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// The floating-point environment is two hardware registers: MODE, and the one
// that gathers exceptions.
const (
	modeRegister, trapStatus, userExceptionFlags = 1, 3, 18

	roundingBits, environmentBits, modeBits, exceptionBits = 4, 23, 24, 5

	floatFields = 0x87f3ff // of MODE: the modes, the enabled exceptions and FP16_OVFL
)

// fltRounds gives LLVM's number for each value of MODE's rounding fields: 0 to 3
// as in C if floats and doubles round alike, and else from 8 on (AMDGPUUsage).
var fltRounds = [1 << roundingBits]uint64{1, 11, 14, 17, 8, 2, 15, 18, 9, 12, 3, 19, 10, 13, 16, 0}

// roundingGap is how many numbers lie between those two runs. Without them, each fits a nibble.
const roundingGap = 4

// roundingTables returns the mapping and its inverse, a nibble for each entry.
func roundingTables() (fromMode, toMode uint64) {
	for mode, n := range fltRounds {
		n = min(n, n-roundingGap)
		fromMode, toMode = fromMode|n<<(4*mode), toMode|uint64(mode)<<(4*n)
	}
	return fromMode, toMode
}

func (b *builder) nibble(table uint64, index value) value {
	return b.zeroExtend(b.low(b.binary(ir.OpLShr, b.Const(ir.I64, table), b.zext(b.shl(index, 2), ir.I64))), 4)
}

func (l *lowerer) getRegister(id, bits int) value {
	return l.Intrinsic(ir.AMDSGetreg, ir.I32, l.i32(int(isa.HWReg(id, 0, bits))))
}

func (l *lowerer) setRegister(id, bits int, x value) {
	l.Intrinsic(ir.AMDSSetreg, ir.Void, l.i32(int(isa.HWReg(id, 0, bits))), x)
}

func (l *lowerer) exceptionRegister() int {
	return pick(l.target.Has(feature.SplitTrapStatus), userExceptionFlags, trapStatus)
}

func (l *lowerer) getRounding(v value) {
	table, _ := roundingTables()
	n := l.nibble(table, l.getRegister(modeRegister, roundingBits))
	l.set(v, l.choose(l.icmp(ir.ULT, n, l.i32(roundingGap)), n, l.add(n, l.i32(roundingGap))))
}

func (l *lowerer) setRounding(v value) {
	_, table := roundingTables()
	n := l.defined(l.arg(v, 0))
	l.setRegister(modeRegister, roundingBits, l.nibble(table, l.minMax(ir.UMin, n, l.sub(n, l.i32(roundingGap)))))
}

func (l *lowerer) getMode(v value) {
	if l.Type(v) != ir.I32 {
		l.refuseTypes(v)
	}
	l.set(v, l.and(l.getRegister(modeRegister, modeBits), l.i32(floatFields)))
}

func (l *lowerer) getEnvironment(v value) {
	if l.Type(v) != ir.I64 {
		l.refuseTypes(v)
	}
	l.set(v, l.join(l.getRegister(modeRegister, environmentBits), l.getRegister(l.exceptionRegister(), exceptionBits)))
}

func (l *lowerer) setEnvironment(v value) {
	if l.Type(l.Arg(v, 0)) != ir.I64 {
		l.refuseTypes(v)
	}
	l.setRegister(modeRegister, environmentBits, l.low(l.arg(v, 0)))
	l.setRegister(l.exceptionRegister(), exceptionBits, l.high(l.arg(v, 0)))
}

// fenceScalars gives each element a fence of its own.
func (l *lowerer) fenceScalars(v value) {
	scalars := l.scalars(l.Arg(v, 0))
	out := l.define(v)
	for i, x := range scalars {
		if out[i] = x; isScalar(l.Type(x)) && l.Type(x) != ir.I1 {
			out[i] = l.Intrinsic(ir.ArithmeticFence, l.Type(x), x)
		}
	}
}

// expandClampedRoot keeps a reciprocal square root finite.
func expandClampedRoot(b *builder, o *operation) value {
	most := b.floatLike(o.x, pick(o.from == ir.F64, math.MaxFloat64, pick(o.from == ir.F32, math.MaxFloat32, 65504)))
	return b.apply(ir.MaxNum, b.apply(ir.MinNum, b.apply(ir.AMDRsq, o.x), most), b.fneg(most))
}
