package engine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/race"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An instruction may touch more bytes than the source does. This file looks for
// that once two accesses have met, so that it costs other kernels nothing.

// Excuses implements [race.Judge].
func (w *wave) Excuses(r race.Race, size uint64) bool {
	first, second := w.program.at(4*uint64(r.First.Site), 0), w.program.at(4*uint64(r.Second.Site), 0)
	switch {
	case first.access == nil || second.access == nil || len(first.access.pieces) == 0 || len(second.access.pieces) == 0:
		return false
	case w.discards(first, r.Offset, size) || w.discards(second, r.Offset, size):
		return true
	case second.access.pieces[0].size < 4:
		return w.mayBeNarrowAtomic(first)
	case first.access.pieces[0].size < 4 && w.mayBeNarrowAtomic(second):
		return second.access.atomic == nil || w.changedBits(w.op.access, r.Second.Lane)>>(r.Offset%4*8)&(1<<(8*size)-1) == 0
	}
	return false
}

// mayBeNarrowAtomic reports whether o is of those that stand for an atomic of 8 or 16
// bits: a compare-and-swap of the word, the load of its first guess, or a bitwise atomic.
func (p *program) mayBeNarrowAtomic(o *op) bool {
	a := o.access
	if a.atomic == nil {
		return a.pieces[0].size == 4 && !a.writes && p.kindOf(o, false) == race.Flag
	}
	return a.pieces[0].size == 4 && !a.element.IsFloat() && slices.ContainsFunc([]string{"cmpswap", "and", "or", "xor"}, func(stem string) bool {
		return alu.HasWord(a.atomic.stems, stem)
	})
}

// changedBits returns the bits that a lane's part in such an atomic can change.
func (w *wave) changedBits(a *access, lane int) (changed uint64) {
	x, y := a.data[0].bits(w, lane), a.data[1].bits(w, lane)
	for _, old := range [...]uint64{0, math.MaxUint32, y} {
		changed |= old ^ a.combine(nil, old, x, y)
	}
	return changed
}

// discards reports whether o loads some bytes into registers that nothing reads. A
// compiler widens only an aligned load, so the offset tells which registers those are.
func (p *program) discards(o *op, offset, size uint64) bool {
	a, dst := o.access, o.Dst[0]
	if a.writes || dst.Kind != isa.Register || dst.N < 2 || a.pieces[0].size != 4*int(dst.N) {
		return false
	}
	if p.vgprs > isa.BankSize { // a site does not tell the banks of its registers
		return false
	}
	if !o.examined {
		o.examined = true
		for i := range isa.Reg(dst.N) {
			o.unread |= uint16(bit(!p.isReadAfter(o, isa.R(dst.Reg+i, 1)))) << i
		}
	}
	first := offset / 4 % (1 << bits.Len8(dst.N-1))
	wanted := uint16(1<<((size+3)/4)-1) << first
	return o.unread&wanted == wanted
}

// A fate is what has become of a loaded register on some path.
type fate uint8

const (
	intact    fate = iota // all lanes that loaded it are active
	divergent             // some of them may not be
	hidden                // and it has been overwritten in the others
	gone
)

// isReadAfter reports whether some path from start may read what it has left in a register.
func (p *program) isReadAfter(start *op, reg isa.Operand) bool {
	const far = 4096 // instructions
	type point struct {
		*op
		fate fate
	}
	seen := map[point]bool{}
	for work := []point{{p.successor(start), intact}}; len(work) > 0; {
		at := pop(&work)
		if at.fate == gone || seen[at] {
			continue
		}
		seen[at] = true
		o := p.single(at.op)
		if len(seen) > far || at.fate != hidden && mayRead(&o.Inst, reg) || o.unit == branchUnit && !o.Op.Is(isa.Branch) && o.Op != isa.S_ENDPGM {
			return true
		}
		next := at.fate.after(o, reg)
		if o.Op.Is(isa.Branch) {
			work = append(work, point{p.at(o.branchTarget(), o.banks), next})
		}
		if !o.Op.Is(isa.EndsBlock) {
			work = append(work, point{p.successor(at.op), next})
		}
	}
	return false
}

func (f fate) after(o *op, reg isa.Operand) fate {
	switch {
	case slices.ContainsFunc(o.Dst[:], reg.Overlaps) && !o.mergesResult():
		return choose(f == intact, gone, hidden)
	case reg.Reg < isa.V0 || !o.Op.Is(isa.WritesExec) && !slices.ContainsFunc(o.Dst[:], isa.R(isa.Exec, 2).Overlaps):
		return f
	case f == intact && (o.Op == isa.S_OR_B32 || o.Op == isa.S_OR_B64): // the end of a branch only adds lanes
		return intact
	}
	return divergent
}

// mergesResult reports whether some of the destination may survive in an active lane.
func (o *op) mergesResult() bool {
	keeps := func(d *destination) bool { return d.width < 32 && d.rest == keepRest }
	return o.DPP.Kind == isa.DPP16 && !o.DPP.BoundCtrl || len(o.passes) == 1 && keeps(&o.passes[0].dst) || o.access != nil && keeps(&o.access.part)
}

func mayRead(in *isa.Inst, reg isa.Operand) bool {
	format := in.Op.Format()
	if in.Op == isa.Invalid || in.Op == isa.S_SET_GPR_IDX_ON || in.Op.Is(isa.ReadsM0) && (format.IsVALU() || format.IsSALU()) {
		return true // it may name any register
	}
	tied := in.Op.Is(isa.Tied) || in.Op == isa.V_DUAL && (in.Dual[0].Is(isa.Tied) || in.Dual[1].Is(isa.Tied))
	return slices.ContainsFunc(in.Src[:], reg.Overlaps) || reg.Overlaps(in.ThirdSource(0)) || reg.Overlaps(in.ThirdSource(1)) ||
		tied && slices.ContainsFunc(in.Dst[:], reg.Overlaps)
}
