package randkernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Dialect is what a program keeps to. Each is part of the one before.
type Dialect uint8

// The dialects.
const (
	AMDGPU Dialect = iota
	SPIRV          // no recursion, indirect calls, narrow atomics, work across lanes, bfloats or integers above 64 bits
	PoCL           // no halves
)

// Generate returns the AMDGPU program of a seed.
func Generate(seed uint64) *Program { return AMDGPU.Generate(seed) }

// Generate returns the program of a seed.
func (d Dialect) Generate(seed uint64) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0x77617665)), program: &Program{}, dialect: d}
	g.chooseFeatures()
	g.types = append(g.types, d.guestTypes(seed)...)
	if seed%7 == 6 { // one that has no guest types
		g.allowPoison()
		g.allowFields()
	}
	g.defineTable()
	if g.chance(45) {
		g.actions = append(g.actions, (*generator).call, (*generator).call)
		for range 1 + g.IntN(3) {
			g.callees = append(g.callees, g.newCallee())
		}
	}
	g.kernel()
	return g.program
}

func (g *generator) chooseFeatures() {
	g.groupSize = pick(g, 32, 40, 64, 96)
	g.alone = g.dialect == PoCL && g.chance(40)
	g.gotos = pick(g, 0, 0, 15, 35)
	g.types = slices.Concat(append(some(g, pick(g, 15, 30, 50), typeFamilies), []typ{i32, i32, i1})...)
	g.types = slices.DeleteFunc(g.types, func(t typ) bool { return g.dialect == PoCL && t.kind == float && t.bits == 16 })
	g.spaces = append(some(g, 50, []int{localSpace, privateSpace}), globalSpace)
	g.chooseExpressions(expressionRules())
	g.actions = append(slices.Repeat([]func(*generator){(*generator).update}, 7), some(g, 50, []func(*generator){
		(*generator).store, (*generator).store, (*generator).movePointer, (*generator).swap,
		(*generator).ownAtomic, (*generator).reduce, (*generator).moveBytes, (*generator).useArray, (*generator).useArray,
	})...)
}

// chooseExpressions takes some of the rules, and always the first.
func (g *generator) chooseExpressions(rules []expressionRule) {
	for _, rule := range append(some(g, 70, rules), rules[0]) {
		g.expressions = append(g.expressions, slices.Repeat([]expressionRule{rule}, rule.weight)...)
	}
}

func (g *generator) action() { pick(g, g.actions...)(g) }

// update assigns a variable, mostly so that its old value still matters.
func (g *generator) update() {
	uniform := g.chance(35) && (!g.divergent || g.chance(35))
	v := pick(g, g.varying...)
	if uniform {
		v = pick(g, g.uniform...)
	}
	switch n := g.IntN(100); {
	case n < 8:
		g.assign(v, g.constant(v.typ))
	case n < 35:
		g.assign(v, g.value(v.typ, uniform || n < 15))
	default:
		g.accumulate(v, g.value(v.typ, uniform))
	}
}

func (g *generator) accumulate(v, x *variable) {
	op := pick(g, "add", "xor")
	if isFloat(v.typ) {
		op = "fadd"
	}
	defer func(before bool) { g.onlyUniform = before }(g.onlyUniform)
	g.onlyUniform = slices.Contains(g.uniform, v)
	g.assign(v, g.binary(op, v, g.convert(x, v.typ)))
}

func (g *generator) mixIn(x *variable) { g.accumulate(pick(g, g.varying...), x) }

// swap makes phis that copy in a cycle.
func (g *generator) swap() {
	pool := pick(g, g.varying, g.varying, g.uniform)
	first := pick(g, pool...)
	saved, last := g.temporary(first.typ), first
	g.assign(saved, first)
	for _, v := range some(g, 70, pool) {
		if v.typ == first.typ && v != first {
			g.assign(last, v)
			last = v
		}
	}
	g.assign(last, saved)
}

// begin starts a function whose parameters have those types.
func (g *generator) begin(name string, types []typ) []*variable {
	f := &function{name: name}
	for i, t := range types {
		f.params = append(f.params, &variable{t, fmt.Sprintf("%%a%d", i)})
	}
	g.scope = &scope{function: f, areas: make(map[int]*variable)}
	g.program.functions = append(g.program.functions, f)
	g.enter(g.newBlock())
	g.item = g.guard(i32, g.declare("i32", "amdgcn.workitem.id.x"))
	return f.params
}

// newVariable adds a variable to a pool.
func (g *generator) newVariable(pool *[]*variable, value *variable) {
	v := g.temporary(value.typ)
	g.add(&statement{dst: v, args: []*variable{value}, guard: v.typ.kind == pointer})
	*pool = append(*pool, v)
}

// populate gives the function its variables, once it has a few to start from.
func (g *generator) populate(varying, uniform int) {
	g.cells = g.emit(pointerTo(privateSpace), "alloca [2 x i64], align 8, addrspace(5)")
	g.arrays = []array{g.newArray(), g.newArray()}
	if g.hasPieces {
		g.pieces = []*variable{g.newPiece(), g.newPiece()}
	}
	for _, space := range g.spaces {
		if g.areas[space] == nil {
			g.areas[space] = g.newArea(space)
		}
		g.newVariable(&g.pointers, g.window(space))
	}
	for range g.IntN(3) {
		g.newVariable(&g.pointers, g.window(genericSpace))
	}
	for range varying {
		g.newVariable(&g.varying, g.scrambled(g.anyType(), g.varying[0]))
	}
	g.onlyUniform = true
	for range uniform {
		g.newVariable(&g.uniform, g.scrambled(g.anyType(), pick(g, g.fixed...)))
	}
	g.onlyUniform = false
}

// scrambled returns a value that depends on the i32 x and that no compiler can guess.
func (g *generator) scrambled(t typ, x *variable) *variable {
	index := g.binary("mul", x, splat(i32, int64(g.Int32()|1)))
	index = g.binary("lshr", index, splat(i32, 11))
	if t.totalBits() <= 16 || t.bits <= 32 && t.lanes == 0 && g.chance(50) {
		return g.convert(index, t)
	}
	whole := t.asInt()
	if !t.storable() {
		whole = intOf((t.bits + 63) / 64 * 64)
	}
	p := g.offset(g.readOnly(), g.mask(index, inputSize/2-16))
	return g.convert(g.emit(whole, "load "+whole.String()+", #0, align 16", p), t)
}

// A callee is a signature and the functions that have it.
type callee struct {
	names  []string
	result typ
	params []typ
	attrs  []string // of each parameter
}

func (g *generator) newCallee() *callee {
	c := &callee{result: pick(g, g.anyType(), g.anyType(), i32, record, void)}
	c.params, c.attrs = []typ{pointerTo(globalSpace), i32}, []string{"", ""}
	for range pick(g, 0, 2, 4, 8, 8, 36) {
		t, attr := g.anyType(), ""
		switch {
		case t.lanes == 0 && isInt(t) && t.bits < 32:
			attr = pick(g, "", "signext ", "zeroext ")
		case g.chance(15):
			t = pointerTo(pick(g, append([]int{genericSpace}, g.spaces...)...))
			if t.space == privateSpace && g.chance(40) {
				attr = fmt.Sprintf("byval([%d x i8]) align 16 ", windowSize)
			}
		}
		c.params, c.attrs = append(c.params, t), append(c.attrs, attr)
	}
	for range pick(g, 1, 1, 1, 1, 2) {
		c.names = append(c.names, fmt.Sprint("f", g.id()))
		g.defineCallee(c, c.names[len(c.names)-1])
	}
	return c
}

// list writes the parameters or arguments, which start at $first.
func (c *callee) list(first int) string {
	var items []string
	for i, t := range c.params {
		items = append(items, fmt.Sprintf("%s %s$%d", t, c.attrs[i], first+i))
	}
	return "(" + strings.Join(items, ", ") + ")"
}

func (g *generator) defineCallee(c *callee, name string) {
	params := g.begin(name, c.params)
	g.function.header = fmt.Sprintf("define internal %s @%s%s %s", c.result, name, c.list(0),
		pick(g, "noinline", "noinline", "noinline", "noinline nounwind", "nounwind", "alwaysinline"))
	g.areas[globalSpace] = params[0]
	g.fixed = []*variable{g.guard(i32, g.declare("i32", "amdgcn.workgroup.id.x"))}
	g.newVariable(&g.uniform, g.binary("add", g.fixed[0], g.constant(i32)))
	for _, param := range params[1:] {
		if param.typ.kind == pointer {
			g.newVariable(&g.pointers, param)
		} else {
			g.newVariable(&g.varying, param)
		}
	}
	g.populate(pick(g, 1, 3, 12), pick(g, 1, 1, 6))
	returns := func() { g.block.exit = exit{value: g.result(c.result)} }
	g.newRegion(2+g.IntN(7), returns)
	for _, v := range slices.Concat(g.varying[1:], g.uniform) {
		g.accumulate(g.varying[0], v)
	}
	returns()
}

func (g *generator) result(t typ) *variable {
	switch t {
	case void:
		g.effect(void, "store #0, #1", g.varying[0], g.areas[globalSpace])
		return nil
	case record:
		result := g.temporary(record)
		for i, field := range recordFields {
			result = g.emit(record, fmt.Sprint("insertvalue #0, #1, ", i), result, g.result(field))
		}
		return result
	}
	result := g.temporary(t)
	g.assign(result, g.operand(t))
	g.accumulate(result, g.varying[0])
	return result
}

// recursive calls itself as often as the low bits of n say.
const recursive = `define internal i32 @recurse(i32 %n, i32 %x) noinline {
entry:
  %left = and i32 %n, 3
  %done = icmp eq i32 %left, 0
  br i1 %done, label %leaf, label %inner
inner:
  %m = sub i32 %left, 1
  %y = mul i32 %x, 33
  %below = call i32 @recurse(i32 %m, i32 %y)
  %sum = xor i32 %below, %x
  ret i32 %sum
leaf:
  ret i32 %x
}`

func (g *generator) call() {
	if len(g.callees) == 0 || g.chance(5) {
		if g.chance(30) && g.dialect == AMDGPU {
			g.define("recurse", recursive)
			g.mixIn(g.emit(i32, "call i32 @recurse(#0, #1)", g.operand(i32), g.operand(i32)))
		}
		return
	}
	c := pick(g, g.callees...)
	target := &variable{pointerTo(genericSpace), "@" + c.names[0]}
	if len(c.names) > 1 && g.dialect == AMDGPU {
		target = g.emit(target.typ, "select #0, #1, ptr @"+c.names[1], g.value(i1, g.chance(40)), target)
	}
	args := []*variable{target, g.areas[globalSpace]}
	for _, t := range c.params[1:] {
		if t.kind == pointer {
			args = append(args, g.window(t.space))
		} else {
			args = append(args, pick(g, g.leaf, g.leaf, g.leaf, g.constant)(t))
		}
	}
	text := fmt.Sprintf("call %s $0%s", c.result, c.list(1))
	if c.result == void {
		g.effect(void, text, args...)
		return
	}
	result := g.effect(c.result, "$d = "+text, args...)
	if c.result != record {
		g.mixIn(result)
		return
	}
	for i, field := range recordFields {
		g.mixIn(g.emit(field, fmt.Sprint("extractvalue #0, ", i), result))
	}
}

// kernel defines k(out, areas, input, shared, i32, i32, i64, i8). At its end
// each work-item writes every variable to its own row of out.
func (g *generator) kernel() {
	buffer := pointerTo(globalSpace)
	params := g.begin("k", []typ{buffer, buffer, buffer, buffer, i32, i32, i64, i8})
	alone := pick(g, "", "noalias ")
	g.function.header = fmt.Sprintf(`define amdgpu_kernel void @k(#0, %s %s$1, %[1]s %[2]sreadonly $2, #3, #4, #5, #6, #7) %[3]s`,
		buffer, alone, g.budget())
	group := g.guard(i32, g.declare("i32", "amdgcn.workgroup.id.x"))
	id := g.guard(i32, "add #0, $1", g.guard(i32, "mul #0, $1", group, splat(i32, int64(g.groupSize))), g.item)
	g.areas[globalSpace] = g.emit(buffer, fmt.Sprintf("getelementptr inbounds [%d x i8], #0, #1", areaSize), params[1], id)
	g.input, g.shared, g.fixed = params[2], params[3], []*variable{params[4], params[5], g.guard(i32, "add #0, $1", group, params[4])}
	g.newVariable(&g.varying, id)
	g.newVariable(&g.uniform, params[6])
	g.newVariable(&g.uniform, params[7])
	g.populate(pick(g, 2, 4, 4, 8, 8, 16, 40), pick(g, 1, 2, 4, 8, 8, 30))

	returns := func() { g.block.exit = exit{} }
	if g.machine != nil {
		g.allAreas, g.areaOffset = params[1], g.guard(i32, "mul #0, $1", id, splat(i32, areaSize))
		g.mainLoops()
		g.newRegion(2+g.IntN(6), returns)
	} else {
		for range pick(g, 0, 0, 1, 2) {
			if !g.alone {
				g.together(3 + g.IntN(10))
			}
		}
		g.newRegion(6+g.IntN(22), returns)
	}
	rowSize := g.writeVariables(params[0], id)
	g.program.input = input{groups: pick(g, 1, 1, 2), groupSize: g.groupSize, rowSize: rowSize, noise: g.Uint32()}
}

func (g *generator) writeVariables(out, id *variable) (rowSize int) {
	stride := splat(i32, 0)
	row := g.offset(out, g.guard(i32, "mul #0, $1", id, stride))
	results := slices.Concat(g.varying, g.uniform, some(g, 50, g.counters), g.accumulators)
	for _, p := range g.pointers {
		results = append(results, g.emit(i32.times(4), "load <4 x i32>, #0, align 16", p))
	}
	for _, x := range results {
		if !x.typ.storable() {
			unit := pick(g, 64, 32)
			x = g.cast("zext", x, intOf((x.typ.bits+unit-1)/unit*unit).times(x.typ.lanes))
		}
		if !slices.Contains(g.accumulators, x) {
			x = g.withoutNaN(x)
		}
		g.effect(void, "store #0, #1, align 4", x, g.offset(row, splat(i32, int64(rowSize))))
		rowSize += (x.typ.totalBits() + 31) / 32 * 4
	}
	*stride = *splat(i32, int64(rowSize))
	return rowSize
}
