package lattice

// Op is an operation on two integers of one width, which wraps unless told otherwise.
type Op uint8

// The operations, named as in LLVM.
const (
	Add Op = iota + 1
	Sub
	Mul
	UDiv
	SDiv
	URem
	SRem
	Shl
	LShr
	AShr
	And
	Or
	Xor
)

// NoWrap is a set of promises that an operation does not overflow.
type NoWrap uint8

// The promises.
const (
	NoUnsignedWrap NoWrap = 1 << iota
	NoSignedWrap
)

// Relation is a comparison of two integers.
type Relation uint8

// The relations, named as in LLVM.
const (
	EQ Relation = iota
	NE
	UGT
	UGE
	ULT
	ULE
	SGT
	SGE
	SLT
	SLE
)

func (r Relation) inverse() Relation {
	return [...]Relation{NE, EQ, ULE, ULT, UGE, UGT, SLE, SLT, SGE, SGT}[r]
}

// lowBits returns the number whose low n bits are set.
func lowBits(n int) uint64 { return 1<<uint(n) - 1 }

func signExtend(x uint64, width int) int64 { return int64(x<<uint(64-width)) >> uint(64-width) }
