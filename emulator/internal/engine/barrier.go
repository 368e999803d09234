package engine

import (
	"cmp"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/isa"
)

// The numbers of barriers. The named ones count from 1.
const (
	clusterBarrier   = -3
	workgroupBarrier = -1
)

func barrierOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.S_BARRIER:
		return func(w *wave, _ *op) { w.signalBarrier(); w.awaitBarrier() }
	case isa.S_BARRIER_SIGNAL, isa.S_BARRIER_SIGNAL_ISFIRST:
		return (*wave).signal
	case isa.S_BARRIER_WAIT:
		return (*wave).await
	case isa.S_GET_BARRIER_STATE:
		return (*wave).barrierState
	case isa.S_BARRIER_INIT:
		return (*wave).initNamed
	case isa.S_BARRIER_JOIN:
		return (*wave).joinNamed
	case isa.S_BARRIER_LEAVE:
		return (*wave).leaveNamed
	}
	return nil
}

// barrierOf returns the barrier that an instruction names, and the count of members that M0 may give.
func (w *wave) barrierOf(o *op) (id, members int) {
	if o.Src[0].Kind == isa.Constant {
		return int(int16(o.Src[0].Bits)), 0
	}
	m0 := w.S[isa.M0]
	return choose(int16(m0) == workgroupBarrier, workgroupBarrier, int(m0&31)), int(m0 >> 16 & 127)
}

func (w *wave) signal(o *op) {
	isFirst := w.SCC
	switch id, members := w.barrierOf(o); id {
	case workgroupBarrier:
		if len(w.group.waves) > 1 { // for a wave that is alone, the instruction does nothing
			isFirst = w.group.arrived == 0
		}
		w.signalBarrier()
	case clusterBarrier:
		w.signalCluster()
	default:
		if b := w.named(id); b != nil {
			isFirst = b.signals == 0
			b.signal(w, members)
		}
	}
	if o.Op == isa.S_BARRIER_SIGNAL_ISFIRST {
		w.SCC = isFirst
	}
}

func (w *wave) await(o *op) {
	switch id := int16(o.Offset); {
	case id == workgroupBarrier:
		w.awaitBarrier()
	case id == clusterBarrier:
		w.awaitCluster(o)
	case id < 0:
		fault.Raise(fault.ErrUnsupported)
	default:
		w.awaitNamed(o)
	}
}

// barrierState returns how many waves have signalled, how many are members, and that the barrier is valid.
func (w *wave) barrierState(o *op) {
	signals, members := w.group.arrived, w.group.live
	if id, _ := w.barrierOf(o); id != workgroupBarrier {
		b := cmp.Or(w.named(id), new(namedBarrier))
		signals, members = b.signals, b.members
	}
	w.returnScalar(o, uint64(int(w.kernel.Descriptor.NamedBarriers)<<24|signals<<16|members<<4|1))
}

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
	if g.releaseBarrier(); g.live == 0 && g.cluster != nil {
		g.cluster.live--
		g.cluster.release()
	}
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
