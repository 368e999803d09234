package ir

import (
	"iter"
	"strconv"
)

// TakeNames returns the globals by name and makes every name free again, so
// that another file can be read into the module.
func (m *Module) TakeNames() map[string]*Global {
	names := m.byName
	m.byName = nil
	return names
}

// SetGlobals makes the list the module's globals and renumbers them; the
// caller then owes each pool a MapSymbols. A local name that clashes gets a
// suffix.
func (m *Module) SetGlobals(globals []*Global) {
	m.Globals, m.byName = globals, make(map[string]*Global, len(globals))
	for i, g := range globals {
		if g.Symbol = Symbol(i); !g.Linkage.IsLocal() {
			m.Rename(g, g.Name)
		}
	}
	for i, g := range globals {
		if name := g.Name; g.Linkage.IsLocal() {
			for m.byName[name] != nil {
				name += "." + strconv.Itoa(i)
			}
			m.Rename(g, name)
		}
	}
}

// Addresses yields every OpGlobal of the pool, used or not, in order. Values
// added meanwhile are included.
func (p *Pool) Addresses() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for v := Value(1); int(v) < len(p.insts); v++ {
			if p.insts[v].Op == OpGlobal && !yield(v) {
				return
			}
		}
	}
}

// MapSymbols changes which global each address in the pool names.
func (p *Pool) MapSymbols(to func(Symbol) Symbol) {
	changed := false
	for v := range p.Addresses() {
		in := &p.insts[v]
		old := in.Aux
		in.Aux = uint64(to(Symbol(old)))
		changed = changed || in.Aux != old
	}
	if !changed {
		return
	}
	old := p.constants
	p.constants = make([]Value, len(old))
	for _, v := range old {
		if in := &p.insts[v]; v != None && in.numArgs == 0 {
			*p.constantSlot(in.Op, in.Type, in.Aux) = v
		}
	}
}
