package spirv_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/interp"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const workItemFunctions = `
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z12get_group_idj(i32)
declare void @_Z7barrierj(i32) convergent
define internal i32 @workitem.id.x() alwaysinline {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %low = trunc i64 %id to i32
  ret i32 %low
}
define internal i32 @workgroup.id.x() alwaysinline {
  %id = call i64 @_Z12get_group_idj(i32 0)
  %low = trunc i64 %id to i32
  ret i32 %low
}
`

var (
	amdgpuOnly   = regexp.MustCompile(`amdgcn\.(ballot|readfirstlane)|call [^@\n]*%[\w.]+\(|(atomicrmw|cmpxchg|load atomic|store atomic) .*\b(i8|i16|half)\b`)
	declarations = regexp.MustCompile(`(?m)^declare .*@llvm\.amdgcn.*$`)
	plainPointer = regexp.MustCompile(`\bptr\b( addrspace)?`)
	toSPIR       = strings.NewReplacer(
		"amdgcn-amd-amdhsa", "spirv64", "amdgpu_kernel", "spir_kernel", "@llvm.amdgcn.s.barrier()", "@_Z7barrierj(i32 3)", "@llvm.amdgcn.", "@",
		"addrspace(0)", "addrspace(4)", "addrspace(4)", "addrspace(1)", "addrspace(5)", "addrspace(0)")
)

// randomKernel returns a kernel for the interpreter and the same for SPIR-V, or nil
// if it works across lanes, calls through a pointer, or has narrow atomics.
func randomKernel(seed int) (original, ported []byte) {
	original = randkernel.Generate(uint64(seed)).IR()
	original = bytes.Replace(original, []byte("call i32 @recurse(i32 %m, i32 %y)"), []byte("xor i32 %m, %y"), 1)
	if amdgpuOnly.Match(original) {
		return nil, nil
	}
	text := plainPointer.ReplaceAllStringFunc(declarations.ReplaceAllString(string(original), ""), func(word string) string {
		if word == "ptr" {
			return "ptr addrspace(0)"
		}
		return word
	})
	return original, []byte(toSPIR.Replace(text) + workItemFunctions)
}

func eachRandomKernel(t *testing.T, stride int, halves bool, test func(t *testing.T, original, module []byte)) {
	tools.Need(t, validator)
	taken := 0
	for seed := range 300 {
		original, ported := randomKernel(seed)
		if original == nil || !halves && bytes.Contains(original, []byte("half")) {
			continue
		}
		if taken++; taken%stride != 0 && !tools.Full() {
			continue
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			module, err := build(ported, toolchain.Options{Level: toolchain.Level(seed % 2)})
			tools.Check(t, err)
			test(t, original, module)
		})
	}
}

func TestRandomIsValid(t *testing.T) {
	eachRandomKernel(t, 6, true, func(*testing.T, []byte, []byte) {})
}

// TestRandomOnPoCL leaves out halves, which PoCL lacks.
func TestRandomOnPoCL(t *testing.T) {
	eachRandomKernel(t, 20, false, func(t *testing.T, original, module []byte) {
		want, err := randkernel.LaunchOf(original)
		tools.Check(t, err)
		got := want.Clone()
		judge, err := interp.Parse(original, 32)
		tools.Check(t, err)
		tools.Check(t, judge.Run(want))
		tools.Check(t, (&opencl.Program{Module: module}).Run(got))
		for i := range want.Args {
			if err := device.SameBytes(got.Args[i].Data, want.Args[i].Data); err != nil {
				t.Errorf("argument %d: %v", i, err)
			}
		}
	})
}
