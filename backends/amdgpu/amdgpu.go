// Package amdgpu compiles a module into an AMDGPU code object.
package amdgpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/backends/amdgpu/buffers"
	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/backends/amdgpu/launch"
	"github.com/wavec-dev/wavec/backends/amdgpu/ldstable"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/object"
	"github.com/wavec-dev/wavec/backends/amdgpu/printf"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/lowering/addrspace"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/expand"
	"github.com/wavec-dev/wavec/lowering/slp"
	"github.com/wavec-dev/wavec/lowering/variadic"
)

// Backend implements backends.Backend. Options that toolchain.Options has too mean the same.
type Backend struct {
	backends.Options
	ID          string // of the target; if empty, the input names it
	LinkOnly    bool   // no pass will run, so there need be no target
	Relocatable bool
	Features    []string

	MaxVGPRs, MaxSGPRs, CodeObjectVersion int

	DeviceLibs                              string
	FiniteOnly, UnsafeMath, ApproximateSqrt bool
	FuseMultiplyAdd                         bool
	SoftwareLDS, SanitizeAddress            bool

	// Unfolded, if set, hears of each constant offset that needs an addition,
	// from several goroutines at once.
	Unfolded func(*ir.Func, isel.Unfolded)

	target       *target.Target
	sanitizer    sanitizer
	plan         *legalize.Plan
	hasUndefined bool // something used an undefined symbol before optimisation
}

// Target implements backends.Backend.
func (b *Backend) Target() string {
	if b.target == nil {
		return ""
	}
	return b.target.String()
}

// Hooks implements backends.Backend.
func (b *Backend) Hooks() analysis.Target { return hooks.For(b.target) }

// Memory implements backends.Backend.
func (b *Backend) Memory() alias.Spaces { return hooks.Spaces(b.target) }

// Pipeline implements backends.Backend. A test in package toolchain says which orders matter, and why.
func (b *Backend) Pipeline(shared backends.Shared) []pass.Module {
	opt := shared.Optimiser
	first := append([]pass.Module{
		{Name: "fold-controls", Run: b.foldControls},
		{Name: "printf", Run: printf.Lower},
		{Name: "expand-constrained", When: func() bool { return expand.HasConstrained(opt.Module) }, Run: expandConstrained},
		{Name: "lower-variadics", Run: variadic.Convention{}.Lower},
		{Name: "copy-lds-tables", Run: ldstable.Lower},
		{Name: "check-attributes", Run: b.checkAttributes},
		{Name: "check-symbols", Run: b.checkSymbols},
		{Name: "lower-constructors", Run: b.lowerConstructors},
	}, opt.Required()...)
	optimisations := append(opt.Passes(opt.Fold("fold-launch", launch.Fold)), pass.Module{Name: "check-undefined", Run: b.checkUndefined})
	spaces := append([]pass.Module{
		{Name: "contract", When: func() bool { return b.FuseMultiplyAdd }, Each: contract},
		{Name: "asan-prepare", When: b.sanitizes, Run: b.prepareSanitizer},
	}, shared.Spaces...)
	late := []pass.Module{{Name: "prove-inbounds", Need: pass.Optional, Each: b.proveInBounds}, opt.ReduceStrength(), opt.Fold("pack-phis", slp.Run)}
	sanitizer := []pass.Module{
		{Name: "asan-prove", Need: pass.Optional, When: b.sanitizes, Each: b.proveAccesses},
		{Name: "asan-pad", When: b.sanitizes, Run: b.padVariables},
		{Name: "sw-lower-lds", When: b.movesLDS, Run: b.moveLDS},
		{Name: "asan-check", When: b.sanitizes, Run: b.addChecks},
		{Name: "release-runtime", When: b.holdsRuntime, Run: b.releaseRuntime},
	}
	if b.sanitizes() { // it must see each access as the program wrote it
		return slices.Concat(first, spaces, sanitizer, optimisations, late)
	}
	return slices.Concat(first, optimisations, spaces, late, sanitizer)
}

func (b *Backend) proveInBounds(f *ir.Func) error {
	addrspace.ProveInBounds(f, b.Hooks())
	return nil
}

// moduleStages come before those that each function goes through.
func (b *Backend) moduleStages() []pass.Module {
	return []pass.Module{
		{Name: "buffers", InDialect: true, Run: func(m *ir.Module) error { return buffers.Lower(m, b.target.Has(feature.WideBufferSize)) }},
		{Name: "plan", InDialect: true, Run: func(m *ir.Module) (err error) {
			b.plan, err = legalize.Module(m, b.target)
			return err
		}},
	}
}

// Stages implements backends.Backend.
func (b *Backend) Stages() []pass.Info {
	return slices.Concat(pass.Describe(b.moduleStages()), pass.Describe(irStages), pass.Describe(machineStages), pass.Describe(emit.Passes))
}

// Emit implements backends.Backend.
func (b *Backend) Emit(m *ir.Module) (out []byte, err error) {
	if err := b.Runner.Run(m, b.moduleStages()...); err != nil {
		return nil, err
	}
	funcs := m.Funcs()
	// Largest first, so that no worker is left with a long function at the end, and buffers grow once.
	slices.SortStableFunc(funcs, func(a, b *ir.Func) int { return b.NumValues() - a.NumValues() })
	codes := make([]*emit.Code, len(funcs))
	workers := make([]*worker, b.Runner.Workers(funcs))
	err = parallel.Each(len(workers), len(funcs), func(w, i int) (err error) {
		if workers[w] == nil {
			workers[w] = &worker{Backend: b, hooks: b.Hooks(), emitter: emit.Emitter{Runner: b.Runner}}
		}
		codes[i], err = workers[w].compile(funcs[i])
		return err
	})
	if err != nil {
		return nil, nameKernel(b.plan, err)
	}
	err = b.Runner.Step("write-object", nil, func() (err error) {
		out, err = object.Write(m, b.plan, codes, b.Assembly)
		return err
	})
	return out, err
}

// nameKernel adds to a refusal of a callee's code which kernel needs that code.
func nameKernel(plan *legalize.Plan, err error) error {
	fault, ok := errors.AsType[*ir.Error](err)
	if !ok || fault.Global == nil || fault.Global.Func == nil {
		return err
	}
	f := fault.Global.Func
	if kernel, origin := plan.KernelFor(f), f.Origin(fault.Value); kernel != nil && origin != kernel.Global {
		fault.Message += fmt.Sprintf("; the kernel @%s reaches @%s", kernel.Name, origin.Name)
	}
	return err
}
