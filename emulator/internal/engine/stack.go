package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Ray tracing keeps for each lane a short stack of a tree's nodes in LDS. One instruction pushes the
// children of a node, and pops the next to visit. The manuals' pseudocode leaves the stack's layout
// out, and differs from what AMD's emulator, rocjitsu, has from probing the hardware. This follows the latter.

const (
	noNode    = math.MaxUint32
	lastNode  = noNode - 1 // the stack is empty, and has lost nothing
	slotBytes = 128
)

func stackOps(code isa.Op) func(*wave, *op) {
	if code.Format() != isa.DS || !code.Is(isa.WritesSrc) {
		return nil
	}
	return func(w *wave, o *op) {
		for lane := range simd.Each(w.exec()) {
			s := nodeStack{wave: w, op: o, lane: lane}
			var children []uint32
			for _, r := range w.registers(o.Src[2].Reg, int(o.Src[2].N)) {
				children = append(children, r[lane])
			}
			state, visited := &w.vector(o.Src[0].Reg)[lane], w.vector(o.Src[1].Reg)[lane]
			next := choose(w.gen.id == isa.GFX12, s.stepRing, s.step)(state, visited, children)
			for i := range isa.Reg(o.Dst[0].N) {
				w.vector(o.Dst[0].Reg + i)[lane] = next[i]
			}
		}
		w.issue(o, 1<<localMemory)
	}
}

type nodeStack struct {
	wave *wave
	op   *op
	lane uint
}

// access returns the node in a slot of the stack at that dword of LDS, and leaves any new one there.
func (s nodeStack) access(base, slot uint32, replacement ...uint32) (old uint32) {
	w := s.wave
	win := w.localWindow(&w.bench.noWords, 4*base+slot*slotBytes, 4, 1<<s.lane)
	w.willUpdate(s.op, win)
	old = le.Uint32(win.bytes(s.lane))
	for _, node := range replacement {
		le.PutUint32(win.bytes(s.lane), node)
	}
	w.didUpdate(win)
	return old
}

// after returns the children that follow the one last visited: all if that is no node, and none if it is not among them.
func after(children []uint32, visited uint32, isNode bool) []uint32 {
	i := slices.Index(children, visited)
	switch {
	case !isNode:
		return children
	case i < 0:
		return nil
	}
	return children[i+1:]
}

// step is RDNA 3's. Its state has the base from bit 18 on, and the depth in 16 bits.
func (s nodeStack) step(state *uint32, visited uint32, children []uint32) [2]uint32 {
	base, depth, size := *state>>18, uint16(*state), uint16(8)<<(s.op.Offset>>12&3)
	left := slices.DeleteFunc(after(children, visited, visited != noNode), func(node uint32) bool { return node == noNode })
	next := uint32(lastNode)
	if len(left) > 0 {
		next = left[0]
		for _, node := range slices.Backward(left[1:]) {
			s.access(base, uint32(depth%size), node)
			depth++
		}
	} else if depth > 0 {
		depth--
		next = s.access(base, uint32(depth%size), noNode)
	}
	*state = *state&^math.MaxUint16 | uint32(depth)
	return [2]uint32{next}
}

// A ring is RDNA 4's stack, with the fields that the manual lists for its state.
type ring struct {
	nodeStack
	size, base, top, valid, aboveParent uint32
	hasParent, overflowed, leftChild    bool
}

func (s nodeStack) stepRing(state *uint32, visited uint32, children []uint32) [2]uint32 {
	if s.op.Offset>>8&3 != 0 || s.op.Offset&31 == 0 {
		fault.Raise(fmt.Errorf("%w: a stack of no size, or with pairs of triangles or ranges of primitives", fault.ErrUnsupported))
	}
	isNode := func(node uint32) bool { return node < noNode-7 }
	v := *state
	r := ring{s, uint32(s.op.Offset & 31), v >> 15 & (1<<14 - 1), v >> 10 & 31, v & 31, v >> 5 & 31, v>>29&1 != 0, v>>30&1 != 0, false}
	left := after(children, visited, isNode(visited))
	var skips [2]bool // a marker among the children can drop those before it, by groups of four
	for i, node := range slices.Backward(left) {
		group := (len(children) - len(left) + i) / 4
		switch {
		case skips[group]:
		case isNode(node):
			r.push(node)
		default:
			skips[0], skips[1] = skips[0] || node&2 == 0, skips[1] || group == 1 && node&4 == 0
		}
	}
	next := [2]uint32{r.pop(), noNode}
	if s.op.Dst[0].N == 2 && r.valid > 0 && (!r.hasParent || r.aboveParent > 0) && !isInstance(r.access(r.base, r.below())) {
		next[1] = r.take()
	}
	*state = uint32(bit(r.leftChild)<<31|bit(r.overflowed)<<30|bit(r.hasParent)<<29) | r.base<<15 | r.top<<10 | r.aboveParent<<5 | r.valid
	return next
}

// isInstance reports whether a node leads into another tree.
func isInstance(node uint32) bool { return node&7 == 6 }

func (r *ring) below() uint32 { return choose(r.top == 0, r.size, r.top) - 1 }

func (r *ring) push(node uint32) {
	r.access(r.base, r.top, node)
	r.overflowed, r.hasParent = r.overflowed || r.valid == r.size, r.hasParent && r.aboveParent != r.size
	r.top, r.valid, r.aboveParent = (r.top+1)%r.size, min(r.valid+1, r.size), min(r.aboveParent+1, r.size)
}

func (r *ring) pop() uint32 {
	if r.valid == 0 {
		r.hasParent = false
		return choose[uint32](r.overflowed, noNode, lastNode)
	}
	r.leftChild = r.hasParent && r.aboveParent == 0
	r.hasParent = r.hasParent && !r.leftChild
	return r.take()
}

func (r *ring) take() uint32 {
	r.top, r.valid, r.aboveParent = r.below(), r.valid-1, max(r.aboveParent, 1)-1
	node := r.access(r.base, r.top)
	if isInstance(node) {
		if r.hasParent {
			r.valid, r.overflowed = r.aboveParent, true
		}
		r.hasParent, r.aboveParent = true, 0
	}
	return node
}
