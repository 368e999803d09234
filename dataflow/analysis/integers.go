package analysis

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// IntegerFacts holds the known bits and ranges of integers and addresses. A
// fact holds where its value is defined, provided that the value is not poison.
// Nothing is known of a vector or of more than 64 bits, whose fact is lattice.AnyInt(64).
type IntegerFacts struct {
	sparse
	target Target
	solver dataflow.Solver[lattice.Int]
	args   []lattice.Int
	// empty lists the values that were given the bottom fact since solving last settled.
	empty []ir.Value
}

var integerPool = sync.Pool{New: func() any { return new(IntegerFacts) }}

// Integers analyses f, whose control flow may have any form.
func Integers(f *ir.Func, g *cfg.Graph, target Target) *IntegerFacts {
	a := integerPool.Get().(*IntegerFacts)
	a.target, a.onlyIntegers = target, true
	a.build(f, g, compared)
	a.solver.Solve(dataflow.Problem[lattice.Int]{
		Nodes: len(a.places), Bottom: lattice.NoInt(), Transfer: a.transfer, Widen: a.widen, Settled: a.admitPoison,
	})
	return a
}

// Release ends the use of a.
func (a *IntegerFacts) Release() {
	a.release()
	a.solver.Release()
	integerPool.Put(a)
}

// Of returns what is known of v.
func (a *IntegerFacts) Of(v ir.Value) lattice.Int { return a.orUnknown(v, a.read(v, a.node(v))) }

// At returns what is known of v where the instruction user is, which includes
// the tests that were passed on the way there.
func (a *IntegerFacts) At(v, user ir.Value) lattice.Int { return a.orUnknown(v, a.seen(v, user)) }

func (a *IntegerFacts) orUnknown(v ir.Value, x lattice.Int) lattice.Int {
	if x.IsEmpty() {
		return a.unknown(v)
	}
	return x
}

func compared(f *ir.Func, test ir.Value) (subjects [2]ir.Value) {
	if f.Op(test) == ir.OpICmp && widthOf(f, f.Arg(test, 0)) > 0 {
		copy(subjects[:], f.Args(test))
	}
	return subjects
}

// widthOf returns the width of v, or zero if it is not of a type with facts.
func widthOf(f *ir.Func, v ir.Value) int {
	t := f.Type(v)
	if t-ir.I1 < 64 {
		return int(t-ir.I1) + 1
	}
	return addressWidth(f, t)
}

func addressWidth(f *ir.Func, t ir.Type) int {
	if t.IsPtr() && !t.IsVector() {
		if width := f.Module.ScalarBits(t); width <= 64 {
			return width
		}
	}
	return 0
}

func (a *IntegerFacts) unknown(v ir.Value) lattice.Int {
	if width := widthOf(a.f, v); width > 0 {
		return lattice.AnyInt(width)
	}
	return lattice.AnyInt(64)
}

func (a *IntegerFacts) seen(v, user ir.Value) lattice.Int { return a.read(v, a.seenBy(v, user)) }

func (a *IntegerFacts) read(v ir.Value, n dataflow.Node) lattice.Int {
	if n != noNode {
		return a.solver.Fact(n)
	}
	in, width := a.f.Inst(v), widthOf(a.f, v)
	switch {
	case width == 0, in.Block != ir.NoBlock:
		return a.unknown(v)
	case in.Op == ir.OpInt, in.Op == ir.OpZero:
		return lattice.IntOf(width, in.Aux)
	}
	return a.evaluate(v, width) // the readers bound the depth of a constant
}

func (a *IntegerFacts) transfer(s *dataflow.Solver[lattice.Int], n dataflow.Node) lattice.Int {
	at := a.places[n]
	width := widthOf(a.f, at.value)
	if at.sigma != noSigma {
		return a.refine(s.Fact(a.refined(at)), at.value, a.sigmas[at.sigma].outcome)
	}
	x := a.evaluate(at.value, width)
	if x.IsEmpty() {
		a.empty = append(a.empty, at.value)
	}
	return x
}

// admitPoison makes unknown the values that are computed, but only ever as
// poison. Passes pack fields and lanes into one integer, and the bottom fact of
// one would say that the others are never computed either.
func (a *IntegerFacts) admitPoison(s *dataflow.Solver[lattice.Int]) {
	for _, v := range a.empty {
		if x := s.Fact(a.node(v)); x.IsEmpty() && a.isComputed(v) {
			s.Raise(a.node(v), a.unknown(v))
		}
	}
	a.empty = a.empty[:0]
}

// isComputed reports whether v, whose fact is bottom, has its operands all the same.
func (a *IntegerFacts) isComputed(v ir.Value) bool {
	args := a.f.Args(v)
	if a.f.Op(v) == ir.OpPhi {
		return slices.ContainsFunc(args, func(arg ir.Value) bool { return a.f.Op(arg) == ir.OpPoison })
	}
	return !slices.ContainsFunc(args, func(arg ir.Value) bool {
		x := a.seen(arg, v)
		return widthOf(a.f, arg) > 0 && x.IsEmpty()
	})
}

// refine narrows x, the fact of v, by the outcome of a comparison of v.
func (a *IntegerFacts) refine(x lattice.Int, v ir.Value, o outcome) lattice.Int {
	pred, other := a.f.Inst(o.test).Pred(), a.f.Arg(o.test, 1)
	if other == v {
		pred, other = pred.Swapped(), a.f.Arg(o.test, 0)
	}
	if !o.passed {
		pred = pred.Inverse()
	}
	return x.Refine(Relation(pred), widthOf(a.f, v), a.seen(other, o.test))
}

func (a *IntegerFacts) operand(v ir.Value, i int) lattice.Int { return a.seen(a.f.Arg(v, i), v) }

func (a *IntegerFacts) evaluate(v ir.Value, width int) lattice.Int {
	switch in := a.f.Inst(v); in.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem,
		ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpAnd, ir.OpOr, ir.OpXor:
		return a.operand(v, 0).Apply(operations[in.Op], promises(in.Flags), width, a.operand(v, 1))
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpBitcast:
		if from := widthOf(a.f, a.f.Arg(v, 0)); from > 0 {
			x := a.operand(v, 0)
			if in.Has(ir.NonNeg) {
				x = x.Refine(lattice.SGE, from, lattice.IntOf(from, 0))
			}
			return x.Resize(from, width, in.Op == ir.OpSExt)
		}
	case ir.OpICmp:
		if from := widthOf(a.f, a.f.Arg(v, 0)); from > 0 {
			return a.operand(v, 0).Compare(Relation(in.Pred()), from, a.operand(v, 1))
		}
	case ir.OpSelect:
		return a.arm(v, true).Join(a.arm(v, false))
	case ir.OpPhi:
		return a.phi(v)
	case ir.OpGEP:
		return a.address(v, width)
	case ir.OpParam, ir.OpGlobal, ir.OpAlloca, ir.OpLoad, ir.OpCall, ir.OpIntrinsic, ir.OpAddrSpaceCast:
		return a.given(v, width)
	}
	return lattice.AnyInt(width)
}

func (a *IntegerFacts) arm(sel ir.Value, taken bool) lattice.Int {
	test, v := a.f.Arg(sel, 0), a.f.Arg(sel, 2)
	if taken {
		v = a.f.Arg(sel, 1)
	}
	if subjects := compared(a.f, test); subjects[0] == v || subjects[1] == v {
		return a.refine(a.seen(v, sel), v, outcome{test, taken})
	}
	return a.seen(v, sel)
}

func (a *IntegerFacts) phi(v ir.Value) lattice.Int {
	var buffer [maxTests]outcome
	result := lattice.NoInt()
	for i, from := range a.f.Targets(v) {
		if arg := a.f.Arg(v, i); a.f.Op(arg) != ir.OpPoison && a.g.Reachable(from) {
			x := a.seen(arg, a.f.Terminator(from))
			for _, o := range a.edgeTests(arg, from, a.f.Inst(v).Block, &buffer) {
				x = a.refine(x, arg, o)
			}
			result = result.Join(x)
		}
	}
	return result
}

func (a *IntegerFacts) address(gep ir.Value, width int) lattice.Int {
	offset, flags := a.offset(gep, width), a.f.Inst(gep).Flags
	if flags&ir.NUSW != 0 && offset.NonNegative() {
		flags |= ir.NUW
	}
	return a.operand(gep, 0).Apply(lattice.Add, promises(flags&ir.NUW), width, offset)
}

// offset returns the fact of the number of bytes that a scalar GEP adds.
func (a *IntegerFacts) offset(gep ir.Value, width int) lattice.Int {
	m, in := a.f.Module, a.f.Inst(gep)
	flags, sum := in.Flags&ir.NUW, lattice.IntOf(width, 0)
	if in.Has(ir.NUSW) {
		flags |= ir.NSW
	}
	for step := range m.Steps(&a.f.Pool, gep) {
		term := lattice.IntOf(width, step.Bytes&ir.Mask(width))
		if step.Index != ir.None {
			from := widthOf(a.f, step.Index)
			if from == 0 {
				return lattice.AnyInt(width)
			}
			if index := a.seen(step.Index, gep).Resize(from, width, true); step.Bytes == 1 {
				term = index
			} else {
				term = index.Apply(lattice.Mul, promises(flags), width, term)
			}
		}
		if step.Arg > 1 {
			term = sum.Apply(lattice.Add, promises(flags), width, term)
		}
		sum = term
	}
	return sum
}

// given returns the fact of a value that is not plain arithmetic, from what the
// IR declares and the target guarantees.
func (a *IntegerFacts) given(v ir.Value, width int) lattice.Int {
	x, in := lattice.Aligned(width, a.alignment(v), ir.Mask(width)), a.f.Inst(v)
	if r, ok := a.f.Ranges[v]; ok && in.Type.IsInt() {
		x = x.Meet(inRange(r, width), width)
	}
	if in.Op == ir.OpLoad || in.Op == ir.OpCall {
		return x
	}
	first := len(a.args) // a constant among the arguments comes back here
	for _, arg := range a.f.Args(v) {
		fact := a.unknown(arg)
		if widthOf(a.f, arg) > 0 {
			fact = a.seen(arg, v)
		}
		if fact.IsEmpty() {
			a.args = a.args[:first]
			return fact
		}
		a.args = append(a.args, fact)
	}
	args := a.args[first:]
	a.args = a.args[:first]
	if y, ok := a.target.Integer(a.f, v, args); ok {
		x = x.Meet(y, width)
	} else if in.Op == ir.OpIntrinsic {
		x = x.Meet(intrinsicFact(in.Intrinsic(), args, width), width)
	}
	return x
}

func (a *IntegerFacts) alignment(v ir.Value) uint64 {
	switch in := a.f.Inst(v); {
	case in.Op == ir.OpAlloca:
		return in.Align()
	case in.Op == ir.OpGlobal:
		return a.f.GlobalOf(v).Align
	case in.Op == ir.OpParam && in.Type.IsPtr():
		align, _ := a.f.AttrsOf(int(in.Aux)).Get("align")
		return align.Int
	}
	return 1
}

func inRange(r ir.Range, width int) lattice.Int {
	mask := ir.Mask(width)
	lo, hi := r.Lo&mask, (r.Hi-1)&mask
	if lo <= hi {
		return lattice.Between(width, lo, hi)
	}
	return lattice.Between(width, lo, mask).Join(lattice.Between(width, 0, hi))
}

func intrinsicFact(id ir.Intrinsic, args []lattice.Int, width int) lattice.Int {
	switch id {
	case ir.SMin, ir.SMax, ir.UMin, ir.UMax:
		wins := Relation(id.Prefers().Swapped().Inverse())
		return args[0].Refine(wins, width, args[1]).Join(args[1].Refine(wins, width, args[0]))
	case ir.Abs:
		return lattice.Between(width, 0, max(uint64(max(args[0].Signed.Hi, 0)), -uint64(min(args[0].Signed.Lo, 0))))
	case ir.Ctpop:
		return lattice.Between(width, uint64(bits.OnesCount64(args[0].One)), uint64(bits.OnesCount64(^args[0].Zero)))
	case ir.Ctlz, ir.Cttz:
		if zeroIsPoison, _ := args[1].Constant(); zeroIsPoison == 0 {
			return lattice.Between(width, 0, uint64(width))
		}
		return lattice.Between(width, 0, uint64(width-1))
	case ir.USubSat:
		return lattice.Between(width, 0, args[0].Unsigned.Hi)
	case ir.Expect:
		return args[0]
	case ir.PtrMask:
		return args[0].Apply(lattice.And, 0, width, args[1])
	}
	return lattice.AnyInt(width)
}

// maxWidenings is how often a loop's phi may grow before nothing is known of it.
const maxWidenings = 5

// widen moves a growing bound of a loop's phi on to a number that the loop
// compares with, or else to the end of the signed or unsigned numbers.
func (a *IntegerFacts) widen(_ *dataflow.Solver[lattice.Int], n dataflow.Node, old, grown lattice.Int, times int) lattice.Int {
	at := a.places[n]
	if !a.closesCycle(at) {
		return grown
	}
	width := widthOf(a.f, at.value)
	all := lattice.AnyInt(width)
	if times >= maxWidenings {
		return all
	}
	stops, signedStops := append(make([]uint64, 0, 8), uint64(all.Signed.Hi)), append(make([]int64, 0, 8), 0)
	if limit, ok := a.loopLimit(at.value); ok {
		stops = append(stops, limit.Unsigned.Hi-1, limit.Unsigned.Hi, limit.Unsigned.Lo+1)
		signedStops = append(signedStops, limit.Signed.Hi-1, limit.Signed.Hi, limit.Signed.Lo+1)
	}
	// Bits above the lowest that has changed would follow it one by one.
	settled := ir.Mask(bits.TrailingZeros64(old.Zero ^ grown.Zero | (old.One ^ grown.One)))
	grown.Zero, grown.One = grown.Zero&settled, grown.One&settled
	grown.Unsigned = old.Unsigned.Widen(grown.Unsigned, stops...)
	grown.Signed = old.Signed.Widen(grown.Signed, signedStops...)
	return grown.Meet(all, width).Join(old)
}

// loopLimit returns the fact of what a phi, or its next value, is compared with.
func (a *IntegerFacts) loopLimit(phi ir.Value) (lattice.Int, bool) {
	other := func(v, test ir.Value) lattice.Int { return a.seen(a.f.Arg(test, 0)^a.f.Arg(test, 1)^v, test) }
	var buffer [maxTests]outcome
	header := a.f.Inst(phi).Block
	for i, from := range a.f.Targets(phi) {
		next := a.f.Arg(phi, i)
		if a.g.Rank(from) < a.g.Rank(header) || a.nodes[next] == noNode {
			continue
		}
		if tests := a.edgeTests(next, from, header, &buffer); len(tests) > 0 {
			return other(next, tests[0].test), true
		}
		if sigmas := a.sigmasOf(next); len(sigmas) > 0 {
			return other(next, a.sigmas[sigmas[0]].test), true
		}
	}
	if sigmas := a.sigmasOf(phi); len(sigmas) > 0 {
		return other(phi, a.sigmas[sigmas[0]].test), true
	}
	return lattice.Int{}, false
}
