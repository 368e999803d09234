package codestats

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A Loop is the assembly text of a loop, in layout order: an instruction or a label in each line.
type Loop []string

// Kinds of lines, for [Loop.Count].
var (
	Matrix    = regexp.MustCompile(`^v_(mfma|smfmac|wmma|swmmac)`)
	Nop       = regexp.MustCompile(`^s_nop`)
	AGPRMove  = regexp.MustCompile(`^v_accvgpr`)
	Move      = regexp.MustCompile(`^v_(dual_)?mov_b(32|64)(_e32)? `)
	Scratch   = regexp.MustCompile(`^scratch_`)
	LaneMove  = regexp.MustCompile(`^v_(read|write)lane`)
	LDSAccess = regexp.MustCompile(`^ds_`)
	Wait      = regexp.MustCompile(`^s_wait(cnt|_loadcnt|_dscnt)`)

	labelOrHint   = regexp.MustCompile(`^(L\d+:|s_delay_alu|s_clause)`)
	labelOrBranch = regexp.MustCompile(`^(L\d+:|s_c?branch)`)
	branchTo      = regexp.MustCompile(`^s_c?branch\w* (L\d+)`)
	globalLoad    = regexp.MustCompile(`^(buffer|global)_load`)
	loadWait      = regexp.MustCompile(`vmcnt\((\d+)|s_wait_loadcnt(_dscnt)? (\w+)`)
)

// HotLoop returns the kernel's innermost loop with the most matrix instructions, or nil if it has none.
func HotLoop(object *hsaco.Object, kernel string) (Loop, error) {
	i := slices.IndexFunc(object.Symbols, func(s hsaco.Symbol) bool { return s.Type == elf.STT_FUNC && s.Name == kernel })
	if i < 0 {
		return nil, fmt.Errorf("no function is named %q", kernel)
	}
	lines, err := disassemble(archOf(object), object.Bytes(object.Symbols[i].Addr, object.Symbols[i].Size))
	return hottest(lines), err
}

// disassemble names each label after its offset in the code.
func disassemble(arch isa.Arch, code []byte) (lines []string, err error) {
	var offsets []int
	var texts []string
	targets := make(map[int]bool)
	for at := 0; at < len(code); {
		var in isa.Inst
		size, err := isa.Decode(arch, code[at:], &in)
		if err != nil {
			return nil, fmt.Errorf("at offset %#x: %w", at, err)
		}
		text := in.Text(arch)
		if labelOrBranch.MatchString(text) {
			to := at + size + 4*int(int16(in.Offset))
			text, targets[to] = fmt.Sprintf("%s L%d", in.Op.NameOn(arch.Gen), to), true
		}
		offsets, texts = append(offsets, at), append(texts, text)
		at += size
	}
	for i, at := range offsets {
		if targets[at] {
			lines = append(lines, fmt.Sprintf("L%d:", at))
		}
		lines = append(lines, texts[i])
	}
	return lines, nil
}

// hottest takes a loop to be all that lies from a label to a branch back to it.
func hottest(lines Loop) (hot Loop) {
	type span struct{ start, end int }
	var spans []span
	for i, line := range lines {
		if branch := branchTo.FindStringSubmatch(line); branch != nil {
			if start := slices.Index(lines[:i], branch[1]+":"); start >= 0 && lines[start:i].Count(Matrix) > 0 {
				spans = append(spans, span{start, i + 1})
			}
		}
	}
	for _, s := range spans {
		isOuter := slices.ContainsFunc(spans, func(t span) bool { return t != s && s.start <= t.start && t.end <= s.end })
		if loop := lines[s.start:s.end]; !isOuter && loop.Count(Matrix) > hot.Count(Matrix) {
			hot = loop
		}
	}
	return hot
}

// Count returns the number of lines of a kind.
func (l Loop) Count(kind *regexp.Regexp) (n int) {
	for _, line := range l {
		if kind.MatchString(line) {
			n++
		}
	}
	return n
}

// Instructions leaves out the hints s_delay_alu and s_clause.
func (l Loop) Instructions() int { return len(l) - l.Count(labelOrHint) }

// Cover is the mean number of matrix instructions between a global load and the wait that
// needs it: the work that hides its latency. It follows the loads of the second of three iterations.
func (l Loop) Cover() float64 {
	type load struct{ iteration, productsBefore int }
	var pending []load
	var products, covering, loads int
	for iteration := range 3 {
		for _, line := range l {
			switch {
			case Matrix.MatchString(line):
				products++
			case globalLoad.MatchString(line):
				pending = append(pending, load{iteration, products})
			}
			for left, waits := loadsLeft(line); waits && len(pending) > left; pending = pending[1:] {
				if pending[0].iteration == 1 {
					covering, loads = covering+products-pending[0].productsBefore, loads+1
				}
			}
		}
	}
	return float64(covering) / float64(max(loads, 1))
}

// loadsLeft returns how many loads may be outstanding after the line, if it waits for loads.
func loadsLeft(line string) (n int, waits bool) {
	match := loadWait.FindStringSubmatch(line)
	if match == nil {
		return 0, false
	}
	count, err := strconv.ParseInt(match[1]+match[3], 0, 32)
	if match[2] != "" { // the low byte counts LDS accesses
		count >>= 8
	}
	return int(count), err == nil
}

var totalCycles = regexp.MustCompile(`Total Cycles: +(\d+)`)

// llvm-mca 22 never ends on some loops that have MFMAs and these instructions of two
// micro-operations. It is given two instructions of one in the place of each.
var splits = []struct {
	whole  *regexp.Regexp
	halves string
}{
	{regexp.MustCompile(`v_mad_[ui]64_[ui]32 v\[(\d+):(\d+)], [^,]+, ([^,]+, [^,]+),.*`), "v_mul_lo_u32 v$1, $3\nv_mul_hi_u32 v$2, $3"},
	{regexp.MustCompile(`v_(?:permlane\d+_)?swap_b32\w* (v\d+), (v\d+).*`), "v_mov_b32 $1, $2\nv_mov_b32 $2, $1"},
}

// Cycles is llvm-mca's estimate of one iteration of one wave, with no real memory.
func (l Loop) Cycles(processor string) (int, error) {
	const iterations = 4
	body := strings.Join(slices.DeleteFunc(slices.Clone(l), labelOrBranch.MatchString), "\n")
	if strings.Contains(body, "v_mfma") {
		for _, split := range splits {
			body = split.whole.ReplaceAllString(body, split.halves)
		}
	}
	path, err := tools.RunCached([]byte(body), tools.MCA, "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+processor,
		"-iterations="+strconv.Itoa(iterations), "--all-views=0", "--summary-view")
	if err != nil {
		return 0, err
	}
	summary, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	match := totalCycles.FindSubmatch(summary)
	if match == nil {
		return 0, fmt.Errorf("%s gives no total: %s", tools.MCA, summary)
	}
	total, err := strconv.Atoi(string(match[1]))
	return total / iterations, err
}

func (l Loop) String() string { return strings.Join(l, "\n") + "\n" }
