package emulator

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/texel"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An Image is the shape and format of an image with one mip level. Its texels
// lie without gaps, row after row and layer after layer.
type Image struct {
	// Trailing zeros leave dimensions out.
	Width, Height, Depth int
	// Array makes the last dimension count the layers of an array.
	Array    bool
	Channels int // 1 (R), 2 (RG) or 4 (RGBA)
	Type     ChannelType
}

// A ChannelType is the way in which an image stores a channel.
type ChannelType uint8

// The channel types, numbered as in HSA. A normalised one is an integer that
// kernels see as a float from 0 or -1 to 1.
const (
	Snorm8 ChannelType = iota
	Snorm16
	Unorm8
	Unorm16
	Int8 ChannelType = iota + 4
	Int16
	Int32
	Uint8
	Uint16
	Uint32
	Float16
	Float32
)

var channelFormats = [...]texel.Format{
	Snorm8: {Bits: 8, Kind: texel.Snorm}, Snorm16: {Bits: 16, Kind: texel.Snorm}, Unorm8: {Bits: 8, Kind: texel.Unorm}, Unorm16: {Bits: 16, Kind: texel.Unorm},
	Int8: {Bits: 8, Kind: texel.Sint}, Int16: {Bits: 16, Kind: texel.Sint}, Int32: {Bits: 32, Kind: texel.Sint},
	Uint8: {Bits: 8, Kind: texel.Uint}, Uint16: {Bits: 16, Kind: texel.Uint}, Uint32: {Bits: 32, Kind: texel.Uint},
	Float16: {Bits: 16, Kind: texel.Floating}, Float32: {Bits: 32, Kind: texel.Floating},
}

// A Sampler says how a kernel reads between and beyond an image's texels.
type Sampler struct {
	Addressing Addressing
	Normalized bool // coordinates run from 0 to 1
	Linear     bool // blend the nearest texels instead of picking one
}

// Addressing says what lies outside an image.
type Addressing uint8

// The kinds of addressing.
const (
	ClampToEdge Addressing = iota
	ClampToBorder
	Repeat
	MirroredRepeat
)

// NewImage makes texels visible to kernels, which change them in place. The
// result holds the descriptor, as ROCm's device libraries read it, and is what
// an image argument points at.
func (m *Module) NewImage(image Image, texels []byte) (*Buffer, error) {
	layout := &texel.Layouts[m.object.Target.Gen]
	if (layout.Width == texel.BitRange{}) {
		return nil, fmt.Errorf("%s has no images", m.object.Target.Name)
	}
	dim, size, err := image.shape()
	if err != nil {
		return nil, err
	}
	order := slices.Index([]int{1: 1, 3: 2, 8: 4}, image.Channels) // HSA's numbers for R, RG and RGBA
	if order <= 0 || int(image.Type) >= len(channelFormats) || channelFormats[image.Type].Bits == 0 {
		return nil, fmt.Errorf("no image format has %d channels of type %d", image.Channels, image.Type)
	}
	format := channelFormats[image.Type]
	format.Channels = image.Channels
	if want := int64(size[0]) * int64(size[1]) * int64(size[2]) * int64(format.Bytes()); int64(len(texels)) != want {
		return nil, fmt.Errorf("the image takes %d bytes, not %d", want, len(texels))
	}
	// ROCm follows the hardware's eight words with the channel type, order and width.
	words := []uint32{8: uint32(image.Type), 9: uint32(order), 10: uint32(size[0]), 11: 0}
	texel.ImageBase.Set(words, m.NewBuffer(texels).Address()/memory.BufferAlign)
	layout.Format.Set(words, layout.ImageFormatCode(format))
	layout.Width.Set(words, uint64(size[0]-1))
	texel.ImageHeight.Set(words, uint64(size[1]-1))
	texel.ImageDepth.Set(words, uint64(size[2]-1))
	texel.ImageType.Set(words, texel.FirstImageType+uint64(dim))
	texel.ChannelSelect.Set(words, texel.IdentitySelect(image.Channels))
	return m.newDescriptor(words), nil
}

// shape returns the image's size as hardware has it, with layers always last.
func (im *Image) shape() (dim isa.Dim, size [3]int, err error) {
	size = [3]int{im.Width, max(im.Height, 1), max(im.Depth, 1)}
	switch {
	case im.Depth != 0:
		dim = choose(im.Array, isa.Dim2DArray, isa.Dim3D)
	case im.Array:
		dim, size = isa.Dim1DArray, [3]int{im.Width, 1, im.Height}
	case im.Height != 0:
		dim = isa.Dim2D
	}
	const maxSide, maxDepth = 1 << 14, 1 << 13
	if min(size[0], size[2], im.Height, im.Depth) < 0 || size[0] == 0 || size[2] == 0 || im.Depth != 0 && im.Height == 0 ||
		max(size[0], size[1]) > maxSide || size[2] > maxDepth {
		err = fmt.Errorf("an image of %d × %d × %d is empty or over the limit of %d × %[4]d × %d", im.Width, im.Height, im.Depth, maxSide, maxDepth)
	}
	return dim, size, err
}

// NewSampler returns the descriptor that a sampler argument points at.
func (m *Module) NewSampler(s Sampler) *Buffer {
	words := make([]uint32, 4)
	clamp := [...]uint64{ClampToEdge: texel.ClampLastTexel, ClampToBorder: texel.ClampBorder, Repeat: texel.ClampWrap, MirroredRepeat: texel.ClampMirror}[s.Addressing&3]
	texel.SamplerClamps.Set(words, clamp*0o111)
	texel.SamplerUnnormalized.Set(words, choose[uint64](!s.Normalized, 1, 0))
	texel.SamplerMagFilter.Set(words, choose[uint64](s.Linear, 1, 0))
	texel.SamplerMinFilter.Set(words, choose[uint64](s.Linear, 1, 0))
	return m.newDescriptor(words)
}

func (m *Module) newDescriptor(words []uint32) *Buffer {
	var data []byte
	for _, word := range words {
		data = le.AppendUint32(data, word)
	}
	return m.newBuffer(data, true)
}
