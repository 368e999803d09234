package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A fusion replaces outer(inner(a, b), c), where nothing else uses the inner
// result, by one instruction.
type fusion struct {
	inner, fused isa.Op
	// sources spells the fused instruction's sources: a, b, c or 0.
	sources string
	// side is the source of outer that inner must be, if outer does not commute.
	side uint8
}

// fusions is indexed by the outer operation. Earlier rows win.
var fusions = [isa.NumOps][]fusion{
	isa.V_ADD_NC_U32: {
		{inner: isa.V_MUL_U32_U24, fused: isa.V_MAD_U32_U24, sources: "abc"},
		{inner: isa.V_MUL_I32_I24, fused: isa.V_MAD_I32_I24, sources: "abc"},
		{inner: isa.V_LSHLREV_B32, fused: isa.V_LSHL_ADD_U32, sources: "bac"},
		{inner: isa.V_ADD_NC_U32, fused: isa.V_ADD3_U32, sources: "abc"},
		{inner: isa.V_XOR_B32, fused: isa.V_XAD_U32, sources: "abc"},
	},
	isa.V_LSHLREV_B32: {{inner: isa.V_ADD_NC_U32, fused: isa.V_ADD_LSHL_U32, sources: "abc", side: 1}},
	isa.V_OR_B32: {
		{inner: isa.V_LSHLREV_B32, fused: isa.V_LSHL_OR_B32, sources: "bac"},
		{inner: isa.V_AND_B32, fused: isa.V_AND_OR_B32, sources: "abc"},
		{inner: isa.V_OR_B32, fused: isa.V_OR3_B32, sources: "abc"},
		{inner: isa.V_NOT_B32, fused: isa.V_BFI_B32, sources: "ac1"},
	},
	isa.V_XOR_B32: {
		{inner: isa.V_XOR_B32, fused: isa.V_XOR3_B32, sources: "abc"},
		{inner: isa.V_NOT_B32, fused: isa.V_XNOR_B32, sources: "ac"},
	},
	isa.V_AND_B32: {{inner: isa.V_NOT_B32, fused: isa.V_BFI_B32, sources: "a0c"}},
	isa.V_NOT_B32: {{inner: isa.V_XOR_B32, fused: isa.V_XNOR_B32, sources: "ab"}},

	isa.V_MIN_I32: {{inner: isa.V_MIN_I32, fused: isa.V_MIN3_I32, sources: "abc"}, {inner: isa.V_MAX_I32, fused: isa.V_MAXMIN_I32, sources: "abc"}},
	isa.V_MAX_I32: {{inner: isa.V_MAX_I32, fused: isa.V_MAX3_I32, sources: "abc"}, {inner: isa.V_MIN_I32, fused: isa.V_MINMAX_I32, sources: "abc"}},
	isa.V_MIN_U32: {{inner: isa.V_MIN_U32, fused: isa.V_MIN3_U32, sources: "abc"}, {inner: isa.V_MAX_U32, fused: isa.V_MAXMIN_U32, sources: "abc"}},
	isa.V_MAX_U32: {{inner: isa.V_MAX_U32, fused: isa.V_MAX3_U32, sources: "abc"}, {inner: isa.V_MIN_U32, fused: isa.V_MINMAX_U32, sources: "abc"}},
	isa.V_MIN_F32: {{inner: isa.V_MIN_F32, fused: isa.V_MIN3_F32, sources: "abc"}},
	isa.V_MAX_F32: {{inner: isa.V_MAX_F32, fused: isa.V_MAX3_F32, sources: "abc"}},

	// These scalar pairs agree on SCC too: it tells whether the result is not zero.
	isa.S_AND_B32: {{inner: isa.S_NOT_B32, fused: isa.S_AND_NOT1_B32, sources: "ca"}},
	isa.S_AND_B64: {{inner: isa.S_NOT_B64, fused: isa.S_AND_NOT1_B64, sources: "ca"}},
	isa.S_OR_B32:  {{inner: isa.S_NOT_B32, fused: isa.S_OR_NOT1_B32, sources: "ca"}},
	isa.S_OR_B64:  {{inner: isa.S_NOT_B64, fused: isa.S_OR_NOT1_B64, sources: "ca"}},
	isa.S_XOR_B32: {{inner: isa.S_NOT_B32, fused: isa.S_XNOR_B32, sources: "ca"}},
	isa.S_XOR_B64: {{inner: isa.S_NOT_B64, fused: isa.S_XNOR_B64, sources: "ca"}},
	isa.S_NOT_B32: {
		{inner: isa.S_AND_B32, fused: isa.S_NAND_B32, sources: "ab"},
		{inner: isa.S_OR_B32, fused: isa.S_NOR_B32, sources: "ab"},
		{inner: isa.S_XOR_B32, fused: isa.S_XNOR_B32, sources: "ab"},
	},
	isa.S_NOT_B64: {
		{inner: isa.S_AND_B64, fused: isa.S_NAND_B64, sources: "ab"},
		{inner: isa.S_OR_B64, fused: isa.S_NOR_B64, sources: "ab"},
		{inner: isa.S_XOR_B64, fused: isa.S_XNOR_B64, sources: "ab"},
	},
}

// rewrites are the fusions that a row cannot describe. They are tried first.
var rewrites = [isa.NumOps]func(*Selector, *mir.Inst) bool{
	isa.V_XOR_B32:  (*Selector).fuseBitSelect,
	isa.S_ADD_I32:  (*Selector).fuseScalarShiftAdd,
	isa.V_MIN_F32:  (*Selector).fuseClampMin,
	isa.V_MED3_F32: (*Selector).fuseClampMedian,
}

func (s *Selector) combine() {
	for b := range s.m.Blocks {
		s.blockStart = s.starts[b]
		for i := s.starts[b]; i < s.starts[b+1]; i++ {
			in := &s.code[i]
			if in.Op == mir.Split && s.soleWriter(in.Src[0]) != nil {
				in.Extra = mir.SoleReader
			}
			if !s.live[i] || in.IsPseudo() || !isPlain(in) {
				continue
			}
			if in.Mem.Spaces == mir.LocalMemory {
				s.pairAccess(i)
				continue
			}
			if rewrite := rewrites[in.Op]; rewrite != nil && rewrite(s, in) {
				continue
			}
			for _, rule := range fusions[in.Op] {
				if s.fuse(in, rule, rule.side) || in.Op.Is(isa.Commutes) && s.fuse(in, rule, 1-rule.side) {
					break
				}
			}
		}
	}
}

func isPlain(in *mir.Inst) bool { return in.Neg|in.Abs == 0 && !in.Clamp && in.Extra == 0 }

// soleDef returns the soleWriter of o if it is op, without modifiers.
func (s *Selector) soleDef(o mir.Operand, op isa.Op) *mir.Inst {
	if in := s.soleWriter(o); in != nil && in.Op == op && isPlain(in) {
		return in
	}
	return nil
}

// soleWriter returns the instruction of this block that defines all of o, if
// nothing else uses it and its sources keep their values.
func (s *Selector) soleWriter(o mir.Operand) *mir.Inst {
	if o.Kind != mir.Virtual {
		return nil
	}
	first := s.m.RegOf(o, 0)
	def := s.defs[first] - 1
	if def < s.blockStart || s.uses[first] != 1 {
		return nil
	}
	in := &s.code[def]
	if in.Dst[0].N != o.N || s.isVariable(o) || s.isVariable(in.Src[0]) || s.isVariable(in.Src[1]) || s.isVariable(in.Src[2]) {
		return nil
	}
	for i := range int(o.N) {
		if r := s.m.RegOf(o, i); s.uses[r] != 1 || r != s.m.RegOf(in.Dst[0], i) {
			return nil
		}
	}
	return in
}

func (s *Selector) isVariable(o mir.Operand) bool {
	return o.Kind == mir.Physical && o.At != isa.Exec || o.IsVirtual() && s.m.Regs[s.m.RegOf(o, 0)].Mutable
}

func (s *Selector) fuse(outer *mir.Inst, rule fusion, side uint8) bool {
	inner := s.soleDef(outer.Src[side], rule.inner)
	if inner == nil {
		return false
	}
	var src mir.Sources
	for i, name := range []byte(rule.sources) {
		switch name {
		case 'a', 'b':
			src[i] = inner.Src[name-'a']
		case 'c':
			src[i] = outer.Src[1-side]
		case '0':
			src[i] = zero
		case '1':
			src[i] = ones
		}
	}
	return s.replace(outer, rule.fused, src, inner)
}

// replace turns in into op and drops the instructions that it takes in,
// unless op would need moves for its sources.
func (s *Selector) replace(in *mir.Inst, op isa.Op, src mir.Sources, absorbed ...*mir.Inst) bool {
	fused := *in
	fused.Op, fused.Src = op, src
	if !s.t.Supports(op) || s.misplaced(&fused) != 0 {
		return false
	}
	*in = fused
	for _, inner := range absorbed {
		s.live[s.defs[s.m.RegOf(inner.Dst[0], 0)]-1] = false
	}
	return true
}

// fuseBitSelect matches ((a ^ b) & mask) ^ b, which takes a's bits under the mask.
func (s *Selector) fuseBitSelect(in *mir.Inst) bool {
	for side := range 8 {
		and, b := s.soleDef(in.Src[side&1], isa.V_AND_B32), in.Src[1-side&1]
		if and == nil {
			continue
		}
		xor, mask := s.soleDef(and.Src[side>>1&1], isa.V_XOR_B32), and.Src[1-side>>1&1]
		if xor != nil && xor.Src[side>>2] == b && s.replace(in, isa.V_BFI_B32, mir.Sources{mask, xor.Src[1-side>>2], b}, and, xor) {
			return true
		}
	}
	return false
}

var scalarShiftAdds = [...]isa.Op{1: isa.S_LSHL1_ADD_U32, isa.S_LSHL2_ADD_U32, isa.S_LSHL3_ADD_U32, isa.S_LSHL4_ADD_U32}

func (s *Selector) fuseScalarShiftAdd(in *mir.Inst) bool {
	for side := range 2 {
		shift := s.soleDef(in.Src[side], isa.S_LSHL_B32)
		if shift != nil && shift.Src[1].IsConstant() && shift.Src[1].Val-1 < 4 {
			return s.replace(in, scalarShiftAdds[shift.Src[1].Val], mir.Sources{shift.Src[0], in.Src[1-side]}, shift)
		}
	}
	return false
}
