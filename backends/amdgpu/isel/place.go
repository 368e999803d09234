package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A placer legalises operands: it copies each source that its instruction cannot
// read, for its bank or the limits on literals and the constant bus.
type placer struct {
	*liveness
	constants *constantPool
	rebasings []rebasing // in the order of the code
	scc       mir.Inst   // the compare whose result SCC still holds
}

// finish drops dead code, puts each source where its instruction can read it,
// and hands the blocks their instructions.
func (pl *placer) finish() {
	selected := pl.code
	pl.code = dense.Emptied[mir.Inst](nil, len(selected)+len(selected)/8)
	from := int32(0)
	for b := range pl.m.Blocks {
		pl.copies.forget(len(pl.code))
		pl.scc.Op = isa.Invalid
		for to := pl.starts[b+1]; from < to; from++ {
			if in := &selected[from]; pl.live[from] && !pl.repeatsCompare(in) {
				pl.constants.defineShared(ir.Block(b), in, from == to-1)
				pl.place(in)
			}
			if len(pl.rebasings) > 0 && pl.rebasings[0].after == from {
				pl.code, pl.rebasings = append(pl.code, pl.rebasings[0].add), pl.rebasings[1:]
			}
		}
		pl.starts[b] = int32(len(pl.code)) // now its end
	}
	pl.m.SetCode(pl.code, pl.starts)
	pl.code = selected
	for b := range pl.m.Blocks {
		block := &pl.m.Blocks[b]
		block.Phis = slices.DeleteFunc(block.Phis, func(phi mir.Phi) bool { return pl.uses[phi.Dst] == 0 })
	}
}

// repeatsCompare reports whether in would leave SCC as it is.
func (pl *placer) repeatsCompare(in *mir.Inst) bool {
	switch {
	case in.Op == pl.scc.Op && in.Src == pl.scc.Src && !pl.isVariable(in.Src[0]) && !pl.isVariable(in.Src[1]):
		return true
	case !in.IsPseudo() && in.Op.Format() == isa.SOPC:
		pl.scc = *in
	case pl.m.Flags(in)&isa.WritesSCC != 0:
		pl.scc.Op = isa.Invalid
	}
	return false
}

func (pl *placer) place(in *mir.Inst) {
	if in.Op == isa.V_ALIGNBIT_B32 || in.Op == isa.V_ALIGNBYTE_B32 {
		if count := &in.Src[2]; count.Kind == mir.Constant {
			count.Val &= 31 // the rest is ignored, and may not fit the operand
		}
	}
	for !in.IsPseudo() {
		wrong := pl.misplaced(in)
		if wrong == 0 {
			break
		}
		pl.pos = in.Pos
		pl.move(in, wrong-1)
	}
	pl.code = append(dense.Roomy(pl.code), *in)
}

// move gives source i of in a register that is nearer to what it needs.
func (pl *placer) move(in *mir.Inst, i int) {
	o, info := in.Src[i], &in.Op.Info().Src[i]
	var buffer [32]word
	words := buffer[:0]
	for j := range max(int(o.N), info.Regs(pl.t.Wave64), 1) {
		if o.IsConstant() {
			words = append(words, imm(pl.m.Bits(o)>>(32*j)))
		} else {
			words = append(words, pl.m.Part(o, j, 1))
		}
	}
	if info.Class&isa.MaySGPR != 0 && (o.IsConstant() || info.Class&isa.MayVGPR == 0) {
		// A constant is cheapest in an SGPR, if the constant bus has room for it.
		if !o.IsConstant() || info.Class&isa.MayVGPR == 0 || pl.busHasRoom(in, i) {
			in.Src[i] = pl.inBank(mir.SGPR, words...)
			return
		}
	}
	in.Src[i] = pl.inBank(mir.VGPR, words...)
}

func (e *emitter) busHasRoom(in *mir.Inst, i int) bool {
	trial := *in
	trial.Src[i] = mir.Fixed(isa.S0, 1)
	return e.misplaced(&trial) == 0
}

// misplaced returns one more than the index of a source that the instruction
// cannot read as it is, or zero.
func (e *emitter) misplaced(in *mir.Inst) int {
	info := in.Op.Info()
	isVALU := info.Format.IsVALU()
	var bus [3]mir.Operand
	onBus, victim, literal := 0, 0, none
	for i, o := range in.Src[:info.NumSrc] {
		class := info.Src[i].Class
		switch {
		case o.Kind == mir.Absent:
			continue
		case e.isVector(o):
			if class&isa.MayVGPR == 0 {
				return i + 1
			}
			continue
		case !o.IsConstant():
			if class&isa.MaySGPR == 0 {
				return i + 1
			}
		case class&isa.MayInline != 0 && e.isInline(e.m.Bits(o), info.Src[i].Type):
			continue
		case !e.takesLiteral(in, i) || literal != none && (literal != o || o.Kind == mir.Wide):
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
	if onBus > 1 && onBus > e.t.Gen.ConstantBusLimit(in.Op) {
		if victim == 0 {
			return slices.Index(in.Src[:], literal) + 1
		}
		return victim
	}
	return 0
}

// isInline leaves out the floats that package hazards will turn into literals.
func (e *emitter) isInline(bits uint64, t isa.Type) bool {
	if (t == isa.BF16 || t == isa.PkBF16) && e.t.Has(feature.BFloatConstantFault) && !isa.IsInline(bits, isa.B16) {
		return false
	}
	return isa.IsInline(bits, e.constantType(t))
}

func (e *emitter) constantType(t isa.Type) isa.Type {
	switch {
	case t != isa.Mask:
		return t
	case e.t.Wave64:
		return isa.B64
	}
	return isa.B32
}

func (e *emitter) takesLiteral(in *mir.Inst, i int) bool {
	info := in.Op.Info()
	isWide := !isa.FitsLiteral(e.m.Bits(in.Src[i]), e.constantType(info.Src[i].Type))
	switch {
	case info.Src[i].Class&isa.MayLiteral == 0 || isWide && !e.t.Has(feature.Literal64):
		return false
	case !info.Format.IsVALU() || e.t.Gen.HasVOP3Literal() && !isWide || info.Src[i].Class == isa.MayLiteral:
		return true
	case !isPlain(in) || info.NumDst > 1:
		return false
	}
	// Only a short encoding has room, in its first source.
	switch in.Op.FormatOn(e.t.Gen) {
	case isa.VOP1:
		return true
	case isa.VOP2:
		return info.NumSrc == 2 && e.isVector(in.Src[1-i]) && (i == 0 || e.t.Supports(info.Twin))
	}
	return false
}
