// Package texel reads and writes image and sampler descriptors, and the formats
// of the elements of images and formatted buffers.
package texel

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

// A Texel is the red, green, blue and alpha of an element as registers hold
// them: integers for an integer format, floats for the others.
type Texel [4]uint32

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

// eachFormat calls visit with every supported format and its code in an image resource.
// RDNA numbers the same formats consecutively, but for a gap of packed ones.
func (l *Layout) eachFormat(visit func(code uint64, f Format)) {
	next := uint64(1)
	for data, f := range dataFormats {
		if data == 10 {
			next = l.wideFormats
		}
		for _, f.Kind = range [...]ChannelKind{Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Floating} {
			if f.Bits == 0 || f.Bits == 8 && f.Kind == Floating || f.Bits == 32 && f.Kind < Uint {
				continue
			}
			visit(choose(l.wideFormats == 0, uint64(f.Kind)<<6|uint64(data), next), f)
			next++
		}
	}
}

func (l *Layout) ImageFormatCode(format Format) (code uint64) {
	l.eachFormat(func(c uint64, f Format) { code = choose(f == format, c, code) })
	return code
}

func (l *Layout) ImageFormat(code uint64) (format Format) {
	l.eachFormat(func(c uint64, f Format) { format = choose(c == code, f, format) })
	if format.Bits == 0 {
		fault.Raise(fmt.Errorf("%w: the data format %d", fault.ErrUnsupported, code))
	}
	return format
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

func (f Format) decode(b []byte) (t Texel) {
	if f.Bits == 32 {
		for i := range len(b) / 4 {
			t[i] = binary.LittleEndian.Uint32(b[4*i:])
		}
		return t
	}
	size := int(f.Bits / 8)
	for i := range len(b) / size {
		switch v := f.Stored().Extend(memory.ReadBits(b[i*size:][:size])); {
		case f.IsInteger():
			t[i] = uint32(v)
		case f.Kind == Floating:
			t[i] = uint32(alu.Single.Narrow(alu.Half.Widen(uint64(v))))
		default:
			x := float64(v) / f.unit()
			t[i] = math.Float32bits(float32(choose(f.Kind == Snorm, max(x, -1), x)))
		}
	}
	return t
}

func (f Format) encode(b []byte, t Texel) {
	if f.Bits == 32 {
		for i := range len(b) / 4 {
			binary.LittleEndian.PutUint32(b[4*i:], t[i])
		}
		return
	}
	size := int(f.Bits / 8)
	for i := range len(b) / size {
		v, x := int64(t[i]), alu.Single.Widen(uint64(t[i]))
		switch n := f.Stored(); {
		case f.IsInteger():
			v = n.Saturate(alu.Number{Kind: n.Kind, Bits: 32}.Extend(uint64(v)))
		case f.Kind == Floating:
			v = int64(alu.Half.Narrow(x))
		default:
			v = n.Truncate(math.RoundToEven(choose(f.Kind == Snorm, max(x, -1), x) * f.unit()))
		}
		memory.WriteBits(b[i*size:][:size], uint64(v))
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

func (v *View) Selected(stored Texel) (t Texel) {
	if v.Selects == allChannels {
		return stored
	}
	for i := range t {
		if s := v.Selects >> (3 * i) & 7; s >= selectRed {
			t[i] = stored[s-selectRed]
		} else if s == selectOne {
			t[i] = v.One()
		}
	}
	return t
}

// Read returns the texel in b, or that of zeros if b is nil.
func (v *View) Read(b []byte) Texel { return v.Selected(v.decode(b)) }

func (v *View) Write(b []byte, t Texel) {
	var stored Texel
	for i := range t {
		if s := v.Selects >> (3 * i) & 7; s >= selectRed {
			stored[s-selectRed] = t[i]
		}
	}
	v.encode(b, stored)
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
