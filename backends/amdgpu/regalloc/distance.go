package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// horizon tells how soon values are needed. Most functions never ask.
type horizon struct {
	usePoints dense.Lists[int32]
	hasUses   bool
}

const (
	loopExit    = 1 << 20 // what leaving a loop adds to a distance
	maxDistance = 1 << 24
)

func (a *Allocator) listUses() {
	a.hasUses = true
	a.usePoints.Reset(len(a.values))
	a.forUses(func(r mir.Reg, _ int32) { a.usePoints.Count(int(r)) })
	a.usePoints.Allocate()
	a.forUses(func(r mir.Reg, point int32) { a.usePoints.Add(int(r), point) })
}

func (a *Allocator) forUses(visit func(r mir.Reg, point int32)) {
	for b := range int32(len(a.blocks)) {
		insts := a.instsOf(&a.blocks[b])
		for i := range insts {
			for _, o := range a.usesOf(&insts[i]) {
				for _, m := range a.membersOf(&o) {
					visit(m.value, insts[i].point)
				}
			}
		}
		for _, s := range a.f.Blocks[b].Succs {
			a.forArguments(b, s, func(_ *phi, r mir.Reg) { visit(r, a.blocks[b].end) })
		}
	}
}

// nextUse returns how many points lie between now and the next use of r.
func (a *Allocator) nextUse(r mir.Reg) int32 {
	if !a.hasUses {
		a.listUses()
	}
	v, uses := &a.values[r], a.usePoints.Of(int(r))
	for int(v.cursor) < len(uses) && uses[v.cursor] < a.now {
		v.cursor++
	}
	past, future, exits := uses[:v.cursor], uses[v.cursor:], int32(0)
	for l := a.blocks[a.current].loop; l >= 0 && exits < maxDistance; l = a.blocks[l].outer {
		start, end := a.blocks[l].start, a.blocks[a.blocks[l].latch].end
		if len(future) > 0 && future[0] <= end {
			break
		}
		if len(past) > 0 && past[len(past)-1] >= start && v.first < start {
			again, _ := slices.BinarySearch(past, start)
			return min(exits+end-a.now+past[again]-start, maxDistance)
		}
		exits += loopExit
	}
	if len(future) == 0 {
		return maxDistance
	}
	return min(exits+future[0]-a.now, maxDistance)
}

// distance is nextUse, stretched for values that are cheap to give up.
func (a *Allocator) distance(r mir.Reg) int32 {
	d := a.nextUse(r) + 1
	switch v := &a.values[r]; {
	case v.is(isConstant):
		return 8 * d
	case v.is(isSpilled):
		return 2 * d
	}
	return d
}

// farthest returns the value in those registers that is best given up.
func (a *Allocator) farthest(among regSet) (best candidate) {
	for r := range among.and(a.occupied).all {
		if d := a.distance(a.holder[r]); d > best.distance {
			best = candidate{a.holder[r], d}
		}
	}
	return best
}
