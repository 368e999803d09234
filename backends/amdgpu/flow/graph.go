package flow

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// readGraph records how each block ends, looking past blocks that do nothing.
func (l *Linearizer) readGraph() {
	for b := int32(len(l.nodes)) - 1; b >= 0; b-- {
		block, n := &l.f.Blocks[b], &l.nodes[b]
		switch {
		case len(block.Succs) == 0:
			n.kind = ends
		case len(block.Succs) == 1 && block.Succs[0] <= b:
			n.kind, n.succs[0] = repeats, block.Succs[0]
		case len(block.Succs) == 1:
			n.kind, n.succs[0] = jumps, l.pastEmpty(block.Succs[0])
		case block.Terminator().Op != mir.Split:
			// Its edge blocks stay, to do the parking for each side.
			n.kind, n.succs = branches, [2]int32(block.Succs)
		default:
			n.kind, n.succs = splits, [2]int32{l.pastEmpty(block.Succs[0]), l.pastEmpty(block.Succs[1])}
			if n.succs[0] == n.succs[1] {
				n.kind = jumps
			}
		}
	}
}

// pastEmpty keeps headers and preheaders: lanes are never parked at a header,
// where the back edge would wake them again.
func (l *Linearizer) pastEmpty(b int32) int32 {
	n, block := &l.nodes[b], &l.f.Blocks[b]
	if n.kind != jumps || len(block.Insts) > 1 || block.Loop == b || l.f.Blocks[n.succs[0]].Loop == n.succs[0] {
		return b
	}
	return n.succs[0]
}

func (n *node) forwardSuccs() []int32 {
	switch n.kind {
	case jumps:
		return n.succs[:1]
	case branches, splits:
		return n.succs[:]
	}
	return nil
}

// region is the shortest run of blocks that ends at a given block and that
// control enters only through start.
type region struct {
	reached bool
	start   int32
	reach   int32 // the farthest target of an edge from the run, its end aside
}

// findRegions finds the blocks that close a region with no other way out.
// Each region is built from the ones inside it, so the walk is linear.
func (l *Linearizer) findRegions() {
	l.nodes[0].region.reached = true
	for i := range l.nodes {
		b, n := int32(i), &l.nodes[i]
		if !n.region.reached {
			n.region.start = b - 1
			continue
		}
		l.closeRegion(b)
		if b > 0 && n.region.reach <= b {
			n.saved, l.nodes[n.region.start].saves = true, b
		}
		if n.kind == repeats {
			// Whatever comes after the loop must take all of it in.
			n.region.start = min(n.region.start, n.succs[0]-1)
			l.closeRegion(b)
		}
		for _, s := range n.forwardSuccs() {
			if r := &l.nodes[s].region; !r.reached {
				r.reached, r.start = true, b
			}
		}
	}
}

func (l *Linearizer) closeRegion(b int32) {
	r := &l.nodes[b].region
	for inner := b - 1; inner >= r.start; {
		n := &l.nodes[inner]
		if n.region.reached {
			for _, s := range n.forwardSuccs() {
				r.reach = max(r.reach, s)
			}
		}
		if inner == r.start && n.region.reached {
			break
		}
		r.start, r.reach = min(r.start, n.region.start), max(r.reach, n.region.reach)
		inner = n.region.start
	}
}

// maxUnskipped is the most instructions that are cheaper to run for no lanes
// than to branch over.
const maxUnskipped = 12

// harmless reports whether a block may as well run with an empty mask.
func (l *Linearizer) harmless(block *mir.Block) bool {
	body := block.Insts[:len(block.Insts)-1]
	if len(body) > maxUnskipped {
		return false
	}
	for i := range body {
		in := &body[i]
		switch {
		case in.Op == mir.Copy:
			if dst := in.Dst[0]; dst.IsVirtual() && l.f.Regs[l.f.RegOf(dst, 0)].Mutable {
				return false // it would choose a uniform phi's value
			}
		case in.IsPseudo(), in.Op == isa.V_READFIRSTLANE_B32, in.Op == isa.V_READLANE_B32, in.Op == isa.V_WRITELANE_B32:
			return false
		case in.Op.Format().IsSALU():
			if !in.Dst[0].IsVirtual() && !in.Op.Is(isa.WritesSCC) || in.Dst[0].Kind == mir.Physical {
				return false
			}
		case !in.Op.Format().IsVALU(), in.Op.Is(isa.MatrixOp): // a matrix product ignores the mask
			return false
		}
	}
	return true
}
