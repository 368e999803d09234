package bazel

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// An sdk is the output of the SDK tool.
type sdk struct{ dir, tag string }

func packSDK(rocm, dir string, flags ...string) (sdk, error) {
	args := []string{"-C", checkout, "run", "./rules/sdk", "-rocm", rocm, "-url", "https://example.invalid/sdk", "-o", dir + "/wavec-sdk.tar.gz"}
	usage, err := tools.Run(nil, "go", append(args, flags...)...)
	return sdk{dir, regexp.MustCompile(`wavec\.sdk\(.*`).FindString(string(usage))}, err
}

func makeSDK(t testing.TB) (s sdk, rocm string) {
	rocm, err := tools.ROCm()
	tools.Check(t, err)
	s, err = packSDK(rocm, t.TempDir())
	tools.Check(t, err)
	return s, rocm
}

// newHIPWorkspace returns a copy of examples/hip, into whose MODULE.bazel the lines that the tools
// printed are pasted. Its sandbox hides ROCm, LLVM and the libraries of both.
func newHIPWorkspace(t testing.TB, r release, s sdk, rocm, diskCache string) *workspace {
	w := newWorkspace(t, bzlmod7)
	w.use(r)
	w.copyFromCheckout("examples/hip", ".")
	w.pin(r, "MODULE.bazel")
	w.edit("MODULE.bazel", regexp.MustCompile(`wavec\.sdk\(.*`).FindString(w.read("MODULE.bazel")), s.tag)
	w.flags("common", "--distdir="+s.dir, "--repository_cache=")
	w.flags("build", "--disk_cache="+diskCache, "--action_env="+w.env[0], withWorkers)
	hidden, _ := filepath.Glob("/usr/lib/llvm-*")
	libraries, _ := filepath.Glob("/usr/lib/*/libLLVM.so.*")
	for _, path := range slices.Concat(hidden, libraries, []string{rocm}) {
		w.flags("build", "--sandbox_block_path="+path)
	}
	return w
}

// pin makes one of the example's files the MODULE.bazel, for a release and the copy of the rules.
func (w *workspace) pin(r release, name string) {
	prebuilt := regexp.MustCompile(`wavec\.prebuilt\(.*`)
	text := prebuilt.ReplaceAllString(w.read(name), prebuilt.FindString(r.module))
	w.write("MODULE.bazel", strings.Replace(text, `"../.."`, `"../rules_wavec"`, 1))
}

func TestHIP(t *testing.T) {
	needBazel(t)
	r, cache := makeRelease(t, checkout, "-platforms", "linux_amd64"), t.TempDir()
	s, rocm := makeSDK(t)
	w := newHIPWorkspace(t, r, s, rocm, cache)
	if lines := strings.Count(w.read("MODULE.bazel"), "\n"); lines > 10 {
		t.Errorf("MODULE.bazel has %d lines", lines)
	}
	wantContains(t, "the log", w.bazel("test", "//...", "--test_output=all"), "== gfx942, on the emulator", "== gfx1100, on the emulator")
	w.steps(t, []step{
		{"second checkout", func(w *workspace) { checkAllCached(newHIPWorkspace(w.t, r, s, rocm, cache)) }},
		{"actions", func(w *workspace) { checkActions(w, "deps(//:sum_test)") }},
		{"incremental", checkHIPIncremental},
		{"race", checkPlantedRace},
		{"overflow", checkPlantedOverflow},
		{"gpu", checkOnTheGPU},
		{"more rules", checkMoreRules},
		{"local", func(w *workspace) { checkLocalSDK(w, r, rocm) }},
	})
}

func checkAllCached(w *workspace) {
	spawns := w.spawns("test", "//...")
	for _, s := range spawns {
		if s.Runner != "disk cache hit" {
			w.t.Errorf("%v ran by %q, want it from the disk cache", s, s.Runner)
		}
	}
	if w.t.Logf("%d actions", len(spawns)); len(spawns) < 25 {
		w.t.Error("too few")
	}
}

func checkHIPIncremental(w *workspace) {
	w.bazel("build", "//:squares")
	defer w.edit("evaluate.hip", "int y = 0;", "int y = x < 0;")()
	wantSpawns(w.t, w.spawns("build", "//:squares"),
		"GpuClangHost evaluate.hip.o", "GpuClang evaluate.hip.bc", "GpuClang evaluate.hip.bc",
		"GpuCompile squares.hip_library.gfx942.hsaco", "GpuCompile squares.hip_library.gfx1100.hsaco",
		"GpuFatbin squares.hip_library.fatbin.o", "CppArchive libsquares.hip_library.lo", "CppLink squares")
}

// lineOf returns "NAME:LINE" for the first line of a file that holds the text.
func (w *workspace) lineOf(name, text string) string {
	before, _, _ := strings.Cut(w.read(name), text)
	return fmt.Sprintf("%s:%d", name, strings.Count(before, "\n")+1)
}

func checkPlantedRace(w *workspace) {
	defer w.edit("sum.hip", "__syncthreads();", "")()
	wantContains(w.t, "the log", w.fails("test", "//:sum_test"), "race", w.lineOf("sum.hip", "partial[i] += "), "== gfx942 failed", "== gfx1100 failed")
}

func checkPlantedOverflow(w *workspace) {
	w.bazel("test", "--config=asan", "//:sum_test")
	defer w.edit("sum.hip", "partial[i] = ", "partial[i + 1] = ")()
	wantContains(w.t, "the log", w.fails("test", "--config=asan", "//:sum_test"),
		"anitizer", w.lineOf("sum.hip", "partial[i + 1] = "), "== gfx942:xnack+ failed", "== gfx1100 is not sanitized")
	wantContains(w.t, "the log", w.fails("build", "--config=asan", targetsFlag+"gfx1100", "//:sum"), "only on a processor with xnack")
}

// checkOnTheGPU wants the program to be started by itself, with no emulator.
func checkOnTheGPU(w *workspace) {
	w.bazel("build", "--@rules_wavec//rules:device=gpu", "//:sum_test")
	if script := w.read("bazel-bin/sum_test"); script != "#!/bin/sh\nexec './sum_test.bin' \"$@\"\n" {
		w.t.Errorf("the test runs\n%s", script)
	}
}

func checkMoreRules(w *workspace) {
	w.unpack("hip.txtar")
	defer os.RemoveAll(w.path("mixed"))
	defer os.RemoveAll(w.path("device"))
	stdout, log, err := w.try("test", "//mixed:all", "//device:all", "//device:lost", "--test_output=all")
	if err != nil {
		w.t.Fatalf("%v\n%.6000s%.6000s", err, log, stdout)
	}
	wantContains(w.t, "the log", stdout+log, "== gfx1201, on the emulator",
		"device/lost.hip:3:5: warning: main() is host code", "device/lost.hip:4:11: warning: this launch is host code")
	if n := strings.Count(log, "warning: "); n != 4 {
		w.t.Errorf("there are %d warnings, want those two for each target:\n%.6000s", n, log)
	}
	wavec, _ := filepath.Glob(w.path("bazel-workspace/external/*wavec_linux_amd64/wavec"))
	printed, err := tools.Run(nil, wavec[0], "exec", "--target", "gfx942", "--", w.path("bazel-bin/mixed/plain"))
	if tools.Check(w.t, err); string(printed) != "1 1 2 14\n" {
		w.t.Errorf("the cc_binary prints %q", printed)
	}
	if fast, slow := w.countInstructions("fast"), w.countInstructions("slow"); 4*fast > 3*slow {
		w.t.Errorf("fast.cl has %d instructions with fast math and %d without", fast, slow)
	}
}

func (w *workspace) countInstructions(name string) int {
	w.bazel("build", "--output_groups=asm", "//device:"+name)
	return strings.Count(w.read("bazel-bin/device/"+name+".gfx1100.s"), "\tv_")
}

// checkLocalSDK changes the toolchain, so it comes last.
func checkLocalSDK(w *workspace, r release, rocm string) {
	w.pin(r, "local.MODULE.bazel")
	undo := w.edit("MODULE.bazel", "/opt/rocm", w.t.TempDir())
	wantContains(w.t, "the log", w.fails("build", "//:sum"), "cannot find clang in", "install the package rocm-llvm")
	undo()
	w.edit("MODULE.bazel", "/opt/rocm", rocm)
	w.bazel("test", "--spawn_strategy=worker,local", "//:sum_test") // the sandbox hides ROCm
}

func TestSDKNamesWhatIsMissing(t *testing.T) {
	needBazel(t)
	rocm, err := tools.ROCm()
	tools.Check(t, err)
	partial := t.TempDir()
	for _, c := range [][2]string{
		{"llvm", "cannot find clang in " + partial + "\nhint: install ROCm's package rocm-llvm"},
		{"amdgcn", "cannot find the device library ocml.bc"},
		{"include", "cannot find HIP's header include/hip/hip_runtime.h"},
		{"lib", "cannot find HIP's runtime"},
	} {
		if _, err := packSDK(partial, t.TempDir()); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("without %s: got %v, want %q", c[0], err, c[1])
		}
		tools.Check(t, os.Symlink(filepath.Join(rocm, c[0]), filepath.Join(partial, c[0])))
	}
	if tools.Full() {
		first, _ := makeSDK(t)
		if second, err := packSDK(partial, t.TempDir()); err != nil || second.tag != first.tag {
			t.Errorf("the same files at another path give %s (%v), want %s", second.tag, err, first.tag)
		}
	}
}
