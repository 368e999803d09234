package producers_test

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

func zig(s subject) {
	x, y, got, want := addition(100)
	s.run(device.Linear("vadd", 2, 64, x, y, got, i32(100)))
	s.expect("vadd", got, want)

	items, sum := numbers(128, 1, -99, 99), float32(0)
	for _, v := range items {
		sum += v
	}
	s.expect("reduce", s.run(device.Linear("reduce", 2, 64, device.BufferOf(items...), device.BufferOf[float32](0)))[1], device.BufferOf(sum))

	// Neighbouring work-items of idioms would race, so each launch has one.
	for _, first := range []uint32{0, 996, 997, 998, 999, 5, 130, 1001} {
		p, w := []uint32{first, 7, 900, 3}, []uint64{0xfedcba9876543210, 0xf123456789abcdef}
		args := s.run(device.Linear("idioms", 1, 1, device.BufferOf(p...), device.BufferOf(w...)))
		zigIdioms(p, w)
		s.expect(fmt.Sprint("idioms of ", first), args[0], device.BufferOf(p...))
		s.expect(fmt.Sprint("the wide product for ", first), args[1], device.BufferOf(w...))
	}
}

func zigIdioms(p []uint32, w []uint64) {
	x := p[0]
	red := x & 0x7f
	green := min(x>>7&0x7ff+red, 0x7ff)
	if x > 1000 || x%4 == 3 {
		return
	}
	p[0] = [...]uint32{x + (red | green<<7), uint32(uint16(x * green)), uint32(bits.OnesCount32(green))}[x%4]
	w[0], _ = bits.Mul64(w[0], w[1])
	p[1] = slices.Max(p)
}

func rust(s subject) {
	x, y, got, want := addition(128)
	s.run(device.Linear("vadd", 2, 64, x, y, got, device.ValueOf(uint64(128))))
	s.expect("vadd", got, want)

	type params struct {
		Scale float32
		N     uint32
		Seed  uint64
	}
	items := numbers(200, 1, -30, 99)
	for _, seed := range []uint64{0xf123456789abcdef, 1 << 40, 0x3456789ab} {
		p, results := params{1 << 30, uint32(len(items)), seed}, make([]uint64, 64)
		args := s.run(device.Linear("idioms", 1, 64, device.BufferOf(items...), device.BufferOf(results...), device.BufferOf[uint32](5), device.BufferOf(p)))
		for i := range results {
			sum := float32(0)
			for j := i; j < len(items); j += 64 {
				sum += items[j] * p.Scale
			}
			results[i] = rustIdioms(uint64(max(sum, 0)), seed)
		}
		s.expect(fmt.Sprintf("idioms of %#x", seed), args[1], device.BufferOf(results...))
		s.expect("the count", args[2], device.BufferOf[uint32](5+64))
	}
}

func rustIdioms(sum, seed uint64) uint64 {
	h, _ := bits.Mul64(seed, sum)
	overflow, product := bits.Mul64(h, seed)
	if overflow != 0 {
		product = 0
	}
	r, carry := bits.Add64(bits.RotateLeft64(product, 7), h, 0)
	if carry != 0 {
		r = math.MaxUint64
	}
	return r ^ uint64(cmp.Compare(r, h))
}

// memref returns the five arguments that a memref of one dimension becomes.
func memref(data device.Arg, length int64) []device.Arg {
	return []device.Arg{{Kind: device.Unbacked}, data, device.ValueOf[int64](0), device.ValueOf(length), device.ValueOf[int64](1)}
}

func mlir(s subject) {
	x, y, got, want := addition(100)
	s.run(device.Linear("vadd", 2, 64, slices.Concat(memref(x, 100), memref(y, 100), memref(got, 100))...))
	s.expect("vadd", got, want)

	narrow, sum := make([]uint16, 64), 0.0
	for i := range narrow {
		if narrow[i] = bfloat(float32(i) / 8); i < 8 {
			sum += math.Tanh(float64(i) / 8)
		}
	}
	got = device.BufferOf[float32](0)
	s.run(device.Linear("reduce", 1, 64, slices.Concat(memref(device.BufferOf(narrow...), 64), memref(got, 1))...))
	s.expectNear("reduce", got, 64*sum)

	items := numbers(256, 1, -99, 99)
	got = device.BufferOf(items...)
	for i := range items {
		items[i] *= items[i]
	}
	s.run(device.Linear("buffer", 1, 256, memref(got, 256)...))
	s.expect("buffer", got, device.BufferOf(items...))
}
