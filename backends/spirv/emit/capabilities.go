package emit

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// require declares a core capability.
func (e *emitter) require(capability spec.Capability) { e.capabilities[capability] = true }

// requireFor declares a capability that may come from an extension, and with it that.
func (e *emitter) requireFor(capability spec.Capability, feature string) {
	origin := capability.Origin()
	switch {
	case origin == nil:
		e.require(capability)
	case !slices.Contains(e.extensionCapabilities, capability):
		e.extensionCapabilities = append(e.extensionCapabilities, capability)
		if !origin.IsCoreIn(e.env.Version) {
			e.requireExtension(origin.Extension, feature)
		}
	}
}

func (e *emitter) requireExtension(name, feature string) {
	if !e.env.Has(name) {
		ir.Refuse(e.fault("%s needs the extension %s", feature, name).WithHint("if the driver has it, give --spirv-ext=+" + name))
	}
	if !slices.Contains(e.extensions, name) {
		e.extensions = append(e.extensions, name)
	}
}

// since notes that a feature came with some version.
func (e *emitter) since(version spec.Version, feature string) {
	if version > e.version && e.env.FixedVersion {
		ir.Refuse(e.fault("%s needs SPIR-V %v, but the version is %v", feature, version, e.version).WithHint("raise --spirv-version, or leave it out"))
	}
	e.version = max(e.version, version)
}

func (e *emitter) declareCapabilities(to *section) {
	e.require(spec.CapabilityAddresses)
	e.require(spec.CapabilityKernel)
	if len(e.entries) == 0 {
		e.require(spec.CapabilityLinkage)
	}
	if e.capabilities[spec.CapabilityFloat16] {
		e.capabilities[spec.CapabilityFloat16Buffer] = false
	}
	for capability, used := range e.capabilities {
		if used {
			e.write(to, spec.OpCapability, uint32(capability))
		}
	}
	for _, capability := range e.extensionCapabilities {
		e.write(to, spec.OpCapability, uint32(capability))
	}
	for _, name := range e.extensions {
		e.write(to, spec.OpExtension, e.text(nil, name)...)
	}
}

// requireOperands adds the capabilities that depend on more than the opcode.
func (e *emitter) requireOperands(op spec.Op, result ir.Type, args []ir.Value) {
	f := e.f
	switch {
	case op == spec.OpExtInst:
		if spec.Std(f.Inst(args[0]).Aux) == spec.StdPrintf && f.Type(args[1]).Space() != machine.Constant {
			e.requireExtension(machine.RelaxedPrintf, "a format of printf outside the constant address space")
		}
		if result.Scalar() == ir.BF16 {
			e.refuse("OpenCL's instructions take no bfloat")
		}
	case op == spec.OpImageQueryLevels:
		e.require(spec.CapabilityImageMipmap)
	case op == spec.OpImageSampleExplicitLod && len(args) > 3:
		if lod := f.Inst(args[3]); lod.Op != ir.OpFloat || lod.Aux != 0 {
			e.require(spec.CapabilityImageMipmap)
		}
	case spec.OpGroupNonUniformIAdd <= op && op <= spec.OpGroupNonUniformLogicalXor && len(args) == 4:
		e.require(spec.CapabilityGroupNonUniformClustered)
	case op == spec.OpGroupNonUniformRotateKHR:
		e.since(3, "a rotation within a sub-group")
	case op == spec.OpDot && result == ir.BF16:
		e.requireFor(spec.CapabilityBFloat16DotProductKHR, "a dot product of bfloat")
	case spec.OpSDot <= op && op <= spec.OpSUDotAccSat:
		e.requireFor(spec.CapabilityDotProduct, "an integer dot product")
		e.requireFor(dotProductInput(f.Type(args[0])), "an integer dot product")
	case op == spec.OpAtomicFAddEXT:
		_, capability := machine.FloatAtomic(ir.RMWFAdd, result)
		if e.requireFor(capability, "a float atomic"); result == ir.F16 { // which builds on the extension for floats
			e.requireExtension(spec.Capability(spec.CapabilityAtomicFloat32AddEXT).Origin().Extension, "a float atomic")
		}
	case op == spec.OpAtomicFMinEXT || op == spec.OpAtomicFMaxEXT:
		_, capability := machine.FloatAtomic(ir.RMWFMin, result)
		e.requireFor(capability, "a float atomic")
	}
}

func dotProductInput(t ir.Type) spec.Capability {
	switch t {
	case ir.I32:
		return spec.CapabilityDotProductInput4x8BitPacked
	case ir.Vector(ir.I8, 4):
		return spec.CapabilityDotProductInput4x8Bit
	}
	return spec.CapabilityDotProductInputAll
}
