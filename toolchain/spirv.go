package toolchain

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/spirv"
	spirvhooks "github.com/wavec-dev/wavec/backends/spirv/hooks"
	"github.com/wavec-dev/wavec/backends/spirv/legalize"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/lowering/controls"
)

// The names of the SPIR-V targets.
const spirv32, spirv64 = "spirv32", "spirv64"

func isSPIRV(triple string) bool {
	family := front.Family(triple)
	return family == front.SPIRV32 || family == front.SPIRV64
}

// hooks returns what the analyses know of the target.
func (c *compilation) hooks() analysis.Target {
	if c.spirv {
		return spirvhooks.Target{}
	}
	return hooks.For(c.target)
}

func (c *compilation) targetName() string {
	switch {
	case !c.spirv:
		return c.target.String()
	case c.module.PointerBits(0) == 32:
		return spirv32
	}
	return spirv64
}

// spirvVersion returns the version that the options ask for, if they name one.
func (o *Options) spirvVersion() (version spec.Version, fixed bool) {
	for version := range spec.Newest + 1 {
		if version.String() == o.SPIRVVersion {
			return version, true
		}
	}
	return 0, false
}

// checkFamily refuses the options that are for the other kind of target.
func (c *compilation) checkFamily() error {
	o := &c.opts
	switch {
	case !c.spirv && o.SPIRVVersion != "":
		return usagef("a SPIR-V version does not apply to AMDGPU")
	case !c.spirv:
	case o.MaxVGPRs != 0 || o.MaxSGPRs != 0 || o.CodeObjectVersion != 0 || len(o.Features) > 0 || o.DeviceLibs != "":
		return usagef("register limits, features, the code object version and ROCm's libraries do not apply to SPIR-V")
	case o.Emit == EmitObject:
		o.Emit = EmitBinary // a module can always be linked
	}
	return nil
}

// unwrapKernels leaves no trace of the functions that clang moves kernels' bodies to.
func (c *compilation) unwrapKernels() {
	legalize.UnwrapKernels(c.module)
	controls.DropUnused(c.module)
}

func (c *compilation) generateSPIRV() (out []byte, err error) {
	opts := spirv.Options{Assembly: c.opts.Emit == EmitAssembly, Jobs: c.quickJobs}
	opts.Version, opts.FixedVersion = c.opts.spirvVersion()
	err = diag.Guard("spirv", "", func() (err error) {
		out, err = spirv.Compile(c.module, opts)
		return err
	})
	return out, err
}
