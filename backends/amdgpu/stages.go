package amdgpu

import (
	"errors"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/accum"
	"github.com/wavec-dev/wavec/backends/amdgpu/alias"
	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/flow"
	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/regalloc"
	"github.com/wavec-dev/wavec/backends/amdgpu/sched"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/backends/amdgpu/waterfall"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/hoist"
	"github.com/wavec-dev/wavec/lowering/shape"
	"github.com/wavec-dev/wavec/lowering/simplify"
)

// Stage describes a step that each function goes through.
type Stage struct {
	Name string
	// Optional stages only improve the code. All but uniformity are left out at -O0.
	Optional bool
}

type stage struct {
	Stage
	run   func(w *worker) error
	check func(w *worker) error
}

var irStages = [...]stage{
	{Stage: Stage{"alias", true}, run: (*worker).markAliases},
	{Stage: Stage{Name: "legalize"}, run: (*worker).legalize, check: (*worker).checkLegal},
	{Stage: Stage{"simplify-legal", true}, run: (*worker).simplify, check: (*worker).checkLegal},
	{Stage: Stage{"flatten", true}, run: (*worker).flatten, check: (*worker).checkLegal},
	{Stage: Stage{"hoist", true}, run: (*worker).hoist, check: (*worker).checkLegal},
	{Stage: Stage{Name: "structure"}, run: (*worker).structure, check: (*worker).checkStructure},
	{Stage: Stage{uniformityStage, true}, run: (*worker).findUniformity},
	{Stage: Stage{Name: "waterfall"}, run: (*worker).addWaterfalls},
	{Stage: Stage{"integers", true}, run: (*worker).findIntegers},
}

// machineStages may run again, if allocation finds that it needed something
// that must be set aside from the start.
var machineStages = [...]stage{
	{Stage: Stage{Name: "select"}, run: (*worker).selectInstructions},
	{Stage: Stage{combineStage, true}}, // a part of select
	{Stage: Stage{"schedule", true}, run: (*worker).schedule},
	{Stage: Stage{accumulatorStage, true}, run: (*worker).moveAccumulators},
	{Stage: Stage{Name: "allocate-vgprs"}, run: (*worker).allocateVGPRs},
	{Stage: Stage{Name: "linearize"}, run: (*worker).linearize},
	{Stage: Stage{Name: "allocate-sgprs"}, run: (*worker).allocateSGPRs},
	{Stage: Stage{Name: "emit"}, run: (*worker).emit},
}

const (
	uniformityStage  = "uniformity"
	combineStage     = "combine"
	accumulatorStage = "accumulators"
)

// Stages lists the stages in order.
func Stages() []Stage {
	var all []Stage
	for _, s := range slices.Concat(irStages[:], machineStages[:]) {
		all = append(all, s.Stage)
	}
	return all
}

// worker compiles one function after another, in the same memory.
type worker struct {
	opts  *Options
	plan  *legalize.Plan
	hooks analysis.Target

	f       *ir.Func
	graph   cfg.Graph
	facts   facts
	inputs  target.Inputs
	machine mir.Func
	code    *emit.Code
	// crowded is set once the VGPRs have proved too few for the accumulators.
	crowded bool

	aliases    alias.Marker
	simplifier simplify.Simplifier
	cleaner    branches.Cleaner
	hoister    hoist.Hoister
	selector   isel.Selector
	scheduler  sched.Scheduler
	allocator  regalloc.Allocator
	linearizer flow.Linearizer
	emitter    emit.Emitter
}

var errSelectAgain = errors.New("the function must be selected again")

func (w *worker) compile(f *ir.Func) (*emit.Code, error) {
	if w.f != nil {
		f.Inherit(&w.f.Pool)
	}
	w.f, w.inputs, w.facts.f = f, w.plan.Of(f).Inputs, f
	w.allocator.Check, w.allocator.LaneVGPRs, w.crowded = w.opts.Check, 0, false
	defer w.facts.release()
	if err := w.run(irStages[:], func() string { return text.FuncString(f) }); err != nil {
		return nil, err
	}
	for {
		if err := w.run(machineStages[:], w.machine.String); !errors.Is(err, errSelectAgain) {
			return w.code, err
		}
	}
}

// hugeFunction is a number of values that dwarfs the rest of most modules.
const hugeFunction = 1 << 16

// shed gives up a finished stage's buffers if the function is huge. Their
// memory then serves its later stages, and not the next function.
func shed[T any](w *worker, buffers *T) {
	if w.f.NumValues() >= hugeFunction {
		*buffers = *new(T)
	}
}

func (w *worker) enabled(s Stage) bool {
	return !s.Optional || (w.opts.Target.Optimize || s.Name == uniformityStage) && !slices.Contains(w.opts.Disabled, s.Name)
}

func (w *worker) run(stages []stage, listing func() string) error {
	for i := range stages {
		s := &stages[i]
		if s.run != nil && w.enabled(s.Stage) {
			if err := diag.Guard(s.Name, w.f.Name, func() error { return s.run(w) }); err != nil {
				return err
			}
		}
		if s.Name == w.opts.DumpAfter {
			w.opts.Dump(w.f.Name, listing())
		}
		if s.check != nil && w.opts.Check {
			if err := s.check(w); err != nil {
				// Not wrapped: a complaint about a stage's result is not the input's fault.
				return diag.Guard(s.Name, w.f.Name, func() error { return diag.Bugf("%v", err) })
			}
		}
	}
	return nil
}

func (w *worker) markAliases() error {
	w.graph.Build(w.f)
	w.aliases.Run(w.f, &w.graph)
	shed(w, &w.aliases)
	return nil
}

func (w *worker) legalize() error       { return w.plan.Function(w.f) }
func (w *worker) checkLegal() error     { return legalize.Check(w.f, w.plan.Target) }
func (w *worker) checkStructure() error { return shape.Check(w.f) }

func (w *worker) simplify() error {
	w.simplifier.Target, w.simplifier.Spaces, w.simplifier.Legal = w.hooks, hooks.LegalSpaces, true
	w.simplifier.Run(w.f)
	shed(w, &w.simplifier)
	return nil
}

func (w *worker) flatten() error {
	w.cleaner.Run(w.f)
	shed(w, &w.cleaner)
	return nil
}

func (w *worker) hoist() error {
	w.hoister.Spaces = hooks.LegalSpaces
	w.hoister.Run(w.f)
	shed(w, &w.hoister)
	return nil
}

func (w *worker) structure() error {
	shape.LowerSwitches(w.f)
	shape.Structure(w.f)
	w.graph.Build(w.f)
	return nil
}

func (w *worker) findUniformity() error {
	w.facts.uniformity = analysis.Uniformity(w.f, &w.graph, w.hooks)
	return nil
}

func (w *worker) addWaterfalls() error {
	if fp := w.plan.Of(w.f); !fp.CallsIndirectly && len(fp.Mods) == 0 || !waterfall.Add(w.f, w.facts.Divergent) {
		return nil
	}
	shape.Structure(w.f)
	w.graph.Build(w.f)
	if w.facts.uniformity == nil {
		return nil
	}
	w.facts.uniformity.Release()
	return w.findUniformity()
}

func (w *worker) findIntegers() error {
	w.facts.integers = analysis.Integers(w.f, &w.graph, w.hooks)
	return nil
}

func (w *worker) selectInstructions() error {
	w.machine.Reset(w.f, w.opts.Target)
	w.machine.Inputs = w.inputs
	fp := w.plan.Of(w.f)
	w.machine.SetBudget(fp.Budget)
	ctx := isel.Context{
		Graph: &w.graph, Mods: fp.Mods, KeepsNaN: fp.KeepsNaN, Facts: &w.facts,
		NoCombine: !w.enabled(Stage{combineStage, true}), Unfolded: w.opts.Unfolded,
		InputsOf: func(callee *ir.Func) target.Inputs { return w.plan.Of(callee).Inputs },
	}
	if fp.Kernel != nil {
		ctx.ImplicitOffset = fp.Kernel.ImplicitOffset
	}
	if err := w.selector.Run(&w.machine, ctx); err != nil {
		return err
	}
	shed(w, &w.selector)
	return w.provideScratch()
}

// provideScratch gives a kernel that has a stack the inputs to set it up.
func (w *worker) provideScratch() error {
	frame := &w.machine.Frame
	hasStack := frame.Size > 0 || frame.HasCalls || frame.Dynamic
	if !hasStack || !w.f.IsKernel() || w.opts.Target.Has(feature.ArchitectedScratch) || w.inputs.Has(target.ScratchInit) {
		return nil
	}
	w.inputs = w.inputs.With(target.ScratchInit).With(target.ScratchWaveOffset)
	return errSelectAgain
}

func (w *worker) schedule() error {
	w.scheduler.Run(&w.machine)
	shed(w, &w.scheduler)
	return nil
}

func (w *worker) moveAccumulators() error {
	if w.crowded {
		accum.Run(&w.machine)
	}
	return nil
}

func (w *worker) allocateVGPRs() error {
	m := &w.machine
	err := w.allocator.Vector(m)
	if err == nil && m.Used.SpilledVGPRs > 0 && !w.crowded && w.enabled(Stage{accumulatorStage, true}) && accum.Wanted(m) {
		w.crowded = true
		return errSelectAgain
	}
	return err
}

func (w *worker) linearize() error {
	w.linearizer.Run(&w.machine)
	shed(w, &w.linearizer)
	return nil
}

func (w *worker) allocateSGPRs() error {
	err := w.allocator.Scalar(&w.machine)
	if shortage, ok := errors.AsType[*regalloc.LaneShortage](err); ok && shortage.VGPRs > w.allocator.LaneVGPRs {
		w.allocator.LaneVGPRs = shortage.VGPRs
		return errSelectAgain
	}
	if err != nil {
		return err
	}
	return w.provideScratch()
}

func (w *worker) emit() (err error) {
	w.facts.release() // nothing selects again from here on
	shed(w, &w.graph)
	shed(w, &w.allocator)
	w.code, err = w.emitter.Function(&w.machine)
	return err
}
