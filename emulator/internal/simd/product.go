package simd

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
)

// A Product is the layout of D += A·B for square matrices, each of which lies
// in one slice. A and B share a layout: column k of A starts where row k of B does.
type Product struct {
	Rows  []int32 // where each row of D starts
	Depth []int32 // where each column of A and row of B starts
}

// end returns where the last of some rows ends. Assembly checks no bounds.
func (p *Product) end(starts []int32) int { return int(slices.Max(starts)) + len(p.Rows) }

// Doubles adds the terms in the order of k, and rounds once for each.
func (p *Product) Doubles(d, a, b []float64) {
	if n := len(p.Rows); Host != Portable && n%16 == 0 {
		_, _, _ = d[p.end(p.Rows)-1], a[p.end(p.Depth)-1], b[p.end(p.Depth)-1]
		for i := 0; i < n; i += 4 {
			for j := 0; j < n; j += 16 {
				if Host == AVX512 {
					tileOf16Doubles(&d[j], &p.Rows[i], &a[i], &b[j], p.Depth)
				} else {
					tileOf8Doubles(&d[j], &p.Rows[i], &a[i], &b[j], p.Depth)
					tileOf8Doubles(&d[j+8], &p.Rows[i], &a[i], &b[j+8], p.Depth)
				}
			}
		}
		return
	}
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
	if n := len(p.Rows); Host != Portable && n%16 == 0 {
		_, _, _ = at(d, p.end(p.Rows)-1), at(a, p.end(p.Depth)-1), at(b, p.end(p.Depth)-1)
		for i := 0; i < n; i += 4 {
			for j := 0; j < n; j += 16 {
				tileOf16Singles(&d[0][j], &p.Rows[i], &a[0][i], &b[0][j], p.Depth)
			}
		}
		canonicalizeNaNs(&d[0], len(d)*MaxLanes)
		return
	}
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
func Widen(t alu.Number, planes []float64, reg *Lanes, n int) bool {
	to := &planes[:32/int(t.Bits)*MaxLanes][0]
	switch {
	case Host == Portable:
		return false
	case t == alu.F32:
		widenSingles(to, reg, n)
	case t == alu.F16:
		widenHalves(to, reg, n)
	case t == alu.BF16:
		widenBFloats(to, reg, n)
	case t == alu.I32:
		widenInts(to, reg, n)
	case t == alu.Number{Kind: alu.Signed, Bits: 8}:
		widenSignedBytes(to, reg, n)
	default:
		return false
	}
	return true
}

// NarrowToSingles rounds sums into a register. A NaN becomes the default NaN. It
// reports false if the host has no instruction for that.
func NarrowToSingles(reg *Lanes, sums []float64) bool {
	if Host != Portable {
		narrowToSingles(&sums[0], reg, len(sums))
	}
	return Host != Portable
}
