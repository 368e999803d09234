package engine

import (
	"cmp"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/race"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const maxNamedBarriers = 16

// A namedBarrier completes after as many signals as it has members, from any waves of
// its workgroup. It then tells the waves that have joined it.
type namedBarrier struct {
	members, signals int
	order            race.Barrier
}

// A membership is a wave's part in the named barriers.
type membership struct {
	joined   *namedBarrier
	complete bool // since the wave last waited
}

// named returns a barrier, or nil where its instructions do nothing: for number 0, and in a lone wave.
func (w *wave) named(id int) *namedBarrier {
	g, have := w.group, maxNamedBarriers
	if w.gen.has(feature.Clusters) {
		have = min(4*int(w.kernel.Descriptor.NamedBarriers), have)
	}
	switch {
	case id < 0:
		fault.Raise(fault.ErrUnsupported)
	case id > have:
		fault.Raisef("barrier %d is beyond the %d named ones that the descriptor grants", id, have)
	case id == 0 || len(g.waves) == 1:
		return nil
	case g.named == nil:
		g.named = new([maxNamedBarriers]namedBarrier)
	}
	return &g.named[id-1]
}

func (w *wave) initNamed(o *op) {
	id, members := w.barrierOf(o)
	if b := w.named(id); b != nil {
		b.members, b.signals = cmp.Or(members, b.members), 0
	}
}

func (w *wave) joinNamed(o *op) {
	id, _ := w.barrierOf(o)
	w.barrier.joined = w.named(id)
}

func (w *wave) leaveNamed(*op) {
	b := w.barrier.joined
	if w.SCC = b != nil && b.members == 1; b != nil {
		w.barrier.joined = nil
		b.members--
		b.release(w.group)
	}
}

func (b *namedBarrier) signal(w *wave, members int) {
	if b.members = cmp.Or(members, b.members); b.members == 0 {
		fault.Raisef("a named barrier is signalled before it has a count of members")
	}
	if b.signals++; w.checks != nil {
		w.checks.thread.Arrive(&b.order)
	}
	b.release(w.group)
}

func (b *namedBarrier) release(g *workgroup) {
	if b.signals == 0 || b.signals < b.members {
		return
	}
	b.signals = 0
	b.order.Open()
	for _, w := range g.waves {
		if w.barrier.joined != b {
			continue
		}
		if w.barrier.complete = true; w.state == atNamedBarrier {
			w.state = running
		}
	}
}

// awaitNamed runs again once the barrier has woken the wave.
func (w *wave) awaitNamed(o *op) {
	switch m := &w.barrier; {
	case m.joined == nil:
	case !m.complete:
		w.next, w.state = o, atNamedBarrier
	default:
		if m.complete = false; w.checks != nil {
			w.checks.thread.Depart(&m.joined.order)
		}
	}
}
