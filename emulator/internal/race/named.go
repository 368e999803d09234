package race

import "slices"

// A Barrier is one that only some waves of a workgroup use. Its zero value is new.
type Barrier struct{ arriving, opened meeting }

// Arrive notes that the wave has signalled b.
func (t *Thread) Arrive(b *Barrier) {
	if b.arriving.knows == nil {
		b.arriving.knows = make(vector, len(t.clock.knows))
	}
	t.meet(&b.arriving)
}

// Open notes that all of the barrier's signals have come.
func (b *Barrier) Open() {
	b.opened = b.arriving
	b.opened.knows = slices.Clone(b.arriving.knows)
}

// Depart orders the wave after the signals with which b last opened.
func (t *Thread) Depart(b *Barrier) { t.learn(&b.opened) }
