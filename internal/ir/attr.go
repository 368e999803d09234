package ir

import "slices"

// Attr is an attribute: noinline, align 4, byref(%T) or "key"="value".
type Attr struct {
	Key    string // the keyword as LLVM 22 spells it, or the quoted key
	Quoted bool
	Value  string // of a quoted attribute
	Int    uint64 // of align, dereferenceable, memory and the like
	Type   Type   // of byval, byref, sret, elementtype and range
	Range  Range
}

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

// With returns a new list in which a takes the place of any namesake.
func (as Attrs) With(a Attr) Attrs { return append(as.Without(a.Key), a) }

// Without returns a new list that lacks the given key.
func (as Attrs) Without(key string) Attrs {
	return slices.DeleteFunc(slices.Clone(as), func(a Attr) bool { return a.Key == key })
}
