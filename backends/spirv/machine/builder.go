package machine

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// Builder adds SPIR-V instructions to ir.Builder.
type Builder struct {
	ir.Builder
	Blame ir.Value // the instruction being rewritten
}

// Refuse ends the stage with an error at the instruction being rewritten.
func (b *Builder) Refuse(format string, args ...any) {
	ir.Refuse(b.Errorf(b.Blame, format, args...))
}

// Word returns an i32 constant.
func (b *Builder) Word(n uint64) ir.Value { return b.Const(ir.I32, n) }

// Literal returns an operand that is written as the word n.
func (b *Builder) Literal(n uint64) ir.Value { return b.Leaf(ir.OpMachine, ir.Void, n) }

// Do appends an instruction that takes no pointer.
func (b *Builder) Do(op spec.Op, t ir.Type, args ...ir.Value) ir.Value {
	return b.Access(op, t, ir.Void, args...)
}

// Access appends an instruction whose pointers point to pointee.
func (b *Builder) Access(op spec.Op, t, pointee ir.Type, args ...ir.Value) ir.Value {
	return b.Emit(ir.Inst{Op: ir.OpMachine, Type: t, Aux: uint64(op), Extra: uint32(pointee)}, args...)
}

// Std appends an OpenCL.std instruction.
func (b *Builder) Std(std spec.Std, t, pointee ir.Type, args ...ir.Value) ir.Value {
	var buffer [8]ir.Value
	return b.Access(spec.OpExtInst, t, pointee, append(append(buffer[:0], b.Literal(uint64(std))), args...)...)
}

// Broadcast returns x, repeated if it is a scalar and like is a vector.
func (b *Builder) Broadcast(x ir.Value, like ir.Type) ir.Value {
	t := b.Type(x)
	if t.IsVector() || !like.IsVector() || t.Kind() > ir.KindFloat {
		return x
	}
	return b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: like.WithScalar(t)}, slices.Repeat([]ir.Value{x}, like.Lanes())...)
}

// Scope returns the operand for a synchronisation scope. OpenCL has Invocation only for fences of images.
func (b *Builder) Scope(scope ir.Scope) ir.Value {
	return b.Word([...]uint64{
		ir.System: spec.ScopeCrossDevice, ir.Agent: spec.ScopeDevice, ir.Cluster: spec.ScopeDevice,
		ir.Workgroup: spec.ScopeWorkgroup, ir.Wavefront: spec.ScopeSubgroup, ir.SingleThread: spec.ScopeWorkgroup,
	}[scope&^ir.OneAS])
}

// AllMemory is the part of the memory semantics that orders every shared space.
const AllMemory = spec.MemorySemanticsWorkgroupMemory | spec.MemorySemanticsCrossWorkgroupMemory

// Semantics returns the operand for an ordering.
func (b *Builder) Semantics(order ir.Ordering) ir.Value {
	return b.Word([...]uint64{
		ir.Acquire: spec.MemorySemanticsAcquire | AllMemory, ir.Release: spec.MemorySemanticsRelease | AllMemory,
		ir.AcqRel: spec.MemorySemanticsAcquireRelease | AllMemory, ir.SeqCst: spec.MemorySemanticsSequentiallyConsistent | AllMemory,
	}[order])
}
