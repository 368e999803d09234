// Emubench measures the emulator on the workloads of both corpora. It gives the
// figures of docs/emulator.md.
//
//	go run ./e2e/cmd/emubench speed      # beside the released emulator, and with race checking
//	go run ./e2e/cmd/emubench native     # beside PoCL
//	go run ./e2e/cmd/emubench races      # what race checking reports in both compilers' code
//	go run ./e2e/cmd/emubench barriers   # which deleted barriers it notices
package main

import (
	"flag"
	"log"
	"regexp"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/opencl"
)

var (
	targets  = flag.String("target", "gfx1100,gfx942", "AMDGPU processors")
	release  = flag.String("release", "99682ec", "the `commit` whose emulator speed compares with, or empty for this tree's")
	again    = flag.Int("again", 1, "launches that follow the first in each run")
	checking = flag.Bool("checking", true, "time race checking too")
	fresh    = flag.Bool("fresh", false, "make each run the first of its process, as under wavec run")
	cpu      = flag.Bool("cpu", false, "give speed in CPU time, which other jobs disturb less than wall time")
	runs     = flag.Int("runs", 3, "timed runs of each kind, taken in turn; the quickest counts")
	profile  = flag.String("profile", "", "write a CPU profile of this tree's emulator to this `file`")
	wanted   = regexp.MustCompile("")
)

var parts = map[string]func(target string) error{"speed": speed, "native": native, "races": races, "barriers": deleteBarriers}

func main() {
	opencl.Serve()
	log.SetFlags(0)
	flag.TextVar(wanted, "match", regexp.MustCompile(""), "only the modules that match this `regexp`")
	flag.Parse()
	part := parts[flag.Arg(0)]
	if part == nil {
		log.Fatal("usage: emubench [FLAG]... speed|native|races|barriers")
	}
	for target := range strings.SplitSeq(*targets, ",") {
		if err := part(target); err != nil {
			log.Fatal(err)
		}
	}
}
