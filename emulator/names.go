package emulator

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// spellings returns the ways to write a C++ symbol: void fill<float>(float*) is also
// fill<float>(float*), fill<float> and fill. Spaces are left out.
func spellings(symbol string) []string {
	whole, err := demangle.ToString(symbol)
	if err != nil {
		return nil
	}
	all := []string{
		whole, strings.TrimPrefix(whole, "void "),
		demangle.Filter(symbol, demangle.NoParams), demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams),
	}
	for i := range all {
		all[i] = withoutSpaces(all[i])
	}
	return all
}

func withoutSpaces(name string) string { return strings.ReplaceAll(name, " ", "") }

func (m *Module) findKernel(name string) (*hsaco.Kernel, error) {
	if k := m.object.Kernel(name); k != nil {
		return k, k.Complete()
	}
	var found *hsaco.Kernel
	var all, matching []string
	for i := range m.object.Kernels {
		k := &m.object.Kernels[i]
		if all = append(all, demangle.Filter(k.Name)); slices.Contains(spellings(k.Name), withoutSpaces(name)) {
			found, matching = k, append(matching, all[i])
		}
	}
	switch len(matching) {
	case 0:
		return nil, fmt.Errorf("there is no kernel %q; the code object has: %s", name, cmp.Or(strings.Join(all, ", "), "none"))
	case 1:
		return found, found.Complete()
	}
	return nil, fmt.Errorf("several kernels are named %q: %s", name, strings.Join(matching, ", "))
}

// findVariable returns nil for a name that fits several.
func (m *Module) findVariable(name string) *hsaco.Symbol {
	s := m.object.Symbol(name)
	if s == nil {
		matching := slices.DeleteFunc(slices.Clone(m.object.Symbols), func(s hsaco.Symbol) bool {
			return s.Type != elf.STT_OBJECT || strings.HasSuffix(s.Name, hsaco.ManagedSuffix) || strings.HasSuffix(s.Name, ".kd") ||
				!slices.Contains(spellings(s.Name), withoutSpaces(name))
		})
		if len(matching) != 1 {
			return nil
		}
		s = &matching[0]
	}
	return cmp.Or(m.object.Symbol(s.Name+hsaco.ManagedSuffix), s)
}

// linkManaged points each managed variable at its memory, as HIP does when it loads a module.
func (m *Module) linkManaged() {
	for _, s := range m.object.Symbols {
		name, isManaged := strings.CutSuffix(s.Name, hsaco.ManagedSuffix)
		if !isManaged {
			continue
		}
		if pointer := m.object.Symbol(name); pointer != nil && pointer.Size == 8 {
			memory.WriteBits(m.object.Bytes(pointer.Addr, pointer.Size), m.code.Base+s.Addr)
		}
	}
}

// NewNamedBuffer is NewBuffer for one that faults call by that name.
func (m *Module) NewNamedBuffer(name string, data []byte) *Buffer {
	b := m.NewBuffer(data)
	b.region.Name = name
	return b
}

// A Parameter is an explicit parameter of a kernel.
type Parameter struct {
	// Name and Type are empty unless the metadata, or a C++ kernel's symbol, gives them.
	Name, Type string
	Kind       ParameterKind
	Size       int // in bytes
}

// A ParameterKind says which of Value, Pointer and Local a parameter takes.
type ParameterKind uint8

// The kinds of parameter. An image or a sampler is a GlobalPointer.
const (
	ByValue ParameterKind = iota
	GlobalPointer
	LocalPointer
)

// Parameters describes a kernel's parameters. The kernel is named as in a Launch.
func (m *Module) Parameters(kernel string) ([]Parameter, error) {
	k, err := m.findKernel(kernel)
	if err != nil {
		return nil, err
	}
	var parameters []Parameter
	args, types := k.ExplicitArgs(), parameterTypes(k.Name)
	for i, a := range args {
		p := Parameter{Name: a.Name, Type: a.TypeName, Size: a.Size}
		if a.ValueKind != hsaco.ByValue {
			p.Kind = choose(a.ValueKind == hsaco.DynamicSharedPointer, LocalPointer, GlobalPointer)
		}
		if p.Type == "" && len(types) == len(args) {
			p.Type = types[i]
		}
		parameters = append(parameters, p)
	}
	return parameters, nil
}

func parameterTypes(symbol string) (types []string) {
	tree, _ := demangle.ToAST(symbol)
	if typed, ok := tree.(*demangle.Typed); ok {
		if function, ok := typed.Type.(*demangle.FunctionType); ok {
			for _, t := range function.Args {
				types = append(types, demangle.ASTToString(t))
			}
		}
	}
	return types
}
