package engine

import (
	"math/bits"
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A shape is all that the plan of an arithmetic instruction depends on. That leaves
// out which registers and constants its operands are.
type shape struct {
	op    isa.Op
	arch  isa.Arch
	kinds uint32 // an operandKind for each operand
	mode  uint32
	mods  isa.Mods
}

type operandKind uint32

const (
	noOperand operandKind = iota
	vectorOperand
	uniformOperand
	nullOperand
	unfitOperand // has no place in a template
)

// A template is how to run all instructions of one shape. It is planned as an instruction
// whose operands are markers, and has either vector steps or a scalar pass.
type template struct {
	shape
	steps                simd.Template
	scalar               *pass
	readsVCC, writesExec bool
	other                *template // of the same hash
}

// templates is a hash table that needs no lock, and nothing at the program's start.
var templates [1 << 10]atomic.Pointer[template]

// Operands are numbered from the destinations on. The immediate comes last.
const immediate = len(isa.Inst{}.Dst) + isa.MaxSources

// marker returns the scalar register that stands for an operand. The vector register is V0 more.
func marker(operand int) isa.Reg { return isa.Reg(2 * operand) }

// slotOf returns the slot of a word of a marker, or of a register that no operand names.
func slotOf(r isa.Reg) simd.Slot {
	if r == isa.VCC || r == isa.Exec {
		r = marker(immediate) + choose[isa.Reg](r == isa.VCC, 1, 2)
	}
	return simd.FirstSlot + simd.Slot(r%isa.V0)
}

// bind sets the bindings to the instruction's operands, and returns its template or nil.
func (f *fuser) bind(in *isa.Inst) *template {
	s := shape{op: in.Op, arch: f.w.arch, mode: f.mode, mods: in.Mods}
	var all operandKind
	info, vgprs := in.Op.Info(), isa.Reg(f.w.vgprs)
	for operands := 1<<info.NumDst - 1 | (1<<info.NumSrc-1)<<len(in.Dst); operands != 0; operands &= operands - 1 {
		i := bits.TrailingZeros(uint(operands))
		if o := operandOf(in, i); o.N == 1 && o.Reg-isa.V0 < vgprs { // the commonest
			f.touchOne(o.Reg)
			f.bindings.Vector(simd.FirstSlot+simd.Slot(marker(i)), fileIndex(o.Reg))
			s.kinds |= uint32(vectorOperand) << (2 * i % 32)
		} else if o.Kind != isa.Absent {
			kind := f.bindOperand(in, i, o)
			s.kinds, all = s.kinds|uint32(kind)<<(2*i%32), all|kind
		}
	}
	if all >= unfitOperand {
		return nil
	}
	f.bindings.Constant(slotOf(marker(immediate)), uint32(in.Offset))
	s.mods.Literal, s.mods.SignedLiteral, s.mods.Long, s.mods.DPP = 0, false, false, isa.DPP{}
	if in.Op.Format() != isa.VOP3 { // there it is a truth table
		s.mods.Offset = 0
	}
	m := &s.mods
	hash := uint32(s.op)<<16 ^ s.kinds ^ s.mode<<4 ^ uint32(m.Dual[0])<<14 ^ uint32(m.Dual[1])<<22 ^ uint32(m.Neg^m.OpSel<<3^m.Abs<<5)<<24 ^ uint32(s.arch.Gen)<<28
	bucket := &templates[hash*0x9e3779b1>>22]
	t := bucket.Load()
	for t != nil && t.shape != s {
		t = t.other
	}
	if t == nil {
		t = f.w.newTemplate(&s, in)
		t.other = bucket.Load() // a template that is lost in a race is made again
		bucket.Store(t)
	}
	return choose(t.scalar != nil || t.steps != nil && simd.Host != simd.Portable, t, nil)
}

func operandOf(in *isa.Inst, i int) *isa.Operand {
	if i < len(in.Dst) {
		return &in.Dst[i]
	}
	return &in.Src[i-len(in.Dst)]
}

func (f *fuser) bindOperand(in *isa.Inst, i int, o *isa.Operand) operandKind {
	b, slot, p := &f.bindings, simd.FirstSlot+simd.Slot(marker(i)), f.w.program
	switch {
	case o.Kind == isa.Constant:
		b.Constant(slot, uint32(o.Bits))
		b.Constant(slot+1, uint32(o.Bits>>32))
		return choose(in.Op.Info().Src[i-len(in.Dst)].Type == isa.Mask, unfitOperand, uniformOperand)
	case o.Reg == isa.Null:
		return nullOperand
	case o.N > 2 || o.Reg > isa.ExecHi && o.Reg < isa.V0 || p.checkPlace(o, i < len(in.Dst)) != nil:
		return unfitOperand
	case o.Reg < isa.V0:
		f.touch(o.Reg, int(o.N))
		b.Scalar(slot, o.Reg)
		b.Scalar(slot+1, choose(o.N > 1, o.Reg+1, isa.Null))
		return uniformOperand
	}
	r := p.renumber(o.Reg)
	f.touch(r, int(o.N))
	b.Vector(slot, fileIndex(r))
	b.Vector(slot+1, fileIndex(r)+1)
	return vectorOperand
}

func (w *wave) newTemplate(s *shape, like *isa.Inst) (t *template) {
	t = &template{shape: *s, readsVCC: w.implicitVCC(like).Kind == isa.Register}
	defer fault.Catch(func(error) {})
	in := isa.Inst{Op: s.op, Mods: s.mods}
	for i := range immediate {
		switch o := operandOf(&in, i); operandKind(s.kinds >> (2 * i) & 3) {
		case vectorOperand:
			*o = isa.R(isa.V0+marker(i), int(operandOf(like, i).N))
		case uniformOperand:
			*o = isa.R(marker(i), 2)
		case nullOperand:
			*o = isa.R(isa.Null, 1)
		}
	}
	passes := w.passesOf(&in)
	first := &passes[0]
	t.writesExec = first.Exec != alu.KeepsExec
	switch {
	case s.op.Format().IsSALU():
		t.scalar = choose(len(passes) == 1 && first.onIntegers(), first, nil)
	case !first.isScalar() && first.Shape != alu.Swapped: // a swap's plan depends on whether its registers are one
		t.steps = w.vectorize(&in, passes)
	}
	return t
}

// onIntegers reports whether the pass takes whole integers to whole registers, or only to SCC.
func (p *pass) onIntegers() bool {
	for i := range p.src {
		if s := &p.src[i]; s.number.IsFloat() || (s.from == fromSCC) != (i == 2) || s.shift != 0 || s.from == fromScalar && s.number.Bits < 32 {
			return false
		}
	}
	return p.Floats == nil && !p.dst.clamp && (!p.dst.present || p.dst.width >= 32)
}

// bind replaces the markers of the step's pass.
func (s *scalarStep) bind(in *isa.Inst) {
	s.dst = choose(s.pass.dst.present, in.Dst[0].Reg, isa.Null)
	s.a.bind(s.pass, 0, in)
	s.b.bind(s.pass, 1, in)
}

func (s *scalarInput) bind(p *pass, i int, in *isa.Inst) {
	if s.low, s.high = uint8(isa.Null), uint8(isa.Null); i >= len(p.src) {
		return
	}
	var o isa.Operand
	from := &p.src[i]
	switch {
	case p.Sources[i] == 'k':
		o = isa.C(uint64(in.Offset))
	case from.from == fromScalar && from.reg == isa.Exec:
		o = isa.R(isa.Exec, 2)
	case from.from == fromScalar:
		o = *operandOf(in, int(from.reg/2))
	}
	if o.Kind != isa.Register {
		s.constant = uint64(from.number.Extend(o.Bits))
	} else if s.low = uint8(o.Reg); from.number == alu.I32 {
		s.sign = 1 << 31
	} else if from.number.Bits == 64 && o.N > 1 {
		s.high = s.low + 1
	}
}
