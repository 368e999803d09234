package memory

import (
	"sync/atomic"
	"unsafe"
)

// ReadBits returns up to eight bytes as a little-endian number. It reads four or eight at once.
func ReadBits(b []byte) (v uint64) {
	switch len(b) {
	case 4:
		return uint64(le.Uint32(b))
	case 8:
		return le.Uint64(b)
	}
	for i, c := range b {
		v |= uint64(c) << (8 * i)
	}
	return v
}

// WriteBits fills b with the low bytes of v.
func WriteBits(b []byte, v uint64) {
	for i := range b {
		b[i] = byte(v >> (8 * i))
	}
}

// Swap replaces the 4 or 8 aligned bytes of b with next if they still hold old,
// in one atomic step of the host's.
func Swap(b []byte, old, next uint64) bool {
	if len(b) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(&b[0])), uint32(old), uint32(next))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(&b[0])), old, next)
}
