// Package irtest makes random integer functions and interprets them, for
// property tests of passes and analyses.
package irtest

import (
	"math/rand/v2"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Random returns a kernel with two parameters and a result, all of the integer
// type t, and any control flow among that many blocks: switches, irreducible
// and endless loops, unreachable blocks. It reads the work-item id.
func Random(r *rand.Rand, t ir.Type, blocks int) *ir.Func {
	m := new(ir.Module)
	f := m.AddFunc("random", m.Types.Func(t, t, t))
	f.Conv = ir.ConvAMDGPUKernel
	f.AddParams()
	succs := randomEdges(r, blocks)
	g := cfg.FromLists(new(cfg.Graph), blocks, func(b ir.Block) []ir.Block { return succs[b] })
	f.Blocks = make([]ir.BlockData, blocks)
	gen := generator{Builder: ir.Builder{Func: f}, r: r, t: t}
	visible := make([][]ir.Value, blocks) // at the end of each block
	order := g.RPO()
	for b := range ir.Block(blocks) {
		if !g.Reachable(b) {
			order = append(order, b)
		}
	}
	for _, b := range order {
		gen.Block, gen.visible = b, f.Params
		if parent := g.Dom().Parent(b); parent != ir.NoBlock {
			gen.visible = visible[parent]
		}
		gen.fill(g.Preds(b), succs[b])
		visible[b] = gen.visible[:len(gen.visible):len(gen.visible)]
	}
	for b := range ir.Block(blocks) {
		for _, phi := range f.Phis(b) {
			for i, p := range g.Preds(b) {
				gen.visible = visible[p]
				if f.SetArg(phi, i, gen.pick()); i > 0 && g.Preds(b)[i-1] == p {
					f.SetArg(phi, i, f.Arg(phi, i-1))
				}
			}
		}
	}
	return f
}

func randomEdges(r *rand.Rand, blocks int) [][]ir.Block {
	succs := make([][]ir.Block, blocks)
	for b := range blocks - 1 {
		for range []int{0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 9}[r.IntN(15)] {
			to := min(b+1+r.IntN(3), blocks-1)
			if r.IntN(4) == 0 {
				to = 1 + r.IntN(b+1)
			}
			succs[b] = append(succs[b], ir.Block(to))
		}
	}
	return succs
}

type generator struct {
	ir.Builder
	r       *rand.Rand
	t       ir.Type
	visible []ir.Value
}

// pick favours recent values, so that results depend on much of the function.
func (g *generator) pick() ir.Value {
	switch g.r.IntN(8) {
	case 0:
		return g.Const(g.t, g.r.Uint64())
	case 1:
		return g.Const(g.t, g.r.Uint64N(8))
	case 2, 3:
		return g.visible[g.r.IntN(len(g.visible))]
	}
	return g.visible[len(g.visible)-1-g.r.IntN(min(len(g.visible), 3))]
}

func (g *generator) condition() ir.Value {
	if g.r.IntN(20) == 0 {
		return g.Bool(g.r.IntN(2) == 0)
	}
	cond := g.Compare(ir.EQ+ir.Pred(g.r.IntN(10)), g.pick(), g.pick())
	if g.r.IntN(5) == 0 {
		return g.Binary(ir.OpAnd+ir.Op(g.r.IntN(3)), cond, g.condition())
	}
	return cond
}

func (g *generator) resize(x ir.Value, to ir.Type) ir.Value {
	switch from := g.Type(x); {
	case from.Bits() > to.Bits():
		return g.Cast(ir.OpTrunc, x, to)
	case from.Bits() < to.Bits():
		return g.Cast(ir.OpZExt+ir.Op(g.r.IntN(2)), x, to)
	}
	return x
}

func (g *generator) value() ir.Value {
	switch g.r.IntN(16) {
	case 0:
		return g.resize(g.Intrinsic(ir.AMDWorkitemIDX, ir.I32), g.t)
	case 1:
		return g.Select(g.condition(), g.pick(), g.pick())
	case 2:
		return g.resize(g.resize(g.pick(), ir.Int(1+g.r.IntN(64))), g.t)
	case 3:
		return g.Intrinsic([...]ir.Intrinsic{ir.SMin, ir.SMax, ir.UMin, ir.UMax}[g.r.IntN(4)], g.t, g.pick(), g.pick())
	case 4, 5, 6:
		return g.Binary(ir.OpAdd, g.pick(), g.Const(g.t, g.r.Uint64N(9)))
	}
	op, y := ir.OpAdd+ir.Op(g.r.IntN(int(ir.OpXor-ir.OpAdd)+1)), g.pick()
	switch { // keep most results defined
	case ir.OpShl <= op && op <= ir.OpAShr && g.IsConstant(y):
		y = g.Const(g.t, g.r.Uint64N(uint64(g.t.Bits())))
	case ir.OpShl <= op && op <= ir.OpAShr:
		y = g.Binary(ir.OpAnd, y, g.Const(g.t, uint64(g.t.Bits()-1)))
	case ir.OpUDiv <= op && op <= ir.OpSRem:
		y = g.Binary(ir.OpOr, y, g.Const(g.t, 1))
	}
	return g.Binary(op, g.pick(), y)
}

func (g *generator) fill(preds, succs []ir.Block) {
	for range min(len(preds), 1) * g.r.IntN(3) {
		g.visible = append(g.visible, g.Phi(g.t, make([]ir.Value, len(preds)), preds))
	}
	for range g.r.IntN(4) {
		g.visible = append(g.visible, g.value())
	}
	switch len(succs) {
	case 0:
		g.Emit(ir.Inst{Op: ir.OpRet}, g.pick())
	case 1:
		g.Br(succs[0])
	case 2:
		g.CondBr(g.condition(), succs[0], succs[1])
	default:
		args := []ir.Value{g.Binary(ir.OpAnd, g.pick(), g.Const(g.t, 15))}
		for _, n := range g.r.Perm(12)[:len(succs)-1] {
			args = append(args, g.Const(g.t, uint64(n)))
		}
		g.SetTargets(g.Emit(ir.Inst{Op: ir.OpSwitch}, args...), succs...)
	}
}
