package isa

import (
	"encoding/binary"

	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Error says why an instruction cannot be encoded or decoded.
type Error string

func (e Error) Error() string { return string(e) }

const (
	errTruncated   Error = "the code ends inside an instruction"
	errUnknown     Error = "unknown instruction"
	errUnknownBits Error = "the instruction sets bits that are reserved or not supported"
	errNoSuchOp    Error = "the target lacks this instruction"
	errField       Error = "a modifier is out of range or the target lacks it"
	errOffset      Error = "the offset or immediate is out of range"
	errModifier    Error = "the instruction does not take this modifier"
	errOperand     Error = "an operand is missing, surplus or of the wrong kind"
	errWidth       Error = "an operand has the wrong number of registers"
	errRegister    Error = "no such register"
	errAlignment   Error = "a register tuple is not aligned"
	errConstant    Error = "a constant is wider than its operand"
	errLiteral     Error = "a constant needs a literal that the instruction cannot hold"
	errLiterals    Error = "more than one literal"
	errConstantBus Error = "too many scalar operands for the constant bus"
	errNoEncoding  Error = "no encoding takes these operands and modifiers"
	errOverlap     Error = "the destination overlaps a source"
	errMixedAGPR   Error = "operands must be all VGPRs or all AGPRs"
	errReturn      Error = "the atomic's destination does not match its data or cache bits"
	errBanks       Error = "the VGPRs lie in banks that no setting reaches together"
	errPair        Error = "the operations cannot be issued as a pair"
)

// MaxSize is the length in bytes of the longest instruction.
const MaxSize = 20

// field is a run of bits within one word of an instruction. The zero field
// stands for one that a generation lacks: it can hold only zero.
type field struct{ pos, width uint8 }

func bitsAt(hi, lo uint8) field { return field{lo, hi - lo + 1} }
func bitAt(pos uint8) field     { return field{pos, 1} }
func (f field) max() uint32     { return 1<<f.width - 1 }

// A codec moves one instruction between an Inst and its words. Each format is
// described once, by a method that names its fields and serves both directions.
type codec struct {
	Arch
	Inst
	info  *Info
	flags Flags
	form  Format // of the encoding in use

	decoding    bool
	halfRegs    bool // bit 7 of a 16-bit VGPR operand selects the high half
	size        int  // in words, without the literal
	literalSize int  // in words
	literal     uint64
	words       [MaxSize/4 + 1]uint32
	seen        [MaxSize/4 + 1]uint32 // the bits that decoding has accounted for
	err         error
	trace       *trace // or nil
}

// Encode appends the shortest encoding of in to dst, exchanging its sources if
// that helps. It returns dst unchanged and an error if the hardware would not
// do what in says.
func Encode(a Arch, dst []byte, in *Inst) ([]byte, error) {
	c := codec{Arch: a, Inst: *in}
	if c.encode(); c.err != nil {
		return dst, c.err
	}
	for _, w := range c.words[:c.size] {
		dst = binary.LittleEndian.AppendUint32(dst, w)
	}
	for i := range c.literalSize {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(c.literal>>(32*i)))
	}
	return dst, nil
}

// Size returns how many bytes Encode would append, or its error.
func Size(a Arch, in *Inst) (int, error) {
	c := codec{Arch: a, Inst: *in}
	if c.encode(); c.err != nil {
		return 0, c.err
	}
	return c.bytes(), nil
}

// Decode reads the instruction at the start of code into in and returns its
// length. It refuses what Encode refuses, and bits that an Inst cannot express.
func Decode(a Arch, code []byte, in *Inst) (int, error) {
	c := codec{Arch: a, decoding: true}
	return c.read(code, in)
}

func (c *codec) read(code []byte, in *Inst) (int, error) {
	if len(code) < 4 {
		return 0, errTruncated
	}
	var last [4 * len(c.words)]byte
	whole := code
	if len(code) < len(last) {
		copy(last[:], code)
		whole = last[:]
	}
	for i, bytes := 0, (*[len(last)]byte)(whole); i < len(c.words); i++ {
		c.words[i] = binary.LittleEndian.Uint32(bytes[4*i:])
	}
	c.decode()
	if c.bytes() > len(code) {
		return 0, errTruncated
	}
	if c.err != nil {
		return 0, c.err
	}
	*in = c.Inst
	return c.bytes(), nil
}

func (c *codec) encode() {
	if c.Op >= NumOps || !c.Op.On(c.Gen) {
		c.fail(errNoSuchOp)
		return
	}
	c.setOp(c.Op)
	c.chooseForm()
	if c.Gen.Has(feature.HighVGPRs) {
		_, ok := c.Banks()
		c.require(ok, errBanks)
	}
	if c.check(); c.err == nil {
		c.putHeader()
		if c.fields(); c.isScaled() {
			c.swapPrefix()
		}
	}
}

func (c *codec) decode() {
	if !c.identify() {
		c.fail(errUnknown)
		return
	}
	c.fields()
	for i, w := range c.words[:c.size] {
		if w&^c.seen[i] != 0 {
			c.fail(errUnknownBits)
		}
	}
	c.check()
}

func (c *codec) setOp(op Op) { c.Op, c.info, c.flags = op, op.Info(), op.FlagsOn(c.Gen) }

func (c *codec) is(f Flags) bool { return c.flags&f != 0 }

func (c *codec) bytes() int { return 4 * (c.size + c.literalSize) }

func (c *codec) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *codec) require(ok bool, err error) {
	if !ok {
		c.fail(err)
	}
}

// fields moves everything but the header.
func (c *codec) fields() {
	switch c.form {
	case SOP1, SOP2, SOPC:
		c.sop()
	case SOPK, SOPP:
		c.sopImmediate()
	case SMEM:
		c.smem()
	case VOP1, VOP2, VOPC:
		c.vopShort()
	case VOP3:
		c.vop3()
	case VOP3P:
		c.vop3p()
	case VOPD:
		c.vopd()
	case DS:
		c.ds()
	case FLAT, GLOBAL, SCRATCH:
		c.flat()
	case TENSOR:
		c.tensor()
	case MUBUF:
		c.buffer()
	case MIMG:
		c.image()
	}
}

func (c *codec) get(f field) uint32 {
	c.seen[f.pos/32] |= f.max() << (f.pos % 32)
	return c.words[f.pos/32] >> (f.pos % 32) & f.max()
}

func (c *codec) put(f field, v uint32) {
	if v > f.max() {
		c.fail(errField)
	}
	c.words[f.pos/32] |= v << (f.pos % 32)
}

// move stores v in f when encoding. In both directions it returns f's value.
func (c *codec) move(f field, v uint32) uint32 {
	if c.decoding {
		return c.get(f)
	}
	c.put(f, v)
	return v
}

// filler moves a field that means nothing, where LLVM writes v.
func (c *codec) filler(f field, v uint32) { c.move(f, v&f.max()) }

func (c *codec) number(f field, v *uint8) { *v = uint8(c.move(f, uint32(*v))) }

func (c *codec) flag(f field, v *bool) { *v = c.move(f, bit(*v)) != 0 }

// maskBit moves the bit of *mask that is set in which.
func (c *codec) maskBit(f field, mask *uint8, which uint8) {
	if c.move(f, bit(*mask&which != 0)) != 0 {
		*mask |= which
	}
}

// offset moves Offset, whose range has been checked.
func (c *codec) offset(f field, signed bool) {
	c.noteOffset(f)
	c.Offset = int32(c.move(f, uint32(c.Offset)&f.max()))
	if signed {
		c.Offset = c.Offset << (32 - f.width) >> (32 - f.width)
	}
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}
