package toolchain_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/toolchain"
)

func textInput(source string) []toolchain.Input {
	return []toolchain.Input{{Name: "k.ll", Data: []byte(source)}}
}

var forGFX1100 = toolchain.Options{Targets: []string{"gfx1100"}, Check: true}

// A front end whose runtime hands out only global memory can say so.
func ExampleOptions_assumeSpace() {
	const source = `
declare ptr @runtime_alloc(i64)
define i32 @first_word() {
  %block = call ptr @runtime_alloc(i64 4)
  %word = load i32, ptr %block
  ret i32 %word
}`
	out, err := toolchain.Opt([]toolchain.Input{{Name: "k.ll", Data: []byte(source)}}, []string{"infer-address-spaces"}, toolchain.Options{
		Targets: []string{"gfx1100"},
		AssumeSpace: func(p toolchain.Pointer) toolchain.AddressSpace {
			if p.Kind == toolchain.PointerCallResult && p.Callee == "runtime_alloc" {
				return toolchain.GlobalSpace
			}
			return ""
		},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(string(out[strings.Index(string(out), "define"):]))
	// Output:
	// define i32 @first_word() {
	//   %block = call ptr @runtime_alloc(i64 4)
	//   %block.global = addrspacecast ptr %block to ptr addrspace(1)
	//   %word = load i32, ptr addrspace(1) %block.global, align 4
	//   ret i32 %word
	// }
}

func TestAssumeSpaceSeesEachPointerOnce(t *testing.T) {
	input := textInput(`@cell = addrspace(1) global [2 x ptr] zeroinitializer
define amdgpu_kernel void @k(i32 %n, ptr %out) {
  %kept = load ptr, ptr addrspace(1) getelementptr (ptr, ptr addrspace(1) @cell, i32 1)
  store i32 %n, ptr %kept
  store i32 %n, ptr %out
  ret void
}`)
	var seen []toolchain.Pointer
	opts, answer := forGFX1100, toolchain.LocalSpace
	opts.AssumeSpace = func(p toolchain.Pointer) toolchain.AddressSpace {
		seen = append(seen, p)
		return answer
	}
	out, err := toolchain.Opt(input, []string{"infer-address-spaces"}, opts)
	want := []toolchain.Pointer{
		{Kind: toolchain.PointerArgument, Function: "k", InKernel: true, Name: "out", Index: 1},
		{Kind: toolchain.PointerLoad, Function: "k", InKernel: true, Name: "kept", From: toolchain.GlobalSpace, Variable: "cell"},
	}
	if err != nil || !slices.Equal(seen, want) || strings.Count(string(out), "store i32 %n, ptr addrspace(3)") != 2 {
		t.Errorf("the hook saw %+v, and gave %v\n%s", seen, err, out)
	}
	answer = "lds"
	_, err = toolchain.Compile(input, opts)
	if e, ok := errors.AsType[*toolchain.Error](err); !ok || e.Kind != toolchain.BadUsage {
		t.Errorf("an unknown space gives %v", err)
	}
}

type explained struct {
	Accesses []struct {
		Advice string
		Chains []struct {
			Cause string
			Steps []struct{ IR string }
		}
	}
	Offsets []struct {
		Cause, Space string
		Bytes        int
	}
}

func explainJSON(t *testing.T, source string) (report explained) {
	t.Helper()
	out, err := toolchain.Explain(textInput(source), toolchain.ReportJSON, forGFX1100)
	if err == nil {
		err = json.Unmarshal(out, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestExplainNamesTheCauseAndWhereItIs(t *testing.T) {
	const program = `@tile = internal addrspace(3) global i32 poison
@open = addrspace(1) global ptr null
define weak ptr @replaceable(ptr %x) {
  ret ptr %x
}
define i32 @f(ptr %unknown, i64 %n, i1 %c) {
  %cell = alloca [2 x ptr], addrspace(5)
  %lds = addrspacecast ptr addrspace(3) @tile to ptr
  store volatile ptr %lds, ptr addrspace(5) %cell
  BODY
  %v = load volatile i32, ptr %p
  ret i32 %v
}`
	const reload = "\n%p = load volatile ptr, ptr addrspace(5) %cell"
	for _, test := range []struct{ cause, last, body string }{
		{"unknown-caller", "ptr %unknown", "%p = getelementptr i8, ptr %unknown, i64 %n"},
		{"unknown-callee", "call ptr @replaceable", "%p = call ptr @replaceable(ptr %lds)"},
		{"integer", "inttoptr i64 %n", "%p = inttoptr i64 %n to ptr"},
		{"integer", "inttoptr (i64 64", "%p = select i1 %c, ptr inttoptr (i64 64 to ptr), ptr null"},
		{"mask", "ptrmask", "%p = call ptr @llvm.ptrmask.p0.i64(ptr %lds, i64 %n)"},
		{"memory", "@open", "%p = load ptr, ptr addrspace(1) @open"},
		{"overwritten", "store i8", "store i8 1, ptr addrspace(5) %cell" + reload},
		{"overwritten", "memset", "call void @llvm.memset.p5.i64(ptr addrspace(5) %cell, i8 0, i64 %n, i1 false)" + reload},
		{"misaligned", "load ptr", "%q = getelementptr i8, ptr addrspace(5) %cell, i32 4\n%p = load ptr, ptr addrspace(5) %q"},
		{"escape", "ptrtoint", "%bits = ptrtoint ptr addrspace(5) %cell to i32\nstore i32 %bits, ptr addrspace(1) @open" + reload},
		{"typed", "@open", "%p = select i1 %c, ptr %lds, ptr addrspacecast (ptr addrspace(1) @open to ptr)"},
	} {
		report := explainJSON(t, strings.Replace(program, "BODY", test.body, 1))
		if len(report.Accesses) != 1 {
			t.Fatalf("%s: %+v", test.body, report)
		}
		if chain := report.Accesses[0].Chains[0]; chain.Cause != test.cause || !strings.Contains(chain.Steps[len(chain.Steps)-1].IR, test.last) {
			t.Errorf("%s: got %+v, want %s at %s", test.body, chain, test.cause, test.last)
		}
	}
}

func TestExplainNamesWhatKeepsAnOffsetOut(t *testing.T) {
	report := explainJSON(t, `define void @f(ptr %p, ptr addrspace(5) %own, ptr addrspace(1) %far, ptr addrspace(3) %near) {
  %a = getelementptr i8, ptr %p, i32 4
  store i32 0, ptr %a
  %b = getelementptr i8, ptr addrspace(5) %own, i32 8
  store i32 0, ptr addrspace(5) %b
  %c = getelementptr inbounds i8, ptr addrspace(1) %far, i32 100000
  store i32 0, ptr addrspace(1) %c
  %d = getelementptr i8, ptr addrspace(3) %near, i32 16
  store i32 0, ptr addrspace(3) %d
  ret void
}`)
	if got, want := fmt.Sprint(report.Offsets), "[{other-object generic 4} {negative-base private 8} {range global 100000}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSpecialisationKeepsToItsBudget(t *testing.T) {
	source := `@g = addrspace(1) global i32 0
@l = addrspace(3) global i32 poison
define internal void @h(ptr %a, ptr %b, ptr %c, ptr %d, ptr %e, ptr %f) noinline {
`
	for _, p := range "abcdef" {
		source += fmt.Sprintf("  store volatile i32 0, ptr %%%c\n", p)
	}
	source += "  ret void\n}\ndefine amdgpu_kernel void @k() {\n"
	for combination := range 64 {
		var args []string
		for bit := range 6 {
			args = append(args, "ptr addrspacecast ("+[]string{"ptr addrspace(1) @g", "ptr addrspace(3) @l"}[combination>>bit&1]+" to ptr)")
		}
		source += "  call void @h(" + strings.Join(args, ", ") + ")\n"
	}
	source += "  ret void\n}"
	out, err := toolchain.Opt(textInput(source), []string{"infer-address-spaces"}, forGFX1100)
	if copies := strings.Count(string(out), "define internal"); err != nil || copies != 32 {
		t.Errorf("%d copies, want 32: %v", copies, err)
	}
	if report := explainJSON(t, source); len(report.Accesses) == 0 || !strings.Contains(report.Accesses[0].Advice, "more combinations") {
		t.Errorf("the report does not blame the budget: %+v", report)
	}
}
