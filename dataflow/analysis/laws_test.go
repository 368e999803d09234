package analysis

import (
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

const narrow = 5 // bits, so that every number of a fact can be tried

func drawInt(r *rand.Rand) Int {
	x := noInt()
	for range 1 + r.IntN(3) {
		x = x.Join(exactly(narrow, r.Uint64N(1<<narrow)>>r.IntN(3)))
	}
	return x
}

func drawPosition(r *rand.Rand) position {
	return offsetOf(int64(r.IntN(40) - 8)).join(offsetOf(int64(4 * r.IntN(10))))
}

func drawPointer(r *rand.Rand) (p pointer) {
	for range r.IntN(4) {
		p = p.Join(pointer{spaces: 1 << r.IntN(6), objects: [maxTargets]objectID{objectID(1 + r.IntN(7))}, at: drawPosition(r)})
	}
	return p
}

func drawExtent(r *rand.Rand) Extent {
	n := r.Int64N(9) - 4
	return Extent{lattice.Exactly(ir.Value(r.IntN(2))), signed{Lo: n, Hi: n}, r.Int64N(9) - 4, r.Int64N(9) - 4}
}

func checkLaws[T lattice.Element[T]](t *testing.T, bottom T, draw func(*rand.Rand) T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a, b, c := draw(r), draw(r), draw(r)
		if a.Join(a) != a || a.Join(b) != b.Join(a) || a.Join(b).Join(c) != a.Join(b.Join(c)) || bottom.Join(a) != a {
			t.Fatalf("%T breaks a law: %+v %+v %+v", a, a, b, c)
		}
	}
}

func TestLatticeLaws(t *testing.T) {
	checkLaws(t, noInt(), drawInt)
	checkLaws(t, pointer{}, drawPointer)
	checkLaws(t, noExtent(), drawExtent)
}

func (x Int) has(n uint64) bool {
	return x.Has(n) && x.Unsigned.Has(n) && x.Signed.Has(ir.SignExtend(n, narrow))
}

// Different facts can cover the same numbers, so this compares the numbers.
func TestIntegerTransferIsMonotone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		x, y := drawInt(r), drawInt(r)
		wider, flags := x.Join(drawInt(r)), ir.Flags(r.IntN(4))
		op, pred := ir.OpAdd+ir.Op(r.IntN(int(ir.OpXor-ir.OpAdd)+1)), ir.EQ+ir.Pred(r.IntN(10))
		if ir.OpShl <= op && op <= ir.OpAShr && y.Join(wider).Unsigned.Hi > 3 {
			continue // a count that is too large has no result
		}
		for name, transfer := range map[string]func(Int) Int{
			"left":    func(x Int) Int { return Arithmetic(op, flags, narrow, x, y) },
			"right":   func(x Int) Int { return Arithmetic(op, flags, narrow, y, x) },
			"resize":  func(x Int) Int { return Resize(Resize(x, narrow, 3, false), 3, narrow, flags == 0) },
			"compare": func(x Int) Int { return Resize(compare(pred, x, y, narrow), 1, narrow, false) },
			"narrow":  func(x Int) Int { x.narrow(pred, y, narrow); return x },
		} {
			less, more := transfer(x), transfer(wider)
			for n := range uint64(1 << narrow) {
				if less.has(n) && !more.has(n) {
					t.Fatalf("%s of %v, %v: %d is lost when %+v grows to %+v, with %+v", name, op, pred, n, x, wider, y)
				}
			}
		}
	}
}

func TestPointerTransferIsMonotone(t *testing.T) {
	a := &SpaceFacts{model: &SpaceModel{Global: 1, Members: lattice.SetOf(1, 3, 4, 5), Free: lattice.SetOf(1, 4), ReadOnly: 1 << 4}}
	r := rand.New(rand.NewPCG(1, 3))
	draw := func() pointer {
		p := drawPointer(r)
		p.spaces |= computed | Spaces(r.Uint64())&(MayBeNull|Stray)
		return p
	}
	for range 5000 {
		p, space, step := draw(), ir.Space(3+2*r.IntN(2)), drawPosition(r)
		wider := p.Join(draw())
		for name, transfer := range map[string]func(pointer) pointer{
			"to generic":   func(p pointer) pointer { return a.cast(p, space, 0) },
			"from generic": func(p pointer) pointer { return a.cast(p, 0, space) },
			"passed test":  func(p pointer) pointer { return a.tested(p, space, true) },
			"failed test":  func(p pointer) pointer { return a.tested(p, space, false) },
			"load":         func(p pointer) pointer { return a.outside(p, 0) },
			"store":        func(p pointer) pointer { return a.asStored(p, space-2) },
			"step": func(p pointer) pointer {
				if p.objects[0] != 0 {
					p.at = p.at.plus(step).wrapped()
				}
				return p
			},
		} {
			if !lattice.Leq(transfer(p), transfer(wider)) {
				t.Fatalf("%s: %+v grows to %+v", name, p, wider)
			}
		}
	}
}

func TestSpansOverlapWhereTheirBytesDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	has := func(p position, n int64) bool { return p.lo <= n && n <= p.hi && mod(n, p.stride) == p.residue }
	for range 1000 {
		s, other := span{drawPosition(r), 1 + r.Int64N(9)}, span{drawPosition(r), 1 + r.Int64N(9)}
		starts, overlaps := s.overlap(other)
		for x := s.lo; x <= s.hi; x++ {
			for y := other.lo; y <= other.hi; y++ {
				if has(s.position, x) && has(other.position, y) && x < y+other.size && y < x+s.size && (!overlaps || !has(starts, x-y)) {
					t.Fatalf("%v at %d meets %v at %d, but the overlap is %v", s, x, other, y, starts)
				}
			}
		}
	}
}
