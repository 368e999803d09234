// Package pointee infers the type that each opaque pointer points to, as SPIR-V requires:
// a sparse data-flow analysis on a flat lattice, for what Khronos's translator calls type
// scavenging. Any answer is right, since a use that wants another type gets a cast;
// the aim is few casts.
//
// Each pointer has two facts. Its demand flows back from its uses. Its type flows
// forward from the variable, GEP or cast that made it, and where nothing else says,
// as for a parameter, is its demand. Where facts disagree it points to bytes, as
// does every pointer that is in memory, in an aggregate, or returned.
package pointee

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

type fact = lattice.Flat[ir.Type]

// Analysis holds the facts of one legalised function, and the parameters' types of
// those before it. Callees should be analysed first.
type Analysis struct {
	f        *ir.Func
	solver   dataflow.Solver[fact]
	pointers []ir.Value
	index    []int32 // by value: its place in pointers, plus one
	wanted   []fact  // by place: what its own uses demand
	params   [][]ir.Type
}

// Run analyses f.
func (a *Analysis) Run(f *ir.Func) {
	a.f, a.pointers, a.index = f, a.pointers[:0], dense.Zeroed(a.index, f.NumValues())
	for _, v := range f.Params {
		a.number(v)
	}
	for v := range f.Instructions {
		a.number(v)
	}
	a.wanted = dense.Zeroed(a.wanted, len(a.pointers))
	for v := range f.Instructions {
		a.noteUses(v)
	}
	a.solver.Solve(dataflow.Problem[fact]{Nodes: 2 * len(a.pointers), Transfer: a.transfer})
	if a.params == nil {
		a.params = make([][]ir.Type, len(f.Module.Globals))
	}
	types := make([]ir.Type, len(f.Params))
	for i, p := range f.Params {
		types[i] = a.Of(p)
	}
	a.params[f.Symbol] = types
}

func isPointer(t ir.Type) bool { return t.IsPtr() && !t.IsVector() }

func (a *Analysis) number(v ir.Value) {
	if isPointer(a.f.Type(v)) {
		a.pointers = append(a.pointers, v)
		a.index[v] = int32(len(a.pointers))
	}
}

// Demands are numbered backwards and before the types, the order in which facts flow.
func (a *Analysis) demandNode(v ir.Value) dataflow.Node {
	return dataflow.Node(int32(len(a.pointers)) - a.index[v])
}

func (a *Analysis) typeNode(v ir.Value) dataflow.Node {
	return dataflow.Node(int32(len(a.pointers)) + a.index[v] - 1)
}

func (a *Analysis) want(p ir.Value, t ir.Type) {
	if i := a.index[p] - 1; i >= 0 && t != ir.Void {
		a.wanted[i] = a.wanted[i].Join(lattice.Exactly(t))
	}
}

func (a *Analysis) noteUses(v ir.Value) {
	f := a.f
	switch in, args := f.Inst(v), f.Args(v); in.Op {
	case ir.OpLoad, ir.OpStore:
		a.want(args[0], f.AccessedType(v))
	case ir.OpGEP:
		if _, ok := ByteOffset(&f.Pool, v); !ok {
			a.want(args[0], in.AuxType())
		}
	case ir.OpMachine:
		for _, arg := range args {
			a.want(arg, machine.Pointee(in))
		}
	case ir.OpCall:
		for i, arg := range args[:len(args)-1] {
			if t := a.Param(f.Callee(v), i); t != ir.I8 {
				a.want(arg, t)
			}
		}
	}
}

// sources returns the pointers that v is a copy of, or lies a constant away from.
func (a *Analysis) sources(v ir.Value) []ir.Value {
	switch args := a.f.Args(v); a.f.Op(v) {
	case ir.OpPhi, ir.OpAddrSpaceCast:
		return args
	case ir.OpSelect:
		return args[1:]
	case ir.OpGEP:
		if _, ok := ByteOffset(&a.f.Pool, v); ok {
			return args[:1]
		}
	}
	return nil
}

func (a *Analysis) transfer(s *dataflow.Solver[fact], n dataflow.Node) fact {
	if i := int(n) - len(a.pointers); i >= 0 {
		return a.typeOf(s, a.pointers[i])
	}
	i := len(a.pointers) - 1 - int(n)
	demand := s.Fact(n).Join(a.wanted[i])
	for _, source := range a.sources(a.pointers[i]) {
		if a.index[source] != 0 {
			s.Raise(a.demandNode(source), demand)
		}
	}
	return demand
}

func (a *Analysis) typeOf(s *dataflow.Solver[fact], v ir.Value) (result fact) {
	f, sources := a.f, a.sources(v)
	for _, source := range sources {
		if a.index[source] != 0 {
			result = result.Join(s.Fact(a.typeNode(source)))
		} else if f.Op(source) != ir.OpZero && !f.IsUndefined(source) {
			result = result.Join(lattice.Exactly(a.Of(source)))
		}
	}
	switch in := f.Inst(v); in.Op {
	case ir.OpGEP:
		offset, isBytes := ByteOffset(&f.Pool, v)
		if !isBytes {
			return lattice.Exactly(Target(f.Module, &f.Pool, v))
		}
		if t, ok := result.Value(); ok && (t.IsAggregate() || offset%int64(f.Module.SizeOf(t)) != 0) {
			return lattice.Any[ir.Type]()
		}
	case ir.OpAlloca:
		return lattice.Exactly(in.AuxType())
	case ir.OpMachine:
		if matrix, ok := machine.MatrixOf(f.Module, machine.Pointee(in)); ok { // OpAccessChain
			return lattice.Exactly(matrix.Component)
		}
		return lattice.Exactly(machine.Pointee(in))
	case ir.OpParam:
		if t, fixed := declared(f, int(in.Aux)); fixed {
			return lattice.Exactly(t)
		}
		return s.Fact(a.demandNode(v))
	case ir.OpIntToPtr:
		return s.Fact(a.demandNode(v))
	case ir.OpPhi, ir.OpSelect, ir.OpAddrSpaceCast:
	default:
		return lattice.Exactly(ir.I8)
	}
	return result
}

// declared returns the type that an attribute gives a parameter. Between modules
// any other points to bytes, so that an import matches its export.
func declared(f *ir.Func, i int) (t ir.Type, fixed bool) {
	for _, key := range [...]string{"byval", "sret"} {
		if attr, ok := f.AttrsOf(i).Get(key); ok {
			return machine.Storage(f.Module, attr.Type), true
		}
	}
	return ir.I8, !f.IsKernel() && !f.Linkage.IsLocal()
}

// Param returns what parameter i of f points to.
func (a *Analysis) Param(f *ir.Func, i int) ir.Type {
	if a.params != nil && a.params[f.Symbol] != nil {
		return a.params[f.Symbol][i]
	}
	t, _ := declared(f, i)
	return t
}

// Known returns what v points to, if its definition or its uses agree on that.
func (a *Analysis) Known(v ir.Value) (ir.Type, bool) {
	if g := a.f.GlobalOf(v); g != nil {
		return g.ValueType, true
	}
	if a.index[v] == 0 {
		return ir.Void, false
	}
	return a.solver.Fact(a.typeNode(v)).Value()
}

// Of returns what v points to.
func (a *Analysis) Of(v ir.Value) ir.Type {
	if t, ok := a.Known(v); ok {
		return t
	}
	return ir.I8
}

// ByteOffset returns the offset of a GEP that adds a constant number of bytes.
// Optimisers make these of any type's GEPs, so they say nothing of the type.
func ByteOffset(p *ir.Pool, gep ir.Value) (int64, bool) {
	if p.Inst(gep).AuxType() != ir.I8 || len(p.Args(gep)) != 2 {
		return 0, false
	}
	return p.Int(p.Arg(gep, 1))
}

// Target returns the type that a GEP's indices lead to.
func Target(m *ir.Module, p *ir.Pool, gep ir.Value) ir.Type {
	t := p.Inst(gep).AuxType()
	for _, index := range p.Args(gep)[2:] {
		field, _ := p.Uint(index)
		t = m.Types.Member(t, field)
	}
	return t
}
