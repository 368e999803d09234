// Package machine is what the stages of the SPIR-V back end share: the address
// spaces, the types that SPIR-V has, and SPIR-V instructions within the IR.
//
// Such an instruction is an ir.OpMachine. Aux is its opcode, Extra the type that
// all its pointers must point to (Void: any, so long as they agree), and Sub its
// decorations. Its arguments are its operands, among which an OpMachine that is
// in no block is a literal word.
package machine

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// The address spaces of SPIR's triples.
const (
	Private  ir.Space = 0
	Global   ir.Space = 1
	Constant ir.Space = 2
	Local    ir.Space = 3
	Generic  ir.Space = 4
)

// The bits of Sub.
const (
	RoundingMask = 3 // a spec.FPRoundingMode, if Rounded is set
	Rounded      = 4
	Saturated    = 8
)

// BuiltInPrefix starts the names of the variables and functions that stand for
// SPIR-V's built-in variables.
const BuiltInPrefix = "__spirv_BuiltIn"

// SizeType returns size_t.
func SizeType(m *ir.Module) ir.Type { return ir.Int(m.PointerBits(0)) }

// IsNative reports whether t is a scalar or vector that SPIR-V computes with.
func IsNative(t ir.Type) bool {
	const lengths = 1<<2 | 1<<3 | 1<<4 | 1<<8 | 1<<16
	switch {
	case t.Kind() > ir.KindPtr:
		return false
	case t.IsVector() && (t.IsPtr() || uint64(lengths)>>t.Lanes()&1 == 0):
		return false
	}
	return !t.IsInt() || t.Bits() == 1 || t.Bits() == Container(t.Bits())
}

// Container returns the width of the integer that holds one of the given width
// with zeros above it. Wider ones than 64 bits are arrays of such.
func Container(bits int) int {
	width := 8
	for width < min(bits, 64) {
		width *= 2
	}
	return width
}

// IsWide reports whether t is an integer of more than 64 bits.
func IsWide(t ir.Type) bool { return t.IsInt() && !t.IsVector() && t.Bits() > 64 }

// Limbs returns how many 64-bit words a wide integer has.
func Limbs(t ir.Type) int { return (t.Bits() + 63) / 64 }

// IsStorable reports whether SPIR-V lays t out in memory as the IR does.
func IsStorable(m *ir.Module, t ir.Type) bool {
	switch t.Kind() {
	case ir.KindTarget:
		return true
	case ir.KindArray:
		c := m.Types.Of(t)
		return c.Len > 0 && IsStorable(m, c.Elem)
	case ir.KindStruct:
		c := m.Types.Of(t)
		for _, field := range c.Fields {
			if !IsStorable(m, field) {
				return false
			}
		}
		return len(c.Fields) > 0
	}
	return IsNative(t) && t.Scalar() != ir.I1 && t != ir.Void
}

// Storage returns t if it is storable, and otherwise as many bytes.
func Storage(m *ir.Module, t ir.Type) ir.Type {
	if IsStorable(m, t) {
		return t
	}
	return m.Types.Array(ir.I8, max(m.SizeOf(t), 1))
}

// Alignment returns an alignment as a literal. The IR's greatest, which LLVM
// gives to accesses of null, does not fit in one.
func Alignment(bytes uint64) uint32 { return uint32(min(bytes, 1<<31)) }

// Opcode returns the opcode of an ir.OpMachine.
func Opcode(in *ir.Inst) spec.Op { return spec.Op(in.Aux) }

// Pointee returns what the pointers of an ir.OpMachine point to.
func Pointee(in *ir.Inst) ir.Type { return ir.Type(in.Extra) }

// IsLiteral reports whether an argument is a literal word, which is its Aux.
func IsLiteral(in *ir.Inst) bool { return in.Op == ir.OpMachine && in.Block == ir.NoBlock }

// StorageClass returns the class that an address space stands for.
func StorageClass(space ir.Space) (class uint32, ok bool) {
	classes := [...]uint32{
		Private: spec.StorageClassFunction, Global: spec.StorageClassCrossWorkgroup, Constant: spec.StorageClassUniformConstant,
		Local: spec.StorageClassWorkgroup, Generic: spec.StorageClassGeneric,
	}
	if int(space) >= len(classes) {
		return 0, false
	}
	return classes[space], true
}

// Updates has the operations of atomicrmw that are core instructions.
var Updates = [ir.NumRMWs]spec.Op{
	ir.RMWXchg: spec.OpAtomicExchange, ir.RMWAdd: spec.OpAtomicIAdd, ir.RMWSub: spec.OpAtomicISub,
	ir.RMWAnd: spec.OpAtomicAnd, ir.RMWOr: spec.OpAtomicOr, ir.RMWXor: spec.OpAtomicXor,
	ir.RMWMax: spec.OpAtomicSMax, ir.RMWMin: spec.OpAtomicSMin, ir.RMWUMax: spec.OpAtomicUMax, ir.RMWUMin: spec.OpAtomicUMin,
}

// UpdateOf returns the operation of an atomic instruction, or else an exchange.
func UpdateOf(op spec.Op) ir.RMW { return ir.RMW(max(slices.Index(Updates[:], op), 0)) }

// IsBuiltInVariable reports whether g is a declaration such as @__spirv_BuiltInGlobalInvocationId.
func IsBuiltInVariable(g *ir.Global) bool {
	return g.Func == nil && g.Init == ir.None && strings.HasPrefix(g.Name, BuiltInPrefix)
}
