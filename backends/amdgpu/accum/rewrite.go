package accum

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

func (m *mover) rewrite() {
	f := m.f
	for b := range f.Blocks {
		block := &f.Blocks[b]
		out := make([]mir.Inst, 0, len(block.Insts))
		for _, in := range block.Insts[:len(block.Insts)-1] {
			out = m.rewriteInst(out, in)
		}
		m.eachPhiArg(b, func(dst, arg mir.Reg) { out = m.enter(out, m.homeOf(dst), arg) })
		block.Insts = append(out, *block.Terminator())
	}
	for b := range f.Blocks {
		f.Blocks[b].Phis = slices.DeleteFunc(f.Blocks[b].Phis, func(phi mir.Phi) bool { return m.homeOf(phi.Dst) != 0 })
	}
}

func (m *mover) rewriteInst(out []mir.Inst, in mir.Inst) []mir.Inst {
	var home isa.Reg
	if isProduct(&in) {
		home = m.homeOf(m.f.RegOf(in.Dst[0], 0))
	}
	for i := range in.Src {
		if home == 0 || i != addend {
			out, in.Src[i] = m.fetch(out, in.Src[i])
		}
	}
	if home != 0 {
		n := int(in.Dst[0].N)
		if in.Dst[0] = mir.Fixed(home, n); in.Src[addend].IsVirtual() {
			for i := range n {
				out = m.enter(out, home+isa.Reg(i), m.f.RegOf(in.Src[addend], i))
			}
			in.Src[addend] = in.Dst[0]
		}
		m.f.Used.AGPRs = max(m.f.Used.AGPRs, int(home-isa.A0)+n)
	}
	return append(out, in)
}

// enter puts r into an AGPR, unless it lives there.
func (m *mover) enter(out []mir.Inst, home isa.Reg, r mir.Reg) []mir.Inst {
	if r == mir.NoReg || m.carried[r] {
		return out
	}
	return append(out, mir.Inst{Op: isa.V_ACCVGPR_WRITE_B32, Dst: [2]mir.Operand{mir.Fixed(home, 1)}, Src: mir.Sources{m.incoming(r)}})
}

// fetch returns o with its words that live in AGPRs read into new VGPRs.
func (m *mover) fetch(out []mir.Inst, o mir.Operand) ([]mir.Inst, mir.Operand) {
	before := len(out)
	var buffer [32]mir.Reg
	regs := buffer[:0]
	for i := 0; o.IsVirtual() && i < int(o.N); i++ {
		r := m.f.RegOf(o, i)
		if home := m.homeOf(r); home != 0 {
			r = m.f.NewReg(mir.VGPR)
			out = append(out, mir.Inst{Op: isa.V_ACCVGPR_READ_B32, Dst: [2]mir.Operand{mir.Use(r)}, Src: mir.Sources{mir.Fixed(home, 1)}})
		}
		regs = append(regs, r)
	}
	if len(out) > before {
		o.Val = m.f.Tuple(regs...).Val
	}
	return out, o
}
