package emit

import (
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/backends/spirv/pointee"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// constantKey identifies a constant by its SPIR-V type, so that the null of an
// event is not integer zero, and zero of i24 is that of i32.
type constantKey struct {
	op   spec.Op
	t    id
	bits uint64
}

func (e *emitter) leaf(op spec.Op, t id, bits uint64, words int) id {
	key := constantKey{op, t, bits}
	result := e.constants[key]
	if result == 0 {
		result = e.newID()
		e.constants[key] = result
		operands := [...]uint32{t, result, uint32(bits), uint32(bits >> 32)}
		e.write(&e.globals, op, operands[:2+words]...)
	}
	return result
}

// number returns a scalar of at most 64 bits.
func (e *emitter) number(t ir.Type, bits uint64) id {
	switch {
	case t == ir.I1 && bits != 0:
		return e.leaf(spec.OpConstantTrue, e.typeID(t), 0, 0)
	case t == ir.I1:
		return e.leaf(spec.OpConstantFalse, e.typeID(t), 0, 0)
	}
	return e.leaf(spec.OpConstant, e.typeID(t), bits, (t.Bits()+31)/32)
}

// constant returns v of a pool. If it is a pointer, it points to pointee.
func (e *emitter) constant(p *ir.Pool, v ir.Value, pointee ir.Type) id {
	in := p.Inst(v)
	switch t := in.Type; {
	case in.HasData():
		return e.data(t, p.Data(v))
	case in.Op == ir.OpInt || in.Op == ir.OpFloat:
		return e.number(t, in.Aux)
	// PoCL takes a path on which OpUndef reaches a builtin never to run, even
	// if the result goes unused. Also, the bits above a promoted integer must be zero.
	case in.Op == ir.OpZero || p.IsUndefined(v):
		return e.null(t, pointee)
	case in.Op == ir.OpAggregate:
		return e.aggregate(p, v)
	}
	result, own := e.expression(p, v)
	if in.Type.IsPtr() && own != pointee {
		return e.specOp(spec.OpBitcast, e.pointerID(in.Type, pointee), result)
	}
	return result
}

var nullableTargets = []string{"spirv.Event", "spirv.DeviceEvent", "spirv.Queue", "spirv.ReserveId", "spirv.CooperativeMatrixKHR"}

func (e *emitter) hasNull(t ir.Type) bool {
	switch t.Kind() {
	case ir.KindArray:
		return e.hasNull(e.m.Types.Of(t).Elem)
	case ir.KindStruct:
		return !slices.ContainsFunc(e.m.Types.Of(t).Fields, func(field ir.Type) bool { return !e.hasNull(field) })
	case ir.KindTarget:
		return slices.Contains(nullableTargets, e.m.Types.Of(t).Name)
	}
	return true
}

// null returns zeros. Images, samplers and pipes have none, and nothing can use or test a zeroed one.
func (e *emitter) null(t, pointee ir.Type) id {
	switch {
	case e.hasNull(t):
		return e.leaf(spec.OpConstantNull, e.pointerID(t, pointee), 0, 0)
	case t.Kind() == ir.KindTarget:
		return e.leaf(spec.OpUndef, e.typeID(t), 0, 0)
	case e.m.Types.NumMembers(t) >= spec.MaxWords:
		e.refuse("SPIR-V cannot zero so many images or samplers")
	}
	words := []uint32{e.typeID(t)}
	for i := range e.m.Types.NumMembers(t) {
		words = append(words, e.null(e.m.Types.Member(t, i), ir.I8))
	}
	return e.unique(spec.OpConstantComposite, words...)
}

// specialisationConstant returns the constant that has a SpecId and a default.
func (e *emitter) specialisationConstant(specID uint32, value *ir.Inst) id {
	key := specialisationKey{specID, value.Type, value.Aux}
	if e.specialisations[key] == 0 {
		op, words := spec.OpSpecConstant, []uint32{e.typeID(value.Type), e.newID(), uint32(value.Aux), uint32(value.Aux >> 32)}
		if words = words[:2+(value.Type.Bits()+31)/32]; value.Type == ir.I1 {
			op, words = spec.OpSpecConstantFalse-spec.Op(value.Aux), words[:2]
		}
		e.write(&e.globals, op, words...)
		e.decorate(words[1], spec.DecorationSpecId, specID)
		e.specialisations[key] = words[1]
	}
	return e.specialisations[key]
}

type specialisationKey struct {
	specID uint32
	t      ir.Type
	bits   uint64
}

func (e *emitter) data(t ir.Type, data []byte) id {
	elem := ir.I64
	if !machine.IsWide(t) {
		elem = e.m.Types.Member(t, 0)
	}
	if len(data) == 0 {
		return e.null(t, ir.I8)
	}
	words := []uint32{e.typeID(t)}
	for chunk := range slices.Chunk(data, int(e.m.SizeOf(elem))) {
		var bits [8]byte
		copy(bits[:], chunk)
		words = append(words, e.number(elem, binary.LittleEndian.Uint64(bits[:])))
	}
	return e.unique(spec.OpConstantComposite, words...)
}

func (e *emitter) aggregate(p *ir.Pool, v ir.Value) id {
	if len(p.Args(v)) == 0 {
		return e.null(p.Type(v), ir.I8)
	}
	op, words := spec.OpConstantComposite, []uint32{e.typeID(p.Type(v))}
	for _, member := range p.Args(v) {
		words = append(words, e.constant(p, member, ir.I8))
		if hasAddress(p, member) {
			op = spec.OpSpecConstantComposite
		}
	}
	return e.unique(op, words...)
}

func hasAddress(p *ir.Pool, v ir.Value) bool {
	return p.Op(v) == ir.OpGlobal || !p.Op(v).IsConstant() ||
		slices.ContainsFunc(p.Args(v), func(member ir.Value) bool { return hasAddress(p, member) })
}

func (e *emitter) specOp(op spec.Op, t id, operands ...id) id {
	return e.unique(spec.OpSpecConstantOp, append([]uint32{t, uint32(op)}, operands...)...)
}

// expression returns an address or a constant expression, and what it points to.
func (e *emitter) expression(p *ir.Pool, v ir.Value) (id, ir.Type) {
	in, args := p.Inst(v), p.Args(v)
	isIllegal := func(v ir.Value) bool { return !machine.IsStorable(e.m, p.Type(v)) }
	switch {
	case in.Op == ir.OpGlobal: // a variable is no constant, but a step from it is
		g := e.m.Globals[in.Aux]
		stay := e.number(machine.SizeType(e.m), 0)
		return e.specOp(spec.OpInBoundsPtrAccessChain, e.pointerID(in.Type, g.ValueType), e.address(g), stay), g.ValueType
	case isIllegal(v) || slices.ContainsFunc(args, isIllegal):
	case in.Op == ir.OpGEP && len(args) > 1 && machine.IsStorable(e.m, in.AuxType()):
		operands := []id{e.constant(p, args[0], in.AuxType())}
		for _, index := range args[1:] {
			operands = append(operands, e.constant(p, index, ir.I8))
		}
		target := pointee.Target(e.m, p, v)
		return e.specOp(accessChain(in), e.pointerID(in.Type, target), operands...), target
	case in.Op == ir.OpAddrSpaceCast && p.Op(args[0]) == ir.OpZero:
		return e.null(in.Type, ir.I8), ir.I8
	case in.Op == ir.OpAddrSpaceCast && in.Type.Space() == machine.Generic && p.Type(args[0]).Space() != machine.Constant:
		return e.specOp(spec.OpPtrCastToGeneric, e.typeID(in.Type), e.constant(p, args[0], ir.I8)), ir.I8
	case in.Op == ir.OpPtrToInt || in.Op == ir.OpIntToPtr || in.Op == ir.OpAdd || in.Op == ir.OpSub:
		var operands []id
		for _, arg := range args {
			operands = append(operands, e.constant(p, arg, ir.I8))
		}
		return e.specOp(opcodes[in.Op], e.typeID(in.Type), operands...), ir.I8
	}
	e.refuse("SPIR-V cannot have this constant %v in an initialiser or an aggregate", in.Op)
	return 0, 0
}

// address returns a variable that the current global uses.
func (e *emitter) address(g *ir.Global) id {
	if g.Func != nil {
		e.refuse("SPIR-V has no pointers to functions, such as @%s", g.Name)
	}
	e.use(g)
	return e.variable(g)
}

func (e *emitter) use(g *ir.Global) {
	if uses := &e.symbols[e.user.Symbol].uses; len(*uses) == 0 || (*uses)[len(*uses)-1] != g.Symbol {
		*uses = append(*uses, g.Symbol)
	}
}

// maxChain bounds the variables that each hold the address of the next.
const maxChain = 10_000

// variable declares g, after the variables that its initialiser names.
func (e *emitter) variable(g *ir.Global) id {
	s := &e.symbols[g.Symbol]
	switch {
	case s.id != 0:
		return s.id
	case s.writing:
		e.refuse("the initialiser of @%s leads back to it, which SPIR-V cannot say", g.Name)
	case e.depth > maxChain:
		e.refuse("more than %d initialisers lead from one to the next", maxChain)
	case g.Space == machine.Private || g.Space >= machine.Generic || machine.IsBuiltInVariable(g):
		e.refuse("the builtin @%s can only be loaded from", g.Name)
	}
	user, at := e.user, e.at
	e.user, e.at, s.writing = g, ir.None, true
	e.depth++
	words := []uint32{e.pointerID(ir.Ptr(g.Space), g.ValueType), 0, e.storageClass(g.Space)}
	if g.Init != ir.None && !e.m.Inits.IsUndefined(g.Init) && (g.ValueType.Kind() != ir.KindTarget || e.hasNull(g.ValueType)) {
		words = append(words, e.constant(&e.m.Inits, g.Init, ir.I8))
	} else if g.Init != ir.None && g.Space != machine.Local && e.hasNull(g.ValueType) {
		words = append(words, e.null(g.ValueType, ir.I8))
	}
	s.id = e.newID()
	words[1] = s.id
	e.write(&e.globals, spec.OpVariable, words...)
	e.link(g, s.id, g.Init != ir.None)
	if g.Constant {
		e.decorate(s.id, spec.DecorationConstant)
	}
	if g.Align != 0 {
		e.decorate(s.id, spec.DecorationAlignment, machine.Alignment(g.Align))
	}
	e.depth--
	e.user, e.at = user, at
	return s.id
}
