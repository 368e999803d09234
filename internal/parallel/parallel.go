// Package parallel spreads independent work over goroutines, with a result
// that does not depend on how they are scheduled.
package parallel

import (
	"sync/atomic"

	"github.com/wavec-dev/wavec/internal/diag"
	"golang.org/x/sync/errgroup"
)

// Each calls work for every i below n, on at most jobs goroutines, and returns
// the error of the lowest i that failed. A panic becomes an internal error. No two
// calls with the same worker, a number below jobs, overlap.
func Each(jobs, n int, work func(worker, i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	run := func(worker int) error {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if errs[i] = diag.Guard("", "", func() error { return work(worker, i) }); errs[i] != nil {
				next.Store(int64(n)) // every lower i has already started
			}
		}
		return nil
	}
	var group errgroup.Group
	for worker := 1; worker < min(jobs, n); worker++ {
		group.Go(func() error {
			GrowStack()
			return run(worker)
		})
	}
	for _, err := range append([]error{run(0), group.Wait()}, errs...) {
		if err != nil {
			return err
		}
	}
	return nil
}

// GrowStack gives the goroutine the stack that compiling needs in one step. Left
// to itself, the runtime would copy it several times, when it is deep.
//
//go:noinline
func GrowStack() {
	var frame [24 << 10]byte
	hold(frame[:])
}

//go:noinline
func hold([]byte) {}
