package simplify

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/simplify/internal/rule"
)

// An instance is a function that computes a pattern, with types, constants,
// flags and known bits picked at random. It may be ill-typed.
type instance struct {
	ir.Builder
	r     *rand.Rand
	bound map[string]ir.Value
}

var (
	integers   = []ir.Type{ir.I1, ir.I8, ir.I32, ir.I32, ir.I64}
	paramTypes = []ir.Type{ir.I64, ir.I64, ir.I64, ir.I64}
)

func number(r *rand.Rand) uint64 {
	edge := uint64(1) << []int{r.IntN(64), r.IntN(8), 7, 31, 32, 63}[r.IntN(6)]
	return []uint64{r.Uint64(), r.Uint64N(4), r.Uint64N(33), 8 * r.Uint64N(5), edge, edge - 1, -edge, ^edge}[r.IntN(8)]
}

func newInstance(pattern *rule.Term, seed uint64) *ir.Func {
	r := rand.New(rand.NewPCG(seed, 0))
	m := new(ir.Module)
	t := integers[r.IntN(len(integers))]
	switch op := pattern.Operation(); {
	case op.Op == ir.OpICmp || op.Op == ir.OpFCmp:
		t = ir.I1
	case op.Op >= ir.OpFAdd && op.Op <= ir.OpFNeg, op.Op >= ir.OpFPTrunc && op.Op <= ir.OpSIToFP, slices.Contains(op.Intrinsic().Signature(), ir.SlotFloat):
		t = []ir.Type{ir.F32, ir.F64}[r.IntN(2)]
	}
	f := m.AddFunc("f", m.Types.Func(t, paramTypes...))
	f.AddParams()
	in := instance{ir.Builder{Func: f, Block: f.NewBlock()}, r, map[string]ir.Value{}}
	in.Emit(ir.Inst{Op: ir.OpRet}, in.build(pattern, t))
	return f
}

func (in *instance) build(term *rule.Term, t ir.Type) ir.Value {
	if v, ok := in.bound[term.Name]; ok && (term.IsValue() || term.IsNamedConstant()) {
		return v
	}
	var v ir.Value
	switch x, _ := strconv.ParseFloat(term.Name, 64); {
	case term.Op != "":
		return in.operation(term, t)
	case term.IsValue():
		v = in.unknown(t)
	case term.IsNamedConstant():
		v = in.Const(t, number(in.r))
	case t == ir.F32:
		v = in.Const(t, uint64(math.Float32bits(float32(x))))
	case t == ir.F64:
		v = in.Const(t, math.Float64bits(x))
	default:
		v = in.Const(t, uint64(int64(x)))
	}
	in.bound[term.Name] = v
	return v
}

// unknown returns a parameter, perhaps with some bits known. A freeze hides it from other rules.
func (in *instance) unknown(t ir.Type) ir.Value {
	v := in.Params[len(in.bound)%len(in.Params)]
	if t.Bits() < 64 {
		v = in.Cast(ir.OpTrunc, v, ir.Int(t.Bits()))
	}
	if t.IsFloat() {
		return in.Cast(ir.OpBitcast, v, t)
	}
	v = in.Cast(ir.OpFreeze, v, t)
	if op := []ir.Op{0, 0, 0, ir.OpAnd, ir.OpOr, ir.OpShl, ir.OpLShr, ir.OpAShr}[in.r.IntN(8)]; op >= ir.OpAnd {
		return in.Binary(op, v, in.Const(t, number(in.r)))
	} else if op != 0 {
		return in.Binary(op, v, in.Const(t, uint64(t.Bits()-1)-in.r.Uint64N(uint64(t.Bits()))/2))
	}
	return v
}

var possibleFlags = [ir.NumOps]ir.Flags{
	ir.OpAdd: ir.NUW | ir.NSW, ir.OpSub: ir.NUW | ir.NSW, ir.OpMul: ir.NUW | ir.NSW, ir.OpShl: ir.NUW | ir.NSW,
	ir.OpTrunc: ir.NUW | ir.NSW, ir.OpLShr: ir.Exact, ir.OpAShr: ir.Exact, ir.OpOr: ir.Disjoint, ir.OpZExt: ir.NonNeg,
}

func (in *instance) operation(term *rule.Term, t ir.Type) ir.Value {
	op := term.Operation()
	op.Type, op.Flags = t, possibleFlags[op.Op]&ir.Flags(in.r.Uint32()&in.r.Uint32())
	for _, flag := range term.Flags {
		op.Flags |= rule.Flags[flag].Value
	}
	from := t
	switch {
	case op.Op == ir.OpFCmp:
		from, op.Sub = ir.F32, uint8(in.r.IntN(16))
	case op.Op == ir.OpFPTrunc || op.Op == ir.OpFPExt:
		from = ir.F32 + ir.F64 - t
	case op.Op.IsCast() || op.Op == ir.OpICmp:
		from = integers[in.r.IntN(len(integers))]
	}
	if op.Op == ir.OpICmp && op.Sub == 0 {
		op.Sub = uint8(ir.EQ) + uint8(in.r.IntN(10))
	}
	var args []ir.Value
	for i, arg := range term.Args {
		switch {
		case op.Op == ir.OpSelect && i == 0:
			args = append(args, in.build(arg, ir.I1))
		case op.Intrinsic() == ir.Abs && i == 1:
			args = append(args, in.Bool(false))
		default:
			args = append(args, in.build(arg, from))
		}
	}
	return in.Emit(op.Inst, args...)
}

func TestEveryRuleFiresAndKeepsMeaning(t *testing.T) {
	table, err := os.ReadFile("rules.txt")
	if err != nil {
		t.Fatal(err)
	}
	const enough, mostTries = 16, 10000
	for _, r := range rule.Parse(string(table)) {
		fired := 0
		s := Simplifier{onFired: func(line int) { fired += int(truth(line == r.Line)) }}
		for seed := uint64(0); seed < mostTries && (fired == 0 || fired < enough && seed < mostTries/10); seed++ {
			after, already := newInstance(r.Pattern, seed), fired
			if verify.Func(after) != nil {
				continue
			}
			if s.Run(after); fired > already || seed < enough {
				checkInstance(t, r, newInstance(r.Pattern, seed), after, seed)
			}
		}
		if fired == 0 {
			t.Errorf("%s: never fires", r.Text)
		}
	}
}

func checkInstance(t *testing.T, r rule.Rule, before, after *ir.Func, seed uint64) {
	if err := verify.Func(after); err != nil {
		t.Fatalf("%s: %v\n%s\nbecame\n%s", r.Text, err, text.FuncString(before), text.FuncString(after))
	}
	random := rand.New(rand.NewPCG(seed, 1))
	for range 12 {
		args := []uint64{number(random), number(random), number(random), number(random)}
		if !passtest.Run(before, args...).Allows(passtest.Run(after, args...)) {
			t.Fatalf("%s: wrong on %#x\n%s\nbecame\n%s", r.Text, args, text.FuncString(before), text.FuncString(after))
		}
	}
}
