package sanitizer_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestSoftwareLDS(t *testing.T) {
	ir := read(t, "testdata/software.ll")
	for _, target := range []string{"gfx90a", "gfx1100"} {
		plain := emulate(t, compiler.O0, ir, target)
		for _, mode := range allModes[:4] {
			program := emulate(t, mode, ir, target)
			program.DynamicLDS, plain.DynamicLDS = 12, 12
			for _, kernel := range []string{"early_exits", "ends_in_a_callee", "aligned", "first_user", "second_user"} {
				t.Run(target+"/"+mode.Name+"/"+kernel, func(t *testing.T) {
					wantSame(t, program, plain, device.Linear(kernel, 3, 256, device.BufferOf(make([]int32, 256)...)))
					if k := program.Object.Kernel(kernel); k.GroupSegmentSize != 8 || program.Stats.Allocations != 3 {
						t.Errorf("%d bytes of real LDS and %d allocations, want 8 and 3", k.GroupSegmentSize, program.Stats.Allocations)
					}
				})
			}
			t.Run(target+"/"+mode.Name+"/parameters", func(t *testing.T) {
				launch := func(i, j int32) *device.Launch {
					local := func(size int) device.Arg { return device.Arg{Kind: device.Unbacked, Data: make([]byte, size)} }
					return device.Linear("parameters", 2, 1, device.BufferOf[int32](0), local(20), local(12), device.ValueOf(i), device.ValueOf(j))
				}
				if wantSame(t, program, plain, launch(4, 2)); mode.Options.SanitizeAddress {
					wantReport(t, program.Run(launch(5, 0)), `offset 20 of LDS variable "a", which has 20 bytes`)
					wantReport(t, program.Run(launch(0, -1)), `offset -4 of LDS variable "b", which has 12 bytes`)
					wantReport(t, program.Run(launch(0, 3)), `offset 12 of LDS variable "b", which has 12 bytes`)
				}
			})
		}
	}
}

func TestMoreLDSThanTheHardwareHas(t *testing.T) {
	ir := []byte(`@static = internal addrspace(3) global [100000 x i32] poison
@dynamic = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) {
  %p = getelementptr i32, ptr addrspace(3) @static, i32 %i
  %q = getelementptr i32, ptr addrspace(3) @dynamic, i32 %i
  store volatile i32 3, ptr addrspace(3) %p
  store volatile i32 4, ptr addrspace(3) %q
  %x = load volatile i32, ptr addrspace(3) %p
  store i32 %x, ptr addrspace(1) %out
  ret void
}`)
	if _, err := compiler.O2.Compile(ir, target); err == nil {
		t.Error("it fits the hardware")
	}
	for _, mode := range allModes[:4] {
		program, out := emulate(t, mode, ir, target), device.BufferOf[int32](0)
		program.DynamicLDS = 400000
		if err := program.Run(device.Linear("k", 2, 1, out, device.ValueOf[int32](99999))); err != nil || out.Data[0] != 3 {
			t.Errorf("%s: got %v, %v", mode.Name, out.Data, err)
		}
	}
}

func TestLayoutAgreesWithLLVM(t *testing.T) {
	ir := []byte(`target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [5 x i32] poison, align 16
define amdgpu_kernel void @k() sanitize_address {
  store i32 1, ptr addrspace(3) @tile
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nosanitize_address", i32 1}`)
	want := []string{"i32 0, i32 8, i32 32", "i32 32, i32 20, i32 64"}
	check := func(who string, out []byte) {
		if rows := regexp.MustCompile(`i32 \d+, i32 \d+, i32 \d+`).FindAllString(string(out), 2); !slices.Equal(rows, want) {
			t.Errorf("%s has the rows %q, want %q", who, rows, want)
		}
	}
	out, err := toolchain.Opt([]toolchain.Input{{Name: "input", Data: ir}}, []string{"sw-lower-lds"}, toolchain.Options{Targets: []string{xnack}})
	tools.Check(t, err)
	check("wavec", out)
	out, err = tools.Run(ir, tools.Opt, "-S", "-mcpu=gfx90a", "-passes=amdgpu-sw-lower-lds")
	tools.Check(t, err)
	check("opt", out)
}
