package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Arguments and results travel as dwords. Each scalar starts a new one, except
// that the 16-bit elements of a vector go in pairs. A result too large for the
// registers is stored through a pointer that comes before the arguments.

// eachRegisterGroup visits the parts of t that start a dword.
func (l *lowerer) eachRegisterGroup(t ir.Type, visit func(t ir.Type, words int)) {
	l.count(t)
	l.eachMember(t, 0, func(t ir.Type, _ uint64) {
		groups := t.Lanes()
		if l.Module.ScalarBits(t) == 16 {
			groups = 1
		} else {
			t = t.Scalar()
		}
		for range groups {
			visit(t, (l.Module.BitsOf(t)+31)/32)
		}
	})
}

func (l *lowerer) wordsIn(t ir.Type) (n int) {
	if t != ir.Void {
		l.eachRegisterGroup(t, func(_ ir.Type, words int) { n += words })
	}
	return n
}

// flatten appends the dwords of a value to l.words.
func (l *lowerer) flatten(t ir.Type, scalars []value, attrs ir.Attrs) {
	if t.IsInt() && !t.IsVector() && t.Bits() < 32 {
		x := l.toInt(scalars[0])
		if signed := attrs.Has("signext"); signed || attrs.Has("zeroext") {
			x = l.extend(x, t.Bits(), signed)
		}
		l.words = append(l.words, x)
		return
	}
	l.eachRegisterGroup(t, func(t ir.Type, words int) {
		l.pack(l.bits.reset(), t, scalars[:t.Lanes()]...)
		for i := range words {
			l.words = append(l.words, l.slice(&l.bits, 32*i, 32))
		}
		scalars = scalars[t.Lanes():]
	})
}

// unflatten fills out with the value of type t whose dwords next gives.
func (l *lowerer) unflatten(t ir.Type, out []value, next func() value) {
	l.eachRegisterGroup(t, func(t ir.Type, words int) {
		l.bits.reset()
		for range words {
			l.bits.addWord(next(), 32)
		}
		l.unpack(&l.bits, 0, t, out[:t.Lanes()])
		out = out[t.Lanes():]
	})
}

func (l *lowerer) returnsInMemory(t ir.Type) bool { return l.wordsIn(t) > target.ResultVGPRs }

// legalSignature returns the type of a function that takes n dwords.
func (l *lowerer) legalSignature(result ir.Type, n int) (signature, legalResult ir.Type) {
	if words := l.wordsIn(result); words > 0 && words <= target.ResultVGPRs {
		legalResult = dwords(words)
	}
	return l.Module.Types.Func(legalResult, slices.Repeat([]ir.Type{ir.I32}, n)...), legalResult
}

func (l *lowerer) receiveArgs() {
	signature, old := l.Signature(), l.Params
	var params []value
	next := func() value {
		params = append(params, l.New(ir.Inst{Op: ir.OpParam, Type: ir.I32, Aux: uint64(len(params))}))
		return params[len(params)-1]
	}
	if l.returnsInMemory(signature.Elem) {
		l.resultAddress = l.fromInt(next(), stackAddress)
	}
	placed := argumentList{lowerer: l}
	for i, param := range old {
		attrs := l.AttrsOf(i)
		if l.target.Relocatable && attrs.Has("byval") {
			placed.upTo(len(params), nil)
			l.set(param, placed.receiveObject(next(), l.Type(param), attrs))
			continue
		}
		first := len(params)
		l.unflatten(l.Type(param), l.define(param), next)
		placed.words(first, len(params), attrs)
	}
	placed.checkSGPRs(l.Global, l.Attrs)
	l.ValueType, _ = l.legalSignature(signature.Elem, len(params))
	l.Params, l.ParamAttrs, l.ResultAttrs = params, placed.attrs, nil
}

func (l *lowerer) plainAccess(op ir.Op, t ir.Type) ir.Inst {
	in := ir.Inst{Op: op}
	in.SetAlign(min(l.Module.AlignOf(t), target.StackAlign))
	return in
}

func (l *lowerer) lowerRet(v value) {
	l.words = l.words[:0]
	for _, x := range l.Args(v) {
		switch t := l.Type(x); {
		case l.kernel != nil:
			l.fail("a kernel cannot return a value")
		case l.resultAddress != ir.None:
			l.storeValue(l.plainAccess(ir.OpStore, t), t, l.resultAddress, l.scalars(x))
		default:
			l.flatten(t, l.scalars(x), l.plan.Of(l.Func).site.ResultAttrs)
		}
	}
	if len(l.words) == 0 {
		l.Emit(ir.Inst{Op: ir.OpRet})
	} else {
		l.Emit(ir.Inst{Op: ir.OpRet}, l.vector(l.words...))
	}
}

func (l *lowerer) lowerCall(v value) {
	in, args := *l.Inst(v), l.Args(v)
	callee, args := args[len(args)-1], args[:len(args)-1]
	if l.Op(callee) == ir.OpAsm {
		l.lowerAsm(v, callee, args)
		return
	}
	if g := l.GlobalOf(callee); g != nil && l.lowerHardware(v, g.Name, args) {
		return
	}
	callee = l.one(callee)
	site, declared := l.SiteOf(v), l.checkCallee(callee)
	for _, arg := range args {
		l.one(arg)
	}
	l.words = l.words[:0]
	result, slot := in.Type, ir.None
	if l.returnsInMemory(result) {
		slot = l.alloca(result, l.i32(1), target.StackAlign)
		l.words = append(l.words, l.toInt(slot))
	}
	placed := argumentList{lowerer: l}
	for i, arg := range args {
		attrs, scalars := site.AttrsOf(i), l.scalars(arg)
		if more := declared.AttrsOf(i); len(more) > 0 {
			attrs = slices.Concat(attrs, more)
		}
		first := len(l.words)
		switch {
		case attrs.Has("byval") && l.target.Relocatable:
			placed.upTo(first, nil)
			placed.passObject(scalars[0], attrs)
			l.words = append(l.words, l.Undef(ir.I32))
			continue
		case attrs.Has("byval"):
			scalars = []value{l.copyByValue(scalars[0], target.ByValueAlign(l.Module, attrs), attrs)}
		}
		l.flatten(l.Type(arg), scalars, attrs)
		placed.words(first, len(l.words), attrs)
	}
	placed.checkSGPRs(l.GlobalOf(callee), site.Attrs, declared.Attrs)
	signature, legalResult := l.legalSignature(result, len(l.words))
	call := ir.Inst{Op: ir.OpCall, Type: legalResult, Aux: uint64(signature)}
	call.Extra = l.Module.Sites.Add(ir.Site{Conv: site.Conv, Attrs: site.Attrs, ParamAttrs: placed.attrs})
	returned, taken := l.Emit(call, append(l.words, callee)...), 0
	switch {
	case slot != ir.None:
		l.loadValue(l.plainAccess(ir.OpLoad, result), result, slot, l.define(v))
	case result != ir.Void:
		l.unflatten(result, l.define(v), func() value {
			taken++
			return l.element(returned, taken-1)
		})
	}
}

// checkCallee returns the attributes that a direct callee declares.
func (l *lowerer) checkCallee(callee value) *ir.Site {
	g := l.GlobalOf(callee)
	if g == nil || g.Func == nil {
		if isSegment(l.Type(callee).Space()) {
			l.fail("address space %d holds no code", l.Type(callee).Space())
		}
		return l.Module.Sites.At(0)
	}
	switch fp := l.plan.Of(g.Func); {
	case strings.HasPrefix(g.Name, "llvm."):
		l.refuseIntrinsic(g.Name)
	case fp.site.Attrs.Has("dontcall-error"):
		l.failWithHint(fp.site.Attrs.Value("dontcall-error"), `call of @%s, which is marked "dontcall-error"`, g.Name)
	case !fp.isDefined && !l.target.Relocatable:
		l.failWithHint("add the file or library that defines it", "call of @%s, which is not defined", g.Name)
	case fp.Kernel != nil:
		l.fail("@%s is a kernel, and cannot be called", g.Name)
	}
	return &l.plan.Of(g.Func).site
}

// libraryFunctions are the intrinsics that no instruction computes, and that llc refuses too.
var libraryFunctions = [...]string{"tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"}

func (l *lowerer) refuseIntrinsic(name string) {
	hint := ""
	if base, _, _ := strings.Cut(strings.TrimPrefix(name, "llvm."), "."); slices.Contains(libraryFunctions[:], base) {
		hint = "call the device library's function, such as __ocml_" + base + "_f32"
	}
	l.failWithHint(hint, "the intrinsic %s is not supported, and @%s calls it", name, l.Origin(l.at).Name)
}

// asOperand returns a value as one scalar or vector, for inline assembly or
// for an instruction that takes packed elements.
func (l *lowerer) asOperand(v value) value {
	t := l.Type(v)
	if !isList(t) && !isWide(t) {
		return l.one(v)
	}
	if l.whole[v] != ir.None {
		return l.whole[v]
	}
	if t.IsAggregate() || l.Module.BitsOf(t) > 32*maxDwords {
		l.fail("an operand must be a scalar or a vector of at most %d bits", 32*maxDwords)
	}
	scalars := l.scalars(v)
	l.pack(l.bits.reset(), t, scalars...)
	return l.sliceDwords(&l.bits, 0, (l.bits.length+31)/32)
}

// emitWithOperands re-emits the call v on the given operands. Unless its result
// is a scalar, that comes back as dwords, each member starting a new one.
func (l *lowerer) emitWithOperands(v value, in ir.Inst, operands []value) {
	t := in.Type
	if t == ir.Void {
		l.Emit(in, operands...)
		return
	}
	out := l.define(v)
	if !isList(t) && !isWide(t) {
		in.Type = container(t)
		out[0] = l.Emit(in, operands...)
		return
	}
	words := 0
	l.eachMember(t, 0, func(t ir.Type, _ uint64) {
		if t == ir.I1 {
			l.fail("an i1 cannot be one of several outputs")
		}
		words += (l.Module.BitsOf(t) + 31) / 32
	})
	if words == 0 || words > maxDwords {
		l.fail("the outputs must take 1 to %d registers, not %d", maxDwords, words)
	}
	in.Type = dwords(words)
	l.packDwords(l.bits.reset(), l.Emit(in, operands...))
	at := 0
	l.eachMember(t, 0, func(t ir.Type, _ uint64) {
		l.unpack(&l.bits, at, t, out[:t.Lanes()])
		out, at = out[t.Lanes():], at+(l.Module.BitsOf(t)+31)&^31
	})
}

func (l *lowerer) lowerAsm(v, asm value, args []value) {
	operands := make([]value, 0, 8)
	for _, arg := range args {
		x := l.asOperand(arg)
		if t := l.Type(arg); l.Op(x) == ir.OpInt && t.IsInt() && t != ir.I1 {
			x = l.signExtend(x, l.Module.BitsOf(t)) // as an immediate is printed
		}
		operands = append(operands, x)
	}
	l.emitWithOperands(v, *l.Inst(v), append(operands, asm))
}
