// Package openmp_test runs OpenMP's target regions, linked with clang 19's device runtime.
package openmp_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// compile returns the code object of a file in testdata, and the name of its one kernel.
func compile(t *testing.T, name, target string, asLibrary bool, flags ...string) (object []byte, kernel string) {
	root, err := tools.Debian("libomp-19-dev", "./usr/lib/llvm-19/lib/libomptarget-amdgpu-*")
	tools.Check(t, err)
	runtime, err := os.ReadFile(filepath.Join(root, "usr/lib/llvm-19/lib/libomptarget-amdgpu-"+target+".bc"))
	tools.Check(t, err)
	ir, err := tools.Run(nil, "clang-19", slices.Concat(flags, []string{"-fopenmp", "--offload-arch=" + target, "-nogpulib", "--offload-device-only",
		"-O2", "-emit-llvm", "-S", "testdata/" + name, "-o", "-"})...)
	tools.Check(t, err)
	inputs, opts := []toolchain.Input{{Name: name, Data: ir}, {Name: "runtime", Data: runtime}}, toolchain.Options{Check: true}
	if asLibrary {
		inputs, opts.Libs = inputs[:1], inputs[1:]
	}
	object, err = toolchain.Compile(inputs, opts)
	tools.Check(t, err)
	return object, string(regexp.MustCompile(`amdgpu_kernel void @(\w+)`).FindSubmatch(ir)[1])
}

func data[T any](kind device.ArgKind, values ...T) device.Arg {
	bytes, _ := binary.Append(nil, binary.LittleEndian, values)
	return device.Arg{Kind: kind, Data: bytes}
}

// run adds the first argument, the launch environment, which only reductions across teams read.
func run(t *testing.T, object []byte, kernel string, teams, threads int, args ...device.Arg) {
	program, err := device.Emulate(object)
	tools.Check(t, err)
	tools.Check(t, program.Run(&device.Launch{
		Kernel: kernel, Dims: 1, Global: [3]int{teams * threads, 1, 1}, Local: [3]int{threads, 1, 1},
		Args: append([]device.Arg{data(device.Buffer, make([]uint64, 4)...)}, args...),
	}))
}

func TestSaxpy(t *testing.T) {
	tools.Each(t, []string{"gfx1100", "gfx942"}, func(t *testing.T, target string) {
		for _, asLibrary := range []bool{true, false} {
			object, kernel := compile(t, "saxpy.c", target, asLibrary)
			var x, y, want []float32
			for i := range 300 {
				x, y, want = append(x, float32(i)), append(y, 1), append(want, float32(2*i+1))
			}
			out := data(device.Buffer, y...)
			run(t, object, kernel, 2, 64, data[uint64](device.Value, 300), out, data[float32](device.Value, 2, 0), data(device.Buffer, x...))
			tools.Check(t, device.SameBytes(out.Data, data(device.Buffer, want...).Data))
			checkEnvironment(t, object)
		}
	})
}

// checkEnvironment looks for the variables that the host's runtime fills in.
func checkEnvironment(t *testing.T, object []byte) {
	file, err := elf.NewFile(bytes.NewReader(object))
	tools.Check(t, err)
	symbols, err := file.DynamicSymbols()
	tools.Check(t, err)
	for _, name := range []string{"__omp_rtl_device_environment", "__omp_rtl_device_memory_pool", "__omp_rtl_device_memory_pool_tracker"} {
		if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF }) {
			t.Errorf("%s is not exported", name)
		}
	}
}

func TestSequentialPartsAndReduction(t *testing.T) {
	object, kernel := compile(t, "sum.c", "gfx1100", true)
	out := data[int32](device.Buffer, 0, 0)
	run(t, object, kernel, 1, 96, out)
	tools.Check(t, device.SameBytes(out.Data, data[int32](device.Buffer, 4950, 4957).Data))
	compile(t, "sum.c", "gfx1100", true, tools.Unoptimised...) // to run, it needs the host's memory pool
}
