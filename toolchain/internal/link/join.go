package link

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// join drops what was not reached and points every address at its definition.
func (l *Linker) join(roots Roots) error {
	m := l.Module
	slices.SortFunc(l.live, func(a, b *ir.Global) int { return int(a.Symbol) - int(b.Symbol) })
	var inits ir.Pool
	for _, g := range l.live {
		if g.Init != ir.None {
			g.Init = inits.Import(&m.Inits, g.Init)
		}
		l.settleLinkage(g, roots)
	}
	m.Inits = inits
	m.SetGlobals(l.live)
	for _, pool := range m.Pools() {
		pool.MapSymbols(func(s ir.Symbol) ir.Symbol { return l.chosen[s].Symbol })
	}
	if roots != Everything {
		if err := resolveAliases(m); err != nil {
			return err
		}
		for _, g := range m.Globals {
			retireSpecial(g)
		}
	}
	for _, f := range m.Funcs() {
		if err := checkCalls(f, roots != Everything); err != nil {
			return err
		}
	}
	return nil
}

// settleLinkage makes internal what nothing outside can refer to, so that
// passes know all its uses.
func (l *Linker) settleLinkage(g *ir.Global, roots Roots) {
	fromLibrary := int(g.Symbol) >= l.inputs
	switch {
	case !g.IsDefined() || g.Linkage.IsLocal() || !fromLibrary && roots.keeps(g) || slices.Contains(l.usedVariables, g):
	case g.Func == nil && g.Linkage == ir.AvailableExternally && !g.Constant:
		g.Linkage, g.Init = ir.External, ir.None // a copy would not see the real one's changes
	case fromLibrary || g.Func != nil || g.Constant && g.Visibility == ir.Hidden && g.Linkage.IsReplaceable() || g.Linkage == ir.AvailableExternally:
		g.Linkage, g.Visibility = ir.Internal, ir.Default
	}
}

// retireSpecial disposes of the llvm.* variables, once they have kept their
// members alive.
func retireSpecial(g *ir.Global) {
	if g.Func == nil && (strings.HasPrefix(g.Name, "llvm.") || g.Section == "llvm.metadata") {
		g.Dead = g.Linkage == ir.Appending || g.Section == "llvm.metadata"
	}
}

// resolveAliases puts each alias's target in place of its uses. An alias of a
// whole local global hands its name and linkage over; other exported ones stay.
func resolveAliases(m *ir.Module) error {
	var aliases []*ir.Global
	for _, g := range m.Globals {
		if !g.IsAlias {
			continue
		}
		if err := checkAlias(m, g); err != nil {
			return err
		}
		aliases = append(aliases, g)
	}
	if aliases == nil {
		return nil
	}
	m.ResolveAliases()
	for _, alias := range aliases {
		alias.Dead = !isExported(alias)
		in := m.Inits.Inst(alias.Init)
		if alias.Dead || in.Op != ir.OpGlobal || !m.Globals[in.Aux].Linkage.IsLocal() {
			continue
		}
		g, name := m.Globals[in.Aux], alias.Name
		m.Rename(alias, "")
		m.Rename(g, name)
		g.Linkage, g.Visibility, g.DSOLocal, alias.Dead = alias.Linkage, alias.Visibility, alias.DSOLocal, true
	}
	return nil
}

// checkAlias checks that an alias leads, by casts and plain offsets, to a definition.
func checkAlias(m *ir.Module, alias *ir.Global) error {
	p, v := &m.Inits, alias.Init
	notNumber := func(index ir.Value) bool { return p.Op(index) != ir.OpInt }
	for range ir.MaxNesting {
		switch in := p.Inst(v); {
		case in.Op == ir.OpGlobal && m.Globals[in.Aux].IsAlias:
			v = m.Globals[in.Aux].Init
		case in.Op == ir.OpGlobal && m.Globals[in.Aux].IsDefined():
			return nil
		case in.Op.IsCast(), in.Op == ir.OpGEP && !slices.ContainsFunc(p.Args(v)[1:], notNumber):
			v = p.Arg(v, 0)
		default:
			return alias.Errorf("an alias must point into a definition")
		}
	}
	return alias.Errorf("the alias leads back to itself")
}
