package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
)

func isIllegalVector(t ir.Type) bool { return t.IsVector() && !machine.IsNative(t) }

// needsScalars reports whether the instruction works lane by lane on a vector that SPIR-V lacks.
func (l *Legalizer) needsScalars(in *ir.Inst, args []ir.Value) bool {
	lanewise := ir.OpAdd <= in.Op && in.Op <= ir.OpGEP && in.Op != ir.OpBitcast && in.Op != ir.OpFreeze
	if !in.Type.IsVector() || !lanewise && !in.Intrinsic().Is(ir.Lanewise) {
		return false
	}
	return isIllegalVector(in.Type) || slices.ContainsFunc(args, func(arg ir.Value) bool { return isIllegalVector(l.typeOf(arg)) })
}

func (l *Legalizer) scalarise(in ir.Inst, args []ir.Value) ir.Value {
	t, scalars := in.Type, make([]ir.Value, len(args))
	in.Type = t.Scalar()
	return l.gather(t, func(lane int) ir.Value {
		for i, arg := range args {
			if scalars[i] = arg; l.typeOf(arg).IsVector() {
				scalars[i] = l.member(arg, lane)
			}
		}
		return l.emit(in, scalars...)
	})
}

// element legalises extractelement and insertelement.
func (l *Legalizer) element(v ir.Value) ir.Value {
	args, extracts := l.b.Args(v), l.b.Op(v) == ir.OpExtractElement
	vector, last := args[0], len(args)-1
	t := l.typeOf(vector)
	if lane, ok := l.b.Uint(args[last]); ok {
		switch {
		case lane >= uint64(t.Lanes()):
			return l.b.Zero(l.typeOf(v))
		case extracts:
			return l.member(vector, int(lane))
		}
		return v
	}
	index := l.resize(args[last], 32, false)
	if machine.IsNative(t) {
		index = l.clampBelow(index, t.Lanes()) // past the end is only poison in the IR, but undefined behaviour here
		l.b.SetArg(v, last, index)
		return v
	}
	pick := func(i int, x, y ir.Value) ir.Value {
		return l.choose(l.compare(ir.EQ, index, l.b.Word(uint64(i))), x, y)
	}
	if !extracts {
		return l.gather(t, func(i int) ir.Value { return pick(i, args[1], l.member(vector, i)) })
	}
	result := l.member(vector, 0)
	for i := 1; i < t.Lanes(); i++ {
		result = pick(i, l.member(vector, i), result)
	}
	return result
}

// shuffle leaves a mask as one argument for each lane. An open lane takes the
// first, since drivers are handed no undefined value.
func (l *Legalizer) shuffle(v ir.Value) ir.Value {
	t, x, y, mask := l.typeOf(v), l.b.Arg(v, 0), l.b.Arg(v, 1), l.b.Arg(v, 2)
	source := func(i int) ir.Value {
		if lane := l.member(mask, i); !l.b.IsUndefined(lane) {
			return lane
		}
		return l.b.Word(0)
	}
	if machine.IsNative(t) && machine.IsNative(l.typeOf(x)) {
		args := []ir.Value{x, y}
		for i := range t.Lanes() {
			args = append(args, source(i))
		}
		l.b.SetArgs(v, args...)
		return v
	}
	lanes := l.typeOf(x).Lanes()
	return l.gather(t, func(i int) ir.Value {
		from, _ := l.b.Uint(source(i))
		if from < uint64(lanes) {
			return l.member(x, int(from))
		}
		return l.member(y, int(from)-lanes)
	})
}

// legaliseSelect legalises select, which before 1.4 takes only scalars and vectors, with
// a condition of the same shape.
func (l *Legalizer) legaliseSelect(v, cond, x, y ir.Value) ir.Value {
	switch t := l.typeOf(v); {
	case t.IsAggregate():
		return l.gather(t, func(i int) ir.Value { return l.choose(cond, l.member(x, i), l.member(y, i)) })
	case t.Kind() == ir.KindTarget:
		return l.b.Phi(t, []ir.Value{x, y}, l.b.If(cond, func() {}))
	case machine.IsWide(t):
		return l.zip(x, y, func(a, b ir.Value) ir.Value { return l.choose(cond, a, b) })
	default:
		cond = l.b.Broadcast(cond, t)
		l.b.SetArg(v, 0, cond)
	}
	return v
}

// legaliseBitcast legalises a bitcast. Where a type is illegal, it goes through an integer.
func (l *Legalizer) legaliseBitcast(v, x ir.Value, to ir.Type) ir.Value {
	from := l.typeOf(x)
	switch {
	case from == to:
		return x
	case machine.IsStorable(l.m, from) && machine.IsStorable(l.m, to):
		return v
	case from.Lanes() == to.Lanes():
		lane := func(i int) ir.Value { return l.cast(ir.OpBitcast, l.member(x, i), to.Scalar()) }
		switch {
		case from.IsVector() && to.IsVector():
			return l.gather(to, lane)
		case from.IsVector():
			return lane(0)
		case to.IsVector():
			return l.compose(to, l.cast(ir.OpBitcast, x, to.Scalar()))
		}
		l.b.Refuse("SPIR-V has no floats of %d bits", to.Bits())
	}
	total := l.m.BitsOf(from)
	if total > ir.MaxIntBits {
		l.b.Refuse("a bitcast of illegal vectors can have at most %d bits", ir.MaxIntBits)
	}
	whole := l.b.Zero(ir.Int(total))
	if !from.IsVector() {
		whole = l.bitsOf(x)
	} else {
		for i := range from.Lanes() {
			whole = l.or(whole, l.shift(ir.OpShl, l.resize(l.bitsOf(l.member(x, i)), total, false), i*from.Bits()))
		}
	}
	if !to.IsVector() {
		return l.fromBits(whole, to)
	}
	return l.gather(to, func(i int) ir.Value {
		return l.fromBits(l.resize(l.shift(ir.OpLShr, whole, i*to.Bits()), to.Bits(), false), to.Scalar())
	})
}
