// Package passtest tests IR passes: against golden files, and against an
// interpreter that knows poison and shares no code with them.
package passtest

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/irtest"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/lowering/alias"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	scale  = flag.Int("scale", 1, "run this many times as many random programs")
)

// Spaces numbers the address spaces of the test programs.
var Spaces = alias.Spaces{Local: 3, Constant: 4, Private: 5}

// A Pass changes a module.
type Pass func(m *ir.Module)

// Each makes a pass of steps on functions.
func Each(steps ...func(*ir.Func)) Pass {
	return func(m *ir.Module) {
		for _, f := range m.Funcs() {
			for _, step := range steps {
				step(f)
			}
		}
	}
}

// Parse reads and verifies IR.
func Parse(t testing.TB, source []byte) *ir.Module {
	t.Helper()
	m, err := text.Parse("test.ll", source)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	if err := Verify(m); err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return m
}

// Verify checks every function.
func Verify(m *ir.Module) error {
	for _, f := range m.Funcs() {
		if err := verify.Func(f); err != nil {
			return err
		}
	}
	return nil
}

// Golden runs the pass on each testdata/NAME.ll, and compares its functions
// with NAME.golden. The flag -update rewrites that.
func Golden(t *testing.T, pass Pass) {
	names, _ := filepath.Glob("testdata/*.ll")
	if len(names) == 0 {
		t.Fatal("no test files")
	}
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		m := Parse(t, source)
		pass(m)
		var got []byte
		for _, f := range m.Funcs() {
			got = append(got, text.FuncString(f)...)
		}
		if err := Verify(m); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, got)
		}
		golden := name[:len(name)-len("ll")] + "golden"
		if *update {
			if err := os.WriteFile(golden, got, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(golden); !bytes.Equal(got, want) {
			t.Errorf("%s gives\n%s\nwant\n%s", name, got, want)
		}
	}
}

// An Outcome is all that a run lets others see. It is nil if the run has no meaning.
type Outcome []lane

const bufferSize = 64

// Run interprets f. Each pointer parameter gets a buffer whose bytes follow from its argument.
func Run(f *ir.Func, args ...uint64) (outcome Outcome) {
	defer func() {
		if p := recover(); p != nil {
			if _, ok := p.(undefined); !ok {
				panic(p)
			}
		}
	}()
	mc := &machine{m: f.Module, globals: map[ir.Symbol]uint64{}}
	var values []value
	for i, p := range f.Params {
		bits := args[i] & ir.Mask(f.Module.ScalarBits(f.Type(p)))
		if f.Type(p).IsPtr() {
			bits = mc.allocate(bufferSize, func(j uint64) lane { return lane{bits: (args[i] + j) * 0x9e3779b1 >> 24 & 0xff} })
		}
		values = append(values, value{{bits: bits}})
	}
	buffers := mc.objects
	result := mc.call(f, values)
	return slices.Concat(Outcome{{}}, result, slices.Concat(buffers...), mc.events)
}

// Allows reports whether a pass may turn this outcome into got.
func (o Outcome) Allows(got Outcome) bool {
	return o == nil || slices.EqualFunc(o, got, func(a, b lane) bool { return a.poison || a == b })
}

// Preserves checks that a pass keeps the meaning of n random programs, written
// as a front end would leave them, and that it changes some. The passes before
// it prepare its input.
func Preserves(t *testing.T, n int, passes ...Pass) {
	changed, meaningful := 0, 0
	for seed := range uint64(n * *scale) {
		source := Program(seed)
		original, m := Parse(t, source), Parse(t, source)
		var before []byte
		for i, pass := range passes {
			if i == len(passes)-1 {
				before = text.Print(m)
			}
			pass(m)
		}
		err := Verify(m)
		r := rand.New(rand.NewPCG(seed, 1))
		for i := 0; i < 3 && err == nil; i++ {
			args := []uint64{r.Uint64(), r.Uint64(), r.Uint64() >> r.IntN(64), r.Uint64N(8)}
			want := Run(original.Lookup("main").Func, args...)
			if want != nil {
				meaningful++
			}
			if !want.Allows(Run(m.Lookup("main").Func, args...)) {
				err = fmt.Errorf("the outcome differs on %d", args)
			}
		}
		after := text.Print(m)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s\nbecame\n%s", seed, err, before, after)
		}
		if !bytes.Equal(before, after) {
			changed++
		}
	}
	if changed < n/10 || meaningful < 2*n {
		t.Errorf("of %d programs the pass changed %d, and %d runs had a meaning", n, changed, meaningful)
	}
}

// PreservesGraphs is Preserves for integer functions with any control flow:
// irreducible, endless or unreachable.
func PreservesGraphs(t *testing.T, n int, steps ...func(*ir.Func)) {
	for seed := range uint64(n * *scale) {
		random := func() *ir.Func {
			f := irtest.Random(rand.New(rand.NewPCG(seed, 0)), []ir.Type{ir.I8, ir.I32, ir.I64}[seed%3], 1+int(seed%20))
			f.Conv = ir.ConvC
			return f
		}
		before, after := random(), random()
		Each(steps...)(after.Module)
		err := verify.Func(after)
		x, y := seed*0x9e3779b97f4a7c15, seed%7
		if err == nil && ends(before, x, y) && !Run(before, x, y).Allows(Run(after, x, y)) {
			err = fmt.Errorf("the outcome differs on %d, %d", x, y)
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%s\nbecame\n%s", seed, err, text.FuncString(before), text.FuncString(after))
		}
	}
}

// ends reports whether f returns soon, which is quicker to learn than by Run.
func ends(f *ir.Func, args ...uint64) bool {
	lane := irtest.NewLane(f, workItem, args...)
	for steps := 0; steps < 100 && lane.Block != ir.NoBlock; steps++ {
		lane.Step()
	}
	return lane.Block == ir.NoBlock
}
