package randkernel

import (
	"fmt"
	"math/bits"
	"slices"
)

// A hazard is a value that is poison in the lanes where sound is false.
type hazard struct{ value, sound *variable }

// allowPoison adds the rules that make poison and then discard or freeze it.
func (g *generator) allowPoison() {
	fits := func(t typ) bool { return isWideInt(t) && t.bits <= 64 && isCheap(t) }
	g.expressions = append(g.expressions, slices.Repeat([]expressionRule{
		{1, fits, (*generator).discardPoison},
		{1, fits, (*generator).freezePoison},
	}, 5)...)
	g.actions = append(g.actions, (*generator).assignOnOnePath)
}

// risk appends an instruction that may give poison. The interpreter knows no
// poison, and runs in its place the stand-in, which agrees with it elsewhere.
func (g *generator) risk(t typ, instruction, standIn string, args ...*variable) *variable {
	return g.guard(t, instruction+" ; stand-in: $d = "+standIn, args...)
}

// flagged is risk for a flag. At times the same operation without the flag is
// in use too, which must not become poison when the two are merged.
func (g *generator) flagged(t typ, op, flag, operands string, args ...*variable) *variable {
	plain := func() {
		if g.chance(15) && !g.onlyUniform {
			g.effect(void, "store volatile #0, #1", g.convert(g.guard(t, op+" "+operands, args...), i32), g.cells)
		}
	}
	plain()
	defer plain()
	return g.risk(t, op+" "+flag+" "+operands, op+" "+operands, args...)
}

func (g *generator) holds(predicate string, x, y *variable) *variable {
	return g.guard(x.typ.asBool(), predicate+" #0, $1", x, y)
}

func (g *generator) guardCast(op string, x *variable, t typ) *variable {
	return g.guard(t, op+" #0 to "+t.String(), x)
}

// modest is an operand that is often small, so that a promise about it may hold.
func (g *generator) modest(t typ) *variable {
	if g.chance(40) {
		return g.operand(t)
	}
	return g.binary(pick(g, "lshr", "ashr"), g.expression(t), splat(t, g.Int64N(int64(t.bits))))
}

func (g *generator) hazard(t typ) hazard {
	return pick(g, g.wrapping, g.wrapping, g.longShift, g.inexact, g.overlapping, g.lossyCast, g.sameSign,
		g.poisonousZero, g.outOfRange, g.hugeFloat, g.notFinite, g.strayLane, g.literalPoison)(t)
}

func (g *generator) wrapping(t typ) hazard {
	op, x, y := pick(g, "add", "sub", "mul", "shl"), g.modest(t), g.modest(t)
	if op == "shl" {
		y = splat(t, g.Int64N(int64(t.bits)))
	}
	flag, extend := "nuw", "zext"
	if g.chance(50) {
		flag, extend = "nsw", "sext"
	}
	wide := intOf(2 * t.bits).times(t.lanes)
	exact := g.guard(wide, op+" #0, $1", g.guardCast(extend, x, wide), g.guardCast(extend, y, wide))
	sound := g.holds("icmp eq", exact, g.guardCast(extend, g.guardCast("trunc", exact, t), wide))
	return hazard{g.flagged(t, op, flag, "#0, $1", x, y), sound}
}

func (g *generator) longShift(t typ) hazard {
	op, amount := pick(g, "shl", "lshr", "ashr"), g.mask(g.operand(t), 1<<bits.Len(uint(t.bits))-1)
	sound := g.holds("icmp ule", amount, splat(t, int64(t.bits-1)))
	short := g.guard(t, "select #0, #1, #2", sound, amount, splat(t, 0))
	return hazard{g.risk(t, op+" #0, $1", op+" #0, $2", g.expression(t), amount, short), sound}
}

func (g *generator) inexact(t typ) hazard {
	x, zero := g.expression(t), splat(t, 0)
	if t.bits > 4 && g.chance(50) {
		sign, y := pick(g, "u", "s"), splat(t, pick[int64](g, 2, 3, 4, 6))
		return hazard{g.flagged(t, sign+"div", "exact", "#0, $1", x, y), g.holds("icmp eq", g.guard(t, sign+"rem #0, $1", x, y), zero)}
	}
	return hazard{g.flagged(t, pick(g, "lshr", "ashr"), "exact", "#0, $1", x, splat(t, 1)), g.holds("icmp eq", g.mask(x, 1), zero)}
}

func (g *generator) overlapping(t typ) hazard {
	x, y := g.modest(t), pick(g, g.modest(t), splat(t, 1<<g.IntN(t.bits)))
	return hazard{g.flagged(t, "or", "disjoint", "#0, $1", x, y), g.holds("icmp eq", g.guard(t, "and #0, $1", x, y), splat(t, 0))}
}

func (g *generator) lossyCast(t typ) hazard {
	narrow := intOf(min(pick(g, 1, 8, 16, 24, 32), t.bits-1)).times(t.lanes)
	x := g.modest(t)
	if g.chance(30) {
		x = g.cast("trunc", x, narrow)
		return hazard{g.flagged(t, "zext", "nneg", "#0 to "+t.String(), x), g.holds("icmp sge", x, splat(narrow, 0))}
	}
	flag, extend := "nuw", "zext"
	if g.chance(50) {
		flag, extend = "nsw", "sext"
	}
	sound := g.holds("icmp eq", x, g.guardCast(extend, g.guardCast("trunc", x, narrow), t))
	return hazard{g.cast(pick(g, "zext", "sext"), g.flagged(narrow, "trunc", flag, "#0 to "+narrow.String(), x), t), sound}
}

func (g *generator) sameSign(t typ) hazard {
	x, y := g.expression(t), g.operand(t)
	less := g.flagged(t.asBool(), "icmp", "samesign", pick(g, "ult", "slt", "uge", "sgt")+" #0, $1", x, y)
	return hazard{g.emit(t, "select #0, #1, #2", less, x, y), g.holds("icmp sge", g.guard(t, "xor #0, $1", x, y), splat(t, 0))}
}

func (g *generator) poisonousZero(t typ) hazard {
	name, bad := pick(g, "ctlz", "cttz", "abs"), splat(t, 0)
	if name == "abs" {
		bad = splat(t, 1<<(t.bits-1))
	}
	x := g.guard(t, "select #0, #1, #2", g.leaf(t.asBool()), g.expression(t), bad)
	flag := splat(i1, 1)
	return hazard{g.guard(t, g.declare(t.String(), name+"."+t.suffix(), x, flag), x, flag), g.holds("icmp ne", x, bad)}
}

// outOfRange breaks, in some lanes, a promise on a load or a call.
func (g *generator) outOfRange(t typ) hazard {
	limit := int64(1) << g.IntN(t.bits-1)
	low, high := intText(t.bits, pick(g, 0, -limit)), intText(t.bits, limit)
	inRange := func(x *variable) *variable {
		start := &variable{t, t.literal(func() string { return low })}
		return g.holds("icmp ult", g.guard(t, "sub #0, $1", x, start), g.guard(t, "sub #0, $1", splat(t, limit), start))
	}
	x := g.modest(t)
	if !t.storable() || g.onlyUniform || g.chance(40) {
		plain := g.declare(t.String(), "umax."+t.suffix(), x, x)
		ranged := fmt.Sprintf("call range(%s %s, %s)%s", t.element(), low, high, plain[len("call"):])
		return hazard{g.risk(t, ranged, plain, x, x), inRange(x)}
	}
	at, align := g.within(g.anyWindow(), windowSize, t.totalBits()/8, false)
	text := fmt.Sprintf("store %s#0, #1, align %d\n$d = load %s%s, #1, align %[2]d, !range !{%[5]s %[6]s, %[5]s %[7]s}",
		g.volatile(), align, g.volatile(), t, t.element(), low, high)
	return hazard{g.add(&statement{dst: g.temporary(t), text: text, args: []*variable{x, at}, guard: true}), inRange(x)}
}

func (g *generator) hugeFloat(t typ) hazard {
	from := pick(g, f32, f64).times(t.lanes)
	x, limit := g.expression(from), splat(from, 1<<min(t.bits-1, 30))
	op, least := "fptoui", splat(from, 0)
	if g.chance(50) {
		op, least = "fptosi", splat(from, -1<<min(t.bits-1, 30))
	}
	sound := g.guard(t.asBool(), "and #0, $1", g.holds("fcmp oge", x, least), g.holds("fcmp olt", x, limit))
	small := g.guard(from, "select #0, #1, #2", sound, x, least)
	return hazard{g.risk(t, op+" #0 to "+t.String(), op+" #1 to "+t.String(), x, small), sound}
}

func (g *generator) notFinite(t typ) hazard {
	of := pick(g, f32, f64).times(t.lanes)
	x, y := g.expression(of), g.operand(of)
	sum := g.guard(of, "fadd #0, $1", x, y)
	sound := g.holds("fcmp oeq", g.guard(of, "fsub #0, $0", sum), splat(of, 0))
	flags := pick(g, "nnan", "ninf", "nnan ninf")
	test := g.flagged(t.asBool(), "fcmp", flags, pick(g, "olt", "ult", "oge", "une", "uno")+" #0, $1", x, y)
	chosen := g.flagged(of, "select", flags, "#0, #1, #2", test, x, pick(g, y, g.flagged(of, "fadd", flags, "#0, $1", x, y)))
	return hazard{g.convertElements(g.cast("bitcast", g.withoutNaN(chosen), of.asInt()), t), sound}
}

// strayLane indexes past the end of a vector, which must harm no other register.
func (g *generator) strayLane(t typ) hazard {
	if t.lanes > 0 {
		return g.literalPoison(t)
	}
	vector := t.times(pick(g, 2, 3, 4, 8))
	x, index := g.expression(vector), g.mask(g.operand(i32), pick(g, 3, 7, 15, 0x107, -1<<31|7))
	sound := g.holds("icmp ult", index, splat(i32, int64(vector.lanes)))
	safe := g.guard(i32, "select #0, #1, i32 0", sound, index)
	if g.chance(50) {
		return hazard{g.risk(t, "extractelement #0, #1", "extractelement #0, #2", x, index, safe), sound}
	}
	x = g.risk(vector, "insertelement #0, #1, #2", "insertelement #0, #1, #3", x, g.operand(t), index, safe)
	return hazard{g.emit(t, "extractelement #0, #1", x, g.lane(vector)), sound}
}

func (g *generator) literalPoison(t typ) hazard {
	sound := g.temporary(t.asBool())
	g.assign(sound, g.value(sound.typ, g.chance(30)))
	return hazard{g.guard(t, "select #0, #1, #2", sound, g.operand(t), g.undefined(t)), sound}
}

func (g *generator) undefined(t typ) *variable { return &variable{t, pick(g, "poison", "undef")} }

// consumer returns a lane-wise operation that what is known of its operand may simplify.
func (g *generator) consumer(t typ) func(*variable) *variable {
	y, amount := pick(g, g.constant, g.constant, g.leaf)(t), splat(t, g.Int64N(int64(t.bits)))
	op := pick(g, "and", "and", "add", "mul", "or")
	shift, division := pick(g, "lshr", "ashr", "shl"), pick(g, "udiv", "urem", "sdiv")
	bound, test := pick(g, "umin", "smax", "smin"), pick(g, "icmp ult", "icmp slt", "icmp eq")
	return pick(g,
		func(x *variable) *variable { return g.guard(t, op+" #0, $1", x, y) },
		func(x *variable) *variable { return g.guard(t, op+" #0, $1", x, y) },
		func(x *variable) *variable { return g.guard(t, shift+" #0, $1", x, amount) },
		func(x *variable) *variable {
			return g.guard(t, division+" #0, $1", x, splat(t, int64(min(t.bits-1, 5))))
		},
		func(x *variable) *variable {
			return g.guard(t, g.declare(t.String(), bound+"."+t.suffix(), x, y), x, y)
		},
		func(x *variable) *variable { return g.guardCast("zext", g.holds(test, x, y), t) },
	)
}

func (g *generator) discardPoison(t typ) *variable {
	h := g.hazard(t)
	for range g.IntN(3) {
		h.value = g.consumer(t)(h.value)
	}
	return g.guard(t, "select #0, #1, #2", h.sound, h.value, g.operand(t))
}

func (g *generator) freezePoison(t typ) *variable {
	h := g.hazard(t)
	if g.chance(30) {
		h.value = g.consumer(t)(h.value)
	}
	return g.frozen(h)
}

// frozen returns the value where it is sound. It adds the difference between
// one operation on the frozen value and the same on a copy of which nothing is
// known, which is zero unless the compiler believes a broken promise.
func (g *generator) frozen(h hazard) *variable {
	t := h.value.typ
	x, consume := g.guard(t, "freeze #0", h.value), g.consumer(t)
	difference := g.guard(t, "sub #0, $1", consume(x), consume(g.guard(t, "xor #0, $1", x, g.hiddenZero(t))))
	return g.guard(t, "add #0, $1", difference, g.guard(t, "select #0, #1, #2", h.sound, x, g.operand(t)))
}

// hiddenZero extends the low bit of n * (n + 1).
func (g *generator) hiddenZero(t typ) *variable {
	n := g.leaf(t)
	even := g.guard(t, "mul #0, $1", n, g.guard(t, "add #0, $1", n, splat(t, 1)))
	return g.guardCast("sext", g.guardCast("trunc", even, t.asBool()), t)
}

// assignOnOnePath leaves a variable undefined on one side of a branch, as C
// programs do, and uses it further on under the same condition.
func (g *generator) assignOnOnePath() {
	if g.halfAssigned {
		return
	}
	g.halfAssigned = true
	defer func() { g.halfAssigned = false }()

	t := g.typeWhere(func(t typ) bool { return isWideInt(t) && t.bits <= 64 && isCheap(t) })
	h := hazard{g.temporary(t), g.temporary(i1)}
	set := func(dst, src *variable) { g.add(&statement{dst: dst, args: []*variable{src}, guard: true}) }
	set(h.sound, g.value(i1, g.chance(35)))
	set(h.value, g.undefined(t))
	yes, join := g.newBlock(), g.newBlock()
	g.branch(h.sound, yes, join)
	g.block.exit.guard = true
	g.enter(yes)
	set(h.value, g.value(t, g.chance(50)))
	g.newRegion(g.IntN(3), nil)
	g.fallInto(join)
	g.newRegion(g.IntN(3), nil)
	if g.chance(50) {
		g.mixIn(g.frozen(h))
		return
	}
	g.mixIn(g.guard(t, "select #0, #1, #2", h.sound, g.consumer(t)(h.value), g.operand(t)))
}
