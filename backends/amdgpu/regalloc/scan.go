package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// dropped replaces the operation of an instruction that rewrite leaves out.
const dropped = isa.Invalid

// scan fills in the code lists.
func (a *Allocator) scan() {
	a.values = dense.Filled(a.values, len(a.f.Regs), value{reg: nowhere, firstBlock: -1, defBlock: -1, stamp: -1, diesAt: -1, last: -1})
	a.blocks = dense.Zeroed(a.blocks, len(a.f.Blocks))
	a.clobbers = append(a.clobbers[:0], regSet{}, callClobbers(a.base, a.size))
	a.mentions = append(a.mentions[:0], mention{})
	size := 0
	for i := range a.f.Blocks {
		size += len(a.f.Blocks[i].Insts)
	}
	if a.bank == mir.SGPR {
		size /= 2 // fewer name SGPRs, so the lists made for the VGPRs will mostly do
	}
	a.insts, a.operands, a.members = dense.Emptied(a.insts, size), dense.Emptied(a.operands, 3*size), dense.Emptied(a.members, 3*size)
	reset(&a.phis)
	a.points = 0
	for i := range a.f.Blocks {
		b, insts := &a.blocks[i], a.f.Blocks[i].Insts
		a.current = int32(i)
		b.start, b.insts.from = a.points, int32(len(a.insts))
		a.scanPhis(b, &a.f.Blocks[i])
		for j := range insts {
			a.scanInst(&insts[j], int32(j))
		}
		b.end, b.insts.to = a.points, int32(len(a.insts))
		a.points++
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

func (a *Allocator) scanPhis(b *block, source *mir.Block) {
	b.phis.from = int32(len(a.phis))
	for _, p := range source.Phis {
		switch {
		case a.f.Regs[p.Dst].Bank != a.bank:
		case len(p.Args) == 1 && a.bank == mir.VGPR:
			a.alias(p.Dst, p.Args[0])
		default:
			a.phis = append(dense.Roomy(a.phis), phi{dst: p.Dst, args: p.Args, reg: nowhere})
			a.noteDef(p.Dst)
		}
	}
	b.phis.to = int32(len(a.phis))
}

func (a *Allocator) alias(r, original mir.Reg) {
	a.values[r].bits = uint32(a.resolve(original))
	a.values[r].flags |= isAlias
}

func (a *Allocator) scanInst(source *mir.Inst, index int32) {
	in := inst{index: index, point: a.points, operands: int32(len(a.operands))}
	if source.Op == mir.Copy && !a.scanCopy(&in, source) {
		return
	}
	switch source.Op {
	case mir.Copy:
	case mir.Undef:
		a.scanUndef(&in, source)
	case mir.Input:
		if a.scanInput(&in, source) {
			return
		}
	default:
		a.scanOperands(&in, source)
	}
	if in.uses+in.defs > 0 || in.clobbers != 0 {
		a.points = in.after()
		a.insts = append(dense.Roomy(a.insts), in)
	}
}

// scanCopy reports whether the Copy, or the move that it became, is left to scan.
func (a *Allocator) scanCopy(in *inst, source *mir.Inst) bool {
	f, dst, src := a.f, source.Dst[0], source.Src[0]
	if f.BankOf(dst) != a.bank {
		return false
	}
	if dst.Kind == mir.Physical || a.bank == mir.SGPR && src.Kind == mir.Physical && dst.N == 2 {
		source.Op = moveOp(a.bank, dst.N)
		return true
	}
	plain := dst.Kind == mir.Virtual && src.Kind != mir.Pinned
	within := src.IsVirtual() && a.owns(src, a.bank)
	if plain && within && a.bank == mir.VGPR {
		for i := range int(dst.N) {
			a.alias(f.RegOf(dst, i), f.RegOf(src, i))
		}
		source.Op = dropped
		return false
	}
	in.flags |= isCopy
	if a.bank == mir.VGPR && issuesPairs(f.Target) {
		in.flags |= mayPair
	}
	if src.Kind == mir.Physical {
		a.notePhysical(in, src, false)
	}
	for i := 0; within && i < int(src.N); i++ {
		if r := a.resolve(f.RegOf(src, i)); r != mir.NoReg && !a.values[r].is(isConstant) {
			a.addOperand(in, partOf(f, src, i), i, 0)
		}
	}
	for i := range int(dst.N) {
		r := f.RegOf(dst, i)
		a.addOperand(in, partOf(f, dst, i), i, isDef|mayBeNull)
		if bits, ok := a.constantIn(src, i); ok && plain && r != mir.NoReg && !f.Regs[r].Mutable {
			a.values[r].flags |= isConstant
			a.values[r].bits = bits
		}
	}
	return true
}

// constantIn returns register i of a Copy's source, if that is a constant of the bank.
func (a *Allocator) constantIn(o mir.Operand, i int) (uint32, bool) {
	if o.IsConstant() {
		return uint32(a.f.Bits(o) >> (32 * i)), true
	}
	if !o.IsVirtual() {
		return 0, false
	}
	v := &a.values[a.resolve(a.f.RegOf(o, i))]
	return v.bits, v.is(isConstant)
}

// partOf returns register i of o, with its pin.
func partOf(f *mir.Func, o mir.Operand, i int) mir.Operand {
	if o.Kind == mir.Pinned {
		return f.Part(o, i, 1).Pin(o.At + isa.Reg(i))
	}
	return f.Part(o, i, 1)
}

func (a *Allocator) scanUndef(in *inst, source *mir.Inst) {
	dst := source.Dst[0]
	if a.f.BankOf(dst) != a.bank {
		return
	}
	source.Op, in.flags = dropped, isUndef
	for i := range int(dst.N) {
		if r := a.f.RegOf(dst, i); a.f.Regs[r].Mutable {
			a.addOperand(in, mir.Use(r), i, isDef|mayBeNull)
		} else {
			a.alias(r, mir.NoReg)
		}
	}
}

// scanInput reports whether the Input joined an earlier one.
func (a *Allocator) scanInput(in *inst, source *mir.Inst) bool {
	if !a.owns(source.Dst[0], a.bank) {
		return false
	}
	source.Op, in.flags = dropped, isInput
	joins := len(a.insts) > 0 && a.insts[0].is(isInput)
	if joins {
		a.insts[0].index = in.index
		in = &a.insts[0]
	}
	a.addOperand(in, source.Dst[0], 0, isDef)
	return joins
}

// owns reports whether the virtual operand o is of the bank. One that is
// wholly undefined counts as of the bank undefined.
func (a *Allocator) owns(o mir.Operand, undefined mir.Bank) bool {
	if o.Kind == mir.Pinned {
		return o.At.IsScalar() == (a.bank == mir.SGPR)
	}
	for i := range int(o.N) {
		if r := a.f.RegOf(o, i); r != mir.NoReg {
			return a.f.Regs[r].Bank == a.bank
		}
	}
	return undefined == a.bank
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
	if slot == mir.Hidden && (info.Flags&isa.Tied != 0 || keepsSomeLanes(in)) {
		class = info.Dst[0].Class
	}
	if class&isa.MayVGPR != 0 {
		return mir.VGPR
	}
	return mir.SGPR
}

func (a *Allocator) scanOperands(in *inst, source *mir.Inst) {
	for slot, o := range a.f.Uses(source) {
		if o.Kind == mir.Virtual && o.N == 1 && o.Val != uint32(mir.NoReg) { // most are
			if a.f.Regs[o.Val].Bank == a.bank {
				a.addOperand(in, o, slot, 0)
			}
		} else if o.IsVirtual() && a.owns(o, bankOfUndefined(source, slot)) {
			a.addOperand(in, o, slot, 0)
		} else if o.Kind == mir.Physical {
			a.notePhysical(in, o, false)
		}
	}
	for slot, o := range a.f.Defs(source) {
		if o.IsVirtual() && a.owns(o, bankOfUnused(source, slot)) {
			a.addOperand(in, o, slot, isDef)
		} else if o.Kind == mir.Physical {
			a.notePhysical(in, o, true)
		}
	}
	switch {
	case source.Op == mir.Call:
		in.clobbers, in.flags = 1, in.flags|isFenced
	case source.Op == mir.Asm:
		a.constrainAsm(in, &a.f.Groups[source.Extra])
	case in.uses+in.defs > 0 && !source.IsPseudo():
		a.constrain(in, source)
	}
}

// bankOfUnused is bankOfUndefined for a destination.
func bankOfUnused(in *mir.Inst, slot int) mir.Bank {
	if in.HasGroup() || !in.IsPseudo() && in.Op.Info().Dst[slot].Class&isa.MayVGPR != 0 {
		return mir.VGPR
	}
	return mir.SGPR
}

func (a *Allocator) addOperand(in *inst, o mir.Operand, slot int, flags operandFlags) {
	added := operand{members: int32(len(a.members)), slot: uint16(slot), tie: -1, at: nowhere, n: o.N, flags: flags}
	if o.Kind == mir.Pinned {
		added.at, added.flags = reg(o.At-a.base), flags&^mayBeNull|isPinned
		a.pinnedAt.add(added.at, o.N)
		in.flags |= isFenced
	}
	for i := range int(o.N) {
		r := a.f.RegOf(o, i)
		if flags&isDef == 0 {
			r = a.resolve(r)
			a.noteUse(r, a.current)
		} else {
			a.noteDef(r)
		}
		a.members = append(dense.Roomy(a.members), member{value: r})
	}
	a.operands = append(dense.Roomy(a.operands), added)
	if flags&isDef == 0 {
		in.uses++
	} else {
		in.defs++
	}
}

// notePhysical keeps values out of a register that the code names itself:
// for good if it is read, and otherwise at this instruction.
func (a *Allocator) notePhysical(in *inst, o mir.Operand, written bool) {
	r, managed := a.index(o.At)
	switch {
	case managed && written:
		a.touched.add(r, o.N)
		a.ownClobbers(in).add(r, o.N)
	case managed:
		a.touched.add(r, o.N)
		a.reserved.add(r, o.N)
	case o.At.IsVGPR():
		a.namedVGPRs.add(reg(o.At-isa.V0), o.N)
	}
}

func (a *Allocator) ownClobbers(in *inst) *regSet {
	if in.clobbers == 0 {
		in.clobbers, in.flags = int32(len(a.clobbers)), in.flags|isFenced
		a.clobbers = append(a.clobbers, regSet{})
	}
	return &a.clobbers[in.clobbers]
}

func (a *Allocator) constrainAsm(in *inst, g *mir.Group) {
	in.flags |= clobbersEarly
	a.namesAGPRs = true // for all that we know
	for _, r := range g.Clobbers {
		a.notePhysical(in, mir.Fixed(r, 1), true)
	}
	defs := a.defsOf(in)
	for i := range defs {
		if g.Early>>defs[i].slot&1 != 0 {
			defs[i].flags |= isEarly
		}
	}
	for slot, to := range g.TiedTo {
		if to != 0 {
			a.tie(in, slot, int(to)-1)
		}
	}
}

// constrain reads what the instruction table asks of the operands.
func (a *Allocator) constrain(in *inst, source *mir.Inst) {
	t, info := a.f.Target, source.Op.Info()
	defs := a.defsOf(in)
	const constraining = isa.Tied | isa.EarlyClobber | isa.Load | isa.Atomic | isa.MatrixOp
	if (info.Flags&constraining != 0 || keepsSomeLanes(source)) && len(defs) > 0 && defs[0].slot == 0 {
		if overwritesEarly(t, source.Op) {
			defs[0].flags |= isEarly
		}
		if slot, ok := tiedSource(t, source); ok {
			a.tie(in, slot, 0)
		}
	}
	if a.bank == mir.VGPR {
		if accumulatesInPlace(t, source) && in.uses > 0 && a.usesOf(in)[in.uses-1].slot == 2 {
			in.flags |= accumulates
		}
		if mayIssueInPair(t, source) {
			in.flags |= mayPair
		}
		return
	}
	for i := range defs {
		if o := &defs[i]; t.Gen >= isa.GFX103 && o.tie < 0 && !o.is(isPinned) && (o.slot == 1 || info.Format.IsSALU()) {
			o.flags |= mayBeNull
		}
	}
	if info.Format.IsVALU() {
		a.noteMasks(in, source.Op)
		if t.Wave64 {
			a.separateMasks(in, source.Op)
		}
	}
}

func (a *Allocator) separateMasks(in *inst, op isa.Op) {
	defs := a.defsOf(in)
	for i := range defs {
		for _, use := range a.usesOf(in) {
			if writesMaskInHalves(a.f.Target, op, int(defs[i].slot), int(use.slot)) {
				defs[i].flags |= isEarly
			}
		}
	}
}

// noteMasks marks the masks with which op has a short encoding if they are VCC.
func (a *Allocator) noteMasks(in *inst, op isa.Op) {
	if format := op.FormatOn(a.f.Target.Gen); format != isa.VOP2 && format != isa.VOPC {
		return
	}
	info := op.Info()
	for _, o := range a.operandsOf(in) {
		if o.is(isDef) && info.Dst[o.slot].Type == isa.Mask || !o.is(isDef) && info.Src[o.slot].Type == isa.Mask {
			a.values[a.members[o.members].value].flags |= likesVCC
		}
	}
}

func (a *Allocator) tie(in *inst, useSlot, defSlot int) {
	operands := a.operandsOf(in)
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
