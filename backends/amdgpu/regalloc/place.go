package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// place gives registers to the operands of one instruction.
func (a *Allocator) place(in *inst) error {
	source := &a.f.Blocks[a.current].Insts[in.index]
	a.now = in.point + 1
	a.position = position{a.current, in.index, beforeInst}
	uses := a.usesOf(in)
	for i := range uses {
		for _, m := range a.membersOf(&uses[i]) {
			if m.dies {
				a.values[m.value].diesAt = in.point
			}
		}
	}
	if in.is(isFenced) || !a.placeDirectly(in) {
		if err := a.arrange(in); err != nil {
			return err
		}
	}
	a.releaseDying(in)
	a.define(in)
	switch {
	case in.is(isCopy):
		a.expandCopy(in, source)
	case !in.is(isInput | isUndef):
		a.fillIn(in, source)
	}
	if in.is(isFenced) {
		a.sendHome(in)
	}
	return nil
}

// survives reports whether v, a value or NoReg, is needed after in.
func (a *Allocator) survives(v mir.Reg, in *inst) bool {
	return v != mir.NoReg && a.values[v].diesAt != in.point
}

// inPlace returns where o's members are, if they are there as a tuple must be.
func (a *Allocator) inPlace(o *operand) reg {
	members := a.membersOf(o)
	at := a.values[members[0].value].reg
	if o.n == 1 || at == nowhere {
		return at
	}
	for i, m := range members {
		if a.values[m.value].reg != at+reg(i) {
			return nowhere
		}
	}
	if at&(a.alignment(o.n)-1) != 0 || at < vcc && at+reg(o.n) > vcc && a.bank == mir.SGPR {
		return nowhere
	}
	return at
}

// placeDirectly handles the usual case, in which the sources are in place and
// the destinations' homes are free.
func (a *Allocator) placeDirectly(in *inst) bool {
	operands := a.operandsOf(in)
	for i := range operands[:in.uses] {
		o := &operands[i]
		if o.at = a.inPlace(o); o.at == nowhere {
			return false
		}
	}
	var written regSet
	for i := int(in.uses); i < len(operands); i++ {
		o := &operands[i]
		if o.is(isUnused) {
			continue
		}
		if o.at = a.homeOf(o.site); o.at == nowhere || o.tie >= 0 && (operands[o.tie].at != o.at || o.is(isEarly)) {
			return false
		}
		for r := o.at; r < o.at+reg(o.n); r++ {
			if v := a.holder[uint8(r)]; v != mir.NoReg && (o.is(isEarly) || a.survives(v, in)) || written.has(r) {
				return false
			}
			written.put(r)
		}
	}
	for i := range operands[:in.uses] {
		for _, m := range a.membersOf(&operands[i]) {
			a.values[m.value].flags |= isRead
		}
	}
	return true
}

func (a *Allocator) releaseDying(in *inst) {
	uses := a.usesOf(in)
	for i := range uses {
		for _, m := range a.membersOf(&uses[i]) {
			if m.dies {
				a.release(m.value)
			}
		}
	}
}

func (a *Allocator) define(in *inst) {
	defs := a.defsOf(in)
	for i := range defs {
		o := &defs[i]
		if o.is(isUnused) {
			continue
		}
		for j, m := range a.membersOf(o) {
			a.release(m.value) // a variable may have come in on the way to another block
			if m.dies {
				a.touched.put(o.at + reg(j))
			} else {
				a.assign(m.value, o.at+reg(j))
			}
		}
	}
}

// fillIn writes the chosen registers into the instruction.
func (a *Allocator) fillIn(in *inst, source *mir.Inst) {
	uses, defs := a.f.Uses(source), a.f.Defs(source)
	for _, o := range a.operandsOf(in) {
		switch {
		case o.is(isUnused):
			defs[o.slot] = mir.Fixed(isa.Null, int(o.n))
		case o.is(isDef):
			defs[o.slot] = a.physical(o.at, o.n)
		default:
			uses[o.slot] = a.physical(o.at, o.n)
		}
	}
}

// expandCopy replaces a Copy by the moves that it still needs.
func (a *Allocator) expandCopy(in *inst, source *mir.Inst) {
	src, uses := source.Src[0], a.usesOf(in)
	for i, o := range a.defsOf(in) {
		from := step{reg: o.at, value: a.members[o.members].value}
		if len(uses) > 0 && int(uses[0].slot) == i {
			from.src, uses = a.physical(uses[0].at, 1), uses[1:]
		} else if bits, ok := a.constantIn(src, i); ok {
			from.src = mir.Imm(bits)
		} else if !src.IsVirtual() || !a.owns(src, a.bank) && a.f.RegOf(src, i) != mir.NoReg {
			from.src = partOf(a.f, src, i)
		}
		if a.values[from.value].is(isConstant) {
			from.kind = defineConstant
		}
		if !o.is(isUnused) && from.src.Kind != mir.Absent {
			a.parallel = append(a.parallel, from)
		}
	}
	a.flushMoves()
	source.Op = dropped
}

// sendHome moves what was defined in pinned registers to where the plan wants it.
func (a *Allocator) sendHome(in *inst) {
	a.position = position{a.current, in.index + 1, beforeInst}
	for progress := true; progress; {
		progress = false
		for _, o := range a.defsOf(in) {
			for _, m := range a.membersOf(&o) {
				at, home := a.values[m.value].reg, a.homeOf(int32(m.value))
				if o.is(isPinned) && at != nowhere && home != nowhere && !a.occupied.has(home) {
					a.add(step{reg: home, src: a.physical(at, 1)})
					a.release(m.value)
					a.assign(m.value, home)
					progress = true
				}
			}
		}
	}
}
