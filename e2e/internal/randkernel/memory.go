package randkernel

import (
	"fmt"
	"math/bits"
	"slices"
)

// In each space that can be written, a work-item owns one area. A pointer
// variable points at a window, a half of one, so no two work-items meet.
const (
	windowSize = 64
	areaSize   = 2 * windowSize
	inputSize  = 1024
)

// The shared buffer holds two cells for each reduction, then a word for each
// work-item to hand to another.
var reductions = []string{"add", "xor", "or", "and", "umax", "umin", "max", "min"}

const exchangeOffset = 64

// mailboxes is the number of those words for each group.
func mailboxes(groupSize int) int { return max(groupSize, 96) }

func (g *generator) offset(p, bytes *variable) *variable {
	return g.emit(p.typ, "getelementptr "+pick(g, "", "inbounds ", "inbounds nuw ")+"i8, #0, #1", p, bytes)
}

// newArea makes the work-item's area in LDS or scratch. Filling it is part of
// the same statement, so that it goes only when all uses of the area go.
func (g *generator) newArea(space int) *variable {
	t := pointerTo(space)
	text := fmt.Sprintf("$d = alloca [%d x i8], align 16, addrspace(5)", areaSize)
	if space == localSpace {
		name := "lds." + g.function.name
		g.define(name, fmt.Sprintf("@%s = internal addrspace(3) global [%d x [%d x i8]] poison, align 16", name, g.groupSize, areaSize))
		text = fmt.Sprintf("$d = getelementptr inbounds [%d x i8], %s @%s, #0", areaSize, t, name)
	}
	memset := "llvm.memset." + t.suffix() + ".i32"
	g.define(memset, fmt.Sprintf("declare void @%s(%s, i8, i32, i1)", memset, t))
	text += fmt.Sprintf("\ncall void @%s(%s align 16 $d, i8 %d, i32 %d, i1 false)\nstore #0, %[2]s $d", memset, t, g.IntN(128), areaSize)
	return g.add(&statement{dst: g.temporary(t), text: text, args: []*variable{g.item}, guard: true})
}

// window returns a pointer in the given space to one of the work-item's windows.
func (g *generator) window(space int) *variable {
	if i := g.IntN(len(g.pointers) + 1); i < len(g.pointers) && g.pointers[i].typ.space == space {
		return g.pointers[i]
	}
	switch {
	case g.chance(20):
		return g.emit(pointerTo(space), "select #0, #1, #2", g.leaf(i1), g.window(space), g.window(space))
	case g.chance(12):
		return g.disguised(g.window(space))
	case space == genericSpace:
		return g.cast("addrspacecast", g.window(pick(g, g.spaces...)), pointerTo(genericSpace))
	case g.chance(25):
		return g.offset(g.areas[space], g.mask(g.leaf(i32), windowSize))
	}
	return g.offset(g.areas[space], splat(i32, pick[int64](g, 0, windowSize)))
}

// disguised passes a pointer through something that hides its origin.
func (g *generator) disguised(p *variable) *variable {
	t, generic := p.typ, pointerTo(genericSpace)
	switch n := g.IntN(4); {
	case n == 0 && t == generic:
		maybe := g.emit(t, "select #0, ptr null, #1", g.leaf(i1), p)
		return g.emit(t, "select #0, #1, #2", g.guard(i1, "icmp ne #0, null", maybe), maybe, g.window(t.space))
	case n == 0:
		return g.cast("addrspacecast", g.cast("addrspacecast", p, generic), t)
	case n == 1 && (t == generic || t.space == globalSpace):
		return g.cast("inttoptr", g.guard(i64, "ptrtoint #0 to i64", p), t)
	case g.dialect == PoCL && !g.alone && (t == generic || t.space == privateSpace):
		return p // across a barrier, PoCL shares a variable that is reached through memory
	}
	text := fmt.Sprintf("store #0, #1\nstore #2, #3\n$d = load %s, #4", t)
	args := []*variable{p, g.cells, g.window(t.space), g.offset(g.cells, splat(i32, 8)), g.offset(g.cells, g.mask(pick(g, g.leaf, g.constant)(i32), 8))}
	return g.add(&statement{dst: g.temporary(t), text: text, args: args, guard: true})
}

// An array is a small alloca whose address goes nowhere, so that a compiler
// may keep it in registers.
type array struct {
	base *variable
	typ  typ // as a vector
}

func (g *generator) newArray() array {
	t := g.typeWhere(func(t typ) bool { return t.storable() && t.bits&(t.bits-1) == 0 }).times(pick(g, 1, 2, 4, 8)) // others have padding
	text := fmt.Sprintf("$d = alloca [%d x %s], align 16, addrspace(5)\nstore #0, ptr addrspace(5) $d, align 16", t.lanes, t.element())
	base := g.add(&statement{dst: g.temporary(pointerTo(privateSpace)), text: text, args: []*variable{g.constant(t)}, guard: true})
	return array{base, t}
}

func (g *generator) elementOf(a array) *variable {
	return g.emit(a.base.typ, "getelementptr inbounds "+a.typ.element().String()+", #0, #1", a.base, g.lane(a.typ))
}

// useArray moves a value into an array and another out of it.
func (g *generator) useArray() {
	a := pick(g, g.arrays...)
	t := a.typ.element()
	if g.chance(70) {
		g.effect(void, "store #0, #1", g.withoutNaN(g.operand(t)), g.elementOf(a))
	}
	t = pick(g, t, t, t.asInt(), i8)
	g.mixIn(g.emit(t, "load "+t.String()+", #0", g.elementOf(a)))
}

func (g *generator) anyWindow() *variable {
	if g.chance(70) {
		return pick(g, g.pointers...)
	}
	return g.window(pick(g, g.spaces...))
}

// within returns an address of size bytes in the span at p, and its alignment.
func (g *generator) within(p *variable, span, size int, aligned bool) (*variable, int) {
	room := 1 << bits.Len(uint(size-1))
	align := min(room, 16)
	if !aligned && g.chance(20) {
		align = min(align, pick(g, 1, 2, 4))
	}
	if room < span && g.chance(50) {
		span /= 2
		index := pick(g, i32, i32, i64)
		p = g.offset(p, g.mask(g.leaf(index), (span-1)&^(align-1)))
	}
	step := int64(g.IntN(span-size+1) &^ (align - 1))
	if g.chance(10) { // by way of an address outside the object
		detour := pick[int64](g, 4096, -4096, 1<<20, -64)
		p = g.emit(p.typ, "getelementptr i8, #0, #1", p, splat(i32, -detour))
		return g.emit(p.typ, "getelementptr i8, #0, #1", p, splat(i32, step+detour)), align
	}
	return g.offset(p, splat(i32, step)), align
}

func (g *generator) volatile() string { return pick(g, "", "", "", "", "", "", "", "volatile ") }

func (g *generator) load(t typ) *variable {
	base, span := g.readOnly(), inputSize
	if !g.onlyUniform && g.chance(65) {
		base, span = g.anyWindow(), windowSize
	}
	p, align := g.within(base, span, t.totalBits()/8, false)
	return g.withoutNaN(g.emit(t, fmt.Sprintf("load %s%s, #0, align %d", g.volatile(), t, align), p))
}

func (g *generator) readOnly() *variable {
	if g.input != nil && g.chance(60) {
		return g.input
	}
	table := &variable{pointerTo(constantSpace), "@table"}
	if g.chance(15) {
		return g.cast("addrspacecast", table, pointerTo(genericSpace))
	}
	return table
}

func (g *generator) defineTable() {
	text := fmt.Sprintf("@table = internal addrspace(4) constant [%d x i64] [", inputSize/8)
	for i := range inputSize / 8 {
		if i > 0 {
			text += ", "
		}
		text += fmt.Sprint("i64 ", int64(g.Uint64()))
	}
	g.define("table", text+"], align 16")
}

func (g *generator) store() {
	t := g.typeWhere(typ.storable)
	x := g.withoutNaN(g.operand(t))
	p, align := g.within(g.anyWindow(), windowSize, t.totalBits()/8, false)
	g.effect(void, fmt.Sprintf("store %s#0, #1, align %d", g.volatile(), align), x, p)
}

func (g *generator) movePointer() {
	p := pick(g, g.pointers...)
	g.assign(p, g.window(p.typ.space))
}

func (g *generator) moveBytes() {
	size := pick(g, 1, 3, 8, 12, 16, 21, 32)
	to, toAlign := g.within(g.anyWindow(), windowSize, size, false)
	from, fromAlign := g.within(g.anyWindow(), windowSize, size, false)
	name := fmt.Sprintf("llvm.memmove.%s.%s.i32", to.typ.suffix(), from.typ.suffix())
	g.define(name, fmt.Sprintf("declare void @%s(%s, %s, i32, i1)", name, to.typ, from.typ))
	g.effect(void, fmt.Sprintf("call void @%s(%s align %d $0, %s align %d $1, i32 %d, i1 false)",
		name, to.typ, toAlign, from.typ, fromAlign, size), to, from)
}

func (g *generator) ordering() string {
	return pick(g, "", `syncscope("agent") `, `syncscope("workgroup") `, `syncscope("wavefront") `) +
		pick(g, "monotonic", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
}

// memoryKind at times promises what lets an atomic be a single instruction.
func (g *generator) memoryKind() string {
	return pick(g, "", ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}")
}

// ownAtomic uses the result of an atomic on memory that no one else touches.
func (g *generator) ownAtomic() {
	spaces := slices.DeleteFunc(slices.Clone(g.spaces), func(space int) bool { return space == privateSpace })
	p := g.window(pick(g, spaces...))
	if g.chance(30) {
		generic := pointerTo(genericSpace)
		other := g.cast("addrspacecast", g.window(pick(g, spaces...)), generic)
		p = g.emit(generic, "select #0, #1, #2", g.leaf(i1), g.cast("addrspacecast", p, generic), other)
	}
	t := pick(g, i32, i32, i32, i64, i64, i16, i8)
	if t.bits < 32 && g.dialect != AMDGPU {
		t = i32
	}
	p, _ = g.within(p, windowSize, t.bits/8, true)
	if g.chance(25) {
		expected := pick(g, g.emit(t, "load "+t.String()+", #0", p), g.operand(t))
		text := fmt.Sprintf("$d.both = cmpxchg #0, #1, #2 %s monotonic\n$d = extractvalue { %s, i1 } $d.both, ", g.ordering(), t)
		field := g.IntN(2)
		g.mixIn(g.effect([]typ{t, i1}[field], text+fmt.Sprint(field), p, expected, g.operand(t)))
		return
	}
	op := pick(g, append([]string{"xchg", "sub", "nand", "uinc_wrap", "udec_wrap"}, reductions...)...)
	g.mixIn(g.effect(t, "$d = atomicrmw "+op+" #0, #1 "+g.ordering()+g.memoryKind(), p, g.operand(t)))
}

// reduce adds to a cell that all share, in a way whose order does not matter.
func (g *generator) reduce() {
	if g.shared == nil {
		return
	}
	cell := g.IntN(len(reductions))
	p := g.offset(g.shared, splat(i32, int64(4*cell)))
	if cell > 0 { // At a uniform address llc starts a compare-and-swap loop with a scalar load, which the emulator rejects.
		p = g.offset(p, g.mask(g.item, 4*len(reductions)))
	}
	ordering := pick(g, "", `syncscope("agent") `) + pick(g, "monotonic", "release", "seq_cst") + g.memoryKind()
	g.effect(i32, "$d = atomicrmw "+reductions[cell]+" #0, #1 "+ordering, p, g.operand(i32))
}

// exchange passes a word to another work-item of the group. Every work-item
// must reach it.
func (g *generator) exchange() {
	g.define("mailbox", fmt.Sprintf("@mailbox = internal addrspace(3) global [%d x i32] poison, align 16", mailboxes(g.groupSize)))
	g.declareBarrier()
	box := &variable{pointerTo(localSpace), "@mailbox"}
	if g.chance(40) {
		group := g.guard(i32, g.declare("i32", "amdgcn.workgroup.id.x"))
		start := g.guard(i32, "mul #0, $1", group, splat(i32, int64(4*mailboxes(g.groupSize))))
		box = g.offset(g.offset(g.shared, splat(i32, exchangeOffset)), start)
	}
	sender := g.guard(i32, "urem #0, $1", g.value(i32, g.chance(50)), splat(i32, int64(g.groupSize)))
	to := g.emit(box.typ, "getelementptr inbounds i32, #0, #1", box, g.item)
	from := g.emit(box.typ, "getelementptr inbounds i32, #0, #1", box, sender)
	const barrier = "\n" + barrierText
	g.mixIn(g.effect(i32, "store #0, #1"+barrier+"\n$d = load i32, #2"+barrier, g.expression(i32), to, from))
}
