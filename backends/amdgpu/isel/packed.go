package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// packed selects an operation on both 16-bit halves of its i32 arguments.
func (s *Selector) packed(v ir.Value, in *ir.Inst) {
	row, args := intrinsic.Of(in.Intrinsic()), s.f.Args(v)
	var src [3]mir.Operand
	var neg, lows, highs uint8
	for i, arg := range args {
		i = row.Roles[i].Index()
		if row.Ops[0].Info().Src[i].Mods && s.f.Op(arg) == ir.OpXor && s.word(s.f.Arg(arg, 1)) == imm(0x80008000) {
			arg, neg = s.f.Arg(arg, 0), neg|1<<i
		}
		w, low, high := s.packedSource(arg)
		src[i], lows, highs = w, lows|low<<i, highs|high<<i
	}
	s.set(v, s.op(row.Ops[0], src[:len(args)]...))
	s.modify(isa.Mods{Neg: neg, NegHi: neg, OpSel: lows, OpSelHi: highs, Clamp: row.Clamp})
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
