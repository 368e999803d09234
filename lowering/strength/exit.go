package strength

import "github.com/wavec-dev/wavec/internal/ir"

// testNextValue makes the loop's exit test read its counter after the step, as in linear function test
// replacement. The two values then share a register, and the back edge needs no copy:
//
//	next = i + 1; exit if i == n      next = i + 1; exit if next == n + 1
func (r *Reducer) testNextValue() bool {
	branch := r.Terminator(r.latch)
	if r.Op(branch) != ir.OpCondBr || r.Op(r.Arg(branch, 0)) != ir.OpICmp {
		return false
	}
	test := r.Arg(branch, 0)
	pred, counter, bound := r.Inst(test).Pred(), r.Arg(test, 0), r.Arg(test, 1)
	if !r.isInvariant(bound) {
		counter, bound = bound, counter
	}
	if pred != ir.EQ && pred != ir.NE || !r.isInvariant(bound) || r.Op(counter) != ir.OpPhi || r.Inst(counter).Block != r.graph.Loops().Header(r.loop) {
		return false
	}
	next := r.Incoming(counter, r.latch)
	if r.Op(next) != ir.OpAdd || r.Arg(next, 0) != counter || r.Op(r.Arg(next, 1)) != ir.OpInt {
		return false
	}
	r.Pos, r.Inst(next).Flags = r.Inst(test).Pos, 0 // the last step may wrap
	r.emitAt(r.preheader, r.Terminator(r.preheader), func() { bound = r.add(bound, r.Arg(next, 1)) })
	r.emitAt(r.latch, branch, func() { r.SetArg(branch, 0, r.Compare(pred, next, bound)) })
	return true
}

// isInvariant also knows of the loops within this one.
func (r *Reducer) isInvariant(v ir.Value) bool {
	b := r.Inst(v).Block
	return b == ir.NoBlock || !r.graph.Loops().Contains(r.loop, b)
}
