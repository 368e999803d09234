package verify

import "github.com/wavec-dev/wavec/internal/ir"

type ids = []ir.Intrinsic

// signatures gives the result, then the arguments, of every intrinsic that input
// may call. Those that a back end makes for itself need none.
var signatures = [...]struct {
	slots []slot
	ids   ids
}{
	{[]slot{tInt, tInt}, ids{ir.Ctpop, ir.ByteSwap, ir.BitReverse, ir.AMDSffbh}},
	{[]slot{tInt, tInt, i1 | imm}, ids{ir.Abs, ir.Ctlz, ir.Cttz}},
	{[]slot{tInt, tInt, tInt}, ids{
		ir.SMin, ir.SMax, ir.UMin, ir.UMax, ir.SAddSat, ir.UAddSat, ir.SSubSat, ir.USubSat, ir.SShlSat,
		ir.UShlSat, ir.Expect, ir.UMulHi, ir.SMulHi,
	}},
	{[]slot{tInt, tInt, tInt, tInt}, ids{ir.FShl, ir.FShr}},
	{[]slot{intLikeT, tInt, tInt}, ids{ir.SCmp, ir.UCmp}},
	{[]slot{tWithBool, tInt, tInt}, ids{
		ir.SAddWithOverflow, ir.UAddWithOverflow, ir.SSubWithOverflow, ir.USubWithOverflow, ir.SMulWithOverflow,
		ir.UMulWithOverflow,
	}},

	{[]slot{tFloat, tFloat}, ids{
		ir.FAbs, ir.Sqrt, ir.Floor, ir.Ceil, ir.FTrunc, ir.Rint, ir.Nearbyint, ir.Round, ir.RoundEven,
		ir.Canonicalize, ir.Exp, ir.Exp2, ir.Exp10, ir.Log, ir.Log2, ir.Log10, ir.Sin, ir.Cos,
	}},
	{[]slot{tFloat, tFloat, tFloat}, ids{
		ir.CopySign, ir.MinNum, ir.MaxNum, ir.Minimum, ir.Maximum, ir.MinimumNum, ir.MaximumNum, ir.Pow,
	}},
	{[]slot{tFloat, tFloat, tFloat, tFloat}, ids{ir.FMA, ir.FMulAdd, ir.AMDFmed3, ir.AMDDivFixup}},
	{[]slot{intLikeT, tFloat}, ids{
		ir.Lround, ir.Llround, ir.Lrint, ir.Llrint, ir.FPToSISat, ir.FPToUISat, ir.AMDFrexpExp,
	}},
	{[]slot{tFloat, tFloat, intLikeT}, ids{ir.Ldexp}},
	{[]slot{tFloat, tFloat, anyInt}, ids{ir.Powi}},
	{[]slot{tWithInt, tFloat}, ids{ir.Frexp}},
	{[]slot{boolLikeT, tFloat, i32 | imm}, ids{ir.IsFPClass}},
	{[]slot{tPtr, tPtr, intLikeT}, ids{ir.PtrMask}},

	{[]slot{tElement, tIntVector}, ids{
		ir.ReduceAdd, ir.ReduceMul, ir.ReduceAnd, ir.ReduceOr, ir.ReduceXor, ir.ReduceSMin, ir.ReduceSMax,
		ir.ReduceUMin, ir.ReduceUMax,
	}},
	{[]slot{tElement, tFloatVector}, ids{ir.ReduceFMin, ir.ReduceFMax, ir.ReduceFMinimum, ir.ReduceFMaximum}},
	{[]slot{tFloat, tFloat, vectorOfT}, ids{ir.ReduceFAdd, ir.ReduceFMul}},

	{[]slot{void, anyPtr, anyPtr, anyInt, i1 | imm}, ids{ir.Memcpy, ir.MemcpyInline, ir.Memmove}},
	{[]slot{void, anyPtr, i8, anyInt, i1 | imm}, ids{ir.Memset, ir.MemsetInline}},
	{[]slot{void, anyPtr}, ids{ir.LifetimeStart, ir.LifetimeEnd, ir.Stackrestore}},
	{[]slot{anyPtr, i64 | imm, anyPtr}, ids{ir.InvariantStart}},
	{[]slot{void, anyPtr, i64 | imm, anyPtr}, ids{ir.InvariantEnd}},
	{[]slot{void, i1}, ids{ir.Assume}},
	{[]slot{void}, ids{
		ir.Donothing, ir.Sideeffect, ir.Trap, ir.Debugtrap, ir.AMDSBarrier, ir.AMDWaveBarrier, ir.AMDEndpgm,
	}},
	{[]slot{void, meta}, ids{ir.NoaliasScopeDecl}},
	{[]slot{void, anyPtr, i32 | imm, i32 | imm, i32 | imm}, ids{ir.Prefetch}},
	{[]slot{i1, tAny}, ids{ir.IsConstant}},
	{[]slot{anyInt, anyPtr, i1 | imm, i1 | imm, i1 | imm}, ids{ir.Objectsize}},
	{[]slot{tPtr, tPtr}, ids{ir.LaunderInvariantGroup, ir.StripInvariantGroup}},
	{[]slot{void, i8 | imm}, ids{ir.Ubsantrap}},
	{[]slot{anyPtr}, ids{ir.Stacksave}},
	{[]slot{i64}, ids{
		ir.Readcyclecounter, ir.Readsteadycounter, ir.AMDDispatchID, ir.AMDSGetpc, ir.AMDSMemtime,
		ir.AMDSMemrealtime,
	}},
	{[]slot{anyInt, meta}, ids{ir.ReadRegister}},
	{[]slot{anyPtr, i32 | imm}, ids{ir.Returnaddress}},

	{[]slot{i32}, ids{
		ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ, ir.AMDWorkgroupIDX, ir.AMDWorkgroupIDY,
		ir.AMDWorkgroupIDZ, ir.AMDLDSKernelID, ir.AMDGroupstaticsize, ir.AMDWavefrontsize, ir.AMDApertureShared,
		ir.AMDAperturePrivate,
	}},
	{[]slot{constantPtr}, ids{ir.AMDDispatchPtr, ir.AMDQueuePtr, ir.AMDKernargSegmentPtr, ir.AMDImplicitargPtr}},
	{[]slot{i1, genericPtr}, ids{ir.AMDIsShared, ir.AMDIsPrivate}},
	{[]slot{anyPtr, anyPtr}, ids{ir.AMDAddrspacecastNonnull}},
	{[]slot{void, i32 | imm}, ids{ir.AMDSchedBarrier, ir.AMDSWaitcnt, ir.AMDSSleep}},
	{[]slot{void, i16 | imm}, ids{ir.AMDSSetprio, ir.AMDSNop}},
	{[]slot{void, i32 | imm, i32}, ids{ir.AMDSSendmsg, ir.AMDSSendmsgHalt, ir.AMDSSetreg}},
	{[]slot{i32or64, i32 | imm}, ids{ir.AMDSSendmsgRtn}},
	{[]slot{i32, i32 | imm}, ids{ir.AMDSGetreg}},

	{[]slot{i32, i32, i32}, ids{
		ir.AMDMbcntLo, ir.AMDMbcntHi, ir.AMDDSPermute, ir.AMDDSBpermute, ir.AMDMulHiI24, ir.AMDMulHiU24,
	}},
	{[]slot{i32or64, i1}, ids{ir.AMDBallot}},
	{[]slot{i1, i32or64}, ids{ir.AMDInverseBallot}},
	{[]slot{i32or64, tInt, tInt, i32 | imm}, ids{ir.AMDICmp}},
	{[]slot{i32or64, tFloat, tFloat, i32 | imm}, ids{ir.AMDFCmp}},
	{[]slot{tAny, tAny}, ids{ir.AMDReadFirstLane, ir.AMDPermlane64}},
	{[]slot{tAny, tAny, i32}, ids{ir.AMDReadLane}},
	{[]slot{tAny, tAny, i32, tAny}, ids{ir.AMDWriteLane}},
	{[]slot{tAny, tAny, tAny, i32 | imm, i32 | imm, i32 | imm, i1 | imm}, ids{ir.AMDUpdateDPP}},
	{[]slot{tInt, tInt, i32 | imm, i32 | imm, i32 | imm, i1 | imm}, ids{ir.AMDMovDPP}},
	{[]slot{tAny, tAny, i32 | imm}, ids{ir.AMDMovDPP8}},
	{[]slot{i32, i32, i32 | imm}, ids{ir.AMDDSSwizzle}},
	{[]slot{tAny, tAny, tAny, i32, i32, i1 | imm, i1 | imm}, ids{ir.AMDPermlane16, ir.AMDPermlanex16}},

	{[]slot{tFloat, tFloat}, ids{
		ir.AMDRcp, ir.AMDRsq, ir.AMDSqrt, ir.AMDLog, ir.AMDExp2, ir.AMDSin, ir.AMDCos, ir.AMDFract,
		ir.AMDFrexpMant, ir.AMDRcpIFlag,
	}},
	{[]slot{boolLikeT, tFloat, i32}, ids{ir.AMDClass}},
	{[]slot{tFloat, tFloat, i32}, ids{ir.AMDTrigPreop}},
	{[]slot{f32, f32, f32}, ids{ir.AMDFDivFast, ir.AMDFMulLegacy}},
	{[]slot{f32, f32, f32, f32}, ids{ir.AMDFMALegacy}},
	{[]slot{tWithBool, tFloat, tFloat, i1 | imm}, ids{ir.AMDDivScale}},
	{[]slot{tFloat, tFloat, tFloat, i1 | imm}, ids{ir.AMDDivScaled}},
	{[]slot{i1, tFloat}, ids{ir.AMDDivScaleFlag}},
	{[]slot{tFloat, tFloat, tFloat, tFloat, i1}, ids{ir.AMDDivFmas}},
	{[]slot{i32or64, i32, i32}, ids{ir.AMDMulI24, ir.AMDMulU24}},
	{[]slot{tInt, tInt, i32, i32}, ids{ir.AMDUbfe, ir.AMDSbfe}},
	{[]slot{i32, tInt}, ids{ir.AMDFfbh, ir.AMDFfbl}},
	{[]slot{i32, i32, i32, i32}, ids{
		ir.AMDAlignbyte, ir.AMDPerm, ir.AMDLerp, ir.AMDSadU8, ir.AMDSadHiU8, ir.AMDSadU16, ir.AMDMsadU8,
	}},
	{[]slot{i32, i32, i32, i32}, ids{ir.PackedFMA}},
	{[]slot{i32, i32, i32}, ids{
		ir.PackedFAdd, ir.PackedFMul, ir.PackedFMin, ir.PackedFMax, ir.PackedAdd, ir.PackedSub,
		ir.PackedMul, ir.PackedShl, ir.PackedLShr, ir.PackedAShr, ir.PackedSMin, ir.PackedSMax,
		ir.PackedUMin, ir.PackedUMax, ir.PackedSAddSat, ir.PackedUAddSat, ir.PackedSSubSat, ir.PackedUSubSat,
	}},
	{[]slot{halfPair, f32, f32}, ids{ir.AMDCvtPkrtz}},
	{[]slot{i32, f32, i32, i32}, ids{ir.AMDCvtPkU8F32}},
	{[]slot{f32, halfPair, halfPair, f32, i1 | imm}, ids{ir.AMDFdot2}},
	{[]slot{i32, shortPair, shortPair, i32, i1 | imm}, ids{ir.AMDSdot2, ir.AMDUdot2}},
	{[]slot{i32, i32, i32, i32, i1 | imm}, ids{ir.AMDSdot4, ir.AMDUdot4, ir.AMDSdot8, ir.AMDUdot8}},
	{[]slot{i32, i1 | imm, i32, i1 | imm, i32, i32, i1 | imm}, ids{ir.AMDSudot4, ir.AMDSudot8}},
}
