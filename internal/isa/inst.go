// Package isa describes AMDGPU machine instructions. One table serves the
// encoder, the decoder, the printer and the assembler.
package isa

// Gen is an encoding generation: a column of the instruction table.
type Gen uint8

// The generations, oldest first.
const (
	GFX90A Gen = iota
	GFX942
	GFX950
	GFX103
	GFX11
	GFX115
	GFX12
	NumGens
)

// Arch is all that the encoding of an instruction depends on.
type Arch struct {
	Gen    Gen
	Wave64 bool
}

// Op is an operation, whatever its generation and encoding. Its constant is
// its GFX11 mnemonic in capitals, or its own where GFX11 lacks it.
type Op uint16

// Reg is a 32-bit register, numbered as in a GFX11 source operand field.
type Reg uint16

// Registers. A scalar register is S0+n, a vector register V0+n.
const (
	S0           Reg = 0
	VCC          Reg = 106
	VCCHi        Reg = 107
	TTMP0        Reg = 108
	Null         Reg = 124
	M0           Reg = 125
	Exec         Reg = 126
	ExecHi       Reg = 127
	SharedBase   Reg = 235
	SharedLimit  Reg = 236
	PrivateBase  Reg = 237
	PrivateLimit Reg = 238
	SCC          Reg = 253
	V0           Reg = 256
	A0           Reg = 512
	NumRegs          = 768
)

// OperandKind tells what an Operand holds.
type OperandKind uint8

// The kinds of operand. An absent operand is printed as "off" or not at all.
const (
	Absent OperandKind = iota
	Register
	Constant
)

// Operand is a run of registers or a constant.
type Operand struct {
	Kind OperandKind
	N    uint8 // registers in the run
	Reg  Reg   // the first of them
	// Bits is the value that the instruction reads, at the operand's width.
	// The encoder chooses between an inline constant and a literal.
	Bits uint64
}

// R returns the operand for n registers from r on.
func R(r Reg, n int) Operand { return Operand{Kind: Register, Reg: r, N: uint8(n)} }

// C returns a constant operand.
func C(bits uint64) Operand { return Operand{Kind: Constant, Bits: bits} }

// Cache holds a memory instruction's cache-policy bits, as its generation
// defines them. Whether an atomic returns a value follows from Dst[0].
type Cache uint8

// Mods holds everything about an instruction that is not an operand.
type Mods struct {
	// Offset is a memory instruction's byte offset, or the 16-bit immediate of
	// a SOPP or SOPK instruction. Two-address LDS forms keep offset0 in bits
	// 0 to 7 and offset1 in bits 8 to 15.
	Offset int32
	// Neg, Abs, OpSel, OpSelHi and NegHi have one bit for each source.
	Neg, Abs, OpSel, OpSelHi, NegHi uint8
	Clamp                           bool
	OMod                            uint8
	Cache                           Cache
	DPP                             DPP
}

// DPP is the lane movement applied to a vector instruction's first source.
type DPP struct {
	Kind              DPPKind
	RowMask, BankMask uint8
	BoundCtrl, Fetch  bool
	Ctrl              uint32 // dpp_ctrl, or the eight lane selectors of DPP8
}

// DPPKind tells which form of DPP an instruction uses.
type DPPKind uint8

// The forms of DPP.
const (
	NoDPP DPPKind = iota
	DPP16
	DPP8
)

// Inst is one instruction.
//
// Dst and Src hold the operands in the order of the assembly syntax of the
// longest encoding, so carries, compare results and select masks are explicit
// even where a short encoding fixes them to VCC. A destination that is also
// read (v_fmac, v_writelane, d16 loads) appears in Dst only. SCC, EXEC and M0
// are implicit, as the table says.
type Inst struct {
	Op  Op
	Dst [2]Operand
	Src [4]Operand
	Mods
}
