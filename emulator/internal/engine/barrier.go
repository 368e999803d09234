package engine

import "github.com/wavec-dev/wavec/emulator/internal/fault"

func (w *wave) signalBarrier() {
	g := w.group
	if w.signalled > g.phase {
		fault.Raisef("the wave signals the barrier twice")
	}
	if w.checks != nil {
		w.checkSignal()
	}
	w.signalled = g.phase + 1
	g.arrived++
	g.releaseBarrier()
}

func (w *wave) awaitBarrier() {
	// A lone wave has no barrier. A wait without a signal never ends.
	if g := w.group; len(g.waves) > 1 && (w.signalled == 0 || w.signalled > g.phase) {
		w.state = atBarrier
	} else {
		w.passBarrier()
	}
}

// end finishes the wave. A barrier does not wait for waves that have ended.
func (w *wave) end(*op) {
	g := w.group
	if w.checks != nil {
		w.checkEnd()
	}
	w.state = ended
	w.releaseFile()
	g.live--
	if w.signalled > g.phase {
		g.arrived--
	}
	g.releaseBarrier()
}

func (g *workgroup) releaseBarrier() {
	if g.arrived < g.live {
		return
	}
	g.arrived = 0
	g.phase++
	if g.checks != nil {
		g.checks.Open()
	}
	for _, w := range g.waves {
		if w.state == atBarrier {
			w.passBarrier()
		}
	}
}

func (w *wave) passBarrier() {
	if w.state, w.signalled = running, 0; w.checks != nil {
		w.checks.thread.Pass()
	}
}
