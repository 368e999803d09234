package analysis

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// Spaces is the set of address spaces that a pointer may be in, by number,
// with a few more members for what else it may be.
type Spaces = lattice.Set

const (
	// MayBeNull is the member for the generic null, and for its cast to any space.
	MayBeNull Spaces = 1 << (16 + iota)
	// Stray says that the pointer may have left its object, and its space with it.
	Stray

	// narrowed says that a test ruled a space out for a stray pointer, which
	// further arithmetic may lead back into that space.
	narrowed
	// untracked says that it may point to other objects than those listed.
	untracked
	// computed marks a fact that is no longer bottom, though it may be empty.
	computed
)

// Only returns the one space that serves for all of s.
func (m *SpaceModel) Only(s Spaces) (ir.Space, bool) {
	switch s &= m.Members; {
	case s.Len() == 1:
		return ir.Space(bits.TrailingZeros64(uint64(s))), true
	case s != 0 && s&^m.ReadOnly == 1<<m.Global:
		return m.Global, true
	}
	return m.Generic, false
}

// Exact returns the space that a pointer of s can be cast to and back from
// without changing, whatever is then done with it.
func (m *SpaceModel) Exact(s Spaces) (ir.Space, bool) {
	if space, ok := m.Only(s); ok && (s&Stray == 0 || m.Free.Has(int(space))) {
		return space, true
	}
	return m.Generic, false
}

// ForAccess returns the space in which to read or write through a pointer of s.
func (m *SpaceModel) ForAccess(s Spaces, writes bool) (ir.Space, bool) {
	space, ok := m.Only(s)
	switch {
	case ok && writes && m.ReadOnly.Has(int(space)):
		return m.Global, true
	case s&m.Members == 0 && s&(MayBeNull|Stray) != MayBeNull|Stray:
		return m.Global, true // the access never happens, or has no defined result
	}
	return space, ok
}

// pointer is the fact of the address-space analysis: besides the spaces, the
// tracked objects that a pointer may point into, and where in them.
type pointer struct {
	spaces  Spaces
	objects [maxTargets]objectID // ascending, then zeros
	at      lattice.Strided      // zero if there are no objects
	slots   int32                // in an object's own node: how many it has
}

// maxTargets is how many objects a pointer can list. Any more escape.
const maxTargets = 4

type objectID int32

func (p *pointer) targets() []objectID {
	n := 0
	for n < maxTargets && p.objects[n] != 0 {
		n++
	}
	return p.objects[:n]
}

// Join keeps the objects with the lowest numbers.
func (p pointer) Join(q pointer) pointer {
	p.spaces, p.slots = p.spaces|q.spaces, max(p.slots, q.slots)
	switch {
	case q.objects[0] == 0:
	case p.objects[0] == 0:
		p.objects, p.at = q.objects, q.at
	default:
		if p.at = p.at.Join(q.at); p.objects != q.objects {
			all := append(append(make([]objectID, 0, 2*maxTargets), p.targets()...), q.targets()...)
			slices.Sort(all)
			if all = slices.Compact(all); copy(p.objects[:], all) < len(all) {
				p.spaces |= untracked
			}
		}
	}
	return p
}

// leaf is one of the pointers in a value.
type leaf struct {
	offset int64
	space  ir.Space
}

// maxLeaves is how many pointers in one value can have facts of their own.
const maxLeaves = 16

// leaves lists the pointers in a type. If it has too many, it is lumped: one
// leaf stands for them all.
type leaves struct {
	list   []leaf
	lumped bool
}

// leafTable caches the leaves of a module's types.
type leafTable struct {
	m     *ir.Module
	known map[ir.Type]leaves
	plain [16][1]leaf
}

func (lt *leafTable) of(t ir.Type) leaves {
	switch {
	case t.IsPtr() && !t.IsVector() && int(t.Space()) < len(lt.plain):
		lt.plain[t.Space()][0].space = t.Space()
		return leaves{list: lt.plain[t.Space()][:]}
	case t.IsPtr() && !t.IsVector():
		return leaves{list: []leaf{{space: t.Space()}}}
	case !t.IsPtr() && !t.IsAggregate():
		return leaves{}
	}
	found, ok := lt.known[t]
	if !ok {
		found = lt.collect(t) // the readers bound the depth of a type
		lt.known[t] = found
	}
	return found
}

func (lt *leafTable) collect(t ir.Type) leaves {
	var all leaves
	for i := range lt.m.Types.NumMembers(t) {
		member := lt.of(lt.m.Types.Member(t, i))
		if len(member.list) == 0 && t.Kind() == ir.KindArray {
			break
		}
		for _, l := range member.list {
			all.list = append(all.list, leaf{l.offset + int64(min(lt.m.OffsetOf(t, i), lattice.Endless)), l.space})
		}
		if member.lumped || len(all.list) > maxLeaves {
			return leaves{all.list[:1], true}
		}
	}
	return all
}

// member returns the index of the first leaf of the member of t that the
// constant indices select, if t is not lumped.
func (lt *leafTable) member(f *ir.Func, t ir.Type, indices []ir.Value) int {
	first := 0
	for _, index := range indices {
		i := f.Inst(index).Aux
		if t.Kind() == ir.KindStruct {
			for _, field := range lt.m.Types.Of(t).Fields[:i] {
				first += len(lt.of(field).list)
			}
		} else {
			first += int(i) * len(lt.of(lt.m.Types.Member(t, 0)).list)
		}
		t = lt.m.Types.Member(t, i)
	}
	return first
}
