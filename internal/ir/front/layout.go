package front

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// The triples that wavec compiles for.
const (
	AMDGPU  = "amdgcn-amd-amdhsa"
	SPIRV64 = "spirv64-unknown-unknown"
	SPIRV32 = "spirv32-unknown-unknown"
)

// KernelBodyPrefix starts the name of the function to which clang moves the body
// of an OpenCL kernel, so that other kernels can call it.
const KernelBodyPrefix = "__clang_ocl_kern_imp_"

// Family returns AMDGPU, SPIRV64 or SPIRV32 for a triple of that
// architecture, and "" for any other.
func Family(triple string) string {
	arch, _, _ := strings.Cut(triple, "-")
	switch {
	case arch == "amdgcn":
		return AMDGPU
	case arch == "spir64" || strings.HasPrefix(arch, "spirv64"):
		return SPIRV64
	case arch == "spir" || strings.HasPrefix(arch, "spirv32"):
		return SPIRV32
	}
	return ""
}

// LayoutOf returns the layout of a triple's architecture.
func LayoutOf(triple string) ir.Layout {
	switch Family(triple) {
	case AMDGPU:
		return ir.Layout{PointerBits: [10]uint16{64, 64, 32, 32, 64, 32, 32, 160, 128, 192}, AllocaSpace: 5, GlobalSpace: 1}
	case SPIRV32:
		return ir.Layout{PointerBits: [10]uint16{32}, GlobalSpace: 1}
	}
	return ir.Layout{PointerBits: [10]uint16{64}, GlobalSpace: 1}
}

// SetLayout derives m.Layout from m.Triple, if there is one, and checks that
// m.DataLayout agrees with it. Without a triple, the caller's Layout stands.
func SetLayout(m *ir.Module) error {
	if m.Triple != "" {
		if Family(m.Triple) == "" {
			return fmt.Errorf("the module is for %q; wavec compiles amdgcn, spirv64 and spirv32 modules", m.Triple)
		}
		if strings.Contains(m.Triple, "-amdpal") || strings.Contains(m.Triple, "-mesa3d") {
			return fmt.Errorf("the module is for %q, whose kernels get their arguments in another way; wavec compiles for %s", m.Triple, AMDGPU)
		}
		m.Layout = LayoutOf(m.Triple)
	}
	for spec := range strings.SplitSeq(m.DataLayout, "-") {
		if spec != "" && !agrees(m, spec) {
			return fmt.Errorf("%q in the data layout does not fit the target", spec)
		}
	}
	return nil
}

// agrees reports whether one specification of a data layout holds in m.
func agrees(m *ir.Module, spec string) bool {
	var n [3]int
	for i, field := range strings.SplitN(spec[1:], ":", len(n)+1) {
		if i < len(n) {
			n[i], _ = strconv.Atoi(field) // an absent number is zero
		}
	}
	natural := max(8, 1<<bits.Len(uint(n[0]-1)))
	switch spec[0] {
	case 'p':
		return m.PointerBits(ir.Space(n[0])) == n[1]
	case 'i':
		return n[1] == min(natural, 64)
	case 'v', 'f':
		return n[1] == natural
	case 'a':
		return n[1] <= 8
	case 'A':
		return ir.Space(n[0]) == m.Layout.AllocaSpace
	}
	return strings.ContainsRune("emnSGPF", rune(spec[0]))
}
