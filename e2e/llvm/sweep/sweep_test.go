// Package sweep_test calls every intrinsic that LLVM knows and every one of
// clang's AMDGPU builtins, on uniform, divergent and constant operands. What llc
// compiles wavec must compile, unless testdata/exceptions.txt says why not, and
// where the result is a function of the operands both must compute the same.
package sweep_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// A mode is where the operands of a call come from.
type mode int

const (
	uniform mode = iota
	divergent
	constant
	numModes
)

func (m mode) String() string { return [...]string{"uniform", "divergent", "constant"}[m] }

// A call is an intrinsic on one choice of types, or a builtin.
type call struct {
	name  string
	types string // that tell it from other calls of that name
	// modules each have a kernel "k" that makes the call.
	modules [numModes]string
	// isOptional marks immediates that may be out of range, so that a refusal is no fault.
	isOptional bool
	// operands are the types of what the kernel loads, if its result can be compared.
	operands []string
}

// Every kernel takes (out, in). Each lane has a slot in out, and one in in for each operand.
const (
	lanes    = 64
	slotSize = 128
)

func sweptTargets() []string {
	if tools.Full() {
		return []string{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1150", "gfx1200", "gfx1200" + tools.Wave64, "gfx1250"}
	}
	return []string{"gfx950", "gfx1200", "gfx1250"}
}

// A tally counts names: those that llc compiles on some target, and those of them that wavec refuses on one.
type tally struct{ compiled, refused sync.Map }

func (t *tally) String() string {
	var all, refused []string
	for name := range t.compiled.Range {
		all = append(all, name.(string))
	}
	for name := range t.refused.Range {
		refused = append(refused, name.(string))
	}
	slices.Sort(refused)
	return fmt.Sprintf("wavec compiles %d names on some target; it refuses %d that llc compiles: %s", len(all), len(refused), strings.Join(refused, " "))
}

func sweep(t *testing.T, callsFor func(t *testing.T, target string) []call) {
	tools.Need(t, tools.LLC, tools.LLD, tools.MC)
	t.Setenv("LLVM_DISABLE_SYMBOLIZATION", "1") // llc often crashes to say no
	exceptions, counts := readExceptions(t), &tally{}
	tools.Each(t, sweptTargets(), func(t *testing.T, target string) {
		for _, c := range callsFor(t, target) {
			t.Run(c.name, func(t *testing.T) { c.check(t, target, exceptions, counts) })
		}
	})
	t.Log(counts)
}

func (c *call) check(t *testing.T, target string, exceptions []exception, counts *tally) {
	for m := range numModes {
		object, err := compiler.O2.Compile([]byte(c.modules[m]), target)
		if fault, ok := errors.AsType[*toolchain.Error](err); err != nil && (!ok || fault.Kind != toolchain.BadInput) {
			t.Fatalf("%s, %s: %.600v\n%s", c.types, m, err, c.modules[m])
		}
		if err == nil {
			counts.compiled.Store(c.name, true)
			if err := c.compare(object, m, target); err != nil {
				t.Fatalf("%s, %s: %v", c.types, m, err)
			}
			continue
		}
		excused := excuse(exceptions, c.name, target+" "+c.types)
		_, isKnown := counts.refused.Load(c.name)
		if c.isOptional || excused != nil && (isKnown || excused.isWholesale()) || !llcCompiles(t, c.modules[m], target) {
			return // the other modes ask more
		}
		if counts.refused.Store(c.name, true); excused == nil {
			t.Errorf("%s, %s: llc compiles what wavec refuses: %s", c.types, m, strings.SplitN(err.Error(), "\n", 2)[0])
		}
		return
	}
}

var llcVersion = sync.OnceValues(func() ([]byte, error) { return tools.Run(nil, tools.LLC, "--version") })

// llcCompiles goes through a shell so that the cache also keeps a failure.
func llcCompiles(t *testing.T, module, target string) bool {
	version, err := llcVersion()
	tools.Check(t, err)
	const script = `ulimit -c 0; LLVM_DISABLE_SYMBOLIZATION=1 "$@" -filetype=null >/dev/null 2>&1 && echo compiles; true`
	verdict, err := tools.RunCached([]byte(module), "bash", append([]string{"-c", script, string(version), tools.LLC}, tools.LLCFlags(target)...)...)
	tools.Check(t, err)
	if read(t, verdict) == "" {
		return false
	}
	if _, err = tools.LLVMCodeObjectFile([]byte(module), target); err != nil {
		return false // it calls a library, or cannot encode what it selected
	}
	// llc may select another processor's instruction, which its own assembler refuses.
	flags := tools.LLCFlags(target)
	text, err := tools.RunCached([]byte(module), tools.LLC, flags...)
	tools.Check(t, err)
	_, err = tools.RunCached(nil, tools.MC, append(flags[1:], "-triple=amdgcn-amd-amdhsa", text)...)
	return err == nil
}

// llcIsWrong matches the names, modes and targets for which llc 22's code is no yardstick.
var llcIsWrong = regexp.MustCompile(strings.Join([]string{
	`sr\.pk\.fp4`,                          // it drops the old value, of which the instruction keeps three bytes
	`scalef32\.pk\.\w+\.b?f16 constant`,    // it takes one inline constant for both halves
	`wave\.reduce\.(add|sub|xor) constant`, // it folds the sum of n copies to one
	`ballot constant`,                      // in wave32, it reads exec_hi
	`permlane64 \w+ gfx1250`,               // in wave32, it leaves the result unwritten
	`wmma\.bf16\.\S+ constant gfx1250`,     // of an inline addend, the instruction takes the low half
}, "|"))

// compare runs wavec's code and llc's, if llc has any.
func (c *call) compare(object []byte, m mode, target string) error {
	if c.operands == nil || m == uniform && !tools.Full() {
		return nil
	}
	got, err := c.run(object)
	if err != nil {
		return err
	}
	reference, llcErr := tools.LLVMCodeObject([]byte(c.modules[m]), target)
	if hasYardstick := llcErr == nil && !llcIsWrong.MatchString(strings.ReplaceAll(c.name, "_", ".")+" "+m.String()+" "+target); !hasYardstick {
		return nil
	}
	if scalesInPlace(reference) {
		return nil
	}
	want, err := c.run(reference)
	if err != nil {
		return fmt.Errorf("llc's code: %w", err)
	}
	return device.SameBytes(got, want)
}

// scalesInPlace reports whether a V_CVT_SCALE overwrites a source, which the manual forbids and llc allows.
func scalesInPlace(object []byte) bool {
	functions, _ := checker.Functions(object) // running it reports an error
	for _, f := range functions {
		for i := range f.Len() {
			if in := f.At(i); strings.HasPrefix(in.Op.String(), "v_cvt_scale_") && slices.ContainsFunc(in.Src[:], in.Dst[0].Overlaps) {
				return true
			}
		}
	}
	return false
}

func (c *call) run(object []byte) ([]byte, error) {
	program, err := device.Emulate(object)
	if err != nil {
		return nil, err
	}
	var in []byte
	r := rand.New(rand.NewPCG(1, 2))
	for _, t := range c.operands {
		in = append(in, device.RandomOperands(r, t, lanes*slotSize)...)
	}
	launch := device.Linear("k", 1, lanes, device.BufferOf(make([]byte, lanes*slotSize)...), device.BufferOf(in...))
	err = program.Run(launch)
	return launch.Args[0].Data, err
}
