package randkernel

import (
	"bytes"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

func TestSeedDecidesTheProgram(t *testing.T) {
	for seed := range uint64(10) {
		first, second := Generate(seed), Generate(seed)
		if !bytes.Equal(first.IR(), second.IR()) {
			t.Errorf("seed %d gives two programs", seed)
		}
	}
}

func TestShrinkKeepsTheFaultAndValidIR(t *testing.T) {
	tools.Need(t, tools.Opt)
	fails := func(ir []byte) bool {
		return bytes.Contains(ir, []byte("switch")) && bytes.Contains(ir, []byte("phi i32"))
	}
	for seed, shrunk := uint64(0), 0; shrunk < 3; seed++ {
		program := Generate(seed)
		before := program.IR()
		if !fails(before) {
			continue
		}
		shrunk++
		program.Shrink(fails)
		after := program.IR()
		if lines := bytes.Count(after, []byte("\n")); !fails(after) || lines > 60 {
			t.Errorf("seed %d shrinks to %d lines:\n%s", seed, lines, after)
		}
		_, err := tools.Run(after, tools.Opt, "-passes=verify", "-disable-output")
		tools.Check(t, err)
	}
}
