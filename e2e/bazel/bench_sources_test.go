package bazel

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A sourceTree holds the corpus's sources, with a rule of each kind for each module.
type sourceTree struct {
	*workspace
	build   string
	folders map[string]string // the libraries of headers, by where they came from
}

// headers copies a folder of headers into the workspace, and returns the name of its library.
func (s *sourceTree) headers(folder string) string {
	if name, ok := s.folders[folder]; ok {
		return name
	}
	name := fmt.Sprint("headers", len(s.folders))
	s.folders[folder] = name
	tools.Check(s.t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		isOtherProgram := strings.Contains(folder, "hashcat") && !strings.HasPrefix(path, "inc_") // it has over a thousand
		if err == nil && entry.Type().IsRegular() && !isOtherProgram {
			s.write(filepath.Join("corpus", name, path), readFile(s.t, filepath.Join(folder, path)))
		}
		return err
	}))
	s.build += fmt.Sprintf("gpu_library(name = '%s.lib', hdrs = glob(['%[1]s/**']), includes = ['%[1]s'])\n", name)
	return name
}

// add declares NAME.wavec and NAME.clang. The genrule takes the machine's clang and headers, which costs it nothing to set up.
func (s *sourceTree) add(m *corpus.Module, extension string) {
	source, flags := m.Source()
	s.write("corpus/"+m.Name+extension, string(source))
	copts, deps := []string{"-w"}, []string{}
	for _, flag := range flags {
		if folder, ok := strings.CutPrefix(flag, "-I"); ok {
			deps = append(deps, s.headers(folder)+".lib")
		} else if folder, ok := strings.CutPrefix(flag, "-DINCLUDE_PATH="); ok {
			copts = append(copts, "-DINCLUDE_PATH=corpus/"+s.headers(folder))
		} else if slices.ContainsFunc([]string{"-D", "-W", "-cl-", "-f"}, func(start string) bool { return strings.HasPrefix(flag, start) }) {
			copts = append(copts, flag)
		}
	}
	list := func(items []string) string { return "['" + strings.Join(items, "', '") + "']" }
	s.build += fmt.Sprintf("gpu_code_object(name = '%s.wavec', srcs = ['%[1]s%s'], copts = %s, deps = %s)\n", m.Name, extension, list(copts), list(deps))
	s.build += fmt.Sprintf("genrule(name = '%s.clang', srcs = ['%[1]s%s'], outs = ['%[1]s.hsaco'], cmd = \"/usr/bin/%[3]s '%s' -O2 -w $< -o $@\")\n",
		m.Name, extension, tools.Clang, strings.Join(flags, "' '"))
}

// BenchmarkSources times clean builds of the corpus from source, on a warm server with no cache.
// Both sides make code objects alone, without line tables, and run clang in the sandbox or both outside it.
// Each figure is the least over -benchtime rounds.
func BenchmarkSources(b *testing.B) {
	needBazel(b)
	w := newWorkspace(b, bzlmod7).withUsualJVM()
	w.use(makeRelease(b, checkout, "-platforms", "linux_amd64"))
	s, _ := makeSDK(b)
	w.appendTo("MODULE.bazel", s.tag)
	w.flags("common", "--distdir="+s.dir, "--repository_cache=")
	w.flags("build", withWorkers, targetsFlag+benchTarget, "-c", "opt")
	tree := &sourceTree{w, `load("@rules_wavec//rules:defs.bzl", "gpu_code_object", "gpu_library")` + "\n", map[string]string{}}
	languages := map[string][]string{}
	for extension, sets := range map[string][]string{".cl": {corpus.Science, corpus.Hashcat, corpus.Darktable}, ".hip": {corpus.HIP}} {
		modules, err := corpus.Modules(benchTarget, sets...)
		tools.Check(b, err)
		for _, m := range modules[:min(len(modules), *benchKernels)] {
			tree.add(m, extension)
			for _, kind := range []string{".wavec", ".clang"} {
				languages[extension+kind] = append(languages[extension+kind], "//corpus:"+m.Name+kind)
			}
		}
	}
	w.write("corpus/BUILD.bazel", tree.build)
	build := func(name string, flags ...string) (seconds float64) {
		if strings.HasSuffix(name, ".wavec") {
			flags = append(flags, "--output_groups=code_objects")
		}
		w.bazel("clean")
		start := time.Now()
		w.bazel(slices.Concat([]string{"build"}, flags, languages[name])...)
		return time.Since(start).Seconds()
	}
	const warmUps = 3 // the first also fetches the SDK
	for range warmUps {
		for _, name := range []string{".cl.wavec", ".hip.wavec", ".hip.clang"} {
			build(name)
		}
	}
	strategies := map[string][]string{"sandboxed": nil, "local": {"--strategy=GpuClang=local", "--strategy=Genrule=local"}}
	ours, theirs := map[string][]float64{}, map[string][]float64{}
	for b.Loop() {
		for _, language := range []string{"cl", "hip"} {
			for strategy, flags := range strategies {
				name := language + "-" + strategy
				theirs[name] = append(theirs[name], build("."+language+".clang", flags...))
				ours[name] = append(ours[name], build("."+language+".wavec", flags...))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for name := range ours {
		b.ReportMetric(slices.Min(theirs[name]), name+"-clang-wall-s")
		b.ReportMetric(slices.Min(theirs[name])/slices.Min(ours[name]), name+"-wall-speedup")
	}
}
