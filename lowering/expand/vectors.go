package expand

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// maxLanes bounds the code of one expansion, which may compare each lane with each.
const maxLanes = 1024

func (c *call) lanesOf(vector ir.Value) []ir.Value {
	t := c.Type(vector)
	c.require(t.IsVector() && t.Lanes() <= maxLanes)
	lanes := make([]ir.Value, t.Lanes())
	for i := range lanes {
		lanes[i] = c.Emit(ir.Inst{Op: ir.OpExtractElement, Type: t.Scalar()}, vector, c.index(i))
	}
	return lanes
}

// lanes returns those of argument i.
func (c *call) lanes(i int) []ir.Value {
	c.typeOf(i)
	return c.lanesOf(c.args[i])
}

func (c *call) vector(lanes []ir.Value) ir.Value {
	c.require(len(lanes) > 0 && len(lanes) <= maxLanes)
	all := c.Poison(ir.Vector(c.Type(lanes[0]), len(lanes)))
	for i, lane := range lanes {
		all = c.Emit(ir.Inst{Op: ir.OpInsertElement, Type: c.Type(all)}, all, lane, c.index(i))
	}
	return all
}

// generate returns a vector of the result's length.
func (c *call) generate(lane func(i int) ir.Value) ir.Value {
	c.require(c.result.IsVector() && c.result.Lanes() <= maxLanes)
	lanes := make([]ir.Value, c.result.Lanes())
	for i := range lanes {
		lanes[i] = lane(i)
	}
	return c.vector(lanes)
}

func reverse(c *call) ir.Value {
	c.takes(c.result)
	lanes := c.lanes(0)
	slices.Reverse(lanes)
	return c.vector(lanes)
}

// splice also serves the older form, in which a negative amount means to the right.
func splice(c *call) ir.Value {
	c.takes(c.result, c.result, ir.I32)
	both, n := append(c.lanes(0), c.lanes(1)...), c.result.Lanes()
	start := c.constant(2, -n, n)
	if start < 0 {
		start += n
	} else if c.has(".right") {
		start = n - start
	}
	return c.vector(both[start:][:n])
}

func extractPart(c *call) ir.Value {
	c.takes(c.typeOf(0), ir.I64)
	lanes, n := c.lanes(0), c.result.Lanes()
	return c.vector(lanes[c.constant(1, 0, len(lanes)-n):][:n])
}

func insertPart(c *call) ir.Value {
	c.takes(c.result, c.typeOf(1).WithScalar(c.result.Scalar()), ir.I64)
	lanes, part := c.lanes(0), c.lanes(1)
	copy(lanes[c.constant(2, 0, len(lanes)-len(part)):], part)
	return c.vector(lanes)
}

func interleave(c *call) ir.Value {
	n := len(c.args)
	c.takes(slices.Repeat([]ir.Type{c.typeOf(0)}, n)...)
	c.require(c.result.Lanes() == n*c.typeOf(0).Lanes())
	parts := make([][]ir.Value, n)
	for i := range parts {
		parts[i] = c.lanes(i)
	}
	return c.generate(func(i int) ir.Value { return parts[i%n][i/n] })
}

func deinterleave(c *call) ir.Value {
	c.require(len(c.args) == 1 && c.result.Kind() == ir.KindStruct)
	lanes, parts := c.lanes(0), make([]ir.Value, c.Module.Types.NumMembers(c.result))
	for i := range parts {
		var part []ir.Value
		for at := i; at < len(lanes); at += len(parts) {
			part = append(part, lanes[at])
		}
		parts[i] = c.vector(part)
	}
	return c.aggregate(parts...)
}

func (c *call) maskFor(t ir.Type) ir.Type {
	c.require(t.IsVector())
	return t.WithScalar(ir.I1)
}

func compress(c *call) ir.Value {
	c.takes(c.result, c.maskFor(c.result), c.result)
	mask, packed, count := c.lanes(1), c.args[2], c.index(0)
	for i, lane := range c.lanes(0) {
		packed = c.Select(mask[i], c.Emit(ir.Inst{Op: ir.OpInsertElement, Type: c.result}, packed, lane, count), packed)
		count = c.Binary(ir.OpAdd, count, c.Cast(ir.OpZExt, mask[i], ir.I32))
	}
	return packed
}

func lastActive(c *call) ir.Value {
	c.takes(c.typeOf(0), c.maskFor(c.typeOf(0)), c.typeOf(0).Scalar())
	mask, last := c.lanes(1), c.args[2]
	for i, lane := range c.lanes(0) {
		last = c.Select(mask[i], lane, last)
	}
	return last
}

func match(c *call) ir.Value {
	t := c.typeOf(0)
	c.require(t.IsInt() && t.Lanes() <= maxLanes)
	c.takes(t, c.typeOf(1).WithScalar(t.Scalar()), c.maskFor(t))
	found := c.Zero(c.maskFor(t))
	for _, needle := range c.lanes(1) {
		found = c.Binary(ir.OpOr, found, c.Compare(ir.EQ, c.args[0], c.vector(slices.Repeat([]ir.Value{needle}, t.Lanes()))))
	}
	return c.Select(c.args[2], found, c.Zero(c.Type(found)))
}

func partialSum(c *call) ir.Value {
	c.takes(c.result, c.typeOf(1).WithScalar(c.result.Scalar()))
	op := ir.OpAdd
	if c.result.IsFloat() {
		op = ir.OpFAdd
	}
	c.require(!c.result.IsPtr() && c.typeOf(1).Lanes()%c.result.Lanes() == 0)
	sum := c.args[0]
	for part := range slices.Chunk(c.lanes(1), c.result.Lanes()) {
		terms := c.vector(part)
		c.require(c.Type(terms) == c.result)
		sum = c.Binary(op, sum, terms)
	}
	return sum
}

func steps(c *call) ir.Value {
	c.require(len(c.args) == 0 && c.result.IsInt())
	return c.generate(func(i int) ir.Value { return c.Const(c.result.Scalar(), uint64(i)) })
}

// activeLanes compares each lane's number with the distance to the end, which cannot overflow.
func activeLanes(c *call) ir.Value {
	t := c.typeOf(0)
	c.takes(t, t)
	c.require(isScalarInt(t) && (t.Bits() > 16 || c.result.Lanes() <= 1<<t.Bits()))
	left := c.apply(ir.USubSat, c.args[1], c.args[0])
	return c.generate(func(i int) ir.Value { return c.Compare(ir.ULT, c.like(left, i), left) })
}

func firstSetLane(c *call) ir.Value {
	c.takes(c.typeOf(0), ir.I1)
	c.require(c.typeOf(0).IsInt() && isScalarInt(c.result))
	first := c.Const(c.result, uint64(c.typeOf(0).Lanes()))
	for i, lane := range slices.Backward(c.lanes(0)) {
		first = c.Select(c.Compare(ir.NE, lane, c.like(lane, 0)), c.like(first, i), first)
	}
	return first
}
