package emit

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// input is a built-in variable.
type input struct {
	builtIn uint32
	id      id
}

// input returns a built-in variable that the current function reads.
func (e *emitter) input(builtIn uint32, t ir.Type) id {
	i := slices.IndexFunc(e.inputs, func(in input) bool { return in.builtIn == builtIn })
	if i < 0 {
		name := spec.KindBuiltIn.Find(builtIn).Name
		if builtIn >= spec.BuiltInSubgroupEqMask {
			e.require(spec.CapabilityGroupNonUniformBallot)
			e.since(3, name)
		}
		pointer := e.unique(spec.OpTypePointer, spec.StorageClassInput, e.typeID(t))
		i, e.inputs = len(e.inputs), append(e.inputs, input{builtIn, e.newID()})
		e.write(&e.globals, spec.OpVariable, pointer, e.lastID, spec.StorageClassInput)
		e.name(e.lastID, machine.BuiltInPrefix+name)
		e.decorate(e.lastID, spec.DecorationBuiltIn, builtIn)
		e.decorate(e.lastID, spec.DecorationConstant)
	}
	e.symbols[e.user.Symbol].inputs |= 1 << i
	return e.inputs[i].id
}

func (e *emitter) entryPoint(f *ir.Func) {
	e.user, e.at = f.Global, ir.None
	kernel := e.symbols[f.Symbol].id
	e.executionModes(f, kernel)
	e.write(&e.entries, spec.OpEntryPoint, append(e.text([]uint32{spec.ExecutionModelKernel, kernel}, f.Name), e.reached(f)...)...)
	e.argumentTypes(f, "kernel_arg_type")
	e.argumentTypes(f, "kernel_arg_type_qual")
}

// argumentTypes keeps what clGetKernelArgInfo reports, in the strings that Khronos's
// translator, and so most drivers, look for.
func (e *emitter) argumentTypes(f *ir.Func, metadata string) {
	items := ir.FindMetadata(f.Metadata, metadata)
	if len(items) == 0 || len(items) != len(f.Params) {
		return
	}
	list := append(make([]byte, 0, 256), metadata+"."+f.Name+"."...)
	for _, item := range items {
		list = append(append(list, item.Text...), ',')
	}
	e.write(&e.strings, spec.OpString, e.text([]uint32{e.newID()}, string(list))...)
}

// reached returns a kernel's interface: its built-in variables and, from 1.4 on,
// every other that it uses.
func (e *emitter) reached(kernel *ir.Func) (variables []id) {
	var inputs uint32
	seen, stack := map[ir.Symbol]bool{}, []ir.Symbol{kernel.Symbol}
	for len(stack) > 0 {
		next := dense.Pop(&stack)
		if seen[next] {
			continue
		}
		s := &e.symbols[next]
		seen[next], inputs, stack = true, inputs|s.inputs, append(stack, s.uses...)
		if e.version >= 4 && e.m.Globals[next].Func == nil {
			variables = append(variables, s.id)
		}
	}
	for i, in := range e.inputs {
		if inputs>>i&1 != 0 {
			variables = append(variables, in.id)
		}
	}
	return variables
}

type attribute struct {
	key   string
	value uint32
}

var (
	// integerExtensions apply to results too.
	integerExtensions = []attribute{{"zeroext", spec.FunctionParameterAttributeZext}, {"signext", spec.FunctionParameterAttributeSext}}
	pointerAttributes = []attribute{
		{"byval", spec.FunctionParameterAttributeByVal}, {"sret", spec.FunctionParameterAttributeSret},
		{"noalias", spec.FunctionParameterAttributeNoAlias}, {"readonly", spec.FunctionParameterAttributeNoWrite},
	}
)

func (e *emitter) describe(target id, t ir.Type, attrs ir.Attrs, table []attribute) {
	for _, row := range table {
		if attrs.Has(row.key) && (t == ir.I1 || machine.IsStorable(e.m, t)) {
			e.decorate(target, spec.DecorationFuncParamAttr, row.value)
		}
	}
}

func (e *emitter) describeParam(f *ir.Func, i int, param id) {
	attrs, t := f.AttrsOf(i), f.Signature().Fields[i]
	e.describe(param, t, attrs, integerExtensions)
	e.describe(param, t, attrs, pointerAttributes)
	if align, ok := attrs.Get("align"); ok && attrs.Has("byval") {
		e.decorate(param, spec.DecorationAlignment, machine.Alignment(align.Int))
	}
	if names := ir.FindMetadata(f.Metadata, "kernel_arg_name"); i < len(names) {
		e.name(param, names[i].Text)
	}
	var stated []ir.Meta
	if lists := ir.FindMetadata(f.Metadata, front.ParameterDecorations); i < len(lists) {
		stated = lists[i].Items
	}
	e.statedDecorations(param, stated)
	isVolatile := func(d ir.Meta) bool { return len(d.Items) > 0 && d.Items[0].Int == spec.DecorationVolatile }
	quals := ir.FindMetadata(f.Metadata, "kernel_arg_type_qual")
	if i < len(quals) && t.IsPtr() && strings.Contains(quals[i].Text, "volatile") && !slices.ContainsFunc(stated, isVolatile) {
		e.decorate(param, spec.DecorationVolatile)
	}
}
