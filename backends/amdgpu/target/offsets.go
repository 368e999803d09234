package target

import (
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// OffsetRange returns the least and the greatest offset that the memory
// operation op may be given.
func (t *Target) OffsetRange(op isa.Op) (lo, hi int32) {
	lo, hi = t.Gen.OffsetRange(op)
	// The constant and the offset register of a scalar load must not add up to less than zero.
	if op.Format() == isa.SMEM || op.Format() == isa.SCRATCH && t.Has(feature.NegativeScratchFault) {
		lo = 0
	}
	return lo, hi
}
