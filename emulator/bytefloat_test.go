package emulator

import (
	"fmt"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

func TestByteFloats(t *testing.T) {
	for _, c := range []struct {
		name string
		gen  isa.Gen
		want string
	}{
		{"fp8", isa.GFX942, "[0.0009765625 1 176 192 224 240 NaN -1.5]"},
		{"bf8", isa.GFX942, "[7.62939453125e-06 1 28672 32768 49152 57344 NaN -2]"},
		{"fp8", isa.GFX12, "[0.001953125 2 352 384 448 NaN -0 -3]"},
		{"bf8", isa.GFX950, "[1.52587890625e-05 2 57344 +Inf NaN NaN -0 -4]"},
	} {
		var got []float64
		for _, bits := range []uint8{0x01, 0x40, 0x7b, 0x7c, 0x7e, 0x7f, 0x80, 0xc4} {
			got = append(got, byteFormatOf(c.name, c.gen).widen(bits))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s on %v: %v, want %s", c.name, c.gen, got, c.want)
		}
	}
}
