package randkernel

import (
	"fmt"
	"math"
	"math/bits"
)

const bufferSpace = 8

// resource describes raw memory to the buffer instructions. Beyond its size, they read zeros and write nothing.
func (g *generator) resource(base *variable, size int) *variable {
	format := int64(0x31027000) // 32-bit elements, and bounds checked by the offset alone
	if g.machine.cdna {
		format = 0x27000
	}
	t, args := pointerTo(bufferSpace), []*variable{base, splat(i16, 0), splat(i64, int64(size)), splat(i32, format)}
	return g.emit(t, g.declare(t.String(), "amdgcn.make.buffer.rsrc.p8.p1", args...), args...)
}

func (g *generator) bufferLoad(t typ, resource, offset, scalarOffset *variable) *variable {
	args := []*variable{resource, offset, scalarOffset, splat(i32, 0)}
	return g.emit(t, g.declare(t.String(), "amdgcn.raw.ptr.buffer.load."+t.suffix(), args...), args...)
}

func (g *generator) bufferStore(x, resource, offset, scalarOffset *variable) {
	args := []*variable{x, resource, offset, scalarOffset, splat(i32, 0)}
	g.effect(void, g.declare("void", "amdgcn.raw.ptr.buffer.store."+x.typ.suffix(), args...), args...)
}

// A cursor goes through an array in a loop, by a constant or loop-invariant step.
type cursor struct {
	*generator
	element     typ
	length      int       // of the array
	owned       bool      // the array is the work-item's own, and not the input
	first, step *variable // in elements
	rises       bool
	isUniform   bool
	updates     []func() // of its induction variables, at the end of a trip
}

// walk appends a loop in which addresses are induction variables, or linear in them.
func (g *generator) walk() {
	if g.input == nil || g.walking {
		return
	}
	g.walking = true
	defer func() { g.walking = false }()
	l, trips := g.newLoop(), pick(g, 2, 4, 8, 8)
	var accesses []func()
	var cursors []*cursor
	for range 1 + g.IntN(3) {
		c := g.newCursor(trips)
		cursors, accesses = append(cursors, c), append(accesses, pick(g, c.byPointer, c.byIndex, c.byIndex, c.byBuffer, c.byBuffer)(l))
	}
	limit := pick(g, splat(i32, int64(trips-1)), splat(i32, g.Int64N(int64(trips))), g.mask(pick(g, g.fixed...), trips-1), g.mask(g.leaf(i32), trips-1))
	g.fallInto(l.head)
	for _, access := range accesses {
		access()
		if g.chance(15) {
			g.action()
		}
	}
	for _, c := range cursors {
		for _, update := range c.updates {
			update()
		}
	}
	g.repeatBelow(l, limit, l.after)
	g.askToUnroll()
	g.enter(l.after)
}

// newCursor starts in one half of an array, and crosses at most a half in that many trips.
func (g *generator) newCursor(trips int) *cursor {
	c := &cursor{generator: g, element: pick(g, i8, i16, f16, i32, i32, f32, i32.times(2), i32.times(4)), rises: g.chance(75), isUniform: g.chance(35)}
	c.length, c.owned = inputSize/c.size(), 2*trips*c.size() <= windowSize && g.chance(50)
	if c.owned {
		c.length = windowSize / c.size()
	}
	half := c.length / 2
	c.first, c.step = g.leaf(i32), splat(i32, 1+g.Int64N(int64(half/trips)))
	if c.isUniform {
		c.first = pick(g, pick(g, g.fixed...), splat(i32, g.Int64N(8)))
	}
	if c.first = g.mask(c.first, half-1); g.chance(30) {
		c.step = g.mask(pick(g, g.fixed...), half/trips-1)
	}
	if !c.rises {
		c.first, c.step = g.guard(i32, "or disjoint #0, $1", c.first, splat(i32, int64(half))), g.guard(i32, "sub nsw #0, $1", splat(i32, 0), c.step)
	}
	return c
}

func (c *cursor) size() int { return c.element.totalBits() / 8 }

func (c *cursor) resize(op string, x *variable, t typ) *variable {
	if x.typ.bits > t.bits {
		op = "trunc"
	} else if x.typ == t {
		return x
	}
	return c.guard(t, op+" #0 to "+t.String(), x)
}

// induction returns a variable that starts at first, and that the instruction moves on by step in each trip.
func (c *cursor) induction(instruction string, first, step *variable) *variable {
	v := c.temporary(first.typ)
	c.add(&statement{dst: v, args: []*variable{first}, guard: true})
	c.updates = append(c.updates, func() {
		c.add(&statement{dst: v, text: "$d = " + instruction, args: []*variable{v, step}, guard: true})
	})
	return v
}

// index returns a function that gives the trip's index, as an i32 or an i64. An induction
// variable that is biased wraps on the way, which a wider one in its place would not.
func (c *cursor) index(l loop) func() *variable {
	t, flags := pick(c.generator, i32, i32, i32, i64, i16), pick(c.generator, "", "nsw ")
	if c.rises && c.chance(30) {
		flags = "nuw nsw "
	}
	widen := func(x *variable) *variable {
		return c.resize(pick(c.generator, "zext", "sext"), x, pick(c.generator, i32, i64))
	}
	first, step := c.resize("sext", c.first, t), c.resize("sext", c.step, t)
	switch n := c.IntN(8); {
	case n == 0 && c.length > math.MaxUint8:
		v := c.induction("add #0, $1", c.resize("", c.first, i8), splat(i8, c.Int64N(256)))
		return func() *variable { return c.resize("zext", v, i32) }
	case n < 2:
		bias := splat(t, pick[int64](c.generator, 0, 1<<(t.bits-1))-int64(c.length/2))
		v := c.induction("add #0, $1", c.guard(t, "add #0, $1", first, bias), step)
		return func() *variable { return widen(c.guard(t, "sub #0, $1", v, bias)) }
	case n < 4:
		return func() *variable {
			return widen(c.guard(t, "add "+flags+"#0, $1", c.guard(t, "mul "+flags+"#0, $1", c.resize("zext", l.counter, t), step), first))
		}
	}
	v := c.induction("add "+flags+"#0, $1", first, step)
	return func() *variable {
		if c.chance(20) {
			c.mixIn(v)
		}
		return widen(v)
	}
}

func (c *cursor) bytes(index *variable) *variable {
	if flags := pick(c.generator, "", "nsw "); c.chance(50) {
		return c.guard(index.typ, "mul "+flags+"#0, $1", index, splat(index.typ, int64(c.size())))
	}
	return c.guard(index.typ, "shl #0, $1", index, splat(index.typ, int64(bits.TrailingZeros(uint(c.size())))))
}

func (c *cursor) array() *variable {
	if c.owned {
		return c.offset(c.anyWindow(), splat(i32, 0)) // a copy, which the loop's body leaves alone
	}
	return c.readOnly()
}

func (c *cursor) access(p *variable) {
	if c.owned && c.chance(50) {
		c.effect(void, fmt.Sprintf("store #0, #1, align %d", c.size()), c.withoutNaN(c.leaf(c.element)), p)
		return
	}
	c.digest(c.emit(c.element, fmt.Sprintf("load %s, #0, align %d", c.element, c.size()), p))
}

func (c *cursor) gep() string {
	return "getelementptr " + pick(c.generator, "", "inbounds ") + c.element.String() + ", #0, #1"
}

func (c *cursor) byPointer(loop) func() {
	array := c.array()
	p := c.induction(c.gep(), c.emit(array.typ, c.gep(), array, c.first), pick(c.generator, c.step, c.resize("sext", c.step, i64)))
	return func() { c.access(p) }
}

func (c *cursor) byIndex(l loop) func() {
	array, index := c.array(), c.index(l)
	switch c.IntN(4) {
	case 0:
		return func() { c.access(c.offset(array, c.bytes(index()))) }
	case 1: // from the middle, so that the index changes its sign
		middle := c.emit(array.typ, c.gep(), array, splat(i32, int64(c.length/2)))
		return func() {
			i := index()
			i = c.guard(i.typ, "sub "+pick(c.generator, "", "nsw ")+"#0, $1", i, splat(i.typ, int64(c.length/2)))
			c.access(c.emit(array.typ, c.gep(), middle, i))
		}
	}
	return func() { c.access(c.emit(array.typ, c.gep(), array, index())) }
}

// byBuffer masks an access as Triton does, by an offset that is out of bounds.
func (c *cursor) byBuffer(l loop) func() {
	const endless = math.MaxInt32 - 1
	base, size, start := c.input, pick(c.generator, inputSize/2, inputSize, endless), splat(i32, 0)
	if c.owned {
		base, size, start = c.allAreas, endless, c.areaOffset
	}
	resource, index := c.resource(base, size), c.index(l)
	return func() {
		offset, scalarOffset := c.bytes(c.resize("", index(), i32)), splat(i32, 0)
		if c.isUniform && size >= inputSize && c.chance(50) { // generations differ in whether its bounds are checked
			offset, scalarOffset = start, offset
		} else if offset = c.guard(i32, "add #0, $1", offset, start); c.chance(40) {
			offset = c.guard(i32, "select #0, #1, #2", c.leaf(i1), offset, splat(i32, math.MinInt32))
		}
		if c.owned && c.chance(50) {
			c.bufferStore(c.withoutNaN(c.leaf(c.element)), resource, offset, scalarOffset)
		} else {
			c.digest(c.bufferLoad(c.element, resource, offset, scalarOffset))
		}
	}
}
