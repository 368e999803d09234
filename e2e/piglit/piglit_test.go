// Package piglit_test holds the emulator and the compiler to piglit's expected
// values. To run one file:
//
//	go test ./e2e/piglit -run 'TestLLVM/gfx1100/file/^calls$' -v
package piglit_test

import (
	"bytes"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// load returns the files, and those among them that llc's code fails.
func load(t *testing.T) ([]*piglit.File, map[string]string) {
	t.Helper()
	tools.Need(t, tools.Clang)
	files, err := piglit.Load()
	tools.Check(t, err)
	failures, err := piglit.ReadList("testdata/llvm_failures.txt", files)
	tools.Check(t, err)
	return files, failures
}

// TestLLVM proves the emulator on llc's code, before it judges wavec's.
func TestLLVM(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	files, failures := load(t)
	tools.Each(t, tools.AllTargets, func(t *testing.T, target string) {
		suite := piglit.Suite{
			Target: target,
			Fails:  failures,
			Build: func(file *piglit.File, bitcode []byte) (device.Program, error) {
				object, err := tools.LLVMCodeObject(bitcode, target)
				if err == nil && !bytes.Contains(file.Source, []byte("__asm")) { // llc does not look into inline assembly
					err = checker.Check(object)
				}
				if err != nil {
					return nil, err
				}
				return device.Emulate(object)
			},
		}
		suite.Run(t, sample(target, files))
	})
	if least := 595; len(files)-len(failures) < least {
		t.Errorf("%d of %d files are listed as failing, so fewer than %d pass", len(failures), len(files), least)
	}
}
