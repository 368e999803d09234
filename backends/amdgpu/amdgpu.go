// Package amdgpu compiles a module into an AMDGPU code object.
package amdgpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/buffers"
	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/object"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/parallel"
)

// Options controls a compilation.
type Options struct {
	Target   *target.Target
	Assembly bool // return text in place of a code object
	Jobs     int
	// Check validates each function between stages.
	Check bool
	// Disabled names optional stages to leave out.
	Disabled []string
	// Dump, if set, is given the text of each function after the stage DumpAfter.
	Dump      func(function, text string)
	DumpAfter string
	// Unfolded, if set, hears of each constant offset that needs an addition,
	// from several goroutines at once.
	Unfolded func(*ir.Func, isel.Unfolded)
}

// Compile translates m, whose reachable functions are loaded and verified. It
// uses their bodies up.
func Compile(m *ir.Module, opts Options) ([]byte, error) {
	if err := buffers.Lower(m); err != nil {
		return nil, err
	}
	plan, err := legalize.Module(m, opts.Target)
	if err != nil {
		return nil, err
	}
	funcs := m.Funcs()
	codes := make([]*emit.Code, len(funcs))
	workers := make([]*worker, max(min(opts.Jobs, len(funcs)), 1))
	order := largestFirst(funcs)
	err = parallel.Each(len(workers), len(funcs), func(w, i int) (err error) {
		if workers[w] == nil {
			workers[w] = &worker{opts: &opts, plan: plan, hooks: hooks.For(opts.Target)}
		}
		codes[order[i]], err = workers[w].compile(funcs[order[i]])
		return err
	})
	if err != nil {
		return nil, nameKernel(plan, err)
	}
	return object.Write(m, plan, codes, opts.Assembly)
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

// largestFirst orders the work so that no worker is left with a long function
// at the end, and so that buffers grow once.
func largestFirst(funcs []*ir.Func) []int {
	order := make([]int, len(funcs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return funcs[b].NumValues() - funcs[a].NumValues() })
	return order
}
