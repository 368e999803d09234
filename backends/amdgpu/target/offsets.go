package target

import "github.com/wavec-dev/wavec/internal/isa"

// negativeOffsetFaults lists, by format, the generations on which a negative
// offset can be encoded but may not be used.
var negativeOffsetFaults = [...][isa.NumGens]bool{
	// The constant and the offset register must not add up to less than zero.
	isa.SMEM: {true, true, true, true, true, true, true},
	// GFX9 faults if the base is scalar, and GFX10 misreads if the offset is unaligned.
	isa.SCRATCH: {isa.GFX90A: true, isa.GFX942: true, isa.GFX950: true, isa.GFX103: true},
}

// OffsetRange returns the least and the greatest offset that the memory
// operation op may be given.
func (t *Target) OffsetRange(op isa.Op) (lo, hi int32) {
	lo, hi = t.Gen.OffsetRange(op)
	if format := op.Format(); int(format) < len(negativeOffsetFaults) && negativeOffsetFaults[format][t.Gen] {
		lo = 0
	}
	return lo, hi
}
