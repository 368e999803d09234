package launch

import (
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Services is a set of the implicit arguments that a runtime must work to provide.
// For a hostcall buffer HIP starts a thread, and without PCIe atomics it refuses the launch.
type Services uint8

// services has a row for each bit of Services. Each is a pointer.
var services = [...]struct {
	kind   hsaco.ValueKind
	offset int64
	unless string // the attribute that rules it out
}{
	{hsaco.HiddenHostcallBuffer, 80, "amdgpu-no-hostcall-ptr"},
	{hsaco.HiddenMultigridSyncArg, 88, "amdgpu-no-multigrid-sync-arg"},
	{hsaco.HiddenHeapV1, 96, "amdgpu-no-heap-ptr"},
	{hsaco.HiddenDefaultQueue, 104, "amdgpu-no-default-queue"},
	{hsaco.HiddenCompletionAction, 112, "amdgpu-no-completion-action"},
	{hsaco.HiddenQueuePtr, 200, "amdgpu-no-queue-ptr"},
}

const serviceSize = 8

// Omits reports whether kind is a service that is not in s.
func (s Services) Omits(kind hsaco.ValueKind) bool {
	for i, row := range services {
		if row.kind == kind {
			return s>>i&1 == 0
		}
	}
	return false
}

// Allowed returns the services that f's attributes do not rule out.
func Allowed(f *ir.Func) (s Services) {
	for i, row := range services {
		if !f.Attrs.Has(row.unless) {
			s |= 1 << i
		}
	}
	return s
}

// Used returns the services that f's own loads can reach. If a pointer into the
// implicit arguments escapes, that is all of them.
func Used(f *ir.Func, target analysis.Target) (used Services) {
	allowed := Allowed(f)
	if allowed == 0 {
		return 0
	}
	loads, escapes := implicitLoads(f)
	if escapes {
		return allowed
	}
	var bounds *analysis.BoundsFacts
	for _, load := range loads {
		base, at := alias.Split(f, f.Arg(load, 0))
		offsets := lattice.Interval[int64]{Lo: at, Hi: at}
		if f.Inst(base).Intrinsic() != ir.AMDImplicitargPtr {
			if bounds == nil {
				ints := analysis.Integers(f, cfg.New(f), target)
				defer ints.Release()
				bounds = analysis.Bounds(ints)
			}
			offsets = bounds.Of(f.Arg(load, 0)).Offset
		}
		size := int64(f.Module.StoreSize(f.Type(load)))
		for i, row := range services {
			if offsets.Lo < row.offset+serviceSize && offsets.Hi > row.offset-size {
				used |= 1 << i
			}
		}
	}
	return used & allowed
}

// implicitLoads follows the pointer to the implicit arguments as far as the bounds analysis does.
func implicitLoads(f *ir.Func) (loads []ir.Value, escapes bool) {
	uses, derived := new(cfg.Uses).Build(f), map[ir.Value]bool{}
	var work []ir.Value
	for v := range f.Instructions {
		if f.Inst(v).Intrinsic() == ir.AMDImplicitargPtr {
			work = append(work, v)
		}
	}
	for len(work) > 0 {
		for _, v := range uses.Of(dense.Pop(&work)) {
			switch {
			case derived[v], f.Op(v) == ir.OpICmp:
			case f.Op(v) == ir.OpLoad:
				loads = append(loads, v)
			case keepsOffset(f, v):
				derived[v], work = true, append(work, v)
			default:
				return nil, true
			}
		}
	}
	return loads, false
}

func keepsOffset(f *ir.Func, v ir.Value) bool {
	switch t := f.Type(v); f.Op(v) {
	case ir.OpGEP, ir.OpSelect, ir.OpPhi, ir.OpAddrSpaceCast, ir.OpBitcast:
		return !t.IsVector() && f.Module.SizeOf(t) == serviceSize
	}
	return false
}
