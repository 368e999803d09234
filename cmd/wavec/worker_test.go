package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// heldHeap is the memory that the heap has from the system.
func heldHeap() (bytes uint64, forcedCollections uint32) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapSys - stats.HeapReleased, stats.NumForcedGC
}

// The clock is synctest's, so nothing here waits.
func TestWorkerKeepsMemoryOnlyWhileBusy(t *testing.T) {
	var kernel strings.Builder
	kernel.WriteString("define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %v0) {\n")
	for i := range 20000 {
		fmt.Fprintf(&kernel, "%%v%d = mul i32 %%v%d, %%v%[2]d\nstore volatile i32 %%v%[2]d, ptr addrspace(1) %%p\n", i+1, i)
	}
	path := filepath.Join(t.TempDir(), "k.ll")
	if err := os.WriteFile(path, []byte(kernel.String()+"ret void\n}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		in, requests := io.Pipe()
		responses, out := io.Pipe()
		defer requests.Close()
		go run(dispatch, []string{workerFlag}, &streams{in: in, out: out, err: os.Stderr})
		_, before := heldHeap()
		for id := range 3 {
			var response workResponse
			_ = json.NewEncoder(requests).Encode(workRequest{[]string{"compile", "--target=gfx1100", path, "-o", path + ".hsaco"}, id})
			if err := json.NewDecoder(responses).Decode(&response); err != nil || response.ExitCode != 0 {
				t.Fatal(err, response)
			}
			time.Sleep(idleDelay * 3 / 4)
		}
		busy, after := heldHeap()
		if after != before {
			t.Error("the worker gave up its memory between requests")
		}
		time.Sleep(idleDelay)
		synctest.Wait()
		if idle, _ := heldHeap(); idle > 8<<20 || busy < 16<<20 {
			t.Errorf("the heap has %d MiB when busy, and %d when idle", busy>>20, idle>>20)
		}
	})
}

func TestHeapGrowsByLessAsItGetsLarger(t *testing.T) {
	for _, c := range []struct{ liveMiB, percent int }{{0, 800}, {4, 800}, {32, 100}, {64, 100}, {128, 100}, {256, 50}, {400, 32}, {900, 12}} {
		if got := gcPercent(uint64(c.liveMiB) << 20); got != c.percent {
			t.Errorf("with %d MiB live, GOGC is %d, want %d", c.liveMiB, got, c.percent)
		}
	}
}
