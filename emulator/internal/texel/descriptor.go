package texel

import "github.com/wavec-dev/wavec/internal/isa"

// A BitRange is a field of a descriptor.
type BitRange struct{ at, width uint }

// Get returns the field, which lies within two words.
func (f BitRange) Get(words []uint32) uint64 {
	pair := uint64(words[(f.at+f.width-1)/32])<<32 | uint64(words[f.at/32])
	return pair >> (f.at % 32) & (1<<f.width - 1)
}

func (f BitRange) Set(words []uint32, v uint64) {
	for i := range f.width {
		words[(f.at+i)/32] |= uint32(v>>i&1) << ((f.at + i) % 32)
	}
}

// The fields of an image resource (T#) that are the same on all generations,
// and those of a sampler (S#).
var (
	ImageBase     = BitRange{0, 40} // in units of 256 bytes
	ImageHeight   = BitRange{78, 14}
	ChannelSelect = BitRange{96, 12} // of a buffer resource too
	ImageType     = BitRange{124, 4} // an isa.Dim, plus firstImageType
	ImageDepth    = BitRange{128, 13}

	SamplerClamps       = BitRange{0, 9}
	SamplerUnnormalized = BitRange{15, 1}
	SamplerBlend        = BitRange{29, 2}
	SamplerMagFilter    = BitRange{84, 2}
	SamplerMinFilter    = BitRange{86, 2}
	SamplerZFilter      = BitRange{88, 2}
	SamplerBorder       = BitRange{126, 2}
)

const FirstImageType = 8

// A Layout is what differs between generations in formatted accesses.
type Layout struct {
	Format, Width BitRange // of an image resource
	// bufferFormat is that of a buffer resource. On CDNA both hold a data format
	// and a number format, but in opposite orders.
	bufferFormat BitRange
	// wideFormats is the number of 8_8_8_8_UNORM, or 0 on CDNA.
	wideFormats uint64
}

var Layouts = [isa.NumGens]Layout{
	isa.GFX908: {BitRange{52, 10}, BitRange{64, 14}, BitRange{108, 7}, 0},
	isa.GFX90A: {BitRange{52, 10}, BitRange{64, 14}, BitRange{108, 7}, 0},
	isa.GFX942: {bufferFormat: BitRange{108, 7}},
	isa.GFX950: {bufferFormat: BitRange{108, 7}},
	isa.GFX103: {BitRange{52, 9}, BitRange{62, 14}, BitRange{108, 7}, 56},
	isa.GFX11:  {BitRange{52, 8}, BitRange{62, 14}, BitRange{108, 6}, 42},
	isa.GFX115: {BitRange{52, 8}, BitRange{62, 14}, BitRange{108, 6}, 42},
	isa.GFX12:  {BitRange{49, 8}, BitRange{62, 14}, BitRange{108, 6}, 42},
}

// A sampler's ways to treat a coordinate outside the image.
const (
	ClampWrap      = 0
	ClampMirror    = 1
	ClampLastTexel = 2
	ClampBorder    = 6
)

// TypedView returns the view of a typed buffer access, which has its own format and takes the channels in order.
func (l *Layout) TypedView(format uint8) View {
	const inOrder = 0o7654
	code, words := uint64(format), make([]uint32, 4)
	if l.wideFormats == 0 { // the instruction has the number format above the data format
		code = code&15<<3 | code>>4
	}
	l.bufferFormat.Set(words, code)
	ChannelSelect.Set(words, inOrder)
	return l.BufferView(words)
}
