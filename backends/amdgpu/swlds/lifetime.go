package swlds

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Where a kernel learns how much LDS the launch adds.
const (
	hiddenDynamicLDSSize   = 120 // in the implicit arguments
	packetGroupSegmentSize = 28  // in the dispatch packet
)

// readsDynamicSize is the attribute of a kernel that needs the first of those.
const readsDynamicSize = "wavec-dynamic-lds"

// A region is the offset and the size of a variable, as i64.
type region struct{ offset, size ir.Value }

// enter emits a kernel's prologue: one work-item allocates, and all wait for it.
func (t *translator) enter() {
	b := &t.Head
	regions, size := t.regions()
	id := b.Intrinsic(ir.AMDWorkitemIDX, ir.I32)
	id = b.Binary(ir.OpOr, id, b.Intrinsic(ir.AMDWorkitemIDY, ir.I32))
	id = b.Binary(ir.OpOr, id, b.Intrinsic(ir.AMDWorkitemIDZ, ir.I32))
	b.If(b.Compare(ir.EQ, id, b.Zero(ir.I32)), func() { t.allocate(regions, size) })
	meet(b)
	base := t.base()
	b.If(isFirstLane(b), func() { countWave(b, base, ir.RMWAdd, ir.Monotonic) })
}

// regions places what the launch sizes, and returns all the regions and the allocation's size.
func (t *translator) regions() (regions []region, size ir.Value) {
	b, l := &t.Head, t.layout
	for _, r := range l.rows {
		regions = append(regions, region{b.Const(ir.I64, r.offset), b.Const(ir.I64, r.size)})
	}
	// A pointer just past the last variable must still be inside.
	gap := max(t.allocator.Gap, 1)
	sizes := t.launchSizes()
	if len(sizes) == 0 {
		return regions, b.Const(ir.I64, l.end+gap-t.allocator.Gap)
	}
	size = b.Const(ir.I64, l.end)
	for i, n := range sizes {
		if param := i - (len(sizes) - len(l.params)); param >= 0 {
			size = alignUp(b, size, l.align)
			t.moved[t.Params[l.params[param]]] = b.Cast(ir.OpIntToPtr, b.Cast(ir.OpTrunc, size, ir.I32), localPtr)
		}
		r := region{size, b.Cast(ir.OpZExt, n, ir.I64)}
		size = alignUp(b, b.Binary(ir.OpAdd, b.Binary(ir.OpAdd, r.offset, r.size), b.Const(ir.I64, gap)), heapAlign)
		regions = append(regions, r)
	}
	return regions, size
}

// launchSizes returns the size of dynamic LDS, if the kernel has any, and then
// those of its parameters. A runtime lays them out in that order in real LDS.
func (t *translator) launchSizes() (sizes []ir.Value) {
	b, l := &t.Head, t.layout
	read := func(segment ir.Intrinsic, offset uint64) ir.Value {
		p := b.PtrAdd(b.Intrinsic(segment, ir.Ptr(target.Constant)), b.Const(ir.I64, offset), 0)
		return own(b, b.LoadFrom(ir.I32, p, 4))
	}
	if len(l.params) == 0 {
		if !l.hasDynamic {
			return nil
		}
		t.Attrs = t.Attrs.With(ir.Attr{Key: readsDynamicSize, Quoted: true})
		return []ir.Value{read(ir.AMDImplicitargPtr, hiddenDynamicLDSSize)}
	}
	var bounds []ir.Value
	if l.hasDynamic {
		bounds = append(bounds, b.Intrinsic(ir.AMDGroupstaticsize, ir.I32))
	}
	for _, i := range l.params {
		bounds = append(bounds, b.Cast(ir.OpPtrToInt, t.Params[i], ir.I32))
	}
	bounds = append(bounds, read(ir.AMDDispatchPtr, packetGroupSegmentSize))
	for i, end := range bounds[1:] {
		sizes = append(sizes, b.Binary(ir.OpSub, end, bounds[i]))
	}
	return sizes
}

func (t *translator) allocate(regions []region, size ir.Value) {
	b, l := &t.Head, t.layout
	raw := t.allocator.Allocate(b, b.Binary(ir.OpAdd, size, b.Const(ir.I64, l.align-heapAlign)))
	failed := b.Binary(ir.OpOr, b.Compare(ir.EQ, raw, b.Zero(ir.I64)), b.Compare(ir.UGT, size, b.Const(ir.I64, maxSize)))
	b.If(failed, func() { b.Intrinsic(ir.Trap, ir.Void) })
	start := alignUp(b, raw, l.align)
	base := b.Cast(ir.OpIntToPtr, start, globalPtr)
	store := func(field uint64, x ir.Value) { own(b, b.StoreTo(header(b, base, field), x, 4)) }
	store(headerSize, b.Cast(ir.OpTrunc, size, ir.I32))
	store(headerKernel, b.Const(ir.I32, uint64(l.index)))
	store(headerSlack, b.Cast(ir.OpTrunc, b.Binary(ir.OpSub, start, raw), ir.I32))
	store(headerWaves, b.Zero(ir.I32))
	b.StoreTo(b.Address(t.cell), base, cellSize)
	if t.allocator.Unused == nil {
		return
	}
	from := b.Zero(ir.I64)
	for _, r := range append(regions, region{size, b.Zero(ir.I64)}) {
		t.allocator.Unused(b, b.Binary(ir.OpAdd, start, from), b.Binary(ir.OpSub, r.offset, from))
		from = b.Binary(ir.OpAdd, r.offset, r.size)
	}
}

// leave emits a wave's exit. The barrier alone would not make it safe to free:
// a wave that returns early meets the others at their next barrier, not at
// their last. So the wave that leaves last frees.
func (t *translator) leave() {
	b, base := &t.Builder, t.base()
	meet(b)
	b.If(isFirstLane(b), func() {
		b.If(b.Compare(ir.EQ, countWave(b, base, ir.RMWSub, ir.AcqRel), b.Const(ir.I32, 1)), func() {
			slack := b.Cast(ir.OpZExt, own(b, b.LoadFrom(ir.I32, header(b, base, headerSlack), 4)), ir.I64)
			t.allocator.Free(b, b.Binary(ir.OpSub, b.Cast(ir.OpPtrToInt, base, ir.I64), slack))
		})
	})
}

func countWave(b *ir.Builder, base ir.Value, op ir.RMW, order ir.Ordering) ir.Value {
	in := ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(op), Type: ir.I32, Order: order, Scope: ir.Workgroup}
	in.SetAlign(4)
	return own(b, b.Emit(in, header(b, base, headerWaves), b.Const(ir.I32, 1)))
}

func header(b *ir.Builder, base ir.Value, field uint64) ir.Value {
	return b.PtrAdd(base, b.Const(ir.I64, field), 0)
}

// own marks an access as the compiler's, not the program's.
func own(b *ir.Builder, access ir.Value) ir.Value {
	b.Inst(access).Flags |= ir.NoSanitize
	return access
}

func meet(b *ir.Builder) {
	fence(b, ir.Release)
	b.Intrinsic(ir.AMDSBarrier, ir.Void)
	fence(b, ir.Acquire)
}

func fence(b *ir.Builder, order ir.Ordering) {
	b.Emit(ir.Inst{Op: ir.OpFence, Order: order, Scope: ir.Workgroup})
}

func isFirstLane(b *ir.Builder) ir.Value {
	active := b.Intrinsic(ir.AMDBallot, ir.I64, b.Bool(true))
	low := b.Cast(ir.OpTrunc, active, ir.I32)
	high := b.Cast(ir.OpTrunc, b.Binary(ir.OpLShr, active, b.Const(ir.I64, 32)), ir.I32)
	below := b.Intrinsic(ir.AMDMbcntHi, ir.I32, high, b.Intrinsic(ir.AMDMbcntLo, ir.I32, low, b.Zero(ir.I32)))
	return b.Compare(ir.EQ, below, b.Zero(ir.I32))
}

func alignUp(b *ir.Builder, x ir.Value, align uint64) ir.Value {
	return b.Binary(ir.OpAnd, b.Binary(ir.OpAdd, x, b.Const(ir.I64, align-1)), b.Const(ir.I64, -align))
}
