package object_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/object"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// write gives each function an S_ENDPGM, its real callees, and the resources in needs.
func write(t *testing.T, id, source string, needs map[string]emit.Code) (*hsaco.Object, error) {
	t.Helper()
	m, err := text.Parse("test.ll", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := legalize.Module(m, listingtest.Target(t, id))
	if err != nil {
		t.Fatal(err)
	}
	var codes []*emit.Code
	for _, f := range m.Funcs() {
		code := needs[f.Name]
		code.Func, code.Attrs, code.Bytes = f, target.AttributesOf(f), []byte{0, 0, 0xb0, 0xbf}
		if code.CallsIndirectly = plan.Of(f).CallsIndirectly; !code.CallsIndirectly {
			code.Callees = plan.Of(f).Callees
		}
		codes = append(codes, &code)
	}
	file, err := object.Write(m, plan, codes, false)
	if err != nil {
		return nil, err
	}
	return hsaco.Read(file)
}

func TestUsageCoversCallees(t *testing.T) {
	o, err := write(t, "gfx90a", `
		@table = addrspace(1) global ptr @wide
		define void @deep() { ret void }
		define void @wide() { ret void }
		define void @both() { call void @deep()  call void @wide()  ret void }
		define void @ping() { call void @pong()  ret void }
		define void @pong() { call void @ping()  call void @deep()  ret void }
		define amdgpu_kernel void @alone() { ret void }
		define amdgpu_kernel void @tree() { call void @both()  ret void }
		define amdgpu_kernel void @cycle() { call void @ping()  ret void }
		define amdgpu_kernel void @pointer(ptr %f) { call void %f()  ret void }`,
		map[string]emit.Code{
			"deep": {Frame: mir.Frame{Size: 100}, Used: mir.Usage{SGPRs: 50, AGPRs: 3}},
			"wide": {Frame: mir.Frame{Size: 8}, Used: mir.Usage{VGPRs: 61}},
			"both": {Frame: mir.Frame{Size: 4}}, "ping": {Frame: mir.Frame{Size: 16}}, "pong": {Frame: mir.Frame{Size: 32}},
			"tree": {Frame: mir.Frame{Size: 20}},
		})
	if err != nil {
		t.Fatal(err)
	}
	type needs struct {
		sgprs, vgprs, stack int
		dynamic             bool
	}
	for name, want := range map[string]needs{
		"alone": {6, 1, 0, false}, "tree": {56, 64 + 3, 32 + 16 + 100, false}, "cycle": {56, 4 + 3, 148, true}, "pointer": {6, 61, 8, true},
	} {
		k := o.Kernel(name)
		if got := (needs{k.SGPRCount, k.VGPRCount, k.PrivateSegmentSize, k.UsesDynamicStack}); got != want {
			t.Errorf("%s needs %+v, want %+v", name, got, want)
		}
	}
}

// A SIMD has 512 VGPRs on gfx942 and 1536 on gfx1100, and a workgroup has four SIMDs.
func TestLargestWorkgroupFitsTheRegisters(t *testing.T) {
	for _, c := range []struct {
		target      string
		vgprs, want int
	}{
		{"gfx942", 128, 1024}, {"gfx942", 129, 768}, {"gfx942", 169, 512},
		{"gfx1100", 192, 1024}, {"gfx1100", 193, 896}, {"gfx1100", 256, 640},
	} {
		needs := map[string]emit.Code{"k": {Used: mir.Usage{VGPRs: c.vgprs}}}
		o, err := write(t, c.target, "define amdgpu_kernel void @k() { ret void }", needs)
		if err != nil {
			t.Fatal(err)
		}
		if got := o.Kernel("k").MaxFlatWorkgroupSize; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
		_, err = write(t, c.target, "define amdgpu_kernel void @k() !reqd_work_group_size !0 { ret void }\n!0 = !{i32 32, i32 32, i32 1}", needs)
		if refused := err != nil && strings.Contains(err.Error(), "of its 1024 work-items"); refused != (c.want < 1024) {
			t.Errorf("%+v with a required size: got %v", c, err)
		}
		_, err = write(t, c.target, `define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="768,1024" { ret void }`, needs)
		if refused := err != nil && strings.Contains(err.Error(), "of its 768 work-items"); refused != (c.want < 768) {
			t.Errorf("%+v with a least size: got %v", c, err)
		}
	}
}

func TestAliases(t *testing.T) {
	o, err := write(t, "gfx1100", `
		@outer = alias i16, getelementptr (i8, ptr addrspace(1) @inner, i64 2)
		@inner = alias i32, getelementptr (i32, ptr addrspace(1) @array, i64 1)
		@array = addrspace(1) global [2 x i32] [i32 1, i32 2]
		@pointer = addrspace(1) global ptr addrspace(1) @outer`, nil)
	if err != nil {
		t.Fatal(err)
	}
	if s, want := o.Symbol("outer"), o.Symbol("array").Addr+6; s.Addr != want || s.Size != 2 || o.Relocs[0].Value != want {
		t.Errorf("got %+v and %+v, want the address %#x", s, o.Relocs, want)
	}
}

func TestRefusals(t *testing.T) {
	const g = "@g = addrspace(1) global i32 1\n"
	for source, want := range map[string]string{
		"@u = external addrspace(1) global i32\n@p = addrspace(1) global ptr addrspace(1) @u":     "undefined symbol @u",
		"@l = addrspace(3) global i32 poison\n@p = addrspace(1) global ptr addrspace(3) @l":       "LDS variable @l",
		g + "@p = addrspace(1) global i32 ptrtoint (ptr addrspace(1) @g to i32)":                  "ptrtoint",
		g + "@p = addrspace(1) global i64 xor (i64 ptrtoint (ptr addrspace(1) @g to i64), i64 1)": "xor",
		"@p = addrspace(5) global i32 1": "address space 5",
		"@p = addrspace(1) global {i8, [2000000000 x i8]} {i8 1, [2000000000 x i8] zeroinitializer}": "limit",
		"@p = addrspace(1) global i8 1, align 1073741824":                                            "alignment",
		`@"a\0Ab" = addrspace(1) global i8 1`:                                                        "line break",
		g + `@"\01g" = addrspace(1) global i8 1`:                                                     "same name as that of @g",
		"@k.kd = addrspace(1) global i8 1\ndefine amdgpu_kernel void @k() { ret void }":              "descriptor of kernel @k",
		"define amdgpu_kernel void @huge() { ret void }":                                             "limit on gfx1100 is 262136",
	} {
		_, err := write(t, "gfx1100", source, map[string]emit.Code{"huge": {Frame: mir.Frame{Size: 262140}}})
		if refusal, ok := errors.AsType[*ir.Error](err); !ok || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s\ngot %v, want an error with %q", source, err, want)
		}
	}
}
