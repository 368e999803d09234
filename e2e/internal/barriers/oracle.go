package barriers

import "github.com/wavec-dev/wavec/internal/trace"

const (
	tracedGroups = 8
	maxWaves     = 32
	pageSize     = 64
)

// An oracle finds by brute force the barriers that guard an access. Two waves of a workgroup
// touch a byte, one of them writes, and between the two the workgroup passes no other barrier.
// Two atomics do not count, nor do two stores of one value. It looks at the first workgroups alone.
type oracle struct {
	groups [tracedGroups]group
	guards map[uint64]bool // by address
}

type group struct {
	passed [maxWaves][]uint64 // the barriers that each wave has signalled
	// since has, for each wave, where the run of one barrier starts with which passed ends.
	since [maxWaves]int
	pages map[page]*[pageSize][]touch
}

type page struct {
	local  bool
	number uint64
}

// A touch is a wave's last access of one kind to a byte.
type touch struct {
	kind
	stores bool
	value  byte
	phase  int32 // how many barriers came before it
}

type kind struct {
	wave           uint8
	writes, atomic bool
}

func (t touch) conflicts(u touch) bool {
	return t.wave != u.wave && (t.writes || u.writes) && (!t.atomic || !u.atomic) && (!t.stores || !u.stores || t.value != u.value)
}

func (o *oracle) Barrier(w trace.Wave, pc uint64) {
	if w.Group >= tracedGroups {
		return
	}
	g := &o.groups[w.Group]
	if passed := g.passed[w.Index]; len(passed) > 0 && passed[len(passed)-1] != pc {
		g.since[w.Index] = len(passed)
	}
	g.passed[w.Index] = append(g.passed[w.Index], pc)
}

func (o *oracle) Access(a trace.Access) {
	if a.Group >= tracedGroups {
		return
	}
	g := &o.groups[a.Group]
	passed := g.passed[a.Index]
	now := touch{kind: kind{uint8(a.Index), a.Writes, a.Atomic}, stores: len(a.Stored) > 0, phase: int32(len(passed))}
	for i := range a.Size {
		if now.stores {
			now.value = a.Stored[i]
		}
		touches := g.touches(a.Local, a.Address+uint64(i))
		others := (*touches)[:0]
		for _, t := range *touches {
			if t.phase < now.phase && int(t.phase) >= g.since[a.Index] && t.conflicts(now) {
				o.guards[passed[t.phase]] = true
			}
			if t.kind != now.kind {
				others = append(others, t)
			}
		}
		*touches = append(others, now)
	}
}

func (g *group) touches(local bool, address uint64) *[]touch {
	if g.pages == nil {
		g.pages = map[page]*[pageSize][]touch{}
	}
	key := page{local, address / pageSize}
	p := g.pages[key]
	if p == nil {
		p = new([pageSize][]touch)
		g.pages[key] = p
	}
	return &p[address%pageSize]
}
