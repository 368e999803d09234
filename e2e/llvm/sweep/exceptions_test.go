package sweep_test

import (
	"flag"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var update = flag.Bool("update", false, "rewrite the table of exceptions in docs/limits.md")

// An exception is a line of testdata/exceptions.txt.
type exception struct {
	area, reason string
	patterns     []string
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	tools.Check(t, err)
	return string(data)
}

func readExceptions(t *testing.T) (all []exception) {
	for line := range strings.Lines(read(t, "testdata/exceptions.txt")) {
		if columns := strings.Split(line, "|"); len(columns) == 3 && line[0] != '#' {
			all = append(all, exception{strings.TrimSpace(columns[0]), strings.TrimSpace(columns[2]), strings.Fields(columns[1])})
		}
	}
	return all
}

// isWholesale reports whether the exception covers so much that llc is not asked about each name.
func (e *exception) isWholesale() bool { return e.area == "Graphics" || e.area == "Not for GPUs" }

// excuse returns the exception that covers a name on those types, or nil.
func excuse(all []exception, name, types string) *exception {
	i := slices.IndexFunc(all, func(e exception) bool {
		return slices.ContainsFunc(e.patterns, func(pattern string) bool {
			pattern, onType, _ := strings.Cut(pattern, ":")
			matches, _ := path.Match(pattern, name)
			return matches && strings.Contains(types, onType)
		})
	})
	if i < 0 {
		return nil
	}
	return &all[i]
}

func TestFewBuiltinsAreExcused(t *testing.T) {
	exceptions := readExceptions(t)
	excused := slices.DeleteFunc(readBuiltins(t), func(b builtin) bool {
		e := excuse(exceptions, b.name, "")
		return e == nil || e.area == "Graphics"
	})
	if len(excused) > 10 {
		t.Errorf("%d builtins that are not for graphics are excused: %v", len(excused), excused)
	}
}

func TestLimitsListTheExceptions(t *testing.T) {
	const page, header = "../../../docs/limits.md", "| Area | Intrinsics and builtins | Why |\n|---|---|---|\n"
	table := header
	for _, e := range readExceptions(t) {
		table += "| " + e.area + " | `" + strings.Join(e.patterns, "`, `") + "` | " + e.reason + " |\n"
	}
	before, rest, found := strings.Cut(read(t, page), header)
	old, after, _ := strings.Cut(rest, "\n\n")
	switch {
	case found && header+old+"\n" == table:
	case found && *update:
		tools.Check(t, os.WriteFile(page, []byte(before+table+"\n"+after), 0o644))
	default:
		t.Error("docs/limits.md does not have the table of exceptions: run this test with -update")
	}
}
