package engine

import (
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/asmtest"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A bareWave runs statements on registers that a test sets and reads directly.
type bareWave struct {
	*wave
	first *op
}

func newBareWave(t testing.TB, processor, text string) bareWave {
	t.Helper()
	object, size := asmtest.Assemble(t, processor, text), [3]uint32{64, 1, 1}
	d := &Dispatch{Code: NewCode(object, 0), Kernel: &object.Kernels[0], Memory: memory.NewSlots(1 << 46), Grid: size, Block: size, LDS: 256, Scratch: 64}
	k := newDispatch(t.Context(), d).newWorker()
	if text == "" { // for try, whose instructions name any register
		k.sgprs, k.vgprs, k.agprs = int(isa.VCC), 256, 256
		k.fileEnds[sgprFile], k.fileEnds[vgprFile], k.fileEnds[agprFile] = isa.VCC, isa.V0+256, isa.A0+256
	}
	w := k.startGroup(0).waves[0]
	w.takeFile()
	return bareWave{w, k.successor(k.successor(w.op))}
}

func (w bareWave) run() {
	w.next, w.state = w.first, running
	w.keepingFile(func() { w.advance(1<<20, 1<<20) })
}

// keepingFile lets a test go on with the registers of a wave that has ended.
func (w bareWave) keepingFile(run func()) {
	if run(); w.file == nil {
		w.registerFile = pop(&w.files)
	}
}
