package legalize

import (
	"math/bits"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

var imageOps = [...]struct {
	name string
	op   isa.Op
	// scalars and gradients count the address words besides the coordinates:
	// a level or a bias, and so many for each axis.
	scalars, gradients int
}{
	{"load", isa.IMAGE_LOAD, 0, 0}, {"load.mip", isa.IMAGE_LOAD_MIP, 1, 0},
	{"store", isa.IMAGE_STORE, 0, 0}, {"store.mip", isa.IMAGE_STORE_MIP, 1, 0},
	{"getresinfo", isa.IMAGE_GET_RESINFO, 1, 0},
	{"sample", isa.IMAGE_SAMPLE, 0, 0}, {"sample.lz", isa.IMAGE_SAMPLE_LZ, 0, 0},
	{"sample.l", isa.IMAGE_SAMPLE_L, 1, 0}, {"sample.b", isa.IMAGE_SAMPLE_B, 1, 0}, {"sample.d", isa.IMAGE_SAMPLE_D, 0, 2},
	{"gather4", isa.IMAGE_GATHER4, 0, 0}, {"gather4.lz", isa.IMAGE_GATHER4_LZ, 0, 0}, {"gather4.l", isa.IMAGE_GATHER4_L, 1, 0},
	{"gather4.b", isa.IMAGE_GATHER4_B, 1, 0},
	{"atomic.swap", isa.IMAGE_ATOMIC_SWAP, 0, 0}, {"atomic.add", isa.IMAGE_ATOMIC_ADD, 0, 0}, {"atomic.sub", isa.IMAGE_ATOMIC_SUB, 0, 0},
	{"atomic.smin", isa.IMAGE_ATOMIC_SMIN, 0, 0}, {"atomic.umin", isa.IMAGE_ATOMIC_UMIN, 0, 0},
	{"atomic.smax", isa.IMAGE_ATOMIC_SMAX, 0, 0}, {"atomic.umax", isa.IMAGE_ATOMIC_UMAX, 0, 0},
	{"atomic.and", isa.IMAGE_ATOMIC_AND, 0, 0}, {"atomic.or", isa.IMAGE_ATOMIC_OR, 0, 0}, {"atomic.xor", isa.IMAGE_ATOMIC_XOR, 0, 0},
	{"atomic.inc", isa.IMAGE_ATOMIC_INC, 0, 0}, {"atomic.dec", isa.IMAGE_ATOMIC_DEC, 0, 0},
}

var imageShapes = [...]struct {
	name              string
	coordinates, axes int
	layered           bool
}{
	isa.Dim1D: {"1d", 1, 1, false}, isa.Dim2D: {"2d", 2, 2, false}, isa.Dim3D: {"3d", 3, 3, false},
	isa.DimCube: {"cube", 3, 2, true}, isa.Dim1DArray: {"1darray", 2, 1, true}, isa.Dim2DArray: {"2darray", 3, 2, true},
	isa.Dim2DMSAA: {"2dmsaa", 3, 2, false}, isa.Dim2DMSAAArray: {"2darraymsaa", 4, 2, true},
}

// imageOp chooses the instruction and shape, and returns the address's length.
func (c *hardwareCall) imageOp(name string) (addressWords int) {
	for _, row := range imageOps {
		rest, ok := strings.CutPrefix(name, row.name+".")
		if !ok {
			continue
		}
		shapeName, _, _ := strings.Cut(rest, ".")
		for dim, shape := range imageShapes {
			if shape.name != shapeName {
				continue
			}
			c.choose(row.op)
			if !c.target.Has(feature.ImageDim) {
				c.mods.Image.DA = shape.layered
			} else {
				c.mods.Image.Dim = isa.Dim(dim)
			}
			return row.scalars + row.gradients*shape.axes + pick(row.op == isa.IMAGE_GET_RESINFO, 0, shape.coordinates)
		}
	}
	c.require(false)
	return 0
}

// trapForImage stands in on a processor without images. No runtime can pass it
// one, and the module's other kernels are still of use.
func (c *hardwareCall) trapForImage() {
	c.Intrinsic(ir.Trap, ir.Void)
	if t := c.Type(c.v); t != ir.Void {
		out := c.define(c.v)
		c.eachScalar(t, func(t ir.Type) { out[0], out = c.blank(container(t), ir.OpZero), out[1:] })
	}
}

func (c *hardwareCall) image(name string) {
	if !c.target.Supports(isa.IMAGE_LOAD) {
		c.trapForImage()
		return
	}
	addressWords := c.imageOp(name)
	texel, data, slot := c.Type(c.v), ir.None, 0
	if c.op.Is(isa.Store | isa.Atomic) {
		data, slot = c.next(), 1
		texel = c.Type(data)
	}
	element := c.Module.ScalarBits(texel)
	c.require(texel.Kind() == ir.KindInt || texel.Kind() == ir.KindFloat)
	c.require(element == 32 || element == 16 && !c.op.Is(isa.Atomic) && c.op != isa.IMAGE_GET_RESINFO || element == 64 && c.op.Is(isa.Atomic))
	image := &c.mods.Image
	if image.DMask, image.D16 = uint8(ir.Mask(element/32)), element == 16; !c.op.Is(isa.Atomic) {
		image.DMask = uint8(c.constant() & 15)
	}
	// Each channel of the mask is one element, in order. Those without one, as in a store to a depth image, go.
	for !c.op.Is(isa.Atomic) && bits.OnesCount8(image.DMask) > texel.Lanes() {
		image.DMask &^= 1 << (bits.Len8(image.DMask) - 1)
	}
	// Elements without a channel are not stored, and are loaded as anything.
	channels := bits.OnesCount8(image.DMask)
	c.require(channels > 0 && (!c.op.Is(isa.Gather) || channels == 1 && (!image.D16 || !c.target.Has(feature.Gather16Fault))))
	regs := pick(c.op.Is(isa.Atomic), channels, (pick(c.op.Is(isa.Gather), 4, channels)*element+31)/32)
	var texelBits bitString
	if data != ir.None {
		c.pack(&texelBits, texel, c.scalars(data)...)
		c.src[0] = c.sliceDwords(&texelBits, 0, regs)
	}
	c.src[slot] = c.imageAddress(addressWords)
	c.source(slot + 1)
	// An access without a sampler takes its coordinates as they are.
	if image.Unorm = c.target.Has(feature.ImageUnorm); int(c.op.Info().NumSrc) > slot+2 {
		c.source(slot + 2)
		image.Unorm = c.constant() != 0
	}
	c.require(c.constant() == 0) // no report of failed fetches
	c.cachePolicy()
	if c.op.Is(isa.Store) {
		c.finish(0)
		return
	}
	c.require(c.Type(c.v) == texel)
	in, operands := c.instruction(dwords(regs))
	c.packDwords(texelBits.reset(), c.Emit(in, operands...))
	c.unpack(&texelBits, 0, texel, c.define(c.v))
}

// imageAddress widens 16-bit coordinates, which are unsigned or half.
func (c *hardwareCall) imageAddress(n int) value {
	words := make([]value, n)
	for i := range words {
		arg := c.next()
		switch t := c.Type(arg); t {
		case ir.I16:
			words[i] = c.and(c.one(arg), c.i32(1<<16-1))
		case ir.F16:
			words[i] = c.toInt(c.cast(ir.OpFPExt, c.one(arg), ir.F32))
		default:
			c.require(t == ir.I32 || t == ir.F32)
			words[i] = c.toInt(c.one(arg))
		}
	}
	return c.vector(words...)
}
