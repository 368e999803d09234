package regalloc

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// planner gives each web a home: the lowest registers that are free wherever
// its strands hold values. A web that fits nowhere is left to the walk.
type planner struct {
	// taken has a bit for each point and register. The words of all registers
	// for 64 points lie together, as a search goes across the registers.
	taken     []uint64
	stride    int
	queue     []uint64 // sort keys, with a web's first strand in the low half
	pairs     bool     // partners are heeded
	bestHomes []reg
	top       reg // the registers in use end here
	// clashes holds the word at which each register last turned a strand away.
	// Long strands tend to clash at the same one, which spares a search for it.
	clashes [maxRegs]int32
}

// plan tries one order of the webs after another, until one is good enough.
func (a *Allocator) plan() {
	a.stride = int(a.limit)
	if a.bank == mir.SGPR {
		a.stride = int(vcc) + 2
	}
	if a.planWithoutSaving() {
		return
	}
	best, enough := math.MaxInt, a.goodEnough()
	for i, order := range packingOrders {
		a.pairs = i == 0
		cost := a.planIn(order)
		if cost <= enough || int(a.peak) > a.allowed.count() {
			return
		}
		if cost < best {
			best, a.bestHomes = cost, a.bestHomes[:0]
			for s := range a.strands {
				a.bestHomes = append(a.bestHomes, a.strands[s].home)
			}
		}
		a.forgetHomes()
	}
	if a.tighten(best) {
		a.planIn(packingOrders[0])
		return
	}
	for s, home := range a.bestHomes {
		a.strands[s].home = home
	}
}

// planWithoutSaving plans a leaf function in the VGPRs that it need not preserve, if
// they will do. Each of the others would cost two accesses to scratch in every call.
func (a *Allocator) planWithoutSaving() bool {
	if a.bank != mir.VGPR || a.isKernel() || a.f.Frame.HasCalls {
		return false
	}
	all := a.allowed
	defer func() { a.allowed = all }()
	if a.allowed = all.and(callClobbers(isa.V0, a.limit)); int(a.peak) > a.allowed.count() {
		return false
	}
	if a.pairs = true; a.planIn(packingOrders[0]) <= int(a.limit) {
		return true
	}
	a.forgetHomes()
	return false
}

func (a *Allocator) forgetHomes() {
	for s := range a.strands {
		a.strands[s].home = nowhere
	}
}

// goodEnough returns a number of registers that is not worth improving on.
func (a *Allocator) goodEnough() int {
	if peak := int(a.peak); a.bank == mir.VGPR {
		return min(peak+peak/16, a.f.Target.MostVGPRsLike(peak), int(a.limit))
	}
	return int(a.limit)
}

// tighten lowers the limit, and reports that it did, if the best plan loses
// waves that the walk can keep with moves alone.
func (a *Allocator) tighten(planned int) bool {
	if a.bank != mir.VGPR || a.f.Frame.HasCalls || a.LaneVGPRs > 0 || planned > int(a.limit) {
		return false
	}
	most := a.f.Target.MostVGPRsLike(max(int(a.demand), a.pinnedAt.end()))
	if most >= planned {
		return false
	}
	a.limit = reg(most)
	a.allowed = below(a.limit).without(a.reserved)
	return true
}

// planIn returns the registers that the plan takes, plus one for each web left out.
func (a *Allocator) planIn(order packingOrder) int {
	a.taken = dense.Zeroed(a.taken, (int(a.points)/64+1)*a.stride)
	a.top = 0
	a.takeFences()
	a.followHints()
	if a.bank == mir.SGPR {
		a.shareVCC()
	}
	if homeless := a.pack(order); homeless > 0 {
		return int(a.limit) + homeless
	}
	return int(a.top)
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
		if st := &a.strands[s]; st.left == 0 && st.head != 0 && int(a.width(s)) == a.f.Target.MaskRegs() {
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

// A packingOrder sorts webs into classes, of which the lowest go first. Within
// a class they go in the order of their definitions.
type packingOrder func(width, length int32) int

const classes = 64

func shortness(length int32) int { return 31 - bits.Len32(uint32(length)) }

var packingOrders = [...]packingOrder{
	// The wide, and among those the long.
	func(width, length int32) int { return shortness(length) + 32*int(1/width) },
	// The long, whatever their width.
	func(width, length int32) int { return shortness(length / width) },
	// As they come, which is the best for single intervals.
	func(_, _ int32) int { return 0 },
	// The widest.
	func(width, length int32) int { return 4*(16-int(min(width, 16))) + max(shortness(length)-23, 0)/3 },
}

// pack places the remaining webs, and returns how many fit nowhere.
func (a *Allocator) pack(order packingOrder) (homeless int) {
	class := func(s int32) int {
		length, width := int32(0), int32(0)
		for ; s != 0; s = a.strands[s].right {
			length, width = length+a.strands[s].length, width+1
		}
		return order(width, length)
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
		if !a.settle(s) {
			homeless++
		}
	}
	return homeless
}

// settle gives the web that starts with s the lowest registers that it fits.
func (a *Allocator) settle(s int32) bool {
	st := &a.strands[s]
	if partner := a.homeOf(st.partner); a.pairs && partner != nowhere && st.right == 0 {
		// The other parity is worth having, but not a register more.
		if a.settleAmong(s, ^partner&1, 2, max(a.top, reg(min(a.peak, int32(a.limit))))) {
			return true
		}
	}
	return a.settleAmong(s, reg(st.phase), reg(st.align)+1, a.limit)
}

func (a *Allocator) settleAmong(s int32, first, step, end reg) bool {
	// Most registers are ruled out by the first word of the first segment.
	var mask uint64
	seg := &a.segments[a.strands[s].head]
	if a.strands[s].head != 0 {
		mask = wordMask(seg.from, seg.to, seg.from/64)
	}
	row := a.taken[int(seg.from/64)*a.stride:][:end]
	for r := int(first); r < len(row); r += int(step) {
		if row[r]&mask == 0 && a.settleAt(s, reg(r)) {
			return true
		}
	}
	return false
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
		if word := a.clashes[r]; seg.from/64 < word && word < seg.to/64 && a.taken[int(word)*a.stride+int(r)] != 0 {
			return false
		}
		for word := seg.from / 64; word <= seg.to/64; word++ {
			if a.taken[int(word)*a.stride+int(r)]&wordMask(seg.from, seg.to, word) != 0 {
				a.clashes[r] = word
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
