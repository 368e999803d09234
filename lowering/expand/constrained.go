package expand

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

const constrainedPrefix = "llvm.experimental.constrained."

// HasConstrained reports whether the module declares a constrained intrinsic.
func HasConstrained(m *ir.Module) bool {
	return slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return !g.Dead && strings.HasPrefix(g.Name, constrainedPrefix) })
}

// RoundingOf returns the operation that a call of a constrained intrinsic does, and the mode
// that it states, such as "fdiv" and "dynamic". The mode is empty if v states none.
func RoundingOf(f *ir.Func, v ir.Value) (name, mode string) {
	callee := f.Callee(v)
	if callee == nil || !strings.HasPrefix(callee.Name, constrainedPrefix) {
		return "", ""
	}
	name, _, _ = strings.Cut(callee.Name[len(constrainedPrefix):], ".")
	for _, arg := range f.Args(v) {
		if f.Op(arg) != ir.OpMetadata {
			continue
		}
		if mode, ok := strings.CutPrefix(string(f.Data(arg)), "round."); ok {
			return name, mode
		}
	}
	return name, ""
}

// Constrained turns each llvm.experimental.constrained.* in f into the plain
// operation between arithmetic fences. Those are effects, so the operation is
// neither folded nor moved past a change of the rounding mode. It suits a machine
// whose instructions all round by that mode, and whose exceptions do not trap.
func Constrained(f *ir.Func) error {
	return run(f, func(g *ir.Global) (expansion, string) {
		if name, ok := strings.CutPrefix(g.Name, constrainedPrefix); ok {
			name, _, _ = strings.Cut(name, ".")
			return fenced, name
		}
		return nil, ""
	})
}

// constrainedOps are those that are instructions, with whether each takes floats and whether it gives one.
var constrainedOps = [...]struct {
	op                 ir.Op
	fromFloat, toFloat bool
}{
	{ir.OpFAdd, true, true}, {ir.OpFSub, true, true}, {ir.OpFMul, true, true}, {ir.OpFDiv, true, true}, {ir.OpFRem, true, true},
	{ir.OpFPExt, true, true}, {ir.OpFPTrunc, true, true}, {ir.OpFPToSI, true, false}, {ir.OpFPToUI, true, false},
	{ir.OpSIToFP, false, true}, {ir.OpUIToFP, false, true},
}

func fenced(c *call) ir.Value {
	fence := func(x ir.Value) ir.Value { return c.Intrinsic(ir.ArithmeticFence, c.Type(x), x) }
	c.require(c.result.IsFloat() || c.result.IsInt())
	var operands []ir.Value
	for _, arg := range c.args {
		if t := c.Type(arg); t != ir.Metadata {
			c.require((t.IsFloat() || t.IsInt()) && (t.Lanes() == c.result.Lanes() || c.name == "powi" && len(operands) == 1))
			operands = append(operands, fence(arg))
		}
	}
	c.require(len(operands) > 0)
	return fence(c.Emit(c.plainOperation(operands), operands...))
}

func (c *call) plainOperation(operands []ir.Value) ir.Inst {
	from, last := c.Type(operands[0]), c.Type(operands[len(operands)-1])
	if c.name == "fcmp" || c.name == "fcmps" {
		c.require(len(operands) == 2 && from.IsFloat() && last == from && c.result == from.WithScalar(ir.I1) && c.typeOf(2) == ir.Metadata && c.Op(c.args[2]) == ir.OpMetadata)
		i := slices.Index(strings.Fields("oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"), string(c.Data(c.args[2])))
		c.require(i >= 0)
		return ir.Inst{Op: ir.OpFCmp, Sub: uint8(ir.FOEQ) + uint8(i), Type: c.result}
	}
	for _, row := range constrainedOps {
		if row.op.String() != c.name {
			continue
		}
		c.require(from.IsFloat() == row.fromFloat && c.result.IsFloat() == row.toFloat)
		c.require(row.op.IsCast() && len(operands) == 1 || row.op.IsBinary() && len(operands) == 2 && from == c.result && last == from)
		c.require(row.op != ir.OpFPExt || from.Bits() < c.result.Bits())
		c.require(row.op != ir.OpFPTrunc || from.Bits() > c.result.Bits())
		return ir.Inst{Op: row.op, Type: c.result}
	}
	id := ir.IntrinsicNamed(c.name)
	slots := id.Signature()
	c.require(id.Is(ir.Lanewise) && len(slots) == 1+len(operands) && slots[1] == ir.SlotFloat && from.IsFloat())
	for i, x := range append([]ir.Value{c.v}, operands...) {
		c.require(slots[i] == ir.SlotFloat && c.Type(x) == from || slots[i] != ir.SlotFloat && c.Type(x).IsInt())
	}
	return ir.Inst{Op: ir.OpIntrinsic, Type: c.result, Aux: uint64(id)}
}
