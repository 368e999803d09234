package regalloc

import (
	"cmp"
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
	taken                 []uint64
	stride                int
	cost                  int  // of the plan, as planIn gives it
	loopsFirst            bool // sets that are live in a loop go before all others
	keepsLimit, isLowered bool // see Allocator.KeepsLimit
	pairs                 bool // heed the parity that dual issue asks for
	top                   reg  // the registers in use end here
	// clashes holds the word at which each register last turned a bundle away.
	// Long bundles tend to clash at the same one, which spares a search for it.
	clashes [maxRegs]int32
	// clash is where the last merge set was turned away. The next registers are often taken there too.
	clash probe

	packables []packable // code.order has their indexes, by their starts
	sorter    dense.Lists[int32]
}

// A probe asks about some points of a merge set. For one that starts at register r, they are in taken[at+r].
type probe struct {
	at   int
	mask uint64
}

// plan packs the merge sets.
func (p *planner) plan() {
	if p.stride, p.isLowered, p.cost = int(p.limit), false, 0; p.bank == mir.SGPR {
		p.stride = int(vcc) + 2
	}
	p.listPackables()
	if !p.planWithoutSaving() {
		p.cost = p.planBest()
	}
}

// saveWaves lowers the limit if the plan costs waves that the values themselves
// do not, and then leaves sets outside loops to the walk.
func (p *planner) saveWaves() {
	limit := p.limit
	if !p.lowerLimit(p.cost) {
		return
	}
	if p.forgetPlan(); p.planBest() >= int(p.limit)+3*loopPenalty {
		p.setLimit(limit, false)
		p.forgetPlan()
		p.planBest()
	}
}

func (p *planner) setLimit(limit reg, isLowered bool) {
	p.limit, p.isLowered, p.allowed = limit, isLowered, below(limit).without(p.reserved)
}

// planBest tries one order after another until one is good enough, and returns the least cost.
func (p *planner) planBest() int {
	best, least, enough := 0, math.MaxInt, p.goodEnough()
	for i := range packingOrders {
		cost := p.planIn(i, least)
		if cost <= enough || int(p.peak) > p.allowed.count() {
			return cost
		}
		if cost < least {
			if best, least = i, cost; i == len(packingOrders)-1 {
				return cost
			}
		}
		p.forgetPlan()
	}
	return p.planIn(best, math.MaxInt)
}

// longestHole returns the register, among some, that the plan leaves free for longest from a point on.
func (p *planner) longestHole(among regSet, point int32) reg {
	const farEnough = 8 // words
	best, longest := among.first(), int32(-1)
	for r := range among.and(below(reg(p.stride))).all {
		end := point
		for word := point / 64; word < point/64+farEnough && end/64 == word && int(word)*p.stride < len(p.taken); word++ {
			end = 64*word + int32(bits.TrailingZeros64(p.taken[int(word)*p.stride+int(r)]>>(end%64)<<(end%64)))
		}
		if end > longest {
			best, longest = r, end
		}
	}
	return best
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
	if p.planIn(0, math.MaxInt) <= int(p.limit) {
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

// lowerLimit reports whether it did.
func (p *planner) lowerLimit(planned int) bool {
	t := p.f.Target
	if p.bank != mir.VGPR || p.keepsLimit || p.f.Frame.HasCalls || p.laneBudget > 0 || planned <= t.MostVGPRsLike(int(p.peak)) {
		return false
	}
	most := t.MostVGPRsLike(max(p.demand(), p.pinnedAt.end()))
	if most >= min(planned, int(p.limit)) {
		return false
	}
	p.setLimit(reg(most), true)
	return true
}

// demand returns the most registers in use at once, with the copies that coalescing left.
func (p *planner) demand() int {
	var pressure, most int32
	changes := p.pressureChanges(p.points)
	defer dense.Recycle(&changes)
	for _, change := range changes {
		pressure += change
		most = max(most, pressure)
	}
	return int(most)
}

// planIn returns the registers that the plan takes, or the limit plus a penalty for each merge set left out.
// It may give up once that reaches bound.
func (p *planner) planIn(order, bound int) int {
	p.pairs, p.loopsFirst = order == 0, p.isLowered || order > 0
	p.taken = dense.Zeroed(p.taken, (int(p.points)/64+2)*p.stride) // a probe may look past its row
	p.top = 0
	p.takeFixedRegs()
	p.followHints()
	if p.bank == mir.SGPR {
		p.shareVCC()
	} else if p.limit > isa.BankSize {
		p.placeScales()
	}
	if unplaced := p.pack(packingOrders[order], bound); unplaced > 0 {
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

// placeScales gives the lowest registers to the values that would otherwise be swapped into them.
func (p *planner) placeScales() {
	for r := 1; r < len(p.values); r++ {
		if p.values[r].is(likesFirstBank) {
			if first, _ := p.leftmost(p.find(int32(r))); p.bundles[first].planned == nowhere {
				p.assignLowest(first)
			}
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
// a class they go in the order of their starts, which is optimal for an interval graph.
type packingOrder func(width, length, longest int32) int

func shortness(length int32) int { return 31 - bits.Len32(uint32(length)) }

func narrowness(width int32) int { return int(maxSetWidth - min(width, maxSetWidth)) }

var packingOrders = [...]packingOrder{
	// Allocate tuples first, then long live ranges.
	func(width, length, _ int32) int { return shortness(length) + 32*int(1/width) },
	// Allocate what outlasts the longest loop's body first, then the widest tuples.
	func(width, length, longest int32) int {
		return narrowness(width) + 32*int(min(longest*width/(length+1), 1))
	},
	// Allocate the widest tuples first, and among single values the long.
	func(width, length, _ int32) int { return narrowness(width) + shortness(length)*int(1/width) },
	// Allocate long live ranges first, whatever their width.
	func(width, length, _ int32) int { return shortness(length / width) },
	// Allocate in the order of the code.
	func(_, _, _ int32) int { return 0 },
}

// A packable is a merge set, with what the orders ask about it.
type packable struct {
	first, start, length, width int32
	class                       uint8
}

// listPackables sorts the merge sets by their starts.
func (p *planner) listPackables() {
	p.packables = dense.Emptied(p.packables, len(p.bundles))
	for first := int32(1); first < int32(len(p.bundles)); first++ {
		if b := &p.bundles[first]; b.parent != 0 || b.left != 0 || b.head|b.right == 0 {
			continue
		}
		set := packable{first: first, start: p.points}
		for s := first; s != 0; s = p.bundles[s].right {
			if set.length, set.width = set.length+p.bundles[s].length, set.width+1; p.bundles[s].head != 0 {
				set.start = min(set.start, p.segments[p.bundles[s].head].from)
			}
		}
		p.packables = append(p.packables, set)
	}
	p.sorter.Reset(int(p.points) + 1)
	for i := range p.packables {
		p.sorter.Count(int(p.packables[i].start))
	}
	p.sorter.Allocate()
	for i := range p.packables {
		p.sorter.Add(int(p.packables[i].start), int32(i))
	}
	p.order = append(p.order[:0], p.sorter.All()...)
}

// pack places the remaining merge sets, and returns the penalties of those that fit nowhere.
func (p *planner) pack(order packingOrder, bound int) (unplaced int) {
	longest := int32(0)
	for b := range p.blocks {
		if latch := p.blocks[b].latch; latch >= 0 {
			longest = max(longest, p.blocks[latch].end-p.blocks[b].start)
		}
	}
	longest = cmp.Or(longest, p.points) * 7 / 8
	const classes = 64
	p.sorter.Reset(2 * classes)
	for i := range p.packables {
		set := &p.packables[i]
		if set.class = uint8(order(set.width, set.length, longest)); p.loopsFirst && !p.isInLoop(set.first) {
			set.class += classes
		}
		p.sorter.Count(int(set.class))
	}
	p.sorter.Allocate()
	for _, i := range p.order {
		p.sorter.Add(int(p.packables[i].class), p.packables[i].first)
	}
	for _, s := range p.sorter.All() {
		if p.bundles[s].planned == nowhere && !p.assignLowest(s) {
			unplaced += p.penalty(s)
		}
		if int(p.top) >= bound || unplaced > 0 && int(p.limit)+unplaced >= bound {
			break
		}
	}
	return unplaced
}

const loopPenalty = 1 << 10

// penalty estimates the moves that the walk needs for a set without a plan.
func (p *planner) penalty(s int32) int {
	if width := int(p.width(s)); p.isInLoop(s) {
		return loopPenalty * width * width
	}
	return int(p.width(s))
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
	p.clash = probe{}
	for r := int(first); r < len(row); r += int(step) {
		if row[r]&mask == 0 && p.taken[p.clash.at+r]&p.clash.mask == 0 && p.assignAt(s, reg(r)) {
			return true
		}
	}
	return false
}

func (p *planner) assignAt(first int32, base reg) bool {
	for s, r := first, base; s != 0; s, r = p.bundles[s].right, r+1 {
		if r < 0 || int(r) >= p.stride {
			return false
		}
		if word, mask := p.firstClash(s, r); mask != 0 {
			p.clash = probe{int(word)*p.stride + int(r-base), mask}
			return false
		}
	}
	if !p.mayStartAt(first, base) {
		return false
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

// firstClash returns points of bundle s, in one word, at some of which register r is taken. If it is free there are none.
func (p *planner) firstClash(s int32, r reg) (word int32, mask uint64) {
	for i := p.bundles[s].head; i != 0; i = p.segments[i].next {
		seg := &p.segments[i]
		if word := p.clashes[r]; seg.from/64 < word && word < seg.to/64 && p.taken[int(word)*p.stride+int(r)] != 0 {
			return word, ^uint64(0)
		}
		for word := seg.from / 64; word <= seg.to/64; word++ {
			if taken := p.taken[int(word)*p.stride+int(r)]; taken != 0 && taken&wordMask(seg.from, seg.to, word) != 0 {
				p.clashes[r] = word
				return word, wordMask(seg.from, seg.to, word)
			}
		}
	}
	return 0, 0
}

// wordMask returns the bits of a word that stand for the points from..to.
func wordMask(from, to, word int32) uint64 {
	const ones = ^uint64(0)
	return ones << (max(from-64*word, 0) & 63) & (ones >> (max(64*word+63-to, 0) & 63))
}
