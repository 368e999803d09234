package regalloc

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// planner gives each merge set the lowest registers that are free wherever
// its bundles hold values. A merge set that fits nowhere is left to the walk.
type planner struct {
	*code
	*mergeSets
	// taken has a bit for each point and register. The words of all registers
	// for 64 points lie together, as a search goes across the registers.
	taken    []uint64
	stride   int
	pairs    bool // heed the parity that dual issue asks for
	bestPlan []reg
	top      reg // the registers in use end here
	// clashes holds the word at which each register last turned a bundle away.
	// Long bundles tend to clash at the same one, which spares a search for it.
	clashes [maxRegs]int32
}

// plan tries one order of the merge sets after another, until one is good enough.
func (p *planner) plan() {
	p.stride = int(p.limit)
	if p.bank == mir.SGPR {
		p.stride = int(vcc) + 2
	}
	if p.planWithoutSaving() {
		return
	}
	best, enough := math.MaxInt, p.goodEnough()
	for i, order := range packingOrders {
		p.pairs = i == 0
		cost := p.planIn(order)
		if cost <= enough || int(p.peak) > p.allowed.count() {
			return
		}
		if cost < best {
			best, p.bestPlan = cost, p.bestPlan[:0]
			for s := range p.bundles {
				p.bestPlan = append(p.bestPlan, p.bundles[s].planned)
			}
		}
		p.forgetPlan()
	}
	if p.lowerLimit(best) {
		p.planIn(packingOrders[0])
		return
	}
	for s, planned := range p.bestPlan {
		p.bundles[s].planned = planned
	}
}

// planWithoutSaving plans a leaf function in the VGPRs that it need not preserve, if
// they will do. Each of the others would cost two accesses to scratch in every call.
func (p *planner) planWithoutSaving() bool {
	if p.bank != mir.VGPR || p.isKernel() || p.f.Frame.HasCalls {
		return false
	}
	all := p.allowed
	defer func() { p.allowed = all }()
	if p.allowed = all.and(callClobbers(isa.V0, p.limit)); int(p.peak) > p.allowed.count() {
		return false
	}
	if p.pairs = true; p.planIn(packingOrders[0]) <= int(p.limit) {
		return true
	}
	p.forgetPlan()
	return false
}

func (p *planner) forgetPlan() {
	for s := range p.bundles {
		p.bundles[s].planned = nowhere
	}
}

// goodEnough returns a number of registers that is not worth improving on.
func (p *planner) goodEnough() int {
	if peak := int(p.peak); p.bank == mir.VGPR {
		return min(peak+peak/16, p.f.Target.MostVGPRsLike(peak), int(p.limit))
	}
	return int(p.limit)
}

// lowerLimit lowers the limit, and reports that it did, if the best plan loses
// waves that the walk can keep with moves alone.
func (p *planner) lowerLimit(planned int) bool {
	if p.bank != mir.VGPR || p.f.Frame.HasCalls || p.laneBudget > 0 || planned > int(p.limit) {
		return false
	}
	most := p.f.Target.MostVGPRsLike(max(int(p.demand), p.pinnedAt.end()))
	if most >= planned {
		return false
	}
	p.limit = reg(most)
	p.allowed = below(p.limit).without(p.reserved)
	return true
}

// planIn returns the registers that the plan takes, plus one for each merge set left out.
func (p *planner) planIn(order packingOrder) int {
	p.taken = dense.Zeroed(p.taken, (int(p.points)/64+1)*p.stride)
	p.top = 0
	p.takeFixedRegs()
	p.followHints()
	if p.bank == mir.SGPR {
		p.shareVCC()
	}
	if unplaced := p.pack(order); unplaced > 0 {
		return int(p.limit) + unplaced
	}
	return int(p.top)
}

// takeFixedRegs marks the registers that pins and clobbers occupy.
func (p *planner) takeFixedRegs() {
	for i := range p.insts {
		in := &p.insts[i]
		if !in.is(hasFixedRegs) {
			continue
		}
		var read regSet
		written := p.clobbers[in.clobbers]
		if in.is(clobbersEarly) {
			read = written
		}
		for _, o := range p.operandsOf(in) {
			if o.is(isPinned) && o.is(isDef) {
				written.add(o.at, o.n)
			}
			if o.is(isPinned) && (o.is(isEarly) || !o.is(isDef)) {
				read.add(o.at, o.n)
			}
		}
		p.takeAt(in.readPoint(), read)
		p.takeAt(in.writePoint(), written)
	}
}

func (p *planner) takeAt(point int32, regs regSet) {
	for r := range regs.and(below(reg(p.stride))).all {
		p.taken[int(point/64)*p.stride+int(r)] |= 1 << (point % 64)
	}
}

// followHints puts merge sets where one of their values is pinned.
func (p *planner) followHints() {
	for s := range int32(len(p.bundles)) {
		if st := &p.bundles[s]; st.hint != nowhere && st.parent == 0 && st.planned == nowhere && s != 0 {
			first, offset := p.leftmost(s)
			p.assignAt(first, st.hint-offset)
		}
	}
}

// shareVCC gives VCC to as many masks as it can, so the shortest first.
func (p *planner) shareVCC() {
	reset(&p.queue)
	for r := 1; r < len(p.values); r++ {
		if !p.values[r].is(likesVCC) {
			continue
		}
		s := p.find(int32(r))
		if st := &p.bundles[s]; st.left == 0 && st.head != 0 && int(p.width(s)) == p.f.Target.MaskRegs() {
			p.queue = append(p.queue, uint64(st.length)<<32|uint64(s))
		}
	}
	slices.Sort(p.queue)
	for _, key := range p.queue {
		if s := int32(key); p.bundles[s].planned == nowhere {
			p.assignAt(s, vcc)
		}
	}
}

// A packingOrder sorts merge sets into classes, of which the lowest go first. Within
// a class they go in the order of their definitions.
type packingOrder func(width, length int32) int

const classes = 64

func shortness(length int32) int { return 31 - bits.Len32(uint32(length)) }

var packingOrders = [...]packingOrder{
	// Allocate tuples first, then long live ranges.
	func(width, length int32) int { return shortness(length) + 32*int(1/width) },
	// Allocate long live ranges first, whatever their width.
	func(width, length int32) int { return shortness(length / width) },
	// Allocate in the order of definition, which is optimal for an interval graph.
	func(_, _ int32) int { return 0 },
	// Allocate the widest tuples first.
	func(width, length int32) int { return 4*(16-int(min(width, 16))) + max(shortness(length)-23, 0)/3 },
}

// pack places the remaining merge sets, and returns how many fit nowhere.
func (p *planner) pack(order packingOrder) (unplaced int) {
	class := func(s int32) int {
		length, width := int32(0), int32(0)
		for ; s != 0; s = p.bundles[s].right {
			length, width = length+p.bundles[s].length, width+1
		}
		return order(width, length)
	}
	var ends [classes + 1]int32
	reset(&p.queue)
	for s := int32(1); s < int32(len(p.bundles)); s++ {
		if st := &p.bundles[s]; st.parent == 0 && st.left == 0 && st.planned == nowhere && st.head|st.right != 0 {
			c := class(s)
			ends[c+1]++
			p.queue = append(p.queue, uint64(c)<<32|uint64(s))
		}
	}
	for c := range classes {
		ends[c+1] += ends[c]
	}
	p.order = dense.Zeroed(p.order, len(p.queue))
	for _, key := range p.queue {
		p.order[ends[key>>32]] = int32(key)
		ends[key>>32]++
	}
	for _, s := range p.order {
		if !p.assignLowest(s) {
			unplaced++
		}
	}
	return unplaced
}

// assignLowest gives the merge set that starts with s the lowest registers that it fits.
func (p *planner) assignLowest(s int32) bool {
	st := &p.bundles[s]
	if partner := p.plannedReg(st.partner); p.pairs && partner != nowhere && st.right == 0 {
		// Take the parity that allows dual issue, unless that costs a register.
		if p.assignAmong(s, ^partner&1, 2, max(p.top, reg(min(p.peak, int32(p.limit))))) {
			return true
		}
	}
	return p.assignAmong(s, reg(st.phase), reg(st.align)+1, p.limit)
}

func (p *planner) assignAmong(s int32, first, step, end reg) bool {
	// Most registers are ruled out by the first word of the first segment.
	var mask uint64
	seg := &p.segments[p.bundles[s].head]
	if p.bundles[s].head != 0 {
		mask = wordMask(seg.from, seg.to, seg.from/64)
	}
	row := p.taken[int(seg.from/64)*p.stride:][:end]
	for r := int(first); r < len(row); r += int(step) {
		if row[r]&mask == 0 && p.assignAt(s, reg(r)) {
			return true
		}
	}
	return false
}

func (p *planner) assignAt(first int32, base reg) bool {
	if !p.mayStartAt(first, base) {
		return false
	}
	for s, r := first, base; s != 0; s, r = p.bundles[s].right, r+1 {
		if !p.isFree(s, r) {
			return false
		}
	}
	for s, r := first, base; s != 0; s, r = p.bundles[s].right, r+1 {
		p.bundles[s].planned = r
		if r < p.limit {
			p.top = max(p.top, r+1)
		}
		for i := p.bundles[s].head; i != 0; i = p.segments[i].next {
			seg := &p.segments[i]
			for word := seg.from / 64; word <= seg.to/64; word++ {
				p.taken[int(word)*p.stride+int(r)] |= wordMask(seg.from, seg.to, word)
			}
		}
	}
	return true
}

func (p *planner) isFree(s int32, r reg) bool {
	for i := p.bundles[s].head; i != 0; i = p.segments[i].next {
		seg := &p.segments[i]
		if word := p.clashes[r]; seg.from/64 < word && word < seg.to/64 && p.taken[int(word)*p.stride+int(r)] != 0 {
			return false
		}
		for word := seg.from / 64; word <= seg.to/64; word++ {
			if p.taken[int(word)*p.stride+int(r)]&wordMask(seg.from, seg.to, word) != 0 {
				p.clashes[r] = word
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
