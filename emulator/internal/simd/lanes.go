// Package simd works on all the lanes of a wave at once, with the host's vector
// instructions where it has them.
package simd

import (
	"iter"
	"math/bits"
)

// MaxLanes is the size of the largest wave.
const MaxLanes = 64

// Lanes is one vector register.
type Lanes [MaxLanes]uint32

// Each yields the numbers of a mask's set bits, lowest first.
func Each(mask uint64) iter.Seq[uint] {
	return func(yield func(uint) bool) {
		for m := mask; m != 0; m &= m - 1 {
			if !yield(uint(bits.TrailingZeros64(m)) % MaxLanes) {
				return
			}
		}
	}
}

// First returns the lowest lane of a mask, or 0 if it has none.
func First(mask uint64) int { return bits.TrailingZeros64(mask) % MaxLanes }

// Offsets sets out to low + bias, modulo 2³², and returns those of the lanes in
// which that is at most last. It may also write other lanes of out.
func Offsets(out, low *Lanes, bias, last uint32, lanes uint64) (within uint64) {
	for lane := range Each(lanes) {
		if out[lane] = low[lane] + bias; out[lane] <= last {
			within |= 1 << lane
		}
	}
	return within
}

// WideOffsets is Offsets for numbers of 64 bits.
func WideOffsets(out, low, high *Lanes, bias uint64, last uint32, lanes uint64) (within uint64) {
	for lane := range Each(lanes) {
		sum := uint64(high[lane])<<32 + uint64(low[lane]) + bias
		if out[lane] = uint32(sum); sum <= uint64(last) {
			within |= 1 << lane
		}
	}
	return within
}
