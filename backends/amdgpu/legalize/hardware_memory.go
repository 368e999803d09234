package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// loadsIntoLDS is indexed by the bytes that each lane loads.
var loadsIntoLDS = [...]struct{ global, buffer isa.Op }{
	1:  {isa.GLOBAL_LOAD_LDS_U8, isa.BUFFER_LOAD_LDS_U8},
	2:  {isa.GLOBAL_LOAD_LDS_U16, isa.BUFFER_LOAD_LDS_U16},
	4:  {isa.GLOBAL_LOAD_LDS_B32, isa.BUFFER_LOAD_LDS_B32},
	12: {isa.GLOBAL_LOAD_LDS_B96, isa.BUFFER_LOAD_LDS_B96},
	16: {isa.GLOBAL_LOAD_LDS_B128, isa.BUFFER_LOAD_LDS_B128},
}

func (l *lowerer) hardwareCallOf(v value) *hardwareCall {
	return &hardwareCall{lowerer: l, v: v, name: l.nameOf(v), args: slices.Clone(l.Args(v))}
}

// ldsDestination takes the pointer into LDS and the size.
func (c *hardwareCall) ldsDestination(fromBuffer bool) {
	to, size := c.next(), c.constant()
	c.require(c.Type(to) == ir.Ptr(target.Local))
	if int(size) >= len(loadsIntoLDS) || loadsIntoLDS[size].global == isa.Invalid {
		c.fail("%s loads 1, 2, 4, 12 or 16 bytes, not %d", c.name, size)
	}
	c.choose(pick(fromBuffer, loadsIntoLDS[size].buffer, loadsIntoLDS[size].global))
	c.m0 = c.toInt(c.one(to))
}

// sharedOffset takes the constant that is added to both addresses. If the
// instruction cannot hold it, it goes to M0, and is returned for the other address.
func (c *hardwareCall) sharedOffset() (rest int32) {
	offset := int32(c.constant())
	if _, most := c.target.OffsetRange(c.op); offset >= 0 && offset <= most {
		c.mods.Offset = offset
		return 0
	}
	c.m0 = c.add(c.m0, c.i32(int(offset)))
	return offset
}

func (l *lowerer) loadIntoLDS(v value) {
	c := l.hardwareCallOf(v)
	from := c.next()
	// The builtin takes a generic pointer, which must be to global memory.
	if space := l.Type(from).Space(); space != target.Global && space != target.Generic {
		l.fail("%s can only load from global memory or a buffer", c.name)
	}
	c.ldsDestination(false)
	c.src[0] = l.one(from)
	if rest := c.sharedOffset(); rest != 0 {
		c.src[0] = l.PtrAdd(c.src[0], l.number(ir.I64, int64(rest)), 0)
	}
	c.cachePolicy()
	c.finish(0)
}

func (c *hardwareCall) bufferLoadIntoLDS() {
	resource := c.sized(4)
	c.ldsDestination(true)
	c.src[1] = resource
	var address []value
	if c.mods.IdxEn {
		address = append(address, c.toInt(c.sized(1)))
	}
	offset := c.toInt(c.sized(1))
	c.src[2] = c.toInt(c.sized(1))
	if rest := c.sharedOffset(); rest != 0 {
		offset = c.add(offset, c.i32(int(rest)))
	}
	if c.mods.OffEn = !c.is(offset, 0); c.mods.OffEn {
		address = append(address, offset)
	}
	if len(address) > 0 {
		c.src[0] = c.vector(address...)
	}
	c.cachePolicy()
	c.finish(0)
}

// prefetchData drops a prefetch of memory that the scalar cache does not hold.
func (l *lowerer) prefetchData(v value) {
	if space := l.Type(l.Arg(v, 0)).Space(); space == target.Local || space == target.Private {
		return
	}
	c := l.hardwareCallOf(v)
	c.choose(isa.S_PREFETCH_DATA)
	c.source(0)
	c.prefetch()
}

// prefetch takes the length.
func (c *hardwareCall) prefetch() {
	const lengths = 32 // the hardware drops the higher bits
	length := c.toInt(c.sized(1))
	if n, ok := c.Uint(length); ok {
		c.src[1], c.src[2] = c.i32(0), c.i32(int(n%lengths))
	} else {
		c.src[1], c.src[2] = length, c.i32(0)
	}
	c.finish(0)
}

// scalarBuffer serves llvm.amdgcn.s.buffer.*. A load starts out as a vector one
// marked Invariant, which selection moves to the scalar unit if its operands are there.
func (c *hardwareCall) scalarBuffer(name string) {
	if name == "buffer.prefetch.data" {
		c.choose(isa.S_BUFFER_PREFETCH_DATA)
		c.source(0)
		offset := int32(c.constant())
		if least, most := c.target.OffsetRange(c.op); offset >= least && offset <= most { // it would fetch nothing otherwise
			c.mods.Offset = offset
			c.prefetch()
		}
		return
	}
	c.require(strings.HasPrefix(name, "buffer.load") && len(c.args) == 3)
	c.flags, c.hasOneOffset = ir.Invariant, true
	c.bufferLoad(&plainAccesses)
}
