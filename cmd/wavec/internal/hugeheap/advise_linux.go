package hugeheap

import (
	"iter"
	"syscall"
	"unsafe"
)

const (
	hugePage = 2 << 20
	collapse = 25 // MADV_COLLAPSE, from Linux 6.1 on
)

// The runtime maps its heap only as it needs it. But stacks come from the heap,
// and go back to it without a collection. So a coroutine grows a stack of the
// right size, and ends.
//
// This package imports so little that it starts before those that allocate.
func init() {
	next, _ := iter.Pull(func(func(int) bool) { growStack(false) })
	next()
	var onStack byte
	start := uintptr(unsafe.Pointer(&onStack)) &^ (hugePage - 1)
	advise(start, Size, syscall.MADV_HUGEPAGE)
	advise(start, hugePage, collapse) // which is in use already
}

func advise(start, length, advice uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, start, length, advice)
}

// A frame of this size, with anything more, takes a stack of twice as much.
type halfStack [Size / 2]byte

//go:noinline
func growStack(touch bool) {
	if touch {
		receive(halfStack{}) // unlike a variable, an argument cannot move to the heap
	}
}

//go:noinline
func receive(halfStack) {}
