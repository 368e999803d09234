package spirv_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/toolchain"
)

// calling returns a function that hands its parameters to callee, and returns the result.
// A parameter that has a value, such as "i32 3", is passed as that.
func calling(result, callee string, params ...string) string {
	var types, own, args []string
	for i, param := range params {
		if t, value, _ := strings.Cut(param, " "); t == "i32" && value != "" {
			types, args = append(types, t), append(args, param)
			continue
		}
		named := fmt.Sprintf("%s %%a%d", param, i)
		types, own, args = append(types, param), append(own, named), append(args, named)
	}
	body := fmt.Sprintf("%%r = call %[1]s @%[2]s(%[3]s) ret %[1]s %%r", result, callee, strings.Join(args, ", "))
	if result == "void" {
		body = strings.TrimSuffix(strings.TrimPrefix(body, "%r = "), " %r")
	}
	return fmt.Sprintf("declare %s @%s(%s)\ndefine %[1]s @f(%[4]s) { %[5]s }", result, callee, strings.Join(types, ", "), strings.Join(own, ", "), body)
}

func matrix(component string, use int) string {
	return fmt.Sprintf(`target("spirv.CooperativeMatrixKHR", %s, 3, 16, 16, %d)`, component, use)
}

func update(op, t string) string {
	return fmt.Sprintf("define %[2]s @f(ptr addrspace(1) %%p, %[2]s %%x) { %%r = atomicrmw %[1]s ptr addrspace(1) %%p, %[2]s %%x monotonic ret %[2]s %%r }", op, t)
}

// Each row has what the text holds with the extensions on, and what it holds without.
// If that is empty, the module is refused, and the message names the first extension.
var extensionRows = []struct{ extensions, ir, with, without string }{
	{"KHR_integer_dot_product", calling("i32", "__spirv_SDotKHR", "i32", "i32", "i32 0"), "OpSDot", ""},
	{"KHR_integer_dot_product", calling("i32", "_Z3dotDv4_hDv4_c", "<4 x i8>", "<4 x i8>"), "DotProductInput4x8Bit\n", ""},
	{"KHR_integer_dot_product", calling("i32", "_Z29dot_acc_sat_4x8packed_uu_uintjjj", "i32", "i32", "i32"), "OpUDotAccSat", ""},
	{"EXT_shader_atomic_float_add", update("fsub", "double"), "OpAtomicFAddEXT", "OpAtomicCompareExchange"},
	{"EXT_shader_atomic_float16_add EXT_shader_atomic_float_add", update("fadd", "half"), "AtomicFloat16AddEXT", "OpAtomicCompareExchange"},
	{"EXT_shader_atomic_float_min_max", update("fmax", "half"), "OpAtomicFMaxEXT", "OpAtomicCompareExchange"},
	{"EXT_shader_atomic_float_min_max", calling("float", "__spirv_AtomicFMinEXT", "ptr addrspace(3)", "i32 2", "i32 0", "float"), "OpAtomicFMinEXT", "fmin"},
	{"KHR_bfloat16", "define bfloat @f(bfloat %x) { %y = fadd bfloat %x, 1.5 %z = fneg bfloat %y ret bfloat %z }", "OpTypeFloat 16 BFloat16KHR", ""},
	{"KHR_bfloat16", calling("<3 x bfloat>", "llvm.maximum.v3bf16", "<3 x bfloat>", "<3 x bfloat>"), "OpFConvert", ""},
	{"KHR_bfloat16", calling("bfloat", "__spirv_Dot", "<2 x bfloat>", "<2 x bfloat>"), "BFloat16DotProductKHR", ""},
	{"KHR_cooperative_matrix", calling(matrix("half", 0), "__spirv_CooperativeMatrixLoadKHR", "ptr addrspace(1)", "i32 0", "i64", "i32 2", "i32 16"), "Aligned 16", ""},
	{"KHR_cooperative_matrix", calling("void", "__spirv_CooperativeMatrixStoreKHR", "ptr addrspace(3)", matrix("float", 2), "i32 1", "i32"), "OpCooperativeMatrixStoreKHR", ""},
	{"KHR_cooperative_matrix", calling(matrix("i32", 2), "__spirv_CooperativeMatrixMulAddKHR", matrix("i8", 0), matrix("i8", 1), matrix("i32", 2), "i32 3"), "MatrixASignedComponentsKHR|MatrixBSigned", ""},
	{"KHR_cooperative_matrix", calling("i32", "__spirv_CooperativeMatrixLengthKHR", matrix("half", 1)), "OpCooperativeMatrixLengthKHR", ""},
	{"KHR_cooperative_matrix", calling(matrix("float", 2), "__spirv_MatrixTimesScalar", matrix("float", 2), "float"), "OpFMul", ""},
	{"KHR_cooperative_matrix KHR_bfloat16", calling(matrix("bfloat", 2), "__spirv_FConvert", matrix("float", 2)), "BFloat16CooperativeMatrixKHR", ""},
	{"KHR_cooperative_matrix", `declare ptr @__spirv_AccessChain(ptr, i64)
		define float @f(` + matrix("float", 2) + ` %m, i64 %i) {
			%v = alloca ` + matrix("float", 2) + `
			store ` + matrix("float", 2) + ` %m, ptr %v
			%p = call ptr @__spirv_AccessChain(ptr %v, i64 %i)
			%x = load float, ptr %p
			ret float %x
		}`, "OpAccessChain", ""},
	{"KHR_expect_assume", calling("i64", "llvm.expect.i64", "i64", "i64"), "OpExpectKHR", "OpReturnValue"},
	{"KHR_expect_assume", calling("void", "llvm.assume", "i1"), "OpAssumeTrueKHR", "OpReturn"},
	{"KHR_abort", calling("void", "llvm.trap"), "OpAbortKHR", ""},
	{"KHR_abort", calling("void", "_Z16__spirv_AbortKHRIlEvT_", "i64"), "OpAbortKHR", ""},
	{"KHR_bit_instructions", calling("i32", "_Z15bitfield_insertiijj", "i32", "i32", "i32", "i32"), "OpBitFieldInsert", ""},
	{"KHR_shader_clock", calling("i64", "_Z17clock_read_devicev"), "OpReadClockKHR", ""},
	{"KHR_subgroup_rotate", calling("float", "_Z16sub_group_rotatefi", "float", "i32"), "OpGroupNonUniformRotateKHR", ""},
	{"KHR_uniform_group_instructions", calling("i32", "_Z21work_group_reduce_muli", "i32"), "OpGroupIMulKHR", ""},
	{"KHR_float_controls", emptyKernel + "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @k, i32 4460, i32 32}", "DenormFlushToZero 32", ""},
	{"KHR_linkonce_odr", "define weak_odr void @f() { ret void }", "LinkOnceODR", "Export"},
	{"EXT_arithmetic_fence", calling("float", "llvm.arithmetic.fence.f32", "float"), "OpArithmeticFenceEXT", ""},
	{"EXT_relaxed_printf_string_address_space", calling("i32", "__spirv_ocl_printf", "ptr addrspace(1)"), "printf", ""},
	{"INTEL_split_barrier", calling("void", "__spirv_ControlBarrierArriveINTEL", "i32 2", "i32 2", "i32 260"), "OpControlBarrierArrive", ""},
	{"INTEL_split_barrier", calling("void", "_Z29intel_work_group_barrier_waitj", "i32 1"), "OpControlBarrierWait", ""},
	{"INTEL_global_variable_host_access", `@v = addrspace(1) global i32 0, !spirv.Decorations !{!{i32 6188, i32 1, !"v"}}`, "HostAccessINTEL", ""},
	{"INTEL_bfloat16_conversion", calling("i16", "__spirv_ConvertFToBF16INTEL", "float"), "OpConvertFToBF16INTEL", ""},
}

func TestExtensions(t *testing.T) {
	for _, row := range extensionRows {
		names := strings.Fields(strings.ReplaceAll(" "+row.extensions, " ", " +SPV_"))
		first := names[0][1:]
		checkVerdicts(t, toolchain.Options{SPIRVExtensions: names}, []verdict{{row.ir, row.with}, {row.ir, `OpExtension "` + first}})
		for _, off := range [][]string{nil, {"all", "-" + first}} {
			if row.without != "" {
				checkVerdicts(t, toolchain.Options{SPIRVExtensions: off}, []verdict{{row.ir, row.without}})
			} else if _, err := compile([]byte(row.ir), toolchain.Options{Targets: []string{"spirv64"}, SPIRVExtensions: off}); err == nil ||
				!strings.Contains(diag.Report(err), "--spirv-ext=+"+first) {
				t.Errorf("%s\nwith %v: got %v", row.ir, off, err)
			}
		}
	}
}

func TestVersionCanStandForExtension(t *testing.T) {
	checkVerdicts(t, toolchain.Options{SPIRVVersion: "1.6"}, []verdict{{extensionRows[0].ir, "OpSDot"}})
}

func TestExtensionsAreNamedAsForLLC(t *testing.T) {
	for item, want := range map[string]string{"SPV_KHR_abort": "!+NAME", "+SPV_KHR_abrot": "!no SPIR-V extension", "+SPV_KHR_non_semantic_info": "OpReturn"} {
		checkVerdicts(t, toolchain.Options{SPIRVExtensions: []string{item}}, []verdict{{emptyKernel, want}})
	}
	checkVerdicts(t, toolchain.Options{SPIRVExtensions: []string{"khr"}}, []verdict{
		{calling("void", "llvm.trap"), "OpAbortKHR"}, {calling("float", "llvm.arithmetic.fence.f32", "float"), "!SPV_EXT_arithmetic_fence"},
	})
}

func TestTrapIsRefusedByDefault(t *testing.T) {
	_, err := compile(source(t, "cases/trap_not_taken.ll", ""), toolchain.Options{})
	if err == nil || !strings.Contains(diag.Report(err), "SPV_KHR_abort") || !strings.Contains(diag.Report(err), "--spirv-trap=return") {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{"cases/trap_not_taken.ll", "cases/trap_in_a_callee.ll"} {
		checkVerdicts(t, toolchain.Options{SPIRVExtensions: []string{"+SPV_KHR_abort"}}, []verdict{{string(source(t, name, "")), "OpAbortKHR"}})
	}
}

func TestFormsOfOtherFrontEnds(t *testing.T) {
	checkVerdicts(t, toolchain.Options{}, []verdict{
		{calling("i32", "_Z6helperi", "i32"), `"_Z6helperi" Import`},
		{calling("i32", "_Z13convert_colori", "i32"), `"_Z13convert_colori" Import`},
		{calling("float", "_Z6lengthPU3AS43Ray", "ptr addrspace(4)"), `"_Z6lengthPU3AS43Ray" Import`},
		{calling("float", "_Z6lengthi", "i32"), "!has no form with these arguments"},
		{calling("i32", "_Z23intel_sub_group_shuffleij", "i32", "i32"), "!unknown builtin"},
		{calling("i32", "_Z20__spirv_SpecConstantii", "i32 7", "i32 42"), "SpecId 7"},
		{calling("i32", "_Z20__spirv_SpecConstantii", "i32 7", "i32"), "!must be a constant"},
		{calling("{ i32, float }", "__spirv_SpecConstantComposite", "i32", "float"), "OpCompositeConstruct"},
		{calling("<4 x float>", "_Z11read_imagef14ocl_image1d_ro11ocl_sampleri", "ptr addrspace(1)", "i32 18", "i32"), "OpConstantSampler"},
		{"@t = internal constant i32 1 define ptr @f() { ret ptr @t }", "!does more than read it"},
		{`target datalayout = "e-p:32:32" define i32 @f() { ret i32 1 }`, "Physical64"},
		{"@a = alias void (), ptr @f define void @f() { ret void }", `"a" Export`},
		{`define void @f(ptr %p) { store { i32, ` + image2D + ` } zeroinitializer, ptr %p ret void }`, "OpUndef"},
		{`define void @f(ptr %list, i1 %again) {
			br label %loop
		loop:
			%node = alloca ptr
			store ptr %node, ptr %list
			br i1 %again, label %loop, label %done
		done:
			ret void
		}`, "!a later iteration"},
	})
}

// fromClang15 returns IR in which images, samplers and events are pointers.
func fromClang15(t *testing.T, source []byte, level string) []byte {
	ir, err := tools.Run(source, "clang-15", "-xcl", "-cl-std=CL2.0", level, "--target=spir64", "-emit-llvm", "-S", "-", "-o", "-")
	tools.Check(t, err)
	return ir
}

func TestHandlesAsPointers(t *testing.T) {
	const passed = `kernel void copy(global int *to, local int *from) { event_t e = async_work_group_copy(to, from, 4, 0); wait_group_events(1, &e); }
		float4 fetch(read_only image3d_t in, sampler_t s) { return read_imagef(in, s, (float4)0); }
		kernel void k(global float4 *out, read_only image3d_t in, sampler_t s, write_only image1d_t unused) { *out = fetch(in, s); }`
	values, err := os.ReadFile("testdata/values.cl")
	tools.Check(t, err)
	for _, level := range []string{"-O0", "-O2"} {
		for _, own := range []toolchain.Level{toolchain.O0, toolchain.O2} {
			checkVerdicts(t, toolchain.Options{Level: own}, []verdict{{string(fromClang15(t, []byte(passed), level)), "1D 0 0 0 0 Unknown WriteOnly"}})
		}
		module, err := build(fromClang15(t, values, level), toolchain.Options{})
		tools.Check(t, err)
		out, program, size := row(0, 0, 0, 0, 0, 0, 0, 0), opencl.Program{Module: module}, [3]int{2, 1, 1}
		tools.Check(t, program.Run(&device.Launch{Kernel: "mirror", Dims: 1, Global: size, Local: size, Args: []device.Arg{out, row(1, 2, 3, 4, 5, 6, 7, 8)}}))
		tools.Check(t, device.SameBytes(out.Data, row(5, 6, 7, 8, 1, 2, 3, 4).Data))
	}
}

func row(texels ...float32) device.Arg {
	arg := words(device.Texels, texels...)
	arg.Image = emulator.Image{Width: 2, Height: 1}
	return arg
}
