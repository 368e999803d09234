package bazel

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

const benchTarget = "gfx1100"

var benchKernels = flag.Int("kernels", 500, "how many code objects the benchmark builds")

// corpusKernels returns enough of the corpus's kernels, or all, each as a bitcode file of its own.
func corpusKernels(b *testing.B) (paths []string) {
	modules, err := corpus.Modules(benchTarget, append(slices.Clone(corpus.Imageless), corpus.Darktable)...)
	tools.Check(b, err)
	for _, module := range modules {
		bitcode, err := module.Bitcode()
		tools.Check(b, err)
		code, err := tools.LLVMCodeObject(bitcode, benchTarget)
		tools.Check(b, err)
		object, err := hsaco.Read(code)
		tools.Check(b, err)
		for _, kernel := range object.Kernels {
			path, err := tools.RunCached(bitcode, tools.Opt, "-passes=internalize,globaldce", "-internalize-public-api-list="+kernel.Name, "-f", "-o", "-")
			tools.Check(b, err)
			if paths = append(paths, path); len(paths) == *benchKernels {
				return paths
			}
		}
	}
	return paths
}

// generateKernels writes the packages "wavec" and "llvm", with a rule for each kernel.
func generateKernels(w *workspace, kernels []string) {
	ours, theirs := `load("@rules_wavec//rules:defs.bzl", "gpu_code_object")`+"\n", ""
	for i := range *benchKernels {
		code := readFile(w.t, kernels[i%len(kernels)])
		w.write(fmt.Sprintf("wavec/k%d.bc", i), code)
		w.write(fmt.Sprintf("llvm/k%d.bc", i), code)
		ours += fmt.Sprintf("gpu_code_object(name = 'k%d', srcs = ['k%[1]d.bc'], targets = ['%s'])\n", i, benchTarget)
		theirs += fmt.Sprintf("genrule(name = 'k%d', srcs = ['k%[1]d.bc'], outs = ['k%[1]d.hsaco'], cmd = '%s -O2 %s -filetype=obj $< -o $@.o && %s -shared $@.o -o $@')\n",
			i, tools.LLC, strings.Join(tools.LLCFlags(benchTarget), " "), tools.LLD)
	}
	w.write("wavec/BUILD.bazel", ours)
	w.write("llvm/BUILD.bazel", theirs)
}

// BenchmarkWorkspace times clean builds of many code objects on a warm server,
// with no cache, analysis included. Each figure is the least over -benchtime rounds.
func BenchmarkWorkspace(b *testing.B) {
	needBazel(b)
	kernels := corpusKernels(b)
	w := newWorkspace(b, workspace7)
	w.use(makeRelease(b, checkout, "-platforms", "linux_amd64"))
	generateKernels(w, kernels)
	builds := []struct {
		name string
		args []string
		wall []float64
	}{
		{name: "llvm", args: []string{"build", "//llvm:all"}},
		{name: "wavec", args: []string{"build", withWorkers, "//wavec:all", "--output_groups=code_objects"}},
		{name: "bundled", args: []string{"build", withWorkers, "//wavec:all"}},
		{name: "sandboxed", args: []string{"build", "//wavec:all", "--output_groups=code_objects"}},
	}
	w.bazel("build", "//wavec:all", "//llvm:k0")
	for b.Loop() {
		for i := range builds {
			build := &builds[i]
			w.bazel("clean")
			start := time.Now()
			w.bazel(build.args...)
			build.wall = append(build.wall, time.Since(start).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(kernels)), "distinct-kernels")
	for i, build := range builds {
		b.ReportMetric(slices.Min(build.wall), build.name+"-wall-s")
		if i > 0 {
			b.ReportMetric(slices.Min(builds[0].wall)/slices.Min(build.wall), build.name+"-wall-speedup")
		}
	}
}
