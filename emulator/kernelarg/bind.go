package kernelarg

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/diag"
)

// A Binding is a kernel's arguments, and the variables that were set for it, in a module's memory.
type Binding struct {
	// Args are for [emulator.Launch].
	Args []emulator.Arg

	module     *emulator.Module
	kernel     string
	parameters []emulator.Parameter
	results    []result
}

// A result is memory that the kernel can change, by a name such as arg1, arg0.2 or a variable's.
type result struct {
	name string
	Arg
}

// Bind gives each of a kernel's parameters its argument. Buffers are not copied, so
// the kernel changes their Data. A structure for a pointer is put in a buffer of its own.
func Bind(m *emulator.Module, kernel string, args []Arg) (*Binding, error) {
	parameters, err := m.Parameters(kernel)
	if err != nil {
		return nil, err
	}
	if len(args) != len(parameters) {
		return nil, diag.Usagef("kernel %s takes %d arguments, not %d (see wavec inspect)", kernel, len(parameters), len(args))
	}
	b := &Binding{Args: make([]emulator.Arg, len(args)), module: m, kernel: kernel, parameters: parameters}
	for i, p := range parameters {
		if b.Args[i], err = b.bind(fmt.Sprint("arg", i), p, args[i]); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Binding) bind(name string, p emulator.Parameter, a Arg) (emulator.Arg, error) {
	if err := checkType(name, p, a); err != nil {
		return emulator.Arg{}, err
	}
	switch isValue := p.Kind == emulator.ByValue; {
	case p.Kind == emulator.LocalPointer:
		if !a.Buffer || !isZero(a.Data) {
			return emulator.Arg{}, diag.Usagef("%s points at LDS, which has a size and no content: write it like f32[256]", name)
		}
		return emulator.Local(uint32(min(uint64(len(a.Data)), math.MaxUint32))), nil
	case a.Fields != nil && !isValue && !isWrappedPointer(p):
		data := make([]byte, a.size())
		b.layOut(name, a, data, true)
		return emulator.Pointer(b.module.NewBuffer(data)), nil
	case a.Buffer && !isValue:
		b.results = append(b.results, result{name, a})
		return emulator.Pointer(b.module.NewBuffer(a.Data)), nil
	case !a.Buffer && a.size() == p.Size:
		data := make([]byte, p.Size)
		b.layOut(name, a, data, false)
		return emulator.Value(data), nil
	case isValue:
		return emulator.Arg{}, diag.Usagef("%s is a value of %d bytes, which %v is not", name, p.Size, a)
	}
	return emulator.Arg{}, diag.Usagef("%s is a buffer, which %v is not", name, a)
}

// isWrappedPointer reports whether p is declared as a structure, which clang passes as the pointer that is all it holds.
func isWrappedPointer(p emulator.Parameter) bool {
	return p.Type != "" && strings.TrimRight(p.Type, "*&") == p.Type
}

func isZero(data []byte) bool { return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) }

// checkType refuses numbers that the kernel would take for others. Zeros are the same in all types.
func checkType(name string, p emulator.Parameter, a Arg) error {
	declared, known := declaredType(p.Type)
	isPointer := p.Kind != emulator.ByValue
	if !known || a.Fields != nil || a.Buffer != isPointer || a.Type.suits(declared) || isPointer && declared == I8 || isZero(a.Data) {
		return nil
	}
	return hintdetail.WithHintf(diag.Usagef("%s has the type %s, which %v does not fit", name, p.Type, a), "give it as %v", declared)
}

const pointerSize = 8

// size returns the bytes of a value or a structure, or of the pointer to a buffer.
func (a Arg) size() int {
	switch {
	case a.Buffer:
		return pointerSize
	case a.Fields == nil:
		return len(a.Data)
	}
	end := 0
	for _, f := range a.Fields {
		end = alignUp(end, f.align()) + f.size()
	}
	return alignUp(end, a.align())
}

func (a Arg) align() int {
	if a.Buffer {
		return pointerSize
	}
	align := a.Type.Size()
	for _, f := range a.Fields {
		align = max(align, f.align())
	}
	return align
}

func alignUp(n, align int) int { return (n + align - 1) / align * align }

// layOut writes a into data. If the kernel can change data, its numbers become results.
func (b *Binding) layOut(name string, a Arg, data []byte, changes bool) {
	switch {
	case a.Fields != nil:
		at := 0
		for i, f := range a.Fields {
			at = alignUp(at, f.align())
			b.layOut(fmt.Sprint(name, ".", i), f, data[at:][:f.size()], changes)
			at += f.size()
		}
		return
	case a.Buffer:
		binary.LittleEndian.PutUint64(data, b.module.NewNamedBuffer(name, a.Data).Address())
	default:
		a.Data = data[:copy(data, a.Data)]
	}
	if a.Buffer || changes {
		b.results = append(b.results, result{name, a})
	}
}

// variable returns the start of a variable that a fills. Only a buffer may be shorter.
func (b *Binding) variable(name string, a Arg) ([]byte, error) {
	v, size := b.module.Variable(name), a.size()
	if a.Buffer {
		size = len(a.Data)
	}
	switch {
	case v == nil:
		return nil, diag.Usagef("there is no variable %q", name)
	case size > len(v.Bytes()) || size < len(v.Bytes()) && !a.Buffer:
		return nil, diag.Usagef("variable %s has %d bytes, which %v does not", name, len(v.Bytes()), a)
	}
	return v.Bytes()[:size], nil
}

// Set copies a value, a structure or a buffer's content into a variable.
func (b *Binding) Set(variable string, a Arg) error {
	data, err := b.variable(variable, a)
	if err != nil {
		return err
	}
	if a.Buffer {
		a.Data = data[:copy(data, a.Data)]
		b.results = append(b.results, result{variable, a})
	} else {
		b.layOut(variable, a, data, true)
	}
	return nil
}

// canonical spells an argument's name or index, and any field after it, as results do.
func (b *Binding) canonical(name string) (canonical string, isArgument bool) {
	for i, p := range b.parameters {
		for _, spelling := range []string{p.Name, strings.TrimSuffix(p.Name, ".coerce"), fmt.Sprint(i), fmt.Sprint("arg", i)} {
			if field, ok := strings.CutPrefix(name, spelling); ok && spelling != "" && (field == "" || field[0] == '.') {
				return fmt.Sprint("arg", i, field), true
			}
		}
	}
	return name, false
}

func (b *Binding) find(name string) (r result, known bool, err error) {
	name, isArgument := b.canonical(name)
	field := slices.IndexFunc(b.results, func(r result) bool { return strings.HasPrefix(r.name, name+".") })
	switch i := slices.IndexFunc(b.results, func(r result) bool { return r.name == name }); {
	case i >= 0:
		return b.results[i], true, nil
	case isArgument && field >= 0:
		return r, false, diag.Usagef("%s is a structure: name one of its fields, such as %s", name, b.results[field].name)
	case isArgument:
		return r, false, diag.Usagef("%s is not a global buffer, so the kernel leaves nothing in it", name)
	case b.module.Variable(name) == nil:
		return r, false, diag.Usagef("kernel %s has no argument %q, and there is no such variable: give an index below %d, or a name that wavec inspect shows",
			b.kernel, name, len(b.parameters))
	}
	return result{name, Arg{Type: U8, Buffer: true, Data: b.module.Variable(name).Bytes()}}, false, nil
}

// Result returns the memory of a buffer or a variable. A buffer goes by its argument's
// name or index, and a structure's field by a dot and its index after that, as in 0.2.
// A variable that has not been set is bytes.
func (b *Binding) Result(name string) (Arg, error) {
	r, _, err := b.find(name)
	return r.Arg, err
}

// Check compares a result with what it should be.
func (b *Binding) Check(name string, want Arg, tolerance Tolerance) error {
	if want.Fields != nil {
		return diag.Usagef("a structure is checked field by field, as in %s.0, once it is an argument or has been set", name)
	}
	got, known, err := b.find(name)
	if err != nil {
		return err
	}
	if _, isArgument := b.canonical(name); !isArgument && b.module.Variable(name) != nil || !known {
		got.Type = want.Type
		if got.Data, err = b.variable(name, want); err != nil {
			return err
		}
	}
	isTruth := func(t Type) bool { return t == Bool || t == U8 }
	if got.Type != want.Type && (!isTruth(got.Type) || !isTruth(want.Type)) || got.Len() != want.Len() {
		return diag.Usagef("%s is %v[%d], but is expected to be %v[%d]", got.name, got.Type, got.Len(), want.Type, want.Len())
	}
	return compare(got.name, got.Arg, want, tolerance)
}

// Print writes a line for each result but those named. If most is not zero, a longer
// result shows only so many elements, from its two ends.
func (b *Binding) Print(to io.Writer, most int, except ...string) error {
	out := bufio.NewWriter(to) // which keeps its first error for Flush
	for _, r := range b.results {
		if slices.ContainsFunc(except, func(name string) bool { name, _ = b.canonical(name); return name == r.name }) {
			continue
		}
		_, _ = fmt.Fprintf(out, "%s:", r.name)
		for i, n := 0, r.Len(); i < n; i++ {
			if most != 0 && n > most && i == most/2 {
				_, _ = fmt.Fprintf(out, " ... (%d more) ...", n-most)
				i += n - most
			}
			_, _ = out.Write(r.Type.AppendElement(append(out.AvailableBuffer(), ' '), r.Element(i)))
		}
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}
