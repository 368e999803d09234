// Package randkernel generates random AMDGPU kernels as LLVM IR text, and
// shrinks those that expose a fault.
//
// A kernel has exactly one right result: it ends, has no data race, and lets
// neither poison nor the bits of a NaN reach its output. So any two compilers must
// agree on it.
//
// A program is kept as blocks of assignments to mutable variables, from which
// statements and edges can be dropped freely. Only printing makes SSA of it.
package randkernel

// A Program is a kernel named k, the functions that it calls, and its input.
type Program struct {
	input     input
	target    string      // the only one that it serves, if any
	functions []*function // callees first, the kernel last
	globals   []global
}

// A global is a definition that is printed only if its name is mentioned.
type global struct{ name, text string }

type function struct {
	name   string
	header string // of the definition, with $0, $1... for the parameters
	params []*variable
	blocks []*block
}

// A variable holds its initial value until a statement assigns it. A constant
// is a variable that none does.
type variable struct {
	typ     typ
	initial string
}

type statement struct {
	id   int
	dst  *variable // or nil
	text string    // with $d for dst and $0, $1... for args; empty for dst = args[0]
	args []*variable
	// effect keeps the statement although nothing reads dst.
	effect bool
	// guard marks a statement on which the program's being well-defined rests,
	// such as the masking of an index. The shrinker leaves it alone.
	guard bool
}

type block struct {
	id         int
	statements []*statement
	exit       exit
}

// An exit ends a block. With no targets it returns value, if there is one.
// With one it jumps. With more it switches on value if it has cases, and else
// branches on it.
type exit struct {
	value   *variable
	targets []*block // a switch's default comes first
	cases   []int
	// loops says that targets[0] lies backwards, and value bounds its trips.
	loops    bool
	guard    bool   // as in a statement
	metadata string // of a branch
}

func jump(to *block) exit { return exit{targets: []*block{to}} }

// reachable returns the blocks that control can reach, in layout order.
func (f *function) reachable() []*block {
	seen := map[*block]bool{f.blocks[0]: true}
	for work := []*block{f.blocks[0]}; len(work) > 0; work = work[1:] {
		for _, target := range work[0].exit.targets {
			if !seen[target] {
				seen[target] = true
				work = append(work, target)
			}
		}
	}
	var blocks []*block
	for _, b := range f.blocks {
		if seen[b] {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// predecessors lists the source of each edge among the blocks.
func predecessors(blocks []*block) map[*block][]*block {
	preds := make(map[*block][]*block)
	for _, b := range blocks {
		for _, target := range b.exit.targets {
			preds[target] = append(preds[target], b)
		}
	}
	return preds
}
