package text_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
)

func read(t testing.TB, name string) []byte {
	t.Helper()
	src, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func parse(t testing.TB, src []byte) *ir.Module {
	t.Helper()
	m, err := text.Parse("in.ll", src)
	if err == nil {
		err = verify.Module(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestPrintsWhatItRead(t *testing.T) {
	src := read(t, "syntax.ll")
	got := string(text.Print(parse(t, src)))
	wantAll(t, got, strings.Split(string(src), "\n")[1:]...)
	wantAll(t, got, "declare { float, i32 } @llvm.frexp.f32.i32(float)")
}

func TestSavedOnWindows(t *testing.T) {
	for _, name := range []string{"syntax.ll", "debug.ll"} {
		src := read(t, name)
		saved := append([]byte("\ufeff"), bytes.ReplaceAll(src, []byte("\n"), []byte("\r\n"))...)
		if !bytes.Equal(text.Print(parse(t, saved)), text.Print(parse(t, src))) {
			t.Errorf("%s reads differently with a BOM and CRLF", name)
		}
	}
}

func TestRetiredForms(t *testing.T) {
	wantAll(t, string(text.Print(parse(t, read(t, "retired.ll")))),
		"%list = type { ptr addrspace(1), ptr, float }",
		"ptr addrspace(1) captures(none) readonly %in",
		"{ memory(argmem: read) }",
		"@llvm.lifetime.start.p5(ptr addrspace(5) %slot)",
		"(ptr addrspace(5) align 4 %bytes, ptr addrspace(1) align 4 @head, i32 4, i1 false)",
		`%n = atomicrmw volatile uinc_wrap ptr addrspace(3) %count, i32 16 syncscope("agent") monotonic`,
		`%m = atomicrmw udec_wrap ptr addrspace(3) %count, i32 1 syncscope("agent") seq_cst`,
		"fadd ptr addrspace(1) %pair, <2 x bfloat>",
		"@llvm.ldexp.f32.i32(float %y, i32 %n)")
}

func TestIntrinsicNames(t *testing.T) {
	for name, want := range map[string]ir.Intrinsic{
		"fabs": ir.FAbs, "fabs.v2bf16": ir.FAbs, "memcpy.inline.p0.p0.i64": ir.MemcpyInline,
		"amdgcn.sad.u8": ir.AMDSadU8, "amdgcn.s.sendmsg.rtn.i32": ir.AMDSSendmsgRtn,
		"amdgcn.s.barrier.signal": ir.AMDSBarrierSignal, "amdgcn.rsq.future.f32": ir.NotIntrinsic,
		"memset.pattern.p0.i32.i64": ir.NotIntrinsic, "exp2.float": ir.Exp2, "returnaddress.p0": ir.Returnaddress,
	} {
		m, err := text.Parse("in.ll", []byte("define void @f() { call void @llvm."+name+"() ret void }"))
		if err != nil {
			t.Fatal(err)
		}
		f := m.Funcs()[0]
		if got := f.Inst(f.Blocks[0].Insts[0]).Intrinsic(); got != want {
			t.Errorf("llvm.%s is taken for %q", name, got.Name())
		}
	}
}

func TestTargetDecidesPointerAlignment(t *testing.T) {
	const body = "define void @f(ptr %p) { load ptr addrspace(3), ptr %p ret void }"
	for triple, want := range map[string]string{"": "align 4", "spirv64": "align 8", "spirv32": "align 4"} {
		wantAll(t, string(text.Print(parse(t, []byte(body+` target triple = "`+triple+`"`)))), want)
	}
}

func TestDataLayoutCountsWhereItMatters(t *testing.T) {
	for _, c := range []struct {
		spec, uses string
		fits       bool
	}{
		{"p270:32:32", "ptr", true}, {"p5:64:64", "ptr", true}, {"p5:64:64", "ptr addrspace(5)", false},
		{"pz5:32:32", "ptr addrspace(5)", true}, {"po5:32:32", "ptr addrspace(5)", false},
		{"p1:64:64:64:32", "ptr addrspace(1)", false}, {"p:32:32", "i8", true}, {"p:32:32", "ptr addrspace(1)", false}, {"E", "i8", false},
		{"i128:128", "{ i128, i128 }", true}, {"i128:128", "{ i64, i128 }", false}, {"i128:128", "{ [1 x i128], i8 }", false},
		{"i128:128", "<{ i8, i128 }>", true}, {"i64:32", "i32", true}, {"i64:32", "i48", false},
		{"v96:32", "<4 x float>", true}, {"v96:32", "<3 x float>", false}, {"f80:32", "double", true},
		{"ve", "float", true}, {"ve", "<3 x float>", false},
		{"p3(lds):32:32", "ptr addrspace(3)", true}, {"p3(lds):64:64", "ptr addrspace(3)", false},
		{"a:64", "{ i64 }", true}, {"a:64", "{ i8 }", false}, {"s0:64:64", "i8", true},
	} {
		_, err := text.Parse("in.ll", []byte(`target datalayout = "`+c.spec+`" @g = external global `+c.uses))
		if c.fits && err != nil || !c.fits && (err == nil || !strings.Contains(err.Error(), `"`+c.spec+`" in the data layout does not fit`)) {
			t.Errorf("%s with %s: got %v", c.spec, c.uses, err)
		}
	}
}

func TestFrontEndsOwnNamesArePassedOver(t *testing.T) {
	parse(t, []byte(`define void @f() "my-attribute" "amdgpu-no-future-input" { ret void, !my.note !{} }
		!llvm.module.flags = !{!{i32 2, !"my-flag", i32 1}}`))
}

func TestBracesInStringsAndComments(t *testing.T) {
	m := parse(t, []byte("define void @f() {\n; }\n/* } */ call void asm \"\n}\", \"\"()\n  ret void }\ndefine void @g() {\nret void\n}"))
	if len(m.Funcs()) != 2 {
		t.Errorf("got %d functions", len(m.Funcs()))
	}
}

func TestErrors(t *testing.T) {
	in := func(body string) string { return "define void @f(i32 %x) {\n" + body + "\nret void\n}" }
	for _, c := range [][2]string{
		{"hello", "1:1: error: expected LLVM IR"},
		{in("%y = ad i32 %x, 1"), "2:6: error: expected an instruction, found 'ad'"},
		{in("%y = add i64 %x, 1"), "2:14: error: '%x' has type i32, but i64 is expected"},
		{in("%y = add i32 %z, 1"), "2:14: error: %z is not defined"},
		{in("%y = add i32 %z, 1\n%z = add i8 1, 1"), "2:14: error: the value has type i8, but i32 is expected"},
		{in("%x = add i32 1, 1"), "2:1: error: %x is defined twice"},
		{in("br label %gone"), "2:10: error: %gone is not defined"},
		{in("br label %x"), "2:10: error: a value and a label have the same name"},
		{in("%y = add i32 1, 1\nnext:"), "3:1: error: the block before this has no terminator"},
		{in("%y = fence acquire"), "2:1: error: the instruction has no result"},
		{in("call void @g()"), "2:11: error: @g is not declared"},
		{in("invoke void @f()"), "2:1: error: the instruction 'invoke' is not supported"},
		{in(`call void @f(i32 0) [ "deopt"() ]`), "2:21: error: operand bundles are not supported"},
		{in(`fence syncscope("galaxy") acquire`), `2:17: error: unknown synchronisation scope "galaxy"`},
		{in("load i8, ptr null, align 3"), "2:26: error: an alignment is a power of two"},
		{in("extractvalue {i8} undef, 1"), "2:24: error: the indices select no member of { i8 }"},
		{in("fneg float 0x3FB999999999999A"), "2:12: error: float cannot hold 0x3FB999999999999A exactly"},
		{in("fneg half 65520.0"), "2:11: error: 65520.0 is out of the range of half"},
		{in("fneg float 1.0e-99"), "2:12: error: 1.0e-99 is out of the range of float"},
		{in("fneg float +infinity"), "2:12: error: expected a value of type float"},
		{in("fence acquire, !amdgpu.future !{}"), `2:16: error: the metadata "amdgpu.future" is unknown`},
		{in("fptosi float 1.5 to i32, !spirv.Decorations !{!{i32 39, i32 0}}"), "can only hold hints"},
		{`declare void @f() "instrument-function-entry"="g"`, "makes LLVM add calls"},
		{`declare void @f() "amdgpu-future"`, `1:19: error: the attribute "amdgpu-future" is unknown`},
		{`!llvm.module.flags = !{!{i32 1, !"future-abi", i32 1}}`, `the module flag "future-abi" is unknown`},
		{`!llvm.module.flags = !{!{i32 7, !"amdgpu.future", i32 1}}`, `the module flag "amdgpu.future" is unknown`},
		{"attributes #0 = { future }\n!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.1 (x)\"}", "the attribute 'future' is unknown"},
		{"attributes #0 = { future }\n!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.1 (x)\"}", "written by clang version 99.1; wavec knows"},
		{in("fneg float 1.0, !dbg !9"), "2:22: error: the metadata !9 is not defined"},
		{"define void @f() {\nret void\ndefine void @g() {\nret void\n}", "3:1: error: expected an instruction, found 'define'"},
		{"define void @f() {\nret void\n", "2:9: error: expected an instruction, found the end of the file"},
		{"define void @f() {\nret void\ndefine void @g() {\nret void\n", "1:18: error: the bracket is never closed"},
		{"@a = global i8 0\n@a = global i8 0", "2:1: error: @a is defined twice"},
		{"@a = global i8 0 1", "1:18: error: expected a function, a global"},
		{"@a = global [2 x i8] [i8 0]", "1:22: error: [2 x i8] has 2 members, not 1"},
		{"@a = thread_local global i8 0", "1:6: error: thread-local variables are not supported"},
		{"@a = global <vscale x 1 x i8> undef", "1:14: error: scalable vectors are not supported"},
		{"@a = global i99999 0", "1:13: error: an integer type has 1 to 16383 bits"},
		{`@"é" = global i8 “0”`, "1:18: error: unexpected character '“'"},
		{`@a = global [1 x i8] c"x`, "1:23: error: the string never ends"},
		{"%t = type { %t }", "1:13: error: the type contains itself"},
		{"@a = global " + strings.Repeat("[1 x ", 100_000), "nests more than 256 deep"},
		{`target triple = "x86_64-linux-gnu"`, `1:1: error: the module is for "x86_64-linux-gnu"`},
	} {
		_, err := text.Parse("in.ll", []byte(c[0]))
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80q:\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestDescribe(t *testing.T) {
	m := parse(t, read(t, "debug.ll"))
	f := m.Funcs()[0]
	got := diag.Report(text.Describe(m, f.Errorf(f.Blocks[0].Insts[0], "no")).WithHint("yes"))
	const want = "in.ll:6:3: error: no\n  %y = add i32 %x, 1, !dbg !6\n  ^\nnote: compiled from /include/k.h:3:14\nhint: yes"
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestPrintsInMidPass(t *testing.T) {
	f := parse(t, []byte("define i32 @f(i32 %x) { %y = add i32 %x, 0 %z = mul i32 %y, %y ret i32 %z }")).Funcs()[0]
	x, y, z := f.Params[0], f.Blocks[0].Insts[0], f.Blocks[0].Insts[1]
	f.Replace(y, x)
	f.Remove(z)
	b := ir.Builder{Func: f, Block: f.NewBlock()}
	b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: ir.Vector(ir.I32, 2)}, y, f.Const(ir.I32, 7))
	wantAll(t, text.FuncString(f), "ret void <removed>",
		"%2 = insertelement <2 x i32> poison, i32 %x, i32 0\n  %3 = insertelement <2 x i32> %2, i32 7, i32 1")
}

// FuzzParse checks that any text gives a located error or a module, and that
// the printing of a valid module reads back as a valid module.
func FuzzParse(f *testing.F) {
	for _, name := range []string{"syntax.ll", "retired.ll", "debug.ll"} {
		f.Add(read(f, name))
		for part := range bytes.SplitSeq(read(f, name), []byte("\n\n")) {
			f.Add(part)
		}
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		m, err := text.Parse("in.ll", src)
		if e, ok := errors.AsType[*diag.Error](err); err != nil {
			if !ok || e.Line == 0 || e.Error() == "" {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		if fault, ok := errors.AsType[*ir.Error](verify.Module(m)); ok {
			_ = text.Describe(m, fault).Error()
			return
		}
		parse(t, text.Print(m))
	})
}

func BenchmarkParse(b *testing.B) {
	src := read(b, "syntax.ll")
	b.SetBytes(int64(len(src)))
	for b.Loop() {
		if _, err := text.Parse("in.ll", src); err != nil {
			b.Fatal(err)
		}
	}
}

func TestModuleAssemblyIsRefusedUnlessBlank(t *testing.T) {
	for source, isBlank := range map[string]bool{
		`module asm ""`:                                 true,
		`module asm "s_nop 0"`:                          false,
		`module asm(target_cpu: "gfx942") "" " "`:       true,
		`module asm(target_cpu: "gfx942") "" "s_nop 0"`: false,
	} {
		_, err := text.Parse("in.ll", []byte(source))
		if isBlank != (err == nil) || !isBlank && !strings.Contains(err.Error(), "module-level assembly") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
