// Package unroll is loop unrolling. A loop with a fixed trip count is unrolled
// fully if it is tiny, if that makes the indices into an alloca constant, or if
// its metadata asks. Otherwise it may be unrolled partially, with no remainder
// loop: each copy keeps the exits that it may take. The pass leaves allocas and
// decided branches for promote and simplify.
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
	freeingLoop = 2700
	askedLoop   = 16_000
	partialLoop = 100
	// largeFunction stops all unrolling.
	largeFunction = 100_000
	// maxTrips is the most that are counted, and maxUnaskedTrips that are written out unasked.
	maxTrips, maxUnaskedTrips = 1024, 128
	// maxFreed is the size of the largest alloca worth keeping in registers.
	maxFreed = 512
)

// Unroller holds buffers that are reused from function to function. The zero
// value is ready.
type Unroller struct {
	// Frugal unrolls no loop partially unless its metadata asks.
	Frugal bool

	*ir.Func
	graph   *cfg.Graph
	blocks  dense.Lists[ir.Block] // by loop: its own and its inner loops', in reverse post-order
	heights []int                 // by loop: the levels inside it
	plans   []plan                // by loop
	regions []int32               // by block: the chosen loop that holds it
	demoter edit.Demoter
	counter counter

	clones      []ir.Value
	blockClones []ir.Block
	carried     []ir.Value
}

// A plan says how to unroll a loop.
type plan struct {
	copies    int
	isPartial bool
	// counted is a block whose exit is taken in the copy lastCopy alone, or NoBlock.
	counted  ir.Block
	lastCopy int
}

// Run unrolls the innermost loops that pay, and reports whether there were any.
// Once f is simplified, those around them may pay too.
func (u *Unroller) Run(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	u.Func, u.graph = f, cfg.Borrow(f)
	defer func() {
		u.Func = nil
		u.graph.Release()
		dense.Recycle(&u.clones)
	}()
	edit.DropUnreachable(f, u.graph)
	if !u.choose() {
		return false
	}
	u.demoter.Run(f, u.regions)
	u.clones, u.blockClones = dense.Zeroed(u.clones, f.NumValues()), dense.Zeroed(u.blockClones, len(f.Blocks))
	for l, plan := range u.plans {
		if plan.copies > 0 {
			u.unroll(cfg.Loop(l), plan)
		}
	}
	edit.DropUnreachable(f, u.graph)
	return true
}

func (u *Unroller) choose() (found bool) {
	loops := u.graph.Loops()
	if loops.Len() <= 1 || loops.Irreducible {
		return false
	}
	u.listBlocks()
	u.plans, u.regions = dense.Zeroed(u.plans, loops.Len()), dense.Zeroed(u.regions, len(u.Blocks))
	room := largeFunction - u.size(u.graph.RPO())
	for l := cfg.Loop(loops.Len() - 1); l > cfg.NoLoop; l-- {
		blocks := u.blocks.Of(int(l))
		if len(blocks) == 0 || slices.ContainsFunc(blocks, func(b ir.Block) bool { return u.regions[b] != 0 }) {
			continue
		}
		plan := u.plan(l, room)
		if plan.copies == 0 {
			continue
		}
		u.plans[l], room, found = plan, room-(plan.copies-1)*u.size(blocks), true
		for _, b := range blocks {
			u.regions[b] = int32(l)
		}
	}
	return found
}

// plan returns no copies if l is to stay as it is.
func (u *Unroller) plan(l cfg.Loop, room int) plan {
	preheader, latch := edit.LoopEdges(u.graph, l)
	// A loop that another leads straight into waits, as its entry may be copied.
	if loops := u.graph.Loops(); preheader == ir.NoBlock || loops.Left(preheader, loops.Header(l)) != cfg.NoLoop {
		return plan{}
	}
	asked, blocks := u.Inst(u.Terminator(latch)).Aux, u.blocks.Of(int(l))
	if asked == ir.NoUnrolling {
		return plan{}
	}
	trips, counted := u.countTrips(l)
	size := u.size(blocks)
	fits := func(copies, limit int) bool { return (copies-1)*size <= min(limit, room) }
	isSmall := asked == 0 && trips <= maxUnaskedTrips+1
	switch {
	case trips == 0:
	case asked >= uint64(trips-1) && asked != 0 && fits(trips, askedLoop),
		isSmall && (fits(trips, tinyLoop) || fits(trips, freeingLoop) && u.indexesAlloca(blocks)):
		return plan{copies: trips, counted: ir.NoBlock}
	}
	copies := int(asked % ir.FullUnrolling)
	if asked == 0 && !u.Frugal && counted != ir.NoBlock && len(blocks) <= 2 { // fewer branches, and more loads in flight
		bodies := trips
		if counted != latch && len(u.Blocks[latch].Insts) > 1 { // the last trip only tests
			bodies--
		}
		for copies = maxPartialCopies; copies > 1 && (bodies%copies != 0 || !fits(copies+1, partialLoop)); {
			copies /= 2
		}
	}
	if copies <= 1 || !fits(copies, askedLoop) {
		return plan{}
	}
	return plan{copies, true, counted, (trips - 1) % copies}
}

// maxPartialCopies is the most that a loop gets unasked.
const maxPartialCopies = 8

// maxNest bounds how many loops one block is listed for.
const maxNest = 8

// listBlocks lists no blocks for a loop with too many levels inside it.
func (u *Unroller) listBlocks() {
	loops := u.graph.Loops()
	u.heights = dense.Zeroed(u.heights, loops.Len())
	for l := cfg.Loop(loops.Len() - 1); l > cfg.NoLoop; l-- {
		u.heights[loops.Parent(l)] = max(u.heights[loops.Parent(l)], u.heights[l]+1)
	}
	each := func(visit func(l int, b ir.Block)) {
		for _, b := range u.graph.RPO() {
			for l := loops.Of(b); l != cfg.NoLoop && u.heights[l] < maxNest; l = loops.Parent(l) {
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

// unroll puts copies in the place of l. If they are all its trips, the last leaves by
// the test that was counted, so its edge back to the header is never taken.
func (u *Unroller) unroll(l cfg.Loop, p plan) {
	header, blocks := u.graph.Loops().Header(l), u.blocks.Of(int(l))
	preheader, latch := edit.LoopEdges(u.graph, l)
	phis := u.Phis(header)
	first := ir.Builder{Func: u.Func, Block: u.NewBlock()}
	u.carried = u.carried[:0]
	for _, phi := range phis {
		x := u.Incoming(phi, preheader)
		if p.isPartial {
			x = first.Phi(u.Type(phi), []ir.Value{x}, []ir.Block{preheader})
		}
		u.carried = append(u.carried, x)
	}
	next := u.NewBlock()
	first.Br(next)
	u.Succs(preheader)[slices.Index(u.Succs(preheader), header)] = first.Block
	for n := range p.copies {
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
		u.Inst(u.Terminator(u.blockClones[latch])).Aux = 0
		if p.counted != ir.NoBlock && n != p.lastCopy {
			stays := u.Bool(u.holds(l, u.Succs(p.counted)[0]))
			u.SetArg(u.Terminator(u.blockClones[p.counted]), 0, stays)
		}
	}
	if !p.isPartial {
		u.Append(next, u.New(ir.Inst{Op: ir.OpUnreachable}))
		return
	}
	again := u.New(ir.Inst{Op: ir.OpBr, Aux: ir.NoUnrolling})
	u.SetTargets(again, first.Block)
	u.Append(next, again)
	for i, phi := range u.Phis(first.Block) {
		edit.AddIncoming(u.Func, phi, u.carried[i], next)
	}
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
