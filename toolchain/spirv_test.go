package toolchain_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/toolchain"
)

func TestSPIRV(t *testing.T) {
	kernel := func(params, body string) string {
		return "define spir_kernel void @k(" + params + ") {\n" + body + "\nret void\n}\n"
	}
	const (
		event   = `target("spirv.Event")`
		elect   = "declare i32 @_Z15sub_group_electv()\n"
		barrier = "declare void @__spirv_ControlBarrier(i32, i32, i32)\n"
	)
	for _, test := range []struct {
		name, ir string
		opts     toolchain.Options
		// Patterns for the text or the error.
		has, lacks []string
	}{
		{
			name: "pointees need no casts",
			ir: kernel("ptr addrspace(1) %p", `%q = getelementptr inbounds i8, ptr addrspace(1) %p, i64 8
				%x = load float, ptr addrspace(1) %q
				%r = getelementptr float, ptr addrspace(1) %q, i64 1
				store float %x, ptr addrspace(1) %r`),
			has: []string{"Version: 1.0", "OpInBoundsPtrAccessChain", "OpPtrAccessChain"}, lacks: []string{"OpBitcast", "Int8", "Linkage"},
		},
		{
			name: "uses that disagree",
			ir:   kernel("ptr addrspace(1) %p", "store volatile float 1.0, ptr addrspace(1) %p\nstore volatile i32 1, ptr addrspace(1) %p"),
			has:  []string{"OpBitcast"},
		},
		{
			name: "generic pointers go, also from builtins",
			ir: "declare void @_Z7vstore2Dv2_fmPU3AS4f(<2 x float>, i64, ptr addrspace(4))\n" +
				kernel("ptr addrspace(3) %p, i64 %i", `%g = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)
				%q = getelementptr float, ptr addrspace(4) %g, i64 %i
				store float 1.0, ptr addrspace(4) %q
				call void @_Z7vstore2Dv2_fmPU3AS4f(<2 x float> zeroinitializer, i64 1, ptr addrspace(4) %q)`),
			has: []string{"vstoren"}, lacks: []string{"Generic"},
		},
		{
			name: "nulls and undefs have types",
			ir: "declare void @f(i1, " + event + ", " + event + ")\n" +
				kernel("i64 %x", "%c = icmp ne i64 %x, 0\ncall void @f(i1 %c, "+event+" zeroinitializer, "+event+" poison)"),
			has: []string{`OpConstant %\d+ 0\n`, "OpConstantNull", "OpUndef", `LinkageAttributes "f" Import`},
		},
		{
			name: "exports and modes",
			ir:   "define spir_func void @f() {\nret void\n}\ndefine spir_kernel void @k() !reqd_work_group_size !0 {\nret void\n}\n!0 = !{i32 8, i32 2, i32 1}",
			has:  []string{`LinkageAttributes "f" Export`, "LocalSize 8 2 1"},
		},
		{name: "lowest version", ir: elect + kernel("", "call i32 @_Z15sub_group_electv()"), has: []string{"Version: 1.3"}},
		{name: "chosen version", ir: kernel("", ""), opts: toolchain.Options{SPIRVVersion: "1.6"}, has: []string{"Version: 1.6"}},
		{
			name: "version too low", ir: elect + kernel("", "call i32 @_Z15sub_group_electv()"), opts: toolchain.Options{SPIRVVersion: "1.2"},
			has: []string{"a.ll:3:.*OpGroupNonUniformElect needs SPIR-V 1.3, but the version is 1.2"},
		},
		{name: "no such version", ir: kernel("", ""), opts: toolchain.Options{SPIRVVersion: "2.0"}, has: []string{"1.0 to 1.6"}},
		{name: "unknown builtin", ir: "declare void @_Z4frobi(i32)\n" + kernel("", "call void @_Z4frobi(i32 1)"), has: []string{"a.ll:3:.*unknown builtin frob"}},
		{name: "wrong form", ir: "declare i32 @_Z3sini(i32)\n" + kernel("", "call i32 @_Z3sini(i32 1)"), has: []string{"sin has no form"}},
		{name: "operand's type", ir: "declare i1 @__spirv_IEqual(float, float)\n" + kernel("float %x", "call i1 @__spirv_IEqual(float %x, float %x)"), has: []string{"IEqual has no form"}},
		{name: "shader's instruction", ir: "declare i32 @__spirv_BitReverse(i32)\n" + kernel("", "call i32 @__spirv_BitReverse(i32 1)"), has: []string{"unknown builtin"}},
		{name: "booleans for numbers", ir: "declare i1 @__spirv_ocl_s_abs(i1)\n" + kernel("i1 %x", "call i1 @__spirv_ocl_s_abs(i1 %x)"), has: []string{"s_abs has no form"}},
		{name: "scope", ir: barrier + kernel("", "call void @__spirv_ControlBarrier(i32 2, i32 9, i32 0)"), has: []string{"cannot have the scope 9"}},
		{name: "two orders", ir: barrier + kernel("", "call void @__spirv_ControlBarrier(i32 2, i32 2, i32 6)"), has: []string{"memory semantics 0x6"}},
		{name: "barrier", ir: barrier + kernel("", "call void @__spirv_ControlBarrier(i32 2, i32 1, i32 784)"), has: []string{"OpControlBarrier"}},
		{name: "constant atomic", ir: kernel("ptr addrspace(2) %p", "load atomic volatile i32, ptr addrspace(2) %p acquire, align 4"), has: []string{"a.ll:2:.*no atomics on constant"}},
		{
			name: "optimised callees stay, without generic pointers",
			ir: "define internal void @f(ptr addrspace(4) %p) {\nstore i32 1, ptr addrspace(4) %p\nret void\n}\n" +
				kernel("ptr addrspace(1) %p", "%g = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)\ncall void @f(ptr addrspace(4) %g)"),
			has: []string{"OpFunctionCall"}, lacks: []string{"Generic"},
		},
		{
			name: "unoptimised callees go",
			ir: "define internal i32 @f(i32 %x) {\n%a = alloca i32\nstore i32 %x, ptr %a\n%y = load i32, ptr %a\nret i32 %y\n}\n" +
				kernel("ptr addrspace(1) %p", "%y = call i32 @f(i32 1)\nstore i32 %y, ptr addrspace(1) %p"),
			has: []string{"OpStore"}, lacks: []string{"OpFunctionCall"},
		},
		{name: "trap", ir: kernel("", "call void @llvm.trap()"), has: []string{"a.ll:2:.*SPIR-V has no trap"}},
		{name: "another target", ir: `target triple = "amdgcn-amd-amdhsa"`, has: []string{"the module is for amdgcn"}},
		{name: "another width", ir: `target triple = "spirv32"`, has: []string{"the module is for spirv32"}},
		{name: "AMDGPU's intrinsic", ir: kernel("", "call void @llvm.amdgcn.s.barrier()"), has: []string{"llvm.amdgcn.s.barrier has no form"}},
		{name: "AMDGPU's option", ir: kernel("", ""), opts: toolchain.Options{MaxVGPRs: 32}, has: []string{"do not apply to SPIR-V"}},
		{name: "recursion", ir: "define void @f() {\ncall void @f()\nret void\n}", has: []string{"recursive"}},
		{name: "bfloat", ir: kernel("bfloat %x", ""), has: []string{"no type bfloat"}},
		{name: "dynamic stack", ir: kernel("i32 %n", "%p = alloca i8, i32 %n\nstore volatile i8 0, ptr %p"), has: []string{"no dynamic stack"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.opts.Targets, test.opts.Emit, test.opts.Check = []string{"spirv64"}, toolchain.EmitAssembly, true
			out, err := toolchain.Compile([]toolchain.Input{{Name: "a.ll", Data: []byte(test.ir)}}, test.opts)
			got := string(out)
			if err != nil {
				got = err.Error()
			}
			for _, pattern := range test.has {
				if !regexp.MustCompile(pattern).MatchString(got) {
					t.Errorf("no %q in:\n%s", pattern, got)
				}
			}
			for _, word := range test.lacks {
				if strings.Contains(got, word) {
					t.Errorf("%q in:\n%s", word, got)
				}
			}
		})
	}
}
