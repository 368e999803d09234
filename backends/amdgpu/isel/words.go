package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// word is 32 bits of a value: one register, a constant, or absent if it is
// undefined. A narrower value leaves the upper bits of its word undefined.
type word = mir.Operand

// pair is a 64-bit value, low word first.
type pair [2]word

var (
	none = mir.Operand{}
	zero = word{Kind: mir.Constant}
	ones = word{Kind: mir.Constant, Val: 1<<32 - 1}
)

func imm[T int | int32 | int64 | uint32 | uint64](x T) word { return mir.Imm(uint32(x)) }

func (s *Selector) numWords(t ir.Type) int {
	if t == ir.I1 {
		return s.t.MaskRegs()
	}
	return (s.f.Module.BitsOf(t) + 31) / 32
}

// wordsOf returns the words of v, which a constant gets on first use.
func (s *Selector) wordsOf(v ir.Value) []word {
	in := s.f.Inst(v)
	n := s.numWords(in.Type)
	if s.values[v].words == 0 {
		if in.Op == ir.OpGlobal {
			return s.globalAddress(v)
		}
		s.defineConstant(v, in, n)
	}
	return s.words[s.values[v].words-1:][:n:n]
}

func (s *Selector) defineConstant(v ir.Value, in *ir.Inst, n int) {
	start := len(s.words)
	s.values[v].words = int32(start + 1)
	for i := range n {
		w := none
		switch {
		case in.Op == ir.OpInt && in.Type == ir.I1:
			w = imm(-in.Aux)
		case in.Op == ir.OpInt, in.Op == ir.OpFloat, in.Op == ir.OpZero:
			w = imm(in.Aux >> (32 * i))
		}
		s.words = append(s.words, w)
	}
	switch in.Op {
	case ir.OpInt, ir.OpFloat, ir.OpZero, ir.OpUndef, ir.OpPoison:
	case ir.OpAggregate, ir.OpBuildVector, ir.OpIntToPtr, ir.OpBitcast:
		for _, arg := range s.f.Args(v) {
			words := s.wordsOf(arg)
			start += copy(s.words[start:s.values[v].words-1+int32(n)], words)
		}
	default:
		s.failf("an operand made by %s is not supported", in.Op)
	}
}

// globalAddress computes an address once for each block that needs it.
func (s *Selector) globalAddress(v ir.Value) []word {
	info := &s.values[v]
	if info.extra == 0 || s.words[info.extra-1].Val != uint32(s.block) {
		address := s.m.NewTuple(mir.SGPR, 2)
		s.emit(mir.Address, address).Extra = uint32(s.f.GlobalOf(v).Symbol)
		info.extra = int32(len(s.words) + 1)
		s.words = append(s.words, imm(int32(s.block)), s.m.Part(address, 0, 1), s.m.Part(address, 1, 1))
	}
	return s.words[info.extra:][:2:2]
}

// word returns the low word of v, with zero for an undefined one.
func (s *Selector) word(v ir.Value) word { return defined(s.wordsOf(v)[0]) }

func (s *Selector) pair(v ir.Value) pair {
	words := s.wordsOf(v)
	return pair{defined(words[0]), defined(words[1])}
}

func defined(w word) word {
	if w == none {
		return zero
	}
	return w
}

// set gives v its words.
func (s *Selector) set(v ir.Value, words ...word) {
	s.values[v].words = int32(len(s.words) + 1)
	s.words = append(s.words, words...)
}

// setResult gives v the registers of an instruction's result.
func (s *Selector) setResult(v ir.Value, result mir.Operand) {
	s.set(v)
	s.appendWords(result)
}

func (s *Selector) appendWords(o mir.Operand) {
	for i := range int(o.N) {
		s.words = append(s.words, s.m.Part(o, i, 1))
	}
}

func (s *Selector) halves(o mir.Operand) pair { return pair{s.m.Part(o, 0, 1), s.m.Part(o, 1, 1)} }

func (s *Selector) isVector(o mir.Operand) bool {
	return o.IsVirtual() && s.m.Regs[s.m.RegOf(o, 0)].Bank == mir.VGPR
}

func (s *Selector) allScalar(words ...word) bool {
	for _, w := range words {
		if s.isVector(w) {
			return false
		}
	}
	return true
}

// operand returns all of v as one source, in whichever bank it mostly is.
func (s *Selector) operand(v ir.Value) mir.Operand { return s.join(s.wordsOf(v)...) }

func (s *Selector) join(words ...word) mir.Operand {
	switch {
	case len(words) == 1:
		return defined(words[0])
	case len(words) == 2 && words[0].N == 0 && words[1].N == 0:
		return s.m.Imm64(uint64(words[1].Val)<<32 | uint64(words[0].Val))
	case s.allScalar(words...):
		return s.inBank(mir.SGPR, words...)
	}
	return s.inBank(mir.VGPR, words...)
}

// inBank returns words as a tuple of the bank. Only uniform ones may be asked
// for in SGPRs.
func (s *Selector) inBank(bank mir.Bank, words ...word) mir.Operand {
	// Copies are shared only among tuples that can lie in the same place.
	var company uint32
	if len(words) > 1 {
		for _, w := range words {
			company = company*0x9e3779b1 + w.Val + uint32(w.Kind)
		}
	}
	start := len(s.regs)
	for i, w := range words {
		r := mir.Reg(w.Val)
		switch {
		case w == none:
			r = s.m.NewReg(bank)
			s.emit(mir.Undef, mir.Use(r))
		case w.Kind != mir.Virtual || s.m.Regs[r].Bank != bank:
			r = s.sharedCopy(bank, w, company+uint32(i))
		}
		s.regs = append(s.regs, r)
	}
	tuple := s.m.Tuple(s.regs[start:]...)
	s.regs = s.regs[:start]
	return tuple
}

// copyTo returns a new register that holds w.
func (s *Selector) copyTo(bank mir.Bank, w word) mir.Reg {
	r := s.m.NewReg(bank)
	s.assign(mir.Use(r), w)
	return r
}

func (s *Selector) assign(dst, w word) {
	switch {
	case w == none:
		s.emit(mir.Undef, dst)
	case s.isVector(w) && !s.isVector(dst):
		s.emit(isa.V_READFIRSTLANE_B32, dst, w)
	default:
		s.emit(mir.Copy, dst, w)
	}
}

// copyCache remembers the current block's recent copies. An old one is made
// again, since keeping it would tie a register up.
type copyCache struct {
	entries [64]struct {
		key copyKey
		reg mir.Reg
		at  int
	}
	blockStart int
}

type copyKey struct {
	from    word
	bank    mir.Bank
	company uint32
}

const copyLifetime = 48 // instructions

func (c *copyCache) forget(position int) {
	if c.blockStart = position; position == 0 {
		clear(c.entries[:])
	}
}

func (s *Selector) sharedCopy(bank mir.Bank, w word, company uint32) mir.Reg {
	if w.Kind == mir.Physical || w.Kind == mir.Virtual && s.m.Regs[w.Val].Mutable {
		return s.copyTo(bank, w)
	}
	key := copyKey{w, bank, company}
	entry := &s.copies.entries[(w.Val+company+uint32(bank))*0x9e3779b1>>26]
	if entry.key != key || entry.at < max(s.copies.blockStart, len(s.code)-copyLifetime) {
		entry.key, entry.reg = key, s.copyTo(bank, w)
	}
	entry.at = len(s.code) - 1
	return entry.reg
}

func (s *Selector) freeze(v ir.Value, _ *ir.Inst) {
	words := s.wordsOf(s.f.Arg(v, 0))
	s.set(v)
	for _, w := range words {
		s.words = append(s.words, defined(w))
	}
}

func (s *Selector) extract(v ir.Value, in *ir.Inst) {
	words := s.wordsOf(s.f.Arg(v, 0))
	i, ok := s.f.Uint(s.f.Arg(v, 1))
	if !ok || i >= uint64(len(words)) || s.f.Module.BitsOf(in.Type) != 32 {
		s.unsupported()
		return
	}
	s.set(v, words[i])
}

func (s *Selector) build(v ir.Value, _ *ir.Inst) {
	args := s.f.Args(v)
	for _, arg := range args {
		s.wordsOf(arg) // constants add words of their own
	}
	s.set(v)
	for _, arg := range args {
		s.words = append(s.words, s.wordsOf(arg)...)
	}
}

// onlyUse reports whether v is an op of this block that nothing else needs.
func (s *Selector) onlyUse(v ir.Value, op ir.Op) bool {
	in := s.f.Inst(v)
	return in.Op == op && in.Block == s.block && s.values[v].uses == 1
}
