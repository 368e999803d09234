package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/isa"
)

// smallFloatOps returns how to run an operation on floats of eight bits or
// fewer, or a stochastic conversion, or nil. The mnemonic tells the formats.
func smallFloatOps(code isa.Op) func(*wave, *op) {
	words := strings.Split(code.String(), "_")
	n := len(words)
	isSmall := func(name string) bool { return alu.ByteFormatOf(name, false) != nil }
	switch {
	case n < 4 || !isSmall(words[n-1]) && !isSmall(words[n-2]) && words[2] != "sr":
		return nil
	case words[1] == "dot4":
		return func(w *wave, o *op) { w.dotBytes(o, w.elementNamed(words[n-2]), w.elementNamed(words[n-1])) }
	case words[1] != "cvt":
		return nil
	}
	c := conversion{count: 1, isScaled: strings.HasPrefix(words[2], "scale"), sharesScales: words[2] == "scale", isStochastic: slices.Contains(words, "sr")}
	for _, word := range words {
		c.count = max(c.count, packings.Get(word))
	}
	c.halvesSeed = c.count == 8 || c.count == 16 || c.count == 2 && !c.isScaled
	hasE5M3 := code == isa.V_CVT_F32_FP8 || code == isa.V_CVT_PK_FP8_F32 || code == isa.V_CVT_SR_FP8_F32
	return func(w *wave, o *op) {
		from, to, isE5M3 := words[n-1], words[n-2], o.Clamp && hasE5M3 && w.gen.id == isa.GFX125
		if o.DPP.Kind != isa.NoDPP || o.Clamp && !isE5M3 || o.OMod != 0 {
			fault.Raise(fmt.Errorf("%w: DPP or an output modifier on a conversion of small floats", fault.ErrUnsupported))
		}
		if isE5M3 {
			from, to = strings.Replace(from, "fp8", "e5m3", 1), strings.Replace(to, "fp8", "e5m3", 1)
		}
		c.run(w, o, w.elementNamed(from), w.elementNamed(to))
	}
}

// packings says how many numbers a word of a mnemonic stands for.
var packings = assoc.List[string, int]{{"pk", 2}, {"pk8", 8}, {"pk16", 16}, {"pk32", 32}, {"2xpk16", 32}}

// An element is the format of what a conversion reads or writes: a small one, or else a plain one.
type element struct {
	small *alu.ByteFormat
	plain *alu.Format
}

func (w *wave) elementNamed(name string) element {
	n, _ := alu.ParseNumber(name)
	return element{alu.ByteFormatOf(name, w.gen.fnuz), alu.PlainFormat(n)}
}

func (e element) bits() int {
	if e.small != nil {
		return e.small.Bits()
	}
	return int(e.plain.Bits)
}

func (e element) widen(bits uint32) float64 {
	if e.small != nil {
		return e.small.Values()[bits]
	}
	return e.plain.Widen(uint64(bits))
}

// A conversion makes count numbers of one format from as many of another. Its
// sources are the numbers, then perhaps a random seed, then perhaps a scale.
type conversion struct {
	count                  int
	isScaled, isStochastic bool
	sharesScales           bool // a lane's scale is a byte of some lane, not the exponent of its own float
	halvesSeed             bool // a seed serves two numbers, with 16 bits each
}

func (c conversion) run(w *wave, o *op, from, to element) {
	inputs := int(o.Op.Info().NumSrc) - int(bit(c.isScaled)+bit(c.isStochastic))
	first, place := c.parts(o, from, to)
	dst := w.registers(o.Dst[0].Reg, int(o.Dst[0].N))
	for lane := range simd.Each(w.exec()) {
		scale, seed := 1.0, w.field(o.Src[inputs], lane, 0, 32)
		if c.sharesScales {
			other, which := sharedScale(o.OpSel, lane, from.bits())
			scale = powerOfTwo(uint8(w.field(o.Src[1], other, 8*which, 8)))
		} else if c.isScaled {
			scale = powerOfTwo(uint8(w.field(o.Src[o.Op.Info().NumSrc-1], lane, 23, 8)))
		}
		var results [32]uint32 // a source may lie in the destination
		for i := range c.count {
			src := i % inputs // two sources are interleaved
			x := from.widen(w.field(o.Src[src], lane, first+i/inputs*from.bits(), from.bits()))
			x = choose(o.Abs>>src&1 != 0, math.Abs(x), x)
			x = choose(o.Neg>>src&1 != 0, -x, x)
			results[i] = c.narrow(w, to, choose(from.small != nil, x*scale, x/scale), choose(c.halvesSeed, seed>>(i%2*16)<<16, seed))
			if !c.halvesSeed || i%2 == 1 {
				seed = seed<<1 ^ seed>>31*197 // as v_prng_b32
			}
		}
		for i, bits := range results[:c.count] {
			setField(dst, lane, place+i*to.bits(), to.bits(), bits)
		}
	}
}

// sharedScale returns the lane and the byte that hold the scale for a lane's floats of
// so many bits. It follows tables 36 and 37 of the CDNA 5 manual.
func sharedScale(selector uint8, lane uint, bits int) (from uint, which int) {
	is := func(bit int) int { return int(selector >> bit & 1) }
	row, half := is(0), int(lane/rowSize)
	switch {
	case bits < 8 && is(2) == 0:
		which = 2*is(1) + half
	case bits < 8:
		which = is(1) + 2*half
	case is(3) == 0:
		which = 2*is(1) + is(2)
	default:
		row, which = is(1), 2*is(1)+half
	}
	return lane%rowSize + rowSize*uint(row), which
}

// parts returns the bits at which the numbers start in the source and in the destination.
func (c conversion) parts(o *op, from, to element) (first, place int) {
	switch size := c.count * from.bits(); {
	case c.sharesScales:
		return 0, 0
	case size == 16 && c.isStochastic && !c.isScaled:
		first = 16 * int(o.OpSel&1)
	case o.SDWA.On && o.SDWA.Src[0] != isa.Dword:
		first = choose(o.SDWA.Src[0] == isa.Word1, 16, 8*int(o.SDWA.Src[0]&3))
	case size == 8 && !c.isScaled:
		first = 8 * int(o.ByteSel())
	case from.small != nil && size <= 16:
		first = size * int(o.OpSel&3)
	}
	return first, 8 * int(o.OpSel>>2) // bit 3 alone is the high half
}

func (c conversion) narrow(w *wave, to element, x float64, seed uint32) uint32 {
	saturate := w.mode.Half.ClampOverflow
	switch {
	case to.small != nil && c.isStochastic:
		return uint32(to.small.NarrowRandomly(x, seed, saturate))
	case to.small != nil:
		return uint32(to.small.Narrow(x, saturate))
	}
	f := *to.plain
	if f.ClampOverflow = saturate && to.plain == &alu.Half; c.isStochastic {
		return uint32(f.NarrowRandomly(x, seed))
	}
	return uint32(f.Narrow(x))
}

// powerOfTwo returns the value of an E8M0 scale.
func powerOfTwo(exponent uint8) float64 {
	return choose(exponent == math.MaxUint8, math.NaN(), math.Ldexp(1, int(exponent)-127))
}

// field returns up to 32 bits of an operand in a lane, from bit at on.
func (w *wave) field(o isa.Operand, lane uint, at, width int) uint32 {
	if o.Kind == isa.Register && o.Reg >= isa.V0 {
		o, at = isa.R(o.Reg+isa.Reg(at/32), (at%32+width+31)/32), at%32
	}
	src := newSource(o)
	return uint32(src.bits(w, int(lane)) >> at & (1<<width - 1))
}

func setField(regs []lanes, lane uint, at, width int, bits uint32) {
	mask, v := uint64(1<<width-1)<<(at%32), uint64(bits)<<(at%32)
	for i := at / 32; mask != 0; i, mask, v = i+1, mask>>32, v>>32 {
		insert(&regs[i][lane], uint32(mask), uint32(v))
	}
}

// dotBytes rounds after each term, as the manual writes it.
func (w *wave) dotBytes(o *op, a, b element) {
	f := &alu.Single
	for lane := range simd.Each(w.exec()) {
		sum := f.Widen(uint64(w.field(o.Src[2], lane, 0, 32)))
		sum = choose(o.NegHi&4 != 0, math.Abs(sum), sum)
		sum = choose(o.Neg&4 != 0, -sum, sum)
		for at := 0; at < 32; at += 8 {
			sum = f.Rounded(f.FMA(a.widen(w.field(o.Src[0], lane, at, 8)), b.widen(w.field(o.Src[1], lane, at, 8)), sum))
		}
		w.vector(o.Dst[0].Reg)[lane] = uint32(f.Narrow(sum))
	}
}
