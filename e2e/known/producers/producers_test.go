// Package producers_test runs what Triton, Zig, Rust and MLIR emit, against
// results computed in Go.
package producers_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var modules = flag.String("modules", "testdata/fixtures", "a `folder` that testdata/generate.sh has filled")

// A subject is a module, compiled.
type subject struct {
	*testing.T
	*device.Emulated
	ir []byte
}

// checks is keyed by how a module's file name starts. The name ends in the processor.
var checks = map[string]func(subject){
	"triton.vadd.": tritonAdd, "triton.softmax.": tritonSoftmax, "triton.atomic.": tritonAtomic,
	"triton.matmul.": tritonMatmul(half), "triton.matmulbf16.": tritonMatmul(bfloat),
	"zig.": zig, "rust.": rust, "mlir.": mlir,
}

func TestProducers(t *testing.T) {
	for prefix, check := range checks {
		paths, err := filepath.Glob(filepath.Join(*modules, prefix+"*"))
		if err != nil || len(paths) == 0 {
			t.Fatalf("%s has no module %s*", *modules, prefix)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				testModule(t, path, check)
			})
		}
	}
}

func testModule(t *testing.T, path string, check func(subject)) {
	ir, err := os.ReadFile(path)
	tools.Check(t, err)
	words := strings.Split(filepath.Base(path), ".")
	for _, mode := range []compiler.Mode{compiler.O0, compiler.O2} {
		t.Run(mode.Name, func(t *testing.T) {
			mode.Options.FuseMultiplyAdd = words[0] == "triton"
			if words[0] == "mlir" {
				mode.Options.DeviceLibs, err = tools.DeviceLibs()
				tools.Check(t, err)
			}
			program, err := mode.Emulate(ir, words[len(words)-2])
			tools.Check(t, err)
			check(subject{t, program, ir})
		})
	}
}

func (s subject) run(launch *device.Launch) []device.Arg {
	s.Helper()
	tools.Check(s.T, s.Emulated.Run(launch))
	return launch.Args
}

func (s subject) expect(what string, got, want device.Arg) {
	s.Helper()
	if err := device.SameBytes(got.Data, want.Data); err != nil {
		s.Errorf("%s: %v", what, err)
	}
}

func (s subject) expectNear(what string, got device.Arg, want ...float64) {
	s.Helper()
	for i, x := range device.Items[float32](got) {
		if !(math.Abs(float64(x)-want[i]) <= 1e-5*math.Abs(want[i])) {
			s.Errorf("%s: element %d is %g, want %g", what, i, x, want[i])
			return
		}
	}
}

// numbers returns n small integers, so that sums of them are exact in any order.
func numbers(n int, seed uint64, least, most int) []float32 {
	r, list := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range list {
		list[i] = float32(least + r.IntN(most-least+1))
	}
	return list
}

// addition returns two vectors, room for their sum, and the sum.
func addition(n int) (x, y, room, sum device.Arg) {
	xs, ys, sums := numbers(n, 1, -99, 99), numbers(n, 2, -99, 99), make([]float32, n)
	room = device.BufferOf(sums...)
	for i := range sums {
		sums[i] = xs[i] + ys[i]
	}
	return device.BufferOf(xs...), device.BufferOf(ys...), room, device.BufferOf(sums...)
}
