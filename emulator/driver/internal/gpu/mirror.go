//go:build linux && amd64

package gpu

import (
	"bytes"
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

// mirrors is the address space as kernels see it. Registered memory is the process's own, so they
// work on a copy. An exchange writes back the bytes that differ from a second copy, its twin, and
// reads the rest anew: the multiple-writer protocol of Keleher et al., "TreadMarks" (1994).
type mirrors struct {
	space *addressSpace

	mu     sync.Mutex // the workgroups of a dispatch run in parallel
	loaded []*allocation
	due    time.Time
}

// Find implements memory.Space.
func (m *mirrors) Find(address uint64) *memory.Region {
	a := m.space.allocationAt(address)
	if a == nil { // the runtime leaves a page unmapped between allocations, and a fault there should name the nearer
		a = cmp.Or(m.space.allocationAt(address+pageSize/2), m.space.allocationAt(address-pageSize))
	}
	if a == nil || !a.mapped.Load() {
		return nil
	}
	if a.Kind != Registered {
		a.sized.Do(func() { a.region.Data = a.pages[:cmp.Or(a.asked.Load(), a.Size)] })
	} else {
		m.mu.Lock()
		defer m.mu.Unlock()
		if a.twin == nil {
			twin := make([]byte, cmp.Or(a.asked.Load(), a.Size))
			if m.space.read(a.Address, twin) != nil {
				return nil
			}
			a.twin, a.region.Data, m.loaded = twin, bytes.Clone(twin), append(m.loaded, a)
		}
	}
	return &a.region
}

// forget drops the copies.
func (m *mirrors) forget() {
	for _, a := range m.loaded {
		a.twin, a.region.Data = nil, nil
	}
	m.loaded = nil
}

// isExchangeDue keeps the exchanges during a dispatch to a small share of its time.
func (m *mirrors) isExchangeDue() bool { return m.loaded != nil && time.Now().After(m.due) }

func (m *mirrors) exchange() error {
	const share = 10
	start := time.Now()
	for _, a := range m.loaded {
		if !a.mapped.Load() {
			continue
		}
		if err := m.exchangeOne(a); err != nil {
			return err
		}
	}
	m.due = time.Now().Add(share * time.Since(start))
	return nil
}

func (m *mirrors) exchangeOne(a *allocation) error {
	size := uint64(len(a.twin))
	host := make([]byte, min(size, 64*pageSize))
	for at := uint64(0); at < size; at += uint64(len(host)) {
		host = host[:min(uint64(len(host)), size-at)]
		if err := m.space.read(a.Address+at, host); err != nil {
			return err
		}
		ours, twin := a.region.Data[at:][:len(host)], a.twin[at:][:len(host)]
		if !bytes.Equal(ours, twin) {
			if err := m.writeBack(a, at, ours, twin, host); err != nil {
				return err
			}
		}
		copy(ours, host)
		copy(twin, host)
	}
	return nil
}

// writeBack gives the process, and host, each run of bytes that kernels have changed. It writes
// no byte between them, which may be another object's on the same page.
func (m *mirrors) writeBack(a *allocation, at uint64, ours, twin, host []byte) error {
	for start := 0; start < len(ours); start++ {
		end := start
		for end < len(ours) && ours[end] != twin[end] {
			end++
		}
		if end == start {
			continue
		}
		if !bytes.Equal(host[start:end], twin[start:end]) {
			return fmt.Errorf("%w: the host and a kernel change offset %d of %s at the same time; hipHostMalloc gives memory for that",
				fault.ErrUnsupported, at+uint64(start), a.region.Name)
		}
		copy(host[start:], ours[start:end])
		if err := m.space.write(a.Address+at+uint64(start), ours[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}
