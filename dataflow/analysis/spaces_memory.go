package analysis

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// object is an alloca in one context, or an internal variable. Until it
// escapes, every write to it is known. Their order is not: a read sees them all.
type object struct {
	// node grows when a slot is added, and holds every space once it has escaped.
	node   dataflow.Node
	size   int64
	slots  []slot
	global *ir.Global
	alloca Step
	// escapedAt is the node whose visit first let it escape, or noNode.
	escapedAt dataflow.Node
}

// span is size bytes at any of some offsets.
type span struct {
	lattice.Strided
	size int64
}

// slot holds what the writes to one span have left there.
type slot struct {
	span
	kind slotKind
	node dataflow.Node
}

type slotKind uint8

const (
	pointerSlot slotKind = iota // one pointer
	fillSlot                    // the fact holds of any pointer read from within it
	dataSlot                    // anything but a pointer
)

// maxSlots is how many slots an object has before further writes are blurred.
const maxSlots = 64

// overlap returns where s may start, measured from the start of other, if the
// two are to have a byte in common.
func (s span) overlap(other span) (lattice.Strided, bool) {
	return s.Plus(other.Negated()).Within(1-s.size, other.size-1)
}

func (a *SpaceFacts) readsGenericPointers(f *ir.Func) bool {
	isGeneric := func(l leaf) bool { return l.space == a.model.Generic }
	for v := range f.Instructions {
		if op := f.Op(v); op == ir.OpLoad || op == ir.OpAtomicRMW || op == ir.OpCmpXchg {
			if slices.ContainsFunc(a.leaves.of(f.Type(v)).list, isGeneric) {
				return true
			}
		}
	}
	return false
}

// mayHoldPointers reports whether t has pointers, or is raw storage.
func (a *SpaceFacts) mayHoldPointers(t ir.Type) bool {
	if !a.tracksMemory || a.m.SizeOf(t) >= lattice.Endless {
		return false
	}
	raw := t
	for raw.IsAggregate() && (raw.Kind() == ir.KindArray || a.m.Types.NumMembers(raw) == 1) {
		raw = a.m.Types.Member(raw, 0)
	}
	return len(a.leaves.of(t).list) > 0 || raw == ir.I8 || raw == ir.I64
}

func (a *SpaceFacts) newObject(o *object) objectID {
	o.node, o.escapedAt = a.addNode(owner{object: o}), noNode
	a.objects = append(a.objects, o)
	return objectID(len(a.objects) - 1)
}

func (a *SpaceFacts) alloca(c *context, v ir.Value) pointer {
	in := c.f.Inst(v)
	p := pointer{spaces: a.inSpace(in.Type.Space()) | computed}
	if in.Type.Space() == a.model.Generic {
		p.spaces = a.inSpace(a.m.Layout.AllocaSpace) | computed
	}
	if !a.mayHoldPointers(in.AuxType()) {
		p.spaces |= untracked
		return p
	}
	if known := a.solver.Fact(a.current); known.spaces != 0 {
		return known
	}
	size := int64(lattice.Endless - 1)
	if count, ok := c.f.Uint(c.f.Arg(v, 0)); ok && count < lattice.Endless {
		size = min(size, int64(count*a.m.SizeOf(in.AuxType())))
	}
	p.objects[0] = a.newObject(&object{size: size, alloca: Step{Func: c.f, Value: v}})
	return p
}

func (a *SpaceFacts) trackGlobals() {
	if !a.tracksMemory {
		return
	}
	for _, g := range a.m.Globals {
		if g.Func == nil && !g.Dead && !g.IsAlias && g.Linkage.IsLocal() && !g.ExternallyInitialized &&
			g.Section == "" && g.Init != ir.None && a.m.SizeOf(g.ValueType) > 0 && a.mayHoldPointers(g.ValueType) {
			a.globals[g.Symbol] = a.newObject(&object{size: int64(a.m.SizeOf(g.ValueType)), global: g})
		}
	}
	a.escapeInExpressions(&a.m.Inits)
	for _, g := range a.m.Globals {
		switch id := a.globals[g.Symbol]; {
		case a.bodies[g.Symbol] != nil:
			a.escapeInExpressions(&g.Func.Pool)
		case id != 0:
			a.initialise(a.objects[id], 0, g.Init)
		case g.Init != ir.None && !g.Dead:
			a.escapeMentioned(&a.m.Inits, g.Init)
		}
	}
}

// escapeInExpressions gives up the globals in constants that are not followed.
func (a *SpaceFacts) escapeInExpressions(pool *ir.Pool) {
	for v := ir.Value(1); int(v) < pool.NumValues(); v++ {
		in := pool.Inst(v)
		if in.Block != ir.NoBlock || len(pool.Args(v)) == 0 {
			continue
		}
		moves := in.Op == ir.OpGEP || in.Op == ir.OpAddrSpaceCast || in.Op == ir.OpBitcast
		lumpedInCode := pool != &a.m.Inits && a.leaves.of(in.Type).lumped
		if (!moves || in.Type.IsVector()) && (in.Op != ir.OpAggregate || lumpedInCode) {
			a.escapeMentioned(pool, v)
		}
	}
}

func (a *SpaceFacts) escapeMentioned(pool *ir.Pool, v ir.Value) {
	if in := pool.Inst(v); in.Op == ir.OpGlobal && a.globals[in.Aux] != 0 {
		a.escapeObject(a.globals[in.Aux])
	}
	for _, arg := range pool.Args(v) {
		if pool.IsConstant(arg) { // whose depth the readers bound
			a.escapeMentioned(pool, arg)
		}
	}
}

func (a *SpaceFacts) initialise(o *object, offset int64, v ir.Value) {
	pool := &a.m.Inits
	t := pool.Type(v)
	at := span{lattice.Offset(offset), int64(a.m.StoreSize(t))}
	switch {
	case pool.IsUndefined(v):
	case isZero(pool, v):
		a.write(o, at, fillSlot, a.zero(a.model.Generic))
	case pool.Op(v) == ir.OpAggregate && len(a.leaves.of(t).list) > 0:
		for i, member := range pool.Args(v) {
			a.initialise(o, offset+int64(a.m.OffsetOf(t, uint64(i))), member)
		}
	case t.IsPtr() && !t.IsVector():
		a.write(o, at, pointerSlot, a.asStored(a.constant(pool, v, 0), t.Space()))
	default:
		a.write(o, at, dataSlot, a.unknown(OtherBytes))
	}
}

func isZero(pool *ir.Pool, v ir.Value) bool {
	n, ok := pool.Uint(v)
	return ok && n == 0 || pool.Op(v) == ir.OpZero
}

// asStored returns the fact of p's bits, were they read as a generic pointer.
func (a *SpaceFacts) asStored(p pointer, space ir.Space) pointer {
	switch {
	case space == a.model.Generic:
	case a.model.Free.Has(int(space)):
		return a.cast(p, space, a.model.Generic)
	default:
		p.spaces |= a.model.Members | MayBeNull
	}
	return p
}

func (a *SpaceFacts) escape(p pointer) {
	for _, id := range p.targets() {
		a.escapeObject(id)
	}
}

func (a *SpaceFacts) escapeObject(id objectID) {
	if o := a.objects[id]; o.escapedAt == noNode {
		o.escapedAt = a.current
		a.solver.Raise(o.node, a.anything())
	}
}

// spreadEscape lets go of all that an escaped object points to.
func (a *SpaceFacts) spreadEscape(o *object) {
	if a.solver.Fact(o.node).spaces != 0 {
		for _, s := range o.slots {
			a.escape(a.solver.Fact(s.node))
		}
	}
}

// write joins p to the slot of o for the given span.
func (a *SpaceFacts) write(o *object, at span, kind slotKind, p pointer) {
	var inside bool
	at.size = min(at.size, o.size)
	if at.Strided, inside = at.Within(0, o.size-1); !inside || at.size == 0 {
		return
	}
	find := func() int {
		return slices.IndexFunc(o.slots, func(s slot) bool { return s.span == at && s.kind == kind })
	}
	i := find()
	if i < 0 && len(o.slots) >= maxSlots {
		const word = 8
		stride := lattice.GCD(lattice.GCD(at.Stride, at.Residue), word)
		if kind != pointerSlot {
			at.size = lattice.GCD(at.size, stride)
			stride = at.size
		}
		at.Strided = lattice.Strided{Hi: lattice.Endless, Stride: stride}
		i = find()
	}
	if i < 0 {
		i, o.slots = len(o.slots), append(o.slots, slot{at, kind, a.addNode(owner{object: o})})
		a.solver.Raise(o.node, pointer{slots: int32(len(o.slots))})
	}
	a.raise(o.slots[i].node, p)
}

// writeThrough writes to all that address may point to.
func (a *SpaceFacts) writeThrough(address pointer, offset lattice.Strided, size int64, kind slotKind, p pointer) {
	if address.spaces&untracked != 0 {
		a.escape(p)
	}
	for _, id := range address.targets() {
		a.write(a.objects[id], span{address.at.Plus(offset), size}, kind, p)
	}
}

func (a *SpaceFacts) clobber(address pointer, size int64) {
	if address.objects[0] != 0 {
		a.writeThrough(address, lattice.Strided{}, size, dataSlot, a.unknown(OtherBytes))
	}
}

// outside returns the fact of a pointer read from untracked memory in space.
func (a *SpaceFacts) outside(address pointer, space ir.Space) pointer {
	if space != a.model.Generic {
		address.spaces = a.inSpace(space)
	}
	switch spaces := address.spaces & a.model.Members; {
	case spaces == 0:
		return pointer{spaces: computed}
	case spaces&^a.model.ReadOnly == 0 && !a.options.NoAssumptions:
		return a.arises(origin{AssumedByTarget, 1<<a.model.Global | MayBeNull})
	}
	return a.unknown(SharedMemory)
}

// fetch returns the pointer in size bytes at an offset from address. If the
// bytes are read as something else, what they point to escapes.
func (a *SpaceFacts) fetch(address pointer, offset, size int64, asPointer bool) (all pointer) {
	for _, id := range address.targets() {
		o := a.objects[id]
		all.spaces |= a.solver.Fact(o.node).spaces
		at, inside := address.at.Plus(lattice.Offset(offset)).Within(0, o.size-1)
		for _, s := range o.slots {
			start, overlaps := s.overlap(span{at, size})
			if !inside || !overlaps {
				continue
			}
			p := a.solver.Fact(s.node)
			covers := start.Hi <= 0 && start.Lo+s.size >= size && (s.kind != pointerSlot || s.size == size)
			if !asPointer || !covers && s.kind != dataSlot {
				a.escape(p)
				if p = a.anything(); asPointer {
					p = a.unknown(PartOfPointer)
				}
			}
			all = a.merge(all, p)
		}
	}
	return all
}

// load evaluates one leaf of the value of type t that v reads.
func (a *SpaceFacts) load(c *context, v ir.Value, t ir.Type, leaf int) pointer {
	from := c.f.Arg(v, 0)
	address, leaves := a.read(c, from, 0, v), a.leaves.of(t)
	if address.spaces == 0 {
		return address
	}
	p := pointer{spaces: computed}
	if address.spaces&untracked != 0 {
		p = a.outside(address, c.f.Type(from).Space())
	}
	if address.objects[0] == 0 {
		return p
	}
	if leaf == 0 {
		a.eachGap(t, func(offset, size int64) {
			if data := a.fetch(address, offset, size, false); leaves.lumped {
				p = a.merge(p, data)
			}
		})
	}
	if len(leaves.list) == 0 || leaves.lumped {
		return p
	}
	l := leaves.list[leaf]
	p = a.merge(p, a.fetch(address, l.offset, a.pointerSize(l.space), true))
	if l.space != a.model.Generic && !a.model.Free.Has(int(l.space)) {
		p.spaces |= MayBeNull | untracked // zero is an address there
	}
	return p
}

func (a *SpaceFacts) pointerSize(space ir.Space) int64 { return int64(a.m.PointerBits(space) / 8) }

// eachGap visits the stretches of t that are not pointers with their own facts.
func (a *SpaceFacts) eachGap(t ir.Type, visit func(offset, size int64)) {
	next, size := int64(0), int64(min(a.m.StoreSize(t), lattice.Endless))
	if leaves := a.leaves.of(t); !leaves.lumped {
		for _, l := range leaves.list {
			if l.offset > next {
				visit(next, l.offset-next)
			}
			next = l.offset + a.pointerSize(l.space)
		}
	}
	if size > next {
		visit(next, size-next)
	}
}

// store evaluates v's writing of x.
func (a *SpaceFacts) store(c *context, v, x ir.Value) {
	f, t := c.f, c.f.Type(x)
	address, leaves, size := a.read(c, f.Arg(v, 0), 0, v), a.leaves.of(t), int64(min(a.m.StoreSize(t), lattice.Endless))
	switch {
	case !a.tracksMemory, f.IsUndefined(x):
	case isZero(&f.Pool, x):
		a.writeThrough(address, lattice.Strided{}, size, fillSlot, a.zero(a.model.Generic))
	case len(leaves.list) == 0 && f.Op(x) == ir.OpLoad && address.objects[0] != 0:
		a.copy(address, a.read(c, f.Arg(x, 0), 0, x), f.Type(f.Arg(x, 0)).Space(), size)
	case leaves.lumped:
		a.escape(a.read(c, x, 0, v))
		a.clobber(address, size)
	default:
		for i, l := range leaves.list {
			a.writeThrough(address, lattice.Offset(l.offset), a.pointerSize(l.space), pointerSlot, a.asStored(a.read(c, x, i, v), l.space))
		}
		if address.objects[0] != 0 {
			a.eachGap(t, func(offset, size int64) {
				a.writeThrough(address, lattice.Offset(offset), size, dataSlot, a.anything())
			})
		}
	}
}

// exchange evaluates an atomicrmw or cmpxchg.
func (a *SpaceFacts) exchange(c *context, v ir.Value, leaf int) pointer {
	args := c.f.Args(v)
	x := args[len(args)-1]
	if t := c.f.Type(x); t.IsPtr() {
		a.store(c, v, x)
	} else {
		a.clobber(a.read(c, args[0], 0, v), int64(a.m.StoreSize(t)))
	}
	return a.load(c, v, c.f.Type(x), leaf)
}

func (a *SpaceFacts) memset(c *context, v ir.Value) {
	address := a.read(c, c.f.Arg(v, 0), 0, v)
	switch size, known := c.f.Uint(c.f.Arg(v, 2)); {
	case !known:
		a.clobber(address, lattice.Endless)
	case isZero(&c.f.Pool, c.f.Arg(v, 1)):
		a.writeThrough(address, lattice.Strided{}, int64(min(size, lattice.Endless)), fillSlot, a.zero(a.model.Generic))
	default:
		a.clobber(address, int64(min(size, lattice.Endless)))
	}
}

func (a *SpaceFacts) memcpy(c *context, v ir.Value) {
	to, from := a.read(c, c.f.Arg(v, 0), 0, v), a.read(c, c.f.Arg(v, 1), 0, v)
	if size, known := c.f.Uint(c.f.Arg(v, 2)); known {
		a.copy(to, from, c.f.Type(c.f.Arg(v, 1)).Space(), int64(min(size, lattice.Endless)))
		return
	}
	a.fetch(from, 0, lattice.Endless, false)
	a.clobber(to, lattice.Endless)
}

// copy carries the slots in size bytes at from, a pointer into space, over to to.
func (a *SpaceFacts) copy(to, from pointer, space ir.Space, size int64) {
	if from.spaces&untracked != 0 && to.objects[0] != 0 {
		a.writeThrough(to, lattice.Strided{}, size, fillSlot, a.outside(from, space))
	}
	for _, id := range from.targets() {
		o := a.objects[id]
		if escaped := a.solver.Fact(o.node).spaces; escaped != 0 {
			a.writeThrough(to, lattice.Strided{}, size, dataSlot, pointer{spaces: escaped})
		}
		for _, s := range o.slots {
			if start, overlaps := s.overlap(span{from.at, size}); overlaps {
				a.copySlot(to, s, start, size)
			}
		}
	}
}

// copySlot copies s, which starts at start within the size bytes being copied.
func (a *SpaceFacts) copySlot(to pointer, s slot, start lattice.Strided, size int64) {
	switch p := a.solver.Fact(s.node); {
	case start.Lo >= 0 && start.Hi+s.size <= size:
		a.writeThrough(to, start, s.size, s.kind, p)
	case s.kind != pointerSlot && (start.Stride == 0 || start.Hi <= 0 && start.Lo+s.size >= size):
		first := max(start.Lo, 0)
		a.writeThrough(to, lattice.Offset(first), min(start.Lo+s.size, size)-first, s.kind, p)
	default:
		a.escape(p)
		a.clobber(to, size)
	}
}
