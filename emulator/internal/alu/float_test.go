package alu

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
)

// edgeFloat returns the bits of a random number, often at an edge of the format.
func edgeFloat(r *rand.Rand, f *Format) uint64 {
	top := f.Infinity() >> f.Fraction
	exp := [...]uint64{0, r.Uint64N(top), r.Uint64N(top), r.Uint64N(4), top - r.Uint64N(4), top/2 + r.Uint64N(4)}[r.IntN(6)]
	ones := uint64(1)<<f.Fraction - 1
	fraction := [...]uint64{0, ones, r.Uint64() & ones, r.Uint64() & ones, r.Uint64() & ones >> r.UintN(uint(f.Fraction))}[r.IntN(5)]
	return r.Uint64N(2)*f.SignBit() | exp<<f.Fraction | fraction
}

func TestHalfConversions(t *testing.T) {
	for v := range uint64(1 << 16) {
		x, want := Half.Widen(v), float64(float16.Frombits(uint16(v)).Float32())
		if x != want && x == x || Half.Narrow(x) != v {
			t.Fatalf("%#x widens to %v, want %v, and narrows to %#x", v, x, want, Half.Narrow(x))
		}
	}
}

// nearestFloat rounds by searching the format's ordered bit patterns, which shares nothing with narrow.
func nearestFloat(f *Format, x *big.Rat) uint64 {
	value := func(v uint64) *big.Rat {
		if v == f.Infinity() {
			return new(big.Rat).SetInt(new(big.Int).Lsh(big.NewInt(1), uint(2-f.minExp)))
		}
		return new(big.Rat).SetFloat64(f.Widen(v))
	}
	size := new(big.Rat).Abs(x)
	var under uint64
	for step := f.SignBit() >> 1; step > 0; step >>= 1 {
		if v := under + step; v < f.Infinity() && value(v).Cmp(size) <= 0 {
			under = v
		}
	}
	side := new(big.Rat).Sub(size, value(under)).Cmp(new(big.Rat).Sub(value(under+1), size))
	up := [...]bool{side > 0 || side == 0 && under&1 == 1, x.Sign() > 0, x.Sign() < 0, false}[f.Round]
	return under + uint64(bit(up && value(under).Cmp(size) != 0)) | uint64(bit(x.Sign() < 0))*f.SignBit()
}

func TestFMAIsCorrectlyRounded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, f := range []Format{Half, Single, Double} {
		for i := range 3000 {
			f.Round = uint8(i % 4)
			a, b, c := f.Widen(edgeFloat(r, &f)), f.Widen(edgeFloat(r, &f)), f.Widen(edgeFloat(r, &f))
			if i%3 == 0 {
				c = -f.Rounded(a * b)
			}
			if !isFinite(a) || !isFinite(b) || !isFinite(c) {
				continue
			}
			exact := new(big.Rat).SetFloat64(a)
			exact.Mul(exact, new(big.Rat).SetFloat64(b)).Add(exact, new(big.Rat).SetFloat64(c))
			if got, want := f.Narrow(f.FMA(a, b, c)), nearestFloat(&f, exact); exact.Sign() != 0 && got != want {
				t.Fatalf("f%d, mode %d: fma(%x, %x, %x) = %#x, want %#x", f.Bits, f.Round, a, b, c, got, want)
			}
		}
	}
}

func TestTrigPreop(t *testing.T) {
	if got, want := fmt.Sprintf("%x", twoOverPi()), "145f306dc9c882a53f84eafa3ea69bb81"; got[:len(want)] != want {
		t.Errorf("2/π starts with %s, want %s", got[:len(want)], want)
	}
	// The segments reduce a huge angle as the math package does.
	for _, x := range []float64{3, 1e22, 0x1.23456789abcdep500, 1e300} {
		quarters := new(big.Float).SetPrec(400)
		for segment := range 3 {
			quarters.Add(quarters, big.NewFloat(trigPreop(&Double, x, float64(segment), 0)))
		}
		quarters.Mul(quarters, big.NewFloat(choose(Double.exponent(x) >= 1968, x*0x1p-128, x)))
		turns := quarters.SetMantExp(quarters, -2)
		whole, _ := turns.Int(nil)
		angle, _ := turns.Sub(turns, new(big.Float).SetInt(whole)).Float64()
		if got, want := sinTurns(angle), math.Sin(x); math.Abs(got-want) > 1e-14 {
			t.Errorf("sin(%g) = %v, want %v", x, got, want)
		}
	}
}
