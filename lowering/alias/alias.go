// Package alias says which memory an instruction may touch, cheaply enough to
// ask about every access, and in a form that sums over a loop or a function.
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
	// Numbered says that addresses no longer show their objects. Instead each
	// access has its object's number in Extra, or zero.
	Numbered bool
}

// Regions is a set of parts of memory. Each object falls in one, which it may
// share with others; accesses whose regions do not meet are independent.
type Regions uint64

// The sets of regions.
const (
	Everything Regions = 1<<64 - 1

	// Global has a region for ordinary pointers, then those of noalias parameters.
	Global  Regions = 1<<firstLocal - 1
	Local   Regions = 1<<firstPrivate - 1<<firstLocal
	Private Regions = Everything &^ (Global | Local)

	ordinary Regions = 1
)

// The bits at which the regions of LDS and of private memory start.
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
func (s Spaces) PlaceOf(f *ir.Func, access ir.Value) Place {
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
	isConstant := f.Type(args[0]).Space() == s.Constant && s.Constant != s.Generic
	if in.Op == ir.OpStore || !isConstant && !in.Has(ir.Invariant) {
		p.Regions = s.regionsOf(f, access)
	}
	if in.Op == ir.OpLoad && in.Has(ir.NoClobber) && p.Regions&^Global == 0 { // it speaks of global memory alone
		p.Regions = 0
	}
	return p
}

// Writes returns the regions whose contents may be different after v. That
// includes the writes of other work-items, which v may wait for.
func (s Spaces) Writes(f *ir.Func, v ir.Value) Regions {
	switch in := f.Inst(v); {
	case in.Op == ir.OpStore && IsPlain(in):
		return s.regionsOf(f, v)
	case in.Op.IsTerminator(), !f.HasEffect(v), in.Intrinsic().Is(ir.Hint):
		return 0
	case in.Op == ir.OpFence, in.Intrinsic().Is(ir.Barrier):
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

func (s Spaces) regionsOf(f *ir.Func, access ir.Value) Regions {
	p, regions := f.Arg(access, 0), Everything
	if s.Numbered {
		return s.regionsIn(f.Type(p).Space()).numbered(f.Inst(access).Extra)
	}
	for range maxSteps {
		in := f.Inst(p)
		if regions == Everything {
			regions = s.regionsIn(in.Type.Space())
		}
		if in.Op != ir.OpGEP && in.Op != ir.OpAddrSpaceCast {
			return objectRegions(f, p, regions)
		}
		p = f.Arg(p, 0)
	}
	return regions
}

// numbered picks one of a space's regions for an object.
func (r Regions) numbered(object uint32) Regions {
	if object == 0 || r == Everything {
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

// objectRegions narrows the regions of a space to that of the object at p.
func objectRegions(f *ir.Func, p ir.Value, regions Regions) Regions {
	switch in, g := f.Inst(p), f.GlobalOf(p); {
	case in.Op == ir.OpAlloca && regions == Private:
		return 1 << (firstPrivate + p%16)
	case g != nil && regions == Local && g.Init != ir.None && !g.IsAlias && f.Module.SizeOf(g.ValueType) > 0:
		return 1 << (firstLocal + g.Symbol%16)
	case regions != Global:
	case in.Op == ir.OpParam && f.AttrsOf(int(in.Aux)).Has("noalias"):
		return 2 << (in.Aux % (firstLocal - 1))
	case in.Op == ir.OpParam, g != nil:
		return ordinary
	}
	return regions
}
