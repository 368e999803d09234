// Package alias finds out which memory accesses of a function cannot overlap,
// and which global loads of a kernel no store can precede. It runs before
// legalisation, which hides parameters and variables behind addresses.
//
// It only marks accesses. The passes that follow ask lowering/alias, which reads
// the marks where it can no longer see the objects.
package alias

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// An object is memory that no other object overlaps.
type object = uint32

const (
	anyObject object = iota
	// shared is all global memory that no noalias parameter reaches.
	shared
	firstParam
)

// Marker holds buffers that are reused from function to function.
type Marker struct {
	f *ir.Func
	g *cfg.Graph
	// roots holds, for a pointer, what it is an offset or a cast of.
	roots   []ir.Value
	merges  []ir.Value // the phis and selects of pointers
	nodeOf  []dataflow.Node
	objects dataflow.Solver[lattice.Flat[object]]
	writes  dataflow.Solver[lattice.Set]
	// everWritten holds the objects that may change while the kernel runs.
	everWritten lattice.Set
}

// Run sets Extra on each load, store and atomic of f to the number of its
// object, or zero if that is unknown, and flags loads as NoClobber or Invariant.
func (m *Marker) Run(f *ir.Func, g *cfg.Graph) {
	m.f, m.g = f, g
	m.findObjects()
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			if in := f.Inst(v); in.Op >= ir.OpLoad && in.Op <= ir.OpCmpXchg {
				in.Extra = m.objectOf(f.Arg(v, 0))
			}
		}
	}
	if f.IsKernel() {
		m.markUnwritten()
	}
}

func (m *Marker) findObjects() {
	f := m.f
	m.roots, m.merges = dense.Zeroed(m.roots, f.NumValues()), m.merges[:0]
	m.nodeOf = dense.Zeroed(m.nodeOf, f.NumValues())
	for _, b := range m.g.RPO() {
		for _, v := range f.Blocks[b].Insts {
			switch in := f.Inst(v); {
			case !in.Type.IsPtr():
			case in.Op == ir.OpGEP, in.Op == ir.OpAddrSpaceCast:
				m.roots[v] = m.rootOf(f.Arg(v, 0))
			case in.Op == ir.OpPhi, in.Op == ir.OpSelect:
				m.nodeOf[v] = dataflow.Node(len(m.merges))
				m.merges = append(m.merges, v)
			}
		}
	}
	m.objects.Solve(dataflow.Problem[lattice.Flat[object]]{Nodes: len(m.merges), Transfer: m.merge})
}

func (m *Marker) rootOf(p ir.Value) ir.Value {
	for m.f.IsConstant(p) && (m.f.Op(p) == ir.OpGEP || m.f.Op(p) == ir.OpAddrSpaceCast) {
		p = m.f.Arg(p, 0)
	}
	if root := m.roots[p]; root != ir.None {
		return root
	}
	return p
}

func (m *Marker) merge(_ *dataflow.Solver[lattice.Flat[object]], n dataflow.Node) (all lattice.Flat[object]) {
	for _, arg := range m.f.Args(m.merges[n]) {
		if m.f.Type(arg).IsPtr() {
			all = all.Join(m.factOf(arg))
		}
	}
	return all
}

func (m *Marker) factOf(p ir.Value) lattice.Flat[object] {
	root := m.rootOf(p)
	in := m.f.Inst(root)
	// Variables and allocas are numbered after the parameters, in turns.
	local := firstParam + object(len(m.f.Params))
	switch {
	case (in.Op == ir.OpPhi || in.Op == ir.OpSelect) && in.Block != ir.NoBlock && m.g.Reachable(in.Block):
		return m.objects.Fact(m.nodeOf[root])
	case in.Op == ir.OpAlloca:
		return lattice.Exactly(local + 2*object(root))
	case in.Op == ir.OpGlobal && m.hasOwnLDS(m.f.GlobalOf(root)): // by symbol: an alias leaves a second value for one address
		return lattice.Exactly(local + 2*object(in.Aux) + 1)
	case in.Op == ir.OpParam && m.f.IsKernel() && in.Type.Space() != target.Local:
		if m.f.AttrsOf(int(in.Aux)).Has("noalias") {
			return lattice.Exactly(firstParam + object(in.Aux))
		}
		return lattice.Exactly(shared)
	case in.Op == ir.OpGlobal && in.Type.Space() != target.Local:
		return lattice.Exactly(shared)
	}
	return lattice.Any[object]()
}

// hasOwnLDS leaves out the variables that all start where static LDS ends.
func (m *Marker) hasOwnLDS(g *ir.Global) bool {
	return g.Space == target.Local && g.Init != ir.None && !g.IsAlias && m.f.Module.SizeOf(g.ValueType) > 0
}

func (m *Marker) objectOf(p ir.Value) object {
	if o, ok := m.factOf(p).Value(); ok {
		return o
	}
	return anyObject
}
