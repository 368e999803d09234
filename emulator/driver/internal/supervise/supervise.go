//go:build linux && amd64

// Package supervise runs a program so that its signals and status seem to be this
// process's, and so that none of its descendants outlives it.
//
// A process that is killed outright cannot clean up, so there are two: the one that the user
// started, and under it a second that runs the program. Each adopts the orphans below it, and
// kills them when its own child ends. The second also does so when the first dies.
package supervise

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Status is how a process ended.
type Status = syscall.WaitStatus

const (
	// handover tells the second process the first one's id and the scratch directory.
	handover = "WAVEC_EXEC_PARENT"
	// orphaned is what the second process gets when the first dies.
	orphaned = syscall.SIGPWR
)

var forwarded = [...]os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// Twice starts this executable again, and calls body in the second process, with a temporary
// directory. Both processes then end with the status that body gives. Twice returns only errors.
func Twice(body func(ctx context.Context, scratch string) (Status, error)) error {
	var status Status
	var err error
	if parent, scratch, isSecond := strings.Cut(os.Getenv(handover), ":"); isSecond {
		status, err = second(parent, scratch, body)
	} else {
		status, err = first()
	}
	if err == nil {
		exit(status)
	}
	return err
}

func first() (Status, error) {
	scratch, err := os.MkdirTemp("", "wavec-exec-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	runtime.LockOSThread() // the child is orphaned when the thread that started it ends
	return Run(context.Background(), func() (int, error) {
		env := append(os.Environ(), fmt.Sprintf("%s=%d:%s", handover, os.Getpid(), scratch))
		return start("/proc/self/exe", os.Args, env, orphaned)
	})
}

func second(parent, scratch string, body func(context.Context, string) (Status, error)) (Status, error) {
	defer os.RemoveAll(scratch)
	ctx, stop := signal.NotifyContext(context.Background(), orphaned)
	defer stop()
	if err := os.Unsetenv(handover); err != nil || parent != strconv.Itoa(os.Getppid()) {
		return Status(syscall.SIGKILL), err
	}
	status, err := body(ctx, scratch)
	if ctx.Err() != nil {
		return Status(syscall.SIGKILL), nil // nobody is left to tell
	}
	return status, err
}

// Start starts the program, with this process's streams. The calling thread must not end before it does.
func Start(path string, args, env []string) (pid int, err error) {
	if pid, err = start(path, args, env, syscall.SIGKILL); err != nil {
		return 0, err
	}
	// The program stays in the user's process group. This process leaves, so that it
	// survives to clean up when the whole group is killed.
	signal.Ignore(syscall.SIGTTOU)
	return pid, syscall.Setpgid(0, 0)
}

func start(path string, args, env []string, onOrphaned syscall.Signal) (int, error) {
	return syscall.ForkExec(path, args, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Pdeathsig: onOrphaned}})
}

// Run starts a child and passes signals on to it, until it ends or ctx does. It then kills
// every descendant. The error is the cause of ctx, if that has ended.
func Run(ctx context.Context, start func() (pid int, err error)) (Status, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 2*len(forwarded))
	for _, s := range append(forwarded[:], syscall.SIGCHLD) {
		if s == syscall.SIGCHLD || !signal.Ignored(s) { // as under nohup, which the child must inherit
			signal.Notify(signals, s)
		}
	}
	defer killDescendants()
	child, err := start()
	for err == nil {
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case s := <-signals:
			if status, ended := reap(child); ended {
				return status, context.Cause(ctx)
			}
			if s != syscall.SIGCHLD && !cameFromTerminal(s) {
				err = syscall.Kill(child, s.(syscall.Signal))
			}
		}
	}
	return 0, err
}

// reap collects the children that have ended, and reports whether child is among them.
func reap(child int) (status Status, ended bool) {
	for {
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 || pid == child {
			return status, pid == child
		}
	}
}

// cameFromTerminal reports whether s is a key's signal and this process is in the foreground.
// The program has then had it too.
func cameFromTerminal(s os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	const group, foregroundGroup = 2, 5
	fields := statFields("/proc/self/stat")
	return len(fields) > foregroundGroup && fields[group] == fields[foregroundGroup]
}

// statFields returns what follows the command's name in a process's stat file.
func statFields(path string) []string {
	text, _ := os.ReadFile(path) // empty if the process has gone
	return strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
}

// killDescendants kills this process's children, and those that it adopts from them, until it has none.
func killDescendants() {
	const parent = 1
	self := strconv.Itoa(os.Getpid())
	for {
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			return
		}
		var children []int
		paths, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, path := range paths {
			if fields := statFields(path); len(fields) > parent && fields[parent] == self {
				pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
				children = append(children, pid)
				_ = syscall.Kill(pid, syscall.SIGKILL) // it keeps its id until it is reaped
			}
		}
		for _, pid := range children {
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
	}
}

// exit ends this process in the way that status tells of.
func exit(status Status) {
	if status.Signaled() {
		// Go's runtime would print its stacks, so the default action is restored behind its back.
		var byDefault [4]uint64
		const maskSize = 8
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(status.Signal()), uintptr(unsafe.Pointer(&byDefault)), 0, maskSize, 0, 0)
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // the core to keep is the program's
		runtime.LockOSThread()
		_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), status.Signal())
		os.Exit(128 + int(status.Signal())) // as a shell would say it, if the signal is blocked
	}
	os.Exit(status.ExitStatus())
}
