package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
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

var bufferAtomics = [ir.NumRMWs]struct {
	name         string
	narrow, wide isa.Op
}{
	ir.RMWXchg:     {"swap", isa.BUFFER_ATOMIC_SWAP_B32, isa.BUFFER_ATOMIC_SWAP_B64},
	ir.RMWAdd:      {"add", isa.BUFFER_ATOMIC_ADD_U32, isa.BUFFER_ATOMIC_ADD_U64},
	ir.RMWSub:      {"sub", isa.BUFFER_ATOMIC_SUB_U32, isa.BUFFER_ATOMIC_SUB_U64},
	ir.RMWMin:      {"smin", isa.BUFFER_ATOMIC_MIN_I32, isa.BUFFER_ATOMIC_MIN_I64},
	ir.RMWUMin:     {"umin", isa.BUFFER_ATOMIC_MIN_U32, isa.BUFFER_ATOMIC_MIN_U64},
	ir.RMWMax:      {"smax", isa.BUFFER_ATOMIC_MAX_I32, isa.BUFFER_ATOMIC_MAX_I64},
	ir.RMWUMax:     {"umax", isa.BUFFER_ATOMIC_MAX_U32, isa.BUFFER_ATOMIC_MAX_U64},
	ir.RMWAnd:      {"and", isa.BUFFER_ATOMIC_AND_B32, isa.BUFFER_ATOMIC_AND_B64},
	ir.RMWOr:       {"or", isa.BUFFER_ATOMIC_OR_B32, isa.BUFFER_ATOMIC_OR_B64},
	ir.RMWXor:      {"xor", isa.BUFFER_ATOMIC_XOR_B32, isa.BUFFER_ATOMIC_XOR_B64},
	ir.RMWUIncWrap: {"inc", isa.BUFFER_ATOMIC_INC_U32, isa.BUFFER_ATOMIC_INC_U64},
	ir.RMWUDecWrap: {"dec", isa.BUFFER_ATOMIC_DEC_U32, isa.BUFFER_ATOMIC_DEC_U64},
	ir.RMWFAdd:     {"fadd", isa.BUFFER_ATOMIC_ADD_F32, isa.BUFFER_ATOMIC_ADD_F64},
	ir.RMWFMin:     {"fmin", isa.BUFFER_ATOMIC_MIN_F32, isa.BUFFER_ATOMIC_MIN_F64},
	ir.RMWFMax:     {"fmax", isa.BUFFER_ATOMIC_MAX_F32, isa.BUFFER_ATOMIC_MAX_F64},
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

// bufferAtomicOp returns the instruction for an operation on values of type t, or Invalid.
func (c *hardwareCall) bufferAtomicOp(op ir.RMW, t ir.Type) isa.Op {
	switch {
	case op == ir.RMWFAdd && t.Lanes() == 2 && t.Bits() == 16:
		return pick(t.Scalar() == ir.F16, isa.BUFFER_ATOMIC_PK_ADD_F16, isa.BUFFER_ATOMIC_PK_ADD_BF16)
	case t.IsVector():
		return isa.Invalid
	}
	return pick(c.registersFor(t) == 1, bufferAtomics[op].narrow, bufferAtomics[op].wide)
}

func (c *hardwareCall) bufferAtomic(name string) {
	in := *c.Inst(c.v)
	c.require(in.Type.Kind() <= ir.KindPtr && (c.Module.BitsOf(in.Type) == 32 || c.Module.BitsOf(in.Type) == 64))
	a := atomic{lowerer: c.lowerer, in: in, t: in.Type, width: c.Module.BitsOf(in.Type)}
	data := func() []value {
		arg := c.next()
		if c.Type(arg) != a.t {
			c.fail("the operands of %s must have the type of its result", c.name)
		}
		return slices.Clone(c.scalars(arg))
	}
	swap, op := pick(a.width == 32, isa.BUFFER_ATOMIC_CMPSWAP_B32, isa.BUFFER_ATOMIC_CMPSWAP_B64), isa.Invalid
	for rmw := range ir.NumRMWs {
		if bufferAtomics[rmw].name == name && name != "" {
			op = c.bufferAtomicOp(rmw, a.t)
		}
	}
	isInstruction := name == "rmw" && in.Order != ir.NotAtomic // an atomicrmw on a fat pointer
	if isInstruction {
		op = c.bufferAtomicOp(in.RMW(), a.t)
	}
	needsLoop := isInstruction && (op == isa.Invalid || !c.target.Supports(op) || !c.isNativeAtomic(&in, target.Global))
	c.choose(pick(name == "cmpswap" || needsLoop, swap, op))
	a.operands = data()
	operands := []value{a.combine(a.operands)}
	if name == "cmpswap" {
		operands = append(operands, a.combine(data())) // the new value, then the expected one
	}
	c.bufferAddress(1)
	var old value
	if needsLoop {
		// The first guess is zero, which also serves an address out of range.
		old = c.repeat([]value{c.Zero(ir.Int(a.width))}, func(state []value) value {
			guess := state[0]
			state[0] = c.exchange(a.update(guess), guess)
			return c.icmp(ir.NE, state[0], guess)
		})[0]
	} else {
		old = c.exchange(operands...)
	}
	a.split(old, c.define(c.v))
}

// exchange emits the atomic on integers, and returns what the memory held.
func (c *hardwareCall) exchange(operands ...value) value {
	t := c.Type(operands[0])
	var data []value
	for _, x := range operands {
		for i := range c.registersFor(t) {
			data = append(data, c.word(x, i))
		}
	}
	c.src[0] = c.vector(data...)
	in, sources := c.instruction(dwords(len(data)))
	var bits bitString
	var old [1]value
	c.packDwords(&bits, c.Emit(in, sources...))
	c.unpack(&bits, 0, t, old[:])
	return old[0]
}
