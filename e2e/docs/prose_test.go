package docs

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const codeSpan = "`([^`]+)`"

// TestInlineCommands wants a command in a sentence to be part of a block, which is run.
func TestInlineCommands(t *testing.T) {
	pages, fenced := readPages(t), ""
	for _, p := range pages {
		for _, b := range p.blocks {
			fenced += b.text
		}
	}
	for _, p := range pages {
		for _, span := range captures(codeSpan, p.prose) {
			isCommand := matches(`^(\w+=\S+ )*(go|bazel) \w+ |^\.ci/run |^wavec [a-z]+ (.* )?[^-\s]\S*$`, span)
			if isCommand && !strings.Contains(fenced, span) {
				t.Errorf("%s: no block has the command %q", p.name, span)
			}
		}
	}
}

func TestCommandsAndFlagsAreThoseOfWavec(t *testing.T) {
	s := newShell(t, checkout, buildWavec(t))
	const longFlag = `(?:^|[\s` + "`" + `])(--[a-z][a-z-]*)`
	reference := read(t, "docs/commands.md")
	documented, flags := captures(longFlag, reference), map[string][]string{}
	var known []string
	for _, command := range captures(`(?m)^  ([a-z]+) `, s.must("wavec --help")) {
		flags[command] = captures(`(?m)^ +(?:-\w, )?(--[a-z-]+)`, s.must("wavec "+command+" --help"))
		known = append(known, flags[command]...)
		if !strings.Contains(reference, "`wavec "+command+"`") {
			t.Errorf("docs/commands.md lacks wavec %s", command)
		}
	}
	for _, flag := range known {
		if !slices.Contains(documented, flag) {
			t.Errorf("docs/commands.md lacks %s", flag)
		}
	}
	for _, flag := range captures("(?m)^\\| `(?:-\\w`, `)?(--[a-z-]+)", reference) {
		if !slices.Contains(known, flag) {
			t.Errorf("docs/commands.md has %s, and wavec has not", flag)
		}
	}
	for _, p := range readPages(t) {
		for _, span := range captures("`wavec ([a-z][^`]*)`", p.prose) {
			has, ok := flags[strings.Fields(span)[0]]
			if !ok || slices.ContainsFunc(captures(longFlag, span), func(flag string) bool { return !slices.Contains(has, flag) }) {
				t.Errorf("%s: there is no wavec %s", p.name, span)
			}
		}
	}
}

func TestLinks(t *testing.T) {
	pages, anchors := readPages(t), map[string]bool{}
	for _, p := range pages {
		anchors[p.name] = true
		for _, heading := range captures(`(?m)^#+ (.*)`, p.prose) {
			anchor := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), "")
			anchors[p.name+"#"+strings.ReplaceAll(anchor, " ", "-")] = true
		}
	}
	linked := map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, link := range captures(`\]\(([^):]+)\)`, p.prose) {
			target := path.Join(path.Dir(p.name), link)
			if link[0] == '#' {
				target = p.name + link
			}
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil && !anchors[target] {
				t.Errorf("%s: the link %s leads nowhere", p.name, link)
			}
			linked[target] = true
		}
	}
	for _, p := range pages {
		if !linked[p.name] {
			t.Errorf("nothing links to %s", p.name)
		}
	}
}

// TestNamedFilesExist lets a name leave out the start of its path.
func TestNamedFilesExist(t *testing.T) {
	var all string
	tools.Check(t, filepath.WalkDir(checkout, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		all += filepath.ToSlash(path) + "\n"
		return err
	}))
	for _, p := range readPages(t) {
		for _, span := range captures(codeSpan, p.prose) {
			isFile := matches(`^[\w/.]+\.(go|txt|txtar)$|^(e2e|internal|backends|lowering|toolchain|dataflow|examples|rules)/[\w/.]+$`, span)
			if isFile && !strings.Contains(all, "/"+strings.TrimSuffix(span, "/")+"\n") {
				t.Errorf("%s: there is no %s", p.name, span)
			}
		}
	}
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	named := captures(codeSpan, read(t, "docs/architecture.md")+read(t, "docs/spirv.md"))
	for _, pattern := range []string{"backends/*/*", "dataflow/*", "internal/*", "lowering/*", "toolchain/*"} {
		sources, _ := filepath.Glob(filepath.Join(checkout, pattern, "BUILD.bazel"))
		for _, source := range sources {
			name := filepath.Base(filepath.Dir(source))
			if !slices.ContainsFunc(named, func(span string) bool { return path.Base(span) == name }) {
				t.Errorf("docs/architecture.md lacks %s", filepath.Dir(source))
			}
		}
	}
}
