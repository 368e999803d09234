package legalize

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// accessSize returns how many of the given bytes one instruction can move.
func accessSize(op ir.Op, space ir.Space, align uint64, bytes int) int {
	limit := 16
	switch {
	case space == target.Constant && op == ir.OpLoad && align >= 4:
		limit = 64
	case space == target.Global || space == target.Constant:
	case align < 4:
		limit = int(align)
	case space == target.Local && align < 8:
		limit = 8
	}
	if bytes = min(bytes, limit); bytes/4 == 3 && (space != target.Local || align >= 16) {
		return 12
	}
	return 1 << (bits.Len(uint(bytes)) - 1)
}

// isLegalAccess reports whether the load or store v of type t can stay as it is.
func (l *lowerer) isLegalAccess(v value, t ir.Type) bool {
	in, pointer := l.Inst(v), l.Type(l.Arg(v, 0))
	return isPointer(pointer) && in.Order == ir.NotAtomic && pointer.Space() != target.Constant && l.isOneAccess(in, pointer.Space(), t)
}

// isOneAccess reports whether t is a legal scalar that one instruction moves.
func (l *lowerer) isOneAccess(in *ir.Inst, space ir.Space, t ir.Type) bool {
	if !isScalar(t) {
		return false
	}
	size := l.Module.ScalarBits(t) / 8
	return size >= 4 && accessSize(in.Op, space, in.Align(), size) == size
}

// atOffset returns the access in, moved on by offset bytes.
func atOffset(in ir.Inst, offset uint64) ir.Inst {
	in.SetAlign(in.Align() | offset)
	return in
}

// checkAccess returns how to make the load or store v, of type t.
func (l *lowerer) checkAccess(v value, t ir.Type) (in ir.Inst, address value) {
	in, address = *l.Inst(v), l.one(l.Arg(v, 0))
	isUpdate := in.Op != ir.OpLoad && in.Op != ir.OpStore
	switch space := l.Type(address).Space(); {
	case space == target.Constant && in.Op != ir.OpLoad:
		l.fail("address space 4 is constant, and cannot be written")
	case in.Order == ir.NotAtomic:
	case space == target.Private && (!l.sharesScratch(space) || isUpdate && l.Module.BitsOf(t) == 64):
		// No other work-item can see it, or else no instruction can update it at once.
		in.Order, in.Scope = ir.NotAtomic, ir.System
	default:
		if size := l.Module.StoreSize(t); size > 8 || size&(size-1) != 0 {
			l.fail("there is no atomic access of %d bytes", size)
		} else if in.Align() < size {
			l.fail("an atomic access of %d bytes must be aligned to its size, not to %d", size, in.Align())
		}
		if l.sharesScratch(space) { // other work-items may reach it
			address = l.castSpace(address, target.Generic, true)
		}
	}
	return in, address
}

func (l *lowerer) lowerLoad(v value) {
	in, address := l.checkAccess(v, l.Type(v))
	if space := l.Type(address).Space(); space != target.Constant && l.staysWhole(v) {
		l.loadBytes(l.bits.reset(), in, address, int(l.Module.StoreSize(in.Type)))
		l.whole[v] = l.sliceDwords(&l.bits, 0, l.bits.length/32)
		return
	}
	out := l.define(v)
	l.loadValue(in, in.Type, address, out)
	if r, ok := l.Ranges[v]; ok && isWord(in.Type) && l.Op(out[0]) == ir.OpLoad {
		l.Ranges[out[0]] = r
	}
}

func (l *lowerer) lowerStore(v value) {
	x := l.Arg(v, 1)
	in, address := l.checkAccess(v, l.Type(x))
	l.storeValue(in, l.Type(x), address, l.scalars(x))
}

// loadValue fills out with a value of any type, loaded in the manner of in.
func (l *lowerer) loadValue(in ir.Inst, t ir.Type, address value, out []value) {
	if base, offset, _ := l.splitAddress(address); l.isABIPointer(base) && in.Flags&ir.Volatile == 0 {
		in.Flags |= ir.Invariant
		in.SetAlign(max(in.Align(), uint64((offset|4)&-(offset|4))))
	}
	l.eachMember(t, 0, func(t ir.Type, offset uint64) {
		in, address := atOffset(in, offset), l.offsetPtr(address, int64(offset), inBounds)
		if l.isOneAccess(&in, l.Type(address).Space(), t) {
			in.Type = t
			out[0] = l.Emit(in, address)
		} else {
			l.loadBytes(l.bits.reset(), in, address, int(l.Module.StoreSize(t)))
			l.unpack(&l.bits, 0, t, out[:t.Lanes()])
		}
		out = out[t.Lanes():]
	})
}

// storeValue stores a value of any type in the manner of in.
func (l *lowerer) storeValue(in ir.Inst, t ir.Type, address value, scalars []value) {
	l.eachMember(t, 0, func(t ir.Type, offset uint64) {
		in, address := atOffset(in, offset), l.offsetPtr(address, int64(offset), inBounds)
		if l.isOneAccess(&in, l.Type(address).Space(), t) {
			l.Emit(in, address, scalars[0])
		} else {
			l.pack(l.bits.reset(), t, scalars[:t.Lanes()]...)
			if padding := -l.bits.length & 7; padding > 0 {
				l.bits.addWord(l.i32(0), padding)
			}
			l.storeBytes(&l.bits, in, address)
		}
		scalars = scalars[t.Lanes():]
	})
}

// loadBytes appends the bytes at an address to s.
func (l *lowerer) loadBytes(s *bitString, in ir.Inst, address value, bytes int) {
	for at := 0; at < bytes; {
		load, from := atOffset(in, uint64(at)), l.offsetPtr(address, int64(at), inBounds)
		size := accessSize(ir.OpLoad, l.Type(address).Space(), load.Align(), bytes-at)
		if size < 4 {
			s.addWord(l.loadShort(load, from, size), 8*size)
		} else {
			load.Type = dwords(size / 4)
			l.packDwords(s, l.Emit(load, from))
		}
		at += size
	}
}

// loadShort loads a byte or two. Scalar loads take whole dwords, so it reads
// the one around them where that is known to be there.
func (l *lowerer) loadShort(in ir.Inst, address value, size int) value {
	base, offset, flags := l.splitAddress(address)
	within := int(offset & 3)
	if !l.isABIPointer(base) || !in.Has(ir.Invariant) || in.Order != ir.NotAtomic || within+size > 4 {
		in.Type = ir.Int(8 * size)
		return l.zext(l.Emit(in, address), ir.I32)
	}
	in.Type = ir.I32
	in.SetAlign(4)
	return l.lshr(l.Emit(in, l.offsetPtr(base, offset&^3, flags)), 8*within)
}

// storeBytes stores all of s at an address.
func (l *lowerer) storeBytes(s *bitString, in ir.Inst, address value) {
	for at, bytes := 0, s.length/8; at < bytes; {
		store := atOffset(in, uint64(at))
		size := accessSize(ir.OpStore, l.Type(address).Space(), store.Align(), bytes-at)
		var x value
		if size < 4 {
			x = l.carrier(l.slice(s, 8*at, 8*size), ir.Int(8*size))
		} else {
			x = l.sliceDwords(s, 8*at, size/4)
		}
		l.Emit(store, l.offsetPtr(address, int64(at), inBounds), x)
		at += size
	}
}
