//go:build linux && amd64

// Package hip_test runs whole programs under wavec exec. Its judge is AMD's own runtime.
package hip_test

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// built holds wavec and the programs.
var built string

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == asProgram {
		tryIoctls()
		return
	}
	var err error
	if built, err = os.MkdirTemp("", "hip-test-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(built)
	m.Run()
}

var buildWavec = sync.OnceValue(func() error {
	_, err := tools.Run(nil, "go", "build", "-buildvcs=false", "-o", built+"/", "../../cmd/wavec", "../cmd/hipsuite")
	return err
})

func wavec(t *testing.T) string {
	tools.Check(t, buildWavec())
	return filepath.Join(built, "wavec")
}

// under returns a command that runs a program on the emulated GPU, apart from any terminal.
func under(t *testing.T, target string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), wavec(t), append([]string{"exec", "--target", target}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

type result struct {
	stdout, stderr string
	status         syscall.WaitStatus
}

func finish(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.Sys().(syscall.WaitStatus)}
}

func wantOutput(t *testing.T, cmd *exec.Cmd, stdout string) {
	t.Helper()
	if got := finish(t, cmd); got != (result{stdout: stdout}) {
		t.Errorf("%v gives %+v, want only %q", cmd.Args[2:], got, stdout)
	}
}

func runtimeFolder(t *testing.T) string {
	prefix, err := tools.Conda("hip-runtime-amd=6.3.3")
	tools.Check(t, err)
	return filepath.Join(prefix, "lib")
}

// A build says who makes the device's code: "clang" alone, or "wavec" as its linker.
type build struct{ target, by string }

// builds returns the builds to test.
func builds() (all []build) {
	if !tools.Full() {
		return []build{{"gfx942", "wavec"}, {"gfx1100", "clang"}}
	}
	for _, target := range []string{"gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"} {
		all = append(all, build{target, "clang"}, build{target, "wavec"})
	}
	return all
}

func eachBuild(t *testing.T, all []build, test func(*testing.T, build)) {
	for _, b := range all {
		t.Run(b.target+"/"+b.by, func(t *testing.T) {
			t.Parallel()
			test(t, b)
		})
	}
}

var programs sync.Map // of functions that make a file once, by its path

// make runs clang once for each output. It links with HIP's runtime, if it links at all.
func (b build) make(t *testing.T, name string, args ...string) string {
	t.Helper()
	tools.Need(t, tools.Clang)
	flags, err := corpus.HIPFlags(b.target)
	tools.Check(t, err)
	if b.by == "wavec" {
		printed, err := tools.Run(nil, wavec(t), "links", t.TempDir())
		tools.Check(t, err)
		flags = append(flags, strings.Fields(string(printed))...)
	}
	path, lib := filepath.Join(built, strings.ReplaceAll(b.target, ":", "_")+"-"+b.by+"-"+name), runtimeFolder(t)
	args = slices.Concat([]string{"--driver-mode=g++", "-O2", "-w", "-gline-tables-only", "-fhip-new-launch-api", "-o", path},
		flags, []string{"-include", "compat.h"}, args, []string{"-no-hip-rt", "-L" + lib, "-lamdhip64", "-Wl,--allow-shlib-undefined,-rpath," + lib})
	once, _ := programs.LoadOrStore(path, sync.OnceValue(func() error {
		_, err := tools.Run(nil, tools.Clang, args...)
		return err
	}))
	tools.Check(t, once.(func() error)())
	return path
}

func (b build) runtime(t *testing.T) string { return b.make(t, "runtime", "testdata/runtime.hip") }
