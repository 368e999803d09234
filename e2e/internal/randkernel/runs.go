package randkernel

import (
	"fmt"
	"slices"
)

// This file writes vectors out an element at a time, for a compiler to put together again.

func (g *generator) extract(x *variable, lane int) *variable {
	return g.emit(x.typ.element(), "extractelement #0, #1", x, splat(i32, int64(lane)))
}

func (g *generator) insertAt(x, element *variable, lane int) *variable {
	return g.emit(x.typ, "insertelement #0, #1, #2", x, element, splat(i32, int64(lane)))
}

// vectorOf inserts the elements into a vector. If there is none, it must get all its elements.
func (g *generator) vectorOf(elements []*variable, into *variable) *variable {
	emit := g.emit
	if into == nil {
		into, emit = &variable{elements[0].typ.times(len(elements)), "poison"}, g.guard
	}
	for _, i := range g.order(len(elements)) {
		if elements[i] != nil {
			into = emit(into.typ, "insertelement #0, #1, #2", into, elements[i], splat(i32, int64(i)))
		}
	}
	return into
}

func (g *generator) broadcast(x *variable, t typ) *variable {
	first := g.insertAt(splat(t, 0), x, 0)
	return g.shuffleBy(first, first, t, func(int) int { return 0 })
}

// order returns 0 to n-1, mostly rising.
func (g *generator) order(n int) []int {
	order := g.Perm(n)
	if g.chance(80) {
		slices.Sort(order)
	}
	if g.chance(15) {
		slices.Reverse(order)
	}
	return order
}

func (g *generator) shuffleBy(x, y *variable, t typ, lane func(i int) int) *variable {
	mask, i := i32.times(t.lanes), -1
	lanes := &variable{mask, mask.literal(func() string { i++; return fmt.Sprint(lane(i) % (2 * x.typ.lanes)) })}
	return g.emit(t, "shufflevector #0, #1, #2", x, y, lanes)
}

func (g *generator) regularShuffle(t typ) *variable {
	from := t.times(pick(g, t.lanes, t.lanes, 2, 4))
	return g.regularShuffleOf(g.expression(from), g.operand(from), t)
}

// regularShuffleOf has the masks of transposes and of packing.
func (g *generator) regularShuffleOf(x, y *variable, t typ) *variable {
	n, first := x.typ.lanes, g.IntN(x.typ.lanes)
	return g.shuffleBy(x, y, t, pick(g,
		func(i int) int { return first + i },
		func(i int) int { return first&^1 + i },
		func(i int) int { return first%2 + 2*i },
		func(i int) int { return first + i/2 + i%2*n },
		func(i int) int { return i + (i+first)%2*n },
		func(i int) int { return i ^ 1 },
		func(i int) int { return first + i/2 },
	))
}

// A run is the elements of a vector in memory.
type run struct {
	start         *variable
	typ           typ
	stride, align int
}

func (g *generator) newRun(base *variable, span int) run {
	t := pick(g, i8, i8, i16, i16, f16, bf16, i32, f32).times(pick(g, 2, 2, 3, 4, 4, 8, 16))
	size := t.bits / 8
	r := run{typ: t, stride: size * pick(g, 1, 1, 1, 2, 3, 8)}
	if t.lanes*r.stride > span {
		r.stride = size
	}
	r.start, r.align = g.within(base, span, (t.lanes-1)*r.stride+size, false)
	return r
}

// eachOf calls access for the elements in some order. Among them it may call between, once.
func (g *generator) eachOf(r run, between func(), access func(i int, p *variable, align int)) {
	interrupted := 1 + g.IntN(2*(r.typ.lanes-1))
	limit := pick(g, 16, 16, r.typ.bits/8) // of the alignment that is stated
	for n, i := range g.order(r.typ.lanes) {
		if n == interrupted && between != nil {
			between()
		}
		at := i * r.stride
		access(i, g.offset(r.start, splat(i32, int64(at))), min((at|r.align)&-(at|r.align), limit))
	}
}

func (g *generator) loadAll(r run, between func()) []*variable {
	elements, t := make([]*variable, r.typ.lanes), r.typ.element()
	g.eachOf(r, between, func(i int, p *variable, align int) {
		elements[i] = g.emit(t, fmt.Sprintf("load %s, #0, align %d", t, align), p)
	})
	return elements
}

func (g *generator) gather(r run, between func()) *variable {
	return g.vectorOf(g.loadAll(r, between), nil)
}

// scatter leaves out an element at times, if it may be interrupted.
func (g *generator) scatter(r run, x *variable, between func()) {
	element := func(i int) *variable { return g.extract(x, i) }
	if bits := r.typ.bits; bits < 32 && r.typ.lanes*bits%64 == 0 && g.chance(40) {
		word := pick(g, i32, i64)
		words, perWord := g.cast("bitcast", x, word.times(r.typ.totalBits()/word.bits)), word.bits/bits
		element = func(i int) *variable {
			return g.cast("trunc", g.binary(pick(g, "lshr", "ashr"), g.extract(words, i/perWord), splat(word, int64(i%perWord*bits))), intOf(bits))
		}
	}
	gap := g.IntN(4 * r.typ.lanes)
	g.eachOf(r, between, func(i int, p *variable, align int) {
		if i != gap || between == nil {
			g.effect(void, fmt.Sprintf("store #0, #1, align %d", align), element(i), p)
		}
	})
}

// interruption returns an access that may well overlap a run, and so forbids merging across it.
func (g *generator) interruption(r run, writes bool) func() {
	return func() {
		t, align := pick(g, i8, r.typ.element().asInt()), 1
		which := pick(g, splat(i32, g.Int64N(int64(r.typ.lanes))), g.guard(i32, "urem #0, $1", g.leaf(i32), splat(i32, int64(r.typ.lanes))))
		p := g.offset(r.start, g.guard(i32, "mul #0, $1", which, splat(i32, int64(r.stride))))
		if g.chance(30) { // through a pointer that has nothing to do with the run's
			t = pick(g, i16, i32, i32.times(4))
			p, align = g.within(g.anyWindow(), windowSize, t.totalBits()/8, false)
		} else if g.chance(20) && p.typ.space != genericSpace {
			p = g.cast("addrspacecast", p, pointerTo(genericSpace))
		}
		if writes {
			g.effect(void, fmt.Sprintf("store #0, #1, align %d", align), g.leaf(t), p)
		} else {
			g.mixIn(g.emit(t, fmt.Sprintf("load %s, #0, align %d", t, align), p))
		}
	}
}

// ownRun lies in the work-item's own memory, mostly where runs are worth merging.
func (g *generator) ownRun() run {
	return g.newRun(pick(g, g.window(localSpace), g.window(globalSpace), g.anyWindow()), windowSize)
}

func (g *generator) readRun() {
	r := g.ownRun()
	between := g.interruption(r, true)
	if g.chance(30) {
		r, between = g.newRun(g.readOnly(), inputSize), g.store
	}
	elements := g.loadAll(r, between)
	switch g.IntN(4) {
	case 0: // each on its own
		for _, x := range elements {
			if isFloat(x.typ) {
				g.digest(g.convertElements(x, f32))
			} else {
				g.digest(g.convertElements(x, i32))
			}
		}
	case 1: // beside elements that must stay
		for i := range elements {
			elements[i] = pick(g, elements[i], nil)
		}
		g.digest(g.vectorOf(elements, pick(g, g.leaf(r.typ), splat(r.typ, 0))))
	default:
		g.digest(g.vectorOf(elements, nil))
	}
}

func (g *generator) writeRun() {
	var x *variable
	r := g.ownRun()
	if g.chance(30) { // a copy, perhaps onto itself
		from := run{typ: r.typ, stride: r.typ.bits / 8}
		from.start, from.align = g.within(g.anyWindow(), windowSize, r.typ.totalBits()/8, false)
		x = g.gather(from, nil)
	} else {
		x = g.withoutNaN(g.expression(r.typ))
	}
	g.scatter(r, x, g.interruption(r, g.chance(50)))
}

// digest makes every bit of x matter to the output, which mixing it into a narrow variable would not.
func (g *generator) digest(x *variable) {
	x = g.withoutNaN(x)
	if i := slices.IndexFunc(g.varying, func(v *variable) bool { return v.typ == x.typ }); i > 0 && g.chance(25) {
		g.assign(g.varying[i], x)
	}
	t := x.typ.asInt()
	if x.typ != t {
		x = g.cast("bitcast", x, t)
	}
	if t.totalBits()%32 == 0 && t.bits != 32 {
		x = g.cast("bitcast", x, i32.times(t.totalBits()/32))
	}
	sum := g.varying[0]
	for i := range max(x.typ.lanes, 1) {
		word := x
		if x.typ.lanes > 0 {
			word = g.extract(x, i)
		}
		g.assign(sum, g.binary("add", g.binary("mul", sum, splat(i32, 33)), g.convertElements(word, i32)))
	}
}

// likeOperations applies a few float operations to neighbouring values, one scalar at a time.
func (g *generator) likeOperations() {
	n := pick(g, 2, 2, 3, 4, 8)
	xs := g.neighbours(n)
	for range 1 + g.IntN(3) {
		ys, zs, op := g.partners(xs), g.partners(xs), pick(g, "fadd", "fsub", "fmul", "fmul", "fma")
		odd, negated, chained := g.IntN(6*n), g.IntN(3*n), g.chance(8)
		results := make([]*variable, n)
		for _, i := range g.order(n) {
			x, y := xs[i], ys[i]
			if i == negated {
				x = g.emit(f32, "fneg #0", x)
			}
			if chained && results[(i+1)%n] != nil {
				y = results[(i+1)%n]
			}
			if g.chance(10) {
				x, y = y, x
			}
			switch {
			case i == odd:
				results[i] = g.binary(pick(g, "fadd", "fsub", "fmul"), x, y)
			case op == "fma":
				results[i] = g.intrinsic("fma", x, y, zs[i])
			default:
				results[i] = g.binary(op, x, y)
			}
		}
		xs = results
	}
	g.useAll(xs)
}

// neighbours returns floats that lie side by side in a vector, at times of 16-bit elements, or any.
func (g *generator) neighbours(n int) []*variable {
	xs := make([]*variable, n)
	vector, apart := g.leaf(pick(g, f32, f32, f32, f16, bf16).times(pick(g, n, n+1))), g.chance(25)
	if len(g.accumulators) > 0 && isFloat(g.accumulators[0].typ) && g.chance(30) {
		vector = g.accumulators[0]
	}
	first := g.IntN(2)
	for i := range xs {
		if apart {
			xs[i] = g.leaf(f32)
		} else {
			xs[i] = g.convertElements(g.extract(vector, (first+i)%vector.typ.lanes), f32)
		}
	}
	return xs
}

// partners returns a second operand for each of xs.
func (g *generator) partners(xs []*variable) []*variable {
	switch g.IntN(5) {
	case 0:
		return slices.Repeat([]*variable{g.operand(f32)}, len(xs))
	case 1:
		return slices.Repeat([]*variable{g.value(f32, true)}, len(xs))
	case 2:
		ys := make([]*variable, len(xs))
		for i := range ys {
			ys[i] = g.constant(f32)
		}
		return ys
	case 3:
		return append(slices.Clone(xs[1:]), xs[0])
	}
	return g.neighbours(len(xs))
}

// useAll packs floats, narrowed or not, or leaves them in variables of their own for phis to carry.
func (g *generator) useAll(xs []*variable) {
	if g.chance(30) {
		homes := slices.DeleteFunc(slices.Clone(g.varying), func(v *variable) bool { return v.typ != f32 })
		for i, x := range xs[:min(len(xs), len(homes))] {
			g.assign(homes[i], x)
		}
	}
	t := pick(g, f32, f32, f16, bf16)
	for i, x := range xs {
		xs[i] = g.convertElements(x, t)
	}
	g.digest(g.vectorOf(xs, nil))
}

// permuteBytes builds a word from the bytes and halves of two others, in the ways that front ends spell it.
func (g *generator) permuteBytes(typ) *variable {
	x, y := g.expression(i32), g.operand(i32)
	switch g.IntN(5) {
	case 0:
		var selector int64
		for range 4 {
			selector = selector<<8 | pick(g, g.Int64N(8), g.Int64N(8), g.Int64N(16))
		}
		args := []*variable{x, y, pick(g, splat(i32, selector), splat(i32, selector), g.leaf(i32))}
		return g.emit(i32, g.declare("i32", "amdgcn.perm", args...), args...)
	case 1:
		t := pick(g, i8.times(4), i16.times(2))
		return g.cast("bitcast", g.shuffleOf(g.cast("bitcast", x, t), g.cast("bitcast", y, t), t), i32)
	}
	word, join := splat(i32, 0), pick(g, "or", "or", "or", "add", "xor")
	for at := 0; at < 32; {
		width := min(pick(g, 8, 8, 16), 32-at)
		if g.chance(85) {
			word = g.binary(join, word, g.movedField(pick(g, x, y), 8*g.IntN(5-width/8), at, width))
		}
		at += width
	}
	return word
}

// movedField moves a field from one place in a word to another. At times it spills over, as a near miss.
func (g *generator) movedField(x *variable, from, to, width int) *variable {
	by := func(n int) *variable { return splat(i32, int64(n)) }
	ones, right := 1<<width-1, pick(g, "lshr", "lshr", "ashr")
	if g.chance(5) {
		ones = pick(g, ones>>1, ones<<8|0xff)
	}
	switch n := g.IntN(3); {
	case n == 0:
		field := g.cast("trunc", g.binary(right, x, by(from)), intOf(width))
		return g.binary("shl", g.cast(pick(g, "zext", "zext", "zext", "sext"), field, i32), by(to))
	case n == 1:
		return g.binary("shl", g.binary("and", g.binary(right, x, by(from)), by(ones)), by(to))
	case from > to:
		return g.binary("and", g.binary(right, x, by(from-to)), by(ones<<to))
	}
	return g.binary("shl", g.binary("and", x, by(ones<<from)), by(to-from))
}
