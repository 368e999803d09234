package text

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/internal/ir"
)

func spaceText(space ir.Space) string { return "addrspace(" + strconv.Itoa(int(space)) + ")" }

func (p *printer) typ(t ir.Type) {
	switch {
	case t.IsVector():
		p.printf("<%d x ", t.Lanes())
		p.typ(t.Scalar())
		p.put(">")
	case t.IsInt():
		p.put("i", strconv.Itoa(t.Bits()))
	case t.IsPtr():
		p.put("ptr")
		p.putIf(t.Space() != 0, " ", spaceText(t.Space()))
	case t.Kind() >= ir.KindArray:
		p.composite(t, p.m.Types.Of(t))
	default:
		for i := range simpleTypes {
			p.putIf(simpleTypes[i].t == t, simpleTypes[i].word)
		}
	}
}

func (p *printer) types(list []ir.Type) {
	for i, t := range list {
		p.putIf(i > 0, ", ")
		p.typ(t)
	}
}

func (p *printer) composite(t ir.Type, c *ir.Composite) {
	switch {
	case c.Kind == ir.KindArray:
		p.printf("[%d x ", c.Len)
		p.typ(c.Elem)
		p.put("]")
	case c.Kind == ir.KindFunc:
		p.typ(c.Elem)
		p.put(" (")
		p.types(c.Fields)
		p.putIf(c.Variadic && len(c.Fields) > 0, ", ")
		p.putIf(c.Variadic, "...")
		p.put(")")
	case c.Kind == ir.KindTarget:
		p.put("target(", quote(c.Name))
		p.putIf(len(c.Fields) > 0, ", ")
		p.types(c.Fields)
		for _, n := range c.Ints {
			p.printf(", %d", n)
		}
		p.put(")")
	case c.Name != "":
		p.put(p.structName(t, c.Name))
	default:
		p.structBody(c)
	}
}

// structName names a struct; a numeral stands for a struct without a name.
func (p *printer) structName(t ir.Type, name string) string {
	if p.structNames == nil {
		p.structNames, p.takenNames = map[ir.Type]string{}, map[string]bool{}
	}
	if p.structNames[t] == "" {
		if isNumeral(name) {
			name = strconv.Itoa(p.numbered)
			p.numbered++
		} else {
			name = unique(p.takenNames, name)
		}
		p.structNames[t], p.structs = "%"+name, append(p.structs, t)
	}
	return p.structNames[t]
}

func (p *printer) structBody(c *ir.Composite) {
	if c.Bodiless {
		p.put("opaque")
		return
	}
	open, closing := structBrackets(c)
	p.put(open)
	p.types(c.Fields)
	p.put(closing)
}

func structBrackets(c *ir.Composite) (open, closing string) {
	if open, closing = "{ ", " }"; len(c.Fields) == 0 {
		open, closing = "{", "}"
	}
	if c.Packed {
		return "<" + open, closing + ">"
	}
	return open, closing
}

// mangle spells a type as the suffix of an intrinsic's name.
func (p *printer) mangle(t ir.Type) {
	switch {
	case t.IsVector():
		p.printf("v%d", t.Lanes())
		p.mangle(t.Scalar())
	case t.IsInt():
		p.typ(t)
	case t.IsPtr():
		p.printf("p%d", t.Space())
	case t.Kind() == ir.KindArray:
		p.printf("a%d", p.m.Types.Of(t).Len)
		p.mangle(p.m.Types.Of(t).Elem)
	case t.Kind() == ir.KindStruct:
		p.put("sl_")
		for _, field := range p.m.Types.Of(t).Fields {
			p.mangle(field)
		}
		p.put("s")
	default:
		for i := range simpleTypes {
			p.putIf(simpleTypes[i].t == t, simpleTypes[i].mangled)
		}
	}
}

// resolve looks through replaced values without changing the function.
func (p *printer) resolve(v ir.Value) ir.Value {
	for steps := p.pool.NumValues(); v != ir.None && p.pool.Op(v) == ir.OpReplaced && steps > 0; steps-- {
		v = ir.Value(p.pool.Inst(v).Aux)
	}
	return v
}

func (p *printer) typeOf(v ir.Value) ir.Type {
	if v = p.resolve(v); v == ir.None {
		return ir.Void
	}
	return p.pool.Type(v)
}

func (p *printer) typed(v ir.Value) {
	p.typ(p.typeOf(v))
	p.put(" ")
	p.value(v)
}

func (p *printer) typedList(list []ir.Value) {
	for i, v := range list {
		p.putIf(i > 0, ", ")
		p.typed(v)
	}
}

func (p *printer) value(v ir.Value) {
	switch v = p.resolve(v); {
	case v == ir.None:
		p.put("<removed>")
	case p.f != nil && p.values[v] != "":
		p.put(p.values[v])
	case p.pool.IsConstant(v) && p.pool.Op(v).IsPure() && p.pool.Op(v) != ir.OpPhi:
		p.constant(v, p.pool.Inst(v))
	default:
		p.printf("<unplaced %s %d>", p.pool.Op(v), v)
	}
}

func (p *printer) constant(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpInt, ir.OpFloat:
		if in.HasData() {
			p.put(wideText(in.Type.Bits(), p.pool.Data(v)))
		} else {
			p.put(scalarText(in.Type, in.Aux))
		}
	case ir.OpZero, ir.OpUndef, ir.OpPoison:
		if in.Op == ir.OpZero && in.Type.IsPtr() && !in.Type.IsVector() {
			p.put("null")
		} else {
			p.put(in.Op.String())
		}
	case ir.OpGlobal:
		p.global(p.m.Globals[in.Aux])
	case ir.OpAggregate, ir.OpBuildVector:
		p.aggregate(in.Type, p.pool.Args(v))
	case ir.OpData:
		p.data(p.m.Types.Of(in.Type).Elem, p.pool.Data(v))
	case ir.OpAsm:
		asm := p.m.Asm[in.Aux]
		p.put("asm ")
		p.putIf(asm.SideEffect, "sideeffect ")
		p.put(quote(asm.Text), ", ", quote(asm.Constraints))
	case ir.OpMetadata:
		p.put("!", quote(string(p.pool.Data(v))))
	default:
		p.keywords(in)
		p.put(" (")
		p.typedOperands(in, p.pool.Args(v))
		p.put(")")
	}
}

func (p *printer) aggregate(t ir.Type, members []ir.Value) {
	open, closing := "<", ">"
	switch {
	case t.Kind() == ir.KindArray:
		open, closing = "[", "]"
	case t.Kind() == ir.KindStruct:
		open, closing = structBrackets(p.m.Types.Of(t))
	case len(members) > 1 && !slices.ContainsFunc(members, func(v ir.Value) bool { return v != members[0] }):
		open, closing, members = "splat (", ")", members[:1]
	}
	p.put(open)
	p.typedList(members)
	p.put(closing)
}

func (p *printer) data(elem ir.Type, data []byte) {
	if elem == ir.I8 {
		p.put("c", quote(string(data)))
		return
	}
	name, separator := TypeString(p.m, elem), ""
	p.put("[")
	for chunk := range slices.Chunk(data, elem.Bits()/8) {
		var word [8]byte
		copy(word[:], chunk)
		p.put(separator, name, " ", scalarText(elem, binary.LittleEndian.Uint64(word[:])))
		separator = ", "
	}
	p.put("]")
}

func scalarText(t ir.Type, bits uint64) string {
	switch {
	case t == ir.I1:
		return strconv.FormatBool(bits != 0)
	case t.IsFloat():
		return floatText(t, bits)
	}
	return strconv.FormatInt(ir.SignExtend(bits, t.Bits()), 10)
}

func floatText(t ir.Type, bits uint64) string {
	switch t {
	case ir.F16:
		return fmt.Sprintf("0xH%04X", bits)
	case ir.BF16:
		return fmt.Sprintf("0xR%04X", bits)
	case ir.F32:
		bits = widenSingle(uint32(bits))
	case ir.F64:
	default: // the readers make no other constant of a wide float
		return "zeroinitializer"
	}
	x := math.Float64frombits(bits)
	short := strconv.FormatFloat(x, 'e', 6, 64)
	if back, err := strconv.ParseFloat(short, 64); err == nil && back == x && !math.IsInf(x, 0) {
		return short
	}
	return fmt.Sprintf("0x%016X", bits)
}

func wideText(bits int, littleEndian []byte) string {
	data := slices.Clone(littleEndian)
	slices.Reverse(data)
	n := new(big.Int).SetBytes(data)
	if n.Bit(bits-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
	}
	return n.String()
}

func widenSingle(single uint32) uint64 {
	x := float64(math.Float32frombits(single))
	if math.IsNaN(x) {
		return uint64(single>>31)<<63 | 0x7ff<<52 | uint64(single&(1<<23-1))<<29
	}
	return math.Float64bits(x)
}
