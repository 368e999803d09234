package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// machine emits an instruction that legalisation has already chosen.
func (s *Selector) machine(v ir.Value, in *ir.Inst) {
	op, mods := isa.Op(s.constant(v, 0)), s.Mods[s.constant(v, 1)]
	if op.Format() == isa.SOPP {
		s.inOrder(op, mods.Offset, none)
		return
	}
	var src [4]mir.Operand
	for i, arg := range s.f.Args(v)[2:] {
		if i < int(op.Info().NumSrc) {
			src[i] = s.machineSource(op, i, arg, &mods)
		} else {
			src[mir.Hidden] = s.inBank(mir.VGPR, s.wordsOf(arg)...) // what the result starts out as
		}
	}
	result := none
	if in.Type != ir.Void && (s.values[v].uses > 0 || !op.Is(isa.Atomic)) {
		result = s.m.NewTuple(mir.VGPR, s.numWords(in.Type))
	}
	inst := s.emit(op, result, src[:]...)
	inst.Extra = s.m.AddMods(mods)
	if op.Is(isa.Load | isa.Store | isa.Atomic) {
		inst.Mem = s.describe(in, target.Global)
	}
	s.setResult(v, result)
}

func (s *Selector) machineSource(op isa.Op, i int, arg ir.Value, mods *isa.Mods) mir.Operand {
	if i == 0 && (op == isa.BUFFER_STORE_B8 || op == isa.BUFFER_STORE_B16) {
		arg = s.lowBitsOf(arg, 8<<index(op == isa.BUFFER_STORE_B16))
	}
	info, words := &op.Info().Src[i], s.wordsOf(arg)
	switch {
	case info.Type == isa.Addr && op.Format() == isa.MUBUF && !mods.OffEn && !mods.IdxEn:
		return none
	case info.Class&isa.MayVGPR != 0:
		// Each dot product has its own way to widen an inline constant to a pair.
		isPair := info.Type == isa.PkF16 || info.Type == isa.PkBF16
		if len(words) == 1 && info.Class&isa.MaySGPR != 0 && info.Type.Bits() == 32 && (!isPair || !words[0].IsConstant()) {
			return defined(words[0])
		}
		return s.inBank(mir.VGPR, words...)
	case len(words) > 1 || !words[0].IsConstant():
		return s.inBank(mir.SGPR, words...)
	case !s.t.Has(feature.RestrictedSOffset):
		return words[0]
	case words[0] == zero:
		return mir.Fixed(isa.Null, 1)
	}
	return s.inBank(mir.SGPR, words...)
}

// dotProducts lists the instructions for each intrinsic, the preferred first.
// The mixed-sign forms mark their signed operands in Neg.
var dotProducts = [ir.NumIntrinsics][2]isa.Op{
	ir.AMDFdot2:  {isa.V_DOT2_F32_F16},
	ir.AMDSdot2:  {isa.V_DOT2_I32_I16},
	ir.AMDUdot2:  {isa.V_DOT2_U32_U16},
	ir.AMDSdot4:  {isa.V_DOT4_I32_I8, isa.V_DOT4_I32_IU8},
	ir.AMDUdot4:  {isa.V_DOT4_U32_U8},
	ir.AMDSdot8:  {isa.V_DOT8_I32_I4, isa.V_DOT8_I32_IU4},
	ir.AMDUdot8:  {isa.V_DOT8_U32_U4},
	ir.AMDSudot4: {isa.V_DOT4_I32_IU8},
	ir.AMDSudot8: {isa.V_DOT8_I32_IU4},
}

func (s *Selector) dotProduct(v ir.Value, ops [2]isa.Op) {
	op, args, signed := ops[0], s.f.Args(v), uint8(0)
	a, b, rest := args[0], args[1], 2
	switch {
	case len(args) == 6: // each vector follows its signedness
		a, b, rest = args[1], args[3], 4
		signed = uint8(s.constant(v, 0) | s.constant(v, 2)<<1)
	case !s.t.Supports(op) && ops[1] != isa.Invalid:
		op, signed = ops[1], 0b11
	}
	s.set(v, s.op(op, s.word(a), s.word(b), s.word(args[rest])))
	dot := s.last()
	dot.Neg, dot.OpSelHi, dot.Clamp = signed, 0b111, s.constant(v, rest+1) != 0
}
