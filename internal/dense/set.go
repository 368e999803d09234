package dense

import "math/bits"

// A Set holds small numbers as a tree of bit sets: a bit of one level says that
// a word of the level below is not zero. So Next is quick however sparse it is.
type Set[T ~int32] struct{ levels [3][]uint64 }

// Reset makes room for the numbers below n, and has all of them or none.
func (s *Set[T]) Reset(n int, full bool) {
	var word uint64
	if full {
		word = ^word
	}
	for i := range s.levels {
		s.levels[i] = Filled(s.levels[i], n/64+1, word)
		s.levels[i][n/64] &= 1<<(n%64) - 1
		n = (n + 63) / 64
	}
}

// Grow makes room for one more number, so that there are n.
func (s *Set[T]) Grow(n int) {
	for i := range s.levels {
		if len(s.levels[i]) <= n/64 {
			s.levels[i] = append(s.levels[i], 0)
		}
		n = (n + 63) / 64
	}
}

// Add makes n a member.
func (s *Set[T]) Add(n T) {
	for i := range s.levels {
		s.levels[i][n>>6] |= 1 << (n & 63)
		n >>= 6
	}
}

// Remove takes n out.
func (s *Set[T]) Remove(n T) {
	for i := range s.levels {
		word := &s.levels[i][n>>6]
		if *word &^= 1 << (n & 63); *word != 0 {
			return
		}
		n >>= 6
	}
}

// Next returns the least member from n on, or -1.
func (s *Set[T]) Next(n T) T { return s.next(0, n) }

func (s *Set[T]) next(level int, from T) T {
	words := s.levels[level]
	for from >= 0 && int(from>>6) < len(words) {
		if rest := words[from>>6] >> (from & 63); rest != 0 {
			return from + T(bits.TrailingZeros64(rest))
		}
		word := from>>6 + 1
		if level+1 < len(s.levels) {
			word = s.next(level+1, word)
		}
		from = word << 6
	}
	return -1
}
