package ir

import (
	"slices"
	"strings"
)

//go:generate go run ./gen

// Intrinsic identifies an llvm.* function that has a row in intrinsics.txt. A
// call of one needs no declaration; a call of any other stays an OpCall. The
// constants' order means nothing.
type Intrinsic uint16

type intrinsicInfo struct {
	name, overloads string
	signature       []Slot
	traits          Traits
	uniformity      Uniformity
}

// Traits describe an intrinsic. With none, it is a pure function.
type Traits uint16

// The traits.
const (
	Lanewise    Traits = 1 << iota // on vectors, it works on each element alone
	Effect                         // must run even if unused, in order with other effects
	Writes                         // may write memory
	Reads                          // its result depends on memory
	Convergent                     // depends on which lanes run it
	Hint                           // may be dropped
	Transfer                       // copies or fills the memory at its first argument
	Commutative                    // its first two arguments may change places
	Signed                         // reads its integers as signed
	Subtracts                      // a saturating or checked difference
	Costly                         // takes many instructions on any machine
	Barrier                        // its only effect is to wait for the other work-items
	Pinned                         // stays in its block, since it shares a machine instruction with another
	Readable                       // returns a pointer that may always be loaded from
)

// Uniformity says when all lanes of a wave get the same result from an intrinsic.
type Uniformity uint8

// The uniformities.
const (
	LikeOperands Uniformity = iota // if they pass the same arguments
	Uniform                        // always
	Divergent                      // perhaps not even then
)

// A Slot is what an intrinsic takes or returns in one place: a Type, or a class
// of them. A signature has one type variable, T.
type Slot uint64

// The classes of types.
const (
	SlotInt       Slot = (iota + 1) << 32 // T, an integer or a vector of them
	SlotFloat                             // T, likewise
	SlotPtr                               // T, likewise
	SlotAny                               // T
	SlotInts                              // T, a vector
	SlotFloats                            // T, a vector
	SlotElement                           // of T
	SlotVector                            // of T
	SlotLikeInt                           // as many integers as T has elements
	SlotLikeBool                          // as many i1
	SlotWithBool                          // {T, SlotLikeBool}
	SlotWithInt                           // {T, SlotLikeInt}
	SlotAnyInt                            // one of any width
	SlotAnyPtr                            // one into any space
	SlotWord                              // i32 or i64
	SlotBits                              // a scalar or vector, which the back end holds to the size of an operand
	SlotTwoI32                            // {i32, i32}
	SlotI64AndI32                         // {i64, i32}

	Immediate Slot = 1 << 63 // added to any other: an integer constant
)

// IsVariable reports whether the slot holds T.
func (s Slot) IsVariable() bool { return SlotInt <= s && s <= SlotFloats }

// IntrinsicNamed returns the intrinsic that has this Name, or NotIntrinsic.
func IntrinsicNamed(name string) Intrinsic {
	i, found := slices.BinarySearchFunc(intrinsicsByName[:], name, func(id Intrinsic, name string) int { return strings.Compare(id.Name(), name) })
	if !found {
		return NotIntrinsic
	}
	return intrinsicsByName[i]
}

// Name returns the name without "llvm." and without type suffixes.
func (id Intrinsic) Name() string { return intrinsics[id].name }

// Overloads spells the types that the full name ends in, a character each:
// 'r' the result, 'm' the result's members as far as they are overloaded,
// and a digit that argument.
func (id Intrinsic) Overloads() string { return intrinsics[id].overloads }

// Signature returns the result and then the arguments, or nil if no input may call the intrinsic.
func (id Intrinsic) Signature() []Slot { return intrinsics[id].signature }

// Is reports whether the intrinsic has any of the traits.
func (id Intrinsic) Is(traits Traits) bool { return intrinsics[id].traits&traits != 0 }

// Uniformity returns when the intrinsic's result is the same in all lanes.
func (id Intrinsic) Uniformity() Uniformity { return intrinsics[id].uniformity }

// Prefers returns the strict comparison by which an integer minimum or maximum picks its first argument.
func (id Intrinsic) Prefers() Pred { return [...]Pred{SMin: SLT, SMax: SGT, UMin: ULT, UMax: UGT}[id] }
