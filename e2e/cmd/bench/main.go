// Bench runs wavec beside llc -O2 and ld.lld on the corpus, a process for each
// module, and compares their time, their memory and the code that they make.
//
//	go run ./e2e/cmd/bench            # everything
//	go run ./e2e/cmd/bench -quick     # the code alone, with llc's from the cache
//	go run ./e2e/cmd/bench -quick -kernels -match hashcat
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var (
	target    = flag.String("target", "gfx1100", "an AMDGPU processor")
	sets      = flag.String("sets", strings.Join(corpus.Imageless, ","), "the sets of the corpus")
	cflags    = flag.String("cflags", "", "more flags for clang, such as -fno-inline")
	match     = flag.String("match", "", "only the modules that match this `regexp`")
	quick     = flag.Bool("quick", false, "do not time: compile in this process, and take llc's code from the cache")
	runs      = flag.Int("runs", 3, "timed runs of each compiler, taken in turn; the fastest counts")
	raw       = flag.Bool("unoptimised", false, "start from IR that clang did not optimise, and put opt -O2 before llc")
	disable   = flag.String("disable", "", "with -quick, the `passes` to leave out, between spaces")
	perKernel = flag.Bool("kernels", false, "add a row for each kernel")
	outDir    = flag.String("o", "", "leave both compilers' code objects in this `folder`")
)

// A pair is one measure of both compilers.
type pair[T any] struct{ wavec, llvm T }

// A result is all that is measured of one module.
type result struct {
	name string
	cost pair[cost]
	code pair[*code]
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := bench(); err != nil {
		log.Fatal(err)
	}
}

func bench() error {
	wanted, err := regexp.Compile(*match)
	if err != nil {
		return err
	}
	modules, err := corpus.Modules(*target, strings.Split(*sets, ",")...)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "wavec-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	compile := compileUntimed
	if !*quick {
		if compile, err = newTimer(scratch); err != nil {
			return err
		}
	}

	var results []*result
	failed := 0
	for _, module := range modules {
		if !wanted.MatchString(module.Name) {
			continue
		}
		r := &result{name: module.Name}
		if *raw {
			module = module.With(tools.Unoptimised...)
		}
		if err := r.measure(module.With(strings.Fields(*cflags)...), compile); err != nil {
			log.Printf("%s: %.1000v", module.Name, err)
			failed++
			continue
		}
		results = append(results, r)
	}
	report(os.Stdout, results)
	if failed > 0 {
		return fmt.Errorf("%d modules failed and are left out", failed)
	}
	return nil
}
