package engine

import (
	"errors"
	"fmt"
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

// unsupportedForms holds the parts of the reasons for which a form of another operation is refused.
var unsupportedForms = []string{"clamping a 64-bit integer", "DPP on a reversed operation", "on a conversion of small floats"}

// Every operation in the tables has a meaning with any modifiers, and none of its forms crashes the emulator.
func TestEveryOperationRuns(t *testing.T) {
	for _, processor := range testProcessors {
		w := newBareWave(t, processor, "")
		for _, code := range isatest.Ops(w.arch) {
			listed := slices.ContainsFunc(unsupported, func(part string) bool { return strings.Contains(code.String(), part) })
			for _, in := range isatest.Legal(w.arch, code, choose(code.Is(isa.MatrixOp), 3, 24)) {
				// The registers hold garbage, so only a refusal that comes from the instruction alone counts.
				err := w.try(in)
				refused := errors.Is(err, fault.ErrUnsupported) && (w.op.Op == isa.Invalid || code.Format().IsVALU())
				excused := slices.ContainsFunc(unsupportedForms, func(part string) bool { return strings.Contains(fmt.Sprint(err), part) })
				if refused != listed && !excused && (refused || w.op.Op != isa.Invalid) {
					t.Errorf("%s: %s: got %v, want unsupported to be %t", processor, in.Text(w.arch), err, listed)
					break
				}
			}
		}
	}
}

func (w bareWave) try(in isa.Inst) (err error) {
	defer fault.Catch(func(cause error) { err = cause })
	w.setMask(isa.Exec, 0x8000_0001_8000_0001)
	w.loads.forget()
	w.op = w.prepare(&op{Inst: in})
	w.keepingFile(func() { w.op.run(w.wave, w.op) })
	return nil
}
