package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/isa"
)

// This file has gfx1250's own accesses to memory.

// callOfNeeded starts the instruction that the intrinsic's row names.
func (l *lowerer) callOfNeeded(v value) *hardwareCall {
	c, id := l.hardwareCallOf(v), l.Inst(v).Intrinsic()
	c.choose(intrinsic.Of(id).Needed())
	c.hasEffect = id.Is(ir.Effect)
	return c
}

// finishWithPolicy takes the cache policy and, for a cluster's load, the mask of the workgroups that share it.
func (c *hardwareCall) finishWithPolicy() {
	if c.cachePolicy(); c.op.Is(isa.ReadsM0) {
		c.m0 = c.sized(1)
	}
	c.finish(c.op.Info().Dst[0].Regs(false))
}

func (l *lowerer) accessWithPolicy(v value) {
	c := l.callOfNeeded(v)
	c.src[0] = l.one(c.next())
	c.finishWithPolicy()
}

// asyncCopy adds its offset to both addresses.
func (l *lowerer) asyncCopy(v value) {
	c := l.callOfNeeded(v)
	c.src[0], c.src[1] = l.one(c.next()), l.toInt(l.one(c.next()))
	offset := int32(c.constant())
	if _, most := l.target.OffsetRange(c.op); offset >= 0 && offset <= most {
		c.mods.Offset = offset
	} else {
		c.src[0], c.src[1] = l.PtrAdd(c.src[0], l.number(ir.I64, int64(offset)), 0), l.add(c.src[1], l.i32(int(offset)))
	}
	c.finishWithPolicy()
}

func (l *lowerer) tensorCopy(v value) {
	c := l.callOfNeeded(v)
	for i := range c.src {
		c.source(i)
	}
	c.finishWithPolicy()
}

// cooperativeAccesses are by the registers of a lane: a load and a store, global and then flat.
var cooperativeAccesses = [...][2][2]isa.Op{
	1: {{isa.GLOBAL_LOAD_B32, isa.GLOBAL_STORE_B32}, {isa.FLAT_LOAD_B32, isa.FLAT_STORE_B32}},
	2: {{isa.GLOBAL_LOAD_B64, isa.GLOBAL_STORE_B64}, {isa.FLAT_LOAD_B64, isa.FLAT_STORE_B64}},
	4: {{isa.GLOBAL_LOAD_B128, isa.GLOBAL_STORE_B128}, {isa.FLAT_LOAD_B128, isa.FLAT_STORE_B128}},
}

// cooperativeAtomic is an atomic load or store in which the lanes together fill a cache line.
func (l *lowerer) cooperativeAtomic(v value) {
	c, data, stores := l.hardwareCallOf(v), v, l.Type(v) == ir.Void
	address := c.next()
	if stores {
		data = c.args[0]
	}
	space, n := l.Type(address).Space(), c.registersFor(l.Type(data))
	if space != target.Global && space != target.Generic || n >= len(cooperativeAccesses) {
		l.refuseTypes(v)
	}
	c.choose(cooperativeAccesses[n][pick(space == target.Global, 0, 1)][pick(stores, 1, 0)])
	if c.src[0] = l.one(address); stores {
		c.source(1)
	}
	order, scope, ok := front.OrderAndScope(l.Func, c.next(), c.next())
	if !ok || order == ir.AcqRel || order == pick(stores, ir.Acquire, ir.Release) {
		l.fail("%s cannot have this memory order or scope", c.name)
	}
	l.Inst(v).Order, l.Inst(v).Scope = order, scope
	c.finish(pick(stores, 0, n))
}
