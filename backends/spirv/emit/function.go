package emit

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// function is the state of the function being written.
type function struct {
	f          *ir.Func
	ids        []id // by value
	firstLabel id
	words      []uint32 // the operands of the instruction being written
	// casts holds, for each block, those that its successors' phis need.
	casts   [][]phiCast
	phiArgs []id    // of the phis that are pointers, in order
	seen    []int32 // by block: the last phi that named it
}

type phiCast struct{ t, result, of id }

// id returns the id of a parameter or an instruction, which may not be written yet.
func (e *emitter) id(v ir.Value) id {
	if e.ids[v] == 0 {
		e.ids[v] = e.newID()
	}
	return e.ids[v]
}

func (e *emitter) label(b ir.Block) id { return e.firstLabel + id(b) }

// value returns an operand. A pointer is cast to point to bytes.
func (e *emitter) value(v ir.Value) id { return e.pointer(v, ir.I8) }

// pointer is value, but a pointer is cast to point to pointee.
func (e *emitter) pointer(v ir.Value, pointee ir.Type) id {
	result, needsCast := e.uncast(v, pointee)
	if needsCast {
		return e.temporary(spec.OpBitcast, e.pointerID(e.f.Type(v), pointee), result)
	}
	return result
}

func (e *emitter) uncast(v ir.Value, pointee ir.Type) (result id, needsCast bool) {
	f := e.f
	isPointer := f.Type(v).IsPtr() && !f.Type(v).IsVector()
	switch {
	case !f.IsConstant(v):
		return e.id(v), isPointer && e.pointees.Of(v) != pointee
	case f.Op(v) == ir.OpGlobal:
		return e.address(f.GlobalOf(v)), f.GlobalOf(v).ValueType != pointee
	case isPointer:
		return e.constant(&f.Pool, v, pointee), false
	case e.ids[v] == 0:
		e.noteValue(f.Type(v))
		e.ids[v] = e.constant(&f.Pool, v, pointee)
	}
	return e.ids[v], false
}

// noteValue tells halves that are computed with from those that only lie in memory.
func (e *emitter) noteValue(t ir.Type) {
	if t.Scalar() == ir.F16 {
		e.require(spec.CapabilityFloat16)
	}
}

func (e *emitter) temporary(op spec.Op, t, x id) id {
	result := e.newID()
	e.write(&e.code, op, t, result, x)
	return result
}

// typeOf returns the type of a parameter or an instruction.
func (e *emitter) typeOf(v ir.Value) id {
	t := e.f.Type(v)
	if t.IsPtr() {
		return e.pointerID(t, e.pointees.Of(v))
	}
	e.noteValue(t)
	return e.typeID(t)
}

// open writes the start of a function, and calls param with the id of each parameter.
func (e *emitter) open(to *section, f *ir.Func, param func(i int) id) id {
	signature := f.Signature()
	if len(signature.Fields) > maxParams {
		e.refuse("@%s has more than SPIR-V's %d parameters", f.Name, maxParams)
	}
	types := []id{e.typeID(signature.Elem)}
	for i, t := range signature.Fields {
		e.noteValue(t)
		types = append(types, e.pointerID(t, e.pointees.Param(f, i)))
	}
	var control uint32
	if f.Attrs.Has("alwaysinline") {
		control = spec.FunctionControlInline
	} else if f.Attrs.Has("noinline") && !f.IsKernel() {
		control = spec.FunctionControlDontInline
	}
	result := e.newID()
	e.symbols[f.Symbol].id = result
	e.write(to, spec.OpFunction, types[0], result, control, e.unique(spec.OpTypeFunction, types...))
	e.describe(result, signature.Elem, f.ResultAttrs, integerExtensions)
	for i, t := range types[1:] {
		p := param(i)
		e.write(to, spec.OpFunctionParameter, t, p)
		e.describeParam(f, i, p)
	}
	return result
}

// callee returns a function that is already defined, or imports it.
func (e *emitter) callee(f *ir.Func) id {
	e.use(f.Global)
	if e.symbols[f.Symbol].id == 0 {
		e.link(f.Global, e.open(&e.imports, f, func(int) id { return e.newID() }), false)
		e.write(&e.imports, spec.OpFunctionEnd)
	}
	return e.symbols[f.Symbol].id
}

func (e *emitter) define(f *ir.Func) {
	e.f, e.user, e.at = f, f.Global, ir.None
	e.ids, e.seen = dense.Zeroed(e.ids, f.NumValues()), dense.Zeroed(e.seen, len(f.Blocks))
	e.pointees.Run(f)
	result := e.open(&e.code, f, func(i int) id { return e.id(f.Params[i]) })
	if f.IsKernel() {
		e.name(result, f.Name)
		e.statedDecorations(result, ir.FindMetadata(f.Metadata, front.Decorations))
	} else {
		e.link(f.Global, result, true)
	}
	e.firstLabel = e.lastID + 1
	for range f.Blocks {
		e.newID()
	}
	e.planPhis()
	for b := range f.Blocks {
		e.write(&e.code, spec.OpLabel, e.label(ir.Block(b)))
		for _, v := range f.Blocks[b].Insts {
			if e.at = v; f.Op(v).IsTerminator() {
				for _, c := range e.casts[b] {
					e.write(&e.code, spec.OpBitcast, c.t, c.result, c.of)
				}
			}
			if e.instruction(v); f.Op(v) == ir.OpMachine && machine.Opcode(f.Inst(v)) == spec.OpAbortKHR {
				break // it is a terminator itself
			}
		}
	}
	e.write(&e.code, spec.OpFunctionEnd)
}

// planPhis chooses the operands of pointer phis, whose casts go in the predecessors.
func (e *emitter) planPhis() {
	f := e.f
	e.casts, e.phiArgs = dense.Zeroed(e.casts, len(f.Blocks)), nil
	for b := range f.Blocks {
		for _, phi := range f.Phis(ir.Block(b)) {
			if e.at = phi; !f.Type(phi).IsPtr() {
				continue
			}
			for i, pred := range f.Targets(phi) {
				arg, needsCast := e.uncast(f.Arg(phi, i), e.pointees.Of(phi))
				if needsCast {
					cast := phiCast{e.typeOf(phi), e.newID(), arg}
					e.casts[pred], arg = append(e.casts[pred], cast), cast.result
				}
				e.phiArgs = append(e.phiArgs, arg)
			}
		}
	}
}

// phi names each predecessor once, however many edges come from it.
func (e *emitter) phi(v ir.Value) {
	if t := e.f.Type(v); t.Kind() == ir.KindTarget {
		if name := e.m.Types.Of(t).Name; name == "spirv.Sampler" || strings.HasSuffix(name, "Image") {
			e.refuse("SPIR-V cannot choose between images or samplers at run time, unless they are parameters or constants, and go straight to calls")
		}
	}
	for i, pred := range e.f.Targets(v) {
		var arg id
		if e.f.Type(v).IsPtr() {
			arg, e.phiArgs = e.phiArgs[0], e.phiArgs[1:]
		} else {
			arg = e.value(e.f.Arg(v, i))
		}
		if e.seen[pred] != int32(v) {
			e.seen[pred] = int32(v)
			e.add(arg, e.label(pred))
		}
	}
	e.result(spec.OpPhi, v)
}

// maxCases is SPIR-V's universal limit.
const maxCases = 16383

func (e *emitter) terminator(v ir.Value) {
	f := e.f
	args, targets := f.Args(v), f.Targets(v)
	switch op := f.Op(v); {
	case op == ir.OpUnreachable:
		e.write(&e.code, spec.OpUnreachable)
	case op == ir.OpRet && len(args) == 0:
		e.write(&e.code, spec.OpReturn)
	case op == ir.OpRet:
		e.write(&e.code, spec.OpReturnValue, e.value(args[0]))
	case len(targets) == 1 || op == ir.OpCondBr && targets[0] == targets[1]:
		e.write(&e.code, spec.OpBranch, e.label(targets[0]))
	case op == ir.OpCondBr:
		e.write(&e.code, spec.OpBranchConditional, e.value(args[0]), e.label(targets[0]), e.label(targets[1]))
	case len(args) > maxCases+1:
		e.refuse("the switch has more than SPIR-V's %d cases", maxCases)
	default:
		e.add(e.value(args[0]), e.label(targets[0]))
		for i := 1; i < len(args); i++ {
			n, _ := f.Uint(args[i])
			if e.add(uint32(n)); f.Type(args[0]).Bits() > 32 {
				e.add(uint32(n >> 32))
			}
			e.add(e.label(targets[i]))
		}
		e.effect(spec.OpSwitch)
	}
}
