package simd

import "math"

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
