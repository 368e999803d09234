package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/codestats"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// code is the quality of one code object.
type code struct {
	codestats.Counts
	kernels map[string]*kernel
	results []*device.Launch // of the module's workloads
}

type kernel struct {
	vgprs, scratch, occupancy int
	stats                     emulator.Stats // zero without a workload
}

func resourcesOf(object *hsaco.Object, k hsaco.Kernel) *kernel {
	waves, _ := object.Target.Occupancy(k.Usage())
	return &kernel{vgprs: k.VGPRCount, scratch: k.PrivateSegmentSize, occupancy: waves}
}

func (r *result) measure(module *corpus.Module, c contest) error {
	path, err := module.BitcodeFile()
	if err != nil {
		return err
	}
	var objects pair[[]byte]
	if objects, r.cost, err = c.compile(path); err != nil {
		return err
	}
	if lacksImages(c.target) && strings.HasPrefix(r.name, corpus.Darktable) {
		return nil // only the cost compares: llc's code has instructions that the processor lacks
	}
	workloads := workload.Of(r.name)
	if r.code.llvm, err = examine(r.name+"."+c.String()+".llvm", objects.llvm, workloads); err != nil {
		return fmt.Errorf("llc's code: %w", err)
	}
	if r.code.wavec, err = examine(r.name+"."+c.String()+".wavec", objects.wavec, workloads); err != nil {
		return err
	}
	for i, w := range workloads {
		if err := w.Compare(r.code.wavec.results[i], r.code.llvm.results[i]); err != nil {
			return fmt.Errorf("%s gives another result: %w", w.Kernel, err)
		}
	}
	return nil
}

func lacksImages(target string) bool {
	return strings.HasPrefix(target, "gfx94") || strings.HasPrefix(target, "gfx95")
}

// leave writes a file into the folder of -o, if there is one.
func leave(name string, data []byte) error {
	if *outDir == "" {
		return nil
	}
	if err := os.MkdirAll(*outDir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*outDir, name), data, 0o666)
}

func examine(name string, object []byte, workloads []workload.Workload) (*code, error) {
	if err := leave(name+".hsaco", object); err != nil {
		return nil, err
	}
	program, err := device.Emulate(object)
	if err != nil {
		return nil, err
	}
	c := &code{kernels: make(map[string]*kernel)}
	if c.Counts, err = codestats.Count(program.Object); err != nil {
		return nil, err
	}
	for _, k := range program.Object.Kernels {
		c.kernels[k.Name] = resourcesOf(program.Object, k)
	}
	for _, w := range workloads {
		launch, err := w.Run(program)
		if err != nil {
			return nil, err
		}
		c.results = append(c.results, launch)
		c.kernels[w.Kernel].stats = program.Stats
	}
	return c, nil
}
