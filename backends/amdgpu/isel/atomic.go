package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

type atomicOp struct{ global, flat, local, localReturning isa.Op }

// atomicOps holds each operation on 32 and on 64 bits.
var atomicOps = [ir.NumRMWs][2]atomicOp{
	ir.RMWXchg: {
		{isa.GLOBAL_ATOMIC_SWAP_B32, isa.FLAT_ATOMIC_SWAP_B32, isa.DS_STOREXCHG_RTN_B32, isa.DS_STOREXCHG_RTN_B32},
		{isa.GLOBAL_ATOMIC_SWAP_B64, isa.FLAT_ATOMIC_SWAP_B64, isa.DS_STOREXCHG_RTN_B64, isa.DS_STOREXCHG_RTN_B64},
	},
	ir.RMWAdd: {
		{isa.GLOBAL_ATOMIC_ADD_U32, isa.FLAT_ATOMIC_ADD_U32, isa.DS_ADD_U32, isa.DS_ADD_RTN_U32},
		{isa.GLOBAL_ATOMIC_ADD_U64, isa.FLAT_ATOMIC_ADD_U64, isa.DS_ADD_U64, isa.DS_ADD_RTN_U64},
	},
	ir.RMWSub: {
		{isa.GLOBAL_ATOMIC_SUB_U32, isa.FLAT_ATOMIC_SUB_U32, isa.DS_SUB_U32, isa.DS_SUB_RTN_U32},
		{isa.GLOBAL_ATOMIC_SUB_U64, isa.FLAT_ATOMIC_SUB_U64, isa.DS_SUB_U64, isa.DS_SUB_RTN_U64},
	},
	ir.RMWAnd: {
		{isa.GLOBAL_ATOMIC_AND_B32, isa.FLAT_ATOMIC_AND_B32, isa.DS_AND_B32, isa.DS_AND_RTN_B32},
		{isa.GLOBAL_ATOMIC_AND_B64, isa.FLAT_ATOMIC_AND_B64, isa.DS_AND_B64, isa.DS_AND_RTN_B64},
	},
	ir.RMWOr: {
		{isa.GLOBAL_ATOMIC_OR_B32, isa.FLAT_ATOMIC_OR_B32, isa.DS_OR_B32, isa.DS_OR_RTN_B32},
		{isa.GLOBAL_ATOMIC_OR_B64, isa.FLAT_ATOMIC_OR_B64, isa.DS_OR_B64, isa.DS_OR_RTN_B64},
	},
	ir.RMWXor: {
		{isa.GLOBAL_ATOMIC_XOR_B32, isa.FLAT_ATOMIC_XOR_B32, isa.DS_XOR_B32, isa.DS_XOR_RTN_B32},
		{isa.GLOBAL_ATOMIC_XOR_B64, isa.FLAT_ATOMIC_XOR_B64, isa.DS_XOR_B64, isa.DS_XOR_RTN_B64},
	},
	ir.RMWMax: {
		{isa.GLOBAL_ATOMIC_MAX_I32, isa.FLAT_ATOMIC_MAX_I32, isa.DS_MAX_I32, isa.DS_MAX_RTN_I32},
		{isa.GLOBAL_ATOMIC_MAX_I64, isa.FLAT_ATOMIC_MAX_I64, isa.DS_MAX_I64, isa.DS_MAX_RTN_I64},
	},
	ir.RMWMin: {
		{isa.GLOBAL_ATOMIC_MIN_I32, isa.FLAT_ATOMIC_MIN_I32, isa.DS_MIN_I32, isa.DS_MIN_RTN_I32},
		{isa.GLOBAL_ATOMIC_MIN_I64, isa.FLAT_ATOMIC_MIN_I64, isa.DS_MIN_I64, isa.DS_MIN_RTN_I64},
	},
	ir.RMWUMax: {
		{isa.GLOBAL_ATOMIC_MAX_U32, isa.FLAT_ATOMIC_MAX_U32, isa.DS_MAX_U32, isa.DS_MAX_RTN_U32},
		{isa.GLOBAL_ATOMIC_MAX_U64, isa.FLAT_ATOMIC_MAX_U64, isa.DS_MAX_U64, isa.DS_MAX_RTN_U64},
	},
	ir.RMWUMin: {
		{isa.GLOBAL_ATOMIC_MIN_U32, isa.FLAT_ATOMIC_MIN_U32, isa.DS_MIN_U32, isa.DS_MIN_RTN_U32},
		{isa.GLOBAL_ATOMIC_MIN_U64, isa.FLAT_ATOMIC_MIN_U64, isa.DS_MIN_U64, isa.DS_MIN_RTN_U64},
	},
	ir.RMWFAdd: {
		{isa.GLOBAL_ATOMIC_ADD_F32, isa.FLAT_ATOMIC_ADD_F32, isa.DS_ADD_F32, isa.DS_ADD_RTN_F32},
		{isa.GLOBAL_ATOMIC_ADD_F64, isa.FLAT_ATOMIC_ADD_F64, isa.DS_ADD_F64, isa.DS_ADD_RTN_F64},
	},
	ir.RMWFMax: {
		{isa.GLOBAL_ATOMIC_MAX_F32, isa.FLAT_ATOMIC_MAX_F32, isa.DS_MAX_F32, isa.DS_MAX_RTN_F32},
		{isa.GLOBAL_ATOMIC_MAX_F64, isa.FLAT_ATOMIC_MAX_F64, isa.DS_MAX_F64, isa.DS_MAX_RTN_F64},
	},
	ir.RMWFMin: {
		{isa.GLOBAL_ATOMIC_MIN_F32, isa.FLAT_ATOMIC_MIN_F32, isa.DS_MIN_F32, isa.DS_MIN_RTN_F32},
		{isa.GLOBAL_ATOMIC_MIN_F64, isa.FLAT_ATOMIC_MIN_F64, isa.DS_MIN_F64, isa.DS_MIN_RTN_F64},
	},
	ir.RMWUIncWrap: {
		{isa.GLOBAL_ATOMIC_INC_U32, isa.FLAT_ATOMIC_INC_U32, isa.DS_INC_U32, isa.DS_INC_RTN_U32},
		{isa.GLOBAL_ATOMIC_INC_U64, isa.FLAT_ATOMIC_INC_U64, isa.DS_INC_U64, isa.DS_INC_RTN_U64},
	},
	ir.RMWUDecWrap: {
		{isa.GLOBAL_ATOMIC_DEC_U32, isa.FLAT_ATOMIC_DEC_U32, isa.DS_DEC_U32, isa.DS_DEC_RTN_U32},
		{isa.GLOBAL_ATOMIC_DEC_U64, isa.FLAT_ATOMIC_DEC_U64, isa.DS_DEC_U64, isa.DS_DEC_RTN_U64},
	},
	ir.RMWUSubCond: {
		{isa.GLOBAL_ATOMIC_COND_SUB_U32, isa.FLAT_ATOMIC_COND_SUB_U32, isa.DS_COND_SUB_U32, isa.DS_COND_SUB_RTN_U32},
	},
	ir.RMWUSubSat: {
		{isa.GLOBAL_ATOMIC_CSUB_U32, isa.FLAT_ATOMIC_SUB_CLAMP_U32, isa.DS_SUB_CLAMP_U32, isa.DS_SUB_CLAMP_RTN_U32},
	},
}

var compareAndSwap = [2]atomicOp{
	{isa.GLOBAL_ATOMIC_CMPSWAP_B32, isa.FLAT_ATOMIC_CMPSWAP_B32, isa.DS_CMPSTORE_B32, isa.DS_CMPSTORE_RTN_B32},
	{isa.GLOBAL_ATOMIC_CMPSWAP_B64, isa.FLAT_ATOMIC_CMPSWAP_B64, isa.DS_CMPSTORE_B64, isa.DS_CMPSTORE_RTN_B64},
}

// packedAdds add two halves, and two bfloats. Legal IR has that type in Aux.
var packedAdds = [2]atomicOp{
	{isa.GLOBAL_ATOMIC_PK_ADD_F16, isa.FLAT_ATOMIC_PK_ADD_F16, isa.DS_PK_ADD_F16, isa.DS_PK_ADD_RTN_F16},
	{isa.GLOBAL_ATOMIC_PK_ADD_BF16, isa.FLAT_ATOMIC_PK_ADD_BF16, isa.DS_PK_ADD_BF16, isa.DS_PK_ADD_RTN_BF16},
}

func (s *Selector) atomic(v ir.Value, in *ir.Inst) {
	args := s.f.Args(v)
	data := s.wordsOf(args[len(args)-1])
	n, space := len(data), s.f.Type(args[0]).Space()
	if s.f.Module.BitsOf(in.Type) != 32*n || n > 2 || in.Type.IsVector() || space == target.Private {
		s.unsupported()
		return
	}
	mem, ops := s.describe(in, space), atomicOps[in.RMW()][n-1]
	var expected []word
	if in.Op == ir.OpCmpXchg {
		ops, expected = compareAndSwap[n-1], s.wordsOf(args[1])
		mem.Order = in.Order.Join(ir.Ordering(in.Aux))
	} else if in.RMW() == ir.RMWFAdd && in.Type == ir.I32 {
		ops = packedAdds[index(in.AuxType() == ir.BF16)]
	}
	returns := s.values[v].uses > 0 || mem.Order.Acquires() && space == target.Local
	op := accessOps{global: ops.global, flat: ops.flat, local: ops.local}.in(space)
	if space == target.Local && returns {
		op = ops.localReturning
	}
	if op == isa.Invalid {
		s.unsupported()
		return
	}
	var sources [2]mir.Operand
	if space != target.Local {
		var both [4]word
		sources[0] = s.inBank(mir.VGPR, append(append(both[:0], data...), expected...)...)
	} else if sources[0] = s.inBank(mir.VGPR, data...); expected != nil {
		sources[1] = s.inBank(mir.VGPR, expected...)
	}
	old := none
	if returns || op == ops.localReturning || op == isa.GLOBAL_ATOMIC_CSUB_U32 {
		old = s.m.NewTuple(mir.VGPR, n)
	}
	s.memory.access(op, old, s.memory.addressOf(args[0], op), sources[0], sources[1]).Mem = mem
	if s.setResult(v, old); old == none {
		s.words = append(s.words, none, none)
	}
}

func (s *Selector) fence(_ ir.Value, in *ir.Inst) {
	var spaces mir.Spaces
	if in.Has(ir.FenceLocal) {
		spaces |= mir.LocalMemory
	}
	if in.Has(ir.FenceGlobal) {
		spaces |= mir.GlobalMemory
	}
	if spaces == 0 {
		spaces = mir.AnyMemory
	}
	s.emit(mir.Fence, none).Mem = mir.Mem{Spaces: spaces, Order: in.Order, Scope: in.Scope}
}
