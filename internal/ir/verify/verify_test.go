package verify

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

func parse(t *testing.T, src string) *ir.Module {
	t.Helper()
	m, err := text.Parse("in.ll", []byte(src))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func in(body string) string {
	return "%opaque = type opaque\ndefine void @f(i32 %x, float %y, ptr %p, i1 %c) {\nentry:\n" + body + "\nret void\n}"
}

func TestRefusals(t *testing.T) {
	const diamond = "br i1 %c, label %a, label %b\na:\n%v = add i32 %x, 1\nbr label %b\nb:\n"
	for _, c := range [][2]string{
		{in(diamond + "add i32 %v, 1"), "not defined on every path"},
		{in(diamond + "phi i32 [%v, %a], [%v, %entry]"), "not defined on every path"},
		{in("%v = add i32 %v, 1"), "not defined on every path"},
		{in(diamond + "phi i32 [0, %a]"), "lacks a value for the edge from %entry"},
		{in(diamond + "phi i32 [0, %a], [0, %entry], [0, %b]"), "names %b, which does not branch"},
		{in(diamond + "phi i32 [0, %a], [0, %entry], [0, %a]"), "more often"},
		{in(diamond + "freeze i8 0\nphi i32 [0, %a], [0, %entry]"), "phis must come first"},
		{in("br i1 %c, label %a, label %a\na:\nphi i32 [0, %entry], [1, %entry]"), "different values for %entry"},
		{in("br label %entry\na:"), "entry block"},
		{in("br i32 %x, label %a, label %a\na:"), "the condition has type i32"},
		{in("switch i32 %x, label %a [i32 1, label %a i32 1, label %a]\na:"), "a case twice"},
		{in("switch i32 %x, label %a [i32 %x, label %a]\na:"), "integer constant"},
		{in("ret i32 0\na:"), "the value returned has type i32, but void"},
		{in("fadd i32 %x, %x"), "fadd does not apply to i32"},
		{in("and float %y, %y"), "and does not apply to float"},
		{in("icmp eq float %y, %y"), "icmp does not apply"},
		{in("zext i32 %x to i32"), "zext cannot turn i32 into i32"},
		{in("bitcast ptr %p to ptr addrspace(1)"), "bitcast cannot"},
		{in("bitcast i32 %x to <3 x i8>"), "bitcast cannot"},
		{in("freeze i64 trunc (i8 1 to i64)"), "trunc cannot"},
		{in("select <2 x i1> undef, i32 0, i32 1"), "the condition"},
		{in("getelementptr {i8}, ptr %p, i32 0, i32 %x"), "constant i32 below 1"},
		{in("getelementptr i8, ptr %p, i32 0, i32 0"), "too many indices"},
		{in("getelementptr %opaque, ptr %p, i32 1"), "has no size"},
		{in("shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4>"), "below 4"},
		{in("insertelement <2 x i8> undef, i32 %x, i32 0"), "the element has type i32"},
		{in("load i32, i32 %x"), "not a pointer"},
		{in("load [100000 x i8], ptr %p"), "more than 65536 members"},
		{in("load atomic i32, ptr %p release"), "cannot release"},
		{in("store atomic i24 0, ptr %p monotonic"), "cannot be accessed atomically"},
		{in("atomicrmw add ptr %p, float %y monotonic"), "applies to integers"},
		{in("cmpxchg ptr %p, i32 0, i32 1 seq_cst release"), "cannot release"},
		{in("fence monotonic"), "a fence is"},
		{in("alloca i32, addrspace(3)"), "address space 5"},
		{in("call void (i8) @f()"), "has 0 arguments"},
		{in("call float @llvm.fma.f32(float %y)"), "takes 3 arguments, not 1"},
		{in("call i32 @llvm.smin.i32(i32 %x, i8 0)"), "argument 2 of llvm.smin cannot have type i8"},
		{in("call i32 @llvm.ctlz.i32(i32 %x, i1 %c)"), "argument 2 of llvm.ctlz must be a constant"},
		{in("call i64 @llvm.amdgcn.workitem.id.x()"), "cannot return i64"},
		{"define amdgpu_kernel i32 @k() { ret i32 0 }", "a kernel returns void"},
		{"define amdgpu_ps void @k() { ret void }", "calling convention 89"},
		{"define void @k() !reqd_work_group_size !{i32 1} { ret void }", "three integers"},
		{"declare internal void @k()", "a declaration must be external"},
		{"@g = global [2000000000 x i8] zeroinitializer", "larger than the limit"},
	} {
		if err := Module(parse(t, c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestNearMisses(t *testing.T) {
	for _, body := range []string{
		"ret void\nunreached:\n%v = add i32 %v, 1",
		"br label %b\na:\nadd i32 %v, 1\nret void\nb:\n%v = add i32 %x, 1\nbr label %a\nunreached:",
		"br i1 %c, label %a, label %a\na:\nphi <2 x i8> [<i8 1, i8 2>, %entry], [<i8 1, i8 2>, %entry]",
		"getelementptr {i8, i8}, ptr %p, <2 x i32> zeroinitializer, <2 x i32> splat (i32 1)",
		"call float @llvm.vector.reduce.fadd.v2f32(float %y, <2 x float> undef)",
	} {
		if err := Module(parse(t, in(body))); err != nil {
			t.Errorf("%s\n%v", body, err)
		}
	}
}

func TestEveryIntrinsicHasASignature(t *testing.T) {
	for id := ir.NotIntrinsic + 1; id < ir.NumIntrinsics; id++ {
		if id.Signature() == nil && !strings.HasPrefix(id.Name(), "wavec.") {
			t.Errorf("llvm.%s has none", id.Name())
		}
	}
}

// TestDominance holds the graph to the definition: a dominates b if removing a
// cuts b off from the entry.
func TestDominance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		n, src := 2+random.IntN(14), "define void @f(i1 %c) {\n"
		for b := range n {
			src += fmt.Sprintf("b%d: br i1 %%c, label %%b%d, label %%b%d\n", b, 1+random.IntN(n-1), min(b+1+random.IntN(2), n-1))
		}
		f := parse(t, src+"}").Funcs()[0]
		var g graph
		g.build(f)
		for a := range ir.Block(n) {
			reached := slices.DeleteFunc([]ir.Block{ir.Entry}, func(b ir.Block) bool { return b == a })
			for i := 0; i < len(reached); i++ {
				for _, succ := range f.Succs(reached[i]) {
					if succ != a && !slices.Contains(reached, succ) {
						reached = append(reached, succ)
					}
				}
			}
			for b := range ir.Block(n) {
				if g.reachable(b) && g.dominates(a, b) == slices.Contains(reached, b) {
					t.Fatalf("dominates(%d, %d) is wrong in\n%s", a, b, src)
				}
			}
		}
	}
}
