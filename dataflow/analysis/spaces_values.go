package analysis

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// anything returns the fact of a pointer that could be any but a tracked one.
func (a *SpaceFacts) anything() pointer {
	return pointer{spaces: a.model.Members | MayBeNull | untracked | computed}
}

// unknown is anything, with the cause noted.
func (a *SpaceFacts) unknown(cause Cause) pointer {
	return a.arises(origin{cause, a.model.Members | MayBeNull})
}

// arises notes that the node being visited is a source of the given spaces.
func (a *SpaceFacts) arises(o origin) pointer {
	if a.origins != nil && a.origins[a.current].spaces.Len() < o.spaces.Len() {
		a.origins[a.current] = o
	}
	return pointer{spaces: o.spaces | untracked | computed}
}

// merge is Join, with the objects that do not fit let go of.
func (a *SpaceFacts) merge(p, q pointer) pointer {
	both := p.Join(q)
	if both.objects[maxTargets-1] != 0 {
		for _, id := range slices.Concat(p.targets(), q.targets()) {
			if id > both.objects[maxTargets-1] {
				a.escapeObject(id)
			}
		}
	}
	return both
}

func (a *SpaceFacts) raise(n dataflow.Node, p pointer) {
	if p.objects[0] != 0 {
		p = a.merge(a.solver.Fact(n), p)
	}
	a.solver.Raise(n, p)
}

func (a *SpaceFacts) assume(c *context, v ir.Value, p pointer) pointer {
	if o, ok := c.assumed[v]; ok {
		p.spaces = p.spaces&(untracked|Stray) | o.spaces | computed
		if a.origins != nil {
			a.origins[c.nodeOf(c.node(v), 0)] = o
		}
	}
	return p
}

// read returns the fact of one leaf of v, as user sees it.
func (a *SpaceFacts) read(c *context, v ir.Value, leaf int, user ir.Value) pointer {
	if n := c.seenBy(v, user); n != noNode {
		return a.solver.Fact(c.nodeOf(n, leaf))
	}
	return a.constant(&c.f.Pool, v, leaf)
}

// readAll joins the leaves of v.
func (a *SpaceFacts) readAll(c *context, v, user ir.Value) (all pointer) {
	for leaf := range a.leaves.of(c.f.Type(v)).list {
		all = a.merge(all, a.read(c, v, leaf, user))
	}
	return all
}

func (a *SpaceFacts) visit(c *context, it item) pointer {
	var p pointer
	switch {
	case it.value == ir.None:
	case it.sigma != noSigma:
		p = a.narrow(c, a.solver.Fact(c.nodeOf(c.refined(it.place), 0)), c.sigmas[it.sigma].outcome)
	default:
		p = a.assume(c, it.value, a.evaluate(c, it.value, int(it.leaf)))
	}
	if p.objects[0] != 0 {
		p = a.merge(a.solver.Fact(a.current), p)
	}
	return p
}

// narrow applies the outcome of a test of p's space.
func (a *SpaceFacts) narrow(c *context, p pointer, o outcome) pointer {
	_, space, _ := a.target.SpaceTest(c.f, o.test)
	return a.tested(p, space, o.passed)
}

func (a *SpaceFacts) tested(p pointer, space ir.Space, passed bool) pointer {
	tested, stray := Spaces(1)<<space, p.spaces&Stray != 0
	switch {
	case passed && stray:
		p.spaces = p.spaces&^(a.model.Members|MayBeNull) | tested
	case passed:
		p.spaces &^= a.model.Members&^tested | MayBeNull
	case (stray || p.spaces&a.model.Members == a.model.Members) && p.spaces&tested != 0: // one of unknown origin may be stray
		p.spaces = p.spaces&^tested | narrowed
	default:
		p.spaces &^= tested
	}
	return p
}

func (a *SpaceFacts) evaluate(c *context, v ir.Value, leaf int) pointer {
	f := c.f
	switch in, args := f.Inst(v), f.Args(v); in.Op {
	case ir.OpParam:
		if c.key == outsideKey {
			return a.unknown(UnseenCaller)
		}
	case ir.OpAlloca:
		return a.alloca(c, v)
	case ir.OpGEP:
		return a.gep(c, v, leaf)
	case ir.OpAddrSpaceCast:
		return a.cast(a.read(c, args[0], leaf, v), f.Type(args[0]).Space(), in.Type.Space())
	case ir.OpBitcast, ir.OpFreeze:
		p := a.read(c, args[0], leaf, v)
		if in.Op == ir.OpFreeze && p.spaces != 0 {
			p.spaces |= Stray
		}
		return p
	case ir.OpIntToPtr:
		return a.fromInteger(c, v, leaf)
	case ir.OpSelect:
		return a.merge(a.arm(c, v, leaf, true), a.arm(c, v, leaf, false))
	case ir.OpPhi:
		return a.phi(c, v, leaf)
	case ir.OpExtractValue, ir.OpInsertValue:
		return a.member(c, v, leaf)
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle, ir.OpBuildVector:
		return a.element(c, v, leaf)
	case ir.OpLoad:
		return a.load(c, v, in.Type, leaf)
	case ir.OpStore:
		a.store(c, v, args[1])
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		return a.exchange(c, v, leaf)
	case ir.OpCall:
		return a.call(c, v, leaf)
	case ir.OpRet:
		a.ret(c, v)
	case ir.OpIntrinsic:
		return a.intrinsic(c, v, leaf)
	default:
		return a.opaque(c, v, UnknownOperation)
	}
	return pointer{}
}

// opaque handles an instruction that may do anything with its arguments.
func (a *SpaceFacts) opaque(c *context, v ir.Value, cause Cause) pointer {
	for _, arg := range c.f.Args(v) {
		a.escape(a.readAll(c, arg, v))
	}
	return a.unknown(cause)
}

// inSpace returns the spaces of a pointer whose type is not generic.
func (a *SpaceFacts) inSpace(space ir.Space) Spaces {
	if a.model.Members.Has(int(space)) {
		return 1 << space
	}
	return a.model.Members
}

func (a *SpaceFacts) cast(p pointer, from, to ir.Space) pointer {
	if p.spaces == 0 {
		return p
	}
	space := from
	if from == a.model.Generic || to != a.model.Generic {
		space = to
	}
	if p.spaces&Stray != 0 { // it may have strayed on to the null of its space
		p.spaces |= MayBeNull
	}
	p.spaces = p.spaces&(MayBeNull|untracked|computed) | a.inSpace(space)
	return p
}

// PairedPointer returns p if v is inttoptr(ptrtoint p) and keeps all its bits.
func (m *SpaceModel) PairedPointer(module *ir.Module, pool *ir.Pool, v ir.Value) (ir.Value, bool) {
	integer := pool.Arg(v, 0)
	if pool.Op(integer) != ir.OpPtrToInt {
		return ir.None, false
	}
	p := pool.Arg(integer, 0)
	from, to := pool.Type(p).Space(), pool.Type(v).Space()
	sameBits := from == to || to == m.Generic && m.Free.Has(int(from))
	return p, sameBits && pool.Type(integer).Bits() >= module.PointerBits(from)
}

func (a *SpaceFacts) fromInteger(c *context, v ir.Value, leaf int) pointer {
	source, ok := a.model.PairedPointer(a.m, &c.f.Pool, v)
	if !ok {
		return a.unknown(FromInteger)
	}
	p := a.read(c, source, leaf, v) // whose objects escape at the ptrtoint
	if from := c.f.Type(source).Space(); from != a.model.Generic {
		return a.cast(p, from, a.model.Generic)
	}
	return p
}

func (a *SpaceFacts) gep(c *context, v ir.Value, leaf int) pointer {
	base := c.f.Arg(v, 0)
	if !c.f.Type(base).IsVector() {
		leaf = 0
	}
	p := a.read(c, base, leaf, v)
	if p.spaces&narrowed != 0 && !c.f.Inst(v).Has(ir.InBounds) {
		p.spaces |= a.unknown(StrayAfterTest).spaces &^ untracked
	}
	return a.moved(p, c.body, &c.f.Pool, v)
}

// moved applies a GEP to p. The body is nil for a constant.
func (a *SpaceFacts) moved(p pointer, b *body, pool *ir.Pool, gep ir.Value) pointer {
	inBounds := pool.Inst(gep).Has(ir.InBounds)
	if p.spaces != 0 && !inBounds {
		p.spaces |= Stray
	}
	if p.objects[0] != 0 {
		if p.at = p.at.Plus(a.step(b, pool, gep)); !inBounds {
			p.at = p.at.Wrapped()
		}
	}
	return p
}

func (a *SpaceFacts) integers(b *body) *IntegerFacts {
	if b.ints == nil {
		b.ints = Integers(b.f, b.g, a.target)
	}
	return b.ints
}

// step returns the bytes that a GEP adds.
func (a *SpaceFacts) step(b *body, pool *ir.Pool, gep ir.Value) lattice.Strided {
	var sum lattice.Strided
	for step := range a.m.Steps(pool, gep) {
		if bytes, isConstant := step.Constant(pool); isConstant || step.Bytes == 0 {
			sum = sum.Plus(lattice.Offset(bytes))
		} else {
			sum = sum.Plus(a.scaled(b, gep, step.Index, int64(step.Bytes)))
		}
	}
	return sum
}

// scaled returns the products of a variable index and an element's size.
func (a *SpaceFacts) scaled(b *body, gep, index ir.Value, size int64) lattice.Strided {
	if b == nil || size >= lattice.Endless || widthOf(b.f, index) == 0 {
		return lattice.Strided{Lo: -lattice.Endless, Hi: lattice.Endless, Stride: lattice.GCD(size, lattice.Endless)}
	}
	x, stride := a.integers(b).At(index, gep), size
	if factor, ok := constantFactor(b.f, index); ok {
		stride *= factor
	} else {
		stride <<= min(x.TrailingZeros(), 16)
	}
	if stride >= lattice.Endless {
		stride = lattice.GCD(stride, lattice.Endless)
	}
	bytes, _ := lattice.Product(x.Signed, lattice.Interval[int64]{Lo: size, Hi: size})
	return lattice.Strided{Lo: min(max(bytes.Lo, -lattice.Endless), lattice.Endless), Hi: max(min(bytes.Hi, lattice.Endless), -lattice.Endless), Stride: stride}
}

func constantFactor(f *ir.Func, v ir.Value) (int64, bool) {
	if in := f.Inst(v); in.Op != ir.OpMul || !in.Has(ir.NSW) {
		return 0, false
	}
	factor, ok := f.Int(f.Arg(v, 1))
	return factor, ok && factor > 0 && factor <= math.MaxUint16
}

func (a *SpaceFacts) arm(c *context, sel ir.Value, leaf int, taken bool) pointer {
	test, v := c.f.Arg(sel, 0), c.f.Arg(sel, 2)
	if taken {
		v = c.f.Arg(sel, 1)
	}
	p := a.read(c, v, leaf, sel)
	if tested, _, ok := a.target.SpaceTest(c.f, test); ok && tested == v {
		return a.narrow(c, p, outcome{test, taken})
	}
	return p
}

func (a *SpaceFacts) phi(c *context, v ir.Value, leaf int) (all pointer) {
	var buffer [maxTests]outcome
	for i, from := range c.f.Targets(v) {
		arg := c.f.Arg(v, i)
		p := a.read(c, arg, leaf, c.f.Terminator(from))
		for _, o := range c.edgeTests(arg, from, c.f.Inst(v).Block, &buffer) {
			p = a.narrow(c, p, o)
		}
		all = a.merge(all, p)
	}
	return all
}

// member evaluates an extractvalue or insertvalue.
func (a *SpaceFacts) member(c *context, v ir.Value, leaf int) pointer {
	f, args := c.f, c.f.Args(v)
	whole, extracts := f.Type(args[0]), f.Op(v) == ir.OpExtractValue
	switch lumped := a.leaves.of(whole).lumped; {
	case lumped && extracts:
		return a.read(c, args[0], 0, v)
	case lumped:
		return a.merge(a.read(c, args[0], 0, v), a.readAll(c, args[1], v))
	case extracts:
		return a.read(c, args[0], a.leaves.member(f, whole, args[1:])+leaf, v)
	}
	if i := leaf - a.leaves.member(f, whole, args[2:]); 0 <= i && i < len(a.leaves.of(f.Type(args[1])).list) {
		return a.read(c, args[1], i, v)
	}
	return a.read(c, args[0], leaf, v)
}

// element evaluates an operation that moves the elements of vectors.
func (a *SpaceFacts) element(c *context, v ir.Value, leaf int) (all pointer) {
	f, args := c.f, c.f.Args(v)
	lanes, last := uint64(f.Type(args[0]).Lanes()), args[len(args)-1]
	if f.Op(v) == ir.OpShuffle && f.Op(last) == ir.OpAggregate && leaf < len(f.Args(last)) {
		last = f.Arg(last, leaf)
	}
	index, known := f.Uint(last)
	switch op := f.Op(v); {
	case lanes > maxLeaves || f.Type(v).Lanes() > maxLeaves:
	case op == ir.OpBuildVector:
		return a.read(c, args[leaf], 0, v)
	case !known:
	case op == ir.OpInsertElement && index == uint64(leaf):
		return a.read(c, args[1], 0, v)
	case op == ir.OpInsertElement:
		return a.read(c, args[0], leaf, v)
	case index < lanes:
		return a.read(c, args[0], int(index), v)
	case op == ir.OpShuffle && index < 2*lanes:
		return a.read(c, args[1], int(index-lanes), v)
	}
	for _, arg := range args {
		all = a.merge(all, a.readAll(c, arg, v))
	}
	return all
}

func (a *SpaceFacts) intrinsic(c *context, v ir.Value, leaf int) pointer {
	f := c.f
	if _, _, isTest := a.target.SpaceTest(f, v); isTest {
		return pointer{}
	}
	switch id := f.Inst(v).Intrinsic(); {
	case id == ir.Memcpy, id == ir.MemcpyInline, id == ir.Memmove:
		a.memcpy(c, v)
	case id == ir.Memset, id == ir.MemsetInline:
		a.memset(c, v)
	case id == ir.PtrMask:
		return a.masked(c, v, leaf)
	case id == ir.LaunderInvariantGroup, id == ir.StripInvariantGroup:
		return a.read(c, f.Arg(v, 0), leaf, v)
	case id.Is(ir.Hint), id == ir.Objectsize:
		return a.unknown(UnknownOperation)
	default:
		return a.opaque(c, v, UnknownOperation)
	}
	return pointer{}
}

// masked evaluates a ptrmask. The high half of a generic pointer names its space.
func (a *SpaceFacts) masked(c *context, v ir.Value, leaf int) pointer {
	p := a.read(c, c.f.Arg(v, 0), leaf, v)
	if p.spaces == 0 {
		return p
	}
	if p.spaces |= Stray; p.objects[0] != 0 {
		p.at = lattice.Strided{Lo: -lattice.Endless, Hi: lattice.Endless, Stride: 1}
	}
	if p.spaces&a.model.Members&^a.model.Free != 0 && c.f.Type(v).Space() == a.model.Generic {
		if mask := a.integers(c.body).Of(c.f.Arg(v, 1)); mask.One>>32 != math.MaxUint32 {
			p.spaces |= a.unknown(MaskedHighBits).spaces &^ untracked
		}
	}
	return p
}

// constant returns the fact of one leaf of a constant. Every global that it
// loses sight of has escaped from the start. The readers bound its depth.
func (a *SpaceFacts) constant(pool *ir.Pool, v ir.Value, leaf int) pointer {
	in, args := pool.Inst(v), pool.Args(v)
	switch lumped := a.leaves.of(in.Type).lumped; {
	case in.Op == ir.OpUndef, in.Op == ir.OpPoison:
		return pointer{spaces: computed}
	case in.Op == ir.OpZero && !lumped:
		return a.zero(a.leaves.of(in.Type).list[leaf].space)
	case in.Op == ir.OpGlobal:
		return a.address(a.m.Globals[in.Aux])
	case lumped:
	case in.Op == ir.OpAggregate:
		for _, arg := range args {
			n := len(a.leaves.of(pool.Type(arg)).list)
			if leaf < n {
				return a.constant(pool, arg, leaf)
			}
			leaf -= n
		}
	case in.Type.IsVector():
	case in.Op == ir.OpAddrSpaceCast:
		p := a.cast(a.constant(pool, args[0], 0), pool.Type(args[0]).Space(), in.Type.Space())
		if a.isNull(pool, v) {
			p.spaces = MayBeNull | computed
		}
		return p
	case in.Op == ir.OpGEP:
		return a.moved(a.constant(pool, args[0], 0), nil, pool, v)
	case in.Op == ir.OpBitcast:
		return a.constant(pool, args[0], 0)
	case in.Op == ir.OpIntToPtr:
		if p, ok := a.model.PairedPointer(a.m, pool, v); ok {
			return a.cast(a.constant(pool, p, 0), pool.Type(p).Space(), in.Type.Space())
		}
	}
	return a.anything()
}

// isNull reports whether the constant v is the generic null, however often cast.
func (a *SpaceFacts) isNull(pool *ir.Pool, v ir.Value) bool {
	for pool.Op(v) == ir.OpAddrSpaceCast {
		v = pool.Arg(v, 0)
	}
	return pool.Op(v) == ir.OpZero && a.zero(pool.Type(v).Space()).spaces&MayBeNull != 0
}

// zero returns the fact of a pointer whose bits are all zero. Where casts are
// not free that is an ordinary address.
func (a *SpaceFacts) zero(space ir.Space) pointer {
	if space == a.model.Generic || a.model.Free.Has(int(space)) {
		return pointer{spaces: MayBeNull | computed}
	}
	return pointer{spaces: a.inSpace(space) | untracked | computed}
}

func (a *SpaceFacts) address(g *ir.Global) pointer {
	p := pointer{spaces: a.inSpace(g.Space) | computed}
	if g.Space == a.model.Generic && g.Func == nil && !g.IsAlias {
		p.spaces = 1<<a.model.Global | computed
	}
	if g.Linkage == ir.ExternWeak {
		p.spaces |= MayBeNull
	}
	if int(g.Symbol) < len(a.globals) {
		p.objects[0] = a.globals[g.Symbol]
	}
	if p.objects[0] == 0 {
		p.spaces |= untracked
	}
	return p
}
