// Package flow turns a function's per-lane control-flow graph into its
// per-wave graph, and writes the code that keeps the execution mask.
//
// The algorithm is partial control-flow linearisation (Moll and Hack, 2018). The
// wave runs blocks in the order of their numbers. Lanes bound for a later block
// are parked in that block's mask, and the wave always continues at the first
// block where lanes may be waiting. So lanes reconverge as early as they can, no
// code is duplicated, and a uniform branch stays a scalar branch.
//
// Where a single-entry, single-exit region ends, all of its lanes meet again. The
// mask of that block is a saved copy of EXEC, and needs no upkeep. For
// "if (c) A else B; J":
//
//	b0: split c -> A, B      maskB = exec & ~c     park the lanes of B
//	                         maskJ = exec          J ends the region
//	                         exec &= c
//	A:  ...         -> J     if exec != 0 { ... }
//	B:  ...         -> J     exec = maskB
//	                         if exec != 0 { ... }
//	J:                       exec = maskJ
//
// A lane that leaves a loop is parked at its exit in the same way, and the back
// edge is taken while any lane is left.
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
	code  []mir.Inst // of all blocks in out
	ends  []int32    // of each of them in code
	edges []int32    // the memory of their Succs and Preds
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
	dense.Recycle(&l.nodes)
	l.recycle()
}
