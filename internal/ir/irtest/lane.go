package irtest

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Lane interprets an integer function for one work-item, a block at a time.
type Lane struct {
	// Block is the next to run. It is NoBlock once the lane has returned its
	// Result, or has met an operation without a defined one.
	Block     ir.Block
	Result    uint64
	Undefined bool

	f      *ir.Func
	id     uint64
	from   ir.Block
	values []uint64
	poison []bool
}

// NewLane returns the work-item with the given id, at the entry of f.
func NewLane(f *ir.Func, id uint64, args ...uint64) *Lane {
	l := &Lane{f: f, id: id, values: make([]uint64, f.NumValues()), poison: make([]bool, f.NumValues())}
	for i, p := range f.Params {
		l.values[p] = args[i] & ir.Mask(f.Type(p).Bits())
	}
	return l
}

// Value returns the latest bits of v.
func (l *Lane) Value(v ir.Value) uint64 {
	if n, ok := l.f.Uint(v); ok {
		return n
	}
	return l.values[v]
}

// IsPoison reports whether v is the constant poison, or a phi that took it.
func (l *Lane) IsPoison(v ir.Value) bool { return l.poison[v] || l.f.Op(v) == ir.OpPoison }

// Step runs the next block, and reports whether its values are all defined.
func (l *Lane) Step() bool {
	f, b := l.f, l.Block
	phis := f.Phis(b)
	incoming, poison := make([]uint64, len(phis)), make([]bool, len(phis))
	for i, phi := range phis {
		arg := f.Incoming(phi, l.from)
		incoming[i], poison[i] = l.Value(arg), l.IsPoison(arg)
	}
	for i, v := range f.Blocks[b].Insts {
		switch {
		case i < len(phis):
			l.values[v], l.poison[v] = incoming[i], poison[i]
		case f.Op(v).IsTerminator():
			l.from, l.Block = b, l.next(v)
		default:
			l.values[v] = l.compute(v) & ir.Mask(f.Type(v).Bits())
		}
	}
	if l.Undefined {
		l.Block = ir.NoBlock
	}
	return !l.Undefined
}

func (l *Lane) next(end ir.Value) ir.Block {
	args, targets := l.f.Args(end), l.f.Targets(end)
	switch l.f.Op(end) {
	case ir.OpBr:
		return targets[0]
	case ir.OpCondBr:
		return targets[1-l.Value(args[0])]
	case ir.OpSwitch:
		return targets[1+slices.IndexFunc(args[1:], func(c ir.Value) bool { return l.Value(c) == l.Value(args[0]) })]
	case ir.OpRet:
		l.Result = l.Value(args[0])
	default:
		l.Undefined = true
	}
	return ir.NoBlock
}

// operands are the first two arguments, read as unsigned and as signed.
type operands struct {
	x, y   uint64
	sx, sy int64
	bits   int
}

func (l *Lane) compute(v ir.Value) uint64 {
	in, args := l.f.Inst(v), l.f.Args(v)
	if len(args) == 0 {
		return l.id
	}
	o := operands{x: l.Value(args[0]), y: l.Value(args[len(args)-1]), bits: l.f.Type(args[0]).Bits()}
	o.sx, o.sy = ir.SignExtend(o.x, o.bits), ir.SignExtend(o.y, o.bits)
	switch in.Op {
	case ir.OpSelect:
		return l.Value(args[2-o.x])
	case ir.OpICmp:
		return o.compare(in.Pred())
	case ir.OpSExt:
		return uint64(o.sx)
	case ir.OpZExt, ir.OpTrunc, ir.OpFreeze:
		return o.x
	case ir.OpIntrinsic:
		return [...]uint64{ir.SMin: uint64(min(o.sx, o.sy)), ir.SMax: uint64(max(o.sx, o.sy)), ir.UMin: min(o.x, o.y), ir.UMax: max(o.x, o.y)}[in.Intrinsic()]
	}
	if ir.OpUDiv <= in.Op && in.Op <= ir.OpSRem && (o.y == 0 || o.sy == -1) ||
		ir.OpShl <= in.Op && in.Op <= ir.OpAShr && o.y >= uint64(o.bits) {
		l.Undefined = true
		return 0
	}
	return o.binary(in.Op)
}

func (o operands) compare(pred ir.Pred) uint64 {
	order := cmp.Compare(o.x, o.y)
	if pred.IsSigned() {
		order, pred = cmp.Compare(o.sx, o.sy), pred-ir.SGT+ir.UGT
	}
	if [...]bool{order == 0, order != 0, order > 0, order >= 0, order < 0, order <= 0}[pred-ir.EQ] {
		return 1
	}
	return 0
}

func (o operands) binary(op ir.Op) uint64 {
	y, sy := max(o.y, 1), cmp.Or(o.sy, 1) // as divisors
	return [...]uint64{
		ir.OpAdd: o.x + o.y, ir.OpSub: o.x - o.y, ir.OpMul: o.x * o.y,
		ir.OpUDiv: o.x / y, ir.OpSDiv: uint64(o.sx / sy), ir.OpURem: o.x % y, ir.OpSRem: uint64(o.sx % sy),
		ir.OpShl: o.x << o.y, ir.OpLShr: o.x >> o.y, ir.OpAShr: uint64(o.sx >> o.y),
		ir.OpAnd: o.x & o.y, ir.OpOr: o.x | o.y, ir.OpXor: o.x ^ o.y,
	}[op]
}
