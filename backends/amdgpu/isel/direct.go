package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// This file has the memory intrinsics that no load or store of the IR stands for.

// loadIntoLDS selects a load that passes the VGPRs by. Its offset moves both of
// its addresses, so no constant can be folded into it.
func (s *Selector) loadIntoLDS(v ir.Value, in *ir.Inst, op isa.Op, mods isa.Mods) {
	var src mir.Sources
	args := s.f.Args(v)[2:]
	if op.Format() == isa.GLOBAL {
		at := s.memory.globalAddressFrom(args[0], int64(mods.Offset), op)
		src[0], src[1] = at.index, at.base
	} else {
		for i, arg := range args[:op.Info().NumSrc] {
			src[i] = s.machineSource(op, i, arg, &mods)
		}
	}
	src[mir.M0Source] = s.inBank(mir.SGPR, s.word(args[len(args)-1]))
	load := s.emit(op, none, src[:]...)
	load.Extra, load.Mem = s.m.AddMods(mods), s.describe(in, target.Global)
	load.Mem.Spaces |= mir.LocalMemory
}

func (s *Selector) transposingLoad(v ir.Value, in *ir.Inst) {
	op, p := intrinsic.Of(in.Intrinsic()).Ops[0], s.f.Arg(v, 0)
	mem := s.describe(in, s.f.Type(p).Space())
	s.setResult(v, s.memory.vectorLoad(op, s.numWords(in.Type), s.memory.addressOf(p, op), mem))
}

var scalarBufferLoads = assoc.List[isa.Op, isa.Op]{
	{isa.BUFFER_LOAD_B32, isa.S_BUFFER_LOAD_B32}, {isa.BUFFER_LOAD_B64, isa.S_BUFFER_LOAD_B64},
	{isa.BUFFER_LOAD_B96, isa.S_BUFFER_LOAD_B96}, {isa.BUFFER_LOAD_B128, isa.S_BUFFER_LOAD_B128},
}

// scalarBufferLoad moves a part of an s.buffer.load to the scalar unit, and reports whether it could.
func (s *Selector) scalarBufferLoad(v ir.Value, vector isa.Op, mods isa.Mods) bool {
	op, offset := scalarBufferLoads.Get(vector), none
	if mods.OffEn {
		offset = s.word(s.f.Arg(v, 2))
	}
	if !s.t.Supports(op) || mods.Cache != 0 || mods.Offset%4 != 0 || mods.OffEn && s.isVector(offset) {
		return false
	}
	if mods.OffEn {
		offset = s.inBank(mir.SGPR, offset)
	}
	result := s.m.NewTuple(mir.SGPR, s.numWords(s.f.Type(v)))
	load := s.emit(op, result, s.inBank(mir.SGPR, s.wordsOf(s.f.Arg(v, 3))...), offset)
	load.Offset, load.Mem = mods.Offset, mir.Mem{Spaces: mir.GlobalMemory, Flags: mir.Invariant}
	s.setResult(v, result)
	return true
}
