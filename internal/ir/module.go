// Package ir is wavec's SSA form: LLVM IR with opaque pointers, held as dense
// numbers into pointer-free slices.
//
// There are no use lists. A pass rewrites a block by emitting its
// instructions anew through a Builder, retires old values with Func.Replace,
// and ends with Func.Sweep. Passes may change different functions in
// parallel; they may then add types and call sites, but no globals.
package ir

import (
	"sync"
	"sync/atomic"
)

// Module is a program or a part of one.
type Module struct {
	SourceName string
	Triple     string
	DataLayout string // as written; Layout is what counts
	Layout     Layout

	Types   Types
	Sites   Sites
	Globals []*Global // indexed by Symbol
	Inits   Pool      // the initialisers of variables and the targets of aliases
	Asm     []Asm
	Named   []NamedMetadata
	Sources []Source

	byName map[string]*Global

	// Bodies that load in parallel add to Asm and Sources, so nothing written
	// out may depend on the order of those.
	loading      sync.Mutex
	debugSources map[string]uint32
	instructions atomic.Int64 // see MaxInstructions
}

// AddAsm returns the index of a new entry of Asm.
func (m *Module) AddAsm(asm Asm) uint32 {
	m.loading.Lock()
	defer m.loading.Unlock()
	m.Asm = append(m.Asm, asm)
	return uint32(len(m.Asm) - 1)
}

// DebugSource returns the one entry of Sources for a file that debug
// information names.
func (m *Module) DebugSource(name string) uint32 {
	m.loading.Lock()
	defer m.loading.Unlock()
	i, known := m.debugSources[name]
	if !known {
		if m.debugSources == nil {
			m.debugSources = map[string]uint32{}
		}
		i, m.Sources = uint32(len(m.Sources)), append(m.Sources, Source{Name: name})
		m.debugSources[name] = i
	}
	return i
}

// Symbol identifies a global within its module.
type Symbol uint32

// Global is a variable, a function or an alias.
type Global struct {
	Symbol     Symbol
	Name       string // may be empty; change it with Module.Rename
	ValueType  Type   // what lies at the address
	Space      Space
	Linkage    Linkage
	Visibility Visibility
	DSOLocal   bool // resolves within its own code object
	Unnamed    UnnamedAddr
	Align      uint64 // zero if not given
	Section    string
	Source     uint32          // index into Module.Sources
	Offset     uint32          // of its definition in a text source
	Metadata   []NamedMetadata // attachments, such as reqd_work_group_size

	Func *Func // nil unless it is a function

	Init                  Value // in Module.Inits; None in a declaration
	IsAlias               bool  // Init is the address that it stands for
	Constant              bool
	ExternallyInitialized bool
	NoSanitizeAddress     bool

	// Dead marks a global that nothing reaches and that is not written out.
	Dead bool
}

// IsDefined reports whether g has an initialiser, a target or a body, loaded or not.
func (g *Global) IsDefined() bool {
	return g.Init != None || g.Func != nil && (len(g.Func.Blocks) > 0 || g.Func.Load != nil)
}

// Linkage says how a global is linked.
type Linkage uint8

// The linkages.
const (
	External Linkage = iota
	Private
	Internal
	AvailableExternally
	LinkOnce
	LinkOnceODR
	WeakAny
	WeakODR
	Common
	Appending
	ExternWeak
)

// IsLocal reports whether no other module can name the global.
func (l Linkage) IsLocal() bool { return l == Private || l == Internal }

// IsReplaceable reports whether a linker may choose a definition that behaves differently.
func (l Linkage) IsReplaceable() bool {
	return l == WeakAny || l == LinkOnce || l == Common || l == ExternWeak
}

// Visibility is a symbol's ELF visibility.
type Visibility uint8

// The visibilities.
const (
	Default Visibility = iota
	Hidden
	Protected
)

// UnnamedAddr says how far a global's address is of no significance.
type UnnamedAddr uint8

// The degrees, numbered as in bitcode.
const (
	AddrSignificant UnnamedAddr = iota
	AddrUnnamed
	AddrLocallyUnnamed
)

// Asm is a piece of inline assembly.
type Asm struct {
	Text, Constraints string
	SideEffect        bool
}

// NamedMetadata is a list of metadata under a name.
type NamedMetadata struct {
	Name  string
	Items []Meta
}

// Meta is a metadata string, a number or poison (Type is set) or a tuple (IsTuple).
// Debug information is not kept in this form: see Position.
type Meta struct {
	Text     string
	Type     Type
	Int      uint64
	IsPoison bool // or undef: only the type counts, as in vec_type_hint
	IsTuple  bool
	Items    []Meta
}

// FindMetadata returns the items listed under name.
func FindMetadata(list []NamedMetadata, name string) []Meta {
	for i := range list {
		if list[i].Name == name {
			return list[i].Items
		}
	}
	return nil
}

// Flag returns the value of an integer module flag.
func (m *Module) Flag(name string) (uint64, bool) {
	for _, flag := range FindMetadata(m.Named, "llvm.module.flags") {
		if len(flag.Items) == 3 && flag.Items[1].Text == name {
			return flag.Items[2].Int, true
		}
	}
	return 0, false
}

// Add enters g, whose name is empty or unused, into the module.
func (m *Module) Add(g *Global) *Global {
	g.Symbol = Symbol(len(m.Globals))
	m.Globals = append(m.Globals, g)
	m.Rename(g, g.Name)
	return g
}

// AddFunc declares a function of type t.
func (m *Module) AddFunc(name string, t Type) *Func {
	f := &Func{Global: &Global{Name: name, ValueType: t}, Module: m}
	f.Func = f
	m.Add(f.Global)
	return f
}

// AddCopy adds a copy of a loaded function.
func (m *Module) AddCopy(name string, of *Func) *Func {
	g := *of.Global
	f := &Func{Global: &g, Module: m, Site: of.Site}
	f.Name, f.Func = name, f
	m.Add(f.Global)
	f.CopyBody(of)
	return f
}

// Rename gives g a name that is empty or unused.
func (m *Module) Rename(g *Global, name string) {
	if m.byName[g.Name] == g {
		delete(m.byName, g.Name)
	}
	if g.Name = name; name == "" {
		return
	}
	if m.byName == nil {
		m.byName = map[string]*Global{}
	}
	m.byName[name] = g
}

// Lookup returns the global of the given name, or nil.
func (m *Module) Lookup(name string) *Global { return m.byName[name] }

// Funcs returns the functions that have a body and are not dead.
func (m *Module) Funcs() []*Func {
	var funcs []*Func
	for _, g := range m.Globals {
		if g.Func != nil && !g.Dead && g.Func.IsDefined() {
			funcs = append(funcs, g.Func)
		}
	}
	return funcs
}

// Conv is a calling convention, numbered as in bitcode.
type Conv uint16

// The conventions that GPU code uses.
const (
	ConvC            Conv = 0
	ConvFast         Conv = 8
	ConvCold         Conv = 9
	ConvSPIRFunc     Conv = 75
	ConvSPIRKernel   Conv = 76
	ConvAMDGPUKernel Conv = 91
)

// Site holds what a function or a call says besides its type. Its attribute
// lists may be shared: replace them, never change them in place.
type Site struct {
	Conv        Conv
	Attrs       Attrs
	ResultAttrs Attrs
	ParamAttrs  []Attrs // may be shorter than the parameter list
}

// AttrsOf returns the attributes of parameter i.
func (s *Site) AttrsOf(i int) Attrs {
	if i < len(s.ParamAttrs) {
		return s.ParamAttrs[i]
	}
	return nil
}

// Sites is a module's table of call sites, safe for concurrent use. Entry
// zero has the C convention and no attributes.
type Sites struct {
	mu    sync.RWMutex
	sites []*Site
	plain Site
}

// Add returns the index of a new entry.
func (s *Sites) Add(site Site) uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sites = append(s.sites, &site)
	return uint32(len(s.sites))
}

// At returns entry i.
func (s *Sites) At(i uint32) *Site {
	if i == 0 {
		return &s.plain
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.sites[i-1]
}

// Aliasee returns what g is another name for: g itself unless it is an alias,
// and nil if it is one of anything but a whole global.
func (m *Module) Aliasee(g *Global) *Global {
	for depth := 0; g.IsAlias; depth++ {
		v := g.Init
		for m.Inits.Op(v).IsCast() {
			v = m.Inits.Arg(v, 0)
		}
		if m.Inits.Op(v) != OpGlobal || depth == MaxNesting {
			return nil
		}
		g = m.Globals[m.Inits.Inst(v).Aux]
	}
	return g
}
