package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/wavec-dev/wavec/cmd/wavec/internal/hugeheap"
)

// firstCollection is the heap size below which collecting garbage is a waste
// in a process that is about to end. Most compilations never reach it.
const firstCollection = hugeheap.Size

// prepareHeap raises the first heap goal alone, unless GOGC is set.
func prepareHeap() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const defaultGoal = 4 << 20 // at 100 percent
	usual := debug.SetGCPercent(100 * firstCollection / defaultGoal)
	afterCollection(func() {
		debug.SetGCPercent(usual)
		coverGrowth()
	})
}

func afterCollection(do func()) { runtime.AddCleanup(new(*byte), func(do func()) { do() }, do) }

// coverGrowth asks for huge pages under what the heap will grow by before each collection.
func coverGrowth() {
	const most = 256 << 20 // of address space that may never be used
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if stats.NextGC > stats.HeapSys {
		hugeheap.Cover(int(min(stats.NextGC-stats.HeapAlloc, most)))
	}
	afterCollection(coverGrowth)
}
