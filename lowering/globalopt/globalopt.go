// Package globalopt propagates constants through the module's own uninitialised
// variables, and removes the stores that nothing reads. A device runtime keeps its
// state in such variables, in LDS, and once it is inlined most of that is constant.
//
// The analysis is sparse conditional constant propagation (Wegman and Zadeck, 1991)
// with a node for each field of a variable, which joins all that is stored there.
// It is optimistic, so a store that runs only if the field has changed does not count:
//
//	nested = 0; ...; if (nested) nested = 2      nested is always 0
package globalopt

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Run returns the functions that it has changed, which package simplify should follow up.
func Run(m *ir.Module) (changed []*ir.Func) {
	a := analyse(m)
	if a == nil {
		return nil
	}
	for _, b := range a.bodies {
		for v := range b.Instructions {
			if b.Op(v) == ir.OpLoad && a.isReached(b, v) {
				a.noteRead(b, v)
			}
		}
	}
	for _, b := range a.bodies {
		if a.rewrite(b) {
			changed = append(changed, b.Func)
		}
	}
	return changed
}

// isCandidate leaves out plain arrays, which are the data of most kernels and never constant.
func isCandidate(m *ir.Module, g *ir.Global) bool {
	return g.Func == nil && !g.Dead && !g.IsAlias && g.Linkage.IsLocal() && !g.ExternallyInitialized && g.Section == "" &&
		g.Init != ir.None && m.Inits.IsUndefined(g.Init) && g.ValueType.Kind() != ir.KindArray
}

// noteRead records what a load needs, unless it will be a constant.
func (a *analysis) noteRead(b body, load ir.Value) {
	address := a.factOf(b, b.Arg(load, 0))
	x := a.variableAt(address)
	if x == nil || a.factOf(b, load).kind == exact {
		return
	}
	if f := x.find(address, b.Type(load)); f != nil {
		f.isRead = true
	}
	x.isRead = true
}

func (a *analysis) rewrite(b body) (changed bool) {
	var constants []ir.Value
	for v := range b.Instructions {
		switch {
		case !a.isReached(b, v):
		case b.Op(v) == ir.OpLoad && a.factOf(b, v).kind == exact:
			constants = append(constants, v)
		case b.Op(v) == ir.OpStore && a.isUnread(b, v), b.Inst(v).Intrinsic() == ir.Assume && a.testsVariable(b, b.Arg(v, 0)):
			b.Remove(v)
			changed = true
		}
	}
	for _, v := range constants {
		b.Replace(v, constant(b.Func, a.factOf(b, v), b.Type(v)))
	}
	b.Sweep()
	return changed || len(constants) > 0
}

func (a *analysis) isUnread(b body, store ir.Value) bool {
	address := a.factOf(b, b.Arg(store, 0))
	x := a.variableAt(address)
	if x == nil || x.escapes || !x.isRead {
		return x != nil && !x.escapes
	}
	f := x.find(address, b.Type(b.Arg(store, 1)))
	return f != nil && !f.isRead && !x.isMixed
}

// testsVariable reports whether a condition compares a load of a variable. As a hint it would only keep stores alive.
func (a *analysis) testsVariable(b body, test ir.Value) bool {
	return b.Op(test) == ir.OpICmp && slices.ContainsFunc(b.Args(test), func(v ir.Value) bool {
		return b.Op(v) == ir.OpLoad && a.variableAt(a.factOf(b, b.Arg(v, 0))) != nil
	})
}

// constant makes the value of an exact fact.
func constant(f *ir.Func, x fact, t ir.Type) ir.Value {
	switch {
	case x.global == nil && t.IsPtr():
		return f.Zero(t)
	case x.global == nil:
		return f.Const(t, x.bits)
	}
	p := f.Address(x.global)
	if x.bits != 0 {
		p = f.New(ir.Inst{Op: ir.OpGEP, Type: f.Type(p), Aux: uint64(ir.I8)}, p, f.Const(ir.I32, x.bits))
	}
	if f.Type(p) != t {
		p = f.New(ir.Inst{Op: ir.OpAddrSpaceCast, Type: t}, p)
	}
	return p
}
