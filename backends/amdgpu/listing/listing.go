// Package listing holds a function between register allocation and encoding:
// real instructions on physical registers, each with a summary of the unit
// that runs it and the registers that it touches.
package listing

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// NoBlock stands for a successor that a block lacks.
const NoBlock = -1

// Block is a run of instructions of which only the last may branch.
type Block struct {
	Insts []*Inst
	// Succs are where a conditional branch goes if taken and if not. Any other
	// block has at most the first; its jump is implied until LayOut.
	Succs [2]int32
}

// Successors returns the Succs that the block has.
func (b *Block) Successors() []int32 {
	switch {
	case b.Succs[0] == NoBlock:
		return nil
	case b.Succs[1] == NoBlock:
		return b.Succs[:1]
	}
	return b.Succs[:]
}

// Func is a function. Its memory serves one function after another.
type Func struct {
	Target *target.Target
	Kernel bool
	Blocks []Block
	// Kinds and Named gather the kinds and registers of all instructions made.
	Kinds Kind
	Named RegSet

	chunks [][]Inst // the memory of the instructions, which never move
	chunk  int      // the least size of the next one
	made   int
	lists  []*Inst // the memory of every Block.Insts
	open   int     // where the list being built starts

	opKinds [isa.NumOps]Kind // zero until needed
	solver  dataflow.Solver[version]
	layout  layout
}

// Reset empties f for a function of about so many blocks and instructions.
func (f *Func) Reset(t *target.Target, kernel bool, blocks, size int) {
	if f.Target != t {
		clear(f.opKinds[:])
	}
	const rewrites, largestChunk = 6, 4096
	f.Target, f.Kernel, f.Blocks, f.Kinds, f.Named = t, kernel, dense.Emptied(f.Blocks, blocks), 0, RegSet{}
	f.Recycle()
	// Several chunks fit the memory that earlier passes have left, where one would not.
	f.made, f.chunk, f.lists, f.open = 0, min(size/8+32, largestChunk), slices.Grow(f.lists[:0], rewrites*size), 0
}

// Recycle gives up the memory of the instructions.
func (f *Func) Recycle() {
	for i := range f.chunks {
		dense.Recycle(&f.chunks[i])
	}
	f.chunks, f.Blocks = f.chunks[:0], f.Blocks[:0]
}

// Made returns how many instructions have been made, those since dropped included.
func (f *Func) Made() int { return f.made }

// Blank returns an instruction for the caller to fill and then to Describe.
func (f *Func) Blank(op isa.Op) *Inst {
	if n := len(f.chunks); n == 0 || len(f.chunks[n-1]) == cap(f.chunks[n-1]) {
		f.chunks = append(f.chunks, dense.Emptied[Inst](nil, f.chunk))
	}
	chunk := &f.chunks[len(f.chunks)-1]
	*chunk = (*chunk)[:len(*chunk)+1]
	in := &(*chunk)[len(*chunk)-1]
	f.made++
	*in = Inst{}
	in.Op = op
	return in
}

// New returns an instruction without modifiers.
func (f *Func) New(op isa.Op, dst isa.Operand, src ...isa.Operand) *Inst {
	in := f.Blank(op)
	in.Dst[0] = dst
	copy(in.Src[:], src)
	return f.Describe(in)
}

// Immediate returns an instruction that has only an immediate.
func (f *Func) Immediate(op isa.Op, value int32) *Inst {
	in := f.Blank(op)
	in.Offset = value
	return f.Describe(in)
}

// Put appends an instruction to the list being built.
func (f *Func) Put(in *Inst) { f.lists = append(f.lists, in) }

// Take returns what has been Put since the last Take.
func (f *Func) Take() []*Inst {
	list := slices.Clip(f.lists[f.open:])
	f.open = len(f.lists)
	return list
}

// PutAddress puts the instructions that set an SGPR pair to the address of a
// symbol or, if kind is ToBlock, of the next block to run. They overwrite SCC.
func (f *Func) PutAddress(pair isa.Reg, kind Kind, ref uint32) {
	f.Put(f.New(isa.S_GETPC_B64, isa.R(pair, 2)))
	if f.Target.Has(feature.ZeroExtendedPC) {
		f.Put(f.New(isa.S_SEXT_I32_I16, isa.R(pair+1, 1), isa.R(pair+1, 1)))
	}
	for half, op := range [...]isa.Op{isa.S_ADD_U32, isa.S_ADDC_U32} {
		r := isa.R(pair+isa.Reg(half), 1)
		in := f.New(op, r, r, isa.C(0))
		in.Literal, in.Ref = 1<<1, ref
		in.Kind |= kind | Verbatim
		f.Put(in)
	}
}

// A version counts the changes to a block's state on entry. It is zero until the block is reached.
type version uint32

func (v version) Join(w version) version { return max(v, w) }

// Solve runs a forward analysis to its fixed point. Its states are too large to
// copy, so the caller keeps them and the solver only follows their versions. It
// calls visit for a block whose state on entry is new, and then flow for each
// successor, which joins the visit's result to that successor's state and reports a change.
func (f *Func) Solve(visit func(b int32), flow func(to int32) bool) {
	latest := version(1)
	f.solver.Solve(dataflow.Problem[version]{Nodes: len(f.Blocks), LoopsFirst: true, Transfer: func(s *dataflow.Solver[version], b dataflow.Node) version {
		if b == 0 {
			s.Raise(b, 1)
		}
		if s.Fact(b) == 0 {
			return 0
		}
		visit(int32(b))
		for _, to := range f.Blocks[b].Successors() {
			if s.Raise(dataflow.Node(to), 1); flow(to) {
				latest++
				s.Raise(dataflow.Node(to), latest)
			}
		}
		return 0
	}})
}

// Number returns, in starts' memory, the position of each block's first
// instruction if every block is followed by one spare place, and then the total.
func (f *Func) Number(starts []int32) []int32 {
	starts = append(dense.Emptied(starts, len(f.Blocks)+1), 0)
	for i := range f.Blocks {
		starts = append(starts, starts[i]+int32(len(f.Blocks[i].Insts))+1)
	}
	return starts
}
