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
	out     []mir.Inst
	pos     ir.Pos
	origins origins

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

func (a *Allocator) rewrite() {
	slices.SortStableFunc(a.steps, func(x, y step) int {
		if x.block != y.block {
			return cmp.Compare(x.block, y.block)
		}
		return cmp.Compare(2*x.index+int32(x.phase), 2*y.index+int32(y.phase))
	})
	a.origins = a.origins[:0]
	steps := a.steps
	for b := range int32(len(a.f.Blocks)) {
		n := 0
		for n < len(steps) && steps[n].block == b {
			n++
		}
		a.rewriteBlock(b, steps[:n])
		steps = steps[n:]
	}
}

func (a *Allocator) rewriteBlock(b int32, steps []step) {
	block := &a.f.Blocks[b]
	if len(block.Phis) > 0 {
		block.Phis = slices.DeleteFunc(block.Phis, func(p mir.Phi) bool { return a.f.Regs[p.Dst].Bank == a.bank })
	}
	var setUp []mir.Inst
	if b == 0 && a.bank == mir.VGPR {
		setUp = a.setUp
	}
	if a.Check {
		a.origins = append(a.origins, nil)
	} else if len(steps)+len(setUp) == 0 {
		block.Insts = slices.DeleteFunc(block.Insts, func(in mir.Inst) bool { return in.Op == dropped })
		return
	}
	preamble := 0
	if b == 0 {
		preamble = a.preamble(block.Insts)
	}
	a.out = dense.Emptied(a.out, len(block.Insts)+len(steps))
	for i := range block.Insts {
		in := &block.Insts[i]
		a.pos = in.Pos
		if i >= preamble {
			a.out, setUp = append(a.out, setUp...), nil
			for len(steps) > 0 && int(steps[0].index) <= i {
				steps = steps[a.lower(steps):]
			}
		}
		if a.Check {
			a.origins[b] = append(a.origins[b], origin{index: len(a.out), kept: in.Op != dropped})
		}
		if in.Op != dropped {
			a.out = append(a.out, *in)
		}
	}
	a.install(block)
}

// preamble returns how many instructions must come before any that is added:
// those up to the last scalar Input.
func (a *Allocator) preamble(entry []mir.Inst) (n int) {
	for i := 0; entry[i].Op == mir.Input || entry[i].Op == dropped; i++ {
		if entry[i].Op == mir.Input {
			n = i + 1
		}
	}
	return n
}

// install makes the output the block's code. Spare capacity is not the block's to use.
func (a *Allocator) install(block *mir.Block) {
	if len(a.out) > len(block.Insts) {
		block.Insts = slices.Clone(a.out)
	} else {
		block.Insts = append(block.Insts[:0], a.out...)
	}
}

func (a *Allocator) emit(op isa.Op, dst mir.Operand, src ...mir.Operand) *mir.Inst {
	a.out = append(a.out, mir.Inst{Op: op, Dst: [2]mir.Operand{dst}, Pos: a.pos})
	in := &a.out[len(a.out)-1]
	copy(in.Src[:], src)
	return in
}

func (a *Allocator) isNeeded(s *step) bool {
	return s.kind != defineConstant || a.values[s.value].is(isRead)
}

// lower emits the first steps, and returns how many it took.
func (a *Allocator) lower(steps []step) int {
	s := &steps[0]
	r := a.physical(s.reg, 1)
	switch {
	case !a.isNeeded(s):
	case s.kind == swap && a.bank == mir.VGPR:
		a.emit(isa.V_SWAP_B32, r, s.src)
	case s.kind == swap:
		spare := a.physical(a.spare, 1)
		a.touched.put(a.spare)
		a.emit(isa.S_MOV_B32, spare, r)
		a.emit(isa.S_MOV_B32, r, s.src)
		a.emit(isa.S_MOV_B32, s.src, spare)
	case s.kind >= load && a.bank == mir.VGPR:
		return a.accessSlots(steps)
	case s.kind >= load:
		a.accessLane(s.kind, s.reg, int(a.values[s.value].bits))
	case len(steps) > 1 && a.movePair(s, &steps[1]):
		return 2
	default:
		a.emit(moveOp(a.bank, 1), r, s.src)
	}
	return 1
}

// movePair emits two moves as one, if there is an instruction for that.
func (a *Allocator) movePair(lo, hi *step) bool {
	op := moveOp(a.bank, 2)
	if hi.kind > defineConstant || !a.isNeeded(hi) || lo.position != hi.position || lo.reg^hi.reg != 1 || !a.f.Target.Supports(op) {
		return false
	}
	if lo.reg > hi.reg {
		lo, hi = hi, lo
	}
	var src mir.Operand
	switch from := a.sourceOf(lo); {
	case from != nowhere && from%2 == 0 && a.sourceOf(hi) == from+1:
		src = a.physical(from, 2)
	case lo.src.Kind == mir.Constant && hi.src.Kind == mir.Constant:
		bits := uint64(hi.src.Val)<<32 | uint64(lo.src.Val)
		if !isa.IsInline(bits, isa.B64) && bits>>31 != 0 {
			return false
		}
		src = a.f.Imm64(bits)
	default:
		return false
	}
	a.emit(op, a.physical(lo.reg, 2), src)
	return true
}

// accessSlots loads or stores a VGPR's slot, and its neighbours' if they come next.
func (a *Allocator) accessSlots(steps []step) int {
	first := &steps[0]
	slot, reach := a.values[first.value].bits, a.scratchReach()
	if int(slot) < a.agprSlots {
		if r, agpr := a.physical(first.reg, 1), mir.Fixed(isa.A0+isa.Reg(a.f.Used.AGPRs+int(slot)), 1); first.kind == load {
			a.emit(isa.V_ACCVGPR_READ_B32, r, agpr)
		} else {
			a.emit(isa.V_ACCVGPR_WRITE_B32, agpr, r)
		}
		return 1
	}
	n := 1
	for n < min(len(steps), 4) && (first.reg%2 == 0 || !a.alignsVGPRs()) {
		s := &steps[n]
		if s.kind != first.kind || s.position != first.position || s.reg != first.reg+reg(n) || a.values[s.value].bits != slot+uint32(n) {
			break
		}
		n++
	}
	offset := a.slotBase + 4*(int(slot)-a.agprSlots)
	a.accessScratch(first.kind, a.physical(first.reg, uint8(n)), a.scratchBases[offset/reach-a.slotBase/reach], offset%reach)
	return n
}

var (
	scratchLoads  = [...]isa.Op{isa.SCRATCH_LOAD_B32, isa.SCRATCH_LOAD_B64, isa.SCRATCH_LOAD_B96, isa.SCRATCH_LOAD_B128}
	scratchStores = [...]isa.Op{isa.SCRATCH_STORE_B32, isa.SCRATCH_STORE_B64, isa.SCRATCH_STORE_B96, isa.SCRATCH_STORE_B128}
)

func (a *Allocator) accessScratch(kind stepKind, data, base mir.Operand, offset int) {
	var none mir.Operand
	var in *mir.Inst
	if kind == load {
		in = a.emit(scratchLoads[data.N-1], data, none, base)
	} else {
		in = a.emit(scratchStores[data.N-1], none, none, data, base)
	}
	in.Offset, in.Mem = int32(offset), mir.Mem{Spaces: mir.PrivateMemory, Object: spillObject}
}

func (a *Allocator) accessLane(kind stepKind, r reg, slot int) {
	waveSize := a.f.Target.WaveSize()
	vgpr, lane := mir.Fixed(a.laneVGPRs[slot/waveSize], 1), mir.Imm(uint32(slot%waveSize))
	if kind == load {
		a.emit(isa.V_READLANE_B32, a.physical(r, 1), vgpr, lane)
	} else {
		a.emit(isa.V_WRITELANE_B32, vgpr, a.physical(r, 1), lane)
	}
}
