package amdgpu

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/expand"
)

// expandConstrained lowers constrained arithmetic to the plain operations. Most of those
// that take several instructions are right only when rounding to nearest, so they are
// refused where the mode may be another.
func expandConstrained(m *ir.Module) error {
	mayChange := changesMode(m)
	for _, f := range m.Funcs() {
		for v := range f.Instructions {
			name, rounding := expand.RoundingOf(f, v)
			isNearest := rounding == "" || rounding == "tonearest" || rounding == "dynamic" && !mayChange
			if !isNearest && !followsMode(name, f.Type(f.Arg(v, 0)).Scalar(), f.Type(v).Scalar()) {
				return f.Errorf(v, "%s can only round to nearest, and here the rounding mode may be another", f.Callee(v).Name).
					WithHint(`if the mode is the default at this point, give it !"round.tonearest"`)
			}
		}
		if err := expand.Constrained(f); err != nil {
			return err
		}
	}
	return nil
}

// followsMode reports whether an operation rounds as the MODE register says.
func followsMode(name string, from, to ir.Type) bool {
	switch name {
	case "fadd", "fsub", "fmul", "fma", "fmuladd", "ldexp", "fptrunc":
		return to != ir.BF16
	case "sitofp", "uitofp":
		return to != ir.BF16 && from.Bits() <= 32
	}
	return false
}

func changesMode(m *ir.Module) bool {
	for _, f := range m.Funcs() {
		for v := range f.Instructions {
			if id := f.Inst(v).Intrinsic(); id == ir.SetRounding || id == ir.SetFpenv || id == ir.AMDSSetreg {
				return true
			}
		}
	}
	return slices.ContainsFunc(m.Asm, func(asm ir.Asm) bool {
		text := strings.ToLower(asm.Text)
		return strings.Contains(text, "s_setreg") || strings.Contains(text, "s_round_mode")
	})
}
