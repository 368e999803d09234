package texel

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

// The codes are those of the manuals' tables of data formats.
func TestFormatCodes(t *testing.T) {
	for format, codes := range map[Format][3]uint64{
		{1, 8, Unorm}:     {1, 1, 1},
		{1, 16, Floating}: {7<<6 | 2, 13, 13},
		{1, 32, Uint}:     {4<<6 | 4, 20, 20},
		{2, 16, Floating}: {7<<6 | 5, 29, 29},
		{4, 8, Sint}:      {5<<6 | 10, 61, 47},
		{4, 32, Floating}: {7<<6 | 14, 77, 63},
	} {
		for i, gen := range []isa.Gen{isa.GFX90A, isa.GFX103, isa.GFX11} {
			if layout := &Layouts[gen]; layout.ImageFormatCode(format) != codes[i] || layout.ImageFormat(codes[i]) != format {
				t.Errorf("%v: %+v is %d, want %d", gen, format, layout.ImageFormatCode(format), codes[i])
			}
		}
	}
}
