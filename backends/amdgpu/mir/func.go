// Package mir is the AMDGPU back end's machine IR.
//
// A function passes through two control-flow graphs. Selection leaves the
// per-lane graph, which is the IR's own: each lane follows it alone, so VGPRs
// are allocated on it as on an ordinary processor, and a move on one of its
// edges touches only the lanes that take the edge. Package flow then replaces
// it with the per-wave graph, whose blocks run under an execution mask, and
// SGPRs are allocated on that.
//
// In both, a block ends in its one terminator, and only back edges of loops
// lead to a block with a lower number. S_BRANCH goes to Succs[0]; an
// S_CBRANCH goes to Succs[0] if taken and otherwise to Succs[1].
package mir

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Func is a function in machine instructions.
type Func struct {
	IR     *ir.Func          `text:"-"`
	Target *target.Target    `text:"-"`
	Attrs  target.Attributes `text:"-"`
	Inputs target.Inputs     `text:"-"`

	Blocks []Block   `text:"-"`
	Regs   []RegInfo `text:"-"` // indexed by Reg
	Tuples []Reg     `text:"-"`
	Wide   []uint64  `text:"-"`
	Groups []Group   `text:"-"`
	// code is the memory of the blocks' instructions, but for those that have outgrown it.
	code []Inst `text:"-"`
	// Mods holds the modifiers that Inst has no room for. Entry zero has none.
	Mods []isa.Mods `text:"-"`

	// MaxVGPRs, MaxAGPRs and MaxSGPRs are the budget.
	MaxVGPRs, MaxAGPRs, MaxSGPRs int
	Frame                        Frame
	// Peak and ScalarPeak are the most VGPRs and SGPRs that the scheduler expects to be live at once.
	Peak, ScalarPeak int `text:"-"`
	// Used is filled in by the allocator.
	Used Usage
}

// Frame is a function's private memory: the arguments passed on the stack,
// its allocas, and then what the allocator adds. The stack grows upwards.
type Frame struct {
	// Base is absent in a kernel, whose frame starts at address zero; the
	// stack pointer in a leaf; and otherwise the frame pointer.
	Base Operand `text:"-"`
	Size int
	// HasCalls and Dynamic (it has an alloca of unknown size) tell whether the
	// prologue must move the stack pointer past the frame.
	HasCalls, Dynamic bool
	// WholeWave is the VGPRs that are written with every lane on, which a callee must restore.
	WholeWave Operand `text:"-"`
}

// Usage counts the registers of each file up to the highest one named.
type Usage struct {
	VGPRs, AGPRs, SGPRs        int
	VCC                        bool
	SpilledVGPRs, SpilledSGPRs int
	// Spare is the first of two SGPRs that hold nothing between instructions.
	// Whoever uses them, as a long branch does, raises SGPRs.
	Spare isa.Reg
}

// Block is a basic block.
type Block struct {
	Phis         []Phi // on the per-lane graph only
	Insts        []Inst
	Preds, Succs []int32
	// Loop is the header of the innermost loop that holds the block, or -1.
	// Depth is the number of such loops.
	Loop, Depth int32
}

// Phi chooses among registers of Dst's bank, one for each of the block's
// Preds. Package flow makes variables of the scalar ones.
type Phi struct {
	Dst  Reg
	Args []Reg
}

// Reset empties f for another function, and keeps its buffers.
func (f *Func) Reset(fn *ir.Func, t *target.Target) {
	f.Recycle()
	*f = Func{
		IR: fn, Target: t, Attrs: target.AttributesOf(fn),
		Regs: append(f.Regs[:0], RegInfo{}), Tuples: f.Tuples[:0], Wide: f.Wide[:0],
		Mods: append(f.Mods[:0], isa.Mods{}),
	}
	f.SetBudget(t.Budget(&f.Attrs))
}

// Recycle gives up the memory of f's instructions and registers.
func (f *Func) Recycle() {
	f.Blocks = nil
	dense.Recycle(&f.code)
	dense.Recycle(&f.Regs)
	dense.Recycle(&f.Tuples)
}

// NumInsts counts the instructions.
func (f *Func) NumInsts() (n int) {
	for b := range f.Blocks {
		n += len(f.Blocks[b].Insts)
	}
	return n
}

// SetCode gives each block its instructions, which lie in code up to its entry in
// ends. The memory of code is then f's, and that of the old instructions is recycled.
func (f *Func) SetCode(code []Inst, ends []int32) {
	start := int32(0)
	for b := range f.Blocks {
		f.Blocks[b].Insts, start = code[start:ends[b]:ends[b]], ends[b]
	}
	dense.Recycle(&f.code)
	f.code = code
}

// SetBudget replaces the budget that the function's own attributes give.
func (f *Func) SetBudget(b target.Budget) {
	f.MaxVGPRs, f.MaxAGPRs, f.MaxSGPRs = b.VGPRs, b.AGPRs, b.SGPRs
}

// WantsAGPRs reports whether so many live values call for the accumulators of matrix
// instructions to be in AGPRs. For a small excess, spilling to those is cheaper.
func (f *Func) WantsAGPRs(peak int) bool { return f.MaxAGPRs > 0 && peak > f.MaxVGPRs+f.MaxVGPRs/16 }

// Terminator returns the block's last instruction.
func (b *Block) Terminator() *Inst { return &b.Insts[len(b.Insts)-1] }

// AddGroup returns the index for a new group.
func (f *Func) AddGroup(g Group) uint32 {
	f.Groups = append(f.Groups, g)
	return uint32(len(f.Groups) - 1)
}

// AddMods returns the index for a new set of rare modifiers.
func (f *Func) AddMods(m isa.Mods) uint32 {
	f.Mods = append(dense.Roomy(f.Mods), m)
	return uint32(len(f.Mods) - 1)
}
