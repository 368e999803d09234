package promote

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// loadThroughChoices turns a load from one of two allocas into a choice
// between two loads, which is what min and max by reference come to.
func (p *Promoter) loadThroughChoices() (changed bool) {
	var choices []ir.Value
	for _, b := range p.graph.RPO() {
		if !slices.ContainsFunc(p.Blocks[b].Insts, p.loadsFromChoice) {
			continue
		}
		for _, v := range p.Reopen(b) {
			if p.loadsFromChoice(v) {
				choice, t := p.Arg(v, 0), p.Type(v)
				p.Pos = p.Inst(v).Pos
				p.SetArgs(v, p.Arg(choice, 0), p.LoadFrom(t, p.Arg(choice, 1), 1), p.LoadFrom(t, p.Arg(choice, 2), 1))
				in := p.Inst(v)
				in.Op, in.Flags, in.AlignLog = ir.OpSelect, 0, 0
				delete(p.Ranges, v)
				choices = append(choices, choice)
			}
			p.Keep(v)
		}
	}
	p.removeUnused(choices)
	return len(choices) > 0
}

func (p *Promoter) loadsFromChoice(v ir.Value) bool {
	in := p.Inst(v)
	if in.Op != ir.OpLoad || !alias.IsPlain(in) || p.Op(p.Arg(v, 0)) != ir.OpSelect {
		return false
	}
	choice, size := p.Arg(v, 0), p.Module.StoreSize(in.Type)
	return p.holds(p.Arg(choice, 1), size) && p.holds(p.Arg(choice, 2), size)
}

// holds reports whether size bytes at an address surely lie in an alloca.
func (p *Promoter) holds(address ir.Value, size uint64) bool {
	o := p.objectAt(address)
	if o == nil {
		return false
	}
	at := p.pointers[address]
	return at.stride == 0 && at.offset >= 0 && uint64(at.offset)+size <= uint64(o.size)
}

func (p *Promoter) removeUnused(values []ir.Value) {
	if len(values) == 0 {
		return
	}
	uses := new(cfg.Uses).Build(p.Func)
	for _, v := range values {
		if len(uses.Of(v)) == 0 {
			p.Remove(v)
		}
	}
	p.Sweep()
}
