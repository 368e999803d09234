package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

// useHugePages saves the page faults of a growing heap, a fifth of a
// compilation's time where Linux gives huge pages only on request.
//
// The runtime makes no such request, and maps its heap only as it needs it. But
// stacks come from the heap too, and go back to it without a collection. So a
// goroutine grows a stack of the right size, asks on its behalf, and ends. It
// is only advice: if the runtime changes, nothing but the speed is lost.
func useHugePages() {
	go growStack(false)
	runtime.Gosched()
}

// A frame of this size, with anything more, takes a stack of twice as much.
type halfStack [firstCollection / 2]byte

//go:noinline
func growStack(touch bool) {
	if touch {
		receive(halfStack{}) // unlike a variable, an argument cannot move to the heap
	}
	adviseAround()
}

//go:noinline
func receive(halfStack) {}

//go:noinline
func adviseAround() {
	const hugePage = 2 << 20
	var middle byte
	start := (uintptr(unsafe.Pointer(&middle)) - firstCollection/2) &^ (hugePage - 1)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, start, firstCollection+hugePage, syscall.MADV_HUGEPAGE)
}
