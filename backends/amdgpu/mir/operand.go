package mir

import (
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Reg is a 32-bit virtual register. A wider value is a list of them, which
// the allocator places side by side wherever an instruction names the list.
type Reg uint32

// NoReg stands for an undefined value.
const NoReg Reg = 0

// Bank is a register file.
type Bank uint8

// The banks.
const (
	SGPR Bank = iota
	VGPR
)

// RegInfo describes a virtual register.
type RegInfo struct {
	Bank Bank
	// Mutable marks a variable, which may be assigned more than once. Only
	// SGPRs are: those that carry masks and uniform phis between blocks.
	Mutable bool
}

// Kind tells what an Operand holds.
type Kind uint8

// The kinds of operand.
const (
	Absent   Kind = iota
	Virtual       // N virtual registers
	Pinned        // the same, which must be in the registers from At on
	Physical      // N registers from At on: the allocator's result, or one that it does not manage
	Constant      // Val, zero-extended
	Wide          // the constant Func.Wide[Val]
)

// Operand is an instruction's source or destination.
type Operand struct {
	Kind Kind
	N    uint8
	At   isa.Reg
	// Val is the Reg itself if N is 1, and otherwise an index into
	// Func.Tuples. A source may name one register twice, or NoReg among others.
	Val uint32
}

// Use returns the operand that names r.
func Use(r Reg) Operand { return Operand{Kind: Virtual, N: 1, Val: uint32(r)} }

// Fixed returns the operand for n physical registers from r on.
func Fixed(r isa.Reg, n int) Operand { return Operand{Kind: Physical, N: uint8(n), At: r} }

// Imm returns a constant operand.
func Imm(bits uint32) Operand { return Operand{Kind: Constant, Val: bits} }

// Pin returns o, a virtual operand, pinned to the registers from r on.
func (o Operand) Pin(r isa.Reg) Operand {
	o.Kind, o.At = Pinned, r
	return o
}

// IsVirtual reports whether o names virtual registers, pinned or not.
func (o Operand) IsVirtual() bool { return o.Kind == Virtual || o.Kind == Pinned }

// IsConstant reports whether o is a constant.
func (o Operand) IsConstant() bool { return o.Kind >= Constant }

// NewReg returns a new virtual register.
func (f *Func) NewReg(bank Bank) Reg {
	f.Regs = append(f.Regs, RegInfo{Bank: bank})
	return Reg(len(f.Regs) - 1)
}

// NewTuple returns an operand of n new virtual registers.
func (f *Func) NewTuple(bank Bank, n int) Operand {
	if n == 1 {
		return Use(f.NewReg(bank))
	}
	o := Operand{Kind: Virtual, N: uint8(n), Val: uint32(len(f.Tuples))}
	for range n {
		f.Tuples = append(dense.Roomy(f.Tuples), f.NewReg(bank))
	}
	return o
}

// Tuple returns the operand that names regs, which are of one bank.
func (f *Func) Tuple(regs ...Reg) Operand {
	if len(regs) == 1 {
		return Use(regs[0])
	}
	f.Tuples = dense.Append(f.Tuples, regs...)
	return Operand{Kind: Virtual, N: uint8(len(regs)), Val: uint32(len(f.Tuples) - len(regs))}
}

// RegOf returns register i of a virtual operand.
func (f *Func) RegOf(o Operand, i int) Reg {
	if o.N == 1 {
		return Reg(o.Val)
	}
	return f.Tuples[int(o.Val)+i]
}

// Part returns the operand for n of o's registers, from the one at i on.
func (f *Func) Part(o Operand, i, n int) Operand {
	switch {
	case o.Kind == Physical:
		return Fixed(o.At+isa.Reg(i), n)
	case n == 1:
		return Use(f.RegOf(o, i))
	}
	return Operand{Kind: Virtual, N: uint8(n), Val: o.Val + uint32(i)}
}

// BankOf returns the bank of a register operand.
func (f *Func) BankOf(o Operand) Bank {
	if o.Kind == Physical {
		if o.At >= isa.V0 {
			return VGPR
		}
		return SGPR
	}
	for i := range int(o.N) {
		if r := f.RegOf(o, i); r != NoReg {
			return f.Regs[r].Bank
		}
	}
	return VGPR
}

// Imm64 returns a constant operand of up to 64 bits.
func (f *Func) Imm64(bits uint64) Operand {
	if bits>>32 == 0 {
		return Imm(uint32(bits))
	}
	f.Wide = append(f.Wide, bits)
	return Operand{Kind: Wide, Val: uint32(len(f.Wide) - 1)}
}

// Bits returns the value of a constant operand.
func (f *Func) Bits(o Operand) uint64 {
	if o.Kind == Wide {
		return f.Wide[o.Val]
	}
	return uint64(o.Val)
}

// Names reports whether r is among the virtual registers of o.
func (f *Func) Names(o Operand, r Reg) bool {
	for i := 0; o.IsVirtual() && i < int(o.N); i++ {
		if f.RegOf(o, i) == r {
			return true
		}
	}
	return false
}
