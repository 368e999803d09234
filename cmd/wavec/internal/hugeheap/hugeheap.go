// Package hugeheap, when imported, asks Linux for huge pages under the start of
// Go's heap. Where they come only on request, the faults of small pages take
// longer than a small compilation does.
//
// All of it is advice: if the runtime changes, nothing but the speed is lost.
package hugeheap

const (
	// First is how much of the heap is covered from the start.
	First = 2 << 20
	// Size is the unit in which Cover works.
	Size = 32 << 20
)
