package legalize

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// The values that legal code computes are tested in e2e/known/arith.

func legalize(t *testing.T, processor, source string) (*Plan, error) {
	t.Helper()
	m, err := text.Parse("test.ll", []byte(`target datalayout = "p3:32:32-p5:32:32-A5"`+"\n!0 = !{}\n"+source))
	if err != nil {
		t.Fatal(err)
	}
	m.Layout = target.Layout
	machine, err := target.Parse(processor)
	if err != nil {
		t.Fatal(err)
	}
	machine.Optimize = true
	plan, err := Module(m, machine)
	if err != nil {
		return nil, err
	}
	for _, f := range m.Funcs() {
		if err := plan.Function(f); err != nil {
			return nil, err
		}
		if err := Check(f, machine); err != nil {
			t.Fatalf("%v\n%s", err, text.FuncString(f))
		}
	}
	return plan, nil
}

func mustLegalize(t *testing.T, processor, source string) *Plan {
	t.Helper()
	plan, err := legalize(t, processor, source)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (p *Plan) text(name string) string     { return text.FuncString(p.module.Lookup(name).Func) }
func (p *Plan) named(name string) *FuncPlan { return p.Of(p.module.Lookup(name).Func) }

// function wraps a body that may use an assortment of parameters.
func function(body string) string {
	return `define void @f(ptr %flat, ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %l, i32 %i, i64 %j, float %x) {
` + strings.ReplaceAll(body, "; ", "\n") + "\nret void\n}\n"
}

func TestForms(t *testing.T) {
	const second = "%p4 = getelementptr i8, ptr addrspace(1) %p, i64 4; "
	for _, c := range []struct{ name, body, want, not string }{
		{
			"a loaded byte needs no mask", "%a = load i8, ptr %flat; %b = lshr i8 %a, 1; %c = zext i8 %b to i32; store i32 %c, ptr %flat",
			`lshr i32`, ` and `,
		},
		{
			"a copied vector is not taken apart", "%a = load <8 x i8>, ptr addrspace(1) %p; store <8 x i8> %a, ptr addrspace(1) %q",
			`(?s)load <2 x i32>.*store <2 x i32>`, ` or `,
		},
		{"a constant offset stays in bounds", "%a = getelementptr inbounds {i32, i32}, ptr %flat, i64 %j, i32 1", `inbounds i8, ptr %\w+, i64 4`, ""},
		{
			"a constant from an index does not", "%k = add nsw i32 %i, 3; %a = getelementptr inbounds i32, ptr %flat, i32 %k",
			`getelementptr i8, ptr %\w+, i64 12`, `inbounds`,
		},
		{
			"unless no step goes backwards", "%m = and i32 %i, 255; %k = add nsw i32 %m, 3; %a = getelementptr inbounds i32, ptr %flat, i32 %k",
			`inbounds i8, ptr %\w+, i64 12`, "",
		},
		{"a sum that may wrap keeps its constant", "%k = add i32 %i, 3; %a = getelementptr i32, ptr %flat, i32 %k", `sext i32 %k`, `i64 12`},
		{
			"a constant base that moves outwards is not in bounds",
			"%a = getelementptr inbounds i8, ptr %flat, i64 64; %b = getelementptr inbounds i8, ptr %a, i64 %j",
			`getelementptr i8, ptr %\w+, i64 64`, "",
		},
		{"generic null is all ones in LDS", "store i32 0, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))", `inttoptr i32 -1`, ""},
		{"address zero of LDS is not null", "store i32 0, ptr addrspacecast (ptr addrspace(3) null to ptr)", `aperture.shared`, `ptr null`},
		{"neighbouring loads merge", second + "%a = load i32, ptr addrspace(1) %p4; %b = load float, ptr addrspace(1) %p", `load <2 x i32>`, `load i32`},
		{
			"but not across a store that may alias",
			second + "%a = load i32, ptr addrspace(1) %p; store i32 0, ptr %flat; %b = load i32, ptr addrspace(1) %p4", "", `load <2`,
		},
		{
			"nor across a store to the second",
			second + "%a = load i32, ptr addrspace(1) %p; store i8 0, ptr addrspace(1) %p4; %b = load i32, ptr addrspace(1) %p4", "", `load <2`,
		},
		{
			"stores merge across another space",
			second + "store i32 1, ptr addrspace(1) %p; %a = load i32, ptr addrspace(3) %l; store i32 %a, ptr addrspace(1) %p4", `store <2 x i32>`, "",
		},
		{
			"but not across a load of the first",
			second + "store i32 1, ptr addrspace(1) %p; %a = load i16, ptr addrspace(1) %p; store i32 2, ptr addrspace(1) %p4", "", `store <2`,
		},
		{"nor across a fence", second + "store i32 1, ptr addrspace(1) %p; fence release; store i32 2, ptr addrspace(1) %p4", "", `store <2`},
		{"nor when volatile", second + "store volatile i32 1, ptr addrspace(1) %p; store volatile i32 2, ptr addrspace(1) %p4", "", `store <2`},
		{
			"halves stay in pairs, through a loop too",
			"%a = load <2 x half>, ptr %flat; br label %h; h:; %s = phi <2 x half> [zeroinitializer, %0], [%t, %h]; " +
				"%m = fmul contract <2 x half> %a, %a; %t = fsub contract <2 x half> %s, %m; br i1 poison, label %h, label %e; " +
				"e:; store <2 x half> %t, ptr %flat",
			`(?s)phi i32.*packed.fma`, ` or |perm|phi half`,
		},
		{"a product of arithmetic is quiet", "%a = fmul float %x, %x; %b = call float @llvm.minnum.f32(float %a, float 1.0)", `minnum`, `canonicalize`},
		{"an argument may not be", "%b = call float @llvm.minnum.f32(float %x, float 1.0)", `canonicalize`, ""},
		{"a 64-bit generic atomic tests for private", "%a = atomicrmw add ptr %flat, i64 1 monotonic", `aperture.private`, ""},
		{"a 32-bit one does not", "%a = atomicrmw add ptr %flat, i32 1 monotonic", `atomicrmw add`, `aperture`},
		{
			"a phi's expression is made in the predecessor",
			"br label %a; a:; %r = phi ptr [addrspacecast (ptr addrspace(3) null to ptr), %0], [%r, %a]; br i1 poison, label %a, label %b; b:",
			`(?s)aperture.shared.*br label %a.*phi`, "",
		},
	} {
		got := mustLegalize(t, "gfx1100", function(c.body)).text("f")
		if !regexp.MustCompile(c.want).MatchString(got) || c.not != "" && regexp.MustCompile(c.not).MatchString(got) {
			t.Errorf("%s: want %q and not %q in\n%s", c.name, c.want, c.not, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		function("%a = load fp128, ptr %flat"):                                        "no 128-bit floats",
		function("%a = load i2048, ptr %flat"):                                        "the widest integer is i1024",
		function("%a = load [1000000 x i32], ptr %flat"):                              "more than 65536 scalars",
		function("%a = load i32, ptr addrspace(7) null"):                              "address space 7",
		function("store i32 0, ptr addrspace(4) null"):                                "cannot be written",
		function("%a = load atomic i128, ptr %flat monotonic, align 16"):              "no atomic access of 16 bytes",
		function("%a = atomicrmw add ptr %flat, i32 1 monotonic, align 2"):            "must be aligned",
		function("%a = call double @llvm.exp.f64(double 1.0)"):                        "no llvm.exp for double",
		function("call void @g()") + "declare void @g()":                              "@g, which is not defined",
		function("call void @llvm.novel()") + "declare void @llvm.novel()":            "llvm.novel is not supported",
		function("store i8 0, ptr addrspace(3) @v") + "@v = addrspace(3) global i8 1": "cannot have an initialiser",

		"@v = addrspace(3) global [65537 x i8] poison\ndefine amdgpu_kernel void @k() {\nstore i8 0, ptr addrspace(3) @v\nret void\n}": "needs 65537 bytes of LDS, and gfx1100 has 65536",
	} {
		_, err := legalize(t, "gfx1100", source)
		if fault := (*ir.Error)(nil); !errors.As(err, &fault) || !strings.Contains(fault.Message, want) {
			t.Errorf("got %v, want %q for\n%s", err, want, source)
		}
	}
}

func TestKernelArguments(t *testing.T) {
	plan := mustLegalize(t, "gfx1100", `
define amdgpu_kernel void @k(i8 %a, <3 x i32> %b, i1 %c, ptr addrspace(4) byref({i8, i64}) align 32 %s, i24 %d) #0 {
  call void @outer()
  ret void
}
define amdgpu_kernel void @plain(i8 %a) {
  ret void
}
define void @outer() {
  call void @inner()
  ret void
}
define void @inner() "amdgpu-no-heap-ptr" {
  %p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %p, ptr null
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  call void @outer()
  ret void
}
attributes #0 = { "amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr" }`)
	k := plan.named("k").Kernel
	var got [][2]int
	for _, arg := range k.Args {
		got = append(got, [2]int{arg.Offset, arg.Size})
	}
	if want := [][2]int{{0, 1}, {16, 16}, {32, 1}, {64, 16}, {80, 4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("offsets and sizes are %v, want %v", got, want)
	}
	if k.ImplicitOffset != 88 || k.KernargSize != 88+256 || k.KernargAlign != 32 {
		t.Errorf("the segment is %+v", k)
	}
	if plain := plan.named("plain").Kernel; plain.KernargSize != 4 || plain.ImplicitSize != 0 {
		t.Errorf("without implicit arguments the segment is %+v", plain)
	}
	if got, want := plan.named("k").Inputs, target.Inputs(0).With(target.KernargPtr).With(target.WorkItemIDY); got != want {
		t.Errorf("inputs are %b, want %b", got, want)
	}
	if k.Services.Omits(hsaco.HiddenHostcallBuffer) || !k.Services.Omits(hsaco.HiddenHeapV1) {
		t.Errorf("the kernel's services are %b", k.Services)
	}
}

func TestLDSLayout(t *testing.T) {
	plan := mustLegalize(t, "gfx1100", `
@shared = addrspace(3) global [3 x i32] poison
@byte = addrspace(3) global i8 poison
@long = addrspace(3) global i64 poison
@sized = external addrspace(3) global [0 x i32], align 16
@table = constant ptr @callee
define void @callee() {
  store volatile i32 1, ptr addrspace(3) @shared
  store volatile i32 2, ptr addrspace(3) @sized
  ret void
}
define amdgpu_kernel void @direct() {
  store i8 3, ptr addrspace(3) @byte
  store i64 4, ptr addrspace(3) @long
  call void @callee()
  ret void
}
define amdgpu_kernel void @indirect(ptr %f) {
  call void %f()
  ret void
}
define amdgpu_kernel void @alone() {
  store i8 3, ptr addrspace(3) @byte
  ret void
}`)
	for _, c := range []struct {
		kernel, variable string
		address, size    int
		dynamic          bool
	}{
		{"direct", "shared", 0, 32, true}, {"direct", "long", 16, 32, true}, {"direct", "byte", 24, 32, true},
		{"direct", "sized", 32, 32, true}, {"indirect", "sized", 32, 32, true}, {"alone", "byte", 0, 1, false},
	} {
		k := plan.named(c.kernel).Kernel
		if at := plan.ldsAddress(plan.module.Lookup(c.variable), k); int(at) != c.address || k.LDSSize != c.size || k.DynamicLDS != c.dynamic {
			t.Errorf("want %+v, got address %d in %+v", c, at, k)
		}
	}
}

// TestAtomicLoops lists, for the processors in order, where llc-22 keeps the
// instruction (N) and where it makes a compare-and-swap loop (c).
func TestAtomicLoops(t *testing.T) {
	const (
		agent  = ` syncscope("agent") monotonic`
		system = ` monotonic`
		coarse = ` monotonic, !amdgpu.no.fine.grained.memory !0`
		near   = ` monotonic, !amdgpu.no.remote.memory !0`
	)
	for _, c := range [][2]string{
		{"add ptr addrspace(1) %p, i32 1" + system, "NNNNN"},
		{"sub ptr addrspace(1) %p, i32 1" + system, "ccccc"},
		{"max ptr addrspace(1) %p, i64 1" + agent, "cNccN"},
		{"and ptr %flat, i32 1" + near, "NNNNN"},
		{"nand ptr addrspace(3) %l, i32 1" + system, "ccccc"},
		{"fadd ptr addrspace(3) %l, float 1.0" + system, "NNNNN"},
		{"fadd ptr addrspace(3) %l, double 1.0" + system, "NNccc"},
		{"fadd ptr addrspace(1) %p, float 1.0" + agent, "cNccN"},
		{"fadd ptr addrspace(1) %p, float 1.0" + near, "cNccN"},
		{"fadd ptr addrspace(1) %p, float 1.0" + coarse, "cNcNN"},
		{"fadd ptr addrspace(1) %p, float 1.0" + coarse + ", !amdgpu.ignore.denormal.mode !0", "NNcNN"},
		{"fadd ptr addrspace(1) %p, <2 x half> zeroinitializer" + coarse, "NNccN"},
		{"fadd ptr addrspace(3) %l, <2 x bfloat> zeroinitializer" + system, "cNccN"},
		{"usub_sat ptr addrspace(1) %p, i32 1" + near, "ccNNN"},
		{"fmax ptr addrspace(1) %p, float 1.0" + coarse, "ccNNN"},
		{"fmin ptr addrspace(1) %p, double 1.0" + coarse, "NNNcc"},
	} {
		for i, processor := range []string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"} {
			got := mustLegalize(t, processor, function(fmt.Sprint("%a = atomicrmw ", c[0]))).text("f")
			if strings.Contains(got, "cmpxchg") != (c[1][i] == 'c') {
				t.Errorf("%s on %s: want %c, got\n%s", c[0], processor, c[1][i], got)
			}
		}
	}
}
