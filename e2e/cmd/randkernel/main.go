// Randkernel tries wavec on random kernels, and leaves the files of each that
// fails. Its arguments are seeds, ranges of seeds, or files that it wrote.
//
//	go run ./e2e/cmd/randkernel 1000-1999
//	go run ./e2e/cmd/randkernel -shrink 1234
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

var (
	targetList = flag.String("target", "gfx1100", "AMDGPU target IDs, which take the seeds in turn")
	modeList   = flag.String("modes", "O0,O2,tight", "the compilers to try: O0, O2, tight (few registers), llc, spirv or spirv-O0")
	kindList   = flag.String("kinds", "general,ml", "the kernels to make of each seed: general, or ml (matrix products, 16-bit data, high pressure)")
	shrink     = flag.Bool("shrink", false, "shrink each seed that fails")
	passes     = flag.String("opt", "", "LLVM `passes` to put each kernel through first, such as default<O2>")
	wave64     = flag.Bool("wave64", false, "use waves of 64 lanes on RDNA too")
	keepAll    = flag.Bool("keep", false, "leave the files of kernels that pass too")
	outDir     = flag.String("o", filepath.Join(os.TempDir(), "wavec-random"), "the `folder` for the files")
)

func main() {
	opencl.Serve()
	log.SetFlags(0)
	flag.Parse()
	targets, modes := strings.Split(*targetList, ","), parseModes(*modeList)
	for i := range targets {
		if *wave64 && !strings.HasPrefix(targets[i], "gfx9") && !strings.HasPrefix(targets[i], "gfx125") {
			targets[i] += tools.Wave64
		}
	}
	for _, arg := range flag.Args() {
		var first, last uint64
		if n, _ := fmt.Sscanf(arg, "%d-%d", &first, &last); n > 0 && filepath.Ext(arg) == "" {
			for last = max(first, last); first <= last; first += batchSize {
				for kind := range strings.SplitSeq(*kindList, ",") {
					trySeeds(kind, first, min(batchSize, last-first+1), targets, modes)
				}
			}
			continue
		}
		ir, err := os.ReadFile(arg)
		if err != nil {
			log.Fatal(err)
		}
		for _, m := range modes {
			m.try(strings.TrimSuffix(filepath.Base(arg), ".ll"), cmp.Or(randkernel.TargetOf(ir), targets[0]), &differential.Kernel{IR: ir}, nil)
		}
	}
	status := 0
	for _, m := range modes {
		fmt.Printf("%s: %d of %d kernels pass\n", m.name, m.passed, m.tried)
		if m.passed < m.tried && m.name != "llc" { // whose faults are not wavec's
			status = 1
		}
	}
	os.Exit(status)
}

const batchSize = 25

func trySeeds(kind string, first, count uint64, targets []string, modes []*mode) {
	if kind != "general" && kind != "ml" {
		log.Fatalf("unknown kind %q", kind)
	}
	targetOf := func(seed uint64) string { return targets[seed%uint64(len(targets))] }
	kernels := make(map[randkernel.Dialect][]*differential.Kernel) // modes share the interpreter's results
	for _, m := range modes {
		generate := m.dialect.Generate
		if kind == "ml" {
			if m.dialect != randkernel.AMDGPU {
				continue
			}
			generate = func(seed uint64) *randkernel.Program { return randkernel.GenerateML(seed, targetOf(seed)) }
		}
		for i := uint64(len(kernels[m.dialect])); i < count; i++ {
			kernels[m.dialect] = append(kernels[m.dialect], &differential.Kernel{IR: generate(first + i).IR()})
		}
		passing := make([]bool, count)
		if m.passing != nil && !*keepAll {
			passing = m.passing(kernels[m.dialect])
		}
		for i, kernel := range kernels[m.dialect] {
			if passing[i] {
				m.tried, m.passed = m.tried+1, m.passed+1
				continue
			}
			seed := first + uint64(i)
			m.try(fmt.Sprint(kind, seed), targetOf(seed), kernel, func() *randkernel.Program { return generate(seed) })
		}
	}
}

// try checks a kernel. To be shrunk, it needs the function that generated it.
func (m *mode) try(name, target string, kernel *differential.Kernel, generate func() *randkernel.Program) {
	err := m.check(kernel, target)
	if err != nil && *shrink && generate != nil {
		program := generate()
		program.Shrink(func(ir []byte) bool { return alike(m.check(&differential.Kernel{IR: ir}, target), err) })
		name, kernel = name+"-small", &differential.Kernel{IR: program.IR()}
		err = m.check(kernel, target)
	}
	path := filepath.Join(*outDir, name+"."+m.name)
	if err != nil || *keepAll {
		m.save(path, kernel.IR, target)
	}
	if m.tried++; err != nil {
		fmt.Printf("%s.ll %s: %.1000v\n", path, target, err)
		return
	}
	m.passed++
}

var particulars = regexp.MustCompile(`(?s)\n.*|[%@]?\w*\d[\w.]*`)

// alike reports whether two errors start with the same words, numbers aside.
func alike(a, b error) bool {
	gist := func(err error) string { return fmt.Sprintf("%.80s", particulars.ReplaceAllString(err.Error(), "")) }
	return a != nil && gist(a) == gist(b)
}

// save writes the IR, and as much of the output as the compiler gives.
func (m *mode) save(path string, ir []byte, target string) {
	files := map[string][]byte{".ll": ir}
	files[".s"], _ = m.compile(ir, target, toolchain.EmitAssembly)
	files[m.extension], _ = m.compile(ir, target, toolchain.EmitBinary)
	if err := os.MkdirAll(*outDir, 0o777); err != nil {
		log.Fatal(err)
	}
	for suffix, data := range files {
		if len(data) == 0 {
			continue
		}
		if err := os.WriteFile(path+suffix, data, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
