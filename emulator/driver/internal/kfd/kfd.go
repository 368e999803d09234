//go:build linux && amd64

// Package kfd is what a program sees of the amdgpu driver: /dev/kfd, a render node, and the
// topology under sysfs. Linux's kfd_ioctl.h, kfd_sysfs.h and amdgpu_drm.h define them.
//
// Both device files are the memory file of the process that opened them, so mmap needs no help.
package kfd

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/emulator/driver/internal/gpu"
	"github.com/wavec-dev/wavec/emulator/driver/internal/seccomp"
)

const (
	kfdType, drmType = 'K', 'd'
	drmMajor         = 226
	kfdPath          = "/dev/kfd"
	renderMinor      = 128
	renderPath       = "/dev/dri/renderD128"
)

// RequestTypes are the types of the ioctls that a Driver must be given.
var RequestTypes = []byte{kfdType, drmType}

// A Driver serves one GPU to any number of processes.
type Driver struct {
	config   gpu.Config
	sysfs    string // the directory that stands for /sys/devices/virtual/kfd
	warned   sync.Map
	kfd, drm *[256]ioctl // by number
	// A runtime has seen the GPU, and one has taken it.
	seen, taken atomic.Bool

	mu        sync.Mutex
	processes map[fileID]*process
}

type fileID struct{ device, inode uint64 }

// A process is one that has opened a device file.
type process struct {
	*gpu.Process
	driver *Driver
	pid    int
	xnack  bool
}

// New returns a driver, whose topology it writes into the directory sysfs.
func New(config gpu.Config, sysfs string) (*Driver, error) {
	d := &Driver{config: config, sysfs: sysfs, kfd: kfdIoctls(), drm: drmIoctls(), processes: map[fileID]*process{}}
	return d, writeTopology(sysfs, config.Target)
}

// Finish says what is left to say, once the program has ended.
func (d *Driver) Finish() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.processes {
		p.ReadLog()
	}
	if d.seen.Load() && !d.taken.Load() {
		d.warn(fmt.Sprintf("the program's release of ROCm does not know %s, and so has found no GPU", d.config.Target.Name))
	}
}

// Serve answers calls until the listener fails.
func (d *Driver) Serve(listener *seccomp.Listener) error {
	for {
		call, err := listener.Next()
		switch {
		case err != nil:
			return err
		case call.Number == unix.SYS_IOCTL:
			d.ioctl(call)
		default:
			d.open(call)
		}
	}
}

func (d *Driver) open(call *seccomp.Call) {
	args, err := call.Open()
	if errors.Is(err, unix.EPERM) {
		d.warn("a process cannot use the emulated GPU, since Linux does not let wavec read its memory (see kernel.yama.ptrace_scope)")
	}
	if err != nil {
		call.Continue()
		return
	}
	name := absolute(call, args)
	switch inSysfs, isTopology := under(name, "/sys/devices/virtual/kfd", "/sys/class/kfd"); {
	case name == kfdPath || name == renderPath:
		d.openOwn(call, args, func(p *process) (*os.File, error) { return p.File, nil })
	case strings.HasPrefix(name, gpu.LogPath):
		d.openOwn(call, args, (*process).OpenLog)
	case strings.HasPrefix(name, "/dev/dri/"): // the machine's own GPUs
		call.Return(unix.ENOENT)
	case isTopology && args.Flags&unix.O_ACCMODE != unix.O_RDONLY:
		call.Return(unix.EACCES)
	case isTopology:
		if f, err := os.OpenFile(d.sysfs+inSysfs, int(args.Flags&unix.O_DIRECTORY), 0); err != nil {
			call.Return(err)
		} else {
			call.ReturnFile(f, args.Flags)
			f.Close()
		}
	default:
		call.Continue()
	}
}

// openOwn answers with a file of the calling process.
func (d *Driver) openOwn(call *seccomp.Call, args seccomp.Open, fileOf func(*process) (*os.File, error)) {
	d.mu.Lock()
	defer d.mu.Unlock() // so that the process is not closed meanwhile
	var f *os.File
	p, err := d.processOf(call.Thread)
	if err == nil {
		f, err = fileOf(p)
	}
	switch {
	case err == nil:
		call.ReturnFile(f, args.Flags)
	case call.IsWaiting():
		d.config.Fail(fmt.Errorf("cannot give a process the GPU: %w", err))
	}
}

// absolute returns the path that a call opens. It spares the work for one that cannot be the driver's.
func absolute(call *seccomp.Call, args seccomp.Open) string {
	if path.IsAbs(args.Path) || !strings.Contains(args.Path, "kfd") && !strings.Contains(args.Path, "renderD") {
		return path.Clean(args.Path)
	}
	link := fmt.Sprintf("/proc/%d/fd/%d", call.Thread, args.Dir)
	if args.Dir == unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/cwd", call.Thread)
	}
	dir, _ := os.Readlink(link) // without it, the kernel fails the call
	return path.Join(dir, args.Path)
}

// under returns the part of name that follows one of the directories.
func under(name string, dirs ...string) (string, bool) {
	for _, dir := range dirs {
		if rest, ok := strings.CutPrefix(name, dir); ok && (rest == "" || rest[0] == '/') {
			return rest, true
		}
	}
	return "", false
}

// processOf returns the thread's process, which is new after a fork or an exec.
func (d *Driver) processOf(thread uint32) (*process, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	match := regexp.MustCompile(`(?m)^Tgid:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return nil, fmt.Errorf("/proc does not know thread %d: %w", thread, err)
	}
	pid, _ := strconv.Atoi(string(match[1]))
	for _, p := range d.processes {
		if p.pid == pid && p.IsAlive() {
			return p, nil
		}
	}
	p := &process{driver: d, pid: pid, xnack: d.config.HasXNACK()}
	if p.Process, err = gpu.NewProcess(d.config, int(thread)); err != nil {
		return nil, err
	}
	var info unix.Stat_t
	if err := unix.Fstat(int(p.File.Fd()), &info); err != nil {
		return nil, err
	}
	id := fileID{info.Dev, info.Ino}
	d.processes[id] = p
	go func() {
		p.Run()
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.processes, id)
		p.Close()
	}()
	return p, nil
}

func (d *Driver) ioctl(call *seccomp.Call) {
	var info, real unix.Stat_t
	if unix.Stat(fmt.Sprintf("/proc/%d/fd/%d", call.Thread, int32(call.Args[0])), &info) != nil {
		call.Continue()
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock() // so that the process is not closed meanwhile
	switch p := d.processes[fileID{info.Dev, info.Ino}]; {
	case p != nil && unix.Tgkill(p.pid, int(call.Thread), 0) == nil:
		p.serve(call)
	case p != nil: // a child must open its own, as with the real driver
		call.Return(unix.EBADF)
	case info.Mode&unix.S_IFMT == unix.S_IFCHR && (unix.Major(info.Rdev) == drmMajor || unix.Stat(kfdPath, &real) == nil && real.Rdev == info.Rdev):
		call.Return(unix.ENODEV) // a real GPU, inherited or opened by another name
	default:
		call.Continue()
	}
}

// warn tells the user of something, once.
func (d *Driver) warn(text string) {
	if _, told := d.warned.LoadOrStore(text, true); !told {
		fmt.Fprintln(d.config.Warnings, "wavec:", text)
	}
}

// unimplemented names what the driver lacks, and returns the error for the program.
func (d *Driver) unimplemented(format string, args ...any) error {
	d.warn("the emulated driver does not implement " + fmt.Sprintf(format, args...))
	return unix.ENOSYS
}
