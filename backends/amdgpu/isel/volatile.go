package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// isMereData reports whether v only goes, through arithmetic, into values that are stored to
// global memory. A volatile load of that kind is no flag, since nothing can wait for it.
func (s *Selector) isMereData(v ir.Value) bool {
	if s.decisive == nil {
		s.decisive = decisiveValues(s.f)
	}
	return !s.decisive[v]
}

// decisiveValues marks all that has a part in a comparison, an address, or an operand of
// anything but arithmetic and a store to global memory.
func decisiveValues(f *ir.Func) []bool {
	var work []ir.Value
	for v := range f.Instructions {
		switch in, args := f.Inst(v), f.Args(v); {
		case in.Op == ir.OpStore && in.Order == ir.NotAtomic && f.Type(args[0]).Space() == target.Global:
			work = append(work, args[0])
		case in.Type == ir.I1 || !isArithmetic(in):
			work = append(work, args...)
		}
	}
	decisive := make([]bool, f.NumValues())
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !decisive[v] && isArithmetic(f.Inst(v)) {
			work = append(work, f.Args(v)...)
		}
		decisive[v] = true
	}
	return decisive
}

func isArithmetic(in *ir.Inst) bool {
	return in.Op.IsPure() || in.Op == ir.OpPhi || in.Op == ir.OpIntrinsic && !in.Intrinsic().Is(ir.Effect|ir.Reads)
}
