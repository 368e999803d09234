package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An addresser matches addressing modes: it folds what it can of a pointer into an access.
type addresser struct{ *valueMap }

// address is the three parts that a memory instruction adds up: a scalar
// base, an index (in VGPRs, but for scalar loads) and a constant.
type address struct {
	base, index mir.Operand
	offset      int32
	scaled      bool // the index counts accesses, not bytes
}

// withoutOffset splits the constant off a pointer.
func (ad *addresser) withoutOffset(p ir.Value) (base ir.Value, offset int64) {
	if ad.f.Op(p) == ir.OpGEP {
		if c, ok := ad.f.Int(ad.f.Arg(p, 1)); ok {
			return ad.f.Arg(p, 0), c
		}
	}
	return p, 0
}

func (ad *addresser) addressOf(p ir.Value, op isa.Op) address { return ad.addressAt(p, 0, op) }

// addressAt returns how op reaches the bytes at p + more.
func (ad *addresser) addressAt(p ir.Value, more int64, op isa.Op) address {
	switch op.Format() {
	case isa.DS:
		return ad.localAddress(p, more, 1<<16-1, 1)
	case isa.SCRATCH:
		return ad.privateAddress(p, more, op)
	case isa.FLAT:
		return ad.flatAddress(p, more, op)
	}
	return ad.globalAddressAt(p, more, op)
}

// fits reports whether op can take offset as its constant.
func (ad *addresser) fits(op isa.Op, offset int64) bool {
	lo, hi := ad.t.OffsetRange(op)
	return int64(lo) <= offset && offset <= int64(hi)
}

// globalAddressAt serves global and scalar loads, which add in 64 bits and
// so may take any constant that fits.
func (ad *addresser) globalAddressAt(p ir.Value, more int64, op isa.Op) address {
	isScalar := op.Format() == isa.SMEM
	base, offset := ad.withoutOffset(p)
	// The scalar unit ignores the low two bits of each part.
	if offset += more; !ad.fits(op, offset) || isScalar && offset&3 != 0 {
		ad.noteUnfolded(p, OutOfRange)
		base, offset = p, more
	}
	return ad.globalAddressFrom(base, offset, op)
}

// globalAddressFrom moves nothing from base into the offset.
func (ad *addresser) globalAddressFrom(base ir.Value, offset int64, op isa.Op) address {
	whole, isScalar := ad.pair(base), op.Format() == isa.SMEM
	if !ad.fits(op, offset) || isScalar && offset&3 != 0 {
		whole, offset = ad.wideAdd(whole, pair{imm(offset), imm(offset >> 32)}), 0
	} else if ad.f.Op(base) == ir.OpGEP {
		step := ad.f.Arg(base, 1)
		start, index := ad.pair(ad.f.Arg(base, 0)), ad.pair(step)
		switch {
		case !ad.allScalar(start[:]...) || !ad.fitsIndex(step, isScalar):
		case !isScalar && (ad.isVector(index[0]) || ad.values[base].uses == 1):
			return address{base: ad.inBank(mir.SGPR, start[:]...), index: ad.inBank(mir.VGPR, index[0]), offset: int32(offset)}
		case isScalar && !ad.isVector(index[0]) && ad.Facts.Zeros(step)&3 == 3:
			return address{base: ad.inBank(mir.SGPR, start[:]...), index: ad.inBank(mir.SGPR, index[0]), offset: int32(offset)}
		}
	}
	switch {
	case isScalar:
		return address{base: ad.inBank(mir.SGPR, whole[:]...), offset: int32(offset)}
	case ad.allScalar(whole[:]...):
		return address{base: ad.inBank(mir.SGPR, whole[:]...), index: ad.inBank(mir.VGPR, zero), offset: int32(offset)}
	}
	return address{index: ad.inBank(mir.VGPR, whole[:]...), offset: int32(offset)}
}

// fitsIndex reports whether an access can take the low word of a distance for all of it.
func (ad *addresser) fitsIndex(distance ir.Value, isScalar bool) bool {
	if !isScalar && ad.t.Has(feature.SignedGlobalOffset) {
		return ad.fitsSigned(distance, 32)
	}
	return ad.pair(distance)[1] == zero
}

// flatAddress folds a constant only within one object: the hardware chooses
// the aperture before it adds the offset.
func (ad *addresser) flatAddress(p ir.Value, more int64, op isa.Op) address {
	base, offset := ad.withoutOffset(p)
	if base == p || !ad.fits(op, offset+more) || !ad.f.Inst(p).Has(ir.InBounds) && !ad.Facts.SameObject(p) {
		ad.noteUnfolded(p, ad.unlessTooFar(op, offset+more, OtherObject))
		base, offset = p, 0
	}
	return address{index: ad.inBank(mir.VGPR, ad.wordsOf(base)...), offset: int32(offset + more)}
}

// sum is a 32-bit pointer taken apart: variable + constant.
type sum struct {
	variable word
	constant int64
	// nonNegative is set if variable alone is known not to be negative.
	nonNegative bool
}

func (ad *addresser) asSum(p ir.Value) sum {
	base, offset := ad.withoutOffset(p)
	inside := base == p || offset < 0 || ad.staysInside(p)
	if w := ad.word(base); w.IsConstant() {
		return sum{zero, int64(int32(w.Val)) + offset, true}
	}
	if ad.f.Op(base) == ir.OpGEP {
		object, step := ad.f.Arg(base, 0), ad.f.Arg(base, 1)
		if start := ad.word(object); start.IsConstant() {
			fromStart := inside && ad.f.Op(object) == ir.OpAlloca && ad.staysInside(base)
			return sum{ad.word(step), int64(int32(start.Val)) + offset, fromStart || ad.fitsUnsigned(step, 31)}
		}
	}
	return sum{ad.word(base), offset, inside || ad.fitsUnsigned(base, 31)}
}

func (ad *addresser) staysInside(gep ir.Value) bool {
	return ad.f.Inst(gep).Has(ir.InBounds) || ad.Facts.SameObject(gep)
}

// localAddress folds a constant that is a multiple of unit, up to limit.
// LDS addresses wrap, so the rest may be anything.
func (ad *addresser) localAddress(p ir.Value, more, limit, unit int64) address {
	a := ad.asSum(p)
	offset := a.constant + more
	if offset < 0 || offset > limit || offset%unit != 0 {
		ad.noteUnfolded(p, OutOfRange)
		a.variable, offset = ad.word(p), more
	}
	return address{index: ad.inBank(mir.VGPR, a.variable), offset: int32(offset)}
}

// twoAddresses returns the address of the two words at p, for a two-address access.
func (ad *addresser) twoAddresses(p ir.Value) address {
	at := ad.localAddress(p, 0, 4*254, 4)
	at.offset = at.offset/4 | (at.offset/4+1)<<8
	return at
}

func (ad *addresser) privateAddress(p ir.Value, more int64, op isa.Op) address {
	if base, offset := ad.withoutOffset(p); ad.inFrame(base) {
		return ad.frameAddress(ad.m.Frame.Base, int64(ad.values[base].extra)+offset+more, op)
	}
	a := ad.asSum(p)
	if a.variable == zero {
		return ad.frameAddress(none, a.constant+more, op)
	}
	if !ad.fits(op, a.constant+more) || !a.nonNegative && !ad.t.Has(feature.SignedScratchBase) {
		ad.noteUnfolded(p, ad.unlessTooFar(op, a.constant+more, NegativeBase))
		a = sum{variable: ad.word(p)}
	}
	if ad.isVector(a.variable) {
		return address{index: a.variable, offset: int32(a.constant + more)}
	}
	return address{base: ad.inBank(mir.SGPR, a.variable), offset: int32(a.constant + more)}
}

// frameAddress returns the address at offset from a stack register, or from zero.
func (ad *addresser) frameAddress(base mir.Operand, offset int64, op isa.Op) address {
	if ad.fits(op, offset) && (base != none || ad.t.Has(feature.ScratchNoBase)) {
		return address{base: base, offset: int32(offset)}
	}
	// Neighbours can share a base that is rounded down.
	_, most := ad.t.Gen.OffsetRange(op)
	rest := max(offset, 0) & int64(most)
	return address{base: ad.inBank(mir.SGPR, ad.binary(ir.OpAdd, defined(base), imm(offset-rest))), offset: int32(rest)}
}

// inFrame reports whether v is at a fixed offset from the frame's base.
func (ad *addresser) inFrame(v ir.Value) bool {
	in := ad.f.Inst(v)
	return in.Op == ir.OpAlloca && (ad.f.IsKernel() || in.Align() <= target.StackAlign)
}

// access emits a vector memory instruction.
func (ad *addresser) access(op isa.Op, dst mir.Operand, at address, data, more mir.Operand) *mir.Inst {
	in := ad.emit(op, dst, at.index, data, more)
	if at.base != none {
		in.Src[1+index(data != none)] = at.base
	}
	if in.Offset = at.offset; at.scaled {
		in.Extra = ad.m.AddMods(isa.Mods{ScaleOffset: true})
	}
	return in
}

func (ad *addresser) vectorLoad(op isa.Op, n int, at address, mem mir.Mem) mir.Operand {
	result := ad.m.NewTuple(mir.VGPR, n)
	ad.access(op, result, at, none, none).Mem = mem
	return result
}
