package emit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// compileAssembly makes a kernel of each sequence, as one statement of inline
// assembly, and returns the kernels once the checker has passed them.
func compileAssembly(t *testing.T, id string, sequences [][]string) []*checker.Function {
	t.Helper()
	var ir strings.Builder
	for i, lines := range sequences {
		fmt.Fprintf(&ir, "define amdgpu_kernel void @k%03d() { call void asm sideeffect \"%s\", \"\"() ret void }\n", i, strings.Join(lines, `\0A`))
	}
	object, err := compiler.O2.Compile([]byte(ir.String()), strings.Replace(id, "/64", tools.Wave64, 1))
	tools.Check(t, err)
	functions, err := checker.Functions(object)
	tools.Check(t, err)
	slices.SortFunc(functions, func(a, b *checker.Function) int { return strings.Compare(a.Name, b.Name) })
	return functions
}

// TestHazardsInAssembly provokes each row from inline assembly.
func TestHazardsInAssembly(t *testing.T) {
	for _, id := range append(strings.Fields(rdna3w64), targets...) {
		var sequences [][]string
		for _, row := range hazardRows {
			if slices.Contains(strings.Fields(row.targets), id) {
				sequences = append(sequences, listingtest.Lines(strings.ReplaceAll(row.provoke, "|", ";")))
			}
		}
		bare := functionsOf(llcText(t, id, mirModule(sequences), "-x=mir", "-start-after=post-RA-hazard-rec", "-amdgpu-enable-delay-alu=0"))
		for i := range bare {
			bare[i], _ = split(t, listingtest.Target(t, id).Arch(), bare[i])
			if len(hazardsIn(t, listingtest.Target(t, id), bare[i])) == 0 {
				t.Errorf("%s: %q provokes nothing", id, bare[i])
			}
		}
		compileAssembly(t, id, bare)
	}
}

func count(f *checker.Function, matches func(*isa.Inst) bool) (n int) {
	for i := range f.Len() {
		if matches(f.At(i)) {
			n++
		}
	}
	return n
}

// TestStaleVCCZ compares with llc's pass for waits, which is where it remedies this hazard.
func TestStaleVCCZ(t *testing.T) {
	rows := []struct {
		code  string
		stale bool
	}{
		{"smov vcc_lo 0", true}, {"smov $vcc_hi 0", true}, {"first vcc_lo v0; smov s4 0", true}, {"smov64 vcc 0; smov vcc_lo 1", true},
		{"smov64 vcc 0", false}, {"smov vcc_lo 0; smov64 vcc 0", false}, {"smov vcc_lo 0; cmp vcc v0 v1", false},
	}
	var sequences [][]string
	for _, row := range rows {
		sequences = append(sequences, listingtest.Lines(row.code+"; skipvccz; mov v0 0"))
	}
	const remedy = "s_mov_b64 vcc, vcc"
	for _, id := range strings.Fields(cdna + " gfx1030/64 gfx1200/64") {
		tg := listingtest.Target(t, id)
		theirs := functionsOf(llcText(t, id, mirModule(sequences), "-x=mir", "-start-before=si-insert-waitcnts"))
		bare := make([][]string, len(theirs))
		for i := range theirs {
			bare[i] = slices.DeleteFunc(slices.Clone(theirs[i]), func(line string) bool { return line == remedy })
		}
		for i, ours := range compileAssembly(t, id, bare) {
			want, byLLC := rows[i].stale && tg.Has(feature.ManualWaitStates), len(bare[i]) < len(theirs[i])
			byWavec := count(ours, func(in *isa.Inst) bool { return in.Text(tg.Arch()) == remedy }) > 0
			if seen := len(hazardsIn(t, tg, bare[i])) > 0; byLLC != want || byWavec != want || seen != want {
				t.Errorf("%s: %s: llc %v, wavec %v, the checker %v; want %v", id, rows[i].code, byLLC, byWavec, seen, want)
			}
		}
	}
}

// TestZeroFlagAsData has a hazard of AMD's manuals. LLVM never makes such code, and does not know it.
func TestZeroFlagAsData(t *testing.T) {
	for code, want := range map[string]int32{
		"v_cmp_eq_u32 vcc, v0, v1; v_mov_b32 v2, src_vccz":             5,
		"v_cmpx_eq_u32 s[0:1], v0, v1; v_nop; v_mov_b32 v2, src_execz": 4,
		"v_cmp_eq_u32 s[0:1], v0, v1; v_mov_b32 v2, src_vccz":          0,
	} {
		for id := range strings.FieldsSeq(cdna) {
			checkWaitStates(t, id, code, want)
		}
	}
}

// TestPackingBytes has another, which LLVM knows only if the high half comes first.
func TestPackingBytes(t *testing.T) {
	const low = "v_cvt_pk_fp8_f32 v4, v0, v1; "
	for code, want := range map[string]int32{
		low + "v_cvt_pk_bf8_f32 v4, v2, v3 op_sel:[0,0,1]":        1,
		low + "v_nop; v_cvt_pk_fp8_f32 v4, v2, v3 op_sel:[0,0,1]": 0,
		low + "v_cvt_pk_fp8_f32 v5, v2, v3 op_sel:[0,0,1]":        0,
	} {
		for id := range strings.FieldsSeq(cdna3) {
			checkWaitStates(t, id, code, want)
		}
	}
}

func checkWaitStates(t *testing.T, id, code string, want int32) {
	t.Helper()
	f, got := compileAssembly(t, id, [][]string{listingtest.Lines(code)})[0], int32(0)
	for i := range f.Len() {
		if f.At(i).Op == isa.S_NOP {
			got += f.At(i).Offset + 1
		}
	}
	if got != want {
		t.Errorf("%s: %s gets %d wait states, want %d", id, code, got, want)
	}
}
