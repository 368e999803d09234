package toolchain

import (
	"slices"
	"strings"
	"sync"

	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/launch"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/controls"
	"github.com/wavec-dev/wavec/lowering/expand"
	"github.com/wavec-dev/wavec/lowering/inline"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/propagate"
	"github.com/wavec-dev/wavec/lowering/simplify"
	"github.com/wavec-dev/wavec/lowering/unroll"
)

// The passes that others run again, to clean up after themselves.
const (
	promotePass  = "promote"
	simplifyPass = "simplify"
	threadPass   = "thread"
	branchesPass = "branches"
)

// An optimiser runs the passes for IR that nobody optimised. Such IR shows by
// its allocas and calls: a function is rough once promote or inline has changed
// it, and the other passes leave the rest alone.
type optimiser struct {
	c          *compilation
	promoter   promote.Promoter
	simplifier simplify.Simplifier
	cleaner    branches.Cleaner
	inliner    inline.Inliner
	unroller   unroll.Unroller
	graph      cfg.Graph
}

// optimisers is what the optimiser keeps from pass to pass.
type optimisers struct {
	idle  sync.Pool
	rough sync.Map // of *ir.Func
	// asked is set if the user named the passes, which then skip nothing.
	asked bool
}

func (all *optimisers) isRough(f *ir.Func) bool {
	_, rough := all.rough.Load(f)
	return rough || all.asked
}

// optimise makes the function step of a pass. A step reports whether it made f rough.
func optimise(step func(*optimiser, *ir.Func) bool) func(*compilation, *ir.Func) error {
	return func(c *compilation, f *ir.Func) error {
		o, ok := c.optimisers.idle.Get().(*optimiser)
		if !ok {
			o = &optimiser{c: c, simplifier: simplify.Simplifier{Target: c.hooks()}}
			if !c.spirv {
				o.simplifier.Spaces = hooks.Spaces
			}
		}
		if step(o, f) {
			c.optimisers.rough.Store(f, true)
		}
		c.optimisers.idle.Put(o)
		return nil
	}
}

// refine is optimise for a step that only rough functions need.
func refine(step func(*optimiser, *ir.Func) bool) func(*compilation, *ir.Func) error {
	return func(c *compilation, f *ir.Func) error {
		if !c.optimisers.isRough(f) {
			return nil
		}
		return optimise(step)(c, f)
	}
}

func (o *optimiser) may(pass string) bool { return !slices.Contains(o.c.opts.Disable, pass) }

func (o *optimiser) promote(f *ir.Func) bool { return o.may(promotePass) && o.promoter.Run(f) }

func (o *optimiser) simplify(f *ir.Func) bool {
	if o.may(simplifyPass) {
		o.simplifier.Run(f)
	}
	return true
}

func (o *optimiser) thread(f *ir.Func) bool {
	if !o.may(threadPass) || !o.cleaner.Thread(f) {
		return false
	}
	o.promote(f)
	return true
}

// maxRounds bounds how often passes take turns at one function.
const maxRounds = 4

// settle cleans up a simplified function's branches, and whatever that uncovers.
func (o *optimiser) settle(f *ir.Func) bool {
	for range maxRounds {
		threaded := o.thread(f)
		cleaned := o.may(branchesPass) && o.cleaner.Run(f)
		if promoted := o.promote(f); !threaded && !cleaned && !promoted {
			break
		}
		o.simplify(f)
	}
	return true
}

// tidy does what the first passes did, after one that made new code.
func (o *optimiser) tidy(f *ir.Func) bool {
	o.promote(f)
	o.simplify(f)
	return o.settle(f)
}

func (o *optimiser) foldLaunch(f *ir.Func) bool { return launch.Fold(f) && o.simplify(f) }

func (o *optimiser) unroll(f *ir.Func) bool {
	for round := 0; round < maxRounds && o.unroller.Run(f); round++ {
		o.tidy(f)
	}
	return true
}

func (o *optimiser) rotate(f *ir.Func) bool { return o.cleaner.Rotate(f) && o.tidy(f) }

func (o *optimiser) propagate(f *ir.Func) bool {
	return propagate.Run(f, &o.graph, o.simplifier.Target) && o.tidy(f)
}

func (o *optimiser) promoteArrays(f *ir.Func) bool {
	o.promoter.Indexed = true
	promoted := o.promoter.Run(f)
	o.promoter.Indexed = false
	return promoted && o.simplify(f)
}

// inlineCalls works from the leaves up, so that each callee is tidied once.
func inlineCalls(c *compilation) error {
	plan := inline.NewPlan(c.module, c.optimisers.isRough)
	if c.spirv { // the driver inlines; what an optimiser left would only make the module larger
		plan.Restrict(c.module, func(f *ir.Func) bool {
			return c.optimisers.isRough(f) || strings.HasPrefix(f.Name, front.KernelBodyPrefix)
		})
	}
	return inlineInWaves(c, plan, func(o *optimiser, f *ir.Func) bool { return o.inliner.Run(plan, f) && o.tidy(f) })
}

func hasRareIntrinsics(c *compilation) bool { return expand.Needed(c.module) }

func expandIntrinsics(_ *compilation, f *ir.Func) error { return expand.Run(f) }

func isUnoptimised(c *compilation) bool { return c.opts.Level == O0 }

// inlineDemanded is all that -O0 inlines.
func inlineDemanded(c *compilation) error {
	plan := inline.NewPlan(c.module, c.optimisers.isRough)
	plan.OnlyDemanded = true
	return inlineInWaves(c, plan, func(o *optimiser, f *ir.Func) bool { return o.inliner.Run(plan, f) })
}

func inlineInWaves(c *compilation, plan *inline.Plan, inlineInto func(*optimiser, *ir.Func) bool) error {
	step := optimise(inlineInto)
	for _, wave := range plan.Waves {
		err := parallel.Each(c.quickJobs, len(wave), func(_, i int) error {
			return diag.Guard("", wave[i].Name, func() error { return step(c, wave[i]) })
		})
		if err != nil {
			return err
		}
	}
	if len(plan.Waves) > 0 {
		controls.DropUnused(c.module)
	}
	return nil
}
