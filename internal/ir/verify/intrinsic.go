package verify

import (
	"sync"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A slot is what an intrinsic takes or returns in one place: a type, or a class
// of them. A signature has one type variable, T.
type slot uint64

const (
	void = slot(ir.Void)
	i1   = slot(ir.I1)
	i8   = slot(ir.I8)
	i16  = slot(ir.I16)
	i32  = slot(ir.I32)
	i64  = slot(ir.I64)
	f32  = slot(ir.F32)
	meta = slot(ir.Metadata)

	imm slot = 1 << 63 // added to any other: an integer constant
)

const (
	tInt slot = (iota + 1) << 32 // T, integers
	tFloat
	tPtr
	tAny
	tIntVector
	tFloatVector
	tElement // of T
	vectorOfT
	intLikeT  // as many integers as T has elements
	boolLikeT // as many i1
	tWithBool // {T, boolLikeT}
	tWithInt  // {T, intLikeT}
	anyInt    // one of any width
	anyPtr    // one into any space
	i32or64
	genericPtr  // AMDGPU's
	constantPtr // likewise
	halfPair    // <2 x half>
	shortPair   // <2 x i16>
)

var signaturesByID = sync.OnceValue(func() *[ir.NumIntrinsics][]slot {
	var byID [ir.NumIntrinsics][]slot
	for _, row := range signatures {
		for _, id := range row.ids {
			byID[id] = row.slots
		}
	}
	return &byID
})

func (v *Verifier) checkIntrinsic(inst ir.Value, in *ir.Inst, args []ir.Value) {
	id, p := in.Intrinsic(), v.pool
	v.require(id != ir.NotIntrinsic && id < ir.NumIntrinsics, "the intrinsic is unknown")
	slots := signaturesByID()[id]
	if slots == nil {
		v.fail("llvm.%v is only for wavec's own use", id.Name())
	}
	if len(args) != len(slots)-1 {
		v.fail("llvm.%v takes %d arguments, not %d", id.Name(), len(slots)-1, len(args))
	}
	var bound ir.Type
	for i, arg := range args {
		s := slots[i+1]
		if !v.fits(s&^imm, p.Type(arg), &bound) {
			v.fail("argument %d of llvm.%v cannot have type %v", i+1, id.Name(), p.Type(arg))
		}
		if s&imm != 0 && p.Op(arg) != ir.OpInt {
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
func (v *Verifier) fits(s slot, t ir.Type, bound *ir.Type) bool {
	if tInt <= s && s <= tFloatVector {
		if *bound == ir.Void {
			*bound = t
		}
		return t == *bound && inClass(s, t)
	}
	switch s {
	case tElement:
		return t == bound.Scalar()
	case vectorOfT:
		return t.IsVector() && t.Scalar() == *bound
	case intLikeT:
		return t.IsInt() && sameLanes(t, *bound)
	case boolLikeT:
		return t == bound.WithScalar(ir.I1)
	case tWithBool, tWithInt:
		if t.Kind() != ir.KindStruct {
			return false
		}
		fields := v.m.Types.Of(t).Fields
		return len(fields) == 2 && fields[0] == *bound && v.fits(intLikeT, fields[1], bound) && (s == tWithInt || fields[1].Scalar() == ir.I1)
	}
	return inClass(s, t)
}

func inClass(s slot, t ir.Type) bool {
	switch s {
	case tInt, tIntVector:
		return t.IsInt() && (s == tInt || t.IsVector())
	case tFloat, tFloatVector:
		return t.IsFloat() && (s == tFloat || t.IsVector())
	case tPtr:
		return t.IsPtr()
	case tAny:
		return t != ir.Void && t != ir.Metadata
	case anyInt:
		return isScalar(t, ir.KindInt)
	case anyPtr:
		return isScalar(t, ir.KindPtr)
	case i32or64:
		return t == ir.I32 || t == ir.I64
	case genericPtr:
		return t == ir.Ptr(0)
	case constantPtr:
		return t == ir.Ptr(4)
	case halfPair:
		return t == ir.Vector(ir.F16, 2)
	case shortPair:
		return t == ir.Vector(ir.I16, 2)
	}
	return slot(t) == s
}
