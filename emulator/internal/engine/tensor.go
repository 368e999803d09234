package engine

import (
	"fmt"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A tile is what the descriptor of a tensor copy says (CDNA 5 manual, 10.11.4). In
// LDS its elements are consecutive, but for padding. Lengths count elements.
type tile struct {
	global                uint64
	lds, elementSize      uint32
	bounds, size, strides [5]uint64 // bounds are the tensor's, from the tile's corner on
	rows                  []uint64  // if they are gathered
	padEvery, padBy       uint32    // in bytes
	// The tile may be copied again and again, each time from further on.
	times, globalStep, ldsStep uint64
}

// A descriptorGroup is up to eight SGPRs.
type descriptorGroup [9]uint32

func (g *descriptorGroup) bits(at, n int) uint64 {
	return (uint64(g[at/32+1])<<32 | uint64(g[at/32])) >> (at % 32) & (1<<n - 1)
}

func readTile(g *[4]descriptorGroup) tile {
	t := tile{
		global: g[0].bits(64, 57), lds: g[0][1], elementSize: 1 << g[1].bits(16, 2), times: 1,
		bounds:  [5]uint64{g[1].bits(48, 32), g[1].bits(80, 32), g[2].bits(0, 32), g[2].bits(32, 32), g[3].bits(48, 32)},
		size:    [5]uint64{g[1].bits(112, 16), g[1].bits(128, 16), g[1].bits(144, 16), g[2].bits(112, 16), g[3].bits(80, 16)},
		strides: [5]uint64{1, g[1].bits(160, 48), g[1].bits(208, 48), g[2].bits(64, 48), g[3].bits(0, 48)},
	}
	if g[1].bits(20, 1) != 0 {
		t.padEvery, t.padBy = 8<<g[1].bits(22, 3), 4*uint32(g[1].bits(25, 7)+1)
	}
	switch gathers, iterates := g[0].bits(31, 1) != 0, g[1].bits(19, 1) != 0; {
	case gathers:
		width := 16 << g[0].bits(30, 1)
		for at := 0; at < 256 && len(t.rows) < int(t.size[1]); at += width {
			t.rows = append(t.rows, g[2+at/128].bits(at%128, width))
		}
		t.size = [5]uint64{choose(t.rows == nil, 0, t.size[0]), uint64(len(t.rows))}
	case iterates:
		t.times, t.globalStep, t.ldsStep, t.size[3], t.size[4] = t.size[3]+1, t.strides[3], t.bounds[3], 0, 0
	}
	for axis := len(t.size) - 1; axis > 0 && t.size[axis] == 0; axis-- { // the tensor has no such axis
		t.size[axis], t.bounds[axis], t.strides[axis] = 1, 1, 0
	}
	return t
}

// corner returns the coordinates of the element that lies so far from the first tile's corner.
func (t *tile) corner(offset uint64) (at [5]uint64) {
	for axis := len(at) - 1; axis >= 0; axis-- {
		if stride := t.strides[axis]; stride != 0 {
			at[axis], offset = offset/stride, offset%stride
		}
	}
	return at
}

// locate returns the address of a tile's nth element, and whether that is in the tensor.
func (t *tile) locate(corner *[5]uint64, n uint64) (addr uint64, isInside bool) {
	isInside = true
	for axis, size := range t.size {
		at := n % size
		if n /= size; axis == 1 && t.rows != nil {
			at = t.rows[at]
		}
		at += corner[axis]
		addr, isInside = addr+at*t.strides[axis], isInside && at < t.bounds[axis]
	}
	return t.global + addr*uint64(t.elementSize), isInside
}

func (p *program) planTensorCopy(o *op) {
	o.access, o.run = &access{writes: o.Op.Is(isa.Store), coherent: p.isCoherent(&o.Inst)}, (*wave).copyTensor
}

func (w *wave) copyTensor(o *op) {
	var groups [4]descriptorGroup
	for i, src := range o.Src[:len(groups)] {
		copy(groups[i][:], w.S[src.Reg:][:src.N])
	}
	copying := w.startTransfer(o, tensorCount)
	if isNull := groups[0].bits(0, 2) == 0; isNull {
		return
	}
	t, elements := readTile(&groups), uint64(1)
	for _, size := range t.size {
		elements = min(elements*size, 1<<32)
	}
	if bytes := elements * uint64(t.elementSize); bytes > uint64(len(w.lds)) {
		fault.Raisef("out of bounds: a tile of %d bytes in LDS, which has %d", bytes, len(w.lds))
	} else if bytes*t.times > 64*uint64(len(w.lds)) {
		fault.Raise(fmt.Errorf("%w: a tensor copy that fills LDS many times over", fault.ErrUnsupported))
	}
	for i := range t.times {
		corner := t.corner(i * t.globalStep)
		for first := uint64(0); first < elements; first += uint64(w.waveSize) {
			w.copyElements(o, copying, &t, &corner, first, min(elements-first, uint64(w.waveSize)), i*t.ldsStep)
		}
	}
	if w.lane = -1; groups[1].bits(18, 1) != 0 {
		w.arriveAfter(o, tensorCount, &w.bench.noWords, 8*uint32(groups[1].bits(32, 16)), 1)
	}
}

// copyElements copies n of a tile's elements from first on, each as if by a lane. Outside
// the tensor, a load gets zeros and a store is dropped. Only a load pads.
func (w *wave) copyElements(o *op, copying *transfer, t *tile, corner *[5]uint64, first, n, skipped uint64) {
	var low, high, local lanes
	var inside uint64
	size, stores := int(t.elementSize), o.access.writes
	for lane := range n {
		addr, isInside := t.locate(corner, first+lane)
		low[lane], high[lane], inside = uint32(addr), uint32(addr>>32), inside|uint64(bit(isInside))<<lane
		if local[lane] = uint32(skipped+first+lane) * t.elementSize; t.padEvery != 0 && !stores {
			local[lane] += local[lane] / t.padEvery * t.padBy
		}
	}
	data := w.bench.data[:(size+3)/4]
	if clear(data); stores && inside != 0 {
		w.loadInto(o, w.localWindow(&local, t.lds, size, inside), data)
	}
	for inside != 0 {
		win := w.globalWindow(&low, &high, 0, size, stores, inside)
		if inside &^= win.Lanes; stores {
			w.write(o, win, data)
		} else {
			w.loadInto(o, win, data)
		}
	}
	if !stores {
		copying.write(w, o, w.localWindow(&local, t.lds, size, 1<<n-1), data)
	}
}
