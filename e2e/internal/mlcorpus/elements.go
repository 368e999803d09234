package mlcorpus

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/x448/float16"
)

// An element is one of Triton's scalar types.
type element struct {
	size   int
	encode func(float64) uint64 // not for 8-bit floats
	decode func(uint64) float64
	draw   func(*rand.Rand) uint64
	// tolerance bounds the difference between two right results, over the largest of the tensor.
	tolerance float64
}

var elements = map[string]element{
	"i8":  integer(1, true),
	"u8":  integer(1, false),
	"i32": integer(4, true),
	"i64": integer(8, true),
	"fp16": float(2, 0x1p-9,
		func(x float64) uint64 { return uint64(float16.Fromfloat32(float32(x))) },
		func(bits uint64) float64 { return float64(float16.Float16(bits).Float32()) }),
	"bf16": float(2, 0x1p-7,
		func(x float64) uint64 { return uint64(math.Float32bits(float32(x)) >> 16) },
		func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits << 16))) }),
	"fp32": float(4, 0x1p-10,
		func(x float64) uint64 { return uint64(math.Float32bits(float32(x))) },
		func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }),
	"fp8e4nv": e4m3(7),
	"fp8e4b8": e4m3(8),
}

func integer(size int, signed bool) element {
	return element{
		size:   size,
		encode: func(x float64) uint64 { return uint64(int64(x)) },
		decode: func(bits uint64) float64 {
			if spare := 64 - 8*size; signed {
				return float64(int64(bits<<spare) >> spare)
			}
			return float64(bits)
		},
		draw: func(r *rand.Rand) uint64 { return r.Uint64N(100) },
	}
}

func float(size int, tolerance float64, encode func(float64) uint64, decode func(uint64) float64) element {
	return element{size, encode, decode, func(r *rand.Rand) uint64 { return encode(r.Float64() - 0.5) }, tolerance}
}

// e4m3 reads the patterns that are NaN as numbers, which tells them from all others too.
func e4m3(bias int) element {
	return element{
		size: 1,
		decode: func(bits uint64) float64 {
			sign, exponent, fraction := 1-2*float64(bits>>7), int(bits>>3&15), float64(bits&7)/8
			if exponent == 0 {
				return sign * math.Ldexp(fraction, 1-bias)
			}
			return sign * math.Ldexp(1+fraction, exponent-bias)
		},
		draw: func(r *rand.Rand) uint64 { return 0x20 + r.Uint64N(0x20) | r.Uint64N(2)<<7 },
	}
}

func (e element) appendBits(data []byte, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+e.size]
}

func (e element) append(data []byte, x float64) []byte { return e.appendBits(data, e.encode(x)) }

func (e element) random(r *rand.Rand, n int) []byte {
	data := make([]byte, 0, n*e.size+8)
	for range n {
		data = e.appendBits(data, e.draw(r))
	}
	return data
}

func (e element) numbers(data []byte) []float64 {
	all := make([]float64, len(data)/e.size)
	for i := range all {
		var word [8]byte
		copy(word[:], data[i*e.size:][:e.size])
		all[i] = e.decode(binary.LittleEndian.Uint64(word[:]))
	}
	return all
}
