package engine

import (
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

// Every access to memory goes through the methods of this file, which let the
// checkers and the journal see it.

// loadInto reads the window into registers. What is nowhere reads zero.
func (w *wave) loadInto(o *op, win *window, regs []lanes) {
	if win.Regs = regs; win.space == nowhere {
		for i := range regs {
			regs[i].Merge(&w.bench.noWords, win.Lanes)
		}
		return
	}
	if w.loads.loadsIntoLDS {
		w.checkIncoming(win)
	}
	w.willRead(o, win)
	win.Load(win.data)
}

// willRead comes before the window's bytes are read.
func (w *wave) willRead(o *op, win *window) {
	if win.space != globalSpace {
		w.observeOwn(o, win, nil)
		return
	}
	if o.access.coherent {
		w.communicate()
	}
	if w.isTwin() || w.checks != nil && w.checks.twin != nil {
		w.digest(win, nil)
	}
	switch {
	case win.view.ReadOnly || w.isTwin():
	case w.journal != nil:
		w.logLoad(o, win)
	case w.checks != nil:
		w.checkGlobal(o, win, nil)
	}
}

// willUpdate comes before an atomic changes the window's bytes in place, and didUpdate after.
func (w *wave) willUpdate(o *op, win *window) {
	if win.space != globalSpace {
		w.observeOwn(o, win, nil)
		return
	}
	w.communicate()
	w.observeGlobalWrite(o, win, nil)
}

func (w *wave) didUpdate(win *window) {
	if c := w.checks; c != nil && c.twin == nil && !c.readUndefined && (win.space == localSpace || win.space == privateSpace) {
		moved := win.Access
		moved.Regs = w.bench.compared[0][:win.Size/4]
		moved.Load(win.data)
		moved.Store(w.zeroed(win.space))
	}
}

// write stores registers in the window.
func (w *wave) write(o *op, win *window, regs []lanes) {
	switch win.Regs = regs; win.space {
	case nowhere:
	case globalSpace:
		if o.access.coherent {
			w.communicate()
		}
		if w.observeGlobalWrite(o, win, regs); w.journal == nil && !w.isTwin() {
			win.Store(win.data)
		}
	default:
		w.observeOwn(o, win, regs)
		win.Store(win.data)
	}
}

func (w *wave) observeGlobalWrite(o *op, win *window, stored []lanes) {
	if win.view.ReadOnly {
		fault.Raisef("store to %s, which is read-only", win.view.Name)
	}
	if w.isTwin() || w.checks != nil && w.checks.twin != nil {
		w.digest(win, stored)
	}
	switch {
	case w.isTwin():
	case w.journal != nil:
		w.logStore(o, win)
	default:
		if w.checks != nil {
			w.checkGlobal(o, win, stored)
		}
		win.view.markWritten(&win.Access)
	}
}

func (t *tracking) markWritten(a *memory.Access) {
	for start, end := range a.Ranges() {
		t.written.Set(start, end)
	}
}

// observeOwn sees an access to LDS or scratch. stored is nil unless it is a store.
func (w *wave) observeOwn(o *op, win *window, stored []lanes) {
	if w.isTwin() {
		w.digest(win, nil)
		return
	}
	if w.BankConflicts && win.space == localSpace {
		w.bankConflicts += bankConflicts(&win.Access, w.gen.ldsBanks())
	}
	if w.checks == nil {
		return
	}
	if win.space == localSpace {
		w.checkLDS(o, win, stored)
	}
	w.followUndefined(o, win, stored)
}
