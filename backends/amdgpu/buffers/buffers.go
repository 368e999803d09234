// Package buffers removes the pointers of address spaces 7, 8 and 9. A resource
// (8) becomes its four words; a fat pointer (7) an offset and then those four; and
// a strided pointer (9) an offset, an index and those four. That is how each lies
// in memory. An access through one becomes a raw or a structured buffer intrinsic.
package buffers

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

var (
	fatPointer     = ir.Ptr(7)
	resource       = ir.Ptr(8)
	stridedPointer = ir.Ptr(9)
	resourceWords  = ir.Vector(ir.I32, 4)
)

// Lower rewrites m, if it has such pointers.
func Lower(m *ir.Module) error {
	funcs := m.Funcs()
	if !slices.ContainsFunc(funcs, hasBufferPointers) {
		return nil
	}
	r := rewriter{types: &m.Types, retyped: map[ir.Type]ir.Type{}}
	for _, f := range funcs {
		if err := r.function(f); err != nil {
			return err
		}
	}
	for _, g := range m.Globals {
		if g.Func != nil {
			g.ValueType = r.retype(g.ValueType)
		}
	}
	return nil
}

func hasBufferPointers(f *ir.Func) bool {
	for v := ir.None + 1; int(v) < f.NumValues(); v++ {
		if isBuffer(f.Type(v)) {
			return true
		}
	}
	return false
}

func isBuffer(t ir.Type) bool { return t == resource || isPointer(t) }

func isPointer(t ir.Type) bool { return t == fatPointer || t == stridedPointer }

// leadingWords returns how many words come before the resource.
func leadingWords(t ir.Type) uint64 {
	switch t {
	case stridedPointer:
		return 2
	case fatPointer:
		return 1
	}
	return 0
}

type rewriter struct {
	ir.Builder
	types   *ir.Types
	retyped map[ir.Type]ir.Type
}

// retype recurses as deep as the readers let types nest.
func (r *rewriter) retype(t ir.Type) ir.Type {
	switch {
	case isBuffer(t):
		return ir.Vector(ir.I32, int(leadingWords(t))+4)
	case !t.IsAggregate() && t.Kind() != ir.KindFunc:
		return t
	}
	if done, ok := r.retyped[t]; ok {
		return done
	}
	old, result := r.types.Of(t), t
	c := &ir.Composite{Kind: old.Kind, Elem: r.retype(old.Elem), Len: old.Len, Packed: old.Packed, Variadic: old.Variadic}
	for _, field := range old.Fields {
		c.Fields = append(c.Fields, r.retype(field))
	}
	if c.Elem != old.Elem || !slices.Equal(c.Fields, old.Fields) {
		result = r.types.Intern(c)
	}
	r.retyped[t] = result
	return result
}

// function rewrites while values still have their old types, and changes those last.
func (r *rewriter) function(f *ir.Func) error {
	r.Builder = ir.Builder{Func: f}
	r.expandTransfers()
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			if err := r.check(v); err != nil {
				return err
			}
		}
	}
	for b := range f.Blocks {
		for _, v := range r.Reopen(ir.Block(b)) {
			r.Pos = f.Inst(v).Pos
			if with := r.rewrite(v); with != ir.None {
				f.Replace(v, with)
			} else {
				r.Keep(v)
			}
		}
	}
	f.Sweep()
	for v := ir.None + 1; int(v) < f.NumValues(); v++ {
		in := f.Inst(v)
		if in.Type = r.retype(in.Type); in.Op == ir.OpCall {
			in.Aux = uint64(r.retype(in.AuxType()))
		}
	}
	return nil
}

func (r *rewriter) check(v ir.Value) error {
	in, args := r.Inst(v), r.Args(v)
	for _, arg := range args {
		if isBuffer(r.Type(arg)) && r.IsConstant(arg) && !r.Op(arg).IsConstant() {
			return r.Errorf(v, "constant expressions of buffer pointers are not supported")
		}
	}
	if len(args) == 0 || !isBuffer(r.Type(args[0])) && !isBuffer(in.Type) {
		return nil
	}
	from := r.Type(args[0])
	switch {
	case in.Op == ir.OpAddrSpaceCast && (!isBuffer(from) || leadingWords(in.Type) <= leadingWords(from)),
		in.Op == ir.OpGEP && !isPointer(in.Type),
		in.Op >= ir.OpLoad && in.Op <= ir.OpCmpXchg && from == resource,
		in.Op == ir.OpICmp && in.Pred() > ir.NE && from == resource,
		in.Op == ir.OpIntrinsic && (in.Intrinsic() != ir.AMDLoadToLds || from == resource):
		return r.Errorf(v, "this use of a buffer pointer is not supported")
	case (in.Op == ir.OpAtomicRMW || in.Op == ir.OpCmpXchg) && isPointer(from):
		if bits := r.Module.BitsOf(r.Type(args[1])); bits != 32 && bits != 64 {
			return r.Errorf(v, "an atomic on a buffer must have 32 or 64 bits")
		}
	}
	return nil
}

// rewrite returns what stands for v, or None if it can stay.
func (r *rewriter) rewrite(v ir.Value) ir.Value {
	in, args := *r.Inst(v), r.Args(v)
	if callee := r.Callee(v); callee != nil && strings.HasPrefix(callee.Name, "llvm.amdgcn.make.buffer.rsrc") && r.isMakeResource(v) {
		return r.makeResource(in.Type, args)
	}
	switch {
	case in.Op == ir.OpIntToPtr && isBuffer(in.Type):
		return r.Cast(ir.OpBitcast, r.resize(args[0], r.integerFor(in.Type), ir.OpZExt), in.Type)
	case len(args) == 0 || !isBuffer(r.Type(args[0])):
	case in.Op == ir.OpPtrToInt:
		return r.resize(r.asInteger(args[0]), in.Type, ir.OpZExt)
	case in.Op == ir.OpICmp && in.Pred() > ir.NE: // only pointers into one buffer have an order
		return r.Compare(in.Pred(), r.words(args[0], 0, 1)[0], r.words(args[1], 0, 1)[0])
	case in.Op == ir.OpICmp:
		return r.Compare(in.Pred(), r.asInteger(args[0]), r.asInteger(args[1]))
	case in.Op == ir.OpAddrSpaceCast:
		return r.widen(args[0], in.Type)
	case in.Op == ir.OpGEP:
		words := r.words(args[0], 0, leadingWords(in.Type)+4)
		words[0] = r.Binary(ir.OpAdd, words[0], r.distance(v, args))
		return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: in.Type}, words...)
	case in.Op == ir.OpIntrinsic:
		return r.loadIntoLDS(in, args)
	case in.Op >= ir.OpLoad && in.Op <= ir.OpCmpXchg:
		return r.access(in, args)
	}
	return ir.None
}
