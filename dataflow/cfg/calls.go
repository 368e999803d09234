package cfg

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// CallGraph is a snapshot of who calls whom among the loaded functions of a
// module that are not dead.
type CallGraph struct {
	// BottomUp lists the functions with a body in groups that call each
	// other, every group after those that it calls.
	BottomUp [][]*ir.Func

	nodes []callNode // by symbol
}

type callNode struct {
	callees, callers                 []*ir.Func
	addressTaken, indirect, recurses bool
	group                            int
}

// Calls returns the call graph of m.
func Calls(m *ir.Module) *CallGraph {
	c := &CallGraph{nodes: make([]callNode, len(m.Globals))}
	for _, g := range m.Globals {
		switch {
		case g.Dead:
		case g.Func != nil:
			c.scan(g.Func)
		case g.Init != ir.None:
			c.takeAddresses(&m.Inits, g.Init)
		}
	}
	c.group(m)
	return c
}

// Callees returns the functions that f calls by name, declarations included.
func (c *CallGraph) Callees(f *ir.Func) []*ir.Func { return c.nodes[f.Symbol].callees }

// Callers returns the functions that call f by name.
func (c *CallGraph) Callers(f *ir.Func) []*ir.Func { return c.nodes[f.Symbol].callers }

// AddressTaken reports whether f is mentioned other than as a callee.
func (c *CallGraph) AddressTaken(f *ir.Func) bool { return c.nodes[f.Symbol].addressTaken }

// CallsIndirectly reports whether f itself has a call through a pointer.
func (c *CallGraph) CallsIndirectly(f *ir.Func) bool { return c.nodes[f.Symbol].indirect }

// IsRecursive reports whether calls by name lead from f back to f.
func (c *CallGraph) IsRecursive(f *ir.Func) bool { return c.nodes[f.Symbol].recurses }

// CallEachOther reports whether f and g, which have bodies, are in one group.
func (c *CallGraph) CallEachOther(f, g *ir.Func) bool {
	return c.nodes[f.Symbol].group == c.nodes[g.Symbol].group
}

func (c *CallGraph) scan(f *ir.Func) {
	for v := range f.Instructions {
		args := f.Args(v)
		if callee := f.Callee(v); callee != nil {
			c.link(f, callee)
			args = args[:len(args)-1]
		} else if f.Op(v) == ir.OpCall && f.Op(args[len(args)-1]) != ir.OpAsm {
			c.nodes[f.Symbol].indirect = true
		}
		for _, arg := range args {
			if f.IsConstant(arg) {
				c.takeAddresses(&f.Pool, arg)
			}
		}
	}
}

func (c *CallGraph) link(caller, callee *ir.Func) {
	from, to := &c.nodes[caller.Symbol], &c.nodes[callee.Symbol]
	if n := len(to.callers); n == 0 || to.callers[n-1] != caller {
		from.callees, to.callers = append(from.callees, callee), append(to.callers, caller)
	}
}

// takeAddresses marks what the constant v mentions. The readers bound its depth.
func (c *CallGraph) takeAddresses(p *ir.Pool, v ir.Value) {
	if in := p.Inst(v); in.Op == ir.OpGlobal {
		c.nodes[in.Aux].addressTaken = true
	}
	for _, arg := range p.Args(v) {
		c.takeAddresses(p, arg)
	}
}

func (c *CallGraph) group(m *ir.Module) {
	var list, defined []ir.Block
	g := FromLists(new(Graph), len(c.nodes), func(symbol ir.Block) []ir.Block {
		list = list[:0]
		for _, callee := range c.nodes[symbol].callees {
			list = append(list, ir.Block(callee.Symbol))
		}
		return list
	})
	for _, f := range m.Funcs() {
		defined = append(defined, ir.Block(f.Symbol))
	}
	for _, symbols := range new(Components).Of(g, defined) {
		funcs := make([]*ir.Func, len(symbols))
		for i, s := range symbols {
			funcs[i], c.nodes[s].group = m.Globals[s].Func, len(c.BottomUp)
			c.nodes[s].recurses = len(symbols) > 1 || slices.Contains(g.Succs(s), s)
		}
		c.BottomUp = append(c.BottomUp, funcs)
	}
}
