package simplify

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

func isInteger(t ir.Type) bool { return t-ir.I1 < 64 }

// known returns the known bits of a value that has been visited.
func (s *Simplifier) known(v ir.Value) lattice.KnownBits {
	if in := s.f.Inst(v); in.Op == ir.OpInt && isInteger(in.Type) {
		return lattice.BitsOf(in.Aux).Truncate(in.Type.Bits())
	}
	return s.info(v).known
}

// derive computes what is known of the integer v from its arguments.
func (s *Simplifier) derive(v ir.Value) lattice.KnownBits {
	switch in, args := s.f.Inst(v), s.f.Args(v); {
	case in.Op != ir.OpICmp:
	case s.surely(in.Pred(), args[0], args[1]):
		return lattice.KnownBits{One: 1}
	case s.surely(in.Pred().Inverse(), args[0], args[1]):
		return lattice.KnownBits{Zero: 1}
	}
	return analysis.KnownBits(s.f, v, s.Target, s.known)
}

// derivePhi knows nothing of a value from round a loop, unless that is the phi
// plus a constant, which keeps low zeros.
func (s *Simplifier) derivePhi(phi ir.Value) lattice.KnownBits {
	f, k := s.f, lattice.NoBits().Truncate(s.width(phi))
	for _, arg := range f.Args(phi) {
		if f.Op(arg) == ir.OpAdd && f.Arg(arg, 0) == phi && s.isInt(f.Arg(arg, 1)) {
			k = k.Join(lattice.KnownBits{Zero: ir.Mask(s.known(f.Arg(arg, 1)).TrailingZeros())})
		} else {
			k = k.Join(s.known(arg))
		}
		if k == (lattice.KnownBits{}) {
			return k
		}
	}
	if slices.ContainsFunc(f.Args(phi), func(arg ir.Value) bool { return f.Op(arg) == ir.OpAdd && f.Arg(arg, 0) == phi }) {
		k.Zero = ir.Mask(k.TrailingZeros())
	}
	return k
}

// inferFlags marks a sum that makes no carry, whose constant can then move into an address.
func (s *Simplifier) inferFlags(v ir.Value) {
	in, args := s.f.Inst(v), s.f.Args(v)
	switch {
	case in.Op != ir.OpAdd && in.Op != ir.OpOr, in.Type == ir.I1, s.zeros(args[0])|s.zeros(args[1]) != s.mask(v):
	case in.Op == ir.OpAdd:
		in.Flags |= ir.NUW | ir.NSW
	default:
		in.Flags |= ir.Disjoint
	}
}

// surely reports whether known bits prove a comparison.
func (s *Simplifier) surely(pred ir.Pred, x, y ir.Value) bool {
	return isInteger(s.f.Type(x)) && s.known(x).Proves(analysis.Relation(pred), s.width(x), s.known(y))
}

func (s *Simplifier) signBits(v ir.Value) int { return analysis.SignBits(s.f, v, 1, s.known) }
