package race

import (
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// A Kind says how an access takes part in synchronisation, as far as its instruction shows.
type Kind uint8

// The kinds of access.
const (
	// Plain is not atomic.
	Plain Kind = iota
	// MaybeAtomic is a store whose instruction would be the same if it were atomic.
	MaybeAtomic
	// Update is an atomic that computes with the old value, such as an addition.
	Update
	// Flag is an atomic load, store or swap: what flags and locks are made of.
	Flag
	// Volatile is a volatile store, or a volatile load that cannot be of a flag. Both go past the
	// caches and count as atomic, but such a load must be ordered with such a store.
	Volatile
)

// IsAtomic reports whether the access is known to be atomic.
func (k Kind) IsAtomic() bool { return k >= Update }

// mayOverlap reports whether two accesses are, or may be, both atomic. A store
// that meets a flag is taken for one, and a store that meets a counter is not.
func mayOverlap(a, b Kind) bool {
	return min(a, b) >= Update || min(a, b) == MaybeAtomic && max(a, b) >= Flag
}

// An event is one lane's access. Zero is none. From the top it has a time, which is
// an epoch in LDS and a segment in global memory, the site, replaces, the kind, wave and lane.
type event uint64

const (
	waveShift = 6
	kindShift = waveShift + 5
	// replaces marks a store to global memory that changed what its own workgroup had stored.
	replaces  = 1 << (kindShift + 3)
	siteShift = kindShift + 4
	timeShift = siteShift + siteBits
	siteBits  = 23
	maxEpoch  = 1<<(64-timeShift) - 1
	// MaxSites bounds the numbers that tell instructions apart.
	MaxSites = 1 << siteBits
)

func (e event) time() uint32 { return uint32(e >> timeShift) }
func (e event) site() uint32 { return uint32(e>>siteShift) % MaxSites }
func (e event) kind() Kind   { return Kind(e >> kindShift & 7) }
func (e event) wave() uint8  { return uint8(e >> waveShift & 31) }
func (e event) lane() int    { return int(e % simd.MaxLanes) }

// A Shadow remembers the accesses to a region. Its pages are made as they are touched.
type Shadow struct {
	directory []*[directorySize]*page
	pages     []*page
	// shared has the bytes that two workgroups have read concurrently. Any write to
	// them is in a race with one of those, so that further reads tell nothing new.
	shared  memory.Bitmap
	written bool
	log     readLog
}

const (
	pageShift     = 10
	pageSize      = 1 << pageShift
	directorySize = 256
	coarsest      = 4 // a granule starts as 16 bytes
)

// A history has two accesses for each granule: the last, and an earlier one that the
// last does not stand for. Either is nil until it is needed.
type history [2][]event

// A page's granules are as large as all accesses to it allow, so that it is exact to the byte.
type page struct {
	shift         uint8
	reads, writes history
}

func (s *Shadow) page(number uint64) *page {
	if i := number / directorySize; i < uint64(len(s.directory)) && s.directory[i] != nil {
		if p := s.directory[i][number%directorySize]; p != nil {
			return p
		}
	}
	return s.addPage(number)
}

func (s *Shadow) addPage(number uint64) *page {
	i := int(number / directorySize)
	s.directory = append(s.directory, make([]*[directorySize]*page, max(i+1-len(s.directory), 0))...)
	if s.directory[i] == nil {
		s.directory[i] = new([directorySize]*page)
	}
	p := &page{shift: coarsest}
	s.directory[i][number%directorySize], s.pages = p, append(s.pages, p)
	return p
}

// reset forgets all accesses, and keeps the memory.
func (s *Shadow) reset() {
	for _, p := range s.pages {
		for _, events := range [...][]event{p.reads[0], p.reads[1], p.writes[0], p.writes[1]} {
			clear(events)
		}
	}
}

// refine splits the granules into ones of 1<<shift bytes.
func (p *page) refine(shift uint8) {
	for _, events := range [...]*[]event{&p.reads[0], &p.reads[1], &p.writes[0], &p.writes[1]} {
		if *events != nil {
			finer := make([]event, pageSize>>shift)
			for i := range finer {
				finer[i] = (*events)[i>>(p.shift-shift)] &^ replaces // which may hold of only some bytes
			}
			*events = finer
		}
	}
	p.shift = shift
}

// Ignores reports whether a load of these bytes need not be checked. It changes nothing.
func (s *Shadow) Ignores(a *memory.Access) bool {
	if s.written || s.shared.IsNew() {
		return false
	}
	for start, end := range a.Ranges() {
		if !s.shared.All(start, end) {
			return false
		}
	}
	return true
}
