package simd

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Scalar instructions are steps too, so that a program need not end at them.

// Scalars is a wave's scalar state. step_amd64.h knows its layout.
type Scalars struct {
	// In S the null register is zero, and a spare one lets a pair start at any register.
	S   [isa.ExecHi + 2]uint32
	SCC bool
}

// A scalarKernel is a row of gen/scalar.go.
type scalarKernel struct{ stems, classes string }

// A ScalarResult says what becomes of a scalar kernel's result.
type ScalarResult uint32

// With ToExec, the destination gets the second argument.
const (
	ToDestination ScalarResult = iota
	ToExec
	Dropped
)

// ScalarTemplate returns the steps of a scalar operation, or nil if no kernel has that
// name and class. An argument of 64 bits has a second slot; the zero slot reads zero.
func ScalarTemplate(class, name string, result ScalarResult, dst Slot, args [2]Slot) Template {
	i := slices.IndexFunc(scalarKernels[:], func(k scalarKernel) bool {
		return strings.Contains(k.classes, class) && alu.HasWord(k.stems, name)
	})
	if i < 0 {
		return nil
	}
	step := TemplateStep{Step{code: (firstScalarKernel + opcode(i)).code() | uint32(result)<<2}, [4]Slot{dst, args[0], args[1]}}
	if class != "U" && class != "I" {
		return Template{step}
	}
	const wide = 1 << 1
	prefix := TemplateStep{Step: Step{code: highWords.code()}}
	for i, s := range args {
		prefix.slots[1+i] = s + min(s, 1)
	}
	step.code |= wide
	return Template{prefix, step}
}
