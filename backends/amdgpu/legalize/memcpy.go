package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

const (
	maxUnrolledBytes = 256 // a longer transfer is a loop
	batchBytes       = 64  // how much straight-line code loads before it stores
	loopBytes        = 16  // how much a loop moves each time round
)

// A transfer is a memcpy, memmove or memset.
type transfer struct {
	*lowerer
	to, from    value // from is None in a memset
	fill        value // a memset's byte, four times over
	load, store ir.Inst
}

func (l *lowerer) lowerTransfer(v value) {
	id, args := l.Inst(v).Intrinsic(), l.Args(v)
	t := transfer{lowerer: l, to: l.one(args[0])}
	t.store, t.load = l.transferAccess(v, ir.OpStore, 0), l.transferAccess(v, ir.OpLoad, 1)
	if l.Type(t.to).Space() == target.Constant {
		l.fail("address space 4 is constant, and cannot be written")
	}
	if id == ir.Memset || id == ir.MemsetInline {
		t.fill = l.mul(l.zeroExtend(l.one(args[1]), 8), l.i32(0x01010101))
	} else {
		t.from = l.one(args[1])
	}
	length := l.zeroExtend(l.toInt(l.defined(l.one(args[2]))), l.width(args[2]))
	t.run(length, id == ir.Memmove && mayShareMemory(l.Type(t.to).Space(), l.Type(t.from).Space()))
}

func (t *transfer) run(length value, overlaps bool) {
	l := t.lowerer
	bytes, isFixed := l.Uint(length)
	isShort := isFixed && bytes <= maxUnrolledBytes
	length = l.zext(length, pick(isSegment(l.Type(t.to).Space()) || l.activeBits(length) < 32, ir.I32, ir.I64))
	switch {
	case isShort && overlaps:
		t.move(l.i32(0), int(bytes), 0)
	case isShort:
		for at := 0; at < int(bytes); at += batchBytes {
			t.move(l.i32(at), min(int(bytes)-at, batchBytes), uint64(at))
		}
	case overlaps:
		t.moveOverlapping(length)
	default:
		t.moveAll(length, false)
	}
}

func (l *lowerer) transferAccess(v value, op ir.Op, arg int) ir.Inst {
	in := ir.Inst{Op: op}
	if align, ok := l.SiteOf(v).AttrsOf(arg).Get("align"); ok {
		in.SetAlign(align.Int)
	}
	if isVolatile := l.is(l.Arg(v, 3), 1); isVolatile {
		in.Flags = ir.Volatile
	}
	return in
}

// mayShareMemory reports whether a store to one space can be seen in the other.
func mayShareMemory(a, b ir.Space) bool {
	return a != target.Constant && b != target.Constant && (a == b || a == target.Generic || b == target.Generic)
}

// move loads and then stores some bytes at an offset, a multiple of stride.
func (t *transfer) move(offset value, bytes int, stride uint64) {
	s := t.bits.reset()
	if t.from != ir.None {
		t.loadBytes(s, atOffset(t.load, stride), t.indexPtr(t.from, offset), bytes)
	}
	for s.length < 8*bytes {
		s.addWord(t.fill, min(8*bytes-s.length, 32))
	}
	t.storeBytes(s, atOffset(t.store, stride), t.indexPtr(t.to, offset))
}

// moveRange moves the bytes from start to end, step at a time.
func (t *transfer) moveRange(start, end value, step int, backwards bool) {
	if bytes, ok := t.Uint(t.sub(end, start)); ok && bytes <= loopBytes {
		t.move(start, int(bytes), loopBytes)
		return
	}
	first, last := pick(backwards, end, start), pick(backwards, start, end)
	t.repeatIf(t.icmp(ir.NE, start, end), []value{first}, func(state []value) value {
		next := t.add(state[0], t.like(start, pick(backwards, -step, step)))
		t.move(pick(backwards, next, state[0]), step, uint64(step))
		state[0] = next
		return t.icmp(ir.NE, next, last)
	})
}

func (t *transfer) moveAll(length value, backwards bool) {
	bulk := t.and(length, t.like(length, -loopBytes))
	if backwards {
		t.moveRange(bulk, length, 1, true)
	}
	t.moveRange(t.like(length, 0), bulk, loopBytes, backwards)
	if !backwards {
		t.moveRange(bulk, length, 1, false)
	}
}

func (t *transfer) moveOverlapping(length value) {
	to, from := t.to, t.from
	if t.Type(to) != t.Type(from) {
		to, from = t.castSpace(to, target.Generic, true), t.castSpace(from, target.Generic, true)
	}
	inDirection := func(backwards bool) func() []value {
		return func() []value {
			t.moveAll(length, backwards)
			return nil
		}
	}
	t.branch(t.icmp(ir.ULT, t.toInt(from), t.toInt(to)), inDirection(true), inDirection(false))
}
