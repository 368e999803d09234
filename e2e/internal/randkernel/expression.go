package randkernel

import (
	"fmt"
	"slices"
	"strings"
)

const maxExpressionDepth = 3

// An expressionRule builds values of the types that it fits.
type expressionRule struct {
	weight int
	fits   func(typ) bool
	build  func(*generator, typ) *variable
}

func always(typ) bool      { return true }
func isInt(t typ) bool     { return t.kind == integer }
func isFloat(t typ) bool   { return t.kind == float }
func isBool(t typ) bool    { return isInt(t) && t.bits == 1 }
func isWideInt(t typ) bool { return isInt(t) && t.bits > 1 }
func isVector(t typ) bool  { return t.lanes > 0 }
func isWord(t typ) bool    { return t == i32 || t == i64 }

// isCheap keeps long expansions from multiplying with the lanes.
func isCheap(t typ) bool { return t.lanes == 0 || t.totalBits() <= 64 }

func expressionRules() []expressionRule {
	return []expressionRule{
		{8, isInt, (*generator).arithmetic},
		{3, isWideInt, (*generator).shift},
		{1, func(t typ) bool { return isInt(t) && t.bits > 2 && isCheap(t) }, (*generator).divide},
		{2, func(t typ) bool { return isWideInt(t) && isCheap(t) }, (*generator).bitIntrinsic},
		{1, isWord, (*generator).narrowArithmetic},
		{1, isWord, (*generator).highProduct},
		{1, func(t typ) bool { return isWord(t) || t == i16 }, (*generator).overflow},
		{20, isBool, (*generator).compare},
		{6, isFloat, (*generator).floatArithmetic},
		{3, func(t typ) bool { return isFloat(t) && isCheap(t) }, (*generator).floatIntrinsic},
		{2, always, (*generator).choose},
		{3, always, func(g *generator, t typ) *variable { return g.convert(g.expression(g.anyType()), t) }},
		{3, isVector, (*generator).insert},
		{2, isVector, (*generator).shuffle},
		{1, always, func(g *generator, t typ) *variable { return g.emit(t, "freeze #0", g.expression(t)) }},
		{2, isWideInt, func(g *generator, t typ) *variable { x, _ := g.oneOfEight(g.expression(t)); return x }},
		{1, isWideInt, (*generator).field},
		{1, func(t typ) bool { return isWideInt(t) && t.lanes == 0 }, (*generator).reduceLanes},
		{2, func(t typ) bool { return t.storable() && t.totalBits() <= 8*windowSize }, (*generator).load},
	}
}

// value builds an expression that reads only uniform variables, or any.
func (g *generator) value(t typ, uniform bool) *variable {
	defer func(before bool) { g.onlyUniform = before }(g.onlyUniform)
	g.onlyUniform = g.onlyUniform || uniform
	return g.expression(t)
}

func (g *generator) expression(t typ) *variable {
	if g.depth >= maxExpressionDepth || g.chance(35*g.depth) {
		return g.leaf(t)
	}
	g.depth++
	defer func() { g.depth-- }()
	for range 20 {
		if rule := pick(g, g.expressions...); rule.fits(t) {
			return rule.build(g, t)
		}
	}
	return g.leaf(t)
}

// operand is an expression or, now and then, a constant or a uniform value.
func (g *generator) operand(t typ) *variable {
	if g.chance(25) {
		return g.constant(t)
	}
	return g.value(t, g.chance(15))
}

func (g *generator) leaf(t typ) *variable {
	if g.tested != nil && !g.onlyUniform && g.chance(40) {
		return g.convert(g.tested, t)
	}
	pool := g.varying
	if g.onlyUniform || g.chance(15) {
		pool = slices.Concat(g.uniform, g.fixed, g.counters)
	}
	for range 12 {
		if v := pick(g, pool...); v.typ == t {
			return v
		}
	}
	v := pick(g, pool...)
	if isBool(v.typ) { // too little to go on
		v = pick(g, pool...)
	}
	return g.convert(v, t)
}

func (g *generator) arithmetic(t typ) *variable {
	x, y := g.expression(t), g.operand(t)
	if g.chance(20) {
		x, y = y, x
	}
	if isBool(t) && g.chance(85) {
		return g.binary(pick(g, "and", "or", "xor"), x, y)
	}
	return g.binary(pick(g, "add", "add", "sub", "mul", "and", "or", "xor", "xor"), x, y)
}

func (g *generator) shift(t typ) *variable {
	amount := splat(t, g.Int64N(int64(t.bits)))
	switch {
	case g.chance(60):
	case t.bits&(t.bits-1) == 0:
		amount = g.mask(g.operand(t), t.bits-1)
	default:
		amount = g.guard(t, "urem #0, $1", g.operand(t), splat(t, int64(t.bits)))
	}
	return g.binary(pick(g, "shl", "lshr", "ashr"), g.expression(t), amount)
}

// divide keeps the divisor from 0 and -1, which in two bits 3 would be.
func (g *generator) divide(t typ) *variable {
	y := g.operand(t)
	next := g.guard(t, "add #0, $1", y, splat(t, 1))
	bad := g.guard(t.asBool(), "icmp ult #0, $1", next, splat(t, 2))
	y = g.guard(t, "select #0, #1, #2", bad, splat(t, 3), y)
	if g.chance(40) {
		y = splat(t, pick[int64](g, 2, 3, 4, 5, 10, 641, -3, -4, 1000003))
	}
	return g.binary(pick(g, "udiv", "sdiv", "urem", "srem"), g.expression(t), y)
}

func (g *generator) bitIntrinsic(t typ) *variable {
	x := g.expression(t)
	switch g.IntN(6) {
	case 0:
		return g.intrinsic(pick(g, "ctlz", "cttz", "abs"), x, splat(i1, 0))
	case 1:
		if t.bits%16 == 0 && g.chance(40) {
			return g.intrinsic("bswap", x)
		}
		return g.intrinsic(pick(g, "ctpop", "bitreverse"), x)
	case 2:
		return g.intrinsic(pick(g, "fshl", "fshr"), x, pick(g, x, g.operand(t)), g.operand(t))
	case 3:
		return g.intrinsic(pick(g, "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"), x, g.operand(t))
	}
	return g.intrinsic(pick(g, "smin", "smax", "umin", "umax"), x, g.operand(t))
}

// narrowArithmetic gives the range analysis something to prove, with flags
// that hold.
func (g *generator) narrowArithmetic(t typ) *variable {
	bits := pick(g, 8, 15, 16, 23, 24, 25, 31)
	x, y := g.mask(g.expression(t), 1<<bits-1), g.mask(g.operand(t), 1<<bits-1)
	if g.chance(30) {
		x = g.cast("sext", g.cast("trunc", x, intOf(bits)), t)
		return g.binary("mul", x, g.cast("sext", g.cast("trunc", y, intOf(bits)), t))
	}
	return g.binary(pick(g, "mul", "mul", "add nuw", "sub nsw"), x, y)
}

// oneOfEight maps x to eight neighbouring numbers, often at a place where
// something wraps, and also returns the first.
func (g *generator) oneOfEight(x *variable) (*variable, int64) {
	least := pick[int64](g, 0, 0, -4, 1<<(x.typ.bits-1)-4, 1<<23-4, 1<<24-4, 1<<32-4)
	return g.binary("add", g.binary("and", x, splat(x.typ, 7)), splat(x.typ, least)), least
}

// field has the shapes that become bit-field and byte-permuting instructions.
func (g *generator) field(t typ) *variable {
	distance := func() *variable { return splat(t, int64(pick(g, 8, 16, 24, 32, g.IntN(64))%t.bits)) }
	x, mask := g.expression(t), pick(g, g.operand(t), splat(t, 1<<pick(g, 8, 16, g.IntN(t.bits))-1))
	switch g.IntN(4) {
	case 0:
		return g.binary("and", g.binary(pick(g, "lshr", "ashr"), x, distance()), mask)
	case 1:
		return g.binary(pick(g, "lshr", "ashr"), g.binary("shl", x, distance()), distance())
	case 2:
		return g.binary(pick(g, "or", "add"), g.binary("shl", x, distance()), g.binary("and", g.expression(t), mask))
	}
	return g.binary("or", g.binary("and", x, mask), g.binary("and", g.expression(t), g.binary("xor", mask, splat(t, -1))))
}

func (g *generator) reduceLanes(t typ) *variable {
	x := g.expression(t.times(pick(g, 2, 3, 4)))
	name := "vector.reduce." + pick(g, "add", "xor", "and", "umax", "smin") + "." + x.typ.suffix()
	return g.emit(t, g.declare(t.String(), name, x), x)
}

func (g *generator) highProduct(t typ) *variable {
	extend := pick(g, "zext", "sext")
	product := g.binary("mul", g.cast(extend, g.expression(i32), i64), g.cast(extend, g.operand(i32), i64))
	if t == i64 {
		return g.binary("add", product, g.operand(i64))
	}
	return g.cast("trunc", g.binary("lshr", product, splat(i64, 32)), i32)
}

func (g *generator) overflow(t typ) *variable {
	x, y := g.expression(t), g.operand(t)
	both := fmt.Sprintf("{ %s, i1 }", t)
	name := pick(g, "uadd", "sadd", "usub", "ssub", "umul", "smul") + ".with.overflow." + t.suffix()
	text := "$d.both = " + g.declare(both, name, x, y) +
		"\n$d.sum = extractvalue " + both + " $d.both, 0" +
		"\n$d.bit = extractvalue " + both + " $d.both, 1" +
		"\n$d.carry = zext i1 $d.bit to " + t.String() +
		"\n$d = add " + t.String() + " $d.sum, $d.carry"
	return g.add(&statement{dst: g.temporary(t), text: text, args: []*variable{x, y}})
}

func (g *generator) compare(t typ) *variable {
	of := g.anyType().times(t.lanes)
	x, y := g.expression(of), g.operand(of)
	if isFloat(of) && g.chance(15) {
		classes := splat(i32, g.Int64N(1<<8)<<2|pick[int64](g, 0, 3)) // both kinds of NaN or neither
		return g.emit(t, g.declare(t.String(), "is.fpclass."+of.suffix(), x, classes), x, classes)
	}
	if isFloat(of) {
		predicate := pick(g, strings.Fields("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno olt ogt")...)
		return g.emit(t, "fcmp "+predicate+" #0, $1", x, y)
	}
	if g.chance(50) { // an even chance of equality
		x, y = g.binary("and", x, splat(of, 3)), splat(of, 1+g.Int64N(2))
	}
	return g.compareInts(x, y)
}

func (g *generator) compareInts(x, y *variable) *variable {
	return g.emit(x.typ.asBool(), "icmp "+pick(g, strings.Fields("eq ne ugt uge ult ule sgt sge slt sle")...)+" #0, $1", x, y)
}

func (g *generator) floatArithmetic(t typ) *variable {
	x := g.expression(t)
	switch g.IntN(8) {
	case 0:
		return g.emit(t, "fneg #0", x)
	case 1:
		return g.intrinsic("fabs", x)
	case 2:
		return g.intrinsic("fma", x, g.operand(t), g.operand(t))
	}
	return g.binary(pick(g, "fadd", "fsub", "fmul"), x, g.operand(t))
}

// floatIntrinsic uses only operations that are correctly rounded.
func (g *generator) floatIntrinsic(t typ) *variable {
	x := g.expression(t)
	switch g.IntN(8) {
	case 4:
		return g.intrinsic(pick(g, "minimum", "maximum"), x, g.operand(t))
	case 5:
		power := g.binary("ashr", g.operand(i32.times(t.lanes)), splat(i32.times(t.lanes), pick[int64](g, 8, 24, 28)))
		return g.emit(t, g.declare(t.String(), "ldexp."+t.suffix()+"."+power.typ.suffix(), x, power), x, power)
	case 0:
		return g.binary("fdiv", x, g.operand(t))
	case 1:
		return g.intrinsic("sqrt", g.intrinsic("fabs", x))
	case 2:
		return g.intrinsic("copysign", x, g.withoutNaN(g.operand(t)))
	case 3: // either zero may come out, and adding one makes it positive
		return g.guard(t, "fadd #0, $1", g.intrinsic(pick(g, "minnum", "maxnum"), x, g.operand(t)), splat(t, 0))
	}
	return g.intrinsic(pick(g, "floor", "ceil", "trunc", "rint", "round", "roundeven"), x)
}

// withoutNaN stands wherever a float's bits go in or out: those of a NaN are
// the compiler's choice.
func (g *generator) withoutNaN(x *variable) *variable {
	if !isFloat(x.typ) {
		return x
	}
	ordered := g.guard(x.typ.asBool(), "fcmp ord #0, $1", x, splat(x.typ, 0))
	return g.guard(x.typ, "select #0, #1, #2", ordered, x, splat(x.typ, 5))
}

func (g *generator) choose(t typ) *variable {
	return g.emit(t, "select #0, #1, #2", g.value(pick(g, i1, t.asBool()), g.chance(25)), g.expression(t), g.operand(t))
}

// lane returns an index into a vector, at times not a constant.
func (g *generator) lane(t typ) *variable {
	if g.chance(75) {
		return splat(i32, g.Int64N(int64(t.lanes)))
	}
	return g.guard(i32, "urem #0, $1", g.leaf(i32), splat(i32, int64(t.lanes)))
}

func (g *generator) insert(t typ) *variable {
	return g.emit(t, "insertelement #0, #1, #2", g.expression(t), g.operand(t.element()), g.lane(t))
}

func (g *generator) shuffle(t typ) *variable {
	return g.shuffleOf(g.expression(t), g.operand(t), t)
}

func (g *generator) shuffleOf(x, y *variable, t typ) *variable {
	mask := i32.times(t.lanes)
	lanes := &variable{mask, mask.literal(func() string { return fmt.Sprint(g.IntN(2 * x.typ.lanes)) })}
	return g.emit(t, "shufflevector #0, #1, #2", x, y, lanes)
}

// convert makes a value of any type of numbers from one of any other.
func (g *generator) convert(x *variable, t typ) *variable {
	from := x.typ
	switch {
	case from == t:
		return x
	case from.totalBits() == t.totalBits() && g.chance(50):
		return g.withoutNaN(g.cast("bitcast", g.withoutNaN(x), t))
	case from.lanes == t.lanes:
		return g.convertElements(x, t)
	case from.lanes > 0 && t.lanes > 0:
		return g.convertElements(g.shuffleOf(x, g.constant(from), from.times(t.lanes)), t)
	case from.lanes > 0:
		return g.convertElements(g.emit(from.element(), "extractelement #0, #1", x, g.lane(from)), t)
	}
	first := g.emit(t, "insertelement #0, #1, i32 0", g.constant(t), g.convertElements(x, t.element()))
	all := g.emit(t, "shufflevector #0, #0, "+i32.times(t.lanes).String()+" zeroinitializer", first)
	return g.binary(map[kind]string{integer: "add", float: "fadd"}[t.kind], all, g.constant(t))
}

func (g *generator) convertElements(x *variable, t typ) *variable {
	from := x.typ
	switch {
	case from == t:
		return x
	case isInt(from) && isInt(t) && from.bits > t.bits:
		return g.cast("trunc", x, t)
	case isInt(from) && isInt(t):
		return g.cast(pick(g, "zext", "sext"), x, t)
	case isInt(from):
		if from.bits > 12 && (t.bits == 16 || g.chance(50)) { // keep clear of infinity
			x = g.binary("ashr", x, splat(from, int64(from.bits-10)))
		}
		return g.cast(pick(g, "sitofp", "uitofp"), x, t)
	case isFloat(t) && from.bits == t.bits:
		return g.cast("fptrunc", g.cast("fpext", x, f32.times(t.lanes)), t)
	case isFloat(t) && from.bits > t.bits:
		return g.cast("fptrunc", x, t)
	case isFloat(t):
		return g.cast("fpext", x, t)
	}
	return g.floatToInt(x, t)
}

func (g *generator) floatToInt(x *variable, t typ) *variable {
	if x.typ.brain && t.bits == 1 { // llc cannot select this in one step
		x = g.cast("fpext", x, f32.times(t.lanes))
	}
	op := pick(g, "fptosi", "fptoui")
	if isCheap(t) && t.bits > 1 && g.chance(25) {
		return g.emit(t, g.declare(t.String(), op+".sat."+t.suffix()+"."+x.typ.suffix(), x), x)
	}
	size := g.guard(x.typ, g.declare(x.typ.String(), "fabs."+x.typ.suffix(), x), x)
	limit := splat(x.typ, 1<<min(t.bits-1, x.typ.bits-2))
	fits := g.guard(t.asBool(), "fcmp olt #0, $1", size, limit)
	if op == "fptoui" {
		x = size
	}
	return g.cast(op, g.guard(x.typ, "select #0, #1, #2", fits, x, splat(x.typ, 0)), t)
}
