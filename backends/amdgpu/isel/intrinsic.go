package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// floatIntrinsics are one instruction, chosen by the type of their first argument.
var floatIntrinsics = [ir.NumIntrinsics]byWidth{
	ir.FMA:           {isa.V_FMA_F16, isa.V_FMA_F32, isa.V_FMA_F64},
	ir.MinNum:        {isa.V_MIN_F16, isa.V_MIN_F32, isa.V_MIN_F64},
	ir.MaxNum:        {isa.V_MAX_F16, isa.V_MAX_F32, isa.V_MAX_F64},
	ir.Floor:         {isa.V_FLOOR_F16, isa.V_FLOOR_F32, isa.V_FLOOR_F64},
	ir.Ceil:          {isa.V_CEIL_F16, isa.V_CEIL_F32, isa.V_CEIL_F64},
	ir.FTrunc:        {isa.V_TRUNC_F16, isa.V_TRUNC_F32, isa.V_TRUNC_F64},
	ir.Rint:          {isa.V_RNDNE_F16, isa.V_RNDNE_F32, isa.V_RNDNE_F64},
	ir.Ldexp:         {isa.V_LDEXP_F16, isa.V_LDEXP_F32, isa.V_LDEXP_F64},
	ir.AMDRcp:        {isa.V_RCP_F16, isa.V_RCP_F32, isa.V_RCP_F64},
	ir.AMDRsq:        {isa.V_RSQ_F16, isa.V_RSQ_F32, isa.V_RSQ_F64},
	ir.AMDSqrt:       {isa.V_SQRT_F16, isa.V_SQRT_F32, isa.V_SQRT_F64},
	ir.AMDLog:        {isa.V_LOG_F16, isa.V_LOG_F32},
	ir.AMDExp2:       {isa.V_EXP_F16, isa.V_EXP_F32},
	ir.AMDSin:        {isa.V_SIN_F16, isa.V_SIN_F32},
	ir.AMDCos:        {isa.V_COS_F16, isa.V_COS_F32},
	ir.AMDFract:      {isa.V_FRACT_F16, isa.V_FRACT_F32, isa.V_FRACT_F64},
	ir.AMDFrexpMant:  {isa.V_FREXP_MANT_F16, isa.V_FREXP_MANT_F32, isa.V_FREXP_MANT_F64},
	ir.AMDFrexpExp:   {isa.V_FREXP_EXP_I16_F16, isa.V_FREXP_EXP_I32_F32, isa.V_FREXP_EXP_I32_F64},
	ir.AMDClass:      {isa.V_CMP_CLASS_F16, isa.V_CMP_CLASS_F32, isa.V_CMP_CLASS_F64},
	ir.AMDFmed3:      {isa.V_MED3_F16, isa.V_MED3_F32},
	ir.AMDTrigPreop:  {2: isa.V_TRIG_PREOP_F64},
	ir.AMDDivFixup:   {isa.V_DIV_FIXUP_F16, isa.V_DIV_FIXUP_F32, isa.V_DIV_FIXUP_F64},
	ir.AMDFMulLegacy: {1: isa.V_MUL_DX9_ZERO_F32},
	ir.AMDFMALegacy:  {1: isa.V_FMA_DX9_ZERO_F32},
	ir.AMDRcpIFlag:   {1: isa.V_RCP_IFLAG_F32},
	ir.AMDCvtPkrtz:   {1: isa.V_CVT_PK_RTZ_F16_F32},
	ir.AMDCvtPkU8F32: {1: isa.V_CVT_PK_U8_F32},
}

// wordIntrinsics are one instruction on i32 arguments.
var wordIntrinsics = [ir.NumIntrinsics]struct {
	aluOp
	clamp bool
}{
	ir.SMin:         {aluOp: aluOp{scalar: isa.S_MIN_I32, vector: isa.V_MIN_I32}},
	ir.SMax:         {aluOp: aluOp{scalar: isa.S_MAX_I32, vector: isa.V_MAX_I32}},
	ir.UMin:         {aluOp: aluOp{scalar: isa.S_MIN_U32, vector: isa.V_MIN_U32}},
	ir.UMax:         {aluOp: aluOp{scalar: isa.S_MAX_U32, vector: isa.V_MAX_U32}},
	ir.UMulHi:       {aluOp: aluOp{scalar: isa.S_MUL_HI_U32, vector: isa.V_MUL_HI_U32}},
	ir.SMulHi:       {aluOp: aluOp{scalar: isa.S_MUL_HI_I32, vector: isa.V_MUL_HI_I32}},
	ir.BitReverse:   {aluOp: aluOp{scalar: isa.S_BREV_B32, vector: isa.V_BFREV_B32}},
	ir.AMDFfbh:      {aluOp: aluOp{scalar: isa.S_CLZ_I32_U32, vector: isa.V_CLZ_I32_U32}},
	ir.AMDFfbl:      {aluOp: aluOp{scalar: isa.S_CTZ_I32_B32, vector: isa.V_CTZ_I32_B32}},
	ir.AMDSffbh:     {aluOp: aluOp{scalar: isa.S_CLS_I32, vector: isa.V_CLS_I32}},
	ir.UAddSat:      {aluOp{vector: isa.V_ADD_NC_U32}, true},
	ir.USubSat:      {aluOp{vector: isa.V_SUB_NC_U32}, true},
	ir.SAddSat:      {aluOp{vector: isa.V_ADD_NC_I32}, true},
	ir.SSubSat:      {aluOp{vector: isa.V_SUB_NC_I32}, true},
	ir.FShr:         {aluOp: aluOp{vector: isa.V_ALIGNBIT_B32}},
	ir.AMDAlignbyte: {aluOp: aluOp{vector: isa.V_ALIGNBYTE_B32}},
	ir.AMDPerm:      {aluOp: aluOp{vector: isa.V_PERM_B32}},
	ir.AMDUbfe:      {aluOp: aluOp{vector: isa.V_BFE_U32}},
	ir.AMDSbfe:      {aluOp: aluOp{vector: isa.V_BFE_I32}},
	ir.AMDMulU24:    {aluOp: aluOp{vector: isa.V_MUL_U32_U24}},
	ir.AMDMulI24:    {aluOp: aluOp{vector: isa.V_MUL_I32_I24}},
	ir.AMDMulHiU24:  {aluOp: aluOp{vector: isa.V_MUL_HI_U32_U24}},
	ir.AMDMulHiI24:  {aluOp: aluOp{vector: isa.V_MUL_HI_I32_I24}},
	ir.AMDLerp:      {aluOp: aluOp{vector: isa.V_LERP_U8}},
	ir.AMDSadU8:     {aluOp: aluOp{vector: isa.V_SAD_U8}},
	ir.AMDSadHiU8:   {aluOp: aluOp{vector: isa.V_SAD_HI_U8}},
	ir.AMDSadU16:    {aluOp: aluOp{vector: isa.V_SAD_U16}},
	ir.AMDMsadU8:    {aluOp: aluOp{vector: isa.V_MSAD_U8}},
	ir.AMDMbcntLo:   {aluOp: aluOp{vector: isa.V_MBCNT_LO_U32_B32}},
	ir.AMDMbcntHi:   {aluOp: aluOp{vector: isa.V_MBCNT_HI_U32_B32}},
}

// immediateIntrinsics are one instruction whose immediate is their argument.
var immediateIntrinsics = [ir.NumIntrinsics]isa.Op{
	ir.AMDSWaitcnt: isa.S_WAITCNT,
	ir.AMDSSleep:   isa.S_SLEEP,
	ir.AMDSSetprio: isa.S_SETPRIO,
	ir.AMDSNop:     isa.S_NOP,
	ir.AMDSGetreg:  isa.S_GETREG_B32,
	ir.AMDSSetreg:  isa.S_SETREG_B32,
}

var intrinsicSelectors = [ir.NumIntrinsics]func(*Selector, ir.Value, *ir.Inst){
	ir.FAbs:            (*Selector).fabs,
	ir.CopySign:        (*Selector).copySign,
	ir.Canonicalize:    (*Selector).canonicalize,
	ir.AMDDivScaled:    (*Selector).divScaled,
	ir.AMDDivScaleFlag: (*Selector).divScaleFlag,
	ir.AMDDivFmas:      (*Selector).divFmas,
	ir.Abs:             (*Selector).abs,
	ir.Ctpop:           (*Selector).countOnes,

	ir.AMDApertureShared:  (*Selector).aperture,
	ir.AMDAperturePrivate: (*Selector).aperture,

	ir.AMDBallot:        (*Selector).ballot,
	ir.AMDInverseBallot: (*Selector).inverseBallot,
	ir.AMDReadFirstLane: (*Selector).readLane,
	ir.AMDReadLane:      (*Selector).readLane,
	ir.AMDWriteLane:     (*Selector).writeLane,
	ir.AMDUpdateDPP:     (*Selector).moveDPP,
	ir.AMDMovDPP:        (*Selector).moveDPP,
	ir.AMDMovDPP8:       (*Selector).moveDPP8,
	ir.AMDPermlane16:    (*Selector).permuteLanes,
	ir.AMDPermlanex16:   (*Selector).permuteLanes,
	ir.AMDPermlane64:    (*Selector).swapHalves,
	ir.AMDDSSwizzle:     (*Selector).crossbar,
	ir.AMDDSPermute:     (*Selector).crossbar,
	ir.AMDDSBpermute:    (*Selector).crossbar,

	ir.AMDCompute: (*Selector).machine,
	ir.AMDRead:    (*Selector).machine,
	ir.AMDWrite:   (*Selector).machine,

	ir.AMDSBarrier:      (*Selector).barrier,
	ir.AMDWaveBarrier:   (*Selector).schedulingBarrier,
	ir.AMDSchedBarrier:  (*Selector).schedulingBarrier,
	ir.Trap:             (*Selector).trap,
	ir.Ubsantrap:        (*Selector).trap,
	ir.Debugtrap:        (*Selector).trap,
	ir.AMDEndpgm:        (*Selector).endProgram,
	ir.AMDSSendmsg:      (*Selector).sendMessage,
	ir.AMDSSendmsgRtn:   (*Selector).askMessage,
	ir.Readcyclecounter: (*Selector).readClock,
	ir.AMDSMemtime:      (*Selector).readClock,
	ir.Stacksave:        (*Selector).saveStack,
	ir.Stackrestore:     (*Selector).restoreStack,

	ir.Readsteadycounter: (*Selector).readSteadyClock,
	ir.AMDSMemrealtime:   (*Selector).readSteadyClock,
}

func (s *Selector) intrinsic(v ir.Value, in *ir.Inst) {
	id, args := in.Intrinsic(), s.f.Args(v)
	switch {
	case intrinsicSelectors[id] != nil:
		intrinsicSelectors[id](s, v, in)
	case floatIntrinsics[id] != byWidth{}:
		result := s.vectorOp(floatIntrinsics[id].of(s.f.Type(args[0])), args...)
		if id == ir.AMDFrexpExp && s.f.Type(args[0]) == ir.F16 && in.Type == ir.I32 {
			result = s.field(result, 0, 16, true)
		}
		s.setResult(v, result)
	case wordIntrinsics[id].vector != isa.Invalid && in.Type == ir.I32:
		s.set(v, s.wordIntrinsic(id, args))
	case dotProducts[id][0] != isa.Invalid:
		s.dotProduct(v, dotProducts[id])
	case packedOps[id].op != isa.Invalid:
		s.packed(v, id, args)
	case immediateIntrinsics[id] != isa.Invalid:
		s.withImmediate(v, immediateIntrinsics[id], args)
	case id == ir.Returnaddress:
		s.setResult(v, s.returnAddress)
	case inputIntrinsics[id] != target.ScratchResource:
		s.readInput(v, id)
	default:
		s.unsupported()
	}
}

func (s *Selector) wordIntrinsic(id ir.Intrinsic, args []ir.Value) word {
	var buffer [3]word
	src := buffer[:len(args)]
	for i, arg := range args {
		if src[i] = s.word(arg); src[i].IsConstant() && wordIntrinsics[id].vector.Info().Src[i].Type.Bits() == 16 {
			src[i].Val &= 31 // a shift
		}
	}
	if id == ir.AMDUbfe || id == ir.AMDSbfe {
		if offset, width := src[1].Val, src[2].Val; src[1].N+src[2].N == 0 && offset < 32 && width-1 < 31 && offset+width <= 32 {
			return s.field(src[0], offset, width, id == ir.AMDSbfe)
		}
	}
	if (id == ir.FShr || id == ir.AMDAlignbyte) && src[2].IsConstant() {
		src[2].Val &= 31 // the operand is narrow, and no more of it counts
	}
	result := s.alu(wordIntrinsics[id].aluOp, src...)
	s.last().Clamp = wordIntrinsics[id].clamp
	return result
}

// needsVectorUnit reports whether v is in VGPRs even if it is uniform.
func (s *Selector) needsVectorUnit(v ir.Value) bool {
	switch in := s.f.Inst(v); in.Op {
	case ir.OpLoad:
		return !isUnwritten(in, s.f.Type(s.f.Arg(v, 0)).Space())
	case ir.OpIntrinsic:
		id := in.Intrinsic()
		row := &wordIntrinsics[id]
		return floatIntrinsics[id] != byWidth{} || packedOps[id].op != isa.Invalid || row.vector != isa.Invalid && row.scalar == isa.Invalid
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFPExt, ir.OpFPTrunc, ir.OpSIToFP, ir.OpUIToFP:
		return s.scalarFloat(in) == isa.Invalid
	}
	return false
}

func (s *Selector) abs(v ir.Value, _ *ir.Inst) {
	x := s.word(s.f.Arg(v, 0))
	if s.isVector(x) {
		s.set(v, s.op(isa.V_MAX_I32, x, s.binary(ir.OpSub, zero, x)))
		return
	}
	s.set(v, s.op(isa.S_ABS_I32, x))
}

func (s *Selector) countOnes(v ir.Value, _ *ir.Inst) {
	x := s.word(s.f.Arg(v, 0))
	if s.isVector(x) {
		s.set(v, s.op(isa.V_BCNT_U32_B32, x, zero))
		return
	}
	s.set(v, s.op(isa.S_BCNT1_I32_B32, x))
}

// aperture reads the register as 64 bits, the only way that gives its high half.
func (s *Selector) aperture(v ir.Value, in *ir.Inst) {
	base := isa.SharedBase
	if in.Intrinsic() == ir.AMDAperturePrivate {
		base = isa.PrivateBase
	}
	s.set(v, s.halves(s.op(isa.S_MOV_B64, mir.Fixed(base, 2)))[1])
}
