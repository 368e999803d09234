package addrspace

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/codestats"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

const (
	processor = "gfx1100"
	cases     = "../cases/testdata/addrspace"
	lanes     = 64
)

func must[T any](x T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		tools.Check(t, err)
		return x
	}
}

func readCase(t *testing.T, name string) []byte {
	return must(os.ReadFile(filepath.Join(cases, name)))(t)
}

func inputs(ir []byte) []toolchain.Input { return []toolchain.Input{{Name: "input.ll", Data: ir}} }

func options() toolchain.Options { return toolchain.Options{Targets: []string{processor}, Check: true} }

func infer(t *testing.T, ir []byte) []byte {
	return must(toolchain.Opt(inputs(ir), []string{"infer-address-spaces"}, options()))(t)
}

// run launches k(out, 3) as one workgroup, and returns the words of out.
func run(object []byte, words int) ([]byte, error) {
	program, err := device.Emulate(object)
	if err != nil {
		return nil, err
	}
	out := make([]byte, 4*words)
	return out, program.Run(&device.Launch{
		Kernel: "k", Dims: 1, Global: [3]int{lanes, 1, 1}, Local: [3]int{lanes, 1, 1},
		Args: []device.Arg{{Kind: device.Buffer, Data: out}, {Kind: device.Value, Data: []byte{3, 0, 0, 0}}},
	})
}

func flatCount(t *testing.T, object []byte) int {
	return must(codestats.Count(must(device.Emulate(object))(t).Object))(t).Generic
}

// directive returns the numbers in a case's comments of that name.
func directive(t *testing.T, ir []byte, name string) (numbers []int64) {
	for _, match := range regexp.MustCompile(`(?m)^; `+name+`:(.*)`).FindAllSubmatch(ir, -1) {
		for word := range strings.FieldsSeq(string(match[1])) {
			numbers = append(numbers, must(strconv.ParseInt(word, 0, 64))(t))
		}
	}
	return numbers
}

func checkCase(t *testing.T, ir, object []byte) {
	var want []byte
	pattern := directive(t, ir, "out")
	for i := range lanes {
		want = binary.LittleEndian.AppendUint32(want, uint32(pattern[i%len(pattern)]))
	}
	if err := device.SameBytes(must(run(object, lanes))(t), want); err != nil {
		t.Error(err)
	}
	if got, most := flatCount(t, object), directive(t, ir, "flat")[0]; got > int(most) {
		t.Errorf("%d flat accesses, want at most %d", got, most)
	}
}

func eachCase(t *testing.T, test func(t *testing.T, ir []byte)) {
	for _, entry := range must(os.ReadDir(cases))(t) {
		t.Run(entry.Name(), func(t *testing.T) { test(t, readCase(t, entry.Name())) })
	}
}

func TestCasesThroughOptAndLLC(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	eachCase(t, func(t *testing.T, ir []byte) {
		checkCase(t, ir, must(tools.LLVMCodeObject(infer(t, ir), processor))(t))
	})
}

func TestCasesSurviveASecondInference(t *testing.T) {
	eachCase(t, func(t *testing.T, ir []byte) {
		checkCase(t, ir, must(toolchain.Compile(inputs(infer(t, ir)), options()))(t))
	})
}

// TestCasesFaultWithoutTheOffsetGuards defeats the guards by a false promise:
// that the constant step stays inside the object.
func TestCasesFaultWithoutTheOffsetGuards(t *testing.T) {
	const lastStep = `(?m)^  %at = getelementptr .*`
	for name, lie := range map[string]string{
		"offset_across_the_aperture_edge.ll":     "%base = getelementptr i32, ptr %p, i32 %j\n%at = getelementptr inbounds i8, ptr %base, i32 12",
		"offset_without_the_flag.ll":             "%at = getelementptr inbounds i8, ptr %base, i32 12",
		"offset_from_a_negative_scratch_base.ll": "%base = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %j\n%at = getelementptr inbounds i8, ptr addrspace(5) %base, i32 12",
	} {
		guarded := readCase(t, name)
		if _, err := run(must(toolchain.Compile(inputs(guarded), options()))(t), lanes); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		unguarded := regexp.MustCompile(lastStep).ReplaceAllLiteral(guarded, []byte(lie))
		_, err := run(must(toolchain.Compile(inputs(unguarded), options()))(t), lanes)
		if _, faults := errors.AsType[*emulator.Fault](err); !faults {
			t.Errorf("%s without the guards: got %v, want a fault", name, err)
		}
	}
}

func TestFlatOffsetsFoldOnlyWithinAnObject(t *testing.T) {
	const kernel = `define i32 @f(ptr %p, i64 %i) {
  %sum = add nsw i64 %i, 3
  %step = getelementptr inbounds i32, ptr %p, i64 %i
  %at = getelementptr ADDRESS
  %v = load i32, ptr %at
  ret i32 %v
}`
	with := func(address string) []byte { return []byte(strings.Replace(kernel, "ADDRESS", address, 1)) }
	for _, test := range []struct {
		name  string
		ir    []byte
		folds bool
	}{
		{"inbounds", with("inbounds i32, ptr %p, i64 3"), true},
		{"two inbounds steps", with("inbounds i32, ptr %step, i64 3"), true},
		{"plain", with("i32, ptr %p, i64 3"), false},
		{"inbounds of a sum", with("inbounds i32, ptr %p, i64 %sum"), false},
		{"proved", readCase(t, "offset_proved_by_bounds.ll"), true},
	} {
		for _, id := range tools.Generations {
			assembly := must(toolchain.Compile(inputs(test.ir), toolchain.Options{Targets: []string{id}, Emit: toolchain.EmitAssembly}))(t)
			load := regexp.MustCompile(`flat_load.*`).Find(assembly)
			if load == nil || strings.Contains(string(load), "offset:12") != test.folds {
				t.Errorf("%s on %s: %q, want the offset folded: %v", test.name, id, load, test.folds)
			}
		}
	}
}

func TestHIPWithoutInliningHasUnderHalfOfLLCsGenericAccesses(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	ours, theirs := 0, 0
	for _, module := range must(corpus.Modules(processor, corpus.HIP))(t) {
		ir := must(module.With("-fno-inline").Bitcode())(t)
		n := flatCount(t, must(toolchain.Compile(inputs(ir), options()))(t))
		limit := flatCount(t, must(tools.LLVMCodeObject(ir, processor))(t))
		if ours, theirs = ours+n, theirs+limit; n > limit {
			t.Errorf("%s: %d generic accesses, llc leaves %d", module.Name, n, limit)
		}
		must(tools.Run(infer(t, ir), tools.Opt, "-passes=verify", "-disable-output"))(t)
	}
	if t.Logf("wavec leaves %d, llc %d", ours, theirs); 2*ours >= theirs {
		t.Fail()
	}
}
