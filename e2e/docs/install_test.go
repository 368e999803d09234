package docs

import (
	"runtime"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

func needFull(t *testing.T) {
	if !tools.Full() {
		t.Skip("needs WAVEC_E2E_FULL=1")
	}
}

// doMainJob runs the README's first session with nothing but wavec and its input.
func doMainJob(t *testing.T, bin, version string) {
	s := newShell(t, readersFolder(t))
	s.prelude += "unset $(compgen -e | grep -v '^SHELLOPTS$')\n"
	s.export("PATH", bin)
	if got := s.must("wavec version"); !strings.HasPrefix(got, "wavec "+version+" ") {
		t.Errorf("wavec version says %q, want %s", got, version)
	}
	for _, b := range parsePage(t, "README.md").blocks {
		if b.language == "console" && strings.Contains(b.text, "wavec compile") && strings.Contains(b.text, "wavec run") {
			s.trySession(b.text)
			return
		}
	}
	t.Error("the README does not compile and run a kernel")
}

// TestGoInstallFromGit has git take a local repository for the module's own.
// The other modules come from this machine's module cache.
func TestGoInstallFromGit(t *testing.T) {
	needFull(t)
	s := newShell(t, copyCheckout(t))
	s.must(`
		export GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=file
		git config --global "url.file://$PWD.insteadOf" https://github.com/wavec-dev/wavec
		git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm 'Add wavec' && git tag v0.0.1
		go mod download
		export GOPROXY=file://$(go env GOMODCACHE)/cache/download GONOPROXY=github.com/wavec-dev/wavec GOSUMDB=off
		export GOMODCACHE=$SCRATCH/modules GOFLAGS='-modcacherw -trimpath' CGO_ENABLED=0
		cd "$SCRATCH" && go install github.com/wavec-dev/wavec/cmd/wavec@latest`)
	doMainJob(t, s.scratch, "v0.0.1")
}

func TestReleaseArchive(t *testing.T) {
	needFull(t)
	s := newShell(t, checkout)
	s.export("PLATFORM", runtime.GOOS+"_"+runtime.GOARCH)
	s.must(`
		go run ./rules/release -version 0.0.1 -platforms "$PLATFORM" -o "$SCRATCH"
		cd "$SCRATCH" && mkdir 'some place' && tar -xzf "wavec-0.0.1-$PLATFORM.tar.gz" -C 'some place'`)
	doMainJob(t, s.scratch+"/some place", "0.0.1")
}
