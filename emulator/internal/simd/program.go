package simd

import (
	"slices"
	"unsafe"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A Program does the work of some instructions in all lanes. It is copies of their
// templates, each bound to an instruction's operands.
type Program []Step

// A Step is one pass over a register. step_amd64.h knows its layout.
type Step struct {
	// The destination comes first. A vector operand is a byte offset in the file. A
	// uniform one is these bits, ORed with a scalar register, which may be the null one.
	operands [4]uint32
	scalars  [4]uint8
	// code has the opcode from bit 4 on, a bit for each uniform argument, and in bit 0
	// whether inactive lanes must keep their value.
	code uint32
}

// Temporaries is how many registers a program may use at the start of the file.
const Temporaries = 16

const registerBytes = 4 * MaxLanes

// A Template is the steps of one instruction, with slots for the words of its operands.
type Template []TemplateStep

// A TemplateStep is a Step with a slot for each operand.
type TemplateStep struct {
	Step
	slots [4]Slot
}

// A Slot is an index in Bindings.
type Slot uint8

// The engine numbers its slots from FirstSlot on.
const (
	noSlot  Slot = iota
	TagSlot      // is bound to a constant that Skip returns if the instruction declines
	FirstSlot
)

// Bindings says what a template's slots stand for.
type Bindings [32]struct {
	bits   uint32
	scalar uint8 // XORed with the null register's number, so that zero changes nothing
}

// Vector binds a slot to a register of the file.
func (b *Bindings) Vector(s Slot, index int) { b.Constant(s, uint32(index)*registerBytes) }

// Constant binds a slot to a number.
func (b *Bindings) Constant(s Slot, bits uint32) { b[s%32].bits, b[s%32].scalar = bits, 0 }

// Scalar binds a slot to a scalar register.
func (b *Bindings) Scalar(s Slot, r isa.Reg) { b[s%32].bits, b[s%32].scalar = 0, uint8(r^isa.Null) }

// Append adds an instruction.
func (p Program) Append(t Template, b *Bindings) Program {
	n := len(p)
	p = slices.Grow(p, len(t))[:n+len(t)]
	for i := range t {
		from, to := &t[i], &p[n+i]
		dst, x, y, z := b[from.slots[0]%32], b[from.slots[1]%32], b[from.slots[2]%32], b[from.slots[3]%32]
		to.operands = [4]uint32{from.operands[0] | dst.bits, from.operands[1] | x.bits, from.operands[2] | y.bits, from.operands[3] | z.bits}
		const null = uint8(isa.Null)
		to.scalars, to.code = [4]uint8{dst.scalar ^ null, x.scalar ^ null, y.scalar ^ null, z.scalar ^ null}, from.code
	}
	return p
}

// End adds the step at which Run stops.
func (p Program) End() Program { return append(p, Step{code: finish.code()}) }

// Run runs the program on a wave whose vector registers follow the temporaries in file. Its result is
// negative unless an instruction declines because of an active lane's values. That one has then changed no register.
func (p Program) Run(file *Lanes, scalars *Scalars, exec uint64) (declined int) {
	return run(unsafe.SliceData(p), file, scalars, exec)
}

// Skip returns the tag of the instruction that has declined, and what follows it.
func (p Program) Skip(declined int) (tag uint32, rest Program) {
	p = p[uintptr(declined)/unsafe.Sizeof(Step{}):]
	return p[0].operands[tagOperand], p[p[0].operands[lengthOperand]:]
}

// A step that may decline has the tag, and how many steps its instruction has from there on.
const tagOperand, lengthOperand = 2, 3
