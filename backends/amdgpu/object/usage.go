package object

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// usage is what a function takes, together with all that it may call.
type usage struct {
	sgprs, vgprs, agprs int
	vcc                 bool
	stack               int
	// unbounded is set if stack is only a lower bound, and the runtime must add to it.
	unbounded bool
}

func ownUsage(c *emit.Code) usage {
	return usage{c.Used.SGPRs, c.Used.VGPRs, c.Used.AGPRs, c.Used.VCC, c.Frame.Size, c.Frame.Dynamic || c.CallsIndirectly}
}

func (u *usage) cover(other usage) {
	u.sgprs, u.vgprs, u.agprs = max(u.sgprs, other.sgprs), max(u.vgprs, other.vgprs), max(u.agprs, other.agprs)
	u.vcc, u.stack, u.unbounded = u.vcc || other.vcc, max(u.stack, other.stack), u.unbounded || other.unbounded
}

// outsideUsage is what a function of another object may take: the budget of one
// that has no attributes, with the AGPRs that its caller provides for.
func (b *builder) outsideUsage(agprs int) usage {
	if !b.t.Has(feature.AGPRs) {
		agprs = 0
	}
	unlimited := *b.t
	unlimited.MaxVGPRs, unlimited.MaxSGPRs = 0, 0
	budget := unlimited.Budget(&target.Attributes{MaxWorkgroupSize: target.MaxWorkgroupSize})
	return usage{sgprs: budget.SGPRs, vgprs: budget.VGPRs, agprs: agprs, vcc: true, unbounded: true}
}

// usages returns each function's usage, by symbol.
func (b *builder) usages() []usage {
	anyTaken := ir.Block(len(b.codes)) // the callee of every call through a pointer
	nodes, callees := []ir.Block{anyTaken}, make([][]ir.Block, anyTaken+1)
	callees[anyTaken] = b.symbols(b.plan.Taken())
	for s, code := range b.codes {
		if code != nil {
			if nodes, callees[s] = append(nodes, ir.Block(s)), b.symbols(code.Callees); code.CallsIndirectly {
				callees[s] = append(callees[s], anyTaken)
			}
		}
	}
	graph := cfg.FromLists(new(cfg.Graph), len(callees), func(s ir.Block) []ir.Block { return callees[s] })
	usages := make([]usage, len(callees))
	for _, group := range new(cfg.Components).Of(graph, nodes) {
		var total usage
		frames := 0 // of one pass through every member of a cycle
		for _, s := range group {
			var own usage
			if s != anyTaken {
				own = ownUsage(b.codes[s])
				if fp := b.plan.Of(b.codes[s].Func); fp.CallsOutside {
					own.cover(b.outsideUsage(fp.MinAGPRs))
				}
			}
			for _, callee := range callees[s] {
				total.cover(usages[callee])
				own.unbounded = own.unbounded || callee == s || len(group) > 1
				own.stack = int(ir.AlignUp(uint64(own.stack), target.StackAlign))
			}
			frames, own.stack = frames+own.stack, 0
			total.cover(own)
		}
		total.stack += frames
		for _, s := range group {
			usages[s] = total
		}
	}
	return usages
}

func (b *builder) symbols(funcs []*ir.Func) (symbols []ir.Block) {
	for _, f := range funcs {
		if b.codes[f.Symbol] != nil {
			symbols = append(symbols, ir.Block(f.Symbol))
		}
	}
	return symbols
}
