// Package spirv compiles IR into SPIR-V for OpenCL.
//
// Its stages are the sub-packages builtin, legalize, pointee, emit and asm, in that order.
package spirv

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/backends/spirv/builtin"
	"github.com/wavec-dev/wavec/backends/spirv/emit"
	"github.com/wavec-dev/wavec/backends/spirv/hooks"
	"github.com/wavec-dev/wavec/backends/spirv/legalize"
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/internal/spirv/asm"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/globaldce"
	"github.com/wavec-dev/wavec/lowering/variadic"
)

// Backend implements backends.Backend.
type Backend struct {
	backends.Options
	// Version is "1.0" to "1.6", or empty for the lowest that will do.
	Version string
	// Extensions has the items of llc's --spirv-ext.
	Extensions  []string
	TrapReturns bool

	env    machine.Environment
	target string
	calls  *cfg.CallGraph
}

// The names of the targets.
const spirv32, spirv64 = "spirv32", "spirv64"

// Processors lists the targets.
func Processors() []backends.Processor { return []backends.Processor{{Name: spirv32}, {Name: spirv64}} }

// Configure implements backends.Backend.
func (b *Backend) Configure(m *ir.Module) error {
	if b.target = spirv64; m.PointerBits(0) == 32 {
		b.target = spirv32
	}
	for b.Version != "" && b.env.Version.String() != b.Version {
		if b.env.Version++; b.env.Version > spec.Newest {
			return diag.Usagef("the SPIR-V version is 1.0 to 1.6, not %q", b.Version)
		}
	}
	b.env.FixedVersion, b.env.TrapReturns = b.Version != "", b.TrapReturns
	if err := b.env.SetExtensions(b.Extensions); err != nil {
		return diag.Usagef("%v", err)
	}
	return nil
}

// Target implements backends.Backend.
func (b *Backend) Target() string { return b.target }

// Libraries offers none: the driver has the built-in functions.
func (b *Backend) Libraries(*ir.Module) (backends.Libraries, error) { return backends.Libraries{}, nil }

// Linked leaves no trace of the functions that clang moves kernels' bodies to.
func (b *Backend) Linked(m *ir.Module) {
	if b.Whole {
		legalize.UnwrapKernels(m)
		globaldce.Run(m)
	}
}

// Hooks implements backends.Backend.
func (b *Backend) Hooks() analysis.Target { return hooks.Target{} }

// Memory lets any two spaces overlap.
func (b *Backend) Memory() alias.Spaces { return alias.Spaces{} }

// Pipeline implements backends.Backend.
func (b *Backend) Pipeline(shared backends.Shared) []pass.Module {
	opt := shared.Optimiser
	// The driver inlines too, and knows the device.
	opt.Frugal = func(f *ir.Func) bool { return strings.HasPrefix(f.Name, front.KernelBodyPrefix) }
	first := []pass.Module{
		{Name: "lower-constructors", Run: backends.RefuseConstructors},
		{Name: "lower-variadics", Run: variadic.Convention{AlignsNaturally: true, OnlyDefined: true}.Lower},
		{Name: "keep-expectations", Run: func(m *ir.Module) error {
			if b.env.Allows(spec.CapabilityExpectAssumeKHR) {
				builtin.KeepExpectations(m)
			}
			return nil
		}},
	}
	leftToDriver := func(p pass.Module) bool { return p.Name == "globalopt" || p.Name == "propagate" || p.Name == "licm" }
	return slices.Concat(first, opt.Required(), slices.DeleteFunc(opt.Passes(), leftToDriver), shared.Spaces)
}

func (b *Backend) moduleStages() []pass.Module {
	return []pass.Module{
		{Name: "type-handles", InDialect: true, Run: builtin.TypeHandles},
		{Name: "plan", InDialect: true, Run: func(m *ir.Module) (err error) {
			b.calls, err = legalize.Module(m, &b.env)
			return err
		}},
	}
}

// A worker takes one function after another through the stages.
type worker struct {
	f         *ir.Func
	builtins  *builtin.Set
	legalizer legalize.Legalizer
}

var stages = []pass.Function[*worker]{
	{Name: "builtins", Run: func(w *worker) error { return w.builtins.Lower(w.f) }, Check: (*worker).check},
	{Name: "legalize", Run: func(w *worker) error { return w.legalizer.Run(w.f) }, Check: (*worker).check},
}

func (w *worker) check() error { return pass.Verify(w.f, true) }

const emitStage = "emit"

// Stages implements backends.Backend.
func (b *Backend) Stages() []pass.Info {
	return slices.Concat(pass.Describe(b.moduleStages()), pass.Describe(stages), []pass.Info{{Name: emitStage}})
}

// Emit implements backends.Backend.
func (b *Backend) Emit(m *ir.Module) ([]byte, error) {
	if err := b.Runner.Run(m, b.moduleStages()...); err != nil {
		return nil, err
	}
	funcs, builtins := m.Funcs(), builtin.Find(m, b.env.Version)
	hasVariables := slices.ContainsFunc(m.Globals, machine.IsBuiltInVariable)
	workers := make([]worker, b.Runner.Workers(funcs))
	err := parallel.Each(len(workers), len(funcs), func(n, i int) error {
		w := &workers[n]
		w.f, w.builtins = funcs[i], builtins
		w.legalizer.Environment, w.legalizer.HasBuiltInVariables = &b.env, hasVariables
		return pass.RunFunction(b.Runner, stages, w, w.f, func() string { return text.FuncString(w.f) })
	})
	if err != nil {
		return nil, err
	}
	var words []uint32
	err = b.Runner.Run(m, pass.Module{Name: emitStage, InDialect: true, Run: func(m *ir.Module) (err error) {
		words, err = emit.Module(m, b.calls, &b.env)
		return err
	}})
	switch {
	case err != nil:
		return nil, err
	case b.Assembly:
		return asm.Print(words), nil
	}
	return binary.Append(nil, binary.LittleEndian, words)
}
