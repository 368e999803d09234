package emit

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// input is a built-in variable.
type input struct {
	builtIn uint32
	id      id
}

func isBuiltIn(g *ir.Global) bool { return strings.HasPrefix(g.Name, machine.BuiltInPrefix) }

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
	mode := func(mode uint32, operands ...uint32) {
		e.write(&e.modes, spec.OpExecutionMode, append([]uint32{kernel, mode}, operands...)...)
	}
	if !slices.ContainsFunc(e.m.Named, func(md ir.NamedMetadata) bool { return md.Name == "opencl.enable.FP_CONTRACT" }) {
		mode(spec.ExecutionModeContractionOff) // the IR says where to fuse, with llvm.fmuladd
	}
	if size := dimensions(f, "reqd_work_group_size"); slices.Contains(size, 0) {
		e.refuse("reqd_work_group_size cannot be zero")
	} else if size != nil {
		mode(spec.ExecutionModeLocalSize, size...)
	} else if size := dimensions(f, "work_group_size_hint"); size != nil { // a kernel can have only one of the two
		mode(spec.ExecutionModeLocalSizeHint, size...)
	}
	if hint := ir.FindMetadata(f.Metadata, "vec_type_hint"); len(hint) > 0 {
		scalars := []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64}
		if i := slices.Index(scalars, hint[0].Type.Scalar()); i >= 0 {
			mode(spec.ExecutionModeVecTypeHint, uint32(hint[0].Type.Lanes()<<16|i))
		}
	}
	if size := dimensions(f, "intel_reqd_sub_group_size"); size != nil {
		e.since(1, "a required sub-group size")
		e.require(spec.CapabilitySubgroupDispatch)
		mode(spec.ExecutionModeSubgroupSize, size[0])
	}
	e.write(&e.entries, spec.OpEntryPoint, append(e.text([]uint32{spec.ExecutionModelKernel, kernel}, f.Name), e.reached(f)...)...)
	e.argumentTypes(f, "kernel_arg_type")
	e.argumentTypes(f, "kernel_arg_type_qual")
}

func dimensions(f *ir.Func, metadata string) []uint32 {
	items := ir.FindMetadata(f.Metadata, metadata)
	if len(items) == 0 {
		return nil
	}
	size := []uint32{1, 1, 1}
	for i, item := range items[:min(len(items), len(size))] {
		size[i] = uint32(item.Int)
	}
	return size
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
	// extensions apply to results too.
	extensions        = []attribute{{"zeroext", spec.FunctionParameterAttributeZext}, {"signext", spec.FunctionParameterAttributeSext}}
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
	e.describe(param, t, attrs, extensions)
	e.describe(param, t, attrs, pointerAttributes)
	if align, ok := attrs.Get("align"); ok && attrs.Has("byval") {
		e.decorate(param, spec.DecorationAlignment, machine.Alignment(align.Int))
	}
	if names := ir.FindMetadata(f.Metadata, "kernel_arg_name"); i < len(names) {
		e.name(param, names[i].Text)
	}
	if quals := ir.FindMetadata(f.Metadata, "kernel_arg_type_qual"); i < len(quals) && t.IsPtr() && strings.Contains(quals[i].Text, "volatile") {
		e.decorate(param, spec.DecorationVolatile)
	}
}
