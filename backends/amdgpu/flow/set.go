package flow

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/dense"
)

// set is a set of blocks that never changes once made: the index of a Patricia
// trie (Okasaki and Gill, "Fast Mergeable Integer Maps", 1998).
// Sets that differ in a few members share the rest, and a small set is
// shallow however many blocks there are. Zero is empty.
type set int32

// A trie holds members from a run of blocks, whose length is a power of two and
// divides its start. A leaf has a bit for each; any other has members in both halves.
type trie struct {
	start, span int32
	halves      [2]set
	members     uint64
}

const leafSpan = 64

func (t *trie) isLeaf() bool        { return t.span == leafSpan }
func (t *trie) covers(b int32) bool { return b&-t.span == t.start }
func (t *trie) side(b int32) int32  { return min(b&(t.span/2), 1) }

// sets holds the tries of all sets. Its recursion is as deep as they are.
type sets struct {
	pages [][]trie // in place of one list, which a large switch would outgrow many times
	made  set
}

const pageLength = 256

func (a *sets) at(s set) *trie { return &a.pages[s/pageLength][s%pageLength] }

func (a *sets) reset() {
	a.recycle()
	a.add(trie{span: leafSpan})
}

func (a *sets) recycle() {
	for i := range a.pages {
		dense.Recycle(&a.pages[i])
	}
	a.pages, a.made = a.pages[:0], 0
}

func (a *sets) add(t trie) set {
	if a.made%pageLength == 0 {
		a.pages = append(a.pages, dense.Emptied[trie](nil, pageLength)[:pageLength])
	}
	*a.at(a.made) = t
	a.made++
	return a.made - 1
}

// first returns the least member of s, which is not empty.
func (a *sets) first(s set) int32 {
	t := a.at(s)
	for !t.isLeaf() {
		t = a.at(t.halves[0])
	}
	return t.start + int32(bits.TrailingZeros64(t.members))
}

// near descends toward b until it finds a trie no wider than span.
func (a *sets) near(s set, b, span int32) set {
	for t := a.at(s); t.span > span; t = a.at(s) {
		s = t.halves[t.side(b)]
	}
	return s
}

func (a *sets) has(s set, b int32) bool {
	leaf := a.at(a.near(s, b, leafSpan))
	return leaf.covers(b) && leaf.members>>(b%leafSpan)&1 != 0
}

// rest returns s without its first member.
func (a *sets) rest(s set) set {
	t := *a.at(s)
	if t.isLeaf() {
		if t.members &= t.members - 1; t.members == 0 {
			return 0
		}
	} else if t.halves[0] = a.rest(t.halves[0]); t.halves[0] == 0 {
		return t.halves[1]
	}
	return a.add(t)
}

func (a *sets) with(s set, b int32) set {
	if a.has(s, b) {
		return s
	}
	return a.union(s, a.add(trie{start: b &^ (leafSpan - 1), span: leafSpan, members: 1 << (b % leafSpan)}))
}

// union returns s itself if t adds nothing to it.
func (a *sets) union(s, t set) set {
	if s == 0 || t == 0 || s == t {
		return s | t
	}
	if a.at(s).span < a.at(t).span {
		s, t = t, s
	}
	wide, narrow := *a.at(s), *a.at(t)
	both := wide
	switch {
	case !wide.covers(narrow.start):
		both = trie{span: 1 << bits.Len32(uint32(wide.start^narrow.start))}
		both.start = wide.start & -both.span
		both.halves[both.side(wide.start)], both.halves[both.side(narrow.start)] = s, t
	case wide.span > narrow.span:
		half := &both.halves[wide.side(narrow.start)]
		*half = a.union(*half, t)
	default:
		both.members |= narrow.members
		both.halves = [2]set{a.union(wide.halves[0], narrow.halves[0]), a.union(wide.halves[1], narrow.halves[1])}
	}
	switch both {
	case wide:
		return s
	case narrow:
		return t
	}
	return a.add(both)
}

// eachOnlyIn visits, in order, the members of s that t lacks.
func (a *sets) eachOnlyIn(s, t set, visit func(b int32)) {
	own := *a.at(s)
	if t = a.near(t, own.start, own.span); s == t {
		return
	}
	if !own.isLeaf() {
		a.eachOnlyIn(own.halves[0], t, visit)
		a.eachOnlyIn(own.halves[1], t, visit)
		return
	}
	if other := a.at(t); other.start == own.start {
		own.members &^= other.members
	}
	for ; own.members != 0; own.members &= own.members - 1 {
		visit(own.start + int32(bits.TrailingZeros64(own.members)))
	}
}
