package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A namedType is the definition of a %name, parsed when first needed.
type namedType struct {
	offset, end int
	t           ir.Type
	open        bool // being parsed
}

// incomplete stands for a type within its own definition, where only a typed
// pointer may point to it.
const incomplete = ir.Type(math.MaxUint32)

func (p *parser) intern(offset int, c *ir.Composite) ir.Type {
	t, err := front.Intern(&p.m.Types, c)
	p.check(offset, err)
	return t
}

func (p *parser) readType() ir.Type {
	start := p.start
	t := p.readBaseType()
	for {
		switch {
		case p.atPointerMark() || p.kind == '(' && p.skipPointeeParams():
			t = ir.Ptr(p.addressSpace())
			p.expect('*')
		case t == incomplete:
			p.failAt(start, "the type contains itself")
		case p.kind == '(':
			t = p.readFuncType(t)
		default:
			if p.layout.Differs() {
				p.check(start, p.layout.Check(t))
			}
			return t
		}
	}
}

func (p *parser) atPointerMark() bool { return p.kind == '*' || p.is("addrspace") }

// skipPointeeParams passes over the parameters of a function type that is only
// pointed to. They may hold the type that is being defined.
func (p *parser) skipPointeeParams() bool {
	open := p.token
	if p.skipGroup(); p.atPointerMark() {
		return true
	}
	p.token = open
	return false
}

func (p *parser) readBaseType() ir.Type {
	switch p.kind {
	case tokWord:
		return p.readWordType()
	case '%':
		return p.namedType()
	case '[', '<', '{':
		return p.readCachedType()
	}
	p.expected("a type")
	return ir.Void
}

// A typeCache remembers the text of recent vectors, arrays and structs. A line of Triton's IR
// may spell out a struct of hundreds of fields, and the next line the same one.
type typeCache [64][4]struct {
	text []byte
	t    ir.Type
}

func (p *parser) readCachedType() ir.Type {
	rest := p.src[p.start:]
	if len(rest) < 8 {
		return p.readBracketType("")
	}
	set := &p.recentTypes[binary.LittleEndian.Uint64(rest)*0x9e3779b97f4a7c15>>58]
	for i := range set {
		if text := set[i].text; text != nil && bytes.HasPrefix(rest, text) {
			p.seek(p.start + len(text))
			return set[i].t
		}
	}
	t := p.readBracketType("")
	copy(set[1:], set[:])
	set[0].text, set[0].t = p.src[len(p.src)-len(rest):p.previousEnd], t
	return t
}

func (p *parser) readWordType() ir.Type {
	if t := commonType(p.text); t != ir.Void {
		p.next()
		return t
	}
	start, word := p.start, p.text
	switch {
	case (word[0] == 'i' || word[0] == 'b') && isNumeral(word[1:]):
		p.hasBytes = p.hasBytes || word[0] == 'b'
		bits, _ := strconv.ParseUint(string(word[1:]), 10, 64) // saturates
		t, err := front.IntType(bits)
		p.check(start, err)
		p.next()
		return t
	case p.acceptWord("ptr"):
		return ir.Ptr(p.addressSpace())
	case p.acceptWord("target"):
		return p.readTargetType()
	}
	for i := range simpleTypes {
		if p.acceptWord(simpleTypes[i].word) {
			return simpleTypes[i].t
		}
	}
	p.expected("a type")
	return ir.Void
}

func commonType(word []byte) ir.Type {
	switch string(word) {
	case "i32":
		return ir.I32
	case "i64":
		return ir.I64
	case "float":
		return ir.F32
	case "half":
		return ir.F16
	}
	return ir.Void
}

// addressSpace reads an optional addrspace(N).
func (p *parser) addressSpace() ir.Space {
	if !p.acceptWord("addrspace") {
		return 0
	}
	p.expect('(')
	var space ir.Space
	switch {
	case p.kind != tokString:
		space = ir.Space(p.number(ir.MaxSpace))
	case p.name() == "A":
		space = p.m.Layout.AllocaSpace
	case p.name() == "G":
		space = p.m.Layout.GlobalSpace
	case p.name() != "P":
		p.expected(`a number, "A", "G" or "P"`)
	}
	p.accept(tokString)
	p.expect(')')
	return space
}

// readBracketType reads an array, a vector or a struct, which gets the name.
func (p *parser) readBracketType(name string) ir.Type {
	p.enter()
	defer p.leave()
	start, open := p.start, p.kind
	p.next()
	if open == '{' || open == '<' && p.accept('{') {
		c := &ir.Composite{Kind: ir.KindStruct, Name: name, Packed: open == '<'}
		for i := 0; p.more(i, '}'); i++ {
			c.Fields = append(c.Fields, p.readType())
		}
		if c.Packed {
			p.expect('>')
		}
		return p.intern(start, c)
	}
	if p.is("vscale") {
		p.fail("scalable vectors are not supported")
	}
	n := p.number(math.MaxUint64)
	p.expectWord("x")
	elem := p.readType()
	if open == '[' {
		p.expect(']')
		return p.intern(start, &ir.Composite{Kind: ir.KindArray, Elem: elem, Len: n})
	}
	p.expect('>')
	t, err := front.VectorType(elem, n)
	p.check(start, err)
	return t
}

func (p *parser) readFuncType(result ir.Type) ir.Type {
	p.enter()
	defer p.leave()
	start, c := p.start, &ir.Composite{Kind: ir.KindFunc, Elem: result}
	p.expect('(')
	for i := 0; p.more(i, ')'); i++ {
		if c.Variadic = p.acceptWord("..."); c.Variadic {
			p.expect(')')
			break
		}
		c.Fields = append(c.Fields, p.readType())
	}
	return p.intern(start, c)
}

func (p *parser) readTargetType() ir.Type {
	p.enter()
	defer p.leave()
	start := p.start
	p.expect('(')
	c := &ir.Composite{Kind: ir.KindTarget, Name: p.stringLiteral()}
	for p.more(1, ')') {
		if p.kind == tokNumber {
			c.Ints = append(c.Ints, uint32(p.number(math.MaxUint32)))
		} else {
			c.Fields = append(c.Fields, p.readType())
		}
	}
	return p.intern(start, c)
}

// namedType reads a %name, and its definition if that is still to do.
func (p *parser) namedType() ir.Type {
	name := p.token
	def := p.types[string(name.key())]
	if def == nil {
		p.fail("the type %s is not defined", p.src[p.start:p.end])
	}
	p.next()
	if def.open || def.end == 0 && p.atPointerMark() {
		return incomplete
	}
	if def.end == 0 {
		after := p.token
		def.open = true
		p.seek(def.offset)
		def.t = p.readTypeDefinition(name.name())
		def.open, def.end, p.token = false, p.start, after
	}
	return def.t
}

func (p *parser) readTypeDefinition(name string) ir.Type {
	p.expectWord("type")
	if p.acceptWord("opaque") {
		return p.intern(p.start, &ir.Composite{Kind: ir.KindStruct, Name: name, Bodiless: true})
	}
	if p.kind == '{' || p.kind == '<' {
		return p.readBracketType(name)
	}
	p.enter()
	defer p.leave()
	return p.readType()
}
