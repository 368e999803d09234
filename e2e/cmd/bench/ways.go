package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
	"github.com/wavec-dev/wavec/toolchain/llir"
)

// A subject is one module, in the forms that the ways in take.
type subject struct {
	*bench
	target, bitcode, text, object string
}

// A way does its work n times, and returns the CPU time of that.
type way func(n int) (time.Duration, error)

// waysIn times each interface against wavec compile on the same module's bitcode. It prints a table of its own.
func (b *bench) waysIn(target string) error {
	small, smallErr := corpus.Modules(target, corpus.Science)
	many, manyErr := corpus.Modules(target, corpus.Darktable)
	large, largeErr := mlcorpus.Modules(target, mlcorpus.VLLM)
	if err := cmp.Or(smallErr, manyErr, largeErr); err != nil {
		return err
	}
	smallFile, smallErr := small[slices.IndexFunc(small, func(m *corpus.Module) bool { return m.Name == "science-silx-addition" })].BitcodeFile()
	manyFile, manyErr := many[slices.IndexFunc(many, func(m *corpus.Module) bool { return m.Name == "darktable-basic" })].BitcodeFile()
	largeFile := large[slices.IndexFunc(large, func(m *mlcorpus.Module) bool { return m.Name == "vllm-moe-fp8" })].RawFile()
	if err := cmp.Or(smallErr, manyErr); err != nil {
		return err
	}
	var table figures
	defer table.print(os.Stdout)
	return errors.Join(
		b.timeWays(table.adder("A small kernel"), target, smallFile),
		b.timeWays(table.adder("A large kernel"), target, largeFile),
		b.timeWays(table.adder("Many kernels"), target, manyFile),
		timeLLIR(table.adder("A small kernel"), target, 10),
		timeLLIR(table.adder("A large kernel"), target, 10_000),
	)
}

func (b *bench) timeWays(add func(string, notation, float64), target, file string) error {
	stem := filepath.Join(b.scratch, "way")
	s := subject{b, target, stem + ".bc", stem + ".ll", stem + ".hsaco"}
	for _, command := range [][]string{
		{tools.Opt, file, "-o", s.bitcode}, {tools.Opt, "-S", file, "-o", s.text},
		{b.wavec, "compile", "--target", target, s.bitcode, "-o", s.object}, {b.wavec, "links", stem},
	} {
		if _, err := tools.Run(nil, command[0], command[1:]...); err != nil {
			return err
		}
	}
	compile := func(args ...string) way {
		return s.command(b.wavec, append([]string{"compile", "--target", target}, args...)...)
	}
	for _, row := range []struct {
		name string
		way  way
	}{
		{"`compile`, from text", compile(s.text)},
		{"`compile`, for three targets", compile(s.bitcode, "--target", "gfx1200,gfx12-generic")},
		{"`compile --sanitize=address`", compile(s.bitcode, "--sanitize=address")},
		{"`ld.lld`", s.command(filepath.Join(stem, "ld.lld"), "-shared", "-plugin-opt=mcpu="+target, s.bitcode)},
		{"`explain`", s.command(b.wavec, "explain", "--target", target, s.bitcode)},
		{"`inspect`", s.command(b.wavec, "inspect", s.object)},
		{"A request to the worker", s.requests},
		{"`wavec.compile` in Python", s.python},
		{"`toolchain.Compile` in Go", s.goAPI},
	} {
		ratio, err := compareWays(row.name, row.way, compile(s.bitcode))
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		add(row.name, factor, ratio)
	}
	return nil
}

// compareWays takes turns, each long enough to spread the start of a long-lived process.
func compareWays(name string, tried, base way) (float64, error) {
	const turn = 250 * time.Millisecond
	once, err := base(1)
	n := int(turn/max(once, time.Millisecond)) + 1
	var totals [2]time.Duration
	for i := 0; i < 2*max(*runs, 1) && err == nil; i++ {
		var cpu time.Duration
		cpu, err = [...]way{tried, base}[i%2](n)
		totals[i%2] += cpu / time.Duration(n*max(*runs, 1))
	}
	log.Printf("%s: %v/%v", name, totals[0], totals[1])
	return totals[0].Seconds() / totals[1].Seconds(), err
}

func (s subject) command(program string, args ...string) way {
	return func(n int) (time.Duration, error) {
		j := &job{output: s.object + ".out"}
		j.commands = [][]string{slices.Concat([]string{program}, args, []string{"-o", j.output})}
		err := race(n, j)
		return j.cpu, err
	}
}

func (s subject) requests(n int) (time.Duration, error) {
	request, _ := json.Marshal(map[string]any{"arguments": s.wavecJob(s.target, s.bitcode).commands[0][1:]})
	cmd := exec.Command(s.wavec, "--persistent_worker")
	cmd.Stdin = bytes.NewReader(bytes.Repeat(request, n))
	responses, err := cmd.Output()
	if err != nil || bytes.Count(responses, []byte(`"exitCode":0`)) != n {
		return 0, fmt.Errorf("%v: %.500s", err, responses)
	}
	return cpuOf(cmd), nil
}

// pythonScript prints what the interpreter took to start, which does not count. The worker, its child, does.
const pythonScript = `import sys, wavec
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
path, target, n = sys.argv[1:]
module = open(path, "rb").read()
print(int(1e9 * sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))))
for _ in range(int(n)):
    wavec.compile(module, target)
`

func (s subject) python(n int) (time.Duration, error) {
	checkout, err := tools.Run(nil, "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return 0, err
	}
	cmd := exec.Command("python3", "-B", "-c", pythonScript, s.bitcode, s.target, fmt.Sprint(n))
	cmd.Env = append(os.Environ(), "WAVEC="+s.wavec, "PYTHONPATH="+filepath.Join(strings.TrimSpace(string(checkout)), "toolchain/python"))
	printed, err := cmd.CombinedOutput()
	var start time.Duration
	if _, scanErr := fmt.Sscan(string(printed), &start); err != nil || scanErr != nil {
		return 0, fmt.Errorf("%w: %.500s", cmp.Or(err, scanErr), printed)
	}
	return cpuOf(cmd) - start, nil
}

func (s subject) goAPI(n int) (time.Duration, error) {
	data, err := os.ReadFile(s.bitcode)
	if err != nil {
		return 0, err
	}
	return inProcess(func() ([]byte, error) {
		return toolchain.Compile([]toolchain.Input{{Name: s.bitcode, Data: data}}, toolchain.Options{Targets: []string{s.target}})
	})(n)
}

func inProcess(compile func() ([]byte, error)) way {
	ownCPU := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for wrong arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return func(n int) (cpu time.Duration, err error) {
		start := ownCPU()
		for ; n > 0 && err == nil; n-- {
			_, err = compile()
		}
		return ownCPU() - start, err
	}
}

// timeLLIR builds a polynomial of its own, since llir reads no opaque pointers.
func timeLLIR(add func(string, notation, float64), target string, degree int) error {
	m, out := ir.NewModule(), ir.NewParam("out", &types.PointerType{ElemType: types.Float, AddrSpace: 1})
	kernel := m.NewFunc("polynomial", types.Void, out)
	kernel.CallingConv = enum.CallingConvAMDGPUKernel
	b := kernel.NewBlock("")
	x := b.NewLoad(types.Float, out)
	var y value.Value = x
	for i := range degree {
		y = b.NewFAdd(b.NewFMul(y, x), constant.NewFloat(types.Float, 1/float64(i+2)))
	}
	b.NewStore(y, out)
	b.NewRet(nil)
	text, err := llir.Input(m)
	if err != nil {
		return err
	}
	const name = "`llir.Compile`, over `toolchain.Compile` of its text"
	opts := toolchain.Options{Targets: []string{target}}
	ratio, err := compareWays(name,
		inProcess(func() ([]byte, error) { return llir.Compile(m, opts) }),
		inProcess(func() ([]byte, error) { return toolchain.Compile([]toolchain.Input{text}, opts) }))
	add(name, factor, ratio)
	return err
}
