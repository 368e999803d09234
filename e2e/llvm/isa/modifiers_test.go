package isa_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

// The modifiers that may follow an instruction, in any generation's syntax.
var (
	vectorSuffixes = []string{
		"clamp", "mul:2", "op_sel:[1]", "op_sel:[1,0]", "op_sel:[0,1]", "op_sel:[1,0,0]", "op_sel:[0,1,0]", "op_sel:[0,0,1]", "op_sel:[1,0,0,0]",
		"op_sel:[0,0,1,0]", "op_sel:[0,0,0,1]", "op_sel_hi:[0,1]", "op_sel_hi:[1,0,1]", "neg_lo:[1,0]", "neg_lo:[1,0,0]", "neg_hi:[0,1]", "neg_hi:[0,0,1]",
		"byte_sel:2", "index_key:1", "cbsz:1", "blgp:1", "neg:[1,0,0]", "quad_perm:[1,0,3,2]", "row_newbcast:1", "row_share:1 fi:1", "dpp8:[1,0,3,2,5,4,7,6]",
		"src0_sel:WORD_1", "src1_sel:BYTE_1", "dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE",
	}
	memorySuffixes = []string{"offset:8", "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "scope:SCOPE_SYS", "tfe", "lwe", "lds", "gds", "d16", "r128"}
)

// leftOut matches the forms that llvm-mc accepts and Decode does not, so that the
// emulator calls them illegal. No compiler emits them for a compute kernel.
var leftOut = regexp.MustCompile(strings.Join([]string{
	` (gds|r128)$`, // the global data share; 128-bit image resources
	` scc$`,        // gfx90a's cache bit, which LLVM's memory model does not use
	`^v_(pk|dot\d|wmma|swmmac)_\w*[iub]\d+ .* neg(_..)?:`,                // negating packed integers
	`^v_(dot2_f32|wmma|swmmac|cvt_scalef32_sr).* op_sel`,                 // selecting halves of sources that are used whole
	`^v_align\w+ .* clamp$`, `^v_nop `, `^v_cmpx?_class_f16\w* .*, [-|]`, // modifiers that have nothing to act on
	`^v_cvt_f64_\w+_dpp .* quad_perm`, // gfx908's manual has no DPP for doubles
	`^v_fma_mix(lo|hi)_b?f16_e64_dpp`,
}, "|"))

// selectsNothing reports whether op_sel asks for the high half of an operand
// that is not of 16 bits, or is not a register.
func selectsNothing(op isa.Op, text string) bool {
	_, list, ok := strings.Cut(text, " op_sel:[")
	info, i := op.Info(), strings.Index(list, "1")/2
	if !ok || i >= int(info.NumSrc) {
		return ok && info.Dst[0].Type.Bits() != 16
	}
	operands := strings.Split(text[strings.IndexByte(text, ' ')+1:], ", ")
	source := operands[len(operands)-int(info.NumSrc)+i]
	return info.Src[i].Type.Bits() != 16 && op.Format() != isa.VOP3P || !strings.HasPrefix(source, "v")
}

// plainForm returns the text of an operation with registers for operands and no modifiers.
func plainForm(a isa.Arch, op isa.Op) (text string) {
	best := -1
	for _, in := range isatest.Legal(a, op, 32) {
		in.Mods = isa.Mods{OffEn: in.OffEn, IdxEn: in.IdxEn, Image: in.Image}
		if op.Format() == isa.VOP3P && !op.Is(isa.MatrixOp) {
			in.OpSelHi = 1<<op.Info().NumSrc - 1
		}
		vgprs := 0
		for _, o := range in.Src {
			if o.Kind == isa.Register && o.Reg.IsVGPR() {
				vgprs++
			}
		}
		if _, err := isa.Size(a, &in); err == nil && vgprs > best {
			text, best = in.Text(a), vgprs
		}
	}
	return encodingSuffix.ReplaceAllString(text, "")
}

var (
	encodingSuffix = regexp.MustCompile(`_e(32|64)\b`)
	firstSource    = regexp.MustCompile(`^(\S+ [^,]+, )(v[^, ]+)`)
)

// Whatever modifier llvm-mc lets an operation have, Decode reads. The emulator's
// TestEveryOperationRuns goes on from there: what decodes, runs.
func TestEveryModifierDecodes(t *testing.T) {
	for _, a := range isatest.Archs() {
		if a.Wave64 && a.Gen.Has(feature.Wave32) {
			continue
		}
		var lines []string
		var ops []isa.Op
		for _, op := range isatest.Ops(a) {
			plain, suffixes := "", memorySuffixes
			if format := op.Format(); format >= isa.SMEM && op != isa.V_DUAL {
				plain = plainForm(a, op)
			}
			if plain == "" {
				continue
			}
			if op.Format().IsVALU() {
				suffixes = vectorSuffixes
				lines = append(lines, firstSource.ReplaceAllString(plain, "$1-$2"), firstSource.ReplaceAllString(plain, "$1|$2|"), firstSource.ReplaceAllString(plain, "${1}s4"))
			}
			for _, suffix := range suffixes {
				lines = append(lines, plain+" "+suffix)
			}
			ops = append(ops, slices.Repeat([]isa.Op{op}, len(lines)-len(ops))...)
		}
		accepted := 0
		for i, v := range llvmMC(t, a, lines) {
			if v.code == nil {
				continue
			}
			accepted++
			if _, err := isa.Decode(a, v.code, new(isa.Inst)); err != nil && !leftOut.MatchString(v.text) && !selectsNothing(ops[i], v.text) {
				t.Errorf("%s: %v: %s: %v", isatest.Name(a), ops[i], v.text, err)
			}
		}
		if accepted < 2000 {
			t.Errorf("%s: llvm-mc takes only %d of %d lines", isatest.Name(a), accepted, len(lines))
		}
	}
}
