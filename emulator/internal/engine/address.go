package engine

import (
	"cmp"
	"fmt"
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A locator finds the window of the first of some lanes, for a family of memory
// instructions. The bytes lie skip on from each lane's address.
type locator func(w *wave, o *op, skip uint32, size int, lanes uint64) *window

// addressRegs returns the halves of the vector address, which are zero if absent.
func (w *wave) addressRegs(a *access) (low, high *lanes) {
	low, high = &w.bench.noWords, &w.bench.noWords
	if a.vaddr.Kind == isa.Register {
		regs := w.registers(a.vaddr.Reg, int(a.vaddr.N))
		if a.copiesAddress {
			regs = w.bench.address[:len(regs)]
		}
		if low = &regs[0]; len(regs) > 1 {
			high = &regs[1]
		}
	}
	return low, high
}

func (w *wave) locateLocal(o *op, skip uint32, size int, lanes uint64) *window {
	low, _ := w.addressRegs(o.access)
	return w.localWindow(low, skip, size, lanes)
}

func (w *wave) locateGlobal(o *op, _ uint32, size int, lanes uint64) *window {
	a := o.access
	low, high := w.addressRegs(a)
	return w.globalWindow(low, high, a.base.bits(w, 0)+uint64(o.Offset), size, a.writes, lanes)
}

// wholeAddresses returns the halves of each lane's address, where a lone VGPR is a signed, scaled offset.
func (w *wave) wholeAddresses(o *op, lanes uint64) (low, high *lanes) {
	a := o.access
	fromLow, fromHigh := w.addressRegs(a)
	low, high = &w.bench.low, &w.bench.high
	base := a.base.bits(w, 0) + uint64(o.Offset)
	for lane := range simd.Each(lanes) {
		addr := base + choose(a.vaddr.N == 1, uint64(int64(int32(fromLow[lane]))*int64(a.scale)), uint64(fromHigh[lane])<<32|uint64(fromLow[lane]))
		low[lane], high[lane] = uint32(addr), uint32(addr>>32)
	}
	return low, high
}

func (w *wave) locateSigned(o *op, _ uint32, size int, lanes uint64) *window {
	low, high := w.wholeAddresses(o, lanes)
	return w.globalWindow(low, high, 0, size, o.access.writes, lanes)
}

// locateSharedFlat picks the aperture from the whole address, as CDNA 5 does.
func (w *wave) locateSharedFlat(o *op, _ uint32, size int, lanes uint64) *window {
	const apertureShift = 58 - 32
	low, high := w.wholeAddresses(o, lanes)
	w.lane = simd.First(lanes)
	switch first := high[w.lane]; {
	case first == memory.SharedAperture>>32:
		return w.localWindow(low, 0, size, simd.Offsets(&w.bench.spare, high, -first, 0, lanes))
	case first>>apertureShift != memory.PrivateAperture>>32>>apertureShift:
		return w.globalWindow(low, high, 0, size, o.access.writes, lanes)
	}
	var own uint64
	for lane := range simd.Each(lanes) {
		own |= uint64(bit(high[lane] == uint32(memory.SharedScratch>>32+lane<<(memory.ScratchLaneShift-32)))) << lane
	}
	if own>>w.lane&1 == 0 {
		fault.Raise(fmt.Errorf("%w: flat address %#x is in another work-item's scratch", fault.ErrUnsupported, uint64(high[w.lane])<<32|uint64(low[w.lane])))
	}
	checkScratchAtomic(o, size)
	return w.privateWindow(low, -memory.SharedScratch&math.MaxUint32, size, own)
}

func checkScratchAtomic(o *op, size int) {
	if o.access.atomic != nil && size == 8 {
		fault.Raisef("a 64-bit flat atomic does not work on scratch")
	}
}

// locateFlat picks the aperture from the registers alone, before it adds the offset.
func (w *wave) locateFlat(o *op, _ uint32, size int, lanes uint64) *window {
	low, high := w.addressRegs(o.access)
	w.lane = simd.First(lanes)
	aperture, offset := uint64(high[w.lane])<<32, uint64(o.Offset)
	if aperture != memory.SharedAperture && aperture != memory.PrivateAperture {
		base := aperture | uint64(low[w.lane])
		if reached := (base + offset) &^ math.MaxUint32; reached == memory.SharedAperture || reached == memory.PrivateAperture {
			fault.Raisef("flat address %#x is global: only its offset takes it into an aperture", base)
		}
		return w.globalWindow(low, high, offset, size, o.access.writes, lanes)
	}
	lanes = simd.Offsets(&w.bench.spare, high, -high[w.lane], 0, lanes)
	if left := lanes &^ simd.WideOffsets(&w.bench.spare, low, &w.bench.noWords, offset, math.MaxUint32, lanes); left != 0 {
		w.lane = simd.First(left)
		fault.Raisef("out of bounds: the offset takes flat address %#x out of its aperture", aperture|uint64(low[w.lane]))
	}
	if aperture == memory.SharedAperture {
		return w.localWindow(low, uint32(offset), size, lanes)
	}
	checkScratchAtomic(o, size)
	w.checkFlatScratch()
	return w.privateWindow(low, uint32(offset), size, lanes)
}

func (w *wave) locateScratch(o *op, _ uint32, size int, lanes uint64) *window {
	a := o.access
	w.checkFlatScratch()
	low, _ := w.addressRegs(a)
	if a.scale > 1 {
		for lane := range simd.Each(lanes) {
			w.bench.low[lane] = low[lane] * a.scale
		}
		low = &w.bench.low
	}
	base := int32(a.base.bits(w, 0))
	if !w.gen.signedScratchBase {
		if negative := lanes &^ simd.Offsets(&w.bench.spare, low, 0, math.MaxInt32, lanes); negative != 0 || base < 0 {
			w.lane = simd.First(cmp.Or(negative, lanes))
			fault.Raisef("the base %d of a scratch address is negative", min(int32(low[w.lane]), base))
		}
	}
	// GFX11 loses a carry out of the low two bits when it adds the two registers.
	if misaligned := uint32(base+o.Offset) & 3; w.gen.scratchSwizzleBug && a.base.from == fromScalar && misaligned != 0 {
		for lane := range simd.Each(lanes) {
			if w.lane = int(lane); low[lane]&3+misaligned > 3 {
				fault.Raisef("the vector and scalar parts of a scratch address carry from bit 1, which this processor gets wrong")
			}
		}
	}
	return w.privateWindow(low, uint32(base+o.Offset), size, lanes)
}

func (w *wave) checkFlatScratch() {
	if w.gen.architectedScratch {
		return
	}
	if choose(w.gen.has(feature.SharedSGPRFile), w.scalar(isa.FlatScratch, true), w.flatScratch) != w.scratchBase() {
		fault.Raisef("FLAT_SCRATCH does not point at the wave's scratch")
	}
}
