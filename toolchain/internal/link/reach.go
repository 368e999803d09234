package link

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/internal/parallel"
)

// Roots says which definitions of the inputs are kept though nothing uses them.
type Roots uint8

// The choices of roots.
const (
	// Exported keeps what a loader can see: kernels, and the symbols that are
	// neither local, hidden nor linkonce. The other functions become internal.
	Exported Roots = iota
	// Everything keeps every global of the inputs as it is.
	Everything
	// HostVisible keeps only what a host program can use: kernels, and variables
	// that are protected or that it initialises.
	HostVisible
)

// ldsSpace is where an undefined variable means dynamic memory, in AMDGPU and SPIR-V alike.
const ldsSpace = 3

// Finish loads and verifies what the roots reach, on up to jobs goroutines,
// and leaves only that in the module.
func (l *Linker) Finish(roots Roots, jobs int) error {
	m := l.Module
	l.dropLostConstructors()
	for _, g := range m.Globals[:l.inputs] {
		if l.isRoot(g, roots) {
			if err := l.reach(g); err != nil {
				return err
			}
		}
	}
	if err := l.reachRequired(); err != nil {
		return err
	}
	verifiers := make([]verify.Verifier, jobs)
	for done := 0; done < len(l.live); {
		if err := l.reachUsed(); err != nil {
			return err
		}
		wave := l.live[done:]
		done = len(l.live)
		if err := l.loadFromLibraries(wave); err != nil {
			return err
		}
		err := parallel.Each(jobs, len(wave), func(worker, i int) error {
			return diag.Guard("read", wave[i].Name, func() error { return load(m, wave[i], &verifiers[worker]) })
		})
		if tooLarge := m.CheckSize(); tooLarge != nil { // which function passed the limit depends on scheduling
			return diag.Errorf(m.Sources[wave[0].Source].Name, "%v", tooLarge)
		}
		for i := 0; i < len(wave) && err == nil; i++ {
			err = l.reachFrom(wave[i])
		}
		if err != nil {
			return err
		}
	}
	return l.join(roots)
}

// loadFromLibraries reads the bodies that cannot be read in parallel, since they declare their callees.
func (l *Linker) loadFromLibraries(globals []*ir.Global) error {
	for _, g := range globals {
		if g.Func != nil && l.Module.Sources[g.Source].IsLibrary {
			if err := diag.Guard("read", g.Name, g.Func.Materialize); err != nil {
				return err
			}
		}
	}
	return nil
}

// reachUsed keeps the variables in llvm.used of each library that has supplied a symbol. A
// host finds those by name, as OpenMP's does its device environment.
func (l *Linker) reachUsed() error {
	p := &l.Module.Inits
	for ; len(l.usedLists) > 0; l.usedLists = l.usedLists[1:] {
		for _, member := range p.Args(l.usedLists[0].Init) {
			for p.Op(member).IsCast() {
				member = p.Arg(member, 0)
			}
			if p.Op(member) != ir.OpGlobal {
				continue
			}
			if g := l.Module.Globals[p.Inst(member).Aux]; g.Func == nil && isExported(g) {
				l.usedVariables = append(l.usedVariables, g)
				if err := l.reach(g); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *Linker) reachRequired() error {
	for _, name := range l.required {
		g, err := l.exports[name], error(nil)
		if g == nil {
			g, err = l.search(&ir.Global{Name: name})
		}
		if g != nil {
			err = l.reach(g)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Linker) isRoot(g *ir.Global, roots Roots) bool {
	if g.Name != "" && !g.Linkage.IsLocal() && l.exports[g.Name] != g {
		return false
	}
	if roots == Exported && l.Triple() != front.AMDGPU && strings.HasPrefix(g.Name, front.KernelBodyPrefix) {
		return false
	}
	if to := l.Module.Aliasee(g); g.IsAlias && to != nil && to.Func != nil && to.Func.IsKernel() && isExported(g) {
		return true // a host launches the kernel by this name
	}
	return roots.keeps(g)
}

func (r Roots) keeps(g *ir.Global) bool {
	switch {
	case r != HostVisible || g.Linkage == ir.Appending:
		return r == Everything || isExported(g)
	case g.Func != nil:
		return g.Func.IsKernel() && isExported(g)
	}
	return !g.IsAlias && (g.Visibility == ir.Protected || g.ExternallyInitialized) && isExported(g)
}

func isExported(g *ir.Global) bool {
	if g.Func != nil && g.Func.IsKernel() {
		return strength(g) > borrowed
	}
	return strength(g) >= weak && !g.Linkage.IsLocal() && g.Visibility != ir.Hidden
}

// reach resolves g and queues what it resolves to.
func (l *Linker) reach(g *ir.Global) error {
	if int(g.Symbol) < len(l.chosen) && l.chosen[g.Symbol] != nil {
		return nil
	}
	to, err := l.resolve(g)
	if err != nil {
		return err
	}
	if g.Space != to.Space {
		return g.Errorf("@%s is in address space %d in %s, but in %d in %s", g.Name, g.Space, l.fileOf(g), to.Space, l.fileOf(to))
	}
	if !g.IsAlias && !to.IsAlias && (g.Func == nil) != (to.Func == nil) {
		return g.Errorf("@%s is a function in only one of %s and %s", g.Name, l.fileOf(g), l.fileOf(to))
	}
	if to.Space == ldsSpace && to.Func == nil && !to.IsDefined() { // no definition will say how it is aligned
		l.alignFor(to, g)
	}
	l.chosen = append(l.chosen, make([]*ir.Global, len(l.Module.Globals)-len(l.chosen))...)
	if l.chosen[to.Symbol] == nil {
		l.live = append(l.live, to)
	}
	l.chosen[g.Symbol], l.chosen[to.Symbol] = to, to
	return nil
}

// resolve returns the global that g's name stands for in the whole program.
func (l *Linker) resolve(g *ir.Global) (*ir.Global, error) {
	if g.Linkage.IsLocal() || g.Name == "" {
		return g, nil
	}
	known := l.exports[g.Name]
	if known != nil && (known.IsDefined() || int(known.Symbol) < len(l.chosen) && l.chosen[known.Symbol] == known) {
		return known, nil
	}
	found, err := l.search(g)
	switch {
	case found != nil:
		known = found
	case known == nil:
		known = g
	}
	l.exports[g.Name] = known
	return known, err
}

// search returns a library's definition of g, or nil.
func (l *Linker) search(g *ir.Global) (*ir.Global, error) {
	if strings.HasPrefix(g.Name, "llvm.") {
		return nil, nil
	}
	for i := 0; i < len(l.libraries) || len(l.deferred) > 0 && g.Space != ldsSpace; i++ {
		if i == len(l.libraries) {
			file, err := l.deferred[0]()
			if l.deferred = l.deferred[1:]; err == nil {
				err = l.AddLibrary(file)
			}
			if err != nil {
				return nil, err
			}
		}
		found, err := l.libraries[i].lookup(g.Name)
		if err != nil {
			return nil, err
		}
		if found != nil && found.IsDefined() && !found.Linkage.IsLocal() {
			return found, l.noteSupplier(&l.libraries[i])
		}
	}
	return nil, nil
}

// noteSupplier queues a library's llvm.used, the first time that it supplies a symbol.
func (l *Linker) noteSupplier(library *contents) error {
	if library.supplied {
		return nil
	}
	library.supplied = true
	used, err := library.lookup("llvm.used")
	if used != nil && used.Init != ir.None {
		l.usedLists = append(l.usedLists, used)
	}
	return err
}

// reachFrom reaches every global that g mentions.
func (l *Linker) reachFrom(g *ir.Global) error {
	m := l.Module
	if g.Func != nil {
		for v := range g.Func.Addresses() {
			if err := l.reach(g.Func.GlobalOf(v)); err != nil {
				return err
			}
		}
		return nil
	}
	for stack := []ir.Value{g.Init}; g.Init != ir.None && len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], m.Inits.Args(v)...)
		if in := m.Inits.Inst(v); in.Op == ir.OpGlobal {
			if err := l.reach(m.Globals[in.Aux]); err != nil {
				return err
			}
		}
	}
	return nil
}
