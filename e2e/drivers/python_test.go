package drivers

import (
	"runtime"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestWheel installs the release's wheel outside the checkout, and runs the package's own tests on it.
func TestWheel(t *testing.T) {
	python, err := tools.Python()
	tools.Check(t, err)
	s := newShell(t)
	s.export("PYTHON", python)
	s.export("PLATFORM", runtime.GOOS+"_"+runtime.GOARCH)
	s.must(`go -C "$CHECKOUT" run ./rules/release -version 1.2.0-rc1 -platforms "$PLATFORM" -o "$PWD/dist"
		"$PYTHON" -m venv bare && bare/bin/pip install --no-index --find-links dist --pre wavec`)

	t.Run("alone", func(t *testing.T) {
		got := s.in(t).must(`cp "$CHECKOUT/examples/saxpy/saxpy.ll" .
			bare/bin/python -c 'import wavec; open("k.hsaco", "wb").write(wavec.compile(open("saxpy.ll").read(), "gfx1100"))'
			bare/bin/wavec version
			bare/bin/wavec run k.hsaco --kernel saxpy --grid 1 --block 64 --arg i32=1 --arg f32=2 --arg 'f32[]=3' --arg 'f32[]=4'`)
		if !strings.HasPrefix(got, "wavec 1.2.0-rc1 ") || !strings.HasSuffix(got, "arg3: 10\n") {
			t.Errorf("got %s", got)
		}
	})
	t.Run("notices", func(t *testing.T) {
		s := s.in(t)
		notices := s.must(`tar -xzf dist/*.tar.gz && cmp NOTICES.txt bare/lib/*/site-packages/wavec-*/licenses/NOTICES.txt && cat NOTICES.txt`)
		for module := range strings.Lines(s.must(`echo Go; go version -m wavec | awk '$1 == "dep" { print $2, $3 }'`)) {
			if !strings.Contains(notices, "==== "+strings.TrimSpace(module)+": ") {
				t.Errorf("the notices lack the licence of %s", module)
			}
		}
	})
	t.Run("pytest", func(t *testing.T) {
		t.Log(s.in(t).must(`bare/bin/pip install --no-index --target site dist/*.whl >/dev/null
			cp -r "$CHECKOUT/toolchain/python/tests" . && PYTHONPATH=$PWD/site "$PYTHON" -m pytest -q tests`))
	})
}
