package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// A cost is what it takes to compile one module.
type cost struct {
	cpu, wall time.Duration
	peakKiB   int
}

// A compileFunc turns a bitcode file into both compilers' code objects.
type compileFunc func(path string) (pair[[]byte], pair[cost], error)

func compileUntimed(path string) (objects pair[[]byte], _ pair[cost], err error) {
	input := toolchain.Input{Name: path}
	if input.Data, err = os.ReadFile(path); err != nil {
		return
	}
	optimised := input.Data
	if *raw {
		if optimised, err = tools.Optimise(input.Data, *target); err != nil {
			return
		}
	}
	if objects.llvm, err = tools.LLVMCodeObject(optimised, *target); err != nil {
		return
	}
	objects.wavec, err = toolchain.Compile([]toolchain.Input{input}, toolchain.Options{Targets: []string{*target}, Internalize: *raw, Disable: strings.Fields(*disable)})
	return
}

// newTimer builds wavec as it ships, and returns a function that times it.
func newTimer(scratch string) (compileFunc, error) {
	wavec, object := filepath.Join(scratch, "wavec"), filepath.Join(scratch, "llc.o")
	build := exec.Command("go", "build", "-o", wavec, "github.com/wavec-dev/wavec/cmd/wavec")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return func(path string) (objects pair[[]byte], costs pair[cost], err error) {
		ours := job{output: filepath.Join(scratch, "wavec.hsaco")}
		ours.commands = [][]string{{wavec, "compile", "-O2", "--target", *target, path, "-o", ours.output}}
		theirs := job{output: filepath.Join(scratch, "llvm.hsaco")}
		if optimised := filepath.Join(scratch, "opt.bc"); *raw {
			theirs.commands = [][]string{append([]string{tools.Opt, path, "-o", optimised}, tools.OptFlags(*target)...)}
			ours.commands[0], path = append(ours.commands[0], "--internalize"), optimised
		}
		theirs.commands = append(theirs.commands,
			append([]string{tools.LLC, "-O2", "-filetype=obj", path, "-o", object}, tools.LLCFlags(*target)...),
			[]string{tools.LLD, "-shared", object, "-o", theirs.output},
		)
		for _, j := range []*job{&ours, &theirs} {
			if err := j.measureMemory(); err != nil {
				return objects, costs, err
			}
		}
		for run := range 2 * max(*runs, 1) {
			if err := []*job{&ours, &theirs}[run%2].time(); err != nil {
				return objects, costs, err
			}
		}
		return pair[[]byte]{ours.object, theirs.object}, pair[cost]{ours.best, theirs.best}, nil
	}, nil
}

// A job is the commands of one compiler for one module.
type job struct {
	commands [][]string
	output   string
	object   []byte
	best     cost
}

// measureMemory also warms the file cache. It goes through GNU time, because
// Linux counts the memory of a parent as large as this one into its child's peak.
func (j *job) measureMemory() error {
	for _, command := range j.commands {
		out, err := tools.Run(nil, "time", append([]string{"-f", "%M", "-o", "/dev/stdout"}, command...)...)
		if err != nil {
			return err
		}
		peak, err := strconv.Atoi(strings.TrimSpace(string(out)))
		if err != nil {
			return err
		}
		j.best.peakKiB = max(j.best.peakKiB, peak)
	}
	return nil
}

func (j *job) time() (err error) {
	var cpu time.Duration
	start := time.Now()
	for _, command := range j.commands {
		cmd := exec.Command(command[0], command[1:]...)
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", command[0], err)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	wall := time.Since(start)
	if j.object != nil {
		cpu, wall = min(cpu, j.best.cpu), min(wall, j.best.wall)
	}
	j.best.cpu, j.best.wall = cpu, wall
	j.object, err = os.ReadFile(j.output)
	return err
}
