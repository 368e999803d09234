package text

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// An attrGroup is the definition of a #number, parsed when first needed.
type attrGroup struct {
	offset, end int
	attrs       ir.Attrs
}

func (p *parser) readConv() ir.Conv {
	if p.kind != tokWord {
		return ir.ConvC
	}
	if p.acceptWord("cc") {
		return ir.Conv(p.number(1023))
	}
	for i := range convWords {
		if p.acceptWord(convWords[i].word) {
			return convWords[i].conv
		}
	}
	return ir.ConvC
}

func (p *parser) readParamAttrs(site *ir.Site, i int) {
	if attrs := p.readAttrs(false); attrs != nil {
		site.ParamAttrs = append(site.ParamAttrs, make([]ir.Attrs, i+1-len(site.ParamAttrs))...)
		site.ParamAttrs[i] = attrs
	}
}

// readAttrs reads the attributes of a value, or of a function or call.
func (p *parser) readAttrs(ofFunc bool) ir.Attrs {
	var attrs ir.Attrs
	inline := false
	for ofFunc && p.kind == '#' && p.isNumbered() || p.atAttr() {
		switch {
		case p.kind != '#':
			attrs, inline = p.readAttr(attrs), true
		case attrs == nil:
			attrs = slices.Clip(p.attrGroup().attrs) // shared until something is added
		default:
			attrs = append(attrs, p.attrGroup().attrs...)
		}
	}
	if ofFunc && inline {
		return front.UpgradeFuncAttrs(attrs)
	}
	return attrs
}

func (p *parser) atAttr() bool {
	return p.kind == tokString || p.kind == tokWord && attrsByWord()[string(p.text)] != ""
}

// attrGroup reads a #number. As in LLVM, an undefined group is empty.
func (p *parser) attrGroup() *attrGroup {
	if p.kind != '#' {
		p.expected("an attribute group")
	}
	group := p.groups[string(p.text)]
	p.next()
	if group == nil {
		return &attrGroup{}
	}
	if group.end == 0 {
		after := p.token
		p.seek(group.offset)
		p.expect('=')
		p.expect('{')
		for !p.accept('}') {
			if p.kind == tokWord && !p.atAttr() {
				p.fail("the attribute '%.40s' is unknown", p.text)
			} else if !p.atAttr() {
				p.expected("an attribute or '}'")
			}
			group.attrs = p.readAttr(group.attrs)
		}
		group.attrs = front.UpgradeFuncAttrs(group.attrs)
		group.end, p.token = p.start, after
	}
	return group
}

// readAttr appends one attribute, unless the IR has no way to hold it.
func (p *parser) readAttr(attrs ir.Attrs) ir.Attrs {
	if p.kind == tokString {
		start := p.start
		a := ir.Attr{Key: p.stringLiteral(), Quoted: true}
		p.check(start, front.CheckQuotedAttr(a.Key))
		if p.accept('=') {
			a.Value = p.stringLiteral()
		}
		return append(attrs, a)
	}
	a := front.KeywordAttr(attrsByWord()[string(p.text)])
	p.next()
	switch {
	case a.Key == "align" && p.kind != '(', a.Key == "alignstack" && p.kind == '=':
		p.accept('=')
		a.Int = p.alignment()
	case p.kind == '(':
		p.readAttrArgument(&a)
	case front.AttrTakesType(a.Key), a.Key == "memory", a.Key == "range", a.Key == "denormal_fpenv":
		p.expected("'(' and the attribute's argument")
	}
	if a.Key == "range" && a.Type.Bits() > 64 || a.Key == "dead_on_return" && a.Value != "" {
		return attrs
	}
	return append(attrs, a)
}

func (p *parser) readAttrArgument(a *ir.Attr) {
	p.expect('(')
	switch a.Key {
	case "align", "alignstack":
		a.Int = p.alignment()
	case "dereferenceable", "dereferenceable_or_null":
		a.Int = p.number(math.MaxUint64)
	case "memory":
		a.Int = p.readMemoryEffects()
	case "denormal_fpenv":
		a.Int = p.readDenormalModes()
	case "nofpclass":
		a.Int = p.readFloatClasses()
	case "range":
		if a.Type = p.readType(); !a.Type.IsInt() || a.Type.IsVector() {
			p.fail("a range is of an integer type")
		}
		a.Range.Lo = p.integer() & ir.Mask(a.Type.Bits())
		p.expect(',')
		a.Range.Hi = p.integer() & ir.Mask(a.Type.Bits())
	default:
		if front.AttrTakesType(a.Key) {
			a.Type = p.readType()
		} else {
			a.Value = p.readRawArgument()
		}
	}
	p.expect(')')
}

func (p *parser) readRawArgument() string {
	start := p.start
	for p.kind != ')' && p.kind != tokEOF {
		p.skipItem()
	}
	return string(p.src[start:p.start])
}

func (p *parser) readMemoryEffects() (effects uint64) {
	for more := true; more; more = p.accept(',') {
		location := p.token
		labelled := p.accept(tokLabel)
		access := uint64(p.oneOf(accessWords, "'none', 'read', 'write' or 'readwrite'"))
		if !labelled {
			effects = access * ir.MemoryReads
		}
		for i, word := range locationWords {
			if labelled && string(location.text) == word {
				effects = effects&^(3<<(2*i)) | access<<(2*i)
			}
		}
	}
	return effects
}

// readDenormalModes reads the modes of all types, of float, or both, numbered as in bitcode.
func (p *parser) readDenormalModes() uint64 {
	pair := func() uint64 {
		output := p.oneOf(denormalWords, "a denormal mode")
		input := output
		if p.accept('|') {
			input = p.oneOf(denormalWords, "a denormal mode")
		}
		return uint64(output | input<<2)
	}
	var all uint64
	if p.kind != tokLabel {
		if all = pair(); !p.accept(',') {
			return all | all<<4
		}
	}
	if string(p.text) != "float" || !p.accept(tokLabel) {
		p.expected("'float:'")
	}
	return all | pair()<<4
}

func (p *parser) readFloatClasses() (mask uint64) {
	if p.kind == tokNumber {
		return p.number(0x3ff)
	}
	for p.kind != ')' {
		before := p.start
		for i := range fpClassWords {
			if p.acceptWord(fpClassWords[i].word) {
				mask |= fpClassWords[i].mask
			}
		}
		if p.start == before {
			p.expected("a class of floats")
		}
	}
	return mask
}
