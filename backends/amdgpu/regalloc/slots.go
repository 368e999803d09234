package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// numberSlots gives the spilled values slots, which are reused once their values are dead.
func (rw *rewriter) numberSlots() {
	rw.slots = 0
	if rw.spills == 0 {
		return
	}
	reset(&rw.queue)
	for r := range rw.values {
		if v := &rw.values[r]; v.is(isSpilled) {
			if v.is(isMemoryResident) {
				first, last := rw.extent(v)
				v.first, v.last = min(v.first, rw.blocks[first].start), max(v.last, rw.blocks[last].end)
			}
			rw.queue = append(rw.queue, uint64(2*v.first)<<32|uint64(r), uint64(2*max(v.first, v.last)+1)<<32|uint64(r))
		}
	}
	slices.Sort(rw.queue)
	reset(&rw.work)
	for _, event := range rw.queue {
		switch v := &rw.values[uint32(event)]; {
		case event>>32&1 != 0:
			rw.work = append(rw.work, int32(v.bits))
		case len(rw.work) > 0:
			v.bits = uint32(dense.Pop(&rw.work))
		default:
			v.bits = uint32(rw.slots)
			rw.slots++
		}
	}
	reset(&rw.work)
}

func (rw *rewriter) layOutSlots() error {
	rw.numberSlots()
	if rw.bank == mir.VGPR {
		rw.layOutScratch()
		return nil
	}
	rw.lowerSpare()
	rw.savedSGPRs = rw.sgprsToSave()
	return rw.chooseLaneVGPRs(rw.slots + rw.savedSGPRs.count())
}

// layOutScratch puts the slots in AGPRs where those are free, and otherwise at
// the end of the frame. Those that no offset reaches from the frame's base get
// bases of their own, made on entry, where SCC is free to change.
func (rw *rewriter) layOutScratch() {
	f := rw.f
	rw.slotBase = f.Frame.Size
	reset(&rw.scratchBases)
	reset(&rw.setUp)
	rw.agprSlots = 0
	if rw.isKernel() && !f.Frame.HasCalls && !rw.namesAGPRs {
		rw.agprSlots = min(rw.slots, f.MaxAGPRs-f.Used.AGPRs)
	}
	if rw.slots == rw.agprSlots {
		return
	}
	rw.slotBase = (rw.slotBase + 3) &^ 3
	reach := rw.scratchReach()
	for offset := rw.slotBase / reach * reach; offset < rw.frameEnd(); offset += reach {
		base := f.Frame.Base
		if offset > 0 || rw.isKernel() && !f.Target.Has(feature.ScratchNoBase) {
			base = mir.Use(f.NewReg(mir.SGPR))
			in := mir.Inst{Op: mir.Copy, Dst: [2]mir.Operand{base}, Src: mir.Sources{mir.Imm(uint32(offset))}}
			if !rw.isKernel() {
				in.Op, in.Src[1] = isa.S_ADD_I32, f.Frame.Base
			}
			rw.setUp = append(rw.setUp, in)
		}
		rw.scratchBases = append(rw.scratchBases, base)
	}
}

func (rw *rewriter) frameEnd() int { return rw.slotBase + 4*(rw.slots-rw.agprSlots) }

// scratchReach returns the first offset that a scratch instruction cannot hold.
func (rf *file) scratchReach() int {
	_, hi := rf.f.Target.Gen.OffsetRange(isa.SCRATCH_LOAD_B32)
	return int(hi) + 1
}

// lowerSpare moves the spare pair down to the first one that nothing touched.
func (rw *rewriter) lowerSpare() {
	for r := reg(0); r < rw.spare; r += 2 {
		if !rw.touched.hasAny(r, 2) && !rw.reserved.hasAny(r, 2) {
			rw.spare = r
		}
	}
	rw.f.Used.Spare = isa.S0 + isa.Reg(rw.spare)
}

// chooseLaneVGPRs finds unused VGPRs with a lane for each slot.
func (rw *rewriter) chooseLaneVGPRs(slots int) error {
	reset(&rw.laneVGPRs)
	waveSize := rw.f.Target.WaveSize()
	needed := (slots + waveSize - 1) / waveSize
	budget := reg(max(rw.f.MaxVGPRs, rw.f.Used.VGPRs))
	for r := reg(0); int(r) < rw.f.Target.Gen.MaxVGPRs() && len(rw.laneVGPRs) < needed; r++ {
		if rw.namedVGPRs.has(r) || !rw.mayHoldLanes(r) {
			continue
		}
		if r >= budget && rw.laneBudget < needed && rw.couldReserve(needed, budget) {
			break
		}
		rw.laneVGPRs = append(rw.laneVGPRs, isa.V0+isa.Reg(r))
	}
	if len(rw.laneVGPRs) < needed {
		if rw.laneBudget >= needed {
			return rw.tooManyScalars()
		}
		return &LaneShortage{VGPRs: needed}
	}
	for _, r := range rw.laneVGPRs {
		rw.namedVGPRs.put(reg(r - isa.V0))
	}
	return nil
}

// couldReserve reports whether setting VGPRs aside could help to keep the
// budget: the lanes alone do not fill it, and some VGPR within it may hold them.
func (rw *rewriter) couldReserve(needed int, budget reg) bool {
	if needed >= int(budget) {
		return false
	}
	for r := range budget {
		if rw.mayHoldLanes(r) {
			return true
		}
	}
	return false
}
