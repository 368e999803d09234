package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// code is the function as far as one bank is concerned, in flat lists.
//
// A point is a gap between two instructions, where registers hold values.
// Points rise through the blocks in their order.
type code struct {
	file
	values   []value // indexed by mir.Reg
	blocks   []block
	insts    []inst
	operands []operand
	members  []member
	phis     []phi
	clobbers []regSet
	points   int32
	mentions []mention
	changes  []opChange

	current int32 // the block that a phase is at
	spills  int   // how many values have a slot
	peak    int32 // the most values alive at once

	// Scratch space for each phase in turn.
	queue       []uint64
	order, work []int32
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
	isMemoryResident // it is in memory between blocks, and in no list of live values
	isRead           // a constant's register is read, so that its definition is needed

	likesFirstBank = likesVCC // in a VGPR: it is the scale of a WMMA, which can name no other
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
	// hasFixedRegs marks pinned operands or clobbers. They get two points of their own, so
	// that a value can have for life the register where it is pinned.
	hasFixedRegs instFlags = 1 << iota
	isCopy
	isInput
	isUndef
	clobbersEarly
	mayReplay   // a vector load in a loop, on a target with XNACK
	mayPair     // it may be half of a V_DUAL
	accumulates // it has a shorter form if its last source is its destination
)

func (in *inst) is(flags instFlags) bool { return in.flags&flags != 0 }

func (in *inst) extraPoints() int32 { return int32(in.flags & hasFixedRegs) }

// readPoint and writePoint are when operands must be in their registers.
func (in *inst) readPoint() int32  { return in.point + in.extraPoints() }
func (in *inst) writePoint() int32 { return in.point + in.extraPoints() + 1 }
func (in *inst) after() int32      { return in.point + 2*in.extraPoints() + 1 }

// operand is a run of registers that an instruction names. A Copy has one for
// each register.
type operand struct {
	members int32
	site    int32 // the bundle of its first register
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

// mention is a block that defines a value, or uses what came into it.
type mention struct {
	block, next int32
	defines     bool
}

func (c *code) noteUse(r mir.Reg, b int32) {
	v := &c.values[r]
	if r == mir.NoReg || v.defBlock == b {
		return
	}
	if v.firstBlock < 0 {
		v.firstBlock = b
		v.flags |= usedFirst
	}
	v.lastBlock = max(v.lastBlock, b)
	if v.mentions == 0 || c.mentions[v.mentions].block != b {
		c.mentions = append(dense.Roomy(c.mentions), mention{block: b, next: v.mentions})
		v.mentions = int32(len(c.mentions) - 1)
	}
}

func (c *code) noteDef(r mir.Reg) {
	v, b := &c.values[r], c.current
	if r == mir.NoReg || v.defBlock == b {
		return
	}
	if v.firstBlock < 0 {
		v.firstBlock = b
	}
	if v.defBlock >= 0 {
		c.mentions = append(dense.Roomy(c.mentions), mention{block: v.defBlock, next: v.mentions, defines: true})
		v.mentions = int32(len(c.mentions) - 1)
	}
	v.defBlock, v.lastBlock = b, b
	v.flags |= isDefined
}

// findLoops takes a loop to be the blocks from a back edge's target to its source.
func (c *code) findLoops() {
	for i := range c.blocks {
		b := &c.blocks[i]
		b.latch = -1
		for edge, p := range c.f.Blocks[i].Preds {
			c.noteEdge(p, int32(i), edge)
			if p >= int32(i) {
				b.latch = max(b.latch, p)
			}
		}
	}
	loop := int32(-1)
	for i := range int32(len(c.blocks)) {
		for loop >= 0 && c.blocks[loop].latch < i {
			loop = c.blocks[loop].outer
		}
		b := &c.blocks[i]
		if b.latch >= 0 {
			for l := loop; l >= 0 && c.blocks[l].latch < b.latch; l = c.blocks[l].outer {
				c.blocks[l].latch = b.latch
			}
			b.outer, loop = loop, i
		}
		if b.loop, b.outermost = loop, i; loop >= 0 && (loop != i || b.outer >= 0) {
			b.outermost = c.blocks[i-1].outermost
		}
	}
}

func (c *code) noteEdge(from, to int32, edge int) {
	succs, edges := c.f.Blocks[from].Succs, &c.blocks[from].edges
	if succs[0] != to {
		edges[1] = int32(edge)
	} else if edges[0] = int32(edge); len(succs) > 1 && succs[1] == to {
		edges[1] = int32(slices.Index(c.f.Blocks[to].Preds, from))
	}
}

// extent returns two blocks that enclose a value's life.
func (c *code) extent(v *value) (first, last int32) {
	return c.blocks[v.firstBlock].outermost, max(v.lastBlock, c.blocks[c.blocks[v.lastBlock].outermost].latch)
}

// forArguments calls visit with the values that the phis of s take from b.
func (c *code) forArguments(b, s int32, visit func(p *phi, r mir.Reg)) {
	phis := c.phisOf(&c.blocks[s])
	if len(phis) == 0 {
		return
	}
	for side, succ := range c.f.Blocks[b].Succs {
		for j := 0; succ == s && j < len(phis); j++ {
			if r := c.argument(&phis[j], int(c.blocks[b].edges[side])); r != mir.NoReg {
				visit(&phis[j], r)
			}
		}
	}
}

// spill gives r a slot, unless it can be rematerialised.
func (c *code) spill(r mir.Reg) {
	if v := &c.values[r]; !v.is(isConstant | isSpilled) {
		v.flags |= isSpilled
		c.spills++
	}
}
