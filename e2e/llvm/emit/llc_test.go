// Package emit_test compares what follows register allocation with LLVM.
package emit_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

var targets = []string{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1150", "gfx1200", "gfx1250"}

// everyTarget returns one processor of each generation, or under Full all of them.
func everyTarget() (ids []string) {
	if !tools.Full() {
		return targets
	}
	for _, p := range hsaco.Processors {
		ids = append(ids, p.Name)
	}
	return ids
}

// llcText returns llc's assembly. The target may end in "/64" for wave64.
func llcText(t *testing.T, target, input string, flags ...string) string {
	t.Helper()
	target, wave64 := strings.CutSuffix(target, "/64")
	if wave64 {
		flags = append(flags, "-mattr=+wavefrontsize64")
	}
	path, err := tools.RunCached([]byte(input), tools.LLC, slices.Concat(tools.LLCFlags(target), flags, []string{"-o", "-"})...)
	tools.Check(t, err)
	text, err := os.ReadFile(path)
	tools.Check(t, err)
	return string(text)
}

var (
	functionPattern = regexp.MustCompile(`(?s)-- Begin function .*?\n\.Lfunc_end`)
	linePattern     = regexp.MustCompile(`(?m)^(\t[a-z][^;\n]*|\.LBB\w+:)`)
)

// functionsOf returns the instructions and labels of each function in llc's assembly.
func functionsOf(text string) (functions [][]string) {
	for _, body := range functionPattern.FindAllString(text, -1) {
		lines := linePattern.FindAllString(body, -1)
		for i := range lines {
			lines[i] = strings.TrimSpace(lines[i])
		}
		functions = append(functions, lines)
	}
	return functions
}

func parse(t *testing.T, arch isa.Arch, line string) isa.Inst {
	t.Helper()
	in, _, err := isa.ParseSymbolic(arch, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return in
}
