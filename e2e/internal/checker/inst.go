package checker

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// An inst is an instruction in its function's graph.
type inst struct {
	isa.Inst
	address, size uint64
	next          []*inst
	join          bool // a branch leads here

	// The registers that it touches, VCC and M0 included. EXEC is written, but
	// read only as an operand.
	reads, writes registers
	// vectorRead has a bit for each pair of SGPRs that the vector ALU may have
	// read by the end of this instruction. Only GFX12 needs it.
	vectorRead uint64
}

// registers is a list of register operands.
type registers []isa.Operand

var (
	vcc           = isa.R(isa.VCC, 2)
	exec          = isa.R(isa.Exec, 2)
	m0            = isa.R(isa.M0, 1)
	returnAddress = isa.R(30, 2)
	sgprs         = isa.R(isa.S0, int(isa.Null)) // with VCC and the trap temporaries
	scalars       = registers{isa.R(isa.S0, int(isa.ExecHi)+1)}
	vectors       = registers{isa.R(isa.V0, 128), isa.R(isa.V0+128, 128), isa.R(isa.A0, 128), isa.R(isa.A0+128, 128),
		isa.R(isa.V0+256, 192), isa.R(isa.V0+448, 192), isa.R(isa.V0+640, 192), isa.R(isa.V0+832, 192)}
)

func (r registers) overlap(o isa.Operand) bool { return slices.ContainsFunc(r, o.Overlaps) }

func (r registers) meet(other registers) bool { return slices.ContainsFunc(r, other.overlap) }

// meetIn reports whether r and other share a register of the bank.
func (r registers) meetIn(bank, other registers) bool {
	return slices.ContainsFunc(r, func(o isa.Operand) bool { return other.overlap(o) && bank.overlap(o) })
}

func (r *registers) add(operands ...isa.Operand) {
	for _, o := range operands {
		if o.Kind == isa.Register && o.Reg != isa.Null {
			*r = append(*r, o)
		}
	}
}

func (in *inst) findOperands(a isa.Arch) {
	if in.Op != isa.V_DUAL {
		in.addOperands(a, &in.Inst)
		return
	}
	x, y := in.Halves()
	in.addOperands(a, &x)
	in.addOperands(a, &y)
}

func (in *inst) addOperands(a isa.Arch, part *isa.Inst) {
	in.reads.add(part.Src[:]...)
	in.writes.add(part.Dst[:]...)
	for _, number := range part.Image.More[:part.Image.NumMore] {
		in.reads.add(isa.R(isa.V0+isa.Reg(number), 1))
	}
	flags, mask := part.Op.FlagsOn(a.Gen), vcc
	if !a.Wave64 {
		mask.N = 1
	}
	if part.DPP.Kind != isa.NoDPP && vectors.overlap(part.Dst[0]) || part.SDWA.On && part.SDWA.Unused == 2 {
		flags |= isa.Tied
	}
	for _, implied := range [...]struct {
		flag    isa.Flags
		list    *registers
		operand isa.Operand
	}{
		{isa.Tied, &in.reads, part.Dst[0]},
		{isa.ReadsVCC, &in.reads, mask},
		{isa.ReadsM0, &in.reads, m0},
		{isa.WritesSrc, &in.writes, part.Src[0]},
		{isa.WritesM0, &in.writes, m0},
		{isa.WritesExec, &in.writes, exec},
	} {
		if flags&implied.flag != 0 {
			implied.list.add(implied.operand)
		}
	}
}

func (in *inst) is(ops ...isa.Op) bool { return slices.Contains(ops, in.Op) }

func (in *inst) named(prefix string) bool { return strings.HasPrefix(in.Op.String(), prefix) }

func (in *inst) valu() bool   { return in.Op.Format().IsVALU() }
func (in *inst) vmem() bool   { return in.Op.Format().IsVMEM() }
func (in *inst) smem() bool   { return in.Op.Format() == isa.SMEM }
func (in *inst) lds() bool    { return in.Op.Format() == isa.DS }
func (in *inst) salu() bool   { return in.Op.Format().IsSALU() || in.Op.Format() == isa.SOPP }
func (in *inst) trans() bool  { return in.Op.Is(isa.Trans) }
func (in *inst) matrix() bool { return in.Op.Is(isa.MatrixOp) }
func (in *inst) call() bool   { return in.Op.Is(isa.Call) }
func (in *inst) stores() bool { return in.Op.Is(isa.Store | isa.Atomic) }

// leaves reports whether the instruction is a return or a tail call.
func (in *inst) leaves() bool { return in.Op == isa.S_SETPC_B64 && len(in.next) == 0 }

// drains reports whether the instruction waits until an ALU counter is zero.
func (in *inst) drains(counter isa.DepCounter) bool {
	return in.Op == isa.S_WAITCNT_DEPCTR && isa.Depctr(in.Offset).Get(counter) == 0
}

// waitStates returns how many issue slots the instruction takes.
func (in *inst) waitStates() int {
	if in.Op == isa.S_NOP {
		return int(in.Offset&15) + 1
	}
	return 1
}
