package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstCollection is the heap size, in MiB, below which collecting garbage is a
// waste in a process that is about to end. Most compilations never reach it.
const firstCollection = 32

// postponeGC raises the first heap goal alone, unless GOGC is set.
func postponeGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const defaultGoal = 4 // MiB, at 100 percent
	usual := debug.SetGCPercent(100 * firstCollection / defaultGoal)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
