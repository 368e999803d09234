package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// mergeSets groups values. A bundle is a set of values that can share a register,
// as their live ranges do not interfere. A merge set is a row of bundles that belong
// in consecutive registers. Bundle r starts as value r alone; zero is no bundle.
type mergeSets struct {
	file     *file
	bundles  []bundle
	segments []segment
	// effort is how many more segments may be compared. It bounds the time
	// that huge merge sets could take.
	effort int
}

type bundle struct {
	parent      int32 // in the union-find forest, or zero
	left, right int32
	// head starts the sorted list of segments. finger is where the list last
	// grew, which is near where it grows next.
	head, finger int32
	length       int32 // in points
	// partner has a value whose instruction could issue with one of this bundle's,
	// if their registers differ in parity.
	partner       int32
	hint, planned reg
	// Its register is phase modulo align+1.
	align, phase uint8
	isMerged     bool // it has absorbed another
	inLoop       bool // it is live in some loop
}

// segment is a range of points, both ends included, in which a bundle holds a value.
type segment struct {
	from, to, next int32
	value          mir.Reg
}

// A merge set grows this wide by joining tuples that overlap, and no wider.
const maxSetWidth = 16

var emptyBundle = bundle{hint: nowhere, planned: nowhere}

func (ms *mergeSets) reset(c *code) {
	ms.file = &c.file
	room := len(c.values) + len(c.values)/2 // tuples and blocks add some
	ms.bundles = dense.Filled(dense.Emptied(ms.bundles, room), len(c.values), emptyBundle)
	ms.segments = append(dense.Emptied(ms.segments, room), segment{})
}

func (ms *mergeSets) prependSegment(s int32, r mir.Reg, from, to int32) {
	st := &ms.bundles[s]
	st.length += to - from + 1
	if head := &ms.segments[st.head]; st.head != 0 && head.from <= to+1 {
		head.from, head.to = min(head.from, from), max(head.to, to)
		return
	}
	ms.segments = append(dense.Roomy(ms.segments), segment{from, to, st.head, r})
	st.head = int32(len(ms.segments) - 1)
}

func (ms *mergeSets) find(s int32) int32 {
	for {
		parent := ms.bundles[s].parent
		if parent == 0 {
			return s
		}
		if grand := ms.bundles[parent].parent; grand != 0 {
			ms.bundles[s].parent = grand
		}
		s = parent
	}
}

func (ms *mergeSets) bundleOf(r mir.Reg) int32 { return ms.find(int32(r)) }

// leftmost returns the first bundle of s's merge set, and how far s is from it.
func (ms *mergeSets) leftmost(s int32) (first int32, offset reg) {
	for ms.bundles[s].left != 0 {
		s = ms.bundles[s].left
		offset++
	}
	return s, offset
}

func (ms *mergeSets) isTuple(s int32) bool { return ms.bundles[s].left|ms.bundles[s].right != 0 }

// isInLoop reports whether the merge set that starts with s is live in some loop.
func (ms *mergeSets) isInLoop(s int32) bool {
	for ; s != 0; s = ms.bundles[s].right {
		if ms.bundles[s].inLoop {
			return true
		}
	}
	return false
}

// pressureChanges returns, for each point, how many more bundles are live than at the one before.
func (ms *mergeSets) pressureChanges(points int32) []int32 {
	changes := dense.Zeroed[int32](nil, int(points)+1)
	for s := range ms.bundles {
		for i := ms.bundles[s].head; i != 0 && ms.bundles[s].parent == 0; i = ms.segments[i].next {
			changes[ms.segments[i].from]++
			changes[ms.segments[i].to+1]--
		}
	}
	return changes
}

// width counts the bundles from s on.
func (ms *mergeSets) width(s int32) (n reg) {
	for ; s != 0; s = ms.bundles[s].right {
		n++
	}
	return n
}

// inLine reports whether the members' bundles are already as a tuple needs them.
func (ms *mergeSets) inLine(members []member, align uint8) bool {
	s := ms.bundleOf(members[0].value)
	if first := &ms.bundles[s]; first.align < align || first.phase&align != 0 {
		return false
	}
	for _, m := range members {
		if s == 0 || s != ms.bundleOf(m.value) {
			return false
		}
		s = ms.bundles[s].right
	}
	return true
}

// lineUp makes a merge set of the members' bundles, if each is a merge set of its own.
func (ms *mergeSets) lineUp(members []member, align uint8) bool {
	for i, m := range members {
		s := ms.bundleOf(m.value)
		repeated := slices.ContainsFunc(members[:i], func(other member) bool { return ms.bundleOf(other.value) == s })
		if s == 0 || ms.bundles[s].left != 0 || ms.bundles[s].right != 0 || repeated {
			return false
		}
	}
	left := int32(0)
	for i, m := range members {
		s := ms.bundleOf(m.value)
		ms.link(left, s)
		ms.bundles[s].align, ms.bundles[s].phase = align, uint8(i)&align
		left = s
	}
	return true
}

func (ms *mergeSets) link(left, right int32) {
	if left != 0 && right != 0 {
		ms.bundles[left].right, ms.bundles[right].left = right, left
	}
}

// merge makes one bundle of x and y, and one merge set of their merge sets, if that can be.
func (ms *mergeSets) merge(x, y int32) {
	x, y = ms.find(x), ms.find(y)
	if x == y || x == 0 || y == 0 {
		return
	}
	for ms.bundles[x].left != 0 && ms.bundles[y].left != 0 {
		x, y = ms.bundles[x].left, ms.bundles[y].left
	}
	if ms.bundles[y].left != 0 {
		x, y = y, x
	}
	// Now y starts its merge set, and x's may reach further left.
	if !ms.mayMerge(x, y) {
		return
	}
	first, offset := ms.leftmost(x)
	aligned := ms.bundles[x]
	if ms.bundles[y].align > aligned.align {
		aligned = ms.bundles[y]
	}
	for {
		nextX, nextY := ms.bundles[x].right, ms.bundles[y].right
		ms.absorb(x, y)
		if nextX == 0 {
			ms.link(x, nextY)
		}
		if nextX == 0 || nextY == 0 {
			break
		}
		x, y = nextX, nextY
	}
	for s, phase := first, aligned.phase-uint8(offset); s != 0; s, phase = ms.bundles[s].right, phase+1 {
		ms.bundles[s].align, ms.bundles[s].phase = aligned.align, phase&aligned.align
	}
}

func (ms *mergeSets) mayMerge(x, y int32) bool {
	sx, sy := &ms.bundles[x], &ms.bundles[y]
	first, offset := ms.leftmost(x)
	widthX, widthY := ms.width(first), ms.width(y)
	if first == y || (sx.phase^sy.phase)&sx.align&sy.align != 0 || offset+widthY > max(maxSetWidth, widthX, widthY) {
		return false
	}
	for ; x != 0 && y != 0; x, y = ms.bundles[x].right, ms.bundles[y].right {
		if ms.interferes(x, y) {
			return false
		}
	}
	return true
}

// starts orders two lists of segments: p is in the one that starts first, as
// far on as is known not to pass q, which heads the other.
func (ms *mergeSets) starts(x, y int32) (head, p, q int32) {
	sx, sy := &ms.bundles[x], &ms.bundles[y]
	if sx.head == 0 || sy.head != 0 && ms.segments[sy.head].from < ms.segments[sx.head].from {
		sx, sy = sy, sx
	}
	if sx.finger != 0 && ms.segments[sx.finger].from <= ms.segments[sy.head].from {
		return sx.head, sx.finger, sy.head
	}
	return sx.head, sx.head, sy.head
}

// interferes reports whether two bundles may hold different values at one point.
func (ms *mergeSets) interferes(x, y int32) bool {
	const free = 8 // steps that any comparison may take
	_, p, q := ms.starts(x, y)
	for steps := 0; p != 0 && q != 0; steps++ {
		if steps > free {
			if ms.effort--; ms.effort < 0 {
				return true
			}
		}
		s, t := &ms.segments[p], &ms.segments[q]
		if s.from <= t.to && t.from <= s.to && s.value != t.value {
			return true
		}
		if s.to < t.to {
			p = s.next
		} else {
			q = t.next
		}
	}
	return false
}

// absorb makes y part of x.
func (ms *mergeSets) absorb(x, y int32) {
	head, p, q := ms.starts(x, y)
	sx, sy := &ms.bundles[x], &ms.bundles[y]
	sx.head, sx.finger, sx.length, sy.parent = head, p, sx.length+sy.length, x
	if sx.hint == nowhere {
		sx.hint = sy.hint
	}
	sx.inLoop, sx.isMerged = sx.inLoop || sy.inLoop, true
	sx.partner = cmp.Or(sx.partner, sy.partner)
	// p is the last segment merged so far; the rest of its list and q compete.
	for q != 0 {
		last := &ms.segments[p]
		if last.next == 0 || ms.segments[q].from < ms.segments[last.next].from {
			last.next, q = q, last.next
		}
		if next := &ms.segments[last.next]; next.from <= last.to {
			last.to, last.next = max(last.to, next.to), next.next
		} else {
			p = last.next
		}
	}
	for last := &ms.segments[p]; last.next != 0 && ms.segments[last.next].from <= last.to; {
		next := &ms.segments[last.next]
		last.to, last.next = max(last.to, next.to), next.next
	}
	sx.finger = p
}

// mayStartAt reports whether the merge set that starts with s may begin at register r.
func (ms *mergeSets) mayStartAt(s int32, r reg) bool {
	st, width := &ms.bundles[s], uint8(ms.width(s))
	if r == vcc && ms.file.bank == mir.SGPR {
		return width <= 2 && st.phase&1 == 0 && !ms.file.reserved.hasAny(vcc, 2)
	}
	return r >= 0 && uint8(r)&st.align == st.phase && ms.file.allowed.hasAll(r, width)
}

func (ms *mergeSets) plannedReg(s int32) reg { return ms.bundles[ms.find(s)].planned }
