package legalize

import "github.com/wavec-dev/wavec/internal/isa"

// keepOtherHalves gives a WMMA's result the 16-bit elements of the addend that it did not write.
func (l *lowerer) keepOtherHalves(v value) {
	if l.Module.ScalarBits(l.Type(v)) != 16 || !l.target.Supports(isa.V_WMMA_F16_16X16X16_F16) {
		l.refuseTypes(v)
	}
	l.passOn(v)
	kept, result := l.scalars(l.Arg(v, 2)), l.scalars(v)
	for i := pick(l.is(l.Arg(v, 3), 0), 1, 0); i < len(result); i += 2 {
		result[i] = kept[i]
	}
}

// scaledProduct requires each matrix to hold 32 floats of its format. It may be longer.
func (l *lowerer) scaledProduct(v value) {
	for i := range 2 {
		format, _ := l.Uint(l.Arg(v, 3+i))
		if format >= uint64(isa.NumSmallFormats) {
			l.fail("argument %d of %s must be below %d", 4+i, l.nameOf(v), isa.NumSmallFormats)
		}
		if bits := isa.SmallFormat(format).Bits(); l.Module.BitsOf(l.Type(l.Arg(v, i))) < 32*bits {
			l.fail("argument %d of %s must have %d dwords for format %d", 1+i, l.nameOf(v), bits, format)
		}
	}
	l.passOn(v)
}
