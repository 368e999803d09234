package main

import (
	"cmp"
	_ "embed"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

//go:embed replay/main.go
var replaySource []byte

// A replayer is one tree's emulator, in a process of its own.
type replayer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	enc *gob.Encoder
	dec *gob.Decoder
}

// startReplayer builds the emulator of a commit, or of the working tree if that is empty.
func startReplayer(commit string, args ...string) (*replayer, error) {
	dir, err := tools.CacheDir("emulator-" + commit)
	if err != nil {
		return nil, err
	}
	script := `go build -o "$2/replay" github.com/wavec-dev/wavec/e2e/cmd/emubench/replay`
	if commit != "" {
		script = `test -f "$2/go.mod" || git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2"
			mkdir -p "$2/e2e/replay" && cd "$2" && cat > e2e/replay/main.go && go build -o replay ./e2e/replay`
	}
	if _, err := tools.Run(replaySource, "sh", "-c", script, "sh", commit, dir); err != nil {
		return nil, err
	}
	r := new(replayer)
	return r, r.start(filepath.Join(dir, "replay"), args...)
}

func (r *replayer) start(path string, args ...string) (err error) {
	r.cmd = exec.Command(path, args...)
	r.cmd.Stderr = os.Stderr
	r.in, err = r.cmd.StdinPipe()
	out, outErr := r.cmd.StdoutPipe()
	r.enc, r.dec = gob.NewEncoder(r.in), gob.NewDecoder(out)
	return errors.Join(err, outErr, r.cmd.Start())
}

func (r *replayer) stop() { _, _ = r.in.Close(), r.cmd.Wait() }

// A timing has the quickest first launch, with loading and decoding, and the quickest later one.
type timing struct {
	First, Again time.Duration
	Args         []device.Arg
	Error        string
}

// improve times a job once more, and keeps what is quickest.
func (r *replayer) improve(best *timing, j *job, races bool) error {
	if best.First > time.Second { // too slow to repeat, and too slow to need it
		return nil
	}
	if *fresh {
		r.stop()
		if err := r.start(r.cmd.Path); err != nil {
			return err
		}
	}
	object, err := hsaco.Read(j.object)
	if err != nil {
		return err
	}
	kernel, launch := object.Kernel(j.input.Kernel), *j.input
	launch.Local = device.GroupSize(&launch, kernel)
	var local []bool
	for _, a := range kernel.ExplicitArgs() {
		local = append(local, a.ValueKind == hsaco.DynamicSharedPointer)
	}
	var t timing
	err = errors.Join(r.enc.Encode(struct {
		Object []byte
		LDS    uint32
		Launch *device.Launch
		Local  []bool
		Races  bool
		Again  int
		CPU    bool
	}{j.object, j.lds, &launch, local, races, *again, *cpu}), r.dec.Decode(&t))
	if best.First != 0 {
		t.First, t.Again = min(t.First, best.First), min(t.Again, best.Again)
	}
	*best = t
	return err
}

func sameArgs(a, b []device.Arg) bool {
	return slices.EqualFunc(a, b, func(x, y device.Arg) bool { return device.SameBytes(x.Data, y.Data) == nil })
}

// ratios collects a ratio for each job of a row.
type ratios map[string][]float64

func (r ratios) add(row string, a, b time.Duration) float64 {
	r[row] = append(r[row], a.Seconds()/b.Seconds())
	return a.Seconds() / b.Seconds()
}

func (r ratios) print(target string) {
	for _, row := range slices.Sorted(maps.Keys(r)) {
		var logs float64
		for _, x := range r[row] {
			logs += math.Log(x)
		}
		fmt.Printf("%s, %s: geometric mean %.1f of %d, from %.1f to %.1f\n",
			target, row, math.Exp(logs/float64(len(r[row]))), len(r[row]), slices.Min(r[row]), slices.Max(r[row]))
	}
}

func speed(target string) error {
	current, err := startReplayer("", strings.Fields(*profile)...)
	if err != nil {
		return err
	}
	defer current.stop()
	old := current
	if *release != "" {
		if old, err = startReplayer(*release); err != nil {
			return err
		}
		defer old.stop()
	}
	all := ratios{}
	defer all.print(target)
	return eachJob(target, llc, func(j *job) (err error) {
		var before, now, checked timing
		for i := 0; i < *runs && err == nil && j.family() != ""; i++ {
			err = errors.Join(old.improve(&before, j, false), current.improve(&now, j, false), current.improve(&checked, j, *checking))
		}
		if err == nil && j.family() != "" {
			err = all.compare(j, before, now, checked)
		}
		return err
	})
}

func (r ratios) compare(j *job, before, now, checked timing) error {
	if failure := cmp.Or(before.Error, now.Error); failure != "" {
		return fmt.Errorf("%v: %s", j, failure)
	}
	fmt.Printf("%-70v first %7.3f ms, speed-up %5.1f; again %7.3f ms, speed-up %5.1f", j, now.First.Seconds()*1e3,
		r.add(j.family()+": speed-up of the first launch", before.First, now.First), now.Again.Seconds()*1e3,
		r.add(j.family()+": speed-up of a later launch", before.Again, now.Again))
	if checked.Error == "" {
		fmt.Printf("; checked %4.1f, %4.1f", r.add(j.family()+": cost of checking the first launch", checked.First, now.First),
			r.add(j.family()+": cost of checking a later launch", checked.Again, now.Again))
	}
	if !sameArgs(before.Args, now.Args) {
		fmt.Print(" (another result)")
	}
	fmt.Println()
	return nil
}

// native runs the OpenCL workloads on PoCL too, from wavec's SPIR-V for the same source.
// PoCL's first run, which compiles, does not count, nor does the trip to its process.
func native(target string) error {
	current, err := startReplayer("")
	if err != nil {
		return err
	}
	defer current.stop()
	onPoCL := map[string]time.Duration{}
	err = eachOpenCLJob("spirv64", wavec, func(j *job) error {
		program := &opencl.Program{Module: j.object}
		for range 1 + *runs {
			if err := program.Run(j.input.Clone()); err != nil {
				fmt.Printf("%v is left out: %.100v\n", j, err)
				return nil
			}
			if known, ok := onPoCL[j.String()]; !ok || program.Took < known {
				onPoCL[j.String()] = program.Took
			}
		}
		return nil
	})
	all := ratios{}
	defer all.print(target)
	return errors.Join(err, eachOpenCLJob(target, wavec, func(j *job) error {
		theirs, ok := onPoCL[j.String()]
		if !ok {
			return nil
		}
		var t timing
		for range *runs {
			if err := current.improve(&t, j, false); err != nil {
				return err
			}
		}
		ours := t.Again
		all.add(j.family()+": time as a multiple of PoCL's", ours, theirs)
		fmt.Printf("%-75v %8.2f ms, PoCL %8.2f ms\n", j, ours.Seconds()*1e3, theirs.Seconds()*1e3)
		return nil
	}))
}
