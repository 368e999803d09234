package ir

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Type identifies a type; equal types are equal numbers. Scalars and vectors
// are spelled out in the number itself, so that asking about them needs no
// table. The others index the module's Types.
type Type uint32

// Kind is a family of types.
type Kind uint8

// The kinds. A vector has the kind of its elements.
const (
	KindVoid Kind = iota
	KindInt
	KindFloat
	KindPtr
	KindOpaque // label, metadata, token
	KindArray
	KindStruct
	KindFunc
	KindTarget
)

// A scalar or vector is kind:4 lanes:14 detail:14; other types kind:4 index:28.
const (
	kindShift  = 28
	lanesShift = 14
	fieldMask  = 1<<14 - 1
	indexMask  = 1<<kindShift - 1

	// MaxIntBits, MaxLanes and MaxSpace are the limits of a Type.
	MaxIntBits = fieldMask
	MaxLanes   = fieldMask
	MaxSpace   = fieldMask
)

// Common types. A float's detail is its width, plus one for a second format.
const (
	Void Type = 0

	I1   = Type(KindInt)<<kindShift | 1
	I8   = Type(KindInt)<<kindShift | 8
	I16  = Type(KindInt)<<kindShift | 16
	I32  = Type(KindInt)<<kindShift | 32
	I64  = Type(KindInt)<<kindShift | 64
	I128 = Type(KindInt)<<kindShift | 128

	F16     = Type(KindFloat)<<kindShift | 16
	BF16    = Type(KindFloat)<<kindShift | 17
	F32     = Type(KindFloat)<<kindShift | 32
	F64     = Type(KindFloat)<<kindShift | 64
	X86F80  = Type(KindFloat)<<kindShift | 80
	F128    = Type(KindFloat)<<kindShift | 128
	PPCF128 = Type(KindFloat)<<kindShift | 129

	Label    = Type(KindOpaque) << kindShift
	Metadata = Label + 1
	Token    = Label + 2
)

// Space is an address space. The target gives the numbers their meaning.
type Space uint16

// Int returns the integer type of the given width.
func Int(bits int) Type { return Type(KindInt)<<kindShift | Type(bits) }

// Ptr returns the type of pointers into space.
func Ptr(space Space) Type { return Type(KindPtr)<<kindShift | Type(space) }

// Vector returns the type of vectors of the scalar elem.
func Vector(elem Type, lanes int) Type { return elem | Type(lanes)<<lanesShift }

// Kind returns the family of t, or of its elements if t is a vector.
func (t Type) Kind() Kind { return Kind(t >> kindShift) }

// IsInt reports whether t is an integer or a vector of them.
func (t Type) IsInt() bool { return t.Kind() == KindInt }

// IsFloat reports whether t is a float or a vector of them.
func (t Type) IsFloat() bool { return t.Kind() == KindFloat }

// IsPtr reports whether t is a pointer or a vector of them.
func (t Type) IsPtr() bool { return t.Kind() == KindPtr }

// IsAggregate reports whether t is an array or a struct.
func (t Type) IsAggregate() bool { return t.Kind() == KindArray || t.Kind() == KindStruct }

// IsVector reports whether t is a vector.
func (t Type) IsVector() bool { return t.Kind() <= KindPtr && t>>lanesShift&fieldMask != 0 }

// Lanes returns the length of a vector, and 1 for any other type.
func (t Type) Lanes() int {
	if t.IsVector() {
		return int(t >> lanesShift & fieldMask)
	}
	return 1
}

// Scalar returns the element type of a vector, and any other type itself.
func (t Type) Scalar() Type {
	if t.Kind() <= KindPtr {
		return t &^ (fieldMask << lanesShift)
	}
	return t
}

// WithScalar returns the type that has t's shape and elements of type elem.
func (t Type) WithScalar(elem Type) Type { return elem | t&^t.Scalar() }

// Bits returns the width of an integer or float, or of a vector's elements.
// The width of a pointer is the Layout's to say.
func (t Type) Bits() int {
	if t.IsFloat() {
		return int(t & fieldMask &^ 1)
	}
	return int(t & fieldMask)
}

// Space returns the address space of a pointer or a vector of them.
func (t Type) Space() Space { return Space(t & fieldMask) }

// Composite describes an array, struct, function or target type.
type Composite struct {
	Kind     Kind
	Name     string   // of an identified struct or a target type
	Elem     Type     // an array's element, a function's result
	Len      uint64   // of an array
	Fields   []Type   // a struct's fields, a function's or target type's parameters
	Ints     []uint32 // a target type's integer parameters
	Packed   bool
	Variadic bool
	Bodiless bool // an opaque struct

	layout atomic.Pointer[compositeLayout]
	extent Extent
}

// Types is a module's table of composite types. It is safe for concurrent
// use; nothing written out may depend on the order of its entries.
type Types struct {
	all         atomic.Pointer[[]*Composite]
	mu          sync.Mutex
	byHash      map[uint64][]Type
	hasVariadic atomic.Bool
}

// Of describes the composite type t.
func (ts *Types) Of(t Type) *Composite { return (*ts.all.Load())[t&indexMask] }

// HasVariadic reports whether the type of any function or call has been variadic.
func (ts *Types) HasVariadic() bool { return ts.hasVariadic.Load() }

// Array returns the type of arrays of n elem.
func (ts *Types) Array(elem Type, n uint64) Type {
	return ts.Intern(&Composite{Kind: KindArray, Elem: elem, Len: n})
}

// Struct returns a literal struct type.
func (ts *Types) Struct(fields ...Type) Type {
	return ts.Intern(&Composite{Kind: KindStruct, Fields: fields})
}

// Func returns a function type.
func (ts *Types) Func(result Type, params ...Type) Type {
	return ts.Intern(&Composite{Kind: KindFunc, Elem: result, Fields: params})
}

// Intern returns the one type whose structure is c, which it keeps.
func (ts *Types) Intern(c *Composite) Type {
	const prime = 0x100000001b3
	hash := (uint64(c.Kind)*prime^uint64(c.Elem))*prime ^ c.Len
	for _, field := range c.Fields {
		hash = hash*prime ^ uint64(field)
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.byHash[hash] {
		if ts.Of(t).equal(c) {
			return t
		}
	}
	if ts.byHash == nil {
		ts.byHash = map[uint64][]Type{}
	}
	t := ts.add(c)
	ts.byHash[hash] = append(ts.byHash[hash], t)
	return t
}

func (ts *Types) add(c *Composite) Type {
	c.extent = Extent{}.With(ts.Extent(c.Elem))
	for _, field := range c.Fields {
		c.extent = c.extent.With(ts.Extent(field))
	}
	if c.Variadic {
		ts.hasVariadic.Store(true)
	}
	var all []*Composite
	if old := ts.all.Load(); old != nil {
		all = *old
	}
	all = append(all, c)
	ts.all.Store(&all)
	return Type(c.Kind)<<kindShift | Type(len(all)-1)
}

func (c *Composite) equal(d *Composite) bool {
	return c.Kind == d.Kind && c.Name == d.Name && c.Elem == d.Elem && c.Len == d.Len &&
		c.Packed == d.Packed && c.Bodiless == d.Bodiless && c.Variadic == d.Variadic &&
		slices.Equal(c.Fields, d.Fields) && slices.Equal(c.Ints, d.Ints)
}

// NumMembers returns how many members a vector, array or struct has.
func (ts *Types) NumMembers(t Type) uint64 {
	switch t.Kind() {
	case KindArray:
		return ts.Of(t).Len
	case KindStruct:
		return uint64(len(ts.Of(t).Fields))
	}
	return uint64(t.Lanes())
}

// Member returns the type of member i of a vector, array or struct.
func (ts *Types) Member(t Type, i uint64) Type {
	switch t.Kind() {
	case KindArray:
		return ts.Of(t).Elem
	case KindStruct:
		return ts.Of(t).Fields[i]
	}
	return t.Scalar()
}
