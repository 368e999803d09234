// Package flow turns a function's per-lane control-flow graph into its
// per-wave graph, and writes the code that keeps the execution mask.
//
// The wave runs blocks in the order of their numbers. Lanes bound for a later
// block are parked in that block's mask, and the wave always continues at the
// first block where lanes may be waiting. So lanes meet again as early as they
// can, no code is duplicated, and a uniform branch stays a scalar branch. The
// idea is that of Moll and Hack's partial control-flow linearisation.
//
// No block runs with an empty mask, unless it is short and that is harmless.
package flow

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// Linearizer holds buffers that are reused from function to function.
type Linearizer struct {
	f     *mir.Func
	nodes []node
	out   []mir.Block
	sets
}

// node is what is known about one block of the per-lane graph.
type node struct {
	kind  exitKind
	succs [2]int32 // past any empty blocks
	// waiting is the set of later blocks where lanes may be parked while this
	// one runs. A loop header's includes what earlier iterations park.
	waiting, fromLatch set

	edges      int32 // that the wave may arrive by
	parked     bool  // lanes may be waiting here when it does
	carried    bool  // it may bring lanes in EXEC
	stale      bool  // it may arrive with other blocks' lanes in EXEC
	maybeEmpty bool
	skips      bool // the block starts with a branch on an empty mask

	// saves is the later block that exactly this block's lanes reach, or zero.
	// That block is saved: its mask is a copy of EXEC and needs no upkeep.
	saves  int32
	saved  bool
	region region

	mask  mir.Operand
	first int32 // its first block in the per-wave graph
}

type exitKind uint8

const (
	ends exitKind = iota
	jumps
	repeats // a latch's jump to its header
	branches
	splits
)

// Run rewrites f, whose VGPRs are allocated and which has no phis left.
func (l *Linearizer) Run(f *mir.Func) {
	l.f = f
	l.reset()
	l.nodes = dense.Zeroed(l.nodes, len(f.Blocks))
	l.readGraph()
	l.findRegions()
	for l.plan() {
	}
	l.rewrite()
}
