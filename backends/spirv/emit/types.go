package emit

import (
	"encoding/binary"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// typeKey is a type and, for a pointer, what it points to.
type typeKey struct{ t, pointee ir.Type }

// typeTable has a small cache in front of its map, as every instruction asks it.
type typeTable struct {
	recent [256]struct {
		key typeKey
		id  id
	}
	all map[typeKey]id
}

// typeID returns the type of a value. A pointer points to bytes.
func (e *emitter) typeID(t ir.Type) id { return e.pointerID(t, ir.I8) }

// pointerID is typeID, but a pointer points to pointee.
func (e *emitter) pointerID(t, pointee ir.Type) id {
	if !t.IsPtr() {
		pointee = ir.I8
	}
	key := typeKey{t, pointee}
	slot := &e.types.recent[(uint32(t)*0x9e3779b1+uint32(pointee))*0x85ebca6b>>24]
	if slot.key == key {
		return slot.id
	}
	result := e.types.all[key]
	if result == 0 {
		result = e.declareType(t, pointee)
		e.types.all[key] = result
	}
	slot.key, slot.id = key, result
	return result
}

// unique declares a type once, however many of the IR's it stands for.
func (e *emitter) unique(op spec.Op, operands ...uint32) id {
	key := binary.LittleEndian.AppendUint16(nil, uint16(op))
	for _, word := range operands {
		key = binary.LittleEndian.AppendUint32(key, word)
	}
	result := e.declared[string(key)]
	if result == 0 {
		result = e.newID()
		e.declared[string(key)] = result
		words := append([]uint32{result}, operands...)
		if op.Info().HasResult() { // a constant, whose type comes first
			words[0], words[1] = words[1], words[0]
		}
		e.write(&e.globals, op, words...)
	}
	return result
}

func (e *emitter) declareType(t, pointee ir.Type) id {
	switch {
	case t == ir.Void:
		return e.unique(spec.OpTypeVoid)
	case t.IsVector() && !machine.IsNative(t):
		return e.array(t.Scalar(), uint64(t.Lanes()))
	case t.IsVector():
		if t.Lanes() > 4 {
			e.require(spec.CapabilityVector16)
		}
		return e.unique(spec.OpTypeVector, e.typeID(t.Scalar()), uint32(t.Lanes()))
	case t == ir.I1:
		return e.unique(spec.OpTypeBool)
	case machine.IsWide(t):
		return e.array(ir.I64, uint64(machine.Limbs(t)))
	case t.IsInt():
		width := machine.Container(t.Bits())
		e.require([...]spec.Capability{1: spec.CapabilityInt8, 2: spec.CapabilityInt16, 4: spec.CapabilityKernel, 8: spec.CapabilityInt64}[width/8])
		return e.unique(spec.OpTypeInt, uint32(width), 0)
	case t == ir.F16 || t == ir.F32 || t == ir.F64:
		e.require([...]spec.Capability{2: spec.CapabilityFloat16Buffer, 4: spec.CapabilityKernel, 8: spec.CapabilityFloat64}[t.Bits()/8])
		return e.unique(spec.OpTypeFloat, uint32(t.Bits()))
	case t == ir.BF16:
		e.requireFor(spec.CapabilityBFloat16TypeKHR, "the type bfloat")
		return e.unique(spec.OpTypeFloat, 16, spec.FPEncodingBFloat16KHR)
	case t.IsPtr():
		return e.unique(spec.OpTypePointer, e.storageClass(t.Space()), e.typeID(pointee))
	case t.Kind() == ir.KindArray:
		return e.array(e.m.Types.Of(t).Elem, e.m.Types.Of(t).Len)
	case t.Kind() == ir.KindStruct:
		return e.structure(e.m.Types.Of(t))
	case t.Kind() == ir.KindTarget:
		if matrix, ok := machine.MatrixOf(e.m, t); ok {
			return e.matrix(matrix)
		}
		if result := e.opaque(e.m.Types.Of(t)); result != 0 {
			return result
		}
	}
	e.refuse("OpenCL's SPIR-V has no type %s", text.TypeString(e.m, t))
	return 0
}

func (e *emitter) storageClass(space ir.Space) uint32 {
	class, ok := machine.StorageClass(space)
	if !ok {
		e.refuse("OpenCL's SPIR-V has no address space %d", space)
	}
	if space == machine.Generic {
		e.require(spec.CapabilityGenericPointer)
	}
	return class
}

func (e *emitter) array(elem ir.Type, n uint64) id {
	if n == 0 {
		return e.unique(spec.OpTypeStruct)
	}
	length := ir.I32
	if n >= 1<<31 {
		length = ir.I64
	}
	return e.unique(spec.OpTypeArray, e.typeID(elem), e.number(length, n))
}

// Two of SPIR-V's universal limits.
const maxFields, maxParams = 16383, 255

func (e *emitter) structure(c *ir.Composite) id {
	if len(c.Fields) > maxFields {
		e.refuse("a struct has more than SPIR-V's %d members", maxFields)
	}
	words := []uint32{0}
	for _, field := range c.Fields {
		words = append(words, e.typeID(field))
	}
	words[0] = e.newID()
	e.write(&e.globals, spec.OpTypeStruct, words...)
	e.name(words[0], c.Name)
	if c.Packed {
		e.decorate(words[0], spec.DecorationCPacked)
	}
	return words[0]
}

func (e *emitter) matrix(m machine.Matrix) id {
	e.requireFor(spec.CapabilityCooperativeMatrixKHR, "a cooperative matrix")
	if e.noteValue(m.Component); m.Component == ir.BF16 {
		e.requireFor(spec.CapabilityBFloat16CooperativeMatrixKHR, "a cooperative matrix of bfloat")
	}
	operands := []id{e.typeID(m.Component)}
	for _, n := range [...]uint32{m.Scope, m.Rows, m.Columns, m.Use} {
		operands = append(operands, e.number(ir.I32, uint64(n)))
	}
	return e.unique(spec.OpTypeCooperativeMatrixKHR, operands...)
}

var plainOpaques = assoc.List[string, spec.Op]{
	{"spirv.Event", spec.OpTypeEvent}, {"spirv.DeviceEvent", spec.OpTypeDeviceEvent}, {"spirv.Queue", spec.OpTypeQueue},
	{"spirv.ReserveId", spec.OpTypeReserveId}, {"spirv.Sampler", spec.OpTypeSampler}, {"spirv.PipeStorage", spec.OpTypePipeStorage},
}

// opaque declares a target extension type, or returns zero.
func (e *emitter) opaque(c *ir.Composite) id {
	if op, ok := plainOpaques.Lookup(c.Name); ok {
		if op == spec.OpTypeSampler {
			e.require(spec.CapabilityImageBasic)
		}
		return e.unique(op)
	}
	switch c.Name {
	case "spirv.Pipe":
		if len(c.Ints) == 1 && c.Ints[0] <= spec.AccessQualifierReadWrite {
			return e.unique(spec.OpTypePipe, c.Ints[0])
		}
	case "spirv.Image", "spirv.SignedImage":
		return e.image(c)
	case "spirv.SampledImage":
		if image := e.image(c); image != 0 {
			return e.unique(spec.OpTypeSampledImage, image)
		}
	}
	return 0
}

func (e *emitter) image(c *ir.Composite) id {
	// The greatest dimension, depth, arrayed, multisampled, sampled, format and access of OpenCL's images.
	limits := [...]uint32{spec.DimBuffer, 1, 1, 1, 0, 0, spec.AccessQualifierReadWrite}
	if len(c.Fields) != 1 || len(c.Ints) != len(limits) || c.Ints[0] == spec.DimCube || c.Ints[0] == spec.DimRect {
		return 0
	}
	for i, n := range c.Ints {
		if n > limits[i] {
			return 0
		}
	}
	dim, depth, arrayed, multisampled := c.Ints[0], c.Ints[1], c.Ints[2], c.Ints[3]
	if dim != spec.Dim2D && (depth|multisampled != 0 || dim != spec.Dim1D && arrayed != 0) {
		return 0
	}
	e.require(spec.CapabilityImageBasic)
	switch dim {
	case spec.Dim1D:
		e.require(spec.CapabilitySampled1D)
	case spec.DimBuffer:
		e.require(spec.CapabilitySampledBuffer)
	}
	if c.Ints[6] == spec.AccessQualifierReadWrite {
		e.require(spec.CapabilityImageReadWrite)
	}
	return e.unique(spec.OpTypeImage, append([]uint32{e.typeID(ir.Void)}, c.Ints...)...)
}
