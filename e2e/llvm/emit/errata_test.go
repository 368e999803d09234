package emit_test

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/hazards"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

const (
	xdl16   = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[4:5], v[0:3]; "
	inAGPRs = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[4:5], a[0:3]; "
	wmma32  = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[8:15], 0; "
	first   = "v_readfirstlane_b32 s0, v0; "
	cmpx    = "v_cmpx_eq_u32 vcc, v0, v1; "
	dpp     = "v_mov_b32_dpp v4, v5 row_shr:1; "
)

// provocations has code that runs into each hazard, under the name of its row.
// LLVM 22 does not know them all, so here the checker is the only judge.
var provocations = []struct{ name, targets, code string }{
	{"VALUWriteSGPRVMEMRead", cdna, first + "global_load_dword v1, v2, s[0:1]"},
	{"VALUWriteSGPRLaneSelect", cdna, first + "v_readlane_b32 s1, v1, s0"},
	{"VALUWriteVCCDivFmas", cdna, "v_cmp_eq_u32 vcc, v0, v1; v_div_fmas_f32 v0, v1, v2, v3"},
	{"VALUWriteMaskZeroFlagRead", cdna, "v_cmp_eq_u32 vcc, v0, v1; v_mov_b32 v0, src_vccz"},
	{"VALUWriteSGPRVALURead", cdna3, first + "v_mov_b32 v1, s0"},
	{"VALUWriteExecDPP", cdna, cmpx + dpp},
	{"VALUWriteExecMFMA", cdna2, cmpx + xdl16},
	{"VALUWriteExecLaneAccess", cdna3, cmpx + first},
	{"WriteVGPRDPPRead", cdna, "v_mov_b32 v5, 0; " + dpp},
	{"VALUWriteVGPRReadlane", cdna3, "v_mov_b32 v0, 0; " + first},
	{"VALUWriteVGPRPermlane", "gfx950", "v_mov_b32 v0, 0; v_permlane16_swap_b32 v0, v1"},
	{"TransForwarding", cdna3, "v_rcp_f32 v0, v0; v_mov_b32 v1, v0"},
	{"DstSelForwarding", cdna3, "v_fma_mixlo_f16 v0, v1, v2, v3; v_mov_b32 v1, v0"},
	{"ByteConversionForwarding", cdna3, "v_cvt_pk_fp8_f32 v4, v0, v1; v_cvt_pk_fp8_f32 v4, v2, v3"},
	{"DotResult", cdna2, "v_dot2_f32_f16 v0, v1, v2, v3; v_mov_b32 v1, v0"},
	{"WideStoreData", cdna, "global_store_dwordx4 v0, v[4:7], s[0:1]; v_mov_b32 v4, 0"},
	{"WideStoreData", cdna3, "buffer_store_dwordx4 v[4:7], off, s[0:3], s4; v_mov_b32 v4, 0"},
	{"SetregAccess", cdna, "s_setreg_b32 hwreg(1), s0; s_getreg_b32 s1, hwreg(1)"},
	{"SALUWriteM0Read", cdna, "s_mov_b32 m0, 0; s_movrels_b32 s0, s1"},
	{"StaleVCCZ", cdna, "s_mov_b32 vcc_lo, 0; s_cbranch_vccz a; s_mov_b32 s0, 0; a:"},
	{"FPAtomicToDenormMode", "gfx1030", "global_atomic_fmax v0, v1, s[0:1]; s_denorm_mode 0"},
	{"WaveStateRead", "gfx1200", "s_setprio 1; s_getreg_b32 s0, hwreg(4)"},
	{"VALUWriteVGPRMFMARead", cdna2, "v_mov_b32 v4, 0; " + xdl16},
	{"MFMAAfterMFMA", cdna2, xdl16 + "v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[4:5], 0"},
	{"MFMAAfterMFMA", cdna3, xdl16 + "v_mfma_i32_16x16x32_i8 v[0:3], v[4:5], v[4:5], v[0:3]"},
	{"AccessAfterMFMA", cdna2, xdl16 + "v_mov_b32 v8, v0"},
	{"AccessAfterMFMA", "gfx950 gfx9-4-generic", xdl16 + "s_nop 6; v_mov_b32 v8, v0"},
	{"AccessAfterMFMA", "gfx950 gfx9-4-generic", "v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[8:9], 0; s_nop 15; s_nop 1; v_mov_b32 v8, v0"},
	{"VALUWriteExecMFMA", "gfx908", cmpx + inAGPRs},
	{"VALUWriteExecAGPRWrite", "gfx908", cmpx + "v_accvgpr_write_b32 a0, 0"},
	{"VALUWriteVGPRMatrixCoreRead", "gfx908", "v_mov_b32 v4, 0; " + inAGPRs},
	{"AGPRAfterMFMA", "gfx908", inAGPRs + "s_nop 8; v_accvgpr_read_b32 v0, a0"},
	{"AGPRAfterMFMA", "gfx908", inAGPRs + "v_mfma_f32_4x4x4f16 a[0:3], v[4:5], v[4:5], a[0:3]"},
	{"AGPRAfterWrite", "gfx908", "v_accvgpr_write_b32 a0, 0; " + inAGPRs},
	{"AGPRReadMemoryRead", "gfx908", "v_accvgpr_read_b32 v0, a0; ds_write_b32 v1, v0"},
	{"AGPRMoveHidesVALUWrite", "gfx908", "v_mov_b32 v0, 0; v_accvgpr_read_b32 v2, a0; ds_write_b32 v1, v0"},
	{"DGEMMHidesVALUWrite", "gfx90a", "v_mov_b32 v1, 0; v_mfma_f64_4x4x4f64 v[4:5], v[8:9], v[8:9], 0; global_store_dword v0, v1, s[0:1]"},
	{"SoftClause", cdna, "s_load_dword s4, s[0:1], 0; s_load_dword s0, s[2:3], 0"},
	{"Shift64HighReg", cdna2 + " gfx9-4-generic", "v_lshlrev_b64 v[0:1], v7, v[2:3]"},
	{"Shift64HighReg", cdna2, "v_ashrrev_i64 v[0:1], v7, v[0:1]"},
	{"Shift64HighReg", cdna2, "v_lshrrev_b64 v[6:7], v7, v[6:7]"},
	{"CvtFP8VOP1", "gfx942", "v_cvt_f32_fp8 v0, v1"},
	{"CvtFP8VOP1", "gfx942", "v_cvt_f32_bf8 v0, 0x1234"},
	{"VcmpxPermlane", "gfx1100 gfx1200", "v_cmpx_eq_u32 v0, v1; v_permlane16_b32 v0, v1, 0, 0"},
	{"WMMAReadsResult", "gfx1200", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[8:11], 0; v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[0:3], 0"},
	{"VALUTransUse", "gfx1100 gfx11-generic", "v_rcp_f32 v0, v0; v_mov_b32 v1, v0"},
	{"VALUPartialForwarding", rdna3w64, "v_mov_b32 v0, 0; s_mov_b64 exec, -1; v_mov_b32 v1, 0; v_add_f32 v2, v0, v1"},
	{"VOPDInterlock", "gfx1100 gfx1150 gfx11-generic", "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v6"},
	{"VOPDInterlock", "gfx1100 gfx1150", "v_dual_mul_f32 v0, s0, v5 :: v_dual_add_f32 v1, v2, v7"},
	{"VOPDReadsDPP", "gfx1100 gfx1150", dpp + "s_nop 15; v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v7"},
	{"VALUMaskWrite", rdna3w64, "v_cndmask_b32 v0, v0, v1, vcc; s_mov_b64 vcc, 0; v_mov_b32 v1, vcc_hi"},
	{"TransCoexecution", cdna5, "v_rcp_f32 v0, v1; v_mov_b32 v2, v0"},
	{"TransCoexecution", cdna5, "v_rcp_f32 v0, v1; v_mov_b32 v1, 0"},
	{"TransHalfOverwrite", cdna5, "v_rcp_f16 v0, v1; v_nop; v_mov_b32 v0, 0"},
	{"WMMACoexecution", cdna5, wmma32 + "v_mov_b32 v30, v0"},
	{"WMMACoexecution", cdna5, wmma32 + "v_nop; v_dual_mov_b32 v8, 0 :: v_dual_mov_b32 v31, 0"},
	{"WMMACoexecution", cdna5, wmma32 + "v_nop; v_nop; v_nop; v_nop; v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], 0"},
	{"WMMACoexecution", "gfx1251", wmma32 + "v_nop; v_nop; v_nop; v_nop; v_mov_b32 v30, v0"},
	{"SetRegMode", cdna5, "s_setreg_b32 hwreg(1, 0, 2), s0"},
	{"GetRegIdle", cdna5, "s_getreg_b32 s0, hwreg(2)"},
	{"ScratchBaseForwarding", cdna5, "s_mov_b32 s102, 0; v_mov_b32 v0, src_flat_scratch_base_lo"},
	{"PermPk16", cdna5, "v_perm_pk16_b4_u4 v[0:1], v2, v3, v[4:5]; v_mov_b32 v6, 0"},
	{"AsyncBarrierArrive", cdna5, "ds_atomic_async_barrier_arrive_b64 v0"},
	{"TensorDrain", cdna5, "tensor_load_to_lds s[0:3], s[4:11]"},
	{"BFloatInlineConstant", cdna5, "v_pk_add_bf16 v0, v1, 1.0"},
	{"VOPDLastVGPR", cdna5, "v_dual_add_f64 v[0:1], v[4:5], v[8:9] :: v_dual_mov_b32 v2, v15"},
	{"UnclausedFirstAccess", cdna5, "global_load_b32 v1, v0, s[0:1]"},
	{"VALUReadSGPR", "gfx1200", "v_mov_b32 v0, s0; s_mov_b32 s0, 0; s_mov_b32 s1, s0"},
}

func strictly(t *testing.T, tg *target.Target, kernel bool, lines []string) []checker.Complaint {
	f := checker.Function{Target: tg.Target, Wave64: tg.Wave64, Kernel: kernel}
	tools.Check(t, f.Assemble(lines))
	return f.Strictly()
}

func names(found []checker.Complaint, rule string) bool {
	return slices.ContainsFunc(found, func(c checker.Complaint) bool { return strings.HasPrefix(c.Rule, rule) })
}

// TestEveryHazardHasARule wants the checker to find each hazard by its name, and wavec to remedy it.
func TestEveryHazardHasARule(t *testing.T) {
	// No encoding has the hazard ScaleBank. Its remedy is among the golden files of package emit.
	untried := slices.DeleteFunc(hazards.Names(), func(name string) bool { return name == "ScaleBank" })
	for _, p := range provocations {
		untried = slices.DeleteFunc(untried, func(name string) bool { return name == p.name })
		for id := range strings.FieldsSeq(p.targets) {
			lines := listingtest.Lines(p.code + "; s_nop 0")
			if found := strictly(t, listingtest.Target(t, id), true, lines); !names(found, p.name+":") {
				t.Errorf("%s: the checker does not find %s in %s, but %v", id, p.name, p.code, found)
			}
			if p.name != "BFloatInlineConstant" { // inline assembly means what its author encoded; isel's tests have this remedy
				compileAssembly(t, id, [][]string{lines})
			}
		}
	}
	if len(untried) > 0 {
		t.Errorf("nothing provokes %v", untried)
	}
}

// TestHazardsAcrossCalls leaves a function just after the first instruction of a hazard.
func TestHazardsAcrossCalls(t *testing.T) {
	const entry = "s_waitcnt 0; "
	for _, c := range [][2]string{
		{cdna, first}, {cdna, cmpx}, {cdna2, xdl16}, {"gfx908", inAGPRs}, {cdna2, "v_dot2_f32_f16 v0, v1, v2, v3; "},
		{"gfx1100", "v_rcp_f32 v0, v0; "}, {"gfx1150", dpp}, {rdna3w64, "v_mov_b32 v0, 0; "},
		{"gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], 0; "},
		{"gfx1100", "v_permlane16_b32 v0, v1, 0, 0; "},
		{"gfx1100", "v_nop; s_swappc_b64 s[30:31], s[4:5]; v_permlane16_b32 v0, v1, 0, 0; "},
	} {
		for id := range strings.FieldsSeq(c[0]) {
			for _, jump := range []string{"s_setpc_b64 s[30:31]", "s_swappc_b64 s[30:31], s[4:5]; s_endpgm"} {
				tg, lines := listingtest.Target(t, id), listingtest.Lines(entry+c[1]+jump)
				if len(strictly(t, tg, false, lines)) == 0 {
					t.Errorf("%s: the checker passes %q", id, lines)
				}
				if remedied := insertRemedies(t, tg, false, lines); len(strictly(t, tg, false, remedied)) > 0 {
					t.Errorf("%s: %q: %v", id, remedied, strictly(t, tg, false, remedied))
				}
			}
		}
	}
}

func insertRemedies(t *testing.T, tg *target.Target, kernel bool, lines []string) []string {
	f := listingtest.Parse(t, tg, kernel, lines)
	hazards.AvoidErrata(f)
	f.LayOut(len(lines)*4, 0)
	new(hazards.Fixer).Run(f)
	return listingtest.Text(f)
}

// TestGenericRemedies wants what is remedied for a generic processor to need nothing more on any member.
func TestGenericRemedies(t *testing.T) {
	for i := range hsaco.Processors {
		if !hsaco.Processors[i].Generic {
			continue
		}
		generic := listingtest.Target(t, hsaco.Processors[i].Name)
		for _, p := range provocations {
			lines := listingtest.Lines(p.code + "; s_endpgm")
			if slices.ContainsFunc(lines, func(line string) bool { return !assembles(generic, line) }) {
				continue
			}
			remedied := insertRemedies(t, generic, true, lines)
			for _, member := range generic.Members() {
				if again := insertRemedies(t, listingtest.Target(t, member.Name), true, remedied); len(again) > len(remedied)+strings.Count(p.name, "VOPDInterlock") {
					t.Errorf("%s has %q, but %s needs %q", generic.Name, remedied, member.Name, again)
				}
			}
			if found := strictly(t, generic, true, remedied); len(found) > 0 {
				t.Errorf("%s: %q: %v", generic.Name, remedied, found)
			}
		}
	}
}

func assembles(tg *target.Target, line string) bool {
	in, _, err := isa.ParseSymbolic(tg.Arch(), line)
	if err == nil {
		_, err = isa.Size(tg.Arch(), &in)
	}
	return strings.HasSuffix(line, ":") || err == nil && tg.Supports(in.Op)
}

// TestErrataInKernels compiles kernels that once ran into an erratum. The checker
// passes all that is compiled, so it only remains to see that they still come close.
func TestErrataInKernels(t *testing.T) {
	for _, c := range []struct{ file, targets, want string }{
		{"dual_issue_parity", "gfx1100 gfx1150 gfx11-generic", `v_dual_(mul|sub)_f32`},
		{"shift_by_the_last_vgpr", cdna + " gfx9-4-generic", `v_lshlrev_b64`},
		{"generic_mfma_waits", "gfx950 gfx9-4-generic", `(?s)16x16x16_f16[^\n]*\ns_nop 7\n.*16x16x4_f64[^\n]*\ns_nop 15\ns_nop 2\n`},
	} {
		source, err := os.ReadFile("testdata/" + c.file + ".ll")
		tools.Check(t, err)
		for id := range strings.FieldsSeq(c.targets) {
			object, err := compiler.O2.Compile(source, id)
			tools.Check(t, err)
			functions, err := checker.Functions(object)
			tools.Check(t, err)
			slices.SortFunc(functions, func(a, b *checker.Function) int { return cmp.Compare(a.Address(0), b.Address(0)) })
			var text strings.Builder
			for _, f := range functions {
				for i := range f.Len() {
					text.WriteString(f.At(i).Text(listingtest.Target(t, id).Arch()) + "\n")
				}
			}
			if !regexp.MustCompile(c.want).MatchString(text.String()) {
				t.Errorf("%s on %s lacks %s:\n%s", c.file, id, c.want, &text)
			}
		}
	}
}

// TestSplitBarrier has one wave wait, between its signal and its wait, for what another does after the barrier.
func TestSplitBarrier(t *testing.T) {
	source, err := os.ReadFile("testdata/split_barrier.ll")
	tools.Check(t, err)
	for _, mode := range compiler.Modes {
		object, err := mode.Compile(source, "gfx1200")
		tools.Check(t, err)
		module, flag := must[*emulator.Module](t)(emulator.Load(object)), make([]byte, 4)
		launch := emulator.Launch{Kernel: "k", Grid: [3]uint32{64}, Block: [3]uint32{64}, Args: []emulator.Arg{emulator.Pointer(module.NewBuffer(flag))}}
		if must[emulator.Stats](t)(module.Run(t.Context(), launch)); flag[0] != 1 {
			t.Errorf("%s: the flag is %d, want 1", mode.Name, flag[0])
		}
	}
}
