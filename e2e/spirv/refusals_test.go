package spirv_test

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const (
	image2D    = `target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1)`
	writeLevel = `declare void @_Z12write_imagef14ocl_image2d_woDv2_iiDv4_f(` + image2D + `, <2 x i32>, i32, <4 x float>)
		define spir_kernel void @k(` + image2D + ` %picture, i32 %level) {
			call void @_Z12write_imagef14ocl_image2d_woDv2_iiDv4_f(` + image2D + ` %picture, <2 x i32> zeroinitializer, i32 LEVEL, <4 x float> splat (float 1.0))
			ret void
		}`
	emptyKernel = "define spir_kernel void @k(ptr addrspace(1) %p) { ret void }\n"
)

// A verdict is a module, and what its text must hold or, after a !, its refusal must say.
type verdict struct{ ir, want string }

func checkVerdicts(t *testing.T, opts toolchain.Options, verdicts []verdict) {
	t.Helper()
	tools.Need(t, validator, assembler)
	opts.Targets = []string{"spirv64"}
	for _, v := range verdicts {
		module, err := build([]byte(v.ir), opts)
		if message, refused := strings.CutPrefix(v.want, "!"); refused {
			if err == nil || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), validator) {
				t.Errorf("%s\ngot %v, want %q", v.ir, err, message)
			}
			continue
		}
		if err == nil {
			err = checkAssembly([]byte(v.ir), module, opts)
		}
		asText := opts
		asText.Emit = toolchain.EmitAssembly
		if text, _ := compile([]byte(v.ir), asText); err != nil || !strings.Contains(string(text), v.want) {
			t.Errorf("%s\ngot %v, want %q in\n%s", v.ir, err, v.want, text)
		}
	}
}

func TestNothingIsDroppedOrGuessed(t *testing.T) {
	checkVerdicts(t, toolchain.Options{}, []verdict{
		{strings.Replace(writeLevel, "LEVEL", "0", 1), "OpImageWrite"},
		{strings.Replace(writeLevel, "LEVEL", "%level", 1), "!at a mip level"},
		{emptyKernel + "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @k, i32 17, i32 8, i32 4, i32 1}", "LocalSize 8 4 1"},
		{emptyKernel + "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @k, i32 17, i32 8}", "!execution mode 17"},
		{emptyKernel + "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @k, i32 5620, i32 32}", "!execution mode 5620"},
		{"@v = addrspace(1) global i32 0, !spirv.Decorations !{!{i32 22}}", "OpVariable"},
		{"@v = addrspace(1) global i32 0, !spirv.Decorations !{!{i32 11, i32 28}}", "!decoration 11"},
		{`@to = addrspace(3) global [4 x i32] undef
			declare target("spirv.Event") @__spirv_GroupAsyncCopy(i32, ptr addrspace(3), ptr addrspace(1), i64, i64, target("spirv.Event"))
			define spir_kernel void @k(ptr addrspace(1) %from) {
				store i64 0, ptr addrspace(1) %from
				call target("spirv.Event") @__spirv_GroupAsyncCopy(i32 2, ptr addrspace(3) @to, ptr addrspace(1) %from, i64 2, i64 1, target("spirv.Event") zeroinitializer)
				ret void
			}`, "!does not say what it copies"},
	})
}
