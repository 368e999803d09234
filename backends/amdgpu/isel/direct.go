package isel

import (
	"slices"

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

// directAccess selects a flat, global or tensor instruction that legalisation has chosen.
func (s *Selector) directAccess(v ir.Value, in *ir.Inst, op isa.Op, mods isa.Mods) {
	var src mir.Sources
	args, space, result := s.f.Args(v)[2:], target.Global, none
	if op.Format() == isa.TENSOR {
		src = s.tensorDescriptor(args)
	} else {
		space = s.f.Type(args[0]).Space()
		var at address
		if op.Is(isa.Async) { // its offset moves both of its addresses
			at = s.memory.globalAddressFrom(args[0], int64(mods.Offset), op)
		} else {
			at = s.memory.addressOf(args[0], op)
		}
		base := int(op.Info().NumSrc) - 1
		if src[0], src[base], mods.Offset = at.index, at.base, at.offset; base == 2 {
			src[1] = s.inBank(mir.VGPR, s.wordsOf(args[1])...)
		}
	}
	if op.Is(isa.ReadsM0) {
		src[mir.M0Source] = s.inBank(mir.SGPR, s.word(args[len(args)-1]))
	}
	if in.Type != ir.Void {
		result = s.m.NewTuple(mir.VGPR, s.numWords(in.Type))
	}
	access := s.emit(op, result, src[:]...)
	access.Offset, access.Extra = mods.Offset, s.m.AddMods(isa.Mods{Cache: mods.Cache})
	if !op.Is(isa.Prefetch) {
		access.Mem = s.describe(in, space)
	}
	if op.Is(isa.Async) {
		access.Mem.Spaces |= mir.LocalMemory
	}
	s.setResult(v, result)
}

// tensorDescriptor leaves out the last two groups if they are zeros.
func (s *Selector) tensorDescriptor(groups []ir.Value) (src mir.Sources) {
	if !slices.ContainsFunc(slices.Concat(s.wordsOf(groups[2]), s.wordsOf(groups[3])), func(w word) bool { return defined(w) != zero }) {
		groups = groups[:2]
	}
	for i, group := range groups {
		src[i] = s.inBank(mir.SGPR, s.wordsOf(group)...)
	}
	return src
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
