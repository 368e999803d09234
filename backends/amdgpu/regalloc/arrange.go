package regalloc

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

// arranger handles an instruction whose operands are not where they can stay.
// It picks a window of registers for each, and then makes one parallel move
// that gathers the sources and saves whatever was in the way.
type arranger struct {
	*walker
	// The registers of the windows so far. No source may be in an early one.
	read, written, early regSet
	wanted               [maxRegs]mir.Reg // in each register that is read
	pending              []int16
	unplaced             []placement
	// compact packs the windows tightly, whatever that costs.
	compact bool
}

var (
	errTooWide = errors.New("an instruction needs more registers than the processor has")
	errPins    = errors.New("an instruction has two values pinned to one register")
)

func (a *arranger) arrange(in *inst) error {
	for a.compact = false; ; a.compact = true {
		err := a.chooseWindows(in)
		if err == nil {
			a.gather(in)
			return nil
		}
		if errors.Is(err, errPins) || a.compact && !a.grow() {
			return err
		}
	}
}

func (a *arranger) chooseWindows(in *inst) error {
	a.read, a.written, a.early = regSet{}, a.clobbers[in.clobbers], regSet{}
	if in.is(clobbersEarly) {
		a.early = a.written
	}
	operands := a.operandsOf(in)
	reset(&a.pending)
	for i := range operands {
		switch o := &operands[i]; {
		case o.is(isUnused) || o.is(isDef) && o.tie >= 0:
		case !o.is(isPinned):
			a.pending = append(a.pending, int16(i))
		case a.contradicts(o, o.at):
			return errPins
		default:
			a.claim(in, o, o.at)
		}
	}
	if len(a.pending) > 1 {
		slices.SortStableFunc(a.pending, func(x, y int16) int { return cmp.Compare(a.rank(&operands[x]), a.rank(&operands[y])) })
	}
	for _, i := range a.pending {
		at := a.bestWindow(in, &operands[i])
		if at == nowhere {
			return errTooWide
		}
		a.claim(in, &operands[i], at)
	}
	return nil
}

// rank orders the operands: sources that can stay, other sources, then
// destinations; and among equals the widest first.
func (a *arranger) rank(o *operand) int {
	class := 1
	switch {
	case a.compact:
	case o.is(isDef):
		class = 2
	case o.tie < 0 && a.inPlace(o) != nowhere:
		class = 0
	}
	return class<<8 - int(o.n)
}

// contradicts reports whether a source's window already has other contents.
func (a *arranger) contradicts(o *operand, at reg) bool {
	for i, m := range a.membersOf(o) {
		r := at + reg(i)
		if wanted := a.wanted[r]; !o.is(isDef) && a.read.has(r) && wanted != m.value && wanted != mir.NoReg && m.value != mir.NoReg {
			return true
		}
	}
	return false
}

// roles tells whether o's window is written, and whether it is written early.
func (a *arranger) roles(in *inst, o *operand) (written, early bool) {
	if o.tie >= 0 {
		return true, a.operandsOf(in)[o.tie].is(isEarly)
	}
	return o.is(isDef), o.is(isEarly)
}

func (a *arranger) claim(in *inst, o *operand, at reg) {
	o.at = at
	if o.tie >= 0 {
		a.operandsOf(in)[o.tie].at = at
	}
	if written, early := a.roles(in, o); written {
		a.written.add(at, o.n)
		if early {
			a.early.add(at, o.n)
		}
	}
	if o.is(isDef) {
		return
	}
	for i, m := range a.membersOf(o) {
		if r := at + reg(i); !a.read.has(r) || m.value != mir.NoReg {
			a.wanted[r] = m.value
			a.read.put(r)
		}
	}
}

// The costs of a window. Distances to next uses break ties.
const (
	moveCost   = 1 << 32
	impossible = math.MaxInt64
)

// cost counts the moves that fill a window, and the values that it displaces.
func (a *arranger) cost(in *inst, o *operand, at reg) (moves, displaced int64, ok bool) {
	written, early := a.roles(in, o)
	if written && a.written.hasAny(at, o.n) || early && a.read.hasAny(at, o.n) ||
		!o.is(isDef) && (a.early.hasAny(at, o.n) || a.contradicts(o, at)) {
		return 0, 0, false
	}
	for i, m := range a.membersOf(o) {
		r := at + reg(i)
		content := a.holder[r]
		if a.read.has(r) && a.wanted[r] != mir.NoReg {
			content = a.wanted[r]
		}
		filled := !o.is(isDef) && m.value != mir.NoReg && m.value != content
		if filled {
			moves++
		}
		if (filled || written) && a.survives(content, in) && (content == a.holder[r] || a.values[content].reg == nowhere) {
			displaced++
		}
	}
	return moves, displaced, true
}

func (a *arranger) bestWindow(in *inst, o *operand) reg {
	if !a.compact {
		if at := a.easyWindow(in, o); at != nowhere {
			return at
		}
	}
	best, lowest := nowhere, int64(impossible)
	for at := reg(0); at+reg(o.n) <= a.limit; at += a.alignment(o.n) {
		moves, displaced, ok := a.cost(in, o, at)
		if !ok || !a.allowed.hasAll(at, o.n) {
			continue
		}
		if a.compact {
			return at
		}
		cost := (moves + 2*displaced) * moveCost
		if displaced > 0 && cost-moveCost < lowest {
			cost -= int64(a.nearestIn(in, at, o.n))
		}
		if cost < lowest {
			best, lowest = at, cost
		}
		if cost == 0 {
			break
		}
	}
	if best != nowhere {
		a.replan(o.site, best)
	}
	return best
}

// nearestIn returns the least distance of a value that survives in a window.
func (a *arranger) nearestIn(in *inst, at reg, n uint8) int32 {
	nearest := int32(math.MaxInt32)
	for _, v := range a.holder[at:][:n] {
		if a.survives(v, in) {
			nearest = min(nearest, a.distance(v))
		}
	}
	return nearest
}

// easyWindow tries the windows that need no search.
func (a *arranger) easyWindow(in *inst, o *operand) reg {
	suits := func(at reg) bool {
		if at == nowhere {
			return false
		}
		_, displaced, ok := a.cost(in, o, at)
		return ok && displaced == 0
	}
	planned := a.plannedReg(o.site)
	if o.n > 1 && a.onlyStraysIn(in, o, planned) && (o.is(isDef) || a.inPlace(o) == nowhere) {
		return planned
	}
	if o.is(isDef) {
		if suits(planned) {
			return planned
		}
		return a.replanInFree(in, o)
	}
	if at := a.inPlace(o); (o.tie < 0 || at == planned || !suits(planned)) && suits(at) {
		return at
	}
	if suits(planned) && (o.n == 1 || a.isInUse(a.find(o.site)) || !a.anyResident(o)) {
		return planned
	}
	if !a.anyResident(o) {
		return a.replanInFree(in, o)
	}
	return nowhere
}

// onlyStraysIn reports whether a tuple can have its planned window by displacing
// single values that the plan does not put there. Moving the tuple instead would
// upset the plan for all that follow.
func (a *arranger) onlyStraysIn(in *inst, o *operand, at reg) bool {
	if at == nowhere {
		return false
	}
	for i, m := range a.membersOf(o) {
		r := at + reg(i)
		if v := a.holder[r]; v != m.value && a.survives(v, in) && a.plannedReg(int32(v)) == r && a.isTuple(a.bundleOf(v)) {
			return false
		}
	}
	_, _, ok := a.cost(in, o, at)
	return ok
}

func (a *arranger) anyResident(o *operand) bool {
	for _, m := range a.membersOf(o) {
		if a.values[m.value].reg != nowhere {
			return true
		}
	}
	return false
}

// replanInFree moves o's merge set to registers that are all free, and returns o's place there.
func (a *arranger) replanInFree(in *inst, o *operand) reg {
	first, offset := a.leftmost(a.find(o.site))
	free := a.free().without(a.written).without(a.early)
	if o.is(isDef) && !o.is(isEarly) {
		for r := range a.read.and(a.allowed).without(a.written).all {
			if a.holder[r] == a.wanted[r] && !a.survives(a.wanted[r], in) {
				free.put(r)
			} else if a.survives(a.wanted[r], in) {
				free.remove(r)
			}
		}
	} else {
		free = free.without(a.read)
	}
	if first == 0 {
		return nowhere
	}
	width, st := uint8(a.width(first)), &a.bundles[first]
	if at := a.plan.longestHole(free, in.point); width == 1 && at != nowhere && a.bank == mir.VGPR {
		a.replan(first, at)
		return at
	}
	for r := range free.all {
		if uint8(r)&st.align == st.phase && free.hasAll(r, width) {
			a.replan(first, r)
			return r + offset
		}
	}
	return nowhere
}

// gather makes the parallel move that the chosen windows call for.
func (a *arranger) gather(in *inst) {
	a.touched = a.touched.or(a.read)
	var filled regSet
	for r := range a.read.all {
		if v := a.wanted[r]; v != a.holder[r] && v != mir.NoReg {
			a.moveTo(r, v)
			filled.put(r)
		} else {
			a.values[v].flags |= isRead
		}
	}
	a.releaseDying(in)
	reset(&a.unplaced)
	for r := range filled.or(a.written).and(a.occupied).all {
		a.unplaced = append(a.unplaced, placement{a.holder[r], r})
		a.release(a.holder[r])
	}
	// A value with no other place stays where it was gathered.
	for r := range a.read.without(a.written).all {
		if v := a.wanted[r]; a.survives(v, in) && a.values[v].reg == nowhere {
			a.assign(v, r)
		}
	}
	if len(a.unplaced) > 1 {
		slices.SortStableFunc(a.unplaced, func(x, y placement) int { return cmp.Compare(a.distance(x.value), a.distance(y.value)) })
	}
	for _, p := range a.unplaced {
		if a.values[p.value].reg == nowhere {
			a.relocate(p)
		}
	}
	a.flushMoves()
}

// relocate moves a displaced value to a free register, or gives up the value
// that is needed last.
func (a *arranger) relocate(p placement) {
	if a.values[p.value].is(isConstant) {
		return
	}
	usable := a.allowed.without(a.read).without(a.written)
	free := usable.without(a.occupied)
	to := a.plannedReg(int32(p.value))
	if to == nowhere || !free.has(to) {
		to = a.plan.longestHole(free, a.now)
	}
	if to == nowhere {
		for _, moved := range a.unplaced {
			if r := a.values[moved.value].reg; r != nowhere {
				usable.remove(r)
			}
		}
		victim := a.farthest(usable)
		if victim.distance/2 <= a.distance(p.value) {
			a.evict(p.value)
			return
		}
		to = a.values[victim.value].reg
		a.evict(victim.value)
	}
	a.parallel = append(a.parallel, step{reg: to, src: a.physical(p.reg, 1)})
	a.assign(p.value, to)
}
