// Package instrument helps instrumentation passes, which split blocks and add calls of a device runtime.
package instrument

import (
	"fmt"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// An Editor emits a function anew, and may split its blocks on the way.
type Editor struct {
	ir.Builder
	// Head appends to a prologue, which dominates all of the function's own code.
	Head ir.Builder

	body ir.Block // what was the entry, and the last of the function's own blocks
}

// Open leaves only the static allocas in f's entry block, for Head to go on from.
func Open(f *ir.Func) *Editor {
	e := &Editor{Builder: ir.Builder{Func: f}, Head: ir.Builder{Func: f}, body: f.NewBlock()}
	for _, v := range e.Head.Reopen(ir.Entry) {
		if f.Op(v) == ir.OpAlloca && f.Op(f.Arg(v, 0)) == ir.OpInt {
			e.Head.Keep(v)
		} else {
			f.Append(e.body, v)
		}
	}
	f.MoveEdges(ir.Entry, e.body)
	return e
}

// Rewrite hands each instruction to visit, which must keep or replace it, and
// then closes the prologue.
func (e *Editor) Rewrite(visit func(v ir.Value)) {
	for b := ir.Entry + 1; b <= e.body; b++ {
		for _, v := range e.Reopen(b) {
			e.Pos = e.Inst(v).Pos
			e.ResolveArgs(v)
			visit(v)
		}
		e.MoveEdges(b, e.Block)
	}
	e.Head.Br(e.body)
	e.Sweep()
}

// Call appends a call of the function with that name, which it declares if
// the module lacks it.
func Call(b *ir.Builder, name string, result ir.Type, args ...ir.Value) ir.Value {
	m := b.Module
	params := make([]ir.Type, len(args))
	for i, arg := range args {
		params[i] = b.Type(arg)
	}
	in := ir.Inst{Op: ir.OpCall, Type: result, Aux: uint64(m.Types.Func(result, params...))}
	callee := m.Lookup(name)
	if callee == nil {
		callee = m.AddFunc(name, in.AuxType()).Global
	}
	if callee.Func == nil || callee.ValueType != in.AuxType() {
		ir.Refuse(&ir.Error{Global: callee, Message: "@" + name + " is not of the type that the device runtime gives it"})
	}
	if conv := callee.Func.Conv; conv != ir.ConvC {
		in.Extra = m.Sites.Add(ir.Site{Conv: conv})
	}
	callee.Dead = false
	return b.Emit(in, append(args, b.Address(callee))...)
}

// AddConstant adds a read-only variable, under a name with a suffix if that one is taken.
func AddConstant(m *ir.Module, name string, init ir.Value) *ir.Global {
	free := name
	for i := 1; m.Lookup(free) != nil; i++ {
		free = fmt.Sprint(name, ".", i)
	}
	t := m.Inits.Type(init)
	return m.Add(&ir.Global{
		Name: free, ValueType: t, Space: target.Constant, Init: init, Align: m.AlignOf(t),
		Linkage: ir.Internal, Constant: true, NoSanitizeAddress: true,
	})
}

// Array returns the initialiser of an array of elements, which must not be empty.
func Array(m *ir.Module, elements ...ir.Value) ir.Value {
	t := m.Types.Array(m.Inits.Type(elements[0]), uint64(len(elements)))
	return m.Inits.New(ir.Inst{Op: ir.OpAggregate, Type: t}, elements...)
}

// Struct returns the initialiser of a struct.
func Struct(m *ir.Module, fields ...ir.Value) ir.Value {
	types := make([]ir.Type, len(fields))
	for i, field := range fields {
		types[i] = m.Inits.Type(field)
	}
	return m.Inits.New(ir.Inst{Op: ir.OpAggregate, Type: m.Types.Struct(types...)}, fields...)
}

// Text returns the initialiser of a C string.
func Text(m *ir.Module, s string) ir.Value {
	return m.Inits.NewData(ir.OpData, m.Types.Array(ir.I8, uint64(len(s)+1)), append([]byte(s), 0))
}

// Root returns what the pointer p is an offset or a cast of.
func Root(f *ir.Func, p ir.Value) ir.Value {
	return f.Strip(p, ir.OpGEP, ir.OpAddrSpaceCast, ir.OpBitcast)
}

// Each calls visit for every instruction of f.
func Each(f *ir.Func, visit func(v ir.Value)) {
	for v := range f.Instructions {
		visit(v)
	}
}
