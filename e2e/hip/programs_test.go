//go:build linux && amd64

package hip_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

func TestRuntime(t *testing.T) {
	eachBuild(t, builds(), func(t *testing.T, b build) {
		program := b.runtime(t)
		for _, c := range []struct{ name, operand, printed string }{
			{name: "devices", operand: b.target},
			{name: "copies"}, {name: "streams"}, {name: "graphs"}, {name: "pinned"}, {name: "registered"}, {name: "managed"}, {name: "symbols"},
			{name: "modules", operand: b.make(t, "module", "--cuda-device-only", "-DSTRAY=0", "testdata/module.hip")},
			{name: "dynamicLDS"}, {name: "scratch"}, {name: "heap"}, {name: "threads"}, {name: "cooperative"},
			{name: "print", printed: "hello from 70: 1.50\n"},
			{name: "children", printed: "ok\n"},
			{name: "stray", operand: "99"},
		} {
			t.Run(c.name, func(t *testing.T) { wantOutput(t, under(t, b.target, program, c.name, c.operand), c.printed+"ok\n") })
		}
	})
}

func TestRelocatableDeviceCode(t *testing.T) {
	eachBuild(t, builds(), func(t *testing.T, b build) {
		// compat.h defines this function in each file.
		library := b.make(t, "lib.o", "-fgpu-rdc", "-c", "-D__atomic_work_item_fence=other_fence", "testdata/rdc/lib.hip")
		wantOutput(t, under(t, b.target, b.make(t, "rdc", "-fgpu-rdc", "testdata/rdc/main.hip", "-xnone", library)), "4\n")
	})
}

func TestRocPRIM(t *testing.T) {
	eachBuild(t, tools.Sample(builds(), 2), func(t *testing.T, b build) {
		program := b.make(t, "rocprim", "-Wno-missing-template-arg-list-after-template-kw", "testdata/rocprim.hip")
		wantOutput(t, under(t, b.target, program, "scan", "100000"), "ok\n")
		wantOutput(t, under(t, b.target, program, "sort", "30000"), "ok\n")
	})
}

// sourceOf returns a pattern for the line of runtime.hip that ends in the comment.
func sourceOf(t *testing.T, comment string) string {
	text, err := os.ReadFile("testdata/runtime.hip")
	tools.Check(t, err)
	line := 1 + slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.HasSuffix(line, "// "+comment) })
	return fmt.Sprintf(`runtime\.hip:%d\b`, line)
}

func wantFault(t *testing.T, got result, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if got.status.ExitStatus() != 1 || got.stdout != "" || !regexp.MustCompile(pattern).MatchString(got.stderr) {
			t.Errorf("got %+v, want status 1 and %s", got, pattern)
		}
	}
}

func TestFaults(t *testing.T) {
	eachBuild(t, builds(), func(t *testing.T, b build) {
		run := func(args ...string) result {
			return finish(t, under(t, b.target, append([]string{"--", b.runtime(t)}, args...)...))
		}
		const where = `workgroup \(1,0,0\), work-item \(3,0,0\)`
		store := sourceOf(t, "the stray store")
		wantFault(t, run("stray", "100"), `kernel \S*store.* at offset 400 of device memory at \S+ which has 400`, where, store)
		wantFault(t, run("stray", "-1"), `at offset -4 of device memory`, where, store)
		wantFault(t, run("strayRegistered"), `at offset 404 of registered host memory`, where, store)
		wantFault(t, run("freed"), `is in no buffer|out of bounds`, where, store)
		wantFault(t, run("assertion"), sourceOf(t, "the assertion")+".*threadIdx.x != n", `kernel \S*insist.*trapped`, `work-item \(5,0,0\)`)
		wantFault(t, finish(t, under(t, b.target, "--max-steps=1000", "--", b.runtime(t), "scratch")), "the step limit")
	})
}

func TestRaces(t *testing.T) {
	eachBuild(t, builds(), func(t *testing.T, b build) {
		checked := func(name string) *exec.Cmd { return under(t, b.target, "--races=report", b.runtime(t), name) }
		wantFault(t, finish(t, checked("race")), `kernel \S*collide.*data race`, `work-item \(\d+,0,0\)`, sourceOf(t, "the race"))
		wantOutput(t, under(t, b.target, b.runtime(t), "race"), "ok\n")
		wantOutput(t, checked("crowd"), strings.Repeat(".", 16)+"ok\n")
		wantOutput(t, checked("heap"), "ok\n")
		wantFault(t, finish(t, checked("raceAfterHostCall")), `data race`, sourceOf(t, "the lost update"))
		wantOutput(t, checked("streams"), "ok\n")
	})
}

// module compiles module.hip with wavec's own command.
func module(t *testing.T, target, stray string, flags ...string) string {
	b := build{target, "clang"}
	ir, out := b.make(t, "module"+stray+".bc", "--cuda-device-only", "--no-gpu-bundle-output", "-emit-llvm", "-c", "-DSTRAY="+stray, "testdata/module.hip"), filepath.Join(t.TempDir(), "module")
	_, err := tools.Run(nil, wavec(t), append([]string{"compile", "--target", target, ir, "-o", out}, flags...)...)
	tools.Check(t, err)
	return out
}

func TestSanitizerAndSoftwareLDS(t *testing.T) {
	const target = "gfx942:xnack+"
	libraries, err := tools.DeviceLibs()
	tools.Check(t, err)
	program, libs := build{"gfx942", "wavec"}.runtime(t), "--rocm-device-libs="+libraries
	for _, flag := range []string{"--sanitize=address", "--lds=software"} {
		wantOutput(t, under(t, target, program, "modules", module(t, target, "0", flag, libs)), "ok\n")
		cmd := under(t, target, program, "modules", module(t, target, "0", flag))
		cmd.Env = append(os.Environ(), "LOADER_ENABLE_LOGGING=1")
		if got := finish(t, cmd); got.status == 0 || !strings.Contains(got.stderr, hsaco.EmulatorOnly) {
			t.Errorf("%s without the libraries gives %+v, want the loader to refuse it", flag, got)
		}
	}
	wantFault(t, finish(t, under(t, target, program, "modules", module(t, target, "1", "--sanitize=address", libs))),
		`kernel twice: address sanitizer: write of 4 bytes at offset 256 of LDS variable`, `work-item \(63,0,0\)`, `module\.hip:4\b`)
}

// The manual's table of ROCm's versions rests on this.
func TestCodeObjectVersions(t *testing.T) {
	b := build{"gfx1100", "clang"}
	for _, version := range []string{"5", "6"} {
		wantOutput(t, under(t, b.target, b.runtime(t), "modules", module(t, b.target, "0", "--code-object-version="+version)), "ok\n")
	}
	if got := finish(t, under(t, b.target, b.runtime(t), "modules", module(t, "gfx11-generic", "0"))); !strings.Contains(got.stderr, "hipModuleLoad") {
		t.Errorf("a generic target gives %+v, want a refusal", got)
	}
}

func TestNewerGPUThanTheRuntime(t *testing.T) {
	got := finish(t, under(t, "gfx950", builds()[0].runtime(t), "small"))
	if got.status == 0 || !strings.Contains(got.stderr, "does not know gfx950") || !strings.Contains(got.stderr, "allocation of managed memory") {
		t.Errorf("got %+v, want wavec's explanation and HIP's last word", got)
	}
}

func TestMachinesOwnChoiceOfGPUIsDropped(t *testing.T) {
	b := builds()[0]
	cmd := under(t, b.target, b.runtime(t), "devices", b.target)
	cmd.Env = append(os.Environ(), "HIP_VISIBLE_DEVICES=3", "ROCR_VISIBLE_DEVICES=2", "HSA_OVERRIDE_GFX_VERSION=10.3.0")
	wantOutput(t, cmd, "ok\n")
}

// Without its copy engines the runtime uses kernels, which have no code object.
func TestCopiesByKernels(t *testing.T) {
	eachBuild(t, builds(), func(t *testing.T, b build) {
		cmd := under(t, b.target, b.runtime(t), "streams")
		cmd.Env = append(os.Environ(), "HSA_ENABLE_SDMA=0")
		wantOutput(t, cmd, "ok\n")
	})
}

func TestSuites(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	stride, least := "40", map[string]int{"piglit": 15, "random": 25, "corpus": 1}
	if tools.Full() {
		stride, least = "1", map[string]int{"piglit": 600, "random": 1000, "corpus": 50}
	}
	library := filepath.Join(runtimeFolder(t), "libamdhip64.so")
	tools.Each(t, []string{"gfx942", "gfx1100"}, func(t *testing.T, target string) {
		t.Parallel()
		got := finish(t, under(t, target, filepath.Join(built, "hipsuite"), "-library", library, "-stride", stride))
		if t.Log(got.stdout); got.status != 0 || !regexp.MustCompile(`^`+target+`: .*emulated`).MatchString(got.stdout) {
			t.Fatalf("got %+v", got)
		}
		for suite, want := range least {
			var passed int
			_, rest, _ := strings.Cut(got.stdout, "\n"+suite+": ")
			if _, err := fmt.Sscanf(rest, "%d passed", &passed); err != nil || passed < want {
				t.Errorf("%s: %d pass, want %d", suite, passed, want)
			}
		}
	})
}

func TestEveryProcessor(t *testing.T) {
	library := filepath.Join(runtimeFolder(t), "libamdhip64.so")
	for _, p := range tools.Sample(hsaco.Processors[:], 8) {
		if p.Generic {
			continue
		}
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			got := finish(t, under(t, p.Name, filepath.Join(built, "hipsuite"), "-library", library, "-suites", "random", "-seeds", "2"))
			isNewer := slices.Contains([]string{"gfx950", "gfx1152", "gfx1153"}, p.Name) // than HIP 6.3.3
			if passes := strings.HasPrefix(got.stdout, p.Name) && strings.Contains(got.stdout, "2 passed"); passes == isNewer {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestTritonGEMM(t *testing.T) {
	python, err := tools.Python()
	tools.Check(t, err)
	plugIn, err := filepath.Abs("../../toolchain/python")
	tools.Check(t, err)
	library := filepath.Join(runtimeFolder(t), "libamdhip64.so")
	tools.Each(t, tools.Sample([]string{"gfx942", "gfx90a", "gfx1100", "gfx1201"}, 4), func(t *testing.T, target string) {
		cmd := under(t, target, python, "-B", "testdata/gemm.py", target, library)
		cmd.Env = append(os.Environ(), "WAVEC="+wavec(t), "PYTHONPATH="+plugIn, "TRITON_CACHE_DIR="+t.TempDir())
		wantOutput(t, cmd, "ok\n")
	})
}
