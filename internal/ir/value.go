package ir

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
)

// Value identifies a constant, parameter or instruction within one Pool.
type Value uint32

// None is the absent value.
const None Value = 0

// Block identifies a basic block within one Func.
type Block int32

// Entry is where a function starts. Constants, constant expressions,
// parameters and removed instructions are in NoBlock.
const (
	Entry   Block = 0
	NoBlock Block = -1
)

// Inst is the record of one value. Op's comment says which fields count.
type Inst struct {
	Op       Op
	Sub      uint8 // see Pred, RMW and PerLane
	AlignLog uint8
	Order    Ordering
	Scope    Scope
	// ULPs is !fpmath: the error allowed, in quarters of an ulp.
	ULPs  uint8
	Flags Flags
	Type  Type
	Block Block
	Pos   Pos
	// Extra locates Targets or Data, is a call's index into Module.Sites, or,
	// within a back end, numbers the object that a memory access reaches.
	Extra uint32

	args, numArgs uint32
	Aux           uint64
}

// Pred returns the predicate of a comparison.
func (in *Inst) Pred() Pred { return Pred(in.Sub) }

// RMW returns the operation of an atomicrmw.
func (in *Inst) RMW() RMW { return RMW(in.Sub) }

// PerLane is the Sub of a phi, not of type i1, that each lane must hold for itself even if all agree.
const PerLane = 1

// IsPerLane reports whether in is such a phi.
func (in *Inst) IsPerLane() bool { return in.Op == OpPhi && in.Sub == PerLane }

// Align returns the alignment of a memory access or an alloca, in bytes.
func (in *Inst) Align() uint64 { return 1 << in.AlignLog }

// SetAlign sets the alignment to the largest power of two that divides align.
func (in *Inst) SetAlign(align uint64) { in.AlignLog = uint8(bits.TrailingZeros64(align)) }

// Has reports whether all of flags are set.
func (in *Inst) Has(flags Flags) bool { return in.Flags&flags == flags }

// AuxType returns the type that a GEP indexes, an alloca holds or a call calls.
func (in *Inst) AuxType() Type { return Type(in.Aux) }

// Intrinsic returns the intrinsic that the instruction calls, if any.
func (in *Inst) Intrinsic() Intrinsic {
	if in.Op != OpIntrinsic {
		return NotIntrinsic
	}
	return Intrinsic(in.Aux)
}

// Pool holds values. Each function has its own, constants included, so that
// side tables are dense and functions can be changed in parallel. The module
// has one for the initialisers of its variables. The zero Pool is ready.
type Pool struct {
	insts     []Inst
	operands  []Value
	data      []byte
	constants []Value // open-addressed table of the interned constants
	interned  int
	// The last memory that insts and operands have left, to which a pass may still point.
	outgrown         []Inst
	outgrownOperands []Value
}

// NumValues returns a bound on the pool's values, for sizing side tables.
func (p *Pool) NumValues() int { return max(len(p.insts), 1) }

// Reserve makes room for more values and operands.
func (p *Pool) Reserve(values, operands int) {
	if cap(p.insts)-len(p.insts) <= values {
		p.outgrown, p.insts = p.insts, moved(p.insts, values+1)
	}
	if cap(p.operands)-len(p.operands) < operands {
		p.outgrownOperands, p.operands = p.operands, moved(p.operands, operands)
	}
}

// RecycleOutgrown is for the end of a pass, when no result of Inst or Args is in use.
func (p *Pool) RecycleOutgrown() {
	dense.Recycle(&p.outgrown)
	dense.Recycle(&p.outgrownOperands)
	p.outgrown, p.outgrownOperands = nil, nil
}

// RecycleValues empties the pool, and gives its memory to others.
func (p *Pool) RecycleValues() {
	p.RecycleOutgrown()
	dense.Recycle(&p.insts)
	dense.Recycle(&p.operands)
	*p = Pool{}
}

// Inst returns v's record. Adding a value to the pool invalidates the pointer.
func (p *Pool) Inst(v Value) *Inst { return &p.insts[v] }

// Op returns v's operation.
func (p *Pool) Op(v Value) Op { return p.insts[v].Op }

// Type returns v's type.
func (p *Pool) Type(v Value) Type { return p.insts[v].Type }

// Args returns v's arguments. They may be changed in place, until a value is
// added to the pool; after that the slice is only good for reading.
func (p *Pool) Args(v Value) []Value {
	in := &p.insts[v]
	end := in.args + in.numArgs
	return p.operands[in.args:end:end]
}

// Arg returns argument i of v.
func (p *Pool) Arg(v Value, i int) Value { return p.operands[int(p.insts[v].args)+i] }

// Strip follows first arguments from v, for as long as it is one of the operations.
func (p *Pool) Strip(v Value, ops ...Op) Value {
	for slices.Contains(ops, p.Op(v)) {
		v = p.Arg(v, 0)
	}
	return v
}

// AccessedType returns the type of the value in memory that a load, a store or an atomic works on.
func (p *Pool) AccessedType(v Value) Type {
	if p.Op(v) == OpLoad {
		return p.Type(v)
	}
	return p.Type(p.Arg(v, 1))
}

// SetArg changes argument i of v.
func (p *Pool) SetArg(v Value, i int, arg Value) { p.Args(v)[i] = arg }

// SetArgs gives v a new list of arguments.
func (p *Pool) SetArgs(v Value, args ...Value) {
	in := &p.insts[v]
	if len(args) > int(in.numArgs) {
		in.args = uint32(len(p.operands))
		p.operands = dense.Append(p.operands, args...)
	} else {
		copy(p.operands[in.args:], args)
	}
	in.numArgs = uint32(len(args))
}

// New adds a value that is in no block. Left there, with constant arguments,
// an operation is a constant expression.
func (p *Pool) New(in Inst, args ...Value) Value {
	if len(p.insts) == cap(p.insts) || len(p.operands)+len(args) > cap(p.operands) {
		p.grow(len(args))
	}
	if len(p.insts) == 0 {
		p.insts = append(p.insts, Inst{Block: NoBlock})
	}
	v := len(p.insts)
	p.insts = append(p.insts, in)
	added := &p.insts[v] // a copy of in would wait for these narrow stores
	added.Block, added.args, added.numArgs = NoBlock, uint32(len(p.operands)), uint32(len(args))
	p.operands = append(p.operands, args...)
	return Value(v)
}

// grow doubles whichever list lacks the room for one more value.
func (p *Pool) grow(args int) {
	if len(p.insts) == cap(p.insts) {
		p.Reserve(len(p.insts)+8, 0)
	}
	if len(p.operands)+args > cap(p.operands) {
		p.Reserve(0, len(p.operands)+args+8)
	}
}

// NewData adds a constant that keeps a copy of data: see OpData.
func (p *Pool) NewData(op Op, t Type, data []byte) Value {
	v := p.New(Inst{Op: op, Type: t, Extra: uint32(len(p.data)), Aux: uint64(len(data))})
	p.data = append(p.data, data...)
	return v
}

// Data returns the bytes of a value made by NewData.
func (p *Pool) Data(v Value) []byte { return p.data[p.insts[v].Extra:][:p.insts[v].Aux] }

// HasData reports whether the value was made by NewData.
func (in *Inst) HasData() bool {
	return in.Op == OpData || in.Op == OpMetadata || in.Op == OpInt && in.Type.Bits() > 64
}

// IsConstant reports whether v is a constant or a constant expression.
func (p *Pool) IsConstant(v Value) bool {
	return p.insts[v].Block == NoBlock && p.insts[v].Op != OpParam
}

// moved returns a copy of s with room for n more elements.
func moved[T any](s []T, n int) []T { return append(dense.Emptied[T](nil, len(s)+n), s...) }
