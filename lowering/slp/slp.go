// Package slp is superword-level parallelism (Larsen and Amarasinghe, 2000) for phis
// alone. Front ends carry each element of a tile in a phi of its own. Where those
// are narrower than a register and come from neighbouring lanes of a vector, one phi
// of a register's worth replaces them, and the lanes are never unpacked.
package slp

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A lane is an element of a vector, as it arrives along an edge.
type lane struct {
	from   ir.Block
	vector ir.Value
	index  uint64
}

type packer struct {
	ir.Builder
	phiOf    map[lane]ir.Value
	extracts []ir.Value
}

// lanesOf returns how many values of a type fill a register, or zero if it is not to be packed.
func lanesOf(t ir.Type) int {
	if t == ir.I8 || t == ir.I16 || t == ir.F16 || t == ir.BF16 {
		return 32 / t.Bits()
	}
	return 0
}

// Run packs the phis of f, and reports whether there were any.
func Run(f *ir.Func) (changed bool) {
	isNarrow := func(v ir.Value) bool { return lanesOf(f.Type(v)) > 0 }
	hasNarrow := func(b ir.Block) bool { return slices.ContainsFunc(f.Phis(b), isNarrow) }
	found := false
	for b := range ir.Block(len(f.Blocks)) {
		found = found || hasNarrow(b)
	}
	if !found {
		return false
	}
	p := packer{Builder: ir.Builder{Func: f}}
	for _, b := range cfg.New(f).RPO() { // so that a phi of packed phis finds their lanes
		if hasNarrow(b) && p.packBlock(b) {
			changed = true
		}
	}
	f.Sweep()
	return changed
}

func (p *packer) laneOn(phi ir.Value, edge int) (lane, bool) {
	arg := p.Resolve(p.Arg(phi, edge))
	if p.Op(arg) != ir.OpExtractElement {
		return lane{}, false
	}
	index, ok := p.Uint(p.Arg(arg, 1))
	return lane{p.Targets(phi)[edge], p.Arg(arg, 0), index}, ok
}

// isFree reports whether all of a phi's arguments may already lie in packed registers.
func (p *packer) isFree(phi ir.Value) bool {
	return !slices.ContainsFunc(p.ResolveArgs(phi), func(arg ir.Value) bool {
		return !p.IsConstant(arg) && p.Op(arg) != ir.OpPhi && p.Op(arg) != ir.OpExtractElement
	})
}

func (p *packer) packBlock(b ir.Block) bool {
	phis, firsts := slices.Clone(p.Phis(b)), []lane(nil)
	p.phiOf, p.extracts = map[lane]ir.Value{}, p.extracts[:0]
	for _, phi := range phis {
		n := uint64(lanesOf(p.Type(phi)))
		if n == 0 || !p.isFree(phi) || len(slices.Compact(slices.Sorted(slices.Values(p.Targets(phi))))) < len(p.Targets(phi)) {
			continue
		}
		for edge := range p.Args(phi) {
			if at, ok := p.laneOn(phi, edge); ok {
				if p.phiOf[at] = phi; at.index%n == 0 {
					firsts = append(firsts, at)
				}
			}
		}
	}
	for _, first := range firsts {
		if group := p.groupFrom(first); group != nil {
			phis = append(phis, p.pack(group, b))
		}
	}
	isPhi := func(v ir.Value) bool { return p.Op(v) == ir.OpPhi || p.Op(v) == ir.OpReplaced }
	rest := slices.DeleteFunc(p.Blocks[b].Insts, isPhi)
	p.Blocks[b].Insts = slices.Concat(phis, p.extracts, rest)
	return len(p.extracts) > 0
}

// groupFrom returns the phis of a register's lanes, if all are there and not yet packed.
func (p *packer) groupFrom(at lane) (group []ir.Value) {
	for range lanesOf(p.Type(at.vector).Scalar()) {
		phi := p.phiOf[at]
		if p.Op(phi) != ir.OpPhi || slices.Contains(group, phi) {
			return nil
		}
		group, at.index = append(group, phi), at.index+1
	}
	return group
}

// pack returns a phi of vectors for a group, whose members become its extracts.
func (p *packer) pack(group []ir.Value, b ir.Block) ir.Value {
	first, preds := *p.Inst(group[0]), slices.Clone(p.Targets(group[0]))
	t, args := ir.Vector(first.Type, len(group)), make([]ir.Value, len(preds))
	for edge, pred := range preds {
		p.Block, p.Pos, args[edge] = pred, first.Pos, p.Undef(t)
		end := dense.Pop(&p.Blocks[pred].Insts)
		for i, phi := range group {
			args[edge] = p.Emit(ir.Inst{Op: ir.OpInsertElement, Type: t}, args[edge], p.Incoming(phi, pred), p.Const(ir.I32, uint64(i)))
		}
		p.Keep(end)
	}
	packed := p.New(ir.Inst{Op: ir.OpPhi, Type: t, Pos: first.Pos}, args...)
	p.SetTargets(packed, preds...)
	p.Inst(packed).Block = b
	for i, phi := range group {
		extract := p.New(ir.Inst{Op: ir.OpExtractElement, Type: first.Type, Pos: first.Pos}, packed, p.Const(ir.I32, uint64(i)))
		p.Inst(extract).Block, p.extracts = b, append(p.extracts, extract)
		p.Replace(phi, extract)
	}
	return packed
}
