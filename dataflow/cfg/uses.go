package cfg

import (
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Uses is a snapshot of which instructions use each value of a function.
type Uses struct{ users dense.Lists[ir.Value] }

// Build makes u describe f, and returns it.
func (u *Uses) Build(f *ir.Func) *Uses {
	u.users.Reset(f.NumValues())
	for v := range f.Instructions {
		for _, arg := range f.Args(v) {
			u.users.Count(int(arg))
		}
	}
	u.users.Allocate()
	for v := range f.Instructions {
		for _, arg := range f.Args(v) {
			u.users.Add(int(arg), v)
		}
	}
	return u
}

// Of returns the instructions that use v, once for each use, in block order.
// A use within a constant is not listed.
func (u *Uses) Of(v ir.Value) []ir.Value { return u.users.Of(int(v)) }
