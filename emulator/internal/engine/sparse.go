package engine

import (
	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/internal/isa"
)

// planSparse makes the product expand its A, which keeps two of each four
// consecutive k's. A lane's indices have two bits for each of its items, which say
// which of the four it is. The addend is the destination.
func (m *matrixProduct) planSparse(o *op, waveSize int) {
	indices, bits := o.Src[2], int(m.types[0].Bits)
	items := int(o.Src[0].N) * 32 / bits
	groups := m.depth / 2 / items // of lanes that hold a part of A
	set := int(o.OpSel)
	if o.Matrix.CBSZ&3 == 0 {
		set += int(o.Matrix.ABID) % max(16/items, 1)
	}
	o.Src[2] = o.Dst[0]

	// A's lanes hold consecutive k's. inB renumbers them by where B has them.
	inB := func(k int) int { return k }
	if run := 128 / bits; m.perLane > run && o.Op.Info().Dst[0].Class&isa.MayAGPR != 0 {
		inB = func(k int) int { return k/run%groups*m.perLane + k/run/groups*run + k%run }
	} else if groups*m.size < waveSize { // 4-bit integers, of which A fills half of a wave64
		inB = func(k int) int { return (k/16+k/8%2*2)*8 + k%8 }
	}
	kept := make([]float64, items*maxLanes)
	m.unpack[0] = func(w *wave, o *op, planes []float64) {
		for i, step := 0, 32/bits*maxLanes; i*step < len(kept); i++ {
			m.widen(0, kept[i*step:][:step], w.vector(o.Src[0].Reg+isa.Reg(i)), w.waveSize)
		}
		if m.types[0].IsFloat() {
			m.applySigns(w, o, 0, kept)
		}
		clear(planes)
		for lane := range groups * m.size {
			for item := range items {
				k := lane/m.size*2*items + item/2*4 + int(w.field(indices, uint(lane), 2*(set*items+item)%(32*int(indices.N)), 2))
				planes[m.start(0, inB(k))+lane%m.size] += kept[item*maxLanes+lane]
			}
		}
	}
}

// planSmall makes the product read A and B in the formats that the instruction
// names, and scale each block of 32 k's by a byte from that block's lanes.
func (m *matrixProduct) planSmall(o *op) {
	const blockSize = 32
	groups := maxLanes / m.size
	for src := range m.unpack {
		format := smallFormat(o.Matrix.Format(src))
		// A lane has one block, but for 8-bit floats, of which it has two runs of half that.
		run := choose(format.Bits() == 8, blockSize/2, blockSize)
		scaleAt := 8 * int(o.OpSel>>src&1|o.OpSelHi>>src&1<<1)
		m.unpack[src] = func(w *wave, o *op, planes []float64) {
			var scales [maxLanes]float64
			for lane := range uint(maxLanes) {
				if scales[lane] = 1; o.Src[3].Kind != isa.Absent {
					scales[lane] = powerOfTwo(uint8(w.field(o.Src[3+src], lane, scaleAt, 8)))
				}
			}
			values := format.Values()
			for lane := range maxLanes {
				for item := range blockSize {
					k, i := (item/run*groups+lane/m.size)*run+item%run, lane%m.size
					bits := w.field(o.Src[src], uint(lane), item*format.Bits(), format.Bits())
					planes[m.start(0, k)+i] = values[bits] * scales[k/blockSize*m.size+i]
				}
			}
		}
	}
}

// planSmallWMMA is planSmall for CDNA 5, where one lane has all the scales of a row of A
// or a column of B. A product of 32 rows is two blocks with one B.
func (m *matrixProduct) planSmallWMMA(o *op) {
	m.blocks = int(o.Dst[0].N) / 8
	m.place = func(block, i, j int) (int, int) { return i/8*rowSize + j, i%8 + 8*block }
	for src := range m.unpack {
		format := smallFormat(choose(m.blocks == 2, isa.FP4, o.Matrix.Format(src)))
		run, scaled := choose(format.Bits() == 8, 16, 32), choose(o.Op.Info().Src[3].Type == isa.B64, 16, 32) // consecutive k's
		m.unpack[src] = func(w *wave, o *op, planes []float64) {
			values := format.Values()
			for block := range m.blocks {
				ownsRows := src == 0 && m.blocks == 2
				first, scaleRow := choose(ownsRows, block*m.perLane, 0), choose(ownsRows, block, int(o.OpSel>>src&1))
				for lane := range 2 * rowSize {
					var scale float64
					for item := range m.perLane {
						k, i := (item/run*2+lane/rowSize)*run+item%run, lane%rowSize
						if k%16 == 0 {
							scale = w.blockScale(o, src, uint(scaleRow*rowSize+i), k/scaled)
						}
						planes[m.start(block, k)+i] = scale * values[w.field(o.Src[src], uint(lane), (first+item)*format.Bits(), format.Bits())]
					}
				}
			}
		}
	}
}

// blockScale returns a lane's nth scale for A (0) or B (1). A scalar has only one, and the constant zero none.
func (w *wave) blockScale(o *op, src int, lane uint, n int) float64 {
	scales := o.Src[3+src]
	if scales.Kind != isa.Register && scales.Bits == 0 {
		return 1
	}
	bits := uint8(w.field(scales, lane, choose(scales.Kind == isa.Register && scales.Reg >= isa.V0, 8*n, 0), 8))
	switch o.Matrix.Scales[src] {
	case isa.E5M3:
		return alu.ByteFormatOf("e5m3", false).Widen(bits)
	case isa.E4M3:
		return smallFormat(isa.FP8).Widen(bits & 0x7f)
	}
	return powerOfTwo(bits)
}

func smallFormat(f isa.SmallFormat) *alu.ByteFormat {
	return alu.ByteFormatOf([...]string{"fp8", "bf8", "fp6", "bf6", "fp4"}[f], false)
}
