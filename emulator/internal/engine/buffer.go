package engine

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A resource is a buffer descriptor (V#).
type resource struct {
	base, records uint64
	stride        uint32
	elementSize   uint32 // zero unless the buffer is swizzled
	indexStride   uint32
	addLane       bool
	boundsSelect  uint32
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
	// These count bytes, whatever the stride; the second also keeps an offset within its record.
	boundsBytes
	boundsBytesInRecord
)

func (w *wave) resource(reg isa.Reg) resource {
	s := w.S[reg : reg+4]
	if w.gen.wideResources {
		return wideResource([4]uint32(s))
	}
	r := resource{
		base: uint64(s[1]&0xffff)<<32 | uint64(s[0]), stride: s[1] >> 16 & 0x3fff, records: uint64(s[2]),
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

func wideResource(s [4]uint32) resource {
	const swizzles, checksRecord = 1 << 28, 1 << 29
	if s[3]&swizzles != 0 {
		fault.Raise(fmt.Errorf("%w: a swizzled buffer, whose index stride the manual does not give", fault.ErrUnsupported))
	}
	return resource{
		base: uint64(s[1]&(1<<25-1))<<32 | uint64(s[0]), records: uint64(s[3]&63)<<39 | uint64(s[2])<<7 | uint64(s[1]>>25),
		stride: s[3] >> 12 & 0x3fff * [...]uint32{1, 4, 8, 32}[s[3]>>26&3], boundsSelect: choose[uint32](s[3]&checksRecord != 0, boundsBytesInRecord, boundsBytes),
	}
}

// bufferOf returns the resource of a buffer instruction, with the range check that applies to it.
func (w *wave) bufferOf(o *op) resource {
	r := w.resource(o.access.resource)
	if !w.gen.hasBoundsSelect {
		r.boundsSelect = choose[uint32](o.IdxEn, boundsIndex, choose[uint32](r.addLane, boundsNone, boundsRaw))
	}
	return r
}

// lastOffset returns the greatest offset at which size bytes of a record are in
// range. It is negative if there is none.
func (r *resource) lastOffset(index, scalarOffset uint32, size int) int64 {
	switch {
	case r.boundsSelect >= boundsBytes:
		left := int64(r.records) - int64(index)*int64(r.stride)
		return choose(r.boundsSelect == boundsBytes, left, min(left, int64(r.stride))) - int64(scalarOffset) - int64(size)
	case r.boundsSelect == boundsNone:
		return choose[int64](r.records != 0, math.MaxUint32, -1)
	case r.boundsSelect == boundsIndex:
		return choose[int64](uint64(index) < r.records, math.MaxUint32, -1)
	case r.boundsSelect == boundsStructured || r.elementSize != 0 && r.stride != 0:
		return choose(uint64(index) < r.records, int64(r.stride)-int64(size), -1)
	}
	return int64(r.records) - int64(scalarOffset) - int64(size)
}

// isLinear reports whether each lane's address is the base plus its offset.
func (r *resource) isLinear(o *op) bool {
	return !o.IdxEn && !r.addLane && r.elementSize == 0 && !isScratch(r.base)
}

func isScratch(base uint64) bool { return base-(scratchBacking-1<<31) < 1<<32 }

// inRange computes low + bias into bench.low, and returns the lanes in which that is at most last.
func (w *wave) inRange(low *lanes, bias uint32, last int64, lanes uint64) uint64 {
	if last < 0 {
		return 0
	}
	return simd.Offsets(&w.bench.low, low, bias, uint32(min(last, math.MaxUint32)), lanes)
}

// movesWhole reports whether no lane's dwords are scattered, or only partly in range.
func (w *wave) movesWhole(o *op, size int) bool {
	r, exec := w.bufferOf(o), w.exec()
	low, _ := w.addressRegs(o.access)
	scalarOffset, rest := uint32(o.access.base.bits(w, 0)), uint32(size-4)
	last := r.lastOffset(0, scalarOffset, 4)
	if !r.isLinear(o) || last < 0 {
		return r.isLinear(o)
	}
	whole := w.inRange(low, uint32(o.Offset), last-int64(rest), exec)
	return whole == exec || whole == w.inRange(low, uint32(o.Offset)+rest, last+int64(rest), exec)
}

func (w *wave) locateBuffer(o *op, skip uint32, size int, lanes uint64) *window {
	a, r := o.access, w.bufferOf(o)
	scalarOffset, high := uint32(a.base.bits(w, 0)), &w.bench.noWords
	var within uint64
	if r.isLinear(o) {
		offsets, _ := w.addressRegs(a)
		within = w.inRange(offsets, uint32(o.Offset)+skip, r.lastOffset(0, scalarOffset, size), lanes)
	} else {
		within, high = w.structuredOffsets(o, &r, skip, size, lanes), &w.bench.high
	}
	switch base := r.base + uint64(scalarOffset); {
	case within>>simd.First(lanes)&1 == 0:
		return w.newWindow(nowhere, nil, size, lanes&^within)
	case isScratch(r.base):
		return w.interleavedScratch(base, size, within)
	default:
		return w.globalWindow(&w.bench.low, high, base, size, a.writes, within)
	}
}

// structuredOffsets leaves each lane's distance from the base in bench.low and
// bench.high, and returns the lanes that are in range.
func (w *wave) structuredOffsets(o *op, r *resource, skip uint32, size int, lanes uint64) (within uint64) {
	indexes, offsets := w.addressRegs(o.access)
	if !o.IdxEn {
		indexes, offsets = &w.bench.noWords, indexes
	}
	scalarOffset := uint32(o.access.base.bits(w, 0))
	for lane := range simd.Each(lanes) {
		index, offset := indexes[lane]+choose(r.addLane, uint32(lane), 0), offsets[lane]+uint32(o.Offset)+skip
		within |= uint64(bit(int64(offset) <= r.lastOffset(index, scalarOffset, size))) << lane
		at := uint64(index)*uint64(r.stride) + uint64(offset)
		if e, n := r.elementSize, r.indexStride; e != 0 { // both are powers of two
			at = uint64(index&-n)*uint64(r.stride) + uint64(offset&-e)*uint64(n) + uint64(index&(n-1)*e+offset&(e-1))
		}
		w.bench.low[lane], w.bench.high[lane] = uint32(at), uint32(at>>32)
	}
	return within
}

// interleavedScratch maps addresses in scratch's backing memory, where the
// lanes' dwords alternate, to each lane's own bytes.
func (w *wave) interleavedScratch(base uint64, size int, lanes uint64) *window {
	low, shift := &w.bench.low, bits.TrailingZeros(uint(w.waveSize))
	base -= w.scratchBase()
	for lane := range simd.Each(lanes) {
		at := int64(base + uint64(w.bench.high[lane])<<32 + uint64(low[lane]))
		if owner := uint(at>>2) & uint(w.waveSize-1); owner != lane {
			w.lane = int(lane)
			fault.Raisef("the access reaches the scratch of lane %d", owner)
		}
		low[lane] = uint32(min(max(at>>shift&^3+at&3, math.MinInt32), math.MaxInt32))
	}
	return w.privateWindow(low, 0, size, lanes)
}
