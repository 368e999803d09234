package rule

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// An Operation is what a term's Op stands for.
type Operation struct {
	ir.Inst
	// Constant names the Op or Intrinsic in package ir, and PredConstant the
	// predicate, if the name has one.
	Constant, PredConstant string
	Commutes               bool
}

// The names of package ir's constants, from the first of each run.
const (
	opNames = "Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv FRem FNeg " +
		"Trunc ZExt SExt FPTrunc FPExt FPToUI FPToSI UIToFP SIToFP PtrToInt IntToPtr Bitcast AddrSpaceCast " +
		"ICmp FCmp Select Freeze"
	predNames = "EQ NE UGT UGE ULT ULE SGT SGE SLT SLE"
)

var intrinsics = map[string]ir.Intrinsic{
	"Abs": ir.Abs, "SMin": ir.SMin, "SMax": ir.SMax, "UMin": ir.UMin, "UMax": ir.UMax,
	"FShl": ir.FShl, "FShr": ir.FShr, "ByteSwap": ir.ByteSwap, "Expect": ir.Expect,
	"FAbs": ir.FAbs, "Floor": ir.Floor, "FMA": ir.FMA, "FMulAdd": ir.FMulAdd, "Canonicalize": ir.Canonicalize,
	"MinNum": ir.MinNum, "MaxNum": ir.MaxNum, "CopySign": ir.CopySign,
}

// Flags gives each flag's constant in package ir, by name and by value.
var Flags = map[string]struct {
	Constant string
	Value    ir.Flags
}{
	"nuw": {"NUW", ir.NUW}, "nsw": {"NSW", ir.NSW}, "exact": {"Exact", ir.Exact},
	"disjoint": {"Disjoint", ir.Disjoint}, "nneg": {"NonNeg", ir.NonNeg}, "nsz": {"NoSignedZeros", ir.NoSignedZeros},
}

// Operation looks up the term's Op.
func (t *Term) Operation() Operation {
	named := func(name string) bool { return strings.EqualFold(name, t.Op) }
	ops, preds := strings.Fields(opNames), strings.Fields(predNames)
	if i := slices.IndexFunc(ops, named); i >= 0 {
		op := ir.OpAdd + ir.Op(i)
		return Operation{Inst: ir.Inst{Op: op}, Constant: "Op" + ops[i], Commutes: op.IsCommutative()}
	}
	if i := slices.IndexFunc(preds, named); i >= 0 {
		pred := ir.EQ + ir.Pred(i)
		return Operation{ir.Inst{Op: ir.OpICmp, Sub: uint8(pred)}, "OpICmp", preds[i], pred <= ir.NE}
	}
	for name, id := range intrinsics {
		if named(name) {
			return Operation{Inst: ir.Inst{Op: ir.OpIntrinsic, Aux: uint64(id)}, Constant: name, Commutes: id.Is(ir.Commutative)}
		}
	}
	panic("unknown operation " + t.Op)
}
