package dataflow

import "github.com/wavec-dev/wavec/internal/dense"

// history is every growth of a fact, in order, with what had been read for it.
type history[T any] struct {
	events    []event[T] // the first is a placeholder
	latest    []int32    // by node: its last event
	reads     []Node
	firstRead int32 // of the visit under way
}

type event[T any] struct {
	fact                T
	node, by            Node
	previous            int32 // the event before, of the same node
	firstRead, lastRead int32
}

func (h *history[T]) reset(keep bool, nodes int) {
	h.events, h.reads, h.latest = h.events[:0], h.reads[:0], h.latest[:0]
	if keep {
		h.events, h.latest = append(h.events, event[T]{}), dense.Zeroed(h.latest, nodes)
	}
}

func (h *history[T]) visit() { h.firstRead = int32(len(h.reads)) }

func (h *history[T]) record(n, by Node, fact T) {
	h.events = append(h.events, event[T]{fact, n, by, h.latest[n], h.firstRead, int32(len(h.reads))})
	h.latest[n] = int32(len(h.events) - 1)
}

// first returns the event after which holds was first true of n, or zero.
func (h *history[T]) first(n Node, holds func(T) bool) int32 {
	found := int32(0)
	for e := h.latest[n]; e != 0; e = h.events[e].previous {
		if holds(h.events[e].fact) {
			found = e
		}
	}
	return found
}

// Why returns how a property came to hold of n's fact: n, the node that it had
// the property from, and so on back to the one where it arose. A node that
// passed it on with Raise is in the chain too. The result is nil if the
// property does not hold, or if the problem did not ask to Explain.
func (s *Solver[T]) Why(n Node, holds func(T) bool) []Node {
	if !s.problem.Explain {
		return nil
	}
	var chain []Node
	h := &s.history
	for at := h.first(n, holds); at != 0; {
		e := &h.events[at]
		if chain = append(chain, e.node); e.by != e.node && e.by != idle {
			chain = append(chain, e.by)
		}
		cause := int32(0)
		for _, read := range h.reads[e.firstRead:e.lastRead] {
			if earlier := h.first(read, holds); earlier != 0 && earlier < at {
				cause = earlier // the last read wins: it is the nearest to the result
			}
		}
		at = cause
	}
	return chain
}
