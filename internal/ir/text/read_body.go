package text

import (
	"bytes"
	"maps"
	"math"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// body is the parser's state within a function.
type body struct {
	b            ir.Builder
	locals       []local
	named        map[string]int // index into locals
	numbered     map[uint64]int // past the end of dense
	dense        []int32        // by number: index into locals, plus one
	nextNumber   uint64
	vectors      map[string]ir.Value // constants, by their text
	order        []ir.Block
	forward      bool // some value was used before its definition
	needsUpgrade bool // see front.UpgradeBody

	args    []ir.Value // scratch
	targets []ir.Block
}

// A local is what a %name refers to: a value or else a block.
type local struct {
	value   ir.Value
	block   ir.Block
	defined bool
	usedAt  int32
}

// readBody reads the text up to limit.
func (p *parser) readBody(f *ir.Func, params []token, limit int) {
	lines := bytes.Count(p.src[p.start:max(p.start, limit)], []byte("\n"))
	lines = min(lines, max(0, limit-p.start)/8, ir.MaxInstructions) + len(params) // as many instructions, at a guess
	f.Reserve(lines+lines/4, 5*lines/2)
	f.Positions = dense.Emptied[ir.Position](nil, lines)
	p.body = body{
		b: ir.Builder{Func: f}, named: map[string]int{}, numbered: map[uint64]int{},
		vectors: map[string]ir.Value{}, locals: dense.Emptied(p.locals, lines), args: p.args, targets: p.targets, dense: dense.Zeroed(p.dense, lines),
	}
	p.pool = &f.Pool
	f.AddParams()
	for i, v := range f.Params {
		p.defineValue(&params[i], v)
		front.NoteRange(f, v, f.AttrsOf(i))
	}
	p.expect('{')
	for more := true; more; more = !p.accept('}') {
		p.readBlock()
	}
	for _, l := range p.locals {
		if !l.defined {
			p.seek(int(l.usedAt))
			p.fail("%s is not defined", p.src[p.start:p.end])
		}
	}
	if p.forward {
		f.Sweep()
	}
	f.Reorder(p.order)
	if p.needsUpgrade {
		front.UpgradeBody(f)
	}
	p.check(p.previousEnd-1, f.CountBody(len(f.Positions)))
	p.b.Func, p.vectors = nil, nil
	f.RecycleOutgrown()
	dense.Recycle(&p.locals)
	dense.Recycle(&p.dense)
}

// lookup returns the entry for a name, or for the next number if there is none.
func (p *parser) lookup(name *token) *local {
	var i int
	var found bool
	if name.kind == tokEOF || name.isNumbered() {
		if n := p.numberOf(name); n < uint64(len(p.dense)) {
			if i, found = int(p.dense[n]-1), p.dense[n] != 0; !found {
				p.dense[n] = int32(len(p.locals) + 1)
			}
		} else if i, found = p.numbered[n]; !found {
			p.numbered[n] = len(p.locals)
		}
	} else if i, found = p.named[string(name.key())]; !found {
		if len(p.named) == manyNames && len(p.locals) < 2*manyNames {
			p.named = resized(p.named, len(p.dense))
		}
		p.named[string(name.key())] = len(p.locals)
	}
	if !found {
		i = len(p.locals)
		p.locals = append(dense.Roomy(p.locals), local{block: ir.NoBlock, usedAt: int32(name.start)})
	}
	return &p.locals[i]
}

func (p *parser) numberOf(name *token) uint64 {
	if name.kind == tokEOF {
		return p.nextNumber
	}
	if !name.numeral || name.value > math.MaxUint32 {
		p.failAt(name.start, "the number is too large")
	}
	return name.value
}

// defineLocal claims a name, and returns its entry and the text to keep.
func (p *parser) defineLocal(name *token) (*local, string) {
	l := p.lookup(name)
	if l.defined {
		p.failAt(name.start, "%%%s is defined twice", name.text)
	}
	l.defined = true
	if name.kind != tokEOF && !name.isNumbered() {
		return l, name.name()
	}
	p.nextNumber = max(p.nextNumber, p.numberOf(name)+1)
	return l, ""
}

func (p *parser) defineValue(name *token, v ir.Value) {
	f := p.b.Func
	l, text := p.defineLocal(name)
	if l.block != ir.NoBlock {
		p.failAt(int(l.usedAt), "a value is used as a label")
	}
	if placeholder := l.value; placeholder != ir.None {
		if f.Type(placeholder) != f.Type(v) {
			p.failAt(int(l.usedAt), "the value has type %s, but %s is expected", p.typeName(f.Type(v)), p.typeName(f.Type(placeholder)))
		}
		f.Replace(placeholder, v)
	}
	if l.value = v; text != "" {
		f.SetName(v, text)
	}
}

// manyNames is how many names suggest that every line of a function has one.
const manyNames = 64

func resized(m map[string]int, size int) map[string]int {
	larger := make(map[string]int, size)
	maps.Copy(larger, m)
	return larger
}

func (p *parser) readLocal(t ir.Type) ir.Value {
	if p.b.Func == nil {
		p.expected("a constant")
	}
	l := p.lookup(&p.token)
	if l.block != ir.NoBlock {
		p.fail("a label is used as a value")
	}
	if l.value == ir.None {
		l.value, p.forward = p.pool.New(ir.Inst{Type: t}), true
	}
	p.next()
	return l.value
}

func (p *parser) blockOf(l *local, offset int) ir.Block {
	if l.value != ir.None {
		p.failAt(offset, "a value and a label have the same name")
	}
	if l.block == ir.NoBlock {
		l.block = p.b.NewBlock()
	}
	return l.block
}

func (p *parser) readBlockName() ir.Block {
	if p.kind != '%' {
		p.expected("a label")
	}
	block := p.blockOf(p.lookup(&p.token), p.start)
	p.next()
	return block
}

func (p *parser) readLabel() {
	p.expectWord("label")
	p.targets = append(p.targets, p.readBlockName())
}

func (p *parser) readBlock() {
	label := p.token
	if !p.accept(tokLabel) {
		label = token{start: p.start}
	}
	l, name := p.defineLocal(&label)
	p.b.Block = p.blockOf(l, label.start)
	p.b.Blocks[p.b.Block].Name = name
	p.order = append(p.order, p.b.Block)
	for !p.readStatement() {
	}
}

// readStatement reads an instruction with its name and metadata, or a debug
// record, and reports whether it ends the block.
func (p *parser) readStatement() bool {
	if p.kind == '#' && !p.isNumbered() {
		if p.next(); p.kind != '(' {
			p.expected("'('")
		}
		p.skipGroup()
		return false
	}
	if p.kind == tokLabel || p.kind == '}' {
		panic(p.errorAt(p.start, "the block before this has no terminator").
			WithHint("end it with br, switch, ret or unreachable"))
	}
	name := p.token
	if p.accept('%') {
		p.expect('=')
	} else {
		name = token{start: p.start}
	}
	p.b.Pos = p.b.AddPosition(ir.Position{Source: p.source, Offset: uint32(name.start)})
	p.check(name.start, p.b.CountInstruction(int(p.b.Pos)))
	v := p.readInstruction()
	p.readAttachments(v)
	if v != ir.None && p.b.Type(v) != ir.Void {
		p.defineValue(&name, v)
	} else if name.kind != tokEOF {
		p.failAt(name.start, "the instruction has no result to name")
	}
	return v != ir.None && p.b.Op(v).IsTerminator()
}
