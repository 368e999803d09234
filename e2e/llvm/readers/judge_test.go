package readers

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

var (
	attrGroup    = regexp.MustCompile(`^attributes (#\d+) = (.*)`)
	metadataNode = regexp.MustCompile(`^(!\d+) = (?:distinct )?(.*)`)
	reference    = regexp.MustCompile(`[#!]\d+\b`)
	attachment   = regexp.MustCompile(`,? !([a-zA-Z][\w.]*) !\d+`)
	comdat       = regexp.MustCompile(`,? comdat(\([^)]*\))?`)
	tailMarker   = regexp.MustCompile(`\b(tail|notail) call `)
	cpuMemory    = regexp.MustCompile(`, target_mem\d: \w+`)
	synonyms     = strings.NewReplacer(`"amdgpu-as"`, `"amdgpu-synchronize-as"`, " undef,", " poison,") // in metadata
	labelComment = regexp.MustCompile(` +; preds = .*`)
	// What wavec drops whole. The declarations of intrinsics follow from their calls,
	// and LLVM rewrites an old data layout in bitcode but not in text.
	droppedLine = regexp.MustCompile(`^(;|\$|$|target datalayout|declare .*@llvm\.|!llvm\.dbg\.cu| +#dbg_)|noalias\.scope\.decl|@llvm\.lifetime.* poison\)`)
)

// canonical returns what opt makes of IR, less what wavec drops on purpose, and
// with attribute groups and metadata written in place of their numbers.
func canonical(t *testing.T, ir []byte) []string {
	t.Helper()
	file, err := tools.RunCached(ir, tools.Opt, "-S", "-")
	tools.Check(t, err)
	text, err := os.ReadFile(file)
	tools.Check(t, err)
	definitions := map[string]string{}
	var lines []string
	for line := range strings.SplitSeq(string(text), "\n") {
		if m := attrGroup.FindStringSubmatch(line); m != nil {
			definitions[m[1]] = cpuMemory.ReplaceAllString(m[2], "")
		} else if m := metadataNode.FindStringSubmatch(line); m != nil {
			definitions[m[1]] = synonyms.Replace(m[2])
		} else if !droppedLine.MatchString(line) {
			lines = append(lines, line)
		}
	}
	for i, line := range lines {
		lines[i] = canonicalLine(line, definitions)
	}
	// Named metadata and named types come in no fixed order.
	unordered := func(line string) bool { return line[0] == '!' || line[0] == '%' }
	sorted := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !unordered(line) })
	slices.Sort(sorted)
	return append(slices.DeleteFunc(lines, unordered), sorted...)
}

func canonicalLine(line string, definitions map[string]string) string {
	isInstruction := line[0] == ' '
	if !isInstruction {
		line = labelComment.ReplaceAllString(comdat.ReplaceAllString(line, ""), "")
	} else if strings.Contains(line, " call ") {
		line = tailMarker.ReplaceAllString(line, "call ")
	}
	if !strings.ContainsAny(line, "!#") {
		return line
	}
	var kept []string
	line = attachment.ReplaceAllStringFunc(line, func(text string) string {
		kind := attachment.FindStringSubmatch(text)[1]
		isHint := kind == "llvm.loop" || kind == "alias.scope" || kind == "noalias" // read for the optimiser, and not printed
		if isInstruction && front.AttachmentNamed(kind) != nil && !isHint || !isInstruction && kind != "dbg" {
			kept = append(kept, text)
		}
		return ""
	})
	slices.Sort(kept)
	line += strings.Join(kept, "")
	for range 4 {
		line = reference.ReplaceAllStringFunc(line, func(ref string) string {
			if definition, ok := definitions[ref]; ok {
				return definition
			}
			return ref
		})
	}
	return line
}

// judge fails the test unless LLVM sees the same module in both.
func judge(t *testing.T, want, got []byte) {
	t.Helper()
	a, b := canonical(t, want), canonical(t, got)
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.Fatalf("the modules differ:\nLLVM:  %s\nwavec: %s", a[i], b[i])
		}
	}
	if len(a) != len(b) {
		t.Fatalf("LLVM's module has %d lines, wavec's %d", len(a), len(b))
	}
}
