package unroll

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/fold"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// counter runs the integer phis of a loop's header that start as constants.
type counter struct {
	header     ir.Block
	now, later []count
}

type count struct {
	phi  ir.Value
	bits uint64
}

const (
	maxCounters = 8
	// maxDepth bounds the expressions that are evaluated.
	maxDepth = 5
)

// countTrips returns how often l's header runs at most, or zero if that is not known or not few.
func (u *Unroller) countTrips(l cfg.Loop) int {
	loops, c := u.graph.Loops(), &u.counter
	preheader, latch := edit.LoopEdges(&u.graph, l)
	// A loop that another leads straight into waits, as its entry may be copied.
	if preheader == ir.NoBlock || loops.Left(preheader, loops.Header(l)) != cfg.NoLoop {
		return 0
	}
	c.header, c.now = loops.Header(l), c.now[:0]
	for _, phi := range u.Phis(c.header) {
		if start, ok := u.Uint(u.Incoming(phi, preheader)); ok && len(c.now) < maxCounters {
			c.now = append(c.now, count{phi, start})
		}
	}
	for trips := 1; trips <= maxTrips+1 && len(c.now) > 0; trips++ {
		if u.leaves(l, c.header) || u.leaves(l, latch) {
			return trips
		}
		c.later = c.later[:0]
		for _, counter := range c.now {
			if bits, ok := u.evaluate(u.Incoming(counter.phi, latch), maxDepth); ok {
				c.later = append(c.later, count{counter.phi, bits})
			}
		}
		c.now, c.later = c.later, c.now
	}
	return 0
}

// leaves reports whether b surely branches out of l in the current iteration.
func (u *Unroller) leaves(l cfg.Loop, b ir.Block) bool {
	end := u.Terminator(b)
	if u.Op(end) != ir.OpCondBr {
		return false
	}
	cond, ok := u.evaluate(u.Arg(end, 0), maxDepth)
	return ok && !u.graph.Loops().Contains(l, u.Targets(end)[1-cond])
}

func (u *Unroller) evaluate(v ir.Value, depth int) (uint64, bool) {
	in, args := u.Inst(v), u.Args(v)
	if i := slices.IndexFunc(u.counter.now, func(c count) bool { return c.phi == v }); i >= 0 {
		return u.counter.now[i].bits, true
	}
	if depth == 0 || len(args) == 0 || len(args) > 3 || !in.Type.IsInt() || in.Op == ir.OpPhi || !in.Op.IsPure() {
		return u.Uint(v)
	}
	var bits [3]uint64
	var known [3]bool
	for i, arg := range args {
		bits[i], known[i] = u.evaluate(arg, depth-1)
	}
	if in.Op == ir.OpSelect && known[1] != known[2] && in.Type == ir.I1 { // && or ||, which one side may decide
		other := 1 + slices.Index(known[1:], true)
		return bits[other], known[0] && bits[0] == uint64(2-other)
	}
	if slices.Contains(known[:len(args)], false) {
		return 0, false
	}
	return fold.Mode{}.Scalar(in, u.Type(args[0]), bits)
}

// followsCounter reports whether an index is made of a counter, and perhaps those of other loops.
func (u *Unroller) followsCounter(index ir.Value) bool {
	follows, ok := u.madeOfPhis(index, maxDepth)
	return follows && ok
}

func (u *Unroller) madeOfPhis(v ir.Value, depth int) (hasCounter, ok bool) {
	switch in := u.Inst(v); {
	case in.Op == ir.OpPhi:
		return in.Block == u.counter.header, u.graph.Loops().IsHeader(in.Block)
	case depth == 0 || !in.Op.IsPure() || len(u.Args(v)) == 0:
		return false, in.Op == ir.OpInt
	}
	for _, arg := range u.Args(v) {
		has, ok := u.madeOfPhis(arg, depth-1)
		if hasCounter = hasCounter || has; !ok {
			return false, false
		}
	}
	return hasCounter, true
}
