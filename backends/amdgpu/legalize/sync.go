package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// numberedBarrier passes on an operation whose first argument numbers a barrier.
func (l *lowerer) numberedBarrier(v value) {
	l.checkBarrier(v, l.target.Has(feature.Clusters))
	l.passOn(v)
}

func (l *lowerer) checkBarrier(v value, mayBeCluster bool) {
	n, _ := l.Int(l.Arg(v, 0))
	if n < target.WorkgroupBarrier && (n != target.ClusterBarrier || !mayBeCluster) || n > target.MaxNamedBarriers {
		l.fail("%s cannot take the barrier %d on %s", l.nameOf(v), n, l.target.Name)
	}
}

func (l *lowerer) signalAsFirst(v value) {
	l.checkBarrier(v, false)
	l.set(v, l.isFirstAt(l.arg(v, 0)))
}

func (l *lowerer) isFirstAt(barrier value) value {
	return l.icmp(ir.NE, l.Intrinsic(ir.AMDSignalAsFirst, ir.I32, barrier), l.i32(0))
}

// clusterBarrier has one wave signal for its workgroup, once all have arrived.
func (l *lowerer) clusterBarrier(value) {
	isFirst := l.isFirstAt(l.i32(target.WorkgroupBarrier))
	l.Intrinsic(ir.AMDSBarrierWait, ir.Void, l.i32(target.WorkgroupBarrier))
	l.branch(isFirst, func() []value {
		l.Intrinsic(ir.AMDSBarrierSignal, ir.Void, l.i32(target.ClusterBarrier))
		return nil
	}, func() []value { return nil })
	l.Intrinsic(ir.AMDSBarrierWait, ir.Void, l.i32(target.ClusterBarrier))
}

func (l *lowerer) ldsCounter(v value) {
	if l.Type(l.Arg(v, 0)).Space() != target.Local {
		l.fail("%s needs a pointer into LDS", l.nameOf(v))
	}
	l.passOn(v)
}
