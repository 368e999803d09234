package analysis

import (
	"iter"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Addresses returns how many of an instruction's first arguments are addresses
// that it accesses, and whether it writes through the first.
func Addresses(f *ir.Func, v ir.Value) (n int, writes bool) {
	switch in := f.Inst(v); in.Op {
	case ir.OpLoad:
		return 1, false
	case ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		return 1, true
	case ir.OpIntrinsic:
		switch in.Intrinsic() {
		case ir.Memcpy, ir.MemcpyInline, ir.Memmove:
			return 2, true
		case ir.Memset, ir.MemsetInline:
			return 1, true
		}
	}
	return 0, false
}

// Access is one address of an instruction that reads or writes memory.
type Access struct {
	Inst   ir.Value
	Arg    int
	Writes bool
}

// Accesses yields the accesses of f through pointers into space.
func Accesses(f *ir.Func, space ir.Space) iter.Seq[Access] {
	return func(yield func(Access) bool) {
		for v := range f.Instructions {
			n, writes := Addresses(f, v)
			for i := range n {
				if f.Type(f.Arg(v, i)) == ir.Ptr(space) && !yield(Access{v, i, writes && i == 0}) {
					return
				}
			}
		}
	}
}
