package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/isa"
)

// This file has the asynchronous accesses to memory, and the others that came with gfx1250.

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

// awaitMark waits for all asynchronous copies, and so for those before any mark.
func (l *lowerer) awaitMark(value) {
	switch t := l.target; {
	case t.Supports(isa.S_WAIT_ASYNCCNT):
		l.Intrinsic(ir.AMDSWaitAsynccnt, ir.Void, l.i32(0))
		l.Intrinsic(ir.AMDSWaitTensorcnt, ir.Void, l.i32(0))
	case t.Supports(isa.GLOBAL_LOAD_LDS_B32):
		l.Intrinsic(ir.AMDSWaitcnt, ir.Void, l.i32(int(isa.Waitcnt{Exp: isa.NoWait, LGKM: isa.NoWait}.Pack(t.Gen))))
	}
}

// wideAccesses are by the registers of a lane: a load and a store, global and then flat.
var wideAccesses = [...][2][2]isa.Op{
	1: {{isa.GLOBAL_LOAD_B32, isa.GLOBAL_STORE_B32}, {isa.FLAT_LOAD_B32, isa.FLAT_STORE_B32}},
	2: {{isa.GLOBAL_LOAD_B64, isa.GLOBAL_STORE_B64}, {isa.FLAT_LOAD_B64, isa.FLAT_STORE_B64}},
	4: {{isa.GLOBAL_LOAD_B128, isa.GLOBAL_STORE_B128}, {isa.FLAT_LOAD_B128, isa.FLAT_STORE_B128}},
}

// wideAccess takes the address of a load or a store, and any data. It returns the registers of the result.
func (c *hardwareCall) wideAccess() (results int) {
	address, data, stores := c.next(), c.v, c.Type(c.v) == ir.Void
	if stores {
		data = c.args[0]
	}
	space, n := c.Type(address).Space(), c.registersFor(c.Type(data))
	if space != target.Global && space != target.Generic || n >= len(wideAccesses) {
		c.refuseTypes(c.v)
	}
	c.choose(wideAccesses[n][pick(space == target.Global, 0, 1)][pick(stores, 1, 0)])
	if c.src[0] = c.one(address); stores {
		c.source(1)
		return 0
	}
	return n
}

func (c *hardwareCall) takeScope() ir.Scope {
	scope, ok := front.ScopeArgument(c.Func, c.next())
	if !ok {
		c.fail("%s needs the name of a scope", c.name)
	}
	return scope
}

// accessAtScope has the cache policy of a relaxed atomic access, though it need not be atomic.
func (l *lowerer) accessAtScope(v value) {
	c := l.hardwareCallOf(v)
	results := c.wideAccess()
	l.Inst(v).Order, l.Inst(v).Scope = ir.Monotonic, c.takeScope()
	c.finish(results)
}

// cooperativeAtomic is an atomic load or store in which the lanes together fill a cache line.
// Only the device's cache and those beyond it keep such a line whole.
func (l *lowerer) cooperativeAtomic(v value) {
	c := l.hardwareCallOf(v)
	results := c.wideAccess()
	order, ok := front.OrderArgument(l.Func, c.next())
	if !ok || order == ir.AcqRel || order == pick(results == 0, ir.Acquire, ir.Release) {
		l.fail("%s cannot have this memory order", c.name)
	}
	scope := c.takeScope()
	if scope&^ir.OneAS != ir.System {
		scope = scope&ir.OneAS | ir.Agent
	}
	l.Inst(v).Order, l.Inst(v).Scope = order, scope
	c.finish(results)
}
