package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A combiner is the peephole optimiser on machine SSA: it fuses an instruction
// with the one that makes its operand, and pairs LDS accesses.
type combiner struct {
	*liveness
	blockStart, blockEnd int32        // in code, of the block in hand
	neighbours           []neighbours // by register, in the factors of matrix products
}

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
		{inner: isa.V_MUL_LO_U32, fused: isa.V_MAD_U32, sources: "abc"},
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
var rewrites = [isa.NumOps]func(*combiner, *mir.Inst) bool{
	isa.V_OR_B32:       (*combiner).fuseBytes,
	isa.V_PERM_B32:     (*combiner).fuseBytes,
	isa.S_CBRANCH_SCC1: (*combiner).compareVariables,
	isa.V_XOR_B32:      (*combiner).fuseBitSelect,
	isa.S_ADD_I32:      (*combiner).fuseScalarShiftAdd,
	isa.V_MIN_F32:      (*combiner).fuseClampMin,
	isa.V_FMA_F64:      (*combiner).embedDouble,
	isa.V_MED3_F32:     (*combiner).fuseClampMedian,
}

func (cb *combiner) combine() {
	for b := range cb.m.Blocks {
		cb.blockStart, cb.blockEnd = cb.starts[b], cb.starts[b+1]
		for i := cb.starts[b]; i < cb.starts[b+1]; i++ {
			in := &cb.code[i]
			if in.Op == mir.Split && cb.soleWriter(in.Src[0]) != nil {
				in.Extra = mir.SoleReader
			}
			if !cb.live[i] || in.IsPseudo() {
				continue
			}
			if highStores[in.Op] != isa.Invalid {
				cb.storeHighHalf(in)
			} else if in.Op == isa.V_FMA_F32 {
				cb.fuseExtensions(in)
			}
			if !isPlain(in) {
				continue
			}
			if rewrite := rewrites[in.Op]; rewrite != nil && rewrite(cb, in) {
				continue
			}
			for _, rule := range fusions[in.Op] {
				if cb.fuse(in, rule, rule.side) || in.Op.Is(isa.Commutes) && cb.fuse(in, rule, 1-rule.side) {
					break
				}
			}
		}
	}
	cb.foldOperands()
}

func isPlain(in *mir.Inst) bool { return in.Neg|in.Abs == 0 && !in.Clamp && in.Extra == 0 }

// soleDef returns the soleWriter of o if it is op, without modifiers.
func (cb *combiner) soleDef(o mir.Operand, op isa.Op) *mir.Inst {
	if in := cb.soleWriter(o); in != nil && in.Op == op && isPlain(in) {
		return in
	}
	return nil
}

// soleWriter returns the instruction of this block that defines all of o, if
// nothing else uses it and its sources keep their values.
func (cb *combiner) soleWriter(o mir.Operand) *mir.Inst {
	if o.Kind != mir.Virtual {
		return nil
	}
	first := cb.m.RegOf(o, 0)
	def := cb.defs[first] - 1
	if def < cb.blockStart || cb.uses[first] != 1 {
		return nil
	}
	in := &cb.code[def]
	if in.Dst[0].N != o.N || cb.isVariable(o) || cb.isVariable(in.Src[0]) || cb.isVariable(in.Src[1]) || cb.isVariable(in.Src[2]) {
		return nil
	}
	for i := range int(o.N) {
		if r := cb.m.RegOf(o, i); cb.uses[r] != 1 || r != cb.m.RegOf(in.Dst[0], i) {
			return nil
		}
	}
	return in
}

func (cb *combiner) fuse(outer *mir.Inst, rule fusion, side uint8) bool {
	inner := cb.soleDef(outer.Src[side], rule.inner)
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
	return cb.replace(outer, rule.fused, src, inner)
}

// replace turns in into op and drops the instructions that it takes in,
// unless op would need moves for its sources.
func (cb *combiner) replace(in *mir.Inst, op isa.Op, src mir.Sources, absorbed ...*mir.Inst) bool {
	if !cb.encodes(in, op, src) {
		return false
	}
	in.Op, in.Src = op, src
	for _, inner := range absorbed {
		cb.live[cb.defs[cb.m.RegOf(inner.Dst[0], 0)]-1] = false
	}
	return true
}

// encodes reports whether in, as op on src, needs no moves but that of a constant to an SGPR.
func (cb *combiner) encodes(in *mir.Inst, op isa.Op, src mir.Sources) bool {
	fused := *in
	fused.Op, fused.Src = op, src
	wrong := cb.misplaced(&fused)
	return cb.t.Supports(op) && (wrong == 0 || op.Format().IsVALU() && src[wrong-1].IsConstant() && cb.busHasRoom(&fused, wrong-1))
}

// rewrite is replace for sources that others may read too. What it leaves unused is dropped.
func (cb *combiner) rewrite(in *mir.Inst, op isa.Op, src mir.Sources) bool {
	if !cb.encodes(in, op, src) {
		return false
	}
	cb.retain(src[:]...)
	for _, o := range in.Src {
		cb.release(o)
	}
	in.Op, in.Src = op, src
	return true
}

// compareVariables has the compare before a branch read the variables that were
// just assigned, so that a loop's counter can be coalesced with its next value.
func (cb *combiner) compareVariables(*mir.Inst) bool {
	compare := &cb.code[max(cb.blockEnd-2, cb.blockStart)]
	if compare.IsPseudo() || compare.Op.Format() != isa.SOPC {
		return false
	}
	var assigned []mir.Operand
	for i := cb.blockEnd - 3; i >= cb.blockStart && (cb.code[i].Op == mir.Copy || !cb.live[i]); i-- {
		move := &cb.code[i]
		if !cb.live[i] || !cb.isVariable(move.Dst[0]) || slices.Contains(assigned, move.Dst[0]) {
			continue
		}
		assigned = append(assigned, move.Dst[0])
		if slot := slices.Index(compare.Src[:2], move.Src[0]); slot >= 0 && move.Src[0].Kind == mir.Virtual && !cb.isVariable(move.Src[0]) {
			compare.Src[slot] = move.Dst[0]
		}
	}
	return true
}

// fuseBitSelect matches ((a ^ b) & mask) ^ b, which takes a's bits under the mask.
func (cb *combiner) fuseBitSelect(in *mir.Inst) bool {
	for side := range 8 {
		and, b := cb.soleDef(in.Src[side&1], isa.V_AND_B32), in.Src[1-side&1]
		if and == nil {
			continue
		}
		xor, mask := cb.soleDef(and.Src[side>>1&1], isa.V_XOR_B32), and.Src[1-side>>1&1]
		if xor != nil && xor.Src[side>>2] == b && cb.replace(in, isa.V_BFI_B32, mir.Sources{mask, xor.Src[1-side>>2], b}, and, xor) {
			return true
		}
	}
	return false
}

var scalarShiftAdds = [...]isa.Op{1: isa.S_LSHL1_ADD_U32, isa.S_LSHL2_ADD_U32, isa.S_LSHL3_ADD_U32, isa.S_LSHL4_ADD_U32}

func (cb *combiner) fuseScalarShiftAdd(in *mir.Inst) bool {
	for side := range 2 {
		shift := cb.soleDef(in.Src[side], isa.S_LSHL_B32)
		if shift != nil && shift.Src[1].IsConstant() && shift.Src[1].Val-1 < 4 {
			return cb.replace(in, scalarShiftAdds[shift.Src[1].Val], mir.Sources{shift.Src[0], in.Src[1-side]}, shift)
		}
	}
	return false
}

// embedDouble gives a multiply-add the form that holds its constant, if that has 64 bits.
func (cb *combiner) embedDouble(in *mir.Inst) bool {
	isWide := func(o mir.Operand) bool { return o.IsConstant() && !isa.FitsLiteral(cb.m.Bits(o), isa.F64) }
	x, y, z := in.Src[0], in.Src[1], in.Src[2]
	if isWide(x) || isWide(z) && !cb.isVector(y) {
		x, y = y, x
	}
	op := [2]isa.Op{isa.V_FMAMK_F64, isa.V_FMAAK_F64}[index(isWide(z))]
	return isWide(y) != isWide(z) && !x.IsConstant() && cb.replace(in, op, mir.Sources{x, y, z})
}
