//go:build !linux

package hugeheap

// Cover does nothing on this system.
func Cover(int) {}
