package mir

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// The pseudo-operations, which continue the numbers of the real ones.
const (
	// Copy sets Dst[0] to Src[0]: registers of its bank, SGPRs or a constant.
	// The allocator removes it or makes it moves.
	Copy = isa.NumOps + iota
	// Undef defines Dst[0] without code. The allocator removes it.
	Undef
	// Input defines a pinned Dst[0] that holds its value on entry. All of them
	// come first in the entry block. The allocator removes them.
	Input
	// Split ends a block on the per-lane graph: the lanes set in the mask
	// Src[0] go to Succs[0], and the others to Succs[1].
	Split
	// Address sets the SGPR pair Dst[0] to the address of the ir.Symbol Extra.
	// It overwrites SCC.
	Address
	// Fence orders memory as Mem says.
	Fence
	// Call calls the address in its group's Src[0] and leaves the return
	// address in s[30:31]. It overwrites SCC and what the convention allows.
	Call
	// Return ends a function that is not a kernel. Its group's Src[0] is the
	// return address, and the others are the results.
	Return
	// Asm is inline assembly, with a group. It may overwrite SCC and memory.
	Asm
	// Barrier lets the scheduler move across it only the classes of instructions
	// in the mask Offset, which is that of llvm.amdgcn.sched.barrier. It has no code.
	Barrier
	// SchedGroup is llvm.amdgcn.sched.group.barrier: the mask is Offset, and the
	// sources are the size and the pipeline. It has no code.
	SchedGroup
	// SchedStrategy is llvm.amdgcn.iglp.opt, with its argument in Offset. It has no code.
	SchedStrategy
	numOps
)

// AnyALU is the mask of a Barrier that stops only memory instructions.
const AnyALU = 0x1

// SoleReader is the Extra of a Split whose mask nothing else reads.
const SoleReader = 1

// Hidden is the index in Src of what a real instruction reads without naming
// it as a source: the old value of a tied destination, or a mask pinned to VCC.
// Likewise Dst[1] is the new value of a source that the instruction writes.
const Hidden = 3

// M0Source is the index in Src of what a memory instruction that reads M0 wants
// there. The move is made on output, so that such instructions can be reordered.
const M0Source = 4

// Sources are the sources of an instruction.
type Sources = [isa.MaxSources]Operand

// Inst is a machine instruction, with operands ordered as in isa.Inst. SCC,
// EXEC and M0 are implicit and no allocator manages them: code put between
// two instructions must leave all three alone.
type Inst struct {
	Op                              isa.Op `text:"-"`
	Neg, Abs, OpSel, OpSelHi, NegHi uint8
	Clamp                           bool
	Dst                             [2]Operand `text:"-"`
	Src                             Sources    `text:"-"`
	Offset                          int32
	// Extra is a real instruction's index into Func.Mods, or the index into
	// Func.Groups of a Call, Return or Asm.
	Extra uint32 `text:"-"`
	Pos   ir.Pos `text:"-"`
	Mem   Mem
}

// Mem describes a memory access or a fence.
type Mem struct {
	Spaces Spaces // that it may touch or, for a fence, that it orders
	Order  ir.Ordering
	Scope  ir.Scope
	Flags  MemFlags
	// Object names what is accessed. Accesses to different objects never
	// overlap, but zero may be anything.
	Object uint32
}

// Spaces is a set of memories.
type Spaces uint8

// The memories.
const (
	GlobalMemory Spaces = 1 << iota
	LocalMemory
	PrivateMemory
	AnyMemory = GlobalMemory | LocalMemory | PrivateMemory
)

// MemFlags qualify a memory access.
type MemFlags uint8

// The qualifiers.
const (
	Volatile MemFlags = 1 << iota
	NonTemporal
	Invariant // nothing writes its bytes while the dispatch runs
	LoadScope // a load into LDS and another access that both have this never overlap
	MereData  // a volatile load whose value decides nothing
)

// Group holds the operands of an instruction that has too many for Inst.
type Group struct {
	Dst, Src []Operand `text:"-"`
	// Callee is the function that a Call is known to call, or nil.
	Callee *ir.Func `text:"-"`

	// Text is an Asm's template: $n is Dst[n], and then come the sources.
	Text     string
	Clobbers []isa.Reg
	Early    uint64  // the destinations that must not share a source's register
	TiedTo   []uint8 // for each source: one plus the destination whose registers it has, or zero
	// AGPRs has, for each $n, the AGPR that the text sees in the place of the
	// operand's VGPRs, or zero. The value is copied between the two.
	AGPRs []isa.Reg
}

// IsPseudo reports whether the instruction is not in the instruction table.
func (in *Inst) IsPseudo() bool { return in.Op >= isa.NumOps }

// HasGroup reports whether the operands are in Func.Groups.
func (in *Inst) HasGroup() bool { return in.Op >= Call && in.Op <= Asm }

// Defs returns the destinations of in, some perhaps absent.
func (f *Func) Defs(in *Inst) []Operand {
	if in.HasGroup() {
		return f.Groups[in.Extra].Dst
	}
	return in.Dst[:]
}

// Uses returns the sources of in, some perhaps absent.
func (f *Func) Uses(in *Inst) []Operand {
	if in.HasGroup() {
		return f.Groups[in.Extra].Src
	}
	if in.Src[len(in.Src)-1].Kind == Absent { // as in all but scaled products
		return in.Src[:len(in.Src)-1]
	}
	return in.Src[:]
}

// Flags returns the table's flags for a real instruction, and their like for
// a pseudo-operation.
func (f *Func) Flags(in *Inst) isa.Flags {
	switch in.Op {
	case Copy, Undef, Input, Split, Fence, Barrier, SchedGroup, SchedStrategy, Return:
		return 0
	case Address:
		return isa.WritesSCC
	case Call, Asm:
		return isa.WritesSCC | isa.WritesM0 | isa.ReadsExec | isa.Load | isa.Store
	}
	return in.Op.FlagsOn(f.Target.Gen)
}

// Exec returns the operand for the execution mask.
func (f *Func) Exec() Operand { return Fixed(isa.Exec, f.Target.MaskRegs()) }

// TiedSource returns the source that has the registers of Dst[0].
func (f *Func) TiedSource(in *Inst) (slot int, ok bool) {
	if in.IsPseudo() {
		return 0, false
	}
	flags, format := in.Op.FlagsOn(f.Target.Gen), in.Op.Format()
	switch {
	case flags&isa.Tied != 0, in.KeepsSomeLanes():
		return Hidden, true
	case flags&isa.MatrixOp != 0:
		return 2, in.Op != isa.V_WMMA_BF16F32_16X16X32_BF16 // whose result is narrower
	}
	return 0, flags&isa.Atomic != 0 && (format == isa.MUBUF || format == isa.MIMG)
}

// KeepsSomeLanes reports whether in is a DPP move whose skipped lanes have a value.
func (in *Inst) KeepsSomeLanes() bool {
	return in.Op == isa.V_MOV_B32 && in.Src[Hidden] != Operand{}
}
