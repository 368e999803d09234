package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// build makes wavec as it ships.
func (b *bench) build() error {
	b.wavec = filepath.Join(b.scratch, "wavec")
	build := exec.Command("go", "build", "-pgo=auto", "-ldflags=-s -w", "-o", b.wavec, "github.com/wavec-dev/wavec/cmd/wavec")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

// A contest is a way of running both compilers.
type contest struct {
	*bench
	target  string
	runs    int
	withOpt bool // opt runs before llc
	weighs  bool // memory is measured too
}

func (c contest) String() string {
	if c.withOpt {
		return c.target + "-unoptimised"
	}
	return c.target
}

// compile turns a file of IR into both compilers' code objects.
func (c contest) compile(path string) (objects pair[[]byte], costs pair[cost], err error) {
	if *quick {
		objects, err = c.compileUntimed(path)
		return objects, costs, err
	}
	ours, theirs := c.wavecJob(c.target, path), c.llvmJob(c.target, path, nil, "-O2")
	if c.withOpt {
		ours, theirs = c.wavecJob(c.target, path, "--internalize"), c.llvmJob(c.target, path, tools.OptFlags(c.target), "-O2")
	}
	if c.weighs {
		err = errors.Join(ours.measureMemory(), theirs.measureMemory())
	}
	if err == nil {
		err = race(max(c.runs, 1), ours, theirs)
	}
	return pair[[]byte]{ours.object, theirs.object}, pair[cost]{ours.cost(), theirs.cost()}, err
}

func (c contest) compileUntimed(path string) (objects pair[[]byte], err error) {
	input := toolchain.Input{Name: path}
	if input.Data, err = os.ReadFile(path); err != nil {
		return
	}
	optimised := input.Data
	if c.withOpt {
		if optimised, err = tools.Optimise(input.Data, c.target); err != nil {
			return
		}
	}
	if objects.llvm, err = tools.LLVMCodeObject(optimised, c.target); err != nil {
		return
	}
	objects.wavec, err = toolchain.Compile([]toolchain.Input{input}, toolchain.Options{
		Targets: []string{c.target}, Internalize: c.withOpt, Disable: strings.Fields(*disable),
	})
	return
}

func (b *bench) wavecJob(target, path string, flags ...string) *job {
	output := filepath.Join(b.scratch, "wavec.out")
	return &job{output: output, commands: [][]string{append([]string{b.wavec, "compile", "-O2", "--target", target, path, "-o", output}, flags...)}}
}

// llvmJob runs opt first if it has flags for it.
func (b *bench) llvmJob(target, path string, optFlags []string, llcFlags ...string) *job {
	j, object := &job{output: filepath.Join(b.scratch, "llvm.hsaco")}, filepath.Join(b.scratch, "llc.o")
	if optimised := filepath.Join(b.scratch, "opt.bc"); optFlags != nil {
		j.commands = [][]string{append([]string{tools.Opt, path, "-o", optimised}, optFlags...)}
		path = optimised
	}
	j.commands = append(j.commands,
		slices.Concat([]string{tools.LLC, "-filetype=obj", path, "-o", object}, tools.LLCFlags(target), llcFlags),
		[]string{tools.LLD, "-shared", object, "-o", j.output},
	)
	return j
}

// race times the jobs in turn, so that a change in the machine's load hits all.
func race(runs int, jobs ...*job) error {
	for run := range runs * len(jobs) {
		if err := jobs[run%len(jobs)].time(); err != nil {
			return err
		}
	}
	return nil
}

// A job is the commands of one compiler for one module.
type job struct {
	commands  [][]string
	output    string
	object    []byte
	runs      int
	cpu, wall time.Duration // of all runs
	peakKiB   int
}

// cost has the mean times. A build runs each module once, so the least would flatter a short job.
func (j *job) cost() cost {
	return cost{j.cpu / time.Duration(j.runs), j.wall / time.Duration(j.runs), j.peakKiB}
}

// memoryCap makes a job fail that would otherwise exhaust the machine.
const memoryCap = "--data=4294967296"

// measureMemory goes through GNU time, because
// Linux counts the memory of a parent as large as this one into its child's peak.
func (j *job) measureMemory() error {
	for _, command := range j.commands {
		out, err := tools.Run(nil, "prlimit", append([]string{memoryCap, "time", "-f", "%M", "-o", "/dev/stdout"}, command...)...)
		if err != nil {
			return err
		}
		peak, err := strconv.Atoi(strings.TrimSpace(string(out)))
		if err != nil {
			return err
		}
		j.peakKiB = max(j.peakKiB, peak)
	}
	return nil
}

func cpuOf(ended *exec.Cmd) time.Duration {
	return ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()
}

func (j *job) time() (err error) {
	start := time.Now()
	for _, command := range j.commands {
		cmd := exec.Command(command[0], command[1:]...)
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", command[0], err)
		}
		j.cpu += cpuOf(cmd)
	}
	j.runs, j.wall = j.runs+1, j.wall+time.Since(start)
	j.object, err = os.ReadFile(j.output)
	return err
}
