package flow

import "github.com/wavec-dev/wavec/internal/dense"

// set is a sorted list of blocks, never changed once made, with a member for
// each divergent region that is open. Regions nest, so a set differs from its
// neighbour's near the front, and the two share the rest. Zero is empty.
type set int32

type cell struct {
	block, size int32
	rest        set
}

// sets holds the cells of all sets.
type sets struct {
	cells []cell
	front []int32
}

func (a *sets) reset() { a.cells = append(a.cells[:0], cell{}) }

func (a *sets) first(s set) int32 { return a.cells[s].block }
func (a *sets) rest(s set) set    { return a.cells[s].rest }

// from returns the members of s from block b on.
func (a *sets) from(s set, b int32) set {
	for s != 0 && a.first(s) < b {
		s = a.rest(s)
	}
	return s
}

func (a *sets) has(s set, b int32) bool {
	s = a.from(s, b)
	return s != 0 && a.first(s) == b
}

func (a *sets) prepend(b int32, s set) set {
	a.cells = append(dense.Roomy(a.cells), cell{b, a.cells[s].size + 1, s})
	return set(len(a.cells) - 1)
}

func (a *sets) with(s set, b int32) set { return a.union(s, a.prepend(b, 0)) }

// union returns s itself if t adds nothing to it.
func (a *sets) union(s, t set) set {
	x, y := s, t
	for a.front = a.front[:0]; x != 0 && y != 0 && x != y; {
		next := min(a.first(x), a.first(y))
		a.front = append(a.front, next)
		x, y = a.from(x, next+1), a.from(y, next+1)
	}
	all := max(x, y)
	switch int32(len(a.front)) + a.cells[all].size {
	case a.cells[s].size:
		return s
	case a.cells[t].size:
		return t
	}
	for i := len(a.front) - 1; i >= 0; i-- {
		all = a.prepend(a.front[i], all)
	}
	return all
}
