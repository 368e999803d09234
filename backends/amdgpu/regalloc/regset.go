package regalloc

import "math/bits"

const maxRegs = 1024

// bounded returns r in a form that needs no check against the bounds of a table.
func bounded(r reg) uint { return uint(r) % maxRegs }

// regSet is a set of registers of one file.
type regSet [maxRegs / 64]uint64

// below returns the first n registers.
func below(n reg) (s regSet) {
	for i := range s {
		if left := int(n) - 64*i; left > 0 {
			s[i] = ^uint64(0) >> max(64-left, 0)
		}
	}
	return s
}

func (s *regSet) has(r reg) bool { return s[bounded(r)/64]>>(bounded(r)%64)&1 != 0 }

func (s *regSet) put(r reg) { s[bounded(r)/64] |= 1 << (bounded(r) % 64) }

func (s *regSet) remove(r reg) { s[bounded(r)/64] &^= 1 << (bounded(r) % 64) }

// add puts n registers from r on.
func (s *regSet) add(r reg, n uint8) {
	for i := range reg(n) {
		s.put(r + i)
	}
}

func (s *regSet) hasAny(r reg, n uint8) bool {
	for i := range reg(n) {
		if s.has(r + i) {
			return true
		}
	}
	return false
}

func (s *regSet) hasAll(r reg, n uint8) bool {
	for i := range reg(n) {
		if !s.has(r + i) {
			return false
		}
	}
	return r >= 0 && r+reg(n) <= maxRegs
}

func (s regSet) or(t regSet) regSet {
	for i := range s {
		s[i] |= t[i]
	}
	return s
}

func (s regSet) and(t regSet) regSet {
	for i := range s {
		s[i] &= t[i]
	}
	return s
}

func (s regSet) without(t regSet) regSet {
	for i := range s {
		s[i] &^= t[i]
	}
	return s
}

func (s regSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// first returns the lowest member, or nowhere.
func (s regSet) first() reg {
	for i, word := range s {
		if word != 0 {
			return reg(64*i + bits.TrailingZeros64(word))
		}
	}
	return nowhere
}

// end returns the highest member plus one.
func (s regSet) end() int {
	for i := len(s) - 1; i >= 0; i-- {
		if s[i] != 0 {
			return 64*i + bits.Len64(s[i])
		}
	}
	return 0
}

// all yields the members in ascending order.
func (s regSet) all(yield func(reg) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(reg(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
