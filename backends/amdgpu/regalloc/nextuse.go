package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// nextUses tells how soon values are needed. Most functions never ask.
type nextUses struct {
	*code
	now       int32 // the first point whose uses are still to come
	usePoints dense.Lists[int32]
	hasUses   bool
}

const (
	loopExit    = 1 << 20 // what leaving a loop adds to a distance
	maxDistance = 1 << 24
)

func (n *nextUses) listUses() {
	n.hasUses = true
	n.usePoints.Reset(len(n.values))
	n.forUses(func(r mir.Reg, _ int32) { n.usePoints.Count(int(r)) })
	n.usePoints.Allocate()
	n.forUses(func(r mir.Reg, point int32) { n.usePoints.Add(int(r), point) })
}

func (n *nextUses) forUses(visit func(r mir.Reg, point int32)) {
	for b := range int32(len(n.blocks)) {
		insts := n.instsOf(&n.blocks[b])
		for i := range insts {
			for _, o := range n.usesOf(&insts[i]) {
				for _, m := range n.membersOf(&o) {
					visit(m.value, insts[i].point)
				}
			}
		}
		for _, s := range n.f.Blocks[b].Succs {
			n.forArguments(b, s, func(_ *phi, r mir.Reg) { visit(r, n.blocks[b].end) })
		}
	}
}

// nextUse returns how many points lie between now and the next use of r.
func (n *nextUses) nextUse(r mir.Reg) int32 {
	if !n.hasUses {
		n.listUses()
	}
	v, uses := &n.values[r], n.usePoints.Of(int(r))
	for int(v.cursor) < len(uses) && uses[v.cursor] < n.now {
		v.cursor++
	}
	past, future, exits := uses[:v.cursor], uses[v.cursor:], int32(0)
	for l := n.blocks[n.current].loop; l >= 0 && exits < maxDistance; l = n.blocks[l].outer {
		start, end := n.blocks[l].start, n.blocks[n.blocks[l].latch].end
		if len(future) > 0 && future[0] <= end {
			break
		}
		if len(past) > 0 && past[len(past)-1] >= start && v.first < start {
			again, _ := slices.BinarySearch(past, start)
			return min(exits+end-n.now+past[again]-start, maxDistance)
		}
		exits += loopExit
	}
	if len(future) == 0 {
		return maxDistance
	}
	return min(exits+future[0]-n.now, maxDistance)
}

// distance is nextUse, stretched for values that are cheap to give up.
func (n *nextUses) distance(r mir.Reg) int32 {
	d := n.nextUse(r) + 1
	switch v := &n.values[r]; {
	case v.is(isConstant):
		return 8 * d
	case v.is(isSpilled):
		return 2 * d
	}
	return d
}

// farthest returns the value in those registers that is best given up.
func (w *walker) farthest(among regSet) (best candidate) {
	for r := range among.and(w.occupied).all {
		if d := w.distance(w.holder[r]); d > best.distance {
			best = candidate{w.holder[r], d}
		}
	}
	return best
}
