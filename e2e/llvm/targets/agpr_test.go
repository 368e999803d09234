package targets_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

var cdna = []string{"gfx90a", "gfx942"}

func assembly(t *testing.T, ir, target string) string {
	t.Helper()
	mode := compiler.O2
	mode.Options.Emit = toolchain.EmitAssembly
	text, err := mode.Compile([]byte(ir), target)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A tiling is a loop that updates 24 accumulators of 16 words. In its parts, N
// is the number of one, and MFMA(x) a product that is added to x.
type tiling struct{ name, start, update, result string }

func (c tiling) ir() string {
	each := func(text string) (all string) {
		text = regexp.MustCompile(`MFMA\((.*?)\)`).ReplaceAllString(text,
			"call <16 x i32> @llvm.amdgcn.mfma.i32.16x16x4i8(i32 %aN, i32 %b, <16 x i32> $1, i32 0, i32 0, i32 0)")
		for n := range 24 {
			all += strings.ReplaceAll(text, "N", fmt.Sprint(n)) + "\n"
		}
		return all
	}
	return kernel(groupsOf(64), `entry:
		%id = call i32 @llvm.amdgcn.workitem.id.x()
		%row = getelementptr [512 x i32], ptr addrspace(1) %data, i32 %id
		%last = getelementptr i8, ptr addrspace(1) %data, i32 262001
		%byte = load i8, ptr addrspace(1) %last
		%count = zext i8 %byte to i32
		%none = icmp eq i32 %count, 99
		`+each("%pN = getelementptr <16 x i32>, ptr addrspace(1) %row, i32 N\n%inN = load <16 x i32>, ptr addrspace(1) %pN")+`
		br i1 %none, label %exit, label %loop
	loop:
		%i = phi i32 [0, %entry], [%next, %loop]
		`+each("%oldN = phi <16 x i32> ["+c.start+", %entry], [%newN, %loop]")+`
		%at = getelementptr i32, ptr addrspace(1) %row, i32 %i
		%b = load i32, ptr addrspace(1) %at
		`+each("%aN = add i32 %b, N\n"+c.update)+`
		%next = add i32 %i, 1
		%more = icmp ule i32 %i, %count
		br i1 %more, label %loop, label %exit
	exit:
		`+each("%outN = phi <16 x i32> ["+c.start+", %entry], ["+c.result+", %loop]")+
		each("store <16 x i32> %outN, ptr addrspace(1) %pN"))
}

var plainTiling = tiling{"from zero", "zeroinitializer", "%newN = MFMA(%oldN)", "%newN"}

func TestAccumulators(t *testing.T) {
	const reversed = "<16 x i32> <i32 15, i32 14, i32 13, i32 12, i32 11, i32 10, i32 9, i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>"
	tools.Each(t, tools.Sample(cdna, 2), func(t *testing.T, target string) {
		for _, c := range []tiling{
			plainTiling,
			{"from memory", "%inN", "%newN = MFMA(%oldN)", "%newN"},
			{"twice", "splat (i32 1000)", "%midN = MFMA(%oldN)\n%newN = MFMA(%midN)", "%newN"},
			{"rescaled", "%inN", "%midN = add <16 x i32> %oldN, %oldN\n%newN = MFMA(%midN)", "%newN"},
			{"the old value is needed", "%inN", "%newN = MFMA(%oldN)", "%oldN"},
			{"forked", "%inN", "%sideN = MFMA(%oldN)\n%newN = MFMA(%oldN)", "%sideN"},
			{"permuted", "%inN", "%midN = shufflevector <16 x i32> %oldN, <16 x i32> poison, " + reversed + "\n%newN = MFMA(%midN)", "%newN"},
		} {
			t.Run(c.name, func(t *testing.T) {
				ir := c.ir()
				program := build(t, compiler.O2, ir, target)
				if err := device.SameBytes(run(t, program), run(t, build(t, compiler.O0, ir, target))); err != nil {
					t.Error(err)
				}
				if tools.Full() {
					sameAsLLVM(t, program, ir, target)
				}
			})
		}
	})
}

func TestAccumulatorsStayInAGPRs(t *testing.T) {
	text := assembly(t, plainTiling.ir(), "gfx942")
	loop := text[strings.Index(text, "v_mfma"):strings.LastIndex(text, "v_mfma")]
	inAGPRs := regexp.MustCompile(`v_mfma\w+ a\[`).FindAllString(text, -1)
	if len(inAGPRs) != 16 || strings.Contains(loop, "v_accvgpr") || strings.Contains(text, "scratch_") {
		t.Errorf("want 16 accumulators in AGPRs, no copy in the loop and no spill:\n%s", text)
	}
}

func TestAssemblyInAGPRs(t *testing.T) {
	ir := kernel(groupsOf(64), `
		%id = call i32 @llvm.amdgcn.workitem.id.x()
		%p = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
		%c = load <4 x i32>, ptr addrspace(1) %p
		%x = call i32 asm "v_accvgpr_mov_b32 $0, $1", "=a,a,~{a0}"(i32 %id)
		%y = call i32 asm "v_accvgpr_read_b32 $0, a5", "=v,{a5}"(i32 %x)
		%z = call i32 asm "v_accvgpr_write_b32 a9, $1", "={a9},v"(i32 %y)
		%d = call <4 x i32> asm "s_nop 4\0Av_mfma_i32_4x4x4i8 $0, $1, $2, $0\0As_nop 7", "=a,a,v,0"(i32 %z, i32 %id, <4 x i32> %c)
		store <4 x i32> %d, ptr addrspace(1) %p`)
	tools.Each(t, cdna, func(t *testing.T, target string) {
		for _, mode := range compiler.Modes {
			sameAsLLVM(t, build(t, mode, ir, target), ir, target)
		}
	})
}
