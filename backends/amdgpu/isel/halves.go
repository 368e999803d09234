package isel

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// lowBitsOf returns a value whose word has the same low n bits as v's, looking
// through an extension that nothing else needs.
func (s *Selector) lowBitsOf(v ir.Value, n int) ir.Value {
	op := s.f.Op(v)
	if s.f.Type(v) != ir.I32 || !s.onlyUse(v, op) {
		return v
	}
	switch op {
	case ir.OpZExt, ir.OpSExt:
		if x := s.f.Arg(v, 0); s.f.Type(x).Bits() >= max(n, 8) {
			return x
		}
	case ir.OpAnd:
		if mask, ok := s.f.Uint(s.f.Arg(v, 1)); ok && ir.Mask(n)&^mask == 0 {
			return s.f.Arg(v, 0)
		}
	case ir.OpAShr:
		shift, by := s.f.Arg(v, 0), s.f.Arg(v, 1)
		if c, ok := s.f.Uint(by); ok && c <= uint64(32-n) && s.onlyUse(shift, ir.OpShl) && s.f.Arg(shift, 1) == by {
			return s.f.Arg(shift, 0)
		}
	}
	return v
}

// joinHalves matches low & 0xffff | high << 16, which one permutation does.
func (s *Selector) joinHalves(low, high ir.Value) (word, bool) {
	if s.f.Type(low) != ir.I32 || !s.onlyUse(high, ir.OpShl) || s.word(s.f.Arg(high, 1)) != imm(16) || !s.fitsUnsigned(low, 16) {
		return none, false
	}
	whole := s.lowBitsOf(low, 16)
	if whole == low || s.f.Op(whole) == ir.OpLoad && s.f.Type(whole) != ir.I32 || !s.isVector(s.word(whole)) {
		return none, false // a shift and an or, fused, will do
	}
	const lowHalves = 0x05040100
	return s.op(isa.V_PERM_B32, s.word(s.lowBitsOf(s.f.Arg(high, 0), 16)), s.word(whole), imm(lowHalves)), true
}
