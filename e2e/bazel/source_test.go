package bazel

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// useGo gives the workspace's repository rules git and Go, and shares with
// .ci/run the disk cache that holds rules_go's standard library.
func (w *workspace) useGo() {
	settings, err := tools.Run(nil, "go", "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE", "GOPATH")
	tools.Check(w.t, err)
	var env map[string]string
	tools.Check(w.t, json.Unmarshal(settings, &env))
	git, err := tools.Find("git")
	tools.Check(w.t, err)
	w.write("../bin/.keep", "")
	tools.Check(w.t, os.Symlink(git, w.path("../bin/git")))
	w.env = []string{w.env[0] + ":" + w.path("../bin") + ":" + env["GOROOT"] + "/bin", "GOPROXY=off", "GONOSUMDB=*"}
	for name, value := range env {
		w.env = append(w.env, name+"="+value)
	}
	cache, err := tools.CacheDir("bazel-disk-cache")
	tools.Check(w.t, err)
	w.flags("build", "--disk_cache="+cache)
}

// rulesGo returns the call that fetches rules_go in the checkout's WORKSPACE, and the module's folder.
func rulesGo(t testing.TB) (call, dir string) {
	match := regexp.MustCompile(`(?s)\ngo_module\(.*?module = "(.*?)".*?\)\n`).FindStringSubmatch(readFile(t, checkout+"/WORKSPACE"))
	info, err := tools.Run(nil, "go", "mod", "download", "-json", match[1])
	tools.Check(t, err)
	var module struct{ Dir string }
	tools.Check(t, json.Unmarshal(info, &module))
	return match[0], module.Dir
}

// useRulesGoModule stands in for the registry's copy of rules_go, and for its dependencies.
func (w *workspace) useRulesGoModule() {
	_, dir := rulesGo(w.t)
	tools.Check(w.t, os.CopyFS(w.path("../stand_ins/rules_go"), os.DirFS(dir)))
	tools.Check(w.t, exec.Command("chmod", "-R", "u+x", w.path("../stand_ins/rules_go")).Run())
	w.override("rules_go", "bazel_features", "bazel_skylib", "gazelle", "package_metadata", "rules_proto")
}

func TestSourceFromGit(t *testing.T) {
	needBazel(t)
	w := newWorkspace(t, workspace7)
	w.copyFromCheckout("examples/consumer", ".")
	w.copyFromCheckout(".", "../origin")
	git := func(args ...string) string {
		out, err := tools.Run(nil, "git", append([]string{"-C", w.path("../origin"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
		tools.Check(t, err)
		return strings.TrimSpace(string(out))
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "Add wavec")

	w.useGo()
	w.unpack("source.txtar")
	call, _ := rulesGo(t)
	w.write("WORKSPACE", fmt.Sprintf(w.read("WORKSPACE"), "file://"+w.path("../origin"), git("rev-parse", "HEAD"), call))
	w.bazel("test", "--@io_bazel_rules_go//go/config:pure", "//kernels:all", "//embed:all")
	wantContains(t, "the tool's path", w.commandOf("--@io_bazel_rules_go//go/config:pure")[0], "bazel-out/", "-exec", "wavec_source")
}

// TestSourceWithBzlmod builds the example with its own MODULE.bazel, and the
// checkout with its. Each compiles Go's standard library anew.
func TestSourceWithBzlmod(t *testing.T) {
	if needBazel(t); !tools.Full() {
		t.Skip("needs WAVEC_E2E_FULL=1")
	}
	w := newWorkspace(t, bzlmod9)
	w.copyFromCheckout(".", ".")
	w.useGo()
	w.useRulesGoModule()
	w.bazel("test", "//examples/saxpy:all")
	w.shutdown()

	w.dir = filepath.Join(w.dir, "examples/consumer")
	w.bazel("test", "--@rules_go//go/config:pure", "//kernels:all")
}
