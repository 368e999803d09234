package engine

import (
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A shape is all that the plan of an arithmetic instruction depends on. That leaves
// out which registers and constants its operands are.
type shape struct {
	mode  uint32
	op    isa.Op
	arch  isa.Arch
	kinds uint32 // an operandKind for each operand
	mods  isa.Mods
}

type operandKind uint32

const (
	noOperand operandKind = iota
	vectorOperand
	uniformOperand
	nullOperand
)

// A template is how to run all instructions of one shape. It is planned as an instruction
// whose operands are markers.
type template struct {
	steps                simd.Template // or nil
	mode                 uint32
	readsVCC, writesExec bool
}

type knownTemplate struct {
	template
	shape shape
	other *knownTemplate // of the same hash
}

// templates is a hash table that needs no lock, and nothing at the program's start.
var templates [1 << 10]atomic.Pointer[knownTemplate]

// Operands are numbered from the destinations on. The immediate comes last.
const immediate = isa.NumOperands

// marker returns the scalar register that stands for an operand. The vector register is V0 more.
func marker(operand int) isa.Reg { return isa.Reg(2 * operand) }

// slotOf returns the slot of a word of a marker, or of a register that no operand names.
func slotOf(r isa.Reg) simd.Slot {
	if r == isa.VCC || r == isa.Exec {
		r = marker(immediate) + choose[isa.Reg](r == isa.VCC, 2, 4)
	}
	return simd.FirstSlot + simd.Slot(r%isa.V0)
}

// templateOf returns the template of an instruction in the wave's mode.
func (w *wave) templateOf(in *isa.Inst, kinds uint32) *template {
	s := shape{op: in.Op, arch: w.arch, kinds: kinds, mode: w.mode.Register, mods: in.Mods}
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
		t = w.newTemplate(&s, in)
		t.other = bucket.Load() // a template that is lost in a race is made again
		bucket.Store(t)
	}
	return &t.template
}

func (w *wave) newTemplate(s *shape, like *isa.Inst) (t *knownTemplate) {
	t = &knownTemplate{shape: *s, template: template{mode: s.mode, readsVCC: w.implicitVCC(like).Kind == isa.Register}}
	defer fault.Catch(func(error) {})
	in := isa.Inst{Op: s.op, Mods: s.mods}
	for i := range immediate {
		switch o := in.Operand(i); operandKind(s.kinds >> (2 * i) & 3) {
		case vectorOperand:
			*o = isa.R(isa.V0+marker(i), int(like.Operand(i).N))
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
		t.steps = first.scalarSteps()
	case !first.isScalar() && first.Shape != alu.Swapped: // a swap's plan depends on whether its registers are one
		t.steps = w.vectorize(&in, passes)
	}
	return t
}

// scalarSteps returns nil unless the pass takes whole integers to whole registers, or only to SCC.
func (p *pass) scalarSteps() simd.Template {
	if p.T.IsFloat() || p.T.Bits < 32 || p.Exec == alu.SetsExec || p.dst.present && (p.D != p.T || p.dst.reg == isa.Null) {
		return nil
	}
	var args [2]simd.Slot
	for i := range min(len(p.src), len(args)) {
		if p.Sources[i] == 'k' {
			args[i] = slotOf(marker(immediate))
		} else if p.src[i].from == fromScalar {
			args[i] = slotOf(p.src[i].reg)
		}
	}
	result := choose(p.Exec == alu.SavesExec, simd.ToExec, choose(p.dst.present, simd.ToDestination, simd.Dropped))
	return simd.ScalarTemplate(classOf(p.T), p.Name, result, slotOf(p.dst.reg), args)
}
