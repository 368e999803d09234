package intrinsics_test

import (
	"os/exec"
	"testing"
)

// The generator writes to several packages, so no one package's test can see all its files.
func TestGeneratedFilesAreCurrent(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./gen", "-check")
	cmd.Dir = "../../../internal/ir"
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
