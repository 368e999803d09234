package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// An Environment is what the driver is known to take. The zero value is core SPIR-V of any version.
type Environment struct {
	// Version is the lowest that the module may have, and with FixedVersion the only one.
	Version      spec.Version
	FixedVersion bool
	// TrapReturns lets a trap end its work-item as if all had gone well.
	TrapReturns bool

	allExtensions bool
	allOfKHR      bool
	extensions    map[string]bool // those that are named, on or off
}

// Extensions that no capability stands for.
const (
	LinkOnceODR   = "SPV_KHR_linkonce_odr"
	RelaxedPrintf = "SPV_EXT_relaxed_printf_string_address_space"
)

// SetExtensions takes the items of llc's --spirv-ext: all, khr, +NAME or -NAME. One that is
// named overrides the first two.
func (e *Environment) SetExtensions(items []string) error {
	e.extensions = map[string]bool{}
	for _, item := range items {
		name := strings.TrimLeft(item, "+-")
		switch {
		case name == "all" && item[0] != '-':
			e.allExtensions = true
		case strings.EqualFold(item, "khr"):
			e.allOfKHR = true
		case len(item) != len(name)+1:
			return fmt.Errorf("a SPIR-V extension is given as +NAME, -NAME, khr or all, not as %q", item)
		case !isExtension(name):
			return fmt.Errorf("there is no SPIR-V extension %q", name)
		default:
			e.extensions[name] = item[0] == '+'
		}
	}
	return nil
}

// isExtension catches a misspelt name. Vendors have extensions before Khronos's grammar does.
func isExtension(name string) bool {
	if strings.HasPrefix(name, "SPV_KHR_") || strings.HasPrefix(name, "SPV_EXT_") {
		return spec.IsExtension(name) || name == RelaxedPrintf || name == "SPV_KHR_non_semantic_info"
	}
	return slices.ContainsFunc([]string{"INTEL", "ALTERA", "AMD", "ARM", "NV", "QCOM"}, func(vendor string) bool { return strings.HasPrefix(name, "SPV_"+vendor+"_") })
}

// Has reports whether an extension is on.
func (e *Environment) Has(extension string) bool {
	on, named := e.extensions[extension]
	return on || !named && (e.allExtensions || e.allOfKHR && strings.HasPrefix(extension, "SPV_KHR_"))
}

// Allows reports whether a module may declare a capability.
func (e *Environment) Allows(capability spec.Capability) bool {
	origin := capability.Origin()
	return origin == nil || origin.IsCoreIn(e.Version) || e.Has(origin.Extension)
}

// AllowsFloatAtomic reports whether the extensions that are on have an instruction for an update.
func (e *Environment) AllowsFloatAtomic(rmw ir.RMW, t ir.Type) bool {
	op, capability := FloatAtomic(rmw, t)
	_, ofFloat := FloatAtomic(rmw, ir.F32) // the extension for adding halves builds on that for floats
	return op != spec.OpNop && e.Allows(capability) && e.Allows(ofFloat)
}

// FloatAtomic returns the instruction for an update of a scalar float, and its capability.
// Subtraction is the addition of the negative.
func FloatAtomic(rmw ir.RMW, t ir.Type) (spec.Op, spec.Capability) {
	width := slices.Index([]ir.Type{ir.F16, ir.F32, ir.F64}, t)
	switch {
	case width < 0:
	case rmw == ir.RMWFAdd || rmw == ir.RMWFSub:
		return spec.OpAtomicFAddEXT, floatAdds[width]
	case rmw == ir.RMWFMin:
		return spec.OpAtomicFMinEXT, floatExtrema[width]
	case rmw == ir.RMWFMax:
		return spec.OpAtomicFMaxEXT, floatExtrema[width]
	}
	return spec.OpNop, 0
}

var (
	floatAdds    = [...]spec.Capability{spec.CapabilityAtomicFloat16AddEXT, spec.CapabilityAtomicFloat32AddEXT, spec.CapabilityAtomicFloat64AddEXT}
	floatExtrema = [...]spec.Capability{spec.CapabilityAtomicFloat16MinMaxEXT, spec.CapabilityAtomicFloat32MinMaxEXT, spec.CapabilityAtomicFloat64MinMaxEXT}
)
