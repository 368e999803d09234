package promote

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A Splitter is SROA for structs and arrays that are values: MLIR carries whole
// tensors so. Each extractvalue takes the member that was inserted, and a phi of
// aggregates becomes a phi for each member. The zero value is ready.
type Splitter struct {
	ir.Builder
	uses   []usage // by value
	values []aggregate
	phis   []ir.Value
	budget int // of members, which keeps the pass linear
}

// An aggregate has these members, and where one is None, that of origin.
type aggregate struct {
	members []ir.Value
	origin  ir.Value
}

type usage struct {
	count     int32
	isNeeded  bool  // as a whole
	aggregate int32 // an index into values; the first has no members
}

// membersPerValue is the budget for each value of the function.
const membersPerValue = 8

// Run splits the aggregates of f, and reports whether there were any. Package simplify removes what is left dead.
func (s *Splitter) Run(f *ir.Func) bool {
	builds := func(v ir.Value) bool {
		return f.Type(v).IsAggregate() && (f.Op(v) == ir.OpInsertValue || f.Op(v) == ir.OpPhi)
	}
	if !slices.ContainsFunc(f.Blocks, func(b ir.BlockData) bool { return slices.ContainsFunc(b.Insts, builds) }) {
		return false
	}
	s.Func, s.phis, s.budget = f, s.phis[:0], membersPerValue*f.NumValues()
	s.countUses()
	graph := cfg.Borrow(f)
	defer graph.Release()
	for _, b := range graph.RPO() {
		for _, v := range s.Reopen(b) {
			s.visit(v)
		}
	}
	for _, phi := range s.phis {
		s.connect(phi)
	}
	f.Sweep()
	s.Func = nil
	dense.Recycle(&s.uses)
	return true
}

func (s *Splitter) countUses() {
	s.uses, s.values = dense.Zeroed(s.uses, s.NumValues()), append(s.values[:0], aggregate{})
	for v := range s.Instructions {
		for i, arg := range s.Args(v) {
			op, a := s.Op(v), &s.uses[arg]
			a.count++
			a.isNeeded = a.isNeeded || op != ir.OpPhi && (i > 0 || op != ir.OpExtractValue && op != ir.OpInsertValue)
		}
	}
}

func (s *Splitter) of(v ir.Value) aggregate { return s.values[s.uses[v].aggregate] }

func (s *Splitter) set(v ir.Value, a aggregate) {
	s.uses[v].aggregate, s.values = int32(len(s.values)), append(dense.Roomy(s.values), a)
}

func (s *Splitter) visit(v ir.Value) {
	in, args := *s.Inst(v), s.Args(v)
	switch s.Pos = in.Pos; {
	case in.Op == ir.OpExtractValue && len(args) == 2 && s.of(args[0]).members != nil:
		from := s.of(args[0])
		if member := from.members[s.Inst(args[1]).Aux]; member != ir.None {
			s.Replace(v, member)
			return
		}
		s.SetArg(v, 0, from.origin)
	case in.Op == ir.OpInsertValue && len(args) == 3:
		s.insert(v, args[0], s.Inst(args[2]).Aux, args[1])
	case in.Op == ir.OpPhi && in.Type.IsAggregate() && !s.uses[v].isNeeded && s.affords(in.Type, len(args)):
		members := make([]ir.Value, s.Module.Types.NumMembers(in.Type))
		for i := range members {
			members[i] = s.Phi(s.Module.Types.Member(in.Type, uint64(i)), args, s.Targets(v))
		}
		s.set(v, aggregate{members: members})
		s.uses[v].count, s.phis = -1, append(s.phis, v) // connect reads the list, so nothing may take it
	}
	s.Keep(v)
}

func (s *Splitter) affords(t ir.Type, times int) bool {
	n := s.Module.Types.NumMembers(t)
	if n > uint64(s.budget/max(times, 1)) {
		return false
	}
	s.budget -= int(n) * times
	return true
}

// insert takes over the list of an aggregate that has no other use, so a chain costs no copies.
func (s *Splitter) insert(result, into ir.Value, index uint64, member ir.Value) {
	switch from := s.of(into); {
	case from.members != nil && s.uses[into].count == 1:
		s.uses[result].aggregate = s.uses[into].aggregate
	case !s.affords(s.Type(into), 1):
		return
	case from.members != nil:
		s.set(result, aggregate{slices.Clone(from.members), from.origin})
	default:
		s.set(result, aggregate{make([]ir.Value, s.Module.Types.NumMembers(s.Type(into))), into})
	}
	s.of(result).members[index] = member
}

// connect gives the phis of a phi's members their arguments.
func (s *Splitter) connect(phi ir.Value) {
	for edge, pred := range s.Targets(phi) {
		whole, first := s.Arg(phi, edge), slices.Index(s.Targets(phi), pred)
		from := aggregate{origin: whole}
		if s.of(whole).members != nil {
			from = s.of(whole)
		}
		s.Block = pred
		end := dense.Pop(&s.Blocks[pred].Insts)
		for i, member := range s.of(phi).members {
			switch {
			case first < edge: // two edges from one block must agree
				s.SetArg(member, edge, s.Arg(member, first))
			case from.members != nil && from.members[i] != ir.None:
				s.SetArg(member, edge, from.members[i])
			default:
				s.SetArg(member, edge, s.Emit(ir.Inst{Op: ir.OpExtractValue, Type: s.Type(member)}, from.origin, s.Const(ir.I32, uint64(i))))
			}
		}
		s.Keep(end)
	}
}
