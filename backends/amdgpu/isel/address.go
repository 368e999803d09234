package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// address is the three parts that a memory instruction adds up: a scalar
// base, an index (in VGPRs, but for scalar loads) and a constant.
type address struct {
	base, index mir.Operand
	offset      int32
}

// withoutOffset splits the constant off a pointer.
func (s *Selector) withoutOffset(p ir.Value) (base ir.Value, offset int64) {
	if s.f.Op(p) == ir.OpGEP {
		if c, ok := s.f.Int(s.f.Arg(p, 1)); ok {
			return s.f.Arg(p, 0), c
		}
	}
	return p, 0
}

func (s *Selector) addressOf(p ir.Value, op isa.Op) address { return s.addressAt(p, 0, op) }

// addressAt returns how op reaches the bytes at p + more.
func (s *Selector) addressAt(p ir.Value, more int64, op isa.Op) address {
	switch op.Format() {
	case isa.DS:
		return s.localAddress(p, more, 1<<16-1, 1)
	case isa.SCRATCH:
		return s.privateAddress(p, more, op)
	case isa.FLAT:
		return s.flatAddress(p, more, op)
	}
	return s.globalAddressAt(p, more, op)
}

// fits reports whether op can take offset as its constant.
func (s *Selector) fits(op isa.Op, offset int64) bool {
	lo, hi := s.t.OffsetRange(op)
	return int64(lo) <= offset && offset <= int64(hi)
}

// globalAddressAt serves global and scalar loads, which add in 64 bits and
// so may take any constant that fits.
func (s *Selector) globalAddressAt(p ir.Value, more int64, op isa.Op) address {
	isScalar := op.Format() == isa.SMEM
	base, offset := s.withoutOffset(p)
	// The scalar unit ignores the low two bits of each part.
	if offset += more; !s.fits(op, offset) || isScalar && offset&3 != 0 {
		s.noteUnfolded(p, OutOfRange)
		base, offset = p, more
	}
	whole := s.pair(base)
	if !s.fits(op, offset) || isScalar && offset&3 != 0 {
		whole, offset = s.wideAdd(whole, pair{imm(offset), imm(offset >> 32)}), 0
	} else if s.f.Op(base) == ir.OpGEP {
		step := s.f.Arg(base, 1)
		start, index := s.pair(s.f.Arg(base, 0)), s.pair(step)
		switch {
		case index[1] != zero || !s.allScalar(start[:]...):
		case !isScalar && (s.isVector(index[0]) || s.values[base].uses == 1):
			return address{s.inBank(mir.SGPR, start[:]...), s.inBank(mir.VGPR, index[0]), int32(offset)}
		case isScalar && !s.isVector(index[0]) && s.Facts.Zeros(step)&3 == 3:
			return address{s.inBank(mir.SGPR, start[:]...), s.inBank(mir.SGPR, index[0]), int32(offset)}
		}
	}
	switch {
	case isScalar:
		return address{base: s.inBank(mir.SGPR, whole[:]...), offset: int32(offset)}
	case s.allScalar(whole[:]...):
		return address{s.inBank(mir.SGPR, whole[:]...), s.inBank(mir.VGPR, zero), int32(offset)}
	}
	return address{index: s.inBank(mir.VGPR, whole[:]...), offset: int32(offset)}
}

// flatAddress folds a constant only within one object: the hardware chooses
// the aperture before it adds the offset.
func (s *Selector) flatAddress(p ir.Value, more int64, op isa.Op) address {
	base, offset := s.withoutOffset(p)
	if base == p || !s.fits(op, offset+more) || !s.f.Inst(p).Has(ir.InBounds) && !s.Facts.SameObject(p) {
		s.noteUnfolded(p, s.unlessTooFar(op, offset+more, OtherObject))
		base, offset = p, 0
	}
	return address{index: s.inBank(mir.VGPR, s.wordsOf(base)...), offset: int32(offset + more)}
}

// sum is a 32-bit pointer taken apart: variable + constant.
type sum struct {
	variable word
	constant int64
	// nonNegative is set if variable alone is known not to be negative.
	nonNegative bool
}

func (s *Selector) asSum(p ir.Value) sum {
	base, offset := s.withoutOffset(p)
	inside := base == p || offset < 0 || s.staysInside(p)
	if w := s.word(base); w.IsConstant() {
		return sum{zero, int64(int32(w.Val)) + offset, true}
	}
	if s.f.Op(base) == ir.OpGEP {
		object, step := s.f.Arg(base, 0), s.f.Arg(base, 1)
		if start := s.word(object); start.IsConstant() {
			fromStart := inside && s.f.Op(object) == ir.OpAlloca && s.staysInside(base)
			return sum{s.word(step), int64(int32(start.Val)) + offset, fromStart || s.fitsUnsigned(step, 31)}
		}
	}
	return sum{s.word(base), offset, inside || s.fitsUnsigned(base, 31)}
}

func (s *Selector) staysInside(gep ir.Value) bool {
	return s.f.Inst(gep).Has(ir.InBounds) || s.Facts.SameObject(gep)
}

// localAddress folds a constant that is a multiple of unit, up to limit.
// LDS addresses wrap, so the rest may be anything.
func (s *Selector) localAddress(p ir.Value, more, limit, unit int64) address {
	a := s.asSum(p)
	offset := a.constant + more
	if offset < 0 || offset > limit || offset%unit != 0 {
		s.noteUnfolded(p, OutOfRange)
		a.variable, offset = s.word(p), more
	}
	return address{index: s.inBank(mir.VGPR, a.variable), offset: int32(offset)}
}

// twoAddresses returns the address of the two words at p, for a two-address access.
func (s *Selector) twoAddresses(p ir.Value) address {
	at := s.localAddress(p, 0, 4*254, 4)
	at.offset = at.offset/4 | (at.offset/4+1)<<8
	return at
}

func (s *Selector) privateAddress(p ir.Value, more int64, op isa.Op) address {
	if base, offset := s.withoutOffset(p); s.inFrame(base) {
		return s.frameAddress(s.m.Frame.Base, int64(s.values[base].extra)+offset+more, op)
	}
	a := s.asSum(p)
	if a.variable == zero {
		return s.frameAddress(none, a.constant+more, op)
	}
	if !s.fits(op, a.constant+more) || !a.nonNegative && !s.t.Has(feature.SignedScratchBase) {
		s.noteUnfolded(p, s.unlessTooFar(op, a.constant+more, NegativeBase))
		a = sum{variable: s.word(p)}
	}
	if s.isVector(a.variable) {
		return address{index: a.variable, offset: int32(a.constant + more)}
	}
	return address{base: s.inBank(mir.SGPR, a.variable), offset: int32(a.constant + more)}
}

// frameAddress returns the address at offset from a stack register, or from zero.
func (s *Selector) frameAddress(base mir.Operand, offset int64, op isa.Op) address {
	if s.fits(op, offset) && (base != none || s.t.Has(feature.ScratchNoBase)) {
		return address{base: base, offset: int32(offset)}
	}
	// Neighbours can share a base that is rounded down.
	_, most := s.t.Gen.OffsetRange(op)
	rest := max(offset, 0) & int64(most)
	return address{base: s.inBank(mir.SGPR, s.binary(ir.OpAdd, defined(base), imm(offset-rest))), offset: int32(rest)}
}
