package bitcode

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A typeEntry is a type, or the reason why it cannot be used. Some writers
// list types that nothing uses.
type typeEntry struct {
	t   ir.Type
	err error
}

type typeRecord struct {
	code uint64
	name string
	ops  []uint64
	seen bool
}

var (
	errTypeCycle  = errors.New("malformed bitcode: a type contains itself")
	errTypeRecord = errors.New("malformed bitcode: a type's record is invalid")
)

func (r *reader) typeOf(id uint64) ir.Type {
	if id >= uint64(len(r.types)) || r.types[id].err != nil {
		check(pick(r.types, id, "type").err)
	}
	return r.types[id].t
}

// readTypes reads all the records first: where pointers are typed, a struct
// may come after a type that contains it.
func (r *reader) readTypes(b *block) {
	if r.types != nil {
		malformed("there are two type tables")
	}
	var records []typeRecord
	name, unnamed := "", 0
	for r.next(b, nil) {
		record := typeRecord{code: r.code, ops: slices.Clone(r.ops)}
		switch r.code {
		case typeCount:
			continue
		case typeName:
			name = r.restText()
			continue
		case typeNamedStruct, typeOpaque, typeTarget:
			if record.name, name = name, ""; record.name == "" {
				record.name = strconv.Itoa(unnamed)
				unnamed++
			}
		}
		records = append(records, record)
	}
	r.types = make([]typeEntry, len(records))
	for id := range records {
		r.resolveType(records, uint64(id), 0)
	}
}

func (r *reader) resolveType(records []typeRecord, id uint64, depth int) typeEntry {
	switch {
	case id >= uint64(len(records)):
		return typeEntry{err: errTypeRecord}
	case records[id].seen:
		return r.types[id]
	case depth > ir.MaxNesting:
		return typeEntry{err: front.ErrTooComplex}
	}
	records[id].seen, r.types[id].err = true, errTypeCycle
	var inner error
	t, err := r.buildType(&records[id], func(id uint64) ir.Type {
		member := r.resolveType(records, id, depth+1)
		if member.err != nil {
			inner = member.err
			return ir.I8
		}
		return member.t
	})
	if inner != nil {
		err = inner
	}
	r.types[id] = typeEntry{t, err}
	return r.types[id]
}

func (r *reader) buildType(record *typeRecord, member func(uint64) ir.Type) (ir.Type, error) {
	ops := record.ops
	switch code := record.code; {
	case code == typeVoid:
		return ir.Void, nil
	case code < uint64(len(simpleTypes)) && simpleTypes[code] != ir.Void:
		return simpleTypes[code], nil
	case (code == typeInteger || code == typeByte) && len(ops) == 1:
		r.hasBytes = r.hasBytes || code == typeByte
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
