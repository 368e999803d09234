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
		clear(m.fetched)
		for _, in := range block.Insts {
			out = m.rewriteInst(out, in, block.Depth > 0)
		}
		last := out[len(out)-1]
		out = out[:len(out)-1]
		m.eachPhiArg(b, func(dst, arg mir.Reg) { out = m.enter(out, m.homeOf(dst), arg) })
		block.Insts = append(out, last)
	}
	for b := range f.Blocks {
		f.Blocks[b].Phis = slices.DeleteFunc(f.Blocks[b].Phis, func(phi mir.Phi) bool { return m.homeOf(phi.Dst) != 0 })
	}
}

func (m *mover) rewriteInst(out []mir.Inst, in mir.Inst, isInLoop bool) []mir.Inst {
	var home isa.Reg
	if isProduct(&in) {
		home = m.homeOf(m.f.RegOf(in.Dst[0], 0))
	}
	uses := m.f.Uses(&in)
	for i := range uses {
		if home == 0 || i != addend {
			out, uses[i] = m.fetch(out, uses[i])
		}
	}
	if in.Dst[0] == m.f.Exec() || m.f.Flags(&in)&isa.WritesExec != 0 {
		clear(m.fetched) // they hold only the lanes that were on
	}
	if home != 0 {
		n := int(in.Dst[0].N)
		if in.Dst[0] = mir.Fixed(home, n); isInLoop && m.zeros != 0 && m.isZero(in.Src[addend]) {
			in.Src[addend] = mir.Fixed(m.zeros, n)
		} else if in.Src[addend].IsVirtual() {
			for i := range n {
				out = m.enter(out, home+isa.Reg(i), m.f.RegOf(in.Src[addend], i))
			}
			in.Src[addend] = in.Dst[0]
		} else if m.f.Target.SeparatesAGPRs() {
			for i := 0; i < n && in.Src[addend].IsConstant(); i++ {
				out = append(out, write(home+isa.Reg(i), in.Src[addend]))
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
	return append(out, write(home, m.incoming(r)))
}

// fetch returns o with its words that live in AGPRs read into new VGPRs.
func (m *mover) fetch(out []mir.Inst, o mir.Operand) ([]mir.Inst, mir.Operand) {
	moved := false
	var buffer [32]mir.Reg
	regs := buffer[:0]
	for i := 0; o.IsVirtual() && i < int(o.N); i++ {
		r := m.f.RegOf(o, i)
		if m.homeOf(r) != 0 {
			out, r = m.fetchWord(out, r)
			moved = true
		}
		regs = append(regs, r)
	}
	if moved {
		o.Val = m.f.Tuple(regs...).Val
	}
	return out, o
}

// fetchWord reads r again for each use, unless fetched is kept: then VGPRs are not scarce.
func (m *mover) fetchWord(out []mir.Inst, r mir.Reg) ([]mir.Inst, mir.Reg) {
	if copied, ok := m.fetched[r]; ok {
		return out, copied
	}
	copied := m.f.NewReg(mir.VGPR)
	if m.fetched != nil {
		m.fetched[r] = copied
	}
	return append(out, read(copied, m.homeOf(r))), copied
}
