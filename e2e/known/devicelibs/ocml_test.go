// Package devicelibs_test compiles the whole of ROCm's math library.
package devicelibs_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir/bitcode"
)

// exportsOf returns the functions that a library offers, and a module that takes all their addresses.
func exportsOf(t *testing.T, path string) (names []string, user []byte) {
	data, err := os.ReadFile(path)
	tools.Check(t, err)
	library, err := bitcode.Parse(path, data)
	tools.Check(t, err)
	for _, f := range library.Funcs() {
		if !f.Linkage.IsLocal() {
			names, user = append(names, f.Name), fmt.Appendf(user, "declare void @%s()\n", f.Name)
		}
	}
	return names, fmt.Appendf(user, "@all = addrspace(1) constant [%d x ptr] [ptr @%s]\n", len(names), strings.Join(names, ", ptr @"))
}

func TestEveryFunctionOfOCMLCompiles(t *testing.T) {
	libraries, err := tools.DeviceLibs()
	tools.Check(t, err)
	names, user := exportsOf(t, filepath.Join(libraries, "ocml.bc"))
	t.Logf("%d functions", len(names))
	relaxed := compiler.Mode{Name: "relaxed"}
	relaxed.Options.FiniteOnly, relaxed.Options.UnsafeMath, relaxed.Options.ApproximateSqrt = true, true, true
	for _, target := range tools.Generations {
		for _, mode := range tools.Sample([]compiler.Mode{compiler.O2, compiler.O0, relaxed}, 3) {
			t.Run(target+"/"+mode.Name, func(t *testing.T) {
				mode.Options.DeviceLibs = libraries
				code, err := mode.Compile(user, target)
				tools.Check(t, err)
				object, err := hsaco.Read(code)
				tools.Check(t, err)
				for _, name := range names {
					if symbol := object.Symbol(name); symbol == nil || symbol.Size == 0 {
						t.Errorf("there is no code for %s", name)
					}
				}
			})
		}
	}
}

// The argument is computed in the caller, which must go on rounding to nearest.
const roundingKernel = `define amdgpu_kernel void @k(ptr addrspace(1) %out, T %one, T %tiny) {
  %x = fadd T %one, %tiny
  %up = call T @__ocml_add_rtp_S(T %x, T %tiny)
  %down = call T @__ocml_sub_rtn_S(T %x, T %tiny)
  %fused = call T @__ocml_fma_rtp_S(T %tiny, T %tiny, T 1.0)
  %squared = call T @__ocml_mul_rtp_S(T %up, T %up)
  %a = insertelement <4 x T> poison, T %up, i32 0
  %b = insertelement <4 x T> %a, T %down, i32 1
  %c = insertelement <4 x T> %b, T %fused, i32 2
  %d = insertelement <4 x T> %c, T %squared, i32 3
  store <4 x T> %d, ptr addrspace(1) %out
  ret void
}
declare T @__ocml_add_rtp_S(T, T)
declare T @__ocml_sub_rtn_S(T, T)
declare T @__ocml_mul_rtp_S(T, T)
declare T @__ocml_fma_rtp_S(T, T, T)
`

func checkRounding[Bits uint16 | uint32 | uint64](t *testing.T, name, suffix string, one, tiny Bits) {
	libraries, err := tools.DeviceLibs()
	tools.Check(t, err)
	mode := compiler.O2
	mode.Options.DeviceLibs = libraries
	for _, target := range tools.Generations {
		program, err := mode.Emulate([]byte(strings.NewReplacer("T", name, "S", suffix).Replace(roundingKernel)), target)
		tools.Check(t, err)
		got := device.BufferOf[Bits](0, 0, 0, 0)
		tools.Check(t, program.Run(device.Linear("k", 1, 1, got, device.ValueOf(one), device.ValueOf(tiny))))
		if err := device.SameBytes(got.Data, device.BufferOf(one+1, one-1, one+1, one+3).Data); err != nil {
			t.Errorf("%s on %s: %v", name, target, err)
		}
	}
}

func TestDirectedRounding(t *testing.T) {
	checkRounding[uint16](t, "half", "f16", 0x3c00, 0x0400)
	checkRounding(t, "float", "f32", math.Float32bits(1), math.Float32bits(1e-10))
	checkRounding(t, "double", "f64", math.Float64bits(1), math.Float64bits(1e-20))
}
