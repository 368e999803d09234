package legalize

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// agprsOf returns how many AGPRs a call of inline assembly takes.
func (p *Plan) agprsOf(f *ir.Func, call ir.Value) int {
	args := f.Args(call)
	constraints := f.Module.Asm[f.Inst(args[len(args)-1]).Aux].Constraints
	types, outputs, inputs := &f.Module.Types, uint64(0), args[:len(args)-1]
	total := p.Target.NamedAGPRs(constraints)
	for constraint := range strings.SplitSeq(constraints, ",") {
		t := f.Type(call)
		switch {
		case strings.HasPrefix(constraint, "="):
			if t.Kind() == ir.KindStruct && outputs < types.NumMembers(t) {
				t = types.Member(t, outputs)
			}
			outputs++
		case len(inputs) > 0:
			t, inputs = f.Type(inputs[0]), inputs[1:]
		}
		if strings.TrimLeft(constraint, "=&") == "a" && t != ir.Void && t.Kind() <= ir.KindPtr {
			total += (f.Module.BitsOf(t) + 63) / 64 * 2
		}
	}
	return total
}

// shareRegisters gives each function a budget that suits every kernel that
// reaches it. A wave has one split between VGPRs and AGPRs, so all that a
// kernel reaches leaves room for the most AGPRs that any of it needs.
func (p *Plan) shareRegisters(funcs []*ir.Func, kernels []reach) {
	t := p.Target
	for _, f := range funcs {
		attrs, fp := target.AttributesOf(f), p.Of(f)
		fp.MinAGPRs = max(fp.asmAGPRs, attrs.MinAGPRs)
		fp.Budget = t.Budget(&attrs)
	}
	for _, reached := range kernels {
		attrs := target.AttributesOf(reached[0])
		for _, f := range reached {
			if needed := p.Of(f).asmAGPRs; t.Has(feature.AGPRs) && needed > t.MostAGPRs(&attrs) {
				ir.Refuse(reached[0].Errorf(ir.None, "inline assembly in @%s needs %d AGPRs, and the kernel's workgroups leave room for %d on %s",
					f.Name, needed, t.MostAGPRs(&attrs), t.Name).WithHint("lower amdgpu-flat-work-group-size"))
			}
			attrs.MinAGPRs = max(attrs.MinAGPRs, p.Of(f).MinAGPRs)
		}
		shared := t.Budget(&attrs)
		p.Of(reached[0]).Budget = shared
		for _, f := range reached[1:] {
			own := &p.Of(f).Budget
			own.VGPRs, own.SGPRs = min(own.VGPRs, shared.VGPRs), min(own.SGPRs, shared.SGPRs)
		}
	}
}
