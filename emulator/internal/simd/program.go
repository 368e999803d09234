package simd

import (
	"math"
	"slices"
)

// A Program does one instruction's work in all lanes.
type Program struct {
	masked []step
	whole  []step // for when all lanes are active, so that results go straight to their registers
}

// A step is one pass over a register. Registers are byte offsets in the file.
type step struct {
	code uintptr
	dst  uint32
	args [3]uint32
}

// Temporaries is how many registers a program may use at the start of the file.
const Temporaries = 16

// Run runs the program on a wave of so many lanes, whose vector registers follow
// the temporaries in file. It returns false, having changed no register, if it
// declines because of an active lane's values.
func (p *Program) Run(file []Lanes, scalars []uint32, exec uint64, lanes int) bool {
	steps := p.masked
	if exec == 1<<lanes-1 {
		steps = p.whole
	}
	return run(&steps[0], &file[0], &scalars[0], exec, lanes)
}

type kernel struct {
	name string
	args int
}

// An opcode is an index in kernels, or one of those below.
type opcode uint8

const copyKernel opcode = 0

const (
	constant  = opcode(len(kernels)) + iota // of 64 bits, repeated
	scalar                                  // a scalar register in every lane
	loadMask                                // all ones where a lane mask has its bit
	require                                 // declines unless each active lane is negative
	store                                   // to the active lanes
	storeMask                               // the active lanes' signs, to scalar registers
	finish
	numOpcodes
	register // takes no step
)

// A node is an operation in SSA form.
type node struct {
	op   opcode
	args [3]ref
	imm  uint64 // a constant, or a register's number
}

// A ref is a node's index plus one, or zero for none.
type ref uint16

// A Value is a 32-bit value for each lane, or a 64-bit one in two registers.
type Value [2]ref

func (v Value) isWide() bool { return v[1] != 0 }

// A Builder makes programs. It numbers values, so a recipe may repeat itself for free.
type Builder struct {
	nodes    []node
	stores   []node
	failed   bool
	lastUse  []ref
	location []uint32
	steps    []step
}

// Fail makes Finish return no program.
func (b *Builder) Fail() { b.failed = true }

func (b *Builder) add(n node) ref {
	if i := slices.Index(b.nodes, n); i >= 0 {
		return ref(i + 1)
	}
	b.nodes = append(b.nodes, n)
	return ref(len(b.nodes))
}

func (b *Builder) node(r ref) *node { return &b.nodes[r-1] }

// Register returns a register of the file.
func (b *Builder) Register(i int) Value { return Value{b.add(node{op: register, imm: uint64(i)})} }

// Constant returns the same number in each lane.
func (b *Builder) Constant(v uint32) Value {
	return Value{b.add(node{op: constant, imm: uint64(v)<<32 | uint64(v)})}
}

// Scalar returns a scalar register in each lane.
func (b *Builder) Scalar(i int) Value { return Value{b.add(node{op: scalar, imm: uint64(i)})} }

// Mask returns all ones in the lanes whose bit is set in scalar registers.
func (b *Builder) Mask(i int) Value { return Value{b.add(node{op: loadMask, imm: uint64(i)})} }

// Store writes a 32-bit value to a register's active lanes, after all else is computed.
func (b *Builder) Store(i int, v Value) {
	b.stores = append(b.stores, node{store, [3]ref{v[0]}, uint64(i)})
}

// StoreMask writes the signs of v's active lanes to scalar registers.
func (b *Builder) StoreMask(i int, v Value) {
	if v.isWide() {
		v, _ = b.Halves(v)
	}
	b.stores = append(b.stores, node{storeMask, [3]ref{v[0]}, uint64(i)})
}

// Finish returns the program, or nil if a recipe was missing. It leaves the builder empty.
func (b *Builder) Finish() (p *Program) {
	if !b.failed && Host != Portable {
		b.copyOverwritten()
		b.findLastUses()
		b.steps = b.steps[:0]
		b.emit(false)
		masked := len(b.steps)
		if b.emit(true); !b.failed {
			steps := slices.Clone(b.steps)
			p = &Program{steps[:masked], steps[masked:]}
		}
	}
	b.nodes, b.stores, b.failed = b.nodes[:0], b.stores[:0], false
	return p
}

// copyOverwritten keeps a store from reading a register that an earlier one has written.
func (b *Builder) copyOverwritten() {
	for i := range b.stores {
		from := &b.stores[i].args[0]
		if n := b.node(*from); n.op == register && slices.ContainsFunc(b.stores[:i], func(s node) bool { return s.op == store && s.imm == n.imm }) {
			*from = b.add(node{op: copyKernel, args: [3]ref{*from}})
		}
	}
}

const untilTheEnd = math.MaxUint16

// findLastUses leaves zero for a dead node.
func (b *Builder) findLastUses() {
	b.lastUse = slices.Grow(b.lastUse[:0], len(b.nodes)+1)[:len(b.nodes)+1]
	clear(b.lastUse)
	for _, s := range b.stores {
		b.lastUse[s.args[0]] = untilTheEnd
	}
	for r := ref(len(b.nodes)); r > 0; r-- {
		n := b.node(r)
		if n.op == require {
			b.lastUse[r] = r
		}
		for _, arg := range n.args {
			if b.lastUse[r] != 0 {
				b.lastUse[arg] = max(b.lastUse[arg], r)
			}
		}
	}
}

const registerBytes = 4 * MaxLanes

// emit appends the steps, and gives out the temporaries by linear scan.
func (b *Builder) emit(whole bool) {
	b.location = slices.Grow(b.location[:0], len(b.nodes)+1)[:len(b.nodes)+1]
	free := uint64(1)<<Temporaries - 1
	for i, n := range b.nodes {
		r := ref(i + 1)
		if b.location[r] = uint32(n.imm) * registerBytes; b.lastUse[r] == 0 || n.op == register {
			continue
		}
		s := step{code: codeOf(n.op), args: [3]uint32{uint32(n.imm), uint32(n.imm >> 32)}}
		for j, arg := range n.args {
			if arg != 0 {
				if s.args[j] = b.location[arg]; b.lastUse[arg] == r {
					free |= 1 << (s.args[j] / registerBytes) & (1<<Temporaries - 1)
				}
			}
		}
		if dst, ok := b.destination(r); ok && whole {
			s.dst = dst
		} else if n.op != require {
			b.failed = b.failed || free == 0
			s.dst, free = uint32(First(free))*registerBytes, free&(free-1)
		}
		b.location[r], b.steps = s.dst, append(b.steps, s)
	}
	for _, n := range b.stores {
		s := step{code: codeOf(n.op), dst: uint32(n.imm), args: [3]uint32{b.location[n.args[0]]}}
		if n.op == store {
			if s.dst *= registerBytes; s.dst == s.args[0] {
				continue
			} else if whole {
				s.code = codeOf(copyKernel)
			}
		}
		b.steps = append(b.steps, s)
	}
	b.steps = append(b.steps, step{code: codeOf(finish)})
}

// destination returns the register in which r may be computed: the one that it is
// stored to, if nothing later declines or reads the old content.
func (b *Builder) destination(r ref) (location uint32, ok bool) {
	i := slices.IndexFunc(b.stores, func(s node) bool { return s.op == store && s.args[0] == r })
	if i < 0 {
		return 0, false
	}
	for j, n := range b.nodes {
		if other := ref(j + 1); n.op == require && other > r || n.op == register && n.imm == b.stores[i].imm && b.lastUse[other] > r {
			return 0, false
		}
	}
	return uint32(b.stores[i].imm) * registerBytes, true
}
