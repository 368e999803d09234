package simd

import (
	"math"
	"slices"
)

type kernel struct {
	name string
	args int
}

// An opcode is an index in kernels, or one of those below.
type opcode uint8

const copyKernel opcode = 0

const (
	constant  = opcode(len(kernels)) + iota // of 64 bits, repeated
	loadMask                                // all ones where a lane mask has its bit
	require                                 // declines unless each active lane is negative
	storeMask                               // the active lanes' signs, to a scalar register
	storeWideMask
	finish
	highWords // of the arguments of the scalar kernel that follows
	firstScalarKernel
)

// These take no step.
const (
	register = firstScalarKernel + opcode(len(scalarKernels)) + iota
	uniform
)

func (op opcode) code() uint32 { return uint32(op) << 4 }

// A node is an operation in SSA form.
type node struct {
	op   opcode
	slot Slot
	args [3]ref
	imm  uint64
}

// A ref is a node's index plus one, or zero for none.
type ref uint16

// A Value is a 32-bit value for each lane, or a 64-bit one in two registers.
type Value [2]ref

func (v Value) isWide() bool { return v[1] != 0 }

// A Builder makes a template. It numbers values, so a recipe may repeat itself for free.
// Any register that it reads may turn out to be one that it stores to.
type Builder struct {
	nodes  []node
	stores []node
	failed bool
}

// Fail makes Finish return no template.
func (b *Builder) Fail() { b.failed = true }

func (b *Builder) add(n node) ref {
	if i := slices.Index(b.nodes, n); i >= 0 {
		return ref(i + 1)
	}
	b.nodes = append(b.nodes, n)
	return ref(len(b.nodes))
}

func (b *Builder) node(r ref) *node { return &b.nodes[r-1] }

// Register returns a vector register.
func (b *Builder) Register(s Slot) Value { return Value{b.add(node{op: register, slot: s})} }

// Constant returns the same number in each lane.
func (b *Builder) Constant(v uint32) Value { return Value{b.add(node{op: uniform, imm: uint64(v)})} }

// Uniform returns a scalar register or a constant in each lane.
func (b *Builder) Uniform(s Slot) Value { return Value{b.add(node{op: uniform, slot: s})} }

// Mask returns all ones in the lanes whose bit is set in scalar registers.
func (b *Builder) Mask(s Slot) Value { return Value{b.add(node{op: loadMask, slot: s})} }

// computed returns r, or a copy of it if it is one of the leaves from least on.
func (b *Builder) computed(r ref, least opcode) ref {
	if b.failed || b.node(r).op < least {
		return r
	}
	return b.add(node{op: copyKernel, args: [3]ref{r}})
}

// Store writes a 32-bit value to a register's active lanes, after all else is computed.
func (b *Builder) Store(s Slot, v Value) {
	b.stores = append(b.stores, node{op: copyKernel, slot: s, args: [3]ref{b.computed(v[0], register)}})
}

// StoreMask writes the signs of v's active lanes to one scalar register, or two.
func (b *Builder) StoreMask(s Slot, wide bool, v Value) {
	if v.isWide() {
		v, _ = b.Halves(v)
	}
	n := node{op: storeMask, slot: s, args: [3]ref{b.computed(v[0], register)}}
	if wide {
		n.op = storeWideMask
	}
	b.stores = append(b.stores, n)
}

// Finish returns the template, or nil if a recipe was missing.
func (b *Builder) Finish() Template {
	if b.failed {
		return nil
	}
	// The first temporary holds the exec mask.
	e := emitter{Builder: b, lastUse: b.lastUses(), places: make([]place, len(b.nodes)+1), free: 1<<Temporaries - 2}
	for i := range b.nodes {
		if r := ref(i + 1); e.lastUse[r] != 0 {
			e.emitNode(r)
		}
	}
	for _, n := range b.stores {
		if dst := (place{slot: n.slot}); e.places[n.args[0]] != dst {
			e.emit(n, dst)
		}
	}
	for i := range e.steps {
		if s := &e.steps[i]; s.code == require.code() {
			s.slots[tagOperand], s.operands[lengthOperand] = TagSlot, uint32(len(e.steps)-i)
		}
	}
	if b.failed {
		return nil
	}
	return e.steps
}

const untilTheEnd = math.MaxUint16

// lastUses has zero for a dead node.
func (b *Builder) lastUses() []ref {
	last := make([]ref, len(b.nodes)+1)
	for _, s := range b.stores {
		last[s.args[0]] = untilTheEnd
	}
	for r := ref(len(b.nodes)); r > 0; r-- {
		n := b.node(r)
		if n.op == require {
			last[r] = r
		}
		for _, arg := range n.args {
			if last[r] != 0 {
				last[arg] = max(last[arg], r)
			}
		}
	}
	return last
}

// An emitter turns nodes into steps, and gives out the temporaries by linear scan.
type emitter struct {
	*Builder
	lastUse []ref
	places  []place
	free    uint64
	steps   Template
}

// A place is an operand of a step.
type place struct {
	slot    Slot
	bits    uint32
	uniform bool
}

func (e *emitter) emitNode(r ref) {
	n := e.node(r)
	if n.op >= register {
		e.places[r] = place{n.slot, uint32(n.imm), n.op == uniform}
		return
	}
	for _, arg := range n.args {
		if p := e.places[arg]; arg != 0 && e.lastUse[arg] == r && p.slot == noSlot && !p.uniform {
			e.free |= 1 << (p.bits / registerBytes)
		}
	}
	if slot := e.destination(r); slot != noSlot {
		e.places[r].slot = slot
	} else if n.op != require {
		e.failed = e.failed || e.free == 0
		e.places[r].bits, e.free = uint32(First(e.free))*registerBytes, e.free&(e.free-1)
	}
	e.emit(*n, e.places[r])
}

func (e *emitter) emit(n node, dst place) {
	s := TemplateStep{Step{operands: [4]uint32{dst.bits, uint32(n.imm), uint32(n.imm >> 32)}, code: n.op.code()}, [4]Slot{dst.slot}}
	if n.op == loadMask {
		s.slots[1] = n.slot
	} else if n.op < constant && dst.slot != noSlot {
		s.code |= 1
	}
	for i, arg := range n.args {
		if p := e.places[arg]; arg != 0 {
			if s.slots[1+i], s.operands[1+i] = p.slot, p.bits; p.uniform {
				s.code |= 2 << i
			}
		}
	}
	e.steps = append(e.steps, s)
}

// destination returns the register in which r may be computed: the one that it is
// stored to, if nothing later declines or reads a register.
func (e *emitter) destination(r ref) Slot {
	i := slices.IndexFunc(e.stores, func(s node) bool { return s.op == copyKernel && s.args[0] == r })
	if i < 0 || e.node(r).op >= constant {
		return noSlot
	}
	for j, n := range e.nodes {
		if other := ref(j + 1); n.op == require && other > r || n.op == register && e.lastUse[other] > r {
			return noSlot
		}
	}
	return e.stores[i].slot
}
