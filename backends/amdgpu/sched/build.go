package sched

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// builder makes the dependence graph.
type builder struct {
	*graph
	memory
	barriers barriers
	ends     []int32 // the last unit of each block
	latches  []int32 // by loop header
	outer    []int32 // likewise: the header of the loop around it, or -1
}

func (s *builder) build() {
	size := s.f.NumInsts() + len(s.f.Blocks)
	s.regions, s.units = dense.Emptied(s.regions, len(s.f.Blocks)), dense.Emptied(s.units, size)
	s.preds, s.regs = dense.Emptied(s.preds, 2*size), dense.Emptied(s.regs, 4*size)
	s.values = dense.Emptied(s.values, len(s.f.Regs))[:len(s.f.Regs)]
	for r, info := range s.f.Regs {
		s.values[r] = value{unit: noUnit, defBlock: -1, last: noUnit, bank: info.Bank, variable: info.Mutable}
	}
	s.ends = s.ends[:0]
	for b := range s.f.Blocks {
		s.buildBlock(int32(b))
		s.ends = append(s.ends, int32(len(s.units)-1))
	}
	s.listSuccs()
	s.findNextValues()
	s.measure()
}

func (g *graph) listSuccs() {
	g.succs.Reset(len(g.units))
	for _, p := range g.preds {
		g.succs.Count(int(p))
	}
	g.succs.Allocate()
	for u := range int32(len(g.units)) {
		for _, p := range g.predsOf(u) {
			g.succs.Add(int(p), u)
		}
	}
}

func (s *builder) buildBlock(b int32) {
	block := &s.f.Blocks[b]
	// A unit without instructions defines the phis.
	start := int32(len(s.regs))
	for _, p := range block.Phis {
		s.regs = append(s.regs, p.Dst)
		s.values[p.Dst].unit, s.values[p.Dst].defBlock = int32(len(s.units)), b
	}
	s.units = append(s.units, unit{uses: start, defs: start, end: int32(len(s.regs))})
	s.openRegion(b)
	for from := 0; from < len(block.Insts); {
		to, fixed := s.bundle(block.Insts, from)
		if fixed {
			s.closeRegion()
		}
		s.addUnit(b, span{int32(from), int32(to)}, fixed)
		if from = to; fixed && from < len(block.Insts) {
			s.openRegion(b)
		}
	}
}

func (s *builder) openRegion(b int32) {
	s.regions = append(s.regions, region{block: b, units: span{from: int32(len(s.units))}})
	s.forgetAccesses()
	s.barriers.reset()
}

func (s *builder) closeRegion() {
	r := &s.regions[len(s.regions)-1]
	if r.units.to = int32(len(s.units)); r.units.to == r.units.from {
		s.regions = s.regions[:len(s.regions)-1]
	}
}

// bundle returns where the unit that starts at from ends, and whether nothing may cross it.
func (s *builder) bundle(insts []mir.Inst, from int) (to int, fixed bool) {
	to, accesses := from+1, false
	for i := from; i < to; i++ {
		in := &insts[i]
		flags := s.f.Flags(in)
		fixed = fixed || i == len(insts)-1 || s.isFixed(in, flags)
		accesses = accesses || flags&memoryFlags != 0 || in.Op == mir.Fence
		if flags&isa.WritesSCC != 0 && !in.HasGroup() {
			to = max(to, s.lastReaderOfSCC(insts, i)+1)
		}
		if carry := in.Dst[1]; carry.Kind == mir.Virtual && i+1 < len(insts) && insts[i+1].Src[2] == carry {
			to = max(to, i+2)
		}
	}
	return to, fixed || accesses && to > from+1
}

// lastReaderOfSCC returns the last instruction that reads what insts[i] left in SCC, or i.
func (s *builder) lastReaderOfSCC(insts []mir.Inst, i int) int {
	last := i
	for j := i + 1; j < len(insts); j++ {
		flags := s.f.Flags(&insts[j])
		if flags&isa.ReadsSCC != 0 || insts[j].Src[0] == mir.Fixed(isa.SCC, 1) {
			last = j
		}
		if flags&isa.WritesSCC != 0 {
			break
		}
	}
	return last
}

const memoryFlags = isa.Load | isa.Store | isa.Atomic

// isFixed reports whether in changes or reads state that has no virtual register.
func (s *builder) isFixed(in *mir.Inst, flags isa.Flags) bool {
	switch in.Op {
	case isa.S_WAITCNT:
		return len(s.f.Groups) > 0 // it may be for the results of inline assembly
	case mir.Barrier:
		return in.Offset == 0
	case mir.Input, mir.Call, mir.Asm, mir.Return, mir.Split,
		isa.S_GETREG_B32, isa.S_MEMTIME, isa.S_MEMREALTIME, isa.S_SENDMSG_RTN_B32, isa.S_SENDMSG_RTN_B64:
		return true
	case mir.Fence, mir.SchedGroup, mir.SchedStrategy, isa.S_BARRIER:
		return false
	}
	for _, dst := range in.Dst {
		if dst.Kind == mir.Physical && dst.At != isa.Null {
			return true
		}
	}
	hasNoResult := in.Dst[0].Kind == mir.Absent && flags&memoryFlags == 0 && in.Op.Format() != isa.SOPC
	return hasNoResult || flags&(isa.WritesExec|isa.WritesM0) != 0
}

func (s *builder) addUnit(b int32, at span, fixed bool) {
	id, insts := int32(len(s.units)), s.f.Blocks[b].Insts[at.from:at.to]
	s.units = append(s.units, unit{insts: at, preds: span{from: int32(len(s.preds))}, uses: int32(len(s.regs))})
	u := &s.units[id]
	first := id // a fixed unit has no need of edges
	if !fixed {
		first = s.regions[len(s.regions)-1].units.from
	}
	// Definitions come first, so that values made and read within the unit are not its uses.
	for i := range insts {
		s.forRegs(s.f.Defs(&insts[i]), func(r mir.Reg, v *value) {
			if v.variable {
				s.mention(v, id, first)
			}
			if v.unit = id; v.defBlock < 0 {
				v.defBlock = b
			}
		})
	}
	for i := range insts {
		s.forRegs(s.f.Uses(&insts[i]), func(r mir.Reg, v *value) {
			switch {
			case v.variable:
				s.mention(v, id, first)
			case v.unit != id && v.last != id:
				s.regs, v.last = append(s.regs, r), id
				s.dependOn(v.unit, first)
			}
		})
	}
	u.defs = int32(len(s.regs))
	for i := range insts {
		s.forRegs(s.f.Defs(&insts[i]), func(r mir.Reg, v *value) {
			if !v.variable {
				s.regs = append(s.regs, r)
			}
		})
	}
	u.end = int32(len(s.regs))
	if !fixed {
		s.describe(id, &insts[0], &insts[len(insts)-1])
		s.orderByBarriers(&insts[0], id)
	}
	u.preds.to = int32(len(s.preds))
}

// describe fills in what the passes need to know of a unit that may move.
func (s *builder) describe(id int32, first, last *mir.Inst) {
	u, r, op := &s.units[id], &s.regions[len(s.regions)-1], last.Op
	u.kind, u.follows = s.orderAccess(first, id), noUnit
	if id > r.units.from {
		u.phase = s.units[id-1].phase
	}
	switch op {
	case mir.Fence, mir.Barrier, isa.S_BARRIER, isa.S_WAITCNT:
		u.kind, u.phase, u.drains, u.isSilent = effect, u.phase+1, op == mir.Fence, op == mir.Barrier
	case mir.SchedGroup, mir.SchedStrategy:
		r.hasHints, u.isSilent = true, true
	case mir.Undef:
		u.isSilent = true
	case mir.Copy:
		op = isa.S_MOV_B32
		if s.f.BankOf(last.Dst[0]) == mir.VGPR {
			op = isa.V_MOV_B32
		}
	}
	if op >= isa.NumOps {
		return
	}
	u.pipe, u.timing = s.f.Target.TimingOf(op)
	r.hasMatrix = r.hasMatrix || u.pipe == target.MatrixPipe
	u.isPacked = u.pipe == target.VectorPipe && op.Format() == isa.VOP3P && last.Dst[0].N == 2
	u.needsForwarding = u.pipe == target.MatrixPipe || last.Op == op && last.Extra != 0 && s.f.Mods[last.Extra].DPP.Kind != isa.NoDPP
	if slot, ok := s.f.TiedSource(last); ok && last.Src[slot].IsVirtual() {
		u.overwrites = s.f.RegOf(last.Src[slot], 0)
	} else if u.pipe == target.MatrixPipe {
		u.isEarly = true
	}
}

// findNextValues marks the units that compute a loop phi's next value.
func (s *builder) findNextValues() {
	for b := range s.f.Blocks {
		block := &s.f.Blocks[b]
		for _, phi := range block.Phis {
			for edge, r := range phi.Args {
				if def := s.values[r].unit; int(block.Preds[edge]) >= b && def != noUnit && s.units[def].overwrites == mir.NoReg {
					s.units[def].overwrites = phi.Dst
				}
			}
		}
	}
}

// usePhiArgs makes the values that an edge passes to phis last until it. An edge of few
// instructions counts as part of its branch, since the blocks between are on other paths.
func (s *builder) usePhiArgs(to *mir.Block, edge int) {
	const fewInstructions = 8
	if len(to.Phis) == 0 {
		return
	}
	from := to.Preds[edge]
	block, branch := &s.f.Blocks[from], from
	isWork := func(in mir.Inst) bool { return in.Op != mir.Copy }
	if len(block.Preds) == 1 && len(block.Phis) == 0 && !slices.ContainsFunc(block.Insts[min(fewInstructions, len(block.Insts)-1):len(block.Insts)-1], isWork) {
		branch = block.Preds[0]
	}
	for _, phi := range to.Phis {
		if v := &s.values[phi.Args[edge]]; v.defBlock == from {
			v.last = max(v.last, s.ends[from])
		} else {
			v.last = max(v.last, s.ends[branch])
		}
	}
}

func (s *builder) forRegs(operands []mir.Operand, visit func(mir.Reg, *value)) {
	for _, o := range operands {
		for i := 0; o.IsVirtual() && i < int(o.N); i++ {
			if r := s.f.RegOf(o, i); r != mir.NoReg {
				visit(r, &s.values[r])
			}
		}
	}
}

// mention keeps all that read or write a variable in order.
func (s *builder) mention(v *value, u, first int32) {
	if v.unit != u {
		s.dependOn(v.unit, first)
	}
	v.unit, v.last = u, u
}

// dependOn makes the newest unit follow pred, if that is not before first.
func (s *builder) dependOn(pred, first int32) {
	from := s.units[len(s.units)-1].preds.from
	if pred >= first && (len(s.preds) == int(from) || s.preds[len(s.preds)-1] != pred) {
		s.preds = append(s.preds, pred)
	}
}

// measure finds the pressure at the start of each region. It takes a value to
// be alive from its definition to its last use in the order of the blocks, and
// to the end of the loops that it enters.
func (s *builder) measure() {
	blocks := s.f.Blocks
	s.latches, s.outer = dense.Zeroed(s.latches, len(blocks)), dense.Filled(s.outer, len(blocks), -1)
	for b := range blocks {
		for edge := range blocks[b].Preds {
			s.usePhiArgs(&blocks[b], edge)
		}
		if preds := blocks[b].Preds; blocks[b].Loop == int32(b) {
			s.latches[b] = slices.Max(preds)
			if entering := slices.Min(preds); entering < int32(b) {
				s.outer[b] = blocks[entering].Loop
			}
		}
	}
	s.pressures = dense.Zeroed(s.pressures, len(s.units)+1)
	for r := 1; r < len(s.values); r++ {
		v := &s.values[r]
		if v.last == noUnit || v.defBlock < 0 {
			continue
		}
		if v.last > s.ends[v.defBlock] {
			b, _ := slices.BinarySearch(s.ends, v.last)
			for l := blocks[b].Loop; l > v.defBlock; l = s.outer[l] {
				v.last = max(v.last, s.ends[s.latches[l]])
			}
		}
		born := v.unit
		if v.variable {
			born = s.ends[v.defBlock]
		}
		if born < v.last {
			s.pressures[born+1][v.bank]++
			s.pressures[v.last+1][v.bank]--
		}
	}
	for u := range s.units {
		s.pressures[u+1] = s.pressures[u+1].plus(s.pressures[u])
	}
	for i := range s.regions {
		s.regions[i].entry = s.pressures[s.regions[i].units.from]
	}
}
