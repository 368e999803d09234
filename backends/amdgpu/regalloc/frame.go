package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// movesStack reports whether the stack pointer must be set past the frame.
func (rw *rewriter) movesStack() bool {
	frame := &rw.f.Frame
	return frame.HasCalls || frame.Dynamic || frame.Base == mir.Fixed(target.FramePointer, 1)
}

// sgprsToSave returns the caller's SGPRs that the function overwrites.
func (rw *rewriter) sgprsToSave() (saved regSet) {
	if rw.isKernel() {
		return saved
	}
	saved = rw.touched
	saved.add(rw.spare, 2) // a long branch may yet take it
	saved = saved.without(callClobbers(isa.S0, rw.size))
	saved.remove(stackPointer)
	if rw.movesStack() {
		saved.put(framePointer)
	}
	return saved
}

// addFrameCode adds the prologue, and an epilogue before each Return. The
// saved VGPRs lie at the end of the frame, and the saved SGPRs in lanes.
func (rw *rewriter) addFrameCode() {
	f := rw.f
	rw.out, rw.pos = rw.out[:0], 0
	if rw.isKernel() {
		if rw.movesStack() {
			rw.touched.put(stackPointer)
			f.Frame.Size = alignStack(f.Frame.Size)
			rw.emit(isa.S_MOV_B32, rw.physical(stackPointer, 1), mir.Imm(uint32(f.Frame.Size)))
			rw.insertOutput(&f.Blocks[0], 0)
		}
		return
	}
	saved := rw.namedVGPRs.without(callClobbers(isa.V0, reg(rw.namedVGPRs.end())))
	// These follow the lane VGPRs, so that no slot lies in them.
	for i := range isa.Reg(f.Frame.WholeWave.N) {
		rw.laneVGPRs = append(rw.laneVGPRs, f.Frame.WholeWave.At+i)
	}
	for _, r := range rw.laneVGPRs {
		saved.remove(reg(r - isa.V0))
	}
	area := (f.Frame.Size + 3) &^ 3
	f.Frame.Size = alignStack(area + 4*(saved.count()+len(rw.laneVGPRs)))
	rw.touched = rw.touched.or(rw.savedSGPRs)
	rw.touched.put(stackPointer)
	sp, fp := rw.physical(stackPointer, 1), rw.physical(framePointer, 1)

	rw.accessSavedVGPRs(store, saved, area)
	rw.accessSavedSGPRs(store)
	if rw.movesStack() {
		rw.emit(isa.S_MOV_B32, fp, sp)
		rw.addToStackPointer(f.Frame.Size)
	}
	rw.insertOutput(&f.Blocks[0], 0)

	rw.out = rw.out[:0]
	if rw.movesStack() {
		rw.emit(isa.S_MOV_B32, sp, fp)
	}
	rw.accessSavedSGPRs(load)
	rw.accessSavedVGPRs(load, saved, area)
	for i := range f.Blocks {
		if b := &f.Blocks[i]; b.Terminator().Op == mir.Return {
			rw.insertOutput(b, len(b.Insts)-1)
		}
	}
}

func alignStack(size int) int { return (size + target.StackAlign - 1) &^ (target.StackAlign - 1) }

func (rw *rewriter) insertOutput(b *mir.Block, index int) {
	if len(rw.out) > 0 {
		b.Insts = slices.Concat(b.Insts[:index], rw.out, b.Insts[index:])
	}
}

func (rw *rewriter) addToStackPointer(bytes int) {
	if sp := rw.physical(stackPointer, 1); bytes != 0 {
		rw.emit(isa.S_ADD_I32, sp, sp, mir.Imm(uint32(bytes)))
	}
}

func (rw *rewriter) accessSavedSGPRs(kind stepKind) {
	slot := rw.slots
	for r := range rw.savedSGPRs.all {
		rw.accessLane(kind, r, slot)
		slot++
	}
}

// accessSavedVGPRs stores or loads the area at that offset from the stack pointer.
func (rw *rewriter) accessSavedVGPRs(kind stepKind, saved regSet, offset int) {
	size, sp := 4*(saved.count()+len(rw.laneVGPRs)), rw.physical(stackPointer, 1)
	if size == 0 {
		return
	}
	detour := 0
	if offset+size > rw.scratchReach() {
		detour, offset = offset, 0
	}
	rw.addToStackPointer(detour)
	for r := saved.first(); r != nowhere; r = saved.first() {
		n := reg(0)
		for ; n < 4 && r+n < maxRegs && saved.has(r+n) && (n == 0 || r%2 == 0 || !rw.alignsVGPRs()); n++ {
			saved.remove(r + n)
		}
		rw.accessScratch(kind, mir.Fixed(isa.V0+isa.Reg(r), int(n)), sp, offset)
		offset += 4 * int(n)
	}
	if len(rw.laneVGPRs) > 0 {
		rw.accessLaneVGPRs(kind, offset)
	}
	rw.addToStackPointer(-detour)
}

// accessLaneVGPRs moves every lane: v_writelane ignores EXEC, and the caller owns the inactive lanes of every VGPR.
func (rw *rewriter) accessLaneVGPRs(kind stepKind, offset int) {
	f := rw.f
	accessAll := func() {
		for i, r := range rw.laneVGPRs {
			rw.accessScratch(kind, mir.Fixed(r, 1), rw.physical(stackPointer, 1), offset+4*i)
		}
	}
	if rw.savedSGPRs.has(rw.spare) { // it is the caller's here, so EXEC has nowhere to go
		for range 2 {
			accessAll()
			rw.emit(f.ForMask(mir.MaskNot), f.Exec(), f.Exec())
		}
		return
	}
	mask := rw.physical(rw.spare, uint8(f.Target.MaskRegs()))
	rw.touched.add(rw.spare, mask.N)
	rw.emit(f.ForMask(mir.SaveExecOr), mask, f.Imm64(^uint64(0)>>(64-f.Target.WaveSize())))
	accessAll()
	rw.emit(moveOp(mir.SGPR, mask.N), f.Exec(), mask)
}
