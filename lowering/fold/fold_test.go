package fold

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
)

func intrinsicOf(id ir.Intrinsic, t ir.Type) ir.Inst {
	return ir.Inst{Op: ir.OpIntrinsic, Aux: uint64(id), Type: t}
}

func TestEdges(t *testing.T) {
	const declined = 0xdead
	for i, test := range []struct {
		in   ir.Inst
		from ir.Type
		args [3]uint64
		want uint64
	}{
		{ir.Inst{Op: ir.OpSDiv, Type: ir.I8}, ir.I8, [3]uint64{0x80, 0xff}, declined},
		{ir.Inst{Op: ir.OpSRem, Type: ir.I8}, ir.I8, [3]uint64{0xf9, 2}, 0xff},
		{ir.Inst{Op: ir.OpAShr, Type: ir.I8}, ir.I8, [3]uint64{0x80, 8}, declined},
		{intrinsicOf(ir.Ctlz, ir.I16), ir.I16, [3]uint64{0}, 16},
		{intrinsicOf(ir.UAddSat, ir.I8), ir.I8, [3]uint64{200, 100}, 255},
		{intrinsicOf(ir.SMulHi, ir.I32), ir.I32, [3]uint64{0xffffffff, 2}, 0xffffffff},
		{ir.Inst{Op: ir.OpFPToSI, Type: ir.I32}, ir.F32, [3]uint64{0xcf000000}, 0x80000000},
		{ir.Inst{Op: ir.OpFPToSI, Type: ir.I32}, ir.F32, [3]uint64{0x4f000000}, declined},
		{ir.Inst{Op: ir.OpUIToFP, Type: ir.F32}, ir.I64, [3]uint64{1<<60 + 1<<36 + 1}, declined}, // would round twice
		{ir.Inst{Op: ir.OpFPTrunc, Type: ir.F16}, ir.F32, [3]uint64{0x477ff000}, 0x7c00},
		{ir.Inst{Op: ir.OpFAdd, Type: ir.BF16}, ir.BF16, [3]uint64{0x3f80, 0x3f80}, declined},
		{ir.Inst{Op: ir.OpFCmp, Sub: uint8(ir.FOEQ), Type: ir.I1}, ir.F32, [3]uint64{0x80000000, 0}, 1},
		{intrinsicOf(ir.MinNum, ir.F32), ir.F32, [3]uint64{0, 0x80000000}, 0x80000000},
		{intrinsicOf(ir.Sqrt, ir.F32), ir.F32, [3]uint64{0xbf800000}, declined},
	} {
		got, ok := Mode{}.Scalar(&test.in, test.from, test.args)
		if !ok {
			got = declined
		}
		if got != test.want {
			t.Errorf("row %d gives %#x, want %#x", i, got, test.want)
		}
	}
}

func TestFusedMultiplyAddRoundsOnce(t *testing.T) {
	r, in, folded := rand.New(rand.NewPCG(1, 2)), intrinsicOf(ir.FMA, ir.F32), 0
	for range 20000 {
		var args [3]uint64
		var xs [3]*big.Float
		for i := range args {
			x := float32(math.Ldexp(float64(1+r.Int32N(1<<24)>>r.IntN(24)), r.IntN(60)-40))
			args[i], xs[i] = uint64(math.Float32bits(x)), big.NewFloat(float64(x)).SetPrec(400)
		}
		want, _ := xs[0].Add(xs[0].Mul(xs[0], xs[1]), xs[2]).Float32()
		if got, ok := (Mode{}).Scalar(&in, ir.F32, args); ok {
			if folded++; got != uint64(math.Float32bits(want)) {
				t.Fatalf("fma of %#x gives %#x, want %v", args, got, want)
			}
		}
	}
	if folded < 5000 {
		t.Errorf("only %d folded", folded)
	}
}
