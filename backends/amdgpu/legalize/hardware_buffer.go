package legalize

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// These tables are indexed by size in bytes.
var (
	bufferLoads = [...]isa.Op{
		1: isa.BUFFER_LOAD_U8, 2: isa.BUFFER_LOAD_U16, 4: isa.BUFFER_LOAD_B32,
		8: isa.BUFFER_LOAD_B64, 12: isa.BUFFER_LOAD_B96, 16: isa.BUFFER_LOAD_B128,
	}
	bufferStores = [...]isa.Op{
		1: isa.BUFFER_STORE_B8, 2: isa.BUFFER_STORE_B16, 4: isa.BUFFER_STORE_B32,
		8: isa.BUFFER_STORE_B64, 12: isa.BUFFER_STORE_B96, 16: isa.BUFFER_STORE_B128,
	}
	formatLoads = [...]isa.Op{
		4: isa.BUFFER_LOAD_FORMAT_X, 8: isa.BUFFER_LOAD_FORMAT_XY, 12: isa.BUFFER_LOAD_FORMAT_XYZ, 16: isa.BUFFER_LOAD_FORMAT_XYZW,
	}
	formatStores = [...]isa.Op{
		4: isa.BUFFER_STORE_FORMAT_X, 8: isa.BUFFER_STORE_FORMAT_XY, 12: isa.BUFFER_STORE_FORMAT_XYZ, 16: isa.BUFFER_STORE_FORMAT_XYZW,
	}
)

var bufferAtomics = [...]struct {
	name         string
	narrow, wide isa.Op
}{
	{"swap", isa.BUFFER_ATOMIC_SWAP_B32, isa.BUFFER_ATOMIC_SWAP_B64},
	{"cmpswap", isa.BUFFER_ATOMIC_CMPSWAP_B32, isa.BUFFER_ATOMIC_CMPSWAP_B64},
	{"add", isa.BUFFER_ATOMIC_ADD_U32, isa.BUFFER_ATOMIC_ADD_U64},
	{"sub", isa.BUFFER_ATOMIC_SUB_U32, isa.BUFFER_ATOMIC_SUB_U64},
	{"smin", isa.BUFFER_ATOMIC_MIN_I32, isa.BUFFER_ATOMIC_MIN_I64},
	{"umin", isa.BUFFER_ATOMIC_MIN_U32, isa.BUFFER_ATOMIC_MIN_U64},
	{"smax", isa.BUFFER_ATOMIC_MAX_I32, isa.BUFFER_ATOMIC_MAX_I64},
	{"umax", isa.BUFFER_ATOMIC_MAX_U32, isa.BUFFER_ATOMIC_MAX_U64},
	{"and", isa.BUFFER_ATOMIC_AND_B32, isa.BUFFER_ATOMIC_AND_B64},
	{"or", isa.BUFFER_ATOMIC_OR_B32, isa.BUFFER_ATOMIC_OR_B64},
	{"xor", isa.BUFFER_ATOMIC_XOR_B32, isa.BUFFER_ATOMIC_XOR_B64},
	{"inc", isa.BUFFER_ATOMIC_INC_U32, isa.BUFFER_ATOMIC_INC_U64},
	{"dec", isa.BUFFER_ATOMIC_DEC_U32, isa.BUFFER_ATOMIC_DEC_U64},
	{"fadd", isa.BUFFER_ATOMIC_ADD_F32, isa.BUFFER_ATOMIC_ADD_F64},
	{"fmin", isa.BUFFER_ATOMIC_MIN_F32, isa.BUFFER_ATOMIC_MIN_F64},
	{"fmax", isa.BUFFER_ATOMIC_MAX_F32, isa.BUFFER_ATOMIC_MAX_F64},
}

func (c *hardwareCall) buffer(name string) {
	verb, rest, _ := strings.Cut(name, ".")
	modifier, _, _ := strings.Cut(rest, ".")
	switch {
	case verb == "atomic":
		c.bufferAtomic(modifier)
	case modifier == "lds" || verb != "load" && verb != "store":
		c.require(false)
	case verb == "load":
		c.bufferLoad(modifier == "format")
	default:
		c.bufferStore(modifier == "format")
	}
}

// bufferAddress takes the resource, the offsets and the cache policy, which are
// the sources from slot on.
func (c *hardwareCall) bufferAddress(slot int) {
	c.source(slot + 1)
	var address []value
	if c.mods.IdxEn {
		address = append(address, c.toInt(c.sized(1)))
	}
	offset := c.toInt(c.sized(1))
	// The range check sees the sum, so a constant may move if that does not wrap.
	if rest, constant, ok := c.withConstant(ir.OpAdd, offset); ok && c.Inst(offset).Has(ir.NUW) && c.fitsOffset(constant) {
		offset, c.mods.Offset = rest, int32(constant)
	}
	if constant, ok := c.Uint(offset); ok && c.fitsOffset(constant) && c.mods.Offset == 0 {
		c.mods.Offset = int32(constant)
	} else {
		address, c.mods.OffEn = append(address, offset), true
	}
	if len(address) > 0 {
		c.src[slot] = c.vector(address...)
	}
	c.src[slot+2] = c.toInt(c.sized(1))
	c.cachePolicy()
}

// fitsOffset leaves room for the later parts of a long access.
func (c *hardwareCall) fitsOffset(offset uint64) bool {
	_, most := c.target.Gen.OffsetRange(c.op)
	return offset <= uint64(most)-4*maxDwords
}

// eachPart calls visit for the accesses that move a value of type t.
func (c *hardwareCall) eachPart(t ir.Type, ops *[17]isa.Op, formatted bool, visit func(at, size int)) {
	total, start := int(c.Module.StoreSize(t)), c.mods.Offset
	c.require(t.Kind() <= ir.KindPtr && total <= 4*maxDwords && c.Module.BitsOf(t) == 8*total)
	c.require(!formatted || c.Module.ScalarBits(t) == 32 && total < len(ops))
	for at := 0; at < total; {
		size := min(total-at, len(ops)-1)
		for ops[size] == isa.Invalid {
			size--
		}
		c.choose(ops[size])
		c.mods.Offset = start + int32(at)
		visit(at, size)
		at += size
	}
}

func (c *hardwareCall) bufferLoad(formatted bool) {
	t := c.Type(c.v)
	c.choose(isa.BUFFER_LOAD_B32)
	c.bufferAddress(0)
	var loaded bitString
	c.eachPart(t, pick(formatted, &formatLoads, &bufferLoads), formatted, func(_, size int) {
		in, operands := c.instruction(dwords((size + 3) / 4))
		if part := c.Emit(in, operands...); size < 4 {
			loaded.addWord(part, 8*size)
		} else {
			c.packDwords(&loaded, part)
		}
	})
	c.require(t != ir.Void)
	c.unpack(&loaded, 0, t, c.define(c.v))
}

func (c *hardwareCall) bufferStore(formatted bool) {
	data := c.next()
	t := c.Type(data)
	c.require(t.Kind() <= ir.KindPtr && c.Type(c.v) == ir.Void)
	c.choose(isa.BUFFER_STORE_B32)
	c.bufferAddress(1)
	var stored bitString
	c.pack(&stored, t, c.scalars(data)...)
	c.eachPart(t, pick(formatted, &formatStores, &bufferStores), formatted, func(at, size int) {
		if size < 4 {
			c.src[0] = c.slice(&stored, 8*at, 8*size)
		} else {
			c.src[0] = c.sliceDwords(&stored, 8*at, size/4)
		}
		in, operands := c.instruction(ir.Void)
		c.Emit(in, operands...)
	})
}

func (c *hardwareCall) bufferAtomic(name string) {
	t, op := c.Type(c.v), isa.Invalid
	c.require(t.Kind() <= ir.KindPtr && (c.Module.BitsOf(t) == 32 || c.Module.BitsOf(t) == 64))
	n := c.registersFor(t)
	for _, row := range bufferAtomics {
		if row.name == name && !t.IsVector() {
			op = pick(n == 1, row.narrow, row.wide)
		}
	}
	if name == "fadd" && t.Lanes() == 2 && t.Bits() == 16 {
		op = pick(t.Scalar() == ir.F16, isa.BUFFER_ATOMIC_PK_ADD_F16, isa.BUFFER_ATOMIC_PK_ADD_BF16)
	}
	c.choose(op)
	// A compare-and-swap's data is the new value, then the expected one.
	var data []value
	for len(data) < op.Info().Src[0].Regs(c.target.Wave64) {
		x := c.toInt(c.sized(n))
		for i := range n {
			data = append(data, c.word(x, i))
		}
	}
	c.src[0] = c.vector(data...)
	c.bufferAddress(1)
	in, operands := c.instruction(dwords(len(data)))
	var old bitString
	c.packDwords(&old, c.Emit(in, operands...))
	c.unpack(&old, 0, t, c.define(c.v))
}
