package bitcode

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A symbol is where a global value lies in the file, in bits.
type symbol struct {
	record, body uint32
	sameHash     uint32 // in a Library, the ID plus one of the next symbol in its bucket
}

// A meaning is what a symbol stands for once it is declared.
type meaning struct {
	global  *ir.Global
	builtin *front.Builtin
}

type initialiser struct {
	global *ir.Global
	value  uint64
}

func (r *reader) readModule(b *block) {
	firstGlobal := len(r.m.Globals)
	r.module, r.upgrade, r.skims = b, func(*ir.Func) {}, true
	if r.library != nil {
		r.library.reserve()
	}
	for part := r.readModulePart; r.next(b, part); {
		r.readModuleRecord()
	}
	var err error
	r.layout, err = front.SetLayout(r.m)
	check(err)
	if r.meanings = make([]meaning, len(r.symbols)); r.library == nil {
		r.declareAll()
	}
	l := r.loader(&r.m.Inits)
	l.readNamedMetadata()
	l.release()
	r.buildInitialisers()
	r.upgrade = front.UpgradeTarget(r.m, r.m.Globals[firstGlobal:])
}

// declareAll leaves the loaders nothing to change, so that they can run in parallel.
func (r *reader) declareAll() {
	for id := range uint64(len(r.types)) {
		_, _ = r.resolveType(id, 0) // an error counts when the type is used
	}
	for id := range uint64(len(r.lists)) {
		r.attrList(id + 1)
	}
	for id := range uint64(len(r.symbols)) {
		r.globalOf(id, "global")
	}
}

// buildInitialisers builds those of the globals declared so far, which may declare more.
func (r *reader) buildInitialisers() {
	if len(r.inits) == 0 {
		return
	}
	l := r.loader(&r.m.Inits)
	for ; len(r.inits) > 0; r.inits = r.inits[1:] {
		init := r.inits[0]
		init.global.Init = l.value(init.value)
	}
	l.release()
}

func (r *reader) readModuleRecord() {
	if r.code == moduleFunction || r.code == moduleVariable || r.code == moduleAlias {
		r.addSymbol(r.from, r.takeName())
		r.skimFunctions()
		return
	}
	switch r.seek(r.module, r.from); r.code {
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
	case moduleBodyIndex:
		r.bodyIndex = r.take()
	case moduleAsm:
		if strings.TrimSpace(r.restText()) != "" {
			unsupported("module-level assembly is not supported")
		}
	case moduleIFunc:
		unsupported("the ifunc @%s is not supported", r.takeName())
	default:
		if r.code > moduleLastKnown {
			unsupported("a module record of kind %d is unknown", r.code)
		}
	}
}

func (r *reader) readModulePart(b *block) {
	switch r.skims = false; b.id {
	case blockInfo:
		r.readBlockInfo(b)
	case blockTypes:
		r.indexTypes(b)
	case blockAttrGroups:
		r.indexAttrGroups(b)
	case blockAttrLists:
		r.indexAttrLists(b)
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
		if r.library != nil && r.bodyIndex != 0 {
			b.end = r.readBodyIndex()
		} else {
			r.nextBodiless().body = uint32(r.from)
		}
	}
	r.skims = true
}

// readBodyIndex finds the bodies by the symbol table that follows them, and returns where that ends.
func (r *reader) readBodyIndex() uint {
	const functionEntry = 3
	if r.bodyIndex > uint64(r.module.end/32) || 32*uint(r.bodyIndex) < r.pos {
		malformed("the symbol table lies outside the module")
	}
	b := r.enterAt(32*uint(r.bodyIndex), r.module.width, blockNames)
	for r.next(&b, nil) {
		if r.code == functionEntry && len(r.ops) >= 2 && r.ops[0] < uint64(len(r.symbols)) {
			r.symbols[r.ops[0]].body = uint32(32 * r.ops[1])
		}
	}
	return b.end
}

// nextBodiless returns the first defined function whose body has not been found.
func (r *reader) nextBodiless() *symbol {
	const isDeclaration = 4 // an operand's index
	for record := (stream{data: r.data, ops: r.ops}); r.bodiless < len(r.symbols); {
		s := &r.symbols[r.bodiless]
		r.bodiless++
		if record.seek(r.module, uint(s.record)); record.code == moduleFunction && len(record.ops) > isDeclaration && record.ops[isDeclaration] == 0 {
			return s
		}
	}
	malformed("a body belongs to no function")
	return nil
}

func (r *reader) takeName() []byte { return r.nameAt(r.take(), r.take()) }

func (r *reader) nameAt(offset, size uint64) []byte {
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

// skimFunctions is the module's loop for a run of unabbreviated functions, which is most of a library's.
func (r *reader) skimFunctions() {
	const mostOps = 1 << 8
	width := r.module.width + 6
	var head [3]uint64 // the number of operands, and the name's two
	for from := r.pos; from < r.module.end && r.peek()&(1<<width-1) == moduleFunction<<r.module.width|unabbreviated; from = r.pos {
		r.pos += width
		if r.readVBR6(head[:]); head[0] < 2 || head[0] > mostOps {
			r.pos = from
			return
		}
		r.skipVBR6(int(head[0] - 2))
		r.addSymbol(from, r.nameAt(head[1], head[2]))
	}
}

func (r *reader) addSymbol(record uint, name []byte) {
	if len(r.constants.records) > 0 {
		malformed("a global follows the constants")
	}
	s := symbol{record: uint32(record)}
	if r.library != nil && len(name) > 0 {
		bucket := r.library.bucket(name)
		s.sameHash, *bucket = *bucket, uint32(len(r.symbols)+1)
	}
	r.symbols = append(dense.Roomy(r.symbols), s)
}

// globalOf returns a symbol's global, or nil for a builtin. The first time, it declares it.
func (r *reader) globalOf(id uint64, what string) *ir.Global {
	if known := pick(r.meanings, id, what); known != (meaning{}) {
		return known.global
	}
	s, m := r.symbols[id], &r.meanings[id]
	r.seek(r.module, uint(s.record))
	switch name := string(r.takeName()); r.code {
	case moduleVariable:
		m.global = r.takeVariable(name)
	case moduleAlias:
		m.global = r.takeAlias(name)
	default:
		if *m = r.takeFunction(name, uint(s.body)); m.global == nil {
			return nil
		}
	}
	g := m.global
	if g.Source = r.source; r.library != nil {
		g.Symbol, r.m.Globals = ir.Symbol(len(r.m.Globals)), append(r.m.Globals, g)
		return g
	}
	if r.m.Lookup(g.Name) != nil {
		malformed("@%s is defined twice", g.Name)
	}
	return r.m.Add(g)
}

func (r *reader) takeVariable(name string) *ir.Global {
	const isConstant, explicitType = 1, 2
	g := &ir.Global{Name: name, ValueType: r.typeOf(r.take())}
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
	return g
}

func (r *reader) takeAlias(name string) *ir.Global {
	g := &ir.Global{IsAlias: true, Name: name, ValueType: r.typeOf(r.take()), Space: space(r.take())}
	r.inits = append(r.inits, initialiser{g, r.take()})
	g.Linkage, g.Visibility = pick(linkages, r.take(), "linkage"), pick(visibilities, r.optional(), "visibility")
	r.skip(2) // DLL storage, thread locality
	g.Unnamed, g.DSOLocal = pick(unnamedAddrs, r.optional(), "kind of unnamed_addr"), r.optional() != 0
	return g
}

func (r *reader) takeFunction(name string, body uint) meaning {
	t, conv, defined := r.typeOf(r.take()), ir.Conv(r.take()&convMask), r.take() == 0
	if t.Kind() != ir.KindFunc || defined && strings.HasPrefix(name, "llvm.") {
		malformed("@%s has a type or a body that it cannot have", name)
	}
	if defined && body == 0 {
		malformed("the body of @%s is missing", name)
	}
	if builtin := front.BuiltinNamed(name); builtin != nil {
		return meaning{builtin: builtin}
	}
	f := &ir.Func{Module: r.m, Global: &ir.Global{Name: name, ValueType: t, Linkage: pick(linkages, r.take(), "linkage")}}
	f.Func, f.Site = f, *r.attrList(r.take())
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
	if defined {
		f.Load = func(f *ir.Func) error { return r.load(f, body) }
		r.upgrade(f)
	}
	return meaning{global: f.Global}
}
