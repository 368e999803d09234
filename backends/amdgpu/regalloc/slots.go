package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// storeSpilled adds a store after each definition of a spilled value.
func (a *Allocator) storeSpilled() {
	if a.spills == 0 {
		return
	}
	for b := range int32(len(a.blocks)) {
		a.position = position{b, 0, afterDef}
		for _, p := range a.phisOf(&a.blocks[b]) {
			if p.reg != nowhere && a.values[p.dst].is(isSpilled) {
				a.add(step{kind: store, reg: p.reg, value: p.dst})
			}
		}
		for _, in := range a.instsOf(&a.blocks[b]) {
			a.position.index = in.index + 1
			for _, o := range a.defsOf(&in) {
				for i, m := range a.membersOf(&o) {
					if a.values[m.value].is(isSpilled) && !m.dies && !in.is(isUndef) {
						a.add(step{kind: store, reg: o.at + reg(i), value: m.value})
					}
				}
			}
		}
	}
}

// numberSlots gives the spilled values slots, which are reused once their values are dead.
func (a *Allocator) numberSlots() {
	a.slots = 0
	if a.spills == 0 {
		return
	}
	reset(&a.queue)
	for r := range a.values {
		if v := &a.values[r]; v.is(isSpilled) {
			if v.is(isExiled) {
				first, last := a.extent(v)
				v.first, v.last = min(v.first, a.blocks[first].start), max(v.last, a.blocks[last].end)
			}
			a.queue = append(a.queue, uint64(2*v.first)<<32|uint64(r), uint64(2*max(v.first, v.last)+1)<<32|uint64(r))
		}
	}
	slices.Sort(a.queue)
	reset(&a.work)
	for _, event := range a.queue {
		switch v := &a.values[uint32(event)]; {
		case event>>32&1 != 0:
			a.work = append(a.work, int32(v.bits))
		case len(a.work) > 0:
			v.bits = uint32(dense.Pop(&a.work))
		default:
			v.bits = uint32(a.slots)
			a.slots++
		}
	}
	reset(&a.work)
}

func (a *Allocator) layOutSlots() error {
	a.numberSlots()
	if a.bank == mir.VGPR {
		a.layOutScratch()
		return nil
	}
	a.lowerSpare()
	a.savedSGPRs = a.sgprsToSave()
	return a.chooseLaneVGPRs(a.slots + a.savedSGPRs.count())
}

// layOutScratch puts the slots in AGPRs where those are free, and otherwise at
// the end of the frame. Those that no offset reaches from the frame's base get
// bases of their own, made on entry, where SCC is free to change.
func (a *Allocator) layOutScratch() {
	f := a.f
	a.slotBase = f.Frame.Size
	reset(&a.scratchBases)
	reset(&a.setUp)
	a.agprSlots = 0
	if a.isKernel() && !f.Frame.HasCalls && !a.namesAGPRs {
		a.agprSlots = min(a.slots, f.MaxAGPRs-f.Used.AGPRs)
	}
	if a.slots == a.agprSlots {
		return
	}
	a.slotBase = (a.slotBase + 3) &^ 3
	reach := a.scratchReach()
	for offset := a.slotBase / reach * reach; offset < a.slotBase+4*(a.slots-a.agprSlots); offset += reach {
		base := f.Frame.Base
		if offset > 0 || a.isKernel() && !f.Target.Has(target.ScratchNoBase) {
			base = mir.Use(f.NewReg(mir.SGPR))
			in := mir.Inst{Op: mir.Copy, Dst: [2]mir.Operand{base}, Src: [4]mir.Operand{mir.Imm(uint32(offset))}}
			if !a.isKernel() {
				in.Op, in.Src[1] = isa.S_ADD_I32, f.Frame.Base
			}
			a.setUp = append(a.setUp, in)
		}
		a.scratchBases = append(a.scratchBases, base)
	}
}

// scratchReach returns the first offset that a scratch instruction cannot hold.
func (a *Allocator) scratchReach() int {
	_, hi := a.f.Target.Gen.OffsetRange(isa.SCRATCH_LOAD_B32)
	return int(hi) + 1
}

// lowerSpare moves the spare pair down to the first one that nothing touched.
func (a *Allocator) lowerSpare() {
	for r := reg(0); r < a.spare; r += 2 {
		if !a.touched.hasAny(r, 2) && !a.reserved.hasAny(r, 2) {
			a.spare = r
		}
	}
	a.f.Used.Spare = isa.S0 + isa.Reg(a.spare)
}

// chooseLaneVGPRs finds unused VGPRs with a lane for each slot.
func (a *Allocator) chooseLaneVGPRs(slots int) error {
	reset(&a.laneVGPRs)
	waveSize := a.f.Target.WaveSize()
	needed := (slots + waveSize - 1) / waveSize
	budget := reg(max(a.f.MaxVGPRs, a.f.Used.VGPRs))
	for r := reg(0); r < maxRegs && len(a.laneVGPRs) < needed; r++ {
		if a.namedVGPRs.has(r) || !a.mayHoldLanes(r) {
			continue
		}
		if r >= budget && a.LaneVGPRs < needed && a.couldReserve(needed, budget) {
			break
		}
		a.laneVGPRs = append(a.laneVGPRs, isa.V0+isa.Reg(r))
	}
	if len(a.laneVGPRs) < needed {
		if a.LaneVGPRs >= needed {
			return a.tooManyScalars()
		}
		return &LaneShortage{VGPRs: needed}
	}
	for _, r := range a.laneVGPRs {
		a.namedVGPRs.put(reg(r - isa.V0))
	}
	return nil
}

// couldReserve reports whether setting VGPRs aside could help to keep the
// budget: the lanes alone do not fill it, and some VGPR within it may hold them.
func (a *Allocator) couldReserve(needed int, budget reg) bool {
	if needed >= int(budget) {
		return false
	}
	for r := range budget {
		if a.mayHoldLanes(r) {
			return true
		}
	}
	return false
}
