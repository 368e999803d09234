// Package cases_test runs small programs with known answers. Those in IR need only Go.
//
// A case is a file testdata/*/*.ll whose kernel k(out, n) is launched as one
// workgroup of 64, with out a zeroed i32[64] and n = 3. Comments say the rest:
//
//	; out: 7 1    what out must hold, repeated to fill it
//	; flat: 0     the most flat_ instructions that -O2 may leave, if it matters
package cases_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/codestats"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const items = 64

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.ll")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		ir, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(strings.TrimSuffix(filepath.Base(path), ".ll"), func(t *testing.T) {
			for _, target := range tools.AllTargets {
				for _, mode := range compiler.Modes {
					t.Run(target+"/"+mode.Name, func(t *testing.T) { checkCase(t, ir, target, mode) })
				}
			}
		})
	}
}

func checkCase(t *testing.T, ir []byte, target string, mode compiler.Mode) {
	program, err := mode.Emulate(ir, target)
	if err != nil {
		t.Fatal(err)
	}
	checkOutput(t, program, directive(t, ir, "out"))
	if most := directive(t, ir, "flat"); most != nil && mode.Name == compiler.O2.Name {
		checkFlat(t, program, int(most[0]))
	}
}

// directive returns the numbers in the comments of that name.
func directive(t *testing.T, ir []byte, name string) (numbers []int64) {
	for _, match := range regexp.MustCompile(`(?m)^(?:;|//) `+name+`:(.*)`).FindAllSubmatch(ir, -1) {
		for word := range strings.FieldsSeq(string(match[1])) {
			n, err := strconv.ParseInt(word, 0, 64)
			if err != nil {
				t.Fatal(err)
			}
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func checkOutput(t *testing.T, program device.Program, pattern []int64) {
	if len(pattern) == 0 {
		t.Fatal("the case has no out: comment")
	}
	got, want := make([]byte, 4*items), []byte(nil)
	for i := range items {
		want = binary.LittleEndian.AppendUint32(want, uint32(pattern[i%len(pattern)]))
	}
	err := program.Run(&device.Launch{
		Kernel: "k", Dims: 1, Global: [3]int{items, 1, 1}, Local: [3]int{items, 1, 1},
		Args: []device.Arg{{Kind: device.Buffer, Data: got}, {Kind: device.Value, Data: []byte{3, 0, 0, 0}}},
	})
	if err == nil {
		err = device.SameBytes(got, want)
	}
	if err != nil {
		t.Error(err)
	}
}

func checkFlat(t *testing.T, program *device.Emulated, most int) {
	counts, err := codestats.Count(program.Object)
	if err != nil {
		t.Fatal(err)
	}
	if counts.Generic > most {
		t.Errorf("%d flat accesses, want at most %d", counts.Generic, most)
	}
}
