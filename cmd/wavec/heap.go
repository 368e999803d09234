package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Between two collections the heap doubles, within these bounds. Most compilations never reach the first.
const (
	leastGrowth = 32 << 20
	mostGrowth  = 128 << 20
)

// gcPercent lets a huge heap grow by only an eighth, so that the largest function fits in 1 GiB.
func gcPercent(live uint64) int {
	const smallestHeap = 4 << 20 // the runtime's first goal, which it scales by the percentage too
	if live >= 512<<20 {
		return 12
	}
	return int(100 * min(max(live, leastGrowth), mostGrowth) / max(live, smallestHeap))
}

// paceCollector sets gcPercent now and after each collection, unless GOGC is set.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

func pace(live uint64) {
	percent := gcPercent(live)
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*byte), func(percent int) {
		// The goal tells what is live. Package runtime/metrics would say so outright, but is slow to start.
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		pace(stats.NextGC / uint64(100+percent) * 100)
	}, percent)
}

// idleDelay outlasts the pauses within a build or an autotuner's search, which reuse the memory.
const idleDelay = 5 * time.Second

// An idleRelease gives memory back to the system once no work has run for idleDelay. The runtime
// by itself would not collect for minutes, and would then keep what its last goal allowed.
type idleRelease struct {
	timer *time.Timer

	mutex   sync.Mutex
	running int
}

func newIdleRelease() *idleRelease {
	return &idleRelease{timer: time.AfterFunc(idleDelay, func() {
		runtime.GC() // what a sync.Pool holds survives one collection
		debug.FreeOSMemory()
	})}
}

func (r *idleRelease) beginWork() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.running++
	r.timer.Stop()
}

func (r *idleRelease) endWork() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.running--; r.running == 0 {
		r.timer.Reset(idleDelay)
	}
}
