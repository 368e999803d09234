package regalloc

import (
	"cmp"
	"slices"
	"sort"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A spillWriter adds the spiller's stores and reloads to the function.
// Each reload defines a new register, so the code stays in SSA.
type spillWriter struct {
	*spiller
	out      []mir.Inst // the blocks so far
	block    []mir.Inst // what waits for its accesses to be spliced in
	current  []mir.Reg  // by spilled value: the register that last held it
	accesses []slotAccess
}

// A slotAccess is a load or store of neighbouring slots, to be put before an
// instruction of the block.
type slotAccess struct {
	kind   stepKind
	n      int // of regs
	before int
	offset int
	first  int32 // the bundle that starts its set
	regs   [widestAccess]mir.Reg
}

const (
	widestAccess = 4    // registers
	mergeReach   = 16   // instructions that an access may move to join its neighbour
	longestRun   = 1024 // instructions that wait to be spliced, so that a huge block is not held a third time
)

func (w *spillWriter) run() {
	w.layOutSlots()
	w.current = make([]mir.Reg, len(w.values))
	ends := make([]int32, len(w.f.Blocks))
	w.out = dense.Emptied(w.out, w.f.NumInsts()+w.mostAccesses())
	for b := range w.f.Blocks {
		w.rewriteBlock(int32(b))
		ends[b] = int32(len(w.out))
	}
	w.f.SetCode(w.out, ends)
	dense.Recycle(&w.block)
	dense.Recycle(&w.accesses)
	for b := range w.f.Blocks {
		block := &w.f.Blocks[b]
		block.Phis = slices.DeleteFunc(block.Phis, func(p mir.Phi) bool { return w.isSpilled(p.Dst) || w.isAliasOfValue(p.Dst) })
	}
}

// mostAccesses bounds the loads and stores that the instructions' operands need.
func (w *spillWriter) mostAccesses() (n int) {
	for i, m := range w.members {
		if !w.isKept[i] && w.isSpilled(m.value) {
			n++
		}
	}
	return n
}

func (w *spillWriter) isRematerialised(r mir.Reg) bool {
	return w.isSpilled(r) && w.candidateOf(r).definition != 0
}

func (w *spillWriter) isAliasOfValue(r mir.Reg) bool {
	return w.values[r].is(isAlias) && w.resolve(r) != mir.NoReg
}

// layOutSlots gives the free AGPRs to the sets that would cost most in memory.
func (w *spillWriter) layOutSlots() {
	var spilled []*spillCandidate
	for i := range w.candidates {
		if c := &w.candidates[i]; c.isSpilled && c.definition == 0 {
			spilled = append(spilled, c)
		}
	}
	slices.SortStableFunc(spilled, func(x, y *spillCandidate) int {
		return cmp.Compare(y.cost/float64(w.width(y.first)), x.cost/float64(w.width(x.first)))
	})
	used, frame := &w.f.Used, &w.f.Frame
	inAGPRs := sort.Search(len(spilled), func(n int) bool { return w.shareSlots(spilled[:n+1], 4*used.AGPRs) > 4*w.f.MaxAGPRs })
	for _, c := range spilled[:inAGPRs] {
		c.isInAGPRs = true
	}
	used.AGPRs = w.shareSlots(spilled[:inAGPRs], 4*used.AGPRs) / 4
	frame.Size = w.shareSlots(spilled[inAGPRs:], (frame.Size+3)&^3)
	for _, c := range spilled {
		used.SpilledVGPRs += int(w.width(c.first))
	}
}

// shareSlots gives the sets offsets from end on, and returns the new end. A set may
// have the slots of a dead one of its width.
func (w *spillWriter) shareSlots(sets []*spillCandidate, end int) int {
	starts := slices.SortedStableFunc(slices.Values(sets), func(x, y *spillCandidate) int { return cmp.Compare(x.from, y.from) })
	ends := slices.SortedStableFunc(slices.Values(sets), func(x, y *spillCandidate) int { return cmp.Compare(x.to, y.to) })
	free := map[reg][]int{}
	for _, c := range starts {
		for ; ends[0].to < c.from; ends = ends[1:] {
			width := w.width(ends[0].first)
			free[width] = append(free[width], ends[0].offset)
		}
		if width := w.width(c.first); len(free[width]) > 0 {
			c.offset, free[width] = free[width][0], free[width][1:]
		} else {
			c.offset, end = end, end+4*int(width)
		}
	}
	return end
}

func (w *spillWriter) rewriteBlock(b int32) {
	block, insts := &w.f.Blocks[b], w.instsOf(&w.blocks[b])
	for i, source := range block.Insts {
		if len(w.block) >= longestRun {
			w.splice()
		}
		if i == len(block.Insts)-1 {
			w.feedPhis(b)
		}
		if dst := source.Dst[0]; source.Op == mir.Copy && dst.Kind == mir.Virtual && w.values[w.f.RegOf(dst, 0)].is(isAlias) {
			continue
		}
		if len(insts) == 0 || int(insts[0].index) != i {
			w.block = append(dense.Roomy(w.block), source)
			continue
		}
		w.rewriteInst(source, &insts[0])
		insts = insts[1:]
	}
	// What stores an input must follow all the inputs.
	if w.splice(); b == 0 {
		slices.SortStableFunc(w.out, func(x, y mir.Inst) int { return cmp.Compare(inputsFirst(&x), inputsFirst(&y)) })
	}
}

func inputsFirst(in *mir.Inst) int {
	if in.Op == mir.Input {
		return 0
	}
	return 1
}

func (w *spillWriter) rewriteInst(source mir.Inst, in *inst) {
	for _, o := range w.usesOf(in) {
		var buffer [32]mir.Reg
		regs := buffer[:0]
		for j, m := range w.membersOf(&o) {
			if regs = append(regs, m.value); w.isSpilled(m.value) {
				if !w.isKept[int(o.members)+j] || w.current[m.value] == mir.NoReg {
					w.current[m.value] = w.reload(m.value)
				}
				regs[j] = w.current[m.value]
			}
		}
		source.Src[o.slot].Val = w.f.Tuple(regs...).Val
	}
	if defs := w.defsOf(in); len(defs) == 1 && w.isRematerialised(w.members[defs[0].members].value) {
		return
	}
	w.block = append(dense.Roomy(w.block), source)
	for _, o := range w.defsOf(in) {
		for _, m := range w.membersOf(&o) {
			if w.current[m.value] = m.value; w.isSpilled(m.value) && w.isStored[m.value] && !m.dies {
				w.access(store, m.value, m.value)
			}
		}
	}
}

// feedPhis moves the arguments that block b passes between registers and slots.
// As phis take their values at once, a slot that is both read and written is read first.
func (w *spillWriter) feedPhis(b int32) {
	for side, succ := range w.f.Blocks[b].Succs {
		edge, phis := w.blocks[b].edges[side], w.f.Blocks[succ].Phis
		var moved []*mir.Phi
		written := map[int32]bool{}
		for i := range phis {
			p := &phis[i]
			if w.values[p.Dst].is(isAlias) || w.f.Regs[p.Dst].Bank != mir.VGPR {
				continue
			}
			if p.Args[edge] = w.resolve(p.Args[edge]); w.bundleOf(p.Args[edge]) != w.bundleOf(p.Dst) && p.Args[edge] != mir.NoReg {
				moved, written[w.bundleOf(p.Dst)] = append(moved, p), true
			}
		}
		for _, p := range moved {
			if arg := p.Args[edge]; w.isSpilled(arg) && (!w.isSpilled(p.Dst) || written[w.bundleOf(arg)]) {
				p.Args[edge] = w.reload(arg)
			}
		}
		for _, p := range moved {
			if w.isSpilled(p.Dst) {
				w.access(store, p.Dst, w.fetch(p.Args[edge]))
			}
		}
	}
}

// fetch returns a register that holds r, which may be newer than the analysis.
func (w *spillWriter) fetch(r mir.Reg) mir.Reg {
	switch {
	case int(r) >= len(w.values):
	case w.values[r].is(isConstant):
		return w.copyOf(mir.VGPR, w.values[r].bits)
	case w.isSpilled(r):
		return w.reload(r)
	}
	return r
}

func (w *spillWriter) copyOf(bank mir.Bank, bits uint32) mir.Reg {
	r := w.f.NewReg(bank)
	w.block = append(w.block, mir.Inst{Op: mir.Copy, Dst: [2]mir.Operand{mir.Use(r)}, Src: mir.Sources{mir.Imm(bits)}})
	return r
}

// reload returns a new register with v, from its slot or by rematerialisation.
func (w *spillWriter) reload(v mir.Reg) mir.Reg {
	if w.values[v].is(isConstant) {
		return w.copyOf(mir.VGPR, w.values[v].bits)
	}
	r := w.f.NewReg(mir.VGPR)
	if definition := w.candidateOf(v).definition; definition != 0 {
		w.block = append(w.block, w.definitions[definition-1])
		w.block[len(w.block)-1].Dst[0] = mir.Use(r)
	} else {
		w.access(load, v, r)
	}
	return r
}

// access moves register r to or from v's slot, as part of the last access to its
// set if that is to the slot before. A load rises to join, and a store sinks.
func (w *spillWriter) access(kind stepKind, v, r mir.Reg) {
	set := w.candidateOf(v)
	_, index := w.leftmost(w.bundleOf(v))
	if set.isInAGPRs {
		w.block = append(w.block, agprAccess(kind, mir.Use(r), set.offset/4+int(index)))
		return
	}
	added := slotAccess{kind, 1, len(w.block), set.offset + 4*int(index), set.first, [widestAccess]mir.Reg{r}}
	for i := len(w.accesses) - 1; i >= max(len(w.accesses)-mergeReach, 0) && added.before-w.accesses[i].before <= mergeReach; i-- {
		last := &w.accesses[i]
		if w.canJoin(set, last, &added) {
			if last.regs[last.n], last.n = r, last.n+1; kind == load {
				return
			}
			added.offset, added.regs, added.n, last.n = last.offset, last.regs, last.n, 0
			break
		}
		if last.kind != kind && max(last.offset-added.offset, added.offset-last.offset) < 4*widestAccess || last.offset == added.offset {
			break // it may be to one of the same slots
		}
		if kind == store && last.offset < added.offset && last.offset+4*last.n > added.offset-4*(widestAccess-1) {
			break // an earlier store that sank to join this one would pass an access to its slots
		}
	}
	w.accesses = append(dense.Roomy(w.accesses), added)
}

func (w *spillWriter) canJoin(set *spillCandidate, first, second *slotAccess) bool {
	n, index := first.n, (first.offset-set.offset)/4
	isAligned := !w.alignsVGPRs() || (index+int(w.bundles[set.first].phase))%2 == 0
	return first.first == second.first && first.kind == second.kind && n > 0 && n < widestAccess && first.offset+4*n == second.offset && isAligned
}

// splice puts out the waiting instructions with their accesses.
func (w *spillWriter) splice() {
	out, accesses := w.out, w.accesses
	reach := w.scratchReach()
	for i := range len(w.block) + 1 {
		for ; len(accesses) > 0 && accesses[0].before <= i; accesses = accesses[1:] {
			a := &accesses[0]
			if a.n == 0 {
				continue
			}
			var base mir.Operand
			if a.offset >= reach || !w.f.Target.Has(feature.ScratchNoBase) {
				base = mir.Use(w.f.NewReg(mir.SGPR))
				out = append(out, mir.Inst{Op: mir.Copy, Dst: [2]mir.Operand{base}, Src: mir.Sources{mir.Imm(uint32(a.offset / reach * reach))}})
			}
			out = append(out, scratchAccess(a.kind, w.f.Tuple(a.regs[:a.n]...), base, a.offset%reach))
		}
		if i < len(w.block) {
			out = append(dense.Roomy(out), w.block[i])
		}
	}
	w.out, w.block, w.accesses = out, w.block[:0], w.accesses[:0]
}
