package sched

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// memory orders a region's accesses. The stores to a space keep their order,
// so a load need only follow the last one that it may overlap, and precede the next.
type memory struct {
	spaces [3]struct{ loads, stores []access }
}

type access struct {
	unit int32
	inst *mir.Inst
}

// How many accesses are compared before the rest are taken to overlap.
const (
	storeReach = 32
	loadReach  = 64
)

func (m *memory) forgetAccesses() {
	for i := range m.spaces {
		space := &m.spaces[i]
		space.loads, space.stores = space.loads[:0], space.stores[:0]
	}
}

// isOrdered reports whether in keeps its place among all other accesses.
func isOrdered(in *mir.Inst) bool {
	return in.Op == mir.Fence || in.Mem.Flags&mir.Volatile != 0 || in.Mem.Order != ir.NotAtomic
}

// orderAccess adds the edges that memory asks of unit u, and returns its kind.
func (s *builder) orderAccess(in *mir.Inst, u int32) kind {
	flags := s.f.Flags(in)
	if flags&memoryFlags == 0 && in.Op != mir.Fence {
		if !in.IsPseudo() && in.Op.Format() == isa.DS {
			return localLoad // it moves data between lanes
		}
		return pure
	}
	writes, spaces := flags&(isa.Store|isa.Atomic|isa.Async) != 0 || isOrdered(in), in.Mem.Spaces
	if spaces == 0 || isOrdered(in) {
		spaces = mir.AnyMemory
	}
	if !writes && in.Mem.Flags&mir.Invariant != 0 {
		spaces = 0
	}
	for i := range s.spaces {
		switch {
		case spaces>>i&1 == 0:
		case writes:
			s.orderStore(i, access{u, in})
		default:
			s.orderLoad(i, access{u, in})
		}
	}
	switch {
	case writes:
		return effect
	case in.Op.Format() == isa.SMEM:
		return scalarLoad
	case in.Op.Format() == isa.DS:
		return localLoad
	}
	return vectorLoad
}

func (s *builder) orderLoad(i int, load access) {
	space := &s.spaces[i]
	for j, store := range slices.Backward(space.stores) {
		if len(space.stores)-j > storeReach || s.mayOverlap(store.inst, load.inst) {
			s.dependOn(store.unit, 0)
			break
		}
	}
	space.loads = append(space.loads, load)
}

func (s *builder) orderStore(i int, store access) {
	space := &s.spaces[i]
	if n := len(space.stores); n > 0 {
		s.dependOn(space.stores[n-1].unit, 0)
	}
	space.stores = append(space.stores, store)
	apart := space.loads[:0]
	for j, load := range space.loads {
		if len(space.loads)-j > loadReach || s.mayOverlap(store.inst, load.inst) {
			s.dependOn(load.unit, 0)
		} else {
			apart = append(apart, load)
		}
	}
	space.loads = apart
}

func (s *builder) mayOverlap(store, load *mir.Inst) bool {
	if isOrdered(store) {
		return true
	}
	if x, y := store.Mem.Object, load.Mem.Object; x != y && x != 0 && y != 0 {
		return false
	}
	format := store.Op.Format()
	if format != load.Op.Format() || format != isa.DS && !format.IsFlat() || !store.Op.Is(isa.Store) ||
		store.Op.Is(isa.TwoAddr|isa.Async) || load.Op.Is(isa.TwoAddr) {
		return true
	}
	if s.scalesIndex(store) || s.scalesIndex(load) || !s.same(store.Src[0], load.Src[0]) || format != isa.DS && !s.same(store.Src[2], load.Src[1]) {
		return true
	}
	stored, loaded := 4*int32(store.Op.Info().Src[1].Regs(false)), 4*int32(load.Dst[0].N)
	return stored == 0 || store.Offset < load.Offset+loaded && load.Offset < store.Offset+stored
}

func (s *builder) scalesIndex(in *mir.Inst) bool {
	return in.Extra != 0 && s.f.Mods[in.Extra].ScaleOffset
}

// same reports whether two addresses are sure to be equal within a region.
func (s *builder) same(x, y mir.Operand) bool {
	if !x.IsVirtual() || !y.IsVirtual() || x.N != y.N {
		return x == y
	}
	for i := range int(x.N) {
		if r := s.f.RegOf(x, i); r != s.f.RegOf(y, i) || s.values[r].variable {
			return false
		}
	}
	return true
}
