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

// maxLanes is the length of the longest vector of buffer pointers.
const maxLanes = 64

// Lower rewrites m, if it has such pointers. wideSize selects the resources of feature.WideBufferSize.
func Lower(m *ir.Module, wideSize bool) (err error) {
	defer ir.Catch(&err)
	funcs := m.Funcs()
	if !slices.ContainsFunc(funcs, hasBufferPointers) {
		return nil
	}
	r := rewriter{types: &m.Types, retyped: map[ir.Type]ir.Type{}, wideSize: wideSize}
	for _, f := range funcs {
		r.function(f)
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
		if isBuffer(f.Type(v).Scalar()) {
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
	wideSize bool
	ir.Builder
	types   *ir.Types
	retyped map[ir.Type]ir.Type
}

// retype recurses as deep as the readers let types nest.
func (r *rewriter) retype(t ir.Type) ir.Type {
	switch {
	case isBuffer(t.Scalar()):
		return ir.Vector(ir.I32, min(t.Lanes(), maxLanes)*int(leadingWords(t.Scalar())+4))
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
func (r *rewriter) function(f *ir.Func) {
	r.Builder = ir.Builder{Func: f}
	hasVectors := false
	for v := ir.None + 1; int(v) < f.NumValues(); v++ {
		if t := f.Type(v); isBufferVector(t) {
			if hasVectors = true; t.Lanes() > maxLanes {
				ir.Refuse(r.Errorf(v, "a vector holds at most %d buffer pointers", maxLanes))
			}
		}
	}
	if r.Rewrite(r.isTransfer, r.transfer); hasVectors {
		r.scalarise()
	}
	for v := range f.Instructions {
		r.check(v)
	}
	r.replaceEach(r.rewrite)
	for v := ir.None + 1; int(v) < f.NumValues(); v++ {
		in := f.Inst(v)
		if in.Type = r.retype(in.Type); in.Op == ir.OpCall {
			in.Aux = uint64(r.retype(in.AuxType()))
		}
	}
}

// replaceEach replaces each instruction for which rewrite does not return None.
func (r *rewriter) replaceEach(rewrite func(ir.Value) ir.Value) {
	for b := range r.Blocks {
		for _, v := range r.Reopen(ir.Block(b)) {
			r.Pos = r.Inst(v).Pos
			if with := rewrite(v); with != ir.None {
				r.Replace(v, with)
			} else {
				r.Keep(v)
			}
		}
	}
	r.Sweep()
}

var pointerIntrinsics = []ir.Intrinsic{ir.AMDLoadToLds, ir.PtrMask, ir.LaunderInvariantGroup, ir.StripInvariantGroup}

func (r *rewriter) check(v ir.Value) {
	in, args := r.Inst(v), r.Args(v)
	for _, arg := range args {
		if isBuffer(r.Type(arg).Scalar()) && r.IsConstant(arg) && (!r.Op(arg).IsConstant() || r.Op(arg) == ir.OpAggregate) {
			ir.Refuse(r.Errorf(v, "constant expressions of buffer pointers are not supported"))
		}
	}
	if len(args) == 0 || !isBuffer(r.Type(args[0]).Scalar()) && !isBuffer(in.Type.Scalar()) {
		return
	}
	from := r.Type(args[0])
	switch {
	case in.Op == ir.OpAddrSpaceCast && (!isBuffer(from) || leadingWords(in.Type) <= leadingWords(from)),
		in.Op == ir.OpGEP && !isPointer(in.Type),
		in.Op >= ir.OpLoad && in.Op <= ir.OpCmpXchg && from == resource,
		in.Op == ir.OpICmp && in.Pred() > ir.NE && from == resource,
		in.Op == ir.OpIntrinsic && (!slices.Contains(pointerIntrinsics, in.Intrinsic()) || !isPointer(from)):
		ir.Refuse(r.Errorf(v, "this use of a buffer pointer is not supported"))
	case (in.Op == ir.OpAtomicRMW || in.Op == ir.OpCmpXchg) && isPointer(from):
		if bits := r.Module.BitsOf(r.Type(args[1])); !slices.Contains([]int{8, 16, 32, 64}, bits) || 8*in.Align() < uint64(bits) {
			ir.Refuse(r.Errorf(v, "an atomic on a buffer must have 1, 2, 4 or 8 bytes, and be aligned to its size"))
		}
	}
}

// rewrite returns what stands for v, or None if it can stay.
func (r *rewriter) rewrite(v ir.Value) ir.Value {
	args := r.Args(v)
	if !isBuffer(r.Type(v).Scalar()) && (len(args) == 0 || !isBuffer(r.Type(args[0]))) {
		return ir.None
	}
	in := *r.Inst(v)
	if callee := r.Callee(v); callee != nil && strings.HasPrefix(callee.Name, "llvm.amdgcn.make.buffer.rsrc") && r.isMakeResource(v) {
		return r.makeResource(in.Type, args)
	}
	switch {
	case in.Op == ir.OpIntToPtr && isBuffer(in.Type):
		return r.Cast(ir.OpBitcast, r.Resize(ir.OpZExt, args[0], r.integerFor(in.Type)), in.Type)
	case in.Op == ir.OpExtractElement && isBuffer(in.Type):
		return r.extract(in.Type, args[0], args[1])
	case in.Op == ir.OpBuildVector && isBufferVector(in.Type):
		return r.concatenate(in.Type, args)
	case len(args) == 0 || !isBuffer(r.Type(args[0])):
	case in.Op == ir.OpPtrToInt:
		return r.Resize(ir.OpZExt, r.asInteger(args[0]), in.Type)
	case in.Op == ir.OpICmp && in.Pred() > ir.NE: // only pointers into one buffer have an order
		return r.Compare(in.Pred(), r.words(args[0], 0, 1)[0], r.words(args[1], 0, 1)[0])
	case in.Op == ir.OpICmp:
		return r.Compare(in.Pred(), r.asInteger(args[0]), r.asInteger(args[1]))
	case in.Op == ir.OpAddrSpaceCast:
		return r.widen(args[0], in.Type)
	case in.Op == ir.OpGEP:
		return r.changeOffset(ir.OpAdd, args[0], r.distance(v, args))
	case in.Intrinsic() == ir.PtrMask:
		return r.changeOffset(ir.OpAnd, args[0], r.Resize(ir.OpSExt, args[1], ir.I32))
	case in.Intrinsic() == ir.AMDLoadToLds:
		return r.loadIntoLDS(in, args)
	case in.Op == ir.OpIntrinsic: // launders or strips an invariant group
		return args[0]
	case in.Op >= ir.OpLoad && in.Op <= ir.OpCmpXchg:
		return r.access(in, args)
	}
	return ir.None
}
