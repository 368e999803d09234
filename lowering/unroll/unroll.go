// Package unroll writes out loops that run a fixed number of times, where that
// makes the indices into an alloca constant or the loop is tiny. It leaves
// allocas and decided branches for promote and simplify.
package unroll

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// The limits on all the copies of a loop together, in instructions.
const (
	tinyLoop    = 160
	freeingLoop = 4000
	// largeFunction stops all unrolling.
	largeFunction = 100_000
	maxTrips      = 128
	// maxFreed is the size of the largest alloca worth keeping in registers.
	maxFreed = 512
)

// Unroller holds buffers that are reused from function to function. The zero
// value is ready.
type Unroller struct {
	*ir.Func
	graph   cfg.Graph
	blocks  dense.Lists[ir.Block] // by loop: its own and its inner loops', in reverse post-order
	trips   []int                 // by loop: how often its header runs, if it is chosen
	regions []int32               // by block: the chosen loop that holds it
	demoter edit.Demoter
	counter counter

	clones      []ir.Value
	blockClones []ir.Block
	carried     []ir.Value
}

// Run unrolls the innermost loops that pay, and reports whether there were any.
// Once f is simplified, those around them may pay too.
func (u *Unroller) Run(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	u.Func = f
	defer func() { u.Func = nil }()
	edit.DropUnreachable(f, &u.graph)
	if !u.choose() {
		return false
	}
	u.demoter.Run(f, u.regions)
	u.clones, u.blockClones = dense.Zeroed(u.clones, f.NumValues()), dense.Zeroed(u.blockClones, len(f.Blocks))
	for l, trips := range u.trips {
		if trips > 0 {
			u.unroll(cfg.Loop(l), trips)
		}
	}
	edit.DropUnreachable(f, &u.graph)
	return true
}

func (u *Unroller) choose() (found bool) {
	loops := u.graph.Loops()
	if loops.Len() <= 1 || loops.Irreducible {
		return false
	}
	u.listBlocks()
	u.trips, u.regions = dense.Zeroed(u.trips, loops.Len()), dense.Zeroed(u.regions, len(u.Blocks))
	room := largeFunction - u.size(u.graph.RPO())
	for l := cfg.Loop(loops.Len() - 1); l > cfg.NoLoop; l-- {
		blocks := u.blocks.Of(int(l))
		if len(blocks) == 0 || slices.ContainsFunc(blocks, func(b ir.Block) bool { return u.regions[b] != 0 }) {
			continue
		}
		trips := u.countTrips(l)
		size := (trips - 1) * u.size(blocks)
		if trips == 0 || size > min(room, freeingLoop) || size > tinyLoop && !u.indexesAlloca(blocks) {
			continue
		}
		u.trips[l], room, found = trips, room-size, true
		for _, b := range blocks {
			u.regions[b] = int32(l)
		}
	}
	return found
}

// maxNest bounds how many loops one block is listed for.
const maxNest = 8

// listBlocks lists no blocks for a loop with too many levels inside it.
func (u *Unroller) listBlocks() {
	loops := u.graph.Loops()
	u.trips = dense.Zeroed(u.trips, loops.Len()) // for now, the height of each loop
	for l := cfg.Loop(loops.Len() - 1); l > cfg.NoLoop; l-- {
		u.trips[loops.Parent(l)] = max(u.trips[loops.Parent(l)], u.trips[l]+1)
	}
	each := func(visit func(l int, b ir.Block)) {
		for _, b := range u.graph.RPO() {
			for l := loops.Of(b); l != cfg.NoLoop && u.trips[l] < maxNest; l = loops.Parent(l) {
				visit(int(l), b)
			}
		}
	}
	u.blocks.Reset(loops.Len())
	each(func(l int, _ ir.Block) { u.blocks.Count(l) })
	u.blocks.Allocate()
	each(u.blocks.Add)
}

func (u *Unroller) size(blocks []ir.Block) (n int) {
	for _, b := range blocks {
		n += len(u.Blocks[b].Insts)
	}
	return n
}

// indexesAlloca reports whether the counters of the loop just counted decide an index into a small alloca.
func (u *Unroller) indexesAlloca(blocks []ir.Block) bool {
	for _, b := range blocks {
		for _, v := range u.Blocks[b].Insts {
			if u.Op(v) == ir.OpGEP && u.isInSmallAlloca(v) && slices.ContainsFunc(u.Args(v)[1:], u.followsCounter) {
				return true
			}
		}
	}
	return false
}

func (u *Unroller) isInSmallAlloca(p ir.Value) bool {
	for u.Op(p) == ir.OpGEP || u.Op(p) == ir.OpAddrSpaceCast {
		p = u.Arg(p, 0)
	}
	return u.Op(p) == ir.OpAlloca && u.Module.SizeOf(u.Inst(p).AuxType()) <= maxFreed
}

// unroll puts trips copies in the place of l. The last leaves by the test that
// was counted, so its edge back to the header is never taken.
func (u *Unroller) unroll(l cfg.Loop, trips int) {
	header, blocks := u.graph.Loops().Header(l), u.blocks.Of(int(l))
	preheader, latch := edit.LoopEdges(&u.graph, l)
	phis := u.Phis(header)
	u.carried = u.carried[:0]
	for _, phi := range phis {
		u.carried = append(u.carried, u.Incoming(phi, preheader))
	}
	next := u.NewBlock()
	u.Succs(preheader)[slices.Index(u.Succs(preheader), header)] = next
	for range trips {
		u.blockClones[header] = next
		for _, b := range blocks[1:] {
			u.blockClones[b] = u.NewBlock()
		}
		next = u.NewBlock()
		for i, phi := range phis {
			u.clones[phi] = u.carried[i]
		}
		u.copyBlocks(l, next)
		for i, phi := range phis {
			u.carried[i] = u.clone(l, u.Incoming(phi, latch))
		}
	}
	u.Append(next, u.New(ir.Inst{Op: ir.OpUnreachable}))
}

func (u *Unroller) holds(l cfg.Loop, b ir.Block) bool {
	return b != ir.NoBlock && int(b) < len(u.regions) && u.regions[b] == int32(l)
}

func (u *Unroller) clone(l cfg.Loop, v ir.Value) ir.Value {
	if u.holds(l, u.Inst(v).Block) {
		return u.clones[v]
	}
	return v
}

// copyBlocks makes one iteration, which goes on to the block next.
func (u *Unroller) copyBlocks(l cfg.Loop, next ir.Block) {
	blocks, first := u.blocks.Of(int(l)), ir.Value(u.NumValues())
	header := blocks[0]
	for _, b := range blocks {
		u.Blocks[u.blockClones[b]].Insts = make([]ir.Value, 0, len(u.Blocks[b].Insts))
		for _, v := range u.Blocks[b].Insts {
			if b != header || u.Op(v) != ir.OpPhi {
				u.clones[v] = edit.Copy(u.Func, u.Func, v)
				u.Append(u.blockClones[b], u.clones[v])
			}
		}
	}
	for v := first; int(v) < u.NumValues(); v++ {
		for i, arg := range u.Args(v) {
			u.SetArg(v, i, u.clone(l, arg))
		}
		for i, b := range u.Targets(v) {
			if b == header && u.Op(v) != ir.OpPhi {
				u.Targets(v)[i] = next
			} else if u.holds(l, b) {
				u.Targets(v)[i] = u.blockClones[b]
			}
		}
	}
	for _, b := range blocks {
		for _, to := range u.Succs(b) {
			if u.holds(l, to) {
				continue
			}
			for _, phi := range u.Phis(to) {
				edit.AddIncoming(u.Func, phi, u.clone(l, u.Incoming(phi, b)), u.blockClones[b])
			}
		}
	}
}
