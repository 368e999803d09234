// Package noclobber marks each access with what the alias analysis knows of it,
// before legalisation hides parameters and variables behind addresses. In a kernel
// it also finds the global loads that no store can precede, which may be scalar.
package noclobber

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Marker holds buffers that are reused from function to function.
type Marker struct {
	f       *ir.Func
	g       *cfg.Graph
	aliases alias.Analysis
	writes  dataflow.Solver[lattice.Set]
	// everWritten holds the objects that may change while the kernel runs.
	everWritten lattice.Set
}

// Run sets Extra on each load, store and atomic of f to its alias.Object, and
// flags loads as NoClobber or Invariant.
func (m *Marker) Run(f *ir.Func, g *cfg.Graph, spaces alias.Spaces) {
	m.f, m.g, m.aliases.Spaces = f, g, spaces
	m.aliases.Run(f, g)
	defer m.aliases.Release()
	for v := range f.Instructions {
		if in := f.Inst(v); in.Op >= ir.OpLoad && in.Op <= ir.OpCmpXchg {
			in.Extra = m.aliases.ObjectOf(f.Arg(v, 0))
		}
	}
	if f.IsKernel() {
		m.markUnwritten()
	}
}

const everything = ^lattice.Set(0)

// markUnwritten follows the set of objects that may have been written. Node b
// is the set at the end of block b. The last node is what any wave may have
// written before it synchronises, which every wave sees once it has: a write
// of another wave that is not ordered in that way is a data race.
func (m *Marker) markUnwritten() {
	m.writes.Solve(dataflow.Problem[lattice.Set]{
		Nodes: len(m.f.Blocks) + 1,
		Transfer: func(_ *dataflow.Solver[lattice.Set], n dataflow.Node) lattice.Set {
			if int(n) == len(m.f.Blocks) {
				return 0
			}
			return m.walk(ir.Block(n), false)
		},
	})
	m.everWritten = 0
	for _, b := range m.g.RPO() {
		m.everWritten |= m.writes.Fact(dataflow.Node(b))
		if slices.ContainsFunc(m.f.Blocks[b].Insts, m.releasesWidely) {
			m.everWritten = everything
		}
	}
	for _, b := range m.g.RPO() {
		m.walk(b, true)
	}
}

func (m *Marker) walk(b ir.Block, mark bool) (written lattice.Set) {
	published := dataflow.Node(len(m.f.Blocks))
	for _, pred := range m.g.Preds(b) {
		written |= m.writes.Fact(dataflow.Node(pred))
	}
	for _, v := range m.f.Blocks[b].Insts {
		in := m.f.Inst(v)
		if in.Op < ir.OpLoad || in.Op > ir.OpIntrinsic {
			continue
		}
		written |= m.writtenBy(v, in)
		if m.synchronises(v, in) {
			if !mark {
				m.writes.Raise(published, written)
			}
			written |= m.writes.Fact(published)
		}
		if mark && in.Op == ir.OpLoad {
			m.markLoad(in, m.f.Arg(v, 0), written)
		}
	}
	return written
}

// markLoad tells apart a load that no store precedes from one that none follows either.
func (m *Marker) markLoad(load *ir.Inst, p ir.Value, written lattice.Set) {
	reached := m.reachedBy(p)
	if m.isReadOnly(load.Extra) {
		reached = 0
	}
	if reached&written == 0 {
		load.Flags |= ir.NoClobber
	}
	if reached&m.everWritten == 0 && m.f.Type(p).Space() == target.Global && load.Order == ir.NotAtomic && !load.Has(ir.Volatile) {
		load.Flags |= ir.Invariant
	}
}

// releasesWidely reports whether v may let the host or another kernel go on to write.
func (m *Marker) releasesWidely(v ir.Value) bool {
	in := m.f.Inst(v)
	return in.Order.Releases() && in.Scope&^ir.OneAS < ir.Workgroup
}

// acquiresWidely reports whether in may bring to light what the host or another kernel wrote.
func acquiresWidely(in *ir.Inst) bool {
	onFailure := in.Op == ir.OpCmpXchg && ir.Ordering(in.Aux).Acquires()
	return (in.Order.Acquires() || onFailure) && in.Scope&^ir.OneAS < ir.Workgroup
}

func (m *Marker) synchronises(v ir.Value, in *ir.Inst) bool {
	id := in.Intrinsic()
	return in.Order != ir.NotAtomic || in.Has(ir.Volatile) || id.Is(ir.Effect) && id.Is(ir.Convergent) ||
		in.Op == ir.OpCall && !m.isAccess(v)
}

// isAccess reports whether a call is of an intrinsic that loads, stores or
// computes, such as those for images.
func (m *Marker) isAccess(call ir.Value) bool {
	callee := m.f.Callee(call)
	return callee != nil && strings.HasPrefix(callee.Name, "llvm.") && !strings.Contains(callee.Name, ".atomic.")
}

func (m *Marker) writtenBy(v ir.Value, in *ir.Inst) lattice.Set {
	switch id := in.Intrinsic(); {
	case in.Op == ir.OpCall && m.onlyReads(v):
	case in.Op == ir.OpCall:
		return everything
	case acquiresWidely(in):
		return everything
	case in.Op == ir.OpStore, in.Op == ir.OpAtomicRMW, in.Op == ir.OpCmpXchg, id.Is(ir.Transfer):
		return m.reachedBy(m.f.Arg(v, 0))
	case id.Is(ir.Writes):
		return everything
	}
	return 0
}

func (m *Marker) onlyReads(call ir.Value) bool {
	memory, ok := m.f.SiteOf(call).Attrs.Get("memory")
	if callee := m.f.Callee(call); !ok && callee != nil {
		memory, ok = callee.Attrs.Get("memory")
	}
	return ok && memory.Int&ir.MemoryWrites == 0
}

// reachedBy returns the global objects that p may point into.
func (m *Marker) reachedBy(p ir.Value) lattice.Set {
	if space := m.f.Type(p).Space(); space == target.Local || space == target.Private {
		return 0
	}
	if o := m.aliases.ObjectOf(p); o != alias.AnyObject {
		return 1 << (o % 64) // objects that share a bit only lose precision
	}
	return everything
}

func (m *Marker) isReadOnly(o alias.Object) bool {
	param := int(o) - int(alias.FirstParam)
	return param >= 0 && param < len(m.f.Params) && m.f.AttrsOf(param).Has("readonly")
}
