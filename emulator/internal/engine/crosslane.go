package engine

import (
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

const rowSize = 16

// laneOps returns how to run an instruction that moves data between lanes, or nil.
func laneOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.V_READFIRSTLANE_B32:
		return func(w *wave, o *op) { w.readLane(o, uint64(bits.TrailingZeros64(w.exec()))) }
	case isa.V_READLANE_B32:
		return func(w *wave, o *op) { w.readLane(o, w.read(o.Src[1])) }
	case isa.V_WRITELANE_B32:
		return func(w *wave, o *op) {
			w.vector(o.Dst[0].Reg)[w.read(o.Src[1])%uint64(w.waveSize)] = uint32(w.read(o.Src[0]))
		}
	case isa.V_PERMLANE16_B32, isa.V_PERMLANEX16_B32, isa.V_PERMLANE16_VAR_B32, isa.V_PERMLANEX16_VAR_B32:
		return (*wave).permuteRows
	case isa.V_PERMLANE64_B32:
		return func(w *wave, o *op) {
			if w.arch.Wave64 {
				w.gather(o, o.Src[0], fetchInactive, func(lane uint) uint { return lane ^ 32 })
			}
		}
	case isa.V_PERMLANE_BCAST_B32, isa.V_PERMLANE_UP_B32, isa.V_PERMLANE_DOWN_B32, isa.V_PERMLANE_XOR_B32:
		return (*wave).shuffle
	case isa.V_PERMLANE_IDX_GEN_B32:
		return (*wave).makeShuffleIndex
	case isa.V_PERMLANE16_SWAP_B32:
		return func(w *wave, o *op) { w.swapRows(o, 16) }
	case isa.V_PERMLANE32_SWAP_B32:
		return func(w *wave, o *op) { w.swapRows(o, 32) }
	case isa.DS_SWIZZLE_B32:
		return (*wave).swizzle
	case isa.DS_BPERMUTE_B32, isa.DS_BPERMUTE_FI_B32:
		return func(w *wave, o *op) {
			rule := choose(o.Op == isa.DS_BPERMUTE_FI_B32, fetchInactive, zeroInactive)
			w.gatherFrom(o, o.Src[1], rule, w.addressedLanes(o))
			w.issue(o, 1<<localMemory)
		}
	case isa.DS_PERMUTE_B32:
		return (*wave).scatter
	case isa.DS_APPEND, isa.DS_CONSUME:
		return (*wave).countLanes
	}
	return nil
}

func (w *wave) readLane(o *op, lane uint64) {
	src := newSource(o.Src[0])
	w.setScalar(o.Dst[0].Reg, false, src.bits(w, int(lane%uint64(w.waveSize))))
}

// An inactiveRule says what a lane gets if the lane that it reads is off.
type inactiveRule uint8

const (
	skipInactive inactiveRule = iota // the lane is not written
	zeroInactive
	fetchInactive
)

func inactiveRuleOf(fetch, boundCtrl bool) inactiveRule {
	return choose(fetch, fetchInactive, choose(boundCtrl, zeroInactive, skipInactive))
}

// gather gives each active lane the value of src in the lane that from names.
func (w *wave) gather(o *op, src isa.Operand, rule inactiveRule, from func(lane uint) uint) {
	for lane := range simd.Each(w.exec()) {
		w.bench.spare[lane] = uint32(from(lane) % maxLanes * 4)
	}
	w.gatherFrom(o, src, rule, &w.bench.spare)
}

// gatherFrom has the byte offset in src of the lane that each reads.
func (w *wave) gatherFrom(o *op, src isa.Operand, rule inactiveRule, from *lanes) {
	exec, old, dst := w.exec(), &w.bench.data[0], w.vector(o.Dst[0].Reg)
	if *old = *w.vector(src.Reg); exec == w.allLanes && (w.waveSize == maxLanes || simd.Offsets(&w.bench.low, from, 0, 4*31, exec) == exec) {
		dst.Permute(old, from, w.waveSize)
		return
	}
	for lane := range simd.Each(exec) {
		if other := from[lane] / 4 % maxLanes; exec>>other&1 != 0 || rule == fetchInactive {
			dst[lane] = old[other]
		} else if rule == zeroInactive {
			dst[lane] = 0
		}
	}
}

func (w *wave) permuteRows(o *op) {
	across := o.Op == isa.V_PERMLANEX16_B32 || o.Op == isa.V_PERMLANEX16_VAR_B32
	first, second := newSource(o.Src[1]), newSource(o.Src[2])
	w.gather(o, o.Src[0], inactiveRuleOf(o.OpSel&1 != 0, o.OpSel&2 != 0), func(lane uint) uint {
		selector := first.bits(w, int(lane))
		if first.from != fromVector {
			selector = (second.bits(w, 0)<<32 | uint64(uint32(selector))) >> (lane % rowSize * 4)
		}
		return (lane&^15 ^ uint(bit(across))*rowSize) | uint(selector&15)
	})
}

// shuffle moves values within groups of lanes. A lane whose source would lie beyond its group keeps its own.
func (w *wave) shuffle(o *op) {
	n, width := uint(uint32(w.read(o.Src[1]))), min(max(uint(uint32(w.read(o.Src[2]))), 1), uint(w.waveSize))
	w.gather(o, o.Src[0], fetchInactive, func(lane uint) uint {
		first, from := lane&^(width-1), lane^n
		switch o.Op {
		case isa.V_PERMLANE_BCAST_B32:
			from = first + n&(width-1)
		case isa.V_PERMLANE_UP_B32:
			from = choose(lane-first < n, lane, lane-n)
		case isa.V_PERMLANE_DOWN_B32:
			from = lane + n
		}
		return choose(from < min(first+width, uint(w.waveSize)), from, lane)
	})
}

func (w *wave) makeShuffleIndex(o *op) {
	from, to, mask := w.vector(o.Src[0].Reg), w.vector(o.Dst[0].Reg), uint32(w.read(o.Src[1]))-1
	for lane := range simd.Each(w.exec()) {
		to[lane] = (from[lane]&63&mask + uint32(lane)&^mask) << 2
	}
}

// swapRows exchanges the destination's odd runs of n lanes with the source's even ones.
// Each lane fetches for itself, under the rules of DPP for lanes that are off.
func (w *wave) swapRows(o *op, n uint) {
	regs, exec := [2]*lanes{w.vector(o.Src[0].Reg), w.vector(o.Dst[0].Reg)}, w.exec()
	old, rule := [2]lanes{*regs[0], *regs[1]}, inactiveRuleOf(o.OpSel&1 != 0, o.OpSel&2 != 0)
	for lane := range simd.Each(exec) {
		if odd := lane / n % 2; exec>>(lane^n)&1 != 0 || rule == fetchInactive {
			regs[odd][lane] = old[1-odd][lane^n]
		} else if rule == zeroInactive {
			regs[odd][lane] = 0
		}
	}
}

// addressedLanes returns the byte offsets of the lanes that a ds_permute's addresses name.
func (w *wave) addressedLanes(o *op) *lanes {
	reach, offset, named := uint32(choose(w.gen.permutesWave64, w.waveSize, 32))-1, uint32(o.Offset), &w.bench.spare
	for lane, address := range w.vector(o.Src[0].Reg)[:w.waveSize] {
		named[lane] = 4 * (uint32(lane)&^reach | (address+offset)/4&reach)
	}
	return named
}

func (w *wave) scatter(o *op) {
	var moved lanes
	to := w.addressedLanes(o)
	for lane := range simd.Each(w.exec()) {
		moved[to[lane]/4] = w.vector(o.Src[1].Reg)[lane]
	}
	w.vector(o.Dst[0].Reg).Merge(&moved, w.exec())
	w.issue(o, 1<<localMemory)
}

// countLanes adds the number of active lanes to a counter in LDS, or subtracts it.
func (w *wave) countLanes(o *op) {
	if exec := w.exec(); exec != 0 {
		win := w.localWindow(&w.bench.noWords, uint32(uint16(w.S[isa.M0]))+uint32(o.Offset), 4, exec&-exec)
		w.willUpdate(o, win)
		counter := win.bytes(uint(simd.First(exec)))
		old, n := le.Uint32(counter), uint32(bits.OnesCount64(exec))
		le.PutUint32(counter, choose(o.Op == isa.DS_APPEND, old+n, old-n))
		w.didUpdate(win)
		for lane := range simd.Each(exec) {
			w.vector(o.Dst[0].Reg)[lane] = old
		}
	}
	w.issue(o, 1<<localMemory)
}

func (w *wave) swizzle(o *op) {
	if o.moves == nil {
		o.moves = new(laneMoves)
		for lane := range uint(w.waveSize) {
			o.moves.from[lane] = 4 * uint32(lane&32|swizzle(uint(uint16(o.Offset)), lane&31))
		}
	}
	w.gatherFrom(o, o.Src[0], zeroInactive, &o.moves.from)
	w.issue(o, 1<<localMemory)
}

// swizzle returns the lane, of 32, that ds_swizzle's pattern makes a lane read.
func swizzle(pattern, lane uint) uint {
	mask := pattern & 31
	switch {
	case pattern >= 0xe000: // for FFTs
		return uint(bits.Reverse8(uint8(lane)))>>3>>bits.OnesCount(mask) | lane&mask
	case pattern >= 0xc000: // a rotation
		by := pattern >> 5 & 31
		return (lane&mask | (lane+choose(pattern&0x400 != 0, -by, by))&^mask) & 31
	case pattern >= 0x8000:
		return permuteQuad(pattern, lane)
	}
	return (lane&mask | pattern>>5&31) ^ pattern>>10&31
}

func permuteQuad(selectors, lane uint) uint { return lane&^3 | selectors>>(lane&3*2)&3 }

// laneMoves is what an instruction's DPP or swizzle does, whatever the exec mask.
type laneMoves struct {
	from            lanes // byte offsets
	enabled, exists uint64
}

func movesOf(dpp *isa.DPP, waveSize int) *laneMoves {
	m := new(laneMoves)
	for lane := range uint(waveSize) {
		other, exists := dppSource(dpp, lane)
		m.from[lane], m.exists = uint32(other%maxLanes*4), m.exists|uint64(bit(exists))<<lane
		m.enabled |= uint64(bit(dpp.Kind != isa.DPP16 || dpp.RowMask>>(lane/rowSize)&(dpp.BankMask>>(lane/4%4))&1 != 0)) << lane
	}
	return m
}

// applyDPP returns a source after DPP has moved it, and the lanes to write.
func (w *wave) applyDPP(o *op, exec uint64) (moved []lanes, written uint64) {
	if o.moves == nil {
		o.moves = movesOf(&o.DPP, w.waveSize)
	}
	m, src := o.moves, &o.Src[o.movedSource()]
	written = exec & m.enabled
	valid := written & m.exists
	for lane := range simd.Each(choose(o.DPP.Fetch || exec == w.allLanes, 0, valid)) {
		valid &^= ^exec >> (m.from[lane] / 4 % maxLanes) & 1 << lane
	}
	moved = w.file[movedSource:][:src.N]
	for i := range moved {
		moved[i].Permute(w.vector(src.Reg+isa.Reg(i)), &m.from, w.waveSize)
		moved[i].Merge(&w.bench.noWords, written&^valid)
	}
	return moved, choose(o.DPP.BoundCtrl || o.DPP.Kind == isa.DPP8, written, valid)
}

// dppSource returns the lane that a lane reads, and whether there is one.
func dppSource(dpp *isa.DPP, lane uint) (uint, bool) {
	ctrl := uint(dpp.Ctrl)
	row, column, n := lane&^15, lane&15, ctrl&15
	switch {
	case dpp.Kind == isa.DPP8:
		return lane&^7 | ctrl>>(lane&7*3)&7, true
	case ctrl < 0x100:
		return permuteQuad(ctrl, lane), true
	case ctrl>>4 == 0x10: // row_shl
		return lane + n, column+n < rowSize
	case ctrl>>4 == 0x11: // row_shr
		return lane - n, column >= n
	case ctrl>>4 == 0x12: // row_ror
		return row | (column-n)&15, true
	case ctrl == 0x130: // wave_shl
		return lane + 1, lane < maxLanes-1
	case ctrl == 0x134: // wave_rol
		return (lane + 1) % maxLanes, true
	case ctrl == 0x138: // wave_shr
		return lane - 1, lane > 0
	case ctrl == 0x13c: // wave_ror
		return (lane - 1) % maxLanes, true
	case ctrl == 0x140: // row_mirror
		return lane ^ 15, true
	case ctrl == 0x141: // row_half_mirror
		return lane ^ 7, true
	case ctrl == 0x142: // row_bcast:15
		return row - 1, row > 0
	case ctrl == 0x143: // row_bcast:31
		return 31, lane > 31
	case ctrl>>4 == 0x15: // row_share, row_newbcast
		return row | n, true
	case ctrl>>4 == 0x16: // row_xmask
		return lane ^ n, true
	}
	fault.Raisef("%#x is no DPP control", ctrl)
	return 0, false
}
