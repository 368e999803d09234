package emulator

import (
	"fmt"
	"slices"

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

var channelFormats = [...]texelFormat{
	Snorm8: {bits: 8, kind: snorm}, Snorm16: {bits: 16, kind: snorm}, Unorm8: {bits: 8, kind: unorm}, Unorm16: {bits: 16, kind: unorm},
	Int8: {bits: 8, kind: sint}, Int16: {bits: 16, kind: sint}, Int32: {bits: 32, kind: sint},
	Uint8: {bits: 8, kind: uinteger}, Uint16: {bits: 16, kind: uinteger}, Uint32: {bits: 32, kind: uinteger},
	Float16: {bits: 16, kind: floating}, Float32: {bits: 32, kind: floating},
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

// A bitRange is a field of a descriptor.
type bitRange struct{ at, width uint }

func (f bitRange) get(words []uint32) (v uint64) {
	for i := range f.width {
		v |= uint64(words[(f.at+i)/32]>>((f.at+i)%32)&1) << i
	}
	return v
}

func (f bitRange) set(words []uint32, v uint64) {
	for i := range f.width {
		words[(f.at+i)/32] |= uint32(v>>i&1) << ((f.at + i) % 32)
	}
}

// The fields of an image resource (T#) that are the same on all generations,
// and those of a sampler (S#).
var (
	imageBase     = bitRange{0, 40} // in units of 256 bytes
	imageHeight   = bitRange{78, 14}
	channelSelect = bitRange{96, 12} // of a buffer resource too
	imageType     = bitRange{124, 4} // an isa.Dim, plus firstImageType
	imageDepth    = bitRange{128, 13}

	samplerClamps       = bitRange{0, 9}
	samplerUnnormalized = bitRange{15, 1}
	samplerBlend        = bitRange{29, 2}
	samplerMagFilter    = bitRange{84, 2}
	samplerMinFilter    = bitRange{86, 2}
	samplerZFilter      = bitRange{88, 2}
	samplerBorder       = bitRange{126, 2}
)

const firstImageType = 8

// A textureLayout is what differs between generations in formatted accesses.
type textureLayout struct {
	format, width bitRange // of an image resource
	// bufferFormat is that of a buffer resource. On CDNA both hold a data format
	// and a number format, but in opposite orders.
	bufferFormat bitRange
	// wideFormats is the number of 8_8_8_8_UNORM, or 0 on CDNA.
	wideFormats uint64
}

var textureLayouts = [isa.NumGens]textureLayout{
	isa.GFX90A: {bitRange{52, 10}, bitRange{64, 14}, bitRange{108, 7}, 0},
	isa.GFX942: {bufferFormat: bitRange{108, 7}},
	isa.GFX950: {bufferFormat: bitRange{108, 7}},
	isa.GFX103: {bitRange{52, 9}, bitRange{62, 14}, bitRange{108, 7}, 56},
	isa.GFX11:  {bitRange{52, 8}, bitRange{62, 14}, bitRange{108, 6}, 42},
	isa.GFX115: {bitRange{52, 8}, bitRange{62, 14}, bitRange{108, 6}, 42},
	isa.GFX12:  {bitRange{49, 8}, bitRange{62, 14}, bitRange{108, 6}, 42},
}

// NewImage makes texels visible to kernels, which change them in place. The
// result holds the descriptor, as ROCm's device libraries read it, and is what
// an image argument points at.
func (m *Module) NewImage(image Image, texels []byte) (*Buffer, error) {
	layout := &textureLayouts[m.object.Target.Gen]
	if layout.width.width == 0 {
		return nil, fmt.Errorf("%s has no images", m.object.Target.Name)
	}
	dim, size, err := image.shape()
	if err != nil {
		return nil, err
	}
	order := slices.Index([]int{1: 1, 3: 2, 8: 4}, image.Channels) // HSA's numbers for R, RG and RGBA
	if order <= 0 || int(image.Type) >= len(channelFormats) || channelFormats[image.Type].bits == 0 {
		return nil, fmt.Errorf("no image format has %d channels of type %d", image.Channels, image.Type)
	}
	format := channelFormats[image.Type]
	format.channels = image.Channels
	if want := int64(size[0]) * int64(size[1]) * int64(size[2]) * int64(format.bytes()); int64(len(texels)) != want {
		return nil, fmt.Errorf("the image takes %d bytes, not %d", want, len(texels))
	}
	// ROCm follows the hardware's eight words with the channel type, order and width.
	words := []uint32{8: uint32(image.Type), 9: uint32(order), 10: uint32(size[0]), 11: 0}
	imageBase.set(words, m.NewBuffer(texels).addr/bufferAlign)
	layout.format.set(words, layout.imageFormatCode(format))
	layout.width.set(words, uint64(size[0]-1))
	imageHeight.set(words, uint64(size[1]-1))
	imageDepth.set(words, uint64(size[2]-1))
	imageType.set(words, firstImageType+uint64(dim))
	channelSelect.set(words, identitySelect(image.Channels))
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
	clamp := [...]uint64{ClampToEdge: clampLastTexel, ClampToBorder: clampBorder, Repeat: clampWrap, MirroredRepeat: clampMirror}[s.Addressing&3]
	samplerClamps.set(words, clamp*0o111)
	samplerUnnormalized.set(words, uint64(bit(!s.Normalized)))
	samplerMagFilter.set(words, uint64(bit(s.Linear)))
	samplerMinFilter.set(words, uint64(bit(s.Linear)))
	return m.newDescriptor(words)
}

func (m *Module) newDescriptor(words []uint32) *Buffer {
	var data []byte
	for _, word := range words {
		data = le.AppendUint32(data, word)
	}
	b := m.NewBuffer(data)
	b.readOnly = true
	return b
}
