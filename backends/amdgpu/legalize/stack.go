package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

func (l *lowerer) lowerAlloca(v value) {
	in := *l.Inst(v)
	space := in.Type.Space()
	if space != target.Private && space != target.Generic {
		l.fail("an alloca must be in address space 5, not %d", space)
	}
	count := l.zeroExtend(l.toInt(l.defined(l.one(l.Arg(v, 0)))), l.width(l.Arg(v, 0)))
	var slot value
	if l.Op(count) == ir.OpInt && (l.source == ir.Entry || !l.mayRepeat(l.source)) {
		slot = l.alloca(in.AuxType(), count, in.Align())
	} else {
		if l.Module.SizeOf(in.AuxType()) > l.target.MaxFrame() {
			l.fail("private memory exceeds the limit of %d bytes for each work-item", l.target.MaxFrame())
		}
		in.Type = ir.Ptr(target.Private)
		slot = l.Emit(in, l.greatestInWave(l.zext(count, ir.I32)))
	}
	l.set(v, l.castSpace(slot, space, true))
}

// alloca adds an object to the frame.
func (l *lowerer) alloca(t ir.Type, count value, align uint64) value {
	in := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(target.Private), Pos: l.Pos, Aux: uint64(t)}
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

// greatestInWave returns the largest x among the active lanes, which share one
// stack pointer. It moves on to a lane that has more until none has.
func (l *lowerer) greatestInWave(x value) value {
	if l.Op(x) == ir.OpInt {
		return x
	}
	mask := ir.Int(l.target.WaveSize())
	first := l.Intrinsic(ir.AMDReadFirstLane, ir.I32, x)
	larger := l.ballot(l.icmp(ir.UGT, x, first), mask)
	return l.repeatIf(l.isNonZero(larger), []value{first, larger}, func(state []value) value {
		state[0] = l.Intrinsic(ir.AMDReadLane, ir.I32, x, l.countZeros(state[1], false))
		state[1] = l.ballot(l.icmp(ir.UGT, x, state[0]), mask)
		return l.isNonZero(state[1])
	})[0]
}
