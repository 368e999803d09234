package engine

import (
	"github.com/wavec-dev/wavec/emulator/internal/race"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/trace"
)

// traced names the wave to an observer, who must not hear of what runs ahead of its turn.
func (w *wave) traced() trace.Wave {
	w.communicate()
	return trace.Wave{Group: w.group.checks.number, Index: w.index}
}

func (w *wave) traceAccess(a *race.Access, win *window) {
	event := trace.Access{Wave: w.traced(), Local: win.space == localSpace, Size: a.Size, Writes: a.Writes, Atomic: a.Kind.IsAtomic()}
	for lane := range simd.Each(a.Lanes) {
		if event.Address, event.Stored = a.Offset(lane), event.Stored[:0]; !event.Local {
			event.Address += win.view.Addr
		}
		for i := 0; a.Regs != nil && i < a.Size; i++ {
			event.Stored = append(event.Stored, a.Byte(lane, i))
		}
		w.group.checks.observer.Access(event)
	}
}
