package isel

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An instruction can fetch an operand from another lane (DPP) or, before GFX11, from
// a part of a register (SDWA), and so needs no instruction before it to do that:
//
//	t = v_mov_b32 x row_shr:1;  r = v_add_f32 t, y        r = v_add_f32 x, y row_shr:1
//	t = v_lshrrev_b32 16, x;    r = v_cvt_f32_f16 t       r = v_cvt_f32_f16 x src0_sel:WORD_1

func (cb *combiner) foldOperands() {
	for b := range cb.m.Blocks {
		cb.blockStart, cb.blockEnd = cb.starts[b], cb.starts[b+1]
		for i := cb.blockStart; i < cb.blockEnd; i++ {
			in := &cb.code[i]
			if !cb.live[i] || in.IsPseudo() || in.Extra != 0 {
				continue
			}
			flags := in.Op.FlagsOn(cb.t.Gen)
			if flags&(isa.HasDPP|isa.HasSDWA) == 0 || !cb.isSimple(in) {
				continue
			}
			if flags&isa.HasDPP != 0 && len(cb.m.Mods) > 1 && (cb.foldDPP(in, 0) || in.Op.Is(isa.Commutes) && cb.foldDPP(in, 1)) {
				continue
			}
			if flags&isa.HasSDWA != 0 {
				cb.foldSDWA(in)
			}
		}
	}
}

// isSimple reports whether in makes one virtual VGPR of one or two words, and does nothing else.
func (cb *combiner) isSimple(in *mir.Inst) bool {
	info, format := in.Op.Info(), in.Op.FormatOn(cb.t.Gen)
	return (format == isa.VOP1 || format == isa.VOP2) && info.NumDst == 1 && info.NumSrc <= 2 && in.Op != isa.V_MOV_B32 &&
		!in.Op.Is(isa.Tied|isa.ReadsVCC|isa.ReadsM0|isa.WritesSrc) && !in.Clamp && in.OpSel == 0 && in.Src[mir.Hidden] == none &&
		cb.isVGPR(in.Dst[0]) && info.Src[0].Regs(false) == 1 && info.Src[1].Regs(false) <= 1
}

func (cb *combiner) isVGPR(o mir.Operand) bool {
	return o.Kind == mir.Virtual && o.N == 1 && cb.isVector(o)
}

// foldDPP takes in the move that makes source i, if that writes every lane.
func (cb *combiner) foldDPP(in *mir.Inst, i int) bool {
	move, other := cb.soleWriter(in.Src[i]), in.Src[1-i]
	if move == nil || move.Op != isa.V_MOV_B32 || move.Extra == 0 || !cb.isVGPR(move.Src[0]) || other != none && !cb.isVGPR(other) {
		return false
	}
	dpp := cb.m.Mods[move.Extra].DPP
	if dpp.Kind == isa.DPP16 {
		// A lane without a source reads zero under BoundCtrl, and else keeps its old value.
		if dpp.BoundCtrl = dpp.BoundCtrl || cb.holdsZero(move.Src[mir.Hidden]); !dpp.BoundCtrl || dpp.RowMask&dpp.BankMask != 15 {
			return false
		}
	}
	// Hardware has been seen to move the other operand of a reversed operation.
	if dpp.Kind == isa.NoDPP || in.Op.Is(isa.Trans) || strings.Contains(in.Op.Info().Name, "rev_") || cb.changesExec(in.Src[i], in) {
		return false
	}
	folded := *in
	if folded.Src[0], folded.Src[1] = move.Src[0], other; i == 1 {
		folded.Neg, folded.Abs = in.Neg>>1|in.Neg&1<<1, in.Abs>>1|in.Abs&1<<1
	}
	return cb.modify(in, folded, isa.Mods{DPP: dpp})
}

func (cb *combiner) holdsZero(w word) bool {
	if w.Kind != mir.Virtual || cb.isVariable(w) || cb.defs[w.Val] <= 0 {
		return false
	}
	def := &cb.code[cb.defs[w.Val]-1]
	return (def.Op == mir.Copy || def.Op == isa.V_MOV_B32 && isPlain(def)) && def.Src[0] == zero
}

// changesExec reports whether other lanes may be on at the reader than where w is made. Far apart, it says so unseen.
func (cb *combiner) changesExec(w word, reader *mir.Inst) bool {
	const reach = 256
	for i, end := cb.defs[w.Val], cb.defs[w.Val]+reach; i < end; i++ {
		switch in := &cb.code[i]; {
		case in == reader:
			return false
		case in.Op == mir.Asm || cb.m.Flags(in)&isa.WritesExec != 0 || in.Dst[0].Kind == mir.Physical && in.Dst[0].At >= isa.Exec:
			return true
		}
	}
	return true
}

func (cb *combiner) foldSDWA(in *mir.Inst) {
	folded, sdwa := *in, isa.SDWA{Dst: isa.Dword}
	for i, o := range in.Src[:in.Op.Info().NumSrc] {
		whole, part, signed := cb.partOf(o)
		switch {
		case part != isa.Dword && (!signed || !in.Op.Info().Src[i].Mods): // a float's modifiers have the place of sext
			folded.Src[i], sdwa.Src[i], sdwa.On = whole, part, true
			sdwa.Sext |= uint8(index(signed)) << i
		case o.Kind == mir.Virtual, o.Kind == mir.Constant && o.Val <= 64:
			sdwa.Src[i] = isa.Dword
		default:
			return
		}
	}
	if sdwa.On {
		cb.modify(in, folded, isa.Mods{SDWA: sdwa})
	}
}

// parts has the lowest bit and the width of what SDWA can select.
var parts = [][2]uint32{isa.Byte0: {0, 8}, isa.Byte1: {8, 8}, isa.Byte2: {16, 8}, isa.Byte3: {24, 8}, isa.Word0: {0, 16}, isa.Word1: {16, 16}}

// partOf says of which VGPR w is a byte or a half, if it is made for one reader. Else the part is Dword.
func (cb *combiner) partOf(w word) (whole word, part isa.Sel, signed bool) {
	in := cb.soleWriter(w)
	if in == nil || !isPlain(in) {
		return w, isa.Dword, false
	}
	var field [2]uint32
	switch a, b, c := in.Src[0], in.Src[1], in.Src[2]; {
	case (in.Op == isa.V_LSHRREV_B32 || in.Op == isa.V_ASHRREV_I32) && a.Kind == mir.Constant:
		whole, field = b, [2]uint32{a.Val, 32 - a.Val}
	case (in.Op == isa.V_BFE_U32 || in.Op == isa.V_BFE_I32) && b.Kind == mir.Constant && c.Kind == mir.Constant:
		whole, field = a, [2]uint32{b.Val, c.Val}
	case in.Op == isa.V_AND_B32 && b == imm(0xff):
		whole, field = a, parts[isa.Byte0]
	case in.Op == isa.V_AND_B32 && b == imm(0xffff):
		whole, field = a, parts[isa.Word0]
	}
	if i := slices.Index(parts, field); i >= 0 && cb.isVGPR(whole) {
		return whole, isa.Sel(i), in.Op == isa.V_ASHRREV_I32 || in.Op == isa.V_BFE_I32
	}
	return w, isa.Dword, false
}

// modify turns in into folded with the modifiers, if that has an encoding as short as they allow.
func (cb *combiner) modify(in *mir.Inst, folded mir.Inst, mods isa.Mods) bool {
	trial := isa.Inst{Op: in.Op, Mods: mods}
	trial.Neg, trial.Abs, trial.Dst[0] = folded.Neg, folded.Abs, isa.R(isa.V0, 1)
	for i, o := range folded.Src[:in.Op.Info().NumSrc] {
		switch {
		case o.IsConstant():
			trial.Src[i] = isa.C(uint64(o.Val))
		case cb.isVector(o):
			trial.Src[i] = isa.R(isa.V0+255, 1) // which the short forms of 16-bit operations cannot name on GFX11
		default:
			trial.Src[i] = isa.R(isa.S0, 1)
		}
	}
	if size, err := isa.Size(cb.t.Arch(), &trial); err != nil || size > 8 {
		return false
	}
	cb.retain(folded.Src[:]...)
	for _, o := range in.Src {
		cb.release(o)
	}
	folded.Extra = cb.m.AddMods(mods)
	*in = folded
	return true
}
