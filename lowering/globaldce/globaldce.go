// Package globaldce removes dead functions and variables, by mark and sweep
// from the symbols that are visible outside the module.
package globaldce

import "github.com/wavec-dev/wavec/internal/ir"

// Run marks as dead the local globals that no other kind of global
// leads to, such as the callees of a branch not taken.
func Run(m *ir.Module) {
	used := make([]bool, len(m.Globals))
	var queue []*ir.Global
	use := func(g *ir.Global) {
		if !used[g.Symbol] {
			used[g.Symbol], queue = true, append(queue, g)
		}
	}
	for _, g := range m.Globals {
		isKernel := g.Func != nil && g.Func.IsKernel()
		if (!g.Linkage.IsLocal() || isKernel) && (!g.Dead || g.Linkage == ir.Appending) { // llvm.used is dead, but counts
			use(g)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if g := queue[0]; g.Init != ir.None {
			visitConstants(m, &m.Inits, use, g.Init)
		} else if f := g.Func; f != nil {
			for v := range f.Instructions {
				visitConstants(m, &f.Pool, use, f.Args(v)...)
			}
		}
	}
	for _, g := range m.Globals {
		g.Dead = g.Dead || !used[g.Symbol]
	}
}

func visitConstants(m *ir.Module, pool *ir.Pool, use func(*ir.Global), values ...ir.Value) {
	for _, v := range values {
		if in := pool.Inst(v); in.Op == ir.OpGlobal {
			use(m.Globals[in.Aux])
		} else if in.Block == ir.NoBlock {
			visitConstants(m, pool, use, pool.Args(v)...)
		}
	}
}
