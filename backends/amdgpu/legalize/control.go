package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// phi emits a phi of a lowered type, with no values yet.
func (b *builder) phi(t ir.Type, preds ...ir.Block) value {
	if isWide(t) {
		return b.fromLimbs(t, func(int) value { return b.phi(ir.I64, preds...) })
	}
	var few [4]value
	if len(preds) <= len(few) {
		return b.Phi(t, few[:len(preds)], preds)
	}
	return b.Phi(t, make([]value, len(preds)), preds)
}

// setIncoming fills in edge i of a phi.
func (b *builder) setIncoming(phi value, i int, x value, pred ir.Block) {
	if isWide(b.Type(phi)) {
		for limb := range limbsOf(b.Type(phi)) {
			b.setIncoming(b.Arg(phi, limb), i, b.Arg(x, limb), pred)
		}
		return
	}
	b.Args(phi)[i], b.Targets(phi)[i] = x, pred
}

// branch runs one of two pieces of code, and returns the results of the one that ran.
func (b *builder) branch(cond value, then, otherwise func() []value) []value {
	if c, ok := b.Uint(cond); ok {
		return pick(c == 1, then, otherwise)()
	}
	first, second, join := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.CondBr(cond, first, second)
	arm := func(start ir.Block, body func() []value) ([]value, ir.Block) {
		b.Block = start
		results := body()
		b.Br(join)
		return results, b.Block
	}
	xs, first := arm(first, then)
	ys, second := arm(second, otherwise)
	b.Block = join
	results := make([]value, len(xs))
	for i := range results {
		results[i] = b.phi(b.Type(xs[i]), first, second)
		b.setIncoming(results[i], 0, xs[i], first)
		b.setIncoming(results[i], 1, ys[i], second)
	}
	return results
}

// repeat runs body, which updates the state, until it returns false. It
// returns the last state.
func (b *builder) repeat(initial []value, body func(state []value) (again value)) []value {
	before, head := b.Block, b.NewBlock()
	b.Br(head)
	b.Block = head
	phis := make([]value, len(initial))
	for i, x := range initial {
		phis[i] = b.phi(b.Type(x), before, head)
		b.setIncoming(phis[i], 0, x, before)
	}
	state := slices.Clone(phis)
	again := body(state)
	for i, phi := range phis {
		b.setIncoming(phi, 1, state[i], b.Block)
	}
	after := b.NewBlock()
	b.CondBr(again, head, after)
	b.Block = after
	return state
}

// repeatIf is repeat, for a loop that is only entered if cond holds.
func (b *builder) repeatIf(cond value, initial []value, body func(state []value) (again value)) []value {
	return b.branch(cond, func() []value { return b.repeat(initial, body) }, func() []value { return initial })
}
