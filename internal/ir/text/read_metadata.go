package text

import (
	"math"
	"path"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A node is the definition of a !number, parsed when first needed.
type node struct {
	number uint64
	offset int
	seen   bool
	parts  int // zero unless meta holds it
	meta   ir.Meta

	located bool
	place   ir.Position // what it says as debug information
}

func (p *parser) atNodeNumber() bool { return p.kind == '!' && p.isNumbered() }

// nodeNumber reads a !number.
func (p *parser) nodeNumber() *node {
	n := p.lastNode
	if n == nil || n.number != p.value {
		n = p.nodes[p.value]
	}
	if p.lastNode = n; n == nil || !p.numeral {
		p.fail("the metadata !%s is not defined", p.text)
	}
	p.next()
	return n
}

// readMetadata reads any metadata and returns its size, or zero for what
// ir.Meta does not hold: debug information, cycles, addresses, huge trees.
func (p *parser) readMetadata() (meta ir.Meta, parts int) {
	p.enter()
	defer p.leave()
	p.acceptWord("distinct")
	switch {
	case p.atNodeNumber():
		n := p.nodeNumber()
		if !n.seen && p.depth < ir.MaxNesting/2 {
			after := p.token
			n.seen = true
			p.seek(n.offset)
			n.meta, n.parts = p.readMetadata()
			p.token = after
		}
		return n.meta, n.parts
	case p.kind == '!' && p.quoted:
		meta.Text = p.name()
		p.next()
		return meta, 1
	case p.kind == '!' && len(p.text) == 0:
		return p.readTuple()
	case p.kind == '!' || p.is("null"):
		p.skipMetadata()
		return meta, 0
	}
	t := p.readType()
	if front.IsStorable(t) && (p.acceptWord("poison") || p.acceptWord("undef")) {
		return ir.Meta{Type: t, IsPoison: true}, 1
	}
	if p.kind == tokNumber || p.is("true") || p.is("false") {
		var scratch ir.Pool
		pool := p.pool
		p.pool = &scratch
		in := *scratch.Inst(p.readValue(t))
		if p.pool = pool; !in.HasData() {
			return ir.Meta{Type: t, Int: in.Aux}, 1
		}
		return meta, 0
	}
	p.skipOperand()
	return meta, 0
}

func (p *parser) readTuple() (ir.Meta, int) {
	p.next()
	p.expect('{')
	tuple, total, whole := ir.Meta{IsTuple: true}, 1, true
	for i := 0; p.more(i, '}'); i++ {
		item, parts := p.readMetadata()
		tuple.Items, total, whole = append(tuple.Items, item), total+parts, whole && parts > 0
	}
	if !whole || total > front.MaxMetaParts {
		return ir.Meta{}, 0
	}
	return tuple, total
}

// skipOperand moves to the comma or bracket that ends an item of a list.
func (p *parser) skipOperand() {
	for depth := 0; p.kind != tokEOF; p.next() {
		switch p.kind {
		case '(', '{', '[', '<':
			depth++
		case ')', '}', ']', '>':
			depth--
		}
		if depth < 0 || depth == 0 && p.kind == ',' {
			return
		}
	}
}

// skipMetadata passes over a node, a reference to one, or null.
func (p *parser) skipMetadata() {
	p.acceptWord("distinct")
	switch {
	case p.atNodeNumber():
		p.nodeNumber()
	case p.acceptWord("null"):
	case p.accept('!') && (p.kind == '(' || p.kind == '{'):
		p.skipGroup()
	default:
		p.expected("metadata")
	}
}

func (p *parser) openNamedList() {
	p.next()
	for _, mark := range "=!{" {
		p.expect(tokenKind(mark))
	}
}

func (p *parser) readNamedMetadata() {
	start, list := p.start, ir.NamedMetadata{Name: p.name()}
	p.openNamedList()
	for i := 0; p.more(i, '}'); i++ {
		if item, parts := p.readMetadata(); parts > 0 && item.IsTuple {
			list.Items = append(list.Items, item)
		}
	}
	if p.check(start, front.CheckNamedMetadata(list)); len(list.Items) > 0 {
		p.m.Named = append(p.m.Named, list)
	}
}

func (p *parser) readExecutionModes() {
	p.openNamedList()
	for i := 0; p.more(i, '}'); i++ {
		n, after := p.nodeNumber(), p.token
		p.seek(n.offset)
		p.acceptWord("distinct")
		p.expect('!')
		p.expect('{')
		p.readType()
		var mode []ir.Meta
		g := p.readGlobal()
		for p.more(1, '}') {
			item, _ := p.readMetadata()
			mode = append(mode, item)
		}
		front.AddExecutionMode(g, mode)
		p.token = after
	}
}

func (p *parser) readGlobalAttachment(g *ir.Global) {
	name := p.name()
	p.check(p.start, front.CheckMetadata(name))
	p.next()
	if tuple, parts := p.readMetadata(); parts > 0 && tuple.IsTuple {
		g.Metadata = append(g.Metadata, ir.NamedMetadata{Name: name, Items: tuple.Items})
	}
}

// readItems reads a tuple. Of a list, it keeps the items that ir.Meta holds even if there are others.
func (p *parser) readItems(isList bool) (items []ir.Meta) {
	if !isList || !p.atNodeNumber() {
		tuple, _ := p.readMetadata()
		return tuple.Items
	}
	n := p.nodeNumber()
	after := p.token
	p.seek(n.offset)
	if p.acceptWord("distinct"); p.kind == '!' && len(p.text) == 0 && !p.quoted {
		p.next()
		p.expect('{')
		for i := 0; i < front.MaxListItems && p.more(i, '}'); i++ {
			item, _ := p.readMetadata()
			items = append(items, item)
		}
	}
	p.token = after
	return items
}

// readAttachments reads the metadata after an instruction; v may be None.
func (p *parser) readAttachments(v ir.Value) {
	for p.accept(',') {
		start, name := p.start, p.text
		if !p.accept('!') {
			p.expected("metadata")
		}
		if string(name) == "dbg" {
			place, at := p.readDebugNode(), &p.b.Positions[p.b.Pos-1]
			at.File, at.Line, at.Column = place.File, place.Line, place.Column
		} else if kind := front.AttachmentNamed(string(name)); kind.Matters(p.b.Func, v) {
			p.check(start, kind.Apply(p.b.Func, v, p.readItems(kind.IsList)))
		} else {
			p.check(start, front.CheckMetadata(string(name)))
			p.skipMetadata()
		}
	}
}

// readDebugNode reads a location, a scope or a file, and returns as much of a
// position as it gives.
func (p *parser) readDebugNode() ir.Position {
	if p.atNodeNumber() {
		n := p.nodeNumber()
		if !n.located {
			after := p.token
			n.located = true
			p.seek(n.offset)
			n.place = p.readDebugNode()
			p.token = after
		}
		return n.place
	}
	p.enter()
	defer p.leave()
	p.acceptWord("distinct")
	if p.kind != '!' || len(p.text) == 0 {
		p.skipMetadata()
		return ir.Position{File: p.source}
	}
	isLocation := string(p.text) == "DILocation"
	p.next()
	return p.readDebugFields(isLocation)
}

func (p *parser) readDebugFields(isLocation bool) ir.Position {
	place := ir.Position{File: p.source}
	var file, directory string
	p.expect('(')
	for i := 0; p.more(i, ')'); i++ {
		field := string(p.text)
		p.accept(tokLabel)
		switch {
		case field == "line":
			place.Line = uint32(p.number(math.MaxUint32))
		case field == "column":
			place.Column = uint32(p.number(math.MaxUint32))
		case field == "file", field == "scope" && isLocation:
			place.File = p.readDebugNode().File
		case field == "filename":
			file = p.stringLiteral()
		case field == "directory":
			directory = p.stringLiteral()
		default:
			p.skipOperand()
		}
	}
	if file != "" {
		if !path.IsAbs(file) {
			file = path.Join(directory, file)
		}
		place.File = p.m.DebugSource(file)
	}
	return place
}
