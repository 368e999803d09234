package legalize

import "github.com/wavec-dev/wavec/internal/ir"

// rearrange lowers an instruction that only moves the scalars of vectors and
// aggregates about.
func (l *lowerer) rearrange(v value) {
	args := l.Args(v)
	switch l.Op(v) {
	case ir.OpBuildVector:
		l.concatenate(v)
	case ir.OpShuffle:
		l.shuffle(v)
	case ir.OpExtractValue:
		l.set(v, l.scalars(args[0])[l.position(l.Type(args[0]), args[1:]):]...)
	case ir.OpInsertValue:
		member := l.scalars(args[1])
		copy(l.updated(v)[l.position(l.Type(v), args[2:]):], member)
	case ir.OpExtractElement:
		index := l.elementIndex(args[1])
		l.set(v, l.chooseAmong(l.scalars(args[0]), index))
	case ir.OpInsertElement:
		x, index := l.one(args[1]), l.elementIndex(args[2])
		out := l.updated(v)
		if i, ok := l.Uint(index); ok && i < uint64(len(out)) {
			out[i] = x
			return
		}
		for i := range out {
			out[i] = l.choose(l.icmp(ir.EQ, index, l.i32(i)), x, out[i])
		}
	}
}

// concatenate defines v as the scalars of all its arguments.
func (l *lowerer) concatenate(v value) {
	for _, arg := range l.Args(v) {
		l.one(arg)
	}
	out := l.define(v)
	for _, arg := range l.Args(v) {
		out = out[copy(out, l.scalars(arg)):]
	}
}

// updated defines the insertion v as a copy of its first argument. In a chain
// of insertions, which would else take quadratic time, the list is handed on.
func (l *lowerer) updated(v value) []value {
	base := l.Arg(v, 0)
	if scalars := l.scalars(base); l.Op(base) != l.Op(v) || l.IsConstant(base) || l.uses[base] > 1 {
		l.set(v, scalars...)
	} else {
		l.lowered[v] = l.lowered[base]
	}
	return l.scalars(v)
}

// position returns how many scalars of t come before the member that path names.
func (l *lowerer) position(t ir.Type, path []value) int {
	types, n := &l.Module.Types, 0
	for _, index := range path {
		i, _ := l.Uint(index)
		if t.Kind() == ir.KindArray {
			n += int(i) * l.count(types.Member(t, 0))
		} else {
			for _, field := range types.Of(t).Fields[:i] {
				n += l.count(field)
			}
		}
		t = types.Member(t, i)
	}
	return n
}

func (l *lowerer) elementIndex(index value) value {
	return l.zeroExtend(l.zext(l.defined(l.one(index)), ir.I32), l.width(index))
}

func (l *lowerer) chooseAmong(scalars []value, index value) value {
	if i, ok := l.Uint(index); ok {
		return scalars[min(i, uint64(len(scalars)-1))]
	}
	x := scalars[0]
	for i := 1; i < len(scalars); i++ {
		x = l.choose(l.icmp(ir.EQ, index, l.i32(i)), scalars[i], x)
	}
	return x
}

func (l *lowerer) shuffle(v value) {
	xs, ys, mask := l.scalars(l.Arg(v, 0)), l.scalars(l.Arg(v, 1)), l.scalars(l.Arg(v, 2))
	out := l.define(v)
	for lane, index := range mask {
		switch i, ok := l.Uint(index); {
		case !ok || i >= uint64(2*len(xs)):
			out[lane] = l.blank(l.Type(xs[0]), ir.OpPoison)
		case i < uint64(len(xs)):
			out[lane] = xs[i]
		default:
			out[lane] = ys[int(i)-len(xs)]
		}
	}
}

func (l *lowerer) lowerBitcast(v value) {
	from, to := l.Type(l.Arg(v, 0)), l.Type(v)
	scalars := l.scalars(l.Arg(v, 0))
	switch out := l.define(v); {
	case from.Scalar() == to.Scalar():
		copy(out, scalars)
	case len(out) == len(scalars):
		for i, x := range scalars {
			out[i] = l.fromInt(l.toInt(x), to.Scalar())
		}
	default:
		l.pack(l.bits.reset(), from, scalars...)
		l.unpack(&l.bits, 0, to, out)
	}
}
