// Package variadic rewrites variadic functions as ordinary ones, by the convention of
// LLVM's ExpandVariadics, which clang's va_arg relies on.
//
// The caller packs the extra arguments into a buffer on its stack, and passes the
// buffer's address as a last parameter. A va_list is a pointer into that buffer.
// With slots aligned to 4, f(1, 2, 3.0) for f(int, ...) becomes f(1, buffer), and the
// buffer holds the int 2 at offset 0 and the double 3.0 at offset 4.
package variadic

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A Convention is what differs between targets.
type Convention struct {
	// AlignsNaturally gives a slot its type's alignment, where that is more than slotAlign.
	AlignsNaturally bool
	// OnlyDefined leaves alone the calls of declarations and through pointers.
	OnlyDefined bool
}

const slotAlign = 4

// listType is the type of a va_list, and of the new parameter.
var listType = ir.Ptr(0)

// Lower rewrites the variadic functions of m, and their calls.
func (c Convention) Lower(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	// A function like vprintf uses a list, though nothing in its module need be variadic.
	if !m.Types.HasVariadic() && !slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return strings.HasPrefix(g.Name, "llvm.va_") }) {
		return nil
	}
	for _, f := range m.Funcs() {
		c.rewriteBody(f)
	}
	for _, g := range m.Globals {
		if g.Func != nil && !g.Dead && g.Func.Signature().Variadic && c.applies(g.Func) {
			g.ValueType = fixed(m, g.ValueType)
		}
	}
	return nil
}

// applies reports whether the convention holds for a callee, which is nil if it is not known.
func (c Convention) applies(callee *ir.Func) bool {
	if callee == nil {
		return !c.OnlyDefined
	}
	return callee.IsDefined() || !c.OnlyDefined && !strings.HasPrefix(callee.Name, "llvm.")
}

func fixed(m *ir.Module, t ir.Type) ir.Type {
	signature := m.Types.Of(t)
	return m.Types.Func(signature.Elem, append(slices.Clip(signature.Fields), listType)...)
}

// A rewriter works on one function.
type rewriter struct {
	Convention
	ir.Builder
	extra ir.Value // the function's own new parameter
	// All its calls share one buffer, as no two run at once.
	buffer      ir.Value
	size, align uint64
}

func (c Convention) rewriteBody(f *ir.Func) {
	r := rewriter{Convention: c, Builder: ir.Builder{Func: f}, align: slotAlign}
	if f.Signature().Variadic {
		r.extra = f.New(ir.Inst{Op: ir.OpParam, Type: listType, Aux: uint64(len(f.Params))})
		f.Params = append(f.Params, r.extra)
		f.Attrs = f.Attrs.Without("memory") // it now reads through an argument
	}
	for b := range ir.Block(len(f.Blocks)) {
		for _, v := range r.Reopen(b) {
			if r.Pos = f.Inst(v).Pos; f.Op(v) != ir.OpCall || !r.rewriteCall(v) {
				r.Keep(v)
			}
		}
	}
	if r.buffer != ir.None {
		in := f.Inst(r.buffer)
		in.Aux = uint64(f.Module.Types.Array(ir.I8, max(r.size, 1)))
		in.SetAlign(r.align)
		f.Insert(ir.Entry, 0, r.buffer)
	}
	f.Sweep()
}

// rewriteCall reports whether the call is gone.
func (r *rewriter) rewriteCall(v ir.Value) bool {
	callee, args := r.Callee(v), r.Args(v)
	if callee == nil || !strings.HasPrefix(callee.Name, "llvm.va_") {
		if r.Module.Types.Of(r.Inst(v).AuxType()).Variadic && r.applies(callee) && r.Op(args[len(args)-1]) != ir.OpAsm {
			r.packArguments(v)
		}
		return false
	}
	name, _, _ := strings.Cut(callee.Name[len("llvm.va_"):], ".")
	args, align := args[:len(args)-1], r.Module.AlignOf(listType)
	switch ok := r.Type(v) == ir.Void && !slices.ContainsFunc(args, func(arg ir.Value) bool { return r.Type(arg) != ir.Ptr(r.Type(arg).Space()) }); {
	case ok && name == "start" && len(args) == 1 && r.extra != ir.None:
		r.StoreTo(args[0], r.extra, align)
	case ok && name == "copy" && len(args) == 2:
		r.StoreTo(args[0], r.LoadFrom(listType, args[1], align), align)
	case !ok || name != "end":
		r.Keep(v)
		ir.Refuse(r.Errorf(v, "%s does not take these arguments, or @%s is not variadic", callee.Name, r.Name))
	}
	r.Remove(v)
	return true
}

func (r *rewriter) packArguments(call ir.Value) {
	m, args, site := r.Module, slices.Clone(r.Args(call)), *r.SiteOf(call)
	if r.buffer == ir.None {
		r.buffer = r.New(ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(m.Layout.AllocaSpace)}, r.Const(ir.I32, 1))
	}
	n, last := len(m.Types.Of(r.Inst(call).AuxType()).Fields), len(args)-1
	var offset uint64
	for i := n; i < last; i++ {
		offset = r.pack(args[i], site.AttrsOf(i), offset)
	}
	r.size = max(r.size, offset)
	list := r.Convert(ir.OpAddrSpaceCast, r.buffer, listType)
	site.Attrs, site.ParamAttrs = site.Attrs.Without("memory"), site.ParamAttrs[:min(n, len(site.ParamAttrs))]
	r.SetArgs(call, append(args[:n:n], list, args[last])...)
	in := r.Inst(call)
	in.Aux, in.Extra = uint64(fixed(m, in.AuxType())), m.Sites.Add(site)
}

// pack puts an argument in the first slot from an offset on, and returns where it ends.
func (r *rewriter) pack(arg ir.Value, attrs ir.Attrs, offset uint64) uint64 {
	m, t, isCopied := r.Module, r.Type(arg), false
	for _, key := range [...]string{"byval", "byref"} {
		if attr, ok := attrs.Get(key); ok {
			t, isCopied = attr.Type, true
		}
	}
	align := uint64(slotAlign)
	if r.AlignsNaturally {
		align = max(align, m.AlignOf(t))
	}
	offset, r.align = ir.AlignUp(offset, align), max(r.align, align)
	slot := r.PtrAdd(r.buffer, r.Const(ir.I32, offset), ir.InBounds|ir.NUSW)
	if isCopied {
		r.Intrinsic(ir.Memcpy, ir.Void, slot, arg, r.Const(ir.I64, m.SizeOf(t)), r.Bool(false))
	} else {
		r.StoreTo(slot, arg, align)
	}
	return offset + m.SizeOf(t)
}
