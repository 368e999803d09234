package edit

import "github.com/wavec-dev/wavec/internal/ir"

// CanSpeculate reports whether v may run where it did not: it cannot fault, and
// depends neither on memory nor on which lanes run it.
func CanSpeculate(f *ir.Func, v ir.Value) bool {
	switch in := f.Inst(v); in.Op {
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		divisor, ok := f.Int(f.Arg(v, 1))
		return ok && divisor > 0
	case ir.OpIntrinsic:
		return !in.Intrinsic().Is(ir.Effect | ir.Reads | ir.Convergent | ir.Pinned)
	default:
		return in.Op.IsPure()
	}
}

// Words returns how many 32-bit registers hold a value of type t.
func Words(m *ir.Module, t ir.Type) int { return int(min(m.StoreSize(t), 1<<16)+3) / 4 }

// Cost guesses how many machine instructions v takes.
func Cost(f *ir.Func, v ir.Value) int {
	in := f.Inst(v)
	words := max(Words(f.Module, in.Type), 1)
	switch in.Op {
	case ir.OpTrunc, ir.OpZExt, ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpFreeze, ir.OpFNeg, ir.OpPhi,
		ir.OpExtractValue, ir.OpInsertValue, ir.OpShuffle, ir.OpBuildVector:
		return 0
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpGEP:
		if args := f.Args(v); f.IsConstant(args[len(args)-1]) && (in.Op != ir.OpGEP || len(args) == 2) {
			return 0
		}
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem, ir.OpFDiv, ir.OpFRem:
		return expansion * words
	case ir.OpIntrinsic:
		switch id := in.Intrinsic(); {
		case id == ir.FAbs, len(f.Args(v)) == 0:
			return 0
		case id.Is(ir.Costly):
			return expansion * words
		}
	}
	return words
}

// expansion is the cost of an operation that no machine has.
const expansion = 10
