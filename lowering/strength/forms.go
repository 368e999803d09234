package strength

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// An operand is a value and the cast, if any, that brings it to the width of the form that it is in.
type operand struct {
	ir.Value
	cast ir.Op // OpSExt or OpZExt from 32 bits to 64, or OpTrunc the other way
}

// A variable of a form is the product of up to two invariants, and perhaps of the iteration's number.
type variable struct {
	x, y    operand
	perTrip bool
}

// maxDepth bounds the expressions that are looked into.
const maxDepth = 24

func (r *Reducer) term(v variable, factor int64) lattice.Linear {
	id, ok := r.ids[v]
	if !ok {
		id, r.variables = int32(len(r.variables)), append(r.variables, v)
		r.ids[v] = id
	}
	return lattice.LinearOf(lattice.Term{Variable: id, Factor: factor})
}

func (r *Reducer) inLoop(v ir.Value) bool {
	b := r.Inst(v).Block
	return b != ir.NoBlock && r.graph.Loops().Of(b) == r.loop
}

// bits returns the width of v if it is of a type that has forms, and otherwise zero.
func (r *Reducer) bits(v ir.Value) int {
	switch t := r.Type(v); {
	case t == ir.I32, t == ir.I64:
		return t.Bits()
	case t.IsPtr() && !t.IsVector() && (t.Space() == r.global || t.Space() == r.spaces.Constant || t.Space() == r.spaces.Local):
		return r.Module.ScalarBits(t) // generic and private addresses need their inbounds to fold offsets
	}
	return 0
}

// A demand is a node of the solver: an operand whose form is needed, and how much deeper to look.
type demand struct {
	operand
	depth int
}

// solveForms finds the forms of the members that depend on a phi, and of whatever those are made of.
func (r *Reducer) solveForms(members []ir.Value) {
	r.variables, r.demands, r.ids, r.nodes = r.variables[:0], r.demands[:0], map[variable]int32{}, map[operand]dataflow.Node{}
	for _, v := range members {
		if r.Op(v) == ir.OpPhi || slices.ContainsFunc(r.Args(v), func(arg ir.Value) bool { return r.states[arg].followsPhi && r.inLoop(arg) }) {
			r.states[v].followsPhi, r.nodes[operand{Value: v}] = true, dataflow.Node(len(r.demands))
			r.demands = append(r.demands, demand{operand{Value: v}, maxDepth})
		}
	}
	r.forms.Solve(dataflow.Problem[lattice.Linear]{Nodes: len(r.demands), Capacity: 2 * len(r.demands), Bottom: lattice.NoLinear(), Transfer: r.transfer})
}

// transfer takes an invariant that is no form of others for a variable.
func (r *Reducer) transfer(_ *dataflow.Solver[lattice.Linear], n dataflow.Node) lattice.Linear {
	x, form := r.demands[n], lattice.NotLinear()
	if x.depth > 0 {
		form = r.derive(x.operand, x.depth-1)
	}
	if form == lattice.NotLinear() && !r.inLoop(x.Value) {
		return r.term(variable{x: x.operand}, 1)
	}
	return form
}

// formOf returns x as a linear form over the loop's invariants.
func (r *Reducer) formOf(x operand, depth int) lattice.Linear {
	if n, ok := r.Int(x.Value); ok {
		if x.cast == ir.OpZExt {
			n = int64(uint32(n))
		}
		return lattice.Linear{Constant: n}
	}
	// A divergent invariant is taken apart only where it may hold a base for the scalar unit.
	if !r.inLoop(x.Value) && (r.bits(x.Value) == 32 && x.cast == 0 || x.cast == ir.OpTrunc || !r.isDivergent(x.Value)) {
		return r.term(variable{x: x}, 1)
	}
	n, ok := r.nodes[x]
	if !ok {
		n, r.demands = r.forms.AddNode(), append(r.demands, demand{x, depth})
		r.nodes[x] = n
	}
	return r.forms.Fact(n)
}

// distributes reports whether x's cast may be applied to the arguments of its arithmetic instead.
func (r *Reducer) distributes(x operand) bool {
	switch in := r.Inst(x.Value); {
	case in.Op == ir.OpOr:
		return in.Has(ir.Disjoint)
	case x.cast == ir.OpSExt:
		return in.Has(ir.NSW)
	case x.cast == ir.OpZExt:
		return in.Has(ir.NUW)
	}
	return true
}

func (r *Reducer) derive(x operand, depth int) lattice.Linear {
	in, args := *r.Inst(x.Value), r.Args(x.Value)
	arg := func(i int) lattice.Linear { return r.formOf(operand{args[i], x.cast}, depth) }
	switch {
	case r.bits(x.Value) == 0:
	case in.Op == ir.OpPhi && in.Block == r.graph.Loops().Header(r.loop):
		start := r.formOf(operand{r.Incoming(x.Value, r.preheader), x.cast}, depth)
		return start.Plus(1, r.multiply(r.stepOf(x, r.Incoming(x.Value, r.latch), depth), variable{perTrip: true}))
	case in.Op == ir.OpGEP:
		return arg(0).Plus(1, r.offsetOf(x.Value, depth))
	case in.Op == ir.OpSExt, in.Op == ir.OpZExt, in.Op == ir.OpTrunc:
		return r.deriveCast(x, depth)
	case !r.distributes(x):
	case in.Op == ir.OpAdd, in.Op == ir.OpOr:
		return arg(0).Plus(1, arg(1))
	case in.Op == ir.OpSub:
		return arg(0).Plus(-1, arg(1))
	case in.Op == ir.OpShl:
		if n, ok := r.Uint(args[1]); ok && n < uint64(in.Type.Bits()) {
			return lattice.Linear{}.Plus(1<<n, arg(0))
		}
	case in.Op != ir.OpMul:
	case r.Op(args[1]) == ir.OpInt:
		return lattice.Linear{}.Plus(arg(1).Constant, arg(0))
	case r.inLoop(args[0]) && !r.inLoop(args[1]):
		return r.multiply(arg(0), variable{x: operand{args[1], x.cast}})
	case r.inLoop(args[1]) && !r.inLoop(args[0]):
		return r.multiply(arg(1), variable{x: operand{args[0], x.cast}})
	}
	return lattice.NotLinear()
}

func (r *Reducer) deriveCast(x operand, depth int) lattice.Linear {
	in, from := *r.Inst(x.Value), r.Arg(x.Value, 0)
	switch {
	case r.bits(from) == 0:
	case x.cast == ir.OpTrunc: // of an extension
		return r.formOf(operand{Value: from}, depth)
	case x.cast == 0 && in.Op == ir.OpZExt && in.Has(ir.NonNeg) && !r.Inst(from).Has(ir.NUW):
		return r.formOf(operand{from, ir.OpSExt}, depth)
	case x.cast == 0:
		return r.formOf(operand{from, in.Op}, depth)
	}
	return lattice.NotLinear()
}

// offsetOf returns the bytes that a GEP adds.
func (r *Reducer) offsetOf(gep ir.Value, depth int) (sum lattice.Linear) {
	for step := range r.Module.Steps(&r.Pool, gep) {
		switch bytes, isConstant := step.Constant(&r.Pool); {
		case isConstant:
			sum = sum.Plus(1, lattice.Linear{Constant: bytes})
		case r.bits(step.Index) == 0:
			return lattice.NotLinear()
		default:
			cast := [...]ir.Op{ir.OpTrunc, 0, ir.OpSExt}[1+(r.bits(gep)-r.bits(step.Index))/32]
			sum = sum.Plus(int64(step.Bytes), r.formOf(operand{step.Index, cast}, depth))
		}
	}
	return sum
}

// stepOf returns by what invariant amount v exceeds the phi.
func (r *Reducer) stepOf(phi operand, v ir.Value, depth int) lattice.Linear {
	op, args := r.Op(v), r.Args(v)
	plus := func(rest ir.Value, factor int64, amount ir.Value) lattice.Linear {
		return r.stepOf(phi, rest, depth-1).Plus(factor, r.formOf(operand{amount, phi.cast}, depth))
	}
	switch {
	case v == phi.Value:
		return lattice.Linear{}
	case depth == 0 || !r.inLoop(v) || !r.distributes(operand{v, phi.cast}):
	case op == ir.OpGEP && !r.anyInLoop(args[1:]):
		return r.stepOf(phi, args[0], depth-1).Plus(1, r.offsetOf(v, depth))
	case (op == ir.OpAdd || op == ir.OpOr) && !r.inLoop(args[1]):
		return plus(args[0], 1, args[1])
	case op == ir.OpAdd && !r.inLoop(args[0]):
		return plus(args[1], 1, args[0])
	case op == ir.OpSub && !r.inLoop(args[1]):
		return plus(args[0], -1, args[1])
	}
	return lattice.NotLinear()
}

// multiply returns a form times one invariant, or times the iteration's number.
func (r *Reducer) multiply(form lattice.Linear, by variable) lattice.Linear {
	if !form.IsLinear() {
		return form
	}
	product := r.term(by, form.Constant)
	for _, t := range form.Terms() {
		switch v := r.variables[t.Variable]; {
		case by.perTrip:
			product = product.Plus(1, r.term(variable{v.x, v.y, true}, t.Factor))
		case v.x.Value == ir.None:
			product = product.Plus(1, r.term(variable{x: by.x, perTrip: v.perTrip}, t.Factor))
		case v.y.Value == ir.None:
			product = product.Plus(1, r.term(variable{v.x, by.x, v.perTrip}, t.Factor))
		default:
			return lattice.NotLinear()
		}
	}
	return product
}

// part returns the terms of a form whose variables are wanted.
func (r *Reducer) part(form lattice.Linear, wanted func(variable) bool) (part lattice.Linear) {
	for _, t := range form.Terms() {
		if wanted(r.variables[t.Variable]) {
			part = part.Plus(1, lattice.LinearOf(t))
		}
	}
	return part
}

func isPerTrip(v variable) bool { return v.perTrip }

// emit computes a form, with the iteration's number taken as one, as an integer of type t.
// If it has a pointer among its terms, the result is that pointer plus the rest.
func (r *Reducer) emit(form lattice.Linear, t ir.Type) ir.Value {
	base, sum := ir.None, r.Const(t, 0)
	for _, term := range form.Terms() {
		v, x := r.variables[term.Variable], r.Const(t, uint64(term.Factor))
		if r.Type(v.x.Value).IsPtr() {
			base = v.x.Value
			continue
		}
		for _, factor := range [...]operand{v.y, v.x} {
			if factor.Value != ir.None {
				x = r.Binary(ir.OpMul, r.resize(factor, t), x)
			}
		}
		sum = r.Binary(ir.OpAdd, sum, x)
	}
	if sum = r.Binary(ir.OpAdd, sum, r.Const(t, uint64(form.Constant))); base != ir.None {
		return r.PtrAdd(base, sum, 0)
	}
	return sum
}

func (r *Reducer) resize(x operand, t ir.Type) ir.Value {
	switch r.Type(x.Value) {
	case t:
		return x.Value
	case ir.I64:
		return r.Cast(ir.OpTrunc, x.Value, t)
	}
	return r.Cast(x.cast, x.Value, t)
}
