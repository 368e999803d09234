package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// workgroupBarrier passes on an operation whose first argument numbers a barrier.
func (l *lowerer) workgroupBarrier(v value) {
	l.requireWorkgroupBarrier(v)
	l.passOn(v)
}

func (l *lowerer) requireWorkgroupBarrier(v value) {
	if id, ok := l.Uint(l.Arg(v, 0)); !ok || int16(id) != -1 {
		l.fail("%s is only supported for the workgroup's barrier, -1", l.nameOf(v))
	}
}

func (l *lowerer) signalAsFirst(v value) {
	l.requireWorkgroupBarrier(v)
	l.set(v, l.icmp(ir.NE, l.Intrinsic(ir.AMDSignalAsFirst, ir.I32), l.i32(0)))
}

// namedBarrier refuses what llc also compiles for RDNA 4, to instructions that it does not have.
func (l *lowerer) namedBarrier(v value) {
	l.failWithHint("use the workgroup's barrier, -1", "%s has no named barriers, which came with gfx1250, and @%s uses %s",
		l.target.Name, l.Origin(v).Name, l.nameOf(v))
}

func (l *lowerer) ldsCounter(v value) {
	if l.Type(l.Arg(v, 0)).Space() != target.Local {
		l.fail("%s needs a pointer into LDS", l.nameOf(v))
	}
	l.passOn(v)
}
