// Package drivers puts wavec under the tools that people build with: clang's
// driver, CMake, pip and Triton.
package drivers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var checkout, _ = filepath.Abs("../..")

// A shell runs scripts in a folder outside the checkout.
type shell struct {
	t   testing.TB
	dir string
	env []string
}

func newShell(t testing.TB) *shell {
	tools.Need(t, "bash")
	return &shell{t, t.TempDir(), append(os.Environ(), "CHECKOUT="+checkout, "PYTHONDONTWRITEBYTECODE=1", "WAVEC=")}
}

// withWavec builds wavec, and puts it on PATH.
func (s *shell) withWavec() *shell {
	s.must(`go -C "$CHECKOUT" build -buildvcs=false -o "$PWD/bin/" ./cmd/wavec`)
	s.export("PATH", s.path("bin")+":"+os.Getenv("PATH"))
	return s
}

func (s *shell) export(name, value string) { s.env = append(s.env, name+"="+value) }

func (s *shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shell) in(t testing.TB) *shell { return &shell{t, s.dir, s.env} }

func (s *shell) run(script string) (string, error) {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *shell) must(script string) string {
	s.t.Helper()
	out, err := s.run(script)
	if err != nil {
		s.t.Fatalf("%s\nended with %v:\n%.8000s", script, err, out)
	}
	return out
}

func (s *shell) wantFailure(script, message string) {
	s.t.Helper()
	if out, err := s.run(script); err == nil || !strings.Contains(out, message) {
		s.t.Errorf("%s\nended with %v, want a failure that says %q:\n%.4000s", script, err, message, out)
	}
}
