// Package builtin turns calls of OpenCL C's built-in functions, and of their
// __spirv_* spellings, into SPIR-V instructions and plain IR.
package builtin

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// A row says how to lower one function, or with a name that ends in *, a family.
type row struct {
	name string
	// args has a letter for each argument, as in fits. Those after a | are optional.
	args  string
	lower func(c *call) ir.Value
	op    spec.Op
	n     uint64 // the lowering's to interpret
}

// builtin is a declaration that has been recognised.
type builtin struct {
	*row
	name     string // demangled
	suffix   string // what the * of a family stands for
	params   []param
	variants stdVariants // for anyStd
}

// Set holds the built-in functions that a module declares.
type Set struct {
	bySymbol []*builtin
	version  spec.Version
}

// Find recognises the module's declarations. The version is the lowest that the
// output may have.
func Find(m *ir.Module, version spec.Version) *Set {
	s := &Set{make([]*builtin, len(m.Globals)), version}
	for i, g := range m.Globals {
		if g.Func != nil && !g.Dead && !g.Func.IsDefined() {
			s.bySymbol[i] = recognise(g.Name)
		}
	}
	return s
}

// call is one call being lowered.
type call struct {
	machine.Builder
	*builtin
	version spec.Version
	args    []ir.Value
	result  ir.Type
	// combined says that some call was of __spirv_SampledImage.
	combined bool
}

// Lower rewrites the calls in f.
func (s *Set) Lower(f *ir.Func) (err error) {
	defer ir.Catch(&err)
	unmergeChoices(f)
	c := &call{version: s.version}
	c.Func = f
	c.Rewrite(func(v ir.Value) bool { return s.callee(f, v) != nil }, func(v ir.Value) ir.Value {
		c.builtin = s.callee(f, v)
		return c.rewrite(v)
	})
	if c.combined {
		c.sinkSampledImages()
	}
	return nil
}

func (s *Set) callee(f *ir.Func, v ir.Value) *builtin {
	if callee := f.Callee(v); callee != nil {
		return s.bySymbol[callee.Symbol]
	}
	return nil
}

func (c *call) rewrite(v ir.Value) ir.Value {
	args := c.ResolveArgs(v)
	c.Blame, c.result, c.args = v, c.Type(v), append(c.args[:0], args[:len(args)-1]...)
	c.expect(c.row.args)
	first := ir.Value(c.NumValues())
	result := c.lower(c)
	c.require(c.result == ir.Void || result != ir.None && c.Type(result) == c.result)
	for made := first; int(made) < c.NumValues(); made++ {
		if c.Op(made) == ir.OpMachine && !machine.IsLiteral(c.Inst(made)) {
			c.checkInstruction(made)
		}
	}
	return result
}

// expect holds the arguments to a pattern. A * accepts all that are left.
func (c *call) expect(pattern string) {
	required, optional, _ := strings.Cut(pattern, "|")
	letters, open := strings.CutSuffix(required+optional, "*")
	c.require(len(c.args) >= len(strings.TrimSuffix(required, "*")) && (open || len(c.args) <= len(letters)))
	for i, arg := range c.args[:min(len(letters), len(c.args))] {
		c.require(c.fits(letters[i], c.Type(arg)))
	}
}

var handleLetters = assoc.List[byte, string]{
	{'S', "spirv.Sampler"}, {'D', "spirv.DeviceEvent"}, {'Q', "spirv.Queue"}, {'P', "spirv.Pipe"}, {'R', "spirv.ReserveId"}, {'E', "spirv.Event"},
}

func (c *call) fits(letter byte, t ir.Type) bool {
	isNumber := machine.IsNative(t) && (t.IsInt() || t.IsFloat())
	switch letter {
	case 'i': // a scalar integer
		return t.IsInt() && !t.IsVector()
	case 'w':
		return t == ir.I32
	case 'B': // a ballot
		return t == ir.Vector(ir.I32, 4)
	case 'v':
		return isNumber && t.IsVector()
	case 'e': // an element of the result
		return t == c.result.Scalar()
	case 'n': // integers
		return isNumber && t.IsInt()
	case 'f': // floats
		return isNumber && t.IsFloat()
	case 'x':
		return isNumber
	case 'r':
		return isNumber && t == c.result
	case '=':
		return t == c.Type(c.args[0])
	case 'p':
		return t.IsPtr() && !t.IsVector()
	case 'g':
		return t == ir.Ptr(machine.Generic)
	case 'C': // an image combined with a sampler
		return c.isOpaque(t, "spirv.SampledImage") && len(c.Module.Types.Of(t).Ints) >= 6
	case 'I':
		return (c.isOpaque(t, "spirv.Image") || c.isOpaque(t, "spirv.SignedImage")) && len(c.Module.Types.Of(t).Ints) >= 6
	}
	name, isHandle := handleLetters.Lookup(letter)
	return !isHandle || c.isOpaque(t, name)
}

func (c *call) isOpaque(t ir.Type, name string) bool {
	return t.Kind() == ir.KindTarget && c.Module.Types.Of(t).Name == name
}

func (c *call) opaque(name string) ir.Type {
	return c.Module.Types.Intern(&ir.Composite{Kind: ir.KindTarget, Name: name})
}

func (c *call) require(ok bool) {
	if !ok {
		c.Refuse("the builtin %s has no form with these arguments and this result", c.name)
	}
}

func (c *call) unknown() ir.Value {
	if strings.HasPrefix(c.name, "llvm.") {
		c.Refuse("the intrinsic @%s has no form in SPIR-V", c.name)
	}
	ir.Refuse(c.Errorf(c.Blame, "unknown builtin %s (@%s)", c.name, c.Callee(c.Blame).Name).
		WithHint("if it is a function of yours, add the file that defines it, or give it another name to import it"))
	return ir.None
}

// unsigned reports whether argument i is, or points to, unsigned integers.
func (c *call) unsigned(i int) bool {
	if i >= len(c.params) {
		c.Refuse("the name of the builtin %s does not say whether its arguments are signed", c.name)
	}
	return c.params[i].unsigned
}

// pointee returns what the mangled name says that argument i points to, or Void.
func (c *call) pointee(i int) ir.Type {
	if i < len(c.params) && machine.IsStorable(c.Module, c.params[i].elem) {
		return c.params[i].elem
	}
	return ir.Void
}

func (c *call) constant(i int) uint64 {
	n, ok := c.Uint(c.args[i])
	if !ok {
		c.Refuse("argument %d of %s must be a constant", i+1, c.name)
	}
	return n
}

// resize converts unsigned integers to type t.
func (c *call) resize(x ir.Value, t ir.Type) ir.Value {
	from := c.Type(x)
	c.require(from.IsInt() && t.IsInt() && from.Lanes() == t.Lanes())
	if n, ok := c.Uint(x); ok {
		return c.Const(t, n)
	}
	return c.Resize(ir.OpZExt, x, t)
}

func (c *call) size(x ir.Value) ir.Value { return c.resize(x, machine.SizeType(c.Module)) }

// toBool returns whether integers are not zero.
func (c *call) toBool(x ir.Value) ir.Value {
	c.require(c.Type(x).IsInt())
	if c.Type(x).Scalar() == ir.I1 {
		return x
	}
	return c.Compare(ir.NE, x, c.Zero(c.Type(x)))
}

// fromBool returns booleans as the call's result: true is 1, but -1 in a vector.
func (c *call) fromBool(x ir.Value) ir.Value {
	if c.result.IsInt() && c.result.IsVector() && c.result.Bits() > 1 && c.result.Lanes() == c.Type(x).Lanes() {
		return c.Cast(ir.OpSExt, x, c.result)
	}
	return c.resize(x, c.result)
}

func (c *call) lane(vector, index ir.Value) ir.Value {
	return c.Emit(ir.Inst{Op: ir.OpExtractElement, Type: c.Type(vector).Scalar()}, vector, index)
}

// direct lowers a call whose arguments are the instruction's operands.
func (c *call) direct() ir.Value { return c.Access(c.op, c.result, ir.I8, c.args...) }
