package alias

import (
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// An Object is memory that no other object overlaps: LLVM's "identified object".
type Object = uint32

// The objects that are no parameter, variable or alloca.
const (
	AnyObject Object = iota
	// shared is all global memory that no noalias parameter reaches.
	shared
	// FirstParam is the object of parameter 0, if that is noalias. The others' follow.
	FirstParam
)

// An Analysis answers for one function at a time, and reuses its buffers.
type Analysis struct {
	Spaces
	f *ir.Func
	// roots holds, for a pointer, what it is an offset or a cast of.
	roots   []ir.Value
	merges  []ir.Value      // the phis and selects of pointers
	nodeOf  []dataflow.Node // one more than the index in merges
	objects dataflow.Solver[lattice.Flat[Object]]
}

// Run finds the objects of f's pointers. It also serves for the offsets and casts that are added later.
func (a *Analysis) Run(f *ir.Func, g *cfg.Graph) {
	if a.f = f; a.Marked || a.Local == a.Generic {
		return
	}
	a.roots, a.nodeOf, a.merges = dense.Zeroed(a.roots, f.NumValues()), dense.Zeroed(a.nodeOf, f.NumValues()), a.merges[:0]
	for _, b := range g.RPO() {
		for _, v := range f.Blocks[b].Insts {
			switch in := f.Inst(v); {
			case !in.Type.IsPtr():
			case in.Op == ir.OpPhi, in.Op == ir.OpSelect:
				a.merges = append(a.merges, v)
				a.nodeOf[v] = dataflow.Node(len(a.merges))
			default:
				a.roots[v] = a.rootOf(v)
			}
		}
	}
	a.objects.Solve(dataflow.Problem[lattice.Flat[Object]]{Nodes: len(a.merges), Transfer: a.merge})
}

// Release gives up the memory of the answers.
func (a *Analysis) Release() {
	dense.Recycle(&a.roots)
	dense.Recycle(&a.nodeOf)
}

// ObjectOf returns the one object that p may point into, or AnyObject.
func (a *Analysis) ObjectOf(p ir.Value) Object {
	if o, ok := a.factOf(p).Value(); ok {
		return o
	}
	return AnyObject
}

func (a *Analysis) rootOf(p ir.Value) ir.Value {
	for a.f.Op(p) == ir.OpGEP || a.f.Op(p) == ir.OpAddrSpaceCast {
		if int(p) < len(a.roots) && a.roots[p] != ir.None {
			return a.roots[p]
		}
		p = a.f.Arg(p, 0)
	}
	return p
}

func (a *Analysis) merge(_ *dataflow.Solver[lattice.Flat[Object]], n dataflow.Node) (all lattice.Flat[Object]) {
	for _, arg := range a.f.Args(a.merges[n]) {
		if a.f.Type(arg).IsPtr() {
			all = all.Join(a.factOf(arg))
		}
	}
	return all
}

func (a *Analysis) factOf(p ir.Value) lattice.Flat[Object] {
	f, root := a.f, a.rootOf(p)
	in := f.Inst(root)
	// Variables and allocas are numbered after the parameters, in turns.
	local, space := FirstParam+Object(len(f.Params)), in.Type.Space()
	switch {
	case int(root) < len(a.nodeOf) && a.nodeOf[root] != 0:
		return a.objects.Fact(a.nodeOf[root] - 1)
	case in.Op == ir.OpAlloca:
		return lattice.Exactly(local + 2*Object(root))
	case in.Op == ir.OpGlobal && a.isStaticLocal(f.GlobalOf(root)): // by symbol: an alias leaves a second value for one address
		return lattice.Exactly(local + 2*Object(in.Aux) + 1)
	case in.Op == ir.OpParam && (a.regionsIn(space) == Global || f.IsKernel() && space != a.Local):
		if f.AttrsOf(int(in.Aux)).Has("noalias") {
			return lattice.Exactly(FirstParam + Object(in.Aux))
		}
		return lattice.Exactly(shared)
	case in.Op == ir.OpGlobal && space != a.Local:
		return lattice.Exactly(shared)
	}
	return lattice.Any[Object]()
}

// isStaticLocal leaves out the local variables that a launch sizes, which all start at one address.
func (a *Analysis) isStaticLocal(g *ir.Global) bool {
	return g.Space == a.Local && g.Init != ir.None && !g.IsAlias && a.f.Module.SizeOf(g.ValueType) > 0
}
