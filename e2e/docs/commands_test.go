package docs

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var frontends = flag.Bool("frontends", false, "run the commands of Triton, Zig, Rust and MLIR too")

// standIns are the files that the manual takes its reader to have.
var standIns = map[string]string{
	"k.cl":        "examples/saxpy/saxpy.cl",
	"k.hip":       "e2e/docs/testdata/k.hip",
	"k.mlir":      "e2e/known/producers/testdata/sources/kernels.mlir",
	"k.rs":        "e2e/known/producers/testdata/sources/kernels.rs",
	"k.zig":       "e2e/known/producers/testdata/sources/kernels.zig",
	"builtins.rs": "e2e/known/producers/testdata/sources/builtins.rs",
}

// needs prepares for the commands that match, or skips them.
var needs = []struct {
	pattern string
	prepare func(*shell)
}{
	{`import.* wavec`, (*shell).usePython},
	{`/opt/rocm`, (*shell).useROCm},
	{`(?m)^(import triton|zig |mlir-opt )|rustc |triton\.ll`, func(s *shell) { s.skipUnless(*frontends, "-frontends, which .ci/run frontends sets") }},
	{`(?m)^(\w+=\S+ )*go |^\.ci/run gazelle`, func(s *shell) { s.skipUnless(tools.Full(), "WAVEC_E2E_FULL=1"); s.dir = checkout }},
	{`(?m)^go generate |^\.ci/run gazelle`, func(s *shell) { s.dir = copyCheckout(s.t) }},
	{`(?m)^bazel `, (*shell).useBazel},
	{`(?m)^WAVEC_E2E_BAZEL=1 `, (*shell).needBazel},
	{`(?m)^(clang|llc|llvm-mc|ld\.lld|mlir-opt) `, (*shell).useLLVM},
	{`\$ROCM_PATH|(?m)^(clang\+\+|cmake) `, (*shell).useROCm},
	{`\$LIBS`, (*shell).useDeviceLibs},
}

// shortened rewrites the commands that would take minutes, or would run this test again.
var shortened = [][2]string{
	{`\s+# .*`, ""},
	{`(go test \./e2e/interpreter/planted)`, "$1 -run /inference/stores"},
	{`WAVEC_E2E_FULL=1 (go test -v \./e2e/llvm/checker)`, "$1"}, // its sample
	{`(go test \./e2e/bazel .*-bench .*)`, "$1 -kernels 2"},
	{`(go test \./e2e/bazel .*) -update`, "$1"}, // which compares instead
	{`(?m)^go test \./\.\.\.$`, `grep -q '^  go test .*\./\.\.\.$$' .ci/run`},
	{`(?m)^\.ci/run((?: (?:install|lint|test|docs|bazel|consumers|frontends))*)$`, `for step in$1; do grep -q "^step_$$step()" "$$CHECKOUT/.ci/run"; done`},
	{`(bazel test .*)//\.\.\.`, "$1//examples/..."},
	{`-run \S+ -fuzz (\w+) -fuzztime \S+`, "-run $1"}, // its seeds alone
	{`(-(?:mutants|calls|seeds)) \d+`, "$1 50"},
	{`(go test .*-bench .*)`, "$1 -benchtime 1x"},
	{`(?m)^((?:\w+=\S+ )*go test) `, "$1 -v "}, // so that a skip shows
	{`(go run \./e2e/cmd/randkernel .*?)(\d+)-\d+`, "$1$2"},
	{`(go run \./e2e/cmd/hipsuite.*)`, "wavec exec --target gfx1100 -- $1 -stride 200"},
	{`(go run \./e2e/cmd/bench.*)`, "$1 -runs 1 -target gfx1100 -sets science -match '" + smallModule + "|" + smallShape + "'"},
	{`(go run \./rules/sdk.*)/opt/rocm(.*)`, `$1"$$ROCM_PATH"$2 -hip=false -o "$$SCRATCH/sdk.tar.gz"`},
	{`(go test \./e2e/drivers .*-bench .*)`, "$1 -modules 1"},
	{`(go run \./rules/release.*)`, `$1 -platforms linux_amd64 -o "$$SCRATCH"`},
}

const smallModule, smallShape = "silx-addition", "switch cases"

func TestCommands(t *testing.T) {
	bin := buildWavec(t)
	for _, p := range readPages(t) {
		t.Run(p.name, func(t *testing.T) {
			dir := readersFolder(t)
			for _, b := range p.blocks {
				t.Run(fmt.Sprint(b.line), func(t *testing.T) { newShell(t, dir, bin).try(b) })
			}
		})
	}
}

func buildWavec(t *testing.T) (dir string) {
	dir = t.TempDir()
	_, err := tools.Run(nil, "go", "-C", checkout, "build", "-buildvcs=false", "-o", dir, "./cmd/wavec")
	tools.Check(t, err)
	return dir
}

// readersFolder is where a page's blocks run, one after another.
func readersFolder(t *testing.T) string {
	dir := t.TempDir()
	tools.Check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(checkout, "examples"))))
	for name, source := range standIns {
		tools.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(read(t, source)), 0o666))
	}
	return dir
}

// copyCheckout copies what git does not ignore.
func copyCheckout(t *testing.T) string {
	tools.Need(t, "git", "tar")
	s := newShell(t, checkout)
	s.must(`git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -xC "$SCRATCH"`)
	return s.scratch
}

// A shell runs scripts in a folder.
type shell struct {
	t            *testing.T
	dir, scratch string
	prelude      string
}

func newShell(t *testing.T, dir string, path ...string) *shell {
	tools.Need(t, "bash")
	s := &shell{t: t, dir: dir, scratch: t.TempDir(), prelude: "set -euo pipefail; unset WAVEC_E2E_FULL WAVEC_E2E_BAZEL\n"}
	s.export("SCRATCH", s.scratch)
	s.export("GOBIN", s.scratch)
	s.export("CHECKOUT", checkout)
	s.export("PATH", strings.Join(append(path, os.Getenv("PATH")), ":"))
	return s
}

func (s *shell) export(name, value string) {
	s.prelude += "export " + name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'\n"
}

func (s *shell) run(script string) (output string, err error) {
	cmd := exec.Command("bash", "-c", s.prelude+script)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *shell) must(script string) string {
	s.t.Helper()
	output, err := s.run(script)
	if err != nil || matches(`(?m)no tests to run|^--- SKIP`, output) {
		s.t.Fatalf("%s\nended with %v:\n%.6000s", script, err, output)
	}
	return output
}

func (s *shell) skipUnless(ok bool, what string) {
	if !ok {
		s.t.Skip("needs " + what)
	}
}

// useLLVM gives Debian's programs their plain names.
func (s *shell) useLLVM() {
	tools.Need(s.t, tools.Clang, tools.LLC, tools.MC, tools.LLD)
	s.prelude += `for name in clang llc llvm-mc ld.lld mlir-opt mlir-translate; do eval "$name() { $name-22 \"\$@\"; }"; done` + "\n"
}

// useROCm has clang++ and CMake find HIP.
func (s *shell) useROCm() {
	s.skipUnless(tools.Full(), "WAVEC_E2E_FULL=1")
	tools.Need(s.t, tools.Clang, "cmake", "make")
	env, err := tools.HIPEnvironment()
	tools.Check(s.t, err)
	for name, value := range env {
		s.export(name, value)
	}
	s.prelude += `clang++() { $HIPCXX $HIPFLAGS "$@"; }` + "\n"
}

// usePython has the package in the checkout call the wavec on PATH.
func (s *shell) usePython() {
	python, err := tools.Python()
	tools.Check(s.t, err)
	s.export("PYTHONPATH", filepath.Join(checkout, "toolchain/python"))
	s.export("PYTHON", python)
	s.export("WAVEC", "wavec")
	s.prelude += `python() { "$PYTHON" -B "$@"; }; export TRITON_CACHE_DIR=$SCRATCH` + "\n"
}

func (s *shell) useDeviceLibs() {
	dir, err := tools.DeviceLibs()
	tools.Check(s.t, err)
	s.export("LIBS", dir)
}

func (s *shell) needBazel() { s.skipUnless(os.Getenv("WAVEC_E2E_BAZEL") == "1", "WAVEC_E2E_BAZEL=1") }

// useBazel calls Bazel as .ci/run does, whose disk cache it shares.
func (s *shell) useBazel() {
	s.needBazel()
	prefix, err := tools.Conda("bazel=7.7.1")
	tools.Check(s.t, err)
	cache, err := tools.CacheDir("bazel-disk-cache")
	tools.Check(s.t, err)
	s.dir = copyCheckout(s.t)
	tools.Check(s.t, os.WriteFile(filepath.Join(s.dir, "user.bazelrc"), fmt.Appendf(nil, "build --disk_cache=%q\n", cache), 0o666))
	s.export("JAVA_HOME", prefix+"/lib/jvm")
	s.export("BAZEL", prefix)
	s.prelude += `bazel() { "$BAZEL/bin/bazel-real" --output_user_root="$SCRATCH" --install_base="$(echo "$BAZEL"/share/bazel/install/*[0-9a-f])" "$@"; }
		trap 'bazel shutdown; chmod -R u+w "$SCRATCH"' EXIT
	`
}

// try runs a block, or checks it in the way that its language allows.
func (s *shell) try(b block) {
	if b.language == "sh" || b.language == "console" || b.language == "python" {
		for _, need := range needs {
			if matches(need.pattern, regexp.MustCompile(`(?m)^\$ `).ReplaceAllString(b.text, "")) {
				need.prepare(s)
			}
		}
	}
	switch b.language {
	case "sh":
		s.must(shorten(b.text))
	case "console":
		s.trySession(b.text)
	case "python":
		s.must("python " + s.save("main.py", b.text))
	case "go":
		s.tryProgram(b.text)
	case "starlark":
		s.findIn(b.text, "\n\n", "examples/consumer/*/BUILD.bazel", "examples/hip/*.bazel")
	case "text":
		s.findIn(b.text, "\n", "internal/isa/table/*.txt", "internal/ir/intrinsics.txt", "lowering/simplify/rules.txt")
	default:
		s.t.Errorf("a block is sh, console, python, go, starlark or text, not %q", b.language)
	}
}

func shorten(script string) string {
	for _, rule := range shortened {
		script = regexp.MustCompile(rule[0]).ReplaceAllString(script, rule[1])
	}
	return script
}

func (s *shell) save(name, content string) (quoted string) {
	tools.Check(s.t, os.WriteFile(filepath.Join(s.scratch, name), []byte(content), 0o666))
	return `"$SCRATCH/` + name + `"`
}

// trySession runs each line that starts with "$ ", and wants the output shown,
// in which "..." is any text. A command fails if and only if that says "error:".
func (s *shell) trySession(text string) {
	steps := strings.Split("\n"+strings.TrimSuffix(text, "\n"), "\n$ ")
	if steps[0] != "" {
		s.t.Fatal(`a session starts with "$ "`)
	}
	for _, step := range steps[1:] {
		command, want, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", ""), "\n")
		got, err := s.run(command)
		pattern := `(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + `\n?\z`
		if (err != nil) != strings.Contains(want, "error:") || !matches(pattern, got) {
			s.t.Errorf("%s\nended with %v and printed\n%s\nwant\n%s", command, err, got, want)
		}
	}
}

// tryProgram builds a program outside the module, where it sees only the public
// API, and wants what its comment "// Output: " says.
func (s *shell) tryProgram(text string) {
	got := s.must(`go -C "$CHECKOUT" build -o "$SCRATCH/main" ` + s.save("main.go", text) + ` && "$SCRATCH/main"`)
	if want := strings.Join(captures(`// Output: (.*\n)`, text), ""); got != want {
		s.t.Errorf("the program printed\n%swant\n%s", got, want)
	}
}

// findIn wants each part of an excerpt in the files, which other tests build.
func (s *shell) findIn(excerpt, separator string, patterns ...string) {
	var files string
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(checkout, pattern))
		for _, path := range paths {
			files += read(s.t, strings.TrimPrefix(path, checkout))
		}
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for part := range strings.SplitSeq(excerpt, separator) {
		if !strings.Contains(words(files), words(part)) {
			s.t.Errorf("%q is not in %v", part, patterns)
		}
	}
}
