// Package text reads and prints LLVM IR's textual form.
//
// The reader is a recursive-descent parser. It first indexes the top-level entities of a file, so that types,
// attribute groups and metadata are parsed where they are first used and no
// global is ever referred to before it is declared.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// Parse reads a module on its own. Without a triple it gets AMDGPU's layout.
// The result is not verified.
func Parse(name string, src []byte) (*ir.Module, error) {
	m := &ir.Module{Layout: front.LayoutOf(front.AMDGPU)}
	if err := Read(m, name, src); err != nil {
		return nil, err
	}
	return m, nil
}

// Read adds the contents of a file to m, which keeps src. An error is a
// *diag.Error.
func Read(m *ir.Module, name string, src []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			var fault *diag.Error
			if err, _ = cause.(error); !errors.As(err, &fault) {
				panic(cause)
			}
			if producer := producerOf(src); producer != "" {
				fault.Notes = append(fault.Notes, "the file was written by "+producer+"; "+front.KnownVersions)
			}
		}
	}()
	src = bytes.TrimPrefix(src, []byte("\xef\xbb\xbf"))
	p := &parser{
		lexer: lexer{file: name, src: src}, m: m, source: uint32(len(m.Sources)), pool: &m.Inits,
		types: map[string]*namedType{}, groups: map[string]*attrGroup{}, nodes: map[uint64]*node{},
		symbols: map[string]symbol{},
	}
	m.Sources = append(m.Sources, ir.Source{Name: name, Text: src})
	p.readModule()
	return nil
}

// producerOf returns the first name in !llvm.ident, in a file that may not parse.
func producerOf(src []byte) string {
	_, rest, found := bytes.Cut(src, []byte("\n!llvm.ident = !{!"))
	end := bytes.IndexAny(rest, ",}")
	if !found || end < 0 {
		return ""
	}
	_, rest, _ = bytes.Cut(src, fmt.Appendf(nil, "\n!%s = !{!\"", rest[:end]))
	return string(bytes.TrimSpace(rest[:max(bytes.IndexAny(rest, "\"(\n"), 0)]))
}

type parser struct {
	lexer
	m        *ir.Module
	source   uint32
	pool     *ir.Pool // where constants go
	depth    int
	layout   front.DataLayout
	hasBytes bool // a byte type, such as b32, has been read

	types       map[string]*namedType
	groups      map[string]*attrGroup
	nodes       map[uint64]*node
	lastNode    *node // a run of instructions has one location
	recentTypes typeCache
	symbols     map[string]symbol

	body
}

// A symbol is what an @name refers to; one field is set.
type symbol struct {
	global  *ir.Global
	builtin *front.Builtin
}

// An entity is a top-level item, known by its first token.
type entity struct {
	token
	limit  int // where the next one starts
	resume int // where its initialiser or body starts
	global *ir.Global
	params []token
}

func (p *parser) readModule() {
	entities := p.index()
	layoutAt, firstGlobal := 0, len(p.m.Globals)
	for i := range entities {
		if e := &entities[i]; e.kind == tokWord && p.readHeader(e) && string(e.text) == "target" {
			layoutAt = e.start
			if p.m.Triple != "" {
				p.setLayout(layoutAt)
			}
		}
	}
	p.setLayout(layoutAt)
	for i := range entities {
		p.declare(&entities[i])
	}
	for i := range entities {
		if e := &entities[i]; e.resume != 0 {
			p.seek(e.resume)
			switch {
			case e.global == nil:
				p.readExecutionModes()
			case e.global.Func != nil:
				p.readBody(e.global.Func, e.params, e.limit)
			default:
				p.readVariableRest(e.global)
			}
			p.finish(e)
		}
	}
	front.UpgradeTarget(p.m, p.m.Globals[firstGlobal:])
}

func (p *parser) setLayout(offset int) {
	layout, err := front.SetLayout(p.m)
	p.check(offset, err)
	p.layout = layout
}

// index lists the entities and notes where the named ones are defined.
func (p *parser) index() []entity {
	var entities []entity
	braces := braceFinder{src: p.src}
	for p.next(); p.kind != tokEOF; {
		first := p.token
		switch {
		case p.kind == '{' && p.byteAt(p.end) <= '\r': // most likely a body
			p.skipGroupBy(braces.nextMark)
		case p.kind == '{' || p.kind == '(':
			p.skipGroup()
		default:
			p.next()
		}
		if startsEntity(&first, &p.token) {
			if n := len(entities); n > 0 {
				entities[n-1].limit = first.start
			}
			entities = append(entities, entity{token: first, limit: len(p.src)})
			p.noteDefinition(&first)
		} else if len(entities) == 0 {
			p.token = first
			p.expected("LLVM IR: a function, a global, a type or a target")
		}
	}
	return entities
}

func startsEntity(first, second *token) bool {
	switch first.kind {
	case '@', '%', '!', '$', '^':
		return second.kind == '='
	case tokWord:
		switch string(first.text) {
		case "define", "declare", "attributes", "source_filename", "module", "uselistorder", "uselistorder_bb":
			return true
		case "target":
			return second.kind == tokWord
		}
	}
	return false
}

func (p *parser) noteDefinition(first *token) {
	switch {
	case first.kind == '%':
		define(p, p.types, first, &namedType{offset: p.end})
	case first.kind == '!' && first.isNumbered():
		if p.nodes[first.value] != nil || !first.numeral {
			p.failAt(first.start, "!%.40s is defined twice, or its number is too large", first.text)
		}
		p.nodes[first.value] = &node{number: first.value, offset: p.end}
	case first.kind == tokWord && string(first.text) == "attributes" && p.kind == '#':
		define(p, p.groups, &p.token, &attrGroup{offset: p.end})
	}
}

func define[T any](p *parser, table map[string]T, name *token, value T) {
	key := name.key()
	if _, taken := table[string(key)]; taken {
		p.failAt(name.start, "%s is defined twice", p.src[name.start:name.end])
	}
	table[string(key)] = value
}

// finish checks that nothing is left of an entity.
func (p *parser) finish(e *entity) {
	if p.start < e.limit {
		p.expected("a function, a global, a type or metadata")
	}
}

// readHeader reads e if it says something about the module as a whole.
func (p *parser) readHeader(e *entity) bool {
	p.seek(e.end)
	field := &p.m.SourceName
	switch string(e.text) {
	case "source_filename":
	case "target":
		field = [...]*string{&p.m.Triple, &p.m.DataLayout}[p.oneOf([]string{"triple", "datalayout"}, "'triple' or 'datalayout'")]
	case "module":
		p.expectWord("asm")
		if p.kind == '(' { // its processor and features
			p.skipGroup()
		}
		for first := true; first || p.kind == tokString; first = false {
			if strings.TrimSpace(p.stringLiteral()) != "" {
				p.failAt(e.start, "module-level assembly is not supported")
			}
		}
		p.finish(e)
		return true
	default:
		return false
	}
	p.expect('=')
	*field = p.stringLiteral()
	p.finish(e)
	return true
}

// declare reads e, except for an initialiser or a body.
func (p *parser) declare(e *entity) {
	p.seek(e.start)
	switch {
	case e.kind == '@':
		p.declareVariable(e)
	case e.kind == '%':
		p.namedType()
		p.seek(p.types[string(e.key())].end)
	case e.kind == '!' && string(e.text) == front.ExecutionMode: // once the functions are declared
		e.resume = e.start
	case e.kind == '!' && !e.isNumbered():
		p.readNamedMetadata()
	case p.is("define") || p.is("declare"):
		p.declareFunc(e)
	case p.acceptWord("attributes"):
		p.seek(p.attrGroup().end)
	default:
		p.skipEntity(e)
	}
	if e.resume == 0 {
		p.finish(e)
	}
}

// skipEntity passes over an entity that is read elsewhere or not at all,
// checking only that no stray word follows a metadata node.
func (p *parser) skipEntity(e *entity) {
	if e.kind != '!' {
		p.seek(e.limit)
		return
	}
	p.next()
	p.expect('=')
	p.skipMetadata()
}

// enter and leave bracket a recursive call.
func (p *parser) enter() {
	if p.depth++; p.depth > ir.MaxNesting {
		p.check(p.start, front.ErrTooComplex)
	}
}

func (p *parser) leave() { p.depth-- }

// readLinkage reads the keywords that start a global, and reports whether a
// linkage was among them.
func (p *parser) readLinkage(g *ir.Global) bool {
	linkage, given := p.acceptOneOf(linkageWords)
	g.DSOLocal = p.acceptWord("dso_local")
	p.acceptWord("dso_preemptable")
	visibility, _ := p.acceptOneOf(visibilityWords)
	p.acceptOneOf([]string{"dllimport", "dllexport"})
	g.Linkage, g.Visibility = ir.Linkage(linkage), ir.Visibility(visibility)
	return given
}

func (p *parser) readPlacement(g *ir.Global) {
	unnamed, _ := p.acceptOneOf(unnamedWords)
	g.Unnamed, g.Space = ir.UnnamedAddr(unnamed), p.addressSpace()
}

func (p *parser) addGlobal(g *ir.Global, name *token) {
	define(p, p.symbols, name, symbol{global: g})
	if !name.isNumbered() {
		g.Name = name.name()
	}
	g.Source, g.Offset = p.source, uint32(name.start)
	p.m.Add(g)
}

func (p *parser) declareVariable(e *entity) {
	p.next()
	p.expect('=')
	g := &ir.Global{}
	external := p.readLinkage(g) && (g.Linkage == ir.External || g.Linkage == ir.ExternWeak)
	if p.is("thread_local") {
		p.fail("thread-local variables are not supported")
	}
	p.readPlacement(g)
	g.ExternallyInitialized = p.acceptWord("externally_initialized")
	kind := p.oneOf([]string{"global", "constant", "alias"}, "'global', 'constant' or 'alias'")
	g.Constant, g.IsAlias = kind == 1, kind == 2
	g.ValueType = p.readType()
	p.addGlobal(g, &e.token)
	switch {
	case g.IsAlias:
		p.expect(',')
		e.global, e.resume = g, p.start
		g.Space = p.aliasSpace()
	case external:
		p.readProperties(g)
	default:
		e.global, e.resume = g, p.start
	}
}

// aliasSpace looks ahead for the address space of an alias's target, whose
// type is left out if it is an expression.
func (p *parser) aliasSpace() ir.Space {
	if p.kind != tokWord || opsByWord()[string(p.text)] == ir.OpInvalid {
		return p.readType().Space()
	}
	if p.acceptWord("getelementptr") {
		p.readFlags(ir.OpGEP)
		p.expect('(')
		p.readType()
		p.expect(',')
		return p.readType().Space()
	}
	p.next()
	p.expect('(')
	for !p.acceptWord("to") && p.kind != tokEOF {
		p.skipItem()
	}
	return p.readType().Space()
}

func (p *parser) readVariableRest(g *ir.Global) {
	p.pool = &p.m.Inits
	switch {
	case !g.IsAlias:
		g.Init = p.readValue(g.ValueType)
	case p.kind == tokWord && opsByWord()[string(p.text)] != ir.OpInvalid:
		g.Init = p.readValue(ir.Ptr(g.Space))
	default:
		g.Init = p.readTypedValue()
	}
	p.readProperties(g)
}

func (p *parser) readProperties(g *ir.Global) {
	for p.accept(',') {
		if !p.readProperty(g) {
			p.expected("a property of the variable")
		}
	}
	p.readAttrs(true)
}

// readProperty reads one of the things that may end a global's declaration.
func (p *parser) readProperty(g *ir.Global) bool {
	switch {
	case p.acceptWord("align"):
		g.Align = p.alignment()
	case p.acceptWord("section"):
		g.Section = p.stringLiteral()
	case p.acceptWord("partition"), p.acceptWord("code_model"):
		p.stringLiteral()
	case p.acceptWord("comdat"), p.acceptWord("prefalign"):
		if p.kind == '(' {
			p.skipGroup()
		}
	case p.acceptWord("no_sanitize_address"):
		g.NoSanitizeAddress = true
	case p.acceptWord("no_sanitize_hwaddress"), p.acceptWord("sanitize_address_dyninit"), p.acceptWord("sanitize_memtag"):
	case p.kind == '!' && p.byteAt(p.skipSpace(p.end)) != '=':
		p.readGlobalAttachment(g)
	default:
		return false
	}
	return true
}

func (p *parser) declareFunc(e *entity) {
	defined := p.is("define")
	p.next()
	f := &ir.Func{Global: &ir.Global{}, Module: p.m}
	f.Func = f
	for p.kind == '!' {
		p.readGlobalAttachment(f.Global)
	}
	p.readLinkage(f.Global)
	f.Conv, f.ResultAttrs = p.readConv(), p.readAttrs(false)
	signature := &ir.Composite{Kind: ir.KindFunc, Elem: p.readType()}
	name := p.token
	if !p.accept('@') {
		p.expected("the function's name")
	}
	p.readParams(e, &f.Site, signature)
	f.ValueType = p.intern(name.start, signature)
	p.readPlacement(f.Global)
	f.Attrs = p.readAttrs(true)
	if align, ok := f.Attrs.Get("align"); ok {
		f.Align, f.Attrs = align.Int, f.Attrs.Without("align")
	}
	for p.readProperty(f.Global) {
	}
	if p.is("personality") || p.is("prefix") || p.is("prologue") || p.is("gc") {
		p.fail("'%s' on a function is not supported", p.text)
	}
	if defined && strings.HasPrefix(name.name(), "llvm.") {
		p.failAt(name.start, "an intrinsic cannot have a body")
	}
	if builtin := front.BuiltinNamed(name.name()); builtin != nil {
		define(p, p.symbols, &name, symbol{builtin: builtin})
		return
	}
	p.addGlobal(f.Global, &name)
	if defined {
		e.global, e.resume = f.Global, p.start
	}
}

func (p *parser) readParams(e *entity, site *ir.Site, signature *ir.Composite) {
	p.expect('(')
	for i := 0; p.more(i, ')'); i++ {
		if signature.Variadic = p.acceptWord("..."); signature.Variadic {
			p.expect(')')
			return
		}
		signature.Fields = append(signature.Fields, p.readType())
		p.readParamAttrs(site, i)
		name := p.token
		if !p.accept('%') {
			name = token{start: name.start}
		}
		e.params = append(e.params, name)
	}
}
