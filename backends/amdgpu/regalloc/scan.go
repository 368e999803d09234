package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// dropped replaces the operation of an instruction that rewrite leaves out.
const dropped = isa.Invalid

// scan fills in the code lists.
func (c *code) scan() {
	c.values = dense.Filled(c.values, len(c.f.Regs), value{reg: nowhere, firstBlock: -1, defBlock: -1, stamp: -1, diesAt: -1, last: -1})
	c.blocks = dense.Zeroed(c.blocks, len(c.f.Blocks))
	c.clobbers = append(c.clobbers[:0], regSet{}, callClobbers(c.base, c.size))
	c.mentions = append(c.mentions[:0], mention{})
	size := c.f.NumInsts()
	c.insts, c.operands, c.members = dense.Emptied(c.insts, size), dense.Emptied(c.operands, 3*size), dense.Emptied(c.members, 4*size)
	reset(&c.phis)
	reset(&c.changes)
	c.points = 0
	for i := range c.f.Blocks {
		b, insts := &c.blocks[i], c.f.Blocks[i].Insts
		c.current = int32(i)
		b.start, b.insts.from = c.points, int32(len(c.insts))
		c.scanPhis(b, &c.f.Blocks[i])
		for j := range insts {
			c.scanInst(&insts[j], int32(j))
		}
		b.end, b.insts.to = c.points, int32(len(c.insts))
		c.points++
	}
}

func callClobbers(base isa.Reg, size reg) (s regSet) {
	for r := range size {
		if !target.CalleeSaved(base + isa.Reg(r)) {
			s.put(r)
		}
	}
	if base == isa.S0 {
		s.add(vcc, 2)
	}
	return s
}

func (c *code) scanPhis(b *block, source *mir.Block) {
	b.phis.from = int32(len(c.phis))
	for _, p := range source.Phis {
		switch {
		case c.f.Regs[p.Dst].Bank != c.bank:
		case len(p.Args) == 1 && c.bank == mir.VGPR:
			c.alias(p.Dst, p.Args[0])
		default:
			c.phis = append(dense.Roomy(c.phis), phi{dst: p.Dst, args: p.Args, reg: nowhere})
			c.noteDef(p.Dst)
		}
	}
	b.phis.to = int32(len(c.phis))
}

func (c *code) alias(r, original mir.Reg) {
	c.values[r].bits = uint32(c.resolve(original))
	c.values[r].flags |= isAlias
}

func (c *code) scanInst(source *mir.Inst, index int32) {
	in := inst{index: index, point: c.points, operands: int32(len(c.operands))}
	switch source.Op {
	case mir.Copy:
		c.scanCopy(&in, source)
	case mir.Undef:
		c.scanUndef(&in, source)
	case mir.Input:
		if c.scanInput(&in, source) {
			return
		}
	default:
		c.scanOperands(&in, source)
	}
	if in.uses+in.defs > 0 || in.clobbers != 0 {
		c.points = in.after()
		c.insts = append(dense.Roomy(c.insts), in)
	}
}

// An opChange is put off until allocation begins, so that the analysis leaves the function alone.
type opChange struct {
	block, index int32
	op           isa.Op
}

func (c *code) change(in *inst, op isa.Op) {
	c.changes = append(dense.Roomy(c.changes), opChange{c.current, in.index, op})
}

func (c *code) scanCopy(in *inst, source *mir.Inst) {
	f, dst, src := c.f, source.Dst[0], source.Src[0]
	if f.BankOf(dst) != c.bank {
		return
	}
	if dst.Kind == mir.Physical || c.bank == mir.SGPR && src.Kind == mir.Physical && dst.N == 2 {
		move := *source
		move.Op = moveOp(c.bank, dst.N)
		c.change(in, move.Op)
		c.scanOperands(in, &move)
		return
	}
	plain := dst.Kind == mir.Virtual && src.Kind != mir.Pinned
	within := src.IsVirtual() && c.owns(src, c.bank)
	if plain && within && c.bank == mir.VGPR {
		for i := range int(dst.N) {
			c.alias(f.RegOf(dst, i), f.RegOf(src, i))
		}
		c.change(in, dropped)
		return
	}
	in.flags |= isCopy
	if c.bank == mir.VGPR && issuesPairs(f.Target) {
		in.flags |= mayPair
	}
	if src.Kind == mir.Physical {
		c.notePhysical(in, src, false)
	}
	for i := 0; within && i < int(src.N); i++ {
		if r := c.resolve(f.RegOf(src, i)); r != mir.NoReg && !c.values[r].is(isConstant) {
			c.addOperand(in, partOf(f, src, i), i, 0)
		}
	}
	for i := range int(dst.N) {
		r := f.RegOf(dst, i)
		c.addOperand(in, partOf(f, dst, i), i, isDef|mayBeNull)
		if bits, ok := c.constantIn(src, i); ok && plain && r != mir.NoReg && !f.Regs[r].Mutable {
			c.values[r].flags |= isConstant
			c.values[r].bits = bits
		}
	}
}

// constantIn returns register i of a Copy's source, if that is a constant of the bank.
func (c *code) constantIn(o mir.Operand, i int) (uint32, bool) {
	if o.IsConstant() {
		return uint32(c.f.Bits(o) >> (32 * i)), true
	}
	if !o.IsVirtual() {
		return 0, false
	}
	v := &c.values[c.resolve(c.f.RegOf(o, i))]
	return v.bits, v.is(isConstant)
}

// partOf returns register i of o, with its pin.
func partOf(f *mir.Func, o mir.Operand, i int) mir.Operand {
	if o.Kind == mir.Pinned {
		return f.Part(o, i, 1).Pin(o.At + isa.Reg(i))
	}
	return f.Part(o, i, 1)
}

func (c *code) scanUndef(in *inst, source *mir.Inst) {
	dst := source.Dst[0]
	if c.f.BankOf(dst) != c.bank {
		return
	}
	in.flags = isUndef
	c.change(in, dropped)
	for i := range int(dst.N) {
		if r := c.f.RegOf(dst, i); c.f.Regs[r].Mutable {
			c.addOperand(in, mir.Use(r), i, isDef|mayBeNull)
		} else {
			c.alias(r, mir.NoReg)
		}
	}
}

// scanInput reports whether the Input joined an earlier one.
func (c *code) scanInput(in *inst, source *mir.Inst) bool {
	if !c.owns(source.Dst[0], c.bank) {
		return false
	}
	in.flags = isInput
	c.change(in, dropped)
	joins := len(c.insts) > 0 && c.insts[0].is(isInput)
	if joins {
		c.insts[0].index = in.index
		in = &c.insts[0]
	}
	c.addOperand(in, source.Dst[0], 0, isDef)
	return joins
}

// owns reports whether the virtual operand o is of the bank. One that is
// wholly undefined counts as of the bank undefined.
func (c *code) owns(o mir.Operand, undefined mir.Bank) bool {
	if o.Kind == mir.Pinned {
		return o.At.IsScalar() == (c.bank == mir.SGPR)
	}
	for i := range int(o.N) {
		if r := c.f.RegOf(o, i); r != mir.NoReg {
			return c.f.Regs[r].Bank == c.bank
		}
	}
	return undefined == c.bank
}

// bankOfUndefined returns the bank that source slot of in is taken from if any will do.
func bankOfUndefined(in *mir.Inst, slot int) mir.Bank {
	if in.HasGroup() {
		return mir.VGPR
	}
	if in.IsPseudo() {
		return mir.SGPR
	}
	info := in.Op.Info()
	class := info.Src[slot].Class
	if slot == mir.Hidden && (info.Flags&isa.Tied != 0 || in.KeepsSomeLanes()) {
		class = info.Dst[0].Class
	}
	if class&isa.MayVGPR != 0 {
		return mir.VGPR
	}
	return mir.SGPR
}

func (c *code) scanOperands(in *inst, source *mir.Inst) {
	for slot, o := range c.f.Uses(source) {
		if o.Kind == mir.Virtual && o.N == 1 && o.Val != uint32(mir.NoReg) { // most are
			if c.f.Regs[o.Val].Bank == c.bank {
				c.addOperand(in, o, slot, 0)
			}
		} else if o.IsVirtual() && c.owns(o, bankOfUndefined(source, slot)) {
			c.addOperand(in, o, slot, 0)
		} else if o.Kind == mir.Physical {
			c.notePhysical(in, o, false)
		}
	}
	for slot, o := range c.f.Defs(source) {
		if o.IsVirtual() && c.owns(o, bankOfUnused(source, slot)) {
			c.addOperand(in, o, slot, isDef)
		} else if o.Kind == mir.Physical {
			c.notePhysical(in, o, true)
		}
	}
	switch {
	case source.Op == mir.Call:
		in.clobbers, in.flags = 1, in.flags|hasFixedRegs
	case source.Op == mir.Asm:
		c.constrainAsm(in, &c.f.Groups[source.Extra])
	case in.uses+in.defs > 0 && !source.IsPseudo():
		c.constrain(in, source)
	}
}

// bankOfUnused is bankOfUndefined for a destination.
func bankOfUnused(in *mir.Inst, slot int) mir.Bank {
	if in.HasGroup() || !in.IsPseudo() && in.Op.Info().Dst[slot].Class&isa.MayVGPR != 0 {
		return mir.VGPR
	}
	return mir.SGPR
}

func (c *code) addOperand(in *inst, o mir.Operand, slot int, flags operandFlags) {
	added := operand{members: int32(len(c.members)), slot: uint16(slot), tie: -1, at: nowhere, n: o.N, flags: flags}
	if o.Kind == mir.Pinned {
		added.at, added.flags = reg(o.At-c.base), flags&^mayBeNull|isPinned
		c.pinnedAt.add(added.at, o.N)
		in.flags |= hasFixedRegs
	}
	for i := range int(o.N) {
		r := c.f.RegOf(o, i)
		if flags&isDef == 0 {
			r = c.resolve(r)
			c.noteUse(r, c.current)
		} else {
			c.noteDef(r)
		}
		c.members = append(dense.Roomy(c.members), member{value: r})
	}
	c.operands = append(dense.Roomy(c.operands), added)
	if flags&isDef == 0 {
		in.uses++
	} else {
		in.defs++
	}
}

// notePhysical keeps values out of a register that the code names itself:
// for good if it is read, and otherwise at this instruction.
func (c *code) notePhysical(in *inst, o mir.Operand, written bool) {
	r, managed := c.index(o.At)
	switch {
	case managed && written:
		c.touched.add(r, o.N)
		c.ownClobbers(in).add(r, o.N)
	case managed:
		c.touched.add(r, o.N)
		c.reserved.add(r, o.N)
	case o.At.IsVGPR():
		c.namedVGPRs.add(reg(o.At-isa.V0), o.N)
	}
}

func (c *code) ownClobbers(in *inst) *regSet {
	if in.clobbers == 0 {
		in.clobbers, in.flags = int32(len(c.clobbers)), in.flags|hasFixedRegs
		c.clobbers = append(c.clobbers, regSet{})
	}
	return &c.clobbers[in.clobbers]
}

func (c *code) constrainAsm(in *inst, g *mir.Group) {
	in.flags |= clobbersEarly
	c.namesAGPRs = true // for all that we know
	for _, r := range g.Clobbers {
		c.notePhysical(in, mir.Fixed(r, 1), true)
	}
	defs := c.defsOf(in)
	for i := range defs {
		if g.Early>>defs[i].slot&1 != 0 {
			defs[i].flags |= isEarly
		}
	}
	for slot, to := range g.TiedTo {
		if to != 0 {
			c.tie(in, slot, int(to)-1)
		}
	}
}

// constrain reads what the instruction table asks of the operands.
func (c *code) constrain(in *inst, source *mir.Inst) {
	t, info := c.f.Target, source.Op.Info()
	defs := c.defsOf(in)
	const constraining = isa.Tied | isa.EarlyClobber | isa.Load | isa.Atomic | isa.MatrixOp
	if (info.Flags&constraining != 0 || source.KeepsSomeLanes()) && len(defs) > 0 && defs[0].slot == 0 {
		if overwritesEarly(t, source.Op) {
			defs[0].flags |= isEarly
		}
		if slot, ok := c.f.TiedSource(source); ok {
			c.tie(in, slot, 0)
		}
		if info.Flags&isa.WritesSrc != 0 {
			c.tie(in, 0, 1)
		}
	}
	if c.bank == mir.VGPR {
		if accumulatesInPlace(t, source) && in.uses > 0 && c.usesOf(in)[in.uses-1].slot == 2 {
			in.flags |= accumulates
		}
		if info.Format.IsVMEM() && len(defs) > 0 && t.MayReplay() && c.f.Blocks[c.current].Depth > 0 {
			in.flags |= mayReplay
		}
		if mayIssueInPair(t, source) {
			in.flags |= mayPair
		}
		if info.NumSrc == isa.MaxSources && c.size > isa.BankSize {
			c.noteScales(in)
		}
		return
	}
	for i := range defs {
		if o := &defs[i]; t.Has(feature.NullRegister) && o.tie < 0 && !o.is(isPinned) && (o.slot == 1 || info.Format.IsSALU()) {
			o.flags |= mayBeNull
		}
	}
	if info.Format.IsVALU() {
		c.noteMasks(in, source.Op)
		if t.Wave64 {
			c.separateMasks(in, source.Op)
		}
	}
}

func (c *code) separateMasks(in *inst, op isa.Op) {
	defs := c.defsOf(in)
	for i := range defs {
		for _, use := range c.usesOf(in) {
			if writesMaskInHalves(c.f.Target, op, int(defs[i].slot), int(use.slot)) {
				defs[i].flags |= isEarly
			}
		}
	}
}

func (c *code) noteScales(in *inst) {
	for _, o := range c.usesOf(in) {
		if o.slot > 2 {
			c.values[c.members[o.members].value].flags |= likesFirstBank
		}
	}
}

// noteMasks marks the masks with which op has a short encoding if they are VCC.
func (c *code) noteMasks(in *inst, op isa.Op) {
	if format := op.FormatOn(c.f.Target.Gen); format != isa.VOP2 && format != isa.VOPC {
		return
	}
	info := op.Info()
	for _, o := range c.operandsOf(in) {
		if o.is(isDef) && info.Dst[o.slot].Type == isa.Mask || !o.is(isDef) && info.Src[o.slot].Type == isa.Mask {
			c.values[c.members[o.members].value].flags |= likesVCC
		}
	}
}

func (c *code) tie(in *inst, useSlot, defSlot int) {
	operands := c.operandsOf(in)
	u := slices.IndexFunc(operands, func(o operand) bool { return !o.is(isDef) && int(o.slot) == useSlot })
	d := slices.IndexFunc(operands, func(o operand) bool { return o.is(isDef) && int(o.slot) == defSlot })
	if u < 0 || d < 0 || operands[u].n != operands[d].n {
		return
	}
	use, def := &operands[u], &operands[d]
	use.tie, def.tie = int16(d), int16(u)
	if use.is(isPinned) || def.is(isPinned) {
		at := max(use.at, def.at)
		use.at, def.at, use.flags, def.flags = at, at, use.flags|isPinned, def.flags|isPinned
	}
}
