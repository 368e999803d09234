package isa

// A pattern is an encoding with holes. It stands for the valid instructions that differ from a
// decoded one only in their general registers, small constants, literal and offset.
//
// From v_add_u32 v1, s2, v3 it takes the opcode, and the bits of the first source that
// make it one of s0 to s63. That leaves three holes, which any bits may fill.
type pattern struct {
	encoding
	filling
}

// A filling is the part of a pattern that makes an Inst.
type filling struct {
	numHoles uint8
	holes    [6]Hole
	inst     Inst // with zero in each hole
}

// An encoding is the part of a pattern that recognises its instructions.
type encoding struct {
	mask, match Words
	arch        Arch
	size        uint8
	related     bool  // validity depends on how the registers lie to each other
	literal     uint8 // the first bit of a literal, which must be no inline constant; or 0
}

// Words is the start of an instruction, as much as a pattern reads.
type Words struct{ low, high uint64 }

const patternBytes = 16

func (w Words) get(f field) uint32 {
	if f.pos >= 64 {
		w.low = w.high
	}
	return uint32(w.low >> (f.pos % 64) & (1<<(f.width%64) - 1))
}

func (w *Words) flip(f field) {
	half := &w.low
	if f.pos >= 64 {
		half = &w.high
	}
	*half ^= uint64(f.max()) << (f.pos % 64)
}

// A Hole is a field that adds to an operand's register or constant. The zero Hole adds nothing.
type Hole struct {
	field
	scale uint8 // a shift
	// Operand is its number for [Inst.Operand], or NumOperands for the Offset.
	Operand uint8
}

// Value returns what the hole adds in an instruction.
func (h Hole) Value(w Words) uint32 { return w.get(h.field) << (h.scale % 32) }

func (e *encoding) matches(a Arch, w Words) bool {
	return (w.low&e.mask.low^e.match.low)|(w.high&e.mask.high^e.match.high) == 0 && e.arch == a
}

// admits reports whether the pattern stands for an instruction that matches it.
func (e *encoding) admits(f *filling, w Words) bool {
	if e.literal != 0 && IsInline(uint64(w.get(field{e.literal, 32})), F32) {
		return false
	}
	if !e.related {
		return true
	}
	var in Inst
	f.fill(w, &in)
	return registersAgree(e.arch, &in)
}

func (f *filling) fill(w Words, in *Inst) {
	*in = f.inst
	for _, h := range f.holes[:f.numHoles] {
		if int(h.Operand) == NumOperands {
			in.Offset += int32(h.Value(w))
		} else if o := in.Operand(int(h.Operand)); o.Kind == Register {
			o.Reg += Reg(h.Value(w))
		} else {
			o.Bits = uint64(h.Value(w))
		}
	}
}

func registersAgree(a Arch, in *Inst) bool {
	if in.Op == V_DUAL {
		return !in.banksCollide(a.Gen >= GFX12)
	}
	c := codec{Arch: a, Inst: *in, decoding: true}
	c.setOp(in.Op)
	for i := range int(c.info.NumSrc) {
		if c.clobbers(i) {
			return false
		}
	}
	return true
}
