//go:build linux && amd64

package gpu

import (
	"cmp"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

const (
	// DeviceMemory is the size of the GPU's own memory. Only the pages that are touched take any of the machine's.
	DeviceMemory = 16 << 30

	pageSize     = 4096
	doorbellSize = 2 * pageSize // at the start of the file
	fileSize     = 1 << 39
)

// Kind says where an allocation's pages are.
type Kind uint8

// The kinds of allocation.
const (
	Device     Kind = iota // in the memory file, and only the GPU maps it
	Host                   // in the memory file, and both sides map it
	Doorbells              // likewise, at a fixed place
	Registered             // in the process's own memory, which this one cannot map
)

var kindNames = [...]string{Device: "device memory", Host: "host memory", Doorbells: "the doorbells", Registered: "registered host memory"}

// A Request describes an allocation. Its addresses and size are multiples of a page.
type Request struct {
	Kind          Kind
	Address, Size uint64
	HostAddress   uint64 // of registered memory
	ReadOnly      bool
}

type allocation struct {
	Request
	offset uint64 // in the file
	pages  []byte // nil if it is registered
	mapped atomic.Bool
	asked  atomic.Uint64 // where the bytes that the program asked for end, if that is known

	region memory.Region // what kernels see
	sized  sync.Once

	// The rest belongs to whoever holds the shader.
	twin []byte      // what a registered region held when it was last exchanged with the process
	code *codeObject // what a dispatch has found in it
}

// An addressSpace is a process's memory as the GPU sees it. One sparse file holds all that the driver
// allocates. It is mapped whole, so that no access can fault here, whatever the program frees.
type addressSpace struct {
	File  *os.File
	arena []byte
	host  *os.File // the process's memory
	// hostcalls has the addresses of the queues' buffers for host calls, if races are checked.
	hostcalls sync.Map

	mu          sync.RWMutex
	allocations []*allocation // by address
	used        uint64        // of the file
	spare       [64][]uint64  // offsets of free blocks, by the logarithm of their size
	deviceBytes uint64
}

func memoryFile(name string) (*os.File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

func newAddressSpace(host *os.File) (s *addressSpace, err error) {
	s = &addressSpace{host: host, used: doorbellSize}
	if s.File, err = memoryFile("wavec-gpu"); err != nil {
		return nil, err
	}
	if err := s.File.Truncate(fileSize); err != nil {
		return nil, err
	}
	s.arena, err = unix.Mmap(int(s.File.Fd()), 0, fileSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	return s, os.NewSyscallError("mmap", err)
}

// release frees the pages even if a child of the process has kept the file open.
func (s *addressSpace) release() {
	_ = discard(s.File, 0, fileSize)
	_ = unix.Munmap(s.arena)
	s.File.Close()
	s.host.Close()
}

// discard gives back the pages of a range of a file, which then reads as zeros.
func discard(f *os.File, offset, size uint64) error {
	return unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(offset), int64(size))
}

// search returns the index of the first allocation that ends above address.
func (s *addressSpace) search(address uint64) int {
	i, _ := slices.BinarySearchFunc(s.allocations, address, func(a *allocation, address uint64) int {
		return cmp.Compare(a.Address+a.Size-1, address)
	})
	return i
}

func sizeClass(size uint64) int { return bits.Len64(size - 1) }

// Allocate adds an allocation, whose address is its handle, and returns its offset in the file.
func (s *addressSpace) Allocate(r Request) (offset uint64, err error) {
	forHeap := r.Kind == Device && s.isHeapGrowing()
	s.mu.Lock()
	defer s.mu.Unlock()
	i, a := s.search(r.Address), &allocation{Request: r}
	switch {
	case r.Size > fileSize || r.Kind == Device && r.Size > DeviceMemory-s.deviceBytes:
		return 0, unix.ENOMEM
	case r.Size == 0 || (r.Address|r.Size)%pageSize != 0 || r.Address >= 1<<47 || r.Kind == Doorbells && r.Size > doorbellSize:
		return 0, unix.EINVAL
	case i < len(s.allocations) && s.allocations[i].Address < r.Address+r.Size:
		return 0, unix.EADDRINUSE
	case r.Kind == Registered:
		if s.readHost(r.HostAddress, make([]byte, 1)) != nil || s.readHost(r.HostAddress+r.Size-1, make([]byte, 1)) != nil {
			return 0, unix.EFAULT
		}
	case r.Kind != Doorbells:
		if a.offset, err = s.takeBlock(sizeClass(r.Size)); err != nil {
			return 0, err
		}
	}
	a.region = memory.Region{Name: fmt.Sprintf("%s at %#x", kindNames[r.Kind], r.Address), Addr: r.Address, ReadOnly: r.ReadOnly}
	if r.Kind != Registered {
		a.pages, a.region.Shared = s.arena[a.offset:][:r.Size:r.Size], r.Kind != Device
	}
	if r.Kind == Device {
		s.deviceBytes, a.region.Unordered = s.deviceBytes+r.Size, forHeap
	}
	s.allocations = slices.Insert(s.allocations, i, a)
	return a.offset, nil
}

func (s *addressSpace) takeBlock(class int) (offset uint64, err error) {
	if spare := s.spare[class]; len(spare) > 0 {
		offset, s.spare[class] = spare[len(spare)-1], spare[:len(spare)-1]
		return offset, nil
	}
	if 1<<class > fileSize-s.used {
		return 0, unix.ENOMEM
	}
	offset, s.used = s.used, s.used+1<<class
	return offset, nil
}

func (s *addressSpace) remove(address uint64) (*allocation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.search(address)
	if i == len(s.allocations) || s.allocations[i].Address != address {
		return nil, unix.EINVAL
	}
	a := s.allocations[i]
	s.allocations = slices.Delete(s.allocations, i, i+1)
	a.mapped.Store(false)
	switch a.Kind {
	case Registered, Doorbells:
		return a, nil
	case Device:
		s.deviceBytes -= a.Size
	}
	s.spare[sizeClass(a.Size)] = append(s.spare[sizeClass(a.Size)], a.offset)
	return a, discard(s.File, a.offset, a.Size)
}

// SetMapped says whether the GPU can reach the allocation that starts at address.
func (s *addressSpace) SetMapped(address uint64, mapped bool) error {
	a := s.allocationAt(address)
	if a == nil || a.Address != address {
		return unix.EINVAL
	}
	a.mapped.Store(mapped)
	return nil
}

// Available returns how much device memory is free.
func (s *addressSpace) Available() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return DeviceMemory - s.deviceBytes
}

func (s *addressSpace) allocationAt(address uint64) *allocation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if i := s.search(address); i < len(s.allocations) && s.allocations[i].Address <= address {
		return s.allocations[i]
	}
	return nil
}

// reach returns the mapped allocation that holds a range.
func (s *addressSpace) reach(address, size uint64) (*allocation, error) {
	switch a := s.allocationAt(address); {
	case a == nil || !a.mapped.Load():
		return nil, fmt.Errorf("address %#x is in no buffer", address)
	case size > a.Size-(address-a.Address):
		return nil, fmt.Errorf("out of bounds: %d bytes at offset %d of %s, which has %d", size, address-a.Address, a.region.Name, a.Size)
	default:
		return a, nil
	}
}

// shared returns the bytes of a range that both sides map, as they must a queue or a signal.
func (s *addressSpace) shared(address, size uint64) ([]byte, error) {
	a, err := s.reach(address, size)
	if err != nil {
		return nil, err
	}
	if a.Kind == Registered {
		return nil, fmt.Errorf("a queue or a signal is in %s; the program must keep HSA_USERPTR_FOR_PAGED_MEM=0 in its environment", a.region.Name)
	}
	return a.pages[address-a.Address:][:size], nil
}

// sharedAs is shared for an aligned value that mirrors one of C.
func sharedAs[T any](s *addressSpace, address uint64) (*T, error) {
	var v *T
	data, err := s.shared(address, uint64(unsafe.Sizeof(*v)))
	if err != nil {
		return nil, err
	}
	if address%uint64(unsafe.Alignof(*v)) != 0 {
		return nil, fmt.Errorf("address %#x is misaligned", address)
	}
	return (*T)(unsafe.Pointer(&data[0])), nil
}

func (s *addressSpace) readHost(address uint64, data []byte) error {
	_, err := s.host.ReadAt(data, int64(address))
	return err
}

// read fills data from any kind of memory.
func (s *addressSpace) read(address uint64, data []byte) error {
	a, err := s.reach(address, uint64(len(data)))
	switch {
	case err != nil:
		return err
	case a.Kind == Registered:
		return a.unlessLost(s.readHost(a.HostAddress+address-a.Address, data))
	}
	copy(data, a.pages[address-a.Address:])
	return nil
}

// write copies data to any kind of memory.
func (s *addressSpace) write(address uint64, data []byte) error {
	a, err := s.reach(address, uint64(len(data)))
	switch {
	case err != nil:
		return err
	case a.ReadOnly:
		return fmt.Errorf("store to %s, which is read-only", a.region.Name)
	case a.Kind == Registered:
		_, err := s.host.WriteAt(data, int64(a.HostAddress+address-a.Address))
		return a.unlessLost(err)
	}
	copy(a.pages[address-a.Address:], data)
	return nil
}

func (a *allocation) unlessLost(err error) error {
	if err != nil {
		return fmt.Errorf("the program has unmapped %s", a.region.Name)
	}
	return nil
}

// copy moves bytes between any kinds of memory.
func (s *addressSpace) copy(to, from, size uint64) error {
	source, err := s.reach(from, size)
	if err != nil {
		return err
	}
	if source.Kind != Registered {
		return s.write(to, source.pages[from-source.Address:][:size])
	}
	buffer := make([]byte, min(size, 256<<10))
	for done := uint64(0); done < size && err == nil; done += uint64(len(buffer)) {
		part := buffer[:min(uint64(len(buffer)), size-done)]
		if err = s.read(from+done, part); err == nil {
			err = s.write(to+done, part)
		}
	}
	return err
}
