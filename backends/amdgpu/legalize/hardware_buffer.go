package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// bufferAccesses are the instructions of one family, by size in bytes.
type bufferAccesses struct {
	loads, stores [17]isa.Op
	elementBits   int // of each channel of a format; zero for plain bytes
}

var (
	plainAccesses = bufferAccesses{
		loads: [...]isa.Op{
			1: isa.BUFFER_LOAD_U8, 2: isa.BUFFER_LOAD_U16, 4: isa.BUFFER_LOAD_B32,
			8: isa.BUFFER_LOAD_B64, 12: isa.BUFFER_LOAD_B96, 16: isa.BUFFER_LOAD_B128,
		},
		stores: [...]isa.Op{
			1: isa.BUFFER_STORE_B8, 2: isa.BUFFER_STORE_B16, 4: isa.BUFFER_STORE_B32,
			8: isa.BUFFER_STORE_B64, 12: isa.BUFFER_STORE_B96, 16: isa.BUFFER_STORE_B128,
		},
	}
	// These are indexed by whether the channels have 16 bits.
	formatAccesses = [2]bufferAccesses{channels(isa.BUFFER_LOAD_FORMAT_X, 32), channels(isa.BUFFER_LOAD_D16_FORMAT_X, 16)}
	typedAccesses  = [2]bufferAccesses{channels(isa.TBUFFER_LOAD_FORMAT_X, 32), channels(isa.TBUFFER_LOAD_D16_FORMAT_X, 16)}
)

// channels returns a family whose rows are consecutive: the loads of one to four channels, then the stores.
func channels(first isa.Op, bits int) bufferAccesses {
	family := bufferAccesses{elementBits: bits}
	for i := range isa.Op(4) {
		size := int(i+1) * bits / 8
		family.loads[size], family.stores[size] = first+i, first+4+i
	}
	return family
}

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
	ir.RMWUSubCond: {"cond.sub.u32", isa.BUFFER_ATOMIC_COND_SUB_U32, isa.Invalid},
	ir.RMWUSubSat:  {"sub.clamp.u32", isa.BUFFER_ATOMIC_CSUB_U32, isa.Invalid},
	ir.RMWFAdd:     {"fadd", isa.BUFFER_ATOMIC_ADD_F32, isa.BUFFER_ATOMIC_ADD_F64},
	ir.RMWFMin:     {"fmin", isa.BUFFER_ATOMIC_MIN_F32, isa.BUFFER_ATOMIC_MIN_F64},
	ir.RMWFMax:     {"fmax", isa.BUFFER_ATOMIC_MAX_F32, isa.BUFFER_ATOMIC_MAX_F64},
}

// buffer takes a name such as "buffer.load.format.f32" or "tbuffer.store.i32".
func (c *hardwareCall) buffer(name string) {
	name, isAtomicLoad := strings.CutPrefix(name, "atomic.")
	kind, name, _ := strings.Cut(name, ".")
	verb, rest, _ := strings.Cut(name, ".")
	modifier, _, _ := strings.Cut(rest, ".")
	c.require(kind == "buffer" || kind == "tbuffer")
	if isAtomicLoad { // it has no ordering, but must happen each time
		c.hasEffect = true
	}
	data := c.Type(c.v)
	if verb == "store" && len(c.args) > 0 {
		data = c.Type(c.args[0])
	}
	family, narrow := &plainAccesses, pick(data.Kind() <= ir.KindPtr && c.Module.ScalarBits(data) == 16, 1, 0)
	switch {
	case kind == "tbuffer":
		family = &typedAccesses[narrow]
	case modifier == "format":
		family = &formatAccesses[narrow]
	}
	switch {
	case verb == "atomic":
		c.bufferAtomic(rest)
	case verb == "load" && (modifier == "lds" || strings.HasPrefix(rest, "async.lds")):
		c.bufferLoadIntoLDS()
	case verb == "load":
		c.bufferLoad(family)
	default:
		c.require(verb == "store")
		c.bufferStore(family)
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
	if c.hasOneOffset {
		c.src[slot+2] = c.i32(0)
	} else {
		c.src[slot+2] = c.toInt(c.sized(1))
	}
	if c.op.Is(isa.Typed) {
		const formats = 128
		format := c.constant()
		c.require(format < formats)
		c.mods.Format = uint8(format)
	}
	c.cachePolicy()
}

// fitsOffset leaves room for the later parts of a long access.
func (c *hardwareCall) fitsOffset(offset uint64) bool {
	_, most := c.target.Gen.OffsetRange(c.op)
	return offset <= uint64(most)-4*maxDwords
}

// eachPart calls visit for the accesses that move a value of type t.
func (c *hardwareCall) eachPart(t ir.Type, ops *[17]isa.Op, elementBits int, visit func(at, size int)) {
	total, start := int(c.Module.StoreSize(t)), c.mods.Offset
	c.require(t.Kind() <= ir.KindPtr && total <= 4*maxDwords && c.Module.BitsOf(t) == 8*total)
	c.require(elementBits == 0 || c.Module.ScalarBits(t) == elementBits && t.Lanes() <= 4)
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

func (c *hardwareCall) bufferLoad(family *bufferAccesses) {
	t := c.Type(c.v)
	c.choose(family.loads[4])
	c.bufferAddress(0)
	var loaded bitString
	c.eachPart(t, &family.loads, family.elementBits, func(_, size int) {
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

func (c *hardwareCall) bufferStore(family *bufferAccesses) {
	data := c.next()
	t := c.Type(data)
	c.require(t.Kind() <= ir.KindPtr && c.Type(c.v) == ir.Void)
	c.choose(family.stores[4])
	c.bufferAddress(1)
	var stored bitString
	c.pack(&stored, t, c.scalars(data)...)
	c.eachPart(t, &family.stores, family.elementBits, func(at, size int) {
		switch {
		case size < 4:
			c.src[0] = c.slice(&stored, 8*at, 8*size)
		case size%4 != 0: // three channels of 16 bits
			c.src[0] = c.vector(c.slice(&stored, 0, 32), c.slice(&stored, 32, 16))
		default:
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

func (c *hardwareCall) bufferAtomic(suffixed string) {
	name, _, _ := strings.Cut(suffixed, ".")
	in := *c.Inst(c.v)
	c.require(in.Type.Kind() <= ir.KindPtr)
	a := atomic{lowerer: c.lowerer, in: in, t: in.Type, isUsed: c.uses[c.v] > 0, width: c.Module.BitsOf(in.Type)}
	isNarrow := a.width < 32 && in.Order != ir.NotAtomic // see package buffers
	c.require(a.width == 32 || a.width == 64 || isNarrow)
	data := func() []value {
		arg := c.next()
		if c.Type(arg) != a.t {
			c.fail("the operands of %s must have the type of its result", c.name)
		}
		return slices.Clone(c.scalars(arg))
	}
	swap, op := pick(a.width <= 32, isa.BUFFER_ATOMIC_CMPSWAP_B32, isa.BUFFER_ATOMIC_CMPSWAP_B64), isa.Invalid
	for rmw := range ir.NumRMWs {
		if known := bufferAtomics[rmw].name; known != "" && strings.HasPrefix(suffixed+".", known+".") { // "sub.clamp" comes after "sub"
			op = c.bufferAtomicOp(rmw, a.t)
		}
	}
	isInstruction := name == "rmw" && in.Order != ir.NotAtomic // an atomicrmw on a fat pointer
	if isInstruction {
		op = c.bufferAtomicOp(in.RMW(), a.t)
	}
	needsLoop := isNarrow || c.target.Supports(op) && !a.canBe(op) || isInstruction && (!c.target.Supports(op) || !a.isNative(&in, target.Global))
	c.choose(pick(name == "cmpswap" || needsLoop, swap, op))
	a.operands = data()
	operands := []value{a.combine(a.operands)}
	if name == "cmpswap" {
		operands = append(operands, a.combine(data())) // the new value, then the expected one
	}
	t := ir.Int(max(a.width, 32))
	shift := c.Zero(t)
	if isNarrow {
		if shift = c.sized(1); name == "cmpswap" {
			a.in.Op, a.operands = ir.OpCmpXchg, []value{c.zeroExtend(c.defined(operands[1]), a.width), operands[0]}
		}
	}
	c.bufferAddress(1)
	var old value
	if needsLoop {
		// The first guess is zero, which also serves an address out of range.
		old = a.swapLoop(c.Zero(t), shift, func(updated, guess value) value { return c.exchange(updated, guess) })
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
