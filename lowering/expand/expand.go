// Package expand rewrites the rarer intrinsics of the LangRef as plain IR, so
// that no other pass or back end needs to know them. They reach it as calls of
// declarations, which the verifier has not held to a signature.
package expand

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// An expansion emits the code for a call, and returns its result or None.
type expansion func(*call) ir.Value

// expansions goes by the first name that fits, without "llvm." and "experimental.".
var expansions = [...]struct {
	name   string
	expand expansion
}{
	{"smul.fix", fixedPoint}, {"umul.fix", fixedPoint}, {"sdiv.fix", fixedPoint}, {"udiv.fix", fixedPoint},
	{"clmul", carrylessProduct}, {"sincos", sineAndCosine}, {"modf", splitFraction}, {"fptrunc.round", roundDirected},
	{"pdep", moveBits}, {"pext", moveBits},
	{"masked.udiv", maskedDivision(ir.OpUDiv)}, {"masked.sdiv", maskedDivision(ir.OpSDiv)},
	{"masked.urem", maskedDivision(ir.OpURem)}, {"masked.srem", maskedDivision(ir.OpSRem)},

	{"masked.load", maskedLoad}, {"masked.gather", maskedLoad}, {"masked.expandload", maskedLoad},
	{"masked.store", maskedStore}, {"masked.scatter", maskedStore}, {"masked.compressstore", maskedStore},
	{"memset.pattern", fillWithPattern}, {"load.relative", loadRelative},

	{"vector.reverse", reverse}, {"vector.splice", splice}, {"vector.extract.last.active", lastActive},
	{"vector.extract", extractPart}, {"vector.insert", insertPart},
	{"vector.interleave", interleave}, {"vector.deinterleave", deinterleave},
	{"vector.compress", compress}, {"vector.match", match}, {"vector.partial.reduce", partialSum},
	{"stepvector", steps}, {"get.active.lane.mask", activeLanes}, {"cttz.elts", firstSetLane},

	{"annotation", firstArgument}, {"ptr.annotation", firstArgument}, {"threadlocal.address", firstArgument}, {"ssa.copy", firstArgument},
	{"allow.runtime.check", yes}, {"allow.ubsan.check", yes}, {"widenable.condition", yes},
	{"get.dynamic.area.offset", zero}, {"fake.use", zero},
}

// find returns how to expand calls of a function, and its name as the table spells it, with the suffixes.
func find(g *ir.Global) (expansion, string) {
	name, ok := strings.CutPrefix(g.Name, "llvm.")
	if !ok || g.Func == nil || g.Dead {
		return nil, ""
	}
	name = strings.TrimPrefix(name, "experimental.")
	for _, row := range expansions {
		if rest, ok := strings.CutPrefix(name, row.name); ok {
			if rest = strings.TrimLeft(rest, "2345678"); rest == "" || rest[0] == '.' {
				return row.expand, name
			}
		}
	}
	return nil, ""
}

// Needed reports whether the module declares any such intrinsic.
func Needed(m *ir.Module) bool {
	return slices.ContainsFunc(m.Globals, func(g *ir.Global) bool {
		expand, _ := find(g)
		return expand != nil
	})
}

// A call is one that is being expanded.
type call struct {
	ir.Builder
	v       ir.Value
	name    string
	result  ir.Type
	args    []ir.Value
	pending []ir.Value // v, and what follows it in its block
}

// Run expands the calls in f. A malformed one is an *ir.Error.
func Run(f *ir.Func) error { return run(f, find) }

// A finder returns how to expand calls of a function, and the name that the expansion sees.
type finder func(*ir.Global) (expansion, string)

func run(f *ir.Func, find finder) (err error) {
	defer ir.Catch(&err)
	c := call{Builder: ir.Builder{Func: f}}
	for b := range ir.Block(len(f.Blocks)) {
		insts := c.Reopen(b)
		for i, v := range insts {
			c.pending = insts[i:]
			c.visit(v, find)
		}
		f.MoveEdges(b, c.Block)
	}
	f.Sweep()
	return nil
}

func (c *call) visit(v ir.Value, find finder) {
	var expand expansion
	if callee := c.Callee(v); callee != nil {
		expand, c.name = find(callee.Global)
	}
	if expand == nil {
		c.Keep(v)
		return
	}
	args := c.ResolveArgs(v)
	c.v, c.result, c.Pos, c.args = v, c.Type(v), c.Inst(v).Pos, append(c.args[:0], args[:len(args)-1]...)
	x := expand(c)
	c.require(x == ir.None && c.result == ir.Void || x != ir.None && c.Type(x) == c.result)
	c.Replace(v, x)
}

func (c *call) require(ok bool) {
	if ok {
		return
	}
	for _, v := range c.pending { // so that the report can name them
		c.Keep(v)
	}
	c.Sweep()
	ir.Refuse(c.Errorf(c.v, "%s does not take these types or arguments, and @%s calls it", c.Callee(c.v).Name, c.Name))
}

func (c *call) has(part string) bool { return strings.Contains(c.name, part) }

// typeOf returns the type of argument i, which must exist.
func (c *call) typeOf(i int) ir.Type {
	c.require(i < len(c.args))
	return c.Type(c.args[i])
}

// takes requires the arguments to have these types.
func (c *call) takes(types ...ir.Type) {
	c.require(len(c.args) == len(types))
	for i, t := range types {
		c.require(c.typeOf(i) == t)
	}
}

// constant returns argument i, which must be an integer constant from low to high.
func (c *call) constant(i, low, high int) int {
	c.typeOf(i)
	n, ok := c.Int(c.args[i])
	c.require(ok && int64(low) <= n && n <= int64(high))
	return int(n)
}

func isScalarInt(t ir.Type) bool { return t.IsInt() && !t.IsVector() }

func (c *call) index(i int) ir.Value { return c.Const(ir.I32, uint64(i)) }

// aggregate returns a struct of the result's type.
func (c *call) aggregate(members ...ir.Value) ir.Value {
	c.require(c.result.Kind() == ir.KindStruct && c.Module.Types.NumMembers(c.result) == uint64(len(members)))
	all := c.Poison(c.result)
	for i, member := range members {
		c.require(c.Module.Types.Member(c.result, uint64(i)) == c.Type(member))
		all = c.Emit(ir.Inst{Op: ir.OpInsertValue, Type: c.result}, all, member, c.index(i))
	}
	return all
}

func firstArgument(c *call) ir.Value {
	c.require(c.typeOf(0) == c.result)
	return c.args[0]
}

func yes(c *call) ir.Value { return c.Bool(true) }

func zero(c *call) ir.Value {
	if !c.result.IsInt() {
		return ir.None
	}
	return c.Zero(c.result)
}
