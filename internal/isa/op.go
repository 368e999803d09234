package isa

//go:generate go run ./gen

// Format is a family of encodings. An operation whose format is VOP1, VOP2 or
// VOPC has a VOP3 encoding too, unless it is ShortOnly.
type Format uint8

// The formats. MTBUF and GFX12's VBUFFER are MUBUF; its VIMAGE and VSAMPLE are MIMG.
const (
	NoFormat Format = iota
	SOP1
	SOP2
	SOPK
	SOPC
	SOPP
	SMEM
	VOP1
	VOP2
	VOPC
	VOP3
	VOP3P
	VOPD
	DS
	FLAT
	GLOBAL
	SCRATCH
	TENSOR
	MUBUF
	MIMG
	numFormats
)

// IsSALU reports whether f is scalar arithmetic, which SOPP is not.
func (f Format) IsSALU() bool { return f >= SOP1 && f <= SOPC }

// IsVALU reports whether f is vector arithmetic.
func (f Format) IsVALU() bool { return f >= VOP1 && f <= VOPD }

// IsFlat reports whether f is FLAT, GLOBAL or SCRATCH.
func (f Format) IsFlat() bool { return f >= FLAT && f <= SCRATCH }

// IsVMEM reports whether f is a flat, global, scratch, tensor, buffer or image access.
func (f Format) IsVMEM() bool { return f >= FLAT }

// Flags are the properties of an operation.
type Flags uint64

// The properties of operations.
const (
	ReadsSCC Flags = 1 << iota
	WritesSCC
	ReadsExec // every vector operation but v_readlane and v_writelane
	WritesExec
	ReadsVCC // implicitly; masks and carries are operands
	ReadsM0
	WritesM0
	Tied         // Dst[0] is read too
	WritesSrc    // Src[0] is written too
	EarlyClobber // Dst[0] must not overlap a source (a Matrix accumulator may equal it)
	Commutes     // Src[0] and Src[1] may change places
	HasMods      // some source takes Neg and Abs; OperandInfo.Mods tells which
	HasClamp
	HasOMod
	HasOpSel
	HasDPP
	HasSDWA
	ShortOnly // no VOP3 encoding
	Trans     // runs on the transcendental unit
	MatrixOp  // WMMA or MFMA; a sparse one is Tied
	Load
	Store
	Atomic   // neither Load nor Store is set
	NoReturn // an atomic that cannot return the old value
	ToLDS    // loads into LDS, at M0 plus Offset plus the lane's share; both Load and Store are set
	// Async is between global memory and LDS, in the direction that Load or Store gives for global
	// memory. It has a counter of its own, and only the program waits for that.
	Async
	Typed // a buffer access that has its own Mods.Format
	GWS   // global wave sync
	Prefetch
	TwoAddr
	Branch // Offset is a distance
	Call
	EndsBlock // never continues with the next instruction
	SignedImm // Offset is a signed immediate
	UnsignedImm
	Gather
	imageLOD
	imageBias
	imageGradients
	imageNoCoords
	swapsData   // the encoding has data0 and data1 the other way round
	mustReturn  // an atomic without a form that returns nothing
	pairsAsDual // has a VOPD opcode
)

// Type is what an operand holds. It decides the operand's width and how
// constants are encoded.
type Type uint8

// The types of operands. Integers are Bn, except that I64 sign-extends a literal.
const (
	NoType Type = iota
	B16
	F16
	BF16
	B32
	F32
	Pk16
	PkF16
	PkBF16
	Mix // an F32, or a PkF16 of which one half is read if its OpSelHi bit is set
	B64
	I64
	F64
	PkF32
	B96
	B128
	B192
	B256
	B512
	B1024
	Mask    // a bit for each lane
	Addr    // a vector address whose length depends on the rest of the instruction
	Texel   // image data, whose length depends on Mods.Image
	Small   // 32 floats of the SmallFormat that Mods.Matrix names
	Small64 // 64 of them
)

var typeBits = [...]uint16{
	B16: 16, F16: 16, BF16: 16, B32: 32, F32: 32, Pk16: 32, PkF16: 32, PkBF16: 32, Mix: 32,
	B64: 64, I64: 64, F64: 64, PkF32: 64, B96: 96, B128: 128, B192: 192, B256: 256, B512: 512, B1024: 1024, Small64: 0,
}

// Bits returns the type's width, or 0 for Mask and the types after it.
func (t Type) Bits() int { return int(typeBits[t]) }

// Class is the set of things that an operand may be.
type Class uint8

// The members of a Class. They describe the longest encoding; the limits on
// literals and on the constant bus come on top.
const (
	MaySGPR Class = 1 << iota // or a special scalar register
	MayVGPR
	MayAGPR // on generations that have them
	MayInline
	MayLiteral
	MayBeAbsent
)

// OperandInfo describes one operand of an operation.
type OperandInfo struct {
	Type  Type
	Class Class
	Mods  bool // takes Neg and Abs (or NegHi)
	halve bool // half as many registers in wave64
}

// Regs returns the operand's length in registers, or 0 for Addr and the types after it.
func (o OperandInfo) Regs(wave64 bool) int {
	n := (o.Type.Bits() + 31) / 32
	switch {
	case o.Type == Mask && wave64:
		return 2
	case o.Type == Mask:
		return 1
	case o.halve && wave64:
		return n / 2
	}
	return n
}

// Info is what is true of an operation on every generation.
type Info struct {
	Name           string
	Flags          Flags  // those it has on any generation; see Op.FlagsOn
	Format         Format // on GFX11; only VOP2 and VOP3 ever trade places
	NumDst, NumSrc uint8
	dualOpcode     uint8
	parts          uint8 // the bits of OpSel that mean something, unless they are those of the 16-bit operands
	// Twin gives the same result with Src[0] and Src[1] exchanged: the
	// operation itself if it commutes, or Invalid. A generation may lack it.
	Twin Op
	Dst  [2]OperandInfo
	Src  [MaxSources]OperandInfo
}

// column is an operation's entry for one generation.
type column struct {
	format Format
	opcode uint16
	name   uint16 // index in otherNames, or 0
	lacks  Flags
}

// Info returns the description of op, which the caller must not change.
func (op Op) Info() *Info { return &infos[op] }

// String returns the mnemonic that op's constant is named after.
func (op Op) String() string { return infos[op].Name }

// Format returns op's format on GFX11, or on the generation that has it.
func (op Op) Format() Format { return infos[op].Format }

// Is reports whether op has any of the flags on any generation.
func (op Op) Is(f Flags) bool { return infos[op].Flags&f != 0 }

// On reports whether generation g has op.
func (op Op) On(g Gen) bool { return columns[op][g].format != NoFormat }

// FormatOn returns the format of op's shortest encoding on g, or NoFormat.
func (op Op) FormatOn(g Gen) Format { return columns[op][g].format }

// FlagsOn returns op's flags on g.
func (op Op) FlagsOn(g Gen) Flags { return infos[op].Flags &^ columns[op][g].lacks }

// NameOn returns op's mnemonic on g.
func (op Op) NameOn(g Gen) string {
	if i := columns[op][g].name; i != 0 {
		return otherNames[i]
	}
	return infos[op].Name
}

// ConstantBusLimit returns how many different scalar registers and literals
// the vector operation op may read, masks and implicit VCC included.
func (g Gen) ConstantBusLimit(op Op) int {
	if g.isGFX9() || op == V_LSHLREV_B64 || op == V_LSHRREV_B64 || op == V_ASHRREV_I64 {
		return 1
	}
	return 2
}

// HasVOP3Literal reports whether VOP3 and VOP3P encodings take a literal.
func (g Gen) HasVOP3Literal() bool { return !g.isGFX9() }

// OffsetRange returns the least and the greatest Offset that the memory
// operation op can encode on g. Faults of single processors narrow it further.
func (g Gen) OffsetRange(op Op) (lo, hi int32) {
	f := op.Format()
	bits := &generations[g]
	switch {
	case f == DS:
		return 0, 0xffff
	case f == SMEM && op.Info().Src[0].Type == B128:
		return 0, 1<<bits.smemOffset - 1
	case f == SMEM:
		return -1 << bits.smemOffset, 1<<bits.smemOffset - 1
	case f == MUBUF:
		return 0, 1<<bits.bufferOffset - 1
	case f == FLAT && g < GFX12:
		return 0, 1<<bits.flatOffset - 1
	case f.IsFlat():
		return -1 << bits.flatOffset, 1<<bits.flatOffset - 1
	}
	return 0, 0
}
