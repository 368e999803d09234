package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// place gives registers to the operands of one instruction.
func (w *walker) place(in *inst) error {
	source := &w.f.Blocks[w.current].Insts[in.index]
	w.now = in.point + 1
	w.position = position{w.current, in.index, beforeInst}
	uses := w.usesOf(in)
	for i := range uses {
		for _, m := range w.membersOf(&uses[i]) {
			if m.dies {
				w.values[m.value].diesAt = in.point
			}
		}
	}
	if in.is(hasFixedRegs) || !w.placeDirectly(in) {
		if err := w.arranger.arrange(in); err != nil {
			return err
		}
	}
	w.releaseDying(in)
	w.define(in)
	switch {
	case in.is(isCopy):
		w.expandCopy(in, source)
	case !in.is(isInput | isUndef):
		w.fillIn(in, source)
	}
	if in.is(hasFixedRegs) {
		w.moveToPlanned(in)
	}
	return nil
}

// survives reports whether v, a value or NoReg, is needed after in.
func (w *walker) survives(v mir.Reg, in *inst) bool {
	return v != mir.NoReg && w.values[v].diesAt != in.point
}

// inPlace returns where o's members are, if they are there as a tuple must be.
func (w *walker) inPlace(o *operand) reg {
	members := w.membersOf(o)
	at := w.values[members[0].value].reg
	if o.n == 1 || at == nowhere {
		return at
	}
	for i, m := range members {
		if w.values[m.value].reg != at+reg(i) {
			return nowhere
		}
	}
	if at&(w.alignment(o.n)-1) != 0 || at < vcc && at+reg(o.n) > vcc && w.bank == mir.SGPR {
		return nowhere
	}
	return at
}

// placeDirectly handles the usual case, in which the sources are in place and
// the destinations' planned registers are free.
func (w *walker) placeDirectly(in *inst) bool {
	operands := w.operandsOf(in)
	for i := range operands[:in.uses] {
		o := &operands[i]
		if o.at = w.inPlace(o); o.at == nowhere {
			return false
		}
	}
	var written regSet
	for i := int(in.uses); i < len(operands); i++ {
		o := &operands[i]
		if o.is(isUnused) {
			continue
		}
		if o.at = w.plannedReg(o.site); o.at == nowhere || o.tie >= 0 && (operands[o.tie].at != o.at || o.is(isEarly)) {
			return false
		}
		for r := o.at; r < o.at+reg(o.n); r++ {
			if v := w.holder[bounded(r)]; v != mir.NoReg && (o.is(isEarly) || w.survives(v, in)) || written.has(r) {
				return false
			}
			written.put(r)
		}
	}
	for i := range operands[:in.uses] {
		for _, m := range w.membersOf(&operands[i]) {
			w.values[m.value].flags |= isRead
		}
	}
	return true
}

func (w *walker) releaseDying(in *inst) {
	uses := w.usesOf(in)
	for i := range uses {
		for _, m := range w.membersOf(&uses[i]) {
			if m.dies {
				w.release(m.value)
			}
		}
	}
}

func (w *walker) define(in *inst) {
	defs := w.defsOf(in)
	for i := range defs {
		o := &defs[i]
		if o.is(isUnused) {
			continue
		}
		for j, m := range w.membersOf(o) {
			w.release(m.value) // a variable may have come in on the way to another block
			if m.dies {
				w.touched.put(o.at + reg(j))
			} else {
				w.assign(m.value, o.at+reg(j))
			}
		}
	}
}

// fillIn writes the chosen registers into the instruction.
func (w *walker) fillIn(in *inst, source *mir.Inst) {
	uses, defs := w.f.Uses(source), w.f.Defs(source)
	for _, o := range w.operandsOf(in) {
		switch {
		case o.is(isUnused):
			defs[o.slot] = mir.Fixed(isa.Null, int(o.n))
		case o.is(isDef):
			defs[o.slot] = w.physical(o.at, o.n)
		default:
			uses[o.slot] = w.physical(o.at, o.n)
		}
	}
}

// expandCopy replaces a Copy by the moves that it still needs.
func (w *walker) expandCopy(in *inst, source *mir.Inst) {
	src, uses := source.Src[0], w.usesOf(in)
	for i, o := range w.defsOf(in) {
		from := step{reg: o.at, value: w.members[o.members].value}
		if len(uses) > 0 && int(uses[0].slot) == i {
			from.src, uses = w.physical(uses[0].at, 1), uses[1:]
		} else if bits, ok := w.constantIn(src, i); ok {
			from.src = mir.Imm(bits)
		} else if !src.IsVirtual() || !w.owns(src, w.bank) && w.f.RegOf(src, i) != mir.NoReg {
			from.src = partOf(w.f, src, i)
		}
		if w.values[from.value].is(isConstant) {
			from.kind = defineConstant
		}
		if !o.is(isUnused) && from.src.Kind != mir.Absent {
			w.parallel = append(w.parallel, from)
		}
	}
	w.flushMoves()
	source.Op = dropped
}

// moveToPlanned moves what was defined in pinned registers to where the plan wants it.
func (w *walker) moveToPlanned(in *inst) {
	w.position = position{w.current, in.index + 1, beforeInst}
	for progress := true; progress; {
		progress = false
		for _, o := range w.defsOf(in) {
			for _, m := range w.membersOf(&o) {
				at, planned := w.values[m.value].reg, w.plannedReg(int32(m.value))
				if o.is(isPinned) && at != nowhere && planned != nowhere && !w.occupied.has(planned) {
					w.add(step{reg: planned, src: w.physical(at, 1)})
					w.release(m.value)
					w.assign(m.value, planned)
					progress = true
				}
			}
		}
	}
}
