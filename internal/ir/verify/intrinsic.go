package verify

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

func (v *Verifier) checkIntrinsic(inst ir.Value, in *ir.Inst, args []ir.Value) {
	id, p := in.Intrinsic(), v.pool
	v.require(id != ir.NotIntrinsic && id < ir.NumIntrinsics, "the intrinsic is unknown")
	slots := id.Signature()
	if slots == nil {
		v.fail("llvm.%v is only for wavec's own use", id.Name())
	}
	if len(args) != len(slots)-1 {
		v.fail("llvm.%v takes %d arguments, not %d", id.Name(), len(slots)-1, len(args))
	}
	var bound ir.Type
	for i, arg := range args {
		s := slots[i+1]
		if !v.fits(s&^ir.Immediate, p.Type(arg), &bound) {
			v.fail("argument %d of llvm.%v cannot have type %v", i+1, id.Name(), p.Type(arg))
		}
		if s&ir.Immediate != 0 && p.Op(arg) != ir.OpInt {
			v.fail("argument %d of llvm.%v must be a constant", i+1, id.Name())
		}
		if in.Extra != 0 && p.Type(arg).IsPtr() {
			v.checkParamAttrs(v.f.SiteOf(inst).AttrsOf(i), p.Type(arg))
		}
	}
	if !v.fits(slots[0], in.Type, &bound) {
		v.fail("llvm.%v cannot return %v for these arguments", id.Name(), in.Type)
	}
	v.require(id != ir.ByteSwap || in.Type.Bits()%16 == 0, "llvm.bswap needs an even number of bytes")
	v.require(id != ir.SCmp && id != ir.UCmp || in.Type.Bits() > 1, "a three-way comparison needs a result of two bits or more")
}

// fits reports whether t may stand in s; bound is T, or Void until that is known.
func (v *Verifier) fits(s ir.Slot, t ir.Type, bound *ir.Type) bool {
	if s.IsVariable() {
		if *bound == ir.Void {
			*bound = t
		}
		return t == *bound && inClass(s, t)
	}
	switch s {
	case ir.SlotElement:
		return t == bound.Scalar()
	case ir.SlotVector:
		return t.IsVector() && t.Scalar() == *bound
	case ir.SlotLikeInt:
		return t.IsInt() && sameLanes(t, *bound)
	case ir.SlotLikeBool:
		return t == bound.WithScalar(ir.I1)
	case ir.SlotTwoI32:
		return t.Kind() == ir.KindStruct && slices.Equal(v.m.Types.Of(t).Fields, []ir.Type{ir.I32, ir.I32})
	case ir.SlotI64AndI32:
		return t.Kind() == ir.KindStruct && slices.Equal(v.m.Types.Of(t).Fields, []ir.Type{ir.I64, ir.I32})
	case ir.SlotWithBool, ir.SlotWithInt:
		if t.Kind() != ir.KindStruct {
			return false
		}
		fields := v.m.Types.Of(t).Fields
		return len(fields) == 2 && fields[0] == *bound && v.fits(ir.SlotLikeInt, fields[1], bound) && (s == ir.SlotWithInt || fields[1].Scalar() == ir.I1)
	}
	return inClass(s, t)
}

func inClass(s ir.Slot, t ir.Type) bool {
	switch s {
	case ir.SlotInt, ir.SlotInts:
		return t.IsInt() && (s == ir.SlotInt || t.IsVector())
	case ir.SlotFloat, ir.SlotFloats:
		return t.IsFloat() && (s == ir.SlotFloat || t.IsVector())
	case ir.SlotPtr:
		return t.IsPtr()
	case ir.SlotAny:
		return t != ir.Void && t != ir.Metadata
	case ir.SlotAnyInt:
		return isScalar(t, ir.KindInt)
	case ir.SlotAnyPtr:
		return isScalar(t, ir.KindPtr)
	case ir.SlotWord:
		return t == ir.I32 || t == ir.I64
	case ir.SlotBits:
		return t != ir.Void && t.Kind() <= ir.KindPtr && t.Scalar() != ir.I1
	}
	return ir.Slot(t) == s
}
