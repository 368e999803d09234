package objects

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// A parameter is a type, and "inreg", or "byval" with an alignment.
type parameter struct{ kind, how string }

func (p parameter) String() string {
	if align, ok := strings.CutPrefix(p.how, "byval"); ok {
		return fmt.Sprintf("ptr addrspace(5) byval(%s) %s", p.kind, align)
	}
	return p.kind + " " + p.how
}

func (p parameter) isObject() bool { return strings.HasPrefix(p.how, "byval") }

var signatures = [][]parameter{
	{{"<3 x i32>", "byval"}, {"i32", ""}, {"<3 x i8>", "byval align 1"}, {"<2 x i64>", "byval align 16"}},
	{{"<16 x i32>", ""}, {"i8", "byval"}, {"<16 x i32>", ""}, {"<5 x i16>", "byval align 2"}, {"i16", ""}, {"i64", ""}},
	{{"i16", "byval"}, {"<8 x i32>", "byval align 64"}, {"<33 x i64>", "byval align 4"}, {"i32", "inreg"}},
	{{"i32", "inreg"}, {"i32", ""}, {"i64", "inreg"}, {"i8", "inreg"}, {"<3 x half>", "inreg"}, {"i1", "inreg"}, {"<16 x i32>", "inreg"}},
	{{"i1", ""}, {"<3 x i8>", ""}, {"<3 x i16>", ""}, {"i128", ""}, {"half", ""}, {"<2 x bfloat>", ""}, {"i24", ""}, {"<2 x double>", ""}, {"i48", ""}},
}

const (
	triple    = "target triple = \"amdgcn-amd-amdhsa\"\n"
	slotBytes = 512 // for each lane's copy of an argument
)

// argumentSources returns a kernel, and a function that stores its arguments. The
// kernel calls it twice, the second time by way of a pointer and a function of
// its own, and the function then spoils its objects.
func argumentSources(params []parameter) [2][]byte {
	var list, values, stores strings.Builder
	for i, p := range params {
		fmt.Fprintf(&list, ", %v %%a%d", p, i)
		from, name := "%mine", "%a"
		if p.how == "inreg" {
			from = "@data"
		}
		if p.isObject() {
			name = "%x"
			fmt.Fprintf(&stores, "%%x%d = load %s, ptr addrspace(5) %%a%[1]d, align 1\nstore volatile i8 0, ptr addrspace(5) %%a%[1]d\n", i, p.kind)
		}
		fmt.Fprintf(&values, "%%p%d = getelementptr i32, ptr addrspace(4) %s, i32 %[1]d\n%[3]s%[1]d = load %[4]s, ptr addrspace(4) %%p%[1]d, align 4\n", i, from, name, p.kind)
		if p.isObject() {
			fmt.Fprintf(&values, "%%a%d = alloca %s, align 64, addrspace(5)\nstore %[2]s %%x%[1]d, ptr addrspace(5) %%a%[1]d, align 4\n", i, p.kind)
		}
		fmt.Fprintf(&stores, "%%q%d = getelementptr [%d x i8], ptr addrspace(1) %%to, i32 %d\nstore %s %s%[1]d, ptr addrspace(1) %%q%[1]d, align 4\n", i, slotBytes, 2*lanes*i, p.kind, name)
	}
	var data strings.Builder
	for i := range 256 {
		fmt.Fprintf(&data, ", i32 %d", int32(uint32(i+1)*0x9e3779b1&0xbfffbf01|1))
	}
	caller := fmt.Sprintf(`@data = internal addrspace(4) constant [256 x i32] [%[3]s]
		@pointer = internal addrspace(1) global ptr @relay
		declare hidden void @record(ptr addrspace(1) %%to%[1]s)
		define hidden void @relay(ptr addrspace(1) %%to%[1]s) noinline {
			call void @record(ptr addrspace(1) %%to%[1]s)
			call void @record(ptr addrspace(1) %%to%[1]s)
			ret void
		}
		define amdgpu_kernel void @k(ptr addrspace(1) %%out, i32 %%n) {
			%%id = call i32 @llvm.amdgcn.workitem.id.x()
			%%mine = getelementptr i32, ptr addrspace(4) @data, i32 %%id
			%[2]s
			%%first = getelementptr [%[4]d x i8], ptr addrspace(1) %%out, i32 %%id
			%%second = getelementptr [%[4]d x i8], ptr addrspace(1) %%first, i32 %[5]d
			call void @record(ptr addrspace(1) %%first%[1]s)
			%%f = load volatile ptr, ptr addrspace(1) @pointer
			call void %%f(ptr addrspace(1) %%second%[1]s)
			ret void
		}`, &list, &values, data.String()[2:], slotBytes, lanes)
	const budget = `"amdgpu-num-vgpr"="64" "amdgpu-agpr-alloc"="0"` // llc's kernel cannot know it
	callee := fmt.Sprintf("define hidden void @record(ptr addrspace(1) %%to%s) "+budget+" {\n%sret void\n}\n", &list, &stores)
	return [2][]byte{[]byte(triple + caller), []byte(triple + callee)}
}

// TestArgumentsBetweenObjects holds each mixture of compilers to llc's result.
func TestArgumentsBetweenObjects(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	targets := []string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"}
	for i, params := range signatures {
		for j, target := range targets {
			if !tools.Full() && i != j {
				continue
			}
			t.Run(fmt.Sprint(target, "/", i), func(t *testing.T) {
				run := func(level toolchain.Level, compilers ...string) []byte {
					code := buildApart(t, target, level, argumentSources(params), [2]string(compilers))
					return must(launch(t, code, 2*lanes*len(params)*slotBytes/4))(t)
				}
				want := run(toolchain.O2, "llc", "llc")
				if bytes.Count(want, []byte{0}) == len(want) {
					t.Fatal("llc's code stores nothing")
				}
				for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
					if !bytes.Equal(run(level, "wavec", "llc"), want) || !bytes.Equal(run(level, "llc", "wavec"), want) {
						t.Errorf("at level %v, other values arrive", level)
					}
				}
			})
		}
	}
}

func TestMovedInRegIsRefused(t *testing.T) {
	const source = `define void @f(ptr %g) { call void %g(<5 x i32> inreg poison) "amdgpu-no-queue-ptr" ret void }`
	if _, err := compile([]byte(source), "gfx1100", toolchain.EmitObject); err == nil || !strings.Contains(err.Error(), "only 4 registers across objects, not 5") {
		t.Errorf("got %v", err)
	}
}

// TestCrowdedPrologue pins every SGPR that a callee may overwrite, so that its prologue has none to work with.
func TestCrowdedPrologue(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	const kernel = `declare hidden void @crowded()
		define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
			%kept = call i32 asm sideeffect "s_mov_b32 $0, 77", "={s34}"()
			call void @crowded()
			%again = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,{s34}"(i32 %kept)
			store i32 %again, ptr addrspace(1) %out
			ret void
		}`
	const callee = `define hidden void @crowded() {
			call void asm sideeffect "", "{s[0:15]},{s[16:23]},{s[24:27]},{s[28:29]},~{s36}"(<16 x i32> splat (i32 1), <8 x i32> splat (i32 1), <4 x i32> splat (i32 1), i64 1)
			ret void
		}`
	for _, target := range []string{"gfx942", "gfx1100"} {
		code := buildApart(t, target, toolchain.O2, [2][]byte{[]byte(triple + kernel), []byte(triple + callee)}, [2]string{"llc", "wavec"})
		if out := must(launch(t, code, 1))(t); out[0] != 77 {
			t.Errorf("%s: the caller's s34 becomes %x", target, out)
		}
	}
}
