// Package intrinsic is AMDGPU's part of the table of intrinsics,
// internal/ir/intrinsics.txt: which instruction an intrinsic is, where its
// arguments go, and which processors have it.
package intrinsic

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Row describes an intrinsic.
type Row struct {
	// Ops are the instructions that it may be, by width and by generation.
	Ops []isa.Op
	// Scalar, if valid, serves where all the sources are scalar.
	Scalar     isa.Op
	Roles      []Role // of the arguments
	Legal      bool   // instruction selection takes it
	Clamp      bool   // the instruction always has that modifier
	Wave64Only bool   // in wave32 the result is the first argument

	// An expansion or a selector needs one of these instructions, and one of these features.
	needs    []isa.Op
	features []feature.Feature
}

// Role says where in the instruction an argument goes.
type Role struct {
	Field Field
	// At is the digit of a Source. For a modifier with a bit for each source, it has
	// the place of each of the argument's bits, the lowest first.
	At string
}

// Field is a part of an instruction.
type Field uint8

// The fields. From Imm on, they hold constants.
const (
	Source Field = iota
	Old          // what the result starts out as
	M0
	Unused
	Imm
	Clamp
	Neg
	OpSel
	OpSelHi
	CBSZ
	ABID
	BLGP
	Zero  // a flag that the readers have cleared
	Signs // its low bit negates a source, and its high bit takes the absolute value first
	Scale // the isa.ScaleFormat of a factor
)

// Index returns which source the argument is.
func (r Role) Index() int { return int(r.At[0] - '0') }

// Limit returns the least constant that the field cannot hold. An Imm is cut to fit, as in LLVM.
func (r Role) Limit() uint64 {
	switch r.Field {
	case Neg, OpSel, OpSelHi:
		return 1 << len(r.At)
	case Zero:
		return 1
	case Signs:
		return 4
	case Scale:
		return uint64(isa.E4M3) + 1
	case CBSZ, BLGP:
		return 8
	case ABID:
		return 16
	}
	return 1 << 32
}

func (r Role) spread(c uint64) (bits uint8) {
	for i, place := range []byte(r.At) {
		bits |= uint8(c>>i&1) << (place - '0')
	}
	return bits
}

// Of returns the row of id, which the caller must not change.
func Of(id ir.Intrinsic) *Row { return &rows[id] }

// Input returns the input of the function that id reads, if it reads one.
func Input(id ir.Intrinsic) (target.Input, bool) {
	in := inputOf(id)
	return in, in != target.ScratchResource // the zero value, which none reads
}

// Axis returns which of three inputs id reads, from x on: 0, 1 or 2.
func Axis(id ir.Intrinsic, x target.Input) (int, bool) {
	axis := int(inputOf(id)) - int(x)
	return axis, 0 <= axis && axis < 3
}

// IsOn reports whether t has the intrinsic in any form.
func (r *Row) IsOn(t *target.Target) bool {
	hasAny := func(ops []isa.Op) bool { return ops == nil || slices.ContainsFunc(ops, t.Supports) }
	return hasAny(r.Ops) && hasAny(r.needs) && (r.features == nil || slices.ContainsFunc(r.features, t.Has))
}

// Needed returns the first of the instructions that the row says an expansion needs.
func (r *Row) Needed() isa.Op { return r.needs[0] }

// Modifiers returns what the constant arguments of a call of op stand for.
func (r *Row) Modifiers(op isa.Op, f *ir.Func, args []ir.Value) isa.Mods {
	mods := isa.Mods{Clamp: r.Clamp}
	for i, role := range r.Roles {
		switch c, _ := f.Uint(args[i]); role.Field {
		case Imm:
			if mods.Offset = int32(uint16(c)); op.Format() == isa.SOP1 || op.Format() == isa.VOP3 {
				mods.Offset &= 0xff
			}
		case Clamp:
			mods.Clamp = c != 0
		case Neg:
			mods.Neg |= role.spread(c)
		case OpSel:
			mods.OpSel |= role.spread(c)
		case OpSelHi:
			mods.OpSelHi |= role.spread(c)
		case CBSZ:
			mods.Matrix.CBSZ = uint8(c)
		case ABID:
			mods.Matrix.ABID = uint8(c)
		case BLGP:
			mods.Matrix.BLGP = uint8(c)
		case Signs:
			mods.Neg, mods.NegHi = mods.Neg|role.spread(c), mods.NegHi|role.spread(c>>1)
		case Scale:
			mods.Matrix.Scales[role.Index()] = isa.ScaleFormat(c)
		}
	}
	if op.Format() == isa.VOP3P && (!op.Is(isa.MatrixOp) || op.On(isa.GFX12)) {
		mods.OpSelHi = 1<<op.Info().NumSrc - 1 // plain packed operands
	}
	return mods
}

// Instruction returns the first of Ops that t has and that the types of the
// call v fit, before legalisation or after it, or else Invalid.
func (r *Row) Instruction(t *target.Target, f *ir.Func, v ir.Value) isa.Op {
	for _, op := range r.Ops {
		if t.Supports(op) && r.Misfit(op, t, f, v) == nil {
			return op
		}
	}
	return isa.Invalid
}

// Misfit returns the first operand of op that cannot hold its part of the call v, or nil.
func (r *Row) Misfit(op isa.Op, t *target.Target, f *ir.Func, v ir.Value) *isa.OperandInfo {
	info := op.Info()
	for i, role := range r.Roles {
		operand, arg := &info.Dst[0], f.Type(f.Arg(v, i))
		if role.Field == Source {
			operand = &info.Src[role.Index()]
		}
		// The indices of a sparse product may be shorter than their register.
		isIndices := op.Is(isa.MatrixOp) && (operand.Type == isa.B32 && (arg == ir.I8 || arg == ir.I16) ||
			op.Is(isa.Tied) && operand == &info.Src[2] && (arg == ir.I16 || arg == ir.I32))
		if role.Field <= Old && !isIndices && !fits(operand, t, f.Module, arg) {
			return operand
		}
	}
	if result := f.Type(v); result != ir.Void && !op.Is(isa.WritesSrc) && !fits(&info.Dst[0], t, f.Module, result) {
		return &info.Dst[0]
	}
	return nil
}

// fits knows that legalisation keeps 16-bit integers and bfloats in an i32.
func fits(o *isa.OperandInfo, target *target.Target, m *ir.Module, t ir.Type) bool {
	if t.Kind() > ir.KindPtr {
		return false
	}
	switch o.Type {
	case isa.F16:
		return t == ir.F16
	case isa.F32:
		return t == ir.F32
	case isa.F64:
		return t == ir.F64
	case isa.Mask:
		return t == ir.I1
	}
	bits := m.BitsOf(t)
	return o.Type.Bits() == 0 || bits == 32*o.Regs(target.Wave64) || bits == 16 && o.Type.Bits() == 16
}
