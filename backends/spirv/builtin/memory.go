package builtin

import (
	"cmp"
	"math/bits"
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

var memoryRows = []row{
	{"vload*", "ip", (*call).vload, 0, 0},
	{"vstore*", "xip", (*call).vstore, 0, 0},
	{"__spirv_ocl_vload*", "ip|i", (*call).vload, 0, 0},
	{"__spirv_ocl_vstore*", "xip|i", (*call).vstore, 0, 0},
	{"prefetch", "pi", (*call).nothing, 0, 0},
	{"__spirv_ocl_prefetch", "pi", (*call).nothing, 0, 0},
	{"__spirv_Load", "p|ww", (*call).namedAccess, 0, 1},
	{"__spirv_Store", "p.|ww", (*call).namedAccess, 0, 2},
	{"printf", "p*", (*call).printf, 0, 0},
	{"__spirv_ocl_printf", "p*", (*call).printf, 0, 0},

	{"async_work_group_copy", "ppiE", (*call).asyncCopy, 0, 0},
	{"async_work_group_strided_copy", "ppiiE", (*call).asyncCopy, 0, 0},
	{"wait_group_events", "ip", (*call).waitEvents, 0, 0},
	{"__spirv_GroupAsyncCopy", "ippiiE", (*call).asyncCopy, 0, 0},
	{"__spirv_GroupWaitEvents", "iip", (*call).waitEvents, 0, 0},

	{"__to_global", "p", (*call).toSpace, 0, 0},
	{"__to_local", "p", (*call).toSpace, 0, 0},
	{"__to_private", "p", (*call).toSpace, 0, 0},
	{"__spirv_GenericCastToPtrExplicit*", "p|i", (*call).toSpace, 0, 0},
	{"__spirv_GenericCastToPtr*", "p|i", (*call).castSpace, 0, 0},
	{"__spirv_PtrCastToGeneric*", "p", (*call).castSpace, 0, 0},
	{"get_fence", "p", (*call).fenceOf, 0, 0},
}

var pipeRows = []row{
	{"__read_pipe_2", "Ppii", (*call).direct, spec.OpReadPipe, 0},
	{"__write_pipe_2", "Ppii", (*call).direct, spec.OpWritePipe, 0},
	{"__read_pipe_4", "PRipii", (*call).direct, spec.OpReservedReadPipe, 0},
	{"__write_pipe_4", "PRipii", (*call).direct, spec.OpReservedWritePipe, 0},
	{"__reserve_read_pipe", "Piii", (*call).direct, spec.OpReserveReadPipePackets, 0},
	{"__reserve_write_pipe", "Piii", (*call).direct, spec.OpReserveWritePipePackets, 0},
	{"__commit_read_pipe", "PRii", (*call).direct, spec.OpCommitReadPipe, 0},
	{"__commit_write_pipe", "PRii", (*call).direct, spec.OpCommitWritePipe, 0},
	{"__get_pipe_num_packets_*", "Pii", (*call).direct, spec.OpGetNumPipePackets, 0},
	{"__get_pipe_max_packets_*", "Pii", (*call).direct, spec.OpGetMaxPipePackets, 0},
	{"__work_group_reserve_read_pipe", "Piii", (*call).scoped, spec.OpGroupReserveReadPipePackets, spec.ScopeWorkgroup},
	{"__work_group_reserve_write_pipe", "Piii", (*call).scoped, spec.OpGroupReserveWritePipePackets, spec.ScopeWorkgroup},
	{"__work_group_commit_read_pipe", "PRii", (*call).scoped, spec.OpGroupCommitReadPipe, spec.ScopeWorkgroup},
	{"__work_group_commit_write_pipe", "PRii", (*call).scoped, spec.OpGroupCommitWritePipe, spec.ScopeWorkgroup},
	{"__sub_group_reserve_read_pipe", "Piii", (*call).scoped, spec.OpGroupReserveReadPipePackets, spec.ScopeSubgroup},
	{"__sub_group_reserve_write_pipe", "Piii", (*call).scoped, spec.OpGroupReserveWritePipePackets, spec.ScopeSubgroup},
	{"__sub_group_commit_read_pipe", "PRii", (*call).scoped, spec.OpGroupCommitReadPipe, spec.ScopeSubgroup},
	{"__sub_group_commit_write_pipe", "PRii", (*call).scoped, spec.OpGroupCommitWritePipe, spec.ScopeSubgroup},
	{"is_valid_reserve_id", "R", (*call).relation, spec.OpIsValidReserveId, 0},

	{"get_default_queue", "", (*call).direct, spec.OpGetDefaultQueue, 0},
	{"create_user_event", "", (*call).direct, spec.OpCreateUserEvent, 0},
	{"retain_event", ".", (*call).direct, spec.OpRetainEvent, 0},
	{"release_event", ".", (*call).direct, spec.OpReleaseEvent, 0},
	{"set_user_event_status", ".i", (*call).direct, spec.OpSetUserEventStatus, 0},
	{"capture_event_profiling_info", ".ip", (*call).direct, spec.OpCaptureEventProfilingInfo, 0},
	{"is_valid_event", ".", (*call).relation, spec.OpIsValidEvent, 0},
}

func (c *call) nothing() ir.Value { return ir.None }

// vectorForm tells vload4, vload_half4 and vloada_half4 apart, and the stores likewise.
func (c *call) vectorForm(t ir.Type) (half, aligned bool) {
	rest, aligned := strings.CutPrefix(c.suffix, "a")
	rest, half = strings.CutPrefix(rest, "_half")
	if lanes, _, _ := strings.Cut(rest, "_"); strings.Trim(lanes, "123468n") != "" || aligned && !half {
		c.unknown()
	}
	c.require(c.fits('x', t) && (half && t.IsFloat() && t.Bits() > 16 && c.result.Scalar() != ir.F64 || !half && t.IsVector()))
	return half, aligned
}

// element returns the address of vector number index. The aligned forms of half3
// need it: their vectors lie four halves apart, which drivers get wrong.
func (c *call) element(base, index ir.Value, stride uint64) ir.Value {
	return c.Emit(ir.Inst{Op: ir.OpGEP, Type: c.Type(base), Aux: uint64(ir.F16)}, base,
		c.Binary(ir.OpMul, index, c.Const(c.Type(index), stride)))
}

// halvesAsIntegers returns the type in which to copy t: not every library has forms for half.
func halvesAsIntegers(t ir.Type) ir.Type { return pick(t.Scalar() == ir.F16, t.WithScalar(ir.I16), t) }

func (c *call) bitcast(x ir.Value, t ir.Type) ir.Value { return c.Convert(ir.OpBitcast, x, t) }

func (c *call) vload() ir.Value {
	t, index, base := c.result, c.size(c.args[0]), c.args[1]
	half, aligned := c.vectorForm(t)
	lanes := c.Literal(uint64(t.Lanes()))
	switch {
	case !half:
		return c.bitcast(c.Std(spec.StdVloadn, halvesAsIntegers(t), halvesAsIntegers(t).Scalar(), index, base, lanes), t)
	case !t.IsVector():
		return c.Std(spec.StdVloadHalf, t, ir.F16, index, base)
	case aligned && t.Lanes() == 3:
		return c.Std(spec.StdVloadHalfn, t, ir.F16, c.Zero(c.Type(index)), c.element(base, index, 4), lanes)
	}
	return c.Std(pick(aligned, spec.StdVloadaHalfn, spec.StdVloadHalfn), t, ir.F16, index, base, lanes)
}

func (c *call) vstore() ir.Value {
	t := c.Type(c.args[0])
	half, aligned := c.vectorForm(t)
	args := []ir.Value{c.args[0], c.size(c.args[1]), c.args[2]}
	if c.Type(args[2]).Space() == machine.Constant {
		c.Refuse("%s writes to constant memory", c.name)
	}
	if !half {
		return c.Std(spec.StdVstoren, ir.Void, halvesAsIntegers(t).Scalar(), c.bitcast(args[0], halvesAsIntegers(t)), args[1], args[2])
	}
	if aligned && t.Lanes() == 3 {
		aligned, args[1], args[2] = false, c.Zero(c.Type(args[1])), c.element(args[2], args[1], 4)
	}
	std := spec.StdVstoreHalf
	if t.IsVector() {
		std = pick(aligned, spec.StdVstoreaHalfn, spec.StdVstoreHalfn)
	}
	// Each has a twin that takes a rounding mode, with the next number.
	if sub := decorations(c.suffix); sub&machine.Rounded != 0 {
		std, args = std+1, append(args, c.Literal(uint64(sub&machine.RoundingMask)))
	} else if len(c.args) == 4 {
		std, args = std+1, append(args, c.Literal(c.constant(3)&machine.RoundingMask))
	}
	return c.Std(std, ir.Void, ir.F16, args...)
}

func (c *call) printf() ir.Value { return c.Std(spec.StdPrintf, ir.I32, ir.I8, c.args...) }

// memoryOperands reads the mask that is argument i, and the alignment that may follow, or zero.
func (c *call) memoryOperands(i int) (flags ir.Flags, align uint64) {
	mask := c.constant(i)
	isAligned := mask&spec.MemoryAccessAligned != 0
	c.require(mask < 2*spec.MemoryAccessNontemporal && len(c.args) == i+pick(isAligned, 2, 1))
	if isAligned {
		align = c.constant(i + 1)
		c.require(bits.OnesCount64(align) == 1)
	}
	return pick(mask&spec.MemoryAccessVolatile != 0, ir.Volatile, 0) | pick(mask&spec.MemoryAccessNontemporal != 0, ir.NonTemporal, 0), align
}

// namedAccess lowers __spirv_Load and __spirv_Store, which have n operands before the mask.
func (c *call) namedAccess() ir.Value {
	in, t := ir.Inst{Op: ir.OpLoad, Type: c.result}, c.result
	if c.n == 2 {
		in, t = ir.Inst{Op: ir.OpStore}, c.Type(c.args[1])
	}
	c.require(t != ir.Void)
	var align uint64
	if len(c.args) > int(c.n) {
		in.Flags, align = c.memoryOperands(int(c.n))
	}
	in.SetAlign(cmp.Or(align, c.Module.AlignOf(t)))
	return c.Emit(in, c.args[:c.n]...)
}

func (c *call) asyncCopy() ir.Value {
	scope, args, first := c.Word(spec.ScopeWorkgroup), c.args, 0
	if len(args) == 6 {
		scope, args, first = c.resize(args[0], ir.I32), args[1:], 1
	}
	c.checkWorkgroup(scope)
	to, from := c.Type(args[0]).Space(), c.Type(args[1]).Space()
	if min(to, from) != machine.Global || max(to, from) != machine.Local {
		c.Refuse("%s copies only between global and local memory", c.name)
	}
	stride := c.Word(1)
	if len(args) == 5 {
		stride = args[3]
	}
	event := args[len(args)-1]
	return c.Access(spec.OpGroupAsyncCopy, c.Type(event), c.pointee(first), scope, args[0], args[1], c.size(args[2]), c.size(stride), event)
}

func (c *call) waitEvents() ir.Value {
	scope, args := c.Word(spec.ScopeWorkgroup), c.args
	if len(args) == 3 {
		scope, args = c.resize(args[0], ir.I32), args[1:]
	}
	c.checkWorkgroup(scope)
	return c.Access(spec.OpGroupWaitEvents, ir.Void, c.opaque("spirv.Event"), scope, c.resize(args[0], ir.I32), args[1])
}

func (c *call) checkWorkgroup(scope ir.Value) {
	if n, ok := c.Uint(scope); ok && n != workgroup {
		c.Refuse("%s cannot have the scope %d: in OpenCL a whole work-group copies", c.name, n)
	}
}

// inSpace returns p as a pointer into a space.
func (c *call) inSpace(p ir.Value, space ir.Space) ir.Value {
	return c.Convert(ir.OpAddrSpaceCast, p, ir.Ptr(space))
}

func (c *call) castSpace() ir.Value {
	c.require(c.fits('p', c.result))
	return c.inSpace(c.args[0], c.result.Space())
}

func (c *call) toSpace() ir.Value {
	c.require(c.result == ir.Ptr(machine.Private) || c.result == ir.Ptr(machine.Global) || c.result == ir.Ptr(machine.Local))
	class, _ := machine.StorageClass(c.result.Space())
	return c.Access(spec.OpGenericCastToPtrExplicit, c.result, ir.I8, c.inSpace(c.args[0], machine.Generic), c.Literal(uint64(class)))
}

func (c *call) fenceOf() ir.Value {
	if space := c.Type(c.args[0]).Space(); space != machine.Generic {
		return c.Word(pick[uint64](space == machine.Local, localFence, pick[uint64](space == machine.Global, globalFence, 0)))
	}
	semantics := c.Access(spec.OpGenericPtrMemSemantics, ir.I32, ir.I8, c.args[0])
	return c.Binary(ir.OpAnd, c.Binary(ir.OpLShr, semantics, c.Word(fenceShift)), c.Word(localFence|globalFence))
}
