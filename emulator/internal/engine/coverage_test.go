package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

// unsupported holds the parts of the names of the operations that
// docs/emulator.md lists as missing.
var unsupported = []string{
	"image_get_lod", "ds_storexchg_2addr",
}

// Every operation in the tables has a meaning, and none of its forms crashes the emulator.
func TestEveryOperationRuns(t *testing.T) {
	for _, processor := range testProcessors {
		w := newBareWave(t, processor, "")
		for code := isa.Invalid + 1; code < isa.NumOps; code++ {
			if !code.On(w.gen.id) || code == isa.V_DUAL {
				continue
			}
			forms, refused := isatest.Legal(w.arch, code, choose(code.Is(isa.MatrixOp), 1, 6)), 0
			for _, in := range forms {
				// The registers hold garbage, so only a refusal before they are read counts.
				refused += int(bit(errors.Is(w.try(in), fault.ErrUnsupported) && w.op.Op == isa.Invalid))
			}
			listed := slices.ContainsFunc(unsupported, func(part string) bool { return strings.Contains(code.String(), part) })
			if missing := refused == len(forms); missing != listed {
				t.Errorf("%s: %v: unsupported is %t, want %t", processor, code, missing, listed)
			}
		}
	}
}

func (w bareWave) try(in isa.Inst) (err error) {
	defer fault.Catch(func(cause error) { err = cause })
	w.setMask(isa.Exec, 0x8000_0001_8000_0001)
	w.loads.forget()
	w.op = w.prepare(&op{original: in})
	w.op.run(w.wave, w.op)
	return nil
}
