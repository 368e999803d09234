package addrspace

import (
	"flag"
	"os"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first random pointer program")
	seeds     = flag.Uint64("seeds", 150, "how many to try")
)

func TestRandomProgramsAgreeWithInferenceOnAndOff(t *testing.T) {
	count, with, without := *seeds, 0, 0
	if tools.Full() {
		count *= 20
	}
	off := options()
	off.Disable = []string{"infer-address-spaces"}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		ir := randomProgram(seed)
		result := func(opts toolchain.Options, flat *int) []byte {
			var out []byte
			object, err := toolchain.Compile(inputs(ir), opts)
			if err == nil {
				*flat += flatCount(t, object)
				out, err = run(object, lanes*wordsPerLane)
			}
			if err != nil {
				t.Fatalf("seed %d, in %s, without %v: %v", seed, save(t, ir), opts.Disable, err)
			}
			return out
		}
		want := result(off, &without)
		if err := device.SameBytes(result(options(), &with), want); err != nil {
			t.Fatalf("seed %d, in %s: %v", seed, save(t, ir), err)
		}
		if seed%10 == 0 { // every chain must come to a cause
			if _, err := toolchain.Explain(inputs(ir), toolchain.ReportHTML, options()); err != nil {
				t.Fatalf("seed %d, in %s: %v", seed, save(t, ir), err)
			}
		}
	}
	if t.Logf("%d flat accesses with inference, %d without", with, without); with >= without {
		t.Error("inference changed nothing")
	}
}

// save leaves a failing program where it outlasts the test.
func save(t *testing.T, ir []byte) string {
	file := must(os.CreateTemp("", "pointers-*.ll"))(t)
	defer file.Close()
	must(file.Write(ir))(t)
	return file.Name()
}
