package machine

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// A Matrix describes target("spirv.CooperativeMatrixKHR", component, scope, rows, columns, use).
type Matrix struct {
	Component                 ir.Type
	Scope, Rows, Columns, Use uint32
}

// MatrixOf reports false if t is not a valid cooperative matrix.
func MatrixOf(m *ir.Module, t ir.Type) (Matrix, bool) {
	if t.Kind() != ir.KindTarget {
		return Matrix{}, false
	}
	c := m.Types.Of(t)
	if c.Name != "spirv.CooperativeMatrixKHR" || len(c.Fields) != 1 || len(c.Ints) != 4 {
		return Matrix{}, false
	}
	matrix := Matrix{c.Fields[0], c.Ints[0], c.Ints[1], c.Ints[2], c.Ints[3]}
	isNumber := matrix.Component.Kind() <= ir.KindFloat && !matrix.Component.IsVector() && IsStorable(m, matrix.Component)
	return matrix, isNumber && matrix.Scope <= spec.ScopeInvocation && matrix.Rows > 0 && matrix.Columns > 0 &&
		matrix.Use <= spec.CooperativeMatrixUseMatrixAccumulatorKHR
}
