// Package corpus_test compiles real programs, and compares the code objects
// with llc's: as LLVM's tools read them, and as the emulator runs them.
package corpus_test

import (
	"bytes"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/codestats"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
)

// eachModule runs test on the bitcode of the modules, for each target.
func eachModule(t *testing.T, targets []string, test func(t *testing.T, target, name string, bitcode []byte)) {
	tools.Need(t, tools.Clang)
	tools.Each(t, targets, func(t *testing.T, target string) {
		modules, err := corpus.Sample(target)
		tools.Check(t, err)
		for _, module := range modules {
			t.Run(module.Name, func(t *testing.T) {
				t.Parallel()
				bitcode, err := module.Bitcode()
				tools.Check(t, err)
				test(t, target, module.Name, bitcode)
			})
		}
	})
}

func compile(t *testing.T, mode compiler.Mode, target string, bitcode []byte) []byte {
	t.Helper()
	out, err := mode.Compile(bitcode, target)
	if err != nil {
		t.Fatalf("%s: %v", mode.Name, err)
	}
	return out
}

func TestSameBytesForAnyNumberOfJobs(t *testing.T) {
	eachModule(t, []string{tools.Primary}, func(t *testing.T, target, _ string, bitcode []byte) {
		mode := compiler.O2
		mode.Options.Jobs = 1
		want := compile(t, mode, target, bitcode)
		for _, mode.Options.Jobs = range []int{2, 7} {
			if !bytes.Equal(compile(t, mode, target, bitcode), want) {
				t.Errorf("-j %d differs from -j 1", mode.Options.Jobs)
			}
		}
	})
}

func TestSameOutputAsLLVM(t *testing.T) {
	eachModule(t, tools.Targets, func(t *testing.T, target, name string, bitcode []byte) {
		reference, err := tools.LLVMCodeObject(bitcode, target)
		tools.Check(t, err)
		for _, mode := range compiler.Modes {
			object := compile(t, mode, target, bitcode)
			for _, w := range workload.Of(name) {
				t.Run(w.Kernel+"/"+mode.Name, func(t *testing.T) {
					if err := w.Compare(run(t, &w, "wavec", object), run(t, &w, "llc", reference)); err != nil {
						t.Error(err)
					}
				})
			}
		}
	})
}

func TestNoMoreGenericAccessesThanLLVM(t *testing.T) {
	eachModule(t, []string{tools.Primary}, func(t *testing.T, target, _ string, bitcode []byte) {
		reference, err := tools.LLVMCodeObject(bitcode, target)
		tools.Check(t, err)
		if got, most := genericAccesses(t, compile(t, compiler.O2, target, bitcode)), genericAccesses(t, reference); got > most {
			t.Errorf("%d generic accesses, llc leaves %d", got, most)
		}
	})
}

func genericAccesses(t *testing.T, object []byte) int {
	program, err := device.Emulate(object)
	tools.Check(t, err)
	counts, err := codestats.Count(program.Object)
	tools.Check(t, err)
	return counts.Generic
}

func run(t *testing.T, w *workload.Workload, maker string, object []byte) *device.Launch {
	program, err := device.Emulate(object)
	tools.Check(t, err)
	// silx's histogram has a race: its last workgroup reads the others' results with no fence of the device's scope.
	program.Races = w.Module != "science-silx-histogram"
	result, err := w.Run(program)
	if err != nil {
		t.Fatalf("%s's code: %v", maker, err)
	}
	return result
}

func TestEveryWorkloadHasItsModule(t *testing.T) {
	modules, err := corpus.Modules(tools.Primary, corpus.Imageless...)
	tools.Check(t, err)
	found := 0
	for _, module := range modules {
		found += len(workload.Of(module.Name))
	}
	if len(modules) != 30 || found != len(workload.All()) {
		t.Errorf("%d modules have %d of the %d workloads", len(modules), found, len(workload.All()))
	}
}
