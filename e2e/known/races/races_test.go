// Package races_test checks what race checking says of OpenCL kernels whose faults are
// known, in wavec's code and in llc's.
package races_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
)

// compile returns both compilers' code for a file.
func compile(t *testing.T, file, target string, more ...string) map[string]*device.Emulated {
	t.Helper()
	source, err := os.ReadFile("testdata/" + file)
	tools.Check(t, err)
	programs := map[string]*device.Emulated{}
	for name, code := range codeObjects(t, source, target, more...) {
		programs[name] = checked(t, code)
	}
	return programs
}

func checked(t *testing.T, code []byte) *device.Emulated {
	t.Helper()
	program, err := device.Emulate(code)
	tools.Check(t, err)
	program.Races = true
	return program
}

func codeObjects(t *testing.T, source []byte, target string, more ...string) map[string][]byte {
	t.Helper()
	flags, err := tools.ClangFlags(target)
	tools.Check(t, err)
	path, err := tools.Bitcode(source, slices.Concat([]string{"-xcl", "-cl-std=CL2.0", "-O2", "-g", "-cl-kernel-arg-info"}, flags, more)...)
	tools.Check(t, err)
	ir, err := os.ReadFile(path)
	tools.Check(t, err)
	ours, err := compiler.O2.Compile(ir, target)
	tools.Check(t, err)
	theirs, err := tools.LLVMCodeObject(ir, target)
	tools.Check(t, err)
	return map[string][]byte{"wavec": ours, "llc": theirs}
}

func buffer() device.Arg { return device.BufferOf(make([]int32, 1024)...) }

func TestWrongKernels(t *testing.T) {
	floats := func() device.Arg { return device.BufferOf(slices.Repeat([]float32{1, 2, 3}, 342)...) }
	tools.Each(t, tools.Generations, func(t *testing.T, target string) {
		for name, program := range compile(t, "wrong.cl", target) {
			for _, c := range []struct {
				launch *device.Launch
				cause  error
				want   string
			}{
				{device.Linear("no_barrier", 1, 128, buffer()), emulator.ErrRace, `read at .*LDS\n.*: ds_.*\n  at .*:5:.*\nno barrier .* write .*\n.*: ds_.*\n  at .*:4:`},
				{device.Linear("lost_update", 1000, 64, buffer()), emulator.ErrRace, `offset 0 of argument 0 "sum"\n  workgroup \(1,0,0\)(.*\n)*.*another workgroup:\n  workgroup \(0,0,0\)`},
				{device.Linear("uninit", 1, 64, buffer(), device.ValueOf(int32(40))), emulator.ErrUninitialised, `reaches a store to global memory\n.*work-item \(40,0,0\)(.*\n)*.* 160 of .*LDS`},
				{device.Linear("divergent_barrier", 1, 64, buffer()), emulator.ErrDivergentBarrier, `work-item \(16,0,0\) does not reach it.*\n.*\n  at .*:18:17`},
				{
					&device.Launch{Kernel: "matmul", Dims: 2, Global: [3]int{32, 32, 1}, Local: [3]int{16, 16, 1}, Args: []device.Arg{floats(), floats(), floats(), device.ValueOf(int32(32))}},
					emulator.ErrRace, `(?s)LDS.*:27:.*no barrier orders.*:25:|LDS.*:25:.*no barrier orders.*:27:`,
				},
				{device.Linear("one_byte", 1, 128, buffer()), emulator.ErrRace, `write at offset 63 of argument 0 "out"\n.*work-item \(64,0,0\)(.*\n)*.*work-item \(63,0,0\)`},
				{device.Linear("late_read", 1, 128, buffer()), emulator.ErrRace, `LDS`},
				{device.Linear("early_count", 1, 128, buffer()), emulator.ErrRace, `LDS`},
				{device.Linear("wave_returns", 1, 128, buffer()), emulator.ErrDivergentBarrier, `work-item \(64,0,0\) does not reach it`},
				{device.Linear("uninit_index", 1, 64, buffer(), device.ValueOf(int32(15))), emulator.ErrUninitialised, `reaches an address(.*\n)*.*of private memory`},
				{device.Linear("uninit_branch", 1, 64, buffer(), device.ValueOf(int32(40))), emulator.ErrUninitialised, `reaches a branch`},
				{device.Linear("counter", 2, 1, buffer()), emulator.ErrRace, `read at offset 0 of argument 0 "out"(.*\n)*.*write by another workgroup`},
				{device.Linear("variable", 4, 64, buffer()), emulator.ErrRace, `offset 0 of variable "shared_total"`},
				{device.Linear("two_barriers", 1, 128, buffer()), emulator.ErrDivergentBarrier, `different barriers.*\n.*\(64,0,0\).*\n  at .*:82:.*\nthe other barrier:\n.*\n  at .*:78:`},
				{device.Linear("replaced", 2, 1, buffer()), emulator.ErrRace, `write at offset 0 (.*\n)*.*write by another workgroup`},
				{device.Linear("narrow_count", 1, 128, buffer()), emulator.ErrRace, `write at offset 0 (.*\n)*.*read by another wave`},
				{device.Linear("used_field", 1, 128, buffer()), emulator.ErrRace, `write at offset 8 `},
				{device.Linear("uninit_field", 1, 64, buffer()), emulator.ErrUninitialised, `reaches a store`},
				{device.Linear("uninit_tail", 1, 64, buffer()), emulator.ErrUninitialised, `reaches a store.*\n.*work-item \(63,0,0\)`},
			} {
				if err := program.Run(c.launch); !errors.Is(err, c.cause) || !regexp.MustCompile(c.want).MatchString(err.Error()) {
					t.Errorf("%s's %s: got %v\nwant %v: %s", name, c.launch.Kernel, err, c.cause, c.want)
				}
			}
		}
	})
}

func TestOrderedKernels(t *testing.T) { checkRightKernels(t, "ordering.cl", 4) }

func TestInstructionsThatAreWiderThanTheSource(t *testing.T) { checkRightKernels(t, "wider.cl", 1) }

// checkRightKernels runs each kernel of a file in so many workgroups, and wants no report.
func checkRightKernels(t *testing.T, file string, groups int) {
	t.Helper()
	tools.Each(t, tools.Generations, func(t *testing.T, target string) {
		for name, program := range compile(t, file, target) {
			for _, k := range program.Object.Kernels {
				if err := program.Run(device.Linear(k.Name, groups, 128, buffer())); err != nil {
					t.Errorf("%s's code: %v", name, err)
				}
			}
		}
	})
}

// llc writes DWARF 5, in which the main file's name may be absolute or relative to the compilation's folder.
func TestSourcePaths(t *testing.T) {
	const relative = "testdata/path.cl"
	absolute, err := filepath.Abs(relative)
	tools.Check(t, err)
	flags, err := tools.ClangFlags(tools.Primary)
	tools.Check(t, err)
	for path, want := range map[string]string{absolute: absolute, relative: "/elsewhere/" + relative} {
		ir, err := tools.Run(nil, tools.Clang, slices.Concat(flags, []string{"-gdwarf-5", "-fdebug-compilation-dir=/elsewhere", "-O2", "-emit-llvm", "-c", path, "-o", "-"})...)
		tools.Check(t, err)
		code, err := tools.LLVMCodeObject(ir, tools.Primary)
		tools.Check(t, err)
		if err := checked(t, code).Run(device.Linear("k", 2, 1, buffer())); !strings.Contains(fmt.Sprint(err), "at "+want+":1:") {
			t.Errorf("got %v, want a race in %s", err, want)
		}
	}
}

func TestOrderingThatIsTooWeak(t *testing.T) {
	tools.Each(t, tools.Generations, func(t *testing.T, target string) {
		for flag, kernels := range map[string][]string{
			"-DRELEASE=memory_order_relaxed":  {"last_one", "lock"},
			"-DACQUIRE=memory_order_relaxed":  {"message", "last_one", "reset", "all_fence", "lock"},
			"-DSCOPE=memory_scope_work_group": {"message", "last_one", "reset", "all_fence", "lock"},
		} {
			for name, program := range compile(t, "ordering.cl", target, flag) {
				for _, kernel := range kernels {
					if err := program.Run(device.Linear(kernel, 4, 128, buffer())); !errors.Is(err, emulator.ErrRace) {
						t.Errorf("%s's %s with %s: got %v, want a race", name, kernel, flag, err)
					}
				}
			}
		}
	})
}

// wavec's code says which loads and stores are atomic or volatile, and where the variables in LDS are.
func TestWhatOnlyWavecRecords(t *testing.T) {
	tools.Each(t, tools.Generations, func(t *testing.T, target string) {
		program := compile(t, "relaxed.cl", target)["wavec"]
		if err := program.Run(device.Linear("relaxed", 4, 128, buffer())); err != nil {
			t.Error(err)
		}
		const want = `offset 8 of variable "named.second", in LDS`
		if err := program.Run(device.Linear("named", 1, 128, buffer())); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want a race at %s", err, want)
		}
		program = compile(t, "marked.cl", target)["wavec"]
		for _, k := range program.Object.Kernels {
			if err := program.Run(device.Linear(k.Name, 4, 128, buffer())); !errors.Is(err, emulator.ErrRace) {
				t.Errorf("%s: got %v, want a race", k.Name, err)
			}
		}
	})
}
