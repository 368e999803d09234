// Package ml_test compiles Triton's kernels, optimised and not, and holds the code to
// the results of llc's and to results computed in float64.
package ml_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// The sample does without vLLM's package.
var sampled = map[string]*regexp.Regexp{
	"gfx908":  regexp.MustCompile(`gemm-fp16-64x64|attn-fp16-d64`),
	"gfx1250": regexp.MustCompile(`gluon|mx-e2m1|256x256`),
	"gfx942":  regexp.MustCompile(`gemm-fp16-64x64|attn-fp16-d64|rmsnorm`),
	"gfx950":  regexp.MustCompile(`mx-e4m3|attn-fp16-d64|xent`),
	"gfx1100": regexp.MustCompile(`gemm-bf16|attn-fp16-d64|swiglu`),
	"gfx1201": regexp.MustCompile(`gemm-fp8|attnbwd-d64|to-fp8`),
}

func modules(t *testing.T, target string) []*mlcorpus.Module {
	sets := []string{mlcorpus.Own}
	if tools.Full() {
		sets = mlcorpus.Sets
	}
	all, err := mlcorpus.Modules(target, sets...)
	tools.Check(t, err)
	all = slices.DeleteFunc(all, func(m *mlcorpus.Module) bool { return !tools.Full() && !sampled[target].MatchString(m.Name) })
	if len(all) == 0 {
		t.Fatal("there are no modules")
	}
	return all
}

func TestModules(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	tools.Each(t, mlcorpus.AllTargets, func(t *testing.T, target string) {
		if target == "gfx1250" {
			tools.Need(t, tools.NextClang)
		}
		for _, module := range modules(t, target) {
			t.Run(module.Name, func(t *testing.T) {
				t.Parallel()
				judge := judgeOf(t, module)
				t.Run("optimised", func(t *testing.T) { judge(t, compile(t, module.File(), target)) })
				t.Run("raw", func(t *testing.T) { judge(t, compile(t, module.RawFile(), target)) })
			})
		}
	})
}

func compile(t *testing.T, path, target string) []byte {
	ir, err := os.ReadFile(path)
	tools.Check(t, err)
	mode := compiler.O2
	mode.Options.FuseMultiplyAdd = true
	object, err := mode.Compile(ir, target)
	tools.Check(t, err)
	return object
}

// judgeOf returns a function that runs a code object of the module, once llc's has given the reference results.
func judgeOf(t *testing.T, module *mlcorpus.Module) func(*testing.T, []byte) {
	launch, err := module.Launch()
	tools.Check(t, err)
	if !launch.Runnable() {
		return func(*testing.T, []byte) {}
	}
	workload := launch.Workload()
	run := func(t *testing.T, maker string, object []byte) *mlcorpus.Result {
		result, err := workload.Run(object)
		if err == nil {
			err = workload.Verify(result)
		}
		if err != nil {
			t.Fatalf("%s's code: %v", maker, err)
		}
		return result
	}
	object, err := module.LLVMCodeObject()
	tools.Check(t, err)
	want := run(t, "llc", object)
	return func(t *testing.T, object []byte) { tools.Check(t, workload.Compare(run(t, "wavec", object), want)) }
}
