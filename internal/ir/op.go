package ir

// Op says what a value is: a constant, a parameter or an instruction.
type Op uint8

// The operations. A comment lists the arguments, then the other fields used.
const (
	OpInvalid Op = iota

	OpInt       // Aux: the bits, zero-extended; past 64 bits, Data holds them little-endian
	OpFloat     // Aux: the bits
	OpZero      // null or zeroinitializer of a type that is not a scalar integer or float
	OpUndef     //
	OpPoison    //
	OpGlobal    // Aux: the Symbol whose address it is
	OpAggregate // members of a constant vector, array or struct
	OpData      // Data: a constant array of integers or floats, as it lies in memory
	OpAsm       // Aux: index into Module.Asm; only ever a callee
	OpMetadata  // Data: the text of a metadata string passed to an intrinsic
	OpParam     // Aux: its position

	OpAdd
	OpSub
	OpMul
	OpUDiv
	OpSDiv
	OpURem
	OpSRem
	OpShl
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem
	OpFNeg

	OpTrunc
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToUI
	OpFPToSI
	OpUIToFP
	OpSIToFP
	OpPtrToInt
	OpIntToPtr
	OpBitcast
	OpAddrSpaceCast

	OpICmp           // x, y; Pred
	OpFCmp           // x, y; Pred
	OpSelect         // condition, x, y
	OpFreeze         // x
	OpGEP            // base, indices; Aux: the source element Type
	OpExtractElement // vector, index
	OpInsertElement  // vector, element, index
	OpShuffle        // x, y, constant mask
	OpExtractValue   // aggregate, i32 constant indices
	OpInsertValue    // aggregate, member, i32 constant indices
	OpBuildVector    // elements; wavec's own, a chain of insertelement in text
	OpPhi            // a value for each of Targets, the predecessors, one per edge

	OpAlloca    // count; Aux: the allocated Type; Align
	OpLoad      // address; Align, Order, Scope
	OpStore     // address, value; Align, Order, Scope
	OpAtomicRMW // address, value; RMW, Align, Order, Scope
	OpCmpXchg   // address, expected, new; Align, Order, Scope; Aux: the failure Ordering
	OpFence     // Order, Scope
	OpCall      // arguments, then the callee; Aux: the function Type; Site
	OpIntrinsic // arguments; Aux: the Intrinsic; Site
	OpMachine   // an instruction of the SPIR-V back end, which alone makes and reads it

	OpBr          // Targets: the successor. Aux, here and in OpCondBr: the UnrollCount of the loop that it repeats
	OpCondBr      // condition; Targets: if true, if false
	OpSwitch      // value, case constants; Targets: the default, then one per case
	OpRet         // the result, if any
	OpUnreachable //

	OpReplaced // Aux: the Value that stands for it, until Func.Sweep
	NumOps
)

type opTraits uint8

const (
	pure opTraits = 1 << iota
	commutative
)

var ops = [NumOps]struct {
	name   string
	traits opTraits
}{
	OpInvalid: {name: "invalid"}, OpInt: {"int", pure}, OpFloat: {"float", pure},
	OpZero: {"zeroinitializer", pure}, OpUndef: {"undef", pure}, OpPoison: {"poison", pure},
	OpGlobal: {"global", pure}, OpAggregate: {"aggregate", pure}, OpData: {"data", pure},
	OpAsm: {"asm", pure}, OpMetadata: {"metadata", pure}, OpParam: {"param", pure},

	OpAdd: {"add", pure | commutative}, OpSub: {"sub", pure}, OpMul: {"mul", pure | commutative},
	OpUDiv: {"udiv", pure}, OpSDiv: {"sdiv", pure}, OpURem: {"urem", pure}, OpSRem: {"srem", pure},
	OpShl: {"shl", pure}, OpLShr: {"lshr", pure}, OpAShr: {"ashr", pure},
	OpAnd: {"and", pure | commutative}, OpOr: {"or", pure | commutative}, OpXor: {"xor", pure | commutative},
	OpFAdd: {"fadd", pure | commutative}, OpFSub: {"fsub", pure}, OpFMul: {"fmul", pure | commutative},
	OpFDiv: {"fdiv", pure}, OpFRem: {"frem", pure}, OpFNeg: {"fneg", pure},

	OpTrunc: {"trunc", pure}, OpZExt: {"zext", pure}, OpSExt: {"sext", pure},
	OpFPTrunc: {"fptrunc", pure}, OpFPExt: {"fpext", pure},
	OpFPToUI: {"fptoui", pure}, OpFPToSI: {"fptosi", pure}, OpUIToFP: {"uitofp", pure}, OpSIToFP: {"sitofp", pure},
	OpPtrToInt: {"ptrtoint", pure}, OpIntToPtr: {"inttoptr", pure},
	OpBitcast: {"bitcast", pure}, OpAddrSpaceCast: {"addrspacecast", pure},

	OpICmp: {"icmp", pure}, OpFCmp: {"fcmp", pure}, OpSelect: {"select", pure}, OpFreeze: {"freeze", pure},
	OpGEP: {"getelementptr", pure}, OpShuffle: {"shufflevector", pure},
	OpExtractElement: {"extractelement", pure}, OpInsertElement: {"insertelement", pure},
	OpExtractValue: {"extractvalue", pure}, OpInsertValue: {"insertvalue", pure},
	OpBuildVector: {"buildvector", pure}, OpPhi: {"phi", pure},

	OpAlloca: {name: "alloca"}, OpLoad: {name: "load"}, OpStore: {name: "store"},
	OpAtomicRMW: {name: "atomicrmw"}, OpCmpXchg: {name: "cmpxchg"}, OpFence: {name: "fence"},
	OpCall: {name: "call"}, OpIntrinsic: {name: "call"}, OpMachine: {name: "machine"},

	OpBr: {name: "br"}, OpCondBr: {name: "br"}, OpSwitch: {name: "switch"},
	OpRet: {name: "ret"}, OpUnreachable: {name: "unreachable"}, OpReplaced: {name: "replaced"},
}

// String returns the operation's keyword.
func (op Op) String() string { return ops[op].name }

// IsConstant reports whether op makes a constant that is not an expression.
func (op Op) IsConstant() bool { return OpInt <= op && op <= OpMetadata }

// IsBinary reports whether op is two-operand arithmetic.
func (op Op) IsBinary() bool { return OpAdd <= op && op <= OpFRem }

// IsCast reports whether op is a conversion.
func (op Op) IsCast() bool { return OpTrunc <= op && op <= OpAddrSpaceCast }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return OpBr <= op && op <= OpUnreachable }

// IsPure reports whether op's result depends on its arguments alone.
func (op Op) IsPure() bool { return ops[op].traits&pure != 0 }

// IsCommutative reports whether op's two arguments may trade places.
func (op Op) IsCommutative() bool { return ops[op].traits&commutative != 0 }

// Flags are an instruction's keywords, and its metadata that carries no value.
type Flags uint32

// The flags.
const (
	NUW Flags = 1 << iota
	NSW
	Exact
	Disjoint
	NonNeg
	SameSign
	InBounds // always set together with NUSW
	NUSW

	NoNaNs
	NoInfs
	NoSignedZeros
	AllowReciprocal
	AllowContract
	ApproxFunc
	AllowReassoc

	Volatile
	Weak

	Invariant           // !invariant.load
	NonTemporal         // !nontemporal
	NoClobber           // package noclobber has proved that nothing writes the loaded bytes before the load
	NoFineGrainedMemory // !amdgpu.no.fine.grained.memory
	NoRemoteMemory      // !amdgpu.no.remote.memory
	IgnoreDenormalMode  // !amdgpu.ignore.denormal.mode
	NotPrivate          // !noalias.addrspace excludes AMDGPU's private space
	FenceLocal          // !mmra names LDS; with neither Fence flag, a fence orders every space
	FenceGlobal         // !mmra names global memory
	NoSanitize          // !nosanitize: the access needs no check
	// LoadScope marks a load straight into LDS whose !alias.scope is Func.LoadScope,
	// and any other access that has that scope in its !noalias.
	LoadScope

	FastMath = NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal | AllowContract | ApproxFunc | AllowReassoc
	// MayPoison are the flags whose broken promise makes the result poison.
	MayPoison = NUW | NSW | Exact | Disjoint | NonNeg | SameSign | InBounds | NUSW | NoNaNs | NoInfs
)

// Pred is a comparison, numbered as in bitcode. A float predicate is a set of
// outcomes: equal 1, greater 2, less 4, unordered 8.
type Pred uint8

// The float predicates.
const (
	FFalse Pred = iota
	FOEQ
	FOGT
	FOGE
	FOLT
	FOLE
	FONE
	FORD
	FUNO
	FUEQ
	FUGT
	FUGE
	FULT
	FULE
	FUNE
	FTrue
)

// The integer predicates.
const (
	EQ Pred = iota + 32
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

// Inverse returns the predicate that holds exactly when p does not.
func (p Pred) Inverse() Pred {
	if p <= FTrue {
		return p ^ FTrue
	}
	return [...]Pred{NE, EQ, ULE, ULT, UGE, UGT, SLE, SLT, SGE, SGT}[p-EQ]
}

// Swapped returns the predicate that gives p's result on swapped operands.
func (p Pred) Swapped() Pred {
	if p <= FTrue {
		return p&^(FOGT|FOLT) | p&FOGT<<1 | p&FOLT>>1
	}
	return [...]Pred{EQ, NE, ULT, ULE, UGT, UGE, SLT, SLE, SGT, SGE}[p-EQ]
}

// IsSigned reports whether p compares signed integers.
func (p Pred) IsSigned() bool { return p >= SGT }

// Ordering is an atomic ordering, numbered as in bitcode.
type Ordering uint8

// The orderings.
const (
	NotAtomic Ordering = iota
	Unordered
	Monotonic
	Acquire
	Release
	AcqRel
	SeqCst
)

// Acquires reports whether o includes acquire semantics.
func (o Ordering) Acquires() bool { return o == Acquire || o >= AcqRel }

// Releases reports whether o includes release semantics.
func (o Ordering) Releases() bool { return o >= Release }

// Join returns the weakest ordering that serves for both, as the two of a cmpxchg need.
func (o Ordering) Join(other Ordering) Ordering {
	if min(o, other) == Acquire && max(o, other) == Release {
		return AcqRel
	}
	return max(o, other)
}

// Scope is a synchronisation scope.
type Scope uint8

// The scopes, widest first. OneAS may be added to any of them.
const (
	System Scope = iota
	Agent
	Cluster
	Workgroup
	Wavefront
	SingleThread

	OneAS Scope = 8 // orders only the address space that is accessed
)

// RMW is the operation of an atomicrmw, numbered as in bitcode.
type RMW uint8

// The read-modify-write operations.
const (
	RMWXchg RMW = iota
	RMWAdd
	RMWSub
	RMWAnd
	RMWNand
	RMWOr
	RMWXor
	RMWMax
	RMWMin
	RMWUMax
	RMWUMin
	RMWFAdd
	RMWFSub
	RMWFMax
	RMWFMin
	RMWUIncWrap
	RMWUDecWrap
	RMWUSubCond
	RMWUSubSat
	RMWFMaximum
	RMWFMinimum
	RMWFMaximumNum
	RMWFMinimumNum
	NumRMWs
)
