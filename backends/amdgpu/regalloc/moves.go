package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// mover collects the code that the allocator adds.
type mover struct {
	steps    []step
	position position // of the next steps
	parallel []step   // moves that are to happen at once
	// For the registers of a parallel move: how many moves read each, and
	// which one writes it, counted from one.
	readers [maxRegs]uint16
	writer  [maxRegs]uint16
}

// position is a place before an instruction.
type position struct {
	block, index int32
	phase        phase
}

// phase orders the steps before one instruction.
type phase uint8

const (
	afterDef phase = iota
	beforeInst
)

// step is one added instruction, on one register.
type step struct {
	position
	kind  stepKind
	reg   reg
	src   mir.Operand
	value mir.Reg // whose slot is loaded or stored, or which is defined
}

type stepKind uint8

const (
	move           stepKind = iota
	defineConstant          // a move that is left out unless the value isRead
	swap
	load
	store
)

func (m *mover) add(s step) {
	s.position = m.position
	m.steps = append(dense.Roomy(m.steps), s)
}

// fetch returns the step that brings v to r from where it is, unless v is undefined.
func (a *Allocator) fetch(r reg, v mir.Reg) (s step, defined bool) {
	switch value := &a.values[v]; {
	case value.is(isConstant):
		return step{reg: r, src: mir.Imm(value.bits)}, true
	case value.reg != nowhere:
		return step{reg: r, src: a.physical(value.reg, 1)}, true
	default:
		return step{kind: load, reg: r, value: v}, value.is(isSpilled)
	}
}

// moveTo adds to the parallel move what brings v to r.
func (a *Allocator) moveTo(r reg, v mir.Reg) {
	if s, defined := a.fetch(r, v); defined {
		a.parallel = append(a.parallel, s)
	}
}

// sourceOf returns the register of the file that a step reads, or nowhere.
func (a *Allocator) sourceOf(s *step) reg {
	if r, ok := a.index(s.src.At); ok && s.src.Kind == mir.Physical {
		return r
	}
	return nowhere
}

// flushMoves turns the parallel move into a sequence. A move goes once nothing
// is left to read its destination, and what then remains are cycles.
func (a *Allocator) flushMoves() {
	moves := a.parallel
	for i := range moves {
		if from := a.sourceOf(&moves[i]); from != nowhere && from != moves[i].reg {
			a.readers[from]++
			a.writer[moves[i].reg] = uint16(i + 1)
		}
	}
	for i := range moves {
		for r := moves[i].reg; a.writer[r] != 0 && a.readers[r] == 0; {
			s := &moves[a.writer[r]-1]
			a.add(*s)
			a.writer[r], r = 0, a.sourceOf(s)
			a.readers[r]--
		}
	}
	for i := range moves {
		for r := moves[i].reg; a.writer[r] != 0; {
			from := a.sourceOf(&moves[a.writer[r]-1])
			a.writer[r], a.readers[r] = 0, 0
			if a.writer[from] != 0 {
				a.add(step{kind: swap, reg: r, src: a.physical(from, 1)})
			}
			r = from
		}
	}
	for i := range moves {
		if a.sourceOf(&moves[i]) == nowhere {
			a.add(moves[i])
		}
	}
	a.parallel = moves[:0]
}
