// Fillcache builds what the end-to-end tests need from clang and llc, ahead of
// the tests, and optionally copies it out under readable names.
//
//	WAVEC_E2E_DOWNLOAD=1 go run ./e2e/cmd/fillcache -o DIR piglit science hashcat hip
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var (
	target = flag.String("target", "gfx1100", "an AMDGPU processor or spirv64")
	jobs   = flag.Int("j", runtime.NumCPU(), "programs to build at a time")
	outDir = flag.String("o", "", "copy each program's .bc and llc's .hsaco into this `folder`")
)

type program struct {
	name    string
	bitcode func() (string, error)
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	var group errgroup.Group
	group.SetLimit(*jobs)
	for _, set := range flag.Args() {
		programs, err := list(set)
		if err != nil {
			log.Fatal(err)
		}
		for _, p := range programs {
			group.Go(func() error {
				if err := build(p); err != nil { // as a few of piglit's do
					fmt.Printf("%s: %.600v\n", p.name, err)
				}
				return nil
			})
		}
	}
	_ = group.Wait()
}

func list(set string) (programs []program, err error) {
	if set != "piglit" {
		modules, err := corpus.Modules(*target, set)
		for _, module := range modules {
			programs = append(programs, program{module.Name, module.BitcodeFile})
		}
		return programs, err
	}
	files, err := piglit.Load()
	for _, file := range files {
		if file.Unfit(*target) == "" {
			name := "piglit-" + strings.ReplaceAll(file.Name, "/", "-")
			programs = append(programs, program{name, func() (string, error) { return file.Bitcode(*target) }})
		}
	}
	return programs, err
}

func build(p program) error {
	path, err := p.bitcode()
	if err != nil {
		return err
	}
	bitcode, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := export(p.name+".bc", bitcode); err != nil || strings.HasPrefix(*target, "spirv") {
		return err
	}
	object, err := tools.LLVMCodeObject(bitcode, *target)
	if err != nil {
		return err
	}
	return export(p.name+".hsaco", object)
}

func export(name string, data []byte) error {
	if *outDir == "" {
		return nil
	}
	if err := os.MkdirAll(*outDir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*outDir, name), data, 0o666)
}
