package spirv_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/toolchain"
)

var operandTypes = []string{
	"i1", "i8", "i32", "i64", "float", "double", "<2 x i32>", "<4 x i1>", "<4 x i32>", "<4 x float>", "<8 x float>", "bfloat", "<4 x i8>",
	`target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2)`,
	"ptr addrspace(1)", "ptr addrspace(4)", `target("spirv.Sampler")`, `target("spirv.Pipe", 0)`, `target("spirv.DeviceEvent")`,
	`target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)`, `target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0)`,
}

// randomCall draws on few types, so that they often agree.
func randomCall(r *rand.Rand, name string, operands []spec.Operand, hasResult bool) string {
	few := []string{"i32", operandTypes[r.IntN(len(operandTypes))], operandTypes[r.IntN(len(operandTypes))]}[r.IntN(2):]
	var types, params, args []string
	for i, operand := range operands {
		if operand.Optional && r.IntN(2) == 0 {
			break
		}
		t, value := few[r.IntN(len(few))], fmt.Sprint("%a", i)
		if operand.Kind == spec.KindIdRef {
			params = append(params, t+" "+value)
		} else {
			t, value = "i32", fmt.Sprint([]int{0, 0, 1, 2, 2, 3, 4, 6, 0x110}[r.IntN(9)])
		}
		types, args = append(types, t), append(args, t+" "+value)
	}
	result, named, returned := "void", "", "void"
	if hasResult {
		result, named = few[r.IntN(len(few))], "%r = "
		returned = result + " %r"
	}
	return fmt.Sprintf("declare %[1]s @%[2]s(%[3]s)\ndefine %[1]s @f(%[4]s) {\n%[5]scall %[1]s @%[2]s(%[6]s)\nret %[7]s\n}\n",
		result, name, strings.Join(types, ", "), strings.Join(params, ", "), named, strings.Join(args, ", "), returned)
}

func TestCallsAreRefusedOrValid(t *testing.T) {
	tools.Need(t, validator)
	tries, valid := 6, 0
	if tools.Full() {
		tries = 100
	}
	r := rand.New(rand.NewPCG(1, 2))
	try := func(name string, operands []spec.Operand, hasResult bool) {
		for range tries {
			ir := randomCall(r, name, operands, hasResult)
			_, err := build([]byte(ir), toolchain.Options{Targets: []string{"spirv64"}, Level: toolchain.O0, SPIRVExtensions: []string{"all"}})
			if report, ok := errors.AsType[*toolchain.Error](err); err == nil {
				valid++
			} else if !ok || report.Kind != toolchain.BadInput {
				t.Errorf("%s%v", ir, err)
				return
			}
		}
	}
	for in := range spec.Instructions {
		if in.HasResult() {
			try("__spirv_"+in.Name, in.Operands[2:], true)
		} else {
			try("__spirv_"+in.Name, in.Operands, false)
		}
	}
	for _, in := range spec.StdInstructions {
		if in.Name != "" {
			try("__spirv_ocl_"+in.Name, in.Operands, true)
		}
	}
	if t.Log(valid, "calls are valid"); valid < 10*tries {
		t.Error("too few calls compile to show anything")
	}
}
