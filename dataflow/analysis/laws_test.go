package analysis

import (
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

func drawPosition(r *rand.Rand) lattice.Strided {
	return lattice.Offset(int64(r.IntN(40) - 8)).Join(lattice.Offset(int64(4 * r.IntN(10))))
}

func drawPointer(r *rand.Rand) (p pointer) {
	for range r.IntN(4) {
		p = p.Join(pointer{spaces: 1 << r.IntN(6), objects: [maxTargets]objectID{objectID(1 + r.IntN(7))}, at: drawPosition(r)})
	}
	return p
}

func drawExtent(r *rand.Rand) Extent {
	n := r.Int64N(9) - 4
	return Extent{lattice.Exactly(ir.Value(r.IntN(2))), lattice.Interval[int64]{Lo: n, Hi: n}, r.Int64N(9) - 4, r.Int64N(9) - 4}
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
	checkLaws(t, pointer{}, drawPointer)
	checkLaws(t, noExtent(), drawExtent)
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
					p.at = p.at.Plus(step).Wrapped()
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
	has := func(p lattice.Strided, n int64) bool {
		return p.Lo <= n && n <= p.Hi && (n == p.Residue || p.Stride != 0 && (n-p.Residue)%p.Stride == 0)
	}
	for range 1000 {
		s, other := span{drawPosition(r), 1 + r.Int64N(9)}, span{drawPosition(r), 1 + r.Int64N(9)}
		starts, overlaps := s.overlap(other)
		for x := s.Lo; x <= s.Hi; x++ {
			for y := other.Lo; y <= other.Hi; y++ {
				if has(s.Strided, x) && has(other.Strided, y) && x < y+other.size && y < x+s.size && (!overlaps || !has(starts, x-y)) {
					t.Fatalf("%v at %d meets %v at %d, but the overlap is %v", s, x, other, y, starts)
				}
			}
		}
	}
}
