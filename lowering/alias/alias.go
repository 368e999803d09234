// Package alias is the alias analysis. Like LLVM's BasicAA, it tells accesses
// apart by their address spaces, their underlying objects, and constant offsets
// from one base. It is cheap enough to ask about every access, and its answers
// are sets that sum over a loop or a function.
package alias

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Spaces names a target's address spaces. Those that it leaves out may all
// overlap, and so may any two under the zero value.
type Spaces struct {
	Generic ir.Space
	// Local and Private overlap only themselves and Generic. Nothing writes
	// Constant while a kernel runs.
	Local, Private, Constant ir.Space
	// Marked says that addresses no longer show their objects, as in legal IR.
	// Instead each access has its Object in Extra.
	Marked bool
	// SharesPrivate says that a work-item can reach another's private memory.
	SharesPrivate bool
}

// Regions is a set of parts of memory. Each object falls in one, which it may
// share with others; accesses whose regions do not meet are independent.
type Regions uint64

// The sets of regions.
const (
	Everything Regions = 1<<64 - 1

	Global  Regions = 1<<firstLocal - 1
	Local   Regions = 1<<firstPrivate - 1<<firstLocal
	Private Regions = Everything &^ (Global | Local)

	// everyObject meets every place, as no object has the last region. Unlike Everything, it implies no unknown effect.
	everyObject = Everything >> 1
)

// The bits at which the regions of local and of private memory start.
const (
	firstLocal   = 32
	firstPrivate = 48
)

// A Place is the memory that an access touches. Without a Base, it is
// anywhere in its Regions.
type Place struct {
	Regions Regions
	Base    ir.Value
	Size    int32
	Offset  int64
}

// Overlaps reports whether p and q may share a byte.
func (p Place) Overlaps(q Place) bool {
	apart := p.Base == q.Base && p.Base != ir.None && (p.end() <= q.Offset || q.end() <= p.Offset)
	return p.Regions&q.Regions != 0 && !apart
}

// Covers reports whether p surely holds all of q.
func (p Place) Covers(q Place) bool {
	return p.Base == q.Base && p.Base != ir.None && p.Offset <= q.Offset && q.end() <= p.end()
}

func (p Place) end() int64 { return p.Offset + int64(p.Size) }

const (
	// maxSteps bounds the search for a pointer's origin.
	maxSteps = 12
	// maxOffset keeps offsets clear of wrapping in 32-bit pointers.
	maxOffset = 1 << 24
)

// IsPlain reports whether in is a load or store that is neither volatile nor atomic.
func IsPlain(in *ir.Inst) bool {
	return (in.Op == ir.OpLoad || in.Op == ir.OpStore) && in.Order == ir.NotAtomic && !in.Has(ir.Volatile)
}

// PlaceOf returns what a load or store touches. A load of memory that nothing
// writes before it has no regions.
func (a *Analysis) PlaceOf(access ir.Value) Place {
	f := a.f
	in, args := f.Inst(access), f.Args(access)
	t := in.Type
	if in.Op == ir.OpStore {
		t = f.Type(args[1])
	}
	var p Place
	if size := f.Module.StoreSize(t); size < maxOffset {
		p.Base, p.Offset = Split(f, args[0])
		p.Size = int32(size)
	}
	isConstant := f.Type(args[0]).Space() == a.Constant && a.Constant != a.Generic
	if in.Op == ir.OpStore || !isConstant && !in.Has(ir.Invariant) {
		p.Regions = a.regionsOf(access)
	}
	if in.Op == ir.OpLoad && in.Has(ir.NoClobber) && p.Regions&^Global == 0 { // it speaks of global memory alone
		p.Regions = 0
	}
	return p
}

// Writes returns the regions whose contents may be different after v. That
// includes the writes of other work-items, which v may wait for.
func (a *Analysis) Writes(v ir.Value) Regions {
	switch in := a.f.Inst(v); {
	case in.Op == ir.OpStore && IsPlain(in):
		return a.regionsOf(v)
	case in.Op.IsTerminator(), !a.f.HasEffect(v), in.Intrinsic().Is(ir.Hint):
		return 0
	case in.Op == ir.OpFence, in.Intrinsic().Is(ir.Barrier):
		if a.SharesPrivate {
			return everyObject
		}
		return Global | Local
	}
	return Everything
}

// Split takes constant steps off the pointer p.
func Split(f *ir.Func, p ir.Value) (base ir.Value, offset int64) {
	for range maxSteps {
		if f.Op(p) != ir.OpGEP {
			break
		}
		step, ok := Offset(f, p)
		if !ok || max(offset+step, -offset-step) > maxOffset {
			break
		}
		p, offset = f.Arg(p, 0), offset+step
	}
	return p, offset
}

// Offset returns how far a GEP moves, if that is constant and not huge.
func Offset(f *ir.Func, gep ir.Value) (int64, bool) {
	offset, ok := int64(0), !f.Type(gep).IsVector()
	for step := range f.Module.Steps(&f.Pool, gep) {
		bytes, isConstant := step.Constant(&f.Pool)
		n, _ := f.Int(step.Index)
		offset += bytes
		ok = ok && isConstant && n >= -maxOffset && n <= maxOffset && (step.Bytes <= maxOffset || n == 0 && step.Index != ir.None)
	}
	return offset, ok
}

func (a *Analysis) regionsOf(access ir.Value) Regions {
	f, p := a.f, a.f.Arg(access, 0)
	regions := a.regionsIn(f.Type(p).Space())
	if a.Marked {
		return regions.numbered(f.Inst(access).Extra)
	}
	if a.Local == a.Generic {
		return Everything
	}
	if regions == Everything {
		regions = a.regionsIn(f.Type(a.rootOf(p)).Space())
	}
	return regions.numbered(a.ObjectOf(p))
}

// numbered picks one of a space's regions for an object.
func (r Regions) numbered(object Object) Regions {
	if object == AnyObject || r == Everything {
		return r
	}
	return 1 << (bits.TrailingZeros64(uint64(r)) + int(object)%(bits.OnesCount64(uint64(r))-1))
}

func (s Spaces) regionsIn(space ir.Space) Regions {
	switch space {
	case s.Generic:
		return Everything
	case s.Local:
		return Local
	case s.Private:
		return Private
	}
	if s.Local == s.Generic {
		return Everything
	}
	return Global
}
