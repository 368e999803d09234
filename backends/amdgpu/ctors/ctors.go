// Package ctors turns global constructors and destructors into the kernels
// that a loader runs after it has loaded a code object and before it unloads it.
package ctors

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A Phase is one end of a code object's life.
type Phase struct{ list, kernel, attribute string }

// The phases.
var (
	Init = Phase{"llvm.global_ctors", "amdgcn.device.init", "device-init"}
	Fini = Phase{"llvm.global_dtors", "amdgcn.device.fini", "device-fini"}
)

// List returns the variable that lists the phase's functions, or nil if there are none.
func (p Phase) List(m *ir.Module) *ir.Global {
	if g := m.Lookup(p.list); g != nil && g.Init != ir.None && len(m.Inits.Args(g.Init)) > 0 {
		return g
	}
	return nil
}

// Lower calls constructors by rising priority, and destructors in the opposite order.
func Lower(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	for _, phase := range [...]Phase{Init, Fini} {
		list := phase.List(m)
		if list == nil {
			continue
		}
		funcs := byPriority(m, list)
		if phase == Init {
			slices.Reverse(funcs)
		}
		for _, f := range funcs {
			phase.CallFirst(f)
		}
		list.Dead, list.Init = true, m.Inits.Zero(list.ValueType)
	}
	return nil
}

func byPriority(m *ir.Module, list *ir.Global) (funcs []*ir.Func) {
	p := &m.Inits
	entries := slices.DeleteFunc(slices.Clone(p.Args(list.Init)), func(entry ir.Value) bool {
		return p.Op(entry) == ir.OpZero || len(p.Args(entry)) > 1 && p.Op(p.Arg(entry, 1)) == ir.OpZero
	})
	callee := func(entry ir.Value) *ir.Func {
		if fields := p.Args(entry); len(fields) > 1 && p.Op(fields[0]) == ir.OpInt && p.Op(fields[1]) == ir.OpGlobal {
			return m.Globals[p.Inst(fields[1]).Aux].Func
		}
		return nil
	}
	for _, entry := range entries {
		if f := callee(entry); f == nil || f.IsKernel() || f.ValueType != m.Types.Func(ir.Void) {
			ir.Refuse(list.Errorf("each entry must be a priority and a function of type void () that is no kernel"))
		}
	}
	slices.SortStableFunc(entries, func(a, b ir.Value) int { return cmp.Compare(p.Inst(p.Arg(a, 0)).Aux, p.Inst(p.Arg(b, 0)).Aux) })
	for _, entry := range entries {
		funcs = append(funcs, callee(entry))
	}
	return funcs
}

// CallFirst makes the phase's kernel start with a call of f, a void (). It may call ir.Refuse.
func (p Phase) CallFirst(f *ir.Func) {
	m := f.Module
	g := m.Lookup(p.kernel)
	if g == nil {
		g = p.newKernel(m).Global
	}
	k := g.Func
	if k == nil || !k.IsDefined() || !k.Attrs.Has(p.attribute) {
		ir.Refuse(g.Errorf("the name @%s is kept for the kernel that a loader runs", p.kernel))
	}
	call := ir.Inst{Op: ir.OpCall, Aux: uint64(f.ValueType), Extra: m.Sites.Add(ir.Site{Conv: f.Conv})}
	k.Insert(ir.Entry, 0, k.New(call, k.Address(f.Global)))
}

func (p Phase) newKernel(m *ir.Module) *ir.Func {
	k := m.AddFunc(p.kernel, m.Types.Func(ir.Void))
	k.Conv, k.Linkage, k.Visibility = ir.ConvAMDGPUKernel, ir.WeakODR, ir.Protected
	k.Attrs = ir.Attrs{{Key: "amdgpu-flat-work-group-size", Quoted: true, Value: "1,1"}, {Key: p.attribute, Quoted: true}}
	k.Append(k.NewBlock(), k.New(ir.Inst{Op: ir.OpRet}))
	return k
}
