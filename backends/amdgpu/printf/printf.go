// Package printf turns calls of OpenCL's printf into records in the runtime's
// printf buffer, and their formats into metadata. It also supplies the
// buffer's allocator, which clang calls but never links.
package printf

import (
	"bytes"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/cprintf"
	"github.com/wavec-dev/wavec/internal/ir"
)

const formatsName = "llvm.printf.fmts"

type lowering struct {
	m      *ir.Module
	lastID uint32
}

// Lower rewrites m, if it prints.
func Lower(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	l := lowering{m: m}
	l.readEntries()
	if g := m.Lookup("printf"); g != nil && g.Func != nil && !g.Func.IsDefined() && g.Func.Signature().Variadic {
		for _, f := range m.Funcs() {
			for v := range f.Instructions {
				if f.Callee(v) == g.Func {
					l.call(f, v)
				}
			}
		}
	}
	return defineAllocator(m)
}

// readEntries notes the ids in use. Modules that were lowered apart number
// their formats alike, and would print each other's.
func (l *lowering) readEntries() {
	entries := map[uint32]string{}
	for _, item := range ir.FindMetadata(l.m.Named, formatsName) {
		if len(item.Items) == 0 {
			continue
		}
		text := item.Items[0].Text
		entry, ok := cprintf.ParseEntry(text)
		if !ok || entry.ID == 0 {
			continue
		}
		if other, used := entries[entry.ID]; used && other != text && l.m.Lookup(allocatorName) != nil {
			ir.Refuse(l.m.Lookup(allocatorName).Errorf("two inputs give different printf formats the id %d", entry.ID).
				WithHint("make them with -Xclang -disable-llvm-passes, which leaves the numbering to wavec"))
		}
		entries[entry.ID], l.lastID = text, max(l.lastID, entry.ID)
	}
}

// A field of a record is a literal string, or else an argument of the call.
type field struct {
	text []byte
	t    ir.Type // as it is stored
}

// call makes v call a function of its own, which takes the values to print.
func (l *lowering) call(f *ir.Func, v ir.Value) {
	args := f.Args(v)[:len(f.Args(v))-1]
	if len(args) == 0 || f.Type(v) != ir.I32 {
		ir.Refuse(f.Errorf(v, "printf takes a format and returns an i32"))
	}
	format, ok := literal(f, args[0])
	if !ok {
		ir.Refuse(f.Errorf(v, "the format of printf must be a string literal"))
	}
	verbs := cprintf.Verbs(string(format))
	if len(verbs) >= len(args) {
		ir.Refuse(f.Errorf(v, "the format of printf takes %d arguments and gets %d", len(verbs), len(args)-1))
	}
	var fields []field
	var values []ir.Value
	var params []ir.Type
	for i, arg := range args[1 : 1+len(verbs)] {
		switch text, isLiteral := literal(f, arg); {
		case verbs[i] == 's' && isLiteral:
			fields = append(fields, field{text: slices.Concat(text, make([]byte, 4-len(text)%4))})
		case verbs[i] == 's':
			ir.Refuse(f.Errorf(v, "the argument for %%s must be a string literal"))
		case !isPrintable(l.m, f.Type(arg)):
			ir.Refuse(f.Errorf(v, "argument %d of printf is not a number, a pointer or a vector of numbers", i+2))
		default:
			fields, values, params = append(fields, field{t: stored(l.m, f.Type(arg))}), append(values, arg), append(params, f.Type(arg))
		}
	}
	writer := l.addWriter(l.addEntry(string(format), fields), fields, params)
	writer.Source = f.Source
	f.SetArgs(v, append(values, f.Address(writer.Global))...)
	f.Inst(v).Aux, f.Inst(v).Extra = uint64(writer.ValueType), 0
}

// literal returns the characters of the constant string that p points at.
func literal(f *ir.Func, p ir.Value) (text []byte, ok bool) {
	for f.Op(p) == ir.OpAddrSpaceCast || f.Op(p) == ir.OpBitcast || f.Op(p) == ir.OpGEP && f.AreZero(f.Args(p)[1:]) {
		p = f.Arg(p, 0)
	}
	g, inits := f.GlobalOf(p), &f.Module.Inits
	if g == nil || !g.Constant || g.Init == ir.None {
		return nil, false
	}
	if inits.Op(g.Init) != ir.OpData {
		return nil, inits.Op(g.Init) == ir.OpZero
	}
	text, _, _ = bytes.Cut(inits.Data(g.Init), []byte{0})
	return text, true
}

func isPrintable(m *ir.Module, t ir.Type) bool {
	return t.IsInt() || t.IsFloat() || t.IsPtr() && m.SizeOf(t) <= 8
}

// stored widens what does not fill whole dwords.
func stored(m *ir.Module, t ir.Type) ir.Type {
	switch {
	case m.SizeOf(t)%4 == 0:
		return t
	case t.IsFloat():
		return t.WithScalar(ir.F32)
	}
	return t.WithScalar(ir.I32)
}

func (l *lowering) sizeOf(f field) int {
	if f.text != nil {
		return len(f.text)
	}
	return int(l.m.SizeOf(f.t))
}

func (l *lowering) addEntry(format string, fields []field) cprintf.Entry {
	l.lastID++
	entry := cprintf.Entry{ID: l.lastID, Format: format}
	for _, f := range fields {
		entry.Sizes = append(entry.Sizes, l.sizeOf(f))
	}
	i := slices.IndexFunc(l.m.Named, func(list ir.NamedMetadata) bool { return list.Name == formatsName })
	if i < 0 {
		i, l.m.Named = len(l.m.Named), append(l.m.Named, ir.NamedMetadata{Name: formatsName})
	}
	l.m.Named[i].Items = append(l.m.Named[i].Items, ir.Meta{IsTuple: true, Items: []ir.Meta{{Text: entry.String()}}})
	return entry
}

var recordPointer = ir.Ptr(target.Global)
