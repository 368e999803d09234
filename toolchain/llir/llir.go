// Package llir compiles modules built with github.com/llir/llvm.
//
// It corrects two habits of that library, in the module itself: a float constant
// is rounded to its type rather than truncated, and setting AddrSpace on a
// global or an alloca also changes the type of its address.
package llir

import (
	"fmt"
	"math"
	"math/big"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"
	"github.com/wavec-dev/wavec/toolchain"
)

// Compile compiles one module. Positions in an error are those of m.String().
func Compile(m *ir.Module, opts toolchain.Options) ([]byte, error) {
	input, err := Input(m)
	if err != nil {
		return nil, err
	}
	return toolchain.Compile([]toolchain.Input{input}, opts)
}

// Input returns m as an input or a library for package toolchain, named after
// its SourceFilename. An error is a *toolchain.Error.
func Input(m *ir.Module) (input toolchain.Input, err error) {
	if m == nil {
		return input, &toolchain.Error{Kind: toolchain.BadUsage, Message: "the module is nil"}
	}
	if input.Name = m.SourceFilename; input.Name == "" {
		input.Name = "<llir>"
	}
	defer func() { // llir panics on a module that is incomplete
		if cause := recover(); cause != nil {
			err = &toolchain.Error{Kind: toolchain.BadInput, File: input.Name, Message: fmt.Sprint("llir cannot print the module: ", cause)}
		}
	}()
	normalise(m)
	input.Data = []byte(m.String())
	return input, nil
}

// normalise forgets the cached types of addresses, which llir then derives anew.
func normalise(m *ir.Module) {
	for _, g := range m.Globals {
		if g.AddrSpace != 0 {
			g.Typ = nil
		}
		normaliseValue(g.Init)
	}
	for _, f := range m.Funcs {
		for _, block := range f.Blocks {
			for _, inst := range block.Insts {
				normaliseInstruction(inst)
			}
			if block.Term != nil {
				normaliseOperands(block.Term)
			}
		}
	}
}

func normaliseInstruction(inst ir.Instruction) {
	switch inst := inst.(type) {
	case *ir.InstAlloca:
		if inst.AddrSpace != 0 {
			inst.Typ = nil
		}
	case *ir.InstGetElementPtr:
		inst.Typ = nil
	}
	normaliseOperands(inst)
}

func normaliseOperands(user value.User) {
	for _, operand := range user.Operands() {
		normaliseValue(*operand)
	}
}

func normaliseValue(v value.Value) {
	var parts []constant.Constant
	switch c := v.(type) {
	case *ir.Arg:
		normaliseValue(c.Value)
	case *constant.Float:
		round(c)
	case *constant.ExprGetElementPtr:
		c.Typ, parts = nil, []constant.Constant{c.Src}
	case *constant.Vector:
		parts = c.Elems
	case *constant.Array:
		parts = c.Elems
	case *constant.Struct:
		parts = c.Fields
	}
	for _, part := range parts {
		normaliseValue(part)
	}
}

// round also gives c the precision of a double, which is how IR text spells it.
func round(c *constant.Float) {
	if c.NaN || c.X == nil {
		return
	}
	x, _ := c.X.Float64()
	switch c.Typ.Kind {
	case types.FloatKindFloat:
		c.X = big.NewFloat(float64(float32(x)))
	case types.FloatKindHalf:
		c.X = big.NewFloat(roundToHalf(x))
	}
}

// roundToHalf rounds once; going by way of a float32 would round twice.
func roundToHalf(x float64) float64 {
	const digits, lowestExponent, largest = 11, -24, 65504
	_, exponent := math.Frexp(x)
	unit := math.Ldexp(1, max(exponent-digits, lowestExponent))
	if x = math.RoundToEven(x/unit) * unit; math.Abs(x) > largest {
		return math.Copysign(math.Inf(1), x)
	}
	return x
}
