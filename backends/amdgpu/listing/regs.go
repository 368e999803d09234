package listing

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/isa"
)

// Run is the registers from First up to, but without, End.
type Run struct{ First, End isa.Reg }

// RunOf returns the registers of an operand: none, unless it names some.
func RunOf(o isa.Operand) Run {
	if o.Kind != isa.Register || o.Reg == isa.Null {
		return Run{}
	}
	return Run{o.Reg, o.Reg + isa.Reg(o.N)}
}

// Overlaps reports whether two runs share a register.
func (r Run) Overlaps(s Run) bool { return r.First < s.End && s.First < r.End }

// In reports whether r shares a register with any of runs.
func (r Run) In(runs []Run) bool {
	for _, s := range runs {
		if r.Overlaps(s) {
			return true
		}
	}
	return false
}

// Overlap reports whether two lists of runs share a register.
func Overlap(a, b []Run) bool {
	for _, r := range a {
		if r.In(b) {
			return true
		}
	}
	return false
}

// RegSet is a set of registers.
type RegSet [isa.NumRegs / 64]uint64

// Add inserts the registers of a run.
func (s *RegSet) Add(run Run) {
	for r := run.First; r < run.End; r++ {
		s[r/64] |= 1 << (r % 64)
	}
}

// Has reports whether r is a member.
func (s *RegSet) Has(r isa.Reg) bool { return s[r/64]>>(r%64)&1 != 0 }

// Meets reports whether any register of the runs is a member.
func (s *RegSet) Meets(runs []Run) bool {
	for _, run := range runs {
		for r := run.First; r < run.End; r++ {
			if s.Has(r) {
				return true
			}
		}
	}
	return false
}

// Extent returns how many registers from first on reach the last member before end.
func (s *RegSet) Extent(first, end isa.Reg) int {
	for word := int(end-1) / 64; word >= int(first)/64; word-- {
		members := s[word]
		if left := int(end) - 64*word; left < 64 {
			members &= 1<<left - 1
		}
		if members != 0 {
			return max(64*word+bits.Len64(members)-int(first), 0)
		}
	}
	return 0
}
