package regalloc

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// planner gives each web a home: the lowest registers that are free wherever
// its strands hold values. A web that fits nowhere is left to the walk.
type planner struct {
	// taken has a bit for each point and register. The words of all registers
	// for 64 points lie together, as a search goes across the registers.
	taken  []uint64
	stride int
	queue  []uint64 // sort keys, with a web's first strand in the low half
	top    reg      // the registers in use end here
}

func (a *Allocator) plan() {
	a.stride = int(a.limit)
	if a.bank == mir.SGPR {
		a.stride = int(vcc) + 2
	}
	a.taken = dense.Zeroed(a.taken, (int(a.points)/64+1)*a.stride)
	a.top = 0
	a.takeFences()
	a.followHints()
	if a.bank == mir.SGPR {
		a.shareVCC()
	}
	a.pack()
}

// takeFences marks the registers that pins and clobbers occupy.
func (a *Allocator) takeFences() {
	for i := range a.insts {
		in := &a.insts[i]
		if !in.is(isFenced) {
			continue
		}
		var read regSet
		written := a.clobbers[in.clobbers]
		if in.is(clobbersEarly) {
			read = written
		}
		for _, o := range a.operandsOf(in) {
			if o.is(isPinned) && o.is(isDef) {
				written.add(o.at, o.n)
			}
			if o.is(isPinned) && (o.is(isEarly) || !o.is(isDef)) {
				read.add(o.at, o.n)
			}
		}
		a.takeAt(in.readPoint(), read)
		a.takeAt(in.writePoint(), written)
	}
}

func (p *planner) takeAt(point int32, regs regSet) {
	for r := range regs.and(below(reg(p.stride))).all {
		p.taken[int(point/64)*p.stride+int(r)] |= 1 << (point % 64)
	}
}

// followHints puts webs where one of their values is pinned.
func (a *Allocator) followHints() {
	for s := range int32(len(a.strands)) {
		if st := &a.strands[s]; st.hint != nowhere && st.parent == 0 && st.home == nowhere && s != 0 {
			first, offset := a.leftmost(s)
			a.settleAt(first, st.hint-offset)
		}
	}
}

// shareVCC gives VCC to as many masks as it can, so the shortest first.
func (a *Allocator) shareVCC() {
	reset(&a.queue)
	for r := 1; r < len(a.values); r++ {
		if !a.values[r].is(likesVCC) {
			continue
		}
		s := a.find(int32(r))
		if st := &a.strands[s]; st.left == 0 && st.head != 0 && !st.likesVCC && int(a.width(s)) == a.f.Target.MaskRegs() {
			st.likesVCC = true
			a.queue = append(a.queue, uint64(st.length)<<32|uint64(s))
		}
	}
	slices.Sort(a.queue)
	for _, key := range a.queue {
		if s := int32(key); a.strands[s].home == nowhere {
			a.settleAt(s, vcc)
		}
	}
}

// pack places the remaining webs, the hardest first: the wide, then the long.
func (a *Allocator) pack() {
	const classes = 64
	class := func(s int32) int {
		length, width := int32(0), 0
		for ; s != 0; s = a.strands[s].right {
			length, width = length+a.strands[s].length, width+1
		}
		if width > 1 {
			return 31 - min(bits.Len32(uint32(length)), 31)
		}
		return 63 - bits.Len32(uint32(length))
	}
	var ends [classes + 1]int32
	reset(&a.queue)
	for s := int32(1); s < int32(len(a.strands)); s++ {
		if st := &a.strands[s]; st.parent == 0 && st.left == 0 && st.home == nowhere && st.head|st.right != 0 {
			c := class(s)
			ends[c+1]++
			a.queue = append(a.queue, uint64(c)<<32|uint64(s))
		}
	}
	for c := range classes {
		ends[c+1] += ends[c]
	}
	a.order = dense.Zeroed(a.order, len(a.queue))
	for _, key := range a.queue {
		a.order[ends[key>>32]] = int32(key)
		ends[key>>32]++
	}
	for _, s := range a.order {
		a.settle(s)
	}
}

// settle gives the web that starts with s the lowest registers that it fits.
func (a *Allocator) settle(s int32) {
	st := &a.strands[s]
	// Most registers are ruled out by the first word of the first segment.
	var mask uint64
	seg := &a.segments[st.head]
	if st.head != 0 {
		mask = wordMask(seg.from, seg.to, seg.from/64)
	}
	row := a.taken[int(seg.from/64)*a.stride:][:a.limit]
	for r := int(st.phase); r < len(row); r += int(st.align) + 1 {
		if row[r]&mask == 0 && a.settleAt(s, reg(r)) {
			return
		}
	}
}

// mayLive reports whether the web that starts with s may have its home at r.
func (a *Allocator) mayLive(s int32, r reg) bool {
	st, width := &a.strands[s], uint8(a.width(s))
	if r == vcc && a.bank == mir.SGPR {
		return width <= 2 && st.phase&1 == 0 && !a.reserved.hasAny(vcc, 2)
	}
	return r >= 0 && uint8(r)&st.align == st.phase && a.allowed.hasAll(r, width)
}

func (a *Allocator) settleAt(first int32, base reg) bool {
	if !a.mayLive(first, base) {
		return false
	}
	for s, r := first, base; s != 0; s, r = a.strands[s].right, r+1 {
		if !a.isVacant(s, r) {
			return false
		}
	}
	for s, r := first, base; s != 0; s, r = a.strands[s].right, r+1 {
		a.strands[s].home = r
		if r < a.limit {
			a.top = max(a.top, r+1)
		}
		for i := a.strands[s].head; i != 0; i = a.segments[i].next {
			seg := &a.segments[i]
			for word := seg.from / 64; word <= seg.to/64; word++ {
				a.taken[int(word)*a.stride+int(r)] |= wordMask(seg.from, seg.to, word)
			}
		}
	}
	return true
}

func (a *Allocator) isVacant(s int32, r reg) bool {
	for i := a.strands[s].head; i != 0; i = a.segments[i].next {
		seg := &a.segments[i]
		for word := seg.from / 64; word <= seg.to/64; word++ {
			if a.taken[int(word)*a.stride+int(r)]&wordMask(seg.from, seg.to, word) != 0 {
				return false
			}
		}
	}
	return true
}

// wordMask returns the bits of a word that stand for the points from..to.
func wordMask(from, to, word int32) uint64 {
	const ones = ^uint64(0)
	return ones << (max(from-64*word, 0) & 63) & (ones >> (max(64*word+63-to, 0) & 63))
}
