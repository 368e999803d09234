// Package motion moves instructions to the blocks where they cost least: out
// of loops, and down into the branch that uses them. It makes no operation
// that was not there, so legal IR stays legal.
package motion

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Mover holds buffers that are reused from function to function. The zero
// value is ready.
type Mover struct {
	Spaces alias.Spaces

	*ir.Func
	graph cfg.Graph
	loops []loopInfo
	uses  []int32
	// usedIn is, by value, the block that dominates all the uses seen so far.
	usedIn  []ir.Block
	hoisted []bool
	arrived dense.Lists[ir.Value]
	moved   []ir.Value
}

// settle takes each moved instruction off its old block's list, and inserts
// them in order in their new blocks, at the index that at gives.
func (m *Mover) settle(at func(ir.Block) int) {
	if len(m.moved) == 0 {
		return
	}
	m.arrived.Reset(len(m.Blocks))
	for _, v := range m.moved {
		m.arrived.Count(int(m.Inst(v).Block))
	}
	m.arrived.Allocate()
	for _, v := range m.moved {
		m.arrived.Add(int(m.Inst(v).Block), v)
	}
	for b := range ir.Block(len(m.Blocks)) {
		insts := &m.Blocks[b].Insts
		*insts = slices.DeleteFunc(*insts, func(v ir.Value) bool { return m.Inst(v).Block != b })
		*insts = slices.Insert(*insts, at(b), m.arrived.Of(int(b))...)
	}
}

func (m *Mover) move(v ir.Value, to ir.Block) {
	m.Inst(v).Block = to
	m.moved = append(m.moved, v)
}
