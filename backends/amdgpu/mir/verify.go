package mir

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/internal/isa"
)

// Verify checks the shape of either graph.
func (f *Func) Verify() error {
	for i := range f.Blocks {
		b, block := int32(i), &f.Blocks[i]
		isBranch := func(in Inst) bool { return in.Op == Split || in.Op == Return || f.Flags(&in)&isa.Branch != 0 }
		switch {
		case len(block.Insts) == 0 || slices.ContainsFunc(block.Insts[:len(block.Insts)-1], isBranch):
			return fmt.Errorf("block %d does not end in its only terminator", b)
		case slices.ContainsFunc(block.Succs, func(to int32) bool { return !slices.Contains(f.Blocks[to].Preds, b) }),
			slices.ContainsFunc(block.Preds, func(from int32) bool { return !slices.Contains(f.Blocks[from].Succs, b) }):
			return fmt.Errorf("an edge of block %d is listed at one end only", b)
		case slices.ContainsFunc(block.Phis, func(phi Phi) bool { return len(phi.Args) != len(block.Preds) }):
			return fmt.Errorf("a phi of block %d lacks an argument for some edge", b)
		}
	}
	return nil
}

// VerifyUses also checks, before allocation, that each register is defined before it is used.
func (f *Func) VerifyUses() error {
	defined := make([]bool, len(f.Regs))
	for b := range f.Blocks {
		for _, phi := range f.Blocks[b].Phis {
			defined[phi.Dst] = true
		}
		for i := range f.Blocks[b].Insts {
			in := &f.Blocks[b].Insts[i]
			if r := f.findReg(f.Uses(in), func(r Reg) bool { return !defined[r] }); r != NoReg {
				return fmt.Errorf("instruction %d of block %d uses register %d before it is defined", i, b, r)
			}
			f.findReg(f.Defs(in), func(r Reg) bool { defined[r] = true; return false })
		}
	}
	return f.Verify()
}

func (f *Func) findReg(operands []Operand, matches func(Reg) bool) Reg {
	for _, o := range operands {
		for i := 0; o.IsVirtual() && i < int(o.N); i++ {
			if r := f.RegOf(o, i); r != NoReg && matches(r) {
				return r
			}
		}
	}
	return NoReg
}
