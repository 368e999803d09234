package main

import (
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
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

//go:embed replay/main.go
var replaySource []byte

// A released is the emulator of an earlier commit, in a process of its own.
type released struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	enc *gob.Encoder
	dec *gob.Decoder
}

func startReleased() (*released, error) {
	dir, err := tools.CacheDir("emulator-" + *release)
	if err != nil {
		return nil, err
	}
	const script = `test -f "$2/go.mod" || git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2"
		mkdir -p "$2/e2e/replay" && cd "$2" && cat > e2e/replay/main.go && go build -o replay ./e2e/replay`
	if _, err := tools.Run(replaySource, "sh", "-c", script, "sh", *release, dir); err != nil {
		return nil, err
	}
	r := &released{cmd: exec.Command(filepath.Join(dir, "replay"))}
	r.cmd.Stderr = os.Stderr
	r.in, err = r.cmd.StdinPipe()
	out, outErr := r.cmd.StdoutPipe()
	r.enc, r.dec = gob.NewEncoder(r.in), gob.NewDecoder(out)
	return r, errors.Join(err, outErr, r.cmd.Start())
}

func (r *released) run(j *job) (args []device.Arg, wall time.Duration, err error) {
	err = errors.Join(r.enc.Encode(j.object), r.enc.Encode(j.lds), r.enc.Encode(j.input), r.dec.Decode(&wall), r.dec.Decode(&args))
	return args, wall, err
}

func sameArgs(a, b []device.Arg) bool {
	return slices.EqualFunc(a, b, func(x, y device.Arg) bool { return device.SameBytes(x.Data, y.Data) == nil })
}

// ratios collects a ratio for each job of a row.
type ratios map[string][]float64

func (r ratios) add(row string, a, b time.Duration) { r[row] = append(r[row], a.Seconds()/b.Seconds()) }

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

const never = time.Duration(math.MaxInt64)

func speed(target string) (err error) {
	var old *released
	if *release != "none" {
		if old, err = startReleased(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, old.in.Close(), old.cmd.Wait()) }()
	}
	all := ratios{}
	defer all.print(target)
	return eachJob(target, llc, func(j *job) error {
		if j.family() == "" {
			return nil
		}
		return j.timeAll(old, all)
	})
}

func (j *job) timeAll(old *released, all ratios) error {
	before, now, checked := never, never, never
	note := ""
	for round := range *runs {
		result, wall, err := j.run(false)
		if now = min(now, wall); err != nil {
			return fmt.Errorf("%v: %w", j, err)
		}
		if _, wall, err := j.run(true); err == nil {
			checked = min(checked, wall)
		}
		if old == nil || round > 0 && before > time.Second {
			continue
		}
		args, wall, err := old.run(j)
		if before = min(before, wall); err != nil {
			return fmt.Errorf("%v on the released emulator: %w", j, err)
		}
		if !sameArgs(args, result.Args) {
			note = "  (another result)"
		}
	}
	fmt.Printf("%-75v %8.2f ms", j, now.Seconds()*1e3)
	if old != nil {
		all.add("speed-up on "+j.family(), before, now)
		fmt.Printf(", %6.1f times as fast", before.Seconds()/now.Seconds())
	}
	if checked != never {
		all.add("cost of race checking on "+j.family(), checked, now)
		fmt.Printf(", checked in %.1f times as long", checked.Seconds()/now.Seconds())
	}
	fmt.Println(note)
	return nil
}

// native runs the OpenCL workloads on PoCL too, from wavec's SPIR-V for the same source.
// PoCL's first run, which compiles, does not count, nor does the trip to its process.
func native(target string) error {
	onPoCL := map[string]time.Duration{}
	err := eachCorpusJob("spirv64", wavec, func(j *job) error {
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
	return errors.Join(err, eachCorpusJob(target, wavec, func(j *job) error {
		theirs, ok := onPoCL[j.String()]
		if !ok {
			return nil
		}
		ours := never
		for range *runs {
			_, wall, err := j.run(false)
			if ours = min(ours, wall); err != nil {
				return err
			}
		}
		all.add("time as a multiple of PoCL's", ours, theirs)
		fmt.Printf("%-75v %8.2f ms, PoCL %8.2f ms\n", j, ours.Seconds()*1e3, theirs.Seconds()*1e3)
		return nil
	}))
}
