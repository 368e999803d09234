package engine

import (
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A superinstruction is a run of arithmetic instructions that are dispatched, counted
// and checked for missing waits as one. None of them can fault or wait, and only the
// last may write the exec mask. An s_waitcnt may come first. Each costs a copy of its template, and no op.
type superinstruction struct {
	mode    uint32 // the MODE register that it is for
	length  uint16
	counts  [otherUnit + 1]uint16 // by unit
	waits   waitCounts
	words   uint32       // of scoreboard.busy, in which it has registers
	touches []uint64     // those registers, for each of these words
	steps   simd.Program // empty if it has only hints
	next    *op
	pc      uint64 // of the first instruction
	last    uint64
	other   *superinstruction // for another mode
}

// maxFused bounds the instructions that run singly before the step limit.
const maxFused = 512

// runFused runs the superinstruction that starts at head, unless that has to go one
// instruction at a time: to find a missing wait, say, or to stop after exactly so many.
func (w *wave) runFused(head *op, most uint64) bool {
	s := head.fused
	if s == nil || s.mode != w.mode.Register {
		if s = w.fusedFor(head); s == nil {
			return false
		}
	}
	if uint64(s.length) >= most {
		return false
	}
	if w.loads.filled != 0 {
		if s.waits != noWaits {
			w.waitFor(s.waits) // doing so again would change nothing
		}
		if s.isBlocked(&w.loads) {
			return false
		}
	}
	k := w.worker
	k.steps += uint64(s.length)
	k.executed[scalarUnit] += uint64(s.counts[scalarUnit])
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
	words := s.words
	for _, registers := range s.touches {
		if b.busy[bits.TrailingZeros32(words)%len(b.busy)]&registers != 0 {
			return true
		}
		words &= words - 1
	}
	return false
}

func (s *superinstruction) run(w *wave) {
	for steps := s.steps; len(steps) > 0; {
		at := steps.Run(&w.file[0], &w.Scalars, w.exec())
		if at < 0 {
			return
		}
		var offset uint32
		offset, steps = steps.Skip(at)
		o := w.single(w.at(s.pc + uint64(offset)))
		o.byLane(w, o)
	}
}

// under returns the one of s and its others that is for a mode, or nil.
func (s *superinstruction) under(mode uint32) *superinstruction {
	for s != nil && s.mode != mode {
		s = s.other
	}
	return s
}

// fusedFor returns head's superinstruction for the wave's mode. If head cannot start one, it becomes an ordinary op.
func (w *wave) fusedFor(head *op) *superinstruction {
	s := head.fused.under(w.mode.Register)
	if s == nil {
		if s = w.fuse(head); s == nil {
			w.prepare(head)
			return nil
		}
		s.other, head.fused = head.fused, s
	}
	return s
}

// fuse goes from head on, as far as instructions can join it.
func (w *wave) fuse(head *op) *superinstruction {
	f, pc := w.startFusing(head.pc), head.pc
	if head.Op == isa.S_WAITCNT {
		f.waits, pc = w.waitCountsOf(&head.Inst), head.end
		f.count(head.unit, head.pc)
	}
	for !f.writesExec && f.length < maxFused && (pc == head.pc || *w.placeOf(pc, head.banks) == nil) {
		size := f.addAt(pc, head.banks)
		if size == 0 {
			break
		}
		pc += uint64(size)
	}
	s := f.finish()
	if s.length == 0 {
		return nil
	}
	s.next = w.program.at(pc, head.banks)
	return s
}

// A fuser builds a superinstruction.
type fuser struct {
	superinstruction
	w          *wave
	bindings   simd.Bindings
	registers  [len(scoreboard{}.busy)]uint64 // zero between superinstructions
	writesExec bool
	// These serve an instruction that has no pattern.
	decoded op
	exact   pattern
}

func (w *wave) startFusing(pc uint64) *fuser {
	f := &w.bench.fuser
	f.superinstruction = superinstruction{mode: w.mode.Register, waits: noWaits, pc: pc, steps: f.steps[:0]}
	f.w, f.writesExec = w, false
	f.bindings.Scalar(slotOf(isa.VCC), isa.VCC)
	f.bindings.Scalar(slotOf(isa.Exec), isa.Exec)
	f.bindings.Scalar(slotOf(isa.Exec)+1, isa.ExecHi)
	return f
}

func (f *fuser) finish() *superinstruction {
	s := &f.w.fusedSlab.take(1)[0]
	*s = f.superinstruction
	if s.steps = nil; len(f.steps) > 0 {
		f.steps = f.steps.End()
		s.steps = f.w.stepSlab.copyOf(f.steps...)
	}
	for i, registers := range f.registers[:(int(isa.V0)+f.w.vgprs+f.w.agprs+63)/64] {
		s.words |= uint32(bit(registers != 0)) << (i % 32)
	}
	s.touches = f.w.wordSlab.take(bits.OnesCount32(s.words))[:0]
	for i := range simd.Each(uint64(s.words)) {
		s.touches, f.registers[i] = append(s.touches, f.registers[i]), 0
	}
	return s
}

// addAt appends the instruction at pc and returns its size, or 0 if it cannot join.
func (f *fuser) addAt(pc uint64, banks uint8) int {
	p := f.w.program
	known, words, size := p.decoder.Find(p.arch, p.textAt(pc))
	if known != nil && !known.joins {
		return 0
	}
	if known == nil || banks != 0 {
		if p.decode(&f.decoded, pc, banks) != nil {
			return 0
		}
		f.exact = pattern{}
		known, size = &f.exact, int(f.decoded.end-pc)
		if known.describe(&f.decoded.Inst, nil); !known.joins {
			return 0
		}
	}
	if known.unit <= vectorUnit {
		t := known.template.Load()
		if t == nil || t.mode != f.mode {
			if known != &f.exact {
				_ = p.decode(&f.decoded, pc, banks) // it is valid
			}
			t = known.remember(f.w.templateOf(&f.decoded.Inst, known.kinds))
		}
		if !f.bind(known, words, t) {
			return 0
		}
		f.bindings.Constant(simd.TagSlot, uint32(pc-f.pc))
		f.steps = f.steps.Append(t.steps, &f.bindings)
	}
	f.count(known.unit, pc)
	return size
}

func (f *fuser) count(u unit, pc uint64) {
	f.counts[u]++
	f.length, f.last = f.length+1, pc
}

// bind sets the bindings to an instruction's operands, if it has steps and the wave has those registers.
func (f *fuser) bind(known *pattern, words isa.Words, t *template) bool {
	if t.steps == nil || simd.Host == simd.Portable {
		return false
	}
	b, p := &f.bindings, f.w.program
	for i := range known.operands[:known.numOperands] {
		o := &known.operands[i]
		v := o.base + o.hole.Value(words)
		if o.file == constants {
			b.Constant(o.slot, v)
			b.Constant(o.slot+1, o.high)
			continue
		}
		r, n := isa.Reg(v), isa.Reg(o.n)
		if r+n > p.fileEnds[o.file] {
			return false
		}
		if r = p.renumber(r); o.file >= vgprFile {
			b.Vector(o.slot, fileIndex(r))
			b.Vector(o.slot+1, fileIndex(r)+1)
		} else {
			b.Scalar(o.slot, r)
			b.Scalar(o.slot+1, choose(n > 1, r+1, isa.Null))
		}
		f.touch(r, n)
	}
	if t.readsVCC {
		f.touch(isa.VCC, isa.Reg(p.waveSize/32))
	}
	f.writesExec = t.writesExec || known.writesExec
	return true
}

// touch adds one register or two.
func (f *fuser) touch(r, n isa.Reg) {
	const words = uint(len(f.registers))
	f.registers[uint(r/64)%words] |= uint64(2*n-1) << (r % 64)
	if r%64+n > 64 {
		f.registers[uint(r/64+1)%words] |= 1
	}
}

// runVectorized runs one vector instruction that is no part of a superinstruction.
func (w *wave) runVectorized(o *op) {
	s := o.fused.under(w.mode.Register)
	if s == nil {
		s = w.fuseAlone(o)
		s.other, o.fused = o.fused, s
	}
	if len(s.steps) > 0 {
		exec := w.exec()
		if o.DPP.Kind != isa.NoDPP {
			_, exec = w.applyDPP(o, exec)
		}
		if s.steps.Run(&w.file[0], &w.Scalars, exec) < 0 {
			return
		}
	}
	o.byLane(w, o)
}

// fuseAlone returns a prepared op's steps, if it has any. They read what DPP has moved from the file.
func (w *wave) fuseAlone(o *op) *superinstruction {
	f, in := w.startFusing(o.pc), w.original(o)
	var known pattern
	if known.describe(&in, nil); !known.fits {
		return f.finish()
	}
	if t := w.templateOf(&in, known.kinds); f.bind(&known, isa.Words{}, t) {
		if slot := slotOf(marker(len(in.Dst) + o.movedSource())); o.DPP.Kind != isa.NoDPP {
			f.bindings.Vector(slot, movedSource)
			f.bindings.Vector(slot+1, movedSource+1)
		}
		f.steps = f.steps.Append(t.steps, &f.bindings)
	}
	return f.finish()
}
