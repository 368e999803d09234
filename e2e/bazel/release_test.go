package bazel

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const testVersion = "0.0.0-test"

// A release is the output of the release tool.
type release struct {
	dir               string
	module, workspace string // what it says to put in MODULE.bazel and in WORKSPACE
}

// makeRelease runs the release tool of a source tree.
func makeRelease(t testing.TB, source string, flags ...string) release {
	r := release{dir: t.TempDir()}
	args := []string{"-C", source, "run", "./rules/release", "-version", testVersion, "-url", "https://example.invalid/wavec", "-o", r.dir}
	usage, err := tools.Run(nil, "go", append(args, flags...)...)
	tools.Check(t, err)
	r.module, r.workspace, _ = strings.Cut(string(usage), "# WORKSPACE\n")
	return r
}

// use makes a workspace depend on a copy of the rules and on the release's binaries.
func (w *workspace) use(r release) {
	w.copyFromCheckout("rules", "../rules_wavec/rules")
	for _, name := range []string{"MODULE.bazel", "BUILD.bazel", "WORKSPACE"} {
		w.write("../rules_wavec/"+name, readFile(w.t, filepath.Join(checkout, name)))
	}
	w.flags("common", "--distdir="+r.dir)
	if w.bzlmod {
		w.write("MODULE.bazel", `bazel_dep(name = "platforms", version = "0.0.10")
bazel_dep(name = "rules_cc", version = "0.1.1")
bazel_dep(name = "rules_wavec")
local_path_override(module_name = "rules_wavec", path = "../rules_wavec")
`+r.module)
	} else {
		w.write("WORKSPACE", `local_repository(name = "rules_wavec", path = "../rules_wavec")`+"\n"+r.workspace)
	}
}

// TestRelease builds from two paths. Only a full run cross-compiles for every platform.
func TestRelease(t *testing.T) {
	needBazel(t)
	flags, platforms := []string{"-platforms", "linux_amd64"}, 1
	if tools.Full() {
		flags, platforms = nil, 6
	}
	elsewhere := &workspace{t: t, dir: t.TempDir()}
	elsewhere.copyFromCheckout(".", ".")
	first, second := makeRelease(t, checkout, flags...), makeRelease(t, elsewhere.dir, flags...)

	sums := readFile(t, filepath.Join(first.dir, "SHA256SUMS"))
	if again := readFile(t, filepath.Join(second.dir, "SHA256SUMS")); again != sums || strings.Count(sums, "\n") != 2*platforms {
		t.Errorf("want the same checksums of %d archives and wheels twice, got\n%s\n%s", platforms, sums, again)
	}
	for line := range strings.Lines(sums) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		data, err := os.ReadFile(filepath.Join(first.dir, name))
		tools.Check(t, err)
		t.Logf("%s: %d bytes", name, len(data))
		if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != sum || len(data) >= 10e6 {
			t.Errorf("%s has %d bytes and the checksum %s, want under 10 MB and %s", name, len(data), got, sum)
		}
	}
}
