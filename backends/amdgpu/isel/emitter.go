package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An emitter appends machine instructions to the function's code. It knows
// registers and banks, and nothing of the IR's values.
type emitter struct {
	Context
	f   *ir.Func
	m   *mir.Func
	t   *target.Target
	err error

	block ir.Block
	value ir.Value // being selected
	pos   ir.Pos

	code   []mir.Inst
	starts []int32   // of each block in code, and then its end
	regs   []mir.Reg // scratch space for tuples
	copies copyCache
}

func (e *emitter) failf(format string, args ...any) {
	if e.err == nil {
		e.err = e.f.Errorf(e.value, format, args...)
	}
}

func (e *emitter) unsupported() {
	in := e.f.Inst(e.value)
	if id := in.Intrinsic(); id != ir.NotIntrinsic {
		e.failf("llvm.%s is not supported in this form on %s, and @%s uses it", id.Name(), e.t.Name, e.f.Origin(e.value).Name)
		return
	}
	e.failf("this form of %s is not supported on %s", in.Op, e.t.Name)
}

// emit appends an instruction, and returns it until the next one.
func (e *emitter) emit(op isa.Op, dst mir.Operand, src ...mir.Operand) *mir.Inst {
	if op < isa.NumOps && !e.t.Supports(op) {
		e.unsupported()
	}
	e.code = append(dense.Roomy(e.code), mir.Inst{})
	in := e.last()
	in.Op, in.Pos, in.Dst[0] = op, e.pos, dst
	copy(in.Src[:], src)
	return in
}

func (e *emitter) last() *mir.Inst { return &e.code[len(e.code)-1] }

// op emits an instruction with new registers for its results, and returns the first.
func (e *emitter) op(op isa.Op, src ...mir.Operand) mir.Operand {
	in, info := e.emit(op, none, src...), op.Info()
	for i := range int(info.NumDst) {
		bank := mir.SGPR
		if info.Dst[i].Class&isa.MayVGPR != 0 {
			bank = mir.VGPR
		}
		in.Dst[i] = e.m.NewTuple(bank, info.Dst[i].Regs(e.t.Wave64))
	}
	for i := range int(info.NumSrc) {
		if in.Src[i] == none && info.Src[i].Class&isa.MayBeAbsent == 0 {
			in.Src[i] = zero // an undefined word
		}
		if o := &in.Src[i]; o.Kind == mir.Constant && o.Val+0x8000 > 0x17fff && info.Src[i].Type.Bits() == 16 {
			o.Val &= 0xffff // the rest is not read, and cannot be encoded
		}
	}
	return in.Dst[0]
}

// modify gives the last instruction its modifiers. The common ones are fields of its own.
func (e *emitter) modify(mods isa.Mods) {
	in := e.last()
	in.Neg, in.NegHi, in.Abs, in.OpSel, in.OpSelHi = mods.Neg, mods.NegHi, mods.Abs, mods.OpSel, mods.OpSelHi
	in.Clamp, in.Offset = mods.Clamp, mods.Offset
	if mods.Matrix != (isa.Matrix{}) {
		in.Extra = e.m.AddMods(isa.Mods{Matrix: mods.Matrix})
	}
}

// tied emits op, whose result starts out as old.
func (e *emitter) tied(op isa.Op, old word, src ...mir.Operand) word {
	start := e.inBank(mir.VGPR, old)
	result := e.op(op, src...)
	e.last().Src[mir.Hidden] = start
	return result
}

// inOrder emits op between scheduling barriers: it changes or reads state that
// the scheduler does not follow.
func (e *emitter) inOrder(op isa.Op, immediate int32, src mir.Operand) mir.Operand {
	e.emit(mir.Barrier, none)
	result := e.op(op, src)
	e.last().Offset = immediate
	e.emit(mir.Barrier, none)
	return result
}

func (e *emitter) onMasks(op mir.MaskOp, src ...mir.Operand) mir.Operand {
	return e.op(e.m.ForMask(op), src...)
}

func (e *emitter) allLanes() mir.Operand { return e.m.Imm64(ir.Mask(e.t.WaveSize())) }

func (e *emitter) numWords(t ir.Type) int {
	if t == ir.I1 {
		return e.t.MaskRegs()
	}
	return (e.f.Module.BitsOf(t) + 31) / 32
}

func (e *emitter) halves(o mir.Operand) pair { return pair{e.m.Part(o, 0, 1), e.m.Part(o, 1, 1)} }

func (e *emitter) isVector(o mir.Operand) bool {
	if o.N == 1 && o.IsVirtual() {
		return e.m.Regs[o.Val].Bank == mir.VGPR
	}
	return o.N > 0 && e.m.BankOf(o) == mir.VGPR
}

func (e *emitter) allScalar(words ...word) bool {
	for _, w := range words {
		if e.isVector(w) {
			return false
		}
	}
	return true
}

func (e *emitter) join(words ...word) mir.Operand {
	switch {
	case len(words) == 1:
		return defined(words[0])
	case len(words) == 2 && words[0].N == 0 && words[1].N == 0:
		return e.m.Imm64(uint64(words[1].Val)<<32 | uint64(words[0].Val))
	case e.allScalar(words...):
		return e.inBank(mir.SGPR, words...)
	}
	return e.inBank(mir.VGPR, words...)
}

// inBank returns words as a tuple of the bank. Only uniform ones may be asked
// for in SGPRs.
func (e *emitter) inBank(bank mir.Bank, words ...word) mir.Operand {
	// Copies are shared only among tuples that can lie in the same place.
	var tupleHash uint32
	if len(words) > 1 {
		for _, w := range words {
			tupleHash = tupleHash*0x9e3779b1 + w.Val + uint32(w.Kind)
		}
	}
	start := len(e.regs)
	for i, w := range words {
		r := mir.Reg(w.Val)
		switch {
		case w == none:
			r = e.m.NewReg(bank)
			e.emit(mir.Undef, mir.Use(r))
		case w.Kind != mir.Virtual || e.m.Regs[r].Bank != bank:
			r = e.sharedCopy(bank, w, tupleHash+uint32(i))
		}
		e.regs = append(e.regs, r)
	}
	tuple := e.m.Tuple(e.regs[start:]...)
	e.regs = e.regs[:start]
	return tuple
}

// copyTo returns a new register that holds w.
func (e *emitter) copyTo(bank mir.Bank, w word) mir.Reg {
	r := e.m.NewReg(bank)
	e.assign(mir.Use(r), w)
	return r
}

func (e *emitter) assign(dst, w word) {
	switch {
	case w == none:
		e.emit(mir.Undef, dst)
	case e.isVector(w) && !e.isVector(dst):
		e.emit(isa.V_READFIRSTLANE_B32, dst, w)
	default:
		e.emit(mir.Copy, dst, w)
	}
}

// perLane returns a VGPR that holds w.
func (e *emitter) perLane(w word) mir.Reg {
	if w == none || e.isVector(w) {
		return mir.Reg(w.Val)
	}
	return e.copyTo(mir.VGPR, w)
}

func (e *emitter) isVariable(o mir.Operand) bool {
	return o.Kind == mir.Physical && o.At != isa.Exec || o.IsVirtual() && e.m.Regs[e.m.RegOf(o, 0)].Mutable
}

// copyCache remembers the current block's recent copies. An old one is
// rematerialised, since a long live range would cost a register.
type copyCache struct {
	entries [64]struct {
		key copyKey
		reg mir.Reg
		at  int
	}
	blockStart int
}

type copyKey struct {
	from      word
	bank      mir.Bank
	tupleHash uint32
}

const copyLifetime = 48 // instructions

func (c *copyCache) forget(position int) {
	if c.blockStart = position; position == 0 {
		clear(c.entries[:])
	}
}

func (e *emitter) sharedCopy(bank mir.Bank, w word, tupleHash uint32) mir.Reg {
	if w.Kind == mir.Physical || w.Kind == mir.Virtual && e.m.Regs[w.Val].Mutable {
		return e.copyTo(bank, w)
	}
	key := copyKey{w, bank, tupleHash}
	entry := &e.copies.entries[(w.Val+tupleHash+uint32(bank))*0x9e3779b1>>26]
	if entry.key != key || entry.at < max(e.copies.blockStart, len(e.code)-copyLifetime) {
		entry.key, entry.reg = key, e.copyTo(bank, w)
	}
	entry.at = len(e.code) - 1
	return entry.reg
}
