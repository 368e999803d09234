package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

var stackAddress = ir.Ptr(target.Private)

// Lanes allocate and free at different times, and each has private memory of its
// own. So each keeps the top of its stack in the frame. The wave's one stack
// pointer, which callees start from, stays at or above all of those.
type stack struct {
	grows   bool  // the function has a dynamic alloca
	top     value // where a lane keeps its top
	entered value // the lanes that the function started with
}

// isDynamic reports whether v, of the input, is an alloca that can have no place in the frame.
func (l *lowerer) isDynamic(v value) bool {
	in := l.Inst(v)
	if in.Op != ir.OpAlloca {
		return false
	}
	count := l.Arg(v, 0)
	return l.Op(count) != ir.OpInt || isWide(l.Type(count)) || in.Block != ir.Entry && l.mayRepeat(in.Block)
}

func (l *lowerer) hasDynamicAlloca() bool {
	for b := range l.Blocks {
		if slices.ContainsFunc(l.Blocks[b].Insts, l.isDynamic) {
			return true
		}
	}
	return false
}

func (l *lowerer) openStack() {
	l.stack.top, l.stack.entered = l.alloca(ir.I32, l.i32(1), 4), l.activeLanes()
	l.setTop(l.stackPointer())
}

func (l *lowerer) top() value     { return l.LoadFrom(ir.I32, l.stack.top, 4) }
func (l *lowerer) setTop(x value) { l.StoreTo(l.stack.top, x, 4) }

func (l *lowerer) stackPointer() value { return l.toInt(l.Intrinsic(ir.Stacksave, stackAddress)) }

func (l *lowerer) setStackPointer(x value) {
	l.Intrinsic(ir.Stackrestore, ir.Void, l.fromInt(x, stackAddress))
}

func (l *lowerer) lowerAlloca(v value) {
	in := *l.Inst(v)
	space := in.Type.Space()
	if space != target.Private && space != target.Generic {
		l.fail("an alloca must be in address space 5, not %d", space)
	}
	count := l.zeroExtend(l.toInt(l.defined(l.one(l.Arg(v, 0)))), l.width(l.Arg(v, 0)))
	l.set(v, l.castSpace(pick(l.isDynamic(v), l.growStack, l.alloca)(in.AuxType(), count, in.Align()), space, true))
}

// growStack adds an object to the stack of each active lane.
func (l *lowerer) growStack(t ir.Type, count value, align uint64) value {
	size := l.Module.SizeOf(t)
	if size > l.target.MaxFrame() {
		l.fail("private memory exceeds the limit of %d bytes for each work-item", l.target.MaxFrame())
	}
	roundUp := func(x value, align uint64) value {
		return l.and(l.add(x, l.Const(ir.I32, align-1)), l.Const(ir.I32, -align))
	}
	start := l.top()
	if align > target.StackAlign {
		start = roundUp(start, align)
	}
	end := l.add(start, roundUp(l.mul(l.zext(count, ir.I32), l.Const(ir.I32, size)), target.StackAlign))
	l.setTop(end)
	l.setStackPointer(l.minMax(ir.UMax, l.greatestInWave(end), l.stackPointer()))
	return l.fromInt(start, stackAddress)
}

func (l *lowerer) saveStack() value {
	if l.stack.grows {
		return l.fromInt(l.top(), stackAddress)
	}
	return l.fromInt(l.stackPointer(), stackAddress)
}

// restoreStack lowers the stack pointer only if no lane is elsewhere, with objects above it.
func (l *lowerer) restoreStack(saved value) {
	if !l.stack.grows {
		return
	}
	top := l.toInt(l.castSpace(saved, target.Private, true))
	l.setTop(top)
	highest := l.greatestInWave(top)
	l.setStackPointer(l.choose(l.icmp(ir.EQ, l.activeLanes(), l.stack.entered), highest, l.stackPointer()))
}

// alloca adds an object to the frame.
func (l *lowerer) alloca(t ir.Type, count value, align uint64) value {
	in := ir.Inst{Op: ir.OpAlloca, Type: stackAddress, Pos: l.Pos, Aux: uint64(t)}
	in.SetAlign(align)
	v := l.New(in, count)
	l.Inst(v).Block = ir.Entry
	l.allocas = append(l.allocas, v)
	return v
}

func (l *lowerer) mayRepeat(b ir.Block) bool {
	loops := l.graph.Loops()
	return loops.Irreducible || loops.Depth(b) > 0
}

// greatestInWave returns the largest x among the active lanes. It moves on to a
// lane that has more until none has.
func (l *lowerer) greatestInWave(x value) value {
	mask := ir.Int(l.target.WaveSize())
	first := l.Intrinsic(ir.AMDReadFirstLane, ir.I32, x)
	larger := l.ballot(l.icmp(ir.UGT, x, first), mask)
	return l.repeatIf(l.isNonZero(larger), []value{first, larger}, func(state []value) value {
		state[0] = l.Intrinsic(ir.AMDReadLane, ir.I32, x, l.countZeros(state[1], false))
		state[1] = l.ballot(l.icmp(ir.UGT, x, state[0]), mask)
		return l.isNonZero(state[1])
	})[0]
}
