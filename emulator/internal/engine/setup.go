package engine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// scratchBacking is where the memory behind all waves' scratch appears to be.
// It lies just under a multiple of 4 GiB, so adding a wave's offset carries.
const scratchBacking = 1<<46 - 1<<32 - memory.PageSize

// scratchOffset is never zero, so that a prologue which forgets it faults.
func (w *wave) scratchOffset() uint32 {
	return uint32(uint64(w.index+1) * memory.AlignUp(w.Scratch*uint64(w.waveSize), memory.PageSize))
}

func (w *wave) scratchBase() uint64 { return scratchBacking + uint64(w.scratchOffset()) }

// userSGPRs returns the registers that every wave of the dispatch starts with.
func (d *dispatch) userSGPRs() (regs []uint32) {
	desc := &d.Kernel.Descriptor
	regs = make([]uint32, 0, desc.UserSGPRCount)
	pair := func(enabled bool, v uint64) {
		if enabled {
			regs = append(regs, uint32(v), uint32(v>>32))
		}
	}
	indexStride := uint64(bits.TrailingZeros(uint(desc.WaveSize() / 8)))
	pair(desc.PrivateSegmentBuffer, resourceSwizzle<<32|scratchBacking)
	pair(desc.PrivateSegmentBuffer, (resourceAddLane|indexStride<<resourceIndexStrideShift|boundsNone<<resourceBoundsShift)<<32|math.MaxUint32)
	pair(desc.DispatchPtr, d.Packet)
	pair(desc.QueuePtr, d.Queue)
	pair(desc.KernargPtr, d.Kernargs)
	pair(desc.DispatchID, d.ID)
	pair(desc.FlatScratchInit, scratchBacking)
	if desc.PrivateSegmentSizeSGPR {
		regs = append(regs, uint32(d.Scratch))
	}
	for i := range uint64(desc.PreloadLength) {
		var word []byte
		addr := d.Kernargs + 4*(uint64(desc.PreloadOffset)+i)
		if r := d.Memory.Find(addr); r != nil && r.Holds(addr) {
			word = r.Data[addr-r.Addr:]
		}
		regs = append(regs, uint32(memory.ReadBits(word[:min(len(word), 4)])))
	}
	return regs
}

// start gives a wave, new or used, the state that the descriptor asks for.
func (w *wave) start(g *workgroup, index int) {
	desc, junk := &w.kernel.Descriptor, &g.garbage
	w.group, w.index, w.state, w.lane = g, index, running, -1
	w.gprIndexing, w.signalled, w.usesScratch = false, 0, 0
	w.lds, w.checks, w.allLanes, w.loads.loadsIntoLDS = g.lds, nil, math.MaxUint64>>(maxLanes-w.waveSize), false
	w.releaseFile()
	w.loads.forget()
	w.barrier, w.clusterPhase, w.transfers = membership{}, 0, [2][]transfer{}
	junk.FillWords(w.S[:])
	w.SCC, w.S[isa.Null] = w.S[isa.Null]&1 != 0, 0
	w.flatScratch = choose(w.gen.architectedScratch, w.scratchBase(), w.scalar(isa.TTMP0, true))
	w.mode = w.firstMode

	// Firmware that preloads arguments skips the code that would load them.
	w.op = w.program.at(w.kernel.Entry+choose[uint64](desc.PreloadLength != 0 && !w.gen.alwaysPreloads, hsaco.EntryAlign, 0), 0)
	w.next = w.op
	copy(w.S[:], w.userData)
	w.setSystemSGPRs()
	w.setMask(isa.Exec, math.MaxUint64>>(maxLanes-w.launched()))
}

// launched returns how many lanes have a work-item.
func (w *wave) launched() int {
	size := w.group.size
	return min(int(size[0]*size[1]*size[2])-w.index*w.waveSize, w.waveSize)
}

func (w *wave) takeFile() {
	w.registerFile = pop(&w.files)
	w.file = resized(w.file, firstVGPR+w.vgprs+w.agprs)
	w.v = w.file[firstVGPR:]
	w.group.garbage.FillWords(unsafe.Slice(&w.v[0][0], len(w.v)*maxLanes))
	w.setWorkItemIDs()
}

func (w *wave) releaseFile() {
	if w.file != nil {
		w.files, w.registerFile = append(w.files, w.registerFile), registerFile{}
	}
}

func initialMode(d *hsaco.Descriptor) uint32 {
	mode := uint32(d.Round32|d.Round16And64<<2)<<alu.ModeRoundShift | uint32(d.Denorm32|d.Denorm16And64<<2)<<alu.ModeDenormShift
	return mode | uint32(bit(d.DX10Clamp)*alu.ModeDX10Clamp|bit(d.IEEEMode)*alu.ModeIEEE|bit(d.FP16Overflow)*alu.ModeFP16Ovfl)
}

func (w *wave) setSystemSGPRs() {
	desc, id := &w.kernel.Descriptor, w.group.id
	next := desc.UserSGPRCount
	set := func(enabled bool, v uint32) {
		if enabled {
			w.S[next] = v
			next++
		}
	}
	for i, enabled := range desc.WorkgroupID {
		set(enabled && !w.gen.idsInTTMP, id[i])
	}
	set(desc.WorkgroupInfo, uint32(bit(w.index == 0))<<31|uint32(len(w.group.waves)))
	set(desc.PrivateSegment && !w.gen.architectedScratch, w.scratchOffset())
	if w.group.cluster != nil {
		id = w.setClusterIDs()
	}
	if w.gen.idsInTTMP {
		if desc.WorkgroupID[1] || desc.WorkgroupID[2] {
			w.S[isa.TTMP0+7] = choose(desc.WorkgroupID[2], id[2]<<16, 0) | id[1]
		}
		w.S[isa.TTMP0+8], w.S[isa.TTMP0+9] = uint32(w.index)<<25, id[0]
	}
}

// setWorkItemIDs goes row by row.
func (w *wave) setWorkItemIDs() {
	axes, packed := int(w.kernel.Descriptor.WorkitemIDs), w.gen.packedIDs
	for lane, active := 0, w.launched(); lane < active; {
		id := w.workItem(lane)
		x, end := id[0], min(lane+int(w.group.size[0]-id[0]), active)
		for i := 1; i <= axes; i++ {
			if packed {
				x |= id[i] << (10 * i)
			} else {
				fill(w.v[i][lane:end], id[i])
			}
		}
		simd.Offsets(&w.bench.spare, &simd.Iota, x, 0, math.MaxUint64>>(maxLanes-(end-lane)))
		copy(w.v[0][lane:end], w.bench.spare[:])
		lane = end
	}
}
