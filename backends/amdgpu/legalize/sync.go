package legalize

// workgroupBarrier passes on an operation whose first argument numbers a barrier.
func (l *lowerer) workgroupBarrier(v value) {
	if id, ok := l.Uint(l.Arg(v, 0)); !ok || int16(id) != -1 {
		l.fail("%s is only supported for the workgroup's barrier, -1", l.nameOf(v))
	}
	l.passOn(v)
}
