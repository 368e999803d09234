package flow

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// By successor: keep the lanes set in a condition, or the others.
var (
	keep        = [2]mir.MaskOp{mir.MaskAnd, mir.MaskAndNot}
	saveAndKeep = [2]mir.MaskOp{mir.SaveExecAnd, mir.SaveExecAndNot}
)

// maskCode is how many instructions a block usually gains.
const maskCode = 2

// Until link, an edge names a node, or else the next block of the output.
const toBody = -1

func (l *Linearizer) rewrite() {
	l.out = make([]mir.Block, 0, len(l.nodes)+len(l.nodes)/4)
	l.code, l.ends, l.edges = dense.Emptied[mir.Inst](nil, l.f.NumInsts()+maskCode*len(l.nodes)), l.ends[:0], make([]int32, 0, 3*len(l.nodes))
	if last := len(l.nodes) - 1; l.f.Blocks[last].Insts[0].Op == isa.S_ENDPGM {
		// The program ends whatever the mask is.
		l.nodes[last].saved, l.nodes[last].parked = true, false
	}
	for i := range l.nodes {
		if l.nodes[i].edges > 0 {
			l.rewriteBlock(int32(i))
		}
	}
	l.link()
}

func (l *Linearizer) rewriteBlock(b int32) {
	n, block := &l.nodes[b], &l.f.Blocks[b]
	l.open(b)
	switch {
	case n.merges():
		l.emit(mir.MaskOr, l.f.Exec(), l.f.Exec(), l.maskOf(b))
	case n.parked:
		l.emit(mir.MaskMove, l.f.Exec(), l.maskOf(b))
	}
	if n.skips {
		l.clearMasks(l.first(n.waiting), n.waiting, false)
		l.end(mir.Inst{Op: isa.S_CBRANCH_EXECZ}, l.first(n.waiting), toBody)
		l.out = append(l.out, mir.Block{Loop: block.Loop, Depth: block.Depth})
	}
	l.code = dense.Append(l.code, block.Insts[:len(block.Insts)-1]...)
	l.leave(n, *block.Terminator())
}

// open starts a block of the output for b, or goes on with the last one if
// that is the only way to b.
func (l *Linearizer) open(b int32) {
	n, block := &l.nodes[b], &l.f.Blocks[b]
	if b > 0 && n.edges == 1 {
		if previous := l.current(); len(previous.Succs) == 1 && previous.Succs[0] == b && previous.Loop == block.Loop {
			l.code, l.ends, previous.Succs = l.code[:len(l.code)-1], l.ends[:len(l.ends)-1], nil
			return
		}
	}
	n.first = int32(len(l.out))
	l.out = append(l.out, mir.Block{Loop: block.Loop, Depth: block.Depth})
}

func (l *Linearizer) leave(n *node, last mir.Inst) {
	var save mir.Operand
	if n.saves != 0 && l.nodes[n.saves].parked {
		save = l.maskOf(n.saves)
		if n.kind != splits {
			l.emit(mir.MaskMove, save, l.f.Exec())
		}
	}
	switch n.kind {
	case ends:
		l.end(last)
	case branches:
		l.end(last, n.succs[:]...)
	case repeats:
		l.clearMasks(n.succs[0], n.waiting, true)
		l.end(mir.Inst{Op: isa.S_BRANCH}, n.succs[0])
	case jumps, splits:
		pending := l.pending(n)
		next := l.first(pending)
		inExec := l.nodes[next].takesExec()
		if n.kind == splits {
			l.split(n, &last, save, next)
		} else if n.succs[0] != next || !inExec {
			l.park(n, n.succs[0], mir.MaskMove, l.f.Exec())
		}
		l.clearMasks(next, pending, inExec && !l.has(n.waiting, next))
		l.end(mir.Inst{Op: isa.S_BRANCH}, next)
	}
}

// condition returns the mask of the lanes that take a branch's first edge.
func (l *Linearizer) condition(branch *mir.Inst) mir.Operand {
	if branch.Op == mir.Split {
		return branch.Src[0]
	}
	mask, taken, other := l.f.NewTuple(mir.SGPR, l.f.Target.MaskRegs()), l.f.Exec(), mir.Imm(0)
	if branch.Op == isa.S_CBRANCH_SCC0 {
		taken, other = other, taken
	}
	l.emit(mir.MaskSelect, mask, taken, other)
	return mask
}

// split parks the lanes of each side, but leaves in EXEC those that run next.
func (l *Linearizer) split(n *node, branch *mir.Inst, save mir.Operand, next int32) {
	cond, running := l.condition(branch), -1
	for side, s := range n.succs {
		if s == next && l.nodes[s].takesExec() {
			running = side
		} else {
			l.park(n, s, keep[side], l.f.Exec(), cond)
		}
	}
	switch {
	case running >= 0 && save.Kind != mir.Absent:
		l.emit(saveAndKeep[running], save, cond)
	case running >= 0 && branch.Extra == mir.SoleReader && l.nodes[n.succs[1-running]].saved && l.compareIntoExec(cond, running):
	case running >= 0:
		l.emit(keep[running], l.f.Exec(), l.f.Exec(), cond)
	case save.Kind != mir.Absent:
		l.emit(mir.MaskMove, save, l.f.Exec())
	}
}

// park adds the lanes that op computes to those waiting at block b.
func (l *Linearizer) park(from *node, b int32, op mir.MaskOp, src ...mir.Operand) {
	if l.nodes[b].saved {
		return
	}
	mask := l.maskOf(b)
	if !l.has(from.waiting, b) {
		l.emit(op, mask, src...)
		return
	}
	lanes := src[0]
	if op != mir.MaskMove {
		lanes = l.f.NewTuple(mir.SGPR, int(mask.N))
		l.emit(op, lanes, src...)
	}
	l.emit(mir.MaskOr, mask, mask, lanes)
}

// clearMasks empties the masks that block next counts on, its own too if
// asked, and that only other paths to it have set.
func (l *Linearizer) clearMasks(next int32, valid set, own bool) {
	n := &l.nodes[next]
	if own && n.merges() {
		l.emit(mir.MaskMove, l.maskOf(next), mir.Imm(0))
	}
	l.eachOnlyIn(n.waiting, valid, func(b int32) {
		if !l.nodes[b].saved {
			l.emit(mir.MaskMove, l.maskOf(b), mir.Imm(0))
		}
	})
}

func (l *Linearizer) maskOf(b int32) mir.Operand {
	n := &l.nodes[b]
	if n.mask.Kind == mir.Absent {
		n.mask = l.f.NewTuple(mir.SGPR, l.f.Target.MaskRegs())
		for i := range int(n.mask.N) {
			l.f.Regs[l.f.RegOf(n.mask, i)].Mutable = !n.saved
		}
	}
	return n.mask
}

func (l *Linearizer) current() *mir.Block { return &l.out[len(l.out)-1] }

func (l *Linearizer) emit(op mir.MaskOp, dst mir.Operand, src ...mir.Operand) {
	in := mir.Inst{Op: l.f.ForMask(op), Dst: [2]mir.Operand{dst}}
	copy(in.Src[:], src)
	l.code = append(dense.Roomy(l.code), in)
}

func (l *Linearizer) end(last mir.Inst, succs ...int32) {
	l.code = append(dense.Roomy(l.code), last)
	l.ends, l.edges = append(l.ends, int32(len(l.code))), append(l.edges, succs...)
	l.current().Succs = slices.Clip(l.edges[len(l.edges)-len(succs):])
}

// link numbers the edges and loops of the output, and puts it in place.
func (l *Linearizer) link() {
	for i := range l.out {
		block := &l.out[i]
		if block.Loop >= 0 {
			block.Loop = l.nodes[block.Loop].first
		}
		for j, to := range block.Succs {
			s := int32(i + 1)
			if to != toBody {
				s = l.nodes[to].first
			}
			block.Succs[j] = s
			l.out[s].Preds = append(l.out[s].Preds, int32(i))
		}
	}
	l.f.Blocks = l.out
	l.f.SetCode(l.code, l.ends)
	l.out, l.code = nil, nil
}
