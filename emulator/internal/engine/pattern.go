package engine

import (
	"sync"
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A pattern is what the decoder keeps for instructions that differ only in their registers and
// constants. It takes one of them from its words to its steps without decoding it: this is
// copy-and-patch compilation (Xu and Kjolstad, 2021).
type pattern struct {
	template    atomic.Pointer[template] // the last that one of them had
	kinds       uint32                   // as in a shape
	numOperands uint8
	unit        unit
	joins       bool // it can be part of a superinstruction
	fits        bool // all its operands have a place in a template
	writesExec  bool // as its destination
	// The first template is copied here. In a short launch, each pointer to follow is a cache miss.
	copied     atomic.Bool
	first      template
	operands   [maxBound]boundOperand
	firstSteps [4]simd.TemplateStep
}

func (k *pattern) remember(t *template) *template {
	if t.steps != nil && len(t.steps) <= len(k.firstSteps) && !k.copied.Swap(true) {
		k.first = *t
		k.first.steps, t = append(k.firstSteps[:0], t.steps...), &k.first
	}
	k.template.Store(t)
	return t
}

// maxBound is enough for a V_DUAL and its constant.
const maxBound = 7

// A boundOperand is a register's number or a constant, to which a hole adds.
type boundOperand struct {
	hole       isa.Hole
	base, high uint32
	file       operandFile
	slot       simd.Slot
	n          uint8
}

type operandFile uint8

const (
	constants operandFile = iota
	specialRegisters
	sgprFile
	vgprFile
	agprFile
)

var decoder = sync.OnceValue(func() *isa.Decoder[pattern] { return isa.NewDecoder((*pattern).describe) })

func (k *pattern) describe(in *isa.Inst, holes []isa.Hole) {
	var holeOf [immediate + 1]isa.Hole
	for _, h := range holes {
		holeOf[h.Operand] = h
	}
	k.unit, k.fits = traitsOf(in.Op).unit, mayFuse(in)
	k.writesExec = in.Dst[0].Reg|1 == isa.ExecHi || in.Dst[1].Reg|1 == isa.ExecHi
	for i := 0; i < immediate && k.fits; i++ {
		k.kinds |= uint32(k.addOperand(in, i, holeOf[i])) << (2 * i)
	}
	if k.fits && (in.Op == isa.V_DUAL || in.Op.Format() == isa.SOPK) {
		k.add(immediate, boundOperand{hole: holeOf[immediate], base: uint32(in.Offset)})
	}
	k.joins = k.fits && in.DPP.Kind == isa.NoDPP
}

func (k *pattern) add(operand int, b boundOperand) {
	b.slot = slotOf(marker(operand))
	k.operands[k.numOperands] = b
	k.numOperands++
}

func (k *pattern) addOperand(in *isa.Inst, i int, h isa.Hole) operandKind {
	o, written := in.Operand(i), i < len(in.Dst)
	switch {
	case o.Kind == isa.Absent:
		return noOperand
	case o.Kind == isa.Constant:
		k.fits = in.Op.Info().Src[i-len(in.Dst)].Type != isa.Mask
		k.add(i, boundOperand{hole: h, base: uint32(o.Bits), high: uint32(o.Bits >> 32)})
		return uniformOperand
	case o.Reg == isa.Null:
		return nullOperand
	}
	b := boundOperand{hole: h, base: uint32(o.Reg), n: o.N, file: fileOf(o.Reg)}
	k.fits = o.N <= 2 && (b.file != specialRegisters || o.Reg <= isa.ExecHi && checkSpecial(o, written) == nil)
	k.add(i, b)
	return choose(o.Reg >= isa.V0, vectorOperand, uniformOperand)
}

func fileOf(r isa.Reg) operandFile {
	switch {
	case r >= isa.A0:
		return agprFile
	case r >= isa.V0:
		return vgprFile
	}
	return choose(r < isa.VCC, sgprFile, specialRegisters)
}
