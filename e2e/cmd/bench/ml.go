package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/codestats"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/toolchain"
)

// fuse is how Triton has floats contracted.
const fuse = "--fp-contract=fast"

// An mlKernel is one compiler's code for a module of the ML corpus.
type mlKernel struct {
	*kernel
	loop   codestats.Loop // nil without a matrix loop
	cycles int            // of the loop; zero where llvm-mca is of no use
	object []byte
}

// An mlResult is all that is measured of one module. The code from unoptimised IR is
// compared with llc's from optimised IR too.
type mlResult struct {
	name      string
	cost      pair[cost]
	code, raw pair[*mlKernel]
	rawCost   cost // wavec's, in the set heavy
}

// mlModules returns the modules of those sets that the flags choose.
func mlModules(target string, of ...string) ([]*mlcorpus.Module, error) {
	if !slices.Contains(mlcorpus.AllTargets, target) {
		return nil, nil
	}
	of = slices.DeleteFunc(strings.Split(*sets, ","), func(set string) bool { return !slices.Contains(of, set) })
	all, err := mlcorpus.Modules(target, of...)
	return slices.DeleteFunc(all, func(m *mlcorpus.Module) bool { return !wanted.MatchString(m.Name) }), err
}

func (b *bench) ml(target string) error {
	usual, err := b.measureML(target, mlcorpus.Own, mlcorpus.VLLM)
	if err != nil {
		return err
	}
	heavy, err := b.measureML(target, mlcorpus.Heavy)
	if *perKernel {
		reportML(os.Stdout, target, slices.Concat(usual, heavy))
	}
	b.figures.addML(target, usual)
	b.figures.addHeavy(target, heavy)
	return err
}

func (b *bench) measureML(target string, sets ...string) (results []*mlResult, err error) {
	all, err := mlModules(target, sets...)
	for _, module := range all {
		r := &mlResult{name: module.Name}
		if b.succeeds(module.Name+" for "+target, b.measureModule(r, module)) {
			results = append(results, r)
		}
	}
	return results, err
}

func (b *bench) measureModule(r *mlResult, module *mlcorpus.Module) error {
	launch, err := module.Launch()
	if err != nil {
		return err
	}
	if r.code.wavec, err = examineML(module, "wavec", func() ([]byte, error) { return compileML(module.File(), module.Target) }); err != nil {
		return err
	}
	if r.code.llvm, err = examineML(module, "llvm", module.LLVMCodeObject); err != nil {
		return fmt.Errorf("llc's code: %w", err)
	}
	if strings.HasPrefix(module.Name, mlcorpus.Heavy) {
		return b.timeHeavy(r, module)
	}
	r.raw.llvm = r.code.llvm
	if r.raw.wavec, err = examineML(module, "raw", func() ([]byte, error) { return compileML(module.RawFile(), module.Target) }); err != nil {
		return fmt.Errorf("from unoptimised IR: %w", err)
	}
	if *emulate && launch.Runnable() {
		b.succeeds("running "+module.Name+" for "+module.Target, runML(launch.Workload(), r.code))
	}
	return b.timeML(r, module, max(*runs, 1))
}

func (b *bench) timeML(r *mlResult, module *mlcorpus.Module, runs int) error {
	if *quick {
		return nil
	}
	ours := b.wavecJob(module.Target, module.File(), fuse)
	theirs := b.llvmJob(module.Target, module.File(), nil, mlcorpus.LLCFlags(module.Target)...)
	if err := race(runs, ours, theirs); err != nil {
		return err
	}
	r.cost = pair[cost]{ours.cost(), theirs.cost()}
	return nil
}

// timeHeavy runs each compiler once, as llc takes minutes, and wavec on the unoptimised IR too.
func (b *bench) timeHeavy(r *mlResult, module *mlcorpus.Module) error {
	if *quick {
		return nil
	}
	raw := b.wavecJob(module.Target, module.RawFile(), fuse)
	if err := errors.Join(b.timeML(r, module, 1), raw.measureMemory(), raw.time()); err != nil {
		return err
	}
	r.rawCost = raw.cost()
	return nil
}

func compileML(path, target string) ([]byte, error) {
	ir, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return toolchain.Compile([]toolchain.Input{{Name: path, Data: ir}},
		toolchain.Options{Targets: []string{target}, FuseMultiplyAdd: true, Disable: strings.Fields(*disable)})
}

func examineML(module *mlcorpus.Module, maker string, compile func() ([]byte, error)) (*mlKernel, error) {
	code, err := compile()
	if err != nil {
		return nil, err
	}
	object, err := hsaco.Read(code)
	if err != nil {
		return nil, err
	}
	k := &mlKernel{kernel: resourcesOf(object, object.Kernels[0]), object: code}
	if k.loop, err = codestats.HotLoop(object, object.Kernels[0].Name); err != nil {
		return nil, err
	}
	stem := module.Name + "." + module.Target + "." + maker
	if err := leave(stem+".hsaco", code); err != nil || k.loop == nil {
		return k, err
	}
	if !strings.HasPrefix(module.Target, "gfx12") && module.Target != "gfx908" { // llvm-mca's model is unusable, or never ends
		if k.cycles, err = k.loop.Cycles(module.Target); err != nil {
			return nil, err
		}
	}
	return k, leave(stem+".loop", []byte(k.loop.String()))
}

// runML fills in what the emulator counts, if both compilers' code gives one result.
func runML(w *mlcorpus.Workload, code pair[*mlKernel]) error {
	want, err := w.Run(code.llvm.object)
	if err != nil {
		return fmt.Errorf("llc's code: %w", err)
	}
	got, err := w.Run(code.wavec.object)
	if err != nil {
		return err
	}
	if err := w.Compare(got, want); err != nil {
		return err
	}
	code.wavec.stats, code.llvm.stats = got.Stats, want.Stats
	return nil
}
