package hugeheap

import (
	"iter"
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// This package imports so little that it starts before those that allocate.
func init() {
	advise(skipToHugePage(), 2*hugePage) // as much as the runtime may have mapped
}

// filler makes skipToHugePage's allocations real.
var filler *[64 << 10]byte

// skipToHugePage uses up, untouched, the rest of the huge page that the heap starts
// in, which has small pages already. It returns the address of the next.
func skipToHugePage() uintptr {
	page := func() uintptr {
		filler = new([len(filler)]byte)
		return uintptr(unsafe.Pointer(filler)) &^ (hugePage - 1)
	}
	for first := page(); ; {
		if next := page(); next != first {
			return next
		}
	}
}

// Cover advises about so many bytes of the heap that are not in use.
//
// The runtime maps its heap only as it needs it. But stacks come from the heap,
// and go back to it without a collection. So coroutines grow theirs, and end.
func Cover(bytes int) {
	if isCapped(syscall.RLIMIT_AS) || isCapped(syscall.RLIMIT_DATA) {
		return // memory that is mapped in advance counts, even if it is never used
	}
	for ; bytes > 0; bytes -= Size {
		next, stop := iter.Pull(func(wait func(int) bool) {
			growStack(false)
			wait(0)
		})
		next()
		defer stop()
	}
}

func isCapped(resource int) bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(resource, &limit) == nil && limit.Cur != ^uint64(0)
}

func advise(start, length uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, start, length, syscall.MADV_HUGEPAGE)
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
	advise((uintptr(unsafe.Pointer(&middle))-Size/2)&^(hugePage-1), Size+hugePage)
}
