package text

import (
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

var (
	tailWords        = []string{"tail", "notail"}
	unsupportedWords = []string{
		"invoke", "resume", "landingpad", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret",
		"indirectbr", "callbr", "va_arg", "musttail",
	}
)

// readInstruction reads and emits one, or returns None if it is dropped.
func (p *parser) readInstruction() ir.Value {
	p.acceptOneOf(tailWords)
	in := ir.Inst{Op: opsByWord()[string(p.text)]}
	if p.kind != tokWord || in.Op == ir.OpInvalid {
		if slices.ContainsFunc(unsupportedWords, p.is) {
			p.fail("the instruction '%s' is not supported", p.text)
		}
		p.expected("an instruction")
	}
	p.next()
	p.args, p.targets = p.args[:0], p.targets[:0]
	atomic := (in.Op == ir.OpLoad || in.Op == ir.OpStore) && p.acceptWord("atomic")
	p.readModifiers(&in)
	switch op := in.Op; {
	case op == ir.OpCall:
		return p.readCall(in)
	case op.IsTerminator():
		p.readTerminator(&in)
	case op == ir.OpAlloca:
		p.readAlloca(&in)
	case op > ir.OpAlloca:
		p.readAccess(&in, atomic)
	default:
		p.readPure(&in)
	}
	if in.Op == ir.OpBitcast && p.hasBytes {
		return front.ByteCast(p.m, p.args[0], p.pool.Type(p.args[0]), in.Type, p.b.Emit)
	}
	p.needsUpgrade = p.needsUpgrade || front.NeedsUpgrade(p.m, &in)
	v := p.b.Emit(in, p.args...)
	if len(p.targets) > 0 {
		p.b.SetTargets(v, p.targets...)
	}
	return v
}

func (p *parser) readFlags(op ir.Op) (flags ir.Flags) {
	allowed := flagsOf(op)
	if op == ir.OpUIToFP || op == ir.OpSIToFP {
		allowed |= ir.FastMath // which permit nothing that wavec does
	}
	for i := 0; allowed != 0 && p.kind == tokWord && i < len(flagWords); i++ {
		if w := &flagWords[i]; w.flags&allowed != 0 && p.acceptWord(w.word) {
			flags, i = flags|w.flags, -1
		}
	}
	return flags & flagsOf(op)
}

// readModifiers reads the keywords that follow an operation's own.
func (p *parser) readModifiers(in *ir.Inst) {
	in.Flags = p.readFlags(in.Op)
	switch in.Op {
	case ir.OpICmp:
		in.Sub = uint8(ir.EQ) + uint8(p.oneOf(intPredWords, "an integer predicate"))
	case ir.OpFCmp:
		in.Sub = uint8(p.oneOf(floatPredWords, "a float predicate"))
	case ir.OpAtomicRMW:
		if p.acceptWord("elementwise") {
			in.Aux = front.Elementwise
		}
		in.Sub = uint8(p.oneOf(rmwWords, "an atomic operation"))
	}
}

// operand reads a value of type t as the next argument.
func (p *parser) operand(t ir.Type) ir.Type {
	p.args = append(p.args, p.readValue(t))
	return t
}

// operands reads n typed values as arguments and returns the last one's type.
func (p *parser) operands(n int) ir.Type {
	for range n - 1 {
		p.operand(p.readType())
		p.expect(',')
	}
	return p.operand(p.readType())
}

func notMetadata(c byte) bool { return c != '!' }

func (p *parser) readPure(in *ir.Inst) {
	switch op := in.Op; {
	case op.IsBinary() || op == ir.OpICmp || op == ir.OpFCmp:
		in.Type = p.operands(1)
		p.expect(',')
		if p.operand(in.Type); !op.IsBinary() {
			in.Type = in.Type.WithScalar(ir.I1)
		}
	case op.IsCast():
		p.operands(1)
		p.expectWord("to")
		in.Type = p.readType()
	case op == ir.OpGEP:
		in.Aux = uint64(p.readType())
		p.expect(',')
		for more := true; more; more = p.commaBefore(notMetadata) {
			p.operands(1)
		}
		in.Type = front.GEPType(p.pool, p.args)
	case op == ir.OpPhi:
		p.readPhi(in)
	case op == ir.OpExtractValue || op == ir.OpInsertValue:
		p.readMemberAccess(in)
	default:
		last := p.operands(arity(op))
		in.Type = resultType(op, p.pool.Type(p.args[0]), last)
	}
}

func resultType(op ir.Op, first, last ir.Type) ir.Type {
	switch {
	case op == ir.OpSelect:
		return last
	case op == ir.OpExtractElement:
		return first.Scalar()
	case op == ir.OpShuffle && first.IsVector():
		return last.WithScalar(first.Scalar())
	}
	return first
}

func (p *parser) readPhi(in *ir.Inst) {
	in.Type = p.readType()
	for more := p.kind == '['; more; more = p.commaBefore(notMetadata) {
		p.expect('[')
		p.operand(in.Type)
		p.expect(',')
		p.targets = append(p.targets, p.readBlockName())
		p.expect(']')
	}
}

func (p *parser) readMemberAccess(in *ir.Inst) {
	n := 1
	if in.Op == ir.OpInsertValue {
		n = 2
	}
	p.operands(n)
	start := p.start
	for p.commaBefore(notMetadata) {
		p.args = append(p.args, p.pool.Const(ir.I32, p.number(math.MaxUint32)))
	}
	in.Type = p.pool.Type(p.args[0])
	member, ok := front.MemberType(&p.m.Types, p.pool, in.Type, p.args[n:])
	if !ok {
		p.failAt(start, "the indices select no member of %s", p.typeName(in.Type))
	}
	if in.Op == ir.OpExtractValue {
		in.Type = member
	}
}

func (p *parser) readTerminator(in *ir.Inst) {
	switch {
	case in.Op == ir.OpRet:
		if t := p.readType(); t != ir.Void {
			p.operand(t)
		}
	case in.Op == ir.OpBr && p.is("label"):
		p.readLabel()
	case in.Op == ir.OpBr:
		in.Op = ir.OpCondBr
		p.operands(1)
		for range 2 {
			p.expect(',')
			p.readLabel()
		}
	case in.Op == ir.OpSwitch:
		p.readCase()
		p.expect('[')
		for !p.accept(']') {
			p.readCase()
		}
	}
}

func (p *parser) readCase() {
	p.operands(1)
	p.expect(',')
	p.readLabel()
}

func (p *parser) readAlloca(in *ir.Inst) {
	t := p.readType()
	in.Aux, in.Type = uint64(t), ir.Ptr(0)
	in.SetAlign(p.m.AlignOf(t))
	for p.commaBefore(notMetadata) {
		switch {
		case p.acceptWord("align"):
			in.SetAlign(p.alignment())
		case p.is("addrspace"):
			in.Type = ir.Ptr(p.addressSpace())
		default:
			p.operands(1)
		}
	}
	if len(p.args) == 0 {
		p.args = append(p.args, p.pool.Const(ir.I32, 1))
	}
}

func (p *parser) readAccess(in *ir.Inst, atomic bool) {
	var accessed ir.Type
	switch in.Op {
	case ir.OpLoad:
		in.Type = p.readType()
		p.expect(',')
		p.operands(1)
		accessed = in.Type
	case ir.OpStore:
		p.operands(2)
		accessed = p.pool.Type(p.args[0])
		slices.Reverse(p.args)
	case ir.OpAtomicRMW:
		accessed, atomic = p.operands(2), true
		in.Type = accessed
	case ir.OpCmpXchg:
		accessed, atomic = p.operands(3), true
		in.Type = p.m.Types.Struct(accessed, ir.I1)
	case ir.OpFence:
		p.readAtomicity(in)
		return
	}
	if atomic {
		p.readAtomicity(in)
	}
	if p.commaBefore(notMetadata) {
		p.expectWord("align")
		in.SetAlign(p.alignment())
	} else {
		in.SetAlign(p.m.AlignOf(accessed))
	}
}

func (p *parser) readAtomicity(in *ir.Inst) {
	if p.acceptWord("syncscope") {
		p.expect('(')
		start := p.start
		scope, err := front.ScopeNamed(p.stringLiteral())
		p.check(start, err)
		p.expect(')')
		in.Scope = scope
	}
	in.Order = ir.Ordering(p.oneOf(orderingWords, "an atomic ordering"))
	if in.Op == ir.OpCmpXchg {
		in.Aux = uint64(p.oneOf(orderingWords, "the ordering on failure"))
	}
}

func (p *parser) readCall(in ir.Inst) ir.Value {
	site := ir.Site{Conv: p.readConv(), ResultAttrs: p.readAttrs(false)}
	space := p.addressSpace()
	signature := p.readType()
	if in.Type = signature; signature.Kind() == ir.KindFunc {
		in.Type = p.m.Types.Of(signature).Elem
	}
	name := p.token
	callee, builtin := p.readCallee(space)
	p.readArguments(&site, builtin != nil && builtin.Dropped)
	site.Attrs = p.readAttrs(true)
	p.skipBundles(builtin)
	if site.Conv != ir.ConvC || site.Attrs != nil || site.ResultAttrs != nil || site.ParamAttrs != nil {
		in.Extra = p.m.Sites.Add(site)
	}
	var v ir.Value
	switch {
	case builtin == nil:
		v = p.emitCall(in, signature, callee, &name)
	case builtin.Dropped:
		return ir.None
	default:
		if v = builtin.Emit(&p.b, in, p.args); v == ir.None {
			p.failAt(name.start, "the arguments do not fit the intrinsic")
		}
	}
	front.NoteRange(p.b.Func, v, site.ResultAttrs)
	return v
}

// readCallee returns neither result for an undeclared, unknown intrinsic.
func (p *parser) readCallee(space ir.Space) (ir.Value, *front.Builtin) {
	if p.acceptWord("asm") {
		return p.readAsm(), nil
	}
	if p.kind == '@' {
		s, declared := p.symbols[string(p.key())]
		if !declared && strings.HasPrefix(p.name(), "llvm.") {
			s.builtin = front.BuiltinNamed(p.name())
			p.next()
			return ir.None, s.builtin
		}
		if s.builtin != nil {
			p.next()
			return ir.None, s.builtin
		}
	}
	return p.readValue(ir.Ptr(space)), nil
}

func (p *parser) readAsm() ir.Value {
	asm := ir.Asm{SideEffect: p.acceptWord("sideeffect")}
	p.acceptWord("alignstack")
	asm.Text = p.stringLiteral()
	p.expect(',')
	asm.Constraints = p.stringLiteral()
	return p.pool.Leaf(ir.OpAsm, ir.Ptr(0), uint64(p.m.AddAsm(asm)))
}

func (p *parser) readArguments(site *ir.Site, dropped bool) {
	if dropped && p.kind == '(' {
		p.skipGroup()
		return
	}
	p.expect('(')
	for i := 0; p.more(i, ')'); i++ {
		t := p.readType()
		if t == ir.Metadata {
			meta, _ := p.readMetadata()
			p.args = append(p.args, p.pool.NewData(ir.OpMetadata, t, []byte(front.OperandText(meta))))
			continue
		}
		p.readParamAttrs(site, i)
		p.operand(t)
	}
}

// skipBundles drops the operand bundles of llvm.assume and refuses any others.
func (p *parser) skipBundles(builtin *front.Builtin) {
	if p.kind != '[' {
		return
	}
	if builtin == nil || builtin.ID != ir.Assume {
		p.fail("operand bundles are not supported")
	}
	p.next()
	for i := 0; p.more(i, ']'); i++ {
		p.skipOperand()
	}
}

func (p *parser) emitCall(in ir.Inst, signature ir.Type, callee ir.Value, name *token) ir.Value {
	if signature.Kind() != ir.KindFunc {
		c := &ir.Composite{Kind: ir.KindFunc, Elem: in.Type}
		for _, arg := range p.args {
			c.Fields = append(c.Fields, p.pool.Type(arg))
		}
		signature = p.intern(name.start, c)
	}
	if callee == ir.None {
		declared := &ir.Func{Global: &ir.Global{ValueType: signature}, Module: p.m}
		declared.Func = declared
		p.addGlobal(declared.Global, name)
		callee = p.pool.Address(declared.Global)
	}
	in.Aux = uint64(signature)
	p.args = append(p.args, callee)
	return p.b.Emit(in, p.args...)
}
