package ir

import (
	"iter"
	"math/bits"
)

// Layout is the part of a data layout in which GPU targets differ: the sizes
// of pointers. On all of them a scalar or vector is aligned to its size
// rounded up to a power of two, and no integer to more than 8 bytes.
type Layout struct {
	// PointerBits is indexed by address space. Zero, and any space past its
	// end, means the width of space 0, which in turn defaults to 64.
	PointerBits [10]uint16
	AllocaSpace Space
	GlobalSpace Space
}

type compositeLayout struct {
	size, align uint64
	offsets     []uint64
}

// PointerBits returns the width of pointers into space.
func (m *Module) PointerBits(space Space) int {
	widths := &m.Layout.PointerBits
	switch {
	case int(space) < len(widths) && widths[space] != 0:
		return int(widths[space])
	case widths[0] != 0:
		return int(widths[0])
	}
	return 64
}

// ScalarBits returns the width of a scalar or of a vector's elements.
func (m *Module) ScalarBits(t Type) int {
	if t.IsPtr() {
		return m.PointerBits(t.Space())
	}
	return t.Bits()
}

// BitsOf returns the width of a whole scalar or vector.
func (m *Module) BitsOf(t Type) int { return m.ScalarBits(t) * t.Lanes() }

// StoreSize returns how many bytes a store of type t writes.
func (m *Module) StoreSize(t Type) uint64 {
	switch {
	case t.IsAggregate():
		return m.compositeLayout(t).size
	case m.isNamedBarrier(t):
		return NamedBarrierSize
	case t.Kind() == KindTarget:
		return uint64(m.PointerBits(0) / 8)
	}
	return uint64(m.BitsOf(t)+7) / 8
}

// NamedBarrierSize is how far apart the addresses of AMDGPU's named barriers are.
const NamedBarrierSize = 16

func (m *Module) isNamedBarrier(t Type) bool {
	return t.Kind() == KindTarget && m.Types.Of(t).Name == "amdgcn.named.barrier"
}

// HoldsBarriers reports whether a variable of type t is a named barrier, or an array or struct of them.
func (m *Module) HoldsBarriers(t Type) bool {
	for t.IsAggregate() && m.Types.NumMembers(t) > 0 {
		t = m.Types.Member(t, 0)
	}
	return m.isNamedBarrier(t)
}

// SizeOf returns the distance between elements of an array of t. A size that
// overflows is reported as HugeSize.
func (m *Module) SizeOf(t Type) uint64 { return AlignUp(m.StoreSize(t), m.AlignOf(t)) }

// HugeSize stands for every size too large for any memory.
const HugeSize = 1 << 62

// AlignOf returns the ABI alignment of t.
func (m *Module) AlignOf(t Type) uint64 {
	if t.IsAggregate() {
		return m.compositeLayout(t).align
	}
	align := uint64(1) << bits.Len64(max(m.StoreSize(t), 1)-1)
	if t.IsInt() && !t.IsVector() {
		return min(align, 8)
	}
	return align
}

// AlignOfVariable returns the alignment of a variable. If its definition states
// none, that is what LLVM prefers, which its optimiser may have written into accesses.
func (m *Module) AlignOfVariable(g *Global) uint64 {
	if g.Align != 0 {
		return g.Align
	}
	const ofStruct, ofLarge = 8, 16
	t, align := g.ValueType, m.AlignOf(g.ValueType)
	for t.Kind() == KindArray {
		t = m.Types.Of(t).Elem
	}
	switch {
	case g.Init == None:
	case m.SizeOf(g.ValueType) > ofLarge:
		return max(align, ofLarge)
	case t.Kind() == KindStruct:
		return max(align, ofStruct)
	}
	return align
}

// OffsetOf returns the byte offset of member i of a vector, array or struct.
func (m *Module) OffsetOf(t Type, i uint64) uint64 {
	if t.Kind() == KindStruct {
		return m.compositeLayout(t).offsets[i]
	}
	return i * m.SizeOf(m.Types.Member(t, i))
}

// AlignUp rounds n up to a multiple of align, a power of two.
func AlignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

func (m *Module) compositeLayout(t Type) *compositeLayout {
	c := m.Types.Of(t)
	if l := c.layout.Load(); l != nil {
		return l
	}
	l := &compositeLayout{align: 1}
	if c.Kind == KindArray {
		over, size := bits.Mul64(c.Len, m.SizeOf(c.Elem))
		if over != 0 {
			size = HugeSize
		}
		l.size, l.align = min(size, HugeSize), m.AlignOf(c.Elem)
	}
	for _, field := range c.Fields {
		if !c.Packed {
			l.size, l.align = AlignUp(l.size, m.AlignOf(field)), max(l.align, m.AlignOf(field))
		}
		l.offsets = append(l.offsets, l.size)
		l.size = min(l.size+m.SizeOf(field), HugeSize)
	}
	l.size = AlignUp(l.size, l.align)
	c.layout.Store(l)
	return l
}

// A Step is what one index of a GEP adds to the address: Index, sign-extended,
// times Bytes. For a struct's field, Index is None and Bytes the field's offset.
type Step struct {
	Arg   int // which argument of the GEP it comes from
	Index Value
	Bytes uint64
}

// Constant returns the bytes that s adds, if its index is a number.
func (s Step) Constant(p *Pool) (int64, bool) {
	if s.Index == None {
		return int64(s.Bytes), true
	}
	n, ok := p.Int(s.Index)
	return n * int64(s.Bytes), ok
}

// Steps yields the steps of a GEP of p, in order.
func (m *Module) Steps(p *Pool, gep Value) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		t := p.Inst(gep).AuxType()
		for i := 1; i < len(p.Args(gep)); i++ {
			var step Step
			if step, t = m.step(p, t, i, p.Arg(gep, i)); !yield(step) {
				return
			}
		}
	}
}

// step also returns the type that the next index goes into.
func (m *Module) step(p *Pool, t Type, arg int, index Value) (Step, Type) {
	switch {
	case arg == 1:
	case t.Kind() != KindStruct:
		t = m.Types.Member(t, 0)
	default:
		if p.Op(index) == OpAggregate { // in a GEP of vectors, all lanes name the same field
			index = p.Arg(index, 0)
		}
		field := p.Inst(index).Aux
		return Step{arg, None, m.OffsetOf(t, field)}, m.Types.Member(t, field)
	}
	return Step{arg, index, m.SizeOf(t)}, t
}
