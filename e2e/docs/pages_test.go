// Package docs holds the README and the manual to the product: it runs their
// commands and programs, and checks their flags, links and lists of packages.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var checkout, _ = filepath.Abs("../..")

// A page is a Markdown file, taken apart.
type page struct {
	name   string // from the checkout's root
	prose  string
	blocks []block
}

// A block is fenced code.
type block struct {
	line           int
	language, text string
}

func readPages(t *testing.T) (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(checkout, pattern))
		for _, path := range paths {
			name, _ := filepath.Rel(checkout, path)
			pages = append(pages, parsePage(t, name))
		}
	}
	if len(pages) < 2 {
		t.Fatal("the manual is missing")
	}
	return pages
}

// strayCode matches the other ways to mark code, which would keep it from the tests.
var strayCode = regexp.MustCompile("^(    |\t|\\s+```|\\s*~~~)")

func parsePage(t *testing.T, name string) page {
	p := page{name: name}
	var open *block
	for i, line := range strings.SplitAfter(read(t, name), "\n") {
		language, isFence := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "```")
		switch {
		case isFence && open == nil:
			open = &block{line: i + 1, language: language}
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line
		case strayCode.MatchString(line):
			t.Errorf("%s:%d: put code between unindented ``` fences", name, i+1)
		default:
			p.prose += line
		}
	}
	if open != nil {
		t.Errorf("%s:%d: the block has no end", name, open.line)
	}
	return p
}

// read returns a file of the checkout.
func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(checkout, name))
	tools.Check(t, err)
	return string(data)
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
