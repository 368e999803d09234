package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/wavec-dev/wavec/cmd/wavec/internal/hugeheap"
	"github.com/wavec-dev/wavec/toolchain"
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

// expectWork asks for more huge pages, unless the first will do.
func expectWork(files []toolchain.Input, opts *toolchain.Options) {
	heapPerByte, size := 400, 0
	if len(opts.Targets) == 1 && strings.HasPrefix(opts.Targets[0], "spirv") {
		heapPerByte = 40
	}
	for _, file := range files {
		size += len(file.Data)
	}
	if size > hugeheap.First/heapPerByte || opts.DeviceLibs != "" {
		covered.Do(func() { hugeheap.Cover(firstCollection) })
	}
}

var covered sync.Once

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
