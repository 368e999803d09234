// Package atomics has one lane do an integer atomic for its whole wave, where all
// lanes have one address. It is the method of LLVM's atomic optimizer: the first lane
// applies the reduction of the operands, and each lane then works out what it would
// have read. For three active lanes,
//
//	old = atomicrmw add p, 5     rank: 0  1  2     first = atomicrmw add p, 15
//	                                               old = first + 5*rank
//
// Operands that differ are combined only if nothing reads the result.
package atomics

import (
	"maps"
	"math"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/lowering/arith"
)

// identities has the operations that can be combined.
var identities = assoc.List[ir.RMW, uint64]{
	{ir.RMWAdd, 0}, {ir.RMWSub, 0}, {ir.RMWOr, 0}, {ir.RMWXor, 0}, {ir.RMWAnd, math.MaxUint64},
	{ir.RMWUMax, 0}, {ir.RMWUMin, math.MaxUint32}, {ir.RMWMax, 1 << 31}, {ir.RMWMin, math.MaxInt32},
}

// A site is what is known of an atomic before the function changes.
type site struct{ isUniform, isUsed bool }

type combiner struct {
	ir.Builder
	mask ir.Type
}

// Combine rewrites the atomics of f, which is legal IR, and reports whether there was any to rewrite.
func Combine(f *ir.Func, g *cfg.Graph, t *target.Target, divergent func(ir.Value) bool) bool {
	sites := findSites(f, g, divergent)
	c := combiner{ir.Builder{Func: f}, ir.Int(t.WaveSize())}
	return len(sites) > 0 && c.Rewrite(func(v ir.Value) bool { return sites[v] != nil }, func(v ir.Value) ir.Value { return c.combine(v, sites[v]) })
}

func findSites(f *ir.Func, g *cfg.Graph, divergent func(ir.Value) bool) map[ir.Value]*site {
	sites := map[ir.Value]*site{}
	for v := range f.Instructions {
		if f.Op(v) != ir.OpAtomicRMW || !canCombine(f, v) || divergent(f.Arg(v, 0)) {
			continue
		}
		// A generic address is left out, since private memory is each lane's own.
		if space := f.Type(f.Arg(v, 0)).Space(); (space == target.Global || space == target.Local) && !isForOneLane(f, g, f.Inst(v).Block, divergent) {
			sites[v] = &site{isUniform: !divergent(f.Arg(v, 1))}
		}
	}
	for b := 0; b < len(f.Blocks) && len(sites) > 0; b++ {
		for _, v := range f.Blocks[b].Insts {
			for _, arg := range f.Args(v) {
				if f.Op(arg) == ir.OpAtomicRMW && sites[arg] != nil {
					sites[arg].isUsed = true
				}
			}
		}
	}
	maps.DeleteFunc(sites, func(_ ir.Value, s *site) bool { return s.isUsed && !s.isUniform })
	return sites
}

func canCombine(f *ir.Func, v ir.Value) bool {
	in := f.Inst(v)
	_, ok := identities.Lookup(in.RMW())
	return ok && !in.Has(ir.Volatile) && (in.Type == ir.I32 || in.Type == ir.I64 && arith.Updates[in.RMW()].ID == ir.NotIntrinsic)
}

// isForOneLane guesses that a block under "if (id == 0)" has nothing to combine.
func isForOneLane(f *ir.Func, g *cfg.Graph, b ir.Block, divergent func(ir.Value) bool) bool {
	const depth = 4
	for range depth {
		preds := g.Preds(b)
		if len(preds) != 1 {
			break
		}
		if branch := f.Terminator(preds[0]); f.Op(branch) == ir.OpCondBr {
			cond, taken := f.Arg(branch, 0), f.Targets(branch)[0] == b
			if f.Op(cond) == ir.OpICmp && f.Inst(cond).Pred() <= ir.NE && taken == (f.Inst(cond).Pred() == ir.EQ) &&
				isLaneID(f, f.Arg(cond, 0)) && !divergent(f.Arg(cond, 1)) {
				return true
			}
		}
		b = preds[0]
	}
	return false
}

// isLaneID looks for a work-item's number in a chain of steps by constants.
func isLaneID(f *ir.Func, v ir.Value) bool {
	for f.Op(v).IsCast() || f.Op(v).IsBinary() && f.IsConstant(f.Arg(v, 1)) {
		v = f.Arg(v, 0)
	}
	id := f.Inst(v).Intrinsic()
	return id == ir.AMDWorkitemIDX || id == ir.AMDMbcntLo || id == ir.AMDMbcntHi
}

func (c *combiner) combine(v ir.Value, s *site) ir.Value {
	in, address, x := *c.Inst(v), c.Arg(v, 0), c.Arg(v, 1)
	active := c.Intrinsic(ir.AMDBallot, c.mask, c.Bool(true))
	rank := c.Const(ir.I32, 0)
	for i, word := range c.words(active) {
		rank = c.Intrinsic([]ir.Intrinsic{ir.AMDMbcntLo, ir.AMDMbcntHi}[i], ir.I32, word, rank)
	}
	takesPart := c.Compare(ir.EQ, rank, c.Const(ir.I32, 0))
	var total, earlier ir.Value // the operands of all lanes, and of those before each
	switch op := in.RMW(); {
	case !s.isUniform:
		// DPP does not read the lanes that are off, so if there are any, each lane does its own atomic.
		isWhole := c.Compare(ir.EQ, active, c.Const(c.mask, ir.Mask(c.mask.Bits())))
		total = c.ComputeIf(isWhole, func() ir.Value { return c.reduce(op, x) }, x)
		takesPart = c.Binary(ir.OpOr, takesPart, c.Binary(ir.OpXor, isWhole, c.Bool(true)))
	case op == ir.RMWAdd || op == ir.RMWSub || op == ir.RMWXor:
		total, earlier = c.repeated(op, x, c.countOnes(active)), c.repeated(op, x, rank)
	default: // a second time changes nothing
		total, earlier = x, c.Select(takesPart, c.identity(op, in.Type), x)
	}
	atomic := func() ir.Value { return c.Emit(in, address, total) }
	if !s.isUsed {
		c.If(takesPart, func() { atomic() })
		return ir.None
	}
	first := c.readLane(ir.AMDReadFirstLane, c.ComputeIf(takesPart, atomic, c.Undef(in.Type)))
	return c.apply(in.RMW(), first, earlier)
}

// reduce folds x over a whole wave: each row of 16 lanes into its last, and then the rows.
func (c *combiner) reduce(op ir.RMW, x ir.Value) ir.Value {
	const row = 16
	if op == ir.RMWSub {
		op = ir.RMWAdd
	}
	for by := uint64(1); by < row; by *= 2 {
		x = c.apply(op, c.shiftRows(x, by), x)
	}
	total := c.readLane(ir.AMDReadLane, x, c.Const(ir.I32, row-1))
	for last := 2*row - 1; last < c.mask.Bits(); last += row {
		total = c.apply(op, total, c.readLane(ir.AMDReadLane, x, c.Const(ir.I32, uint64(last))))
	}
	return total
}

// shiftRows gives each lane the x of an earlier one in its row, or zero, which never reaches the last lane.
func (c *combiner) shiftRows(x ir.Value, by uint64) ir.Value {
	words, everyLane := c.words(x), c.Const(ir.I32, 15)
	for i, word := range words {
		words[i] = c.Intrinsic(ir.AMDUpdateDPP, ir.I32, c.Undef(ir.I32), word, c.Const(ir.I32, isa.DPPRowShr+by), everyLane, everyLane, c.Bool(true))
	}
	return c.join(words)
}

// repeated returns the sum, or the exclusive or, of n copies of x.
func (c *combiner) repeated(op ir.RMW, x, n ir.Value) ir.Value {
	if op == ir.RMWXor {
		n = c.Binary(ir.OpAnd, n, c.Const(ir.I32, 1))
	}
	n = c.Convert(ir.OpZExt, n, c.Type(x))
	if c.IsUint(x, 1) {
		return n
	}
	return c.Binary(ir.OpMul, n, x)
}

func (c *combiner) identity(op ir.RMW, t ir.Type) ir.Value {
	return c.Const(t, identities.Get(op)&ir.Mask(t.Bits()))
}

func (c *combiner) apply(op ir.RMW, x, y ir.Value) ir.Value {
	if id := arith.Updates[op].ID; id != ir.NotIntrinsic {
		return c.Intrinsic(id, ir.I32, x, y)
	}
	return c.Binary(arith.Updates[op].Op, x, y)
}

// words splits an i32 or an i64: the intrinsics of legal IR take only the first.
func (c *combiner) words(x ir.Value) []ir.Value {
	if c.Type(x) == ir.I32 {
		return []ir.Value{x}
	}
	return []ir.Value{c.Cast(ir.OpTrunc, x, ir.I32), c.Cast(ir.OpTrunc, c.Binary(ir.OpLShr, x, c.Const(ir.I64, 32)), ir.I32)}
}

func (c *combiner) countOnes(mask ir.Value) ir.Value {
	words := c.words(mask)
	count := c.Intrinsic(ir.Ctpop, ir.I32, words[0])
	if len(words) == 1 {
		return count
	}
	return c.Binary(ir.OpAdd, count, c.Intrinsic(ir.Ctpop, ir.I32, words[1]))
}

func (c *combiner) readLane(id ir.Intrinsic, x ir.Value, lane ...ir.Value) ir.Value {
	words := c.words(x)
	for i, word := range words {
		words[i] = c.Intrinsic(id, ir.I32, append([]ir.Value{word}, lane...)...)
	}
	return c.join(words)
}

func (c *combiner) join(words []ir.Value) ir.Value {
	if len(words) == 1 {
		return words[0]
	}
	return c.Cast(ir.OpBitcast, c.Emit(ir.Inst{Op: ir.OpBuildVector, Type: ir.Vector(ir.I32, 2)}, words...), ir.I64)
}
