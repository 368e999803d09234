package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// firstCollection is the heap size below which collecting garbage is a waste
// in a process that is about to end. Most compilations never reach it.
const firstCollection = 32 << 20

// delayFirstCollection raises the first heap goal alone, unless GOGC is set.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const defaultGoal = 4 << 20 // at 100 percent
	usual := debug.SetGCPercent(100 * firstCollection / defaultGoal)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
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
