// Package bazel tests the rules with real Bazel, in workspaces outside the
// checkout. The tests take minutes, so they run only with WAVEC_E2E_BAZEL=1.
package bazel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const checkout = "../.."

// A setup is a version of Bazel and a way to declare dependencies.
type setup struct {
	version string
	bzlmod  bool
}

var (
	workspace7 = setup{"7.7.1", false}
	bzlmod7    = setup{"7.7.1", true}
	bzlmod9    = setup{"9.0.0", true}
)

func (s setup) String() string {
	if s.bzlmod {
		return s.version + "-bzlmod"
	}
	return s.version + "-workspace"
}

// hasCC reports whether C++ rules work offline. Bazel 9's are in the real rules_cc, so there they do nothing.
func (s setup) hasCC() bool { return s.version < "9" }

func needBazel(t testing.TB) {
	if os.Getenv("WAVEC_E2E_BAZEL") != "1" {
		t.Skip("needs WAVEC_E2E_BAZEL=1, which .ci/run consumers sets")
	}
}

// A workspace is a folder with a Bazel server of its own.
type workspace struct {
	setup
	t         testing.TB
	root, dir string // dir is in root, beside the server's files
	command   []string
	env       []string
}

// hostTools are all that is on PATH: what Bazel's test wrapper and its C++ toolchain call.
var hostTools = strings.Fields(`ar as awk basename bash cat chmod cp cut date dirname env file find gcc grep ld ln ls mkdir
	mktemp mv nm ps pwd readlink rm sed sh sleep sort stat tail tee touch tr true uname wc xargs zip`)

// newWorkspace makes an empty workspace that can download nothing, and whose
// actions run in the sandbox with no network. Its environment is PATH alone.
func newWorkspace(t testing.TB, s setup) *workspace {
	t.Helper()
	prefix, err := tools.Conda("bazel=" + s.version)
	tools.Check(t, err)
	// conda's wrapper splits quoted arguments, and the helpers find their libraries only from this install base.
	bases, _ := filepath.Glob(filepath.Join(prefix, "share/bazel/install/*[0-9a-f]"))
	if len(bases) != 1 {
		t.Fatalf("%s has the install bases %q, want one", prefix, bases)
	}
	w := &workspace{setup: s, t: t, root: t.TempDir()}
	w.dir = filepath.Join(w.root, "workspace")
	w.command = []string{
		filepath.Join(prefix, "bin/bazel-real"), "--nosystem_rc", "--nohome_rc", "--bazelrc=" + filepath.Join(w.root, "bazelrc"),
		"--install_base=" + bases[0], "--server_javabase=" + filepath.Join(prefix, "lib/jvm"),
		"--output_user_root=" + filepath.Join(w.root, "output"), "--max_idle_secs=300", shortLivedJVM,
	}
	w.env = []string{"PATH=" + barePath(t)}
	w.flags("common", "--repository_disable_download", "--color=no", "--curses=no", "--noshow_progress")
	w.flags("build", "--spawn_strategy=linux-sandbox", "--nosandbox_default_allow_network", "--incompatible_strict_action_env", "--jobs=2")
	w.useStandIns()
	t.Cleanup(func() {
		w.shutdown()
		_ = exec.Command("chmod", "-R", "u+w", w.root).Run() // Bazel's outputs are read-only
	})
	return w
}

// shortLivedJVM spares the tests the optimising compiler.
const shortLivedJVM = "--host_jvm_args=-XX:TieredStopAtLevel=1"

// withUsualJVM runs Bazel as users do. Only the optimising compiler has the processor's SHA instructions, with which an SDK is hashed.
func (w *workspace) withUsualJVM() *workspace {
	w.command = slices.DeleteFunc(w.command, func(flag string) bool { return flag == shortLivedJVM })
	return w
}

// barePath returns a folder of links to those hostTools that are installed.
func barePath(t testing.TB) string {
	dir, err := tools.CacheDir("bazel-path")
	tools.Check(t, err)
	for _, name := range hostTools {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, name)); !os.IsExist(err) {
				tools.Check(t, err)
			}
		}
	}
	return dir
}

// useStandIns replaces the repositories that Bazel would download.
func (w *workspace) useStandIns() {
	archive, err := txtar.ParseFile(checkout + "/rules/private/dev/stand_ins.txtar")
	tools.Check(w.t, err)
	for _, file := range archive.Files {
		w.write("../stand_ins/"+file.Name, string(file.Data))
	}
	if !w.bzlmod {
		w.flags("common", "--noenable_bzlmod")
		for _, name := range []string{"bazel_skylib", "package_metadata", "platforms", "rules_cc", "rules_python", "rules_shell"} {
			w.flags("common", fmt.Sprintf("--override_repository=%s=%s/stand_ins/%[1]s", name, w.root))
		}
		return
	}
	w.write("../registry/bazel_registry.json", "{}")
	w.flags("common", "--registry=file://"+w.root+"/registry", "--lockfile_mode=off", "--noenable_workspace")
	names := "apple_support buildozer platforms protobuf rules_cc rules_java rules_license rules_python zlib"
	if w.hasCC() {
		names += " rules_proto"
	} else {
		names += " rules_shell"
		w.write("../stand_ins/rules_cc/cc/defs.bzl", "def cc_library(name, **_kw): native.filegroup(name = name)\ncc_binary, cc_test, CcInfo, cc_common = cc_library, cc_library, provider(), None\n")
	}
	w.override(strings.Fields(names)...)
}

// override replaces modules by their stand-ins. Bazel refuses any that nothing needs.
func (w *workspace) override(modules ...string) {
	for _, name := range modules {
		w.flags("common", fmt.Sprintf("--override_module=%s=%s/stand_ins/%[1]s", name, w.root))
	}
}

// flags adds a line to the rc file.
func (w *workspace) flags(command string, flags ...string) {
	w.appendTo("../bazelrc", command+" "+strings.Join(flags, " ")+"\n")
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name, content string) {
	w.t.Helper()
	tools.Check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	tools.Check(w.t, os.WriteFile(w.path(name), []byte(content), 0o666))
}

func (w *workspace) read(name string) string {
	w.t.Helper()
	return readFile(w.t, w.path(name))
}

func (w *workspace) appendTo(name, content string) {
	old, _ := os.ReadFile(w.path(name))
	w.write(name, string(old)+content)
}

// edit replaces text in a file, and returns a function that puts it back.
func (w *workspace) edit(name, old, new string) (undo func()) {
	w.t.Helper()
	before := w.read(name)
	wantContains(w.t, name, before, old)
	w.write(name, strings.Replace(before, old, new, 1))
	return func() { w.write(name, before) }
}

// unpack writes the files of an archive in testdata.
func (w *workspace) unpack(name string) {
	archive, err := txtar.ParseFile("testdata/" + name)
	tools.Check(w.t, err)
	for _, file := range archive.Files {
		w.write(file.Name, string(file.Data))
	}
}

// copyFromCheckout copies a folder of the checkout, less what git ignores.
func (w *workspace) copyFromCheckout(from, to string) {
	names, err := tools.Run(nil, "git", "-C", filepath.Join(checkout, from), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	tools.Check(w.t, err)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		if data, err := os.ReadFile(filepath.Join(checkout, from, name)); !os.IsNotExist(err) { // it may be deleted
			tools.Check(w.t, err)
			w.write(filepath.Join(to, name), string(data))
		}
	}
}

// in returns the workspace for use by a subtest.
func (w *workspace) in(t testing.TB) *workspace {
	sub := *w
	sub.t = t
	return &sub
}

func (w *workspace) try(args ...string) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	cmd := exec.Command(w.command[0], slices.Concat(w.command[1:], args)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.env, &out, &log
	err = cmd.Run()
	return out.String(), log.String(), err
}

// bazel runs a command that must succeed, and returns its standard output.
func (w *workspace) bazel(args ...string) string {
	w.t.Helper()
	stdout, stderr, err := w.try(args...)
	if err != nil {
		w.t.Fatalf("bazel %s: %v\n%.6000s%.6000s", strings.Join(args, " "), err, stderr, stdout)
	}
	return stdout
}

// fails runs a command that must fail, and returns all that it printed.
func (w *workspace) fails(args ...string) string {
	w.t.Helper()
	stdout, stderr, err := w.try(args...)
	if err == nil {
		w.t.Fatalf("bazel %s succeeded:\n%s", strings.Join(args, " "), stderr)
	}
	return stderr + stdout
}

func (w *workspace) shutdown() { _, _, _ = w.try("shutdown") }

// A spawn is an action's process, as the execution log has it.
type spawn struct {
	Mnemonic, Runner string
	ListedOutputs    []string
}

func (s spawn) String() string { return s.Mnemonic + " " + filepath.Base(s.ListedOutputs[0]) }

// spawns runs a build or a test, and returns what it ran or took from the disk cache.
func (w *workspace) spawns(command string, args ...string) (spawns []spawn) {
	w.t.Helper()
	log := filepath.Join(w.root, "spawns.json")
	w.bazel(append([]string{command, "--execution_log_json_file=" + log}, args...)...)
	for decoder := json.NewDecoder(strings.NewReader(readFile(w.t, log))); decoder.More(); {
		var s spawn
		tools.Check(w.t, decoder.Decode(&s))
		spawns = append(spawns, s)
	}
	return spawns
}

func wantSpawns(t testing.TB, spawns []spawn, want ...string) {
	t.Helper()
	var got []string
	for _, s := range spawns {
		got = append(got, s.String())
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the build ran %q, want %q", got, want)
	}
}

func wantContains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.5000s", what, part, text)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	tools.Check(t, err)
	return string(data)
}
