package legalize

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// splitPhi makes a phi for each scalar of v, or for each pair of 16-bit lanes.
func (l *lowerer) splitPhi(v value) {
	l.phis = append(l.phis, v)
	out := l.define(v)
	if isPackedPhi(l.Type(v)) {
		for i := 0; i < len(out); i += 2 {
			out[i] = l.phi(ir.I32, l.Targets(v)...)
		}
		return
	}
	l.eachScalar(l.Type(v), func(t ir.Type) {
		out[0], out = l.phi(container(t), l.Targets(v)...), out[1:]
	})
}

// unpackPhis hands out the lanes of packed phis, once the block's last phi is there.
func (l *lowerer) unpackPhis(phis []value) {
	for _, phi := range phis {
		if t := l.Type(phi); isPackedPhi(t) {
			for out := l.scalars(phi); len(out) > 0; out = out[2:] {
				l.scatterPair(out[0], t.Scalar(), out)
			}
		}
	}
}

// A phiEdge is an argument of a phi of the input.
type phiEdge struct {
	phi  value
	i    int
	pred ir.Block
}

// finishPhis gives the phis their values. One that takes instructions is
// computed at the end of the predecessor, once for all of its edges.
func (l *lowerer) finishPhis() {
	l.forgetExpressions()
	l.deferred, l.pending = l.deferred[:0], nil
	for _, phi := range l.phis {
		for i, pred := range l.Targets(phi) {
			if arg := l.Arg(phi, i); !isPackedPhi(l.Type(phi)) && (l.isLowered(arg) || l.Op(arg) < ir.OpGlobal) {
				l.finishEdge(phiEdge{phi, i, pred})
			} else {
				l.deferred = append(l.deferred, phiEdge{phi, i, pred})
			}
		}
	}
	slices.SortStableFunc(l.deferred, func(a, b phiEdge) int { return cmp.Compare(a.pred, b.pred) })
	for _, edge := range l.deferred {
		if l.Block != l.last[edge.pred] {
			l.forgetExpressions()
		}
		l.Block, l.at = l.last[edge.pred], edge.phi
		terminator := dense.Pop(&l.Blocks[l.Block].Insts)
		l.finishEdge(edge)
		if l.Block != l.last[edge.pred] {
			l.fail("a phi cannot take a constant expression that divides")
		}
		l.Keep(terminator)
	}
}

func (l *lowerer) finishEdge(e phiEdge) {
	incoming := l.scalars(l.Arg(e.phi, e.i))
	for i, phi := range l.scalars(e.phi) {
		switch {
		case !isPackedPhi(l.Type(e.phi)):
			l.setIncoming(phi, e.i, incoming[i], l.last[e.pred])
		case i%2 == 0:
			phi = l.phiOfLane(phi)
			word := l.packPair(incoming[i], incoming[i+1])
			if twin := slices.Index(l.Targets(e.phi), e.pred); twin < e.i {
				word = l.Arg(phi, twin) // edges from one block carry one value
			}
			l.setIncoming(phi, e.i, word, l.last[e.pred])
		}
	}
}
