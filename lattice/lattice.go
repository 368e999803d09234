// Package lattice provides the facts that a data-flow analysis computes with.
//
// A fact stands for a set of things that may happen. The bottom fact stands
// for none, a higher fact for more, and joining two gives one that covers
// both. Any comparable type with a Join method will do; those here are the
// common ones, and Pair combines them.
//
// KnownBits, Interval, Int and Strided are abstract domains for integers, in the
// sense of Cousot and Cousot (1977), and come with their transfer functions.
package lattice

import (
	"iter"
	"math/bits"
)

// Element is a fact of type T. Join must be commutative, associative and
// idempotent.
type Element[T any] interface {
	comparable
	Join(T) T
}

// Leq reports whether b covers all that a does.
func Leq[T Element[T]](a, b T) bool { return a.Join(b) == b }

// Bool says whether something may happen. Its bottom is false.
type Bool bool

// Join returns a or b.
func (a Bool) Join(b Bool) Bool { return a || b }

// Set is a set of numbers from 0 to 63. Its bottom is zero, the empty set.
type Set uint64

// SetOf returns the set of the given members.
func SetOf(members ...int) Set {
	var s Set
	for _, m := range members {
		s |= 1 << m
	}
	return s
}

// Join returns the union.
func (a Set) Join(b Set) Set { return a | b }

// Meet returns the intersection.
func (a Set) Meet(b Set) Set { return a & b }

// Has reports whether m is a member.
func (a Set) Has(m int) bool { return a>>m&1 != 0 }

// Len returns the number of members.
func (a Set) Len() int { return bits.OnesCount64(uint64(a)) }

// All yields the members in ascending order.
func (a Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(a); rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

// Flat is no value, exactly one, or any. Its bottom is its zero value.
type Flat[V comparable] struct {
	value V
	count uint8 // 2 stands for more
}

// Exactly returns the fact that covers v alone.
func Exactly[V comparable](v V) Flat[V] { return Flat[V]{v, 1} }

// Any returns the fact that covers every value.
func Any[V comparable]() Flat[V] { return Flat[V]{count: 2} }

// Value returns the value, if there is exactly one.
func (a Flat[V]) Value() (V, bool) { return a.value, a.count == 1 }

// Join keeps a value only if no other contradicts it.
func (a Flat[V]) Join(b Flat[V]) Flat[V] {
	switch {
	case a.count == 0:
		return b
	case b.count == 0, a == b:
		return a
	}
	return Any[V]()
}

// Pair is two facts that hold at once. Its bottom is the pair of bottoms.
type Pair[A Element[A], B Element[B]] struct {
	First  A
	Second B
}

// Join joins each half.
func (a Pair[A, B]) Join(b Pair[A, B]) Pair[A, B] {
	return Pair[A, B]{a.First.Join(b.First), a.Second.Join(b.Second)}
}
