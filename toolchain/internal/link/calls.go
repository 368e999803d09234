package link

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// checkCalls holds each direct call against the function that it was linked to.
// If strict, it refuses one that cannot be made to agree.
func checkCalls(f *ir.Func, strict bool) error {
	m := f.Module
	var mismatched []ir.Value
	for v := range f.Instructions {
		callee := f.Callee(v)
		if callee == nil || strings.HasPrefix(callee.Name, "llvm.") { // without a suffix, one name serves all types
			continue
		}
		switch called := f.Inst(v).AuxType(); {
		case strict && callee.IsKernel() && callee.Conv != ir.ConvSPIRKernel:
			return f.Errorf(v, "@%s is a kernel, which cannot be called", callee.Name)
		case sameShape(&m.Types, called, callee.ValueType):
		case isCoercible(f, v):
			mismatched = append(mismatched, v)
		case strict:
			return f.Errorf(v, "@%s is called as %s, but is %s in %s", callee.Name,
				text.TypeString(m, called), text.TypeString(m, callee.ValueType), m.Sources[callee.Source].Name)
		}
	}
	if mismatched != nil {
		coerceCalls(f, mismatched)
	}
	return nil
}

// sameShape reports whether two types differ at most in the names of structs.
func sameShape(ts *ir.Types, a, b ir.Type) bool {
	if a == b || a.Kind() != b.Kind() || a.Kind() < ir.KindArray || a.Kind() == ir.KindTarget {
		return a == b
	}
	c, d := ts.Of(a), ts.Of(b)
	return c.Len == d.Len && c.Packed == d.Packed && c.Variadic == d.Variadic && sameShape(ts, c.Elem, d.Elem) &&
		slices.EqualFunc(c.Fields, d.Fields, func(x, y ir.Type) bool { return sameShape(ts, x, y) })
}

// abiAttrs make a pointer travel otherwise than as its bits.
var abiAttrs = [...]string{"byval", "byref", "sret", "inreg"}

// isCoercible reports whether a call and its callee differ only in taking a pointer for an
// integer of its width, as clang's HIP headers and ROCm's libraries do over malloc.
func isCoercible(f *ir.Func, call ir.Value) bool {
	m, callee := f.Module, f.Callee(call)
	called, defined := m.Types.Of(f.Inst(call).AuxType()), callee.Signature()
	isAddress := func(p, n ir.Type) bool {
		return p.IsPtr() && !p.IsVector() && n == ir.Int(8*int(m.StoreSize(p)))
	}
	agree := func(a, b ir.Type) bool { return a == b || isAddress(a, b) || isAddress(b, a) }
	if called.Variadic || defined.Variadic || !agree(called.Elem, defined.Elem) || !slices.EqualFunc(called.Fields, defined.Fields, agree) {
		return false
	}
	for i, t := range defined.Fields {
		isMarked := func(key string) bool { return callee.AttrsOf(i).Has(key) || f.SiteOf(call).AttrsOf(i).Has(key) }
		if t != called.Fields[i] && slices.ContainsFunc(abiAttrs[:], isMarked) {
			return false
		}
	}
	return true
}

// coerceCalls gives calls their callees' types, with casts around them, as LLVM's InstCombine does.
func coerceCalls(f *ir.Func, calls []ir.Value) {
	b := &ir.Builder{Func: f}
	for block := range ir.Block(len(f.Blocks)) {
		for _, v := range b.Reopen(block) {
			if len(calls) == 0 || v != calls[0] {
				b.Keep(v)
				continue
			}
			calls, b.Pos = calls[1:], f.Inst(v).Pos
			f.Replace(v, coerceCall(b, v))
		}
	}
	f.Sweep()
}

func coerceCall(b *ir.Builder, call ir.Value) ir.Value {
	callee, in, site := b.Callee(call), *b.Inst(call), *b.SiteOf(call)
	args := slices.Clone(b.ResolveArgs(call))
	site.ResultAttrs, site.ParamAttrs = nil, slices.Clone(site.ParamAttrs)
	for i, t := range callee.Signature().Fields {
		if b.Type(args[i]) != t && i < len(site.ParamAttrs) {
			site.ParamAttrs[i] = nil // they speak of the other type
		}
		args[i] = coerce(b, args[i], t)
	}
	result := in.Type
	in.Type, in.Aux, in.Extra = callee.Signature().Elem, uint64(callee.ValueType), b.Module.Sites.Add(site)
	return coerce(b, b.Emit(in, args...), result)
}

func coerce(b *ir.Builder, v ir.Value, t ir.Type) ir.Value {
	switch {
	case b.Type(v) == t:
		return v
	case t.IsPtr():
		return b.Cast(ir.OpIntToPtr, v, t)
	}
	return b.Cast(ir.OpPtrToInt, v, t)
}
