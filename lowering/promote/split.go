package promote

import (
	"math"
	"sort"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// split replaces objects by their slices, and reports whether it did so to any.
func (p *Promoter) split() bool {
	if !p.planSlices() {
		return false
	}
	var addresses []ir.Value
	for _, b := range p.graph.RPO() {
		for _, v := range p.Reopen(b) {
			switch p.Pos = p.Inst(v).Pos; {
			case p.isSplit(v):
				addresses = append(addresses, v) // accesses still look at its indices
			case !p.splitAccess(v):
				p.Keep(v)
			}
		}
	}
	for _, v := range addresses {
		p.Remove(v)
	}
	edit.PlaceSlots(p.Func, p.splitter.slots)
	p.Sweep()
	return true
}

func (p *Promoter) isSplit(address ir.Value) bool {
	o := p.objectAt(address)
	return o != nil && !o.escapes
}

// splitAccess rewrites v if it touches a split object, and reports whether it did.
func (p *Promoter) splitAccess(v ir.Value) bool {
	in, args := *p.Inst(v), p.Args(v)
	result := ir.None
	switch id := in.Intrinsic(); {
	case len(args) == 0 || !p.isSplit(args[0]) && (!id.Is(ir.Transfer) || !p.isSplit(args[1])):
		return false
	case in.Op == ir.OpLoad:
		result = p.load(p.siteAt(args[0], int64(p.Module.StoreSize(in.Type))), 0, in.Type)
	case in.Op == ir.OpStore:
		p.store(p.siteAt(args[0], int64(p.Module.StoreSize(p.Type(args[1])))), 0, args[1])
	case id == ir.Memset || id == ir.MemsetInline:
		p.fill(v)
	case id.Is(ir.Transfer):
		p.copy(v)
	}
	p.Replace(v, result)
	return true
}

// A site is where an access lies: at one of several places in a split object,
// or else at an address.
type site struct {
	*object
	places  []place
	address ir.Value
	align   uint64
}

// A place is an offset, and the condition for being there if there are others.
type place struct {
	offset int64
	when   ir.Value
}

func (p *Promoter) siteAt(address ir.Value, size int64) site {
	at, s := p.pointers[address], site{object: p.objectAt(address)}
	first, last, step := s.object.places(at, size)
	if first+step > last {
		s.places = []place{{offset: first}}
		return s
	}
	strides, mask := p.strides(address, step)
	for offset := first; offset <= last; offset += step {
		when := p.Compare(ir.EQ, strides, p.Const(ir.I32, uint64((offset-int64(at.offset))/step)&mask))
		s.places = append(s.places, place{offset, when})
	}
	return s
}

// strides adds up the variable indices of an address, in units of stride. The
// sum keeps the bits of mask: those that a wrapping offset does not lose.
func (p *Promoter) strides(address ir.Value, stride int64) (sum ir.Value, mask uint64) {
	sum, mask = p.Const(ir.I32, 0), math.MaxUint32
	for ; p.Op(address) != ir.OpAlloca; address = p.Arg(address, 0) {
		if p.Op(address) != ir.OpGEP {
			continue
		}
		for step := range p.Module.Steps(&p.Pool, address) {
			index, unit := step.Index, int64(step.Bytes)
			if _, isConstant := p.constantIndex(index); !isConstant {
				sum = p.Binary(ir.OpAdd, sum, p.Binary(ir.OpMul, p.resize(index, ir.I32, ir.OpSExt), p.Const(ir.I32, uint64(unit/stride))))
				if unit != 0 && p.mayWrap(address) {
					mask = math.MaxUint32 / uint64(stride)
				}
			}
		}
	}
	if mask != math.MaxUint32 {
		sum = p.Binary(ir.OpAnd, sum, p.Const(ir.I32, mask))
	}
	return sum, mask
}

// bulkSite returns the site of pointer argument i of a memcpy or the like.
func (p *Promoter) bulkSite(call ir.Value, i int) site {
	address := p.Arg(call, i)
	if p.isSplit(address) {
		return p.siteAt(address, int64(p.Inst(p.Arg(call, 2)).Aux))
	}
	align, _ := p.SiteOf(call).AttrsOf(i).Get("align")
	return site{address: address, align: max(align.Int, 1)}
}

// A piece is a scalar of a copy or a fill.
type piece struct {
	offset int64
	t      ir.Type
	value  ir.Value
}

// pieces divides a bulk operation as the slices at its site do.
func (p *Promoter) pieces(call ir.Value, s site) (pieces []piece) {
	start := s.places[0].offset
	end := start + int64(p.Inst(p.Arg(call, 2)).Aux)
	for _, slice := range s.overlapping(start, end) {
		from, to, t := max(slice.start, start), min(slice.end, end), slice.t
		if to-from < slice.end-slice.start {
			t = ir.Int(int(8 * (to - from)))
		}
		pieces = append(pieces, piece{offset: from - start, t: t})
	}
	return pieces
}

func (p *Promoter) copy(call ir.Value) {
	to, from := p.bulkSite(call, 0), p.bulkSite(call, 1)
	guide := to
	if guide.object == nil {
		guide = from
	}
	pieces := p.pieces(call, guide)
	for i, piece := range pieces {
		pieces[i].value = p.load(from, piece.offset, piece.t)
	}
	for _, piece := range pieces {
		p.store(to, piece.offset, piece.value)
	}
}

func (p *Promoter) fill(call ir.Value) {
	to, b := p.bulkSite(call, 0), p.Arg(call, 1)
	for _, piece := range p.pieces(call, to) {
		if n, ok := p.Uint(b); ok && n == 0 {
			p.store(to, piece.offset, p.Zero(piece.t))
			continue
		}
		t := p.integerFor(piece.t)
		x := p.resize(b, t, ir.OpZExt)
		for width := 8; width < t.Bits(); width *= 2 {
			x = p.Binary(ir.OpOr, x, p.shift(ir.OpShl, x, int64(width/8)))
		}
		p.store(to, piece.offset, p.fromInteger(x, piece.t))
	}
}

// load reads a value of type t at an offset from a site.
func (p *Promoter) load(s site, offset int64, t ir.Type) ir.Value {
	m := p.Module
	switch {
	case s.object == nil:
		return p.LoadFrom(t, p.offsetBy(s.address, offset), s.align|uint64(offset))
	case t.IsVector():
		elems := make([]ir.Value, t.Lanes())
		for i := range elems {
			elems[i] = p.load(s, offset+int64(m.OffsetOf(t, uint64(i))), t.Scalar())
		}
		return p.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, elems...)
	case t.IsAggregate():
		whole := p.Undef(t)
		for i := range m.Types.NumMembers(t) {
			member := p.load(s, offset+int64(m.OffsetOf(t, i)), m.Types.Member(t, i))
			whole = p.Emit(ir.Inst{Op: ir.OpInsertValue, Type: t}, whole, member, p.Const(ir.I32, i))
		}
		return whole
	}
	x := p.read(s.object, s.places[0].offset+offset, t)
	for _, at := range s.places[1:] {
		x = p.Select(at.when, p.read(s.object, at.offset+offset, t), x)
	}
	return x
}

func (p *Promoter) store(s site, offset int64, x ir.Value) {
	m, t := p.Module, p.Type(x)
	switch {
	case s.object == nil:
		p.StoreTo(p.offsetBy(s.address, offset), x, s.align|uint64(offset))
	case t.IsVector() || t.IsAggregate():
		op := ir.OpExtractValue
		if t.IsVector() {
			op = ir.OpExtractElement
		}
		for i := range m.Types.NumMembers(t) {
			p.store(s, offset+int64(m.OffsetOf(t, i)), p.Emit(ir.Inst{Op: op, Type: m.Types.Member(t, i)}, x, p.Const(ir.I32, i)))
		}
	default:
		for _, at := range s.places {
			p.write(s.object, at.offset+offset, x, at.when)
		}
	}
}

func (p *Promoter) offsetBy(address ir.Value, offset int64) ir.Value {
	if offset == 0 {
		return address
	}
	return p.PtrAdd(address, p.Const(p.integerFor(p.Type(address)), uint64(offset)), ir.InBounds|ir.NUSW)
}

func (o *object) overlapping(start, end int64) []slice {
	slices := o.slices[sort.Search(len(o.slices), func(i int) bool { return o.slices[i].end > start }):]
	n := 0
	for n < len(slices) && slices[n].start < end && start < end {
		n++
	}
	return slices[:n]
}

func (p *Promoter) get(s slice) ir.Value { return p.LoadFrom(s.t, s.slot, p.Inst(s.slot).Align()) }

// read gathers the scalar at an offset from the slices that it spans.
func (p *Promoter) read(o *object, start int64, t ir.Type) ir.Value {
	wide := p.integerFor(t)
	all := ir.None
	for _, s := range o.overlapping(start, start+int64(wide.Bits()/8)) {
		if s.start == start && s.t == t {
			return p.get(s)
		}
		part := p.moveBytes(p.toInteger(p.get(s)), s.start-start, wide)
		if all != ir.None {
			part = p.Binary(ir.OpOr, all, part)
		}
		all = part
	}
	return p.fromInteger(all, t)
}

// write spreads a scalar over slices, if the condition when holds or is None.
func (p *Promoter) write(o *object, start int64, x, when ir.Value) {
	wide := p.integerFor(p.Type(x))
	end := start + int64(wide.Bits()/8)
	for _, s := range o.overlapping(start, end) {
		part, t := x, p.integerFor(s.t)
		switch {
		case s.start < start || s.end > end: // poison in either part must not spoil the other
			mask := p.moveBytes(p.allOnes(wide), start-s.start, t)
			rest := p.Binary(ir.OpAnd, p.freeze(p.toInteger(p.get(s))), p.Binary(ir.OpXor, mask, p.allOnes(t)))
			part = p.fromInteger(p.Binary(ir.OpOr, rest, p.moveBytes(p.freeze(p.toInteger(x)), start-s.start, t)), s.t)
		case s.t != p.Type(x):
			part = p.fromInteger(p.moveBytes(p.toInteger(x), start-s.start, t), s.t)
		}
		if when != ir.None {
			part = p.Select(when, part, p.get(s))
		}
		p.StoreTo(s.slot, part, p.Inst(s.slot).Align())
	}
}

func (p *Promoter) freeze(x ir.Value) ir.Value { return p.Cast(ir.OpFreeze, x, p.Type(x)) }

func (p *Promoter) allOnes(t ir.Type) ir.Value { return p.resize(p.Const(ir.I8, 0xff), t, ir.OpSExt) }

// moveBytes returns the integer x as type t, moved up by n bytes, or down.
func (p *Promoter) moveBytes(x ir.Value, n int64, t ir.Type) ir.Value {
	return p.shift(ir.OpShl, p.resize(p.shift(ir.OpLShr, x, -n), t, ir.OpZExt), n)
}

func (p *Promoter) shift(op ir.Op, x ir.Value, bytes int64) ir.Value {
	if bytes <= 0 {
		return x
	}
	return p.Binary(op, x, p.Const(p.Type(x), uint64(8*bytes)))
}

func (p *Promoter) resize(x ir.Value, t ir.Type, extend ir.Op) ir.Value {
	switch from := p.Type(x); {
	case from == t:
		return x
	case from.Bits() > t.Bits():
		return p.Cast(ir.OpTrunc, x, t)
	}
	return p.Cast(extend, x, t)
}

// integerFor returns the integer that has the bytes of the scalar type t.
func (p *Promoter) integerFor(t ir.Type) ir.Type { return ir.Int(8 * int(p.Module.StoreSize(t))) }

func (p *Promoter) toInteger(x ir.Value) ir.Value {
	t := p.Type(x)
	switch {
	case t.IsPtr():
		return p.Cast(ir.OpPtrToInt, x, p.integerFor(t))
	case t.IsFloat():
		return p.Cast(ir.OpBitcast, x, p.integerFor(t))
	}
	return p.resize(x, p.integerFor(t), ir.OpZExt)
}

func (p *Promoter) fromInteger(x ir.Value, t ir.Type) ir.Value {
	switch {
	case t.IsPtr():
		return p.Cast(ir.OpIntToPtr, x, t)
	case t.IsFloat():
		return p.Cast(ir.OpBitcast, x, t)
	}
	return p.resize(x, t, ir.OpZExt)
}
