package promote

import (
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// A slice is a run of an object's bytes that gets an alloca of its own.
type slice struct {
	start, end int64
	t          ir.Type
	slot       ir.Value
}

type splitter struct {
	accesses dense.Lists[access] // by object
	bytes    []byteInfo
	slices   []slice
	slots    []ir.Value
}

// byteInfo says how the scalars that are accessed lie about one byte.
type byteInfo struct {
	t       ir.Type // of the first that starts here
	edge    bool    // one starts here, or ends just before
	inside  bool    // one has both this byte and the one before
	covered bool
	copied  bool // by a memcpy or the like
}

const (
	maxSlices = 512
	// An indexed access costs a select for each place that it may touch.
	maxIndexedSize = 128
	maxPlaces      = 32
)

// planSlices cuts up the objects that can be, and reports whether there are any.
func (p *Promoter) planSlices() (found bool) {
	s := &p.splitter
	s.slices, s.slots = s.slices[:0], s.slots[:0]
	s.accesses.Reset(len(p.objects))
	for _, a := range p.accesses {
		s.accesses.Count(int(a.object - 1))
	}
	s.accesses.Allocate()
	for _, a := range p.accesses {
		s.accesses.Add(int(a.object-1), a)
	}
	for i := range p.objects {
		o := &p.objects[i]
		o.escapes = o.escapes || o.indexed && (!p.Indexed || o.size > maxIndexedSize) ||
			!p.markBytes(o, s.accesses.Of(i)) || !p.cut(o)
		found = found || !o.escapes
	}
	return found
}

// places returns the offsets at which an access may lie: first, and every step from there to last.
func (o *object) places(at pointer, size int64) (first, last, step int64) {
	if first, step = int64(at.offset), int64(at.stride); step == 0 {
		return first, first, 1
	}
	return (first%step + step) % step, o.size - size, step
}

func (p *Promoter) markBytes(o *object, accesses []access) bool {
	bytes := dense.Zeroed(p.splitter.bytes, int(o.size)+1)
	p.splitter.bytes = bytes
	mark := func(t ir.Type, start int64) {
		end := start + int64(p.Module.StoreSize(t))
		for i := start; i < end; i++ {
			bytes[i].covered, bytes[i].inside = true, bytes[i].inside || i > start
		}
		if bytes[start].edge, bytes[end].edge = true, true; bytes[start].t == ir.Void {
			bytes[start].t = t
		}
	}
	for _, a := range accesses {
		first, last, step := o.places(a.pointer, int64(a.size))
		if (last-first)/step >= maxPlaces || first > last || a.size > 8*maxSlices {
			return false
		}
		for at := first; at <= last; at += step {
			if a.t == ir.Void {
				for i := range int64(a.size) {
					bytes[at+i].copied = true
				}
				bytes[at].edge, bytes[at+int64(a.size)].edge = true, true
			} else if !p.eachScalar(a.t, at, mark) {
				return false
			}
		}
	}
	return true
}

// eachScalar visits the scalars of a value of type t that lies at an offset. It
// reports whether they are all numbers or pointers, each with bytes of its own.
func (p *Promoter) eachScalar(t ir.Type, offset int64, visit func(ir.Type, int64)) bool {
	m := p.Module
	switch {
	case t.Kind() == ir.KindTarget, t.IsVector() && uint64(m.ScalarBits(t)) != 8*m.SizeOf(t.Scalar()),
		m.Types.NumMembers(t) > maxSlices:
		return false
	case !t.IsAggregate() && !t.IsVector():
		visit(t, offset)
		return true
	}
	for i := range m.Types.NumMembers(t) {
		if !p.eachScalar(m.Types.Member(t, i), offset+int64(m.OffsetOf(t, i)), visit) {
			return false
		}
	}
	return true
}

// cut makes a slice of each run of overlapping scalars, though it keeps words apart.
func (p *Promoter) cut(o *object) bool {
	s := &p.splitter
	before := len(s.slices)
	for start := int64(0); start < o.size; {
		end, t := start+1, s.bytes[start].t
		switch {
		case s.bytes[start].covered:
			for s.bytes[end].inside && (!s.bytes[end].edge || end%4 != 0) {
				end++
			}
		case s.bytes[start].copied:
			t = p.filler(o, start)
			end = start + int64(p.Module.StoreSize(t))
		default:
			start++
			continue
		}
		if t == ir.Void || int64(p.Module.StoreSize(t)) != end-start || t.IsInt() {
			t = ir.Int(int(8 * min(end-start, 128)))
		}
		if s.slices = append(s.slices, slice{start: start, end: end, t: t}); end-start > 128 || len(s.slices)-before > maxSlices {
			s.slices = s.slices[:before]
			return false
		}
		start = end
	}
	o.slices = s.slices[before:]
	for i := range o.slices {
		o.slices[i].slot = edit.Slot(p.Func, o.slices[i].t)
		s.slots = append(s.slots, o.slices[i].slot)
	}
	return true
}

// filler returns a type for bytes that are only copied: that which the object
// declares, so that a pointer stays one, or else the widest that fits.
func (p *Promoter) filler(o *object, start int64) ir.Type {
	room := int64(1)
	for b := p.splitter.bytes[start+1:]; room < 8 && b[0].copied && !b[0].edge; b = b[1:] {
		room++
	}
	declared := p.declaredAt(p.Inst(o.alloca).AuxType(), uint64(start))
	if size := int64(p.Module.StoreSize(declared)); size >= 4 && size <= room {
		return declared
	}
	size := int64(4)
	for size > room || start%size != 0 {
		size /= 2
	}
	return ir.Int(int(8 * size))
}

// declaredAt returns the scalar that starts at an offset in t, or else i8.
func (p *Promoter) declaredAt(t ir.Type, offset uint64) ir.Type {
	m := p.Module
	for t.IsAggregate() || t.IsVector() {
		i := uint64(0)
		for n := m.Types.NumMembers(t); t.Kind() == ir.KindStruct && i+1 < n && m.OffsetOf(t, i+1) <= offset; {
			i++
		}
		if m.SizeOf(t) == 0 {
			return ir.I8
		}
		offset, t = offset-m.OffsetOf(t, i), m.Types.Member(t, i)
		offset %= max(m.SizeOf(t), 1)
	}
	if offset != 0 || t.Kind() > ir.KindPtr {
		return ir.I8
	}
	return t
}
