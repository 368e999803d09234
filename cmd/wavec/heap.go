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
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
