package shape

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/irtest"
)

// trace runs f and returns the first values of the original instructions,
// then the result.
func trace(f *ir.Func, original []bool, x, y uint64) []uint64 {
	var seen []uint64
	lane := irtest.NewLane(f, x%64, x, y)
	for steps := 0; lane.Block != ir.NoBlock && steps < 4000 && len(seen) < 60; steps++ {
		insts := f.Blocks[lane.Block].Insts
		if !lane.Step() {
			return nil
		}
		for _, v := range insts {
			if int(v) < len(original) && original[v] {
				seen = append(seen, lane.Value(v))
			}
		}
	}
	if len(seen) >= 60 {
		return seen[:60]
	}
	return append(seen, lane.Result)
}

func TestStructureKeepsMeaningOfRandomFunctions(t *testing.T) {
	for seed := range uint64(2500) {
		random := func() *ir.Func { return irtest.Random(rand.New(rand.NewPCG(seed, 0)), ir.I8, 1+int(seed%24)) }
		before, after := random(), random()
		original := make([]bool, before.NumValues())
		for v := range original {
			op := before.Op(ir.Value(v))
			original[v] = op != ir.OpPhi && !op.IsTerminator()
		}
		for range 1 + seed%2 {
			Structure(after)
			if err := Check(after); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		for x := range uint64(4) {
			want, got := trace(before, original, x*37, seed), trace(after, original, x*37, seed)
			if want != nil && got != nil && !slices.Equal(got, want) {
				t.Fatalf("seed %d: computes %v, want %v", seed, got, want)
			}
		}
	}
}

func TestSwitchBecomesShallowTree(t *testing.T) {
	for _, exhaustive := range []bool{false, true} {
		m := new(ir.Module)
		f := m.AddFunc("f", m.Types.Func(ir.I8, ir.I8))
		f.AddParams()
		f.Blocks = make([]ir.BlockData, 2+32)
		b := ir.Builder{Func: f}
		args, targets := []ir.Value{f.Params[0]}, []ir.Block{1}
		for n := range uint64(256) {
			if n%8 < 5 {
				args, targets = append(args, f.Const(ir.I8, n)), append(targets, ir.Block(2+n/8))
			}
		}
		f.SetTargets(b.Emit(ir.Inst{Op: ir.OpSwitch}, args...), targets...)
		for b.Block = 1; int(b.Block) < len(f.Blocks); b.Block++ {
			b.Emit(ir.Inst{Op: ir.OpRet}, f.Const(ir.I8, uint64(b.Block)))
		}
		if exhaustive {
			f.Blocks[1].Insts = nil
			f.Append(1, f.New(ir.Inst{Op: ir.OpUnreachable}))
		}
		LowerSwitches(f)
		for n := range uint64(256) {
			lane, steps, want := irtest.NewLane(f, 0, n), 0, 2+n/8
			for ; lane.Block != ir.NoBlock; steps++ {
				lane.Step()
			}
			if n%8 >= 5 {
				want = 1
			}
			if steps > 7 || lane.Result != want && (want != 1 || !exhaustive) {
				t.Fatalf("case %d gives %d after %d blocks, want %d", n, lane.Result, steps, want)
			}
		}
	}
}
