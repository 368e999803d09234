// Package listingtest converts between listings and assembly text, for tests.
package listingtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Target returns the target of an ID, to which "/64" may be added for wave64.
func Target(t testing.TB, id string) *target.Target {
	t.Helper()
	id, wave64 := strings.CutSuffix(id, "/64")
	tg, err := target.Parse(id)
	if err != nil {
		t.Fatal(err)
	}
	tg.Wave64 = tg.Wave64 || wave64
	return tg
}

// Lines splits text at line breaks and semicolons, and drops what is blank.
func Lines(text string) (lines []string) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' }) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Parse returns the listing, not yet laid out, of instructions and labels.
func Parse(t testing.TB, tg *target.Target, kernel bool, lines []string) *listing.Func {
	t.Helper()
	f := new(listing.Func)
	f.Reset(tg, kernel, 1, len(lines))
	labels, branches := map[string]int32{}, map[int]string{}
	end := func(succ, other int32) {
		f.Blocks = append(f.Blocks, listing.Block{Insts: f.Take(), Succs: [2]int32{succ, other}})
	}
	for _, line := range lines {
		next := int32(len(f.Blocks)) + 1
		if name, ok := strings.CutSuffix(line, ":"); ok {
			end(next, listing.NoBlock)
			labels[name] = next
			continue
		}
		parsed, label, err := isa.ParseSymbolic(tg.Arch(), line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if parsed.Op != isa.S_BRANCH {
			in := f.Blank(parsed.Op)
			in.Inst = parsed
			f.Put(f.Describe(in))
		}
		switch {
		case label != "" && parsed.Op != isa.S_BRANCH:
			branches[len(f.Blocks)] = label
			end(listing.NoBlock, next)
		case label != "":
			branches[len(f.Blocks)] = label
			fallthrough
		case parsed.Op.Is(isa.EndsBlock):
			end(listing.NoBlock, listing.NoBlock)
		}
	}
	end(listing.NoBlock, listing.NoBlock)
	for b, label := range branches {
		f.Blocks[b].Succs[0] = labels[label]
	}
	return f
}

// Text returns the instructions of f. Once it is laid out, the targets of its
// branches are labelled b0, b1 and so on, by block.
func Text(f *listing.Func) (lines []string) {
	isTarget := map[int]bool{}
	for _, block := range f.Blocks {
		for _, in := range block.Insts {
			if in.Is(listing.ToBlock) {
				isTarget[int(block.Succs[0])] = true
			}
		}
	}
	for b, block := range f.Blocks {
		if isTarget[b] {
			lines = append(lines, fmt.Sprintf("b%d:", b))
		}
		for _, in := range block.Insts {
			symbol := ""
			if in.Is(listing.ToBlock) {
				symbol = fmt.Sprintf("b%d", block.Succs[0])
			}
			lines = append(lines, string(isa.AppendSymbolic(f.Target.Arch(), nil, &in.Inst, symbol)))
		}
	}
	return lines
}
