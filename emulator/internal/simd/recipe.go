package simd

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/internal/diag"
)

// An expr is a parameter, a constant, or a call of a kernel or another recipe.
type expr struct {
	name     string
	args     []expr
	bits     uint64 // of a constant
	param    uint8  // from 1, or 0
	kernel   uint8  // its index from 1, or 0
	constant uint8  // its width, or 0
}

// A recipe is a row of recipes.txt, for one of its stems.
type recipe struct {
	name    string
	classes string
	*expr
}

// recipeFor prefers one that names the class to one that serves all. It may return nil.
func recipeFor(name, class string) (e *expr) {
	i, _ := slices.BinarySearchFunc(recipes[:], name, func(r recipe, name string) int { return strings.Compare(r.name, name) })
	for ; i < len(recipes) && recipes[i].name == name; i++ {
		if r := &recipes[i]; alu.HasWord(r.classes, class) {
			return r.expr
		} else if r.classes == "*" {
			e = r.expr
		}
	}
	return e
}

// Apply returns the result of the recipe with that name for a class of types.
// If there is none, Finish returns no template.
func (b *Builder) Apply(class, name string, args ...Value) Value {
	var params [3]Value
	copy(params[:], args)
	e := recipeFor(name, class)
	if b.failed = b.failed || e == nil; b.failed {
		return Value{}
	}
	return b.evaluate(e, class, &params)
}

func (b *Builder) evaluate(e *expr, class string, params *[3]Value) Value {
	switch {
	case e.param != 0:
		return params[e.param-1]
	case e.constant == 32:
		return b.Constant(uint32(e.bits))
	case e.constant == 64:
		half := b.Constant(uint32(e.bits))[0]
		if e.bits>>32 != e.bits&math.MaxUint32 {
			half = b.add(node{op: constant, imm: e.bits})
		}
		return Value{half, half}
	}
	var args [3]Value
	for i := range e.args {
		args[i] = b.evaluate(&e.args[i], class, params)
	}
	switch {
	case b.failed:
		return Value{}
	case e.name == "pair":
		return b.Pair(args[0], args[1])
	case e.name == "lo" || e.name == "hi":
		return b.half(args[0], opcode(e.kernel-1))
	case e.name == "require":
		if args[0].isWide() {
			args[0], _ = b.Halves(args[0])
		}
		b.add(node{op: require, args: [3]ref{b.computed(args[0][0], uniform)}})
		return args[1]
	case e.kernel != 0:
		return b.call(opcode(e.kernel-1), &args)
	}
	// A call may name the class to go on in, as in lt:u.
	name, other, _ := strings.Cut(e.name, ":")
	return b.Apply(cmp.Or(other, class), name, args[:]...)
}

// call applies a kernel, twice if its arguments are wide.
func (b *Builder) call(op opcode, args *[3]Value) (v Value) {
	for i, arg := range args {
		if used := i < kernels[op].args; used != (arg[0] != 0) || used && arg.isWide() != args[0].isWide() {
			panic(diag.Bugf("recipes.txt: argument %d of %s is missing, extra or of another width", i, kernels[op].name))
		}
	}
	for part := range v {
		if args[0][part] != 0 {
			v[part] = b.add(node{op: op, args: [3]ref{args[0][part], args[1][part], args[2][part]}})
		}
	}
	return v
}

func opcodeOf(name string) opcode {
	return opcode(slices.IndexFunc(kernels[:], func(k kernel) bool { return k.name == name }))
}

var zipLow, zipHigh, lowHalf, highHalf = opcodeOf("zipl"), opcodeOf("ziph"), opcodeOf("lo"), opcodeOf("hi")

// Pair joins two halves.
func (b *Builder) Pair(low, high Value) Value {
	args := [3]ref{low[0], high[0]}
	return Value{b.add(node{op: zipLow, args: args}), b.add(node{op: zipHigh, args: args})}
}

// Halves takes a 64-bit value apart.
func (b *Builder) Halves(v Value) (low, high Value) { return b.half(v, lowHalf), b.half(v, highHalf) }

func (b *Builder) half(v Value, which opcode) Value {
	if b.failed {
		return Value{}
	}
	if n := b.node(v[0]); n.op == zipLow {
		return Value{n.args[which-lowHalf]}
	}
	return Value{b.add(node{op: which, args: [3]ref{v[0], v[1]}})}
}
