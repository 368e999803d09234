// Bench runs wavec beside llc -O2 and ld.lld on the corpus, a process for each
// module, and compares their time, their memory and the code that they make.
// It ends with the table of docs/performance.md.
//
//	go run ./e2e/cmd/bench            # everything
//	go run ./e2e/cmd/bench -quick     # the code alone, with llc's from the cache
//	go run ./e2e/cmd/bench -quick -parts corpus -target gfx1100 -kernels -match hashcat
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
)

var (
	targets   = flag.String("target", "gfx1100,gfx942", "AMDGPU processors")
	chosen    = flag.String("parts", "corpus,unoptimised,startup,link,scale,spirv,sanitizer", "what to measure")
	sets      = flag.String("sets", strings.Join(corpus.Imageless, ",")+","+corpus.Darktable, "the sets of the corpus")
	cflags    = flag.String("cflags", "", "more flags for clang, such as -fno-inline")
	match     = flag.String("match", "", "only the modules and shapes that match this `regexp`")
	quick     = flag.Bool("quick", false, "do not time: compile in this process, and take llc's code from the cache")
	runs      = flag.Int("runs", 3, "timed runs of each compiler, taken in turn; the fastest counts, but for scale the mean")
	disable   = flag.String("disable", "", "with -quick, passes to leave out, with spaces between")
	perKernel = flag.Bool("kernels", false, "add a row for each kernel")
	profile   = flag.String("profile", "", "measure nothing, and write a CPU profile of the compiler to this `file`")
	outDir    = flag.String("o", "", "leave both compilers' code objects in this `folder`")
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
	targets   []string // in place of the flag's
}

var parts = []part{
	{name: "corpus", run: (*bench).corpus},
	{name: "unoptimised", run: (*bench).unoptimised},
	{name: "startup", run: (*bench).startUp, onlyTimes: true},
	{name: "link", run: (*bench).link, onlyTimes: true},
	{name: "scale", run: (*bench).scale, onlyTimes: true},
	{name: "spirv", run: (*bench).spirv, onlyTimes: true, targets: []string{"spirv64"}},
	{name: "sanitizer", run: (*bench).sanitizer, targets: []string{"gfx1100"}},
}

func main() {
	log.SetFlags(0)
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

func (b *bench) runPart(p part) {
	if p.onlyTimes && *quick {
		return
	}
	if p.targets == nil {
		p.targets = strings.Split(*targets, ",")
	}
	for _, target := range p.targets {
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
