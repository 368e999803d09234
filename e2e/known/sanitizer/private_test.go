package sanitizer_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

func TestPrivateArrayWithNeighbours(t *testing.T) {
	for _, mode := range sanitized {
		program := emulate(t, mode, read(t, "testdata/private.ll"), "gfx1100")
		run := func(n int32) error {
			return program.Run(device.Linear("k", 1, 1, device.BufferOf[int32](0), device.ValueOf(n)))
		}
		tools.Check(t, run(3))
		wantReport(t, run(4), "write of 4 bytes at offset 16 of a private variable, which has 16 bytes: 4 bytes past its end")
		wantReport(t, run(1000), "at offset 4000 of a private variable")
	}
}

// The kernel first runs a callee whose redzones must be gone when the second covers them.
const privateFrame = `define internal void @touch(ptr %%p, i32 %%n) noinline {
  %%at = getelementptr inbounds i32, ptr %%p, i32 %%n
  store i32 7, ptr %%at
  ret void
}
define internal void @fill(ptr %%p, i32 %%n) noinline {
  %%at = getelementptr inbounds i32, ptr %%p, i32 %%n
  call void @llvm.memset.p0.i64(ptr %%at, i8 1, i64 4, i1 false)
  ret void
}
define internal void @copied(ptr addrspace(5) byval([5 x i32]) %%p, i32 %%n) noinline {
  %%at = getelementptr inbounds i32, ptr addrspace(5) %%p, i32 %%n
  store i32 7, ptr addrspace(5) %%at
  ret void
}
define internal void @passed(ptr addrspace(5) byval([5 x i32]) %%p, i32 %%n) noinline {
  %%generic = addrspacecast ptr addrspace(5) %%p to ptr
  call void @touch(ptr %%generic, i32 %%n)
  ret void
}
define internal void @sweep() noinline {
  %%big = alloca [200 x i32], addrspace(5)
  %%generic = addrspacecast ptr addrspace(5) %%big to ptr
  br label %%loop
loop:
  %%i = phi i32 [ 0, %%0 ], [ %%next, %%loop ]
  call void @touch(ptr %%generic, i32 %%i)
  %%next = add i32 %%i, 1
  %%more = icmp ult i32 %%next, 200
  br i1 %%more, label %%loop, label %%done
done:
  ret void
}
define internal void @way(i32 %%n, i32 %%five) noinline {
  %%saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %%array = alloca i32, i32 %s, addrspace(5)
  %%generic = addrspacecast ptr addrspace(5) %%array to ptr
  %s
  ret void
}
define amdgpu_kernel void @k(i32 %%n, i32 %%five) {
  call void @way(i32 %%n, i32 %%five)
  call void @sweep()
  ret void
}`

func TestPrivateMemory(t *testing.T) {
	for name, body := range map[string]string{
		"direct":         "%at = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %n\nstore i32 7, ptr addrspace(5) %at",
		"generic":        "%at = getelementptr inbounds i32, ptr %generic, i32 %n\nstore i32 7, ptr %at",
		"callee":         "call void @touch(ptr %generic, i32 %n)",
		"fill":           "call void @fill(ptr %generic, i32 %n)",
		"byval":          "call void @copied(ptr addrspace(5) byval([5 x i32]) %array, i32 %n)",
		"escaping_byval": "call void @passed(ptr addrspace(5) byval([5 x i32]) %array, i32 %n)",
		"restored":       "call void @touch(ptr %generic, i32 %n)\ncall void @llvm.stackrestore.p5(ptr addrspace(5) %saved)",
	} {
		for _, count := range []string{"5", "%five"} {
			for i, mode := range sanitized {
				t.Run(name+"/"+count+"/"+mode.Name, func(t *testing.T) {
					program := emulate(t, mode, fmt.Appendf(nil, privateFrame, count, body), targets[i])
					run := func(n int32) error {
						return program.Run(device.Linear("k", 1, 2, device.ValueOf(n), device.ValueOf[int32](5)))
					}
					tools.Check(t, run(0))
					tools.Check(t, run(4))
					for _, n := range []int{5, -1} {
						wantReport(t, run(int32(n)), way{victim: "a private variable", access: "write", size: 4}.report(n))
					}
				})
			}
		}
	}
}

// isEmulatorOnly reports whether the object needs the symbol by which ROCm's loader refuses it.
func isEmulatorOnly(program *device.Emulated) bool {
	return slices.ContainsFunc(program.Object.Relocs, func(r hsaco.Reloc) bool { return r.Undefined == hsaco.EmulatorOnly && !r.Weak })
}

func TestOwnRuntimeIsMarked(t *testing.T) {
	const onlyAVariable = "@v = addrspace(1) global i32 0\ndefine amdgpu_kernel void @k() { ret void }"
	for _, mode := range allModes {
		if !isEmulatorOnly(emulate(t, mode, matrixIR(t), "gfx1100")) {
			t.Errorf("%s: a GPU would load it", mode.Name)
		}
		if got := isEmulatorOnly(emulate(t, mode, []byte(onlyAVariable), "gfx1100")); got != mode.Options.SanitizeAddress {
			t.Errorf("%s: without LDS, the mark is %v", mode.Name, got)
		}
	}
}
