package lattice

import (
	"math/rand/v2"
	"testing"
)

const narrow = 5 // bits, so that every number of a fact can be tried

func drawInt(r *rand.Rand) Int {
	x := NoInt()
	for range 1 + r.IntN(3) {
		x = x.Join(IntOf(narrow, r.Uint64N(1<<narrow)>>r.IntN(3)))
	}
	return x
}

func (x Int) has(n uint64) bool {
	return x.Has(n) && x.Unsigned.Has(n) && x.Signed.Has(signExtend(n, narrow))
}

func TestIntLaws(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a, b, c := drawInt(r), drawInt(r), drawInt(r)
		if a.Join(a) != a || a.Join(b) != b.Join(a) || a.Join(b).Join(c) != a.Join(b.Join(c)) || NoInt().Join(a) != a {
			t.Fatalf("a law is broken: %+v %+v %+v", a, b, c)
		}
	}
}

// Different facts can cover the same numbers, so this compares the numbers.
func TestIntegerTransferIsMonotone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		x, y := drawInt(r), drawInt(r)
		wider, promises := x.Join(drawInt(r)), NoWrap(r.IntN(4))
		op, relation := Add+Op(r.IntN(int(Xor))), Relation(r.IntN(10))
		if Shl <= op && op <= AShr && y.Join(wider).Unsigned.Hi > 3 {
			continue // a count that is too large has no result
		}
		for name, transfer := range map[string]func(Int) Int{
			"left":    func(x Int) Int { return x.Apply(op, promises, narrow, y) },
			"right":   func(x Int) Int { return y.Apply(op, promises, narrow, x) },
			"resize":  func(x Int) Int { return x.Resize(narrow, 3, false).Resize(3, narrow, promises == 0) },
			"compare": func(x Int) Int { return x.Compare(relation, narrow, y).Resize(1, narrow, false) },
			"refine":  func(x Int) Int { return x.Refine(relation, narrow, y) },
		} {
			less, more := transfer(x), transfer(wider)
			for n := range uint64(1 << narrow) {
				if less.has(n) && !more.has(n) {
					t.Fatalf("%s of %v, %v: %d is lost when %+v grows to %+v, with %+v", name, op, relation, n, x, wider, y)
				}
			}
		}
	}
}

func TestKnownBitsCoverEveryResult(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for range 2000 {
		a, b := drawInt(r).Truncate(narrow), drawInt(r).Truncate(narrow)
		for pair := range uint64(1 << (2 * narrow)) {
			x, y := pair>>narrow, pair&lowBits(narrow)
			if !a.Has(x) || !b.Has(y) {
				continue
			}
			sx, sy, count, divisor := signExtend(x, narrow), signExtend(y, narrow), y%narrow, max(y, 1)
			for op, result := range [...]uint64{
				Add: x + y, Sub: x - y, Mul: x * y, UDiv: x / divisor, URem: x % divisor,
				Shl: x << count, LShr: x >> count, AShr: uint64(sx >> count), And: x & y, Or: x | y, Xor: x ^ y,
			} {
				if !a.Apply(Op(op), narrow, b).Has(result & lowBits(narrow)) {
					t.Fatalf("operation %d of %+v and %+v misses that of %d and %d", op, a, b, x, y)
				}
			}
			for relation, holds := range [...]bool{x == y, x != y, x > y, x >= y, x < y, x <= y, sx > sy, sx >= sy, sx < sy, sx <= sy} {
				if !holds && a.Proves(Relation(relation), narrow, b) {
					t.Fatalf("relation %d of %+v and %+v fails for %d and %d", relation, a, b, x, y)
				}
			}
		}
	}
}
