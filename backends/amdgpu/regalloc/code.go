package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

// code is the function as far as one bank is concerned, in flat lists.
//
// A point is a gap between two instructions, where registers hold values.
// Points rise through the blocks in their order.
type code struct {
	values   []value // indexed by mir.Reg
	blocks   []block
	insts    []inst
	operands []operand
	members  []member
	phis     []phi
	clobbers []regSet
	points   int32
}

// value is what is known about a virtual register.
type value struct {
	flags valueFlags
	reg   reg // where the walk has it now
	// bits is a constant's value, an alias's mir.Reg, or a spilled value's slot.
	bits uint32

	firstBlock, lastBlock int32 // that mention it
	defBlock              int32 // the last so far that defines it
	mentions              int32 // list in liveness.mentions
	first, last           int32 // points that enclose its life
	// stamp is scratch space for each pass in turn.
	stamp  int32
	diesAt int32 // the instruction's point, while the walk is at a last use
	cursor int32 // into its list of uses
}

type valueFlags uint8

const (
	isConstant valueFlags = 1 << iota
	isAlias
	isDefined
	usedFirst // the first mention is a use
	likesVCC
	isSpilled
	isExiled // it is in memory between blocks, and in no list of live values
	isRead   // a constant's register is read, so that its definition is needed
)

func (v *value) is(flags valueFlags) bool { return v.flags&flags != 0 }

// span is a range of indexes.
type span struct{ from, to int32 }

type block struct {
	insts, phis  span
	start, end   int32    // its first and last points
	entry, exit  span     // in walker.placements
	pressure     int32    // the most values alive at once; a header's covers its loop
	loop         int32    // the innermost header, or -1
	outer, latch int32    // of a header: the enclosing header, and the last block
	outermost    int32    // the header of the outermost loop, or the block itself
	edges        [2]int32 // its place among the Preds of each successor
	stamp        int32
	defines      mir.Reg // scratch space of findLiveIns
	hasHoisted   bool
}

type phi struct {
	dst   mir.Reg
	args  []mir.Reg
	reg   reg
	alive bool
}

// inst is an instruction that names registers of the bank. All Inputs are one.
type inst struct {
	index    int32 // in its block
	point    int32 // the one before it
	operands int32 // the sources, then the destinations
	clobbers int32 // index in code.clobbers, or zero
	uses     uint16
	defs     uint16
	flags    instFlags
}

type instFlags uint8

const (
	// isFenced marks pins or clobbers. They get two points of their own, so
	// that a value can have for life the register where it is pinned.
	isFenced instFlags = 1 << iota
	isCopy
	isInput
	isUndef
	clobbersEarly
	mayPair     // it may be half of a V_DUAL
	accumulates // it has a shorter form if its last source is its destination
)

func (in *inst) is(flags instFlags) bool { return in.flags&flags != 0 }

func (in *inst) fence() int32 { return int32(in.flags & isFenced) }

// readPoint and writePoint are when operands must be in their registers.
func (in *inst) readPoint() int32  { return in.point + in.fence() }
func (in *inst) writePoint() int32 { return in.point + in.fence() + 1 }
func (in *inst) after() int32      { return in.point + 2*in.fence() + 1 }

// operand is a run of registers that an instruction names. A Copy has one for
// each register.
type operand struct {
	members int32
	site    int32 // the strand of its first register
	// slot is the index among the sources or destinations. For a Copy it counts
	// registers, and for Inputs instructions.
	slot  uint16
	tie   int16 // the other operand of the instruction with these registers, or -1
	at    reg   // its pin, and then the walk's choice
	n     uint8
	flags operandFlags
}

type operandFlags uint8

const (
	isDef operandFlags = 1 << iota
	isPinned
	isEarly
	mayBeNull
	isUnused // a destination that gets no register
)

func (o *operand) is(flags operandFlags) bool { return o.flags&flags != 0 }

// member is one register of an operand.
type member struct {
	value mir.Reg
	dies  bool // nothing reads this value afterwards
}

func (c *code) instsOf(b *block) []inst { return c.insts[b.insts.from:b.insts.to] }

func (c *code) phisOf(b *block) []phi { return c.phis[b.phis.from:b.phis.to] }

func (c *code) operandsOf(in *inst) []operand {
	return c.operands[in.operands:][:in.uses+in.defs]
}

func (c *code) usesOf(in *inst) []operand { return c.operands[in.operands:][:in.uses] }

func (c *code) defsOf(in *inst) []operand { return c.operandsOf(in)[in.uses:] }

func (c *code) membersOf(o *operand) []member { return c.members[o.members:][:o.n] }

// resolve returns the value that r stands for.
func (c *code) resolve(r mir.Reg) mir.Reg {
	if v := &c.values[r]; v.is(isAlias) {
		return mir.Reg(v.bits)
	}
	return r
}

// argument returns the value that must be alive for a phi on one edge, or NoReg.
func (c *code) argument(p *phi, edge int) mir.Reg {
	if r := c.resolve(p.args[edge]); !c.values[r].is(isConstant) {
		return r
	}
	return mir.NoReg
}
