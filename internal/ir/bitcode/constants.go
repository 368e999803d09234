package bitcode

import (
	"encoding/binary"
	"math"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A constantTable holds the records of constants, which may refer to later
// ones, until something uses them.
type constantTable struct {
	records []constantRecord
	ops     []uint64
}

type constantRecord struct {
	code, typeID uint32
	from, to     uint32 // in ops
	asm          uint32 // index into Module.Asm, plus one, once it is there
}

// operands returns a stream whose current record is c.
func (t *constantTable) operands(c *constantRecord) stream {
	return stream{code: uint64(c.code), ops: t.ops[c.from:c.to]}
}

func (s *stream) readConstants(b *block, r *reader, table *constantTable) {
	typeID := r.i32
	for s.next(b, nil) {
		if s.code == constSetType {
			typeID = uint32(min(s.take(), math.MaxUint32))
			continue
		}
		from := len(table.ops)
		if table.ops = append(table.ops, s.ops...); len(table.ops) > math.MaxInt32 {
			unsupported("there are too many constants")
		}
		table.records = append(table.records, constantRecord{
			code: uint32(min(s.code, math.MaxUint32)), typeID: typeID, from: uint32(from), to: uint32(len(table.ops)),
		})
	}
}

// registerAsm enters the table's inline assembly into the module.
func (t *constantTable) registerAsm(m *ir.Module) {
	for i := range t.records {
		c := &t.records[i]
		if c.asm != 0 || c.code != constAsm && c.code != constOldAsm && c.code != constUnwindAsm {
			continue
		}
		s := t.operands(c)
		if c.code == constAsm {
			s.take() // the function type, which the call repeats
		}
		c.asm = m.AddAsm(ir.Asm{SideEffect: s.take()&1 != 0, Text: s.takeText(s.take()), Constraints: s.takeText(s.take())}) + 1
	}
}

// recordOf returns the record of a constant, or nil for any other value.
func (l *loader) recordOf(id uint64) (*constantTable, *constantRecord) {
	if i := id - uint64(len(l.r.symbols)); i < uint64(len(l.r.constants.records)) {
		return &l.r.constants, &l.r.constants.records[i]
	}
	if i := id - l.firstConstant; i < uint64(len(l.constants.records)) {
		return &l.constants, &l.constants.records[i]
	}
	return nil, nil
}

// build makes a global's address or a constant in the pool, on its first use.
func (l *loader) build(id uint64) ir.Value {
	var v ir.Value
	if id < uint64(len(l.r.symbols)) {
		g := l.r.globalOf(id, "value")
		if g == nil {
			malformed("an intrinsic has no address")
		}
		v = l.pool.Address(g)
	} else {
		table, c := l.recordOf(id)
		s, t := table.operands(c), l.r.typeOf(uint64(c.typeID))
		if !front.IsStorable(t) {
			unsupported("constants that are tokens, labels or void are not supported")
		}
		if l.depth++; l.depth > ir.MaxNesting {
			check(front.ErrTooComplex)
		}
		if c.asm != 0 {
			v = l.pool.Leaf(ir.OpAsm, ir.Ptr(0), uint64(c.asm-1))
		} else {
			v = l.constant(&s, t)
		}
		l.depth--
	}
	if l.values[id] = v; id < l.shared {
		l.touched = append(l.touched, uint32(id))
	}
	return v
}

func (l *loader) constant(s *stream, t ir.Type) ir.Value {
	switch s.code {
	case constNull:
		return l.pool.Zero(t)
	case constUndef:
		return l.pool.Undef(t)
	case constPoison:
		return l.pool.Poison(t)
	case constInteger, constWideInteger, constByte, constWideByte:
		return l.integer(s, t)
	case constFloat:
		if !t.IsFloat() || t.Bits() > 64 {
			unsupported("float constants of more than 64 bits, or of a type that is no float, are not supported")
		}
		return l.pool.Const(t, s.take()&ir.Mask(t.Bits()))
	case constString, constCString, constData:
		return l.numbers(s, t)
	case constAggregate:
		return l.compound(ir.Inst{Op: ir.OpAggregate, Type: t}, s.ops...)
	}
	return l.expression(s, t)
}

func (l *loader) integer(s *stream, t ir.Type) ir.Value {
	switch {
	case !t.IsInt():
		malformed("an integer constant has another type")
	case t.Bits() <= 64:
		return l.pool.Const(t, signed(s.take()))
	case t.IsVector():
		return l.pool.Splat(t, l.integer(s, t.Scalar()))
	}
	var data []byte
	for bits := t.Bits(); bits > 0; bits -= 64 {
		word := signed(s.optional())
		if (s.code == constInteger || s.code == constByte) && len(data) > 0 {
			word = uint64(int64(int8(data[7])) >> 63)
		}
		data = binary.LittleEndian.AppendUint64(data, word&ir.Mask(min(bits, 64)))
	}
	return l.pool.NewData(ir.OpInt, t, data)
}

// numbers builds an array or vector of plain numbers.
func (l *loader) numbers(s *stream, t ir.Type) ir.Value {
	types, n := &l.r.m.Types, len(s.ops)
	if s.code == constCString {
		n++
	}
	if !t.IsVector() && t.Kind() != ir.KindArray || types.NumMembers(t) != uint64(n) || !front.IsDataElement(types.Member(t, 0)) {
		malformed("a constant's elements do not fit its type")
	}
	elem := types.Member(t, 0)
	if t.IsVector() {
		elems := make([]ir.Value, n)
		for i := range elems {
			elems[i] = l.pool.Const(elem, s.optional()&ir.Mask(elem.Bits()))
		}
		return l.pool.New(ir.Inst{Op: ir.OpAggregate, Type: t}, elems...)
	}
	size := elem.Bits() / 8
	data := make([]byte, n*size+8)
	for i, x := range s.ops {
		binary.LittleEndian.PutUint64(data[i*size:], x&ir.Mask(elem.Bits()))
	}
	return l.pool.NewData(ir.OpData, t, data[:n*size])
}

// compound builds a constant from others. The verifier checks its types.
func (l *loader) compound(in ir.Inst, ids ...uint64) ir.Value {
	args := make([]ir.Value, len(ids))
	var extent ir.Extent
	for i, id := range ids {
		if args[i] = l.value(id); !l.pool.IsConstant(args[i]) || l.pool.Op(args[i]) == ir.OpInvalid {
			malformed("a constant refers to what is not constant")
		}
		extent = extent.With(l.extents[args[i]])
	}
	if extent.Exceeds() {
		check(front.ErrTooComplex)
	}
	if in.Op == ir.OpBitcast && l.pool.Type(args[0]) == in.Type {
		return args[0]
	}
	var v ir.Value
	if in.Op == ir.OpBitcast && l.r.hasBytes {
		v = front.ByteCast(l.r.m, args[0], l.pool.Type(args[0]), in.Type, l.pool.New)
	} else {
		v = l.pool.New(in, args...)
	}
	l.extents[v] = extent
	return v
}

func (l *loader) expression(s *stream, t ir.Type) ir.Value {
	in := ir.Inst{Type: t}
	typed := func() uint64 {
		s.take()
		return s.take()
	}
	switch s.code {
	case constCast:
		in.Op = pick(castOps, s.take(), "cast")
		return l.compound(in, typed())
	case constBinary:
		in.Op = binaryOp(s.take(), t)
		x, y := s.take(), s.take()
		in.Flags = flagsOf(in.Op, s.optional())
		return l.compound(in, x, y)
	case constNegate:
		in.Op = ir.OpFNeg
		return l.compound(in, typed())
	case constSelect:
		in.Op = ir.OpSelect
		return l.compound(in, s.take(), s.take(), s.take())
	case constCompare:
		x, y := typed(), s.take()
		return l.compound(comparison(s.take(), t), x, y)
	case constExtract:
		in.Op = ir.OpExtractElement
		return l.compound(in, typed(), typed())
	case constInsert:
		in.Op = ir.OpInsertElement
		return l.compound(in, s.take(), s.take(), typed())
	case constGEP, constOldGEP, constInboundsGEP, constIndexGEP, constRangeGEP:
		in.Op, in.Aux = ir.OpGEP, uint64(l.r.typeOf(s.take()))
		in.Flags = constantGEPFlags(s)
		ids := []uint64{typed()}
		for s.left() > 0 {
			ids = append(ids, typed())
		}
		return l.compound(in, ids...)
	}
	unsupported("a constant of kind %d is not supported", s.code)
	return ir.None
}

func constantGEPFlags(s *stream) (flags ir.Flags) {
	switch s.code {
	case constInboundsGEP:
		flags = ir.InBounds | ir.NUSW
	case constIndexGEP:
		flags = flagsOf(ir.OpGEP, s.take()&1)
	case constGEP, constRangeGEP:
		if flags = flagsOf(ir.OpGEP, s.take()); s.code == constRangeGEP {
			s.takeRange(s.take())
		}
	}
	return flags
}
