package sanitizer_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/toolchain"
)

const xnack = "gfx90a:xnack+"

func hip(t *testing.T, flags ...string) []byte {
	tools.Need(t, tools.Clang)
	path, err := tools.Bitcode(read(t, "testdata/matrix.hip"), append(flags,
		"-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "--offload-arch="+xnack,
		"-nogpuinc", "-nogpulib", "-fno-discard-value-names", "-gline-tables-only")...)
	tools.Check(t, err)
	return read(t, path)
}

// TestInstrumentedHIP gives no flag: clang's marks are enough.
func TestInstrumentedHIP(t *testing.T) {
	plain := emulate(t, compiler.O2, hip(t, "-O2"), xnack)
	for name, flags := range map[string][]string{
		"clang-O0":    {"-O0"},
		"clang-O2":    {"-O2"},
		"clang-calls": {"-O2", "-mllvm", "-asan-instrumentation-with-call-threshold=0"},
	} {
		ir := hip(t, append(flags, "-fsanitize=address")...)
		for _, mode := range sanitized {
			if !tools.Full() && mode.Name != "O2" && (mode.Name != "O0" || name == "clang-calls") {
				continue
			}
			mode.Options.SanitizeAddress = false
			program := emulate(t, mode, ir, xnack)
			for _, w := range ways {
				t.Run(name+"/"+mode.Name+"/"+w.kernel, func(t *testing.T) {
					w.checkTwins(t, program, plain)
					if fault := w.checkStray(t, program, 5); !strings.Contains(fault.Source, ":") {
						t.Errorf("the report has no source line: %v", &fault)
					}
					if w.kernel != "variable" { // clang puts no redzone below the first one
						w.checkStray(t, program, -1)
					}
				})
			}
		}
	}
}

func rocmLibs(t *testing.T, names ...string) (libs []toolchain.Input) {
	dir, err := tools.DeviceLibs()
	tools.Check(t, err)
	for _, name := range names {
		libs = append(libs, toolchain.Input{Name: name, Data: read(t, filepath.Join(dir, name))})
	}
	return libs
}

// TestROCmRuntime links ROCm's runtime. All of it runs but the allocator and
// the host call, which the emulator serves.
func TestROCmRuntime(t *testing.T) {
	libs := rocmLibs(t, "asanrtl.bc", "ockl.bc")
	inputs := map[string][2][]byte{"ir": {matrixIR(t), matrixIR(t)}, "hip": {hip(t, "-O2", "-fsanitize=address"), hip(t, "-O2")}}
	for name, ir := range inputs {
		plain := emulate(t, compiler.O2, ir[1], xnack)
		for _, mode := range tools.Sample(sanitized[1:], 2) {
			mode.Options.Libs = libs
			program := emulate(t, mode, ir[0], xnack)
			if k := program.Object.Kernel("amdgcn.device.init"); k == nil || k.Kind != "init" || program.Object.Symbol("__ockl_sanitizer_report") == nil {
				t.Errorf("%s/%s lacks the constructors' kernel, or ROCm's report", name, mode.Name)
			}
			for _, w := range ways {
				t.Run(name+"/"+mode.Name+"/"+w.kernel, func(t *testing.T) {
					w.checkTwins(t, program, plain)
					// Its memory functions report the first bad byte, not the start of the range.
					if wantReport(t, program.Run(w.launch(5)), w.victim); name == "ir" {
						w.checkStray(t, program, -1)
					}
				})
			}
			wantHiddenArgs(t, program.Object.Kernel("direct_store"), "hidden_hostcall_buffer", "hidden_heap_v1")
		}
	}
	mode := sanitized[1]
	mode.Options.Libs = libs
	if _, err := mode.Compile(matrixIR(t), "gfx1100"); err == nil || !strings.Contains(err.Error(), "xnack+") {
		t.Errorf("got %v, want a refusal of a target without xnack", err)
	}
}

func TestDeviceLibsGiveTheRealRuntime(t *testing.T) {
	dir, err := tools.DeviceLibs()
	tools.Check(t, err)
	for _, c := range []struct {
		mode         compiler.Mode
		target       string
		emulatorOnly bool
	}{{sanitized[1], xnack, false}, {sanitized[1], "gfx1100", true}, {software[1], "gfx1100", false}} {
		c.mode.Options.DeviceLibs = dir
		if program := emulate(t, c.mode, read(t, "testdata/software.ll"), c.target); isEmulatorOnly(program) != c.emulatorOnly {
			t.Errorf("%s for %s: only the emulator can run it: %v", c.mode.Name, c.target, !c.emulatorOnly)
		}
	}
}

func TestROCmHeap(t *testing.T) {
	ir, mode := matrixIR(t), software[1]
	mode.Options.Libs = rocmLibs(t, "ockl.bc")
	for _, target := range tools.Sample(targets, 2) {
		program := emulate(t, mode, ir, target)
		ways[0].checkTwins(t, program, emulate(t, compiler.O2, ir, target))
		wantHiddenArgs(t, program.Object.Kernel(ways[0].kernel), "hidden_hostcall_buffer", "hidden_heap_v1")
	}
}

func wantHiddenArgs(t *testing.T, k *hsaco.Kernel, kinds ...hsaco.ValueKind) {
	t.Helper()
	for _, kind := range kinds {
		if !slices.ContainsFunc(k.Args, func(a hsaco.Arg) bool { return a.ValueKind == kind }) {
			t.Errorf("%s does not ask for %s", k.Name, kind)
		}
	}
}
