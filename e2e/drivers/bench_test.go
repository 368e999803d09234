package drivers

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var benchModules = flag.Int("modules", 1000, "the most modules of each set that a benchmark compiles")

// A cost is in seconds.
type cost struct{ wall, cpu float64 }

// add runs a command, and counts its time and that of its children.
func (c *cost) add(t testing.TB, command ...string) {
	cmd, start := exec.Command(command[0], command[1:]...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%.2000s", command, err, out)
	}
	c.wall += time.Since(start).Seconds()
	c.cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func report(b *testing.B, name string, ours, theirs cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.wall, "llvm-wall-s")
	b.ReportMetric(theirs.wall/ours.wall, name+"-wall-speedup")
	b.ReportMetric(theirs.cpu/ours.cpu, name+"-cpu-speedup")
}

// BenchmarkFromSource takes each module of the corpus from source to code object in three ways,
// turn about: clang -O2 alone; clang's driver with wavec as its lld; clang's front end, and then wavec.
func BenchmarkFromSource(b *testing.B) {
	const target = "gfx1100"
	s := newShell(b).withWavec()
	hipFlags := strings.Fields(s.must("wavec links links"))
	libraries, err := tools.DeviceLibs()
	tools.Check(b, err)
	for _, language := range []struct {
		name        string
		sets, flags []string
	}{
		{"OpenCL", []string{corpus.Science, corpus.Hashcat, corpus.Darktable}, append([]string{hipFlags[0], "-flto", "-nogpulib", "-Wl,-mllvm,-amdgpu-internalize-symbols,--rocm-device-libs=" + libraries}, tools.Unoptimised...)},
		{"HIP", []string{corpus.HIP}, hipFlags},
	} {
		b.Run(language.name, func(b *testing.B) {
			modules, err := corpus.Modules(target, language.sets...)
			tools.Check(b, err)
			var alone, driver, steps cost
			for b.Loop() {
				for _, m := range modules[:min(len(modules), *benchModules)] {
					source, flags := m.Source()
					tools.Check(b, os.WriteFile(s.path("source"), source, 0o666))
					clang := slices.Concat([]string{tools.Clang}, flags, []string{"-O2", "-w", s.path("source"), "-o", s.path("out")})
					alone.add(b, clang...)
					driver.add(b, slices.Concat(clang, language.flags)...)
					steps.add(b, slices.Concat(clang, tools.Unoptimised, []string{"-nogpulib", "-emit-llvm", "-c"})...)
					steps.add(b, s.path("bin/wavec"), "compile", "--internalize", "--rocm-device-libs", libraries, s.path("out"), "-o", s.path("code"))
				}
			}
			report(b, "driver", driver, alone)
			report(b, "steps", steps, alone)
		})
	}
}

// BenchmarkTriton times all of triton.compile for the ML corpus, with the plug-in and without, turn about.
func BenchmarkTriton(b *testing.B) {
	python, err := tools.Python()
	tools.Check(b, err)
	vllm, err := tools.CondaFiles("vllm=0.10.2")
	tools.Check(b, err)
	s := newShell(b).withWavec()
	s.export("WAVEC", s.path("bin/wavec"))
	s.export("PYTHONPATH", filepath.Join(checkout, "toolchain/python")+":"+filepath.Join(checkout, "e2e/internal/mlcorpus/recipe"))
	for _, target := range targets {
		for _, set := range []string{mlcorpus.VLLM, mlcorpus.Heavy} {
			b.Run(target+"/"+set, func(b *testing.B) {
				var ours, theirs cost
				for b.Loop() {
					rows := s.in(b).must(fmt.Sprintf(`%q "$CHECKOUT/e2e/drivers/testdata/triton_times.py" %s %s %d %q/lib/python3.*/site-packages/vllm`,
						python, set, target, *benchModules, vllm))
					for row := range strings.Lines(rows) {
						var name string
						var with, without cost
						_, err := fmt.Sscan(row, &name, &with.wall, &with.cpu, &without.wall, &without.cpu)
						tools.Check(b, err)
						ours, theirs = cost{ours.wall + with.wall, ours.cpu + with.cpu}, cost{theirs.wall + without.wall, theirs.cpu + without.cpu}
					}
					b.Log(rows)
				}
				report(b, "plug-in", ours, theirs)
			})
		}
	}
}
