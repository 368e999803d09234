package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// mover collects the code that the allocator adds.
type mover struct {
	*code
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
func (m *mover) fetch(r reg, v mir.Reg) (s step, defined bool) {
	switch value := &m.values[v]; {
	case value.is(isConstant):
		return step{reg: r, src: mir.Imm(value.bits)}, true
	case value.reg != nowhere:
		return step{reg: r, src: m.physical(value.reg, 1)}, true
	default:
		return step{kind: load, reg: r, value: v}, value.is(isSpilled)
	}
}

// moveTo adds to the parallel move what brings v to r.
func (m *mover) moveTo(r reg, v mir.Reg) {
	if s, defined := m.fetch(r, v); defined {
		m.parallel = append(m.parallel, s)
	}
}

// sourceOf returns the register of the file that a step reads, or nowhere.
func (m *mover) sourceOf(s *step) reg {
	if r, ok := m.index(s.src.At); ok && s.src.Kind == mir.Physical {
		return r
	}
	return nowhere
}

// flushMoves turns the parallel move into a sequence. A move goes once nothing
// is left to read its destination, and what then remains are cycles.
func (m *mover) flushMoves() {
	moves := m.parallel
	for i := range moves {
		if from := m.sourceOf(&moves[i]); from != nowhere && from != moves[i].reg {
			m.readers[from]++
			m.writer[moves[i].reg] = uint16(i + 1)
		}
	}
	for i := range moves {
		for r := moves[i].reg; m.writer[r] != 0 && m.readers[r] == 0; {
			s := &moves[m.writer[r]-1]
			m.add(*s)
			m.writer[r], r = 0, m.sourceOf(s)
			m.readers[r]--
		}
	}
	for i := range moves {
		for r := moves[i].reg; m.writer[r] != 0; {
			from := m.sourceOf(&moves[m.writer[r]-1])
			m.writer[r], m.readers[r] = 0, 0
			if m.writer[from] != 0 {
				m.add(step{kind: swap, reg: r, src: m.physical(from, 1)})
			}
			r = from
		}
	}
	for i := range moves {
		if m.sourceOf(&moves[i]) == nowhere {
			m.add(moves[i])
		}
	}
	m.parallel = moves[:0]
}
