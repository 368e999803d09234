package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// finish drops dead code, puts each source where its instruction can read it,
// and hands the blocks their instructions.
func (s *Selector) finish() {
	selected := s.code
	s.code, s.spare = dense.Emptied(s.spare, len(selected)+len(selected)/8), selected
	from := int32(0)
	for b := range s.m.Blocks {
		s.copies.forget(len(s.code))
		s.scc.Op = isa.Invalid
		for to := s.starts[b+1]; from < to; from++ {
			if in := &selected[from]; s.live[from] && !s.repeatsCompare(in) {
				s.defineShared(ir.Block(b), in, from == to-1)
				s.place(in)
			}
		}
		s.starts[b] = int32(len(s.code)) // now its end
	}
	start := int32(0)
	for b := range s.m.Blocks {
		block, end := &s.m.Blocks[b], s.starts[b]
		block.Insts, start = s.code[start:end:end], end
		block.Phis = slices.DeleteFunc(block.Phis, func(phi mir.Phi) bool { return s.uses[phi.Dst] == 0 })
	}
}

// repeatsCompare reports whether in would leave SCC as it is.
func (s *Selector) repeatsCompare(in *mir.Inst) bool {
	switch {
	case in.Op == s.scc.Op && in.Src == s.scc.Src:
		return true
	case !in.IsPseudo() && in.Op.Format() == isa.SOPC:
		s.scc = *in
	case s.m.Flags(in)&isa.WritesSCC != 0:
		s.scc.Op = isa.Invalid
	}
	return false
}

func (s *Selector) place(in *mir.Inst) {
	if in.Op == isa.V_ALIGNBIT_B32 || in.Op == isa.V_ALIGNBYTE_B32 {
		if count := &in.Src[2]; count.Kind == mir.Constant {
			count.Val &= 31 // the rest is ignored, and may not fit the operand
		}
	}
	for !in.IsPseudo() {
		wrong := s.misplaced(in)
		if wrong == 0 {
			break
		}
		s.pos = in.Pos
		s.move(in, wrong-1)
	}
	s.code = append(dense.Roomy(s.code), *in)
}

// move gives source i of in a register that is nearer to what it needs.
func (s *Selector) move(in *mir.Inst, i int) {
	o, info := in.Src[i], &in.Op.Info().Src[i]
	var buffer [32]word
	words := buffer[:0]
	for j := range max(int(o.N), info.Regs(s.t.Wave64), 1) {
		if o.IsConstant() {
			words = append(words, imm(s.m.Bits(o)>>(32*j)))
		} else {
			words = append(words, s.m.Part(o, j, 1))
		}
	}
	if info.Class&isa.MaySGPR != 0 && (o.IsConstant() || info.Class&isa.MayVGPR == 0) {
		// A constant is cheapest in an SGPR, if the constant bus has room for it.
		if !o.IsConstant() || info.Class&isa.MayVGPR == 0 || s.busHasRoom(in, i) {
			in.Src[i] = s.inBank(mir.SGPR, words...)
			return
		}
	}
	in.Src[i] = s.inBank(mir.VGPR, words...)
}

func (s *Selector) busHasRoom(in *mir.Inst, i int) bool {
	trial := *in
	trial.Src[i] = mir.Fixed(isa.S0, 1)
	return s.misplaced(&trial) == 0
}

// misplaced returns one more than the index of a source that the instruction
// cannot read as it is, or zero.
func (s *Selector) misplaced(in *mir.Inst) int {
	info := in.Op.Info()
	isVALU := info.Format.IsVALU()
	var bus [3]mir.Operand
	onBus, victim, literal := 0, 0, none
	for i, o := range in.Src[:info.NumSrc] {
		class := info.Src[i].Class
		switch {
		case o.Kind == mir.Absent:
			continue
		case s.isVector(o):
			if class&isa.MayVGPR == 0 {
				return i + 1
			}
			continue
		case !o.IsConstant():
			if class&isa.MaySGPR == 0 {
				return i + 1
			}
		case class&isa.MayInline != 0 && isa.IsInline(s.m.Bits(o), s.constantType(info.Src[i].Type)):
			continue
		case !s.takesLiteral(in, i) || literal != none && (literal != o || o.Kind == mir.Wide):
			return i + 1
		default:
			literal = o
		}
		if isVALU && !slices.Contains(bus[:onBus], o) {
			bus[onBus] = o
			onBus++
		}
		if class&isa.MayVGPR != 0 && (victim == 0 || !in.Src[victim-1].IsConstant()) {
			victim = i + 1
		}
	}
	if info.Flags&isa.ReadsVCC != 0 {
		onBus++
	}
	if onBus > 1 && onBus > s.t.Gen.ConstantBusLimit(in.Op) {
		if victim == 0 {
			return slices.Index(in.Src[:], literal) + 1
		}
		return victim
	}
	return 0
}

func (s *Selector) constantType(t isa.Type) isa.Type {
	switch {
	case t != isa.Mask:
		return t
	case s.t.Wave64:
		return isa.B64
	}
	return isa.B32
}

func (s *Selector) takesLiteral(in *mir.Inst, i int) bool {
	info := in.Op.Info()
	switch {
	case info.Src[i].Class&isa.MayLiteral == 0 || !isa.FitsLiteral(s.m.Bits(in.Src[i]), s.constantType(info.Src[i].Type)):
		return false
	case !info.Format.IsVALU() || s.t.Gen.HasVOP3Literal():
		return true
	case !isPlain(in) || info.NumDst > 1:
		return false
	}
	// Only a short encoding has room, in its first source.
	switch in.Op.FormatOn(s.t.Gen) {
	case isa.VOP1:
		return true
	case isa.VOP2:
		return info.NumSrc == 2 && s.isVector(in.Src[1-i]) && (i == 0 || s.t.Supports(info.Twin))
	}
	return false
}
