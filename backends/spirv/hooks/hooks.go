// Package hooks tells the data-flow analyses about SPIR-V.
package hooks

import (
	"github.com/wavec-dev/wavec/backends/spirv/builtin"
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// Target implements analysis.Target. It knows nothing of the device.
type Target struct{}

var spaces = analysis.SpaceModel{
	Generic: machine.Generic,
	Global:  machine.Global,
	Members: 1<<machine.Private | 1<<machine.Global | 1<<machine.Local,
	Names: [16]string{
		machine.Private: "private", machine.Global: "global", machine.Constant: "constant",
		machine.Local: "local", machine.Generic: "generic",
	},
}

// Spaces leaves the constant space out of the generic one, as OpenCL does.
func (Target) Spaces() *analysis.SpaceModel { return &spaces }

// Variance takes every value to differ: divergence is the driver's business.
func (Target) Variance(*ir.Func, ir.Value) analysis.Variance { return analysis.AlwaysDivergent }

// Integer promises nothing.
func (Target) Integer(*ir.Func, ir.Value, []lattice.Int) (lattice.Int, bool) {
	return lattice.Int{}, false
}

// AssumedSpace knows that a kernel's generic arguments are passed as global ones.
func (Target) AssumedSpace(f *ir.Func, v ir.Value) (ir.Space, bool) {
	in := f.Inst(v)
	return machine.Global, in.Op == ir.OpParam && f.IsKernel() && !f.AttrsOf(int(in.Aux)).Has("byval")
}

// SpaceTest finds none: to_global and its like give a pointer, not a truth.
func (Target) SpaceTest(*ir.Func, ir.Value) (ir.Value, ir.Space, bool) { return ir.None, 0, false }

// TakesAnySpace implements addrspace.Overloads.
func (Target) TakesAnySpace(callee *ir.Func) bool { return builtin.TakesAnySpace(callee) }
