package engine

import (
	"math/bits"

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

// A scalarStep is a scalar instruction on integers. A third input is SCC.
type scalarStep struct {
	*pass
	a, b scalarInput
	dst  isa.Reg
	then uint32 // where the vector steps after it start, plus one; or zero
}

// A scalarInput is a constant ORed with two registers, any of which may be zero.
type scalarInput struct {
	constant  uint64
	sign      uint32 // the bit to extend
	low, high uint8
}

func (s *scalarInput) value(w *wave) int64 {
	return int64(s.constant|uint64(w.s[s.low%128]^s.sign)|uint64(w.s[s.high%128])<<32) - int64(s.sign)
}

func (s *scalarStep) run(w *wave) {
	p := s.pass
	a, b, c := s.a.value(w), s.b.value(w), bit(w.scc)&bit(len(p.src) > 2)
	var r int64
	if p.ints != nil {
		r = p.ints(p.T, a, b, c)
	}
	if p.flag != nil {
		w.scc = p.flag(p.D, a, b, c, r)
	}
	if p.Exec != alu.KeepsExec {
		r = w.replaceExec(p, r)
	}
	w.setScalar(s.dst, p.dst.width == 64, uint64(r))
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
	if uint64(s.length) >= most || w.loads.filled != 0 && s.isBlocked(&w.loads) {
		return false
	}
	k := w.worker
	k.steps += uint64(s.length)
	k.executed[scalarUnit] += uint64(len(s.scalars))
	k.executed[vectorUnit] += uint64(s.counts[vectorUnit])
	k.executed[hintUnit] += uint64(s.counts[hintUnit])
	k.executed[otherUnit] += uint64(s.counts[otherUnit])
	w.next = s.next
	if s.run(w); w.checks != nil && w.checks.twin != nil {
		w.runFusedOnTwin(s)
	}
	return true
}

func (s *superinstruction) isBlocked(b *scoreboard) bool {
	for words := s.words; words != 0; words &= words - 1 {
		if i := uint(bits.TrailingZeros32(words)) % uint(len(s.touches)); b.busy[i]&s.touches[i] != 0 {
			return true
		}
	}
	return false
}

func (s *superinstruction) run(w *wave) {
	if s.leads {
		s.runSteps(w, s.steps)
	}
	for i := range s.scalars {
		step := &s.scalars[i]
		if step.run(w); step.then != 0 {
			s.runSteps(w, s.steps[step.then-1:])
		}
	}
}

func (s *superinstruction) runSteps(w *wave, steps simd.Program) {
	for {
		at := steps.Run(&w.file[0], &w.s[0], w.exec())
		if at < 0 {
			return
		}
		var offset uint32
		offset, steps = steps.Skip(at)
		o := w.single(w.at(s.pc + uint64(offset)))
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
	if !f.add(&head.Inst, head.pc, head.unit) {
		return nil
	}
	var o *op // serves for one instruction after another, and stays with the first that is left out
	for pc := head.end; f.next == nil; pc = o.end {
		place := w.placeOf(pc, head.banks)
		if f.writesExec || f.length == maxFused || *place != nil {
			f.next = w.program.at(pc, head.banks)
			break
		}
		if o == nil {
			o = w.opSlab.one()
		}
		err := w.decode(o, pc, head.banks)
		if t := traitsOf(o.Op); err != nil || !o.mayFuse() {
			f.next = w.install(place, o, err)
		} else if !f.add(&o.Inst, pc, t.unit) {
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
	s := &f.w.fusedSlab.take(1)[0]
	*s = f.superinstruction
	s.steps, s.scalars = f.w.stepSlab.copyOf(f.steps...), f.w.scalarSlab.copyOf(f.scalars...)
	return s
}

func (f *fuser) endSteps() {
	if f.open {
		f.steps, f.open = f.steps.End(), false
	}
}

// add reports whether the instruction can join, and then appends it.
func (f *fuser) add(in *isa.Inst, pc uint64, unit unit) bool {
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
	f.touchOne(r)
	f.touchOne(r + isa.Reg(n-1)) // n is 1 or 2
}

func (f *fuser) touchOne(r isa.Reg) {
	f.touches[uint(r/64)%uint(len(f.touches))] |= 1 << (r % 64)
	f.words |= 1 << (r / 64 % 32)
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
		if o.fused.steps.Run(&w.file[0], &w.s[0], exec) < 0 {
			return
		}
	}
	o.byLane(w, o)
}
