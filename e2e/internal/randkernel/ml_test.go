package randkernel

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/interp"
)

// Dead code is not printed, so a feature whose result goes nowhere would vanish without a sign.
func TestMLKernelsHaveEveryFeature(t *testing.T) {
	const seeds = 60
	for target, product := range map[string]string{"gfx950": "mfma", "gfx1100": "wmma"} {
		var kernels [][]byte
		for seed := range uint64(seeds) {
			kernels = append(kernels, GenerateML(seed, target).IR())
		}
		for _, feature := range []string{
			`= call <\d+ x float> @llvm.amdgcn.` + product, `= call <\d+ x i32> @llvm.amdgcn.` + product, `phi <(8|16) x float>`,
			`sched.barrier`, `sched.group.barrier`, `iglp.opt`, `update.dpp`, `buffer.load`, `buffer.store`, `llvm.loop`,
			`load half, ptr addrspace\(3\)`, `load i8, ptr addrspace\(1\)`, `store i16 \S+ ptr addrspace\(1\)`,
			`shufflevector <\d+ x half>`, `shufflevector <\d+ x bfloat>`, `fptrunc float \S+ to bfloat`, `phi ptr`,
			`old = atomicrmw \w+ ptr addrspace\(1\)`, `old = atomicrmw \w+ ptr addrspace\(3\)`,
		} {
			pattern, n := regexp.MustCompile(feature), 0
			for _, ir := range kernels {
				if pattern.Match(ir) {
					n++
				}
			}
			if t.Logf("%s: %d have %s", target, n, feature); n < seeds/20 {
				t.Errorf("%s: only %d of %d kernels have %s", target, n, seeds, feature)
			}
		}
	}
}

func TestShrinkingKeepsWhatAReadOfLDSNeeds(t *testing.T) {
	reads := regexp.MustCompile(`load <8 x i32>, ptr addrspace\(3\) @shared`)
	for seed, shrunk := uint64(0), 0; shrunk < 2; seed++ {
		program := GenerateML(seed, "gfx942")
		if !reads.Match(program.IR()) {
			continue
		}
		shrunk++
		program.Shrink(reads.Match)
		ir := program.IR()
		if stores, barriers := bytes.Count(ir, []byte("ptr addrspace(3) %")), bytes.Count(ir, []byte("call void @llvm.amdgcn.s.barrier")); stores == 0 || barriers != 3 {
			t.Errorf("seed %d keeps %d stores and %d barriers:\n%s", seed, stores, barriers, ir)
		}
		module, err := interp.Parse(ir, 64)
		if err != nil {
			t.Fatal(err)
		}
		if launch, err := LaunchOf(ir); err != nil || module.Run(launch) != nil || TargetOf(ir) != "gfx942" {
			t.Errorf("seed %d does not run once shrunk:\n%s", seed, ir)
		}
	}
}
