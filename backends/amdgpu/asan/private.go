package asan

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Private memory has no shadow. An access that names its variable is compared with that
// variable's bounds. A variable whose address escapes gets redzones that identify themselves,
// after Hasabnis, Misra and Sekar, "Light-weight bounds checking" (2012); private.ll has their
// format. Any other access that may be private looks for such a redzone.
const (
	privateGranule = 16
	privateRedzone = 2 * privateGranule
)

var privatePtr = ir.Ptr(target.Private)

// A variable is an alloca, or the copy that a byval parameter points to. Its size is an i32.
type variable struct{ start, size ir.Value }

// A frame instruments the private memory of one function.
type frame struct {
	*instrument.Editor
	escaped   map[ir.Value]bool     // by root
	variables map[ir.Value]variable // by root, which for a padded one is its new alloca
	marked    []variable            // the static ones that have redzones
	stack     ir.Value              // where the dynamic allocas start, if one has redzones
}

// checkPrivate adds redzones to f's frame and, if checks is set, checks to its accesses.
func checkPrivate(f *ir.Func, checks bool) {
	escaped := escapingRoots(f)
	if !checks && len(escaped) == 0 {
		return
	}
	fr := &frame{Editor: instrument.Open(f), escaped: escaped, variables: map[ir.Value]variable{}}
	fr.openFrame()
	var list []access
	fr.Rewrite(func(v ir.Value) {
		if checks {
			list = accessesOf(list[:0], f, v)
			for _, a := range list {
				fr.check(a)
			}
		}
		fr.keep(v)
	})
}

func byvalType(f *ir.Func, v ir.Value) (ir.Type, bool) {
	if f.Op(v) != ir.OpParam {
		return ir.Void, false
	}
	attr, ok := f.AttrsOf(int(f.Inst(v).Aux)).Get("byval")
	return attr.Type, ok
}

func isLifetimeMarker(in *ir.Inst) bool {
	return in.Intrinsic() == ir.LifetimeStart || in.Intrinsic() == ir.LifetimeEnd
}

// escapingRoots finds the variables that may be accessed by a pointer which does not name them.
func escapingRoots(f *ir.Func) map[ir.Value]bool {
	escaped := map[ir.Value]bool{}
	instrument.Each(f, func(v ir.Value) {
		addresses, _ := analysis.Addresses(f, v)
		if instrument.Root(f, v) != v && !f.Type(v).IsVector() || f.Op(v) == ir.OpICmp || isLifetimeMarker(f.Inst(v)) {
			return
		}
		for _, arg := range f.Args(v)[addresses:] {
			root := instrument.Root(f, arg)
			if _, isCopy := byvalType(f, root); isCopy || f.Op(root) == ir.OpAlloca {
				escaped[root] = true
			}
		}
	})
	return escaped
}

// openFrame lists the byval parameters and the static allocas, and pads those that escape.
func (fr *frame) openFrame() {
	b := &fr.Head
	for _, v := range b.Blocks[ir.Entry].Insts {
		if padded, ok := fr.addAlloca(b, v, b.Arg(v, 0)); ok {
			fr.marked = append(fr.marked, padded)
		}
	}
	for _, param := range b.Params {
		if t, ok := byvalType(b.Func, param); ok {
			fr.addCopy(param, t)
		}
	}
	for root := range fr.escaped {
		if b.Op(root) == ir.OpAlloca && b.Inst(root).Block != ir.Entry && fr.stack == ir.None {
			fr.stack = b.Intrinsic(ir.Stacksave, privatePtr)
		}
	}
}

// addAlloca lists the alloca v, and reports whether it has put a padded one in its place.
func (fr *frame) addAlloca(b *ir.Builder, v, count ir.Value) (variable, bool) {
	in := *b.Inst(v)
	size := b.Const(ir.I32, b.Module.SizeOf(in.AuxType()))
	if n, known := b.Uint(count); known {
		size = b.Const(ir.I32, min(n*b.Module.SizeOf(in.AuxType()), 1<<31))
	} else {
		size = b.Binary(ir.OpMul, b.Resize(ir.OpZExt, count, ir.I32), size)
	}
	if !fr.escaped[v] {
		fr.variables[v] = variable{v, size}
		return variable{}, false
	}
	padded := fr.pad(b, size, in.Align())
	b.Replace(v, b.Convert(ir.OpAddrSpaceCast, padded.start, in.Type))
	return padded, true
}

// addCopy lists a byval parameter. One that escapes moves to an alloca, which can have redzones.
func (fr *frame) addCopy(param ir.Value, t ir.Type) {
	b := &fr.Head
	size := b.Const(ir.I32, b.Module.SizeOf(t))
	if !fr.escaped[param] {
		fr.variables[param] = variable{param, size}
		return
	}
	padded := fr.pad(b, size, max(b.AttrsOf(int(b.Inst(param).Aux)).Align(), b.Module.AlignOf(t)))
	moved := b.Convert(ir.OpAddrSpaceCast, padded.start, b.Type(param))
	instrument.Each(b.Func, func(v ir.Value) {
		for i, arg := range b.Args(v) {
			if arg == param {
				b.SetArg(v, i, moved)
			}
		}
	})
	b.Inst(b.Intrinsic(ir.Memcpy, ir.Void, padded.start, param, size, b.Bool(false))).Flags |= ir.NoSanitize
	fr.marked = append(fr.marked, padded)
}

// pad allocates a variable between two redzones, and marks them.
func (fr *frame) pad(b *ir.Builder, size ir.Value, align uint64) variable {
	below := max(align, privateRedzone)
	const above = privateGranule - 1 + privateRedzone
	in := ir.Inst{Op: ir.OpAlloca, Type: privatePtr, Aux: uint64(ir.I8)}
	in.SetAlign(max(align, privateGranule))
	var total ir.Value
	if n, known := b.Uint(size); known {
		total = b.Const(ir.I32, below+n+above)
	} else {
		total = b.Binary(ir.OpAdd, size, b.Const(ir.I32, below+above))
	}
	root := b.Emit(in, total)
	padded := variable{b.PtrAdd(root, b.Const(ir.I32, below), ir.InBounds), size}
	fr.variables[root] = padded
	instrument.Call(b, markPrivate, ir.Void, padded.start, size, b.Bool(true))
	return padded
}

// keep emits v, and erases the redzones that it frees: the next frame there would be taken for one.
func (fr *frame) keep(v ir.Value) {
	b := &fr.Builder
	eraseStack := func(from ir.Value) {
		instrument.Call(b, erasePrivate, ir.Void, b.Convert(ir.OpAddrSpaceCast, from, privatePtr), b.Intrinsic(ir.Stacksave, privatePtr))
	}
	switch in := *b.Inst(v); {
	case in.Op == ir.OpAlloca && fr.escaped[v]:
		// A count that cannot be folded keeps it out of the fixed frame, where eraseStack would miss it.
		fr.addAlloca(b, v, instrument.Call(b, opaqueCount, ir.I32, b.Resize(ir.OpZExt, b.Arg(v, 0), ir.I32)))
		return
	case in.Op == ir.OpAlloca:
		fr.addAlloca(b, v, b.Arg(v, 0))
	case isLifetimeMarker(&in):
		b.Remove(v) // the redzones outlive it
		return
	case in.Intrinsic() == ir.Stackrestore && fr.stack != ir.None:
		eraseStack(b.Arg(v, 0))
	case in.Op == ir.OpRet:
		for _, padded := range fr.marked {
			instrument.Call(b, markPrivate, ir.Void, padded.start, padded.size, b.Bool(false))
		}
		if fr.stack != ir.None {
			eraseStack(fr.stack)
		}
	}
	b.Keep(v)
}

func (fr *frame) check(a access) {
	b, root := &fr.Builder, instrument.Root(fr.Func, a.address)
	search := func() {
		instrument.Call(b, searchPrivate, ir.Void, b.Convert(ir.OpAddrSpaceCast, a.address, privatePtr), b.Resize(ir.OpZExt, a.size, ir.I64), writesFlag(b, a))
	}
	if named, ok := fr.variables[root]; ok {
		fr.checkBounds(a, named)
	} else if b.Type(root) == privatePtr {
		search()
	} else if b.Type(root) == ir.Ptr(target.Generic) && b.Type(a.address) == b.Type(root) && !b.IsConstant(root) {
		b.If(b.Intrinsic(ir.AMDIsPrivate, ir.I1, a.address), search)
	}
}

func (fr *frame) checkBounds(a access, named variable) {
	b := &fr.Builder
	base, at := alias.Split(b.Func, b.Strip(a.address, ir.OpAddrSpaceCast))
	length, lengthKnown := b.Uint(a.size)
	if room, known := b.Uint(named.size); known && lengthKnown && b.Strip(base, ir.OpAddrSpaceCast) == named.start &&
		at >= 0 && length <= room && uint64(at) <= room-length {
		return
	}
	number := func(p ir.Value) ir.Value {
		return b.Cast(ir.OpPtrToInt, b.Convert(ir.OpAddrSpaceCast, p, privatePtr), ir.I32)
	}
	offset := b.Cast(ir.OpSExt, b.Binary(ir.OpSub, number(a.address), number(named.start)), ir.I64)
	size, room := b.Resize(ir.OpZExt, a.size, ir.I64), b.Resize(ir.OpZExt, named.size, ir.I64)
	outside := b.Binary(ir.OpOr, b.Compare(ir.UGT, size, room), b.Compare(ir.UGT, offset, b.Binary(ir.OpSub, room, size)))
	b.If(b.Binary(ir.OpAnd, outside, b.Compare(ir.NE, size, b.Zero(ir.I64))), func() {
		instrument.Call(b, reportPrivate, ir.Void, offset, size, writesFlag(b, a), room, b.Convert(ir.OpAddrSpaceCast, named.start, privatePtr))
	})
}

func writesFlag(b *ir.Builder, a access) ir.Value {
	return b.Resize(ir.OpZExt, b.Bool(a.writes), ir.I64)
}
