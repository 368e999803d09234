package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/builtin"
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// prepareEntry starts the function with the conversions of a kernel's parameters,
// and with the constant expressions that phis take.
func (l *Legalizer) prepareEntry() {
	f := l.b.Func
	old := l.b.Reopen(ir.Entry)
	if f.IsKernel() {
		l.kernelParams()
	}
	for b := 1; b < len(f.Blocks); b++ {
		for _, phi := range f.Phis(ir.Block(b)) {
			for i, arg := range f.Args(phi) {
				if l.isExpression(arg) { // two edges from one block must agree
					arg = f.Arg(phi, slices.Index(f.Targets(phi), f.Targets(phi)[i]))
				}
				arg = l.expand(arg, l.b.Emit)
				f.SetArg(phi, i, arg)
			}
		}
	}
	f.Blocks[ir.Entry].Insts = append(f.Blocks[ir.Entry].Insts, old...)
}

// kernelParams gives the parameters types that a host can pass.
func (l *Legalizer) kernelParams() {
	f := l.b.Func
	if f.Signature().Elem != ir.Void || f.Signature().Variadic {
		l.b.Refuse("a kernel must return void and cannot be variadic")
	}
	types := slices.Clone(f.Signature().Fields)
	f.ParamAttrs = append(slices.Clone(f.ParamAttrs), make([]ir.Attrs, len(types))...)[:len(types)]
	for i, t := range types {
		retype := func(as ir.Type) ir.Value {
			types[i], f.Params[i] = as, f.New(ir.Inst{Op: ir.OpParam, Type: as, Aux: uint64(i)})
			return f.Params[i]
		}
		switch old, byValue := f.Params[i], f.AttrsOf(i).Has("byval"); {
		case f.AttrsOf(i).Has("byref") || byValue && t.Space() != machine.Private && t.Space() != machine.Generic:
			l.b.Refuse("parameter %d of the kernel is passed by value, which in SPIR-V takes byval and address space 0", i+1)
		case t == ir.Ptr(machine.Private) && !byValue:
			l.b.Refuse("parameter %d of the kernel points to private memory, which a host cannot pass", i+1)
		case t == ir.Ptr(machine.Generic) && byValue:
			f.Replace(old, l.b.Cast(ir.OpAddrSpaceCast, retype(ir.Ptr(machine.Private)), t))
		case t == ir.Ptr(machine.Generic):
			f.Replace(old, l.b.Cast(ir.OpAddrSpaceCast, retype(ir.Ptr(machine.Global)), t))
		case isIllegalInt(t) && !t.IsVector() && !machine.IsWide(t):
			f.Replace(old, l.b.Cast(ir.OpTrunc, retype(ir.Int(machine.Container(t.Bits()))), t))
		case t.IsAggregate() || !machine.IsStorable(l.m, t):
			f.ParamAttrs[i] = ir.Attrs{{Key: "byval", Type: t}}
			f.Replace(old, l.b.LoadFrom(t, retype(ir.Ptr(machine.Private)), l.m.AlignOf(machine.Storage(l.m, t))))
		}
	}
	f.ValueType = l.m.Types.Func(ir.Void, types...)
}

// readVariables rewrites the loads from built-in variables, whose address space
// differs between front ends.
func (l *Legalizer) readVariables() {
	f := l.b.Func
	if !l.HasBuiltInVariables {
		return
	}
	for b := range f.Blocks {
		for _, v := range l.b.Reopen(ir.Block(b)) {
			l.b.Blame = v
			if f.Op(v) != ir.OpLoad || !l.readVariable(v) {
				l.b.Keep(v)
			}
		}
	}
	l.b.Blame = ir.None
	f.Prune(f.HasEffect)
}

func (l *Legalizer) readVariable(load ir.Value) bool {
	f, root := l.b.Func, l.b.Resolve(l.b.Arg(load, 0))
	var steps []ir.Value
	for ; f.Op(root) == ir.OpGEP || f.Op(root) == ir.OpAddrSpaceCast; root = f.Resolve(f.Arg(root, 0)) {
		steps = append(steps, root)
	}
	g := f.GlobalOf(root)
	if g == nil || !machine.IsBuiltInVariable(g) {
		return false
	}
	variable, _ := spec.KindBuiltIn.Named(strings.TrimPrefix(g.Name, machine.BuiltInPrefix))
	t := builtin.VariableType(l.m, variable)
	if t == ir.Void {
		l.b.Refuse("unknown builtin @%s", g.Name)
	}
	value := l.asDeclared(l.b.Do(spec.OpVariable, t, l.b.Literal(uint64(variable))), g)
	if t = f.Type(value); len(steps) == 0 && f.Type(load) == t {
		f.Replace(load, value)
		return true
	}
	// Reading a private copy gives every way of addressing its meaning.
	slot := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(machine.Private), Aux: uint64(t)}
	slot.SetAlign(l.m.AlignOf(t))
	address := f.New(slot, l.b.Word(1))
	l.alloca(address)
	l.b.StoreTo(address, value, slot.Align())
	for _, step := range slices.Backward(steps) {
		if in := *f.Inst(step); in.Op == ir.OpGEP {
			in.Type = slot.Type
			address = l.b.Emit(in, append([]ir.Value{address}, f.Args(step)[1:]...)...)
		}
	}
	f.SetArg(load, 0, address)
	return false
}

// asDeclared gives the value of a built-in variable the integers that g has.
func (l *Legalizer) asDeclared(value ir.Value, g *ir.Global) ir.Value {
	t, declared := l.typeOf(value), g.ValueType
	switch size := l.m.SizeOf(declared); {
	case declared.Scalar() == t.Scalar():
	case declared.IsInt() && declared.Bits() > t.Bits():
		return l.b.Cast(ir.OpZExt, value, t.WithScalar(declared.Scalar()))
	case declared.IsInt():
		return l.b.Cast(ir.OpTrunc, value, t.WithScalar(declared.Scalar()))
	case size != l.m.StoreSize(t) && size != l.m.SizeOf(t):
		l.b.Refuse("the builtin @%s has integers of %d bits", g.Name, t.Bits())
	}
	return value
}
