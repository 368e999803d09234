package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// movesStack reports whether the stack pointer must be set past the frame.
func (a *Allocator) movesStack() bool {
	frame := &a.f.Frame
	return frame.HasCalls || frame.Dynamic || frame.Base == mir.Fixed(target.FramePointer, 1)
}

// sgprsToSave returns the caller's SGPRs that the function overwrites.
func (a *Allocator) sgprsToSave() (saved regSet) {
	if a.isKernel() {
		return saved
	}
	saved = a.touched
	saved.add(a.spare, 2) // a long branch may yet take it
	saved = saved.without(callClobbers(isa.S0, a.size))
	saved.remove(stackPointer)
	if a.movesStack() {
		saved.put(framePointer)
	}
	return saved
}

// addFrameCode adds the prologue, and an epilogue before each Return. The
// saved VGPRs lie at the end of the frame, and the saved SGPRs in lanes.
func (a *Allocator) addFrameCode() {
	f := a.f
	a.out, a.pos = a.out[:0], 0
	if a.isKernel() {
		if a.movesStack() {
			a.touched.put(stackPointer)
			f.Frame.Size = alignStack(f.Frame.Size)
			a.emit(isa.S_MOV_B32, a.physical(stackPointer, 1), mir.Imm(uint32(f.Frame.Size)))
			a.insertOutput(&f.Blocks[0], 0)
		}
		return
	}
	saved := a.namedVGPRs.without(callClobbers(isa.V0, maxRegs))
	for _, r := range a.laneVGPRs {
		saved.remove(reg(r - isa.V0))
	}
	area := (f.Frame.Size + 3) &^ 3
	f.Frame.Size = alignStack(area + 4*(saved.count()+len(a.laneVGPRs)))
	a.touched = a.touched.or(a.savedSGPRs)
	a.touched.put(stackPointer)
	sp, fp := a.physical(stackPointer, 1), a.physical(framePointer, 1)

	a.accessSavedVGPRs(store, saved, area)
	a.accessSavedSGPRs(store)
	if a.movesStack() {
		a.emit(isa.S_MOV_B32, fp, sp)
		a.addToStackPointer(f.Frame.Size)
	}
	a.insertOutput(&f.Blocks[0], 0)

	a.out = a.out[:0]
	if a.movesStack() {
		a.emit(isa.S_MOV_B32, sp, fp)
	}
	a.accessSavedSGPRs(load)
	a.accessSavedVGPRs(load, saved, area)
	for i := range f.Blocks {
		if b := &f.Blocks[i]; b.Terminator().Op == mir.Return {
			a.insertOutput(b, len(b.Insts)-1)
		}
	}
}

func alignStack(size int) int { return (size + target.StackAlign - 1) &^ (target.StackAlign - 1) }

func (a *Allocator) insertOutput(b *mir.Block, index int) {
	if len(a.out) > 0 {
		b.Insts = slices.Concat(b.Insts[:index], a.out, b.Insts[index:])
	}
}

func (a *Allocator) addToStackPointer(bytes int) {
	if sp := a.physical(stackPointer, 1); bytes != 0 {
		a.emit(isa.S_ADD_I32, sp, sp, mir.Imm(uint32(bytes)))
	}
}

func (a *Allocator) accessSavedSGPRs(kind stepKind) {
	slot := a.slots
	for r := range a.savedSGPRs.all {
		a.accessLane(kind, r, slot)
		slot++
	}
}

// accessSavedVGPRs stores or loads the area at that offset from the stack pointer.
func (a *Allocator) accessSavedVGPRs(kind stepKind, saved regSet, offset int) {
	size, sp := 4*(saved.count()+len(a.laneVGPRs)), a.physical(stackPointer, 1)
	if size == 0 {
		return
	}
	detour := 0
	if offset+size > a.scratchReach() {
		detour, offset = offset, 0
	}
	a.addToStackPointer(detour)
	for r := saved.first(); r != nowhere; r = saved.first() {
		n := reg(0)
		for ; n < 4 && r+n < maxRegs && saved.has(r+n) && (n == 0 || r%2 == 0 || !a.alignsVGPRs()); n++ {
			saved.remove(r + n)
		}
		a.accessScratch(kind, mir.Fixed(isa.V0+isa.Reg(r), int(n)), sp, offset)
		offset += 4 * int(n)
	}
	if len(a.laneVGPRs) > 0 {
		a.accessLaneVGPRs(kind, offset)
	}
	a.addToStackPointer(-detour)
}

// accessLaneVGPRs moves every lane: v_writelane ignores EXEC, and the caller owns the inactive lanes of every VGPR.
func (a *Allocator) accessLaneVGPRs(kind stepKind, offset int) {
	f := a.f
	accessAll := func() {
		for i, r := range a.laneVGPRs {
			a.accessScratch(kind, mir.Fixed(r, 1), a.physical(stackPointer, 1), offset+4*i)
		}
	}
	if a.savedSGPRs.has(a.spare) { // it is the caller's here, so EXEC has nowhere to go
		for range 2 {
			accessAll()
			a.emit(f.ForMask(mir.MaskNot), f.Exec(), f.Exec())
		}
		return
	}
	mask := a.physical(a.spare, uint8(f.Target.MaskRegs()))
	a.touched.add(a.spare, mask.N)
	a.emit(f.ForMask(mir.SaveExecOr), mask, f.Imm64(^uint64(0)>>(64-f.Target.WaveSize())))
	accessAll()
	a.emit(moveOp(mir.SGPR, mask.N), f.Exec(), mask)
}
