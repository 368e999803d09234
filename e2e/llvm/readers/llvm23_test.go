package readers

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/toolchain"
)

// through23 returns what LLVM 23 writes for IR, with -emit-llvm or -emit-llvm-bc.
func through23(t *testing.T, ir []byte, form string) []byte {
	return load(t)(tools.RunCached(ir, tools.NextClang, "-cc1", "-triple", "amdgcn-amd-amdhsa", "-xir", "-disable-llvm-passes", form, "-o", "-", "-"))
}

func TestEveryConstructThroughLLVM23(t *testing.T) {
	src := load(t)("../../../internal/ir/text/testdata/syntax.ll", nil)
	src = bytes.Replace(src, []byte(`"1,64"`), []byte(`"64,64"`), 1) // LLVM 23 holds it to reqd_work_group_size
	for _, form := range []string{"-emit-llvm", "-emit-llvm-bc"} {
		judge(t, src, text.Print(parse(t, through23(t, src, form))))
	}
}

// LLVM 23 spells a float in the shortest way that rounds back to it.
func TestFloatsAsLLVM23SpellsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(23, 0))
	var src bytes.Buffer
	for name, width := range map[string]int{"half": 16, "bfloat": 16, "float": 32, "double": 64} {
		var items []string
		for i := range uint64(1 << 16) {
			bits := i << (width - 16)
			if width > 16 && i%2 == 1 {
				bits |= random.Uint64() >> (80 - width)
			}
			items = append(items, fmt.Sprintf("%s f0x%0*X", name, width/4, bits))
		}
		fmt.Fprintf(&src, "@%s = addrspace(1) global [%d x %[1]s] [%[3]s]\n", name, len(items), strings.Join(items, ", "))
	}
	want, got := parse(t, src.Bytes()), parse(t, through23(t, src.Bytes(), "-emit-llvm"))
	for _, g := range want.Globals {
		if !bytes.Equal(want.Inits.Data(g.Init), got.Inits.Data(got.Lookup(g.Name).Init)) {
			t.Errorf("some %s reads back with other bits", g.Name)
		}
	}
}

func TestClang23FlushesDenormals(t *testing.T) {
	const source = `extern "C" __attribute__((global)) void k(float *x) { x[__builtin_amdgcn_workitem_id_x()] *= 3; }`
	for flag, want := range map[string]float32{"-fgpu-flush-denormals-to-zero": 0, "-fno-gpu-flush-denormals-to-zero": 0x3p-149} {
		for _, form := range []string{"-c", "-S"} {
			ir := load(t)(tools.RunCached([]byte(source), tools.NextClang, "-xhip", "--cuda-device-only", "--no-gpu-bundle-output",
				"--offload-arch=gfx1100", "-nogpuinc", "-nogpulib", "-O2", flag, "-emit-llvm", form, "-", "-o", "-"))
			object, err := toolchain.Compile([]toolchain.Input{{Name: "k", Data: ir}}, toolchain.Options{})
			tools.Check(t, err)
			if got := runOn(t, object, 0x1p-149, 1); !slices.Equal(got, []float32{want, 3}) {
				t.Errorf("%s %s: got %v, want %v and 3", flag, form, got, want)
			}
		}
	}
}

func TestDarktableFromClang23(t *testing.T) {
	tools.Each(t, []string{"gfx1100", "spirv64"}, func(t *testing.T, target string) {
		modules, err := corpus.Modules(target, corpus.Darktable)
		tools.Check(t, err)
		for _, module := range tools.Sample(modules, 9) {
			t.Run(module.Name, func(t *testing.T) {
				compile := func(form string) []byte {
					ir := load(t)(module.From(tools.NextClang, form))
					code, err := toolchain.Compile([]toolchain.Input{{Name: "in", Data: ir}}, toolchain.Options{Check: true})
					tools.Check(t, err)
					return code
				}
				code := compile("-c")
				if !bytes.Equal(compile("-S"), code) {
					t.Error("text and bitcode give different code")
				}
				if target == "spirv64" {
					load(t)(tools.RunCached(code, "spirv-val", "-"))
				}
			})
		}
	})
}

// Of these builtins some are new in clang 23, and the others call intrinsics that have changed.
func TestBuiltinsOfClang23(t *testing.T) {
	const prelude = `#define VECTOR(T, n) T __attribute__((ext_vector_type(n)))
		#define AT(T, n) ((VECTOR(T, n) __attribute__((address_space(1))) *)p + __builtin_amdgcn_workitem_id_x())
		__attribute__((amdgpu_kernel)) void k(int __attribute__((address_space(1))) *p) { `
	const copyAtScopes = "__builtin_amdgcn_av_store_b128(AT(unsigned, 4) + 64, __builtin_amdgcn_av_load_b128(AT(unsigned, 4), __MEMORY_SCOPE_DEVICE), __MEMORY_SCOPE_SYSTEM)"
	for _, c := range []struct{ target, statement, want string }{
		{"gfx942", copyAtScopes, `(?s)global_load_dwordx4 [^\n]*\d\]? sc1\n.*global_store_dwordx4 [^\n]* sc0 sc1`},
		{"gfx1250", copyAtScopes, `(?s)global_load_b128 [^\n]*SCOPE_DEV.*global_store_b128 [^\n]*SCOPE_SYS`},
		{"gfx1250", "*AT(float, 8) = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, *AT(_Float16, 16), 0, AT(_Float16, 16)[1], 1, *AT(float, 8), 0, 0)", `v_wmma_f32_16x16x32_f16 .* neg_lo:\[0,0,1\]`},
		{"gfx1250", "*AT(float, 8) = __builtin_amdgcn_swmmac_f32_16x16x128_fp8_fp8(*AT(int, 8), *AT(int, 16), *AT(float, 8), *AT(int, 2), 0, 0)", "v_swmmac_f32_16x16x128_fp8_fp8"},
		{"gfx1250", "__builtin_amdgcn_tensor_load_to_lds(*AT(unsigned, 4), *AT(int, 8), *AT(int, 4), *AT(int, 4), *AT(int, 8), 16)", "tensor_load_to_lds .*SCOPE_DEV"},
		{"gfx1250", "p[1] = __builtin_amdgcn_global_load_monitor_b32(p, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)", `(?s)global_load_monitor_b32 [^\n]*SCOPE_DEV.*global_inv`},
		{"gfx1250", "__builtin_amdgcn_asyncmark(); __builtin_amdgcn_wait_asyncmark(0)", "s_wait_asynccnt"},
	} {
		ir := load(t)(tools.RunCached([]byte(prelude+c.statement+"; }"), tools.NextClang, "--target=amdgcn-amd-amdhsa", "-mcpu="+c.target, "-nogpulib", "-O2", "-emit-llvm", "-c", "-xc", "-", "-o", "-"))
		code, err := toolchain.Compile([]toolchain.Input{{Name: "k", Data: ir}}, toolchain.Options{Emit: toolchain.EmitAssembly, Check: true})
		if err != nil || !regexp.MustCompile(c.want).Match(code) {
			t.Errorf("%s on %s should match %s: %v\n%.1500s", c.statement, c.target, c.want, err, code)
		}
	}
}
