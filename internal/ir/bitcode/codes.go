package bitcode

import "github.com/wavec-dev/wavec/internal/ir"

// The blocks.
const (
	blockInfo           = 0
	blockModule         = 8
	blockAttrLists      = 9
	blockAttrGroups     = 10
	blockConstants      = 11
	blockFunction       = 12
	blockIdentification = 13
	blockNames          = 14
	blockMetadata       = 15
	blockAttachments    = 16
	blockTypes          = 17
	blockMetadataKinds  = 22
	blockStrings        = 23
	blockScopes         = 26
	numBlockIDs         = 27
)

// The records of a module.
const (
	moduleVersion    = 1
	moduleTriple     = 2
	moduleDataLayout = 3
	moduleAsm        = 4
	moduleSection    = 5
	moduleVariable   = 7
	moduleFunction   = 8
	moduleBodyIndex  = 13
	moduleAlias      = 14
	moduleSourceName = 16
	moduleIFunc      = 18
	moduleLastKnown  = 20
)

// The records of the type table that take operands.
const (
	typeCount        = 1
	typeOpaque       = 6
	typeInteger      = 7
	typeTypedPointer = 8
	typeArray        = 11
	typeVector       = 12
	typeStruct       = 18
	typeName         = 19
	typeNamedStruct  = 20
	typeFunction     = 21
	typePointer      = 25
	typeTarget       = 26
	typeByte         = 27
	typeVoid         = 2
)

var simpleTypes = [...]ir.Type{
	3: ir.F32, 4: ir.F64, 5: ir.Label, 10: ir.F16, 13: ir.X86F80, 14: ir.F128, 15: ir.PPCF128,
	16: ir.Metadata, 22: ir.Token, 23: ir.BF16,
}

// The records of constants.
const (
	constSetType     = 1
	constNull        = 2
	constUndef       = 3
	constInteger     = 4
	constWideInteger = 5
	constFloat       = 6
	constAggregate   = 7
	constString      = 8
	constCString     = 9
	constBinary      = 10
	constCast        = 11
	constOldGEP      = 12
	constSelect      = 13
	constExtract     = 14
	constInsert      = 15
	constCompare     = 17
	constInboundsGEP = 20
	constData        = 22
	constOldAsm      = 23
	constIndexGEP    = 24
	constNegate      = 25
	constPoison      = 26
	constUnwindAsm   = 28
	constAsm         = 30
	constRangeGEP    = 31
	constGEP         = 32
	constByte        = 35
	constWideByte    = 36
)

// The records of metadata.
const (
	metaOldString   = 1
	metaValue       = 2
	metaTuple       = 3
	metaName        = 4
	metaDistinct    = 5
	metaKind        = 6
	metaNamed       = 10
	metaFile        = 16
	metaSubprogram  = 21
	metaBlock       = 22
	metaBlockFile   = 23
	metaStrings     = 35
	metaOfGlobal    = 36
	metaIndexOffset = 38
	metaIndex       = 39
)

// The records of a function.
const (
	funcBlocks         = 1
	funcBinary         = 2
	funcCast           = 3
	funcExtractElement = 6
	funcInsertElement  = 7
	funcShuffle        = 8
	funcRet            = 10
	funcBr             = 11
	funcSwitch         = 12
	funcUnreachable    = 15
	funcPhi            = 16
	funcAlloca         = 19
	funcLoad           = 20
	funcExtractValue   = 26
	funcInsertValue    = 27
	funcCompare        = 28
	funcSelect         = 29
	funcLocationAgain  = 33
	funcCall           = 34
	funcLocation       = 35
	funcFence          = 36
	funcOldAtomicRMW   = 38
	funcAtomicLoad     = 41
	funcGEP            = 43
	funcStore          = 44
	funcAtomicStore    = 45
	funcCmpXchg        = 46
	funcBundle         = 55
	funcNegate         = 56
	funcFreeze         = 58
	funcAtomicRMW      = 59
	funcBlockUsers     = 60 // up to funcLastDebug, records that hold nothing that wavec keeps
	funcLastDebug      = 66
)

var unsupportedInstructions = [...]string{
	13: "invoke", 23: "va_arg", 31: "indirectbr", 39: "resume", 47: "landingpad", 48: "cleanupret",
	49: "catchret", 50: "catchpad", 51: "cleanuppad", 52: "catchswitch", 57: "callbr",
}

var (
	castOps = []ir.Op{
		ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpFPToUI, ir.OpFPToSI, ir.OpUIToFP, ir.OpSIToFP, ir.OpFPTrunc,
		ir.OpFPExt, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpBitcast, ir.OpAddrSpaceCast, ir.OpPtrToInt,
	}
	intOps = []ir.Op{
		ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem,
		ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpAnd, ir.OpOr, ir.OpXor,
	}
	// The gaps are integer operations, which the verifier refuses on floats.
	floatOps = []ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpUDiv, ir.OpFDiv, ir.OpURem, ir.OpFRem}

	linkages = []ir.Linkage{
		1: ir.WeakAny, 2: ir.Appending, 3: ir.Internal, 4: ir.LinkOnce, 7: ir.ExternWeak, 8: ir.Common,
		9: ir.Private, 10: ir.WeakODR, 11: ir.LinkOnceODR, 12: ir.AvailableExternally, 13: ir.Private,
		14: ir.Private, 16: ir.WeakAny, 17: ir.WeakODR, 18: ir.LinkOnce, 19: ir.LinkOnceODR,
	}
	visibilities = []ir.Visibility{ir.Default, ir.Hidden, ir.Protected}
	unnamedAddrs = []ir.UnnamedAddr{ir.AddrSignificant, ir.AddrUnnamed, ir.AddrLocallyUnnamed}
)

// What each bit of an instruction's optional flags means.
var (
	wrapBits     = []ir.Flags{ir.NUW, ir.NSW}
	exactBits    = []ir.Flags{ir.Exact}
	fastMathBits = []ir.Flags{
		ir.FastMath, ir.NoNaNs, ir.NoInfs, ir.NoSignedZeros, ir.AllowReciprocal, ir.AllowContract, ir.ApproxFunc, ir.AllowReassoc,
	}
	// The fast-math flags of a conversion from integers permit nothing that wavec does.
	droppedBits = make([]ir.Flags, len(fastMathBits))
	flagBits    = [ir.NumOps][]ir.Flags{
		ir.OpAdd: wrapBits, ir.OpSub: wrapBits, ir.OpMul: wrapBits, ir.OpShl: wrapBits, ir.OpTrunc: wrapBits,
		ir.OpUDiv: exactBits, ir.OpSDiv: exactBits, ir.OpLShr: exactBits, ir.OpAShr: exactBits,
		ir.OpOr: {ir.Disjoint}, ir.OpZExt: {ir.NonNeg}, ir.OpICmp: {ir.SameSign},
		ir.OpUIToFP: append([]ir.Flags{ir.NonNeg}, droppedBits...), ir.OpSIToFP: droppedBits,
		ir.OpGEP:  {ir.InBounds | ir.NUSW, ir.NUSW, ir.NUW},
		ir.OpFAdd: fastMathBits, ir.OpFSub: fastMathBits, ir.OpFMul: fastMathBits, ir.OpFDiv: fastMathBits,
		ir.OpFRem: fastMathBits, ir.OpFNeg: fastMathBits, ir.OpFPTrunc: fastMathBits, ir.OpFPExt: fastMathBits,
		ir.OpFCmp: fastMathBits, ir.OpSelect: fastMathBits, ir.OpPhi: fastMathBits, ir.OpCall: fastMathBits,
	}
)

func flagsOf(op ir.Op, bits uint64) (flags ir.Flags) {
	for i := 0; bits != 0; i, bits = i+1, bits>>1 {
		if bits&1 != 0 {
			if i >= len(flagBits[op]) {
				unsupported("flag %d of the instruction '%v' is unknown", i, op)
			}
			flags |= flagBits[op][i]
		}
	}
	return flags
}

func binaryOp(code uint64, t ir.Type) ir.Op {
	if t.IsFloat() {
		return pick(floatOps, code, "float operation")
	}
	return pick(intOps, code, "integer operation")
}

func comparison(pred uint64, t ir.Type) ir.Inst {
	in := ir.Inst{Op: ir.OpICmp, Sub: uint8(min(pred, 255)), Type: t.WithScalar(ir.I1)}
	if pred <= uint64(ir.FTrue) {
		in.Op = ir.OpFCmp
	}
	return in
}
