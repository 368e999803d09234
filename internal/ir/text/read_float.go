package text

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A floatFormat is an IEEE binary format, by the widths of its fields.
type floatFormat struct{ exponent, fraction int }

var double = floatFormat{11, 52}

func formatOf(t ir.Type) floatFormat {
	switch t {
	case ir.F16:
		return floatFormat{5, 10}
	case ir.BF16:
		return floatFormat{8, 7}
	case ir.F32:
		return floatFormat{8, 23}
	}
	return double
}

func (f floatFormat) signBit() uint64  { return 1 << (f.exponent + f.fraction) }
func (f floatFormat) infinity() uint64 { return ir.Mask(f.exponent) << f.fraction }
func (f floatFormat) quietBit() uint64 { return 1 << (f.fraction - 1) }

// split returns the greatest float that is at most the finite, positive x, and by what
// part of an ulp x exceeds it.
func (f floatFormat) split(x float64) (bits uint64, rest float64) {
	least := 2 - 1<<(f.exponent-1) // the exponent of subnormals and of the least normals
	exponent := max(math.Ilogb(x), least)
	whole, rest := math.Modf(math.Ldexp(x, f.fraction-exponent))
	return min(uint64(exponent-least)<<f.fraction+uint64(whole), f.infinity()), rest
}

// narrow converts the bits of a double, rounding towards zero.
func (f floatFormat) narrow(wide uint64) (bits uint64, exact bool) {
	sign, magnitude := wide>>63*f.signBit(), wide&^double.signBit()
	if lost := double.fraction - f.fraction; magnitude >= double.infinity() {
		return sign | f.infinity() | magnitude&ir.Mask(double.fraction)>>lost, magnitude&ir.Mask(lost) == 0
	}
	bits, rest := f.split(math.Float64frombits(magnitude))
	return sign | bits, rest == 0 && bits < f.infinity()
}

// round returns the float nearest to a positive literal, given the nearest double. Only
// if that lies halfway between two floats can the literal's further digits matter.
func (f floatFormat) round(literal string, nearest float64) uint64 {
	bits, rest := f.split(nearest)
	if rest != 0.5 {
		return bits + uint64(math.Round(rest))
	}
	side := 0
	if exact, ok := new(big.Rat).SetString(literal); ok {
		side = exact.Cmp(new(big.Rat).SetFloat64(nearest))
	}
	if side > 0 || side == 0 && bits&1 != 0 {
		bits++
	}
	return bits
}

func (p *parser) atSpecialFloat() bool {
	return p.kind == tokWord && (p.text[0] == '+' || p.text[0] == '-')
}

// floatBits reads a float of type t, in any spelling that LLVM has had.
func (p *parser) floatBits(t ir.Type) uint64 {
	if t.Bits() > 64 {
		p.fail("constants of type %s are not supported", p.typeName(t))
	}
	text, format := string(p.text), formatOf(t)
	var sign uint64
	if text[0] == '-' {
		sign = format.signBit()
	}
	switch prefix := text[:min(3, len(text))]; {
	case p.atSpecialFloat():
		return sign | p.specialFloat(t)
	case prefix == "f0x", prefix == "0xH" && t == ir.F16, prefix == "0xR" && t == ir.BF16:
		return p.hexBits(t, text[3:], t.Bits())
	case strings.HasPrefix(text, "0x") && !strings.ContainsAny(text, ".pP"): // the bits of a double
		start := p.start
		bits, exact := format.narrow(p.hexBits(t, text[2:], 64))
		if !exact {
			panic(p.errorAt(start, "%s cannot hold %s exactly", p.typeName(t), text).WithHint("a value near it is " + floatText(t, bits)))
		}
		return bits
	}
	return sign | p.roundedFloat(t, strings.TrimLeft(text, "+-"))
}

func (p *parser) hexBits(t ir.Type, digits string, width int) uint64 {
	bits, err := strconv.ParseUint(digits, 16, width)
	if err != nil {
		p.expected("a value of type " + p.typeName(t))
	}
	p.next()
	return bits
}

// roundedFloat reads a decimal or hexadecimal number without its sign.
func (p *parser) roundedFloat(t ir.Type, literal string) uint64 {
	nearest, err := strconv.ParseFloat(literal, 64)
	if err != nil {
		p.expected("a value of type " + p.typeName(t))
	}
	format := formatOf(t)
	bits := format.round(literal, nearest)
	if bits >= format.infinity() || bits == 0 && nearest != 0 {
		p.fail("%.40s is out of the range of %s", p.text, p.typeName(t))
	}
	p.next()
	return bits
}

// specialFloat reads inf, qnan, nan(PAYLOAD) or snan(PAYLOAD), without its sign.
func (p *parser) specialFloat(t ir.Type) uint64 {
	format, name := formatOf(t), string(p.text[1:])
	if name != "inf" && name != "qnan" && name != "nan" && name != "snan" {
		p.expected("a value of type " + p.typeName(t))
	}
	p.next()
	switch name {
	case "inf":
		return format.infinity()
	case "qnan":
		return format.infinity() | format.quietBit()
	}
	p.expect('(')
	payload := p.hexBits(t, strings.TrimPrefix(string(p.text), "0x"), 64) & (format.quietBit() - 1)
	p.expect(')')
	if name == "nan" {
		payload |= format.quietBit()
	} else if payload == 0 { // that would be infinity
		payload = format.quietBit() >> 1
	}
	return format.infinity() | payload
}
