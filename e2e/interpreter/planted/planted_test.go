// Package planted_test shows that the random kernels find faults. It builds the
// compiler with one line changed at a time, through an overlay, so the product
// holds no switch for them. The builds run only with WAVEC_E2E_FULL=1.
package planted_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// The seeds pass without a fault.
const seeds = 530

var faults = []struct{ name, file, right, wrong string }{
	{"selection/negates the wrong term", "backends/amdgpu/isel/float.go", "sum.Neg ^= 2", "sum.Neg ^= 1"},
	{"selection/loads without the sign", "backends/amdgpu/isel/memory.go", "op = signedLoads[size].in(space)", "_ = signedLoads"},
	{"selection/keeps stale mask bits", "backends/amdgpu/isel/phi.go", "ph.onMasks(mir.MaskAndNot, variable, exec)", "variable"},
	{"allocation/moves for a swap", "backends/amdgpu/regalloc/rewrite.go", ".emit(isa.V_SWAP_B32,", ".emit(isa.V_MOV_B32,"},
	{"allocation/shares spill lanes", "backends/amdgpu/regalloc/rewrite.go", "slot%waveSize", "slot%4"},
	{"waits/counts one too many", "backends/amdgpu/waits/scoreboard.go", "min(w[c], s.age(r, c))", "min(w[c], s.age(r, c)+1)"},
	{"waits/forgets loads at joins", "backends/amdgpu/waits/scoreboard.go", "*scratch = append(joined, mine...)", "*scratch = joined"},
	{"inference/joins stay uniform", "dataflow/analysis/uniformity.go", "s.Raise(u.nodes[phi], true)", "_ = phi"},
	{"inference/ids are too small", "backends/amdgpu/hooks/hooks.go", "upTo(uint64(most))", "upTo(uint64(most / 2))"},
	{"inference/stores are overlooked", "backends/amdgpu/noclobber/noclobber.go", "written |= m.writtenBy(v, in)", "_ = m.writtenBy"},
	{"ml/products finish early", "backends/amdgpu/hazards/matrix.go", "m.passes + 3 + m.slower(t)", "m.passes + 2 + m.slower(t)"},
	{"ml/DPP forgets the old value", "backends/amdgpu/isel/lanes.go", "dpp.RowMask&dpp.BankMask == 15", "dpp.RowMask == 15"},
	{"ml/LDS loads pair across stores", "backends/amdgpu/isel/pairs.go", "if cb.hasEffect(earlier) || stores &&", "if stores && cb.hasEffect(earlier) || stores &&"},
}

func TestFaultsCanBePlanted(t *testing.T) {
	for _, fault := range faults {
		sourceWith(t, fault.file, fault.right)
	}
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	if !tools.Full() {
		t.Skip("needs WAVEC_E2E_FULL=1")
	}
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			faulty := buildWith(t, fault.file, fault.right, fault.wrong)
			kind := "general"
			if strings.HasPrefix(fault.name, "ml/") {
				kind = "ml"
			}
			for seed := range seeds {
				target := tools.Generations[seed%len(tools.Generations)]
				if report, err := exec.Command(faulty, "-o", t.TempDir(), "-kinds", kind, "-target", target, fmt.Sprint(seed)).CombinedOutput(); err != nil {
					if !bytes.Contains(report, []byte("0 of 1 kernels pass")) {
						t.Fatalf("%v: %s", err, report)
					}
					_, what, _ := bytes.Cut(report, []byte(".ll "))
					t.Logf("caught by seed %d on %s: %.120s", seed, target, what)
					return
				}
			}
			t.Errorf("%d seeds pass", seeds)
		})
	}
}

// sourceWith reads a file of the checkout, which must hold the text.
func sourceWith(t *testing.T, file, text string) (path string, source []byte) {
	path, err := filepath.Abs(filepath.Join("../../..", file))
	tools.Check(t, err)
	source, err = os.ReadFile(path)
	tools.Check(t, err)
	if !bytes.Contains(source, []byte(text)) {
		t.Fatalf("%s no longer has %q", file, text)
	}
	return path, source
}

// buildWith returns the path of a randkernel in whose compiler wrong stands for right.
func buildWith(t *testing.T, file, right, wrong string) string {
	path, source := sourceWith(t, file, right)
	dir := t.TempDir()
	changed, overlay, program := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "randkernel")
	tools.Check(t, os.WriteFile(changed, bytes.Replace(source, []byte(right), []byte(wrong), 1), 0o666))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	tools.Check(t, err)
	tools.Check(t, os.WriteFile(overlay, replacements, 0o666))
	_, err = tools.Run(nil, "go", "build", "-overlay", overlay, "-o", program, "../../cmd/randkernel")
	tools.Check(t, err)
	return program
}
