package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// packedOps work on both 16-bit halves of their i32 arguments.
var packedOps = [ir.NumIntrinsics]struct {
	op              isa.Op
	reversed, clamp bool
}{
	ir.PackedFAdd:    {op: isa.V_PK_ADD_F16},
	ir.PackedFMul:    {op: isa.V_PK_MUL_F16},
	ir.PackedFMA:     {op: isa.V_PK_FMA_F16},
	ir.PackedFMin:    {op: isa.V_PK_MIN_F16},
	ir.PackedFMax:    {op: isa.V_PK_MAX_F16},
	ir.PackedAdd:     {op: isa.V_PK_ADD_U16},
	ir.PackedSub:     {op: isa.V_PK_SUB_U16},
	ir.PackedMul:     {op: isa.V_PK_MUL_LO_U16},
	ir.PackedShl:     {op: isa.V_PK_LSHLREV_B16, reversed: true},
	ir.PackedLShr:    {op: isa.V_PK_LSHRREV_B16, reversed: true},
	ir.PackedAShr:    {op: isa.V_PK_ASHRREV_I16, reversed: true},
	ir.PackedSMin:    {op: isa.V_PK_MIN_I16},
	ir.PackedSMax:    {op: isa.V_PK_MAX_I16},
	ir.PackedUMin:    {op: isa.V_PK_MIN_U16},
	ir.PackedUMax:    {op: isa.V_PK_MAX_U16},
	ir.PackedSAddSat: {op: isa.V_PK_ADD_I16, clamp: true},
	ir.PackedUAddSat: {op: isa.V_PK_ADD_U16, clamp: true},
	ir.PackedSSubSat: {op: isa.V_PK_SUB_I16, clamp: true},
	ir.PackedUSubSat: {op: isa.V_PK_SUB_U16, clamp: true},
}

func (s *Selector) packed(v ir.Value, id ir.Intrinsic, args []ir.Value) {
	row := &packedOps[id]
	var src [3]mir.Operand
	var neg, lows, highs uint8
	for i, arg := range args {
		if row.reversed {
			i = 1 - i
		}
		if row.op.Info().Src[i].Mods && s.f.Op(arg) == ir.OpXor && s.word(s.f.Arg(arg, 1)) == imm(0x80008000) {
			arg, neg = s.f.Arg(arg, 0), neg|1<<i
		}
		w, low, high := s.packedSource(arg)
		src[i], lows, highs = w, lows|low<<i, highs|high<<i
	}
	s.set(v, s.op(row.op, src[:len(args)]...))
	in := s.last()
	in.Neg, in.NegHi, in.OpSel, in.OpSelHi, in.Clamp = neg, neg, lows, highs, row.clamp
}

// packedSource returns a word, and which of its halves are the two lanes of v.
func (s *Selector) packedSource(v ir.Value) (w word, low, high uint8) {
	if w = s.word(v); w.IsConstant() && w.Val>>16 == w.Val&0xffff {
		return imm(w.Val & 0xffff), 0, 0 // which may be an inline constant
	}
	if s.f.Inst(v).Intrinsic() != ir.AMDPerm || s.f.Arg(v, 0) != s.f.Arg(v, 1) {
		return w, 0, 1
	}
	// The selector must take a whole half for each lane, from either operand.
	const halfBits, wholeHalves = 0x06060606, 0x01000100
	selector, ok := s.f.Uint(s.f.Arg(v, 2))
	if !ok || selector&^halfBits != wholeHalves || (selector^selector>>8)&0x00020002 != 0 {
		return w, 0, 1
	}
	return s.word(s.f.Arg(v, 0)), uint8(selector >> 1 & 1), uint8(selector >> 17 & 1)
}
