package emulator

import (
	"math"

	"github.com/wavec-dev/wavec/internal/isa"
)

// These methods compute the current lane's address for each family of memory
// instructions. They fit access.locate.

func (w *wave) localAddress(o *op, skip uint32, size int) []byte {
	if !o.Op.Is(isa.TwoAddr) {
		skip = uint32(o.Offset)
	}
	return w.local(aligned(o, uint64(uint32(o.access.vaddr.bits(w, w.lane))+skip), size), size)
}

func (w *wave) globalAddress(o *op, _ uint32, size int) []byte {
	a := o.access
	addr := a.vaddr.bits(w, w.lane) + a.base.bits(w, 0) + uint64(o.Offset)
	return w.module.global(aligned(o, addr, size), size, a.writes)
}

// flatAddress picks the aperture from the registers alone, before it adds the offset.
func (w *wave) flatAddress(o *op, _ uint32, size int) []byte {
	base := o.access.vaddr.bits(w, w.lane)
	addr := aligned(o, base+uint64(o.Offset), size)
	switch base &^ math.MaxUint32 {
	case sharedAperture:
		w.flatQueues |= 1 << localMemory
		return w.local(addr-sharedAperture, size)
	case privateAperture:
		if o.access.atomic != nil && size == 8 {
			raisef("a 64-bit flat atomic does not work on scratch")
		}
		w.flatQueues |= 1 << vectorMemory
		w.checkFlatScratch()
		return w.private(addr-privateAperture, size)
	}
	if aperture := addr &^ math.MaxUint32; aperture == sharedAperture || aperture == privateAperture {
		raisef("flat address %#x is global: only its offset takes it into an aperture", base)
	}
	w.flatQueues |= 1 << vectorMemory
	return w.module.global(addr, size, o.access.writes)
}

func (w *wave) scratchAddress(o *op, _ uint32, size int) []byte {
	a := o.access
	w.checkFlatScratch()
	v, s := int32(a.vaddr.bits(w, w.lane)), int32(a.base.bits(w, 0))
	if !w.gen.signedScratchBase && (v < 0 || s < 0) {
		raisef("the base %d of a scratch address is negative", min(v, s))
	}
	// GFX11 loses a carry out of the low two bits when it adds the two registers.
	if w.gen.scratchSwizzleBug && a.base.from == fromScalar && v&3+(s+o.Offset)&3 > 3 {
		raisef("the vector and scalar parts of a scratch address carry from bit 1, which this processor gets wrong")
	}
	return w.private(uint64(uint32(v+s+o.Offset)), size)
}

func (w *wave) checkFlatScratch() {
	if w.gen.architectedScratch {
		return
	}
	if choose(w.gen.id.IsCDNA(), w.scalar(isa.FlatScratch, true), w.flatScratch) != w.scratchBase() {
		raisef("FLAT_SCRATCH does not point at the wave's scratch")
	}
}

// aligned returns addr, which an atomic must align to its size.
func aligned(o *op, addr uint64, size int) uint64 {
	if o.access.atomic != nil && addr%uint64(size) != 0 {
		raisef("misaligned atomic of %d bytes at %#x", size, addr)
	}
	return addr
}

// A resource is a buffer descriptor (V#).
type resource struct {
	base            uint64
	stride, records uint32
	elementSize     uint32 // zero unless the buffer is swizzled
	indexStride     uint32
	addLane         bool
	boundsSelect    uint32
}

// Bits of a resource's second and fourth words.
const (
	resourceSwizzle          = 1 << 31 // before GFX11
	resourceIndexStrideShift = 21
	resourceAddLane          = 1 << 23
	resourceBoundsShift      = 28
)

// The range checks that a resource can select.
const (
	boundsStructured = iota
	boundsIndex
	boundsNone
	boundsRaw
)

func (w *wave) resource(reg isa.Reg) resource {
	s := w.s[reg : reg+4]
	r := resource{
		base: uint64(s[1]&0xffff)<<32 | uint64(s[0]), stride: s[1] >> 16 & 0x3fff, records: s[2],
		indexStride: 8 << (s[3] >> resourceIndexStrideShift & 3), addLane: s[3]&resourceAddLane != 0,
		boundsSelect: s[3] >> resourceBoundsShift & 3,
	}
	if w.gen.swizzleHasElemSize {
		r.elementSize = [...]uint32{0, 4, 0, 16}[s[1]>>30]
	} else if s[1]&resourceSwizzle != 0 {
		r.elementSize = 4
	}
	return r
}

func (r *resource) contains(index, offset, scalarOffset uint32, size int) bool {
	end := uint64(offset) + uint64(size)
	switch {
	case r.boundsSelect == boundsNone:
		return r.records != 0
	case r.boundsSelect == boundsIndex:
		return index < r.records
	case r.boundsSelect == boundsStructured || r.elementSize != 0 && r.stride != 0:
		return index < r.records && end <= uint64(r.stride)
	}
	return end+uint64(scalarOffset) <= uint64(r.records)
}

func (w *wave) bufferAddress(o *op, skip uint32, size int) []byte {
	a := o.access
	r := w.resource(o.Src[1+bit(a.writes)].Reg)
	index, offset, scalarOffset := uint32(0), uint32(o.Offset)+skip, uint32(a.base.bits(w, 0))
	v := a.vaddr.bits(w, w.lane)
	if o.IdxEn {
		index, v = uint32(v), v>>32
	}
	if o.OffEn {
		offset += uint32(v)
	}
	if r.addLane {
		index += uint32(w.lane)
	}
	if !w.gen.hasBoundsSelect {
		r.boundsSelect = choose[uint32](o.IdxEn, boundsIndex, choose[uint32](r.addLane, boundsNone, boundsRaw))
	}
	if !r.contains(index, offset, scalarOffset, size) {
		return nil
	}
	at := uint64(index)*uint64(r.stride) + uint64(offset)
	if e, n := r.elementSize, r.indexStride; e != 0 {
		at = (uint64(index/n)*uint64(r.stride)+uint64(offset/e*e))*uint64(n) + uint64(index%n*e+offset%e)
	}
	addr := aligned(o, r.base+uint64(scalarOffset)+at, size)
	if slotOf(r.base) == scratchSlot {
		return w.interleavedScratch(addr, size)
	}
	return w.module.global(addr, size, a.writes)
}

// interleavedScratch maps an address in scratch's backing memory, where the
// lanes' dwords alternate, to the current lane's own bytes.
func (w *wave) interleavedScratch(addr uint64, size int) []byte {
	at, row := addr-w.scratchBase(), 4*uint64(w.waveSize)
	if owner := int(at % row / 4); owner != w.lane {
		raisef("the access reaches the scratch of lane %d", owner)
	}
	return w.private(uint64(int64(at-at%row)/int64(w.waveSize))+at%4, size)
}
