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

func (s *Selector) noteUnfolded(p ir.Value, why Obstacle) {
	if s.Unfolded == nil {
		return
	}
	if _, offset := s.withoutOffset(p); offset != 0 {
		s.Unfolded(s.f, Unfolded{s.pos, s.f.Type(p).Space(), offset, why})
	}
}

func (s *Selector) unlessTooFar(op isa.Op, offset int64, why Obstacle) Obstacle {
	if s.fits(op, offset) {
		return why
	}
	return OutOfRange
}
