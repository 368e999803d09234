package ir

import "slices"

// Attr is an attribute: noinline, align 4, byref(%T) or "key"="value".
type Attr struct {
	Key    string // the keyword as LLVM 22 spells it, or the quoted key
	Quoted bool
	Value  string // of a quoted attribute; the text in the brackets of captures, initializes and the like
	Int    uint64 // of align, dereferenceable and nofpclass; of memory, a set of Memory bits
	Type   Type   // of byval, byref, sret, elementtype and range
	Range  Range
}

// The bits of the memory attribute: a read and a write bit for each location.
const (
	MemoryReads  = 0x55
	MemoryWrites = 0xaa

	MemoryArgs         = 0x03
	MemoryInaccessible = 0x0c
	MemoryErrno        = 0x30
	MemoryOther        = 0xc0
)

// Attrs is a list of attributes.
type Attrs []Attr

// Get returns the attribute with the given key.
func (as Attrs) Get(key string) (Attr, bool) {
	for i := range as {
		if as[i].Key == key {
			return as[i], true
		}
	}
	return Attr{}, false
}

// Has reports whether an attribute has the given key.
func (as Attrs) Has(key string) bool {
	_, ok := as.Get(key)
	return ok
}

// Value returns the value of a quoted attribute, or "".
func (as Attrs) Value(key string) string {
	a, _ := as.Get(key)
	return a.Value
}

// Align returns the alignment that the attributes promise, which is at least 1.
func (as Attrs) Align() uint64 {
	a, _ := as.Get("align")
	return max(a.Int, 1)
}

// With returns a new list in which a takes the place of any namesake.
func (as Attrs) With(a Attr) Attrs { return append(as.Without(a.Key), a) }

// Without returns a list that lacks the given key. It leaves as unchanged, and so does appending to the result.
func (as Attrs) Without(key string) Attrs {
	if !as.Has(key) {
		return slices.Clip(as)
	}
	return slices.DeleteFunc(slices.Clone(as), func(a Attr) bool { return a.Key == key })
}
