package bazel

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const (
	targetsFlag = "--@rules_wavec//rules:targets="
	allGroups   = "--output_groups=+asm,+llvm,+explain,+resources"
	withWorkers = "--spawn_strategy=worker,linux-sandbox" // as Bazel does by default
)

// newConsumer returns a copy of examples/consumer that uses a release, and in
// whose sandbox the machine's LLVM and Go are hidden.
func newConsumer(t testing.TB, s setup, r release, diskCache string) *workspace {
	w := newWorkspace(t, s)
	w.copyFromCheckout("examples/consumer", ".")
	w.use(r)
	w.flags("build", "--disk_cache="+diskCache, "--action_env="+w.env[0])
	hidden, _ := filepath.Glob("/usr/lib/llvm-*")
	goroot, err := tools.Run(nil, "go", "env", "GOROOT")
	tools.Check(t, err)
	for _, path := range append(hidden, strings.TrimSpace(string(goroot))) {
		w.flags("build", "--sandbox_block_path="+path)
	}
	return w
}

// TestPrebuilt puts the example through each set-up. The steps share a server,
// and each leaves the workspace as it found it.
func TestPrebuilt(t *testing.T) {
	needBazel(t)
	r := makeRelease(t, checkout, "-platforms", "linux_amd64")
	for _, s := range []setup{workspace7, bzlmod7, bzlmod9} {
		t.Run(s.String(), func(t *testing.T) {
			cache := t.TempDir()
			w := newConsumer(t, s, r, cache)
			for _, spawn := range w.spawns("test", "//...", allGroups) {
				if spawn.Runner != "linux-sandbox" {
					t.Errorf("%v ran by %q, want linux-sandbox", spawn, spawn.Runner)
				}
			}
			w.steps(t, []step{
				{"outputs", checkOutputs},
				{"actions", func(w *workspace) { checkActions(w, "deps(//kernels:all + //host:lengths_bundle.files)") }},
				{"reference", checkReference},
				{"workers", checkWorkers},
			})
			if s.bzlmod && !tools.Full() {
				return
			}
			w.steps(t, []step{
				{"second checkout", func(w *workspace) { checkSecondCheckout(w, newConsumer(w.t, s, r, cache)) }},
				{"other readers", checkOtherReaders},
				{"incremental", checkIncremental},
				{"wrong kernel", checkWrongKernel},
				{"kernel test", checkKernelTest},
				{"bad input", checkBadInput},
				{"modes", checkModes},
				{"sanitizer", checkSanitizer},
				{"platforms", checkPlatforms},
				{"empty root", checkEmptyRoot},
				{"clang", checkClang},
			})
		})
	}
}

type step struct {
	name  string
	check func(*workspace)
}

func (w *workspace) steps(t *testing.T, steps []step) {
	for _, s := range steps {
		t.Run(s.name, func(t *testing.T) { s.check(w.in(t)) })
	}
}

func checkOutputs(w *workspace) {
	for _, target := range []string{"gfx1100", "gfx90a_xnack-"} {
		stem := "bazel-bin/kernels/lengths." + target
		wantContains(w.t, "the assembly", w.read(stem+".s"), "v_sqrt_f32", "s_endpgm")
		wantContains(w.t, "the resources", w.read(stem+".resources.json"), `"name": "lengths"`, `"vgprs"`, strings.ReplaceAll(target, "_", ":"))
		wantContains(w.t, "the report", w.read(stem+".explain.html"), "<title", "lengths")
		wantContains(w.t, "the report", w.read(stem+".explain.json"), `"accesses"`)
		if strings.Contains(w.read(stem+".lowered.ll")+w.read(stem+".hsaco"), "cube") {
			w.t.Errorf("%s keeps a function that no kernel reaches", stem)
		}
	}
	if w.read("bazel-bin/host/lengths_bundle.bin") != w.read("bazel-bin/kernels/lengths.hipfb") {
		w.t.Error("the file for go:embed is not the bundle")
	}
	validateSPIRV(w, "bazel-bin/kernels/lengths_spirv.spv")
}

func validateSPIRV(w *workspace, name string) {
	_, err := tools.Run(nil, "spirv-val", w.path(name))
	tools.Check(w.t, err)
}

func checkSecondCheckout(first, second *workspace) {
	spawns := second.spawns("test", "//...", allGroups)
	for _, s := range spawns {
		if s.Runner != "disk cache hit" {
			second.t.Errorf("%v ran by %q, want it from the disk cache", s, s.Runner)
		}
	}
	second.t.Logf("%d actions came from the disk cache", len(spawns))

	// Without the cache, equal bytes say something.
	second.bazel("clean")
	second.bazel("build", "--disk_cache=", allGroups, "//...")
	compared := 0
	for _, pattern := range []string{"kernels/*.*", "host/*.h", "host/*.cc", "host/*.bin"} {
		paths, _ := filepath.Glob(first.path("bazel-bin/" + pattern))
		for _, path := range paths {
			if name, _ := filepath.Rel(first.dir, path); !strings.Contains(name, "_test") {
				if compared++; first.read(name) != second.read(name) {
					second.t.Errorf("%s differs between checkouts", name)
				}
			}
		}
	}
	if len(spawns) < 30 || compared < 30 {
		second.t.Errorf("only %d actions and %d files were compared", len(spawns), compared)
	}
}

// checkWorkers builds again by persistent workers, which must give the sandbox's bytes and messages.
func checkWorkers(w *workspace) {
	const bundle = "bazel-bin/kernels/lengths.hipfb"
	want := w.read(bundle)
	w.bazel("clean")
	for _, s := range w.spawns("build", withWorkers, "--disk_cache=", "//kernels:lengths") {
		if s.Runner != "worker" {
			w.t.Errorf("%v ran by %q, want a worker", s, s.Runner)
		}
	}
	if w.read(bundle) != want {
		w.t.Error("a worker gives other bytes")
	}
	undo := w.edit("math/norm.ll", "fadd float %xx, %yy", "fadd float %xx, %nothing")
	wantContains(w.t, "the log", w.fails("build", withWorkers, "//kernels:lengths"), "math/norm.ll:", "%nothing")
	undo()
	w.bazel("test", "//...", allGroups)
}

// checkOtherReaders has LLVM and ROCm find each code object in a bundle.
func checkOtherReaders(w *workspace) {
	prefix, err := tools.Conda("rocm-comgr=6.3.3")
	tools.Check(w.t, err)
	reader, lib := filepath.Join(w.t.TempDir(), "comgr"), filepath.Join(prefix, "lib")
	_, err = tools.Run(nil, "gcc", "testdata/comgr.c", "-o", reader, "-I"+prefix+"/include", "-L"+lib, "-Wl,-rpath,"+lib, "-lamd_comgr")
	tools.Check(w.t, err)
	for kernel, targets := range map[string][]string{"lengths": {"gfx1100", "gfx90a:xnack-"}, "iota": {"gfx942", "gfx1030", "gfx1201"}} {
		stem := "bazel-bin/kernels/" + kernel
		for _, target := range targets {
			id := "amdgcn-amd-amdhsa--" + target
			object, err := tools.Run(nil, "clang-offload-bundler-22", "--unbundle", "--type=o", "--input="+w.path(stem+".hipfb"), "--targets=hipv4-"+id, "--output=-")
			tools.Check(w.t, err)
			if string(object) != w.read(stem+"."+strings.ReplaceAll(target, ":", "_")+".hsaco") {
				w.t.Errorf("clang-offload-bundler finds other bytes for %s in %s", target, kernel)
			}
			found, err := tools.Run(nil, reader, w.path(stem+".hipfb"), id)
			tools.Check(w.t, err)
			if want := id + " " + id + " " + kernel + "\n"; string(found) != want {
				w.t.Errorf("comgr finds %q, want %q", found, want)
			}
		}
	}
}

// checkActions wants what remote execution needs: relative paths, no
// environment but the path of the SDK's libraries, no shell, and no file on the command line that is not declared.
func checkActions(w *workspace, query string) {
	text := w.bazel("aquery", "--output=text", "--include_commandline", "--include_param_files", `mnemonic("Gpu.*", `+query+")")
	actions := strings.Split(text, "\naction '")
	field := func(action, name string) string {
		_, rest, _ := strings.Cut(action, "\n  "+name+": ")
		line, _, _ := strings.Cut(rest, "\n")
		return line
	}
	absolute, file := regexp.MustCompile(`(?m)(^|[\s\[='"]|-I)/\w`), regexp.MustCompile(`[\w./~+-]+/[\w.+-]+\.\w+(\.[\w.+-]+)?`)
	clangsOwn := regexp.MustCompile(`^(\[GLIBC_TUNABLES=[\w.=:]+(, LD_LIBRARY_PATH=external/[^:,]*/lib)?\])?$`)
	for _, action := range actions {
		_, command, _ := strings.Cut(action, "Command Line: (exec ")
		command, _, _ = strings.Cut(command, ")\n")
		declared, words := field(action, "Inputs")+field(action, "Outputs"), strings.Fields(strings.ReplaceAll(command, "'", ""))
		if len(words) == 0 || !strings.Contains(declared, words[0]) || !strings.Contains(" wavec clang ", " "+filepath.Base(words[0])+" ") {
			w.t.Fatalf("an action runs something other than a declared wavec or clang:\n%.2000s", action)
		}
		if absolute.MatchString(command+"\n"+declared) || !clangsOwn.MatchString(field(action, "Environment")) {
			w.t.Errorf("an action has an absolute path or an environment:\n%.2000s", action)
		}
		for _, path := range file.FindAllString(regexp.MustCompile(`-cuid=\S+`).ReplaceAllString(command, ""), -1) {
			if !strings.Contains(declared, path) {
				w.t.Errorf("an action names %s without declaring it:\n%.2000s", path, action)
			}
		}
	}
	w.t.Logf("%d actions", len(actions))
}

// checkEmptyRoot runs the actions where nothing exists but their declared inputs.
func checkEmptyRoot(w *workspace) {
	w.bazel("clean")
	spawns := w.spawns("build", "--disk_cache=", "--experimental_use_hermetic_linux_sandbox", allGroups, "//kernels:all", "//host:lengths_bundle.files")
	if len(spawns) < 30 {
		w.t.Errorf("only %d actions ran", len(spawns))
	}
}

func checkIncremental(w *workspace) {
	w.bazel("build", "//kernels:all")
	wantSpawns(w.t, w.spawns("build", "//kernels:all", targetsFlag+"gfx1100,gfx90a:xnack-,gfx1200"),
		"GpuCompile lengths.gfx1200.hsaco", "GpuLimits lengths.gfx1200.limits.txt", "GpuBundle lengths.hipfb")

	w.bazel("build", "//kernels:all")
	undo := w.edit("kernels/BUILD.bazel", `"gfx942",`, `"gfx942", "gfx950",`)
	wantSpawns(w.t, w.spawns("build", "//kernels:all"), "GpuCompile iota.gfx950.hsaco", "GpuBundle iota.hipfb")
	undo()

	w.bazel("build", "//kernels:all")
	defer w.edit("math/powers.ll", "fmul float %x, %x", "fadd float %x, %x")()
	wantSpawns(w.t, w.spawns("build", "//kernels:all"),
		"GpuCompile lengths.gfx1100.hsaco", "GpuLimits lengths.gfx1100.limits.txt",
		"GpuCompile lengths.gfx90a_xnack-.hsaco", "GpuLimits lengths.gfx90a_xnack-.limits.txt",
		"GpuBundle lengths.hipfb", "GpuCompile lengths_spirv.spv")
}

func checkWrongKernel(w *workspace) {
	defer w.edit("math/norm.ll", "fadd float %xx, %yy", "fadd float %xx, %xx")()
	wantContains(w.t, "the log", w.fails("test", "//kernels:lengths_test"),
		"lengths on gfx1100: arg2 differs in 2 of 3 elements", "lengths on gfx90a:xnack-:", "[0] is 4.24264", "want 5", "[1] is 7.07106")
}

func checkKernelTest(w *workspace) {
	w.unpack("kernel_test.txtar")
	defer os.RemoveAll(w.path("tested"))
	w.bazel("test", "--nozip_undeclared_test_outputs", "//tested:scale", "//tested:race_ignored")
	wantContains(w.t, "the log", w.read("bazel-testlogs/tested/scale/test.log"), "LDS bank conflicts")
	wantContains(w.t, "the saved buffer", w.read("bazel-testlogs/tested/scale/test.outputs/data.npy"), "'descr': '<f4'", "'shape': (2, )")
	wantContains(w.t, "the log", w.fails("test", "//tested:race"), "data race", `variable "last"`)
}

// checkBadInput builds the targets of testdata/bad.txtar. After each, the
// comments "# error: TEXT" say what the build must print.
func checkBadInput(w *workspace) {
	w.unpack("bad.txtar")
	defer os.RemoveAll(w.path("bad"))
	for _, rule := range strings.Split(w.read("bad/BUILD.bazel"), "\n\n")[1:] {
		name := regexp.MustCompile(`name = "(\w+)"`).FindStringSubmatch(rule)[1]
		args := []string{"build", "//bad:" + name}
		if strings.Contains(rule, "# at analysis") {
			args = append(args, "--nobuild")
		}
		if wanted := strings.Split(rule, "\n# error: "); len(wanted) > 1 {
			wanted[len(wanted)-1] = strings.TrimSpace(wanted[len(wanted)-1])
			wantContains(w.t, "the log of "+name, w.fails(args...), wanted[1:]...)
		} else {
			w.bazel(args...)
		}
	}
	wantContains(w.t, "the log", w.fails("build", "--nobuild", "//kernels:lengths", targetsFlag+"gfx999"), `unknown target "gfx999"`, "gfx1100, gfx1101")
	wantContains(w.t, "the log", w.fails("build", "--nobuild", "//kernels:lengths", targetsFlag), "there is no target")
	wantContains(w.t, "the log", w.fails("build", "--nobuild", "//sources:opencl"), "sources/damping.cl is not LLVM IR", "wavec.clang(", "wavec_register_clang(")
}

// commandOf returns the command line that compiles the example's first kernel.
func (w *workspace) commandOf(flags ...string) []string {
	var graph struct {
		Actions []struct{ Arguments []string }
	}
	query := []string{"aquery", "--output=jsonproto", `outputs(".*gfx1100.hsaco", //kernels:lengths)`}
	tools.Check(w.t, json.Unmarshal([]byte(w.bazel(append(query, flags...)...)), &graph))
	if len(graph.Actions) != 1 {
		w.t.Fatalf("%d actions make the code object, want one", len(graph.Actions))
	}
	return graph.Actions[0].Arguments
}

func checkModes(w *workspace) {
	for _, mode := range [][2]string{{"dbg", " -O0 "}, {"opt", " -O2 "}} {
		wantContains(w.t, "the command for "+mode[0], strings.Join(w.commandOf("-c", mode[0]), " "), mode[1])
		w.bazel("test", "-c", mode[0], "//kernels:all")
	}
}

func checkSanitizer(w *workspace) {
	w.unpack("overflow.txtar")
	defer os.RemoveAll(w.path("overflow"))
	w.bazel("test", "//overflow:all")
	w.bazel("test", "--config=asan", "//kernels:all")
	wantContains(w.t, "the log", w.fails("test", "--config=asan", "//overflow:all"), "write", "tile")
}

// checkPlatforms builds for a machine that has no wavec, and then on one.
func checkPlatforms(w *workspace) {
	w.write("platform/BUILD.bazel", `platform(name = "other", constraint_values = ["@platforms//os:freebsd", "@platforms//cpu:riscv64"])`)
	defer os.RemoveAll(w.path("platform"))
	wantContains(w.t, "the tool's path", w.commandOf("--platforms=//platform:other")[0], "linux_amd64")
	w.bazel("build", "--platforms=//platform:other", "//kernels:lengths")
	wantContains(w.t, "the log", w.fails("build", "--nobuild", "--host_platform=//platform:other", "//kernels:lengths"), "no wavec toolchain is registered")
}
