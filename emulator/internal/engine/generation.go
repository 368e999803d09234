package engine

import (
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A generation is what sets one line of processors apart when it runs code. The
// rows come from the manuals and not from the compiler's features, which they judge.
type generation struct {
	id isa.Gen

	// Set-up.
	packedIDs          bool // v0 holds all three work-item ids
	architectedScratch bool // hardware, not the prologue, sets FLAT_SCRATCH
	idsInTTMP          bool // workgroup ids arrive in ttmp7 and ttmp9
	alwaysPreloads     bool // so a kernel has no code to load its first arguments
	specialSGPRs       int  // of a wave's allocation, those that are always taken

	// Arithmetic.
	zeroesHighHalf    bool // 16-bit results of operations without op_sel
	fixedNaNRules     bool // no IEEE and DX10_CLAMP mode bits
	permutesWave64    bool // ds_permute crosses the halves of a wave64
	fnuz              bool // 8-bit floats have no negative zero and no infinity
	negatesByBLGP     bool // in an MFMA of doubles
	wmmaRepeatsInputs bool // in each row of 16 lanes
	maxSetsSCCOnTie   bool // s_max compares with >=
	reversesShiftDPP  bool // see passBuilder.movedSource

	// Memory.
	signedScratchBase  bool // the registers of a scratch address may be negative
	signedOffsets      bool // so may the VGPR that is added to a scalar base
	sharedScratch      bool // see memory.SharedScratch
	wideResources      bool // a buffer resource has 57 bits of base and 45 of size
	scratchSwizzleBug  bool // see wave.locateScratch
	flushesAtomicAdd   bool // global single-precision atomics flush denormals
	hasBoundsSelect    bool // OOB_SELECT in buffer resources
	swizzleHasElemSize bool // two swizzle bits in buffer resources
	writesBack         bool // stores reach other workgroups only after buffer_wbl2
	wideLDS            bool // 64 banks, not 32

	// Counters.
	storesCountAsLoads bool
	countsSamples      bool // apart from loads
	flatInOrder        bool // flat accesses keep their place in both counters
	loadsWriteInOrder  bool // a load may target the destination of an earlier one
	waitcnt            waitcntLayout
}

// A waitcntLayout gives the bits of s_waitcnt's immediate that hold each count.
// With none, the instruction waits for everything.
type waitcntLayout struct{ vm, lgkm uint16 }

var generations = [isa.NumGens]generation{
	isa.GFX908: {
		id: isa.GFX908, reversesShiftDPP: true, zeroesHighHalf: true, permutesWave64: true, flushesAtomicAdd: true,
		storesCountAsLoads: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xc00f, 0x0f00},
	},
	isa.GFX90A: {
		id: isa.GFX90A, reversesShiftDPP: true, packedIDs: true, zeroesHighHalf: true, permutesWave64: true, flushesAtomicAdd: true,
		storesCountAsLoads: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xc00f, 0x0f00},
	},
	isa.GFX942: {
		id: isa.GFX942, writesBack: true, reversesShiftDPP: true, maxSetsSCCOnTie: true, fnuz: true, negatesByBLGP: true, packedIDs: true, architectedScratch: true, specialSGPRs: 6, zeroesHighHalf: true, permutesWave64: true,
		storesCountAsLoads: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xc00f, 0x0f00},
	},
	isa.GFX950: {
		id: isa.GFX950, writesBack: true, wideLDS: true, reversesShiftDPP: true, maxSetsSCCOnTie: true, negatesByBLGP: true, packedIDs: true, architectedScratch: true, specialSGPRs: 6, zeroesHighHalf: true, permutesWave64: true,
		storesCountAsLoads: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xc00f, 0x0f00},
	},
	isa.GFX103: {
		id: isa.GFX103, reversesShiftDPP: true, hasBoundsSelect: true,
		flatInOrder: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xc00f, 0x3f00},
	},
	isa.GFX11: {
		id: isa.GFX11, wmmaRepeatsInputs: true, packedIDs: true, architectedScratch: true, scratchSwizzleBug: true, hasBoundsSelect: true, swizzleHasElemSize: true,
		flatInOrder: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xfc00, 0x03f0},
	},
	isa.GFX115: {
		id: isa.GFX115, maxSetsSCCOnTie: true, wmmaRepeatsInputs: true, packedIDs: true, architectedScratch: true, scratchSwizzleBug: true, hasBoundsSelect: true, swizzleHasElemSize: true,
		flatInOrder: true, loadsWriteInOrder: true, waitcnt: waitcntLayout{0xfc00, 0x03f0},
	},
	isa.GFX12: {
		id: isa.GFX12, maxSetsSCCOnTie: true, packedIDs: true, architectedScratch: true, idsInTTMP: true, fixedNaNRules: true, permutesWave64: true,
		signedScratchBase: true, hasBoundsSelect: true, swizzleHasElemSize: true, flatInOrder: true, countsSamples: true,
	},
	isa.GFX125: {
		id: isa.GFX125, maxSetsSCCOnTie: true, packedIDs: true, architectedScratch: true, idsInTTMP: true, fixedNaNRules: true, alwaysPreloads: true,
		signedScratchBase: true, signedOffsets: true, sharedScratch: true, wideResources: true, hasBoundsSelect: true, wideLDS: true, flatInOrder: true,
	},
}

func (g *generation) has(f feature.Feature) bool { return g.id.Has(f) }

func (g *generation) ldsBanks() int { return choose(g.wideLDS, 64, 32) }
