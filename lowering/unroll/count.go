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
// With that comes the block whose test is known in every iteration and ends the last, or NoBlock.
func (u *Unroller) countTrips(l cfg.Loop) (trips int, counted ir.Block) {
	loops, c := u.graph.Loops(), &u.counter
	preheader, latch := edit.LoopEdges(u.graph, l)
	c.header, c.now = loops.Header(l), c.now[:0]
	for _, phi := range u.Phis(c.header) {
		if start, ok := u.Uint(u.Incoming(phi, preheader)); ok && len(c.now) < maxCounters {
			c.now = append(c.now, count{phi, start})
		}
	}
	tests, always := [2]ir.Block{c.header, latch}, [2]bool{true, true}
	for trips = 1; trips <= maxTrips+1 && (always[0] || always[1] || trips <= maxUnaskedTrips && u.mayDecideLater(tests)); trips++ {
		for i, b := range tests {
			leaves, known := u.leaves(l, b)
			switch always[i] = always[i] && known; {
			case leaves && always[i]:
				return trips, b
			case leaves:
				return trips, ir.NoBlock
			}
		}
		c.later = c.later[:0]
		for _, counter := range c.now {
			if bits, ok := u.evaluate(u.Incoming(counter.phi, latch), maxDepth); ok {
				c.later = append(c.later, count{counter.phi, bits})
			}
		}
		c.now, c.later = c.later, c.now
	}
	return 0, ir.NoBlock
}

// mayDecideLater reports whether a test is an && or ||, of which a counter may be one side.
func (u *Unroller) mayDecideLater(tests [2]ir.Block) bool {
	return len(u.counter.now) > 0 && slices.ContainsFunc(tests[:], func(b ir.Block) bool {
		end := u.Terminator(b)
		return u.Op(end) == ir.OpCondBr && u.Op(u.Arg(end, 0)) == ir.OpSelect
	})
}

// leaves reports whether b branches out of l in the current iteration, if that is known.
func (u *Unroller) leaves(l cfg.Loop, b ir.Block) (leaves, known bool) {
	end, loops := u.Terminator(b), u.graph.Loops()
	if u.Op(end) != ir.OpCondBr || loops.Contains(l, u.Targets(end)[0]) == loops.Contains(l, u.Targets(end)[1]) {
		return false, false
	}
	cond, ok := u.evaluate(u.Arg(end, 0), maxDepth)
	return ok && !loops.Contains(l, u.Targets(end)[1-cond]), ok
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
