//go:build linux && amd64

package gpu

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// mailboxes is how many events a GPU can signal (KFD_SIGNAL_EVENT_LIMIT). The ids of the others follow.
const mailboxes = 4096

// Events are how a process sleeps until the GPU, or another of its threads, has news.
type Events struct {
	mu      sync.Mutex
	byID    map[uint32]*event
	changed chan struct{} // closed and forgotten at each change
}

type event struct {
	// age counts the times that it was set, from one. A waiter that gives the last age it saw misses none.
	age              uint64
	isSet, autoReset bool
}

// Create returns the id of a new event.
func (e *Events) Create(hasMailbox, autoReset bool) (id uint32, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if id = 1; !hasMailbox {
		id = mailboxes
	}
	for e.byID[id] != nil {
		id++
	}
	if hasMailbox && id >= mailboxes {
		return 0, unix.ENOSPC
	}
	if e.byID == nil {
		e.byID = map[uint32]*event{}
	}
	e.byID[id] = &event{age: 1, autoReset: autoReset}
	return id, nil
}

func (e *Events) change(id uint32, how func(*event)) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byID[id] == nil {
		return unix.EINVAL
	}
	if how(e.byID[id]); e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
	return nil
}

// Destroy removes an event, and fails its waiters.
func (e *Events) Destroy(id uint32) error { return e.change(id, func(*event) { delete(e.byID, id) }) }

// Set wakes an event's waiters.
func (e *Events) Set(id uint32) error {
	return e.change(id, func(v *event) { v.age, v.isSet = v.age+1, true })
}

// Reset makes an event unset.
func (e *Events) Reset(id uint32) error { return e.change(id, func(v *event) { v.isSet = false }) }

// interrupt sets the events that a wave's message may mean, since on some processors it has only the
// low byte of the id. The runtime looks at a signal's value after each wake-up, so a needless one is harmless.
func (e *Events) interrupt(message uint32) {
	for id := message & 0xff; id < mailboxes; id += 0x100 {
		_ = e.Set(id)
	}
}

// A Wait names an event, and the age that it last had, or zero.
type Wait struct {
	ID  uint32
	Age uint64
}

// Wait waits until one or all of the events are set or have aged, and reports whether that was in time.
// It then updates the ages that are not zero.
func (e *Events) Wait(waits []Wait, all bool, limit time.Duration) (bool, error) {
	timeout := time.After(limit)
	since := make([]uint64, len(waits))
	for {
		changed, err := e.look(waits, since, all)
		if changed == nil {
			return err == nil, err
		}
		select {
		case <-changed:
		case <-timeout:
			return false, nil
		}
	}
}

// look ends a wait, or returns a channel that says when to look again. The first look fills in since.
func (e *Events) look(waits []Wait, since []uint64, all bool) (<-chan struct{}, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ready := 0
	for i, wait := range waits {
		v := e.byID[wait.ID]
		if v == nil {
			return nil, unix.EINVAL
		}
		if since[i] == 0 {
			since[i] = cmp.Or(wait.Age, v.age)
		}
		if v.isSet || v.age != since[i] {
			ready++
		}
	}
	if ready < len(waits) && (all || ready == 0) {
		if e.changed == nil {
			e.changed = make(chan struct{})
		}
		return e.changed, nil
	}
	for i, wait := range waits {
		v := e.byID[wait.ID]
		if v.isSet = v.isSet && !v.autoReset; wait.Age != 0 {
			waits[i].Age = v.age
		}
	}
	return nil, nil
}
