package expand

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// maskedAlignment also removes the argument that gave it before LLVM 22.
func (c *call) maskedAlignment(pointer int, element ir.Type) uint64 {
	if len(c.args) != 4 {
		return c.SiteOf(c.v).AttrsOf(pointer).Align()
	}
	align := uint64(c.constant(pointer+1, 0, 1<<30))
	c.require(bits.OnesCount64(align) <= 1)
	if c.args = slices.Delete(c.args, pointer+1, pointer+2); align == 0 {
		return c.Module.AlignOf(element)
	}
	return align
}

// eachEnabled calls access for each lane of a vector of type t, in code that runs only if the
// mask has that lane. It returns the results, with those of fallback, if any, for the others.
func (c *call) eachEnabled(t ir.Type, pointer, mask ir.Value, align uint64, fallback []ir.Value, access func(i int, p ir.Value, align uint64) ir.Value) []ir.Value {
	size, isScattered := c.Module.SizeOf(t.Scalar()), c.has("gather") || c.has("scatter")
	c.require(c.Type(pointer).IsPtr() && c.Type(pointer).IsVector() == isScattered && uint64(c.Module.ScalarBits(t)) == 8*size)
	var pointers []ir.Value
	if isScattered {
		pointers = c.lanesOf(pointer)
		c.require(len(pointers) == t.Lanes())
	} else {
		align = min(align, size&-size)
	}
	results := make([]ir.Value, t.Lanes())
	for i, enabled := range c.lanesOf(mask) {
		if isScattered {
			pointer = pointers[i]
		}
		if fallback == nil {
			c.If(enabled, func() { access(i, pointer, align) })
		} else {
			results[i] = c.ComputeIf(enabled, func() ir.Value { return access(i, pointer, align) }, fallback[i])
		}
		switch step := c.index(int(size)); {
		case c.has("expand") || c.has("compress"):
			pointer = c.PtrAdd(pointer, c.Select(enabled, step, c.index(0)), 0)
		case !isScattered:
			pointer = c.PtrAdd(pointer, step, 0)
		}
	}
	return results
}

func maskedLoad(c *call) ir.Value {
	t := c.result
	mask, align := c.maskFor(t), c.maskedAlignment(0, t.Scalar())
	c.takes(c.typeOf(0), mask, t)
	return c.vector(c.eachEnabled(t, c.args[0], c.args[1], align, c.lanes(2), func(_ int, p ir.Value, align uint64) ir.Value {
		return c.LoadFrom(t.Scalar(), p, align)
	}))
}

func maskedStore(c *call) ir.Value {
	t := c.typeOf(0)
	mask, align := c.maskFor(t), c.maskedAlignment(1, t.Scalar())
	c.takes(t, c.typeOf(1), mask)
	lanes := c.lanes(0)
	c.eachEnabled(t, c.args[1], c.args[2], align, nil, func(i int, p ir.Value, align uint64) ir.Value {
		return c.StoreTo(p, lanes[i], align)
	})
	return ir.None
}

func isPointer(t ir.Type) bool { return t.IsPtr() && !t.IsVector() }

func fillWithPattern(c *call) ir.Value {
	c.takes(c.typeOf(0), c.typeOf(1), c.typeOf(2), ir.I1)
	c.require(isPointer(c.typeOf(0)) && c.typeOf(1).Kind() <= ir.KindPtr && isScalarInt(c.typeOf(2)))
	start, pattern, count, isVolatile := c.args[0], c.args[1], c.args[2], c.constant(3, -1, 0) != 0
	size := c.Module.SizeOf(c.Type(pattern))
	c.If(c.Compare(ir.NE, count, c.like(count, 0)), func() {
		before, loop, after := c.Block, c.NewBlock(), c.NewBlock()
		c.Br(loop)
		c.Block = loop
		p := c.Phi(c.Type(start), []ir.Value{start, start}, []ir.Block{before, loop})
		left := c.Phi(c.Type(count), []ir.Value{count, count}, []ir.Block{before, loop})
		if store := c.StoreTo(p, pattern, min(c.SiteOf(c.v).AttrsOf(0).Align(), size&-size)); isVolatile {
			c.Inst(store).Flags |= ir.Volatile
		}
		next := c.Binary(ir.OpSub, left, c.like(left, 1))
		c.SetArg(p, 1, c.PtrAdd(p, c.index(int(size)), 0))
		c.SetArg(left, 1, next)
		c.CondBr(c.Compare(ir.NE, next, c.like(next, 0)), loop, after)
		c.Block = after
	})
	return ir.None
}

func loadRelative(c *call) ir.Value {
	c.takes(c.result, c.typeOf(1))
	c.require(isPointer(c.result) && isScalarInt(c.typeOf(1)))
	return c.PtrAdd(c.args[0], c.LoadFrom(ir.I32, c.PtrAdd(c.args[0], c.args[1], 0), 4), 0)
}
