package regalloc

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// origins says, for each instruction of each block before allocation, where it
// is afterwards. It is all that the checker takes from the allocator.
type origins [][]origin

type origin struct {
	index int  // of the instruction, or of the next one if it is gone
	kept  bool // only Copy, Undef and Input may go
}

// snapshot copies what allocation changes.
func snapshot(f *mir.Func) *mir.Func {
	g := *f
	g.Blocks, g.Groups = slices.Clone(f.Blocks), slices.Clone(f.Groups)
	for i := range g.Blocks {
		b := &g.Blocks[i]
		b.Phis, b.Insts, b.Preds, b.Succs = slices.Clone(b.Phis), slices.Clone(b.Insts), slices.Clone(b.Preds), slices.Clone(b.Succs)
	}
	for i := range g.Groups {
		group := &g.Groups[i]
		group.Dst, group.Src = slices.Clone(group.Dst), slices.Clone(group.Src)
	}
	return &g
}

// checker proves that, on every path, each instruction finds in its registers
// the values that it named before allocation.
type checker struct {
	before, after *mir.Func
	bank          mir.Bank
	origins       origins
	machine

	constants map[mir.Reg]symbol
	slots     map[int]location
	bases     map[mir.Operand]int // the frame offsets that scalar registers hold
	// local lists, by loop header, the virtual registers that no iteration hands to the next.
	local [][]mir.Reg
	// last is each register's last block, and earliest the first that can follow each block.
	last, earliest []int
	laneVGPRs      map[isa.Reg]bool
	fault          string
}

func check(before, after *mir.Func, bank mir.Bank, o origins) error {
	c := checker{
		before: before, after: after, bank: bank, origins: o,
		constants: map[mir.Reg]symbol{}, slots: map[int]location{},
		bases: map[mir.Operand]int{before.Frame.Base: 0}, laneVGPRs: map[isa.Reg]bool{},
	}
	c.contents, c.versions = make([][]versioned, maxRegs), make([]uint32, len(after.Regs))
	c.findConstants()
	c.findLocals()
	entries := c.solve()
	for b, k := range entries {
		if k == nil {
			continue
		}
		c.load(k)
		if c.fault = ""; !c.runBlock(b, true) {
			return fmt.Errorf("register allocation went wrong in b%d: %s", b, c.fault)
		}
	}
	return nil
}

// solve returns what is known at the start of each block, or nil if it cannot be reached.
func (c *checker) solve() []*knowledge {
	entry := &knowledge{defined: make([]uint64, len(c.after.Regs)/64+1)}
	return mir.Forward(c.after, entry, func(b int32, k *knowledge) *knowledge {
		c.load(k)
		c.runBlock(int(b), false)
		exit := c.save()
		exit.facts = slices.DeleteFunc(exit.facts, func(f fact) bool { return c.isPast(f.holds, int(b)) })
		return exit
	}, c.cross)
}

// isPast reports whether nothing after block b mentions s, so that it may be forgotten.
func (c *checker) isPast(s symbol, b int) bool {
	return int(s) < len(c.last) && b < len(c.earliest) && c.last[s] < c.earliest[b]
}

// cross returns what is known after an edge into block b.
func (c *checker) cross(k *knowledge, b, edge int) *knowledge {
	if b >= len(c.before.Blocks) || len(c.before.Blocks[b].Phis)+len(c.local[b]) == 0 {
		return k
	}
	c.load(k)
	var dsts []mir.Reg
	var sources []symbol
	for _, p := range c.before.Blocks[b].Phis {
		if c.before.Regs[p.Dst].Bank == c.bank {
			dsts, sources = append(dsts, p.Dst), append(sources, c.symbolOf(p.Args[edge]))
		}
	}
	c.assignAll(dsts, sources)
	for _, r := range c.local[b] {
		if !slices.Contains(dsts, r) {
			c.renew(r, false)
		}
	}
	return c.save()
}

func (c *checker) findConstants() {
	f := c.before
	note := func(r mir.Reg, s symbol) {
		if s&constantSymbol != 0 && r != mir.NoReg && !f.Regs[r].Mutable && f.Regs[r].Bank == c.bank {
			c.constants[r] = s
		}
	}
	for _, b := range f.Blocks {
		for _, p := range b.Phis {
			if len(p.Args) == 1 {
				note(p.Dst, c.symbolOf(p.Args[0]))
			}
		}
		for _, in := range b.Insts {
			for i := 0; in.Op == mir.Copy && in.Dst[0].IsVirtual() && i < int(in.Dst[0].N); i++ {
				note(f.RegOf(in.Dst[0], i), c.symbolIn(f, in.Src[0], i))
			}
		}
	}
}

// findLocals lists the registers that a loop defines before it uses them, and
// that nothing outside it mentions.
func (c *checker) findLocals() {
	f := c.before
	first, last := slices.Repeat([]int{-1}, len(f.Regs)), make([]int, len(f.Regs))
	mention := func(r mir.Reg, b int, defines bool) {
		if last[r] = max(last[r], b); first[r] == -1 && defines {
			first[r] = b
		} else if first[r] == -1 {
			first[r] = -2
		}
	}
	mentionAll := func(operands []mir.Operand, b int, defines bool) {
		for _, o := range operands {
			for i := 0; o.IsVirtual() && i < int(o.N); i++ {
				mention(f.RegOf(o, i), b, defines)
			}
		}
	}
	for b, block := range f.Blocks {
		for _, p := range block.Phis {
			mention(p.Dst, b, true)
			for edge, r := range p.Args {
				last[r] = max(last[r], int(block.Preds[edge]))
			}
		}
		for i := range block.Insts {
			mentionAll(f.Uses(&block.Insts[i]), b, false)
			mentionAll(f.Defs(&block.Insts[i]), b, true)
		}
	}
	c.local = make([][]mir.Reg, len(f.Blocks))
	c.last, c.earliest = last, make([]int, len(f.Blocks))
	ends := make([]int, len(f.Blocks))
	for h, block := range slices.Backward(f.Blocks) {
		if c.earliest[h] = h; len(block.Preds) == 0 || int(slices.Max(block.Preds)) < h {
			continue
		}
		ends[h] = int(slices.Max(block.Preds))
		for b := h + 1; b <= ends[h]; b++ {
			ends[h], c.earliest[b] = max(ends[h], ends[b]), h
		}
		for r := range first {
			if first[r] >= h && last[r] <= ends[h] {
				c.local[h] = append(c.local[h], mir.Reg(r))
			}
		}
	}
}

func (c *checker) symbolOf(r mir.Reg) symbol {
	if s, ok := c.constants[r]; ok {
		return s
	}
	return symbol(r)
}

func (c *checker) symbolIn(f *mir.Func, o mir.Operand, i int) symbol {
	switch {
	case o.IsConstant():
		return constantSymbol | symbol(uint32(f.Bits(o)>>(32*i)))
	case o.Kind == mir.Physical:
		return physicalSymbol | symbol(int(o.At)+i)
	}
	return c.symbolOf(f.RegOf(o, i))
}

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok && c.fault == "" {
		c.fault = fmt.Sprintf(format, args...)
	}
}

// runBlock steps through a block, and if strict stops at its first fault.
func (c *checker) runBlock(b int, strict bool) bool {
	insts, next := c.after.Blocks[b].Insts, 0
	runAdded := func(end int) {
		for ; next < end; next++ {
			c.runAdded(&insts[next])
		}
	}
	if b >= len(c.before.Blocks) {
		runAdded(len(insts) - 1)
		return c.fault == ""
	}
	for i, origin := range c.origins[b] {
		old := &c.before.Blocks[b].Insts[i]
		if runAdded(origin.index); origin.kept {
			c.runKept(old, &insts[next])
			next++
		} else {
			c.runDropped(old)
		}
		if strict && c.fault != "" {
			c.fault += ", at " + c.before.InstString(old)
			return false
		}
	}
	c.require(next == len(insts) && len(c.origins[b]) == len(c.before.Blocks[b].Insts), "the block's end is lost")
	return c.fault == ""
}

// locate returns register i of a physical operand, if it is in the file.
func (c *checker) locate(o mir.Operand, i int) (location, bool) {
	r := o.At + isa.Reg(i)
	if c.bank == mir.VGPR {
		return location(r - isa.V0), o.Kind == mir.Physical && r.IsVGPR()
	}
	return location(r), o.Kind == mir.Physical && r <= isa.VCCHi
}

func (c *checker) runDropped(old *mir.Inst) {
	f, dst := c.before, old.Dst[0]
	c.require(dst.IsVirtual() && f.BankOf(dst) == c.bank && (old.Op == mir.Copy || old.Op == mir.Undef || old.Op == mir.Input), "an instruction is lost")
	if !dst.IsVirtual() {
		return
	}
	var dsts []mir.Reg
	var sources []symbol
	for i := range int(dst.N) {
		switch r := f.RegOf(dst, i); old.Op {
		case mir.Input:
			c.define(r, mir.Fixed(dst.At, int(dst.N)), i)
		case mir.Copy:
			if _, constant := c.constants[r]; !constant {
				dsts, sources = append(dsts, r), append(sources, c.symbolIn(f, old.Src[0], i))
			}
		default:
			c.renew(r, false)
		}
	}
	c.assignAll(dsts, sources)
}

func (c *checker) define(r mir.Reg, o mir.Operand, i int) {
	c.renew(r, true)
	if at, ok := c.locate(o, i); ok {
		c.contents[at] = []versioned{c.current(symbol(r))}
	}
}

// isOurs reports whether an operand was to be allocated, given what it became.
func (c *checker) isOurs(old, now mir.Operand) bool {
	if !old.IsVirtual() {
		c.require(old == now, "a fixed operand changed")
		return false
	}
	if now.Kind == mir.Physical {
		return true
	}
	for i := range int(old.N) {
		r := c.before.RegOf(old, i)
		c.require(old == now && (r == mir.NoReg || c.before.Regs[r].Bank != c.bank), "an operand has no register")
	}
	return false
}

func (c *checker) runKept(old, in *mir.Inst) {
	c.require(in.Op == old.Op || old.Op == mir.Copy, "the operation changed")
	uses, defs := c.after.Uses(in), c.after.Defs(in)
	for slot, o := range c.before.Uses(old) {
		if !c.isOurs(o, uses[slot]) {
			continue
		}
		c.checkShape(o, uses[slot])
		for i := range int(o.N) {
			at, ok := c.locate(uses[slot], i)
			c.require(ok && c.holds(at, c.symbolIn(c.before, o, i)), "register %d of source %d lacks its value", i, slot)
		}
	}
	c.checkOverlaps(in)
	c.clobber(in)
	for slot, o := range c.before.Defs(old) {
		if c.isOurs(o, defs[slot]) && defs[slot].At != isa.Null {
			c.checkShape(o, defs[slot])
		}
		for i := range int(o.N) {
			r := mir.NoReg
			if o.IsVirtual() {
				r = c.before.RegOf(o, i)
			}
			c.define(r, defs[slot], i)
		}
	}
}

func (c *checker) checkShape(old, now mir.Operand) {
	t, align := c.after.Target, isa.Reg(1)
	switch {
	case now.N > 2 && c.bank == mir.SGPR:
		align = 4
	case now.N > 1 && (c.bank == mir.SGPR || t.Has(feature.AlignedVGPRs)):
		align = 2
	}
	_, inFile := c.locate(now, int(now.N)-1)
	c.require(now.N == old.N && inFile, "an operand is outside the file")
	if old.Kind == mir.Pinned {
		c.require(now.At == old.At, "a pin is ignored")
		return
	}
	c.require(now.At%align == 0, "a tuple is not aligned")
	if c.bank == mir.SGPR {
		c.require(int(now.At)+int(now.N) <= t.NumSGPRs() || now.At >= isa.VCC, "an operand is outside the file")
		c.require(!overlap(now, mir.Fixed(c.after.Used.Spare, 2)), "a value is in the spare pair")
	}
}

func overlap(x, y mir.Operand) bool {
	return x.Kind == mir.Physical && y.Kind == mir.Physical && x.At < y.At+isa.Reg(y.N) && y.At < x.At+isa.Reg(x.N)
}

// checkOverlaps looks at which operands must and must not share registers.
func (c *checker) checkOverlaps(in *mir.Inst) {
	f := c.after
	uses, defs := f.Uses(in), f.Defs(in)
	for d, def := range defs {
		if _, ours := c.locate(def, 0); !ours {
			for _, o := range slices.Concat(uses, defs) {
				c.require(o.Kind != mir.Physical || !c.holdsLanes(o), "spilled SGPRs are in a VGPR that is in use")
			}
			continue
		}
		c.require(!slices.ContainsFunc(defs[:d], func(o mir.Operand) bool { return overlap(o, def) }), "two destinations overlap")
		for u, use := range uses {
			if early, tied := c.relation(in, d, u); tied && use.Kind == mir.Physical && use.N == def.N {
				c.require(use == def, "a tied source is not its destination")
			} else if early {
				c.require(!overlap(use, def), "an early destination overlaps a source")
			}
		}
	}
}

func (c *checker) holdsLanes(o mir.Operand) bool {
	for i := range isa.Reg(o.N) {
		if c.laneVGPRs[o.At+i] {
			return true
		}
	}
	return false
}

func (c *checker) relation(in *mir.Inst, def, use int) (early, tied bool) {
	if in.Op == mir.Asm {
		g := &c.after.Groups[in.Extra]
		return g.Early>>def&1 != 0, use < len(g.TiedTo) && int(g.TiedTo[use]) == def+1
	}
	t := c.after.Target
	switch {
	case in.IsPseudo():
		return false, false
	case writesMaskInHalves(t, in.Op, def, use):
		return true, false
	case def != 0:
		return false, use == 0 && in.Op.Is(isa.WritesSrc)
	}
	slot, tied := c.after.TiedSource(in)
	return overwritesEarly(t, in.Op), tied && slot == use
}

func (c *checker) clobber(in *mir.Inst) {
	forget := func(r isa.Reg) {
		if at, ok := c.locate(mir.Fixed(r, 1), 0); ok {
			c.contents[at] = nil
		}
	}
	switch in.Op {
	case mir.Call:
		for r := range isa.V0 + isa.Reg(c.after.Target.Gen.MaxVGPRs()) {
			if !target.CalleeSaved(r) {
				forget(r)
				c.require(!c.laneVGPRs[r], "a call overwrites spilled SGPRs")
			}
		}
	case mir.Asm:
		for _, r := range c.after.Groups[in.Extra].Clobbers {
			forget(r)
			c.require(!c.laneVGPRs[r], "assembly overwrites spilled SGPRs")
		}
	}
}
