// Bench runs wavec beside llc and ld.lld on both corpora, and compares their
// time, their memory and the code that they make.
// It ends with the table of docs/performance.md.
//
//	go run ./e2e/cmd/bench            # everything
//	go run ./e2e/cmd/bench -quick     # the code alone, with llc's from the cache
//	go run ./e2e/cmd/bench -quick -parts corpus -target gfx1100 -kernels -match hashcat
//	go run ./e2e/cmd/bench -quick -parts ml -target gfx942 -kernels -match attn -o /tmp/loops
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
)

var (
	targets   = flag.String("target", "", "AMDGPU processors; by default gfx1100 and gfx942, and four for the ML corpus")
	chosen    = flag.String("parts", "corpus,unoptimised,ml,worker,startup,ways,link,scale,spirv,sanitizer", "what to measure")
	sets      = flag.String("sets", strings.Join(slices.Concat(corpus.Imageless, []string{corpus.Darktable}, mlcorpus.Sets), ","), "the sets of both corpora")
	cflags    = flag.String("cflags", "", "more flags for clang, such as -fno-inline")
	quick     = flag.Bool("quick", false, "do not time: compile in this process, and take llc's code from the cache")
	runs      = flag.Int("runs", 3, "timed runs of each compiler, taken in turn; their mean counts")
	disable   = flag.String("disable", "", "with -quick, passes to leave out, with spaces between")
	perKernel = flag.Bool("kernels", false, "add a row for each kernel")
	profile   = flag.String("profile", "", "measure nothing, and write a CPU profile of the compiler to this `file`")
	outDir    = flag.String("o", "", "leave both compilers' code objects and hot loops in this `folder`")
	emulate   = flag.Bool("emulate", true, "run the kernels of the ML corpus; without that there are no executed instructions or round trips")
	wanted    = regexp.MustCompile("")
)

// A pair is one measure of both compilers.
type pair[T any] struct{ wavec, llvm T }

// A bench is one run of the benchmark.
type bench struct {
	scratch string
	wavec   string // the program, unless nothing is timed
	figures figures
	failed  int
}

// A part of the benchmark adds figures for one target.
type part struct {
	name      string
	run       func(b *bench, target string) error
	onlyTimes bool
	targets   []string // by default
	fixed     bool     // whatever the flag says
}

var parts = []part{
	{name: "corpus", run: (*bench).corpus},
	{name: "unoptimised", run: (*bench).unoptimised},
	{name: "ml", run: (*bench).ml, targets: mlcorpus.Targets},
	{name: "worker", run: (*bench).worker, onlyTimes: true},
	{name: "startup", run: (*bench).startUp, onlyTimes: true},
	{name: "ways", run: (*bench).waysIn, onlyTimes: true, targets: []string{"gfx1201"}, fixed: true},
	{name: "link", run: (*bench).link, onlyTimes: true},
	{name: "scale", run: (*bench).scale, onlyTimes: true},
	{name: "spirv", run: (*bench).spirv, onlyTimes: true, targets: []string{"spirv64"}, fixed: true},
	{name: "sanitizer", run: (*bench).sanitizer, targets: []string{"gfx1100"}, fixed: true},
}

func main() {
	log.SetFlags(0)
	flag.TextVar(wanted, "match", regexp.MustCompile(""), "only the modules and shapes that match this `regexp`")
	flag.Parse()
	if err := new(bench).run(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run() (err error) {
	if *profile != "" {
		return writeProfile(*profile)
	}
	if b.scratch, err = os.MkdirTemp("", "wavec-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if !*quick {
		if err := b.build(); err != nil {
			return err
		}
	}
	for name := range strings.SplitSeq(*chosen, ",") {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return fmt.Errorf("there is no part %q", name)
		}
		b.runPart(parts[i])
	}
	b.figures.print(os.Stdout)
	if b.failed > 0 {
		return fmt.Errorf("%d measurements failed and are left out", b.failed)
	}
	return nil
}

func (p part) chosenTargets() []string {
	switch {
	case *targets != "" && !p.fixed:
		return strings.Split(*targets, ",")
	case p.targets != nil:
		return p.targets
	}
	return []string{"gfx1100", "gfx942"}
}

func (b *bench) runPart(p part) {
	if p.onlyTimes && *quick {
		return
	}
	for _, target := range p.chosenTargets() {
		b.succeeds(p.name+" for "+target, p.run(b, target))
	}
}

func (b *bench) succeeds(what string, err error) bool {
	if err != nil {
		log.Printf("%s: %.1000v", what, err)
		b.failed++
	}
	return err == nil
}
