// Package emit writes legalised IR as a binary SPIR-V module. It declares the
// capabilities that it comes to use, and the lowest version that has them.
package emit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/backends/spirv/pointee"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// id is a SPIR-V <id>. Zero is none.
type id = uint32

// maxID is the universal limit on a module's bound.
const maxID = 4_194_303

// A section is a run of instructions.
type section []uint32

type emitter struct {
	m                     *ir.Module
	lastID                id
	version               spec.Version
	env                   *machine.Environment
	capabilities          [256]bool // the core ones
	extensionCapabilities []spec.Capability
	extensions            []string
	std                   id

	entries, modes, strings, names, decorations, globals, imports, code section

	types           typeTable
	constants       map[constantKey]id
	specialisations map[specialisationKey]id
	declared        map[string]id // by the words of a type or sampler
	symbols         []symbol
	inputs          []input
	pointees        pointee.Analysis

	// user is the global being written, and at the instruction: errors blame them.
	user  *ir.Global
	at    ir.Value
	depth int // of variables within initialisers
	function
}

type symbol struct {
	id      id
	writing bool
	// uses lists the globals that it names, and inputs is the set of built-in variables.
	uses   []ir.Symbol
	inputs uint32
}

// Module returns the words of m. What the environment lacks is an error.
func Module(m *ir.Module, calls *cfg.CallGraph, env *machine.Environment) (words []uint32, err error) {
	defer ir.Catch(&err)
	e := &emitter{
		m: m, version: env.Version, env: env, symbols: make([]symbol, len(m.Globals)),
		constants: map[constantKey]id{}, declared: map[string]id{}, specialisations: map[specialisationKey]id{},
		types: typeTable{all: map[typeKey]id{}},
	}
	size := 0
	for _, f := range m.Funcs() {
		size += 5 * f.NumValues()
	}
	e.code = make(section, 0, size)
	for _, group := range calls.BottomUp {
		e.define(group[0])
	}
	for _, g := range m.Globals {
		if g.Func == nil && !g.Dead && g.Init != ir.None && isExported(g) {
			e.user, e.at = g, ir.None
			e.variable(g)
		}
	}
	for _, f := range m.Funcs() {
		if f.IsKernel() {
			e.entryPoint(f)
		}
	}
	return e.finish(), nil
}

func (e *emitter) finish() []uint32 {
	head := section{spec.Magic, 1<<16 | uint32(e.version)<<8, 0, e.lastID + 1, 0}
	e.declareCapabilities(&head)
	if e.std != 0 {
		e.write(&head, spec.OpExtInstImport, e.text([]uint32{e.std}, "OpenCL.std")...)
	}
	addressing := uint32(spec.AddressingModelPhysical64)
	if e.m.PointerBits(0) == 32 {
		addressing = spec.AddressingModelPhysical32
	}
	e.write(&head, spec.OpMemoryModel, addressing, spec.MemoryModelOpenCL)
	e.source()
	return slices.Concat(head, e.entries, e.modes, e.strings, e.names, e.decorations, e.globals, e.imports, e.code)
}

// source says which OpenCL C the module was: drivers choose their library by it.
func (e *emitter) source() {
	if versions := ir.FindMetadata(e.m.Named, "opencl.ocl.version"); len(versions) > 0 && len(versions[0].Items) == 2 {
		major, minor := versions[0].Items[0].Int, versions[0].Items[1].Int
		e.write(&e.strings, spec.OpSource, spec.SourceLanguageOpenCL_C, uint32(100_000*major+1000*minor))
	}
}

func (e *emitter) fault(format string, args ...any) *ir.Error {
	return &ir.Error{Global: e.user, Value: e.at, Message: fmt.Sprintf(format, args...)}
}

func (e *emitter) refuse(format string, args ...any) { ir.Refuse(e.fault(format, args...)) }

func (e *emitter) newID() id {
	if e.lastID++; e.lastID >= maxID {
		e.refuse("the module needs more than SPIR-V's %d ids", maxID)
	}
	return e.lastID
}

func (e *emitter) write(to *section, op spec.Op, operands ...uint32) {
	in := op.Info()
	if int(in.Capability) >= len(e.capabilities) {
		e.requireFor(in.Capability, "Op"+in.Name)
	} else if in.Capability != 0 {
		e.require(in.Capability)
	}
	if in.Since > e.version {
		e.since(in.Since, "Op"+in.Name)
	}
	if len(operands) >= spec.MaxWords {
		e.refuse("an Op%s would have more than SPIR-V's %d words", in.Name, spec.MaxWords)
	}
	*to = append(append(*to, uint32(len(operands)+1)<<16|uint32(op)), operands...)
}

// text appends a literal string.
func (e *emitter) text(words []uint32, s string) []uint32 {
	if strings.ContainsRune(s, 0) {
		e.refuse("the name %q holds a zero byte, which ends a string in SPIR-V", s)
	}
	if !utf8.ValidString(s) {
		e.refuse("the name %q is not UTF-8, as a string in SPIR-V must be", s)
	}
	start := len(words)
	words = append(words, make([]uint32, len(s)/4+1)...)
	for i := range len(s) {
		words[start+i/4] |= uint32(s[i]) << (i % 4 * 8)
	}
	return words
}

func (e *emitter) name(target id, name string) {
	if name != "" && utf8.ValidString(name) {
		e.write(&e.names, spec.OpName, e.text([]uint32{target}, name)...)
	}
}

func (e *emitter) decorate(target id, decoration uint32, operands ...uint32) {
	e.write(&e.decorations, spec.OpDecorate, append([]uint32{target, decoration}, operands...)...)
}

// isExported leaves out the definitions of which each module may have its own copy.
func isExported(g *ir.Global) bool {
	return g.Name != "" && (g.Linkage == ir.External || g.Linkage == ir.WeakAny || g.Linkage == ir.WeakODR || g.Linkage == ir.Common)
}

func (e *emitter) link(g *ir.Global, target id, defined bool) {
	e.name(target, g.Name)
	e.statedDecorations(target, ir.FindMetadata(g.Metadata, front.Decorations))
	kind := uint32(spec.LinkageTypeExport)
	switch {
	case !defined:
		kind = spec.LinkageTypeImport
	case g.Name != "" && (g.Linkage == ir.LinkOnceODR || g.Linkage == ir.WeakODR) && e.env.Has(machine.LinkOnceODR):
		e.requireExtension(machine.LinkOnceODR, "")
		kind = spec.LinkageTypeLinkOnceODR
	case !isExported(g):
		return
	}
	e.require(spec.CapabilityLinkage)
	e.decorate(target, spec.DecorationLinkageAttributes, append(e.text(nil, g.Name), kind)...)
}
