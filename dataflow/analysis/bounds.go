package analysis

import (
	"math"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// Extent says where a pointer lies in the object that it was derived from.
type Extent struct {
	// Base is the value that it was derived from, if it is always the same
	// one, and Offset its distance from that.
	Base   lattice.Flat[ir.Value]
	Offset lattice.Interval[int64]
	// The object has at least Before bytes below the pointer and After bytes
	// from it on. If either is negative, the pointer may lie outside.
	Before, After int64
}

// far is farther than any object is long, and near enough not to overflow.
const far = 1 << 60

func noExtent() Extent {
	return Extent{Offset: lattice.Empty[int64](), Before: math.MaxInt64, After: math.MaxInt64}
}

// Join returns a fact that covers both.
func (e Extent) Join(other Extent) Extent {
	return Extent{e.Base.Join(other.Base), e.Offset.Join(other.Offset), min(e.Before, other.Before), min(e.After, other.After)}
}

// Holds reports whether the size bytes at the pointer surely lie in its object.
func (e Extent) Holds(size int64) bool { return e.Before >= 0 && e.After >= size }

// BoundsFacts holds the extents of a function's pointers.
type BoundsFacts struct {
	ints     *IntegerFacts
	pointers []ir.Value      // by node
	nodes    []dataflow.Node // by the node in ints
	solver   dataflow.Solver[Extent]
}

// Bounds analyses the function that ints describes. It lasts as long as ints.
func Bounds(ints *IntegerFacts) *BoundsFacts {
	b := &BoundsFacts{ints: ints, nodes: dense.Filled(nil, len(ints.places), noNode)}
	for n, at := range ints.places {
		if at.sigma == noSigma && ints.f.Type(at.value).IsPtr() {
			b.nodes[n], b.pointers = dataflow.Node(len(b.pointers)), append(dense.Roomy(b.pointers), at.value)
		}
	}
	b.solver.Solve(dataflow.Problem[Extent]{Nodes: len(b.pointers), Bottom: noExtent(), Transfer: b.transfer, Widen: b.widen})
	return b
}

// Of returns the extent of the pointer p.
func (b *BoundsFacts) Of(p ir.Value) Extent {
	if e := b.read(p); e != noExtent() {
		return e
	}
	return ownExtent(p, -far, -far)
}

// SameObject reports whether a GEP's base and result lie in one object, by its
// flag or by proof. One byte past the end counts as inside.
func (b *BoundsFacts) SameObject(gep ir.Value) bool {
	f := b.ints.f
	return f.Inst(gep).Has(ir.InBounds) || b.Of(f.Arg(gep, 0)).Holds(0) && b.Of(gep).Holds(0)
}

func ownExtent(p ir.Value, before, after int64) Extent {
	return Extent{Base: lattice.Exactly(p), Before: before, After: after}
}

func (b *BoundsFacts) read(p ir.Value) Extent {
	switch n := b.ints.node(p); {
	case n != noNode && b.nodes[n] != noNode:
		return b.solver.Fact(b.nodes[n])
	case b.ints.f.IsConstant(p):
		return b.evaluate(p) // the readers bound the depth of a constant
	}
	return ownExtent(p, -far, -far)
}

func (b *BoundsFacts) transfer(_ *dataflow.Solver[Extent], n dataflow.Node) Extent {
	return b.evaluate(b.pointers[n])
}

func (b *BoundsFacts) evaluate(p ir.Value) Extent {
	f := b.ints.f
	switch in, args := f.Inst(p), f.Args(p); {
	case widthOf(f, p) == 0:
	case in.Op == ir.OpGEP:
		return b.step(p)
	case in.Op == ir.OpAddrSpaceCast, in.Op == ir.OpBitcast && widthOf(f, args[0]) > 0:
		// Outside its object, an address need not survive a change of width.
		if e := b.read(args[0]); e.Holds(0) || widthOf(f, p) == widthOf(f, args[0]) {
			return e
		}
	case in.Op == ir.OpSelect:
		return b.read(args[1]).Join(b.read(args[2]))
	case in.Op == ir.OpPhi:
		e := noExtent()
		for _, arg := range args {
			if f.Op(arg) != ir.OpPoison {
				e = e.Join(b.read(arg))
			}
		}
		return e
	default:
		if size, ok := b.objectSize(p); ok {
			return ownExtent(p, 0, int64(min(size, far)))
		}
	}
	return ownExtent(p, -far, -far)
}

// objectSize returns the least size of the object that p points to the start of,
// or the bytes that are declared to follow it.
func (b *BoundsFacts) objectSize(p ir.Value) (uint64, bool) {
	f := b.ints.f
	switch in := f.Inst(p); in.Op {
	case ir.OpAlloca:
		count := int64(min(b.ints.Of(f.Arg(p, 0)).Unsigned.Lo, far))
		each := int64(f.Module.SizeOf(in.AuxType()))
		size, _ := lattice.Product(lattice.Interval[int64]{Lo: count, Hi: count}, lattice.Interval[int64]{Lo: each, Hi: each})
		return uint64(size.Lo), true
	case ir.OpGlobal:
		if g := f.GlobalOf(p); g.Func == nil && !g.IsAlias && g.Linkage != ir.ExternWeak {
			return f.Module.SizeOf(g.ValueType), true
		}
	case ir.OpParam:
		for _, attr := range f.AttrsOf(int(in.Aux)) {
			switch attr.Key {
			case "dereferenceable":
				return attr.Int, true
			case "byval", "byref", "sret":
				return f.Module.SizeOf(attr.Type), true
			}
		}
	}
	return 0, false
}

func (b *BoundsFacts) step(gep ir.Value) Extent {
	f := b.ints.f
	e, offset := b.read(f.Arg(gep, 0)), b.ints.offset(gep, widthOf(f, gep))
	if e == noExtent() || offset.IsEmpty() {
		return noExtent()
	}
	// The flag promises that both ends are inside, unless the step is zero.
	by, floor := offset.Signed, int64(-far)
	if f.Inst(gep).Has(ir.InBounds) && (e.Holds(0) || !by.Has(0)) {
		floor = 0
	}
	moved := func(room, change int64) int64 {
		if room = max(room, floor); room <= -far || change <= -far {
			return floor
		}
		return min(max(room+min(change, far), floor), far)
	}
	e.Before, e.After = moved(e.Before, by.Lo), moved(e.After, -max(by.Hi, -far))
	var exact bool
	if e.Offset, exact = lattice.Sum(e.Offset, by); !exact {
		e.Offset = lattice.Full[int64]()
	}
	return e
}

func (b *BoundsFacts) widen(_ *dataflow.Solver[Extent], n dataflow.Node, old, grown Extent, _ int) Extent {
	if !b.ints.closesCycle(place{b.pointers[n], noSigma}) {
		return grown
	}
	shrink := func(from, to int64) int64 {
		switch {
		case to == from:
			return to
		case to >= 0:
			return 0
		}
		return -far
	}
	return Extent{grown.Base, old.Offset.Widen(grown.Offset, 0), shrink(old.Before, grown.Before), shrink(old.After, grown.After)}
}
