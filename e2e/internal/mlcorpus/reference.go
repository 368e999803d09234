package mlcorpus

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

func (p parameter) element() element { return elements[strings.TrimPrefix(p.kind, "*")] }

// Compare compares every buffer of two runs. They may differ by the order of roundings.
func (w *Workload) Compare(got, want *Result) error {
	for i, p := range w.Signature {
		if a, b, e := got.args[i].Data, want.args[i].Data, p.element(); !bytes.Equal(a, b) {
			if err := near(e.numbers(a), e.numbers(b), e.tolerance); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	return nil
}

func near(got, want []float64, tolerance float64) error {
	var largest float64
	for _, x := range want {
		if !math.IsNaN(x - x) {
			largest = max(largest, math.Abs(x))
		}
	}
	for i, x := range want {
		if y := got[i]; x != y && !(math.Abs(x-y) <= tolerance*largest) && !(math.IsNaN(x) && math.IsNaN(y)) {
			return fmt.Errorf("element %d is %g, want %g; the largest is %g", i, y, x, largest)
		}
	}
	return nil
}

// references compute the start of each output in float64, by the kernel's name.
var references = map[string]func(*Workload) map[string][]float64{
	"gemm":          (*Workload).gemm,
	"gemm_mx":       (*Workload).scaledGEMM,
	"attention":     (*Workload).attention,
	"cast":          (*Workload).cast,
	"rmsnorm":       (*Workload).rmsNorm,
	"cross_entropy": (*Workload).crossEntropy,
}

// Verify holds a run to the reference results, if the kernel has any.
func (w *Workload) Verify(got *Result) error {
	reference := references[w.Kernel]
	if reference == nil {
		return nil
	}
	for name, want := range reference(w) {
		numbers, e := w.tensor(got.args, name)
		if err := near(numbers, want, e.tolerance); err != nil {
			return fmt.Errorf("%s is not the reference result: %w", name, err)
		}
	}
	return nil
}

func (w *Workload) tensor(args []device.Arg, name string) ([]float64, element) {
	i := slices.IndexFunc(w.Signature, func(p parameter) bool { return p.name == name })
	e := w.Signature[i].element()
	return e.numbers(args[i].Data), e
}

func (w *Workload) given(name string) []float64 {
	numbers, _ := w.tensor(w.input.Args, name)
	return numbers
}

// dot is the sum over i < n of a[i] * b[i*stride].
func dot(a, b []float64, n, stride int) (sum float64) {
	for i, x := range a[:n] {
		sum += x * b[i*stride]
	}
	return sum
}

func (w *Workload) gemm() map[string][]float64 {
	a, b, c := w.given("a"), w.given("b"), make([]float64, rows*rows)
	columnStride, stride := 1, rows
	if w.constant("NT") != 0 {
		columnStride, stride = depth, 1
	}
	for i := range c {
		c[i] = dot(a[i/rows*depth:], b[i%rows*columnStride:], depth, stride)
	}
	return map[string][]float64{"c": c}
}

// scaledGEMM gives the first tile. Each 32 elements have a power of two as their scale.
func (w *Workload) scaledGEMM() map[string][]float64 {
	scaled := func(name string) []float64 {
		data, scales, x := w.given(name), w.given("s"+name), make([]float64, rows*depth)
		for i := range x {
			if w.Constants["FORMAT"] == "e2m1" {
				bits := int(data[i/2]) >> (i % 2 * 4)
				x[i] = [...]float64{0, 0.5, 1, 1.5, 2, 3, 4, 6}[bits&7] * float64(1-bits>>3&1*2)
			} else {
				x[i] = elements["fp8e4nv"].decode(uint64(data[i]))
			}
			x[i] = math.Ldexp(x[i], int(scales[i/32])-127)
		}
		return x
	}
	a, b, c := scaled("a"), scaled("b"), make([]float64, w.constant("BM")*rows)
	copy(c, w.given("c"))
	for i := range c {
		if i%rows < w.constant("BN") {
			c[i] = dot(a[i/rows*depth:], b[i%rows*depth:], depth, 1)
		}
	}
	return map[string][]float64{"c": c}
}

func (w *Workload) attention() map[string][]float64 {
	q, k, v, d := w.given("q"), w.given("k"), w.given("v"), w.constant("D")
	var o, lse []float64
	for i := range rows {
		weights, total := make([]float64, rows), 0.0
		for j := range weights {
			if j <= i || w.constant("CAUSAL") == 0 {
				weights[j] = math.Exp2(scale * dot(q[i*d:], k[j*d:], d, 1))
			}
			total += weights[j]
		}
		for j := range d {
			o = append(o, dot(weights, v[j:], rows, d)/total)
		}
		lse = append(lse, math.Log2(total))
	}
	return map[string][]float64{"o": o, "lse": lse}
}

// cast has a reference only for widening, which is exact.
func (w *Workload) cast() map[string][]float64 {
	if w.Signature[0].element().size > 1 {
		return nil
	}
	y := w.given("x")[:w.constant("B")]
	for i := range y {
		y[i] *= scale * 16384
	}
	return map[string][]float64{"y": y}
}

func (w *Workload) rmsNorm() map[string][]float64 {
	x, y := w.given("x"), w.given("w")[:rows]
	rms := math.Sqrt(dot(x, x, rows, 1)/rows + 1e-6)
	for i := range y {
		y[i] *= x[i] / rms
	}
	return map[string][]float64{"y": y}
}

func (w *Workload) crossEntropy() map[string][]float64 {
	logits, total := w.given("x"), 0.0
	for _, x := range logits[:rows] {
		total += math.Exp(x)
	}
	return map[string][]float64{"loss": {math.Log(total) - logits[label]}}
}
