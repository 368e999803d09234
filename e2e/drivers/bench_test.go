package drivers

import (
	"bytes"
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

// add runs a pipeline of commands, and counts its time and that of their children.
func (c *cost) add(t testing.TB, pipeline ...[]string) {
	commands, logs, start := make([]*exec.Cmd, len(pipeline)), make([]bytes.Buffer, len(pipeline)), time.Now()
	for i, words := range pipeline {
		commands[i] = exec.Command(words[0], words[1:]...)
		commands[i].Stderr = &logs[i]
		if i > 0 {
			var err error
			commands[i].Stdin, err = commands[i-1].StdoutPipe()
			tools.Check(t, err)
		}
	}
	for _, cmd := range commands {
		tools.Check(t, cmd.Start())
	}
	for i, cmd := range commands {
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%s: %v\n%.2000s", cmd, err, &logs[i])
		}
		c.cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	c.wall += time.Since(start).Seconds()
}

func (c cost) plus(other cost) cost { return cost{c.wall + other.wall, c.cpu + other.cpu} }

func report(b *testing.B, name string, ours, theirs cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.wall, "llvm-wall-s")
	b.ReportMetric(theirs.wall/ours.wall, name+"-wall-speedup")
	b.ReportMetric(theirs.cpu/ours.cpu, name+"-cpu-speedup")
}

// fromSource holds the costs of three ways from source to code object, and their lower bound.
type fromSource struct {
	alone  cost // clang -O2 all the way
	driver cost // clang's driver, with wavec as its lld
	pipe   cost // clang's front end, piped into wavec
	check  cost // clang -fsyntax-only, which no back end can make quicker
}

// A builder compiles modules of the corpus in each of those ways, turn about.
type builder struct {
	*shell
	libraries   string
	driverFlags []string
}

var frontEndOnly = slices.Concat(tools.Unoptimised, []string{"-nogpulib", "-emit-llvm", "-c"})

// clang returns a command for one of the ways. In its arguments, WAY stands for a file of that way's own.
func (s builder) clang(way string, args ...[]string) []string {
	command := []string{tools.Clang, "-O2", "-w"}
	for _, arg := range slices.Concat(args...) {
		command = append(command, strings.Replace(arg, "WAY.", s.path(way+"."), 1))
	}
	return command
}

func (s builder) compile(costs *fromSource, m *corpus.Module, more ...string) {
	source, flags := m.Source()
	tools.Check(s.t, os.WriteFile(s.path("source"), source, 0o666))
	flags, output := slices.Concat(flags, more, []string{s.path("source")}), []string{"-o", s.path("code")}
	costs.alone.add(s.t, s.clang("alone", flags, output))
	costs.driver.add(s.t, s.clang("driver", s.driverFlags, flags, output))
	costs.check.add(s.t, s.clang("pipe", frontEndOnly, flags, []string{"-fsyntax-only"}))
	costs.pipe.add(s.t, s.clang("pipe", frontEndOnly, flags, []string{"-o", "-"}),
		append([]string{s.path("bin/wavec"), "compile", "--internalize", "--rocm-device-libs", s.libraries, "-"}, output...))
}

// precompile takes the header that every HIP module starts with, as the manual does.
func (s builder) precompile(costs *fromSource, m *corpus.Module) {
	_, flags := m.Source()
	tools.Check(s.t, os.WriteFile(s.path("prefix"), []byte(`#include "compat.h"`), 0o666))
	flags = slices.Concat(flags, []string{"-c", "-emit-llvm", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", s.path("prefix"), "-o", "WAY.pch"})
	costs.alone.add(s.t, s.clang("alone", flags))
	costs.driver.add(s.t, s.clang("driver", s.driverFlags, flags))
	costs.pipe.add(s.t, s.clang("pipe", frontEndOnly, flags))
}

func (c fromSource) report(b *testing.B, prefix string) {
	report(b, prefix+"driver", c.driver, c.alone)
	report(b, prefix+"pipe", c.pipe, c.alone)
	if c.check != (cost{}) {
		report(b, prefix+"bound", c.check, c.alone)
	}
}

// BenchmarkFromSource compiles the corpus. HIP is also compiled with a precompiled header: "both" gives one to clang alone too, and
// leaves out the time to make it; "made" and "kept" are against clang without one, and the first counts that time.
func BenchmarkFromSource(b *testing.B) {
	s := newShell(b).withWavec()
	linkFlags := strings.Fields(s.must("wavec links links"))
	libraries, err := tools.DeviceLibs()
	tools.Check(b, err)
	modules := func(b *testing.B, sets ...string) []*corpus.Module {
		all, err := corpus.Modules("gfx1100", sets...)
		tools.Check(b, err)
		return all[:min(len(all), *benchModules)]
	}
	b.Run("OpenCL", func(b *testing.B) {
		flags := []string{linkFlags[0], "-flto", "-nogpulib", "-Wl,-mllvm,-amdgpu-internalize-symbols,--rocm-device-libs=" + libraries}
		build, all := builder{s.in(b), libraries, append(flags, tools.Unoptimised...)}, modules(b, corpus.Science, corpus.Hashcat, corpus.Darktable)
		var costs fromSource
		for b.Loop() {
			for _, m := range all {
				build.compile(&costs, m)
			}
		}
		costs.report(b, "")
	})
	b.Run("HIP", func(b *testing.B) {
		build, all := builder{s.in(b), libraries, linkFlags}, modules(b, corpus.HIP)
		var plain, header, precompiled fromSource
		for b.Loop() {
			build.precompile(&header, all[0])
			for _, m := range all {
				build.compile(&plain, m)
				build.compile(&precompiled, m, "-Xclang", "-include-pch", "-Xclang", "WAY.pch")
			}
		}
		precompiled.report(b, "both-")
		fromSource{alone: plain.alone, driver: precompiled.driver, pipe: precompiled.pipe}.report(b, "kept-")
		fromSource{alone: plain.alone, driver: precompiled.driver.plus(header.driver), pipe: precompiled.pipe.plus(header.pipe)}.report(b, "made-")
		plain.report(b, "")
	})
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
						ours, theirs = ours.plus(with), theirs.plus(without)
					}
					b.Log(rows)
				}
				report(b, "plug-in", ours, theirs)
			})
		}
	}
}
