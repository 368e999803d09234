// Package verify checks that IR is well formed, in time linear in its size:
// types, intrinsic signatures, phis against predecessors, and dominance.
// Passes and back ends may rely on whatever it accepts. Faults are *ir.Errors.
package verify

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// The limits on sizes.
const (
	// maxValueParts bounds the members, at all levels, of an aggregate in registers.
	maxValueParts = 1 << 16
	// maxVariableSize bounds a defined global variable, in bytes.
	maxVariableSize = 1 << 30
)

// A Verifier keeps its buffers from one global to the next. Its zero value is ready.
type Verifier struct {
	m      *ir.Module
	global *ir.Global
	f      *ir.Func // nil in a variable
	pool   *ir.Pool
	at     ir.Value // the instruction to blame

	// place holds an instruction's index in its block plus one, and for a
	// constant whether it has been checked.
	place  []int32
	graph  graph
	edges  []edgeCount
	cases  []uint64
	shapes map[ir.Type]shape
}

// Module checks every global that is not dead.
func Module(m *ir.Module) error {
	var v Verifier
	for _, g := range m.Globals {
		if g.Dead {
			continue
		}
		if err := v.Global(m, g); err != nil {
			return err
		}
	}
	return nil
}

// Func checks one function, whose body must be loaded.
func Func(f *ir.Func) error { return new(Verifier).Global(f.Module, f.Global) }

// SSA checks only a function's blocks, phis and dominance, which hold in a back end's dialect of the IR too.
func SSA(f *ir.Func) (err error) {
	defer ir.Catch(&err)
	var v Verifier
	v.start(f.Module, f.Global)
	v.checkStructure()
	return nil
}

// Global checks a variable, an alias or a function.
func (v *Verifier) Global(m *ir.Module, g *ir.Global) (err error) {
	defer ir.Catch(&err)
	v.start(m, g)
	v.checkLinkage(g)
	if g.Func == nil {
		v.checkVariable(g)
		return nil
	}
	v.checkSignature()
	if len(v.f.Blocks) == 0 {
		return nil
	}
	v.checkStructure()
	for v.at = range v.f.Instructions {
		v.checkInstruction(v.at)
	}
	return nil
}

// Reachable reports whether the entry of the last function checked leads to b.
func (v *Verifier) Reachable(b ir.Block) bool { return v.graph.reachable(b) }

func (v *Verifier) start(m *ir.Module, g *ir.Global) {
	if v.m != m {
		v.shapes = nil
	}
	v.m, v.global, v.f, v.pool, v.at = m, g, g.Func, &m.Inits, ir.None
	if v.f != nil {
		v.pool = &v.f.Pool
		v.place = dense.Zeroed(v.place, v.pool.NumValues())
	}
}

// fault describes what is wrong at the current place; %v spells out a type.
func (v *Verifier) fault(format string, args ...any) *ir.Error {
	for i, arg := range args {
		if t, ok := arg.(ir.Type); ok {
			args[i] = text.TypeString(v.m, t)
		}
	}
	return &ir.Error{Global: v.global, Value: v.at, Message: fmt.Sprintf(format, args...)}
}

func (v *Verifier) fail(message string, args ...any) { ir.Refuse(v.fault(message, args...)) }

func (v *Verifier) require(cond bool, message string) {
	if !cond {
		v.fail("%v", message)
	}
}

func (v *Verifier) checkLinkage(g *ir.Global) {
	defined := g.IsDefined()
	v.require(defined || g.Linkage == ir.External || g.Linkage == ir.ExternWeak, "a declaration must be external or extern_weak")
	v.require(!defined || g.Linkage != ir.ExternWeak, "a definition cannot be extern_weak")
	v.require(g.Linkage != ir.Appending || g.ValueType.Kind() == ir.KindArray, "only an array can have appending linkage")
	v.require(g.Linkage != ir.Common || g.Func == nil, "a function cannot have common linkage")
}

func (v *Verifier) checkVariable(g *ir.Global) {
	want := ir.Ptr(g.Space)
	if !g.IsAlias {
		want = g.ValueType
		v.require(front.IsStorable(want), "a variable cannot have this type")
	}
	if g.Init == ir.None {
		return
	}
	v.checkSized(want)
	if v.m.SizeOf(want) > maxVariableSize {
		v.fail("the variable is larger than the limit of %d MiB", maxVariableSize>>20)
	}
	v.checkConstant(g.Init)
	v.same("the initialiser", v.pool.Type(g.Init), want)
}

func (v *Verifier) checkSignature() {
	f, signature := v.f, v.f.Signature()
	switch f.Conv {
	case ir.ConvC, ir.ConvFast, ir.ConvCold, ir.ConvSPIRFunc:
	case ir.ConvAMDGPUKernel, ir.ConvSPIRKernel:
		v.require(signature.Elem == ir.Void && !signature.Variadic, "a kernel returns void and is not variadic")
	default:
		ir.Refuse(v.fault("calling convention %d is not supported", f.Conv).WithHint("a kernel is amdgpu_kernel or spir_kernel"))
	}
	for i, t := range signature.Fields {
		v.checkParamAttrs(f.AttrsOf(i), t)
		if len(f.Blocks) > 0 {
			v.checkValueType(t)
		}
	}
	if len(f.Blocks) > 0 && signature.Elem != ir.Void {
		v.checkValueType(signature.Elem)
	}
	for _, list := range f.Metadata {
		if list.Name == "reqd_work_group_size" || list.Name == "work_group_size_hint" {
			if n := len(list.Items); n != 3 && (n > 3 || list.Name == "reqd_work_group_size") || slices.ContainsFunc(list.Items, func(m ir.Meta) bool { return !m.Type.IsInt() }) {
				v.fail("!%v must list three integers", list.Name)
			}
		}
	}
}

func (v *Verifier) checkParamAttrs(attrs ir.Attrs, t ir.Type) {
	for i := range attrs {
		switch a := &attrs[i]; {
		case a.Quoted:
		case a.Key == "align":
			v.require(bits.OnesCount64(a.Int) == 1 && a.Int <= 1<<ir.MaxAlignLog, "an alignment is a power of two")
		case a.Key == "byval" || a.Key == "byref" || a.Key == "sret":
			if !t.IsPtr() || t.IsVector() {
				v.fail("%v applies to a pointer, not to %v", a.Key, t)
			}
			v.checkSized(a.Type)
		}
	}
}

// A shape is what is known of an aggregate type.
type shape struct {
	sized bool
	parts uint64 // stops growing past maxValueParts
}

func (v *Verifier) shapeOf(t ir.Type) shape {
	if !t.IsAggregate() {
		return shape{front.IsStorable(t), uint64(t.Lanes())}
	}
	s, known := v.shapes[t]
	if known {
		return s
	}
	c := v.m.Types.Of(t)
	s = shape{!c.Bodiless, 1}
	if c.Kind == ir.KindArray {
		s = v.shapeOf(c.Elem)
		s.parts = 1 + s.parts*min(c.Len, maxValueParts)
	}
	for _, field := range c.Fields {
		member := v.shapeOf(field)
		s = shape{s.sized && member.sized, s.parts + member.parts}
	}
	if s.parts = min(s.parts, maxValueParts+1); v.shapes == nil {
		v.shapes = map[ir.Type]shape{}
	}
	v.shapes[t] = s
	return s
}

func (v *Verifier) checkSized(t ir.Type) {
	if !v.shapeOf(t).sized {
		v.fail("the type %v has no size", t)
	}
}

// checkValueType checks that registers can hold a t.
func (v *Verifier) checkValueType(t ir.Type) {
	if t != ir.Void && t.Kind() <= ir.KindPtr {
		return
	}
	if v.checkSized(t); v.shapeOf(t).parts > maxValueParts {
		ir.Refuse(v.fault("a value of type %v has more than %d members", t, maxValueParts).WithHint("copy it with llvm.memcpy"))
	}
}
