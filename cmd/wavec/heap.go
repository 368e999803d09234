package main

import (
	"os"
	"runtime"
	"runtime/debug"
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
