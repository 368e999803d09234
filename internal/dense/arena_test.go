package dense

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"
)

// hold keeps the collector from taking an arena for idle.
func hold(t *testing.T, a *arena) *[]*chunk {
	for {
		a.release(a.allocate(1), 1)
		if chunks := a.chunks.Value(); chunks != nil {
			t.Cleanup(func() { runtime.KeepAlive(chunks) })
			return chunks
		}
	}
}

func TestReleasedNeighboursCoalesce(t *testing.T) {
	var a arena
	chunks, random := hold(t, &a), rand.New(rand.NewPCG(1, 2))
	type table struct {
		at   unsafe.Pointer
		size uintptr
	}
	var live []table
	for range 200 {
		size := 1 + uintptr(random.IntN(chunkSize/256))
		live = append(live, table{a.allocate(size), size})
	}
	for _, i := range random.Perm(len(live)) {
		if !a.release(live[i].at, live[i].size) || a.release(live[i].at, live[i].size) {
			t.Fatal("a table must come back once, and only once")
		}
	}
	if a.allocate(chunkSize) != live[0].at || len(*chunks) != 1 {
		t.Errorf("the chunk is not whole again: %v", (*chunks)[0].free)
	}
}

func TestAFullArenaRefusesAndThenForgetsItsOldestChunk(t *testing.T) {
	const maxChunks = arenaSize / chunkSize
	var a arena
	chunks := hold(t, &a)
	var all []unsafe.Pointer
	for range 2*maxChunks + 1 {
		if table := a.allocate(chunkSize); table != nil {
			all = append(all, table)
		}
	}
	if len(all) != maxChunks+1 || len(*chunks) != maxChunks || a.release(all[0], chunkSize) || slices.ContainsFunc(all[1:], func(p unsafe.Pointer) bool { return !a.release(p, chunkSize) }) {
		t.Errorf("the arena has %d chunks, and they are not the latest", len(*chunks))
	}
}

func TestALargeTablesMemoryServesSmallOnes(t *testing.T) {
	var a arena
	chunks := hold(t, &a)
	a.release(a.allocate(3*chunkSize), 3*chunkSize)
	for range 4 {
		a.allocate(chunkSize)
	}
	if size := sizeOf(*chunks); size != 4*chunkSize {
		t.Errorf("four chunks' worth takes %d bytes", size)
	}
}

func TestAnIdleArenaIsCollected(t *testing.T) {
	var a arena
	a.allocate(1)
	if runtime.GC(); a.chunks.Value() != nil {
		t.Error("the arena keeps its chunks")
	}
}
