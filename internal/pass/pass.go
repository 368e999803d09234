// Package pass runs the compiler's passes. It is the one place that guards a
// pass against panics, and that disables, checks, dumps and times it.
//
// A pipeline is a table of passes over a Module or over one Function. A pass
// blames the input with an *ir.Error and the caller with diag.Usagef; any
// other error, or a panic, is reported as a bug in that pass.
package pass

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/internal/parallel"
)

// Need says when a pass may be left out.
type Need uint8

// The needs.
const (
	Required  Need = iota
	Optional       // it only improves the code: -O0 skips it, and it can be disabled
	Preferred      // it runs at -O0 too, but can be disabled
)

// Module is a pass over a module. It has Run or Each.
type Module struct {
	Name string
	Need Need
	When func() bool // if set, whether there is work for the pass
	Run  func(*ir.Module) error
	Each func(*ir.Func) error // on all functions, in parallel
	// Divisible says that Run asks Runner.Enabled about each function.
	Divisible bool
	// InDialect says that the result is in a back end's own dialect of the IR, of which only the SSA form can be checked.
	InDialect bool
}

// Function is a pass over one function, whose current form is held in a state S.
// Without Run it only names a switch that another pass asks Runner.Enabled about.
type Function[S any] struct {
	Name       string
	Need       Need
	When       func(S) bool
	Run, Check func(S) error
}

// Info describes a pass to users.
type Info struct {
	Name        string
	Need        Need
	WholeModule bool // it cannot be disabled for a single function
}

// Info describes p.
func (p Module) Info() Info { return Info{p.Name, p.Need, p.Run != nil && !p.Divisible} }

// Info describes p.
func (p Function[S]) Info() Info { return Info{Name: p.Name, Need: p.Need} }

// Describe lists the passes of a table.
func Describe[P interface{ Info() Info }](passes []P) (infos []Info) {
	for _, p := range passes {
		infos = append(infos, p.Info())
	}
	return infos
}

// A Runner runs the passes of one compilation, from any number of goroutines.
// The zero value runs every pass and records nothing.
type Runner struct {
	O0        bool
	Disabled  []string
	Check     bool
	DumpAfter string
	Timed     bool
	// Only, if set, names the one function that is checked, dumped and timed,
	// and for which passes are disabled.
	Only string
	// Jobs is the most goroutines. With JobsBySize, small modules get fewer.
	Jobs       int
	JobsBySize bool

	mu    sync.Mutex
	dumps []dump
	times []timing
}

// selects reports whether the debugging options apply to f. Nil is the whole module.
func (r *Runner) selects(f *ir.Func) bool { return r.Only == "" || f != nil && f.Name == r.Only }

// Enabled reports whether the Optional pass of this name runs on f.
func (r *Runner) Enabled(name string, f *ir.Func) bool { return r.runs(name, Optional, f) }

func (r *Runner) runs(name string, need Need, f *ir.Func) bool {
	return need == Required || (need == Preferred || !r.O0) && (!slices.Contains(r.Disabled, name) || !r.selects(f))
}

// Step runs work, which is about f or if that is nil the module, as a timed pass.
func (r *Runner) Step(name string, f *ir.Func, work func() error) error {
	if r.Timed && r.selects(f) {
		defer r.addTime(name, time.Now())
	}
	if f == nil {
		return diag.Guard(name, "", work)
	}
	defer f.RecycleOutgrown()
	return diag.Guard(name, f.Name, work)
}

// Workers returns how many goroutines should share the functions. Each needs
// memory of its own, which costs more than a few milliseconds of work save.
func (r *Runner) Workers(funcs []*ir.Func) int {
	const valuesPerWorker = 1 << 14
	workers, size := min(r.Jobs, len(funcs)), 0
	if r.JobsBySize && workers > 1 {
		for _, f := range funcs {
			size += f.NumValues()
		}
		workers = min(workers, 1+size/valuesPerWorker)
	}
	return max(workers, 1)
}

// Each runs work on the functions in parallel.
func (r *Runner) Each(funcs []*ir.Func, work func(*ir.Func) error) error {
	return parallel.Each(r.Workers(funcs), len(funcs), func(_, i int) error {
		return diag.Guard("", funcs[i].Name, func() error { return work(funcs[i]) })
	})
}

// Run puts m through the passes.
func (r *Runner) Run(m *ir.Module, passes ...Module) error {
	for ; len(passes) > 0; passes = passes[1:] {
		if n := r.fusible(passes); n > 1 {
			if err := r.runEach(m, passes[:n]); err != nil {
				return err
			}
			passes = passes[n-1:]
			continue
		}
		p := passes[0]
		ran := r.runs(p.Name, p.Need, nil) && (p.When == nil || p.When())
		if ran {
			if err := r.runModule(m, p); err != nil {
				return err
			}
		}
		if check := r.Check && ran; check || p.Name == r.DumpAfter {
			if err := r.Each(m.Funcs(), func(f *ir.Func) error {
				return r.inspect(p.Name, f, func() string { return text.FuncString(f) }, check, func() error { return Verify(f, p.InDialect) })
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) runModule(m *ir.Module, p Module) error {
	if p.Run != nil {
		return r.Step(p.Name, nil, func() error { return p.Run(m) })
	}
	return r.runEach(m, []Module{p})
}

// fusible counts the first passes that one function can go through before the next starts,
// while it is in the processor's caches and its graph is still built.
func (r *Runner) fusible(passes []Module) (n int) {
	for n < len(passes) && !r.Check && passes[n].Each != nil && passes[n].When == nil && passes[n].Name != r.DumpAfter {
		n++
	}
	return n
}

func (r *Runner) runEach(m *ir.Module, passes []Module) error {
	return r.Each(m.Funcs(), func(f *ir.Func) (err error) {
		for i := 0; i < len(passes) && err == nil; i++ {
			if p := &passes[i]; r.runs(p.Name, p.Need, f) {
				err = r.Step(p.Name, f, func() error { return p.Each(f) })
			}
		}
		return err
	})
}

// RunFunction puts f through the passes. Listing prints its current form.
func RunFunction[S any](r *Runner, passes []Function[S], state S, f *ir.Func, listing func() string) error {
	for i := range passes {
		p := &passes[i]
		if p.Run != nil && r.runs(p.Name, p.Need, f) && (p.When == nil || p.When(state)) {
			if err := r.Step(p.Name, f, func() error { return p.Run(state) }); err != nil {
				return err
			}
		}
		if err := r.inspect(p.Name, f, listing, r.Check && p.Check != nil, func() error { return p.Check(state) }); err != nil {
			return err
		}
	}
	return nil
}

// inspect dumps and checks f after a pass, as far as the options ask.
func (r *Runner) inspect(name string, f *ir.Func, listing func() string, checked bool, check func() error) error {
	if name == r.DumpAfter && r.selects(f) {
		r.addDump(f, listing())
	}
	if !checked || !r.selects(f) {
		return nil
	}
	return diag.Guard(name, f.Name, func() error {
		if err := check(); err != nil {
			return diag.Bugf("%v", err) // not wrapped, since the fault is the pass's and not the input's
		}
		return nil
	})
}

// Verify is the check for a pass that leaves IR.
func Verify(f *ir.Func, inDialect bool) error {
	check := verify.Func
	if inDialect {
		check = verify.SSA
	}
	if fault, ok := errors.AsType[*ir.Error](check(f)); ok {
		return fmt.Errorf("it left invalid IR: %s: %s", fault.Message, text.InstString(f, fault.Value))
	}
	return nil
}
