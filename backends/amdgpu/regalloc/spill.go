package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A spiller lowers the pressure on VGPRs to the budget before they are allocated,
// so that the plan can be complete and the scheduler can issue the reloads early.
// That is the decoupled allocation of Hack, Grund and Goos (2006).
//
// It sends whole merge sets to memory, phis included, so a tuple keeps its shape and
// a loop's accumulator its slot. The cheapest go first: by Chaitin's ratio of
// accesses, weighted by loop depth, to the excess pressure that the set spans. Then,
// wherever there is room again, a value stays in its register from one use to the next.
type spiller struct {
	*code
	*mergeSets
	limit    int32
	pressure dense.Profile // by point

	candidates []spillCandidate
	setOf      []int32 // by bundle: its index in candidates, plus one
	// needed lists, by bundle that starts a set, the points at which an instruction needs one of its registers.
	needed      dense.Lists[int32]
	definitions []mir.Inst
	// isKept is indexed like code.members: that use needs no reload.
	isKept []bool
	// isStored is indexed by value: some use reads its slot.
	isStored []bool
}

// A spillCandidate is a merge set.
type spillCandidate struct {
	cost       float64
	benefit    float64
	offset     int   // of its slots in the frame
	first      int32 // bundle
	from, to   int32 // points that enclose its use of its slots
	definition int32 // if it is one value that can be rematerialised: its index in definitions, plus one
	isInAGPRs  bool  // its slots are, and offset counts from the first
	isSpilled  bool
	isBarred   bool
}

// CanSpill reports whether f is for Fits and Spill: a kernel with no calls or inline assembly.
func CanSpill(f *mir.Func) bool {
	return f.Frame.Base.Kind == mir.Absent && len(f.Groups) == 0 && !changesExec(f)
}

// Fits reports whether f's VGPRs can be allocated with no spill, and few moves in
// loops for want of room. If so, Vector must come next, as it takes over the plan.
func (a *Allocator) Fits(f *mir.Func) bool {
	const fewStrays = 4
	if a.analyse(f, mir.VGPR); a.planner.demand() <= a.allowed.count() {
		a.planner.plan()
		a.isPlanned = a.planner.cost < int(a.limit)+fewStrays*loopPenalty
	}
	if !a.isPlanned {
		a.recycle()
	}
	return a.isPlanned
}

// Spill adds the code that keeps f's pressure on VGPRs slack below its budget.
// It reports false if the function is too large for that.
func (a *Allocator) Spill(f *mir.Func, slack int) bool {
	defer a.recycle()
	if a.analyse(f, mir.VGPR); a.live.hasMemoryResidents {
		return false
	}
	s := spiller{code: &a.code, mergeSets: &a.sets, limit: int32(a.allowed.count() - slack)}
	s.findCandidates()
	s.findRematerialisable()
	s.choose()
	s.keepBetweenUses()
	(&spillWriter{spiller: &s}).run()
	s.pressure.Recycle()
	s.needed.Recycle()
	dense.Recycle(&s.candidates)
	dense.Recycle(&s.setOf)
	return true
}

// changesExec reports whether some code runs for other lanes than its block's.
func changesExec(f *mir.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b mir.Block) bool {
		for i := range b.Insts {
			if in := &b.Insts[i]; f.Flags(in)&isa.WritesExec != 0 || in.Dst[0].Kind == mir.Physical && in.Dst[0].At == isa.Exec {
				return true
			}
		}
		return false
	})
}

// frequency estimates how often a block runs.
func (c *code) frequency(block int32) float64 {
	return float64(int64(1) << (4 * min(c.f.Blocks[block].Depth, 8)))
}

func (s *spiller) candidateOf(r mir.Reg) *spillCandidate {
	if i := s.setOf[s.bundleOf(r)]; r != mir.NoReg && i > 0 {
		return &s.candidates[i-1]
	}
	return nil
}

func (s *spiller) isSpilled(r mir.Reg) bool {
	c := s.candidateOf(r)
	return c != nil && c.isSpilled
}

// eachSegment visits the segments of the merge set that starts with bundle first.
func (ms *mergeSets) eachSegment(first int32, visit func(from, to int32)) {
	for b := first; b != 0; b = ms.bundles[b].right {
		for i := ms.bundles[b].head; i != 0; i = ms.segments[i].next {
			visit(ms.segments[i].from, ms.segments[i].to)
		}
	}
}

func (s *spiller) findCandidates() {
	s.setOf = dense.Zeroed(s.setOf, len(s.bundles))
	changes := s.pressureChanges(s.points)
	for first := int32(1); first < int32(len(s.bundles)); first++ {
		if b := &s.bundles[first]; b.parent != 0 || b.left != 0 || b.head|b.right == 0 {
			continue
		}
		c := spillCandidate{first: first, from: s.points}
		s.eachSegment(first, func(from, to int32) { c.from, c.to = min(c.from, from), max(c.to, to) })
		s.candidates = append(dense.Roomy(s.candidates), c)
		for b := first; b != 0; b = s.bundles[b].right {
			s.setOf[b] = int32(len(s.candidates))
		}
	}
	copy(s.pressure.Reset(len(changes)), changes)
	s.needed.Reset(len(s.bundles))
	for _, m := range s.members {
		if c := s.candidateOf(m.value); c != nil {
			s.needed.Count(int(c.first))
		}
	}
	s.needed.Allocate()
	for b := range int32(len(s.blocks)) {
		s.countAccesses(b)
	}
	s.weighExcess(changes)
	dense.Recycle(&changes)
}

// countAccesses adds the loads and stores that block b would need to each set's cost.
func (s *spiller) countAccesses(b int32) {
	for _, in := range s.instsOf(&s.blocks[b]) {
		for _, o := range s.operandsOf(&in) {
			point := in.readPoint()
			if o.is(isDef) {
				point = in.writePoint()
			}
			for _, m := range s.membersOf(&o) {
				if c := s.candidateOf(m.value); c != nil {
					s.needed.Add(int(c.first), point)
					c.cost += s.frequency(b) / float64(min(o.n, widestAccess))
				}
			}
		}
	}
	for _, p := range s.phisOf(&s.blocks[b]) {
		for edge, pred := range s.f.Blocks[b].Preds {
			arg := s.resolve(p.args[edge])
			if arg == mir.NoReg || s.bundleOf(arg) == s.bundleOf(p.dst) {
				continue
			}
			for _, c := range [...]*spillCandidate{s.candidateOf(p.dst), s.candidateOf(arg)} {
				if end := s.blocks[pred].end; c != nil {
					c.cost, c.from, c.to = c.cost+s.frequency(pred)/widestAccess, min(c.from, end), max(c.to, end)
					c.isBarred = c.isBarred || len(s.f.Blocks[pred].Succs) > 1 // the slot may be live on the other edge
				}
			}
		}
	}
}

// weighExcess gives each set the weight of the points in its live ranges that have too many values.
func (s *spiller) weighExcess(changes []int32) {
	before, pressure := make([]float64, s.points+1), int32(0)
	for b := range int32(len(s.blocks)) {
		for p := s.blocks[b].start; p <= s.blocks[b].end; p++ {
			if before[p+1], pressure = before[p], pressure+changes[p]; pressure > s.limit {
				before[p+1] += s.frequency(b) * float64(pressure-s.limit)
			}
		}
	}
	for i := range s.candidates {
		c := &s.candidates[i]
		s.eachSegment(c.first, func(from, to int32) { c.benefit += before[to+1] - before[from] })
		for _, p := range s.needed.Of(int(c.first)) {
			c.benefit -= before[p+1] - before[p]
		}
	}
}

func (s *spiller) choose() {
	var order, chosen []*spillCandidate
	for i := range s.candidates {
		if c := &s.candidates[i]; c.benefit > 0 && !c.isBarred {
			order = append(order, c)
		}
	}
	slices.SortStableFunc(order, func(x, y *spillCandidate) int { return cmp.Compare(x.cost/x.benefit, y.cost/y.benefit) })
	for _, c := range order {
		if s.spansExcess(c) {
			s.move(c, true)
			chosen = append(chosen, c)
		}
	}
	// Later choices may have made an earlier one needless. The dearest come back first.
	slices.SortStableFunc(chosen, func(x, y *spillCandidate) int {
		return cmp.Compare(y.cost/float64(s.width(y.first)), x.cost/float64(s.width(x.first)))
	})
	for _, c := range chosen {
		if s.move(c, false); s.spansExcess(c) {
			s.move(c, true)
		}
	}
}

func (s *spiller) spansExcess(c *spillCandidate) (spans bool) {
	s.eachSegment(c.first, func(from, to int32) { spans = spans || s.pressure.Max(int(from)+1, int(to)) > s.limit })
	return spans
}

// move sends a set to memory or back.
func (s *spiller) move(c *spillCandidate, toMemory bool) {
	change := int32(1)
	if c.isSpilled = toMemory; toMemory {
		change = -1
	}
	s.eachSegment(c.first, func(from, to int32) { s.pressure.Add(int(from), int(to)+1, change) })
	for _, p := range s.needed.Of(int(c.first)) {
		s.pressure.Add(int(p), int(p)+1, -change)
	}
}

// A gap lies before a source operand, back to where the block last named its spilled members.
type gap struct {
	from, to int32
	depth    int32
	members  []int32 // indexes in code.members
}

// keepBetweenUses saves the reloads after the gaps that there is room for.
func (s *spiller) keepBetweenUses() {
	s.isKept, s.isStored = make([]bool, len(s.members)), make([]bool, len(s.values))
	gaps := s.findGaps()
	slices.SortStableFunc(gaps, func(x, y gap) int {
		return cmp.Or(cmp.Compare(y.depth, x.depth), cmp.Compare(x.to-x.from, y.to-y.from))
	})
	for _, g := range gaps {
		if n := int32(len(g.members)); s.pressure.Max(int(g.from)+1, int(g.to))+n <= s.limit {
			s.pressure.Add(min(int(g.from)+1, int(g.to)), int(g.to), n)
			for _, m := range g.members {
				s.isKept[m] = true
			}
		}
	}
	for i := range s.insts {
		for _, o := range s.usesOf(&s.insts[i]) {
			for j, m := range s.membersOf(&o) {
				s.isStored[m.value] = s.isStored[m.value] || !s.isKept[int(o.members)+j]
			}
		}
	}
	for _, p := range s.phis {
		for _, arg := range p.args {
			s.isStored[s.resolve(arg)] = true
		}
	}
}

func (s *spiller) findGaps() (gaps []gap) {
	named := slices.Repeat([]int32{-1}, len(s.values))
	for b := range s.blocks {
		for _, in := range s.instsOf(&s.blocks[b]) {
			for _, o := range s.operandsOf(&in) {
				g := gap{from: in.readPoint(), to: in.readPoint(), depth: s.f.Blocks[b].Depth}
				for j, m := range s.membersOf(&o) {
					if o.is(isDef) {
						named[m.value] = in.writePoint()
						continue
					}
					if last := named[m.value]; last >= s.blocks[b].start && s.isSpilled(m.value) {
						g.from, g.members = min(g.from, last), append(g.members, o.members+int32(j))
					}
					named[m.value] = in.readPoint()
				}
				if len(g.members) > 0 {
					gaps = append(gaps, g)
				}
			}
		}
	}
	return gaps
}
