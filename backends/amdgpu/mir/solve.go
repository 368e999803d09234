package mir

import (
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/lattice"
)

// Forward solves a forward data-flow problem over f's blocks, and returns the
// fact at the start of each. The zero fact is that of a block that is not reached.
// If cross is not nil, it takes a fact over one of the edges that Preds lists.
func Forward[T lattice.Element[T]](f *Func, entry T, through func(b int32, fact T) T, cross func(fact T, b, edge int) T) []T {
	var unreached T
	facts := make([]T, len(f.Blocks))
	dataflow.Solve(dataflow.Problem[T]{Nodes: len(facts), Transfer: func(s *dataflow.Solver[T], b dataflow.Node) T {
		if b == 0 {
			s.Raise(b, entry)
		}
		if facts[b] = s.Fact(b); facts[b] == unreached {
			return unreached
		}
		exit := through(int32(b), facts[b])
		for _, to := range f.Blocks[b].Succs {
			for edge, from := range f.Blocks[to].Preds {
				switch {
				case from != int32(b):
				case cross == nil:
					s.Raise(dataflow.Node(to), exit)
				default:
					s.Raise(dataflow.Node(to), cross(exit, int(to), edge))
				}
			}
		}
		return unreached
	}})
	return facts
}
