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

// Pools returns the pool of the initialisers, and those of the functions that Funcs lists.
func (m *Module) Pools() []*Pool {
	pools := []*Pool{&m.Inits}
	for _, f := range m.Funcs() {
		pools = append(pools, &f.Pool)
	}
	return pools
}

// ResolveAliases puts each alias's target in place of its uses. No alias may
// lead back to itself. A pool may then have several values for one address.
func (m *Module) ResolveAliases() {
	for _, pool := range m.Pools() {
		for v := range pool.Addresses() {
			for pool.Op(v) == OpGlobal && m.Globals[pool.Inst(v).Aux].IsAlias {
				target := pool.Import(&m.Inits, m.Globals[pool.Inst(v).Aux].Init)
				*pool.Inst(v) = *pool.Inst(target)
			}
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
