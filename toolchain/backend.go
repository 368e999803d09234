package toolchain

import (
	"slices"

	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/backends/amdgpu"
	"github.com/wavec-dev/wavec/backends/spirv"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// Target describes a processor that wavec compiles for.
type Target struct {
	Name     string
	WaveSize int // unless the input asks for another; zero for SPIR-V
	// Features may follow the name in a target ID, as in "gfx90a:xnack-".
	Features []string
}

// Targets lists the AMDGPU processors, oldest first, and then the SPIR-V targets.
func Targets() (targets []Target) {
	for _, p := range append(amdgpu.Processors(), spirv.Processors()...) {
		targets = append(targets, Target(p))
	}
	return targets
}

// allBackends returns one of each, to ask about its passes.
func allBackends() []backends.Backend { return []backends.Backend{&amdgpu.Backend{}, &spirv.Backend{}} }

// familyOf returns the triple of package front that a target belongs to.
func familyOf(id string) string {
	if family := front.Family(id); id == "" || family == front.SPIRV32 || family == front.SPIRV64 {
		return family
	}
	return front.AMDGPU
}

func checkTargets(ids []string) error {
	switch i := slices.IndexFunc(ids, func(id string) bool { return id != "" && familyOf(id) != front.AMDGPU }); {
	case i < 0:
		return amdgpu.CheckTargets(ids)
	case len(ids) > 1:
		return diag.Usagef("%s must be the only target: a bundle holds AMDGPU code", ids[i])
	}
	return nil
}

// newBackend chooses the back end for a triple, and refuses the options that are for another.
func (c *compilation) newBackend(triple string, whole bool) (backends.Backend, error) {
	o := &c.opts
	common := backends.Options{Runner: &c.runner, Assembly: o.Emit == EmitAssembly, Whole: whole}
	switch {
	case triple == front.AMDGPU && o.SPIRVVersion != "":
		return nil, diag.Usagef("a SPIR-V version does not apply to AMDGPU")
	case triple == front.AMDGPU && (len(o.SPIRVExtensions) > 0 || o.SPIRVTrapReturns):
		return nil, diag.Usagef("SPIR-V's extensions and traps do not apply to AMDGPU")
	case triple == front.AMDGPU:
		b := &amdgpu.Backend{
			Options: common, ID: c.target, LinkOnly: c.linkOnly, Relocatable: o.Emit == EmitObject, Features: o.Features,
			MaxVGPRs: o.MaxVGPRs, MaxSGPRs: o.MaxSGPRs, CodeObjectVersion: o.CodeObjectVersion,
			DeviceLibs: o.DeviceLibs, FiniteOnly: o.FiniteOnly, UnsafeMath: o.UnsafeMath, ApproximateSqrt: o.ApproximateSqrt,
			FuseMultiplyAdd: o.FuseMultiplyAdd, SoftwareLDS: o.SoftwareLDS, SanitizeAddress: o.SanitizeAddress,
		}
		if c.report != nil {
			b.Unfolded = c.report.Unfolded
		}
		return b, nil
	case o.MaxVGPRs != 0 || o.MaxSGPRs != 0 || o.CodeObjectVersion != 0 || len(o.Features) > 0 || o.DeviceLibs != "":
		return nil, diag.Usagef("register limits, features, the code object version and ROCm's libraries do not apply to SPIR-V")
	case o.SanitizeAddress || o.SoftwareLDS:
		return nil, diag.Usagef("software LDS and the sanitizer are for AMDGPU targets, not SPIR-V")
	}
	return &spirv.Backend{Options: common, Version: o.SPIRVVersion, Extensions: o.SPIRVExtensions, TrapReturns: o.SPIRVTrapReturns}, nil
}
