package sched

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// graph is the function as units that depend on each other.
type graph struct {
	regions []region
	units   []unit
	preds   []int32
	succs   dense.Lists[int32]
	regs    []mir.Reg
	values  []value // indexed by mir.Reg
	ends    []int32 // the last unit of each block
	latches []int32 // by loop header
	outer   []int32 // likewise: the header of the loop around it, or -1
	// pressures holds the pressure before each unit, in the order of selection.
	pressures []pressure
}

type span struct{ from, to int32 }

// region is a run of units that may change places.
type region struct {
	block int32
	units span
	entry pressure
}

// unit is an instruction, or several that stay together: those that pass
// SCC or a carry on. So SCC is dead between units.
type unit struct {
	insts, preds span
	// Its registers in graph.regs: those that it reads, then those that it defines.
	uses, defs, end int32
	// waiting counts the neighbours that must be placed first, in each pass.
	waiting int32
	stamp   int32
	// change is what it adds to the pressure, in the order for few registers.
	change  [2]int8
	kind    kind
	delay   uint8 // see delays
	placed  bool
	awaited bool // something has read its result
}

type kind uint8

const (
	pure   kind = iota
	effect      // a store or the like: it has an order to keep
	vectorLoad
	localLoad
	scalarLoad
)

// value is what is known about a virtual register.
type value struct {
	// unit defines it or, if it is a variable, last mentioned it.
	unit     int32
	defBlock int32
	// last is the last unit that needs it, in the order of selection.
	last int32
	// readers counts the units of the current region that are yet to read it.
	readers  int32
	watchers int32 // list in orderer.watches
	bank     mir.Bank
	variable bool
	live     bool
}

const noUnit = -1

func (g *graph) predsOf(u int32) []int32 { return g.preds[g.units[u].preds.from:g.units[u].preds.to] }

func (g *graph) usesOf(u int32) []mir.Reg { return g.regs[g.units[u].uses:g.units[u].defs] }

func (g *graph) defsOf(u int32) []mir.Reg { return g.regs[g.units[u].defs:g.units[u].end] }

func (s *Scheduler) build() {
	size := 0
	for b := range s.f.Blocks {
		size += len(s.f.Blocks[b].Insts) + 1
	}
	s.regions, s.units = dense.Emptied(s.regions, len(s.f.Blocks)), dense.Emptied(s.units, size)
	s.preds, s.regs = dense.Emptied(s.preds, 2*size), dense.Emptied(s.regs, 4*size)
	s.values = dense.Zeroed(s.values, len(s.f.Regs))
	for r, info := range s.f.Regs {
		s.values[r] = value{unit: noUnit, defBlock: -1, last: noUnit, bank: info.Bank, variable: info.Mutable}
	}
	s.ends = s.ends[:0]
	for b := range s.f.Blocks {
		s.buildBlock(int32(b))
		s.ends = append(s.ends, int32(len(s.units)-1))
	}
	s.listSuccs()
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

func (s *Scheduler) buildBlock(b int32) {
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

func (s *Scheduler) openRegion(b int32) {
	s.regions = append(s.regions, region{block: b, units: span{from: int32(len(s.units))}})
	s.forgetAccesses()
}

func (s *Scheduler) closeRegion() {
	r := &s.regions[len(s.regions)-1]
	if r.units.to = int32(len(s.units)); r.units.to == r.units.from {
		s.regions = s.regions[:len(s.regions)-1]
	}
}

// bundle returns where the unit that starts at from ends, and whether nothing may cross it.
func (s *Scheduler) bundle(insts []mir.Inst, from int) (to int, fixed bool) {
	to, accesses := from+1, false
	for i := from; i < to; i++ {
		in := &insts[i]
		flags := s.f.Flags(in)
		fixed = fixed || i == len(insts)-1 || isFixed(in, flags)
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
func (s *Scheduler) lastReaderOfSCC(insts []mir.Inst, i int) int {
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
func isFixed(in *mir.Inst, flags isa.Flags) bool {
	switch in.Op {
	case mir.Input, mir.Barrier, mir.Call, mir.Asm, mir.Return, mir.Split,
		isa.S_GETREG_B32, isa.S_MEMTIME, isa.S_MEMREALTIME, isa.S_SENDMSG_RTN_B32, isa.S_SENDMSG_RTN_B64:
		return true
	case mir.Fence:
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

func (s *Scheduler) addUnit(b int32, at span, fixed bool) {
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
		u.kind, u.delay = s.orderAccess(&insts[0], id), s.delays.after(&insts[len(insts)-1])
	}
	u.preds.to = int32(len(s.preds))
}

func (s *Scheduler) forRegs(operands []mir.Operand, visit func(mir.Reg, *value)) {
	for _, o := range operands {
		for i := 0; o.IsVirtual() && i < int(o.N); i++ {
			if r := s.f.RegOf(o, i); r != mir.NoReg {
				visit(r, &s.values[r])
			}
		}
	}
}

// mention keeps all that read or write a variable in order.
func (s *Scheduler) mention(v *value, u, first int32) {
	if v.unit != u {
		s.dependOn(v.unit, first)
	}
	v.unit, v.last = u, u
}

// dependOn makes the newest unit follow pred, if that is not before first.
func (s *Scheduler) dependOn(pred, first int32) {
	from := s.units[len(s.units)-1].preds.from
	if pred >= first && (len(s.preds) == int(from) || s.preds[len(s.preds)-1] != pred) {
		s.preds = append(s.preds, pred)
	}
}

// measure finds the pressure at the start of each region. It takes a value to
// be alive from its definition to its last use in the order of the blocks, and
// to the end of the loops that it enters.
func (s *Scheduler) measure() {
	blocks := s.f.Blocks
	s.latches, s.outer = dense.Zeroed(s.latches, len(blocks)), dense.Filled(s.outer, len(blocks), -1)
	for b := range blocks {
		for _, p := range blocks[b].Phis {
			for edge, r := range p.Args {
				s.values[r].last = max(s.values[r].last, s.ends[blocks[b].Preds[edge]])
			}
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
