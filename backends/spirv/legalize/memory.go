package legalize

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

func (l *Legalizer) legaliseAddrSpaceCast(v, p ir.Value, to ir.Type) ir.Value {
	from := l.typeOf(p).Space()
	if l.b.Op(p) == ir.OpZero {
		return l.b.Zero(to)
	}
	if named := min(from, to.Space()); max(from, to.Space()) != machine.Generic || named == machine.Constant {
		l.b.Refuse("SPIR-V has no cast from address space %d to %d: it casts only between generic (4) and 0, 1 or 3", from, to.Space())
	}
	return v
}

// legaliseGEP gives a GEP indices of one width, and a source type that is storable.
func (l *Legalizer) legaliseGEP(v ir.Value) ir.Value {
	in, args := *l.b.Inst(v), l.b.Args(v)
	if len(args) == 1 {
		return args[0]
	}
	storable, offset := machine.IsStorable(l.m, in.AuxType()), l.b.Zero(l.size)
	for step := range l.m.Steps(&l.b.Pool, v) {
		if step.Index == ir.None {
			if !storable {
				offset = l.add(offset, l.like(offset, step.Bytes))
			}
		} else if index := l.resize(step.Index, l.size.Bits(), true); storable {
			l.b.SetArg(v, step.Arg, index)
		} else if !l.b.IsUint(index, 0) {
			offset = l.add(offset, l.binary(ir.OpMul, index, l.like(index, step.Bytes)))
		}
	}
	if storable {
		return v
	}
	return l.b.PtrAdd(args[0], offset, in.Flags)
}

// part returns the access of a type at an offset into another.
func (l *Legalizer) part(whole ir.Inst, t ir.Type, address ir.Value, offset uint64) (ir.Inst, ir.Value) {
	whole.Type = t
	if offset == 0 {
		return whole, address
	}
	whole.SetAlign(whole.Align() | offset)
	return whole, l.b.PtrAdd(address, l.b.Const(l.size, offset), ir.InBounds|ir.NUSW)
}

// offsetOf returns where member i of an aggregate lies, or of a vector of whole bytes.
func (l *Legalizer) offsetOf(t ir.Type, i int) uint64 {
	if t.IsVector() {
		return uint64(i * l.m.ScalarBits(t) / 8)
	}
	return l.m.OffsetOf(t, uint64(i))
}

func (l *Legalizer) hasMembersInMemory(t ir.Type) bool {
	return t.IsAggregate() || t.IsVector() && l.m.ScalarBits(t)%8 == 0
}

// pieces covers n bytes with integers of at most the given size.
func pieces(n, most uint64, visit func(t ir.Type, offset uint64)) {
	for offset := uint64(0); offset < n; {
		size := min(most, uint64(1)<<(bits.Len64(n-offset)-1))
		visit(ir.Int(8*int(size)), offset)
		offset += size
	}
}

func (l *Legalizer) read(whole ir.Inst, t ir.Type, address ir.Value, offset uint64) ir.Value {
	whole.Op = ir.OpLoad
	return l.emit(l.part(whole, t, address, offset))
}

func (l *Legalizer) write(whole ir.Inst, x, address ir.Value, offset uint64) {
	whole.Op = ir.OpStore
	in, address := l.part(whole, ir.Void, address, offset)
	l.emit(in, address, x)
}

// isOneAccess reports whether OpLoad or OpStore will do. In OpenCL they need the
// alignment of their type, whatever their operand Aligned says.
func (l *Legalizer) isOneAccess(in *ir.Inst, t ir.Type) bool {
	return t.Kind() == ir.KindTarget || machine.IsStorable(l.m, t) && in.Align() >= l.m.AlignOf(t)
}

// isVectorAccess reports whether vloadn or vstoren will do, which need only an element's alignment.
func (l *Legalizer) isVectorAccess(in *ir.Inst, t ir.Type) bool {
	return t.IsVector() && t.Scalar() != ir.F16 && t.Scalar() != ir.BF16 && !in.Has(ir.Volatile) && machine.IsStorable(l.m, t) && in.Align() >= l.m.AlignOf(t.Scalar())
}

func (l *Legalizer) load(v ir.Value, in ir.Inst, address ir.Value) ir.Value {
	t := in.Type
	switch {
	case in.Order != ir.NotAtomic && l.isUnshared(address):
		return l.read(plainAccess(in), t, address, 0)
	case in.Order != ir.NotAtomic:
		return l.atomicLoad(in, address)
	case l.isOneAccess(&in, t):
		return v
	case l.isVectorAccess(&in, t):
		return l.b.Std(spec.StdVloadn, t, t.Scalar(), l.b.Zero(l.size), address, l.b.Literal(uint64(t.Lanes())))
	case l.hasMembersInMemory(t):
		return l.gather(t, func(i int) ir.Value { return l.read(in, l.m.Types.Member(t, uint64(i)), address, l.offsetOf(t, i)) })
	}
	width := max(l.m.BitsOf(t), 8)
	if width > ir.MaxIntBits {
		l.b.Refuse("an access of illegal vectors can have at most %d bits", ir.MaxIntBits)
	}
	whole := l.b.Zero(ir.Int(width))
	pieces(l.m.StoreSize(t), min(in.Align(), 8), func(piece ir.Type, offset uint64) {
		whole = l.or(whole, l.shift(ir.OpShl, l.resize(l.read(in, piece, address, offset), width, false), 8*int(offset)))
	})
	return l.fromBits(l.resize(whole, l.m.BitsOf(t), false), t)
}

func (l *Legalizer) store(v ir.Value, in ir.Inst, address, x ir.Value) ir.Value {
	switch t := l.typeOf(x); {
	case l.typeOf(address).Space() == machine.Constant:
		l.b.Refuse("this writes to constant memory")
	case in.Order != ir.NotAtomic && l.isUnshared(address):
		l.write(plainAccess(in), x, address, 0)
	case in.Order != ir.NotAtomic:
		l.atomicStore(in, address, x)
	case l.isOneAccess(&in, t):
		return v
	case l.isVectorAccess(&in, t):
		l.b.Std(spec.StdVstoren, ir.Void, t.Scalar(), x, l.b.Zero(l.size), address)
	case l.hasMembersInMemory(t):
		for i := range l.numMembers(t) {
			l.write(in, l.member(x, i), address, l.offsetOf(t, i))
		}
	case l.m.BitsOf(t) > ir.MaxIntBits:
		l.b.Refuse("an access of illegal vectors can have at most %d bits", ir.MaxIntBits)
	default:
		whole := l.word(x)
		pieces(l.m.StoreSize(t), min(in.Align(), 8), func(piece ir.Type, offset uint64) {
			l.write(in, l.resize(l.shift(ir.OpLShr, whole, 8*int(offset)), piece.Bits(), false), address, offset)
		})
	}
	return ir.None
}

// maxUnrolled is how many bytes memset and memmove handle without a loop.
const maxUnrolled = 64

// transfer legalises memcpy, memmove and memset.
func (l *Legalizer) transfer(v ir.Value, id ir.Intrinsic, args []ir.Value) {
	site, to, n := l.b.SiteOf(v), args[0], l.resize(args[2], l.size.Bits(), false)
	sets := id == ir.Memset || id == ir.MemsetInline
	var access ir.Inst
	if access.SetAlign(site.AttrsOf(0).Align()); !sets {
		access.SetAlign(access.Align() | site.AttrsOf(1).Align())
	}
	mask := uint64(spec.MemoryAccessAligned)
	if !l.b.IsUint(args[3], 0) {
		access.Flags, mask = ir.Volatile, mask|spec.MemoryAccessVolatile
	}
	switch {
	case l.typeOf(to).Space() == machine.Constant:
		l.b.Refuse("this writes to constant memory")
	case l.b.IsUint(n, 0):
	case sets:
		l.fill(access, to, args[1], n)
	case id == ir.Memmove && mayOverlap(l.typeOf(to).Space(), l.typeOf(args[1]).Space()):
		l.move(access, to, args[1], n)
	default:
		l.b.Access(spec.OpCopyMemorySized, ir.Void, ir.I8, to, args[1], n, l.b.Literal(mask), l.b.Literal(uint64(machine.Alignment(access.Align()))))
	}
}

func mayOverlap(a, b ir.Space) bool {
	return a == b || max(a, b) == machine.Generic && min(a, b) != machine.Constant
}

// eachStep runs body on the offsets below n.
func (l *Legalizer) eachStep(n ir.Value, step uint64, body func(offset ir.Value)) {
	l.b.If(l.compare(ir.NE, n, l.like(n, 0)), func() {
		l.loop(l.like(n, 0), func(offset ir.Value) (next, again ir.Value) {
			body(offset)
			next = l.add(offset, l.like(n, step))
			return next, l.compare(ir.ULT, next, n)
		})
	})
}

func (l *Legalizer) fill(access ir.Inst, to, x, n ir.Value) {
	repeated := func(t ir.Type) ir.Value {
		if b, ok := l.b.Uint(x); ok {
			return l.b.Const(t, b*0x01010101)
		}
		return l.binary(ir.OpMul, l.resize(x, t.Bits(), false), l.b.Const(t, 0x01010101))
	}
	size, fixed := l.b.Uint(n)
	if fixed && size <= maxUnrolled {
		pieces(size, min(access.Align(), 4), func(t ir.Type, offset uint64) { l.write(access, repeated(t), to, offset) })
		return
	}
	if !fixed {
		size = 1
	}
	access.SetAlign(access.Align() | size | 4)
	word := repeated(ir.Int(8 * int(access.Align())))
	l.eachStep(n, access.Align(), func(offset ir.Value) { l.write(access, word, l.b.PtrAdd(to, offset, ir.InBounds|ir.NUSW), 0) })
}

func (l *Legalizer) move(access ir.Inst, to, from, n ir.Value) {
	if size, fixed := l.b.Uint(n); fixed && size <= maxUnrolled {
		var words []ir.Value
		pieces(size, min(access.Align(), 4), func(t ir.Type, offset uint64) { words = append(words, l.read(access, t, from, offset)) })
		pieces(size, min(access.Align(), 4), func(_ ir.Type, offset uint64) {
			l.write(access, words[0], to, offset)
			words = words[1:]
		})
		return
	}
	both := ir.Ptr(max(l.typeOf(to).Space(), l.typeOf(from).Space()))
	forward := l.compare(ir.ULT, l.cast(ir.OpAddrSpaceCast, to, both), l.cast(ir.OpAddrSpaceCast, from, both))
	access.SetAlign(1)
	l.eachStep(n, 1, func(i ir.Value) {
		offset := l.choose(forward, i, l.add(n, l.not(i)))
		l.write(access, l.read(access, ir.I8, l.b.PtrAdd(from, offset, 0), 0), l.b.PtrAdd(to, offset, 0), 0)
	})
}
