package spirv_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const quotientAndRoot = `target triple = "spirv64"
declare i64 @_Z13get_global_idj(i32)
define spir_kernel void @k(ptr addrspace(1) %pairs) {
  %i = call i64 @_Z13get_global_idj(i32 0)
  %p = getelementptr [2 x float], ptr addrspace(1) %pairs, i64 %i
  %q = getelementptr float, ptr addrspace(1) %p, i32 1
  %x = load float, ptr addrspace(1) %p
  %y = load float, ptr addrspace(1) %q
  %quotient = fdiv float %x, %y
  %root = call float @llvm.sqrt.f32(float %y)
  store float %quotient, ptr addrspace(1) %p
  store float %root, ptr addrspace(1) %q
  ret void
}`

// sloppy makes each division and root in a module's text as wrong as OpenCL allows.
func sloppy(text []byte, factor string) []byte {
	text = regexp.MustCompile(`(?m)(%\d+) = OpTypeFloat 32$`).ReplaceAll(text, []byte("$0\n%factor = OpConstant $1 "+factor))
	return regexp.MustCompile(`(?m)%(\d+) = (OpFDiv (%\d+) .*|OpExtInst (%\d+) %\d+ sqrt .*)$`).
		ReplaceAll(text, []byte("%exact$1 = $2\n%$1 = OpFMul $3$4 %exact$1 %factor"))
}

func hardPairs() (pairs []float32) {
	edges := []uint32{0, 1, 2, 3, 0x7fffff, 0x800000, 0x3f7fffff, 0x3f800000, 0x3f800001, 0x3fffffff, 0x40000000, 0x7f7fffff, 0x7f800000, 0x7fc00000, 1 << 31, 0xbf800000}
	for _, x := range edges {
		for _, y := range edges {
			pairs = append(pairs, math.Float32frombits(x), math.Float32frombits(y))
		}
	}
	for r := rand.New(rand.NewPCG(3, 4)); len(pairs) < 1<<19; {
		y := math.Float32frombits(r.Uint32())
		halfway := math.Ldexp(float64(r.Uint32()>>(7+r.IntN(2)*r.IntN(24))|1), -150+r.IntN(2)*r.IntN(250))
		pairs = append(pairs, math.Float32frombits(r.Uint32()), y, float32(halfway*float64(y)), y, 1, float32(halfway*halfway), y, 3)
	}
	return pairs
}

func TestDivisionAndRootAreCorrectlyRoundedOnAnyDriver(t *testing.T) {
	tools.Need(t, assembler)
	text, err := compile([]byte(quotientAndRoot), toolchain.Options{Emit: toolchain.EmitAssembly})
	tools.Check(t, err)
	pairs := hardPairs()
	for _, factor := range []string{"1", "0x1.000002p+0", "0x1.fffffcp-1"} {
		module, err := tools.Run(sloppy(text, factor), assembler, "--target-env", "spv1.0", "-", "-o", "-")
		tools.Check(t, err)
		buffer, program := words(device.Buffer, pairs...), opencl.Program{Module: module}
		tools.Check(t, program.Run(&device.Launch{
			Kernel: "k", Dims: 1, Global: [3]int{len(pairs) / 2, 1, 1}, Local: [3]int{64, 1, 1}, Args: []device.Arg{buffer},
		}))
		for i := range pairs {
			x, y := pairs[i&^1], pairs[i|1]
			got, want := binary.LittleEndian.Uint32(buffer.Data[4*i:]), [...]float32{x / y, float32(math.Sqrt(float64(y)))}[i&1]
			if got != math.Float32bits(want) && (!math.IsNaN(float64(want)) || got<<1 <= 0xff000000) {
				t.Fatalf("factor %s: result %d of %x and %x is %x, want %x", factor, i&1, x, y, math.Float32frombits(got), want)
			}
		}
	}
}

func TestRelaxedDivisionIsOneInstruction(t *testing.T) {
	for _, relaxed := range []string{"fdiv arcp float %x, %y", "fdiv afn float %x, %y", "fdiv float %x, %y, !fpmath !{float 2.5}"} {
		ir := strings.NewReplacer("fdiv float %x, %y", relaxed, "call float @llvm", "call afn float @llvm").Replace(quotientAndRoot)
		text, err := compile([]byte(ir), toolchain.Options{Emit: toolchain.EmitAssembly})
		if tools.Check(t, err); strings.Contains(string(text), "fma") {
			t.Errorf("%s is corrected:\n%s", relaxed, text)
		}
	}
}
