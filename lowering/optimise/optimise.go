// Package optimise orders the IR optimisations, as LLVM's -O2 pipeline does,
// and runs the clean-up passes again after any pass that makes new code.
package optimise

import (
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/expand"
	"github.com/wavec-dev/wavec/lowering/globaldce"
	"github.com/wavec-dev/wavec/lowering/inline"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/propagate"
	"github.com/wavec-dev/wavec/lowering/simplify"
	"github.com/wavec-dev/wavec/lowering/unroll"
)

// The passes that ask the runner themselves whether they are enabled.
const (
	promotePass  = "promote"
	simplifyPass = "simplify"
	threadPass   = "thread"
	branchesPass = "branches"
	inlinePass   = "inline"
)

// An Optimiser makes the passes for one compilation. IR that nobody optimised
// shows by its allocas and calls: a function is rough once promote or inline has
// changed it, and the other passes leave the rest alone.
type Optimiser struct {
	Runner *pass.Runner
	Module *ir.Module
	Target analysis.Target
	Memory alias.Spaces
	// OnlyInline, if set, names the callees to inline besides the rough ones.
	OnlyInline func(*ir.Func) bool
	// Asked is set if the user named the passes, which then skip nothing.
	Asked bool

	idle  sync.Pool // of *worker
	rough sync.Map  // of *ir.Func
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
		o.refine(simplifyPass, (*worker).simplify),
		o.refine(threadPass, (*worker).thread),
		o.refine(branchesPass, (*worker).settle),
		{Name: inlinePass, Need: pass.Optional, Divisible: true, Run: o.inlineCalls},
	}, afterInlining, []pass.Module{
		o.refine("unroll", (*worker).unroll),
		o.refine("rotate", (*worker).rotate),
		o.refine("propagate", (*worker).propagate),
		o.pass("promote-arrays", (*worker).promoteArrays),
	})
}

// Fold makes a pass of a rewrite that reports whether it left anything to simplify.
func (o *Optimiser) Fold(name string, fold func(*ir.Func) bool) pass.Module {
	return o.refine(name, func(w *worker, f *ir.Func) bool { return fold(f) && w.simplify(f) })
}

// A worker holds the buffers of the passes, for one function at a time.
type worker struct {
	*Optimiser
	promoter   promote.Promoter
	simplifier simplify.Simplifier
	cleaner    branches.Cleaner
	inliner    inline.Inliner
	unroller   unroll.Unroller
	graph      cfg.Graph
}

// A step reports whether it changed the function.
type step func(*worker, *ir.Func) bool

func (o *Optimiser) isRough(f *ir.Func) bool {
	_, rough := o.rough.Load(f)
	return rough || o.Asked
}

func (o *Optimiser) withWorker(run step) func(*ir.Func) error {
	return func(f *ir.Func) error {
		w, ok := o.idle.Get().(*worker)
		if !ok {
			w = &worker{Optimiser: o, simplifier: simplify.Simplifier{Target: o.Target, Spaces: o.Memory}}
		}
		if run(w, f) {
			o.rough.Store(f, true)
		}
		o.idle.Put(w)
		return nil
	}
}

func (o *Optimiser) pass(name string, run step) pass.Module {
	return pass.Module{Name: name, Need: pass.Optional, Each: o.withWorker(run)}
}

func (o *Optimiser) refine(name string, run step) pass.Module {
	return o.pass(name, func(w *worker, f *ir.Func) bool { return o.isRough(f) && run(w, f) })
}

func (w *worker) promote(f *ir.Func) bool {
	return w.Runner.Enabled(promotePass, f) && w.promoter.Run(f)
}

func (w *worker) simplify(f *ir.Func) bool {
	if w.Runner.Enabled(simplifyPass, f) {
		w.simplifier.Run(f)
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
		if promoted := w.promote(f); !threaded && !cleaned && !promoted {
			break
		}
		w.simplify(f)
	}
	return true
}

// tidy does what the first passes did, after one that made new code.
func (w *worker) tidy(f *ir.Func) bool {
	w.promote(f)
	w.simplify(f)
	return w.settle(f)
}

func (w *worker) unroll(f *ir.Func) bool {
	for round := 0; round < maxRounds && w.unroller.Run(f); round++ {
		w.tidy(f)
	}
	return true
}

func (w *worker) rotate(f *ir.Func) bool { return w.cleaner.Rotate(f) && w.tidy(f) }

func (w *worker) propagate(f *ir.Func) bool {
	return propagate.Run(f, &w.graph, w.simplifier.Target) && w.tidy(f)
}

func (w *worker) promoteArrays(f *ir.Func) bool {
	w.promoter.Indexed = true
	promoted := w.promoter.Run(f)
	w.promoter.Indexed = false
	return promoted && w.simplify(f)
}

// inlineCalls works from the leaves up, so that each callee is tidied once.
func (o *Optimiser) inlineCalls(m *ir.Module) error {
	plan := inline.NewPlan(m, o.isRough)
	if o.OnlyInline != nil {
		plan.Restrict(m, func(f *ir.Func) bool { return o.isRough(f) || o.OnlyInline(f) })
	}
	return o.inlineInWaves(m, plan, func(w *worker, f *ir.Func) bool {
		return o.Runner.Enabled(inlinePass, f) && w.inliner.Run(plan, f) && w.tidy(f)
	})
}

// inlineDemanded is all that -O0 inlines.
func (o *Optimiser) inlineDemanded(m *ir.Module) error {
	plan := inline.NewPlan(m, o.isRough)
	plan.OnlyDemanded = true
	return o.inlineInWaves(m, plan, func(w *worker, f *ir.Func) bool { return w.inliner.Run(plan, f) })
}

func (o *Optimiser) inlineInWaves(m *ir.Module, plan *inline.Plan, inlineInto step) error {
	for _, wave := range plan.Waves {
		if err := o.Runner.Each(wave, o.withWorker(inlineInto)); err != nil {
			return err
		}
	}
	if len(plan.Waves) > 0 {
		globaldce.Run(m)
	}
	return nil
}
