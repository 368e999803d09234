package sched

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// The kernel's author steers the scheduler with three intrinsics, whose masks and
// strategies are in AMDGPUUsage: sched.barrier, sched.group.barrier and iglp.opt.

// A class is a kind of instruction that a mask can name.
type class uint8

const (
	unnamed class = iota
	vectorALU
	scalarALU
	matrixALU
	transcendentalALU
	memoryRead
	memoryWrite
	ldsRead
	ldsWrite
	numClasses
)

// classMasks has the bits of a mask that name each class.
var classMasks = [numClasses]int32{
	vectorALU: mir.AnyALU | 0x2, scalarALU: mir.AnyALU | 0x4, matrixALU: mir.AnyALU | 0x8, transcendentalALU: mir.AnyALU | 0x400,
	memoryRead: 0x10 | 0x20, memoryWrite: 0x10 | 0x40, ldsRead: 0x80 | 0x100, ldsWrite: 0x80 | 0x200,
}

// pipeClasses has the class of a pipe's instructions that do not write memory, and of those that do.
var pipeClasses = [target.NumPipes][2]class{
	target.ScalarPipe: {scalarALU}, target.VectorPipe: {vectorALU}, target.TranscendentalPipe: {transcendentalALU},
	target.MatrixPipe: {matrixALU}, target.LDSPipe: {ldsRead, ldsWrite}, target.VectorMemoryPipe: {memoryRead, memoryWrite},
}

func (u *unit) class() class {
	if u.kind == effect {
		return pipeClasses[u.pipe][1]
	}
	return pipeClasses[u.pipe][0]
}

func (c class) isIn(mask int32) bool { return classMasks[c]&mask != 0 }

// barriers keeps the classes that a scheduling barrier does not name on their side of it.
type barriers [numClasses]struct {
	last  int32   // the last barrier that stops the class
	since []int32 // its units after that
}

func (b *barriers) reset() {
	for c := range b {
		b[c].last, b[c].since = noUnit, b[c].since[:0]
	}
}

// orderByBarriers adds the edges between the newest unit, u, and scheduling barriers.
func (s *builder) orderByBarriers(in *mir.Inst, u int32) {
	mask, isBarrier := barrierMask(in)
	if !isBarrier {
		class := &s.barriers[s.units[u].class()]
		s.dependOn(class.last, 0)
		class.since = append(class.since, u)
		return
	}
	for c := range numClasses {
		if class := &s.barriers[c]; !c.isIn(mask) {
			s.dependOn(class.last, 0)
			for _, earlier := range class.since {
				s.dependOn(earlier, 0)
			}
			class.last, class.since = u, class.since[:0]
		}
	}
}

// barrierMask returns the classes that may cross in, if it stops any.
func barrierMask(in *mir.Inst) (mask int32, isBarrier bool) {
	switch in.Op {
	case mir.Barrier:
		return in.Offset, true
	case isa.S_BARRIER, isa.S_WAITCNT:
		return mir.AnyALU, true
	}
	return 0, false
}

// A group asks for size units of the classes in mask, after those of the previous
// group of its pipeline. It applies to the units before the one that asks.
type group struct{ mask, size, pipeline, before int32 }

// strategies lists, for each argument of iglp.opt, the class whose instructions are
// spread evenly among the matrix instructions.
var strategies = [...]int32{0x100, 0x80, 0x400, 0x400}

// grouper rearranges a region's baseline as its groups ask, as far as the
// dependences allow, and chains their members so that they stay so.
type grouper struct {
	*graph
	groups []group
	given  []int32
	out    []int32
	stack  []int32
}

func (g *grouper) run(r *region) {
	g.findGroups(r)
	slices.SortStableFunc(g.groups, func(x, y group) int { return int(x.pipeline - y.pipeline) })
	for rest := g.groups; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].pipeline == rest[0].pipeline {
			n++
		}
		g.arrange(r, rest[:n])
		rest = rest[n:]
	}
}

func (g *grouper) findGroups(r *region) {
	g.groups = g.groups[:0]
	for u := r.units.from; u < r.units.to; u++ {
		switch in := &g.f.Blocks[r.block].Insts[g.units[u].insts.from]; in.Op {
		case mir.SchedGroup:
			g.groups = append(g.groups, group{in.Offset, int32(in.Src[0].Val), int32(in.Src[1].Val), u})
		case mir.SchedStrategy:
			r.spreads = strategies[uint32(in.Offset)%uint32(len(strategies))]
		}
	}
}

// arrange fills one pipeline's groups in turn, each with the first units that suit it.
func (g *grouper) arrange(r *region, pipeline []group) {
	g.given, g.out = append(g.given[:0], g.orderOf(r)...), g.orderOf(r)[:0]
	for _, u := range g.given {
		g.units[u].placed = false
	}
	var next [numClasses]int // in given: no earlier unit of the class is left
	previous := int32(noUnit)
	for _, group := range pipeline {
		for range group.size {
			member := g.firstOf(group, &next)
			if member == noUnit {
				break
			}
			g.emit(member)
			g.units[member].follows, previous = previous, member
		}
	}
	for _, u := range g.given {
		g.emit(u)
	}
}

func (g *grouper) firstOf(group group, next *[numClasses]int) int32 {
	first := len(g.given)
	for c := range numClasses {
		if !c.isIn(group.mask) {
			continue
		}
		for ; next[c] < len(g.given); next[c]++ {
			if u := &g.units[g.given[next[c]]]; !u.placed && u.class() == c && u.slots() > 0 {
				break
			}
		}
		if next[c] < first && g.given[next[c]] < group.before {
			first = next[c]
		}
	}
	if first == len(g.given) {
		return noUnit
	}
	return g.given[first]
}

// emit appends u to the order, after all that it depends on.
func (g *grouper) emit(u int32) {
	for g.stack = append(g.stack[:0], u); len(g.stack) > 0; {
		depth := len(g.stack)
		top := g.stack[depth-1]
		for _, p := range slices.Backward(g.predsOf(top)) {
			if !g.units[p].placed {
				g.stack = append(g.stack, p)
			}
		}
		if len(g.stack) > depth {
			continue
		}
		if g.stack = g.stack[:depth-1]; !g.units[top].placed {
			g.units[top].placed, g.out = true, append(g.out, top)
		}
	}
}
