package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

// A symbol is what the checker knows a location to hold: the current value of
// a virtual register, a constant, or a register that no allocator manages.
type symbol uint64

const (
	constantSymbol symbol = 1 << 32
	physicalSymbol symbol = 2 << 32
)

// A location is a register of the file, or from maxRegs on a spill slot.
type location int

type fact struct {
	at    location
	holds symbol
}

// knowledge is what is true on every path to a block. A virtual register that
// is not defined on a path may be anywhere on it.
type knowledge struct {
	facts   []fact // sorted
	defined []uint64
}

func (k *knowledge) isDefined(s symbol) bool {
	return s >= constantSymbol || k.defined[s/64]>>(s%64)&1 != 0
}

func compareFacts(x, y fact) int {
	return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(x.holds, y.holds))
}

// Join returns what is true on the paths of both, and k itself if that is no less.
func (k *knowledge) Join(other *knowledge) *knowledge {
	if k == nil || other == nil || k == other {
		return cmp.Or(k, other)
	}
	both := &knowledge{defined: slices.Clone(k.defined)}
	for _, f := range k.facts {
		if _, shared := slices.BinarySearchFunc(other.facts, f, compareFacts); shared || !other.isDefined(f.holds) {
			both.facts = append(both.facts, f)
		}
	}
	for i, word := range other.defined {
		both.defined[i] |= word
	}
	if len(both.facts) == len(k.facts) && slices.Equal(both.defined, k.defined) {
		return k
	}
	for _, f := range other.facts {
		if !k.isDefined(f.holds) {
			both.facts = append(both.facts, f)
		}
	}
	slices.SortFunc(both.facts, compareFacts)
	return both
}

// machine is knowledge in a form that is quick to update. Defining a virtual
// register starts a new version of it, which outdates what held the old one.
type machine struct {
	knowledge
	contents [][]versioned // by location
	versions []uint32
}

type versioned struct {
	symbol  symbol
	version uint32
}

func (m *machine) current(s symbol) versioned {
	if s >= constantSymbol {
		return versioned{symbol: s}
	}
	return versioned{s, m.versions[s]}
}

func (m *machine) load(k *knowledge) {
	m.defined = append(m.defined[:0], k.defined...)
	clear(m.contents)
	for _, f := range k.facts {
		m.contents[f.at] = append(m.contents[f.at], m.current(f.holds))
	}
}

func (m *machine) save() *knowledge {
	k := &knowledge{defined: slices.Clone(m.defined)}
	for at, contents := range m.contents {
		for _, v := range contents {
			if v == m.current(v.symbol) {
				k.facts = append(k.facts, fact{location(at), v.symbol})
			}
		}
	}
	slices.SortFunc(k.facts, compareFacts)
	k.facts = slices.Compact(k.facts)
	return k
}

func (m *machine) holds(at location, s symbol) bool {
	return !m.isDefined(s) || slices.Contains(m.contents[at], m.current(s))
}

// renew gives r a new value that is nowhere yet, or makes it undefined.
func (m *machine) renew(r mir.Reg, defined bool) {
	m.versions[r]++
	m.defined[r/64] &^= 1 << (r % 64)
	if defined && r != mir.NoReg {
		m.defined[r/64] |= 1 << (r % 64)
	}
}

// assignAll makes each of dsts, at once, another name for its source.
func (m *machine) assignAll(dsts []mir.Reg, sources []symbol) {
	names := map[versioned][]mir.Reg{}
	defined := make([]bool, len(dsts))
	for i, s := range sources {
		if defined[i] = m.isDefined(s); defined[i] && dsts[i] != mir.NoReg {
			names[m.current(s)] = append(names[m.current(s)], dsts[i])
		}
	}
	for i, r := range dsts {
		m.renew(r, defined[i])
	}
	for at := 0; len(names) > 0 && at < len(m.contents); at++ {
		for _, v := range m.contents[at] {
			for _, r := range names[v] {
				m.contents[at] = append(slices.Clip(m.contents[at]), m.current(symbol(r)))
			}
		}
	}
}
