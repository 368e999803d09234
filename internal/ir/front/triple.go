package front

import (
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
	case arch == "amdgcn" || strings.HasPrefix(arch, "amdgpu"):
		return AMDGPU
	case arch == "spir64" || strings.HasPrefix(arch, "spirv64") || triple == "spirv-unknown-unknown":
		return SPIRV64
	case arch == "spir" || strings.HasPrefix(arch, "spirv32"):
		return SPIRV32
	}
	return ""
}

// Processor returns the one that a triple's architecture names, if any: gfx942 for amdgpu9.42,
// gfx9-4-generic for amdgpu9.4, gfx11-generic for amdgpu11.
func Processor(arch string) string {
	subarch, ok := strings.CutPrefix(arch, "amdgpu")
	major, minor, _ := strings.Cut(subarch, ".")
	switch {
	case !ok || major == "":
		return ""
	case minor == "":
		return "gfx" + major + "-generic"
	case len(minor) == 1:
		return "gfx" + major + "-" + minor + "-generic"
	}
	return "gfx" + major + minor
}

// UpgradeTarget moves what LLVM 23 says of the processor in the triple and in module
// flags to where earlier versions have it: the attributes of the file's functions.
// It returns what does the same for a function that is declared later.
func UpgradeTarget(m *ir.Module, globals []*ir.Global) (upgrade func(*ir.Func)) {
	var processor, features string
	if arch, _, _ := strings.Cut(m.Triple, "-"); strings.HasPrefix(arch, "amdgpu") {
		processor, m.Triple = Processor(arch), "amdgcn"+m.Triple[len(arch):]
	}
	for _, name := range [...]string{"sramecc", "xnack"} {
		if on, ok := m.Flag("amdgpu." + name); ok {
			features += [...]string{",-", ",+"}[min(on, 1)] + name
		}
	}
	upgrade = func(f *ir.Func) {
		if processor != "" && f.Attrs.Value("target-cpu") == "" {
			f.Attrs = f.Attrs.With(ir.Attr{Key: "target-cpu", Quoted: true, Value: processor})
		}
		if features != "" {
			all := strings.TrimPrefix(f.Attrs.Value("target-features")+features, ",")
			f.Attrs = f.Attrs.With(ir.Attr{Key: "target-features", Quoted: true, Value: all})
		}
	}
	for _, g := range globals {
		if g.Func != nil && g.IsDefined() {
			upgrade(g.Func)
		}
	}
	return upgrade
}
