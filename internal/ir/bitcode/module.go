package bitcode

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A symbol is a global value: a global, a builtin, or a function that has none yet.
type symbol struct {
	global  *ir.Global
	builtin *front.Builtin
	at      definition // of a function
}

type initialiser struct {
	global *ir.Global
	value  uint64
}

func (r *reader) readModule(b *block) {
	firstGlobal := len(r.m.Globals)
	r.module, r.upgrade = b, func(*ir.Func) {}
	for r.next(b, r.readModulePart) {
		r.readModuleRecord()
	}
	r.setLayout()
	if len(r.awaitingBody) > 0 {
		r.pos = uint(r.symbols[r.awaitingBody[0]].at.record)
		r.next(b, nil)
		malformed("the body of @%s is missing", r.takeName())
	}
	l := r.loader(&r.m.Inits)
	for _, init := range r.inits {
		init.global.Init = l.value(init.value)
	}
	l.readNamedMetadata()
	l.release()
	r.upgrade = front.UpgradeTarget(r.m, r.m.Globals[firstGlobal:])
}

func (r *reader) setLayout() {
	layout, err := front.SetLayout(r.m)
	check(err)
	r.layout = layout
	for i := 0; i < len(r.types) && layout.Differs(); i++ {
		check(layout.Check(r.types[i].t))
	}
}

func (r *reader) readModuleRecord() {
	switch r.code {
	case moduleVersion:
		if version := r.take(); version != 2 {
			unsupported("bitcode of version %d is not supported", version)
		}
	case moduleTriple:
		r.m.Triple = r.restText()
	case moduleDataLayout:
		r.m.DataLayout = r.restText()
	case moduleSourceName:
		r.m.SourceName = r.restText()
	case moduleSection:
		r.sections = append(r.sections, r.restText())
	case moduleAsm:
		if strings.TrimSpace(r.restText()) != "" {
			unsupported("module-level assembly is not supported")
		}
	case moduleVariable:
		r.readVariable()
	case moduleFunction:
		r.readFunction()
	case moduleAlias:
		r.readAlias()
	case moduleIFunc:
		unsupported("the ifunc @%s is not supported", r.takeName())
	default:
		if r.code > moduleLastKnown {
			unsupported("a module record of kind %d is unknown", r.code)
		}
	}
}

func (r *reader) readModulePart(b *block) {
	switch b.id {
	case blockInfo:
		r.readBlockInfo(b)
	case blockTypes:
		r.readTypes(b)
	case blockAttrGroups:
		r.readAttrGroups(b)
	case blockAttrLists:
		r.readAttrLists(b)
	case blockConstants:
		r.readConstants(b, r, &r.constants)
		r.constants.registerAsm(r.m)
	case blockMetadataKinds:
		r.readMetadataKinds(b)
	case blockMetadata:
		r.nodes, r.named = r.indexMetadata(b, r.nodes, r.named)
	case blockScopes:
		for r.next(b, nil) {
			r.scopes = append(r.scopes, r.restText())
		}
	case blockFunction:
		if len(r.awaitingBody) == 0 {
			malformed("a body belongs to no function")
		}
		if s := &r.symbols[r.awaitingBody[0]]; s.global != nil {
			r.setBody(s.global.Func, b)
		} else {
			s.at.body = uint32(r.from)
		}
		r.awaitingBody = r.awaitingBody[1:]
	}
}

// setBody has f load the block that the reader has just entered.
func (r *reader) setBody(f *ir.Func, b *block) {
	start := r.pos
	f.Load = func(f *ir.Func) error { return r.load(f, *b, start) }
}

func (r *reader) takeName() string {
	offset, size := r.take(), r.take()
	if offset > uint64(len(r.strings)) || size > uint64(len(r.strings))-offset {
		malformed("a name lies outside the string table")
	}
	return r.strings[offset:][:size]
}

func (r *reader) takeSection() string {
	if i := r.take(); i != 0 {
		return pick(r.sections, i-1, "section")
	}
	return ""
}

// alignment decodes a logarithm plus one; zero stays zero.
func alignment(code uint64) uint64 {
	if code > ir.MaxAlignLog+1 {
		malformed("an alignment is too large")
	}
	return 1 << code >> 1
}

func space(n uint64) ir.Space {
	if n > ir.MaxSpace {
		unsupported("address space %d is past the limit of %d", n, ir.MaxSpace)
	}
	return ir.Space(n)
}

func (r *reader) skip(n int) { r.at = min(r.at+n, len(r.ops)) }

func (r *reader) addSymbol(s symbol) {
	if len(r.constants.records) > 0 {
		malformed("a global follows the constants")
	}
	if g := s.global; g != nil {
		if r.m.Lookup(g.Name) != nil {
			malformed("@%s is defined twice", g.Name)
		}
		g.Source = r.source
		r.m.Add(g)
	}
	r.symbols = append(r.symbols, s)
}

func (r *reader) readVariable() {
	const isConstant, explicitType = 1, 2
	g := &ir.Global{Name: r.takeName(), ValueType: r.typeOf(r.take())}
	flags := r.take()
	if flags&explicitType == 0 {
		malformed("@%s has no type", g.Name)
	}
	g.Constant, g.Space = flags&isConstant != 0, space(flags>>2)
	if init := r.take(); init != 0 {
		r.inits = append(r.inits, initialiser{g, init - 1})
	}
	g.Linkage, g.Align, g.Section = pick(linkages, r.take(), "linkage"), alignment(r.take()), r.takeSection()
	g.Visibility = pick(visibilities, r.optional(), "visibility")
	if r.optional() != 0 {
		unsupported("in @%s: thread-local variables are not supported", g.Name)
	}
	g.Unnamed, g.ExternallyInitialized = pick(unnamedAddrs, r.optional(), "kind of unnamed_addr"), r.optional() != 0
	r.skip(3) // DLL storage, comdat, attributes
	g.DSOLocal = r.optional() != 0
	r.skip(2) // partition
	g.NoSanitizeAddress = r.optional()&1 != 0
	r.addSymbol(symbol{global: g})
}

func (r *reader) readAlias() {
	g := &ir.Global{IsAlias: true, Name: r.takeName(), ValueType: r.typeOf(r.take()), Space: space(r.take())}
	r.inits = append(r.inits, initialiser{g, r.take()})
	g.Linkage, g.Visibility = pick(linkages, r.take(), "linkage"), pick(visibilities, r.optional(), "visibility")
	r.skip(2) // DLL storage, thread locality
	g.Unnamed, g.DSOLocal = pick(unnamedAddrs, r.optional(), "kind of unnamed_addr"), r.optional() != 0
	r.addSymbol(symbol{global: g})
}

func (r *reader) takeFunctionHead() (name string, t ir.Type, conv ir.Conv, defined bool) {
	return r.takeName(), r.typeOf(r.take()), ir.Conv(r.take() & convMask), r.take() == 0
}

func (r *reader) readFunction() {
	name, t, conv, defined := r.takeFunctionHead()
	if t.Kind() != ir.KindFunc || defined && strings.HasPrefix(name, "llvm.") {
		malformed("@%s has a type or a body that it cannot have", name)
	}
	if builtin := front.BuiltinNamed(name); builtin != nil {
		r.addSymbol(symbol{builtin: builtin})
		return
	}
	if defined {
		r.awaitingBody = append(r.awaitingBody, uint32(len(r.symbols)))
	}
	if defined && r.isLibrary {
		r.postpone(name)
	} else {
		r.addSymbol(symbol{global: r.takeFunction(name, t, conv).Global, at: definition{record: uint32(r.from)}})
	}
}

// takeFunction reads the rest of a function's record.
func (r *reader) takeFunction(name string, t ir.Type, conv ir.Conv) *ir.Func {
	f := &ir.Func{Module: r.m, Global: &ir.Global{Name: name, ValueType: t, Linkage: pick(linkages, r.take(), "linkage")}}
	f.Func, f.Site = f, r.attrList(r.take())
	f.Conv, f.Align, f.Section = conv, alignment(r.take()), r.takeSection()
	f.Visibility = pick(visibilities, r.optional(), "visibility")
	exotic := r.optional() // a garbage collector
	f.Unnamed = pick(unnamedAddrs, r.optional(), "kind of unnamed_addr")
	exotic |= r.optional() // a prologue
	r.skip(2)              // DLL storage, comdat
	exotic |= r.optional() // a prefix
	exotic |= r.optional() // a personality
	if exotic != 0 {
		unsupported("in @%s: gc, prologue, prefix and personality are not supported", name)
	}
	f.DSOLocal, f.Space = r.optional() != 0, space(r.optional())
	return f
}
