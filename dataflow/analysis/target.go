// Package analysis finds facts about the values of the IR. Each analysis is a
// lattice and a transfer function for the solver in package dataflow, and
// learns about the machine only through a Target. They are sparse: facts belong
// to SSA values and travel along uses, as in Wegman and Zadeck's SCCP (1991).
//
// A result describes the function as it was; about a value made later it says
// "unknown". Calling its Release method, which is optional, lets the next
// analysis use its memory.
package analysis

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// Target is what the analyses ask of a back end.
type Target interface {
	// Variance says how the parameter or instruction v differs between lanes.
	Variance(f *ir.Func, v ir.Value) Variance
	// Integer returns what the machine guarantees of a parameter, an address
	// or the result of an intrinsic, given the facts of its arguments.
	Integer(f *ir.Func, v ir.Value, args []lattice.Int) (lattice.Int, bool)
	// Spaces describes the address spaces.
	Spaces() *SpaceModel
	// AssumedSpace returns the space that the generic pointers in a parameter,
	// load or call result are in by convention, if they are not null.
	AssumedSpace(f *ir.Func, v ir.Value) (ir.Space, bool)
	// SpaceTest reports whether the i1 value test is true exactly when a generic
	// pointer is in some space.
	SpaceTest(f *ir.Func, test ir.Value) (pointer ir.Value, space ir.Space, ok bool)
}

// SpaceModel describes a target's address spaces. Its sets hold space numbers,
// which must be below 16.
type SpaceModel struct {
	Generic, Global ir.Space
	// Members are the spaces that a generic pointer can point into.
	Members lattice.Set
	// Free are the members whose pointers have the same bits when generic, null
	// included. A cast from any other keeps only null and the inside of objects.
	Free lattice.Set
	// ReadOnly are members that are parts of Global and that only the host
	// writes. A generic pointer read from one is assumed to be global.
	ReadOnly lattice.Set
	// Names are what people call the spaces.
	Names [16]string
}

// Variance is how a value differs between the lanes of a wave.
type Variance uint8

// The variances.
const (
	LikeOperands Variance = iota
	AlwaysUniform
	AlwaysDivergent
)
