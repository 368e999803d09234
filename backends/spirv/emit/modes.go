package emit

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// An executionMode is a mode's number, then its operands.
type executionMode []uint32

// kernelModes has the execution modes that a kernel can have, and the version that brought each.
var kernelModes = assoc.List[uint32, spec.Version]{
	{spec.ExecutionModeLocalSize, 0}, {spec.ExecutionModeLocalSizeHint, 0}, {spec.ExecutionModeVecTypeHint, 0}, {spec.ExecutionModeContractionOff, 0},
	{spec.ExecutionModeInitializer, 1}, {spec.ExecutionModeFinalizer, 1}, {spec.ExecutionModeSubgroupSize, 1}, {spec.ExecutionModeSubgroupsPerWorkgroup, 1},
}

// floatControls has the modes of SPV_KHR_float_controls, whose operand is the width of the floats.
var floatControls = assoc.List[uint32, spec.Capability]{
	{spec.ExecutionModeDenormPreserve, spec.CapabilityDenormPreserve}, {spec.ExecutionModeDenormFlushToZero, spec.CapabilityDenormFlushToZero},
	{spec.ExecutionModeRoundingModeRTE, spec.CapabilityRoundingModeRTE}, {spec.ExecutionModeRoundingModeRTZ, spec.CapabilityRoundingModeRTZ},
	{spec.ExecutionModeSignedZeroInfNanPreserve, spec.CapabilitySignedZeroInfNanPreserve},
}

// executionModes writes those of a kernel's modes that no earlier one settles.
func (e *emitter) executionModes(f *ir.Func, kernel id) {
	var written []executionMode
	for _, mode := range append(statedModes(f), e.impliedModes(f)...) {
		if slices.ContainsFunc(written, mode.conflicts) {
			continue
		}
		since, ok := kernelModes.Lookup(mode[0])
		enumerant := spec.KindExecutionMode.Find(mode[0])
		if capability, isControl := floatControls.Lookup(mode[0]); isControl {
			e.requireFor(capability, "the execution mode "+enumerant.Name)
			ok = true
		}
		if !ok || len(mode) != 1+len(enumerant.Params) {
			e.refuse("execution mode %d with %d operands, from !%s, is not supported", mode[0], len(mode)-1, front.ExecutionMode)
		}
		switch e.since(since, "the execution mode "+enumerant.Name); mode[0] {
		case spec.ExecutionModeLocalSize:
			if slices.Contains(mode, 0) {
				e.refuse("reqd_work_group_size cannot be zero")
			}
		case spec.ExecutionModeSubgroupSize, spec.ExecutionModeSubgroupsPerWorkgroup:
			e.require(spec.CapabilitySubgroupDispatch)
		}
		e.write(&e.modes, spec.OpExecutionMode, append([]uint32{kernel}, mode...)...)
		written = append(written, mode)
	}
}

func (m executionMode) conflicts(other executionMode) bool {
	if _, isControl := floatControls.Lookup(m[0]); isControl {
		return slices.Equal(m, other)
	}
	return m[0] == other[0] || m[0] == spec.ExecutionModeLocalSizeHint && other[0] == spec.ExecutionModeLocalSize
}

func statedModes(f *ir.Func) (modes []executionMode) {
	for _, item := range ir.FindMetadata(f.Metadata, front.ExecutionMode) {
		var mode executionMode
		for _, word := range item.Items {
			mode = append(mode, uint32(word.Int))
		}
		if mode != nil {
			modes = append(modes, mode)
		}
	}
	return modes
}

// impliedModes returns the modes that OpenCL C's metadata stands for.
func (e *emitter) impliedModes(f *ir.Func) (modes []executionMode) {
	if !slices.ContainsFunc(e.m.Named, func(md ir.NamedMetadata) bool { return md.Name == "opencl.enable.FP_CONTRACT" }) {
		modes = append(modes, executionMode{spec.ExecutionModeContractionOff}) // the IR says where to fuse, with llvm.fmuladd
	}
	if size := dimensions(f, "reqd_work_group_size"); size != nil {
		modes = append(modes, append(executionMode{spec.ExecutionModeLocalSize}, size...))
	}
	if size := dimensions(f, "work_group_size_hint"); size != nil {
		modes = append(modes, append(executionMode{spec.ExecutionModeLocalSizeHint}, size...))
	}
	if hint := ir.FindMetadata(f.Metadata, "vec_type_hint"); len(hint) > 0 {
		scalars := []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64}
		if i := slices.Index(scalars, hint[0].Type.Scalar()); i >= 0 {
			modes = append(modes, executionMode{spec.ExecutionModeVecTypeHint, uint32(hint[0].Type.Lanes()<<16 | i)})
		}
	}
	if size := dimensions(f, "intel_reqd_sub_group_size"); size != nil {
		modes = append(modes, executionMode{spec.ExecutionModeSubgroupSize, size[0]})
	}
	return modes
}

func dimensions(f *ir.Func, metadata string) []uint32 {
	items := ir.FindMetadata(f.Metadata, metadata)
	if len(items) == 0 {
		return nil
	}
	size := []uint32{1, 1, 1}
	for i, item := range items[:min(len(items), len(size))] {
		size[i] = uint32(item.Int)
	}
	return size
}

// statedDecorations writes Volatile and HostAccessINTEL, passes over hints, and refuses any other decoration.
func (e *emitter) statedDecorations(target id, decorations []ir.Meta) {
	for _, d := range decorations {
		switch {
		case len(d.Items) == 0 || front.IsHintDecoration(d):
		case d.Items[0].Int == spec.DecorationVolatile:
			e.decorate(target, spec.DecorationVolatile)
		case d.Items[0].Int == spec.DecorationHostAccessINTEL && len(d.Items) == 3 && e.user.Func == nil && d.Items[1].Int <= spec.HostAccessQualifierReadWriteINTEL:
			e.requireFor(spec.CapabilityGlobalVariableHostAccessINTEL, "a variable that the host names")
			e.decorate(target, spec.DecorationHostAccessINTEL, e.text([]uint32{uint32(d.Items[1].Int)}, d.Items[2].Text)...)
		default:
			e.refuse("decoration %d, from !%s, is not supported", d.Items[0].Int, front.Decorations)
		}
	}
}
