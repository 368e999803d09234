package expand

import "github.com/wavec-dev/wavec/internal/ir"

// moveBits expands pdep, which scatters the low bits of x to the set bits of a mask, and
// pext, which gathers them from there. The bit for place i is the one whose number is the
// count of the mask's bits below i.
func moveBits(c *call) ir.Value {
	t := c.result
	c.takes(t, t)
	c.require(t.IsInt() && t.Bits() <= widest)
	x, mask, result, count := c.args[0], c.args[1], c.Zero(t), c.Zero(t)
	for i := range t.Bits() {
		from, to := count, c.like(x, i)
		if c.has("pext") {
			from, to = to, from
		}
		isSet := c.Binary(ir.OpAnd, c.Binary(ir.OpLShr, mask, c.like(x, i)), c.like(x, 1))
		bit := c.Binary(ir.OpAnd, c.Binary(ir.OpLShr, x, from), isSet)
		result, count = c.Binary(ir.OpOr, result, c.Binary(ir.OpShl, bit, to)), c.Binary(ir.OpAdd, count, isSet)
	}
	return result
}

// maskedDivision divides by one in the lanes that are off.
func maskedDivision(op ir.Op) expansion {
	return func(c *call) ir.Value {
		t := c.result
		c.require(t.IsInt())
		c.takes(t, t, t.WithScalar(ir.I1))
		return c.Binary(op, c.args[0], c.Select(c.args[2], c.args[1], c.like(c.args[1], 1)))
	}
}
