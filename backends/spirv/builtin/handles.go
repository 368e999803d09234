package builtin

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// Up to version 16, clang spells images, samplers and events as pointers, and so do front
// ends that never adopted target types. Only a builtin's mangled name, or a kernel's
// metadata, says what they are. This file infers the types of such handles by unification:
// values that flow into one another, through calls and the allocas of unoptimised code too,
// form a class, which takes the type of the first member that has one.

// A node is a value of a function, the contents of one of its allocas, a parameter or the result.
type node struct {
	f     *ir.Func
	kind  uint8
	index int
}

const (
	valueNode = iota
	contentsNode
	paramNode
	resultNode
	typeNode // stands for the type whose number is its index
)

type unifier struct {
	m      *ir.Module
	parent map[node]node
}

func (u *unifier) find(n node) node {
	root := n
	for up, ok := u.parent[root]; ok; up, ok = u.parent[root] {
		root = up
	}
	for n != root {
		n, u.parent[n] = u.parent[n], root
	}
	return root
}

func (u *unifier) unify(a, b node) {
	if a, b = u.find(a), u.find(b); a.kind == typeNode {
		a, b = b, a
	}
	if a != b && a.kind != typeNode {
		u.parent[a] = b
	}
}

func nodeOfType(t ir.Type) node { return node{kind: typeNode, index: int(t)} }

func nodeOf(f *ir.Func, v ir.Value) node {
	if in := f.Inst(v); in.Op == ir.OpParam {
		return node{f, paramNode, int(in.Aux)}
	}
	return node{f, valueNode, int(v)}
}

// typeOf returns the handle's type that a class has, or else the type as written.
func (u *unifier) typeOf(n node, written ir.Type) ir.Type {
	if root := u.find(n); root.kind == typeNode {
		return ir.Type(root.index)
	}
	return written
}

// TypeHandles gives target types to the images, samplers and events that are spelled as pointers.
func TypeHandles(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	u := unifier{m, map[node]node{}}
	for _, g := range m.Globals {
		if g.Func != nil && !g.Dead {
			u.seed(g.Func)
		}
	}
	if len(u.parent) == 0 {
		return nil
	}
	for _, f := range m.Funcs() {
		for v := range f.Instructions {
			u.flows(f, v, func(i int, to node) {
				if i < 0 {
					u.unify(nodeOf(f, v), to)
				} else if arg := f.Arg(v, i); !f.IsConstant(arg) {
					u.unify(nodeOf(f, arg), to)
				}
			})
		}
	}
	for _, g := range m.Globals {
		if g.Func != nil && !g.Dead {
			u.retypeSignature(g.Func)
		}
	}
	for _, f := range m.Funcs() {
		u.retypeBody(f)
	}
	return nil
}

// seed notes what the metadata of a kernel, or the name of a builtin, says.
func (u *unifier) seed(f *ir.Func) {
	signature := f.Signature()
	var bi *builtin
	if !f.IsDefined() && strings.Contains(f.Name, "ocl_") {
		bi = recognise(f.Name)
	}
	names, access := ir.FindMetadata(f.Metadata, "kernel_arg_base_type"), ir.FindMetadata(f.Metadata, "kernel_arg_access_qual")
	for i, t := range signature.Fields {
		var name string
		switch {
		case f.IsKernel() && i < min(len(names), len(access)) && strings.HasSuffix(names[i].Text, "_t") && (t.IsPtr() || t == ir.I32 && names[i].Text == "sampler_t"):
			name = names[i].Text + "_" + access[i].Text
		case bi != nil && i < len(bi.params) && t.IsPtr() && !bi.params[i].isPointer && strings.HasPrefix(bi.params[i].class, "ocl_"):
			name = bi.params[i].class[len("ocl_"):]
		}
		if name == "" {
			continue
		}
		if handle := handleNamed(u.m, name); handle != ir.Void {
			u.unify(node{f, paramNode, i}, nodeOfType(handle))
			if signature.Elem.IsPtr() && name == "event" { // an asynchronous copy
				u.unify(node{f, resultNode, 0}, nodeOfType(handle))
			}
		}
	}
	if f.Name == samplerInitializer && signature.Elem.IsPtr() {
		u.unify(node{f, resultNode, 0}, nodeOfType(handleNamed(u.m, "sampler")))
	}
}

// handleNamed returns the type for a name such as image2d_array_ro or image1d_t_write_only, or Void.
func handleNamed(m *ir.Module, name string) ir.Type {
	has := func(words ...string) (n uint32) {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) }) {
			return 1
		}
		return 0
	}
	c := &ir.Composite{Kind: ir.KindTarget}
	switch dim := slices.Index([]string{"image1d", "image2d", "image3d"}, name[:min(len(name), len("image1d"))]); {
	case name == "sampler" || strings.HasPrefix(name, "sampler_t_"):
		c.Name = "spirv.Sampler"
	case name == "event":
		c.Name = "spirv.Event"
	case dim < 0:
		return ir.Void
	default:
		access := has("_wo", "write_only")*spec.AccessQualifierWriteOnly + has("_rw", "read_write")*spec.AccessQualifierReadWrite
		c.Name, c.Fields = "spirv.Image", []ir.Type{ir.Void}
		c.Ints = []uint32{max(uint32(dim), has("buffer")*spec.DimBuffer), has("depth"), has("array"), has("msaa"), 0, 0, access}
	}
	return m.Types.Intern(c)
}

// flows calls visit with each argument of v that may be a handle, and with -1 for its result,
// along with a node that has the same type.
func (u *unifier) flows(f *ir.Func, v ir.Value, visit func(i int, to node)) {
	args := f.Args(v)
	contents := func() node {
		if f.Op(args[0]) == ir.OpAlloca {
			return node{f, contentsNode, int(args[0])}
		}
		return node{f, contentsNode, int(v)} // a class of its own
	}
	switch callee := f.Callee(v); f.Op(v) {
	case ir.OpPhi, ir.OpSelect, ir.OpFreeze, ir.OpBitcast, ir.OpAddrSpaceCast:
		for i, arg := range args {
			if f.Type(arg).IsPtr() || f.Type(arg).Kind() == ir.KindTarget {
				visit(i, nodeOf(f, v))
			}
		}
	case ir.OpLoad:
		visit(-1, contents())
	case ir.OpStore:
		visit(1, contents())
	case ir.OpRet:
		if len(args) > 0 {
			visit(0, node{f, resultNode, 0})
		}
	case ir.OpCall:
		if callee != nil {
			for i := range len(args) - 1 {
				visit(i, node{callee, paramNode, i})
			}
			visit(-1, node{callee, resultNode, 0})
		}
	}
}

func (u *unifier) retypeSignature(f *ir.Func) {
	old := f.Signature()
	signature := &ir.Composite{Kind: ir.KindFunc, Elem: u.typeOf(node{f, resultNode, 0}, old.Elem), Fields: slices.Clone(old.Fields), Variadic: old.Variadic}
	for i, t := range old.Fields {
		if signature.Fields[i] = u.typeOf(node{f, paramNode, i}, t); signature.Fields[i] != t && i < len(f.ParamAttrs) {
			f.ParamAttrs = slices.Clone(f.ParamAttrs)
			f.ParamAttrs[i] = nil
		}
	}
	f.ValueType = u.m.Types.Intern(signature)
	for i, param := range f.Params {
		f.Inst(param).Type = signature.Fields[i]
	}
}

func (u *unifier) retypeBody(f *ir.Func) {
	const message = "an image, a sampler or an event can only be copied and passed, and this is used as one"
	for v := range f.Instructions {
		in, isCopy := f.Inst(v), false
		var passed []int
		u.flows(f, v, func(i int, _ node) { isCopy, passed = true, append(passed, i) })
		if t := u.typeOf(nodeOf(f, v), in.Type); t != in.Type {
			if in.Type = t; !isCopy {
				ir.Refuse(f.Errorf(v, message))
			}
		} else if in.Op == ir.OpAlloca && !in.AuxType().IsAggregate() {
			in.Aux = uint64(u.typeOf(node{f, contentsNode, int(v)}, in.AuxType()))
		}
		for i, arg := range f.Args(v) {
			if u.typeOf(nodeOf(f, arg), ir.Void) != ir.Void && !slices.Contains(passed, i) {
				ir.Refuse(f.Errorf(v, message))
			}
		}
		u.flows(f, v, func(i int, to node) {
			t := u.typeOf(to, ir.Void)
			if i < 0 || t == ir.Void || !f.IsConstant(f.Arg(v, i)) {
				return
			}
			if arg := f.Arg(v, i); f.Op(arg) != ir.OpZero && !f.IsUndefined(arg) {
				ir.Refuse(f.Errorf(v, message))
			}
			f.SetArg(v, i, f.Zero(t))
		})
	}
	for v := range f.Instructions {
		if op := f.Op(v); f.Type(v).Kind() == ir.KindTarget && (op == ir.OpBitcast || op == ir.OpAddrSpaceCast) {
			f.Replace(v, f.Arg(v, 0))
		}
	}
	f.Sweep()
}
