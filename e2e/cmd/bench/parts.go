package main

import (
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A result is all that is measured of one module.
type result struct {
	name string
	cost pair[cost]
	code pair[*code]
}

func modules(target string) ([]*corpus.Module, error) {
	others := slices.DeleteFunc(strings.Split(*sets, ","), func(set string) bool { return slices.Contains(mlcorpus.Sets, set) })
	all, err := corpus.Modules(target, others...)
	return slices.DeleteFunc(all, func(m *corpus.Module) bool { return !wanted.MatchString(m.Name) }), err
}

func (b *bench) compare(c contest, clangFlags ...string) (results []*result, err error) {
	all, err := modules(c.target)
	for _, module := range all {
		r := &result{name: module.Name}
		if b.succeeds(module.Name, r.measure(module.With(append(strings.Fields(*cflags), clangFlags...)...), c)) {
			results = append(results, r)
		}
	}
	if len(results) > 0 {
		report(os.Stdout, c.String(), results)
	}
	return results, err
}

func (b *bench) corpus(target string) error {
	results, err := b.compare(contest{bench: b, target: target, runs: *runs, weighs: true})
	if len(results) == 0 {
		return err
	}
	all, add := measuresOf(results...), b.figures.adder(target)
	if !*quick {
		add("CPU time", fraction, all.named(cpuTime).ratioOfSums())
		add("Wall time", fraction, all.named(wallTime).ratioOfSums())
		add("Peak memory, the largest of each", fraction, all.named(peakMemory).ratioOfPeaks())
	}
	add("Instructions, geometric mean", factor, all.named(instructions).mean())
	add("Instructions, the worst module", factor, all.named(instructions).worst())
	add("VGPRs, geometric mean", factor, all.named(vgprs).mean())
	lower := all.named(occupancy).count(func(p pair[float64]) bool { return p.wavec < p.llvm })
	add("Kernels with lower occupancy", percentage, float64(lower)/float64(len(all.named(occupancy))))
	needless := all.named(scratch).count(onlyWavecHas)
	add("Kernels with scratch where llc's have none", whole, float64(needless))
	add("Executed instructions, geometric mean", factor, all.named(executed).mean())
	add("Waits that block on a load, geometric mean", factor, all.named(blockingWaits).mean())
	add("Memory round trips, geometric mean", factor, all.named(roundTrips).mean())
	return err
}

// unoptimised times each compiler once, as opt takes minutes.
func (b *bench) unoptimised(target string) error {
	results, err := b.compare(contest{bench: b, target: target, runs: 1, withOpt: true}, tools.Unoptimised...)
	if len(results) == 0 {
		return err
	}
	all, add := measuresOf(results...), b.figures.adder(target)
	add("Unoptimised IR: instructions, geometric mean", factor, all.named(instructions).mean())
	add("Unoptimised IR: instructions, the worst module", factor, all.named(instructions).worst())
	if !*quick {
		add("Unoptimised IR: CPU time", fraction, all.named(cpuTime).ratioOfSums())
	}
	return err
}

const oneLineKernel = `define amdgpu_kernel void @one(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
`

func (b *bench) store(name string, data []byte) (string, error) {
	path := filepath.Join(b.scratch, name)
	return path, os.WriteFile(path, data, 0o666)
}

func (b *bench) startUp(target string) error {
	path, err := b.store("one.ll", []byte(oneLineKernel))
	if err != nil {
		return err
	}
	_, costs, err := contest{bench: b, target: target, runs: 10 * *runs}.compile(path)
	if err != nil {
		return err
	}
	log.Printf("\n%s, one-line kernel: %v/%v", target, costs.wavec.wall, costs.llvm.wall)
	b.figures.adder(target)("Wall time for a one-line kernel", fraction, costs.wavec.wall.Seconds()/costs.llvm.wall.Seconds())
	return nil
}

// spirv leaves out the modules that llc cannot compile.
func (b *bench) spirv(target string) error {
	all, err := modules(target)
	if err != nil {
		return err
	}
	var times series
	for _, module := range all {
		path, err := module.BitcodeFile()
		if err != nil {
			return err
		}
		ours, theirs := b.wavecJob(target, path), &job{output: filepath.Join(b.scratch, "llvm.spv")}
		theirs.commands = [][]string{{tools.LLC, "-O2", "-filetype=obj", path, "-o", theirs.output}}
		if err := theirs.time(); err != nil {
			log.Printf("%s is left out: %v", module.Name, err)
			continue
		}
		if b.succeeds(module.Name, ours.time()) && b.succeeds(module.Name, race(*runs-1, ours, theirs)) {
			times = append(times, pair[float64]{ours.cost().cpu.Seconds(), theirs.cost().cpu.Seconds()})
		}
	}
	log.Printf("\n%s, CPU seconds for %d modules: %.2f/%.2f", target, len(times), times.sum().wavec, times.sum().llvm)
	b.figures.adder(target)("CPU time", fraction, times.ratioOfSums())
	return nil
}
