package randkernel

import (
	"fmt"
	"math"
	"slices"
)

const barrierText = "fence syncscope(\"workgroup\") release\ncall void @llvm.amdgcn.s.barrier()\nfence syncscope(\"workgroup\") acquire"

func (g *generator) declareBarrier() {
	g.define("llvm.amdgcn.s.barrier", "declare void @llvm.amdgcn.s.barrier()")
}

func (g *generator) barrier() {
	g.declareBarrier()
	g.effect(void, barrierText)
}

// A sharedMemory is a variable in LDS through which work-items talk.
type sharedMemory struct {
	base *variable
	// state stands for the contents. Stores and barriers assign it and all else reads it, so the
	// shrinker cannot drop them one by one, which would make a race: they die with the last load.
	state *variable
}

func (g *generator) newSharedMemory(size int) sharedMemory {
	name := fmt.Sprint("shared", g.id())
	g.define(name, fmt.Sprintf("@%s = internal addrspace(3) global [%d x i8] poison, align 16", name, size))
	return sharedMemory{&variable{pointerTo(localSpace), "@" + name}, &variable{typ: void}}
}

// using ties the statements that body appends to the memory. It must start no block.
func (g *generator) using(m sharedMemory, body func()) {
	first := len(g.block.statements)
	body()
	for _, s := range g.block.statements[first:] {
		s.args = append(slices.Clip(s.args), m.state)
		if s.dst == nil {
			s.dst, s.effect, s.guard = m.state, false, true
		}
	}
}

// write runs the stores between barriers.
func (g *generator) write(m sharedMemory, stores func()) {
	g.using(m, func() {
		g.barrier()
		stores()
		g.barrier()
	})
}

// sometimes appends what some of the work-items run, or all.
func (g *generator) sometimes(percent int, body func()) {
	if !g.chance(percent) {
		body()
		return
	}
	yes, join := g.newBlock(), g.newBlock()
	g.branch(g.expression(i1), yes, join)
	g.enter(yes)
	body()
	g.fallInto(join)
}

// moveAcrossLanes appends steps of a reduction or a scan. Every work-item must reach it.
func (g *generator) moveAcrossLanes() {
	t := pick(g, i32, f32)
	x := g.temporary(t)
	g.assign(x, g.withoutNaN(g.expression(t)))
	for range 1 + g.IntN(4) {
		moved := g.fromAnotherLane(x)
		if g.chance(15) { // so that the move cannot wait for its reader
			g.assign(x, g.withoutNaN(g.operand(t)))
		}
		g.sometimes(15, func() { g.assign(x, g.combine(moved, pick(g, x, x, x, moved, g.withoutNaN(g.operand(t))))) })
		if g.chance(15) {
			g.digest(moved)
		}
	}
	g.digest(x)
}

func (g *generator) combine(x, y *variable) *variable {
	if g.chance(50) {
		x, y = y, x
	}
	switch {
	case isFloat(x.typ) && g.chance(30): // either zero may come out, and adding one makes it positive
		return g.guard(x.typ, "fadd #0, $1", g.intrinsic(pick(g, "minnum", "maxnum"), x, y), splat(x.typ, 0))
	case isFloat(x.typ):
		return g.binary(pick(g, "fadd", "fadd", "fsub", "fmul"), x, y)
	case g.chance(30):
		return g.intrinsic(pick(g, "smin", "smax", "umin", "umax"), x, y)
	}
	return g.binary(pick(g, "add", "add", "sub", "mul", "and", "or", "xor"), x, y)
}

func (g *generator) fromAnotherLane(x *variable) *variable {
	call := func(name string, args ...*variable) *variable {
		return g.emit(x.typ, g.declare(x.typ.String(), "amdgcn."+name, args...), args...)
	}
	switch n := g.IntN(10); {
	case n == 0:
		return call("readlane."+x.typ.suffix(), x, pick(g, splat(i32, g.Int64N(32)), g.mask(g.fixed[0], 31)))
	case n == 1 && x.typ == i32: // within 32 lanes, beyond which RDNA does not reach
		lane := g.mask(g.guard(i32, "xor #0, $1", g.item, g.mask(g.operand(i32), 31)), g.machine.waveSize-1)
		return call("ds.bpermute", g.guard(i32, "shl #0, 2", lane), x)
	}
	control, rows := g.dppControl()
	identity := splat(x.typ, pick[int64](g, 0, 0, 1, -1, math.MinInt32))
	return call("update.dpp."+x.typ.suffix(), pick(g, identity, identity, x, g.withoutNaN(g.operand(x.typ))), x,
		splat(i32, control), splat(i32, rows), splat(i32, pick(g, 15, 15, 15, g.Int64N(16))), splat(i1, g.Int64N(2)))
}

// dppControl returns a pattern that the machine has, and a mask of the rows that it writes.
func (g *generator) dppControl() (control, rows int64) {
	const rowShiftLeft, rowShiftRight, rowRotate, mirror, halfMirror, rowShare, rowXor = 0x100, 0x110, 0x120, 0x140, 0x141, 0x150, 0x160
	const waveShiftLeft, broadcast15, broadcast31 = 0x130, 0x142, 0x143
	rows = pick(g, 15, 15, 15, g.Int64N(16))
	switch n := g.IntN(10); {
	case n < 2:
		return g.Int64N(256), rows // within each four lanes
	case n < 6:
		return pick[int64](g, rowShiftLeft, rowShiftRight, rowShiftRight, rowRotate) + 1 + g.Int64N(15), rows
	case n < 7:
		return pick[int64](g, mirror, halfMirror), rows
	case !g.machine.cdna:
		return pick[int64](g, rowShare, rowXor) + g.Int64N(16), rows
	case n == 7:
		return waveShiftLeft + 4*g.Int64N(4), rows // or rotate, and the same to the right
	case n == 8:
		return broadcast15, rows & 0b1010
	}
	return broadcast31, rows & 0b1100
}

// atomicWithWitness applies a commutative atomic to a cell that all share. What a work-item
// gets back depends on their order. But over any true order the sum of hash(new) - hash(old)
// telescopes to hash(last) - hash(first), so each adds that term to a second cell.
func (g *generator) atomicWithWitness(op string, t typ, cell, witness *variable, scope string) {
	x := pick(g, g.constant(t), g.convert(pick(g, g.fixed...), t), g.expression(t), g.expression(t))
	if op == "add" {
		op = pick(g, "add", "add", "sub")
	}
	after := op + " " + t.String() + " $d.old, $2"
	if name, ok := map[string]string{"umax": "umax", "umin": "umin", "max": "smax", "min": "smin"}[op]; ok {
		name += "." + t.suffix()
		g.declare(t.String(), name, x, x)
		after = fmt.Sprintf("call %s @llvm.%s(%[1]s $d.old, #2)", t, name)
	}
	order := fmt.Sprintf(`syncscope("%s") monotonic`, scope) + g.memoryKind()
	g.effect(t, fmt.Sprintf(`$d.old = atomicrmw %[1]s #0, #2 %[2]s
$d.new = %[3]s
$d.before = mul %[4]s $d.old, $d.old
$d.after = mul %[4]s $d.new, $d.new
$d.term = sub %[4]s $d.after, $d.before
$d = atomicrmw add #1, %[4]s $d.term %[2]s`, op, order, after, t), cell, witness, x)
}

// tally is an atomic at a uniform address in the shared buffer. It takes the place of reduce, whose cells it uses.
func (g *generator) tally() {
	if g.shared == nil {
		return
	}
	at := func(offset int) *variable { return g.offset(g.shared, splat(i32, int64(offset))) }
	witnesses := 4 * len(reductions)
	if cell := g.IntN(len(reductions) + 2); cell < len(reductions) {
		g.atomicWithWitness(reductions[cell], i32, at(4*cell), at(witnesses), "agent")
	} else {
		wide := cell - len(reductions)
		g.atomicWithWitness([]string{"add", "umax"}[wide], i64, at(witnesses+16+8*wide), at(witnesses+8), "agent")
	}
}

// tallyInLDS is the same in LDS, between barriers. Every work-item must reach it.
func (g *generator) tallyInLDS() {
	m, first := g.newSharedMemory(4*g.groupSize), g.leaf(i32)
	g.write(m, func() {
		g.effect(void, "store #0, #1", first, g.emit(m.base.typ, "getelementptr inbounds i32, #0, #1", m.base, g.item))
	})
	t := pick(g, i32, i32, i32, i64)
	cell := g.offset(m.base, pick(g, splat(i32, 8), g.guard(i32, "or #0, 8", g.mask(g.fixed[1], 16))))
	g.sometimes(50, func() {
		g.using(m, func() { g.atomicWithWitness(pick(g, "add", pick(g, reductions...)), t, cell, m.base, "workgroup") })
	})
	g.using(m, func() {
		g.barrier()
		g.digest(g.emit(i32.times(8), "load <8 x i32>, #0, align 16", m.base))
	})
}
