package emit_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// forms gives LLVM's machine IR for the short names that the hazard tests use.
// %0, %1 and so on are the operands, and MODE and EXEC the implicit ones.
var forms = map[string]string{
	"smov":         "%0 = S_MOV_B32 %1",
	"smov64":       "%0 = S_MOV_B64 %1",
	"sload":        "%0 = S_LOAD_DWORDX2_IMM %1, 0, 0",
	"setreg":       "S_SETREG_B32 s9, %0, implicit-def $mode, MODE",
	"getreg":       "s9 = S_GETREG_B32 %0, MODE",
	"denorm":       "S_DENORM_MODE 15, implicit-def $mode, MODE",
	"carry":        "%0, %1 = V_ADD_CO_U32_e64 v0, v1, 0, EXEC",
	"high":         "%0 = V_ADD_I16_e64 8, v0, 0, v1, 0, 0, EXEC",
	"tofp8":        "%0 = V_CVT_PK_FP8_F32_e64 8, v0, 0, v1, %0, 0, MODE, EXEC",
	"accread":      "%0 = V_ACCVGPR_READ_B32_e64 %1, EXEC",
	"accwrite":     "%0 = V_ACCVGPR_WRITE_B32_e64 %1, EXEC",
	"bufferstore4": "BUFFER_STORE_DWORDX4_OFFSET %0, s[8:11], 0, 0, 0, 0, EXEC",
	"bufferload":   "%0 = BUFFER_LOAD_DWORD_OFFSET s[8:11], %1, 0, 0, 0, EXEC",
	"swap64":       "GLOBAL_ATOMIC_CMPSWAP_X2 v[80:81], %0, 0, 0, EXEC",
	"permlane64":   "%0 = V_PERMLANE64_B32 %1, EXEC",
	"barrier":      "S_BARRIER",
	"signal":       "S_BARRIER_SIGNAL_IMM -1",
	"sendmsg":      "S_SENDMSG 1, EXEC, implicit $m0",
	"movrel":       "s9 = S_MOVRELS_B32 s8, implicit $m0",
	"mov":          "%0 = V_MOV_B32_e32 %1, EXEC",
	"add":          "%0 = V_ADD_U32_e32 %1, %2, EXEC",
	"rcp":          "%0 = V_RCP_F32_e32 %1, MODE, EXEC",
	"cmp":          "%0 = V_CMP_EQ_U32_e64 %1, %2, EXEC",
	"cmpx":         "s[20:21] = V_CMPX_EQ_U32_e64 v0, v1, implicit-def $exec, EXEC",
	"cmpxonly":     "V_CMPX_EQ_U32_nosdst_e64 v0, v1, implicit-def $exec, EXEC",
	"select":       "%0 = V_CNDMASK_B32_e64 0, v0, 0, v1, %1, EXEC",
	"fmas":         "%0 = V_DIV_FMAS_F32_e64 0, v1, 0, v2, 0, v3, 0, 0, MODE, implicit $vcc, EXEC",
	"fma64":        "v[90:91] = V_FMA_F64_e64 0, v[92:93], 0, v[92:93], 0, v[92:93], 0, 0, MODE, EXEC",
	"shift":        "%0 = V_LSHLREV_B64_e64 %1, %2, EXEC",
	"first":        "%0 = V_READFIRSTLANE_B32 %1, EXEC",
	"readlane":     "%0 = V_READLANE_B32 %1, %2",
	"writelane":    "%0 = V_WRITELANE_B32 0, %1, %0",
	"dpp":          "%0 = V_MOV_B32_dpp %0, %1, 1, 15, 15, 0, EXEC",
	"sdwa":         "%0 = V_MOV_B32_sdwa 0, %1, 0, 5, 0, 6, EXEC",
	"mixhi":        "%0 = V_FMA_MIXHI_F16 8, v1, 0, v2, 0, v3, 0, %0, 0, 0, MODE, EXEC",
	"packed":       "%0 = V_PK_ADD_U16 8, %1, 8, %1, 0, 0, 0, 0, 0, EXEC",
	"dot":          "%0 = V_DOT4_U32_U8 8, %1, 8, %1, 8, %2, 0, 0, 0, EXEC",
	"permlane":     "%0 = V_PERMLANE16_B32_e64 0, %1, 0, s0, 0, s0, %0, 0, EXEC",
	"laneswap":     "%0, %1 = V_PERMLANE32_SWAP_B32_e32 %0, %1, EXEC",
	"wmma":         "early-clobber %0 = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, %1, 8, %1, 8, %0, 0, 0, EXEC",
	"wmma12":       "early-clobber %0 = V_WMMA_F32_16X16X16_F16_w32_twoaddr 8, %1, 8, %1, 8, %0, 0, 0, EXEC",
	"load":         "%0 = GLOBAL_LOAD_DWORD_SADDR %1, %2, 0, 0, EXEC",
	"store":        "GLOBAL_STORE_DWORD v[80:81], %0, 0, 0, EXEC",
	"store4":       "GLOBAL_STORE_DWORDX4 v[80:81], %0, 0, 0, EXEC",
	"fmax":         "GLOBAL_ATOMIC_FMAX v[80:81], v0, 0, 0, EXEC",
	"flatload":     "%0 = FLAT_LOAD_DWORD v[80:81], 0, 0, EXEC, implicit $flat_scr",
	"flatstore":    "FLAT_STORE_DWORD v[80:81], %0, 0, 0, EXEC, implicit $flat_scr",
	"scratchstore": "SCRATCH_STORE_DWORD %0, v80, 0, 0, EXEC, implicit $flat_scr",
	"atomic":       "%0 = GLOBAL_ATOMIC_ADD_RTN v[80:81], %1, 0, 1, EXEC",
	"ldsstore":     "DS_WRITE_B32_gfx9 v80, %0, 0, 0, EXEC",
	"ldsload":      "%0 = DS_READ_B32_gfx9 %1, 0, 0, EXEC",
}

var registerPattern = regexp.MustCompile(`\b(?:([sva])(?:(\d+)|\[(\d+):(\d+)\])|vcc|vcc_lo|exec|exec_lo|m0)(\s|,|$)`)

// mirLine expands a line such as "add v0 v1 v2". A name in capitals is an MFMA.
func mirLine(line string) string {
	words := strings.Fields(line)
	form, ok := forms[words[0]]
	switch {
	case ok:
	case strings.HasPrefix(words[0], "V_SMFMAC"):
		form = "%0 = " + words[0] + " %1, %2, %3, 0, 0, %0, MODE, EXEC"
	case strings.HasPrefix(words[0], "V_MFMA_SCALE"):
		form = "%0 = " + words[0] + " %1, %1, %2, 0, 0, v250, v251, 0, 0, MODE, EXEC"
	case strings.Contains(words[0], "F8F6F4"):
		form = "%0 = " + words[0] + " %1, %1, %2, 0, 0, MODE, EXEC"
	default:
		form = "%0 = " + words[0] + " %1, %1, %2, 0, 0, 0, MODE, EXEC"
	}
	for i, operand := range words[1:] {
		form = strings.ReplaceAll(form, "%"+strconv.Itoa(i), operand)
	}
	form = registerPattern.ReplaceAllStringFunc(strings.ReplaceAll(form, "$", "$_"), func(text string) string {
		m := registerPattern.FindStringSubmatch(text)
		if m[1] == "" {
			return "$" + text
		}
		first, _ := strconv.Atoi(m[2] + m[3])
		last, _ := strconv.Atoi(m[2] + m[4])
		var names []string
		for r := first; r <= last; r++ {
			names = append(names, m[1]+"gpr"+strconv.Itoa(r))
		}
		return "$" + strings.Join(names, "_") + m[5]
	})
	return strings.NewReplacer("$_", "$", ", MODE", ", implicit $mode", "EXEC", "implicit $exec").Replace(form)
}

// mirModule returns a kernel for each sequence. The line "loop" makes what
// follows it a loop, "skip" branches over the next line, and "skipvccz" does so on VCCZ.
func mirModule(sequences [][]string) string {
	var module, bodies strings.Builder
	module.WriteString("--- |\n")
	for i, lines := range sequences {
		fmt.Fprintf(&module, "  define amdgpu_kernel void @k%d() { ret void }\n", i)
		fmt.Fprintf(&bodies, "---\nname: k%d\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n", i)
		block, header, join := 0, 0, -1
		start := func() { block++; fmt.Fprintf(&bodies, "  bb.%d:\n", block) }
		for j, line := range lines {
			switch line {
			case "loop":
				start()
				header = block
			case "skip", "skipvccz":
				branch := map[string]string{"skip": "SCC1 %%bb.%d, implicit $scc", "skipvccz": "VCCZ %%bb.%d, implicit $vcc"}[line]
				fmt.Fprintf(&bodies, "    S_CBRANCH_"+branch+"\n", block+2)
				start()
				join = j + 1
			default:
				fmt.Fprintf(&bodies, "    %s\n", mirLine(line))
			}
			if j == join {
				start()
			}
		}
		if header != 0 {
			fmt.Fprintf(&bodies, "    S_CBRANCH_SCC0 %%bb.%d, implicit $scc\n", header)
			start()
		}
		bodies.WriteString("    S_ENDPGM 0\n...\n")
	}
	return module.String() + "...\n" + bodies.String()
}

// mfmaNames returns LLVM's name for each MFMA of a target, and the operation.
func mfmaNames(tg *target.Target) (names []string, ops []isa.Op) {
	blocks := regexp.MustCompile(`_\d+B_`)
	for op := range isa.NumOps {
		if !op.Is(isa.MatrixOp) || !op.On(tg.Gen) {
			continue
		}
		name := strings.ToUpper(op.String())
		switch {
		case op.Is(isa.Tied):
			names, ops = append(names, name+"_e64"), append(ops, op)
			continue
		case strings.HasSuffix(name, "F8F6F4"):
			name += "_f8_f8"
		case op.On(isa.GFX90A):
			name = strings.ToUpper(op.NameOn(isa.GFX90A))
		case strings.HasSuffix(name, "_XF32"), strings.HasSuffix(name, "_I8") && op.On(isa.GFX942):
			i := strings.LastIndex(name, "_")
			name = name[:i] + name[i+1:]
		}
		names, ops = append(names, blocks.ReplaceAllString(name, "")+"_vgprcd_e64"), append(ops, op)
	}
	return names, ops
}

// randomSequences draws lines from pool, and then each word of them that choices has.
func randomSequences(pool string, choices map[string][]string, count, length int) [][]string {
	random, lines := rand.New(rand.NewPCG(1, 2)), listingtest.Lines(pool)
	sequences := make([][]string, count)
	for i := range sequences {
		for len(sequences[i]) < length {
			words := strings.Fields(lines[random.IntN(len(lines))])
			for j, word := range words {
				if c := choices[word]; c != nil {
					words[j] = c[random.IntN(len(c))]
				}
			}
			if n := len(sequences[i]); len(words) > 1 || n > 0 && n < length-1 && sequences[i][n-1] != "skip" {
				sequences[i] = append(sequences[i], strings.Join(words, " "))
			}
		}
	}
	return sequences
}
