package toolchain

import (
	"strings"
	"testing"
)

func TestWhatIsNotHonouredIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"define void @f() naked { unreachable }", "naked functions"},
		{"define void @f(ptr addrspace(5) inalloca(i32) %p) { ret void }", "inalloca"},
		{`@g = addrspace(1) global ptr null, section ".init_array.5"`, "constructors"},
		{"@l = addrspace(3) global i32 poison, !absolute_symbol !{i32 64, i32 65}\n" +
			"define amdgpu_kernel void @k() { store i32 1, ptr addrspace(3) @l ret void }", "fixed address"},
		{kernel("k", `"amdgpu-lds-size"="64,64"`), "already laid out"},
		{kernel("k", `"denormal-fp-math"="positive-zero"`), "denormal mode"},
		{kernel("k", `"denormal-fp-math-f32"="ieee,preserve-sign"`), "denormal mode"},
		{`target triple = "amdgcn-amd-amdpal"` + kernel("k", ""), "amdpal"},
		{`target triple = "amdgcn-mesa-mesa3d"` + kernel("k", ""), "mesa3d"},
		{"@t = thread_local addrspace(1) global i32 0", "thread-local"},
		{`@h = addrspace(1) externally_initialized constant [4 x i32] zeroinitializer, section ".amdgpu.kernel.runtime.handle"`, "enqueue_kernel"},
		{kernel("k", `"enqueued-block"`), "enqueue_kernel"},
		{`define amdgpu_kernel void @k(i32 inreg "amdgpu-hidden-argument" %n) { ret void }`, "hidden arguments"},
		{"define void @f() { musttail call void @f() ret void }", "musttail"},
		{`define void @f() noinline "dontcall-error"="why" { ret void } define void @g() { call void @f() ret void }`, "dontcall-error"},
	} {
		_, err := Compile(files('a', c[0]), Options{Targets: gfx1100})
		wantError(t, err, BadInput, c[1])
	}
}

func TestAttributesSetTheMode(t *testing.T) {
	for attrs, fields := range map[string][]string{
		``:                                       {"float_denorm_mode_32 3", "float_denorm_mode_16_64 3", "ieee_mode 1", "dx10_clamp 1"},
		`"denormal-fp-math"="preserve-sign"`:     {"float_denorm_mode_32 0", "float_denorm_mode_16_64 0"},
		`"denormal-fp-math-f32"="preserve-sign"`: {"float_denorm_mode_32 0", "float_denorm_mode_16_64 3"},
		`"denormal-fp-math"="preserve-sign,ieee"`: {"float_denorm_mode_32 3", "float_denorm_mode_16_64 3"},
		`"amdgpu-ieee"="false"`:                   {"ieee_mode 0", "dx10_clamp 1"},
		`"amdgpu-dx10-clamp"="false"`:             {"ieee_mode 1", "dx10_clamp 0"},
	} {
		text := assemblyOf(t, kernel("k", attrs), "gfx1100")
		for _, field := range fields {
			if !strings.Contains(text, ".amdhsa_"+field+"\n") {
				t.Errorf("%s does not give %s", attrs, field)
			}
		}
	}
}

func TestDynamicDenormalModeIsTheKernels(t *testing.T) {
	const src = `define float @divide(float %x, float %y) noinline "denormal-fp-math"="MODE" { %q = fdiv float %x, %y ret float %q }`
	flushing := kernel("k", `"denormal-fp-math"="preserve-sign"`)
	code := func(mode string) string {
		return assemblyOf(t, strings.Replace(src, "MODE", mode, 1)+flushing, "gfx1100")
	}
	if got := code("dynamic,dynamic"); got != code("preserve-sign") || got == code("ieee") {
		t.Errorf("the division is not the one for a kernel that flushes:\n%s", got)
	}
}

func TestClampNeedsItsMode(t *testing.T) {
	const src = `define float @f(float %x, float %y) ATTRS {
		%sum = fadd float %x, %y
		%low = call float @llvm.maxnum.f32(float %sum, float 0.0)
		%r = call float @llvm.minnum.f32(float %low, float 1.0)
		ret float %r
	}`
	expect(t, assemblyOf(t, strings.Replace(src, "ATTRS", "", 1), "gfx1100"), " clamp")
	expect(t, assemblyOf(t, strings.Replace(src, "ATTRS", `"amdgpu-dx10-clamp"="false"`, 1), "gfx1100"), "! clamp")
}

func TestMinimumGetsNoSignallingNaN(t *testing.T) {
	const src = `define float @f(float %x) {
		%same = fmul float %x, 1.0
		%r = call float @llvm.minimumnum.f32(float %same, float 2.0)
		ret float %r
	}`
	expect(t, assemblyOf(t, src, "gfx1100"), "v_max_f32_e32 v0, v0, v0") // which quiets it, as the product would have
}

func TestLargestGroupIsTheRequiredOne(t *testing.T) {
	src := "define amdgpu_kernel void @k() !reqd_work_group_size !0 { ret void }\n!0 = !{i32 8, i32 4, i32 2}"
	expect(t, assemblyOf(t, src, "gfx90a"), ".max_flat_workgroup_size: 64\n")
}

// The alignments of the stores are those that opt -passes=infer-alignment gives them.
func TestVariablesGetThePreferredAlignment(t *testing.T) {
	const src = `@word = internal addrspace(3) global i32 poison
		@row = internal addrspace(3) global [8 x i32] poison
		@pairs = addrspace(1) global [2 x { i32, i32 }] zeroinitializer
		define amdgpu_kernel void @k() {
			store volatile i32 1, ptr addrspace(3) @word, align 4
			store volatile <4 x i32> zeroinitializer, ptr addrspace(3) @row, align 16
			store volatile i32 1, ptr addrspace(1) @pairs, align 8
			ret void
		}`
	expect(t, assemblyOf(t, src, "gfx1100"), "offset:32\n", "!offset:4\n", ".p2align 3\n\"pairs\":")
}

func TestInliningKeepsWhatIsSanitized(t *testing.T) {
	for _, attr := range []string{"disable_sanitizer_instrumentation", `"no_sanitize_address"`} {
		src := "define internal void @f(ptr addrspace(1) %p) " + attr + ` { store i32 1, ptr addrspace(1) %p ret void }
			define amdgpu_kernel void @k(ptr addrspace(1) %p) { call void @f(ptr addrspace(1) %p) ret void }`
		expect(t, lowered(t, src, Options{SanitizeAddress: true}), "store i32 1", "!@__asan_report")
	}
}

func TestRefusedForWantOfARightResult(t *testing.T) {
	const weak = "@w = extern_weak addrspace(1) global i32\ndefine ptr addrspace(1) @f() { ret ptr addrspace(1) @w }"
	_, err := Compile(files('a', weak), Options{Targets: gfx1100, Emit: EmitObject})
	wantError(t, err, BadInput, "@w is extern_weak")

	const power = "define float @f(float %x, i64 %n) { %r = call float @llvm.powi.f32.i64(float %x, i64 %n) ret float %r }"
	_, err = Compile(files('a', power), Options{Targets: gfx1100})
	wantError(t, err, BadInput, "at most 32 bits")
}

func TestOnlyKernelsRequireASize(t *testing.T) {
	const src = `define i32 @f() !reqd_work_group_size !0 { %y = call i32 @llvm.amdgcn.workitem.id.y() %bit = and i32 %y, 1 ret i32 %bit }
		!0 = !{i32 64, i32 1, i32 1}`
	expect(t, assemblyOf(t, src, "gfx1100"), "v31")
}
