package hooks

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
)

func (hooks) Fold(id ir.Intrinsic, width int, args [3]uint64) (uint64, bool) {
	switch x := args[0]; id {
	case ir.AMDFfbh:
		return uint64(width - bits.Len64(x)), x != 0
	case ir.AMDFfbl:
		return uint64(bits.TrailingZeros64(x)), x != 0
	case ir.AMDRcp: // exact for a power of two
		exponent := x >> 23 & 0xff
		return x&(1<<31) | (254-exponent)<<23, width == 32 && x&(1<<23-1) == 0 && exponent > 0 && exponent < 254
	case ir.AMDPerm:
		return permute(x<<32|args[1], args[2]), true
	}
	return 0, false
}

// permute picks each byte of a word from eight. Selectors 8 to 11 spread the
// sign of a 16-bit half, 12 is zero, and the rest are all ones.
func permute(from, selectors uint64) (result uint64) {
	for shift := 0; shift < 32; shift += 8 {
		switch n := selectors >> shift & 0xff; {
		case n < 8:
			result |= from >> (8 * n) & 0xff << shift
		case n < 12:
			result |= from >> (16*(n-8) + 15) & 1 * 0xff << shift
		case n > 12:
			result |= 0xff << shift
		}
	}
	return result
}
