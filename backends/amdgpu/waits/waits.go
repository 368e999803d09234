// Package waits makes each instruction wait for the memory operations whose
// results it reads or overwrites, and for those that the memory model names.
//
// It is a forward data-flow analysis over score brackets, the method of LLVM's
// SIInsertWaitcnts. Where operations finish in order, a reader waits until no
// more are unfinished than were issued after the one that it needs:
//
//	global_load v0     ; score 1
//	global_load v1     ; score 2
//	global_load v2     ; score 3
//	s_waitcnt vmcnt(2) ; 3 - 1
//	use v0
//
// A function waits on entry, and before it returns, for everything but the
// stores that have a counter of their own. So a call waits for nothing.
package waits

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An Inserter holds the working memory of the pass.
type Inserter struct {
	// Merges lets a wait cover later loads too, to spare their readers one.
	Merges bool

	merger  merger
	f       *listing.Func
	board   scoreboard
	entries []state // of each block
	exit    state
	scratch []write

	starts  []int32
	before  []counts // for each instruction, and for each block's end
	latches []int32  // the last block that branches back to each block
	frees   []bool   // the block ends the kernel while only plain stores are unfinished
}

// Run inserts the waits, and replaces every soft one. If freeVGPRs is set, a
// kernel hands its VGPRs back rather than hold them until its stores finish.
func (p *Inserter) Run(f *listing.Func, freeVGPRs bool) {
	p.reset(f)
	f.Solve(p.visit, func(to int32) bool { return p.entries[to].join(&p.exit, &p.scratch) })
	for b := range f.Blocks {
		p.rewrite(b, freeVGPRs && p.frees[b])
	}
	if f.Target.Has(feature.TranslationCounter) {
		p.guardReplays()
	}
}

func (p *Inserter) reset(f *listing.Func) {
	n := len(f.Blocks)
	p.f, p.board.counterModel = f, counterModels[f.Target.Gen]
	if slices.Max(p.board.issued[:]) > 1<<30 {
		p.board = scoreboard{counterModel: p.board.counterModel}
	}
	p.entries = slices.Grow(p.entries[:0], n)[:n]
	p.starts = f.Number(p.starts)
	p.before = dense.Filled(p.before, int(p.starts[n]), noWait)
	p.latches, p.frees = dense.Filled(p.latches, n, listing.NoBlock), dense.Zeroed(p.frees, n)
	for b := range int32(n) {
		p.entries[b] = state{writes: p.entries[b].writes[:0]}
		for _, to := range f.Blocks[b].Successors() {
			if to <= b {
				p.latches[to] = b
			}
		}
	}
	if !f.Kernel {
		p.entries[0].pending[storeCount] = p.board.leftByOthers()
	}
}

func (p *Inserter) visit(b int32) {
	s, block, before := &p.board, &p.f.Blocks[b], p.before[p.starts[b]:]
	s.restore(&p.entries[b])
	p.merger.target = p.f.Target
	p.merger.startBlock(s)
	w := noWait
	for i, in := range block.Insts {
		if in.Is(listing.SoftWait) {
			s.drain(&w, listing.Counters(in.Ref)) // and share the next instruction's wait
			s.drainClobberable(&w)
			continue
		}
		mayMerge := p.Merges && w == noWait && !in.Is(listing.Return|listing.ReadsM0)
		s.needs(&w, in)
		if before[i] = w; w != noWait {
			if mayMerge {
				p.merger.merge(s, &before[i])
			}
			s.wait(w)
			w = noWait
		}
		switch {
		case in.Is(listing.VALU):
		case in.Is(listing.Wait):
			s.wait(s.written(in, p.f.Target.Gen))
		case in.Op == isa.S_ENDPGM:
			p.frees[b] = s.pending[storeCount] == stored
		default:
			s.issue(in)
		}
		p.merger.tick(s, in)
	}
	if loop := p.loopAfter(b); loop != nil && p.f.Target.Optimize && s.pending[loadCount]|s.pending[ldsCount] != 0 {
		s.hoist(&w, loop)
	}
	before[len(block.Insts)] = w
	s.wait(w)
	s.save(&p.exit)
}

// needs lowers w to what must be done before in.
func (s *scoreboard) needs(w *counts, in *listing.Inst) {
	if !in.Is(listing.VALU) && leadsToStore(in) {
		s.drainClobberable(w)
	}
	if in.Is(listing.LDS | listing.Generic | listing.ToLDS) {
		s.orderLDS(w, in)
	}
	switch {
	case in.Is(listing.Return), in.Is(listing.ReadsM0) && in.Is(listing.VALU|listing.SALU), in.Op == isa.S_SET_GPR_IDX_ON:
		// The caller may read any register, and so may an indexed move.
		s.drain(w, 1<<storeCount-1)
	case in.Op == isa.S_BARRIER && s.blocksAtBarrier:
		s.drain(w, 1<<numCounters-1)
	case in.Is(listing.VMEM) && s.followsLoads(in):
		s.require(w, in.Reads(), loadCount)
		s.require(w, in.Writes(), loadCount+1)
	default:
		s.require(w, in.Touches(), loadCount)
	}
}

// leadsToStore reports whether in writes global memory, or lets another wave
// go on to. The scalar cache keeps no order with either.
func leadsToStore(in *listing.Inst) bool {
	return in.Is(listing.Stores) && in.Is(listing.VMEM) && !in.Is(listing.ToLDS) && in.Op.Format() != isa.SCRATCH ||
		in.Op == isa.S_BARRIER || in.Op == isa.S_BARRIER_SIGNAL || in.Op == isa.S_BARRIER_SIGNAL_ISFIRST || in.Op.Is(isa.GWS)
}

// longLoop is the number of instructions among which one more wait does not count.
const longLoop = 1024

// loopAfter returns the blocks of the loop that b leads into, unless it is long.
func (p *Inserter) loopAfter(b int32) []listing.Block {
	succs := p.f.Blocks[b].Successors()
	if len(succs) != 1 || succs[0] <= b || p.latches[succs[0]] == listing.NoBlock {
		return nil
	}
	header, end := succs[0], p.latches[succs[0]]+1
	if p.starts[end]-p.starts[header] > longLoop {
		return nil
	}
	return p.f.Blocks[header:end]
}

// hoist lowers w, the wait in a loop's preheader, where the loop reads what is still
// being loaded. Left inside, such a wait would stall every iteration on the
// loop's own traffic. That is no loss if the loop needs its own loads anyway.
func (s *scoreboard) hoist(w *counts, loop []listing.Block) {
	var read, fetched listing.RegSet
	var loads, stores, ldsStores, needsOwn, readsLoad, readsLDS bool
	for _, block := range loop {
		for _, in := range block.Insts {
			for _, run := range in.Reads() {
				read.Add(run)
			}
			needsOwn = needsOwn || fetched.Meets(in.Reads())
			if in.Is(listing.VMEM) {
				loads, stores = loads || len(in.Writes()) > 0, stores || in.Is(listing.Stores)
				needsOwn = needsOwn || read.Meets(in.Writes())
				fetched.Add(listing.RunOf(in.Dst[0]))
			}
			if needsOwn && !s.split {
				return
			}
			ldsStores = ldsStores || in.Is(listing.LDS) && in.Is(listing.Stores)
			for i := range in.Reads() {
				source := noWait
				s.require(&source, in.Reads()[i:i+1], loadCount)
				readsLoad = readsLoad || source[loadCount] != isa.NoWait
				readsLDS = readsLDS || source[loadCount] == isa.NoWait && source[ldsCount] != isa.NoWait
			}
		}
	}
	if readsLoad && !needsOwn && (loads && s.loadsOverwrite || stores && s.counter[storeCount] == loadCount) {
		w[loadCount] = 0
	}
	if readsLDS && s.split && !ldsStores {
		w[ldsCount] = 0
	}
}

func (p *Inserter) rewrite(b int, freeVGPRs bool) {
	const deallocateVGPRs = 3
	f, block, before := p.f, &p.f.Blocks[b], p.before[p.starts[b]:]
	if b == 0 && !f.Kernel {
		p.board.putEntry(f)
	}
	for i, in := range block.Insts {
		if before[i] != noWait {
			p.board.put(f, before[i])
		}
		if freeVGPRs && in.Op == isa.S_ENDPGM && i == len(block.Insts)-1 {
			f.Put(f.Immediate(isa.S_NOP, 0)) // the message must not follow the last instruction at once
			f.Put(f.Immediate(isa.S_SENDMSG, deallocateVGPRs))
		}
		if !in.Is(listing.SoftWait) {
			f.Put(in)
		}
	}
	p.board.put(f, before[len(block.Insts)])
	block.Insts = f.Take()
}
