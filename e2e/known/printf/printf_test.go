// Package printf_test runs OpenCL's and HIP's printf, as wavec and llc compile it.
package printf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var targets = []string{"gfx1100", "gfx1030", "gfx90a", "gfx942", "gfx1200"}

var unoptimised = []string{"-Xclang", "-disable-llvm-passes"}

// eachProgram runs test on the code that each compiler makes of a source file.
func eachProgram(t *testing.T, file string, flags func(target, libraries string) []string, test func(*testing.T, *device.Emulated)) {
	source, err := os.ReadFile(filepath.Join("testdata", file))
	tools.Check(t, err)
	libraries, err := tools.DeviceLibs()
	tools.Check(t, err)
	for i, target := range tools.Sample(targets, 3) {
		path, err := tools.Bitcode(source, append(flags(target, libraries), "-O2", "-w")...)
		tools.Check(t, err)
		bitcode, err := os.ReadFile(path)
		tools.Check(t, err)
		for _, mode := range compiler.Modes {
			t.Run(target+"/"+mode.Name, func(t *testing.T) {
				if i%2 == 1 || file == "hip.hip" { // or else wavec supplies the allocator
					mode.Options.DeviceLibs = libraries
				}
				program, err := mode.Emulate(bitcode, target)
				tools.Check(t, err)
				test(t, program)
				checkLanes(t, program)
			})
		}
		if i == 0 {
			t.Run(target+"/llc", func(t *testing.T) { test(t, fromLLVM(t, bitcode, target, libraries)) })
		}
	}
}

func fromLLVM(t *testing.T, bitcode []byte, target, libraries string) *device.Emulated {
	optimised, err := tools.RunCached(bitcode, tools.Opt, "-O2", "-o", "-")
	tools.Check(t, err)
	args := []string{optimised, "--only-needed", "-o", "-"}
	for _, name := range []string{"ockl", "oclc_abi_version_600", "oclc_wavefrontsize64_off", "oclc_isa_version_" + target[3:]} {
		args = append(args, filepath.Join(libraries, name+".bc"))
	}
	path, err := tools.RunCached(nil, "llvm-link-22", args...)
	tools.Check(t, err)
	linked, err := os.ReadFile(path)
	tools.Check(t, err)
	object, err := tools.LLVMCodeObject(linked, target)
	tools.Check(t, err)
	program, err := device.Emulate(object)
	tools.Check(t, err)
	return program
}

// checkLanes prints from many waves at once, in no particular order.
func checkLanes(t *testing.T, program *device.Emulated) {
	tools.Check(t, program.Run(device.Linear("lanes", 3, 128, device.BufferOf[int32](0))))
	var want []string
	for i := 0; i < 3*128; i += 3 {
		want = append(want, fmt.Sprintf("lane %d\n", i))
	}
	if slices.Sort(want); !slices.Equal(slices.Sorted(strings.Lines(program.Output.String())), want) {
		t.Errorf("the lanes print:\n%s", &program.Output)
	}
}

func checkFormats(t *testing.T, program *device.Emulated, want string, result int, more ...device.Arg) {
	p := device.BufferOf[int32]('A', 99)
	args := append([]device.Arg{p, device.ValueOf[float32](1.5), device.ValueOf[int64](1 << 40)}, more...)
	tools.Check(t, program.Run(device.Linear("formats", 1, 1, args...)))
	if got := program.Output.String(); got != want {
		t.Errorf("printed %q, want %q", got, want)
	}
	if got := int(device.Items[int32](p)[1]); got != result {
		t.Errorf("printf returns %d, want %d", got, result)
	}
}

func TestOpenCL(t *testing.T) {
	const want = "65 three  1.50 1.5,1,2,3 1,-2,3 200,7 A -65 10000000000 1.099512e+12\na:b\t\"c\" 100%\n"
	for name, more := range map[string][]string{"lowered by clang": nil, "plain calls": unoptimised} {
		t.Run(name, func(t *testing.T) {
			flags := func(target, libraries string) []string {
				return append([]string{"-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=" + target, "--rocm-device-lib-path=" + libraries}, more...)
			}
			eachProgram(t, "opencl.cl", flags, func(t *testing.T, program *device.Emulated) { checkFormats(t, program, want, 0) })
		})
	}
}

func TestHIP(t *testing.T) {
	const line = "65 literal|8 bytes:%x|  1.50 10000000000 A 1 -2 3, and more than one host call holds\n"
	for kind, result := range map[string]int{"hostcall": len(line), "buffered": 0} {
		t.Run(kind, func(t *testing.T) {
			flags := func(target, _ string) []string {
				return []string{"-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "--offload-arch=" + target, "-nogpuinc", "-nogpulib", "-mprintf-kind=" + kind}
			}
			eachProgram(t, "hip.hip", flags, func(t *testing.T, program *device.Emulated) {
				checkFormats(t, program, line+"41", result, device.BufferOf([]byte("8 bytes:%x\x00")...))
			})
		})
	}
}
