// Package dense holds side tables indexed by small numbers, made so that
// their memory is reused from one pass, and one function, to the next.
package dense

import "unsafe"

// Zeroed returns n zero elements, in s's memory if they fit.
func Zeroed[T any](s []T, n int) []T {
	s = Emptied(s, n)[:n]
	clear(s) // even fresh memory: a page that is first read and then written faults twice
	return s
}

// Filled returns n copies of x, in s's memory if they fit.
func Filled[T any](s []T, n int, x T) []T {
	s = Emptied(s, n)[:n]
	for i := range s {
		s[i] = x
	}
	return s
}

// Roomy returns s with room for one more element. It doubles a full slice, where
// append would grow a long one by a quarter and so copy it four times as often.
func Roomy[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return doubled(s, 0)
}

// Append is append, but it grows s as Roomy does.
func Append[T any](s []T, more ...T) []T { return append(Grown(s, len(more)), more...) }

// Grown is Roomy for n more elements.
func Grown[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return doubled(s, n)
}

// doubled adds only a quarter to a huge slice, whose memory matters more than its copies.
func doubled[T any](s []T, more int) []T {
	growth := min(len(s), max(chunkSize/int(unsafe.Sizeof(s[0])), len(s)/4))
	return append(Emptied[T](nil, len(s)+growth+more+8), s...)
}

// Emptied returns an empty list with room for n elements, in s's memory if they fit.
func Emptied[T any](s []T, n int) []T {
	if cap(s) < n {
		return exchange(s, n)
	}
	return s[:0]
}

// Slot returns where to start looking in a table of n slots. It goes by the top
// of a multiplicative hash, as only those bits depend on all of the key.
func Slot(hash uint64, n int) int { return int(hash >> 32 * uint64(n) >> 32) }

// Pop removes the last element of a stack and returns it.
func Pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	x := (*stack)[last]
	*stack = (*stack)[:last]
	return x
}

// Lists is a list of items for each key, all in one slice. To fill it, call
// Reset, Count for every item, Allocate, then Add for every item.
type Lists[T any] struct {
	ends  []int32
	items []T
}

// Reset starts over with the given number of keys.
func (l *Lists[T]) Reset(keys int) { l.ends = Zeroed(l.ends, keys+2) }

// Recycle gives up the lists' memory.
func (l *Lists[T]) Recycle() {
	Recycle(&l.ends)
	Recycle(&l.items)
}

// Count announces one item.
func (l *Lists[T]) Count(key int) { l.ends[key+2]++ }

// Allocate makes room for the items announced.
func (l *Lists[T]) Allocate() {
	total := int32(0)
	for i, n := range l.ends {
		total += n
		l.ends[i] = total
	}
	l.items = Emptied(l.items, int(total))[:total]
}

// Add appends an announced item to its key's list.
func (l *Lists[T]) Add(key int, item T) {
	l.items[l.ends[key+1]] = item
	l.ends[key+1]++
}

// Of returns a key's items in the order in which they were added.
func (l *Lists[T]) Of(key int) []T { return l.items[l.ends[key]:l.ends[key+1]:l.ends[key+1]] }

// All returns the items of all keys in turn, so they have been through a stable counting sort.
func (l *Lists[T]) All() []T { return l.items }

// Len returns the number of keys.
func (l *Lists[T]) Len() int { return len(l.ends) - 2 }
