// Package trace lets a test see what the waves of an emulated kernel do, so that it can
// judge the race checker by other means. Only a run that is checked for races is traced.
package trace

import "context"

// A Wave is named by its workgroup's number, and its own there.
type Wave struct {
	Group uint64
	Index int
}

// An Access is one lane's, to LDS or global memory.
type Access struct {
	Wave
	Local          bool
	Address        uint64
	Size           int
	Writes, Atomic bool
	Stored         []byte // nil unless it is a store; valid during the call
}

// An Observer hears of events in the order in which they happen, on one goroutine.
type Observer interface {
	Access(Access)
	// Barrier says that a wave signals the workgroup's barrier by the instruction at pc.
	Barrier(w Wave, pc uint64)
}

type key struct{}

// With returns a context under which launches are traced.
func With(ctx context.Context, o Observer) context.Context { return context.WithValue(ctx, key{}, o) }

// From returns the context's observer, or nil.
func From(ctx context.Context) Observer {
	o, _ := ctx.Value(key{}).(Observer)
	return o
}
