package emit_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/hazards"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const (
	cdna      = "gfx908 " + cdna2
	cdna2     = "gfx90a gfx942 gfx950"
	cdna3     = "gfx942 gfx950"
	cdna5     = "gfx1250 gfx1251"
	rdna3w64  = "gfx1100/64 gfx1150/64"
	scalarGap = "smov s90 0"
	vectorGap = "mov v100 0"
	mfma      = "V_MFMA_F32_4X4X1F32_vgprcd_e64"
	agprMFMA  = "V_MFMA_F32_4X4X1F32_e64"
	dgemm     = "V_MFMA_F64_4X4X4F64_vgprcd_e64"
)

// hazardRows provoke each hazard. The gap goes at the bar, again and again,
// until the hazard is gone. If there is no gap, miss comes close instead.
var hazardRows = []struct{ name, targets, provoke, gap, miss string }{
	{"VMEM reads SGPR", cdna, "first s0 v0 | load v1 s[0:1] v2", scalarGap, ""},
	{"VMEM reads EXEC", cdna, "cmpx | store v5", scalarGap, ""},
	{"VMEM reads a carry", cdna, "carry v4 s[0:1] | load v1 s[0:1] v2", scalarGap, ""},
	{"buffer reads SGPR", cdna, "first s0 v0 | bufferload v1 s0", scalarGap, ""},
	{"lane select", cdna, "first s0 v0 | readlane s1 v1 s0", scalarGap, ""},
	{"div_fmas reads VCC", cdna, "cmp vcc v0 v1 | fmas v4", scalarGap, ""},
	{"VALU reads SGPR", cdna3, "cmp s[0:1] v0 v1 | select v4 s[0:1]", scalarGap, ""},
	{"DPP reads EXEC", cdna, "cmpx | dpp v4 v5", scalarGap, ""},
	{"MFMA reads EXEC", cdna2, "cmpx | " + mfma + " v[4:7] v8 v[4:7]", scalarGap, ""},
	{"lane reads EXEC", cdna3, "cmpx | writelane v4 1", scalarGap, ""},
	{"lane swap reads EXEC", "gfx950", "cmpx | laneswap v4 v5", scalarGap, ""},
	{"DPP reads VGPR", cdna, "mov v5 0 | dpp v4 v5", scalarGap, ""},
	{"lane reads VGPR", cdna3, "mov v5 0 | first s0 v5", scalarGap, ""},
	{"lane swap reads VGPR", "gfx950", "mov v5 0 | laneswap v4 v5", scalarGap, ""},
	{"trans forwarding", cdna3, "rcp v5 v0 | mov v6 v5", scalarGap, ""},
	{"SDWA forwarding", cdna3, "sdwa v5 v0 | mov v6 v5", scalarGap, ""},
	{"op_sel forwarding", cdna3, "high v5 | mov v6 v5", scalarGap, ""},
	{"FP8 forwarding", cdna3, "tofp8 v5 | mov v6 v5", scalarGap, ""},
	{"packed forwarding", cdna3, "packed v5 v0 | mov v6 v5", scalarGap, ""},
	{"dot result", cdna2, "dot v5 v0 v1 | mov v6 v5", scalarGap, ""},
	{"dot chain", cdna2, "dot v5 v0 v1; dot v6 v5 v1", "", "dot v5 v0 v1; dot v6 v0 v5"},
	{"wide store", cdna, "store4 v[4:7] | mov v6 0", scalarGap, ""},
	{"wide buffer store", cdna, "bufferstore4 v[4:7] | mov v6 0", scalarGap, ""},
	{"wide atomic", cdna, "swap64 v[4:7] | mov v6 0", scalarGap, ""},
	{"setreg then getreg", cdna, "setreg 1 | getreg 1", scalarGap, ""},
	{"setreg twice", cdna, "setreg 1; setreg 1", "", "setreg 1; setreg 2"},
	{"message reads M0", cdna, "smov m0 0 | sendmsg", scalarGap, ""},
	{"movrel reads M0", cdna, "smov m0 0 | movrel", scalarGap, ""},
	{"scalar clause", cdna, "sload s[0:1] s[2:3]; sload s[2:3] s[4:5]", "", "sload s[0:1] s[2:3]; sload s[6:7] s[4:5]"},
	{"vector clause", cdna, "load v1 s[0:1] v2 | store v5", scalarGap, ""},
	{"MFMA reads VGPR", cdna2, "mov v8 0 | " + mfma + " v[4:7] v8 v[4:7]", scalarGap, ""},
	{"MFMA reads AGPR", cdna, "accwrite a4 v0 | " + agprMFMA + " a[4:7] v8 a[4:7]", scalarGap, ""},
	{"AGPR read after MFMA", cdna, agprMFMA + " a[4:7] v8 a[4:7] | accread v0 a5", scalarGap, ""},
	{"AGPR written after MFMA", cdna, agprMFMA + " a[4:7] v8 a[4:7] | accwrite a5 v0", scalarGap, ""},
	{"MFMA into AGPRs reads EXEC", "gfx908", "cmpx | " + agprMFMA + " a[4:7] v8 a[4:7]", scalarGap, ""},
	{"MFMA into AGPRs reads VGPR", "gfx908", "mov v8 0 | " + agprMFMA + " a[4:7] v8 a[4:7]", scalarGap, ""},
	{"AGPR write reads EXEC", "gfx908", "cmpx | accwrite a4 v8", scalarGap, ""},
	{"memory reads an AGPR's value", "gfx908", "accread v5 a0 | store v5", scalarGap, ""},
	{"AGPR move hides a wait", "gfx908", "mov v5 0; accread v6 a0 | store v5", scalarGap, ""},
	{"DGEMM hides a wait", "gfx90a", "mov v1 0; " + dgemm + " v[4:5] v[8:9] v[4:5] | store v1", scalarGap, ""},
	{"FMA after DGEMM", cdna2, dgemm + " v[4:5] v[8:9] v[4:5] | fma64", scalarGap, ""},
	{"across a branch", cdna, "first s0 v0 | skip; smov s91 0; load v1 s[0:1] v2", scalarGap, ""},
	{"around a loop", cdna, "loop; load v1 s[0:1] v2 | first s0 v0 |", scalarGap, ""},
	{"denormal mode", "gfx1030", "fmax | denorm", scalarGap, ""},
	{"permlane after cmpx", "gfx1100 gfx1150 gfx1200 gfx1250", "cmpxonly | permlane v4 v5", vectorGap, ""},
	{"permlane64 after cmpx", "gfx1100/64 gfx1200/64", "cmpxonly | permlane64 v4 v5", vectorGap, ""},
	{"WMMA", "gfx1100 gfx1150", "wmma v[8:15] v[0:7] | wmma v[16:23] v[8:15]", vectorGap, ""},
	{"WMMA", "gfx1200", "wmma12 v[8:15] v[0:3] | wmma12 v[16:23] v[8:11]", vectorGap, ""},
	{"trans use", "gfx1100 gfx1103 gfx11-generic", "rcp v5 v0 | mov v6 v5", vectorGap, ""},
	{"trans use after trans", "gfx1100", "rcp v5 v0 | mov v6 v5", "rcp v9 v0", ""},
	{"trans use after LDS", "gfx1100", "rcp v5 v0 | mov v6 v5", "ldsload v9 v0", ""},
	{"partial forwarding", rdna3w64, "mov v0 0; smov64 exec -1; mov v1 0 | add v2 v0 v1", vectorGap, ""},
	{"partial forwarding apart", rdna3w64, "mov v0 0 | smov64 exec -1; mov v1 0; add v2 v0 v1", vectorGap, ""},
	{"SALU writes a mask", rdna3w64, "select v4 vcc; smov64 vcc 0; add v50 $vcc_hi v0", "", "select v4 vcc; smov64 s[2:3] 0"},
	{"VALU writes a mask", rdna3w64, "select v4 vcc; cmp vcc v0 v1; add v50 $vcc_hi v0", "", "select v4 s[0:1]; cmp vcc v0 v1"},
	{"SALU writes what VALU read", "gfx1200 gfx12-generic", "mov v0 s0; smov s1 0; smov s4 s1", "", "mov v0 s0; smov s2 0; smov s4 s2"},
	{"VALU writes what VALU read", "gfx1200", "mov v0 s0; first s0 v1 | mov v2 s0", "sload s[8:9] s[4:5]", ""},
	{"trans result beside the VALU", "gfx1250", "rcp v5 v0 | mov v6 v5", vectorGap, ""},
	{"trans source beside the VALU", "gfx1250", "rcp v5 v0 | mov v0 0", vectorGap, ""},
	{"VALU writes VCC", "gfx1200", "select v4 vcc_lo; cmp vcc_lo v0 v1 | select v4 vcc_lo", "smov s4 vcc_lo", ""},
}

// remedies is what stands before one instruction.
type remedies struct {
	nops, moves int
	waits       uint8
}

func same(got, want remedies) bool { return got == want }

// sameButForForwarding lets wavec wait for partial forwarding of a result that was since overwritten.
func sameButForForwarding(got, want remedies) bool {
	want.waits |= got.waits & (1 << isa.VaVdst)
	return got == want
}

func noFewerNops(got, want remedies) bool { return got.nops >= want.nops }

// split separates the remedies in lines from the rest.
func split(t *testing.T, arch isa.Arch, lines []string) (rest []string, before []remedies) {
	var r remedies
	for _, line := range lines {
		if strings.HasSuffix(line, ":") {
			rest = append(rest, line)
			continue
		}
		switch in := parse(t, arch, line); {
		case in.Op == isa.S_NOP:
			r.nops += int(in.Offset) + 1
		case in.Op == isa.V_NOP || in.Op == isa.V_MOV_B32 && in.Dst[0] == in.Src[0] && in.Mods == isa.Mods{}:
			r.moves++
		case in.Op == isa.S_WAITCNT_DEPCTR:
			for k := range isa.NumDepCounters {
				if isa.Depctr(in.Offset).Get(k) == 0 && k != isa.HoldCnt {
					r.waits |= 1 << k
				}
			}
		default:
			rest, before, r = append(rest, line), append(before, r), remedies{}
		}
	}
	return rest, before
}

func hazardsIn(t *testing.T, tg *target.Target, lines []string) []checker.Complaint {
	f := checker.Function{Target: tg.Target, Wave64: tg.Wave64, Kernel: true}
	tools.Check(t, f.Assemble(lines))
	return f.Hazards()
}

// mendsUnreadMask reports whether llc may have waited for a rewritten mask that
// nothing reads, which it does not look for.
func mendsUnreadMask(tg *target.Target, lines []string) bool {
	code := strings.Join(lines, ";")
	return tg.Wave64 && tg.Has(feature.MaskWriteHazard) && maskWait.MatchString(code) && !strings.HasSuffix(code, maskReader+";s_endpgm")
}

// maskReader ends the rows that rewrite a mask.
const maskReader = "v_add_nc_u32_e32 v50, vcc_hi, v0"

var maskWait = regexp.MustCompile(`sa_sdst|va_sdst|va_vcc`)

// compareHazards has llc and wavec remedy each sequence, and reports for each whether llc found a hazard.
func compareHazards(t *testing.T, id string, sequences [][]string, agree func(got, want remedies) bool) (found []bool) {
	t.Helper()
	tg := listingtest.Target(t, id)
	text := llcText(t, id, mirModule(sequences), "-x=mir", "-start-before=post-RA-hazard-rec", "-amdgpu-enable-delay-alu=0")
	var fixer hazards.Fixer
	for _, theirs := range functionsOf(text) {
		bare, want := split(t, tg.Arch(), theirs)
		f := listingtest.Parse(t, tg, true, bare)
		f.LayOut(len(bare)*4, 0)
		fixer.Run(f)
		ours := listingtest.Text(f)
		if _, got := split(t, tg.Arch(), ours); !slices.EqualFunc(got, want, agree) {
			t.Errorf("%s:\nllc:   %s\nwavec: %s", id, strings.Join(theirs, "; "), strings.Join(ours, "; "))
		}
		for _, lines := range [][]string{theirs, ours} {
			if left := hazardsIn(t, tg, lines); len(left) > 0 {
				t.Errorf("%s: %s\nthe checker finds%v", id, strings.Join(lines, "; "), left[0])
			}
		}
		if len(bare) < len(theirs) && !mendsUnreadMask(tg, theirs) && len(hazardsIn(t, tg, bare)) == 0 {
			t.Errorf("%s: %s\nthe checker does not miss the remedies", id, strings.Join(theirs, "; "))
		}
		found = append(found, slices.ContainsFunc(want, func(r remedies) bool { return r != remedies{} }))
	}
	if len(found) != len(sequences) {
		t.Fatalf("llc gave %d functions for %d", len(found), len(sequences))
	}
	return found
}

func TestHazardRows(t *testing.T) {
	const longestGap = 6
	var ids []string
	sequences, rows := map[string][][]string{}, map[string][]int{}
	for i, row := range hazardRows {
		for id := range strings.FieldsSeq(row.targets) {
			ids = append(ids, id)
			for n := range longestGap + 1 {
				text := strings.ReplaceAll(row.provoke, "|", ";"+strings.Repeat(row.gap+";", n))
				if n == longestGap && row.miss != "" {
					text = row.miss
				}
				sequences[id] = append(sequences[id], listingtest.Lines(text))
			}
			rows[id] = append(rows[id], i)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		found := compareHazards(t, id, sequences[id], same)
		for n, i := range rows[id] {
			if sweep := found[n*(longestGap+1):]; !sweep[0] || sweep[longestGap] {
				t.Errorf("%s on %s: llc should find the hazard at first and not at last, but found %v", hazardRows[i].name, id, sweep[:longestGap+1])
			}
		}
	}
}

// TestMatrixHazards follows each MFMA with each use of its registers.
func TestMatrixHazards(t *testing.T) {
	for id := range strings.FieldsSeq(cdna2) {
		names, ops := mfmaNames(listingtest.Target(t, id))
		line := func(i, dst, factor, sum int) string {
			regs := func(first int, o isa.OperandInfo) string {
				return fmt.Sprintf("v[%d:%d]", first, first+cmp.Or(o.Regs(true), 8)-1) // 8 where the format decides, here FP8
			}
			info := ops[i].Info()
			if ops[i].Is(isa.Tied) { // a sparse product adds to its destination
				if sum < 128 {
					dst = sum
				}
				return strings.Join([]string{names[i], regs(dst, info.Dst[0]), regs(factor, info.Src[0]), regs(factor, info.Src[1]), "v250"}, " ")
			}
			return strings.Join([]string{names[i], regs(dst, info.Dst[0]), regs(factor, info.Src[0]), regs(sum, info.Src[2])}, " ")
		}
		var sequences, mixedChains [][]string
		for i := range ops {
			first := line(i, 32, 0, 128)
			for _, use := range []string{"mov v1 v32", "mov v32 0", "mov v128 0", "mov v0 0", "store v32", "ldsload v32 v1", "ldsload v128 v1"} {
				sequences = append(sequences, []string{first, use})
			}
			sequences = append(sequences, []string{first, line(i, 160, 32, 160)}, []string{first, line(i, 32, 0, 32)})
			for j := range ops {
				if (i+j)%5 == 0 || tools.Full() {
					sequences = append(sequences, []string{first, line(j, 160, 0, 34)})
					mixedChains = append(mixedChains, []string{first, line(j, 160, 0, 32)})
				}
			}
		}
		compareHazards(t, id, mixedChains, noFewerNops) // wavec has a rule that came after LLVM 22
		compareHazards(t, id, sequences, same)
	}
}

// TestRandomHazards looks for hazards that the rows miss, and for remedies that interfere.
func TestRandomHazards(t *testing.T) {
	const common = "smov S S; mov V S; add V V V; rcp V V; first S V; readlane S V S; writelane V S; cmp M V V; select V M; fmas V;" +
		"dpp V V; mixhi V; packed V V; load V P V; store V; store4 v[0:3]; ldsload V V; sload P P; dot V V V; smov64 P 0;"
	ids, count := append(strings.Fields(rdna3w64+" gfx1200/64 gfx90a:xnack-"), everyTarget()...), 150
	if tools.Full() {
		count = 1000
	}
	for _, id := range ids {
		tg, pool := listingtest.Target(t, id), common+"smov exec_lo -1; cmpxonly; permlane V V"
		if tg.Has(feature.ManualWaitStates) {
			pool = common + "smov64 exec -1; cmpx; sdwa V V; smov m0 0; sendmsg"
		}
		if tg.SeparatesAGPRs() {
			pool += "; accread V A; accwrite A V; " + agprMFMA + " T V T; " + agprMFMA + " T a40 T; accwrite a40 V; V_MFMA_F32_16X16X1F32_e64 a[16:31] V a[0:15]"
		}
		choices := map[string][]string{
			"A": {"a0", "a3", "a5", "a17"}, "T": {"a[0:3]", "a[2:5]", "a[16:19]"},
			"S": {"s0", "s1", "s2", "s3"}, "V": {"v0", "v1", "v2", "v3"}, "P": {"s[0:1]", "s[2:3]"}, "M": {"s0", "s2", "vcc_lo"},
		}
		if tg.Wave64 {
			choices["M"] = []string{"s[0:1]", "s[2:3]", "vcc"}
		}
		agree := same
		if strings.Contains(rdna3w64, id) && tg.Wave64 {
			agree = sameButForForwarding
		}
		compareHazards(t, id, randomSequences(pool, choices, count, 6), agree)
	}
}
