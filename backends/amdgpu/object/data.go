package object

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
)

// The limits on a variable's alignment, and on the room that all variables take
// in the file. One that is all zeros takes none, and has only the verifier's limit.
const (
	maxAlign       = 1 << 24
	maxInitialised = 1 << 27
)

func checkAlign(g *ir.Global, align uint64) error {
	if align > maxAlign {
		return g.Errorf("an alignment of %d is more than the limit of %d", align, maxAlign)
	}
	return nil
}

func (b *builder) defineVariable(d *hsaco.Def, g *ir.Global) error {
	if g.Space != target.Generic && g.Space != target.Global && g.Space != target.Constant {
		return g.Errorf("a global variable cannot be in address space %d", g.Space)
	}
	d.Size, d.Align = b.m.SizeOf(g.ValueType), b.m.AlignOfVariable(g)
	if err := checkAlign(g, d.Align); err != nil {
		return err
	}
	if isZero(&b.m.Inits, g.Init) {
		d.Section = hsaco.Zeroed
		return nil
	}
	if b.initialised += ir.AlignUp(d.Size, d.Align); b.initialised > maxInitialised {
		return g.Errorf("the variables that are not all zeros take more than the limit of %d MiB", maxInitialised>>20)
	}
	d.Bytes = make([]byte, d.Size)
	err := b.store(d, g, 0, g.Init)
	if d.Section = hsaco.Data; g.Constant && !g.ExternallyInitialized && len(d.Refs) == 0 {
		d.Section = hsaco.ReadOnly
	}
	return err
}

// isZero reports whether v may be all zero bytes. The readers bound its depth.
func isZero(p *ir.Pool, v ir.Value) bool {
	switch in := p.Inst(v); {
	case in.HasData():
		return len(bytes.TrimLeft(p.Data(v), "\x00")) == 0
	case in.Op == ir.OpInt || in.Op == ir.OpFloat:
		return in.Aux == 0
	case in.Op == ir.OpAggregate:
		return !slices.ContainsFunc(p.Args(v), func(member ir.Value) bool { return !isZero(p, member) })
	default:
		return in.Op == ir.OpZero || p.IsUndefined(v)
	}
}

// store writes the constant v into g's bytes, from offset at on.
func (b *builder) store(d *hsaco.Def, g *ir.Global, at uint64, v ir.Value) error {
	m, p := b.m, &b.m.Inits
	switch in := p.Inst(v); {
	case in.Op == ir.OpZero || p.IsUndefined(v):
	case in.HasData():
		copy(d.Bytes[at:][:m.StoreSize(in.Type)], p.Data(v))
	case in.Op == ir.OpBitcast:
		return b.store(d, g, at, p.Arg(v, 0))
	case in.Op == ir.OpAggregate && in.Type.IsVector() && m.ScalarBits(in.Type)%8 != 0:
		return b.storeBits(d.Bytes[at:], g, v)
	case in.Op == ir.OpAggregate:
		for i, member := range p.Args(v) {
			offset := uint64(i * m.ScalarBits(in.Type) / 8)
			if !in.Type.IsVector() {
				offset = m.OffsetOf(in.Type, uint64(i))
			}
			if err := b.store(d, g, at+offset, member); err != nil {
				return err
			}
		}
	default:
		return b.storeScalar(d, g, at, v)
	}
	return nil
}

// storeBits packs a vector whose elements are not whole bytes.
func (b *builder) storeBits(place []byte, g *ir.Global, v ir.Value) error {
	width := b.m.Inits.Type(v).Bits()
	for i, member := range b.m.Inits.Args(v) {
		x, err := b.number(g, member)
		if err != nil {
			return err
		}
		for bit := range width {
			at := i*width + bit
			place[at/8] |= byte(x>>bit&1) << (at % 8)
		}
	}
	return nil
}

func (b *builder) storeScalar(d *hsaco.Def, g *ir.Global, at uint64, v ir.Value) error {
	x, err := b.evaluate(g, v)
	if err != nil {
		return err
	}
	if x.base == nil {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], x.bits)
		copy(d.Bytes[at:], word[:b.m.StoreSize(b.m.Inits.Type(v))])
		return nil
	}
	to, err := b.resolve(g, x.base.Symbol)
	d.Refs = append(d.Refs, hsaco.Ref{At: at, Kind: hsaco.Address64, To: to, Addend: int64(x.bits)})
	return err
}

// A value is a number of up to 64 bits, plus the address of base if that is set.
type value struct {
	base *ir.Global
	bits uint64
}

func unsupported(g *ir.Global, op ir.Op) error {
	return g.Errorf("its initialiser uses %v in a way that is neither a number nor a 64-bit address plus a number", op)
}

func (b *builder) number(g *ir.Global, v ir.Value) (uint64, error) {
	x, err := b.evaluate(g, v)
	if err == nil && x.base != nil {
		err = unsupported(g, b.m.Inits.Op(v))
	}
	return x.bits, err
}

// evaluate works out a scalar constant in g's initialiser.
func (b *builder) evaluate(g *ir.Global, v ir.Value) (value, error) {
	p := &b.m.Inits
	in := p.Inst(v)
	width := b.m.ScalarBits(in.Type)
	if in.Type.IsVector() || in.Type.IsAggregate() || width > 64 {
		return value{}, unsupported(g, in.Op)
	}
	operands := make([]value, len(p.Args(v)))
	for i, arg := range p.Args(v) {
		var err error
		if operands[i], err = b.evaluate(g, arg); err != nil {
			return value{}, err
		}
	}
	x, ok := b.apply(v, operands)
	if x.base != nil && x.base.Space == target.Local {
		_, err := b.resolve(g, x.base.Symbol)
		return x, err
	}
	if !ok || x.base != nil && width != 64 {
		return x, unsupported(g, in.Op)
	}
	x.bits &= ir.Mask(width)
	return x, nil
}

func (b *builder) apply(v ir.Value, x []value) (value, bool) {
	p := &b.m.Inits
	switch in := p.Inst(v); in.Op {
	case ir.OpInt, ir.OpFloat:
		return value{bits: in.Aux}, true
	case ir.OpZero, ir.OpUndef, ir.OpPoison:
		return value{}, true
	case ir.OpGlobal:
		if g := b.m.Globals[in.Aux]; g.Linkage != ir.ExternWeak {
			return value{base: g}, true
		}
		return value{}, true
	case ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpTrunc, ir.OpZExt:
		return x[0], true
	case ir.OpSExt:
		return value{x[0].base, uint64(ir.SignExtend(x[0].bits, p.Type(p.Arg(v, 0)).Bits()))}, true
	case ir.OpAddrSpaceCast:
		return castSpace(x[0], p.Type(p.Arg(v, 0)).Space(), in.Type.Space())
	case ir.OpGEP:
		return b.elementAddress(v, x)
	case ir.OpAdd:
		if x[0].base == nil {
			x[0], x[1] = x[1], x[0]
		}
		return value{x[0].base, x[0].bits + x[1].bits}, x[1].base == nil
	case ir.OpSub:
		if x[0].base == x[1].base {
			return value{bits: x[0].bits - x[1].bits}, true
		}
		return value{x[0].base, x[0].bits - x[1].bits}, x[1].base == nil
	case ir.OpMul:
		return value{bits: x[0].bits * x[1].bits}, x[0].base == nil && x[1].base == nil
	case ir.OpXor:
		return value{bits: x[0].bits ^ x[1].bits}, x[0].base == nil && x[1].base == nil
	}
	return value{}, false
}

// castSpace knows the casts that need no aperture: among the 64-bit spaces, and of null.
func castSpace(x value, from, to ir.Space) (value, bool) {
	null := func(s ir.Space) value {
		if s == target.Local || s == target.Private || s == target.Region {
			return value{bits: 1<<32 - 1}
		}
		return value{}
	}
	if x == null(from) {
		return null(to), true
	}
	return x, null(from) == value{} && null(to) == value{}
}

func (b *builder) elementAddress(v ir.Value, x []value) (value, bool) {
	p, address := &b.m.Inits, x[0]
	for step := range b.m.Steps(p, v) {
		switch index := x[step.Arg]; {
		case index.base != nil:
			return address, false
		case step.Index == ir.None:
			address.bits += step.Bytes
		default:
			address.bits += step.Bytes * uint64(ir.SignExtend(index.bits, p.Type(step.Index).Bits()))
		}
	}
	return address, true
}
