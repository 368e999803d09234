// Package optimise orders the IR optimisations, as LLVM's -O2 pipeline does,
// and runs the clean-up passes again after any pass that makes new code.
package optimise

import (
	"math"
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/expand"
	"github.com/wavec-dev/wavec/lowering/globaldce"
	"github.com/wavec-dev/wavec/lowering/globalopt"
	"github.com/wavec-dev/wavec/lowering/hoist"
	"github.com/wavec-dev/wavec/lowering/inline"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/propagate"
	"github.com/wavec-dev/wavec/lowering/simplify"
	"github.com/wavec-dev/wavec/lowering/strength"
	"github.com/wavec-dev/wavec/lowering/unroll"
)

// The passes that ask the runner themselves whether they are enabled.
const (
	promotePass  = "promote"
	splitPass    = "split-aggregates"
	simplifyPass = "simplify"
	threadPass   = "thread"
	branchesPass = "branches"
	inlinePass   = "inline"
)

// An Optimiser makes the passes for one compilation.
type Optimiser struct {
	Runner *pass.Runner
	Module *ir.Module
	Target analysis.Target
	Memory alias.Spaces
	// Frugal, if set, keeps the calls whose inlining would make the module larger, but for the
	// callees that it names, and unrolls loops partially only if they ask.
	Frugal func(*ir.Func) bool
	// KeepsLoops unrolls none, even if they ask.
	KeepsLoops bool

	idle sync.Pool // of *worker
}

// Required returns the passes that run at every level.
func (o *Optimiser) Required() []pass.Module {
	return []pass.Module{
		{Name: "expand-intrinsics", When: func() bool { return expand.Needed(o.Module) }, Each: expand.Run},
		{Name: "always-inline", When: func() bool { return o.Runner.O0 }, Run: o.inlineDemanded},
	}
}

// Passes returns the optimisations, with a back end's own after inlining.
func (o *Optimiser) Passes(afterInlining ...pass.Module) []pass.Module {
	return slices.Concat([]pass.Module{
		o.pass(promotePass, (*worker).promote),
		o.pass(splitPass, (*worker).split),
		o.pass(simplifyPass, (*worker).simplify),
		o.pass(threadPass, func(w *worker, f *ir.Func) bool { return w.thread(f) && w.simplify(f) }),
		o.pass(branchesPass, (*worker).settle),
		{Name: inlinePass, Need: pass.Optional, Divisible: true, Run: o.inlineCalls},
		{Name: "globalopt", Need: pass.Optional, Run: o.propagateVariables},
	}, afterInlining, []pass.Module{
		o.pass("unroll", (*worker).unroll),
		o.pass("rotate", (*worker).rotate),
		o.pass("propagate", (*worker).propagate),
		o.pass("promote-arrays", (*worker).promoteArrays),
		o.pass("licm", (*worker).hoist),
	})
}

// Fold makes a pass of a rewrite that reports whether it left anything to simplify.
func (o *Optimiser) Fold(name string, fold func(*ir.Func) bool) pass.Module {
	return o.pass(name, func(w *worker, f *ir.Func) bool { return fold(f) && w.simplify(f) })
}

// ReduceStrength returns a pass to run once address spaces are known.
func (o *Optimiser) ReduceStrength() pass.Module {
	return o.pass("reduce-strength", func(w *worker, f *ir.Func) bool { return w.reducer.Run(f, o.Target, o.Memory) && w.simplify(f) })
}

// A worker holds the buffers of the passes, for one function at a time.
type worker struct {
	*Optimiser
	promoter   promote.Promoter
	splitter   promote.Splitter
	simplifier simplify.Simplifier
	cleaner    branches.Cleaner
	inliner    inline.Inliner
	unroller   unroll.Unroller
	hoister    hoist.Hoister
	reducer    strength.Reducer
}

// A step reports whether it changed the function.
type step func(*worker, *ir.Func) bool

func (o *Optimiser) withWorker(run step) func(*ir.Func) error {
	return func(f *ir.Func) error {
		w, ok := o.idle.Get().(*worker)
		if !ok {
			w = &worker{Optimiser: o, simplifier: simplify.Simplifier{Target: o.Target, Spaces: o.Memory}}
		}
		size := f.Size()
		run(w, f)
		f.RecycleOutgrown()
		o.idle.Put(w)
		return f.CountGrowth(size)
	}
}

func (o *Optimiser) pass(name string, run step) pass.Module {
	return pass.Module{Name: name, Need: pass.Optional, Each: o.withWorker(run)}
}

func (w *worker) promote(f *ir.Func) bool {
	return w.Runner.Enabled(promotePass, f) && w.promoter.Run(f)
}

func (w *worker) split(f *ir.Func) bool { return w.Runner.Enabled(splitPass, f) && w.splitter.Run(f) }

func (w *worker) simplify(f *ir.Func) bool {
	if w.Runner.Enabled(simplifyPass, f) {
		f.Compact()
		w.simplifier.Run(f)
		f.Compact()
	}
	return true
}

func (w *worker) thread(f *ir.Func) bool {
	if !w.Runner.Enabled(threadPass, f) || !w.cleaner.Thread(f) {
		return false
	}
	w.promote(f)
	return true
}

// maxRounds bounds how often passes take turns at one function.
const maxRounds = 4

// settle cleans up a simplified function's branches, and whatever that uncovers.
func (w *worker) settle(f *ir.Func) bool {
	for range maxRounds {
		threaded := w.thread(f)
		cleaned := w.Runner.Enabled(branchesPass, f) && w.cleaner.Run(f)
		if promoted := w.promote(f); threaded || promoted || cleaned && w.cleaner.Rewired {
			w.simplify(f)
		} else if !cleaned {
			break
		}
	}
	return true
}

// tidy does what the first passes did, after one that made new code.
func (w *worker) tidy(f *ir.Func) bool {
	w.promote(f)
	w.split(f)
	w.simplify(f)
	return w.settle(f)
}

func (w *worker) unroll(f *ir.Func) bool {
	w.unroller.Frugal = w.Frugal != nil
	for round := 0; round < maxRounds && !w.KeepsLoops && w.unroller.Run(f); round++ {
		w.tidy(f)
	}
	return true
}

func (w *worker) rotate(f *ir.Func) bool { return w.cleaner.Rotate(f) && w.tidy(f) }

func (w *worker) propagate(f *ir.Func) bool {
	return propagate.Run(f, w.Target) && w.tidy(f)
}

func (w *worker) promoteArrays(f *ir.Func) bool {
	w.promoter.Indexed = true
	promoted := w.promoter.Run(f)
	w.promoter.Indexed = false
	return promoted && w.simplify(f)
}

// hoistedRegisters is generous, since the back end can sink or rematerialise, but not hoist before legalisation.
const hoistedRegisters = 96

func (w *worker) hoist(f *ir.Func) bool {
	w.hoister.Spaces, w.hoister.Registers = w.Memory, hoistedRegisters
	return w.hoister.Run(f)
}

// inlineCalls works from the leaves up, so that each callee is tidied once. It goes
// again if that has shown where a call through a pointer leads.
func (o *Optimiser) inlineCalls(m *ir.Module) error {
	for round, indirect := 0, math.MaxInt; round < maxRounds && indirect > 0; round++ {
		plan := inline.NewPlan(m)
		if plan.IndirectCalls >= indirect {
			break
		}
		if indirect = plan.IndirectCalls; o.Frugal != nil {
			plan.Restrict(m, o.Frugal)
		}
		err := o.inlineByLevel(m, plan, func(w *worker, f *ir.Func) bool {
			return o.Runner.Enabled(inlinePass, f) && w.inliner.Run(plan, f) && w.tidy(f)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Optimiser) propagateVariables(m *ir.Module) error {
	for range maxRounds {
		changed := globalopt.Run(m)
		if len(changed) == 0 {
			break
		}
		if err := o.Runner.Each(changed, o.withWorker((*worker).tidy)); err != nil {
			return err
		}
		globaldce.Run(m)
		if err := o.inlineCalls(m); err != nil { // some callees are smaller, or called once
			return err
		}
	}
	return nil
}

// inlineDemanded is all that -O0 inlines.
func (o *Optimiser) inlineDemanded(m *ir.Module) error {
	plan := inline.NewPlan(m)
	plan.OnlyDemanded = true
	return o.inlineByLevel(m, plan, func(w *worker, f *ir.Func) bool { return w.inliner.Run(plan, f) })
}

func (o *Optimiser) inlineByLevel(m *ir.Module, plan *inline.Plan, inlineInto step) error {
	funcs := m.Funcs()
	m.Recount()
	defer m.Recount()
	for _, level := range plan.Levels {
		if err := o.Runner.Each(level, o.withWorker(inlineInto)); err != nil {
			return err
		}
	}
	for f := range plan.Left() {
		if err := o.Runner.Each([]*ir.Func{f}, o.withWorker(inlineInto)); err != nil {
			return err
		}
	}
	if len(plan.Levels) > 0 {
		globaldce.Run(m)
	}
	for _, f := range funcs {
		if f.Dead {
			f.DropBody()
		}
	}
	return nil
}
