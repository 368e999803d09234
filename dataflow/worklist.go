package dataflow

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/dense"
)

// workList is a set of nodes, as a tree of bit sets: a bit of one level says
// that a word of the level below is not zero.
type workList struct{ levels [3][]uint64 }

func (w *workList) fill(nodes int) {
	for i := range w.levels {
		w.levels[i] = dense.Filled(w.levels[i], nodes/64+1, ^uint64(0))
		w.levels[i][nodes/64] = 1<<(nodes%64) - 1
		nodes = (nodes + 63) / 64
	}
}

func (w *workList) grow(nodes int) {
	for i := range w.levels {
		if len(w.levels[i]) <= nodes/64 {
			w.levels[i] = append(w.levels[i], 0)
		}
		nodes = (nodes + 63) / 64
	}
}

func (w *workList) add(n Node) {
	for i := range w.levels {
		w.levels[i][n>>6] |= 1 << (n & 63)
		n >>= 6
	}
}

// take removes and returns the first node at or after from, or else the first
// of all, or else idle.
func (w *workList) take(from Node) Node {
	n := w.next(0, from)
	if n == idle {
		if n = w.next(0, 0); n == idle {
			return idle
		}
	}
	for i, bit := 0, n; i < len(w.levels); i, bit = i+1, bit>>6 {
		word := &w.levels[i][bit>>6]
		if *word &^= 1 << (bit & 63); *word != 0 {
			break
		}
	}
	return n
}

func (w *workList) next(level int, from Node) Node {
	words := w.levels[level]
	for from != idle && int(from>>6) < len(words) {
		if rest := words[from>>6] >> (from & 63); rest != 0 {
			return from + Node(bits.TrailingZeros64(rest))
		}
		word := from>>6 + 1
		if level+1 < len(w.levels) {
			word = w.next(level+1, word)
		}
		from = max(word<<6, idle)
	}
	return idle
}
