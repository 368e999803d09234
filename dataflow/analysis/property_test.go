package analysis_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/irtest"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/shape"
)

var amdgpu = hooks.For(&target.Target{})

func covers(x lattice.Int, n uint64, width int) bool {
	return x.Has(n) && x.Unsigned.Has(n) && x.Signed.Has(ir.SignExtend(n, width))
}

func TestIntegerFactsCoverEveryRun(t *testing.T) {
	for seed := range uint64(4000) {
		r := rand.New(rand.NewPCG(seed, 1))
		f := irtest.Random(r, []ir.Type{ir.Int(4), ir.I8, ir.I32, ir.I64}[seed%4], 1+r.IntN(12))
		if seed%3 == 0 {
			shape.Structure(f)
		}
		ints := analysis.Integers(f, cfg.New(f), amdgpu)
		for range 6 {
			lane := irtest.NewLane(f, r.Uint64N(1024), r.Uint64()>>r.IntN(64), r.Uint64())
			for steps := 0; steps < 60 && lane.Block != ir.NoBlock; steps++ {
				insts := f.Blocks[lane.Block].Insts
				if !lane.Step() {
					break
				}
				for _, v := range insts[:len(insts)-1] {
					if !lane.IsPoison(v) && !covers(ints.Of(v), lane.Value(v), f.Type(v).Bits()) {
						t.Fatalf("seed %d: %v %d is %#x, outside %+v", seed, f.Op(v), v, lane.Value(v), ints.Of(v))
					}
				}
			}
		}
		ints.Release()
	}
}

func TestSignBitsHoldInEveryRun(t *testing.T) {
	found := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 3))
		f := irtest.Random(r, []ir.Type{ir.I8, ir.I32, ir.I64}[seed%3], 1+r.IntN(6))
		constants := func(v ir.Value) lattice.KnownBits {
			return analysis.KnownBits(f, v, nil, func(ir.Value) lattice.KnownBits { return lattice.KnownBits{} })
		}
		lane := irtest.NewLane(f, r.Uint64N(1024), r.Uint64()>>r.IntN(64), r.Uint64())
		insts := f.Blocks[ir.Entry].Insts
		for _, v := range insts[:len(insts)-1] {
			if v == insts[0] && !lane.Step() {
				break
			}
			width, n := f.Type(v).Bits(), analysis.SignBits(f, v, 4, constants)
			if top := ir.SignExtend(lane.Value(v), width) >> (width - n); !lane.IsPoison(v) && top != 0 && top != -1 {
				t.Fatalf("seed %d: %v %d is %#x, which has fewer than %d sign bits", seed, f.Op(v), v, lane.Value(v), n)
			}
			found += min(n-1, 1)
		}
	}
	if found < 100 {
		t.Errorf("only %d values have several sign bits", found)
	}
}

// runWave runs lanes as the AMDGPU back end does, and shows each block's lanes.
func runWave(f *ir.Func, lanes []*irtest.Lane, after func(b ir.Block, active []*irtest.Lane)) {
	for b, steps := ir.Entry, 0; int(b) < len(f.Blocks) && steps < 300; steps++ {
		active := slices.DeleteFunc(slices.Clone(lanes), func(l *irtest.Lane) bool { return l.Block != b || !l.Step() })
		if len(active) == 0 {
			b++
			continue
		}
		after(b, active)
		if next := active[0].Block; next != ir.NoBlock && next <= b {
			b = next
		} else {
			b++
		}
	}
}

func TestUniformValuesAgreeAcrossLanes(t *testing.T) {
	uniformPhis := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 2))
		f := irtest.Random(r, ir.Int(4), 2+r.IntN(20))
		shape.Structure(f)
		g := cfg.New(f)
		u := analysis.Uniformity(f, g, amdgpu)
		var lanes []*irtest.Lane
		for id := range uint64(16) {
			lanes = append(lanes, irtest.NewLane(f, id, seed, seed>>4))
		}
		runWave(f, lanes, func(b ir.Block, active []*irtest.Lane) {
			for _, v := range f.Blocks[b].Insts {
				differs := slices.ContainsFunc(active, func(l *irtest.Lane) bool { return l.Value(v) != active[0].Value(v) })
				if differs && !u.Divergent(v) {
					t.Fatalf("seed %d: %v %d in block %d is called uniform", seed, f.Op(v), v, b)
				}
				if f.Op(v) == ir.OpPhi && !u.Divergent(v) {
					uniformPhis++
				}
			}
		})
		u.Release()
	}
	if uniformPhis == 0 {
		t.Error("no phi was found uniform")
	}
}
