package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// liveness is mark-and-sweep dead code elimination on the selected code. The
// definitions and use counts that it leaves serve the later steps.
type liveness struct {
	*emitter
	live       []bool    // by instruction
	uses       []int32   // by register
	defs       []int32   // by register: see definitions
	earlier    []int32   // by instruction: likewise
	heads      []mir.Reg // by register: the first word of its variable
	worklist   []mir.Reg
	vectorPhis []*mir.Phi
}

// findLive marks the instructions that effects depend on, and counts each
// register's uses among them.
func (l *liveness) findLive() {
	l.definitions()
	l.uses = dense.Zeroed(l.uses, len(l.m.Regs))
	l.live = dense.Zeroed(l.live, len(l.code))
	for i := len(l.code) - 1; i >= 0; i-- {
		if l.hasEffect(&l.code[i]) {
			l.keep(int32(i))
		}
	}
	for len(l.worklist) > 0 {
		def := l.defs[dense.Pop(&l.worklist)]
		if def < 0 {
			for _, arg := range l.vectorPhis[^def].Args {
				l.need(arg)
			}
		}
		for ; def > 0; def = l.earlier[def-1] {
			l.keep(def - 1)
		}
	}
}

// definitions fills in defs: for each register, one more than the index of
// its last definition, or the complement of its index in vectorPhis. The other
// definitions of a variable follow from it through earlier.
func (l *liveness) definitions() {
	l.defs = dense.Zeroed(l.defs, len(l.m.Regs))
	l.earlier = dense.Zeroed(l.earlier, len(l.code))
	l.vectorPhis = l.vectorPhis[:0]
	for b := range l.m.Blocks {
		for i, phi := range l.m.Blocks[b].Phis {
			l.defs[phi.Dst] = ^int32(len(l.vectorPhis))
			l.vectorPhis = append(l.vectorPhis, &l.m.Blocks[b].Phis[i])
		}
	}
	for i := range l.code {
		for _, o := range l.m.Defs(&l.code[i]) {
			if !o.IsVirtual() {
				continue
			}
			// The words of a variable live or die together, on its first word's chain.
			for j := range int(o.N) {
				r := l.m.RegOf(o, j)
				if l.m.Regs[r].Mutable {
					r = l.headOf(r)
					if l.defs[r] == int32(i+1) {
						continue
					}
					l.earlier[i] = l.defs[r]
				}
				l.defs[r] = int32(i + 1)
			}
		}
	}
}

// headOf returns the register on whose chain a variable's definitions are.
func (l *liveness) headOf(r mir.Reg) mir.Reg {
	if int(r) < len(l.heads) && l.heads[r] != mir.NoReg {
		return l.heads[r]
	}
	return r
}

func (l *liveness) hasEffect(in *mir.Inst) bool {
	switch {
	case in.IsPseudo():
		return in.Op > mir.Input && in.Op != mir.Address
	case in.Dst[0].Kind == mir.Absent:
		return in.Op.Format() != isa.SOPC
	}
	return in.Dst[0].Kind == mir.Physical || in.Op.Is(isa.Store|isa.Atomic) || in.Mem.Flags&mir.Volatile != 0 || in.Mem.Order != 0
}

func (l *liveness) keep(i int32) {
	for !l.live[i] {
		l.live[i] = true
		in := &l.code[i]
		for _, o := range l.m.Uses(in) {
			if o.IsVirtual() {
				for j := range int(o.N) {
					l.need(l.m.RegOf(o, j))
				}
			}
		}
		if l.m.Flags(in)&isa.ReadsSCC == 0 {
			return
		}
		for i--; l.m.Flags(&l.code[i])&isa.WritesSCC == 0; i-- {
		}
	}
}

func (l *liveness) need(r mir.Reg) {
	if l.uses[r]++; l.uses[r] == 1 && r != mir.NoReg {
		l.worklist = append(l.worklist, l.headOf(r))
	}
}

// retain counts another use of each operand's registers.
func (l *liveness) retain(operands ...mir.Operand) {
	for _, o := range operands {
		for i := 0; o.IsVirtual() && i < int(o.N); i++ {
			l.uses[l.m.RegOf(o, i)]++
		}
	}
}

// release drops a use of o's registers, and the simple code that then serves nothing.
func (l *liveness) release(o mir.Operand) {
	for i := 0; o.IsVirtual() && i < int(o.N); i++ {
		r := l.m.RegOf(o, i)
		if l.uses[r]--; l.uses[r] > 0 || r == mir.NoReg || l.defs[r] <= 0 || l.m.Regs[r].Mutable {
			continue
		}
		if def := &l.code[l.defs[r]-1]; def.Dst == [2]mir.Operand{mir.Use(r)} && (def.Op == mir.Copy || !def.IsPseudo() && def.Op.Format().IsVALU()) {
			l.kill(def)
		}
	}
}

// kill drops an instruction whose result has no use, or another definition.
func (l *liveness) kill(in *mir.Inst) {
	l.live[l.defs[in.Dst[0].Val]-1] = false
	for _, o := range in.Src {
		l.release(o)
	}
}

// newReg returns a register with one use, whose definition is not to be looked at.
func (l *liveness) newReg(bank mir.Bank) mir.Reg {
	l.uses, l.defs = append(l.uses, 1), append(l.defs, 0)
	return l.m.NewReg(bank)
}
