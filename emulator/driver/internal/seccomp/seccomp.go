//go:build linux && amd64

// Package seccomp hands a child's calls of open and of some ioctls to this process, through
// the user notification that seccomp_unotify(2) describes.
package seccomp

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Filtered calls start on a thread that has the filter, which the processes that it starts
// inherit. Before that it starts serve, which must answer every call. The thread never ends.
// Of ioctls, the filter takes those whose request has one of the types.
func Filtered(types []byte, serve func(*Listener), start func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		listener, err := install(filter(types))
		if err == nil {
			go serve(listener)
			err = start()
		}
		result <- err
		select {}
	}()
	return <-result
}

// filter returns a program in classic BPF, over a struct seccomp_data.
func filter(types []byte) []unix.SockFilter {
	const numberAt, archAt, requestAt, typeMask = 0, 4, 24, 0xff00
	load := func(at uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}
	}
	end := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	const test = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	var program []unix.SockFilter
	notifyIf := func(value uint32) {
		program = append(program, unix.SockFilter{Code: test, K: value, Jf: 1}, end(unix.SECCOMP_RET_USER_NOTIF))
	}
	allowUnless := func(value uint32) {
		program = append(program, unix.SockFilter{Code: test, K: value, Jt: 1}, end(unix.SECCOMP_RET_ALLOW))
	}
	program = append(program, load(archAt))
	allowUnless(unix.AUDIT_ARCH_X86_64)
	program = append(program, load(numberAt))
	notifyIf(unix.SYS_OPEN)
	notifyIf(unix.SYS_OPENAT)
	notifyIf(unix.SYS_OPENAT2)
	allowUnless(unix.SYS_IOCTL)
	program = append(program, load(requestAt), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: typeMask})
	for _, t := range types {
		notifyIf(uint32(t) << 8)
	}
	return append(program, end(unix.SECCOMP_RET_ALLOW))
}

func install(program []unix.SockFilter) (*Listener, error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	// Once a call is received, a signal must not restart it: it would be served twice.
	// The filter is no sandbox, so it asks for no mitigation of speculative stores.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	whole := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&whole)))
	switch errno {
	case 0:
		// Linux 6.6 and later can wake each side on the other's processor, which is quicker.
		_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
		return &Listener{fd}, nil
	case unix.EBUSY:
		return nil, errors.New("another process already serves this one's system calls, as an outer wavec exec does")
	}
	return nil, fmt.Errorf("seccomp's user notification, as of Linux 5.19, is not available: %w", errno)
}

// A Listener receives the filtered calls.
type Listener struct{ fd uintptr }

func (l *Listener) ioctl(request uintptr, arg unsafe.Pointer) unix.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, l.fd, request, uintptr(arg)); errno != unix.EINTR {
			return errno
		}
	}
}

// A Call is a system call in which a thread waits for one answer. It starts as a struct seccomp_notif does.
type Call struct {
	id     uint64
	Thread uint32
	_      uint32
	Number int32
	_      [12]byte
	Args   [6]uint64

	listener *Listener
}

// Next waits for a call.
func (l *Listener) Next() (*Call, error) {
	for {
		c := &Call{listener: l}
		switch errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c)); errno {
		case 0:
			return c, nil
		case unix.ENOENT: // its thread has been interrupted or killed
		default:
			return nil, os.NewSyscallError("receiving a system call", errno)
		}
	}
}

// answer fails only if the thread has been killed.
func (c *Call) answer(errno unix.Errno, flags uint32) {
	response := struct {
		id, value uint64
		err       int32
		flags     uint32
	}{id: c.id, err: -int32(errno), flags: flags}
	c.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
}

// IsWaiting reports whether the thread still waits for the answer, and has not been killed.
func (c *Call) IsWaiting() bool {
	return c.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)) == 0
}

// Continue lets the kernel run the call.
func (c *Call) Continue() { c.answer(0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE) }

// Return makes the call return zero or, if err is not nil, fail with its number.
func (c *Call) Return(err error) {
	errno, ok := errors.AsType[unix.Errno](err)
	if err != nil && !ok {
		errno = unix.EIO
	}
	c.answer(errno, 0)
}

// ReturnFile makes the call return a new descriptor of f. Of the flags, only O_CLOEXEC counts.
func (c *Call) ReturnFile(f *os.File, flags uint64) {
	request := struct {
		id                        uint64
		flags, from, to, newFlags uint32
	}{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, from: uint32(f.Fd()), newFlags: uint32(flags) & unix.O_CLOEXEC}
	// A signal to this thread could withdraw the descriptor after the kernel has counted the call as answered.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	all, old := unix.Sigset_t{Val: [16]uint64{^uint64(0)}}, unix.Sigset_t{}
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &all, &old)
	errno := c.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil)
	if errno != 0 {
		c.Return(errno)
	}
}

type transfer func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (c *Call) move(how transfer, addr uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	local, remote := unix.Iovec{Base: &data[0], Len: uint64(len(data))}, unix.RemoteIovec{Base: uintptr(addr), Len: len(data)}
	n, err := how(int(c.Thread), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if err == nil && n < len(data) {
		return unix.EFAULT
	}
	return err
}

// Read fills data from the caller's memory.
func (c *Call) Read(addr uint64, data []byte) error { return c.move(unix.ProcessVMReadv, addr, data) }

// Write copies data to the caller's memory.
func (c *Call) Write(addr uint64, data []byte) error { return c.move(unix.ProcessVMWritev, addr, data) }

// An Open is the arguments of any of the calls that open a file.
type Open struct {
	Dir   int32
	Path  string
	Flags uint64
}

// Open reads the arguments of a call that opens a file.
func (c *Call) Open() (o Open, err error) {
	args := c.Args[:]
	if o.Dir = unix.AT_FDCWD; c.Number != unix.SYS_OPEN {
		o.Dir, args = int32(args[0]), args[1:]
	}
	if o.Flags = args[1]; c.Number == unix.SYS_OPENAT2 { // whose flags start a struct open_how
		if err := c.Read(args[1], Bytes(&o.Flags)); err != nil {
			return o, err
		}
	}
	o.Path, err = CString(c.Read, args[0])
	return o, err
}

// CString reads a string of up to PATH_MAX bytes, and touches no page beyond its last.
func CString(read func(addr uint64, data []byte) error, addr uint64) (string, error) {
	var buffer [256]byte
	var text []byte
	for len(text) < unix.PathMax {
		chunk := buffer[addr%uint64(len(buffer)):]
		if err := read(addr, chunk); err != nil {
			return "", err
		}
		part, _, ended := bytes.Cut(chunk, []byte{0})
		if text, addr = append(text, part...), addr+uint64(len(chunk)); ended {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// Bytes returns the memory of a value that mirrors one of C.
func Bytes[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }
