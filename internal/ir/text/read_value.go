package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

func (p *parser) typeName(t ir.Type) string { return TypeString(p.m, t) }

func (p *parser) readTypedValue() ir.Value { return p.readValue(p.readType()) }

// readValue reads a value that must have type t.
func (p *parser) readValue(t ir.Type) ir.Value {
	start := p.start
	if !front.IsStorable(t) {
		p.fail("values of type %s are not supported here", p.typeName(t))
	}
	var v ir.Value
	if p.kind == '%' {
		v = p.readLocal(t)
	} else {
		v = p.readConstant(t)
	}
	if actual := p.pool.Type(v); actual != t {
		p.seek(start)
		p.fail("'%.40s' has type %s, but %s is expected", p.src[p.start:p.end], p.typeName(actual), p.typeName(t))
	}
	return v
}

func (p *parser) readConstant(t ir.Type) ir.Value {
	switch p.kind {
	case tokNumber:
		return p.readNumber(t)
	case '@':
		return p.pool.Address(p.readGlobal())
	case '<':
		return p.readVector(t)
	case '[', '{':
		return p.readAggregate(t)
	case tokWord:
		return p.readWordConstant(t)
	}
	p.expected("a value")
	return ir.None
}

func (p *parser) readGlobal() *ir.Global {
	s := p.symbols[string(p.key())]
	if s.builtin != nil {
		p.fail("an intrinsic has no address")
	}
	if s.global == nil {
		p.fail("%s is not declared", p.src[p.start:p.end])
	}
	p.next()
	return s.global
}

func (p *parser) readWordConstant(t ir.Type) ir.Value {
	switch {
	case p.acceptWord("poison"):
		return p.pool.Poison(t)
	case p.acceptWord("undef"):
		return p.pool.Undef(t)
	case p.acceptWord("true"):
		return p.pool.Bool(true)
	case p.acceptWord("false"):
		return p.pool.Bool(false)
	case p.acceptWord("zeroinitializer"), t.IsPtr() && !t.IsVector() && p.acceptWord("null"):
		return p.pool.Zero(t)
	case t.IsVector() && p.acceptWord("splat"):
		p.expect('(')
		elem := p.readMember(t.Scalar())
		p.expect(')')
		if p.pool.Op(elem) == ir.OpZero {
			return p.pool.Zero(t)
		}
		return p.pool.Splat(t, elem)
	case p.acceptWord("c"):
		data := p.stringLiteral()
		return p.pool.NewData(ir.OpData, p.m.Types.Array(ir.I8, uint64(len(data))), []byte(data))
	case bytes.HasPrefix(p.text[1:], []byte("0x")), t.IsFloat() && p.atSpecialFloat():
		return p.readNumber(t)
	case p.is("blockaddress"), p.is("dso_local_equivalent"), p.is("no_cfi"), p.is("ptrauth"):
		p.fail("'%s' is not supported", p.text)
	}
	return p.readExpression(t)
}

// readNested reads a typed constant within another.
func (p *parser) readNested() ir.Value {
	p.enter()
	defer p.leave()
	t := p.readType()
	if p.kind == '%' {
		p.expected("a constant")
	}
	return p.readValue(t)
}

func (p *parser) readMember(want ir.Type) ir.Value {
	start := p.start
	v := p.readNested()
	if t := p.pool.Type(v); t != want {
		p.failAt(start, "the member has type %s, but %s is expected", p.typeName(t), p.typeName(want))
	}
	return v
}

// readVector reads each text once in a function, since a few long masks serve most of its shuffles.
func (p *parser) readVector(t ir.Type) ir.Value {
	const longest = 1 << 12
	if !t.IsVector() || p.b.Func == nil || p.pool != &p.b.Pool {
		return p.readAggregate(t)
	}
	start := p.start
	end := start + bytes.IndexByte(p.src[start:min(start+longest, len(p.src))], '>') + 1
	if v, ok := p.vectors[string(p.src[start:end])]; ok && p.pool.Type(v) == t {
		p.seek(end)
		return v
	}
	v := p.readAggregate(t)
	if p.previousEnd == end {
		p.vectors[string(p.src[start:end])] = v
	}
	return v
}

func (p *parser) readAggregate(t ir.Type) ir.Value {
	start, brackets := p.start, "<>"
	switch {
	case t.Kind() == ir.KindArray:
		brackets = "[]"
	case t.Kind() == ir.KindStruct:
		brackets = "{}"
	case !t.IsVector():
		p.expected("a value of type " + p.typeName(t))
	}
	packed := t.Kind() == ir.KindStruct && p.m.Types.Of(t).Packed
	if packed {
		p.expect('<')
	}
	p.expect(tokenKind(brackets[0]))
	members, n := make([]ir.Value, 0, 16), p.m.Types.NumMembers(t)
	for i := 0; p.more(i, tokenKind(brackets[1])); i++ {
		if uint64(i) == n {
			p.fail("%s has only %d members", p.typeName(t), n)
		}
		members = append(members, p.readMember(p.m.Types.Member(t, uint64(i))))
	}
	if packed {
		p.expect('>')
	}
	if uint64(len(members)) != n {
		p.failAt(start, "%s has %d members, not %d", p.typeName(t), n, len(members))
	}
	return p.aggregate(t, members)
}

func (p *parser) aggregate(t ir.Type, members []ir.Value) ir.Value {
	if len(members) == 0 {
		return p.pool.Zero(t)
	}
	isSymbolic := func(v ir.Value) bool { return p.pool.Op(v) != ir.OpInt && p.pool.Op(v) != ir.OpFloat }
	elem := p.pool.Type(members[0])
	if t.Kind() != ir.KindArray || !front.IsDataElement(elem) || slices.ContainsFunc(members, isSymbolic) {
		return p.pool.New(ir.Inst{Op: ir.OpAggregate, Type: t}, members...)
	}
	var data []byte
	for _, v := range members {
		data = binary.LittleEndian.AppendUint64(data, p.pool.Inst(v).Aux)[:len(data)+elem.Bits()/8]
	}
	return p.pool.NewData(ir.OpData, t, data)
}

// readExpression reads a constant expression. The verifier checks its types.
func (p *parser) readExpression(t ir.Type) ir.Value {
	start, in := p.start, ir.Inst{Op: opsByWord()[string(p.text)]}
	if in.Op == ir.OpInvalid || in.Op > ir.OpShuffle || in.Op == ir.OpFreeze {
		p.expected("a value of type " + p.typeName(t))
	}
	p.next()
	p.readModifiers(&in)
	if p.acceptWord("inrange") && p.kind == '(' {
		p.skipGroup()
	}
	p.expect('(')
	if in.Op == ir.OpGEP {
		in.Aux = uint64(p.readType())
		p.expect(',')
	}
	var args []ir.Value
	for more := true; more; more = p.accept(',') {
		p.acceptWord("inrange")
		args = append(args, p.readNested())
	}
	if in.Op.IsCast() {
		p.expectWord("to")
		t = p.readType()
	}
	p.expect(')')
	if in.Op != ir.OpGEP && len(args) != arity(in.Op) {
		p.failAt(start, "%s takes %d operands", in.Op, arity(in.Op))
	}
	if in.Type = t; in.Op == ir.OpBitcast && p.pool.Type(args[0]) == t {
		return args[0]
	}
	if in.Op == ir.OpBitcast && p.hasBytes {
		return front.ByteCast(p.m, args[0], p.pool.Type(args[0]), t, p.pool.New)
	}
	return p.pool.New(in, args...)
}

// arity returns how many operands an arithmetic or vector operation takes.
func arity(op ir.Op) int {
	switch {
	case op.IsCast() || op == ir.OpFNeg || op == ir.OpFreeze:
		return 1
	case op == ir.OpSelect || op == ir.OpInsertElement || op == ir.OpShuffle:
		return 3
	}
	return 2
}

func (p *parser) readNumber(t ir.Type) ir.Value {
	switch {
	case t.IsVector() || !t.IsInt() && !t.IsFloat():
		p.expected("a value of type " + p.typeName(t))
	case t.IsFloat():
		return p.pool.Const(t, p.floatBits(t))
	case t.Bits() > 64:
		n := p.bigInteger()
		data := n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(t.Bits()))).FillBytes(make([]byte, (t.Bits()+63)/64*8))
		slices.Reverse(data)
		return p.pool.NewData(ir.OpInt, t, data)
	}
	return p.pool.Const(t, p.integer())
}

// integer reads an integer and returns its low bits, as LLVM does.
func (p *parser) integer() uint64 {
	if p.kind == tokNumber && p.numeral {
		return p.number(math.MaxUint64)
	}
	if p.kind == tokNumber && len(p.text) < 19 {
		if n, err := strconv.ParseInt(string(p.text), 10, 64); err == nil {
			p.next()
			return uint64(n)
		}
	}
	n := p.bigInteger()
	return n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}

func (p *parser) bigInteger() *big.Int {
	digits, base := p.text, 10
	signed := bytes.HasPrefix(digits, []byte("s0x"))
	if signed || bytes.HasPrefix(digits, []byte("u0x")) {
		digits, base = digits[3:], 16
	}
	if len(digits) > ir.MaxIntBits {
		p.fail("the number has more than %d digits", ir.MaxIntBits)
	}
	n, ok := new(big.Int).SetString(string(digits), base)
	if !ok || p.kind != tokNumber && p.kind != tokWord {
		p.expected("an integer")
	}
	if signed && n.Sign() > 0 { // the highest set bit is the sign
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	p.next()
	return n
}
