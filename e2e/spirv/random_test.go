package spirv_test

import (
	"fmt"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

func eachRandomKernel(t *testing.T, dialect randkernel.Dialect, sample int, test func(*differential.Kernel, []byte) error) {
	tools.Need(t, validator)
	if tools.Full() {
		sample = 200
	}
	for seed := range sample {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			kernel := &differential.Kernel{IR: dialect.Generate(uint64(seed)).IR()}
			module, err := build(differential.ForSPIRV(kernel.IR, "k"), toolchain.Options{Level: toolchain.Level(seed % 2)})
			tools.Check(t, err)
			tools.Check(t, test(kernel, module))
		})
	}
}

func TestRandomIsValid(t *testing.T) {
	eachRandomKernel(t, randkernel.SPIRV, 40, func(*differential.Kernel, []byte) error { return nil })
}

func TestRandomOnPoCL(t *testing.T) {
	eachRandomKernel(t, randkernel.PoCL, 12, func(k *differential.Kernel, module []byte) error { return k.CheckSPIRV(module, "k") })
}
