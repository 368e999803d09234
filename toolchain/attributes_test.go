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
