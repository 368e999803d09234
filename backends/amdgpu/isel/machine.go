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
	switch {
	case op.Is(isa.ToLDS):
		s.loadIntoLDS(v, in, op, mods)
		return
	case op.Format().IsFlat() || op.Format() == isa.TENSOR:
		s.directAccess(v, in, op, mods)
		return
	case in.Has(ir.Invariant) && s.scalarBufferLoad(v, op, mods):
		return
	}
	var src mir.Sources
	for i, arg := range s.f.Args(v)[2:] {
		src[i] = s.machineSource(op, i, arg, &mods)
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
		if len(words) == 1 && info.Class&isa.MaySGPR != 0 && info.Type.Bits() == 32 {
			return defined(words[0])
		}
		return s.inBank(mir.VGPR, words...)
	case len(words) > 1 || !words[0].IsConstant():
		return s.inBank(mir.SGPR, words...)
	case !s.t.Has(feature.RestrictedSOffset), op.Is(isa.Prefetch) && i == 2:
		return words[0]
	case words[0] == zero:
		return mir.Fixed(isa.Null, 1)
	}
	return s.inBank(mir.SGPR, words...)
}
