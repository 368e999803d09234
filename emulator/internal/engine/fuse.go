package engine

import (
	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A superinstruction is a run of arithmetic instructions that are dispatched, counted
// and checked for missing waits as one. None of them can fault or wait, and only the
// last may write the exec mask. Each costs a copy of its template, and no op.
type superinstruction struct {
	mode    uint32 // the MODE register that it is for
	length  uint16
	counts  [otherUnit + 1]uint16 // by unit
	words   uint32                // of touches, that are not zero
	leads   bool                  // a vector instruction comes before the first scalar one
	steps   simd.Program
	scalars []scalarStep
	next    *op
	pc      uint64 // of the first instruction
	last    uint64
	other   *superinstruction // for another mode
	touches [len(scoreboard{}.busy)]uint64
}

// maxFused bounds the instructions that run singly before the step limit.
const maxFused = 512

// A scalarStep is a scalar instruction on integers.
type scalarStep struct {
	*pass
	inputs [3]scalarInput
	dst    isa.Reg
	then   uint32 // where the vector steps after it start, plus one; or zero
}

// A scalarInput is a constant ORed with two registers, any of which may be zero.
type scalarInput struct {
	constant  uint64
	low, high uint8
	scc       bool
	number    alu.Number
}

func (s *scalarInput) value(w *wave) int64 {
	return s.number.Extend(s.constant | uint64(w.s[s.low%128]) | uint64(w.s[s.high%128])<<32)
}

func (s *scalarStep) run(w *wave) {
	a, b, c := s.inputs[0].value(w), s.inputs[1].value(w), s.inputs[2].value(w)
	if s.inputs[2].scc {
		c = bit(w.scc)
	}
	var r int64
	if s.ints != nil {
		r = s.ints(s.T, a, b, c)
	}
	if s.flag != nil {
		w.scc = s.flag(s.D, a, b, c, r)
	}
	if s.Exec != alu.KeepsExec {
		r = w.replaceExec(s.pass, r)
	}
	w.setScalar(s.dst, s.pass.dst.width == 64, uint64(r))
}

// runFused runs the superinstruction that starts at head, unless that has to go one
// instruction at a time: to find a missing wait, say, or to stop after exactly so many.
func (w *wave) runFused(head *op, most uint64) bool {
	s := head.fused
	if s == nil || s.mode != w.mode.Register {
		if s = w.fusedFor(head); s == nil {
			return false
		}
	}
	var blocked uint64
	for i := range simd.Each(uint64(s.words)) {
		blocked |= w.loads.busy[i%uint(len(s.touches))] & s.touches[i%uint(len(s.touches))]
	}
	if blocked != 0 || uint64(s.length) >= most {
		return false
	}
	k := w.worker
	k.steps += uint64(s.length)
	for u, n := range s.counts {
		k.executed[u] += uint64(n)
	}
	w.next = s.next
	if s.run(w); w.checks != nil && w.checks.twin != nil {
		w.runFusedOnTwin(s)
	}
	return true
}

func (s *superinstruction) run(w *wave) {
	exec := w.exec()
	if s.leads {
		s.runSteps(w, s.steps, exec)
	}
	for i := range s.scalars {
		step := &s.scalars[i]
		if step.run(w); step.then != 0 {
			s.runSteps(w, s.steps[step.then-1:], exec)
		}
	}
}

func (s *superinstruction) runSteps(w *wave, steps simd.Program, exec uint64) {
	for {
		var declined uint32
		if declined, steps = steps.Run(w.file, w.s[:], exec); steps == nil {
			return
		}
		o := w.single(w.at(s.pc + uint64(declined)))
		o.byLane(w, o)
	}
}

// fusedFor returns head's superinstruction for the wave's mode. If head cannot start one, it becomes an ordinary op.
func (w *wave) fusedFor(head *op) *superinstruction {
	s := head.fused
	for s != nil && s.mode != w.mode.Register {
		s = s.other
	}
	if s == nil {
		if s = w.fuse(head); s == nil {
			w.prepare(head)
			return nil
		}
		s.other, head.fused = head.fused, s
	}
	return s
}

// fuse decodes from head on, as far as instructions can join it.
func (w *wave) fuse(head *op) *superinstruction {
	f := w.startFusing(head.pc)
	if !f.add(&head.Inst, head.pc) {
		return nil
	}
	var o *op // serves for one instruction after another, and stays with the first that is left out
	for pc := head.end; f.next == nil; pc = o.end {
		place := w.placeOf(pc)
		if f.writesExec || f.length == maxFused || *place != nil {
			f.next = w.at(pc)
			break
		}
		if o == nil {
			o = w.opSlab.one()
		}
		if err := w.decode(o, pc); err != nil || !traitsOf(o.Op).fusible {
			f.next = w.install(place, o, err)
		} else if !f.add(&o.Inst, pc) {
			*place, f.next = o, w.prepare(o)
		}
	}
	return f.finish()
}

// A fuser builds a superinstruction.
type fuser struct {
	superinstruction
	w          *wave
	bindings   simd.Bindings
	open       bool // the steps lack their end
	writesExec bool
}

func (w *wave) startFusing(pc uint64) *fuser {
	f := &w.bench.fuser
	f.superinstruction = superinstruction{mode: w.mode.Register, pc: pc, steps: f.steps[:0], scalars: f.scalars[:0]}
	f.w, f.open, f.writesExec = w, false, false
	f.bindings.Scalar(slotOf(isa.VCC), isa.VCC)
	f.bindings.Scalar(slotOf(isa.Exec), isa.Exec)
	return f
}

func (f *fuser) finish() *superinstruction {
	f.endSteps()
	for i, word := range f.touches {
		f.words |= uint32(bit(word != 0)) << i
	}
	s := f.w.fusedSlab.one()
	*s = f.superinstruction
	s.steps, s.scalars = f.w.stepSlab.copyOf(f.steps), f.w.scalarSlab.copyOf(f.scalars)
	return s
}

func (f *fuser) endSteps() {
	if f.open {
		f.steps, f.open = f.steps.End(), false
	}
}

// add reports whether the instruction can join, and then appends it.
func (f *fuser) add(in *isa.Inst, pc uint64) bool {
	unit := traitsOf(in.Op).unit
	if unit == scalarUnit || unit == vectorUnit {
		t := f.bind(in)
		if t == nil || in.DPP.Kind != isa.NoDPP {
			return false
		}
		f.bindings.Constant(simd.TagSlot, uint32(pc-f.pc))
		f.append(t, in)
	}
	f.counts[unit]++
	f.length, f.last = f.length+1, pc
	return true
}

func (f *fuser) append(t *template, in *isa.Inst) {
	f.writesExec = t.writesExec || in.Dst[0].Reg|1 == isa.ExecHi || in.Dst[1].Reg|1 == isa.ExecHi
	if t.readsVCC {
		f.touch(isa.VCC, f.w.waveSize/32)
	}
	if t.scalar != nil {
		f.endSteps()
		f.scalars = append(f.scalars, scalarStep{pass: t.scalar})
		f.scalars[len(f.scalars)-1].bind(in)
		return
	}
	if n := len(f.scalars); n == 0 {
		f.leads = true
	} else if !f.open {
		f.scalars[n-1].then = uint32(len(f.steps)) + 1
	}
	f.steps, f.open = f.steps.Append(t.steps, &f.bindings), true
}

func (f *fuser) touch(r isa.Reg, n int) {
	last := r + isa.Reg(n-1) // n is 1 or 2
	f.touches[int(r/64)%len(f.touches)] |= 1 << (r % 64)
	f.touches[int(last/64)%len(f.touches)] |= 1 << (last % 64)
}

// runVectorized runs one vector instruction that is no part of a superinstruction.
func (w *wave) runVectorized(o *op) {
	if o.fused == nil || o.fused.mode != w.mode.Register {
		f, in := w.startFusing(o.pc), w.original(o)
		if t := f.bind(&in); t != nil {
			if slot := slotOf(marker(len(in.Dst) + o.movedSource())); o.DPP.Kind != isa.NoDPP {
				f.bindings.Vector(slot, movedSource)
				f.bindings.Vector(slot+1, movedSource+1)
			}
			f.append(t, &in)
		}
		o.fused = f.finish()
	}
	if o.fused.leads {
		exec := w.exec()
		if o.DPP.Kind != isa.NoDPP {
			_, exec = w.applyDPP(o, exec)
		}
		if _, declined := o.fused.steps.Run(w.file, w.s[:], exec); declined == nil {
			return
		}
	}
	o.byLane(w, o)
}
