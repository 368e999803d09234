package simplify

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/fold"
)

// maxChain bounds a search through inserted members.
const maxChain = 64

// structure holds the identities that rules.txt cannot spell: those on
// vectors, aggregates and pointers, and those that hold for every type.
func (s *Simplifier) structure(v ir.Value) ir.Value {
	f, args := s.f, s.f.Args(v)
	switch f.Op(v) {
	case ir.OpSelect:
		return s.choice(args[0], args[1], args[2])
	case ir.OpFreeze:
		if s.isDefined(args[0], 3) {
			return args[0]
		}
	case ir.OpBitcast:
		return s.bitcast(f.Type(v), args[0])
	case ir.OpPtrToInt:
		if x := args[0]; f.Op(x) == ir.OpIntToPtr && s.alike(f.Arg(x, 0), v) && f.Module.BitsOf(f.Type(x)) == f.Module.BitsOf(f.Type(v)) {
			return f.Arg(x, 0)
		}
	case ir.OpIntToPtr:
		return s.splitSwizzle(v, 0)
	case ir.OpGEP:
		if with := s.step(v); with != ir.None || !s.isByteStep(v) {
			return with
		}
		return s.splitSwizzle(v, 1)
	case ir.OpICmp:
		return s.comparePointers(f.Inst(v).Pred(), args[0], args[1])
	case ir.OpIntrinsic:
		const anyNaN = 3
		if f.Inst(v).Intrinsic() == ir.IsFPClass && s.is(args[1], anyNaN) && f.Type(v) == ir.I1 {
			return s.compare(ir.FUNO, args[0], args[0])
		}
	case ir.OpFDiv:
		return s.divideExactly(v)
	case ir.OpExtractElement:
		if i, ok := f.Uint(args[1]); ok && i < uint64(f.Type(args[0]).Lanes()) {
			return s.element(v, args[0], i)
		}
	case ir.OpBuildVector:
		return s.reassembled(f.Type(v), args)
	case ir.OpExtractValue:
		return s.member(v, args[0], args[1:])
	}
	return ir.None
}

func (s *Simplifier) choice(cond, x, y ir.Value) ir.Value {
	f := s.f
	switch n, ok := f.Uint(s.decided(cond)); {
	case ok && n == 0, f.IsUndefined(cond), f.Op(x) == ir.OpPoison, f.Op(x) == ir.OpUndef && s.isDefined(y, 2):
		return y
	case ok, f.Op(y) == ir.OpPoison, f.Op(y) == ir.OpUndef && s.isDefined(x, 2):
		return x
	case f.Op(x) == ir.OpPhi:
		return s.selectAsPhi(f.Inst(x).Block, cond, [2]ir.Value{x, y})
	case f.Op(y) == ir.OpPhi:
		return s.selectAsPhi(f.Inst(y).Block, cond, [2]ir.Value{x, y})
	}
	return ir.None
}

// isDefined reports whether v is surely neither poison nor undef.
func (s *Simplifier) isDefined(v ir.Value, depth int) bool {
	f := s.f
	switch in := f.Inst(v); in.Op {
	case ir.OpInt, ir.OpFloat, ir.OpZero, ir.OpGlobal, ir.OpFreeze, ir.OpAlloca:
		return true
	case ir.OpParam:
		attrs := f.AttrsOf(int(in.Aux))
		return attrs.Has("noundef") || f.IsKernel() && !attrs.Has("range") && !attrs.Has("align")
	case ir.OpIntrinsic:
		_, hasRange := f.Ranges[v]
		return len(f.Args(v)) == 0 && (!hasRange || f.SiteOf(v).ResultAttrs.Has("noundef"))
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpICmp, ir.OpSelect:
		return depth > 0 && in.Flags&ir.MayPoison == 0 &&
			!slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return !s.isDefined(arg, depth-1) })
	}
	return false
}

func (s *Simplifier) bitcast(t ir.Type, x ir.Value) ir.Value {
	switch f := s.f; {
	case f.Type(x) == t:
		return x
	case f.IsUndefined(x):
		return f.Leaf(f.Op(x), t, 0)
	case f.Op(x) == ir.OpBitcast:
		if from := f.Type(f.Arg(x, 0)); !s.Legal || from == t || f.Module.BitsOf(t) == 64 {
			return s.operation(ir.OpBitcast, 0, t, f.Arg(x, 0))
		}
	case fold.IsNumber(t) && (f.Op(x) == ir.OpBuildVector || f.Op(x) == ir.OpAggregate):
		var bits uint64
		for i, elem := range f.Args(x) {
			if f.Op(elem) != ir.OpInt && f.Op(elem) != ir.OpFloat {
				return ir.None
			}
			bits |= f.Inst(elem).Aux << (i * s.width(elem))
		}
		return f.Const(t, bits)
	}
	return ir.None
}

// isByteStep reports whether v is a GEP that adds one scalar number of bytes.
func (s *Simplifier) isByteStep(v ir.Value) bool {
	in := s.f.Inst(v)
	return in.Op == ir.OpGEP && in.AuxType() == ir.I8 && len(s.f.Args(v)) == 2 && !in.Type.IsVector()
}

// step drops a GEP that goes nowhere, and joins two that go a constant way.
func (s *Simplifier) step(gep ir.Value) ir.Value {
	f, args := s.f, s.f.Args(gep)
	base := args[0]
	if s.alike(base, gep) && !slices.ContainsFunc(args[1:], func(index ir.Value) bool { return !s.is(index, 0) }) {
		return base
	}
	if !s.isByteStep(gep) || !s.isByteStep(base) {
		return ir.None
	}
	second, ok1 := f.Int(args[1])
	first, ok2 := f.Int(f.Arg(base, 1))
	if !ok1 || !ok2 {
		return ir.None
	}
	in := ir.Inst{Op: ir.OpGEP, Type: f.Type(gep), Aux: uint64(ir.I8)}
	if s.has(gep, ir.InBounds) && s.has(base, ir.InBounds) {
		in.Flags = f.Inst(gep).Flags & f.Inst(base).Flags
	}
	return s.make(in, f.Arg(base, 0), f.Const(ir.Int(f.Module.ScalarBits(in.Type)), uint64(first+second)))
}

// splitSwizzle takes the bits of an xor's constant that only add out of a 32-bit
// address, of which it is argument i. They become the access's offset, and the
// addresses of a swizzled tile that differ only in them share one register.
func (s *Simplifier) splitSwizzle(address ir.Value, i int) ir.Value {
	f, index := s.f, s.f.Arg(address, i)
	if !s.Legal || f.Op(index) != ir.OpXor || !s.isWord(index) || !s.isInt(f.Arg(index, 1)) || f.Module.BitsOf(f.Type(address)) != 32 {
		return ir.None
	}
	const maxOffset = 1<<16 - 1
	x, c := f.Arg(index, 0), f.Inst(f.Arg(index, 1)).Aux
	added := c & s.zeros(x) & maxOffset
	if added == 0 {
		return ir.None
	}
	in, args := *f.Inst(address), slices.Clone(f.Args(address))
	in.Flags, args[i] = 0, s.operation(ir.OpXor, 0, ir.I32, x, f.Const(ir.I32, c&^added))
	return s.make(ir.Inst{Op: ir.OpGEP, Type: in.Type, Aux: uint64(ir.I8)}, s.make(in, args...), f.Const(ir.I32, added))
}

func (s *Simplifier) comparePointers(pred ir.Pred, x, y ir.Value) ir.Value {
	if s.f.Op(x) == ir.OpZero && s.f.Op(y) == ir.OpZero && !s.f.Type(x).IsVector() {
		return s.f.Bool(holds(pred, 0, 0))
	}
	return ir.None
}

// divideExactly multiplies by the reciprocal of a power of two.
func (s *Simplifier) divideExactly(v ir.Value) ir.Value {
	f, t, divisor := s.f, s.f.Type(v), s.f.Inst(s.f.Arg(v, 1))
	y, ok := s.mode.Float(t, divisor.Aux)
	if fraction, exponent := math.Frexp(math.Abs(y)); divisor.Op != ir.OpFloat || !ok || fraction != 0.5 || max(exponent, -exponent) > 13 {
		return ir.None
	}
	bits, _ := s.mode.Bits(t, 1/y)
	return s.operation(ir.OpFMul, f.Inst(v).Flags, t, f.Arg(v, 0), f.Const(t, bits))
}

// element looks for element i of vector, which v extracts, where it was put in.
func (s *Simplifier) element(v, vector ir.Value, i uint64) ir.Value {
	f, t := s.f, s.f.Type(v)
	for range maxChain {
		args := f.Args(vector)
		switch f.Op(vector) {
		case ir.OpBuildVector, ir.OpAggregate:
			return args[i]
		case ir.OpZero:
			return f.Zero(t)
		case ir.OpUndef, ir.OpPoison:
			return f.Leaf(f.Op(vector), t, 0)
		case ir.OpBitcast:
			if elem := s.castElement(t, args[0], i); elem != ir.None {
				return elem
			}
		case ir.OpInsertElement:
			if j, ok := f.Uint(args[2]); ok && i == j {
				return args[1]
			} else if ok {
				vector = args[0]
				continue
			}
		case ir.OpShuffle:
			if j, ok := s.maskElement(args[2], i); ok {
				lanes := uint64(f.Type(args[0]).Lanes())
				vector, i = args[j/lanes], j%lanes
				continue
			}
		}
		break
	}
	if vector == f.Arg(v, 0) {
		return ir.None
	}
	return s.operation(ir.OpExtractElement, 0, t, vector, f.Const(ir.I32, i))
}

func (s *Simplifier) maskElement(mask ir.Value, i uint64) (uint64, bool) {
	if s.f.Op(mask) == ir.OpAggregate {
		return s.f.Uint(s.f.Arg(mask, int(i)))
	}
	return 0, s.f.Op(mask) == ir.OpZero
}

// castElement returns element i, of type t, of x seen as a vector, or None.
func (s *Simplifier) castElement(t ir.Type, x ir.Value, i uint64) ir.Value {
	f, from := s.f, s.f.Type(x)
	switch op := f.Op(x); {
	case !fold.IsNumber(t):
	case op == ir.OpBuildVector && from.Bits() == t.Bits():
		return s.operation(ir.OpBitcast, 0, t, f.Arg(x, int(i)))
	case (op == ir.OpInt || op == ir.OpFloat) && fold.IsNumber(from):
		return f.Const(t, f.Inst(x).Aux>>(int(i)*t.Bits())&ir.Mask(t.Bits()))
	case (op == ir.OpZExt || op == ir.OpSExt) && i == 0 && f.Type(f.Arg(x, 0)) == t:
		return f.Arg(x, 0)
	}
	return ir.None
}

// reassembled returns the vector whose elements these are, in order, or None.
func (s *Simplifier) reassembled(t ir.Type, elems []ir.Value) ir.Value {
	f := s.f
	for i, elem := range elems {
		if f.Op(elem) != ir.OpExtractElement || f.Arg(elem, 0) != f.Arg(elems[0], 0) || f.Type(f.Arg(elem, 0)) != t {
			return ir.None
		}
		if index, ok := f.Uint(f.Arg(elem, 1)); !ok || index != uint64(i) {
			return ir.None
		}
	}
	return f.Arg(elems[0], 0)
}

// member is element for arrays and structs.
func (s *Simplifier) member(v, whole ir.Value, path []ir.Value) ir.Value {
	f, t := s.f, s.f.Type(v)
	for n := 0; n < maxChain && len(path) > 0; n++ {
		args := f.Args(whole)
		switch f.Op(whole) {
		case ir.OpZero:
			return f.Zero(t)
		case ir.OpUndef, ir.OpPoison:
			return f.Leaf(f.Op(whole), t, 0)
		case ir.OpAggregate:
			whole, path = args[f.Inst(path[0]).Aux], path[1:]
			continue
		case ir.OpInsertValue:
			shared := min(len(path), len(args)-2)
			if !slices.Equal(path[:shared], args[2:2+shared]) {
				whole = args[0]
				continue
			} else if shared == len(args)-2 {
				whole, path = args[1], path[shared:]
				continue
			}
		}
		break
	}
	switch {
	case len(path) == 0:
		return whole
	case whole == f.Arg(v, 0):
		return ir.None
	}
	return s.operation(ir.OpExtractValue, 0, t, append([]ir.Value{whole}, path...)...)
}
