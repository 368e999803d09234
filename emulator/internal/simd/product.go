package simd

import (
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
)

// A Product is the layout of D += A·B for square matrices, each of which lies
// in one slice. A and B share a layout: column k of A starts where row k of B does.
type Product struct {
	Rows  []int32 // where each row of D starts
	Depth []int32 // where each column of A and row of B starts
}

// Doubles adds the terms in the order of k, and rounds once for each.
func (p *Product) Doubles(d, a, b []float64) {
	for i, row := range p.Rows {
		sums := d[row:][:len(p.Rows)]
		for _, k := range p.Depth {
			factor := a[int(k)+i]
			for j, x := range b[k:][:len(sums)] {
				sums[j] = math.FMA(factor, x, sums[j])
			}
		}
	}
}

// Singles is Doubles for registers of 32-bit floats. A NaN sum is the default NaN.
func (p *Product) Singles(d, a, b []Lanes) {
	at := func(regs []Lanes, i int) *uint32 { return &regs[i/MaxLanes][i%MaxLanes] }
	f := &alu.Single
	for i, row := range p.Rows {
		for j := range p.Rows {
			result := at(d, int(row)+j)
			sum := f.Widen(uint64(*result))
			for _, k := range p.Depth {
				sum = f.Rounded(f.FMA(f.Widen(uint64(*at(a, int(k)+i))), f.Widen(uint64(*at(b, int(k)+j))), sum))
			}
			if sum != sum {
				sum = math.Float64frombits(alu.DefaultNaN)
			}
			*result = uint32(f.Narrow(sum))
		}
	}
}

// Widen fills a plane of 64 doubles for each item of type t in a register, from
// its first n lanes. It reports false if the host has no instruction for that.
func Widen(t alu.Number, planes []float64, reg *Lanes, n int) bool { return false }

// NarrowToSingles rounds sums into a register. A NaN becomes the default NaN. It
// reports false if the host has no instruction for that.
func NarrowToSingles(reg *Lanes, sums []float64) bool { return false }
