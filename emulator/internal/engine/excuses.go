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

// isReadAfter reports whether some path from start may read a register before it writes it.
func (p *program) isReadAfter(start *op, reg isa.Operand) bool {
	const far = 4096 // instructions
	seen := map[*op]bool{}
	for work := []*op{p.successor(start)}; len(work) > 0; {
		o := pop(&work)
		if seen[o] {
			continue
		}
		seen[o] = true
		switch in := &p.single(o).Inst; {
		case len(seen) > far || mayRead(in, reg) || o.unit == branchUnit && !in.Op.Is(isa.Branch) && in.Op != isa.S_ENDPGM:
			return true
		case slices.ContainsFunc(in.Dst[:], reg.Overlaps):
			continue
		case in.Op.Is(isa.Branch):
			work = append(work, p.at(o.branchTarget(), o.banks))
		}
		if !o.Op.Is(isa.EndsBlock) {
			work = append(work, p.successor(o))
		}
	}
	return false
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

func (o *op) branchTarget() uint64 { return o.end + uint64(4*int64(int16(o.Offset))) }
