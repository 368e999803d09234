// Package analysis finds facts about the values of the IR. Each analysis is a
// lattice and a transfer function for the solver in package dataflow, and
// learns about the machine only through a Target.
//
// A result describes the function as it was; about a value made later it says
// "unknown". Calling its Release method, which is optional, lets the next
// analysis use its memory.
package analysis

import "github.com/wavec-dev/wavec/internal/ir"

// Target is what the analyses ask of a back end.
type Target interface {
	// Variance says how the parameter or instruction v differs between lanes.
	Variance(f *ir.Func, v ir.Value) Variance
	// Integer returns what the machine guarantees of a parameter, an address
	// or the result of an intrinsic, given the facts of its arguments.
	Integer(f *ir.Func, v ir.Value, args []Int) (Int, bool)
}

// Variance is how a value differs between the lanes of a wave.
type Variance uint8

// The variances.
const (
	LikeOperands Variance = iota
	AlwaysUniform
	AlwaysDivergent
)
