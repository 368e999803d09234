package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// webs groups values. A strand is a set of values that can share a register,
// as no two are alive at once, and a web is a row of strands that belong in
// consecutive registers. Strand r starts as value r alone; zero is no strand.
type webs struct {
	strands  []strand
	segments []segment
	order    []int32
	// effort is how many more segments may be compared. It bounds the time
	// that huge webs could take.
	effort int
}

type strand struct {
	parent      int32 // in the union-find forest, or zero
	left, right int32
	// head starts the sorted list of segments. finger is where the list last
	// grew, which is near where it grows next.
	head, finger int32
	length       int32 // in points
	// partner has a value whose instruction could issue with one of this strand's,
	// if their registers differ in parity.
	partner    int32
	hint, home reg
	// Its register is phase modulo align+1.
	align, phase uint8
}

// segment is a range of points, both ends included, in which a strand holds a value.
type segment struct {
	from, to, next int32
	value          mir.Reg
}

// A web grows this wide by joining tuples that overlap, and no wider.
const maxWebWidth = 16

var emptyStrand = strand{hint: nowhere, home: nowhere}

func (a *Allocator) resetWebs() {
	a.strands = dense.Filled(a.strands, len(a.values), emptyStrand)
	a.segments = append(slices.Grow(a.segments[:0], len(a.values)), segment{})
}

func (w *webs) prependSegment(s int32, r mir.Reg, from, to int32) {
	st := &w.strands[s]
	st.length += to - from + 1
	if head := &w.segments[st.head]; st.head != 0 && head.from <= to+1 {
		head.from, head.to = min(head.from, from), max(head.to, to)
		return
	}
	w.segments = append(dense.Roomy(w.segments), segment{from, to, st.head, r})
	st.head = int32(len(w.segments) - 1)
}

func (w *webs) find(s int32) int32 {
	for {
		parent := w.strands[s].parent
		if parent == 0 {
			return s
		}
		if grand := w.strands[parent].parent; grand != 0 {
			w.strands[s].parent = grand
		}
		s = parent
	}
}

func (w *webs) strandOf(r mir.Reg) int32 { return w.find(int32(r)) }

// leftmost returns the first strand of s's web, and how far s is from it.
func (w *webs) leftmost(s int32) (first int32, offset reg) {
	for w.strands[s].left != 0 {
		s = w.strands[s].left
		offset++
	}
	return s, offset
}

// width counts the strands from s on.
func (w *webs) width(s int32) (n reg) {
	for ; s != 0; s = w.strands[s].right {
		n++
	}
	return n
}

// weave builds the webs, from the most frequent copies to the rarest.
func (a *Allocator) weave() {
	a.effort = 1<<16 + 32*len(a.segments)
	reset(&a.order)
	for i := range a.blocks {
		a.order = append(a.order, int32(i))
		insts := a.instsOf(&a.blocks[i])
		for j := range insts {
			a.weaveDefs(&insts[j])
		}
		a.findPartners(insts)
	}
	slices.SortStableFunc(a.order, func(x, y int32) int { return cmp.Compare(a.f.Blocks[y].Depth, a.f.Blocks[x].Depth) })
	for _, b := range a.order {
		insts := a.instsOf(&a.blocks[b])
		for j := range insts {
			a.weaveUses(&insts[j])
		}
		for _, s := range a.f.Blocks[b].Succs {
			a.forArguments(b, s, func(p *phi, r mir.Reg) { a.join(int32(p.dst), int32(r)) })
		}
	}
	// A shorter encoding is worth less than any move.
	for i := range a.insts {
		if in := &a.insts[i]; in.is(accumulates) && in.defs > 0 {
			if addend := &a.usesOf(in)[in.uses-1]; a.members[addend.members].dies {
				a.join(addend.site, a.defsOf(in)[0].site)
			}
		}
	}
}

// findPartners matches neighbouring instructions that could be one V_DUAL.
func (a *Allocator) findPartners(insts []inst) {
	const reach = 4
	var single mir.Reg
	singleAt := 0
	for i := range insts {
		in := &insts[i]
		if !in.is(mayPair) || in.defs != 1 {
			continue
		}
		def := a.defsOf(in)[0].members
		sources := a.members[a.operands[in.operands].members:def]
		if r := a.members[def].value; single != mir.NoReg && i-singleAt <= reach && !slices.ContainsFunc(sources, func(m member) bool { return m.value == single }) {
			a.strands[a.strandOf(r)].partner, a.strands[a.strandOf(single)].partner = int32(single), int32(r)
			single = mir.NoReg
		} else {
			single, singleAt = r, i
		}
	}
}

func (a *Allocator) weaveDefs(in *inst) {
	operands := a.operandsOf(in)
	for i := range operands {
		switch o := &operands[i]; {
		case o.is(isPinned):
			for j, m := range a.membersOf(o) {
				if s := &a.strands[a.strandOf(m.value)]; s.hint == nowhere {
					s.hint = o.at + reg(j)
				}
			}
		case o.is(isDef) && !o.is(isUnused):
			a.weaveOperand(o, in.writePoint())
		}
	}
}

func (a *Allocator) weaveUses(in *inst) {
	operands := a.operandsOf(in)
	for i := range operands[:in.uses] {
		switch o := &operands[i]; {
		case o.is(isPinned):
		case o.tie >= 0:
			o.site = a.newSite(o, in.readPoint())
			a.join(o.site, operands[o.tie].site)
			a.joinMembers(o)
		default:
			a.weaveOperand(o, in.readPoint())
		}
		if o := &operands[i]; in.is(isCopy) {
			def := &operands[in.uses+o.slot]
			a.join(int32(a.members[def.members].value), int32(a.members[o.members].value))
		}
	}
}

// weaveOperand lines up the strands of o's members, as many as it can.
func (a *Allocator) weaveOperand(o *operand, point int32) {
	members := a.membersOf(o)
	o.site = int32(members[0].value)
	if o.n == 1 || a.inLine(members, uint8(a.alignment(o.n)-1)) || a.lineUp(members, uint8(a.alignment(o.n)-1)) {
		return
	}
	o.site = a.newSite(o, point)
	a.joinMembers(o)
}

// inLine reports whether the members' strands are already as a tuple needs them.
func (w *webs) inLine(members []member, align uint8) bool {
	s := w.strandOf(members[0].value)
	if first := &w.strands[s]; first.align < align || first.phase&align != 0 {
		return false
	}
	for _, m := range members {
		if s == 0 || s != w.strandOf(m.value) {
			return false
		}
		s = w.strands[s].right
	}
	return true
}

// lineUp makes a web of the members' strands, if each is a web of its own.
func (w *webs) lineUp(members []member, align uint8) bool {
	for i, m := range members {
		s := w.strandOf(m.value)
		repeated := slices.ContainsFunc(members[:i], func(other member) bool { return w.strandOf(other.value) == s })
		if s == 0 || w.strands[s].left != 0 || w.strands[s].right != 0 || repeated {
			return false
		}
	}
	left := int32(0)
	for i, m := range members {
		s := w.strandOf(m.value)
		w.link(left, s)
		w.strands[s].align, w.strands[s].phase = align, uint8(i)&align
		left = s
	}
	return true
}

func (w *webs) link(left, right int32) {
	if left != 0 && right != 0 {
		w.strands[left].right, w.strands[right].left = right, left
	}
}

// newSite returns a web that holds copies of o's members at one point. A
// member that cannot join it is copied there by the walk.
func (a *Allocator) newSite(o *operand, point int32) int32 {
	site, align := int32(len(a.strands)), uint8(a.alignment(o.n)-1)
	for i, m := range a.membersOf(o) {
		s := site + int32(i)
		a.strands = append(a.strands, strand{hint: nowhere, home: nowhere, align: align, phase: uint8(i) & align})
		if m.value != mir.NoReg || o.is(isDef) {
			a.prependSegment(s, m.value, point, point)
		}
		if i > 0 {
			a.link(s-1, s)
		}
	}
	return site
}

// joinMembers joins each member to its place in o's site. Constants come
// last, as they can be made anywhere.
func (a *Allocator) joinMembers(o *operand) {
	for _, constants := range [...]bool{false, true} {
		for i, m := range a.membersOf(o) {
			if a.values[m.value].is(isConstant) == constants {
				a.join(int32(m.value), o.site+int32(i))
			}
		}
	}
}

// join makes one strand of x and y, and one web of their webs, if that can be.
func (w *webs) join(x, y int32) {
	x, y = w.find(x), w.find(y)
	if x == y || x == 0 || y == 0 {
		return
	}
	for w.strands[x].left != 0 && w.strands[y].left != 0 {
		x, y = w.strands[x].left, w.strands[y].left
	}
	if w.strands[y].left != 0 {
		x, y = y, x
	}
	// Now y starts its web, and x's may reach further left.
	if !w.mayJoin(x, y) {
		return
	}
	first, offset := w.leftmost(x)
	aligned := w.strands[x]
	if w.strands[y].align > aligned.align {
		aligned = w.strands[y]
	}
	for {
		nextX, nextY := w.strands[x].right, w.strands[y].right
		w.absorb(x, y)
		if nextX == 0 {
			w.link(x, nextY)
		}
		if nextX == 0 || nextY == 0 {
			break
		}
		x, y = nextX, nextY
	}
	for s, phase := first, aligned.phase-uint8(offset); s != 0; s, phase = w.strands[s].right, phase+1 {
		w.strands[s].align, w.strands[s].phase = aligned.align, phase&aligned.align
	}
}

func (w *webs) mayJoin(x, y int32) bool {
	sx, sy := &w.strands[x], &w.strands[y]
	first, offset := w.leftmost(x)
	widthX, widthY := w.width(first), w.width(y)
	if first == y || (sx.phase^sy.phase)&sx.align&sy.align != 0 || offset+widthY > max(maxWebWidth, widthX, widthY) {
		return false
	}
	for ; x != 0 && y != 0; x, y = w.strands[x].right, w.strands[y].right {
		if w.overlap(x, y) {
			return false
		}
	}
	return true
}

// starts orders two lists of segments: p is in the one that starts first, as
// far on as is known not to pass q, which heads the other.
func (w *webs) starts(x, y int32) (head, p, q int32) {
	sx, sy := &w.strands[x], &w.strands[y]
	if sx.head == 0 || sy.head != 0 && w.segments[sy.head].from < w.segments[sx.head].from {
		sx, sy = sy, sx
	}
	if sx.finger != 0 && w.segments[sx.finger].from <= w.segments[sy.head].from {
		return sx.head, sx.finger, sy.head
	}
	return sx.head, sx.head, sy.head
}

// overlap reports whether two strands may hold different values at one point.
func (w *webs) overlap(x, y int32) bool {
	const free = 8 // steps that any comparison may take
	_, p, q := w.starts(x, y)
	for steps := 0; p != 0 && q != 0; steps++ {
		if steps > free {
			if w.effort--; w.effort < 0 {
				return true
			}
		}
		s, t := &w.segments[p], &w.segments[q]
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
func (w *webs) absorb(x, y int32) {
	head, p, q := w.starts(x, y)
	sx, sy := &w.strands[x], &w.strands[y]
	sx.head, sx.finger, sx.length, sy.parent = head, p, sx.length+sy.length, x
	if sx.hint == nowhere {
		sx.hint = sy.hint
	}
	sx.partner = cmp.Or(sx.partner, sy.partner)
	// p is the last segment merged so far; the rest of its list and q compete.
	for q != 0 {
		last := &w.segments[p]
		if last.next == 0 || w.segments[q].from < w.segments[last.next].from {
			last.next, q = q, last.next
		}
		if next := &w.segments[last.next]; next.from <= last.to {
			last.to, last.next = max(last.to, next.to), next.next
		} else {
			p = last.next
		}
	}
	for last := &w.segments[p]; last.next != 0 && w.segments[last.next].from <= last.to; {
		next := &w.segments[last.next]
		last.to, last.next = max(last.to, next.to), next.next
	}
	sx.finger = p
}
