package producers_test

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// Sizes are multiples of 16, as the "jit" modules are promised, and end inside a block.

// header reads the line that the generator puts first.
func (s subject) header() (lds uint32, tile int) {
	_, err := fmt.Sscanf(string(s.ir), "; dynamic LDS %d, tile %d", &lds, &tile)
	tools.Check(s.T, err)
	return lds, tile
}

// launch runs four waves for each program, and adds Triton's two scratch pointers.
func (s subject) launch(kernel string, x, y int, args ...device.Arg) {
	s.Helper()
	s.DynamicLDS, _ = s.header()
	null := device.Arg{Kind: device.Unbacked}
	l := device.Linear(kernel, x, 4*s.Object.Kernel(kernel).WavefrontSize, append(args, null, null)...)
	l.Dims, l.Global[1] = 2, y
	s.run(l)
}

func i32(n int) device.Arg { return device.ValueOf(int32(n)) }

func tritonAdd(s subject) {
	const n = 1200
	x, y, got, want := addition(n)
	s.launch("vadd", 2, 1, x, y, got, i32(n))
	s.expect("sums", got, want)
}

func tritonSoftmax(s subject) {
	const rows, stride, n = 3, 800, 784
	x, want := numbers(rows*stride, 1, -20, 20), make([]float64, rows*stride)
	for i := range x {
		x[i] /= 4
	}
	for start := 0; start < len(x); start += stride {
		sum := 0.0
		for _, v := range x[start:][:n] {
			sum += math.Exp(float64(v))
		}
		for i, v := range x[start:][:n] {
			want[start+i] = math.Exp(float64(v)) / sum
		}
	}
	got := device.BufferOf(make([]float32, len(x))...)
	s.launch("softmax", rows, 1, got, device.BufferOf(x...), i32(stride), i32(n))
	s.expectNear("softmax", got, want...)
}

func tritonAtomic(s subject) {
	const block, n = 256, 400
	x, want := numbers(n, 1, 0, 99), 0.0
	for i, v := range x {
		want += math.Sqrt(float64(v)) * float64(block-i%block) // it is in that many prefix sums
	}
	got := device.BufferOf[float32](0)
	s.launch("atomic", 2, 1, device.BufferOf(x...), got, i32(n))
	s.expectNear("the sum of prefix sums", got, want)
}

func half(x float32) uint16 { return float16.Fromfloat32(x).Bits() }

func bfloat(x float32) uint16 {
	bits := math.Float32bits(x)
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}

func tritonMatmul(narrow func(float32) uint16) func(subject) {
	buffer := func(wide []float32) device.Arg {
		items := make([]uint16, len(wide))
		for i, x := range wide {
			items[i] = narrow(x)
		}
		return device.BufferOf(items...)
	}
	return func(s subject) {
		_, tile := s.header()
		// The kernel masks its loads only along k, so the inputs have room for whole tiles.
		m, n, k := 2*tile-16, 2*tile-16, 80
		a, b, c := numbers(2*tile*k, 1, -30, 30), numbers(k*n+tile, 2, -30, 30), make([]float32, m*n)
		got := buffer(c)
		for i := range c {
			for j := range k {
				c[i] += a[i/n*k+j] * b[j*n+i%n]
			}
		}
		s.launch("matmul", 2, 2, buffer(a), buffer(b), got, i32(m), i32(n), i32(k))
		s.expect("the product", got, buffer(c))
	}
}
