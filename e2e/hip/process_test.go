//go:build linux && amd64

package hip_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const anyTarget = "gfx1100"

func shell(t *testing.T, script string, args ...string) *exec.Cmd {
	return under(t, anyTarget, append([]string{"sh", "-c", script, "sh"}, args...)...)
}

func TestStatusAndStreamsAreThePrograms(t *testing.T) {
	cmd := shell(t, `cat; cat <&3; echo "$@" "$WAVEC_EXEC_PARENT" >&2; exit 42`, "--target", "@file", "--")
	extra := filepath.Join(t.TempDir(), "extra")
	tools.Check(t, os.WriteFile(extra, []byte("three"), 0o600))
	f, err := os.Open(extra)
	tools.Check(t, err)
	defer f.Close()
	cmd.Stdin, cmd.ExtraFiles = strings.NewReader("in "), []*os.File{f}
	if got := finish(t, cmd); got != (result{"in three", "--target @file -- \n", 42 << 8}) {
		t.Errorf("got %+v", got)
	}
	for _, signal := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGABRT} {
		if got := finish(t, shell(t, fmt.Sprintf("ulimit -c 0; kill -%d $$", signal))); got != (result{status: syscall.WaitStatus(signal)}) {
			t.Errorf("%v: got %+v", signal, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, cmd := range map[string]*exec.Cmd{
		"unknown processor":       under(t, "gfx1", "true"),
		"family of processors":    under(t, "gfx11-generic", "true"),
		"not found":               under(t, anyTarget, "no-such-program"),
		"as an outer wavec exec ": under(t, anyTarget, wavec(t), "exec", "--target", anyTarget, "--", "true"),
	} {
		if got := finish(t, cmd); got.status == 0 || !strings.Contains(got.stderr, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestOnlyTheEmulatedGPUIsSeen(t *testing.T) {
	cmd := shell(t, `cd /sys/devices/virtual; cat kfd/kfd/topology/nodes/1/name; grep gfx_ /sys/class/kfd/kfd/topology/nodes/1/properties 2>&1
		echo /sys/class/kfd/kfd/topology/nodes/*; true 3</dev/kfd 4</dev/dri/renderD128 && ! cat /dev/dri/renderD129 /dev/dri/card0 2>/dev/null`)
	if os.Geteuid() == 0 { // it needs no privilege
		const nobody = 65534
		tools.Check(t, os.Chmod(built, 0o755))
		cmd.SysProcAttr.Credential, cmd.Dir = &syscall.Credential{Uid: nobody, Gid: nobody}, "/"
	}
	const nodes = "/sys/class/kfd/kfd/topology/nodes/"
	wantOutput(t, cmd, "wavec's gfx1100\ngfx_target_version 110000\n"+nodes+"0 "+nodes+"1\n")
}

// asProgram, as the last argument, makes the test's executable a program that talks to the driver.
const asProgram = "try-ioctls"

func tryIoctls() {
	kfd, err := os.OpenFile("/dev/kfd", os.O_RDWR, 0)
	if err != nil {
		log.Fatal(err)
	}
	const version, svm, unknown, gemCreate = 0x80084b01, 0xc0184b20, 0xc0084b7f, 0xc0206440
	for _, request := range []uintptr{version, svm, svm, unknown, gemCreate} {
		var args [8]uint32
		_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, kfd.Fd(), request, uintptr(unsafe.Pointer(&args)))
		fmt.Print(args[0], "/", int(errno), " ")
	}
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, kfd.Fd(), version, 8)
	fmt.Print(errno)
}

func TestUnimplementedIoctlsAreNamedOnce(t *testing.T) {
	self, err := os.Executable()
	tools.Check(t, err)
	want := result{stdout: "1/0 0/38 0/38 0/38 0/38 bad address"}
	for _, name := range []string{"AMDKFD_IOC_SVM", "AMDKFD_IOC_0x7f", "DRM_IOCTL_AMDGPU_GEM_CREATE"} {
		want.stderr += "wavec: the emulated driver does not implement the ioctl " + name + "\n"
	}
	if got := finish(t, under(t, anyTarget, self, asProgram)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A running is a command whose temporary files are in a folder of their own.
type running struct {
	*exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	scratch string
}

func start(t *testing.T, cmd *exec.Cmd) *running {
	r := &running{Cmd: cmd, scratch: t.TempDir()}
	cmd.Env = append(os.Environ(), "TMPDIR="+r.scratch)
	out, err := cmd.StdoutPipe()
	tools.Check(t, err)
	r.in, err = cmd.StdinPipe()
	tools.Check(t, err)
	r.out = bufio.NewReader(out)
	tools.Check(t, cmd.Start())
	return r
}

func (r *running) line(t *testing.T) string {
	line, err := r.out.ReadString('\n')
	tools.Check(t, err)
	return strings.TrimSpace(line)
}

// end waits until all the processes have gone, since each holds the pipe, and returns the rest of the output.
func (r *running) end(t *testing.T) (string, syscall.WaitStatus) {
	rest, err := io.ReadAll(r.out)
	tools.Check(t, err)
	_ = r.Wait()
	if left, _ := filepath.Glob(r.scratch + "/wavec-*"); left != nil {
		t.Errorf("it leaves %v", left)
	}
	return string(rest), r.ProcessState.Sys().(syscall.WaitStatus)
}

// child returns the process that pid has started.
func child(t *testing.T, pid int) int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		if children := strings.Fields(string(text)); len(children) > 0 {
			pid, err := strconv.Atoi(children[0])
			tools.Check(t, err)
			return pid
		}
	}
	t.Fatalf("%d has no child", pid)
	return 0
}

func TestSignalsReachTheProgram(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		r := start(t, shell(t, fmt.Sprintf(`trap 'echo caught; exit 7' %d; echo ready; while :; do sleep 0.01; done`, signal)))
		r.line(t)
		tools.Check(t, r.Process.Signal(signal))
		if rest, status := r.end(t); rest != "caught\n" || status.ExitStatus() != 7 {
			t.Errorf("%v: got %q and status %#x", signal, rest, status)
		}
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	b := builds()[0]
	// Each script prints the id of its shell, once all is under way.
	for work, script := range map[string]string{
		"daemon": `(setsid sh -c 'echo $0; exec sleep 1d' $$ &); sleep 1d`,
		"kernel": `"$0" forever $$; true`,
	} {
		for _, victim := range []string{"wavec", "its group", "emulator", "program"} {
			t.Run(work+"/"+victim, func(t *testing.T) {
				program := "sh"
				if work == "kernel" {
					program = b.runtime(t)
				}
				r := start(t, under(t, b.target, "sh", "-c", script, program))
				shell, err := strconv.Atoi(r.line(t))
				tools.Check(t, err)
				first := r.Process.Pid
				pids := map[string]int{"wavec": first, "its group": -first, "emulator": child(t, first), "program": shell}
				tools.Check(t, syscall.Kill(pids[victim], syscall.SIGKILL))
				if _, status := r.end(t); status.Signal() != syscall.SIGKILL {
					t.Errorf("status %#x", status)
				}
			})
		}
	}
}

// A footprint is what the emulator's process holds.
type footprint struct{ files, mappings, heapKiB, sharedKiB int }

func footprintOf(t *testing.T, pid int) (f footprint) {
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	tools.Check(t, err)
	read := func(name string) string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
		tools.Check(t, err)
		return string(text)
	}
	f.files, f.mappings = len(files), strings.Count(read("maps"), "wavec-gpu")
	for line := range strings.Lines(read("status")) {
		_, _ = fmt.Sscanf(line, "RssAnon: %d", &f.heapKiB)
		_, _ = fmt.Sscanf(line, "RssShmem: %d", &f.sharedKiB)
	}
	return f
}

// The first batch fills the rings and the pools. The second, with its allocations and copies, must add nothing.
func TestLaunchesLeakNothing(t *testing.T) {
	b := builds()[0]
	cmd := under(t, b.target, b.runtime(t), "launches", "10000")
	r := start(t, cmd)
	var seen [2]footprint
	for i := range seen {
		r.line(t)
		seen[i] = footprintOf(t, child(t, r.Process.Pid))
		_, err := io.WriteString(r.in, "\n")
		tools.Check(t, err)
	}
	const ringKiB, garbageKiB = 1 << 10, 8 << 10
	before, after := seen[0], seen[1]
	t.Logf("%+v, then %+v", before, after)
	if after.files != before.files || after.mappings != before.mappings || after.sharedKiB > before.sharedKiB+ringKiB || after.heapKiB > before.heapKiB+garbageKiB {
		t.Error("it grows")
	}
	if rest, status := r.end(t); rest != "ok\n" || status != 0 {
		t.Errorf("got %q and status %#x", rest, status)
	}
}
