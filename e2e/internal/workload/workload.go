// Package workload gives kernels of the corpus generated input that reaches
// their main loops, and compares what two compilers' code makes of it.
package workload

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/emulator"
)

// A Workload is a launch of one kernel of a module of the corpus.
type Workload struct {
	Module, Kernel string
	global, local  []int
	args           []arg
}

// An arg makes an argument and says how to compare it after a run.
type arg struct {
	kind  device.ArgKind
	data  func(*rand.Rand) []byte
	same  func(got, want []byte) error // nil for bit by bit
	image emulator.Image
	want  []byte // the right result, where it is known
}

// All returns the workloads that need no images.
func All() []Workload { return slices.Concat(silx(), pyFAI(), hashcat(), hip()) }

// Of returns the workloads of one module.
func Of(module string) []Workload {
	return slices.DeleteFunc(append(All(), Darktable()...), func(w Workload) bool { return w.Module != module })
}

// Run runs the workload on fresh input and returns the launch, which holds the
// results.
func (w *Workload) Run(program device.Program) (*device.Launch, error) {
	launch := w.Input()
	if err := program.Run(launch); err != nil {
		return nil, err
	}
	for i, a := range w.args {
		if a.want != nil {
			if err := device.SameBytes(launch.Args[i].Data, a.want); err != nil {
				return nil, fmt.Errorf("argument %d: %w", i, err)
			}
		}
	}
	if slices.EqualFunc(launch.Args, w.Input().Args, func(a, b device.Arg) bool { return bytes.Equal(a.Data, b.Data) }) {
		return nil, fmt.Errorf("%s changes no buffer", w.Kernel)
	}
	return launch, nil
}

// Input returns the launch with fresh input.
func (w *Workload) Input() *device.Launch {
	launch := &device.Launch{Kernel: w.Kernel, Dims: len(w.global), Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1}}
	copy(launch.Global[:], w.global)
	copy(launch.Local[:], w.local)
	for i, a := range w.args {
		launch.Args = append(launch.Args, device.Arg{Kind: a.kind, Image: a.image, Data: a.data(rand.New(rand.NewPCG(1, uint64(i))))})
	}
	return launch
}

// Compare compares the results of two runs.
func (w *Workload) Compare(got, want *device.Launch) error {
	for i, a := range w.args {
		same := a.same
		if same == nil {
			same = device.SameBytes
		}
		if err := same(got.Args[i].Data, want.Args[i].Data); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	return nil
}

func encode(data any) []byte {
	encoded, err := binary.Append(nil, binary.LittleEndian, data)
	if err != nil {
		panic(err) // the tables pass only types of fixed size
	}
	return encoded
}

func decode[T any](data []byte) []T {
	var zero T
	items := make([]T, len(data)/binary.Size(zero))
	if _, err := binary.Decode(data, binary.LittleEndian, items); err != nil {
		panic(err)
	}
	return items
}

func constant(kind device.ArgKind, data any) arg {
	return arg{kind: kind, data: func(*rand.Rand) []byte { return encode(data) }}
}

func i8(n int8) arg         { return constant(device.Value, n) }
func i32(n ...int32) arg    { return constant(device.Value, n) }
func u64(n uint64) arg      { return constant(device.Value, n) }
func f32(x float32) arg     { return constant(device.Value, x) }
func f64(x float64) arg     { return constant(device.Value, x) }
func local(size int) arg    { return constant(device.Unbacked, make([]byte, size)) }
func buffer(data any) arg   { return constant(device.Buffer, data) }
func zeros(words int) arg   { return buffer(make([]uint32, words)) }
func size(n ...int) []int   { return n }
func args(all ...arg) []arg { return all }

func generated[T any](n int, element func(r *rand.Rand, i int) T) arg {
	return arg{kind: device.Buffer, data: func(r *rand.Rand) []byte {
		items := make([]T, n)
		for i := range items {
			items[i] = element(r, i)
		}
		return encode(items)
	}}
}

// floats lie between 1 and 100.
func floats(n int) arg {
	return generated(n, func(r *rand.Rand, _ int) float32 { return 1 + 99*r.Float32() })
}

func words(n int) arg { return generated(n, func(r *rand.Rand, _ int) uint32 { return r.Uint32() }) }

func indices(n int, below int32) arg {
	return generated(n, func(r *rand.Rand, _ int) int32 { return r.Int32N(below) })
}

// rowStarts are those of a sparse matrix whose rows have about that length.
func rowStarts(rows, length int) arg {
	return generated(rows+1, func(r *rand.Rand, i int) int32 { return int32(i*length + r.IntN(length/2)) })
}

// approximate is an output of n floats that come from operations which the IR
// does not ask to be correctly rounded.
func approximate[T float32 | float64](n int) arg {
	out := buffer(make([]T, n))
	out.same = func(got, want []byte) error {
		tolerance := map[int]float64{4: 1e-5, 8: 1e-13}[binary.Size(T(0))]
		wanted := decode[T](want)
		for i, x := range decode[T](got) {
			a, b := float64(x), float64(wanted[i])
			if a != b && !(math.Abs(a-b) <= tolerance*max(math.Abs(b), 1)) && !(math.IsNaN(a) && math.IsNaN(b)) {
				return fmt.Errorf("element %d is %g, want %g", i, a, b)
			}
		}
		return nil
	}
	return out
}

// unordered is an output of n words, to which work-items append in any order.
func unordered(n int) arg {
	out := zeros(n)
	out.same = func(got, want []byte) error {
		sorted := func(data []byte) []byte { return encode(slices.Sorted(slices.Values(decode[uint32](data)))) }
		return device.SameBytes(sorted(got), sorted(want))
	}
	return out
}

// known is a zeroed output that must come to hold want.
func known(want ...uint32) arg {
	out := zeros(len(want))
	out.want = encode(want)
	return out
}
