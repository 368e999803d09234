package simplify

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// numbering is an open-addressed table of the values seen so far. Blocks come
// in dominator order, so an entry that does not dominate an equal value will
// dominate no later one, and gives way to it.
//
// Most values are the only user of their newest argument. They are kept beside
// that argument, which is in the processor's cache where a large table is not.
type numbering struct {
	first []slot // by a value: the first one whose newest argument it is
	slots []slot
	room  int // for more entries; past it, values just go unnumbered
}

type slot struct {
	value ir.Value
	hash  uint32
}

func (n *numbering) reset(values, size int) {
	n.first = dense.Zeroed(n.first, values)
	n.slots = dense.Zeroed(n.slots, 2<<bits.Len(uint(size+16)))
	n.room = len(n.slots) * 7 / 8
}

// number returns an earlier value that equals v, or else enters v and returns None.
func (s *Simplifier) number(v ir.Value) ir.Value {
	n := &s.numbers
	hash, newest := s.hash(v)
	next := dense.Slot(uint64(hash)<<32, len(n.slots))
	for entry := &n.first[min(int(newest), len(n.first)-1)]; ; entry, next = &n.slots[next&(len(n.slots)-1)], next+1 {
		switch {
		case entry.value == ir.None:
			if n.room > 0 {
				*entry, n.room = slot{v, hash}, n.room-1
			}
			return ir.None
		case entry.hash != hash || !s.equal(entry.value, v):
		case s.reaches(entry.value):
			merge(s.f.Inst(entry.value), s.f.Inst(v))
			return entry.value
		default:
			entry.value = v
			return ir.None
		}
	}
}

// reaches reports whether the block may use v in place of an equal value.
func (s *Simplifier) reaches(v ir.Value) bool {
	in := s.f.Inst(v)
	return in.Block == s.block || in.Block == ir.NoBlock || !staysInBlock(in) && s.dom.Dominates(in.Block, s.block)
}

// staysInBlock reports whether in means something else in another block.
func staysInBlock(in *ir.Inst) bool {
	return in.Op == ir.OpPhi || in.Intrinsic().Is(ir.Convergent|ir.Pinned)
}

// merge weakens kept's promises to those that dropped made too.
func merge(kept, dropped *ir.Inst) {
	kept.Flags &= dropped.Flags | ^(ir.MayPoison | ir.FastMath)
	kept.ULPs = min(kept.ULPs, dropped.ULPs)
}

// internConstant returns the first seen of the constants that are spelled like c.
func (s *Simplifier) internConstant(c ir.Value) ir.Value {
	if s.info(c).live {
		return c
	}
	if first := s.number(c); first != ir.None {
		return first
	}
	s.info(c).live = true
	return c
}

// hash also returns v's newest argument, which equal values share.
func (s *Simplifier) hash(v ir.Value) (_ uint32, newest ir.Value) {
	const prime = 0x9e3779b97f4a7c15
	in, args := s.f.Inst(v), s.f.Args(v)
	hash := (in.Aux<<40 ^ uint64(in.Type)<<16 ^ uint64(in.Sub)<<8 ^ uint64(in.Op) + uint64(s.info(v).state)<<24) * prime
	if len(args) >= 2 { // the same whichever way round they are
		newest = max(args[0], args[1])
		hash = (hash ^ uint64(min(args[0], args[1]))<<32 ^ uint64(newest)) * prime
		args = args[2:]
	}
	for _, arg := range args {
		hash, newest = (bits.RotateLeft64(hash, 5)^uint64(arg))*prime, max(newest, arg)
	}
	return uint32(hash >> 32), newest
}

func (s *Simplifier) equal(v, w ir.Value) bool {
	f := s.f
	a, b, x, y := f.Inst(v), f.Inst(w), f.Args(v), f.Args(w)
	switch {
	case a.Op != b.Op || a.Type != b.Type || a.Sub != b.Sub || a.Aux != b.Aux || len(x) != len(y),
		s.values[v].state != s.values[w].state, f.IsConstant(v) != f.IsConstant(w),
		a.Op == ir.OpPhi && !slices.Equal(f.Targets(v), f.Targets(w)),
		!a.Op.IsPure() && len(f.Ranges) > 0 && f.Ranges[v] != f.Ranges[w]:
		return false
	}
	return slices.Equal(x, y) || commutes(a) && x[0] == y[1] && x[1] == y[0] && slices.Equal(x[2:], y[2:])
}
