package amdgpu

import (
	"errors"

	"github.com/wavec-dev/wavec/backends/amdgpu/accum"
	"github.com/wavec-dev/wavec/backends/amdgpu/atomics"
	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/flow"
	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/noclobber"
	"github.com/wavec-dev/wavec/backends/amdgpu/regalloc"
	"github.com/wavec-dev/wavec/backends/amdgpu/sched"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/backends/amdgpu/waterfall"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/hoist"
	"github.com/wavec-dev/wavec/lowering/shape"
	"github.com/wavec-dev/wavec/lowering/simplify"
	"github.com/wavec-dev/wavec/lowering/sink"
)

type stage = pass.Function[*worker]

// irStages take a function to the form that selection needs.
var irStages = []stage{
	{Name: "alias", Need: pass.Optional, Run: (*worker).markAliases},
	{Name: "legalize", Run: (*worker).legalize, Check: (*worker).checkLegal},
	{Name: "simplify-legal", Need: pass.Optional, Run: (*worker).simplify, Check: (*worker).checkLegal},
	{Name: "flatten", Need: pass.Optional, Run: (*worker).flatten, Check: (*worker).checkLegal},
	{Name: "hoist", Need: pass.Optional, Run: (*worker).hoist, Check: (*worker).checkLegal},
	{Name: "structure", Run: (*worker).structure, Check: (*worker).checkStructure},
	{Name: "sink", Need: pass.Optional, Run: (*worker).sink, Check: (*worker).checkStructure},
	{Name: "uniformity", Need: pass.Preferred, Run: (*worker).findUniformity},
	{Name: "combine-atomics", Need: pass.Optional, Run: (*worker).combineAtomics, Check: (*worker).checkStructure},
	{Name: "waterfall", Run: (*worker).addWaterfalls, Check: (*worker).checkStructure},
	{Name: "integers", Need: pass.Optional, Run: (*worker).findIntegers},
}

// machineStages may run again, if allocation finds that it needed something
// that must be set aside from the start. The passes of package emit follow them.
var machineStages = []stage{
	{Name: "select", Run: (*worker).selectInstructions, Check: (*worker).checkUses},
	{Name: combineStage, Need: pass.Optional}, // a part of select
	{Name: scheduleStage, Need: pass.Optional, Run: (*worker).schedule, Check: (*worker).checkUses},
	{Name: "accumulators", Need: pass.Optional, Run: (*worker).moveAccumulators, Check: (*worker).checkUses},
	{Name: "copy-products", When: separatesAGPRs, Run: func(w *worker) error { accum.Copy(&w.machine); return nil }, Check: (*worker).checkUses},
	{Name: spillStage, Need: pass.Optional, Run: (*worker).spill, Check: (*worker).checkUses},
	{Name: "allocate-vgprs", Run: (*worker).allocateVGPRs, Check: (*worker).checkGraph},
	{Name: "linearize", Run: (*worker).linearize, Check: (*worker).checkGraph},
	{Name: "allocate-sgprs", Run: (*worker).allocateSGPRs, Check: (*worker).checkGraph},
}

const (
	scheduleStage = "schedule"
	combineStage  = "combine"
)

// worker compiles one function after another, in the same memory.
type worker struct {
	*Backend
	hooks analysis.Target

	f       *ir.Func
	graph   cfg.Graph
	facts   facts
	inputs  target.Inputs
	machine mir.Func

	aliases    noclobber.Marker
	simplifier simplify.Simplifier
	cleaner    branches.Cleaner
	hoister    hoist.Hoister
	sinker     sink.Sinker
	selector   isel.Selector
	scheduler  sched.Scheduler
	allocator  regalloc.Allocator
	linearizer flow.Linearizer
	emitter    emit.Emitter
}

var errSelectAgain = errors.New("the function must be selected again")

func (w *worker) compile(f *ir.Func) (*emit.Code, error) {
	w.f, w.inputs, w.facts = f, w.plan.Of(f).Inputs, facts{f: f}
	w.allocator.Check, w.allocator.LaneVGPRs, w.allocator.KeepsLimit = w.Runner.Check, 0, false
	defer w.facts.release()
	if err := pass.RunFunction(w.Runner, irStages, w, f, func() string { return text.FuncString(f) }); err != nil {
		return nil, err
	}
	err := errSelectAgain
	for errors.Is(err, errSelectAgain) {
		err = pass.RunFunction(w.Runner, machineStages, w, f, w.machine.String)
	}
	if err != nil {
		return nil, err
	}
	shed(w, &w.graph)
	shed(w, &w.allocator)
	shed(w, &w.linearizer)
	code, err := w.emitter.Function(&w.machine)
	if w.machine.Recycle(); err == nil {
		f.RecycleValues()
	}
	return code, err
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

func (w *worker) markAliases() error {
	w.graph.Build(w.f)
	w.aliases.Run(w.f, &w.graph, hooks.Spaces(w.target))
	shed(w, &w.aliases)
	return nil
}

func (w *worker) legalize() error       { return w.plan.Function(w.f) }
func (w *worker) checkLegal() error     { return legalize.Check(w.f, w.plan.Target) }
func (w *worker) checkUses() error      { return w.machine.VerifyUses() }
func (w *worker) checkGraph() error     { return w.machine.Verify() }
func (w *worker) checkStructure() error { return shape.Check(w.f) }

func (w *worker) simplify() error {
	w.simplifier.Target, w.simplifier.Spaces, w.simplifier.Legal = w.hooks, hooks.LegalSpaces(w.target), true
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
	w.hoister.Spaces, w.hoister.Registers = hooks.LegalSpaces(w.target), 12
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

func (w *worker) sink() error {
	w.sinker.Near = target.Local
	w.sinker.Run(w.f, &w.graph)
	shed(w, &w.sinker)
	return nil
}

func (w *worker) findUniformity() error {
	w.facts.uniformity = analysis.Uniformity(w.f, &w.graph, w.hooks)
	return nil
}

func (w *worker) combineAtomics() error {
	if !atomics.Combine(w.f, &w.graph, w.plan.Target, w.facts.Divergent) {
		return nil
	}
	return w.restructure()
}

func (w *worker) addWaterfalls() error {
	if fp := w.plan.Of(w.f); !fp.CallsIndirectly && len(fp.Mods) == 0 || !waterfall.Add(w.f, w.facts.Divergent) {
		return nil
	}
	return w.restructure()
}

// restructure follows a pass that has added branches.
func (w *worker) restructure() error {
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
	w.facts.restore(&w.graph, w.hooks)
	defer w.facts.release()
	defer shed(w, &w.selector)
	w.machine.Reset(w.f, w.target)
	w.machine.Inputs = w.inputs
	fp := w.plan.Of(w.f)
	w.machine.SetBudget(fp.Budget)
	ctx := isel.Context{
		Graph: &w.graph, Mods: fp.Mods, KeepsNaN: fp.KeepsNaN, Facts: &w.facts, Selected: w.facts.release,
		NoCombine: !w.Runner.Enabled(combineStage, w.f), Unfolded: w.Unfolded,
		InputsOf: func(callee *ir.Func) target.Inputs { return w.plan.Of(callee).Inputs },
	}
	if fp.Kernel != nil {
		ctx.ImplicitOffset = fp.Kernel.ImplicitOffset
	}
	if err := w.selector.Run(&w.machine, ctx); err != nil {
		return err
	}
	return w.provideScratch()
}

// provideScratch gives a kernel that has a stack, or is bound to get one, the inputs to set it up.
func (w *worker) provideScratch() error {
	m := &w.machine
	willSpill := m.Peak > 2*(m.MaxVGPRs+m.MaxAGPRs)
	hasStack := m.Frame.Size > 0 || m.Frame.HasCalls || m.Frame.Dynamic || willSpill
	if !hasStack || !w.f.IsKernel() || w.target.Has(feature.ArchitectedScratch) || w.inputs.Has(target.ScratchInit) {
		return nil
	}
	w.inputs = w.inputs.With(target.ScratchInit).With(target.ScratchWaveOffset)
	return errSelectAgain
}

func (w *worker) moveAccumulators() error {
	if accum.Wanted(&w.machine) {
		accum.Run(&w.machine)
	}
	return nil
}

func separatesAGPRs(w *worker) bool { return w.target.SeparatesAGPRs() }

func (w *worker) allocateVGPRs() error {
	err := w.allocator.Vector(&w.machine)
	if errors.Is(err, regalloc.ErrLimitTooLow) {
		w.allocator.KeepsLimit = true
		return errSelectAgain
	}
	return err
}

func (w *worker) linearize() error {
	w.linearizer.Run(&w.machine)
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
