package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// rewriter turns steps into instructions and splices them into the blocks.
type rewriter struct {
	*code
	*mover
	out           []mir.Inst
	pos           ir.Pos
	origins       origins // for the checker, if tracksOrigins
	tracksOrigins bool

	slots        int
	agprSlots    int           // the first VGPR slots are AGPRs
	slotBase     int           // the frame offset of the first one after them
	scratchBases []mir.Operand // one for each stretch that an offset reaches
	setUp        []mir.Inst    // defines them
	laneVGPRs    []isa.Reg     // hold the SGPR slots
	savedSGPRs   regSet
}

// spillObject is the Mem.Object of spill slots.
const spillObject = ^uint32(0)

func (rw *rewriter) rewrite() {
	slices.SortStableFunc(rw.steps, func(x, y step) int {
		if x.block != y.block {
			return cmp.Compare(x.block, y.block)
		}
		return cmp.Compare(2*x.index+int32(x.phase), 2*y.index+int32(y.phase))
	})
	steps, ends := rw.steps, rw.work[:0]
	rw.origins, rw.out = rw.origins[:0], dense.Emptied[mir.Inst](nil, rw.f.NumInsts()+len(steps)+len(rw.setUp))
	for b := range int32(len(rw.f.Blocks)) {
		n := 0
		for n < len(steps) && steps[n].block == b {
			n++
		}
		rw.rewriteBlock(b, steps[:n])
		steps, ends = steps[n:], append(ends, int32(len(rw.out)))
	}
	rw.f.SetCode(rw.out, ends)
	rw.out, rw.work = nil, ends[:0]
}

func (rw *rewriter) rewriteBlock(b int32, steps []step) {
	block, start := &rw.f.Blocks[b], len(rw.out)
	if len(block.Phis) > 0 {
		block.Phis = slices.DeleteFunc(block.Phis, func(p mir.Phi) bool { return rw.f.Regs[p.Dst].Bank == rw.bank })
	}
	var setUp []mir.Inst
	if b == 0 && rw.bank == mir.VGPR {
		setUp = rw.setUp
	}
	if rw.tracksOrigins {
		rw.origins = append(rw.origins, nil)
	}
	preamble := 0
	if b == 0 {
		preamble = rw.preamble(block.Insts)
	}
	for i := range block.Insts {
		in := &block.Insts[i]
		rw.pos = in.Pos
		if i == preamble {
			rw.out = append(rw.out, setUp...)
		}
		if i >= preamble {
			for len(steps) > 0 && int(steps[0].index) <= i {
				steps = steps[rw.lower(steps):]
			}
		}
		if rw.tracksOrigins {
			rw.origins[b] = append(rw.origins[b], origin{index: len(rw.out) - start, kept: in.Op != dropped})
		}
		if in.Op != dropped {
			rw.out = append(rw.out, *in)
		}
	}
}

// preamble returns how many instructions must come before any that is added:
// those up to the last scalar Input.
func (rw *rewriter) preamble(entry []mir.Inst) (n int) {
	for i := 0; entry[i].Op == mir.Input || entry[i].Op == dropped; i++ {
		if entry[i].Op == mir.Input {
			n = i + 1
		}
	}
	return n
}

func (rw *rewriter) emit(op isa.Op, dst mir.Operand, src ...mir.Operand) *mir.Inst {
	rw.out = append(rw.out, mir.Inst{Op: op, Dst: [2]mir.Operand{dst}, Pos: rw.pos})
	in := &rw.out[len(rw.out)-1]
	copy(in.Src[:], src)
	return in
}

func (rw *rewriter) isNeeded(s *step) bool {
	return s.kind != defineConstant || rw.values[s.value].is(isRead)
}

// lower emits the first steps, and returns how many it took.
func (rw *rewriter) lower(steps []step) int {
	s := &steps[0]
	r := rw.physical(s.reg, 1)
	switch {
	case !rw.isNeeded(s):
	case s.kind == swap && rw.bank == mir.VGPR:
		rw.emit(isa.V_SWAP_B32, r, s.src)
	case s.kind == swap:
		spare := rw.physical(rw.spare, 1)
		rw.touched.put(rw.spare)
		rw.emit(isa.S_MOV_B32, spare, r)
		rw.emit(isa.S_MOV_B32, r, s.src)
		rw.emit(isa.S_MOV_B32, s.src, spare)
	case s.kind >= load && rw.bank == mir.VGPR:
		return rw.accessSlots(steps)
	case s.kind >= load:
		rw.accessLane(s.kind, s.reg, int(rw.values[s.value].bits))
	case len(steps) > 1 && rw.movePair(s, &steps[1]):
		return 2
	default:
		rw.emit(moveOp(rw.bank, 1), r, s.src)
	}
	return 1
}

// movePair emits two moves as one, if there is an instruction for that.
func (rw *rewriter) movePair(lo, hi *step) bool {
	op := moveOp(rw.bank, 2)
	if hi.kind > defineConstant || !rw.isNeeded(hi) || lo.position != hi.position || lo.reg^hi.reg != 1 || !rw.f.Target.Supports(op) {
		return false
	}
	if lo.reg > hi.reg {
		lo, hi = hi, lo
	}
	var src mir.Operand
	switch from := rw.sourceOf(lo); {
	case from != nowhere && from%2 == 0 && rw.sourceOf(hi) == from+1:
		src = rw.physical(from, 2)
	case lo.src.Kind == mir.Constant && hi.src.Kind == mir.Constant:
		bits := uint64(hi.src.Val)<<32 | uint64(lo.src.Val)
		if !isa.IsInline(bits, isa.B64) && bits>>31 != 0 {
			return false
		}
		src = rw.f.Imm64(bits)
	default:
		return false
	}
	rw.emit(op, rw.physical(lo.reg, 2), src)
	return true
}

// accessSlots loads or stores a VGPR's slot, and its neighbours' if they come next.
func (rw *rewriter) accessSlots(steps []step) int {
	first := &steps[0]
	slot, reach := rw.values[first.value].bits, rw.scratchReach()
	if int(slot) < rw.agprSlots {
		rw.put(agprAccess(first.kind, rw.physical(first.reg, 1), rw.f.Used.AGPRs+int(slot)))
		return 1
	}
	n := 1
	for n < min(len(steps), 4) && (first.reg%2 == 0 || !rw.alignsVGPRs()) {
		s := &steps[n]
		if s.kind != first.kind || s.position != first.position || s.reg != first.reg+reg(n) || rw.values[s.value].bits != slot+uint32(n) {
			break
		}
		n++
	}
	offset := rw.slotBase + 4*(int(slot)-rw.agprSlots)
	rw.accessScratch(first.kind, rw.physical(first.reg, uint8(n)), rw.scratchBases[offset/reach-rw.slotBase/reach], offset%reach)
	return n
}

var (
	scratchLoads  = [...]isa.Op{isa.SCRATCH_LOAD_B32, isa.SCRATCH_LOAD_B64, isa.SCRATCH_LOAD_B96, isa.SCRATCH_LOAD_B128}
	scratchStores = [...]isa.Op{isa.SCRATCH_STORE_B32, isa.SCRATCH_STORE_B64, isa.SCRATCH_STORE_B96, isa.SCRATCH_STORE_B128}
)

func (rw *rewriter) accessScratch(kind stepKind, data, base mir.Operand, offset int) {
	rw.put(scratchAccess(kind, data, base, offset))
}

func (rw *rewriter) put(in mir.Inst) {
	in.Pos = rw.pos
	rw.out = append(rw.out, in)
}

func agprAccess(kind stepKind, data mir.Operand, number int) mir.Inst {
	agpr := mir.Fixed(isa.A0+isa.Reg(number), 1)
	if kind == load {
		return mir.Inst{Op: isa.V_ACCVGPR_READ_B32, Dst: [2]mir.Operand{data}, Src: mir.Sources{agpr}}
	}
	return mir.Inst{Op: isa.V_ACCVGPR_WRITE_B32, Dst: [2]mir.Operand{agpr}, Src: mir.Sources{data}}
}

func scratchAccess(kind stepKind, data, base mir.Operand, offset int) mir.Inst {
	in := mir.Inst{Offset: int32(offset), Mem: mir.Mem{Spaces: mir.PrivateMemory, Object: spillObject}}
	if kind == load {
		in.Op, in.Dst[0], in.Src[1] = scratchLoads[data.N-1], data, base
	} else {
		in.Op, in.Src[1], in.Src[2] = scratchStores[data.N-1], data, base
	}
	return in
}

func (rw *rewriter) accessLane(kind stepKind, r reg, slot int) {
	waveSize := rw.f.Target.WaveSize()
	vgpr, lane := mir.Fixed(rw.laneVGPRs[slot/waveSize], 1), mir.Imm(uint32(slot%waveSize))
	if kind == load {
		rw.emit(isa.V_READLANE_B32, rw.physical(r, 1), vgpr, lane)
	} else {
		rw.emit(isa.V_WRITELANE_B32, vgpr, rw.physical(r, 1), lane)
	}
}
