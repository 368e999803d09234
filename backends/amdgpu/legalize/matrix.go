package legalize

import (
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/internal/isa"
)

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

// smallProduct requires each factor to hold enough floats of its format. It may be longer.
func (l *lowerer) smallProduct(v value) {
	row := intrinsic.Of(l.Inst(v).Intrinsic())
	perLane := pick(row.Ops[0].Info().Src[0].Type == isa.Small, 32, 64)
	for i, field := range [...]intrinsic.Field{intrinsic.CBSZ, intrinsic.BLGP} {
		at := slices.Index(row.Roles, intrinsic.Role{Field: field})
		factor := slices.Index(row.Roles, intrinsic.Role{Field: intrinsic.Source, At: strconv.Itoa(i)})
		format, _ := l.Uint(l.Arg(v, at))
		if format >= uint64(isa.NumSmallFormats) {
			l.fail("argument %d of %s must be below %d", 1+at, l.nameOf(v), isa.NumSmallFormats)
		}
		if bits := perLane * isa.SmallFormat(format).Bits(); l.Module.BitsOf(l.Type(l.Arg(v, factor))) < bits {
			l.fail("argument %d of %s must have %d dwords for format %d", 1+factor, l.nameOf(v), bits/32, format)
		}
	}
	l.passOn(v)
}
