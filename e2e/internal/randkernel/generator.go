package randkernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// A generator builds one program. Each seed switches on its own subset of the
// features, which finds more faults than mixing them all every time.
type generator struct {
	*rand.Rand
	program *Program
	dialect Dialect
	machine *machine // of an ML kernel, or nil
	nextID  int

	types       []typ
	expressions []expressionRule
	actions     []func(*generator)
	spaces      []int // that pointers point into
	groupSize   int
	alone       bool // the work-items must not meet
	gotos       int  // the chance, in percent, of an unstructured edge at each place for one
	hasPieces   bool
	callees     []*callee

	*scope
}

// A scope is the state of the function being built.
type scope struct {
	function *function
	block    *block
	// Statements assign these. The uniform ones get values that are computed
	// from uniform ones, though at times under divergent control.
	varying, uniform []*variable
	counters         []*variable // of loops; read-only, like fixed
	fixed            []*variable // i32s that are the same in the whole workgroup
	pointers         []*variable // each to a window that the work-item owns
	areas            map[int]*variable
	cells            *variable // in scratch, two for pointers to pass through
	arrays           []array
	pieces           []*variable
	tested           *variable // what the nearest branch compared with a constant, or nil
	input, shared    *variable // the kernel's buffers, if in reach
	item             *variable // the work-item's id in its group

	// These are in the kernel alone.
	allAreas, areaOffset *variable   // the buffer that has the global areas, and the place of the work-item's own
	accumulators         []*variable // of matrix products
	trip                 *variable   // the counter of the nearest main loop, or nil

	onlyUniform  bool // whether the expression being built reads only uniform variables
	depth        int  // of that expression
	divergent    bool // whether control may have diverged here
	walking      bool // whether this is in the loop of a walk
	halfAssigned bool // whether a variable is undefined on some path here
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns a random subset.
func some[T any](g *generator, percent int, choices []T) []T {
	return slices.DeleteFunc(slices.Clone(choices), func(T) bool { return !g.chance(percent) })
}

func (g *generator) id() int { g.nextID++; return g.nextID }

func (g *generator) add(s *statement) *variable {
	s.id = g.id()
	g.block.statements = append(g.block.statements, s)
	return s.dst
}

// temporary returns a new variable. Its initial value shows once the shrinker
// has dropped the assignment.
func (g *generator) temporary(t typ) *variable {
	if t.kind == integer || t.kind == float {
		return splat(t, 3)
	}
	return &variable{t, "zeroinitializer"}
}

// emit appends an instruction, in which #N is an operand with its type and $N
// one without, and returns its result.
func (g *generator) emit(t typ, instruction string, args ...*variable) *variable {
	return g.add(&statement{dst: g.temporary(t), text: "$d = " + instruction, args: args, guard: t.kind == pointer})
}

// guard is emit for an instruction that keeps the program well-defined.
func (g *generator) guard(t typ, instruction string, args ...*variable) *variable {
	return g.add(&statement{dst: g.temporary(t), text: "$d = " + instruction, args: args, guard: true})
}

// effect appends lines that have a side effect and, unless t is void, define $d.
func (g *generator) effect(t typ, text string, args ...*variable) *variable {
	s := &statement{text: text, args: args, effect: true}
	if t != void {
		s.dst = g.temporary(t)
	}
	return g.add(s)
}

func (g *generator) assign(dst, src *variable) {
	g.add(&statement{dst: dst, args: []*variable{src}})
}

func (g *generator) binary(op string, x, y *variable) *variable {
	return g.emit(x.typ, op+" #0, $1", x, y)
}

func (g *generator) cast(op string, x *variable, t typ) *variable {
	return g.emit(t, op+" #0 to "+t.String(), x)
}

func (g *generator) mask(x *variable, bits int) *variable {
	return g.guard(x.typ, "and #0, $1", x, splat(x.typ, int64(bits)))
}

func (g *generator) define(name, text string) {
	if !slices.ContainsFunc(g.program.globals, func(other global) bool { return other.name == name }) {
		g.program.globals = append(g.program.globals, global{name, text})
	}
}

// declare declares an intrinsic and returns the text of a call to it.
func (g *generator) declare(result, name string, args ...*variable) string {
	var types, operands []string
	for i, arg := range args {
		types, operands = append(types, arg.typ.String()), append(operands, fmt.Sprintf("#%d", i))
	}
	name = "llvm." + name
	g.define(name, fmt.Sprintf("declare %s @%s(%s)", result, name, strings.Join(types, ", ")))
	return fmt.Sprintf("call %s @%s(%s)", result, name, strings.Join(operands, ", "))
}

// intrinsic calls one that is overloaded on its result alone.
func (g *generator) intrinsic(name string, args ...*variable) *variable {
	t := args[0].typ
	return g.emit(t, g.declare(t.String(), name+"."+t.suffix(), args...), args...)
}

// constant favours the values at which encodings and folds change.
func (g *generator) constant(t typ) *variable {
	element := func() string {
		switch {
		case t.kind == float:
			x := pick(g, 0, math.Copysign(0, -1), 0.5, 1, -1, 2, -4, 0.375, 3, -7.25, 100, 1000.5)
			if t.brain {
				x = float64(math.Float32frombits(math.Float32bits(float32(x)) &^ 0xffff))
			}
			return floatText(x)
		case t.bits > 64 && g.chance(50):
			return wideText(t.bits, g.word(t.bits-64), g.word(64))
		}
		return intText(t.bits, g.word(min(t.bits, 64)))
	}
	if g.chance(50) {
		text := element()
		element = func() string { return text }
	}
	return &variable{t, t.literal(element)}
}

func (g *generator) word(bits int) int64 {
	power := int64(1) << g.IntN(bits)
	return pick(g, g.Int64N(9), g.Int64N(84)-18, power, power-1, -power,
		pick[int64](g, 0xff, 0xff00, 0xffff, 0xffffff, 0xffffffff, 0x3f800000), g.Int64(), int64(g.Int32()))
}

func (g *generator) anyType() typ { return pick(g, g.types...) }

// typeWhere returns one of the program's types that passes a test which i32 passes.
func (g *generator) typeWhere(ok func(typ) bool) typ {
	for {
		if t := g.anyType(); ok(t) {
			return t
		}
	}
}
