package targets_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// both returns wavec's code object and llc's.
func both(t *testing.T, ir, target string) (ours, theirs []byte) {
	t.Helper()
	theirs, err := tools.LLVMCodeObject([]byte(ir), target, "-amdgpu-atomic-optimizer-strategy=None")
	tools.Check(t, err)
	ours, err = compiler.O2.Compile([]byte(ir), target)
	tools.Check(t, err)
	return ours, theirs
}

// atomicCases returns instructions on %p in each space, with %v and %w of their type.
func atomicCases() (cases [][3]string) {
	for _, space := range []string{"ptr", "ptr addrspace(1)", "ptr addrspace(3)"} {
		for _, scope := range []string{"", `syncscope("agent") `} {
			for _, op := range []string{"fadd float", "fadd double", "fadd <2 x half>", "fmax float", "fmin double", "fsub float", "add i64", "and i32"} {
				name, kind, _ := strings.Cut(op, " ")
				for _, promise := range []string{
					"", ", !amdgpu.no.remote.memory !{}", ", !amdgpu.no.fine.grained.memory !{}",
					", !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}, !noalias.addrspace !{i32 5, i32 6}",
				} {
					cases = append(cases, [3]string{space, kind, fmt.Sprintf("%%x = atomicrmw %s %s %%p, %s %%v %smonotonic%s", name, space, kind, scope, promise)})
				}
			}
			for _, success := range []string{"monotonic", "acquire", "release", "acq_rel", "seq_cst"} {
				for _, failure := range []string{"monotonic", "acquire", "seq_cst"} {
					cases = append(cases, [3]string{space, "i64", fmt.Sprintf(
						"%%pair = cmpxchg %s %%p, i64 %%v, i64 %%w %s%s %s\n%%x = extractvalue {i64, i1} %%pair, 0", space, scope, success, failure)})
				}
			}
		}
	}
	return cases
}

// atomicSteps lists a function's atomics and cache operations with their
// bits, and tells whether it tests for a private address.
func atomicSteps(f *checker.Function) (steps []string) {
	private := false
	for i := range f.Len() {
		in := f.At(i)
		if in.Op.Is(isa.Atomic) && len(steps) > 0 && in.Op.Format() == isa.DS {
			continue // on CDNA, llc gives a generic fadd a branch for each space
		}
		if in.Op.Is(isa.Atomic) || in.Op.Format().IsVMEM() && !in.Op.Is(isa.Load|isa.Store) {
			steps = append(steps, fmt.Sprint(strings.Replace(in.Op.String(), "flat_", "global_", 1), " ", in.Cache))
		}
		for _, base := range []isa.Reg{isa.PrivateBase, isa.ScratchBase, isa.ScratchBaseHi} {
			private = private || slices.ContainsFunc(in.Src[:], isa.R(base, 1).Overlaps)
		}
	}
	return append(steps, fmt.Sprint("tests for private: ", private))
}

func TestAtomicsBesideLLVM(t *testing.T) {
	cases := atomicCases()
	var ir strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&ir, "define %s @f%d(%s %%p, %[1]s %%v, %[1]s %%w) {\n%[4]s\nret %[1]s %%x\n}\n", c[1], i, c[0], c[2])
	}
	ir.WriteString(kernel("", "")) // which tells the wave size
	tools.Each(t, tools.AllGenerations, func(t *testing.T, target string) {
		stepsOf := func(object []byte) map[string][]string {
			functions, err := checker.Functions(object)
			tools.Check(t, err)
			steps := make(map[string][]string)
			for _, f := range functions {
				steps[f.Name] = atomicSteps(f)
			}
			return steps
		}
		ours, theirs := both(t, ir.String(), target)
		got, want := stepsOf(ours), stepsOf(theirs)
		for i, c := range cases {
			name := fmt.Sprint("f", i)
			if target == "gfx90a" && strings.Contains(c[2], "fadd ptr %p, float") && strings.Contains(c[2], "ignore.denormal") {
				// Only llc's branch for global memory has the instruction.
				want[name] = []string{"global_atomic_cmpswap_b32 0", "tests for private: false"}
			}
			if len(want[name]) < 2 || !slices.Equal(got[name], want[name]) {
				t.Errorf("%s\nllc:   %q\nwavec: %q", c[2], want[name], got[name])
			}
		}
	})
}

// startUp is what no emulator shows of a kernel's start and end.
type startUp struct {
	paddedSGPRs bool
	padding     string // its last 128 bytes
	lines       int    // whole 64-byte lines of it
}

func startUpOf(t *testing.T, file []byte) startUp {
	object, err := hsaco.Read(file)
	tools.Check(t, err)
	parsed, err := elf.NewFile(bytes.NewReader(file))
	tools.Check(t, err)
	text, err := parsed.Section(".text").Data()
	tools.Check(t, err)
	padding := text[object.Symbol("k").Size:]
	return startUp{object.Kernel("k").Descriptor.UserSGPRCount >= 13, string(padding[max(len(padding)-128, 0):]), len(padding) / 64}
}

func TestStartAndEndBesideLLVM(t *testing.T) {
	const lean = `"amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-implicitarg-ptr"`
	tools.Each(t, append(tools.Relatives(), tools.Targets...), func(t *testing.T, target string) {
		ours, theirs := both(t, "define amdgpu_kernel void @k() "+lean+" { ret void }", target)
		if got, want := startUpOf(t, ours), startUpOf(t, theirs); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

// TestShiftsAvoidTheLastVGPR runs each remedy for gfx90a's fault.
func TestShiftsAvoidTheLastVGPR(t *testing.T) {
	for _, constraints := range []string{"={v[0:1]},{v7},{v[2:3]}", "={v[0:1]},{v7},0", "={v[4:5]},{v7},0"} {
		ir := kernel("", `%id = call i32 @llvm.amdgcn.workitem.id.x()
			%p = getelementptr i64, ptr addrspace(1) %data, i32 %id
			%x = load i64, ptr addrspace(1) %p
			%y = call i64 asm "v_lshlrev_b64 $0, $1, $2", "`+constraints+`"(i32 %id, i64 %x)
			store i64 %y, ptr addrspace(1) %p`)
		sameAsLLVM(t, build(t, compiler.O2, ir, "gfx90a"), ir, "gfx90a")
	}
}
