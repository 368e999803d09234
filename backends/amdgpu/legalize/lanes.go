package legalize

import (
	"math"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/lowering/arith"
)

func (l *lowerer) ballot(cond value, t ir.Type) value {
	return l.zext(l.Intrinsic(ir.AMDBallot, ir.Int(l.target.WaveSize()), cond), container(t))
}

func (l *lowerer) activeLanes() value { return l.ballot(l.Bool(true), ir.Int(l.target.WaveSize())) }

func (l *lowerer) lowerBallot(v value) { l.set(v, l.ballot(l.arg(v, 0), l.Type(v))) }

func (l *lowerer) inverseBallot(v value) {
	l.set(v, l.Intrinsic(ir.AMDInverseBallot, ir.I1, l.zext(l.arg(v, 0), ir.Int(l.target.WaveSize()))))
}

// compareLanes serves amdgcn.icmp and amdgcn.fcmp, the ballots of a comparison.
func (l *lowerer) compareLanes(v value) {
	isInt, t := l.Inst(v).Intrinsic() == ir.AMDICmp, l.Type(l.Arg(v, 0))
	pred, _ := l.Uint(l.Arg(v, 2))
	if pick(isInt, pred < uint64(ir.EQ) || pred > uint64(ir.SLE), pred > uint64(ir.FTrue)) {
		l.fail("%s has no such predicate", l.nameOf(v))
	}
	if t.IsVector() {
		l.fail("%s does not compare vectors", l.nameOf(v))
	}
	x, y := l.arg(v, 0), l.arg(v, 1)
	if t == ir.I1 && ir.Pred(pred) == ir.NE {
		l.set(v, l.ballot(l.xor(x, y), l.Type(v)))
		return
	}
	in := ir.Inst{Op: pick(isInt, ir.OpICmp, ir.OpFCmp), Sub: uint8(pred), Type: ir.I1}
	l.op = operation{Inst: in, v: v, to: ir.I1, from: t, x: x, y: y}
	l.set(v, l.ballot(l.compute(&l.op), l.Type(v)))
}

// readRegister supports the names of the execution mask.
func (l *lowerer) readRegister(v value) {
	name, t := "", l.Type(v)
	if arg := l.Arg(v, 0); l.Op(arg) == ir.OpMetadata {
		name = string(l.Data(arg))
	}
	switch name {
	case "exec", "exec_lo":
		l.set(v, l.ballot(l.Bool(true), t))
	case "exec_hi":
		l.set(v, l.zext(l.high(l.ballot(l.Bool(true), ir.I64)), container(t)))
	default:
		l.fail("llvm.read_register can only read exec, exec_lo and exec_hi")
	}
}

// byDword moves a value of any type between lanes, a dword at a time. The
// arguments that have the type variable are the data.
func (l *lowerer) byDword(v value) {
	in, args := *l.Inst(v), l.Args(v)
	t, slots := in.Type, in.Intrinsic().Signature()[1:]
	if t.IsAggregate() {
		l.fail("%s is not supported on aggregates", l.nameOf(v))
	}
	whole := make([]value, len(args))
	for i, arg := range args {
		if whole[i] = l.asOperand(arg); slots[i].IsVariable() && !l.Type(whole[i]).IsVector() {
			whole[i] = l.toInt(whole[i])
		}
	}
	in.Type, in.Extra, in.Flags = ir.I32, 0, 0
	operands := make([]value, len(args))
	l.bits.reset()
	for w := range (l.Module.BitsOf(t) + 31) / 32 {
		for i, x := range whole {
			switch {
			case !slots[i].IsVariable():
			case l.Type(x).IsVector():
				x = l.element(x, w)
			default:
				x = l.word(x, w)
			}
			operands[i] = x
		}
		l.bits.addWord(l.Emit(in, operands...), 32)
	}
	l.unpack(&l.bits, 0, t, l.define(v))
}

// A waveReduction is an operation, and for integers its identity as the top bits of 64.
type waveReduction struct {
	arith.Reducer
	identity int64
}

var waveReductions = [...]waveReduction{
	ir.AMDWaveReduceAdd: {arith.Reducer{Op: ir.OpAdd}, 0}, ir.AMDWaveReduceSub: {arith.Reducer{Op: ir.OpSub}, 0},
	ir.AMDWaveReduceOr: {arith.Reducer{Op: ir.OpOr}, 0}, ir.AMDWaveReduceXor: {arith.Reducer{Op: ir.OpXor}, 0}, ir.AMDWaveReduceAnd: {arith.Reducer{Op: ir.OpAnd}, -1},
	ir.AMDWaveReduceUmin: {arith.Reducer{ID: ir.UMin}, -1}, ir.AMDWaveReduceMin: {arith.Reducer{ID: ir.SMin}, math.MaxInt64},
	ir.AMDWaveReduceUmax: {arith.Reducer{ID: ir.UMax}, 0}, ir.AMDWaveReduceMax: {arith.Reducer{ID: ir.SMax}, math.MinInt64},
	ir.AMDWaveReduceFadd: {arith.Reducer{Op: ir.OpFAdd}, 0}, ir.AMDWaveReduceFsub: {arith.Reducer{Op: ir.OpFSub}, 0},
	ir.AMDWaveReduceFmin: {arith.Reducer{ID: ir.MinNum}, 0}, ir.AMDWaveReduceFmax: {arith.Reducer{ID: ir.MaxNum}, 0},
}

// reduceWave folds the active lanes in order, whatever strategy the call suggests.
func (l *lowerer) reduceWave(v value) {
	r, t := waveReductions[l.Inst(v).Intrinsic()], l.Type(v)
	var start value
	switch {
	case isWord(t):
		start = l.number(t, r.identity>>(64-t.Bits()))
	case t != ir.F32 && t != ir.F64:
		l.refuseTypes(v)
	case r.ID != ir.NotIntrinsic:
		start = l.quietNaN(t)
	default:
		start = l.negatedIf(r.Op == ir.OpFAdd, l.float(t, 0))
	}
	bits := l.toInt(l.arg(v, 0))
	l.set(v, l.eachActiveLane(start, func(total, lane value) value {
		next := l.fromWords(l.Type(bits), func(i int) value { return l.Intrinsic(ir.AMDReadLane, ir.I32, l.word(bits, i), lane) })
		return l.reduce(r.Reducer, 0, t, total, l.fromInt(next, t))
	}))
}

// shuffleLanes reads a dword from any lane. Where ds_bpermute stays within half of
// a wave64, each lane's is then offered to all in turn.
func (l *lowerer) shuffleLanes(v value) {
	t, lane := l.Type(v), l.defined(l.arg(v, 1))
	if t.IsAggregate() || l.Module.BitsOf(t) > 32 {
		l.refuseTypes(v)
	}
	x := l.toInt(l.asOperand(l.Arg(v, 0)))
	moved := l.Intrinsic(ir.AMDDSBpermute, ir.I32, l.shl(lane, 2), x)
	if l.target.Wave64 && !l.target.Has(feature.PermutesWave64) {
		moved = l.eachActiveLane(moved, func(moved, source value) value {
			return l.choose(l.icmp(ir.EQ, l.zeroExtend(lane, 6), source), l.Intrinsic(ir.AMDReadLane, ir.I32, x, source), moved)
		})
	}
	l.bits.reset().addWord(moved, 32)
	l.unpack(&l.bits, 0, t, l.define(v))
}

// eachActiveLane is a uniform loop that updates a value once for the number of each active lane, in order.
func (l *lowerer) eachActiveLane(start value, update func(x, lane value) value) value {
	return l.repeat([]value{start, l.activeLanes()}, func(state []value) value {
		state[0] = update(state[0], l.countZeros(state[1], false))
		state[1] = l.and(state[1], l.sub(state[1], l.like(state[1], 1)))
		return l.isNonZero(state[1])
	})[0]
}
