package piglit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestLLVMGenerations proves the emulator's other generations on llc's code.
func TestLLVMGenerations(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	files, failures := load(t)
	for _, processor := range []string{"gfx90a", "gfx942", "gfx1030", "gfx1200"} {
		t.Run(processor, func(t *testing.T) {
			suite := piglit.Suite{Target: processor, Fails: failures, Build: buildWithLLVM(processor)}
			if passed, least := suite.Run(t, generationSample(files)), 590; tools.Full() && passed < least {
				t.Errorf("%d files pass, fewer than %d", passed, least)
			}
		})
	}
}

// TestLLVMWave64 does the same for RDNA's other wave size.
func TestLLVMWave64(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	files, failures := load(t)
	var wide []*piglit.File
	for _, file := range generationSample(files) {
		changed := *file
		changed.BuildOptions = append(slices.Clip(file.BuildOptions), "-mwavefrontsize64")
		wide = append(wide, &changed)
	}
	suite := piglit.Suite{Target: "gfx1100", Fails: failures, Build: buildWithLLVM("gfx1100")}
	suite.Run(t, wide)
}

func buildWithLLVM(processor string) func(*piglit.File, []byte) (device.Program, error) {
	return func(_ *piglit.File, bitcode []byte) (device.Program, error) {
		object, err := tools.LLVMCodeObject(bitcode, processor)
		if err != nil {
			return nil, err
		}
		return device.Emulate(object)
	}
}

// generationSample adds to a regular sample the files that use what differs
// most between generations: calls, scratch and the set-up of a wave.
func generationSample(files []*piglit.File) []*piglit.File {
	sample := tools.Sample(files, 60)
	for _, file := range files {
		setUp := strings.HasPrefix(file.Name, "get-") || file.Name == "calls-struct" || file.Name == "amdgcn-callee-saved-registers"
		if setUp && !slices.Contains(sample, file) {
			sample = append(sample, file)
		}
	}
	return sample
}
