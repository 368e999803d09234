// Randkernel tries wavec on random kernels, and leaves the files of each that
// fails. Its arguments are seeds, ranges of seeds, or files that it wrote.
//
//	go run ./e2e/cmd/randkernel 1000-1999
//	go run ./e2e/cmd/randkernel -shrink 1234
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

var (
	target  = flag.String("target", "gfx1100", "an AMDGPU target ID")
	modes   = flag.String("modes", "O0,O2,tight", "the compilers to try: O0, O2, tight (few registers) or llc")
	shrink  = flag.Bool("shrink", false, "shrink each seed that fails")
	passes  = flag.String("opt", "", "LLVM `passes` to put each kernel through first, such as default<O2>")
	wave64  = flag.Bool("wave64", false, "have wavec use waves of 64 lanes")
	keepAll = flag.Bool("keep", false, "leave the files of kernels that pass too")
	outDir  = flag.String("o", filepath.Join(os.TempDir(), "wavec-random"), "the `folder` for the files")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	tried, failed := 0, 0
	count := func(passed bool) {
		if tried++; !passed {
			failed++
		}
	}
	for _, arg := range flag.Args() {
		var first, last uint64
		if n, _ := fmt.Sscanf(arg, "%d-%d", &first, &last); n > 0 && filepath.Ext(arg) == "" {
			for seed := first; seed <= max(first, last); seed++ {
				program := randkernel.Generate(seed)
				count(try(fmt.Sprint("seed", seed), program.IR(), program))
			}
			continue
		}
		ir, err := os.ReadFile(arg)
		if err != nil {
			log.Fatal(err)
		}
		count(try(strings.TrimSuffix(filepath.Base(arg), ".ll"), ir, nil))
	}
	fmt.Printf("%d of %d kernels pass\n", tried-failed, tried)
	if failed > 0 {
		os.Exit(1)
	}
}

// try stops at the first mode that fails.
func try(name string, ir []byte, program *randkernel.Program) bool {
	kernel := &differential.Kernel{IR: ir}
	for mode := range strings.SplitSeq(*modes, ",") {
		err := check(kernel, mode)
		if err != nil && *shrink && program != nil {
			program.Shrink(func(ir []byte) bool { return alike(check(&differential.Kernel{IR: ir}, mode), err) })
			name, kernel = name+"-small", &differential.Kernel{IR: program.IR()}
			err = check(kernel, mode)
		}
		if err != nil || *keepAll {
			save(name, kernel.IR, mode)
		}
		if err != nil {
			fmt.Printf("%s.ll %s: %.3000v\n", filepath.Join(*outDir, name), mode, err)
			return false
		}
	}
	return true
}

func check(kernel *differential.Kernel, mode string) error {
	object, err := compile(kernel.IR, mode, toolchain.EmitBinary)
	if err != nil {
		return err
	}
	return kernel.Check(object)
}

func compile(ir []byte, name string, emit toolchain.Emit) (_ []byte, err error) {
	if *passes != "" {
		if ir, err = tools.Run(ir, tools.Opt, "-mcpu="+*target, "-passes="+*passes); err != nil {
			return nil, err
		}
	}
	for _, mode := range compiler.Modes {
		if mode.Name == name {
			if mode.Options.Emit = emit; *wave64 {
				mode.Options.Features = []string{"+wavefrontsize64"}
			}
			return mode.Compile(ir, *target)
		}
	}
	if name != "llc" {
		log.Fatalf("unknown mode %q", name)
	}
	if emit == toolchain.EmitAssembly {
		return tools.Run(ir, tools.LLC, tools.LLCFlags(*target)...)
	}
	return tools.LLVMCodeObject(ir, *target)
}

var particulars = regexp.MustCompile(`(?s)\n.*|[%@]?\w*\d[\w.]*`)

// alike reports whether two errors start with the same words, numbers aside.
func alike(a, b error) bool {
	gist := func(err error) string { return fmt.Sprintf("%.80s", particulars.ReplaceAllString(err.Error(), "")) }
	return a != nil && gist(a) == gist(b)
}

// save writes the IR, and as much of the output as the compiler gives.
func save(name string, ir []byte, mode string) {
	files := map[string][]byte{".ll": ir}
	files["."+mode+".s"], _ = compile(ir, mode, toolchain.EmitAssembly)
	files["."+mode+".hsaco"], _ = compile(ir, mode, toolchain.EmitBinary)
	if err := os.MkdirAll(*outDir, 0o777); err != nil {
		log.Fatal(err)
	}
	for suffix, data := range files {
		if len(data) == 0 {
			continue
		}
		if err := os.WriteFile(filepath.Join(*outDir, name+suffix), data, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
