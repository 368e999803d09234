package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A wholeWave selects llvm.amdgcn.strict.wwm, whose operand is computed with
// every lane on. llvm.amdgcn.set.inactive says what the lanes that were off start with.
//
// The allocator lets lanes that are off keep other values in a VGPR, so this code
// cannot use its registers. The operand's backward slice is selected a second
// time, into VGPRs that the allocator sets aside:
//
//	%a = set.inactive(%x, 0)         v_mov_b32 v4, %x
//	%b = update.dpp(0, %a, ...)      s_or_saveexec_b64 %saved, -1
//	%c = add %a, %b                  v_cndmask_b32 v5, 0, v4, %saved
//	%r = strict.wwm(%c)              ... v_add_u32 v4, v5, v6
//	                                 s_mov_b64 exec, %saved
//	                                 v_mov_b32 %r, v4
type wholeWave struct {
	*Selector
	inSlice map[ir.Value]bool // of the values visited
	slice   []ir.Value        // operands first
	// crossesLanes is set if a lane can see another's value. If none can, the lanes that are off do not matter.
	crossesLanes bool
	// lacksLanes is set if the slice reads a value that the lanes that are off do not have.
	lacksLanes bool

	homes map[mir.Reg]isa.Reg
	first isa.Reg // of the VGPRs set aside
	taken uint64  // a bit for each
	used  int
}

func (s *Selector) setInactive(v ir.Value, _ *ir.Inst) { s.set(v, s.word(s.f.Arg(v, 0))) }

func (s *Selector) wholeWave(v ir.Value, _ *ir.Inst) {
	x := s.f.Arg(v, 0)
	w := wholeWave{Selector: s, inSlice: map[ir.Value]bool{}, homes: map[mir.Reg]isa.Reg{}, first: isa.V0 + 4}
	if s.m.Frame.HasCalls || !s.f.IsKernel() {
		w.first = isa.V0 + 32 // past the arguments
	}
	switch w.visit(x); {
	case !w.crossesLanes:
		s.set(v, s.word(x))
	case w.lacksLanes:
		s.failf("in whole-wave mode, each value that differs by lane must come from an llvm.amdgcn.set.inactive of the same block")
	default:
		s.set(v, w.run(x))
	}
}

// visit reports whether v must be computed again.
func (w *wholeWave) visit(v ir.Value) bool {
	again, seen := w.inSlice[v]
	if seen || w.f.IsConstant(v) {
		return again
	}
	in, args := w.f.Inst(v), w.f.Args(v)
	id := in.Intrinsic()
	_, isInput := intrinsic.Input(id)
	isComputed := in.Op.IsPure() && in.Op != ir.OpPhi && in.Op != ir.OpParam ||
		id != ir.NotIntrinsic && !id.Is(ir.Effect|ir.Reads) && !isInput && id != ir.AMDStrictWwm && id != ir.AMDSetInactive
	switch {
	case id == ir.AMDSetInactive && in.Block == w.block:
		w.visit(args[1])
		again = true
	case isComputed:
		again = w.Facts.Divergent(v) || id.Is(ir.Convergent)
		for _, arg := range args {
			again = w.visit(arg) || again
		}
		w.crossesLanes = w.crossesLanes || id.Is(ir.Convergent)
	default:
		w.lacksLanes = w.lacksLanes || w.Facts.Divergent(v)
	}
	if w.inSlice[v] = again; again {
		w.slice = append(w.slice, v)
	}
	return again
}

// run returns the word of x, which ends the slice.
func (w *wholeWave) run(x ir.Value) word {
	active := map[ir.Value]word{}
	for _, v := range w.slice {
		if w.f.Inst(v).Intrinsic() == ir.AMDSetInactive {
			active[v] = mir.Use(w.copyTo(mir.VGPR, w.word(w.f.Arg(v, 0))))
		}
	}
	saved := w.m.NewTuple(mir.SGPR, w.t.MaskRegs())
	code, result := w.reselect(active, saved, x)
	if w.err != nil {
		return zero
	}
	inOrder := func(op isa.Op, dst, src mir.Operand) {
		w.emit(mir.Barrier, none)
		w.emit(op, dst, src)
	}
	for _, v := range w.slice {
		if o, ok := active[v]; ok {
			inOrder(isa.V_MOV_B32, w.allocate(o), o)
		}
	}
	code = w.broadcastOutsiders(code)
	inOrder(w.m.ForMask(mir.SaveExecOr), saved, w.allLanes())
	w.emitInReserved(code, result)
	inOrder(w.m.ForMask(mir.MaskMove), w.m.Exec(), saved)
	if w.isVector(result) {
		home := w.gather(result)
		result = w.m.NewTuple(mir.VGPR, 1)
		inOrder(isa.V_MOV_B32, result, home)
	}
	// The allocator keeps out of the registers that any instruction reads by name.
	w.emit(mir.Asm, none).Extra = w.m.AddGroup(mir.Group{Src: []mir.Operand{mir.Fixed(w.first, max(w.used, 1))}})
	w.m.Frame.WholeWave = mir.Fixed(w.first, max(w.used, int(w.m.Frame.WholeWave.N)))
	w.copies.forget(len(w.code))
	return result
}

// reselect returns code for the slice with its operands placed, and leaves the values their first words.
func (w *wholeWave) reselect(active map[ir.Value]word, saved mir.Operand, x ir.Value) (code []mir.Inst, result word) {
	start, before := len(w.code), make([]valueInfo, len(w.slice))
	w.copies.forget(start)
	for i, v := range w.slice {
		if before[i] = w.values[v]; active[v] != none {
			w.set(v, w.op(isa.V_CNDMASK_B32, w.word(w.f.Arg(v, 1)), active[v], saved))
		} else {
			w.selectInst(v, w.f.Inst(v))
		}
	}
	if w.err != nil {
		return nil, none
	}
	result = w.word(x)
	for i, v := range w.slice {
		w.values[v] = before[i]
	}
	for _, in := range w.takeCode(start) {
		w.placer.place(&in)
	}
	return w.takeCode(start), result
}

func (w *wholeWave) takeCode(start int) []mir.Inst {
	code := slices.Clone(w.code[start:])
	w.code = w.code[:start]
	clear(w.copies.entries[:])
	return code
}

// eachVGPR visits the virtual VGPRs among the operands.
func (w *wholeWave) eachVGPR(operands []mir.Operand, visit func(r mir.Reg)) {
	for _, o := range operands {
		for i := 0; i < int(o.N) && o.IsVirtual() && w.isVector(o); i++ {
			if r := w.m.RegOf(o, i); r != mir.NoReg {
				visit(r)
			}
		}
	}
}

// broadcastOutsiders gives every lane the uniform values that code reads from VGPRs that it does not define.
func (w *wholeWave) broadcastOutsiders(code []mir.Inst) []mir.Inst {
	var moves []mir.Inst
	defined := map[mir.Reg]bool{}
	for i := range code {
		w.eachVGPR(code[i].Src[:], func(r mir.Reg) {
			if _, isActive := w.homes[r]; !defined[r] && !isActive {
				scalar := w.op(isa.V_READFIRSTLANE_B32, mir.Use(r))
				moves, defined[r] = append(moves, mir.Inst{Op: isa.V_MOV_B32, Dst: [2]mir.Operand{mir.Use(r)}, Src: mir.Sources{scalar}}), true
			}
		})
		w.eachVGPR(code[i].Dst[:], func(r mir.Reg) { defined[r] = true })
	}
	return append(moves, code...)
}

// emitInReserved allocates by linear scan.
func (w *wholeWave) emitInReserved(code []mir.Inst, result word) {
	lastUse := map[mir.Reg]int{}
	for i := range code {
		w.eachVGPR(slices.Concat(code[i].Dst[:], code[i].Src[:]), func(r mir.Reg) { lastUse[r] = i })
	}
	w.eachVGPR([]word{result}, func(r mir.Reg) { lastUse[r] = len(code) })
	for i, in := range code {
		for j, o := range in.Src {
			if w.isVector(o) {
				in.Src[j] = w.gather(o)
			}
		}
		for j, o := range in.Dst {
			if w.isVector(o) {
				in.Dst[j] = w.allocate(o)
			}
		}
		w.emitUntied(in)
		w.taken = 0
		for r, home := range w.homes {
			if lastUse[r] > i {
				w.taken |= 1 << (home - w.first)
			}
		}
	}
}

// emitUntied does with moves what the allocator would for tied operands and copies.
func (w *wholeWave) emitUntied(in mir.Inst) {
	switch {
	case in.Op == mir.Undef && w.isVector(in.Dst[0]):
		return
	case in.Op == mir.Copy && w.isVector(in.Dst[0]):
		in.Op = isa.V_MOV_B32
	case in.IsPseudo():
	case in.Op.Info().NumSrc <= mir.Hidden && w.isVector(in.Src[mir.Hidden]):
		w.move(in.Dst[0], in.Src[mir.Hidden])
		if in.Src[mir.Hidden] = none; in.Op.Is(isa.WritesSrc) {
			w.move(in.Dst[1], in.Src[0])
			in.Src[0], in.Dst[1] = in.Dst[1], none
		}
	}
	w.emit(mir.Barrier, none)
	w.code = append(w.code, in)
}

func (w *wholeWave) move(to, from mir.Operand) {
	for i := range int(to.N) {
		w.emit(mir.Barrier, none)
		w.emit(isa.V_MOV_B32, w.m.Part(to, i, 1), w.m.Part(from, i, 1))
	}
}

// gather returns where the words of o are, side by side.
func (w *wholeWave) gather(o mir.Operand) mir.Operand {
	home := func(i int) mir.Operand { return mir.Fixed(w.homes[w.m.RegOf(o, i)], 1) }
	if o.N == 1 {
		return home(0)
	}
	tuple := w.take(int(o.N))
	for i := range int(o.N) {
		w.move(w.m.Part(tuple, i, 1), home(i))
	}
	return tuple
}

func (w *wholeWave) allocate(o mir.Operand) mir.Operand {
	tuple := w.take(int(o.N))
	for i := range int(o.N) {
		w.homes[w.m.RegOf(o, i)] = tuple.At + isa.Reg(i)
	}
	return tuple
}

// take returns n free registers, from an even one on if there are several.
func (w *wholeWave) take(n int) mir.Operand {
	limit := min(64, w.m.MaxVGPRs/2)
	for at := 0; at+n <= limit; at += min(n, 2) {
		if run := ir.Mask(n) << at; w.taken&run == 0 {
			w.taken, w.used = w.taken|run, max(w.used, at+n)
			return mir.Fixed(w.first+isa.Reg(at), n)
		}
	}
	w.failf("whole-wave mode needs more than the %d VGPRs that can be set aside for it", limit)
	return mir.Fixed(w.first, n)
}
