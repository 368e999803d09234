package listing

import (
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// layout is the working memory of LayOut. Its tables go by the old numbers.
type layout struct {
	old    []Block
	final  []int32 // where a jump to each block ends up
	starts []int32
	placed []int32 // each block's new number
	reach  int32
	spare  isa.Reg
}

// LayOut gives the blocks the branches that their order needs, and drops those
// that are empty or unreachable. A jump over more than reach instructions goes
// through the SGPR pair spare and overwrites SCC.
func (f *Func) LayOut(reach int, spare isa.Reg) {
	l := &f.layout
	l.reach, l.spare = int32(reach), spare
	f.threadJumps()
	f.Solve(func(int32) {}, func(int32) bool { return false })
	l.starts, l.placed = f.Number(l.starts), dense.Zeroed(l.placed, len(f.Blocks))
	l.old, f.Blocks = f.Blocks, dense.Emptied(l.old, len(f.Blocks)+len(f.Blocks)/4)
	for b := int32(0); int(b) < len(l.old); {
		next := b + 1
		for int(next) < len(l.old) && f.solver.Fact(dataflow.Node(next)) == 0 {
			next++
		}
		l.placed[b] = int32(len(f.Blocks))
		f.place(b, next)
		b = next
	}
	f.renumber()
}

// threadJumps leads each edge past the empty blocks that it would go through.
func (f *Func) threadJumps() {
	l := &f.layout
	l.final = dense.Zeroed(l.final, len(f.Blocks))
	for b := int32(len(f.Blocks)) - 1; b >= 0; b-- {
		block := &f.Blocks[b]
		for i, to := range block.Successors() {
			if to > b {
				block.Succs[i] = l.final[to]
			}
		}
		if block.Succs[1] != NoBlock && block.Succs[0] == block.Succs[1] {
			block.Insts, block.Succs[1] = block.Insts[:len(block.Insts)-1], NoBlock
		}
		l.final[b] = b
		if len(block.Insts) == 0 && block.Succs[0] != NoBlock {
			l.final[b] = block.Succs[0]
		}
	}
}

// Until renumber, a successor is an old number, or added(n) for the new number n.
func added(n int) int32 { return int32(NoBlock - 1 - n) }

// place appends the old block b, and the jumps that it needs if next follows.
func (f *Func) place(b, next int32) {
	l := &f.layout
	block := l.old[b]
	taken, other := block.Succs[0], block.Succs[1]
	if other == NoBlock {
		if taken == NoBlock || taken == next {
			f.Blocks = append(f.Blocks, block)
			return
		}
		f.Blocks = append(f.Blocks, Block{block.Insts, [2]int32{added(len(f.Blocks) + 1), NoBlock}})
		f.placeJump(b, taken)
		return
	}
	branch := block.Insts[len(block.Insts)-1]
	closesLoop := other <= b && taken > b // its conditional branch should be the back edge
	if l.isFar(b, taken) || (taken == next || closesLoop) && !l.isFar(b, other) {
		branch.Op, taken, other = opposite(branch.Op), other, taken
	}
	branch.Kind |= ToBlock
	here := len(f.Blocks)
	switch {
	case l.isFar(b, taken):
		f.Blocks = append(f.Blocks, Block{block.Insts, [2]int32{added(here + 2), added(here + 1)}})
		f.placeJump(b, other)
		f.placeJump(b, taken)
	case other == next:
		f.Blocks = append(f.Blocks, Block{block.Insts, [2]int32{taken, other}})
	default:
		f.Blocks = append(f.Blocks, Block{block.Insts, [2]int32{taken, added(here + 1)}})
		f.placeJump(b, other)
	}
}

func (l *layout) isFar(from, to int32) bool {
	distance := l.starts[to] - l.starts[from+1]
	return distance > l.reach || -distance > l.reach
}

func (f *Func) placeJump(from, to int32) {
	var jump *Inst
	if l := &f.layout; l.isFar(from, to) {
		if f.Target.Supports(isa.S_WAIT_XCNT) { // the waits are in already, and an access may have the pair for its base
			f.Put(f.Immediate(isa.S_WAIT_XCNT, 0))
		}
		f.PutAddress(l.spare, ToBlock, 0)
		jump = f.New(isa.S_SETPC_B64, isa.Operand{}, isa.R(l.spare, 2))
	} else {
		jump = f.Immediate(isa.S_BRANCH, 0)
		jump.Kind |= ToBlock
	}
	f.Put(jump)
	f.Blocks = append(f.Blocks, Block{f.Take(), [2]int32{to, NoBlock}})
}

func (f *Func) renumber() {
	for i := range f.Blocks {
		block := &f.Blocks[i]
		for j, to := range block.Successors() {
			if to >= 0 {
				block.Succs[j] = f.layout.placed[to]
			} else {
				block.Succs[j] = added(int(to)) // which is its own inverse
			}
		}
	}
}

func opposite(branch isa.Op) isa.Op {
	switch branch {
	case isa.S_CBRANCH_SCC0, isa.S_CBRANCH_SCC1:
		return isa.S_CBRANCH_SCC0 + isa.S_CBRANCH_SCC1 - branch
	case isa.S_CBRANCH_VCCZ, isa.S_CBRANCH_VCCNZ:
		return isa.S_CBRANCH_VCCZ + isa.S_CBRANCH_VCCNZ - branch
	}
	return isa.S_CBRANCH_EXECZ + isa.S_CBRANCH_EXECNZ - branch
}
