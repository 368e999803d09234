package bitcode

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A typeEntry is where a type's record lies, and then the type.
type typeEntry struct {
	t       ir.Type
	at      uint32
	name    uint32 // where the record of its name lies, or else its number among the unnamed
	hasName bool
	state   typeState
}

type typeState uint8

const (
	unresolved typeState = iota
	resolving
	resolved
	unusable
)

type typeRecord struct {
	code uint64
	name string
	ops  []uint64
}

var (
	errTypeCycle  = errors.New("malformed bitcode: a type contains itself")
	errTypeRecord = errors.New("malformed bitcode: a type's record is invalid")
)

func (r *reader) typeOf(id uint64) ir.Type {
	if id >= uint64(len(r.types)) || r.types[id].state != resolved {
		pick(r.types, id, "type")
		_, err := r.resolveType(id, 0)
		check(err)
	}
	return r.types[id].t
}

// indexTypes builds none: where pointers are typed, a struct may come after a type that contains it.
func (r *reader) indexTypes(b *block) {
	if r.typeBlock != nil {
		malformed("there are two type tables")
	}
	r.typeBlock, r.typeErrors, r.i32, r.skims = b, map[uint64]error{}, math.MaxUint32, true
	var name, unnamed uint32
	for r.next(b, nil) {
		entry := typeEntry{at: uint32(r.from)}
		switch r.code {
		case typeCount:
			r.types = append(make([]typeEntry, 0, min(r.optional(), uint64(b.end-min(r.pos, b.end))/8)), r.types...)
			continue
		case typeName:
			if name = 0; len(r.ops) > 0 {
				name = entry.at
			}
			continue
		case typeNamedStruct, typeOpaque, typeTarget:
			if entry.name, entry.hasName, name = name, name != 0, 0; !entry.hasName {
				entry.name = unnamed
				unnamed++
			}
		case typeInteger, typeByte:
			if r.hasBytes = r.hasBytes || r.code == typeByte; r.optional() == 32 {
				r.i32 = min(r.i32, uint32(len(r.types)))
			}
		}
		r.types = append(r.types, entry)
	}
}

func (r *reader) recordOfType(entry *typeEntry) typeRecord {
	s := stream{data: r.data}
	var name string
	if entry.hasName {
		s.seek(r.typeBlock, uint(entry.name))
		name = s.restText()
	}
	s.seek(r.typeBlock, uint(entry.at))
	if !entry.hasName && (s.code == typeNamedStruct || s.code == typeOpaque || s.code == typeTarget) {
		name = strconv.Itoa(int(entry.name))
	}
	return typeRecord{s.code, name, s.ops}
}

func (r *reader) resolveType(id uint64, depth int) (ir.Type, error) {
	if id >= uint64(len(r.types)) {
		return 0, errTypeRecord
	}
	entry := &r.types[id]
	switch {
	case entry.state == resolving:
		return 0, errTypeCycle
	case entry.state != unresolved:
		return entry.t, r.typeErrors[id]
	case depth > ir.MaxNesting:
		return 0, front.ErrTooComplex
	}
	entry.state = resolving
	var inner error
	record := r.recordOfType(entry)
	t, err := r.buildType(&record, func(id uint64) ir.Type {
		member, err := r.resolveType(id, depth+1)
		if err != nil {
			inner = err
			return ir.I8
		}
		return member
	})
	if entry.t, entry.state, err = t, resolved, cmp.Or(inner, err); err != nil {
		entry.state, r.typeErrors[id] = unusable, err
	} else if r.layout.Differs() {
		check(r.layout.Check(t))
	}
	return t, err
}

func (r *reader) buildType(record *typeRecord, member func(uint64) ir.Type) (ir.Type, error) {
	ops := record.ops
	switch code := record.code; {
	case code == typeVoid:
		return ir.Void, nil
	case code < uint64(len(simpleTypes)) && simpleTypes[code] != ir.Void:
		return simpleTypes[code], nil
	case (code == typeInteger || code == typeByte) && len(ops) == 1:
		return front.IntType(ops[0])
	case code == typePointer && len(ops) == 1, code == typeTypedPointer && len(ops) == 2:
		return ir.Ptr(space(ops[len(ops)-1])), nil
	case code == typeVector && len(ops) > 2 && ops[2] != 0:
		return 0, errors.New("scalable vectors are not supported")
	case code == typeVector && len(ops) >= 2:
		return front.VectorType(member(ops[1]), ops[0])
	}
	c, fields := composite(record)
	if c == nil {
		return 0, fmt.Errorf("a type of kind %d is not supported", record.code)
	}
	if c.Kind == ir.KindArray || c.Kind == ir.KindFunc {
		c.Elem = member(ops[1])
	}
	for _, id := range fields {
		c.Fields = append(c.Fields, member(id))
	}
	return front.Intern(&r.m.Types, c)
}

// composite returns a type but for its members, and the IDs of its fields.
func composite(record *typeRecord) (*ir.Composite, []uint64) {
	switch code, ops := record.code, record.ops; {
	case code == typeOpaque:
		return &ir.Composite{Kind: ir.KindStruct, Name: record.name, Bodiless: true}, nil
	case len(ops) == 0:
	case code == typeStruct || code == typeNamedStruct:
		return &ir.Composite{Kind: ir.KindStruct, Name: record.name, Packed: ops[0] != 0}, ops[1:]
	case code == typeArray && len(ops) == 2:
		return &ir.Composite{Kind: ir.KindArray, Len: ops[0]}, nil
	case code == typeFunction && len(ops) >= 2:
		return &ir.Composite{Kind: ir.KindFunc, Variadic: ops[0] != 0}, ops[2:]
	case code == typeTarget && ops[0] < uint64(len(ops)):
		c := &ir.Composite{Kind: ir.KindTarget, Name: record.name}
		for _, n := range ops[1+ops[0]:] {
			c.Ints = append(c.Ints, uint32(n))
		}
		return c, ops[1 : 1+ops[0]]
	}
	return nil, nil
}
