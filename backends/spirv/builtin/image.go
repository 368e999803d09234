package builtin

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// OpenCL C numbers channel orders and types from these, and SPIR-V from zero.
const firstChannelOrder, firstChannelType = 0x10b0, 0x10d0

const samplerInitializer = "__translate_sampler_initializer"

var imageRows = []row{
	{samplerInitializer, "i", (*call).sampler, 0, 0},
	{"read_imagef", "I.|xxx", (*call).readImage, 0, 0},
	{"read_imageh", "I.|xxx", (*call).readImage, 0, 0},
	{"read_imagei", "I.|xxx", (*call).readImage, 0, spec.ImageOperandsSignExtend},
	{"read_imageui", "I.|xxx", (*call).readImage, 0, spec.ImageOperandsZeroExtend},
	{"write_imagef", "Inx|x", (*call).writeImage, 0, 0},
	{"write_imageh", "Inx|x", (*call).writeImage, 0, 0},
	{"write_imagei", "Inx|x", (*call).writeImage, 0, spec.ImageOperandsSignExtend},
	{"write_imageui", "Inx|x", (*call).writeImage, 0, spec.ImageOperandsZeroExtend},
	{"get_image_width", "I", (*call).extent, 0, 0},
	{"get_image_height", "I", (*call).extent, 0, 1},
	{"get_image_depth", "I", (*call).extent, 0, 2},
	{"get_image_array_size", "I", (*call).layers, 0, 0},
	{"get_image_dim", "I", (*call).extents, 0, 0},
	{"get_image_channel_order", "I", (*call).imageProperty, spec.OpImageQueryOrder, firstChannelOrder},
	{"get_image_channel_data_type", "I", (*call).imageProperty, spec.OpImageQueryFormat, firstChannelType},
	{"get_image_num_mip_levels", "I", (*call).direct, spec.OpImageQueryLevels, 0},
	{"get_image_num_samples", "I", (*call).direct, spec.OpImageQuerySamples, 0},
}

func (c *call) sampler() ir.Value { return c.samplerOf(c.constant(0)) }

// integerSampler converts a sampler as SPIR 1.2 has it: a constant, or a load of one.
func (c *call) integerSampler(i int) ir.Value {
	if x := c.args[i]; c.Op(x) == ir.OpLoad {
		if g := c.GlobalOf(c.Arg(x, 0)); g != nil && g.Constant && g.ValueType == ir.I32 && g.Init != ir.None {
			c.args[i] = c.Import(&c.Module.Inits, g.Init)
		}
	}
	return c.samplerOf(c.constant(i))
}

// samplerOf decodes the CLK_ bits of a sampler's initialiser.
func (c *call) samplerOf(bits uint64) ir.Value {
	normalised, addressing, linear := bits&1, bits>>1&7, bits>>5&1
	c.require(addressing <= spec.SamplerAddressingModeRepeatMirrored)
	return c.Do(spec.OpConstantSampler, c.opaque("spirv.Sampler"), c.Literal(addressing), c.Literal(normalised), c.Literal(linear))
}

// image describes the first argument.
func (c *call) image() (axes int, arrayed, multisampled, buffer bool) {
	ints := c.Module.Types.Of(c.Type(c.args[0])).Ints
	axes = 1
	if dim := ints[0]; dim == spec.Dim2D || dim == spec.Dim3D {
		axes = int(dim) + 1
	}
	return axes, ints[2] != 0, ints[3] != 0, ints[0] == spec.DimBuffer
}

// imageOperands returns a mask and its arguments, or nothing. The mask tells the
// texels' sign in the versions that can.
func (c *call) imageOperands(mask uint64, args ...ir.Value) []ir.Value {
	if c.version >= 4 {
		mask |= c.n
	}
	if mask == 0 {
		return nil
	}
	return append([]ir.Value{c.Literal(mask)}, args...)
}

func (c *call) readImage() ir.Value {
	c.require(c.fits('x', c.result))
	image := c.args[0]
	if c.Type(c.args[1]) == ir.I32 && len(c.params) > 1 && c.params[1].class == "ocl_sampler" {
		c.args[1] = c.integerSampler(1)
	}
	if !c.isOpaque(c.Type(c.args[1]), "spirv.Sampler") {
		c.expect("In|i")
		operands := c.imageOperands(pick[uint64](len(c.args) == 3, spec.ImageOperandsSample, 0), c.args[2:]...)
		return c.Do(spec.OpImageRead, c.result, append(c.args[:2:2], operands...)...)
	}
	c.expect("I.x|ff")
	var operands []ir.Value
	if len(c.args) == 3 {
		operands = c.imageOperands(spec.ImageOperandsLod, c.Const(ir.F32, 0))
	} else {
		c.trimGradients()
		operands = c.imageOperands(pick[uint64](len(c.args) == 4, spec.ImageOperandsLod, spec.ImageOperandsGrad), c.args[3:]...)
	}
	of := c.Module.Types.Of(c.Type(image))
	t := c.Module.Types.Intern(&ir.Composite{Kind: ir.KindTarget, Name: "spirv.SampledImage", Fields: of.Fields, Ints: of.Ints})
	sampled := c.Do(spec.OpSampledImage, t, image, c.args[1])
	texel := c.Do(spec.OpImageSampleExplicitLod, ir.Vector(c.result.Scalar(), 4), append([]ir.Value{sampled, c.args[2]}, operands...)...)
	if !c.result.IsVector() { // a depth
		return c.lane(texel, c.Word(0))
	}
	return texel
}

// trimGradients drops the fourth element that OpenCL C gives the gradients of a 3D image.
func (c *call) trimGradients() {
	for i := 3; i < len(c.args); i++ {
		if x := c.args[i]; c.Type(x).Lanes() == 4 {
			c.args[i] = c.Emit(ir.Inst{Op: ir.OpBuildVector, Type: ir.Vector(c.Type(x).Scalar(), 3)}, c.component(x, 0), c.component(x, 1), c.component(x, 2))
		}
	}
}

// sinkSampledImages repeats each OpSampledImage just before its uses, which SPIR-V
// wants to be in its block, and to be instructions on images.
func (c *call) sinkSampledImages() {
	combines := func(v ir.Value) bool {
		in := c.Inst(v)
		return in.Op == ir.OpMachine && in.Type != ir.Void && machine.Opcode(in) == spec.OpSampledImage
	}
	for b := range c.Blocks {
		for _, v := range c.Reopen(ir.Block(b)) {
			if combines(v) {
				continue
			}
			for i, arg := range c.Args(v) {
				if !combines(arg) {
					continue
				}
				if c.Blame = v; c.Op(v) != ir.OpMachine {
					c.Refuse("in SPIR-V the result of __spirv_SampledImage can only be sampled: it cannot be stored, passed or chosen")
				}
				sampled := c.Do(spec.OpSampledImage, c.Type(arg), c.Args(arg)...)
				c.SetArg(v, i, sampled)
			}
			c.Keep(v)
		}
	}
}

func (c *call) writeImage() ir.Value {
	operands := c.imageOperands(0)
	if level, isConstant := c.Uint(c.args[2]); len(c.args) == 4 && (!isConstant || level != 0) {
		operands = c.imageOperands(spec.ImageOperandsLod, c.args[2])
	}
	return c.Do(spec.OpImageWrite, ir.Void, append([]ir.Value{c.args[0], c.args[1], c.args[len(c.args)-1]}, operands...)...)
}

// sizes returns the length of each axis, then the number of layers.
func (c *call) sizes() ir.Value {
	n, arrayed, multisampled, buffer := c.image()
	if arrayed {
		n++
	}
	t := pick(n == 1, ir.I32, ir.Vector(ir.I32, n))
	if multisampled || buffer {
		return c.Do(spec.OpImageQuerySize, t, c.args[0])
	}
	return c.Do(spec.OpImageQuerySizeLod, t, c.args[0], c.Word(0))
}

func (c *call) component(sizes ir.Value, i int) ir.Value {
	c.require(i < c.Type(sizes).Lanes())
	if !c.Type(sizes).IsVector() {
		return sizes
	}
	return c.lane(sizes, c.Word(uint64(i)))
}

func (c *call) extent() ir.Value { return c.resize(c.component(c.sizes(), int(c.n)), c.result) }

func (c *call) layers() ir.Value {
	axes, _, _, _ := c.image()
	return c.resize(c.component(c.sizes(), axes), c.result)
}

func (c *call) extents() ir.Value {
	axes, _, _, _ := c.image()
	c.require(axes > 1)
	sizes := c.sizes()
	parts := []ir.Value{c.component(sizes, 0), c.component(sizes, 1)}
	if axes == 3 {
		parts = append(parts, c.component(sizes, 2), c.Word(0))
	}
	return c.Emit(ir.Inst{Op: ir.OpBuildVector, Type: ir.Vector(ir.I32, len(parts))}, parts...)
}

func (c *call) imageProperty() ir.Value {
	return c.Binary(ir.OpAdd, c.Do(c.op, ir.I32, c.args[0]), c.Word(c.n))
}
