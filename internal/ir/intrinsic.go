package ir

// Intrinsic identifies an llvm.* function that wavec knows. A call of one
// needs no declaration; a call of any other stays an OpCall.
type Intrinsic uint16

// The intrinsics.
const (
	NotIntrinsic Intrinsic = iota
	Abs
	SMin
	SMax
	UMin
	UMax
	SCmp
	UCmp
	Ctpop
	Ctlz
	Cttz
	ByteSwap
	BitReverse
	FShl
	FShr

	SAddSat
	UAddSat
	SSubSat
	USubSat
	SShlSat
	UShlSat

	SAddWithOverflow
	UAddWithOverflow
	SSubWithOverflow
	USubWithOverflow
	SMulWithOverflow
	UMulWithOverflow

	FAbs
	CopySign
	Sqrt
	FMA
	FMulAdd
	Floor
	Ceil
	FTrunc
	Rint
	Nearbyint
	Round
	RoundEven

	Lround
	Llround
	Lrint
	Llrint

	MinNum
	MaxNum
	Minimum
	Maximum
	MinimumNum
	MaximumNum
	Canonicalize
	Ldexp
	Frexp
	IsFPClass

	Exp
	Exp2
	Exp10
	Log
	Log2
	Log10
	Sin
	Cos
	Pow
	Powi
	FPToSISat
	FPToUISat
	PtrMask

	ReduceAdd
	ReduceMul
	ReduceAnd
	ReduceOr
	ReduceXor

	ReduceSMin
	ReduceSMax
	ReduceUMin
	ReduceUMax

	ReduceFAdd
	ReduceFMul
	ReduceFMin
	ReduceFMax
	ReduceFMinimum
	ReduceFMaximum

	Memcpy
	MemcpyInline
	Memmove
	Memset
	MemsetInline

	LifetimeStart
	LifetimeEnd
	InvariantStart
	InvariantEnd
	Assume
	Donothing
	Sideeffect

	NoaliasScopeDecl
	Prefetch
	Expect
	IsConstant
	Objectsize

	LaunderInvariantGroup
	StripInvariantGroup

	Trap
	Debugtrap
	Ubsantrap
	Stacksave
	Stackrestore
	Readcyclecounter
	Readsteadycounter
	ReadRegister
	Returnaddress

	AMDWorkitemIDX
	AMDWorkitemIDY
	AMDWorkitemIDZ

	AMDWorkgroupIDX
	AMDWorkgroupIDY
	AMDWorkgroupIDZ

	AMDDispatchPtr
	AMDQueuePtr
	AMDKernargSegmentPtr
	AMDImplicitargPtr
	AMDDispatchID

	AMDLDSKernelID
	AMDGroupstaticsize
	AMDWavefrontsize
	AMDIsShared
	AMDIsPrivate
	AMDAddrspacecastNonnull

	AMDSBarrier
	AMDWaveBarrier
	AMDSchedBarrier
	AMDSWaitcnt
	AMDSSleep
	AMDSSetprio
	AMDSNop

	AMDSSendmsg
	AMDSSendmsgHalt
	AMDSSendmsgRtn
	AMDSGetreg
	AMDSSetreg
	AMDSGetpc
	AMDSMemtime
	AMDSMemrealtime
	AMDEndpgm

	AMDMbcntLo
	AMDMbcntHi
	AMDBallot
	AMDInverseBallot
	AMDICmp
	AMDFCmp

	AMDReadFirstLane
	AMDReadLane
	AMDWriteLane
	AMDUpdateDPP
	AMDMovDPP
	AMDMovDPP8

	AMDDSSwizzle
	AMDDSPermute
	AMDDSBpermute
	AMDPermlane16
	AMDPermlanex16
	AMDPermlane64

	AMDRcp
	AMDRsq
	AMDSqrt
	AMDLog
	AMDExp2
	AMDSin
	AMDCos
	AMDFract

	AMDFrexpMant
	AMDFrexpExp
	AMDClass
	AMDFmed3
	AMDTrigPreop
	AMDFDivFast

	AMDDivScale
	AMDDivFmas
	AMDDivFixup
	AMDFMulLegacy
	AMDFMALegacy

	AMDMulI24
	AMDMulU24
	AMDMulHiI24
	AMDMulHiU24
	AMDUbfe
	AMDSbfe
	AMDSffbh

	AMDAlignbyte
	AMDPerm
	AMDLerp
	AMDSadU8
	AMDSadHiU8
	AMDSadU16
	AMDMsadU8

	AMDCvtPkrtz
	AMDCvtPkU8F32
	AMDFdot2
	AMDSdot2
	AMDUdot2
	AMDSdot4
	AMDUdot4
	AMDSdot8
	AMDUdot8
	AMDSudot4
	AMDSudot8

	// The rest are wavec's own, and only legalisation makes them.

	UMulHi             // the high half of the product of two i32
	SMulHi             //
	AMDFfbh            // leading zeros of an i32; -1 for zero
	AMDFfbl            // trailing zeros of an i32; -1 for zero
	AMDRcpIFlag        // the reciprocal that integer division uses
	AMDApertureShared  // the high half of a generic pointer into LDS
	AMDAperturePrivate // the same for private memory
	AMDDivScaled       // the first result of amdgcn.div.scale, with the same arguments
	AMDDivScaleFlag    // the second result; its argument is the AMDDivScaled

	// One machine instruction: its isa.Op, the index of its modifiers, its sources,
	// and perhaps what its result starts out as.

	AMDCompute
	AMDRead
	AMDWrite

	// These work on two 16-bit lanes in each i32.

	PackedFAdd
	PackedFMul
	PackedFMA
	PackedFMin
	PackedFMax
	PackedAdd
	PackedSub
	PackedMul
	PackedShl
	PackedLShr
	PackedAShr
	PackedSMin
	PackedSMax
	PackedUMin
	PackedUMax
	PackedSAddSat
	PackedUAddSat
	PackedSSubSat
	PackedUSubSat

	NumIntrinsics
)

// Traits describe an intrinsic. With none, it is a pure function.
type Traits uint8

// The traits.
const (
	Lanewise   Traits = 1 << iota // on vectors, it works on each element alone
	Effect                        // must run even if unused, in order with other effects
	Writes                        // may write memory
	Reads                         // its result depends on memory
	Convergent                    // depends on which lanes run it
	Hint                          // may be dropped
)

// Name returns the name without "llvm." and without type suffixes.
func (id Intrinsic) Name() string { return intrinsics[id].name }

// Overloads spells the types that the full name ends in, a character each:
// 'r' the result, 'm' the result's members as far as they are overloaded,
// and a digit that argument.
func (id Intrinsic) Overloads() string { return intrinsics[id].overloads }

// Is reports whether the intrinsic has any of the traits.
func (id Intrinsic) Is(traits Traits) bool { return intrinsics[id].traits&traits != 0 }
