package shape

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/irtest"
	"github.com/wavec-dev/wavec/internal/ir/text"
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

func TestValuesLeaveDeepNestByFewPhis(t *testing.T) {
	const depth = 40
	source := []byte("declare void @use(i32, i1)\ndefine void @f(i32 %n) {\nb0:\n")
	for i := 1; i <= depth; i++ {
		source = fmt.Appendf(source, "br label %%b%d\nb%[1]d:\n%%i%[1]d = phi i32 [0, %%b%[2]d], [%%j%[1]d, %%l%[1]d]\n", i, i-1)
	}
	source = fmt.Appendf(source, "br label %%l%d\n", depth)
	for i := depth; i > 0; i-- {
		source = fmt.Appendf(source, "l%d:\n%%j%[1]d = add i32 %%i%[1]d, 1\n%%c%[1]d = icmp ult i32 %%j%[1]d, %%n\nbr i1 %%c%[1]d, label %%b%[1]d, label %%l%[2]d\n", i, i-1)
	}
	source = fmt.Appendf(source, "l0:\ncall void @use(i32 %%j%d, i1 %%c%[1]d)\nret void\n}\n", depth)
	m, err := text.Parse("nest.ll", source)
	if err != nil {
		t.Fatal(err)
	}
	f := m.Lookup("f").Func
	if Structure(f); Check(f) != nil {
		t.Fatal(Check(f))
	}
	exits := map[ir.Type]int{}
	for v := range f.Instructions {
		if f.Op(v) == ir.OpPhi && len(f.Args(v)) == 1 {
			exits[f.Type(v)]++
		}
	}
	if exits[ir.I32] != mostLevels || exits[ir.I1] != depth {
		t.Errorf("the number leaves by %d phis and the mask by %d, want %d and %d", exits[ir.I32], exits[ir.I1], mostLevels, depth)
	}
}
