package globalopt

import (
	"slices"
	"sort"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/fold"
)

// A fact is a number or null, an address in a global, or less than that. Of a block, any
// but the zero fact says that it may run.
type fact struct {
	kind   kind
	global *ir.Global
	bits   uint64 // the number, or the offset
}

type kind uint8

const (
	never kind = iota
	exact
	inside // the global, at any offset
	anything
)

var unknown = fact{kind: anything}

// Join returns a fact that covers both.
func (x fact) Join(y fact) fact {
	switch {
	case x.kind == never:
		return y
	case x == y || y.kind == never:
		return x
	case x.global == y.global && x.global != nil:
		return fact{kind: inside, global: x.global}
	}
	return unknown
}

type variable struct {
	// node is unknown once the fields say nothing.
	node    dataflow.Node
	fields  []field
	isMixed bool // some access is not of one field
	isRead  bool
	escapes bool
}

type field struct {
	offset, end uint64
	t           ir.Type
	node        dataflow.Node
	isRead      bool
}

const (
	maxFields = 64
	maxOffset = 1 << 24
)

func (x *variable) find(address fact, t ir.Type) *field {
	for i := range x.fields {
		if f := &x.fields[i]; address.kind == exact && f.offset == address.bits && f.t == t {
			return f
		}
	}
	return nil
}

// A body is a function that names a variable. It has a node for each block, and then for each value.
type body struct {
	*ir.Func
	graph         *cfg.Graph
	first, values dataflow.Node
}

type analysis struct {
	solver    dataflow.Solver[fact]
	variables map[*ir.Global]*variable
	bodies    []body
	end       dataflow.Node // of the bodies' nodes
}

// analyse returns nil if there is nothing to analyse.
func analyse(m *ir.Module) *analysis {
	if !slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return isCandidate(m, g) }) {
		return nil
	}
	a := &analysis{variables: map[*ir.Global]*variable{}}
	for _, g := range m.Globals {
		if isCandidate(m, g) {
			a.variables[g] = &variable{node: a.end}
			a.end++
		}
	}
	for v := range m.Inits.Addresses() {
		delete(a.variables, m.Globals[m.Inits.Inst(v).Aux])
	}
	for _, f := range m.Funcs() {
		for v := range f.Addresses() {
			if a.variables[f.GlobalOf(v)] != nil {
				b := body{f, cfg.New(f), a.end, a.end + dataflow.Node(len(f.Blocks))}
				a.bodies, a.end = append(a.bodies, b), b.values+dataflow.Node(f.NumValues())
				break
			}
		}
	}
	a.solver.Solve(dataflow.Problem[fact]{Nodes: int(a.end), Transfer: a.transfer, Settled: a.admitUndefined})
	return a
}

func (a *analysis) transfer(_ *dataflow.Solver[fact], n dataflow.Node) fact {
	i := sort.Search(len(a.bodies), func(i int) bool { return a.bodies[i].first > n }) - 1
	if i < 0 || n >= a.end {
		return fact{}
	}
	b := a.bodies[i]
	if n >= b.values {
		if v := ir.Value(n - b.values); a.isReached(b, v) {
			return a.evaluate(b, v)
		}
	} else if to := ir.Block(n - b.first); to == ir.Entry || slices.ContainsFunc(b.graph.Preds(to), func(from ir.Block) bool { return a.takes(b, from, to) }) {
		return unknown
	}
	return fact{}
}

// admitUndefined gives up on the loads of fields that nothing has stored to.
func (a *analysis) admitUndefined(s *dataflow.Solver[fact]) {
	for _, b := range a.bodies {
		for v := range b.Instructions {
			if n := b.values + dataflow.Node(v); b.Op(v) == ir.OpLoad && a.isReached(b, v) && s.Fact(n).kind == never {
				s.Raise(n, unknown)
			}
		}
	}
}

func (a *analysis) runs(b body, block ir.Block) bool {
	return a.solver.Fact(b.first+dataflow.Node(block)).kind != never
}

func (a *analysis) isReached(b body, v ir.Value) bool {
	return b.Inst(v).Block != ir.NoBlock && a.runs(b, b.Inst(v).Block)
}

// takes reports whether control may pass along an edge.
func (a *analysis) takes(b body, from, to ir.Block) bool {
	if end := b.Terminator(from); !a.runs(b, from) {
		return false
	} else if b.Op(end) == ir.OpCondBr {
		test := a.factOf(b, b.Arg(end, 0))
		return test.kind > exact || test.kind == exact && b.Targets(end)[1-test.bits] == to
	}
	return true
}

func (a *analysis) variableAt(address fact) *variable { return a.variables[address.global] }

func (a *analysis) factOf(b body, v ir.Value) fact {
	switch in := b.Inst(v); {
	case in.Block != ir.NoBlock:
		return a.solver.Fact(b.values + dataflow.Node(v))
	case in.Op == ir.OpGlobal:
		return fact{kind: exact, global: b.GlobalOf(v)}
	case (in.Op == ir.OpInt || in.Op == ir.OpFloat) && fold.IsNumber(in.Type), in.Op == ir.OpZero && in.Type.IsPtr() && !in.Type.IsVector():
		return fact{kind: exact, bits: in.Aux}
	case len(b.Args(v)) > 0:
		return a.evaluate(b, v) // the readers bound the depth of a constant
	}
	return unknown
}

func (a *analysis) evaluate(b body, v ir.Value) (result fact) {
	in, args := b.Inst(v), b.Args(v)
	switch {
	case in.Op == ir.OpLoad && alias.IsPlain(in):
		return a.load(b, a.factOf(b, args[0]), in.Type)
	case alias.IsPlain(in):
		a.store(b, a.factOf(b, args[0]), args[1])
		return unknown
	case in.Op == ir.OpPhi || in.Op == ir.OpSelect:
		return a.merge(b, v)
	}
	facts := make([]fact, 0, 4)
	for _, arg := range args {
		facts = append(facts, a.factOf(b, arg))
	}
	if in.Op.IsPure() && slices.Contains(facts, fact{}) {
		return fact{}
	}
	if result = a.compute(b, v, facts); in.Op != ir.OpICmp {
		for _, x := range facts {
			a.flow(x, result)
		}
	}
	return result
}

// compute returns the result of an operation, from the facts of its arguments.
func (a *analysis) compute(b body, v ir.Value, facts []fact) fact {
	in, args := b.Inst(v), b.Args(v)
	if in.Type.IsVector() || !in.Op.IsPure() || len(args) == 0 {
		return unknown
	}
	switch x, y := facts[0], facts[len(facts)-1]; {
	case x.global != nil && in.Op == ir.OpGEP:
		if offset, ok := alias.Offset(b.Func, v); ok && x.kind == exact && x.bits+uint64(offset) < maxOffset {
			return fact{exact, x.global, x.bits + uint64(offset)}
		}
		return fact{kind: inside, global: x.global}
	case x.global != nil && in.Op == ir.OpAddrSpaceCast:
		if space := in.Type.Space(); space == x.global.Space || space == 0 {
			return x
		}
	case len(args) <= 2 && isNumber(x) && isNumber(y):
		from := b.Type(args[0])
		if in.Op == ir.OpICmp && from.IsPtr() { // both are null
			from = ir.I64
		}
		if bits, ok := fold.ModeOf(b.Func).Scalar(in, from, [3]uint64{x.bits, y.bits}); ok {
			return fact{kind: exact, bits: bits}
		}
	}
	return unknown
}

func isNumber(x fact) bool { return x.kind == exact && x.global == nil }

// merge joins the arguments that a phi or a select may take.
func (a *analysis) merge(b body, v ir.Value) (result fact) {
	each := func(visit func(fact)) {
		for i, arg := range b.Args(v) {
			if b.Op(v) == ir.OpPhi && a.takes(b, b.Targets(v)[i], b.Inst(v).Block) || b.Op(v) == ir.OpSelect && a.selects(b, v, i) {
				visit(a.factOf(b, arg))
			}
		}
	}
	each(func(x fact) { result = result.Join(x) })
	each(func(x fact) { a.flow(x, result) })
	return result
}

func (a *analysis) selects(b body, sel ir.Value, i int) bool {
	test := a.factOf(b, b.Arg(sel, 0))
	return i > 0 && (test.kind > exact || test.kind == exact && int(test.bits) == 2-i)
}

// flow lets a variable escape if its address goes where the facts lose sight of it.
func (a *analysis) flow(from, to fact) {
	if x := a.variableAt(from); x != nil && to.global != from.global && !x.escapes {
		x.escapes = true
		a.solver.Raise(x.node, unknown)
	}
}

func (a *analysis) load(b body, address fact, t ir.Type) fact {
	if x := a.variableAt(address); x != nil {
		if f := a.access(b, x, address, t); f != nil {
			return a.solver.Fact(f.node).Join(a.solver.Fact(x.node))
		}
	} else if address.kind == never {
		return fact{}
	} else if address.kind == exact && address.global != nil && fold.IsNumber(t) {
		if bits, ok := fold.Load(b.Module, address.global, int64(address.bits), int(b.Module.StoreSize(t))); ok {
			return fact{kind: exact, bits: bits & ir.Mask(t.Bits())}
		}
	}
	return unknown
}

func (a *analysis) store(b body, address fact, v ir.Value) {
	stored := a.factOf(b, v)
	a.flow(stored, unknown)
	if x := a.variableAt(address); x != nil {
		if f := a.access(b, x, address, b.Type(v)); f != nil {
			a.solver.Raise(f.node, stored)
		}
	}
}

// access returns the field at an address, or nil if that is not one.
func (a *analysis) access(b body, x *variable, address fact, t ir.Type) *field {
	if f := x.find(address, t); f != nil {
		return f
	}
	added := field{offset: address.bits, end: address.bits + b.Module.StoreSize(t), t: t}
	overlaps := func(f field) bool { return f.offset < added.end && added.offset < f.end }
	if address.kind != exact || len(x.fields) == maxFields || slices.ContainsFunc(x.fields, overlaps) {
		x.isMixed = true
		a.solver.Raise(x.node, unknown)
		return nil
	}
	added.node = a.solver.AddNode()
	x.fields = append(x.fields, added)
	return &x.fields[len(x.fields)-1]
}
