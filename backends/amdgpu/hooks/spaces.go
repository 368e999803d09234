package hooks

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
)

var spaces = analysis.SpaceModel{
	Generic:  target.Generic,
	Global:   target.Global,
	Members:  1<<target.Global | 1<<target.Local | 1<<target.Constant | 1<<target.Private,
	Free:     1<<target.Global | 1<<target.Constant,
	ReadOnly: 1 << target.Constant,
	Names: [16]string{
		target.Generic: "generic", target.Global: "global", target.Local: "local",
		target.Constant: "constant", target.Private: "private",
	},
}

func (hooks) Spaces() *analysis.SpaceModel { return &spaces }

// AssumedSpace knows that the host, which writes a kernel's arguments, can name
// neither LDS nor private memory.
func (hooks) AssumedSpace(f *ir.Func, v ir.Value) (ir.Space, bool) {
	in := f.Inst(v)
	if in.Op != ir.OpParam || !f.IsKernel() {
		return 0, false
	}
	attrs := f.AttrsOf(int(in.Aux))
	if attrs.Has("byref") { // it points into the kernarg segment
		return target.Constant, true
	}
	return target.Global, !attrs.Has("byval")
}

func (hooks) SpaceTest(f *ir.Func, test ir.Value) (ir.Value, ir.Space, bool) {
	switch f.Inst(test).Intrinsic() {
	case ir.AMDIsShared:
		return f.Arg(test, 0), target.Local, true
	case ir.AMDIsPrivate:
		return f.Arg(test, 0), target.Private, true
	}
	return ir.None, 0, false
}
