package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// leastGrowth is how much is allocated between two collections. Most compilations never reach it.
const leastGrowth = 32 << 20

// gcPercent lets a heap grow by leastGrowth or by a quarter, whichever is more, and a huge one by
// an eighth. Little of it holds pointers, so a collection is cheap, and the default of doubling would waste memory.
func gcPercent(live uint64) int {
	const smallestHeap = 4 << 20 // the runtime's first goal, which it scales by the percentage too
	if live >= 512<<20 {
		return 12
	}
	return int(max(25, 100*leastGrowth/max(live, smallestHeap)))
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
