package emulator

import (
	"fmt"
	"math"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A texel is the red, green, blue and alpha of an element as registers hold
// them: integers for an integer format, floats for the others.
type texel [4]uint32

// A texelFormat has channels of equal width. Packed formats are not supported.
type texelFormat struct {
	channels int
	bits     uint8
	kind     channelKind
}

// A channelKind is numbered as CDNA's number formats are.
type channelKind uint8

const (
	unorm channelKind = iota
	snorm
	uscaled
	sscaled
	uinteger
	sint
	floating channelKind = 7
)

// dataFormats is indexed by CDNA's data format.
var dataFormats = [...]texelFormat{
	1: {1, 8, 0}, 2: {1, 16, 0}, 3: {2, 8, 0}, 4: {1, 32, 0}, 5: {2, 16, 0},
	10: {4, 8, 0}, 11: {2, 32, 0}, 12: {4, 16, 0}, 13: {3, 32, 0}, 14: {4, 32, 0},
}

// eachFormat calls visit with every supported format and its code in an image resource.
// RDNA numbers the same formats consecutively, but for a gap of packed ones.
func (l *textureLayout) eachFormat(visit func(code uint64, f texelFormat)) {
	next := uint64(1)
	for data, f := range dataFormats {
		if data == 10 {
			next = l.wideFormats
		}
		for _, f.kind = range [...]channelKind{unorm, snorm, uscaled, sscaled, uinteger, sint, floating} {
			if f.bits == 0 || f.bits == 8 && f.kind == floating || f.bits == 32 && f.kind < uinteger {
				continue
			}
			visit(choose(l.wideFormats == 0, uint64(f.kind)<<6|uint64(data), next), f)
			next++
		}
	}
}

func (l *textureLayout) imageFormatCode(format texelFormat) (code uint64) {
	l.eachFormat(func(c uint64, f texelFormat) { code = choose(f == format, c, code) })
	return code
}

func (l *textureLayout) imageFormat(code uint64) (format texelFormat) {
	l.eachFormat(func(c uint64, f texelFormat) { format = choose(c == code, f, format) })
	if format.bits == 0 {
		raise(fmt.Errorf("%w: the data format %d", ErrUnsupported, code))
	}
	return format
}

func (f texelFormat) bytes() int { return f.channels * int(f.bits) / 8 }

func (f texelFormat) isInteger() bool { return f.kind == uinteger || f.kind == sint }

// stored returns the integer type of a channel in memory.
func (f texelFormat) stored() number {
	return number{choose(f.kind == snorm || f.kind == sscaled || f.kind == sint, signed, unsigned), f.bits}
}

// unit returns the stored integer that stands for 1.
func (f texelFormat) unit() float64 {
	_, greatest := f.stored().limits()
	return choose(f.kind <= snorm, float64(greatest), 1)
}

func (f texelFormat) one() uint32 { return choose(f.isInteger(), 1, math.Float32bits(1)) }

func (f texelFormat) decode(b []byte) (t texel) {
	size := int(f.bits / 8)
	for i := range len(b) / size {
		switch v := f.stored().extend(readBits(b[i*size:][:size])); {
		case f.isInteger() || f.bits == 32:
			t[i] = uint32(v)
		case f.kind == floating:
			t[i] = uint32(single.narrow(half.widen(uint64(v))))
		default:
			x := float64(v) / f.unit()
			t[i] = math.Float32bits(float32(choose(f.kind == snorm, max(x, -1), x)))
		}
	}
	return t
}

func (f texelFormat) encode(b []byte, t texel) {
	size := int(f.bits / 8)
	for i := range len(b) / size {
		v, x := int64(t[i]), single.widen(uint64(t[i]))
		switch n := f.stored(); {
		case f.bits == 32:
		case f.isInteger():
			v = n.saturate(number{n.kind, 32}.extend(uint64(v)))
		case f.kind == floating:
			v = int64(half.narrow(x))
		default:
			v = n.truncate(math.RoundToEven(choose(f.kind == snorm, max(x, -1), x) * f.unit()))
		}
		writeBits(b[i*size:][:size], uint64(v))
	}
}

// A channel select has three bits for each result: a constant or a stored channel.
const (
	selectOne = 1
	selectRed = 4
)

func identitySelect(channels int) (selects uint64) {
	for i := range 4 {
		selects |= uint64(choose(i < channels, selectRed+i, int(bit(i == 3))*selectOne)) << (3 * i)
	}
	return selects
}

// A texelView is a format with the channel select of a resource.
type texelView struct {
	texelFormat
	selects uint64
}

func (v *texelView) selected(stored texel) (t texel) {
	for i := range t {
		if s := v.selects >> (3 * i) & 7; s >= selectRed {
			t[i] = stored[s-selectRed]
		} else if s == selectOne {
			t[i] = v.one()
		}
	}
	return t
}

// read returns the texel in b, or that of zeros if b is nil.
func (v *texelView) read(b []byte) texel { return v.selected(v.decode(b)) }

func (v *texelView) write(b []byte, t texel) {
	var stored texel
	for i := range t {
		if s := v.selects >> (3 * i) & 7; s >= selectRed {
			stored[s-selectRed] = t[i]
		}
	}
	v.encode(b, stored)
}

// accessFormatted runs a buffer load or store that converts by the resource's format.
func (w *wave) accessFormatted(o *op) {
	a, layout := o.access, &textureLayouts[w.gen.id]
	words := w.s[o.Src[1+bit(a.writes)].Reg:]
	data := choose(a.writes, o.Src[0], o.Dst[0])
	var view texelView
	w.eachAccess(o, func(lane uint) {
		if view.bits == 0 {
			code := layout.bufferFormat.get(words)
			view = texelView{layout.imageFormat(choose(w.gen.id.IsCDNA(), code&7<<6|code>>3, code)), channelSelect.get(words)}
		}
		b := a.locate(w, o, 0, view.bytes())
		var t texel
		if !a.writes {
			t = view.read(b)
		}
		for i := range isa.Reg(data.N) {
			if reg := &w.vector(data.Reg + i)[lane]; a.writes {
				t[i] = *reg
			} else {
				*reg = t[i]
			}
		}
		if a.writes {
			view.write(b, t)
		}
	})
}
