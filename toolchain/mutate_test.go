package toolchain

import (
	"errors"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var mutants = flag.Int("mutants", 1000, "how many mutants TestMutantsAreNeverBugs compiles")

const mutantSeed = `
%pair = type { i32, [2 x float] }
@tile = internal addrspace(3) global [4 x i32] poison, align 16
@table = addrspace(4) constant %pair { i32 1, [2 x float] [float 1.0, float 2.0] }
@other = alias i32, ptr addrspace(4) @table
define internal %pair @helper(ptr %p, i64 %n) noinline {
  %v = load %pair, ptr %p, align 4
  %t = trunc i64 %n to i32
  %r = insertvalue %pair %v, i32 %t, 0
  ret %pair %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, <2 x half> %h) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %slot = alloca %pair, align 4, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) %slot, ptr addrspace(4) @other, i32 12, i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds [4 x i32], ptr addrspace(3) @tile, i32 0, i32 %i
  %old = atomicrmw add ptr addrspace(3) %at, i32 %id syncscope("workgroup") monotonic
  %next = add nuw i32 %i, 1
  switch i32 %old, label %loop [ i32 1, label %done ]
done:
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %got = call %pair @helper(ptr %flat, i64 7)
  %x = extractvalue %pair %got, 1, 1
  %y = call float @llvm.fabs.f32(float %x)
  %both = shufflevector <2 x half> %h, <2 x half> undef, <2 x i32> <i32 1, i32 0>
  %bits = bitcast <2 x half> %both to i32
  %less = icmp ult i32 %bits, %n
  %z = select i1 %less, float %y, float 0.0
  %lane = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %bits)
  store i32 %lane, ptr addrspace(1) %out
  store volatile float %z, ptr addrspace(1) %out
  ret void
}`

// mutantFamilies are the words that may stand for each other.
var mutantFamilies = [][]string{
	{"i1", "i7", "i32", "i64", "i200", "half", "bfloat", "float", "double", "fp128", "ptr", "%pair", "{}", "<3 x i32>", "[0 x i8]", "void", "label", `target("x")`},
	{"0", "1", "2", "3", "4", "5", "6", "7", "9", "12", "64", "-1", "undef", "poison", "zeroinitializer", "4294967295", "%n", "%id"},
	{"add", "sdiv", "shl", "fadd", "xchg", "nand", "trunc", "bitcast", "addrspacecast", "ptrtoint", "fptoui"},
	{"internal", "weak", "external", "common", "appending", "amdgpu_kernel", "spir_kernel", "constant", "global"},
	{"@tile", "@table", "@other", "@helper", "@k", "null", "%out", "%slot", "%flat", "%at", "undef"},
	{"%entry", "%loop", "%done"},
}

var mutantWords = regexp.MustCompile(`[%@\w.-]+|[^%@\w.-]+`).FindAllString(mutantSeed, -1)

// mutant swaps words of the valid program, in one place or throughout.
func mutant(random *rand.Rand) string {
	words := slices.Clone(mutantWords)
	for changes := 1 + random.IntN(3); changes > 0; {
		i, family := random.IntN(len(words)), mutantFamilies[random.IntN(len(mutantFamilies))]
		if !slices.Contains(family, words[i]) {
			continue
		}
		from, to, throughout := words[i], family[random.IntN(len(family))], random.IntN(3) == 0
		for j := range words {
			if j == i || throughout && words[j] == from {
				words[j] = to
			}
		}
		changes--
	}
	return strings.Join(words, "")
}

// compileAnyhow compiles for the target and at the level that choice picks, and
// returns the error, which must blame the input.
func compileAnyhow(src string, choice uint8) *Error {
	targets := [...]string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"}
	opts := Options{Targets: []string{targets[int(choice)%len(targets)]}, Level: Level(choice % 2), Jobs: 1, Check: true}
	_, err := Compile(files('a', src), opts)
	e, _ := errors.AsType[*Error](err)
	return e
}

func TestMutantsAreNeverBugs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	compiled, reported := 0, map[string]bool{}
	for i := range *mutants {
		src := mutant(random)
		if e := compileAnyhow(src, uint8(i)); e == nil {
			compiled++
		} else if e.Kind != BadInput && !reported[e.Message] {
			reported[e.Message] = true
			t.Errorf("%v\nfor the lines:\n%s", e, changedLines(src))
		}
	}
	if compiled < *mutants/20 {
		t.Errorf("only %d mutants compile", compiled)
	}
}

// FuzzCompile holds any text to compiling or being blamed.
func FuzzCompile(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range uint8(20) {
		f.Add(mutant(random), i)
	}
	f.Fuzz(func(t *testing.T, src string, choice uint8) {
		if e := compileAnyhow(src, choice); e != nil && e.Kind == Internal {
			t.Error(e)
		}
	})
}

func changedLines(src string) (changed string) {
	for line := range strings.Lines(src) {
		if !strings.Contains(mutantSeed, line) {
			changed += line
		}
	}
	return changed
}
