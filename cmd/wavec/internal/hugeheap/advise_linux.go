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

// This package imports so little that it starts before those that allocate.
func init() {
	Cover(Size)
	var onStack byte
	start := uintptr(unsafe.Pointer(&onStack)) &^ (hugePage - 1)
	advise(start, Size, syscall.MADV_HUGEPAGE)
	advise(start, hugePage, collapse) // which is in use already
}

// Cover advises about so many bytes of the heap that are not in use.
//
// The runtime maps its heap only as it needs it. But stacks come from the heap,
// and go back to it without a collection. So coroutines grow theirs, and end.
func Cover(bytes int) {
	for ; bytes > 0; bytes -= Size {
		next, stop := iter.Pull(func(wait func(int) bool) {
			growStack(false)
			wait(0)
		})
		next()
		defer stop()
	}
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
	adviseAround()
}

//go:noinline
func receive(halfStack) {}

//go:noinline
func adviseAround() {
	var middle byte
	advise((uintptr(unsafe.Pointer(&middle))-Size/2)&^(hugePage-1), Size+hugePage, syscall.MADV_HUGEPAGE)
}
