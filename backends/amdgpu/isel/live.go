package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// findLive marks the instructions that effects depend on, and counts each
// register's uses among them.
func (s *Selector) findLive() {
	s.definitions()
	s.uses = dense.Zeroed(s.uses, len(s.m.Regs))
	s.live = dense.Zeroed(s.live, len(s.code))
	for i := len(s.code) - 1; i >= 0; i-- {
		if s.hasEffect(&s.code[i]) {
			s.keep(int32(i))
		}
	}
	for len(s.worklist) > 0 {
		def := s.defs[dense.Pop(&s.worklist)]
		if def < 0 {
			for _, arg := range s.vectorPhis[^def].Args {
				s.need(arg)
			}
		}
		for ; def > 0; def = s.earlier[def-1] {
			s.keep(def - 1)
		}
	}
}

// definitions fills in defs: for each register, one more than the index of
// its last definition, or the complement of its index in vectorPhis. The other
// definitions of a variable follow from it through earlier.
func (s *Selector) definitions() {
	s.defs = dense.Zeroed(s.defs, len(s.m.Regs))
	s.earlier = dense.Zeroed(s.earlier, len(s.code))
	s.vectorPhis = s.vectorPhis[:0]
	for b := range s.m.Blocks {
		for _, phi := range s.m.Blocks[b].Phis {
			s.defs[phi.Dst] = ^int32(len(s.vectorPhis))
			s.vectorPhis = append(s.vectorPhis, phi)
		}
	}
	for i := range s.code {
		for _, o := range s.m.Defs(&s.code[i]) {
			if !o.IsVirtual() {
				continue
			}
			// The words of a variable live or die together, on its first word's chain.
			for j := range int(o.N) {
				r := s.m.RegOf(o, j)
				if s.m.Regs[r].Mutable {
					r = s.headOf(r)
					if s.defs[r] == int32(i+1) {
						continue
					}
					s.earlier[i] = s.defs[r]
				}
				s.defs[r] = int32(i + 1)
			}
		}
	}
}

// headOf returns the register on whose chain a variable's definitions are.
func (s *Selector) headOf(r mir.Reg) mir.Reg {
	if int(r) < len(s.heads) && s.heads[r] != mir.NoReg {
		return s.heads[r]
	}
	return r
}

func (s *Selector) hasEffect(in *mir.Inst) bool {
	switch {
	case in.IsPseudo():
		return in.Op > mir.Input && in.Op != mir.Address
	case in.Dst[0].Kind == mir.Absent:
		return in.Op.Format() != isa.SOPC
	}
	return in.Dst[0].Kind == mir.Physical || in.Op.Is(isa.Store|isa.Atomic) || in.Mem.Flags&mir.Volatile != 0 || in.Mem.Order != 0
}

func (s *Selector) keep(i int32) {
	for !s.live[i] {
		s.live[i] = true
		in := &s.code[i]
		for _, o := range s.m.Uses(in) {
			if o.IsVirtual() {
				for j := range int(o.N) {
					s.need(s.m.RegOf(o, j))
				}
			}
		}
		if s.m.Flags(in)&isa.ReadsSCC == 0 {
			return
		}
		for i--; s.m.Flags(&s.code[i])&isa.WritesSCC == 0; i-- {
		}
	}
}

func (s *Selector) need(r mir.Reg) {
	if s.uses[r]++; s.uses[r] == 1 && r != mir.NoReg {
		s.worklist = append(s.worklist, s.headOf(r))
	}
}
