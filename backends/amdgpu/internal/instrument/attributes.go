package instrument

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Reach answers reachability queries on the call graph.
type Reach struct {
	calls *cfg.CallGraph
	taken []*ir.Func // what a call through a pointer may call
	seen  []int      // by symbol: the last query that listed it
	query int
}

// NewReach takes a snapshot of m's calls.
func NewReach(m *ir.Module) *Reach {
	r := &Reach{calls: cfg.Calls(m), seen: make([]int, len(m.Globals))}
	for _, f := range m.Funcs() {
		if r.calls.AddressTaken(f) && !f.IsKernel() {
			r.taken = append(r.taken, f)
		}
	}
	return r
}

// From lists the roots, and then all that they may call at any depth.
func (r *Reach) From(roots ...*ir.Func) (reached []*ir.Func) {
	r.query++
	add := func(funcs []*ir.Func) {
		for _, f := range funcs {
			if r.seen[f.Symbol] != r.query {
				r.seen[f.Symbol], reached = r.query, append(reached, f)
			}
		}
	}
	add(roots)
	for done := 0; done < len(reached); {
		f := reached[done]
		done++
		add(r.calls.Callees(f))
		if r.calls.CallsIndirectly(f) {
			add(r.taken)
		}
	}
	return reached
}

// inputAttributes are the amdgpu-no-* attributes, each with the intrinsic that reads
// the input which it rules out. Only a function's own attributes say which of
// the hidden arguments it reads.
var inputAttributes = [...]struct {
	key      string
	reader   ir.Intrinsic
	isHidden bool
}{
	{key: "amdgpu-no-workitem-id-x", reader: ir.AMDWorkitemIDX},
	{key: "amdgpu-no-workitem-id-y", reader: ir.AMDWorkitemIDY},
	{key: "amdgpu-no-workitem-id-z", reader: ir.AMDWorkitemIDZ},
	{key: "amdgpu-no-workgroup-id-x", reader: ir.AMDWorkgroupIDX},
	{key: "amdgpu-no-workgroup-id-y", reader: ir.AMDWorkgroupIDY},
	{key: "amdgpu-no-workgroup-id-z", reader: ir.AMDWorkgroupIDZ},
	{key: "amdgpu-no-dispatch-ptr", reader: ir.AMDDispatchPtr},
	{key: "amdgpu-no-dispatch-id", reader: ir.AMDDispatchID},
	{key: "amdgpu-no-queue-ptr", reader: ir.AMDQueuePtr},
	{key: "amdgpu-no-implicitarg-ptr", reader: ir.AMDImplicitargPtr},
	{key: "amdgpu-no-flat-scratch-init", reader: ir.AMDIsPrivate},
	{"amdgpu-no-hostcall-ptr", ir.AMDImplicitargPtr, true},
	{"amdgpu-no-heap-ptr", ir.AMDImplicitargPtr, true},
	{"amdgpu-no-multigrid-sync-arg", ir.AMDImplicitargPtr, true},
	{"amdgpu-no-default-queue", ir.AMDImplicitargPtr, true},
	{"amdgpu-no-completion-action", ir.AMDImplicitargPtr, true},
}

// effectAttributes no longer hold of a function that has gained accesses and calls.
var effectAttributes = []string{"memory", "nosync", "nofree", "speculatable"}

// DropStaleAttributes takes from functions and calls the attributes that added
// code contradicts.
func DropStaleAttributes(m *ir.Module) {
	needs := make([]uint32, len(m.Globals)) // a bit for each row of inputAttributes
	for _, g := range m.Globals {
		if g.Func != nil && !g.Dead && !strings.HasPrefix(g.Name, "llvm.") {
			needs[g.Symbol] = ownNeeds(g.Func)
		}
	}
	reach := NewReach(m)
	for _, f := range m.Funcs() {
		for _, callee := range reach.From(f) {
			needs[f.Symbol] |= needs[callee.Symbol]
		}
		f.Attrs = keptAttributes(f.Attrs, needs[f.Symbol])
	}
	for _, f := range m.Funcs() {
		Each(f, func(v ir.Value) {
			if callee := f.Callee(v); f.Op(v) == ir.OpCall && (callee == nil || callee.IsDefined()) {
				site := *f.SiteOf(v)
				if kept := keptAttributes(site.Attrs, needs[f.Symbol]); len(kept) < len(site.Attrs) {
					site.Attrs = kept
					f.Inst(v).Extra = m.Sites.Add(site)
				}
			}
		})
	}
}

func ownNeeds(f *ir.Func) (needs uint32) {
	var reads [ir.NumIntrinsics]bool
	Each(f, func(v ir.Value) {
		reads[f.Inst(v).Intrinsic()] = true
		if f.Op(v) == ir.OpAddrSpaceCast && f.Type(f.Arg(v, 0)).Space() == target.Private {
			reads[ir.AMDIsPrivate] = true
		}
	})
	for i, d := range inputAttributes {
		if ruledOut := f.Attrs.Has(d.key); reads[d.reader] && (!d.isHidden || !ruledOut) || !f.IsDefined() && !ruledOut {
			needs |= 1 << i
		}
	}
	return needs
}

func keptAttributes(attrs ir.Attrs, needs uint32) ir.Attrs {
	return slices.DeleteFunc(slices.Clone(attrs), func(a ir.Attr) bool {
		for i, d := range inputAttributes {
			if d.key == a.Key {
				return needs>>i&1 != 0
			}
		}
		return slices.Contains(effectAttributes, a.Key)
	})
}
