package flow

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/dense"
)

// set is a set of blocks that never changes once made. It is a binary trie, so
// sets that differ in a few members share the rest. A leaf is a bit for each
// of 64 blocks, and any other set the index of its halves. Zero is empty.
type set uint64

const leafSpan = 64

// sets holds the halves of all sets. Its recursion is as deep as the tries.
type sets struct {
	halves [][2]set
	span   int32 // of a whole set: a power of two
}

func (a *sets) reset(blocks int) {
	a.halves, a.span = append(a.halves[:0], [2]set{}), max(leafSpan, int32(1)<<bits.Len(uint(blocks)))
}

// first returns the least member of s, which is not empty.
func (a *sets) first(s set) (b int32) {
	for half := a.span / 2; half >= leafSpan; half /= 2 {
		h := a.halves[s]
		if s = h[0]; s == 0 {
			s, b = h[1], b+half
		}
	}
	return b + int32(bits.TrailingZeros64(uint64(s)))
}

func (a *sets) has(s set, b int32) bool {
	for half := a.span / 2; half >= leafSpan; half /= 2 {
		s = a.halves[s][min(b&half, 1)]
	}
	return s>>(b%leafSpan)&1 != 0
}

// rest returns s without its first member.
func (a *sets) rest(s set) set { return a.flip(s, a.first(s), a.span) }

func (a *sets) with(s set, b int32) set {
	if a.has(s, b) {
		return s
	}
	return a.flip(s, b, a.span)
}

func (a *sets) flip(s set, b, span int32) set {
	if span == leafSpan {
		return s ^ 1<<(b%leafSpan)
	}
	h, side := a.halves[s], min(b&(span/2), 1)
	h[side] = a.flip(h[side], b, span/2)
	return a.join(h)
}

func (a *sets) join(h [2]set) set {
	if h == [2]set{} {
		return 0
	}
	a.halves = append(dense.Roomy(a.halves), h)
	return set(len(a.halves) - 1)
}

// union returns s itself if t adds nothing to it.
func (a *sets) union(s, t set) set { return a.merge(s, t, a.span) }

func (a *sets) merge(s, t set, span int32) set {
	if span == leafSpan || s == 0 || t == 0 || s == t {
		return s | t
	}
	x, y := a.halves[s], a.halves[t]
	both := [2]set{a.merge(x[0], y[0], span/2), a.merge(x[1], y[1], span/2)}
	switch both {
	case x:
		return s
	case y:
		return t
	}
	return a.join(both)
}

// eachOnlyIn visits, in order, the members of s that t lacks.
func (a *sets) eachOnlyIn(s, t set, visit func(b int32)) { a.walk(s, t, 0, a.span, visit) }

func (a *sets) walk(s, t set, start, span int32, visit func(b int32)) {
	if span == leafSpan {
		for s &^= t; s != 0; s &= s - 1 {
			visit(start + int32(bits.TrailingZeros64(uint64(s))))
		}
	} else if s != 0 && s != t {
		a.walk(a.halves[s][0], a.halves[t][0], start, span/2, visit)
		a.walk(a.halves[s][1], a.halves[t][1], start+span/2, span/2, visit)
	}
}
