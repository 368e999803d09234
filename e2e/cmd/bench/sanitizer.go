package main

import (
	"bytes"
	"errors"
	"log"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
	"github.com/wavec-dev/wavec/toolchain"
)

// overhead is what software LDS and the sanitizer add to wavec's own code.
type overhead struct {
	software, sanitized series // executed instructions, beside the plain code's
	checks, needed      int
}

func (b *bench) sanitizer(target string) error {
	all, err := modules(target)
	log.Printf("\n%s, executed instructions: plain, software LDS, sanitizer", target)
	var o overhead
	for _, module := range all {
		b.succeeds(module.Name, o.measure(module, target))
	}
	if len(o.sanitized) == 0 {
		return err
	}
	log.Printf("%d kernels; %d of %d checks are proved needless", len(o.sanitized), o.checks-o.needed, o.checks)
	add := b.figures.adder(target)
	add("Software LDS: executed instructions over wavec's without, geometric mean", factor, o.software.mean())
	add("Sanitizer: executed instructions over wavec's without, geometric mean", factor, o.sanitized.mean())
	add("Sanitizer: checks proved needless", percentage, 1-float64(o.needed)/float64(o.checks))
	return err
}

func (o *overhead) measure(module *corpus.Module, target string) error {
	workloads := workload.Of(module.Name)
	if len(workloads) == 0 {
		return nil
	}
	bitcode, err := module.Bitcode()
	if err != nil {
		return err
	}
	compile := func(opts toolchain.Options) ([]byte, error) {
		opts.Targets = []string{target}
		return toolchain.Compile([]toolchain.Input{{Name: module.Name, Data: bitcode}}, opts)
	}
	countChecks := func(total *int, disable ...string) error {
		var dump bytes.Buffer
		_, err := compile(toolchain.Options{SanitizeAddress: true, Emit: toolchain.EmitLLVM, Disable: disable, DumpAfter: "asan-check", Dump: &dump})
		*total += bytes.Count(dump.Bytes(), []byte("call void @__asan_report_"))
		return err
	}
	var programs [3]*device.Emulated
	for i, opts := range [...]toolchain.Options{{}, {SoftwareLDS: true}, {SanitizeAddress: true}} {
		object, err := compile(opts)
		if err != nil {
			return err
		}
		if programs[i], err = device.Emulate(object); err != nil {
			return err
		}
	}
	for _, w := range workloads {
		if err := o.run(&w, programs); err != nil {
			return err
		}
	}
	return errors.Join(countChecks(&o.needed), countChecks(&o.checks, "asan-prove"))
}

func (o *overhead) run(w *workload.Workload, programs [3]*device.Emulated) (err error) {
	var results [3]*device.Launch
	var executed [3]float64
	for i, program := range programs {
		if results[i], err = w.Run(program); err == nil {
			err = w.Compare(results[i], results[0])
		}
		if err != nil {
			return err
		}
		executed[i] = float64(program.Stats.Instructions)
	}
	log.Printf("%-60.60s %10.0f %10.0f %10.0f", w.Module+" "+w.Kernel, executed[0], executed[1], executed[2])
	o.software = append(o.software, pair[float64]{executed[1], executed[0]})
	o.sanitized = append(o.sanitized, pair[float64]{executed[2], executed[0]})
	return nil
}
