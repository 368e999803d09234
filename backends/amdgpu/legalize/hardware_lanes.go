package legalize

import (
	"math"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// waveReductions gives each its operation, and for integers what that
// starts from, as the top bits of 64.
var waveReductions = [...]struct {
	name string
	reducer
	integer int64
}{
	{name: "add", reducer: reducer{op: ir.OpAdd}}, {name: "sub", reducer: reducer{op: ir.OpSub}},
	{name: "or", reducer: reducer{op: ir.OpOr}}, {name: "xor", reducer: reducer{op: ir.OpXor}},
	{name: "and", reducer: reducer{op: ir.OpAnd}, integer: -1},
	{name: "umin", reducer: reducer{id: ir.UMin}, integer: -1}, {name: "umax", reducer: reducer{id: ir.UMax}},
	{name: "min", reducer: reducer{id: ir.SMin}, integer: math.MaxInt64},
	{name: "max", reducer: reducer{id: ir.SMax}, integer: math.MinInt64},
	{name: "fadd", reducer: reducer{op: ir.OpFAdd}}, {name: "fsub", reducer: reducer{op: ir.OpFSub}},
	{name: "fmin", reducer: reducer{id: ir.MinNum}}, {name: "fmax", reducer: reducer{id: ir.MaxNum}},
}

// waveReduction folds the active lanes in order, whatever strategy the call suggests.
func (c *hardwareCall) waveReduction(variant string) {
	name, ok := strings.CutPrefix(variant, "reduce.")
	name, _, _ = strings.Cut(name, ".")
	t := c.Type(c.v)
	c.require(ok && len(c.args) == 2 && c.Type(c.args[0]) == t)
	for _, row := range waveReductions {
		if row.name != name {
			continue
		}
		c.require(pick(name[0] == 'f', t == ir.F32 || t == ir.F64, isWord(t)))
		var start value
		switch {
		case t.IsInt():
			start = c.number(t, row.integer>>(64-t.Bits()))
		case row.id != ir.NotIntrinsic:
			start = c.quietNaN(t)
		default:
			start = c.negatedIf(row.op == ir.OpFAdd, c.float(t, 0))
		}
		c.set(c.v, c.foldLanes(row.reducer, start, c.one(c.args[0])))
		return
	}
	c.require(false)
}

func (l *lowerer) foldLanes(r reducer, start, x value) value {
	t, bits := l.Type(x), l.toInt(x)
	return l.repeat([]value{start, l.activeLanes()}, func(state []value) value {
		lane := l.countZeros(state[1], false)
		next := l.fromWords(l.Type(bits), func(i int) value { return l.Intrinsic(ir.AMDReadLane, ir.I32, l.word(bits, i), lane) })
		state[0] = l.reduce(r, 0, t, state[0], l.fromInt(next, t))
		state[1] = l.and(state[1], l.sub(state[1], l.like(state[1], 1)))
		return l.isNonZero(state[1])
	})[0]
}

// permuteByLane serves the forms of permlane16 in which each lane has its own selector.
func (c *hardwareCall) permuteByLane(op isa.Op) {
	c.choose(op)
	c.old = c.sized(1)
	c.source(0)
	c.source(1)
	c.mods.OpSel = uint8(c.constant()&1 | c.constant()&1<<1) // fetch inactive, bound control
	c.finishAsTabled()
}
