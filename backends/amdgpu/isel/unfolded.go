package isel

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Unfolded is a constant offset that an access could not take as its own.
type Unfolded struct {
	Pos    ir.Pos // of the access
	Space  ir.Space
	Offset int64
	Why    Obstacle
}

// Obstacle is what keeps an offset out of an instruction.
type Obstacle uint8

// The obstacles.
const (
	OutOfRange   Obstacle = iota
	OtherObject           // the base of a flat access may be in another aperture
	NegativeBase          // the base of a scratch access may be negative
)

func (ad *addresser) noteUnfolded(p ir.Value, why Obstacle) {
	if ad.Unfolded == nil {
		return
	}
	if _, offset := ad.withoutOffset(p); offset != 0 {
		ad.Unfolded(ad.f, Unfolded{ad.pos, ad.f.Type(p).Space(), offset, why})
	}
}

func (ad *addresser) unlessTooFar(op isa.Op, offset int64, why Obstacle) Obstacle {
	if ad.fits(op, offset) {
		return why
	}
	return OutOfRange
}
