// Package isa describes AMDGPU machine instructions. One table serves the
// encoder, the decoder, the printer and the assembler.
package isa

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
	S0            Reg = 0
	FlatScratch   Reg = 102 // before GFX103, where the SGPRs end at s101
	VCC           Reg = 106
	VCCHi         Reg = 107
	TTMP0         Reg = 108
	Null          Reg = 124
	M0            Reg = 125
	Exec          Reg = 126
	ExecHi        Reg = 127
	ScratchBase   Reg = 230 // GFX125's generic address of the wave's private memory, of 64 bits
	ScratchBaseHi Reg = 231
	SharedBase    Reg = 235
	SharedLimit   Reg = 236
	PrivateBase   Reg = 237
	PrivateLimit  Reg = 238
	VCCZ          Reg = 251
	ExecZ         Reg = 252
	SCC           Reg = 253
	V0            Reg = 256
	A0            Reg = V0 + 1024
	NumRegs           = 1536
)

// BankSize is how many VGPRs, or AGPRs, a field of an instruction can name. See [Banks].
const BankSize = 256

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

// IsScalar reports whether r is an SGPR or a special scalar register.
func (r Reg) IsScalar() bool { return r < V0 }

// IsVGPR reports whether r is a VGPR.
func (r Reg) IsVGPR() bool { return r >= V0 && r < A0 }

// IsAGPR reports whether r is an accumulation register.
func (r Reg) IsAGPR() bool { return r >= A0 }

// Overlaps reports whether two operands share a register.
func (o Operand) Overlaps(p Operand) bool {
	return o.Kind == Register && p.Kind == Register && o.Reg < p.Reg+Reg(p.N) && p.Reg < o.Reg+Reg(o.N)
}

// Cache holds a memory instruction's cache-policy bits, as its generation
// defines them. Whether an atomic returns a value follows from Dst[0], so its
// lowest bit stays clear.
type Cache uint8

// Cache bits before GFX12. GFX942 and GFX950 have SC0, NT and SC1.
const (
	GLC Cache = 1 << iota
	SLC
	DLC
	SC1
	SC0 = GLC
	NT  = SLC
)

// Cache bits of GFX12: a temporal hint and a scope.
const (
	THMask      Cache = 7
	THNT        Cache = 1 // non-temporal load or store
	THHT        Cache = 2 // high-priority temporal load or store
	THLastUse   Cache = 3 // loads; write-back for stores; bypass at system scope
	THAtomicNT  Cache = 2
	ScopeCU     Cache = 0 << 3
	ScopeSE     Cache = 1 << 3
	ScopeDevice Cache = 2 << 3
	ScopeSystem Cache = 3 << 3
	ScopeMask         = ScopeSystem
	NonVolatile Cache = 1 << 5 // GFX125: fences need not touch the line
)

// OpSelDst is the bit of Mods.OpSel that selects the destination's high half.
const OpSelDst = 1 << 3

// Mods holds everything about an instruction that is not an operand.
type Mods struct {
	// Offset is a memory instruction's byte offset, or the 16-bit immediate of
	// a SOPP or SOPK instruction (for a branch: words from the next
	// instruction). Two-address LDS forms keep offset0 in bits 0 to 7 and
	// offset1 in bits 8 to 15.
	Offset int32
	// Neg, Abs, OpSel, OpSelHi and NegHi have one bit for each source, and mean
	// what the VOP3 and VOP3P fields do in every encoding: v1.h is an OpSel
	// bit, and a plain packed operation sets the OpSelHi bit of each source.
	Neg, Abs, OpSel, OpSelHi, NegHi uint8
	Clamp                           bool
	OMod                            uint8 // 1 doubles, 2 quadruples, 3 halves
	Cache                           Cache
	// Literal has a bit for each constant source that must be a literal even
	// if it could be inline. A literal is its instruction's last bytes.
	Literal uint8
	// SignedLiteral fills the unread half of a 16-bit literal with its sign. It
	// changes no result: it lets llc's code encode to the bytes it came from.
	SignedLiteral bool
	// WideLiteral makes the literal one of 64 bits even if 32 would do.
	WideLiteral bool
	// Long forces the VOP3 encoding on an operation that has a shorter one. On a V_DUAL it means VOPD3.
	Long bool
	// ScaleOffset multiplies the offset in a register by the size of the access.
	ScaleOffset bool
	// OffEn and IdxEn tell what a buffer instruction's address holds.
	OffEn, IdxEn bool
	// Format is a typed buffer access's. On CDNA it is the data format plus 16 times the number format.
	Format uint8
	DPP    DPP
	SDWA   SDWA
	Matrix Matrix
	Image  Image
	// Dual holds the two operations of a V_DUAL. See Pair and Inst.Halves.
	Dual [2]Op
	// Third holds the first register of each half's third source, in VOPD3.
	Third [2]Reg
}

// SDWA selects parts of the operands of a VOP1, VOP2 or VOPC instruction.
type SDWA struct {
	On     bool
	Dst    Sel
	Unused uint8 // the rest of the destination: 0 zeros, 1 sign bits, 2 kept
	Src    [2]Sel
	Sext   uint8 // one bit for each source
}

// Sel is a part of a register.
type Sel uint8

// The parts that SDWA can select.
const (
	Byte0 Sel = iota
	Byte1
	Byte2
	Byte3
	Word0
	Word1
	Dword
)

// Image holds the modifiers of an image instruction.
type Image struct {
	DMask uint8
	Dim   Dim // absent on GFX90A, which has DA and takes the address's length on trust

	Unorm, A16, D16, TFE, LWE, DA bool
	// If the address registers are not consecutive, the address operand is the
	// first alone and More[:NumMore] are the VGPR numbers of the others.
	NumMore uint8
	More    [11]uint8
}

// Dim is the shape of an image.
type Dim uint8

// The shapes of images.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
	Dim1DArray
	Dim2DArray
	Dim2DMSAA
	Dim2DMSAAArray
)

// DPP is the lane movement applied to a vector instruction's first source.
type DPP struct {
	Kind              DPPKind
	RowMask, BankMask uint8
	BoundCtrl, Fetch  bool
	padding           [3]uint8 //nolint:unused // has a name so that Mods compares as plain memory
	Ctrl              uint32   // dpp_ctrl, or the eight lane selectors of DPP8
}

// DPPKind tells which form of DPP an instruction uses.
type DPPKind uint8

// The forms of DPP.
const (
	NoDPP DPPKind = iota
	DPP16
	DPP8
)

// MaxSources is the most that an instruction has: the three matrices of a scaled product, and two scales.
const MaxSources = 5

// Inst is one instruction.
//
// Dst and Src hold the operands in the order of the assembly syntax of the
// longest encoding, so carries, compare results and select masks are explicit
// even where a short encoding fixes them to VCC. A destination that is also
// read (v_fmac, v_writelane, d16 loads) appears in Dst only. SCC, EXEC and M0
// are implicit, as the table says.
//
// Memory operands, with optional ones in brackets:
//
//	s_load       Dst: data    Src: base, [offset]
//	ds           Dst: [data]  Src: address, data0, data1
//	global load  Dst: data    Src: address, [base]
//	global store Dst: [data]  Src: address, data, [base]  (atomics too)
//	flat         as global, with a base only on GFX125
//	asynchronous              Src: address, address in LDS, [base]
//	scratch      as global, and the address is optional too
//	buffer load  Dst: data    Src: [address], resource, offset
//	buffer store Dst: [data]  Src: data, [address], resource, offset
//	load to LDS  as its load, without Dst
//	prefetch     Src: base, [length], constant to add to the length
//	image        as buffer, with a sampler or nothing for the offset
//
// A buffer or image atomic returns its value in the registers of its data.
// DS_CMPSTORE takes the new value and then the compared one on every
// generation. V_CMPX has a destination only before GFX103.
type Inst struct {
	Op  Op
	Dst [2]Operand
	Src [MaxSources]Operand
	Mods
}

// NumOperands is how many operands [Inst.Operand] numbers.
const NumOperands = len(Inst{}.Dst) + MaxSources

// Operand numbers the operands from the destinations on.
func (in *Inst) Operand(i int) *Operand {
	if i < len(in.Dst) {
		return &in.Dst[i]
	}
	return &in.Src[i-len(in.Dst)]
}
