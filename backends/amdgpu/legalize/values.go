package legalize

import (
	"encoding/binary"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// values maps each value of the input to lowered scalars: one for each element
// of a vector and each leaf of an aggregate, in its container.
type values struct {
	// lowered holds a scalar itself. For any other value it is an index into
	// lists, where the list's length comes just before it.
	lowered []value
	lists   []value
	// whole has the dwords of a vector that has not been taken apart. See whole.go.
	whole      []value
	needsLanes []bool
	// expressions are the constants that took instructions to make, and so only
	// hold in the current block.
	expressions []value
}

// maxScalars bounds the scalars in one value.
const maxScalars = 1 << 16

func (vs *values) resetValues(n int) {
	vs.lowered, vs.lists, vs.expressions = dense.Zeroed(vs.lowered, n), dense.Emptied(vs.lists, n), vs.expressions[:0]
	vs.whole, vs.needsLanes = dense.Zeroed(vs.whole, n), dense.Zeroed(vs.needsLanes, n)
}

func (vs *values) isLowered(v value) bool {
	return vs.lowered[v] != ir.None
}

func (vs *values) forgetExpressions() {
	for _, v := range vs.expressions {
		vs.lowered[v] = ir.None
	}
	vs.expressions = vs.expressions[:0]
}

func isList(t ir.Type) bool { return t.IsVector() || t.IsAggregate() }

// one returns what the scalar v became.
func (l *lowerer) one(v value) value {
	if !l.isLowered(v) {
		l.lowerConstant(v)
	}
	return l.lowered[v]
}

// scalars returns what v became.
func (l *lowerer) scalars(v value) []value {
	if at := l.one(v); isList(l.Type(v)) {
		return l.lists[at : at+l.lists[at-1]]
	}
	return l.lowered[v : v+1]
}

// define returns room for the scalars of v. Lowering a constant may move it,
// so get the operands first.
func (l *lowerer) define(v value) []value {
	t := l.Type(v)
	n := l.count(t)
	if !isList(t) {
		return l.lowered[v : v+1]
	}
	l.lists = append(dense.Grown(l.lists, 1+n), value(n))
	l.lowered[v] = value(len(l.lists))
	l.lists = append(l.lists, make([]value, n)...)
	return l.lists[l.lowered[v]:]
}

func (l *lowerer) set(v value, scalars ...value) { copy(l.define(v), scalars) }

// count returns how many scalars a value of type t has, if it is supported.
func (l *lowerer) count(t ir.Type) int {
	if !t.IsAggregate() {
		l.checkScalar(t.Scalar())
		return t.Lanes()
	}
	if l.Module.StoreSize(t) == 0 {
		return 0
	}
	c, n := l.Module.Types.Of(t), 0
	if c.Kind == ir.KindArray {
		n = int(min(c.Len, maxScalars+1)) * l.count(c.Elem)
	}
	for _, field := range c.Fields {
		n += l.count(field)
	}
	if n > maxScalars {
		l.failWithHint("keep it in memory, and copy it with llvm.memcpy", "a value has more than %d scalars", maxScalars)
	}
	return n
}

func (l *lowerer) checkScalar(t ir.Type) {
	switch {
	case isScalar(t) || t == ir.BF16 || t.IsInt() && t.Bits() <= maxIntBits:
	case t.IsInt():
		l.fail("i%d is not supported: the widest integer is i%d", t.Bits(), maxIntBits)
	case t.IsFloat():
		l.fail("AMDGPU has no %d-bit floats", t.Bits())
	case t.IsPtr():
		l.fail("pointers into address space %d are not supported", t.Space())
	case t.Kind() == ir.KindTarget:
		l.fail("AMDGPU has no values of type target(%q)", l.Module.Types.Of(t).Name)
	default:
		l.fail("tokens, labels and metadata are not supported as values")
	}
}

// eachMember visits the scalars and vectors within t, with their byte offsets.
func (l *lowerer) eachMember(t ir.Type, offset uint64, visit func(t ir.Type, offset uint64)) {
	if !t.IsAggregate() {
		visit(t, offset)
		return
	}
	if m := l.Module; m.StoreSize(t) > 0 {
		for i := range m.Types.NumMembers(t) {
			l.eachMember(m.Types.Member(t, i), offset+m.OffsetOf(t, i), visit)
		}
	}
}

func (l *lowerer) eachScalar(t ir.Type, visit func(t ir.Type)) {
	l.eachMember(t, 0, func(t ir.Type, _ uint64) {
		for range t.Lanes() {
			visit(t.Scalar())
		}
	})
}

// lowerConstant defines v at its first use. The readers bound its depth.
func (l *lowerer) lowerConstant(v value) {
	switch in := *l.Inst(v); in.Op {
	case ir.OpInt, ir.OpFloat:
		if l.checkScalar(in.Type); in.HasData() {
			l.set(v, l.decode(in.Type, l.Data(v)))
		} else {
			l.set(v, l.Const(container(in.Type), in.Aux))
		}
		return
	case ir.OpZero, ir.OpUndef, ir.OpPoison:
		out := l.define(v)
		l.eachScalar(in.Type, func(t ir.Type) { out[0], out = l.blank(container(t), in.Op), out[1:] })
		return
	case ir.OpData:
		out, data := l.define(v), l.Data(v)
		for i := range out {
			size := len(data) / len(out)
			out[i] = l.decode(l.Module.Types.Member(in.Type, 0), data[i*size:][:size])
		}
		return
	case ir.OpGlobal:
		l.set(v, l.addressOf(l.GlobalOf(v)))
	case ir.OpAggregate:
		l.concatenate(v)
	case ir.OpAsm, ir.OpMetadata:
		l.checkScalar(ir.Metadata)
	default:
		if l.whole[v] != ir.None {
			panic("the lanes of a whole vector are needed")
		}
		l.lower(v)
	}
	if !l.allConstant(l.scalars(v)) {
		l.expressions = append(l.expressions, v)
	}
}

func (l *lowerer) allConstant(scalars []value) bool {
	for _, x := range scalars {
		if !l.Op(x).IsConstant() || isWide(l.Type(x)) {
			return false
		}
	}
	return true
}

// blank returns zero, undef or poison of a lowered type.
func (l *lowerer) blank(t ir.Type, op ir.Op) value {
	switch {
	case isWide(t):
		return l.number(t, 0)
	case op == ir.OpZero:
		return l.Zero(t)
	}
	return l.Leaf(op, t, 0)
}

// decode reads a little-endian constant of the scalar type t.
func (l *lowerer) decode(t ir.Type, data []byte) value {
	limb := func(i int) uint64 {
		var bytes [8]byte
		copy(bytes[:], data[min(8*i, len(data)):])
		return binary.LittleEndian.Uint64(bytes[:])
	}
	if t = container(t); isWide(t) {
		return l.fromLimbs(t, func(i int) value { return l.Const(ir.I64, limb(i)) })
	}
	return l.Const(t, limb(0))
}

func (l *lowerer) addressOf(g *ir.Global) value {
	switch g.Space {
	case target.Local:
		return l.fromInt(l.Const(ir.I32, l.plan.ldsAddress(g, l.kernel)), ir.Ptr(g.Space))
	case target.Private:
		l.fail("@%s is in address space 5, which has no global variables", g.Name)
	}
	return l.Address(g)
}
