// Package texel reads and writes image and sampler descriptors, and the formats
// of the elements of images and formatted buffers.
package texel

import (
	"fmt"
	"iter"
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// Texels has an element for each lane. That is its bytes as memory holds them, or its red, green,
// blue and alpha as registers do: integers for an integer format, floats for the others.
type Texels [4]simd.Lanes

// A Format has channels of equal width. Packed formats are not supported.
type Format struct {
	Channels int
	Bits     uint8
	Kind     ChannelKind
}

// A ChannelKind is numbered as CDNA's number formats are.
type ChannelKind uint8

const (
	Unorm ChannelKind = iota
	Snorm
	Uscaled
	Sscaled
	Uint
	Sint
	Floating ChannelKind = 7
)

// dataFormats is indexed by CDNA's data format.
var dataFormats = [...]Format{
	1: {1, 8, 0}, 2: {1, 16, 0}, 3: {2, 8, 0}, 4: {1, 32, 0}, 5: {2, 16, 0},
	10: {4, 8, 0}, 11: {2, 32, 0}, 12: {4, 16, 0}, 13: {3, 32, 0}, 14: {4, 32, 0},
}

// formats yields every supported format with its code in an image resource.
// RDNA numbers the same formats consecutively, but for a gap of packed ones.
func (l *Layout) formats() iter.Seq2[uint64, Format] {
	return func(yield func(uint64, Format) bool) {
		next := uint64(1)
		for data, f := range &dataFormats {
			if data == 10 {
				next = l.wideFormats
			}
			for kinds := kindsOf[f.Bits/8]; kinds != 0; kinds, next = kinds&(kinds-1), next+1 {
				if f.Kind = ChannelKind(simd.First(kinds)); !yield(choose(l.wideFormats == 0, uint64(f.Kind)<<6|uint64(data), next), f) {
					return
				}
			}
		}
	}
}

// kindsOf has a bit for each kind that a channel of so many bytes can be.
var kindsOf = [...]uint64{1: 2<<Sint - 1, 2: 2<<Sint - 1 | 1<<Floating, 4: 1<<Uint | 1<<Sint | 1<<Floating}

func (l *Layout) ImageFormatCode(format Format) uint64 {
	for code, f := range l.formats() {
		if f == format {
			return code
		}
	}
	return 0
}

func (l *Layout) ImageFormat(code uint64) Format {
	for c, f := range l.formats() {
		if c == code {
			return f
		}
	}
	fault.Raise(fmt.Errorf("%w: the data format %d", fault.ErrUnsupported, code))
	return Format{}
}

func (f Format) Bytes() int { return f.Channels * int(f.Bits) / 8 }

func (f Format) IsInteger() bool { return f.Kind == Uint || f.Kind == Sint }

// Stored returns the integer type of a channel in memory.
func (f Format) Stored() alu.Number {
	return alu.Number{Kind: choose(f.Kind == Snorm || f.Kind == Sscaled || f.Kind == Sint, alu.Signed, alu.Unsigned), Bits: f.Bits}
}

// unit returns the stored integer that stands for 1.
func (f Format) unit() float64 {
	_, greatest := f.Stored().Limits()
	return choose(f.Kind <= Snorm, float64(greatest), 1)
}

func (f Format) One() uint32 { return choose(f.IsInteger(), 1, math.Float32bits(1)) }

// Decode turns bytes into channels, in the order in which they are stored.
func (f Format) Decode(t *Texels, lanes uint64) {
	clear(t[f.Channels:])
	n, unit := f.Stored(), f.unit()
	for i := f.Channels - 1; i >= 0 && f.Bits < 32; i-- { // downwards, since a channel lies in an earlier register
		at := i * int(f.Bits)
		for lane := range simd.Each(lanes) {
			switch v := n.Extend(uint64(t[at/32][lane] >> (at % 32))); {
			case f.IsInteger():
				t[i][lane] = uint32(v)
			case f.Kind == Floating:
				t[i][lane] = uint32(alu.Single.Narrow(alu.Half.Widen(uint64(v))))
			default:
				t[i][lane] = math.Float32bits(float32(choose(f.Kind == Snorm && float64(v) < -unit, -1, float64(v)/unit)))
			}
		}
	}
}

func (f Format) encode(t *Texels, lanes uint64) {
	n, unit := f.Stored(), f.unit()
	for i := 0; i < f.Channels && f.Bits < 32; i++ {
		at := i * int(f.Bits)
		for lane := range simd.Each(lanes) {
			var v int64
			switch x := alu.Single.Widen(uint64(t[i][lane])); {
			case f.IsInteger():
				v = n.Saturate(alu.Number{Kind: n.Kind, Bits: 32}.Extend(uint64(t[i][lane])))
			case f.Kind == Floating:
				v = int64(alu.Half.Narrow(x))
			default:
				v = n.Truncate(math.RoundToEven(choose(f.Kind == Snorm, max(x, -1), x) * unit))
			}
			t[at/32][lane] = t[at/32][lane]&(1<<(at%32)-1) | uint32(v)<<(at%32)
		}
	}
}

// A channel select has three bits for each result: a constant or a stored channel.
const (
	selectOne   = 1
	selectRed   = 4
	allChannels = 0o7654 // each is itself
)

func IdentitySelect(channels int) (selects uint64) {
	for i := range 4 {
		selects |= uint64(choose(i < channels, selectRed+i, choose(i == 3, selectOne, 0))) << (3 * i)
	}
	return selects
}

// A View is a format with the channel select of a resource.
type View struct {
	Format
	Selects uint64
}

// Select turns stored channels into those that a kernel sees.
func (v *View) Select(t *Texels) {
	if v.Selects == allChannels {
		return
	}
	stored := *t
	for i := range t {
		if s := v.Selects >> (3 * i) & 7; s >= selectRed {
			t[i] = stored[s-selectRed]
		} else {
			t[i].Fill(choose(s == selectOne, v.One(), 0))
		}
	}
}

// Encode turns the channels that a kernel gives into bytes.
func (v *View) Encode(t *Texels, lanes uint64) {
	if v.Selects != allChannels {
		given := *t
		*t = Texels{}
		for i := range given {
			if s := v.Selects >> (3 * i) & 7; s >= selectRed {
				t[s-selectRed] = given[i]
			}
		}
	}
	v.encode(t, lanes)
}

// BufferView reads a buffer resource.
func (l *Layout) BufferView(words []uint32) View {
	code := l.bufferFormat.Get(words)
	return View{l.ImageFormat(choose(l.wideFormats == 0, code&7<<6|code>>3, code)), ChannelSelect.Get(words)}
}

func choose[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}
