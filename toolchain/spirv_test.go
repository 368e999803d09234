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
		sampler = `target("spirv.Sampler")`
		image   = `target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)`
		sampled = `target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0)`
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
			ir: "declare void @f(i1, " + event + ", " + sampler + ")\n" +
				kernel("i64 %x", "%c = icmp ne i64 %x, 0\ncall void @f(i1 %c, "+event+" zeroinitializer, "+sampler+" poison)"),
			has: []string{`OpConstant %\d+ 0\n`, "OpConstantNull", "OpUndef", `LinkageAttributes "f" Import`},
		},
		{
			name: "poison is null in a type that has one",
			ir:   "declare void @f(i32, " + event + ")\n" + kernel("", "call void @f(i32 poison, "+event+" poison)"),
			has:  []string{"OpConstantNull"}, lacks: []string{"OpUndef"},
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
		{name: "unknown builtin", ir: "declare void @_Z10intel_frobi(i32)\n" + kernel("", "call void @_Z10intel_frobi(i32 1)"), has: []string{"a.ll:3:.*unknown builtin intel_frob"}},
		{name: "wrong form", ir: "declare i32 @_Z3sini(i32)\n" + kernel("", "call i32 @_Z3sini(i32 1)"), has: []string{"sin has no form"}},
		{name: "operand's type", ir: "declare i1 @__spirv_IEqual(float, float)\n" + kernel("float %x", "call i1 @__spirv_IEqual(float %x, float %x)"), has: []string{"IEqual has no form"}},
		{name: "shader's instruction", ir: "declare i32 @__spirv_DPdx(i32)\n" + kernel("", "call i32 @__spirv_DPdx(i32 1)"), has: []string{"unknown builtin"}},
		{name: "booleans for numbers", ir: "declare i1 @__spirv_ocl_s_abs(i1)\n" + kernel("i1 %x", "call i1 @__spirv_ocl_s_abs(i1 %x)"), has: []string{"s_abs has no form"}},
		{name: "scope", ir: barrier + kernel("", "call void @__spirv_ControlBarrier(i32 2, i32 9, i32 0)"), has: []string{"cannot have the scope 9"}},
		{
			name: "only a subgroup elects", ir: "declare i1 @__spirv_GroupNonUniformElect(i32)\n" + kernel("", "call i1 @__spirv_GroupNonUniformElect(i32 2)"),
			has: []string{"cannot have the scope 2"},
		},
		{name: "two orders", ir: barrier + kernel("", "call void @__spirv_ControlBarrier(i32 2, i32 2, i32 6)"), has: []string{"memory semantics 0x6"}},
		{name: "barrier", ir: barrier + kernel("", "call void @__spirv_ControlBarrier(i32 2, i32 1, i32 784)"), has: []string{"OpControlBarrier"}},
		{name: "constant atomic", ir: kernel("ptr addrspace(2) %p", "load atomic volatile i32, ptr addrspace(2) %p acquire, align 4"), has: []string{"a.ll:2:.*no atomics on constant"}},
		{
			name: "callees that stay are without generic pointers",
			ir: "define internal void @f(ptr addrspace(4) %p) noinline {\nstore i32 1, ptr addrspace(4) %p\nret void\n}\n" +
				kernel("ptr addrspace(1) %p", "%g = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)\ncall void @f(ptr addrspace(4) %g)"),
			has: []string{"OpFunctionCall"}, lacks: []string{"Generic"},
		},
		{
			name: "a small callee goes",
			ir: "define internal i32 @f(i32 %x) {\n%a = alloca i32\nstore i32 %x, ptr %a\n%y = load i32, ptr %a\nret i32 %y\n}\n" +
				kernel("ptr addrspace(1) %p", "%y = call i32 @f(i32 1)\nstore i32 %y, ptr addrspace(1) %p"),
			has: []string{"OpStore"}, lacks: []string{"OpFunctionCall"},
		},
		{
			name: "a dynamic lane stays in range",
			ir:   "define float @f(<3 x float> %v, i32 %i) {\n%x = extractelement <3 x float> %v, i32 %i\nret float %x\n}",
			has:  []string{`(?s)%\d+ = OpExtInst [^\n]* u_min .*OpVectorExtractDynamic`},
		},
		{name: "frem", ir: "define float @f(float %x) {\n%r = frem float %x, %x\nret float %r\n}", has: []string{" fmod "}, lacks: []string{"OpFRem"}},
		{
			name: "minnum without signed zeros",
			ir:   "define float @f(float %x, float %y) {\n%r = call nsz float @llvm.minnum.f32(float %x, float %y)\nret float %r\n}",
			has:  []string{" fmin "}, lacks: []string{"OpSelect"},
		},
		{
			name: "what is frozen has one value",
			ir: `define <2 x i32> @f(i1 %c, float %x, i32 %n) {
				%y = fadd nnan float %x, %x
				%i = fptosi float %y to i32
				%s = shl i32 %i, %n
				%u = select i1 %c, i32 %s, i32 undef
				%v = insertelement <2 x i32> poison, i32 %u, i32 0
				%w = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 poison, i32 0>
				%r = freeze <2 x i32> %w
				ret <2 x i32> %r
			}`,
			has: []string{`OpConstant %\d+ 31\n`, "OpUnordered", `OpVectorShuffle .* 0 0\n`}, lacks: []string{"OpUndef", "NotNaN"},
		},
		{
			name: "accesses are aligned to their types",
			ir: kernel("ptr addrspace(1) %p, ptr addrspace(1) %q", `%x = load i64, ptr addrspace(1) %p, align 4
				store i64 %x, ptr addrspace(1) %q, align 8
				%v = load <4 x float>, ptr addrspace(1) %p, align 4
				store <4 x float> %v, ptr addrspace(1) %q, align 8`),
			has: []string{`(?s)OpLoad.*OpLoad.*OpStore.* vloadn .* vstoren `},
		},
		{
			name: "private atomics are plain",
			ir:   "define i8 @f(ptr %p) {\n%x = atomicrmw max ptr %p, i8 1 seq_cst\ncmpxchg ptr %p, i8 0, i8 %x seq_cst seq_cst\n%y = load atomic i8, ptr %p acquire, align 1\nret i8 %y\n}",
			has:  []string{" s_max "}, lacks: []string{"OpAtomic"},
		},
		{
			name: "no atomic has the scope Invocation",
			ir:   kernel("ptr addrspace(1) %p", `atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("singlethread") monotonic`),
			has:  []string{`OpConstant %\d+ 2\n`}, lacks: []string{" 4\n"},
		},
		{name: "unaligned atomic", ir: kernel("ptr addrspace(1) %p", "atomicrmw add ptr addrspace(1) %p, i32 1 monotonic, align 2"), has: []string{"aligned to its size"}},
		{
			name: "atomics take integers",
			ir:   "declare float @_Z11atomic_xchgPU3AS1Vff(ptr addrspace(1), float)\n" + kernel("ptr addrspace(1) %p", "call float @_Z11atomic_xchgPU3AS1Vff(ptr addrspace(1) %p, float 1.0)"),
			has:  []string{`(?s)%2 = OpTypeInt 32.*OpAtomicExchange %2 `},
		},
		{
			name: "only failure writes the expected value",
			ir: "declare i1 @_Z30atomic_compare_exchange_strongPU3AS1VU7_AtomiciPU3AS1ii(ptr addrspace(1), ptr addrspace(1), i32)\n" +
				kernel("ptr addrspace(1) %p, ptr addrspace(1) %q", "call i1 @_Z30atomic_compare_exchange_strongPU3AS1VU7_AtomiciPU3AS1ii(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 1)"),
			has: []string{`(?s)OpAtomicCompareExchange.*OpBranchConditional.*OpStore`},
		},
		{
			name: "OpenCL 1.2's fence", ir: "declare void @_Z14read_mem_fencej(i32)\n" + kernel("", "call void @_Z14read_mem_fencej(i32 1)"),
			has: []string{`OpConstant %\d+ 272\n`}, // SequentiallyConsistent, WorkgroupMemory
		},
		{
			name: "a sub-group waits for no copy", ir: "declare void @__spirv_GroupWaitEvents(i32, i32, ptr)\n" + kernel("", "call void @__spirv_GroupWaitEvents(i32 3, i32 1, ptr null)"),
			has: []string{"cannot have the scope 3"},
		},
		{
			name: "null has the device's bits", ir: "define i1 @f(ptr addrspace(3) %p) {\n%c = icmp eq ptr addrspace(3) %p, null\nret i1 %c\n}",
			has: []string{`(?s)OpConstantNull.*OpConvertPtrToU.*OpConvertPtrToU`},
		},
		{name: "a result's extension", ir: "define signext i8 @f() {\nret i8 -1\n}", has: []string{"FuncParamAttr Sext"}},
		{
			name: "a size or a hint", ir: "define spir_kernel void @k() !reqd_work_group_size !0 !work_group_size_hint !0 {\nret void\n}\n!0 = !{i32 8, i32 2, i32 1}",
			has: []string{"LocalSize 8 2 1"}, lacks: []string{"LocalSizeHint"},
		},
		{name: "no size", ir: "define spir_kernel void @k() !reqd_work_group_size !0 {\nret void\n}\n!0 = !{i32 8, i32 0, i32 1}", has: []string{"cannot be zero"}},
		{
			name: "a choice of samplers",
			ir:   "declare void @f(" + sampler + ")\n" + kernel(sampler+" %a, "+sampler+" %b, i1 %c", "%s = select i1 %c, "+sampler+" %a, "+sampler+" %b\ncall void @f("+sampler+" %s)"),
			has:  []string{`(?s)OpBranchConditional.*OpFunctionCall.*OpFunctionCall`},
		},
		{
			name: "a choice of samplers is returned",
			ir:   "define " + sampler + " @f(" + sampler + " %a, " + sampler + " %b, i1 %c) {\n%s = select i1 %c, " + sampler + " %a, " + sampler + " %b\nret " + sampler + " %s\n}",
			has:  []string{"cannot choose between images or samplers"},
		},
		{name: "an array of 3D images", ir: kernel(`target("spirv.Image", void, 2, 0, 1, 0, 0, 0, 0) %i`, ""), has: []string{"has no type"}},
		{
			name: "a variable is no constant", ir: "@a = addrspace(1) global i8 0\n@b = addrspace(1) global [1 x ptr addrspace(1)] [ptr addrspace(1) @a]",
			has: []string{`(?s)OpSpecConstantOp %\d+ InBoundsPtrAccessChain.*OpSpecConstantComposite`},
		},
		{
			name: "an odd index in an initialiser", ir: "@a = addrspace(1) global i32 0\n@b = addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @a, i24 -1)",
			has: []string{"cannot have this constant getelementptr"},
		},
		{name: "an exported name in Latin-1", ir: `define void @"caf\E9"() { ret void }`, has: []string{"is not UTF-8"}},
		{name: "undef has zeros above it", ir: "define {[1 x i24]} @f() {\nret {[1 x i24]} undef\n}", has: []string{"OpConstantNull"}, lacks: []string{"OpUndef"}},
		{name: "the greatest alignment", ir: kernel("", "store volatile i8 0, ptr null, align 4294967296"), has: []string{"Aligned 2147483648"}},
		{name: "byref", ir: kernel("ptr addrspace(2) byref(i32) %p", ""), has: []string{"parameter 1 .* takes byval and address space 0"}},
		{name: "global byval", ir: kernel("ptr addrspace(1) byval(i32) %p", ""), has: []string{"takes byval and address space 0"}},
		{
			name: "a builtin declared wider",
			ir:   "@__spirv_BuiltInWorkDim = external addrspace(1) constant i64\ndefine i64 @f() {\n%x = load i64, ptr addrspace(1) @__spirv_BuiltInWorkDim\nret i64 %x\n}",
			has:  []string{"OpUConvert"}, lacks: []string{"OpBitcast"},
		},
		{
			name: "a builtin declared as other integers in an array",
			ir:   "@__spirv_BuiltInWorkDim = external addrspace(1) constant [1 x i64]\n" + kernel("", "load volatile i64, ptr addrspace(1) @__spirv_BuiltInWorkDim"),
			has:  []string{"has integers of 32 bits"},
		},
		{
			name: "a sampled image is not passed",
			ir: "declare void @f(" + sampled + ")\ndeclare " + sampled + " @__spirv_SampledImage(" + image + ", " + sampler + ")\n" +
				kernel(image+" %i, "+sampler+" %s", "%c = call "+sampled+" @__spirv_SampledImage("+image+" %i, "+sampler+" %s)\ncall void @f("+sampled+" %c)"),
			has: []string{"a.ll:5:.*can only be sampled"},
		},
		{name: "native doubles", ir: "declare double @_Z10native_cosd(double)\n" + kernel("", "call double @_Z10native_cosd(double 1.0)"), has: []string{"native_cos has no form"}},
		{name: "wide powi", ir: "define float @f(float %x, i64 %n) {\n%r = call float @llvm.powi.f32.i64(float %x, i64 %n)\nret float %r\n}", has: []string{"at most 32 bits"}},
		{name: "trap", ir: kernel("", "call void @llvm.trap()"), has: []string{"a.ll:2:.*SPIR-V has no trap"}},
		{name: "another target", ir: `target triple = "amdgcn-amd-amdhsa"`, has: []string{"the module is for amdgcn"}},
		{name: "another width", ir: `target triple = "spirv32"`, has: []string{"the module is for spirv32"}},
		{name: "AMDGPU's intrinsic", ir: kernel("", "call void @llvm.amdgcn.s.barrier()"), has: []string{"llvm.amdgcn.s.barrier has no form"}},
		{name: "AMDGPU's option", ir: kernel("", ""), opts: toolchain.Options{MaxVGPRs: 32}, has: []string{"do not apply to SPIR-V"}},
		{name: "recursion", ir: "define void @f() {\ncall void @f()\nret void\n}", has: []string{"recursive"}},
		{name: "bfloat", ir: kernel("bfloat %x", ""), has: []string{"bfloat needs the extension SPV_KHR_bfloat16"}},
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
