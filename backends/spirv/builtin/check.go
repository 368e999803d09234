package builtin

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// A signature gives the types of a range of instructions, in the letters of fits.
type signature struct {
	first, last spec.Op
	result      byte
	args        string
}

// signatures lists the instructions that a __spirv_OpName call may stand for.
// The first row that has an opcode counts.
var signatures = [...]signature{
	{spec.OpConstantSampler, spec.OpConstantSampler, 'S', "..."},
	{spec.OpGenericPtrMemSemantics, spec.OpGenericPtrMemSemantics, 'w', "g"},
	{spec.OpVectorExtractDynamic, spec.OpVectorExtractDynamic, 'x', "vi"},
	{spec.OpVectorInsertDynamic, spec.OpVectorInsertDynamic, 'v', "rei"},

	{spec.OpSampledImage, spec.OpSampledImage, 'C', "IS"},
	{spec.OpImageSampleExplicitLod, spec.OpImageSampleExplicitLod, 'v', "Cx.*"},
	{spec.OpImageRead, spec.OpImageRead, 'x', "In*"},
	{spec.OpImageWrite, spec.OpImageWrite, '.', "Inx*"},
	{spec.OpImage, spec.OpImage, 'I', "C"},
	{spec.OpImageQuerySizeLod, spec.OpImageQuerySizeLod, 'n', "Iw"},
	{spec.OpImageQuerySize, spec.OpImageQuerySize, 'n', "I"},
	{spec.OpImageQueryFormat, spec.OpImageQueryOrder, 'w', "I"},
	{spec.OpImageQueryLevels, spec.OpImageQuerySamples, 'w', "I"},

	{spec.OpConvertFToU, spec.OpConvertFToS, 'n', "f"},
	{spec.OpConvertSToF, spec.OpConvertUToF, 'f', "n"},
	{spec.OpUConvert, spec.OpSConvert, 'n', "n"},
	{spec.OpFConvert, spec.OpFConvert, 'f', "f"},
	{spec.OpSatConvertSToU, spec.OpSatConvertUToS, 'n', "n"},

	{spec.OpSNegate, spec.OpFMod, 'x', "r|r"},
	{spec.OpVectorTimesScalar, spec.OpVectorTimesScalar, 'f', "re"},
	{spec.OpDot, spec.OpDot, 'f', "v="},
	{spec.OpAny, spec.OpAll, 'i', "v"},
	{spec.OpIsNan, spec.OpUnordered, 'n', "f|="},
	{spec.OpLogicalEqual, spec.OpLogicalNot, 'n', "n|="},
	{spec.OpSelect, spec.OpSelect, 'x', "nrr"},
	{spec.OpIEqual, spec.OpSLessThanEqual, 'n', "n="},
	{spec.OpFOrdEqual, spec.OpFUnordGreaterThanEqual, 'n', "f="},
	{spec.OpShiftRightLogical, spec.OpShiftLeftLogical, 'n', "rn"},
	{spec.OpBitwiseOr, spec.OpNot, 'n', "r|r"},
	{spec.OpBitCount, spec.OpBitCount, 'n', "n"},

	{spec.OpControlBarrier, spec.OpMemoryBarrier, '.', "ww|w"},
	{spec.OpAtomicStore, spec.OpAtomicStore, '.', "pwwx"},
	{spec.OpAtomicCompareExchange, spec.OpAtomicCompareExchangeWeak, 'i', "pwwwrr"},
	{spec.OpAtomicLoad, spec.OpAtomicXor, 'x', "pww|r"},
	{spec.OpAtomicFlagTestAndSet, spec.OpAtomicFlagClear, '.', "pww"},

	{spec.OpGroupAll, spec.OpGroupAny, 'i', "wi"},
	{spec.OpGroupBroadcast, spec.OpGroupBroadcast, 'x', "wrn"},
	{spec.OpGroupIAdd, spec.OpGroupSMax, 'x', "w.r"},

	{spec.OpReadPipe, spec.OpWritePipe, 'w', "Ppww"},
	{spec.OpReservedReadPipe, spec.OpReservedWritePipe, 'w', "PRwpww"},
	{spec.OpReserveReadPipePackets, spec.OpReserveWritePipePackets, 'R', "Pwww"},
	{spec.OpCommitReadPipe, spec.OpCommitWritePipe, '.', "PRww"},
	{spec.OpIsValidReserveId, spec.OpIsValidReserveId, 'i', "R"},
	{spec.OpGetNumPipePackets, spec.OpGetMaxPipePackets, 'w', "Pww"},
	{spec.OpGroupReserveReadPipePackets, spec.OpGroupReserveWritePipePackets, 'R', "wPwww"},
	{spec.OpGroupCommitReadPipe, spec.OpGroupCommitWritePipe, '.', "wPRww"},

	{spec.OpRetainEvent, spec.OpReleaseEvent, '.', "D"},
	{spec.OpCreateUserEvent, spec.OpCreateUserEvent, 'D', ""},
	{spec.OpIsValidEvent, spec.OpIsValidEvent, 'i', "D"},
	{spec.OpSetUserEventStatus, spec.OpSetUserEventStatus, '.', "Dw"},
	{spec.OpCaptureEventProfilingInfo, spec.OpCaptureEventProfilingInfo, '.', "Dwp"},
	{spec.OpGetDefaultQueue, spec.OpGetDefaultQueue, 'Q', ""},

	{spec.OpGroupNonUniformElect, spec.OpGroupNonUniformAny, 'i', "w|i"},
	{spec.OpGroupNonUniformAllEqual, spec.OpGroupNonUniformAllEqual, 'i', "wx"},
	{spec.OpGroupNonUniformBroadcast, spec.OpGroupNonUniformBroadcastFirst, 'x', "wr|w"},
	{spec.OpGroupNonUniformBallot, spec.OpGroupNonUniformBallot, 'B', "wi"},
	{spec.OpGroupNonUniformInverseBallot, spec.OpGroupNonUniformBallotBitExtract, 'i', "wB|w"},
	{spec.OpGroupNonUniformBallotBitCount, spec.OpGroupNonUniformBallotBitCount, 'w', "w.B"},
	{spec.OpGroupNonUniformBallotFindLSB, spec.OpGroupNonUniformBallotFindMSB, 'w', "wB"},
	{spec.OpGroupNonUniformIAdd, spec.OpGroupNonUniformLogicalXor, 'x', "w.r|w"},
	{spec.OpGroupNonUniformShuffle, spec.OpGroupNonUniformQuadSwap, 'x', "wrw"},

	// The rest need extensions.
	{spec.OpBitFieldInsert, spec.OpBitFieldInsert, 'n', "rrii"},
	{spec.OpBitFieldSExtract, spec.OpBitReverse, 'n', "r|ii"},
	{spec.OpFmaKHR, spec.OpFmaKHR, 'f', "rrr"},
	{spec.OpGroupNonUniformRotateKHR, spec.OpGroupNonUniformRotateKHR, 'x', "wrw|w"},
	{spec.OpSDot, spec.OpSUDot, 'i', "n=|."},
	{spec.OpSDotAccSat, spec.OpSUDotAccSat, 'i', "n=r|."},
	{spec.OpReadClockKHR, spec.OpReadClockKHR, 'n', "w"},
	{spec.OpAssumeTrueKHR, spec.OpAssumeTrueKHR, '.', "i"},
	{spec.OpExpectKHR, spec.OpExpectKHR, 'n', "rr"},
	{spec.OpConvertFToBF16INTEL, spec.OpConvertBF16ToFINTEL, 'x', "x"},
	{spec.OpControlBarrierArriveINTEL, spec.OpControlBarrierWaitINTEL, '.', "www"},
	{spec.OpArithmeticFenceEXT, spec.OpArithmeticFenceEXT, 'f', "r"},
	{spec.OpBitwiseFunctionINTEL, spec.OpBitwiseFunctionINTEL, 'n', "rrrw"},
	{spec.OpGroupIMulKHR, spec.OpGroupLogicalXorKHR, 'x', "w.r"},
	{spec.OpRoundFToTF32INTEL, spec.OpRoundFToTF32INTEL, 'f', "r"},
}

// signatureOf returns nil for an instruction that no call may stand for.
func signatureOf(op spec.Op) *signature {
	for i := range signatures {
		if s := &signatures[i]; s.first <= op && op <= s.last {
			return s
		}
	}
	return nil
}

// checkInstruction holds an instruction that a function of OpenCL C became to the rules
// of its __spirv_ spelling.
func (c *call) checkInstruction(v ir.Value) {
	op := machine.Opcode(c.Inst(v))
	signature := signatureOf(op)
	isBFloat := func(x ir.Value) bool { return c.Type(x).Scalar() == ir.BF16 }
	if isBFloat(v) || slices.ContainsFunc(c.Args(v), isBFloat) {
		c.require(within(op, spec.OpConvertFToU, spec.OpFConvert) || op == spec.OpDot || op == spec.OpCompositeConstruct || op == spec.OpSpecConstant)
	}
	if signature == nil || c.isMatrix(c.Type(v)) {
		return
	}
	c.result, c.args = c.Type(v), append(c.args[:0], c.Args(v)...)
	c.require(c.fits(signature.result, c.result))
	c.expect(signature.args)
	c.checkRelations(op, op.Info().Name)
}

func within(op, first, last spec.Op) bool { return first <= op && op <= last }

// isInteger leaves out booleans, with which SPIR-V does no arithmetic.
func isInteger(t ir.Type) bool { return t.IsInt() && t.Bits() > 1 }

// checkRelations holds a call to the rules that a signature cannot say. The
// name is the instruction's.
func (c *call) checkRelations(op spec.Op, name string) {
	switch {
	case op.Info().Capability.Origin() != nil:
		c.checkExtensionRelations(op, name)
	case within(op, spec.OpSampledImage, spec.OpImageQuerySamples):
		c.checkImage(op)
	case within(op, spec.OpGroupIAdd, spec.OpGroupSMax):
		c.checkCollective(name[len("Group"):])
	case within(op, spec.OpGroupNonUniformIAdd, spec.OpGroupNonUniformLogicalXor):
		c.checkCollective(name[len("GroupNonUniform"):])
	case within(op, spec.OpSNegate, spec.OpFMod) || within(op, spec.OpBitwiseOr, spec.OpNot):
		c.require(pick(name[0] == 'F', c.result.IsFloat(), isInteger(c.result)))
	case within(op, spec.OpShiftRightLogical, spec.OpShiftLeftLogical) || op == spec.OpBitCount:
		last := c.Type(c.args[len(c.args)-1])
		c.require(isInteger(c.result) && isInteger(last) && last.Lanes() == c.result.Lanes())
	case within(op, spec.OpIEqual, spec.OpSLessThanEqual):
		c.require(isInteger(c.Type(c.args[0])))
	case op == spec.OpVectorExtractDynamic || op == spec.OpDot:
		c.require(c.result == c.Type(c.args[0]).Scalar())
	case op == spec.OpVectorTimesScalar:
		c.require(c.result.IsVector())
	case op == spec.OpSelect:
		c.require(c.Type(c.args[0]).Lanes() == c.result.Lanes())
	case op == spec.OpGroupBroadcast:
		c.require(isInteger(c.Type(c.args[2])) && c.Type(c.args[2]).Lanes() <= 3)
	case op == spec.OpGroupNonUniformBallotBitCount:
		c.require(c.literal(1) <= spec.GroupOperationExclusiveScan)
	case op == spec.OpGroupNonUniformQuadSwap:
		c.require(c.constant(2) <= 2)
	case c.version < 5 && (op == spec.OpGroupNonUniformBroadcast || op == spec.OpGroupNonUniformQuadBroadcast):
		c.constant(2)
	}
	if op == spec.OpVectorExtractDynamic || op == spec.OpVectorInsertDynamic {
		c.require(isInteger(c.Type(c.args[len(c.args)-1])))
	}
}

// literal returns argument i, which matchOperands has made a literal.
func (c *call) literal(i int) uint64 { return c.Inst(c.args[i]).Aux }

func (c *call) checkCollective(combiner string) {
	switch combiner[0] {
	case 'F':
		c.require(c.result.IsFloat())
	case 'L':
		c.require(c.result.Scalar() == ir.I1)
	default:
		c.require(isInteger(c.result))
	}
	if len(c.args) < 4 {
		c.require(c.literal(1) <= spec.GroupOperationExclusiveScan)
		return
	}
	c.require(c.literal(1) == spec.GroupOperationClusteredReduce && bits.OnesCount64(c.constant(3)) == 1)
}

func (c *call) checkImage(op spec.Op) {
	image := c.Module.Types.Of(c.Type(c.args[0]))
	axes, arrayed, multisampled, buffer := c.image()
	coordinates := axes + pick(arrayed, 1, 0)
	switch op {
	case spec.OpSampledImage, spec.OpImage:
		result := c.Module.Types.Of(c.result)
		c.require(!buffer && slices.Equal(result.Ints, image.Ints) && slices.Equal(result.Fields, image.Fields))
	case spec.OpImageQuerySizeLod, spec.OpImageQuerySize:
		c.require(isInteger(c.result) && c.result.Lanes() == coordinates && (op == spec.OpImageQuerySize || !multisampled && !buffer))
	case spec.OpImageQueryLevels:
		c.require(!buffer)
	case spec.OpImageQuerySamples:
		c.require(multisampled)
	case spec.OpImageSampleExplicitLod, spec.OpImageRead, spec.OpImageWrite:
		texel, mask := c.result, 2
		if op == spec.OpImageWrite {
			texel, mask = c.Type(c.args[2]), 3
		}
		at := c.Type(c.args[1])
		c.require(at.Bits() == 32 && at.Lanes() >= coordinates && texel.Bits() > 1)
		c.require(texel.Lanes() == 4 || texel.Lanes() == 1 && op != spec.OpImageSampleExplicitLod)
		c.checkImageOperands(op, mask, axes, multisampled)
	}
}

// checkImageOperands checks the mask that is argument i, and what follows it.
func (c *call) checkImageOperands(op spec.Op, i, axes int, multisampled bool) {
	const signs = spec.ImageOperandsSignExtend | spec.ImageOperandsZeroExtend
	var mask uint64
	var rest []ir.Type
	if i < len(c.args) {
		mask = c.literal(i)
		for _, arg := range c.args[i+1:] {
			rest = append(rest, c.Type(arg))
		}
	}
	if mask&signs != 0 && c.version < 4 {
		c.Refuse("the image operands SignExtend and ZeroExtend of %s need --spirv-version 1.4 or later", c.name)
	}
	sampling, gradient := op == spec.OpImageSampleExplicitLod, pick(axes == 1, ir.F32, ir.Vector(ir.F32, axes))
	c.require(mask&signs != signs && multisampled == (mask&^signs == spec.ImageOperandsSample))
	switch mask &^ signs {
	case 0:
		c.require(!sampling && len(rest) == 0)
	case spec.ImageOperandsLod:
		if !sampling {
			c.Refuse("a kernel's SPIR-V is not valid if it writes at a mip level, or reads at one without a sampler, as %s does", c.name)
		}
		c.require(slices.Equal(rest, []ir.Type{ir.F32}))
	case spec.ImageOperandsGrad:
		c.require(sampling && slices.Equal(rest, []ir.Type{gradient, gradient}))
	case spec.ImageOperandsSample:
		c.require(!sampling && slices.Equal(rest, []ir.Type{ir.I32}))
	default:
		c.require(false)
	}
}

// checkScope refuses a constant that argument i cannot have as its scope.
func (c *call) checkScope(op spec.Op, i int) {
	if n, ok := c.Uint(c.args[i]); ok && !allowsScope(op, i, n) {
		c.Refuse("%s cannot have the scope %d", c.name, n)
	}
}

func allowsScope(op spec.Op, i int, scope uint64) bool {
	switch {
	case op == spec.OpReadClockKHR:
		return scope == spec.ScopeDevice || scope == workgroup || scope == subgroup
	case i > 0 || op == spec.OpMemoryBarrier: // a scope of memory, not of execution
		return scope <= spec.ScopeInvocation
	case within(op, spec.OpGroupNonUniformElect, spec.OpGroupNonUniformQuadSwap) || op == spec.OpGroupNonUniformRotateKHR:
		return scope == subgroup
	}
	return scope == workgroup || scope == subgroup
}

// orders are the bits of memory semantics that order.
const orders = spec.MemorySemanticsAcquire | spec.MemorySemanticsRelease | spec.MemorySemanticsAcquireRelease | spec.MemorySemanticsSequentiallyConsistent

// checkSemantics refuses a constant with two orders, with one that the
// instruction cannot have, or with bits that are not OpenCL's.
func (c *call) checkSemantics(x ir.Value, forbidden uint64) {
	const memory = spec.MemorySemanticsSubgroupMemory | spec.MemorySemanticsWorkgroupMemory | spec.MemorySemanticsCrossWorkgroupMemory | spec.MemorySemanticsImageMemory
	n, ok := c.Uint(x)
	if ok && (n&^(orders|memory) != 0 || bits.OnesCount64(n&orders) > 1 || n&forbidden != 0) {
		c.Refuse("%s cannot have the memory semantics %#x", c.name, n)
	}
}

// forbiddenOrders returns the orders that argument i cannot have: what only
// reads releases nothing, and what only writes acquires nothing.
func forbiddenOrders(op spec.Op, i int) uint64 {
	switch {
	case op == spec.OpAtomicLoad || op == spec.OpAtomicCompareExchange && i == 3:
		return spec.MemorySemanticsRelease | spec.MemorySemanticsAcquireRelease
	case op == spec.OpAtomicStore || op == spec.OpAtomicFlagClear:
		return spec.MemorySemanticsAcquire | spec.MemorySemanticsAcquireRelease
	}
	return 0
}
