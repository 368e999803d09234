// Package feature names the ways in which AMD's GPUs differ, other than in which
// instructions they have. Code asks a target, a processor or a generation whether
// it has a feature, and never how old it is.
//
// Package isa gives each generation its features, and hsaco.Processors adds
// those of single chips.
package feature

// A Feature is a property that some processors have.
type Feature uint8

// Capabilities. A generic processor has those that all of its members have.
const (
	// Registers and waves.
	AGPRs             Feature = iota // accumulation registers, which MFMA can use
	UnifiedVGPRFile                  // the AGPRs are the top of the VGPRs' file, and MFMA and memory take either kind
	AlignedVGPRs                     // VGPR tuples start at even registers
	SharedSGPRFile                   // waves share a file of SGPRs, which also holds VCC, FLAT_SCRATCH and XNACK_MASK
	NullRegister                     // a scalar result can be thrown away
	Wave32                           // the SIMD has 32 lanes, and runs a wave of 64 in two passes
	WGPMode                          // a workgroup can spread over two compute units
	SharedVGPRs                      // the halves of a wave64 can share VGPRs
	LargeVGPRFile                    // half as many VGPRs again
	DeallocVGPRs                     // a wave can hand its VGPRs back before its stores finish
	PackedWorkItemID                 // the three work-item ids share v0
	ArchitectedSGPRs                 // workgroup ids arrive in TTMP7 and TTMP9
	WideCycleCounter                 // two hardware registers count cycles, not 20 bits of one
	PermutesWave64                   // ds_permute and ds_bpermute cross the halves of a wave64
	SplitTrapStatus                  // arithmetic exceptions gather in EXCP_FLAG_USER, not TRAPSTS
	KernargPreload                   // the first arguments of a kernel can arrive in SGPRs
	FirmwarePreloads                 // all firmware does that, for up to 32 SGPRs, so a kernel needs no code for where it does not
	SplitBarrier                     // a barrier is a signal and then a wait
	HighVGPRs                        // a wave can have 1024 VGPRs, whose numbers S_SET_VGPR_MSB completes
	Clusters                         // workgroups can be launched in clusters, and then TTMP7 and TTMP9 number those
	FastCompareToExec                // V_CMPX is as quick as V_CMP

	// Arithmetic.
	DualIssue     // VOPD, in wave32
	DualIssue3    // VOPD3, with three sources for each half
	Literal64     // a literal in a short encoding can have 64 bits
	IEEEMode      // the IEEE and DX10_CLAMP mode bits
	SplitMFMAPipe // single-precision MFMA runs apart from XDL, which takes half as many passes

	// Memory.
	XNACK              // a memory instruction can be replayed after a page fault
	SRAMECC            // on-chip memory can have error correction
	ArchitectedScratch // the hardware sets FLAT_SCRATCH up
	ScratchNoBase      // a scratch access may have no address register
	SignedScratchBase  // a scratch base may be negative if the sum is not
	RemoteAtomics      // every atomic works on fine-grained memory, within an agent
	SystemAtomics      // and across the system: the hardware retries those that PCIe lacks
	DLC                // the cache policy has the bit DLC
	SC1                // the cache policy is SC0, SC1 and NT
	ScopedCachePolicy  // the cache policy is a scope and a temporal hint
	ScaledOffset       // the offset in a register can count elements instead of bytes
	SharedScratch      // a generic address names the lane and wave whose private memory it is in
	WideBufferSize     // a buffer resource has 57 bits of base and 45 of size, in bytes
	ImageDim           // an image instruction names the image's shape
	ImageUnorm         // an image access without a sampler sets UNORM
	WideCopyRectangles // the copy engine has 16 bits for a coordinate

	// Faults and restrictions. A generic processor has those of any of its members.

	NoSmallFloats           // what the table has for FP8, BF8 and XF32 is missing
	NoWave64                // every wave has 32 lanes
	SignedGlobalOffset      // a VGPR that is added to a scalar base is sign-extended
	ScalarPairRepeats       // packed arithmetic on floats reads only the first of two SGPRs
	FixedXNACK              // a target ID cannot choose whether accesses are replayed
	TranslationCounter      // XCNT counts the accesses that a page fault may yet replay
	RestrictedSOffset       // a buffer's scalar offset cannot be a constant
	ReservedAtomicDLC       // an atomic must not set DLC
	ZeroExtendedPC          // S_GETPC_B64 does not extend the sign of the address
	UserSGPRFault           // a wave32 kernel needs 16 initialised SGPRs
	IgnoredTrapFault        // S_TRAP does nothing in a privileged wave
	NegativeScratchFault    // a negative scratch offset faults with a scalar base, or misreads if unaligned
	FlushingAtomicAdd       // an atomic addition of floats in memory always flushes denormals
	Shift64Fault            // a 64-bit shift misreads an amount in the wave's last VGPR
	ByteConversionFault     // V_CVT_F32_FP8 and V_CVT_F32_BF8 are unreliable without SDWA
	DualInterlockFault      // VOPD may read a stale VGPR if both halves read one parity through one port
	ManualWaitStates        // the hardware leaves many dependences to S_NOP
	ForwardingHazards       // and also those on scalar, partial and transcendental results
	SeparateMFMAHazards     // the wait states of a matrix core that has its own registers
	SharedMFMAHazards       // those of one that shares them with the VALU
	Gather16Fault           // a gather of halves is taken to write four registers, which the wave may lack
	SlowMFMAResults         // XDL takes one more wait state, and the larger DGEMM twice as many
	DGEMMWaitFault          // a DGEMM cancels the wait between a VALU result and a memory access
	DenormModeHazard        // S_DENORM_MODE can overtake a float atomic
	PermlaneHazard          // V_PERMLANE misses a V_CMPX just before it
	WMMAHazard              // WMMA misses a factor that the last one wrote
	TransUseHazard          // the VALU misses a recent transcendental result
	PartialForwardHazard    // in wave64, results from both sides of a write of EXEC are mixed up
	MaskWriteHazard         // in wave64, a new value in an SGPR that was a lane mask is missed
	SGPRReadHazard          // a new value in an SGPR that the VALU has read is missed
	WaveStateReadHazard     // S_GETREG misses an S_SETPRIO or S_SETHALT just before it
	CoexecutionHazards      // the VALU runs beside WMMA and transcendentals, and does not wait for their registers
	SlowWMMA                // WMMA takes twice as long, or four times
	TransHalfHazard         // a 16-bit transcendental result can overwrite a later write of its register
	HardwareRegisterHazards // S_SETREG and S_GETREG do not wait for the VALU
	ScratchBaseHazard       // a new value in s102 or s103 is forwarded in the place of the scratch base
	LookupHazard            // V_PERM_PK16 must be followed by one of a few instructions
	AsyncArriveFault        // an asynchronous arrival at a barrier in LDS disturbs its neighbours' sources
	TensorQueueFault        // too many tensor operations may not be unfinished
	FirstAccessFault        // a wave's first vector access must stand alone
	BFloatConstantFault     // an inline float is a single, even for a bfloat operand

	firstFault = NoSmallFloats
)

// A Set is a set of features.
type Set [2]uint64

// Of returns the set of the features.
func Of(features ...Feature) Set { return Set{}.With(features...) }

// Has reports whether f is a member.
func (s Set) Has(f Feature) bool { return s[f/64%2]>>(f%64)&1 != 0 }

// With returns s and the features.
func (s Set) With(features ...Feature) Set {
	for _, f := range features {
		s[f/64] |= 1 << (f % 64)
	}
	return s
}

// IsFault reports whether code for several processors must respect f if any one has it.
func (f Feature) IsFault() bool { return f >= firstFault }
