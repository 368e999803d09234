package legalize

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

const (
	inBounds = ir.InBounds | ir.NUSW
	gepFlags = inBounds | ir.NUW
)

// isSegment reports whether pointers into space are 32-bit offsets, whose null is -1.
func isSegment(space ir.Space) bool { return space == target.Local || space == target.Private }

func indexType(pointer ir.Type) ir.Type { return pick(isSegment(pointer.Space()), ir.I32, ir.I64) }

// splitAddress parts a legal pointer into a base and a constant, with the
// flags of the step between them. The base of a fixed address is null.
func (b *builder) splitAddress(p value) (base value, offset int64, flags ir.Flags) {
	switch in := *b.Inst(p); in.Op {
	case ir.OpGEP:
		if c, ok := b.Int(b.Arg(p, 1)); ok {
			return b.Arg(p, 0), c, in.Flags
		}
	case ir.OpIntToPtr:
		if c, ok := b.Int(b.Arg(p, 0)); ok && in.Type.Space() == target.Local {
			return b.Zero(in.Type), c, 0
		}
	}
	return p, 0, gepFlags
}

// offsetPtr moves p by a constant.
func (b *builder) offsetPtr(p value, offset int64, flags ir.Flags) value {
	if offset == 0 {
		return p
	}
	base, before, kept := b.splitAddress(p)
	return b.movePtr(base, b.number(indexType(b.Type(p)), before+offset), flags&kept)
}

// movePtr emits one step of an address.
func (b *builder) movePtr(p, offset value, flags ir.Flags) value {
	switch t := b.Type(p); {
	case b.is(offset, 0):
		return p
	case b.Op(p) == ir.OpZero && t.Space() == target.Local:
		return b.fromInt(offset, t)
	default:
		return b.pure(ir.Inst{Op: ir.OpGEP, Type: t, Flags: flags, Aux: uint64(ir.I8)}, p, offset)
	}
}

// indexPtr moves p by any offset, and leaves its constant part outermost.
func (b *builder) indexPtr(p, offset value) value {
	if c, ok := b.Int(offset); ok {
		return b.offsetPtr(p, c, 0)
	}
	base, constant, _ := b.splitAddress(p)
	return b.offsetPtr(b.movePtr(base, b.zext(offset, indexType(b.Type(p))), 0), constant, 0)
}

func (l *lowerer) lowerGEP(v value) {
	for _, arg := range l.Args(v) {
		l.one(arg)
	}
	out := l.define(v)
	for lane := range out {
		out[lane] = l.gepLane(v, lane)
	}
}

// gepLane adds a GEP's variable offsets to its base, and then all constants.
// That visits other addresses than the GEP did, unless no constant came before
// a variable; they are still inside the object if no step goes backwards.
func (l *lowerer) gepLane(v value, lane int) value {
	operand := func(arg value) value {
		scalars := l.scalars(arg)
		return scalars[min(lane, len(scalars)-1)]
	}
	base, constant, flags := l.splitAddress(operand(l.Arg(v, 0)))
	flags &= l.Inst(v).Flags
	offsets, offsetType := make([]value, 0, 4), indexType(l.Type(base))
	inOrder, forwards := true, constant >= 0
	for step := range l.Module.Steps(&l.Pool, v) {
		if step.Index == ir.None {
			constant += int64(step.Bytes)
			continue
		}
		index, size := l.signExtend(l.toInt(l.defined(operand(step.Index))), l.width(step.Index)), step.Bytes
		variable, fixed := l.splitIndex(index, offsetType)
		if variable != ir.None && size > 0 {
			inOrder = inOrder && constant == 0 && fixed == 0
			isUnsigned := fixed == 0 && flags&gepFlags == gepFlags
			forwards = forwards && (isUnsigned || l.leadingZeros(variable) > bits.Len64(size))
			offsets = append(offsets, l.mul(variable, l.Const(offsetType, size)))
		}
		constant, forwards = constant+fixed*int64(size), forwards && fixed >= 0
	}
	if !inOrder && !forwards {
		flags = 0
	}
	for _, offset := range offsets {
		base = l.movePtr(base, offset, flags)
	}
	return l.movePtr(base, l.number(offsetType, constant), flags)
}

// splitIndex parts an index into a variable of type t, or None, and a constant.
func (b *builder) splitIndex(index value, t ir.Type) (variable value, constant int64) {
	if b.width(index) > t.Bits() {
		index, constant = b.peel(index, 0, knownDepth)
	}
	index = b.resize(index, t, true)
	if c, ok := b.Int(index); ok {
		return ir.None, constant + c
	}
	index, more := b.peel(index, 0, knownDepth)
	return index, constant + more
}

// peel takes the constant terms off x. Under an extension, a sum must carry the
// flag noWrap for that, or lead from one number without a sign bit to another.
func (b *builder) peel(x value, noWrap ir.Flags, depth int) (rest value, constant int64) {
	in := *b.Inst(x)
	if depth == 0 || in.Block == ir.NoBlock {
		return x, 0
	}
	switch in.Op {
	case ir.OpAdd, ir.OpOr:
		c, ok := b.Int(b.Arg(x, 1))
		isFlagged := in.Has(pick(in.Op == ir.OpOr, ir.Disjoint, noWrap))
		if !ok || !isFlagged && (in.Op == ir.OpOr || b.leadingZeros(x) == 0 || b.leadingZeros(b.Arg(x, 0)) == 0) {
			break
		}
		if isFlagged && noWrap == ir.NUW {
			c = int64(uint32(c))
		}
		rest, constant = b.peel(b.Arg(x, 0), noWrap, depth-1)
		return rest, constant + c
	case ir.OpShl, ir.OpMul:
		factor, ok := b.Uint(b.Arg(x, 1))
		if !ok || noWrap != 0 {
			break
		}
		if rest, constant = b.peel(b.Arg(x, 0), 0, depth-1); constant != 0 {
			return b.binary(in.Op, rest, b.Arg(x, 1)), int64(evaluate(in.Op, uint64(constant), factor, 64))
		}
	case ir.OpSExt, ir.OpZExt:
		if in.Type != ir.I64 {
			break
		}
		if rest, constant = b.peel(b.Arg(x, 0), pick(in.Op == ir.OpSExt, ir.NSW, ir.NUW), depth-1); constant != 0 {
			if b.IsConstant(rest) || in.Flags == 0 {
				return b.resize(rest, ir.I64, in.Op == ir.OpSExt), constant
			}
			return b.pure(ir.Inst{Op: in.Op, Type: ir.I64, Flags: in.Flags}, rest), constant
		}
	}
	return x, 0
}

func (b *builder) aperture(space ir.Space) value {
	return b.call(pick(space == target.Local, ir.AMDApertureShared, ir.AMDAperturePrivate), ir.I32)
}

// With feature.SharedScratch, the generic address of private memory is the wave's base, plus the offset, plus
// the lane's number from bit 52 on. Its top six bits tell it from other addresses.
const laneShift, apertureShift = 52, 58

func (b *builder) sharesScratch(space ir.Space) bool {
	return space == target.Private && b.hasSharedScratch
}

func (b *builder) scratchBase() value { return b.call(ir.AMDScratchBase, ir.I64) }

// inSegment returns the offset in a segment of a generic address that lies in it.
func (b *builder) inSegment(space ir.Space, address value) value {
	if b.sharesScratch(space) {
		return b.sub(b.low(address), b.low(b.scratchBase()))
	}
	return b.low(address)
}

// inAperture is the inverse of inSegment, and returns the halves.
func (b *builder) inAperture(space ir.Space, offset value) (low, high value) {
	if !b.sharesScratch(space) {
		return offset, b.aperture(space)
	}
	lane := b.call(ir.AMDMbcntLo, ir.I32, b.i32(-1), b.i32(0))
	address := b.add(b.scratchBase(), b.join(offset, b.shl(lane, laneShift-32)))
	return b.low(address), b.high(address)
}

// isIn tests whether the generic pointer p lies in a segment.
func (b *builder) isIn(space ir.Space, p value) value {
	if b.sharesScratch(space) {
		return b.icmp(ir.ULT, b.xor(b.high(b.toInt(p)), b.high(b.scratchBase())), b.i32(1<<(apertureShift-32)))
	}
	return b.icmp(ir.EQ, b.high(b.toInt(p)), b.aperture(space))
}

// castSpace lowers an addrspacecast, which takes null to null.
func (b *builder) castSpace(p value, to ir.Space, nonNull bool) value {
	from, t := b.Type(p).Space(), ir.Ptr(to)
	switch {
	case from == to:
		return p
	case !isSegment(from) && !isSegment(to):
		if b.Op(p) == ir.OpZero {
			return b.Zero(t)
		}
		base, offset, flags := b.splitAddress(p)
		return b.offsetPtr(b.cast(ir.OpAddrSpaceCast, base, t), offset, flags)
	case from == target.Generic:
		address := b.toInt(p)
		return b.fromInt(b.choose(b.or(b.Bool(nonNull), b.isNonZero(address)), b.inSegment(to, address), b.i32(-1)), t)
	case to != target.Generic:
		return b.Poison(t) // the two spaces share no address
	}
	offset, isValid := b.toInt(p), b.Bool(true)
	if !nonNull && !b.isInAlloca(p) {
		isValid = b.icmp(ir.NE, offset, b.i32(-1))
	}
	low, high := b.inAperture(from, offset)
	return b.fromInt(b.join(b.choose(isValid, low, b.i32(0)), b.choose(isValid, high, b.i32(0))), t)
}

func (b *builder) isInAlloca(p value) bool {
	for range knownDepth {
		if in := b.Inst(p); in.Op == ir.OpGEP && in.Has(ir.InBounds) {
			p = b.Arg(p, 0)
		}
	}
	return b.Op(p) == ir.OpAlloca
}
