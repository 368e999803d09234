package simplify

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/fold"
)

// A state names the contents of memory by the last write. Zero is the function's entry.
type state int32

// A write is a store, another effect, or all that happens between a block's
// dominator and the block.
type write struct {
	alias.Place
	stored ir.Value // by a plain store
	before state
}

// memory is a tree of writes that follows the dominator tree.
type memory struct {
	writes  []write
	now     state
	written alias.Regions // anywhere in the function
	unread  []unreadStore // in this block
}

type unreadStore struct {
	alias.Place
	store ir.Value
}

const (
	maxLookBack = 48 // writes that a load looks past
	maxUnread   = 8
)

func (m *memory) reset() { m.writes, m.now, m.written = append(m.writes[:0], write{}), 0, 0 }

func (m *memory) add(place alias.Place, stored ir.Value) {
	m.writes = append(dense.Roomy(m.writes), write{place, stored, m.now})
	m.now = state(len(m.writes) - 1)
}

// lastWrite returns the latest state that may differ at place from the one before it.
func (m *memory) lastWrite(place alias.Place) state {
	if place.Regions == 0 {
		return 0
	}
	at := m.now
	for n := 0; n < maxLookBack && at != 0 && !m.writes[at].Overlaps(place); n++ {
		at = m.writes[at].before
	}
	return at
}

// since returns the regions written on the way from one state to a later one.
func (m *memory) since(from, to state) (regions alias.Regions) {
	for n := 0; to != from; n++ {
		if n == maxLookBack {
			return m.written
		}
		regions, to = regions|m.writes[to].Regions, m.writes[to].before
	}
	return regions
}

func (s *Simplifier) enterMemory() {
	m := &s.memory
	if m.unread = m.unread[:0]; s.block == ir.Entry {
		return
	}
	m.now = s.blocks[s.dom.Parent(s.block)].exit
	var regions alias.Regions
	for _, p := range s.graph.Preds(s.block) {
		if s.blocks[p].visited {
			regions |= m.since(m.now, s.blocks[p].exit)
		} else {
			regions |= m.written
		}
	}
	if regions != 0 {
		m.add(alias.Place{Regions: regions}, ir.None)
	}
}

// visitEffect handles an instruction that depends on more than its arguments.
func (s *Simplifier) visitEffect(v ir.Value) ir.Value {
	f, m := s.f, &s.memory
	in := f.Inst(v)
	if isInteger(in.Type) {
		k := s.derive(v)
		s.info(v).known = k
	}
	switch {
	case alias.IsPlain(in) && in.Op == ir.OpLoad:
		return s.visitLoad(v)
	case alias.IsPlain(in):
		s.visitStore(v)
		return ir.None
	case in.Op == ir.OpAlloca, in.Intrinsic().Is(ir.Hint):
		return ir.None
	}
	m.unread = m.unread[:0]
	if regions := s.aliases.Writes(v); regions != 0 {
		m.add(alias.Place{Regions: regions}, ir.None)
	} else if in.Op == ir.OpIntrinsic {
		s.info(v).state = m.now
		return s.number(v)
	}
	return ir.None
}

func (s *Simplifier) visitLoad(v ir.Value) ir.Value {
	f, m := s.f, &s.memory
	t, place := f.Type(v), s.aliases.PlaceOf(v)
	base := place.Base
	if f.Op(base) == ir.OpAddrSpaceCast {
		base = f.Arg(base, 0)
	}
	if f.Op(base) == ir.OpGlobal {
		if c := s.loadConstant(f.GlobalOf(base), place.Offset, t); c != ir.None {
			return c
		}
	}
	last := m.lastWrite(place)
	if w := m.writes[last]; w.stored != ir.None && w.Covers(place) && place.Covers(w.Place) {
		switch from := f.Type(w.stored); {
		case from == t:
			return w.stored
		case fold.IsNumber(from) && fold.IsNumber(t) && from.Bits() == t.Bits():
			return s.operation(ir.OpBitcast, 0, t, w.stored)
		}
	}
	s.info(v).state = last
	earlier := s.number(v)
	if earlier == ir.None {
		m.unread = slices.DeleteFunc(m.unread, func(u unreadStore) bool { return u.Overlaps(place) })
	}
	return earlier
}

// maxFoldedBytes is the size of the largest vector that is cheaper as a constant than as a load.
const maxFoldedBytes = 16

func (s *Simplifier) loadConstant(g *ir.Global, offset int64, t ir.Type) ir.Value {
	f, elem := s.f, t.Scalar()
	if !fold.IsNumber(elem) || t.IsVector() && (s.Legal || elem.Bits()%8 != 0 || f.Module.StoreSize(t) > maxFoldedBytes) {
		return ir.None
	}
	size := int(f.Module.StoreSize(elem))
	var elems [maxFoldedBytes]ir.Value
	for i := range t.Lanes() {
		bits, ok := fold.Load(f.Module, g, offset+int64(i*size), size)
		if !ok {
			return ir.None
		}
		elems[i] = f.Const(elem, bits)
	}
	if !t.IsVector() {
		return elems[0]
	}
	return f.New(ir.Inst{Op: ir.OpAggregate, Type: t}, elems[:t.Lanes()]...)
}

// visitStore removes the stores that v overwrites before anything reads them.
func (s *Simplifier) visitStore(v ir.Value) {
	f, m := s.f, &s.memory
	place := s.aliases.PlaceOf(v)
	m.unread = slices.DeleteFunc(m.unread, func(u unreadStore) bool {
		if place.Covers(u.Place) {
			f.Remove(u.store)
		}
		return place.Covers(u.Place)
	})
	if len(m.unread) == maxUnread {
		m.unread = slices.Delete(m.unread, 0, 1)
	}
	m.unread = append(m.unread, unreadStore{place, v})
	m.add(place, f.Arg(v, 1))
}
