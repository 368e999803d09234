// Package tighten holds the peephole passes that follow register allocation:
// instruction shrinking, removal of redundant moves, greedy VOPD pairing within a
// window, and the S_CLAUSE and S_DELAY_ALU hints.
package tighten

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Shrink changes in, which is not yet described, to an operation with a shorter
// encoding if its operands allow one.
func Shrink(a isa.Arch, in *listing.Inst) {
	switch in.Op {
	case isa.V_FMA_F32:
		if in.Mods == (isa.Mods{}) && !accumulate(a, &in.Inst, isa.V_FMAC_F32) {
			embedConstant(a, &in.Inst)
		}
	case isa.V_FMA_F64:
		if in.Mods == (isa.Mods{}) {
			accumulate(a, &in.Inst, isa.V_FMAC_F64)
		}
	case isa.S_MOV_B32:
		if k, ok := immediate(isa.S_MOVK_I32, in.Src[0]); ok {
			in.Op, in.Src[0], in.Offset = isa.S_MOVK_I32, isa.Operand{}, k
		}
	case isa.S_ADD_I32:
		updateInPlace(&in.Inst, isa.S_ADDK_I32)
	case isa.S_MUL_I32:
		updateInPlace(&in.Inst, isa.S_MULK_I32)
	default:
		if in.Op.Format() == isa.SOPC {
			compareImmediate(a, &in.Inst)
		}
	}
}

func isVGPR(o isa.Operand) bool { return o.Kind == isa.Register && o.Reg.IsVGPR() }

func isLiteral(o isa.Operand, t isa.Type) bool {
	return o.Kind == isa.Constant && !isa.IsInline(o.Bits, t)
}

func accumulate(a isa.Arch, in *isa.Inst, op isa.Op) bool {
	if !op.On(a.Gen) || in.Src[2] != in.Dst[0] || !isVGPR(in.Src[0]) && !isVGPR(in.Src[1]) {
		return false
	}
	in.Op, in.Src[2] = op, isa.Operand{}
	return true
}

func embedConstant(a isa.Arch, in *isa.Inst) {
	short := *in
	x, y := &short.Src[0], &short.Src[1]
	switch {
	case isLiteral(in.Src[2], isa.F32):
		if short.Op = isa.V_FMAAK_F32; !isVGPR(*y) {
			*x, *y = *y, *x
		}
	case isLiteral(*y, isa.F32):
		short.Op = isa.V_FMAMK_F32
	case isLiteral(*x, isa.F32):
		short.Op, *x, *y = isa.V_FMAMK_F32, *y, *x
	default:
		return
	}
	if _, err := isa.Size(a, &short); err == nil {
		*in = short
	}
}

// immediate returns the Offset with which op stands for the literal o.
func immediate(op isa.Op, o isa.Operand) (int32, bool) {
	k := int32(o.Bits)
	if op.Is(isa.SignedImm) {
		return k, isLiteral(o, isa.B32) && k == int32(int16(k))
	}
	return k, isLiteral(o, isa.B32) && k == int32(uint16(k))
}

func updateInPlace(in *isa.Inst, op isa.Op) {
	for i := range 2 {
		if k, ok := immediate(op, in.Src[i]); ok && in.Src[1-i] == in.Dst[0] {
			in.Op, in.Src, in.Offset = op, [isa.MaxSources]isa.Operand{}, k
		}
	}
}

var compares = [...]struct{ long, short isa.Op }{
	{isa.S_CMP_EQ_I32, isa.S_CMPK_EQ_I32}, {isa.S_CMP_EQ_I32, isa.S_CMPK_EQ_U32},
	{isa.S_CMP_EQ_U32, isa.S_CMPK_EQ_I32}, {isa.S_CMP_EQ_U32, isa.S_CMPK_EQ_U32},
	{isa.S_CMP_LG_I32, isa.S_CMPK_LG_I32}, {isa.S_CMP_LG_I32, isa.S_CMPK_LG_U32},
	{isa.S_CMP_LG_U32, isa.S_CMPK_LG_I32}, {isa.S_CMP_LG_U32, isa.S_CMPK_LG_U32},
	{isa.S_CMP_GT_I32, isa.S_CMPK_GT_I32}, {isa.S_CMP_GT_U32, isa.S_CMPK_GT_U32},
	{isa.S_CMP_GE_I32, isa.S_CMPK_GE_I32}, {isa.S_CMP_GE_U32, isa.S_CMPK_GE_U32},
	{isa.S_CMP_LT_I32, isa.S_CMPK_LT_I32}, {isa.S_CMP_LT_U32, isa.S_CMPK_LT_U32},
	{isa.S_CMP_LE_I32, isa.S_CMPK_LE_I32}, {isa.S_CMP_LE_U32, isa.S_CMPK_LE_U32},
}

func compareImmediate(a isa.Arch, in *isa.Inst) {
	if in.Src[0].Kind != isa.Register || in.Src[0].Reg > isa.ExecHi {
		return
	}
	for _, row := range compares {
		if row.long != in.Op || !row.short.On(a.Gen) {
			continue
		}
		if k, ok := immediate(row.short, in.Src[1]); ok {
			in.Op, in.Src[1], in.Offset = row.short, isa.Operand{}, k
			return
		}
	}
}
