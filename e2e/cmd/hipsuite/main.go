// Hipsuite runs wavec's code for piglit, the random kernels and the corpus's workloads on the
// first GPU of AMD's HIP runtime, and prints a report. That GPU may be a real one, or that of wavec exec.
//
// A worker process uses the GPU, so that a crash or a hang there fails one case and the rest go on.
package main

import (
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"time"
)

var (
	library = flag.String("library", "/opt/rocm/lib/libamdhip64.so", "HIP's runtime")
	seeds   = flag.Int("seeds", 1000, "how many random kernels to run")
	stride  = flag.Int("stride", 1, "run only every so many cases of each suite")
	suites  = flag.String("suites", "piglit,random,corpus", "the suites to run")
	timeout = flag.Duration("timeout", 5*time.Minute, "when to give up on a case")
)

// firstCase, in a worker's environment, says where it starts.
const firstCase = "WAVEC_E2E_HIP_WORKER"

// A plan is a worker's first message. Each of the others is an outcome.
type plan struct {
	Device string
	Cases  []label
}

type label struct{ Suite, Name string }

type outcome struct{ Failure, Skipped string }

func main() {
	log.SetFlags(0)
	flag.Parse()
	if from, err := strconv.Atoi(os.Getenv(firstCase)); err == nil {
		if err := work(from, gob.NewEncoder(os.NewFile(3, "results"))); err != nil {
			log.Fatal(err)
		}
		return
	}
	var r report
	for started := false; !started || len(r.outcomes) < len(r.Cases); started = true {
		if err := r.runWorker(); err != nil {
			log.Fatal(err)
		}
	}
	if !r.print(os.Stdout) {
		os.Exit(1)
	}
}

type report struct {
	plan
	outcomes []outcome
}

// runWorker gathers outcomes until the last case, or one that ends the worker.
func (r *report) runWorker() error {
	self, selfErr := os.Executable()
	results, workerEnd, err := os.Pipe()
	if err := errors.Join(selfErr, err); err != nil {
		return err
	}
	defer results.Close()
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env, cmd.Stderr, cmd.ExtraFiles = append(os.Environ(), fmt.Sprint(firstCase, "=", len(r.outcomes))), os.Stderr, []*os.File{workerEnd}
	if err := errors.Join(cmd.Start(), workerEnd.Close()); err != nil {
		return err
	}
	in := gob.NewDecoder(results)
	if in.Decode(&r.plan) != nil {
		return fmt.Errorf("the worker did not start: %w", cmd.Wait())
	}
	for len(r.outcomes) < len(r.Cases) {
		var o outcome
		if err := errors.Join(results.SetReadDeadline(time.Now().Add(*timeout)), in.Decode(&o)); err != nil {
			_ = cmd.Process.Kill()
			r.outcomes = append(r.outcomes, outcome{Failure: fmt.Sprintf("no result (%v): %v", err, cmd.Wait())})
			return nil
		}
		r.outcomes = append(r.outcomes, o)
	}
	return cmd.Wait()
}

// print reports whether no case failed.
func (r *report) print(w io.Writer) bool {
	type tally struct{ passed, failed, skipped int }
	tallies, order, failures := map[string]*tally{}, []string(nil), 0
	fmt.Fprintln(w, r.Device)
	for i, c := range r.Cases {
		if tallies[c.Suite] == nil {
			tallies[c.Suite], order = new(tally), append(order, c.Suite)
		}
		switch o, t := r.outcomes[i], tallies[c.Suite]; {
		case o.Failure != "":
			fmt.Fprintf(w, "FAIL %s %s: %s\n", c.Suite, c.Name, o.Failure)
			t.failed, failures = t.failed+1, failures+1
		case o.Skipped != "":
			fmt.Fprintf(w, "skip %s %s: %s\n", c.Suite, c.Name, o.Skipped)
			t.skipped++
		default:
			t.passed++
		}
	}
	for _, suite := range order {
		t := tallies[suite]
		fmt.Fprintf(w, "%s: %d passed, %d failed, %d skipped\n", suite, t.passed, t.failed, t.skipped)
	}
	return failures == 0
}
