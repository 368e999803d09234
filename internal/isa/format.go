package isa

import "slices"

// defaultFormat is what a typed buffer access has if its text names none: 8_UNORM on every generation.
const defaultFormat = 1

var numberFormats = []string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"}

type dataFormat struct {
	name         string
	gfx10, gfx11 uint8
}

// dataFormats is in the order of CDNA's codes. RDNA numbers the combinations that
// it has in the same order; each mask has a bit for each of numberFormats.
var dataFormats = [...]dataFormat{
	{"INVALID", 0, 0}, {"8", 0x3f, 0x3f}, {"16", 0xbf, 0xbf}, {"8_8", 0x3f, 0x3f}, {"32", 0xb0, 0xb0}, {"16_16", 0xbf, 0xbf},
	{"10_11_11", 0xbf, 0x80}, {"11_11_10", 0xbf, 0x80}, {"10_10_10_2", 0x3f, 0x33}, {"2_10_10_10", 0x3f, 0x3f},
	{"8_8_8_8", 0x3f, 0x3f}, {"32_32", 0xb0, 0xb0}, {"16_16_16_16", 0xbf, 0xbf}, {"32_32_32", 0xb0, 0xb0},
	{"32_32_32_32", 0xb0, 0xb0}, {"RESERVED_15", 0, 0},
}

// unifiedFormats returns the names of an RDNA generation's formats, by number.
func (g Gen) unifiedFormats() []string {
	names := []string{"INVALID"}
	for _, data := range dataFormats {
		has := data.gfx11
		if g < GFX11 {
			has = data.gfx10
		}
		for i, number := range numberFormats {
			if has>>i&1 != 0 {
				names = append(names, data.name+"_"+number)
			}
		}
	}
	return names
}

// bufferFormat parses a number, [BUF_FMT_…], or [BUF_DATA_FORMAT_…, BUF_NUM_FORMAT_…].
func (p *parser) bufferFormat() uint8 {
	if !p.accept("[") {
		return p.byte()
	}
	defer p.expect("]")
	if !p.Gen.isGFX9() {
		return p.oneOf("BUF_FMT_", p.Gen.unifiedFormats())
	}
	data, number := defaultFormat, 0
	for more := true; more; more = p.accept(",") {
		if p.accept("BUF_NUM_FORMAT_") {
			number = int(p.oneOf("", numberFormats))
			continue
		}
		name := p.word()
		if data = slices.IndexFunc(dataFormats[:], func(f dataFormat) bool { return "BUF_DATA_FORMAT_"+f.name == name }); data < 0 {
			p.errorf("unknown format %q", name)
		}
	}
	return uint8(number<<4 | data)
}
