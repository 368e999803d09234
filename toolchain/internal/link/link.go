// Package link reads several files into one module and joins their symbols by
// LLVM's linkage rules. Only what the roots reach is loaded, verified and kept.
package link

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/filekind"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/bitcode"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A File is IR, as text or bitcode, and what messages call it.
type File struct {
	Name string
	Data []byte
}

// A Linker gathers inputs, then libraries, and is then finished.
type Linker struct {
	// Module is where everything is read into. Until Finish it holds the
	// globals of every file, and Lookup finds none.
	Module *ir.Module

	triple    string // of the family that every file must belong to
	setBy     string // who chose it
	exports   map[string]*ir.Global
	inputs    int // how many globals come from inputs
	libraries []contents
	deferred  []func() (File, error)
	required  []string
	// The libraries' llvm.used that are still to reach, and the variables that those have kept.
	usedLists, usedVariables []*ir.Global

	chosen []*ir.Global // by symbol: what a reached global resolves to
	live   []*ir.Global
}

// New returns a linker for a triple of package front. If that is empty, the
// first file that has a triple decides, and failing that AMDGPU.
func New(triple string) *Linker {
	l := &Linker{Module: &ir.Module{Layout: front.LayoutOf(front.AMDGPU)}, exports: map[string]*ir.Global{}}
	if triple != "" {
		l.triple, l.setBy, l.Module.Layout = triple, "the target", front.LayoutOf(triple)
	}
	return l
}

// Triple returns the triple of package front that the files so far are for.
func (l *Linker) Triple() string {
	if l.triple == "" {
		return front.AMDGPU
	}
	return l.triple
}

// The contents of a file are its globals by name or, for a library of bitcode, that library.
type contents struct {
	names    map[string]*ir.Global
	lazy     *bitcode.Library
	supplied bool // some symbol
}

func (c *contents) lookup(name string) (*ir.Global, error) {
	if c.lazy == nil {
		return c.names[name], nil
	}
	return c.lazy.Lookup(name)
}

// read reads a file, and returns its contents. Only an input has a
// say in the module's header and metadata.
func (l *Linker) read(file File, isInput bool) (c contents, err error) {
	m := l.Module
	name, triple, layout, named := m.SourceName, m.Triple, m.DataLayout, m.Named
	m.SourceName, m.Triple, m.DataLayout, m.Named = "", "", "", nil
	source := len(m.Sources)
	if !isInput && filekind.Of(file.Data) == filekind.Bitcode && len(file.Data) <= ir.MaxFileSize {
		c.lazy, err = bitcode.ReadLibrary(m, file.Name, file.Data)
	} else {
		err = readFile(m, file)
	}
	if err != nil {
		return c, err
	}
	m.Sources[source].IsLibrary = !isInput
	_, m.Sources[source].IsInstrumented = m.Flag("nosanitize_address")
	if family := front.Family(m.Triple); l.triple == "" {
		l.triple, l.setBy = family, file.Name
	} else if family != "" && family != l.triple {
		return c, diag.Errorf(file.Name, "the module is for %s, but %s is for %s", m.Triple, l.setBy, l.triple)
	}
	if isInput {
		named = mergeMetadata(named, m.Named)
	}
	keep := func(field *string, earlier string) {
		if earlier != "" || !isInput {
			*field = earlier
		}
	}
	keep(&m.SourceName, name)
	keep(&m.Triple, triple)
	keep(&m.DataLayout, layout)
	m.Named = named
	c.names = m.TakeNames()
	return c, nil
}

// mergeMetadata concatenates lists of the same name. Of two module flags with
// one key the first stays, except that the lower code object version does.
func mergeMetadata(into, more []ir.NamedMetadata) []ir.NamedMetadata {
	for _, list := range more {
		i := slices.IndexFunc(into, func(known ir.NamedMetadata) bool { return known.Name == list.Name })
		if i < 0 {
			into = append(into, list)
			continue
		}
		for _, item := range list.Items {
			j := -1
			if list.Name == "llvm.module.flags" && len(item.Items) == 3 {
				j = slices.IndexFunc(into[i].Items, func(flag ir.Meta) bool {
					return len(flag.Items) == 3 && flag.Items[1].Text == item.Items[1].Text
				})
			}
			if j < 0 {
				into[i].Items = append(into[i].Items, item)
			} else if item.Items[1].Text == "amdhsa_code_object_version" && item.Items[2].Int < into[i].Items[j].Items[2].Int {
				into[i].Items[j] = item
			}
		}
	}
	return into
}

// AddInput adds a file whose exported symbols are all part of the program.
func (l *Linker) AddInput(file File) error {
	if _, err := l.read(file, true); err != nil {
		return err
	}
	added := l.Module.Globals[l.inputs:]
	l.inputs = len(l.Module.Globals)
	for _, g := range added {
		if err := l.export(g); err != nil {
			return err
		}
	}
	return nil
}

// AddLibrary adds a file that only supplies what is otherwise undefined. The
// first library that defines a symbol wins.
func (l *Linker) AddLibrary(file File) error {
	library, err := l.read(file, false)
	l.libraries = append(l.libraries, library)
	return err
}

// DeferLibrary adds a last library, which is not even opened unless a symbol
// is missing from all before it.
func (l *Linker) DeferLibrary(open func() (File, error)) { l.deferred = append(l.deferred, open) }

// Require keeps the definitions of these names, for the calls that a pass will add.
func (l *Linker) Require(names ...string) { l.required = append(l.required, names...) }

// How strongly a global claims its name.
const (
	declared = iota
	borrowed // available_externally
	replaceable
	weak
	common
	strong
)

func strength(g *ir.Global) int {
	if !g.IsDefined() {
		return declared
	}
	switch g.Linkage {
	case ir.AvailableExternally:
		return borrowed
	case ir.LinkOnce, ir.LinkOnceODR:
		return replaceable
	case ir.WeakAny, ir.WeakODR:
		return weak
	case ir.Common:
		return common
	}
	return strong
}

func (l *Linker) fileOf(g *ir.Global) string { return l.Module.Sources[g.Source].Name }

// export lets an input's global compete for its name.
func (l *Linker) export(g *ir.Global) error {
	if g.Linkage.IsLocal() || g.Name == "" {
		return nil
	}
	old := l.exports[g.Name]
	if old == nil {
		l.exports[g.Name] = g
		return nil
	}
	winner := old
	switch a, b := strength(old), strength(g); {
	case old.Linkage == ir.Appending && g.Linkage == ir.Appending:
		return l.concatenate(old, g)
	case a == strong && b == strong:
		return g.Errorf("@%s is defined twice, in %s and in %s", g.Name, l.fileOf(old), l.fileOf(g))
	case b > a,
		a == common && b == common && l.Module.SizeOf(g.ValueType) > l.Module.SizeOf(old.ValueType),
		b == a && old.Linkage == ir.ExternWeak:
		winner = g
	}
	if old.Linkage == ir.Common && g.Linkage == ir.Common {
		l.alignFor(winner, old)
		l.alignFor(winner, g)
	}
	if old.Visibility == ir.Hidden || g.Visibility == ir.Hidden {
		winner.Visibility = ir.Hidden
	} else {
		winner.Visibility = max(old.Visibility, g.Visibility)
	}
	l.exports[g.Name] = winner
	return nil
}

// alignFor aligns the variable g as strictly as the users of its namesake expect.
func (l *Linker) alignFor(g, namesake *ir.Global) {
	if align := l.Module.AlignOfVariable(namesake); align > l.Module.AlignOfVariable(g) {
		g.Align = align
	}
}

// concatenate appends the array more to the array g.
func (l *Linker) concatenate(g, more *ir.Global) error {
	m := l.Module
	if g.ValueType.Kind() != ir.KindArray || more.ValueType.Kind() != ir.KindArray || g.Init == ir.None || more.Init == ir.None ||
		m.Types.Of(g.ValueType).Elem != m.Types.Of(more.ValueType).Elem {
		return more.Errorf("@%s cannot be appended to its namesake in %s: they are not arrays of one type", g.Name, l.fileOf(g))
	}
	if max(m.Types.Of(g.ValueType).Len, m.Types.Of(more.ValueType).Len) > ir.MaxParts {
		return more.Errorf("@%s has more than %d elements", g.Name, ir.MaxParts)
	}
	elems := append(elementsOf(m, g.Init), elementsOf(m, more.Init)...)
	g.ValueType = m.Types.Array(m.Types.Of(g.ValueType).Elem, uint64(len(elems)))
	g.Init = m.Inits.New(ir.Inst{Op: ir.OpAggregate, Type: g.ValueType}, elems...)
	return nil
}

// dropLostConstructors takes out the constructors and destructors whose third
// field names a definition that another file's has beaten.
func (l *Linker) dropLostConstructors() {
	m, p := l.Module, &l.Module.Inits
	isLost := func(entry ir.Value) bool {
		fields := p.Args(entry)
		if len(fields) != 3 || p.Op(fields[2]) != ir.OpGlobal {
			return false
		}
		key := m.Globals[p.Inst(fields[2]).Aux]
		return key.IsDefined() && !key.Linkage.IsLocal() && key.Name != "" && l.exports[key.Name] != key
	}
	for _, name := range [...]string{"llvm.global_ctors", "llvm.global_dtors"} {
		g := l.exports[name]
		if g == nil || g.Init == ir.None || g.ValueType.Kind() != ir.KindArray || !slices.ContainsFunc(p.Args(g.Init), isLost) {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(p.Args(g.Init)), isLost)
		g.ValueType = m.Types.Array(m.Types.Of(g.ValueType).Elem, uint64(len(kept)))
		g.Init = p.New(ir.Inst{Op: ir.OpAggregate, Type: g.ValueType}, kept...)
	}
}

func elementsOf(m *ir.Module, array ir.Value) []ir.Value {
	p, c := &m.Inits, m.Types.Of(m.Inits.Type(array))
	switch p.Op(array) {
	case ir.OpAggregate:
		return slices.Clone(p.Args(array))
	case ir.OpData:
		var elems []ir.Value
		for chunk := range slices.Chunk(p.Data(array), c.Elem.Bits()/8) {
			var bits uint64
			for i, b := range chunk {
				bits |= uint64(b) << (8 * i)
			}
			elems = append(elems, p.Const(c.Elem, bits))
		}
		return elems
	}
	return slices.Repeat([]ir.Value{p.Zero(c.Elem)}, int(c.Len))
}
