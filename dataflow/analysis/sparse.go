package analysis

import (
	"sort"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// sparse presents a function to the solver. Its nodes are the parameters, the
// reachable instructions with each after those that dominate it, and the sigma
// nodes of e-SSA form (Bodik, Gupta and Sarkar, 2000), which the IR itself lacks.
// A sigma renames a value in the region where some test of it is known to have
// passed or failed. Constants have no node, and with onlyIntegers nor has what is no integer or address.
type sparse struct {
	f            *ir.Func
	g            *cfg.Graph
	onlyIntegers bool

	places  []place         // by node
	nodes   []dataflow.Node // by value; an instruction without one has skipped minus the number of those before it
	sigmas  []sigma
	byValue dense.Lists[int32] // sigmas, in the order of their nodes
	latest  []int32            // by value, while building: its last sigma

	// subjects returns the values that a test says something about.
	subjects func(f *ir.Func, test ir.Value) [2]ir.Value
}

const (
	noNode  dataflow.Node = -1
	skipped dataflow.Node = -2
	noSigma int32         = -1
)

type place struct {
	value ir.Value
	sigma int32
}

// outcome is a test, an i1 value, with its result.
type outcome struct {
	test   ir.Value
	passed bool
}

type sigma struct {
	outcome
	node  dataflow.Node
	block ir.Block // it holds from its node on, in this block and those that it dominates
	outer int32    // the next sigma of the same value that holds there
}

func (p *sparse) build(f *ir.Func, g *cfg.Graph, subjects func(*ir.Func, ir.Value) [2]ir.Value) {
	p.f, p.g, p.subjects = f, g, subjects
	p.places, p.sigmas, p.nodes = dense.Emptied(p.places, f.NumValues()), p.sigmas[:0], dense.Filled(p.nodes, f.NumValues(), noNode)
	for _, v := range f.Params {
		p.add(v)
	}
	for _, b := range g.Dom().Preorder() {
		if preds := g.Preds(b); len(preds) == 1 && subjects != nil {
			p.addSigmas(p.edgeOutcome(preds[0], b), b)
		}
		for _, v := range f.Blocks[b].Insts {
			p.add(v)
			if f.Inst(v).Intrinsic() == ir.Assume && subjects != nil {
				p.addSigmas(outcome{f.Arg(v, 0), true}, b)
			}
		}
	}
	if len(p.sigmas) > 0 {
		p.indexSigmas()
	}
}

func (p *sparse) release() {
	dense.Recycle(&p.places)
	dense.Recycle(&p.nodes)
	dense.Recycle(&p.sigmas)
	dense.Recycle(&p.latest)
	p.byValue.Recycle()
}

func (p *sparse) add(v ir.Value) {
	if p.onlyIntegers && widthOf(p.f, v) == 0 {
		p.nodes[v] = skipped - dataflow.Node(len(p.places))
		return
	}
	p.nodes[v] = dataflow.Node(len(p.places))
	p.places = append(p.places, place{v, noSigma})
}

// node returns the node of v's definition, or noNode.
func (p *sparse) node(v ir.Value) dataflow.Node {
	if int(v) >= len(p.nodes) {
		return noNode
	}
	return max(p.nodes[v], noNode)
}

// edgeOutcome returns what taking an edge shows; its test is None if nothing.
func (p *sparse) edgeOutcome(from, to ir.Block) outcome {
	end := p.f.Terminator(from)
	if succs := p.g.Succs(from); p.f.Op(end) == ir.OpCondBr && succs[0] != succs[1] {
		return outcome{p.f.Arg(end, 0), succs[0] == to}
	}
	return outcome{}
}

// maxTests bounds how many parts of one condition are looked at.
const maxTests = 16

// split returns o and the outcomes of its parts that follow from it.
func (p *sparse) split(o outcome, buffer *[maxTests]outcome) []outcome {
	f, all := p.f, buffer[:0]
	if o.test != ir.None {
		all = append(all, o)
	}
	for i := 0; i < len(all) && len(all)+2 <= maxTests; i++ {
		args, passed := f.Args(all[i].test), all[i].passed
		is := func(arg int, want bool) bool {
			n, ok := f.Uint(args[arg])
			return ok && (n != 0) == want
		}
		switch op := f.Op(all[i].test); {
		case op == ir.OpAnd && passed, op == ir.OpOr && !passed, op == ir.OpSelect && passed && is(2, false):
			all = append(all, outcome{args[0], passed}, outcome{args[1], passed})
		case op == ir.OpSelect && !passed && is(1, true):
			all = append(all, outcome{args[0], false}, outcome{args[2], false})
		case op == ir.OpXor && is(1, true):
			all = append(all, outcome{args[0], !passed})
		case f.Inst(all[i].test).Intrinsic() == ir.Expect:
			all = append(all, outcome{args[0], passed})
		}
	}
	return all
}

func (p *sparse) addSigmas(whole outcome, b ir.Block) {
	var buffer [maxTests]outcome
	for _, o := range p.split(whole, &buffer) {
		for _, v := range p.subjects(p.f, o.test) {
			if p.node(v) == noNode {
				continue
			}
			if len(p.sigmas) == 0 {
				p.latest = dense.Filled(p.latest, len(p.nodes), noSigma)
			}
			p.sigmas = append(dense.Roomy(p.sigmas), sigma{o, dataflow.Node(len(p.places)), b, p.holding(p.latest[v], b)})
			p.latest[v] = int32(len(p.sigmas) - 1)
			p.places = append(dense.Roomy(p.places), place{v, p.latest[v]})
		}
	}
}

// holding returns the first of sigma i and those around it to hold in b.
func (p *sparse) holding(i int32, b ir.Block) int32 {
	for i != noSigma && !p.g.Dom().Dominates(p.sigmas[i].block, b) {
		i = p.sigmas[i].outer
	}
	return i
}

func (p *sparse) indexSigmas() {
	p.byValue.Reset(len(p.nodes))
	for _, g := range p.sigmas {
		p.byValue.Count(int(p.places[g.node].value))
	}
	p.byValue.Allocate()
	for i, g := range p.sigmas {
		p.byValue.Add(int(p.places[g.node].value), int32(i))
	}
}

// sigmasOf returns the sigmas of v, which has a node.
func (p *sparse) sigmasOf(v ir.Value) []int32 {
	if len(p.sigmas) == 0 || p.latest[v] == noSigma {
		return nil
	}
	return p.byValue.Of(int(v))
}

// seenBy returns the node that describes v where the instruction user is.
func (p *sparse) seenBy(v, user ir.Value) dataflow.Node {
	n := p.node(v)
	if n == noNode {
		return n
	}
	sigmas := p.sigmasOf(v)
	if len(sigmas) == 0 {
		return n
	}
	at := noNode
	if int(user) < len(p.nodes) {
		at = max(p.nodes[user], skipped-1-p.nodes[user])
	}
	before := sort.Search(len(sigmas), func(i int) bool { return p.sigmas[sigmas[i]].node > at })
	if before > 0 {
		if i := p.holding(sigmas[before-1], p.f.Inst(user).Block); i != noSigma {
			return p.sigmas[i].node
		}
	}
	return n
}

// refined returns the node that a sigma's node narrows.
func (p *sparse) refined(at place) dataflow.Node {
	if outer := p.sigmas[at.sigma].outer; outer != noSigma {
		return p.sigmas[outer].node
	}
	return p.nodes[at.value]
}

// edgeTests returns the outcomes that concern v on an edge into a join, where
// there is no block to hold a sigma.
func (p *sparse) edgeTests(v ir.Value, from, to ir.Block, buffer *[maxTests]outcome) []outcome {
	if len(p.g.Succs(from)) != 2 {
		return nil
	}
	kept := buffer[:0]
	for _, o := range p.split(p.edgeOutcome(from, to), buffer) {
		if subjects := p.subjects(p.f, o.test); subjects[0] == v || subjects[1] == v {
			kept = append(kept, o)
		}
	}
	return kept
}

// closesCycle reports whether v is a phi that a backward edge leads to. Every
// cycle of values has one.
func (p *sparse) closesCycle(at place) bool {
	if in := p.f.Inst(at.value); in.Op == ir.OpPhi && at.sigma == noSigma {
		for _, pred := range p.g.Preds(in.Block) {
			if p.g.Rank(pred) >= p.g.Rank(in.Block) {
				return true
			}
		}
	}
	return false
}
