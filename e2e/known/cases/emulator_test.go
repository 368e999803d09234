package cases_test

import (
	"os"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// Instructions whose meaning the manuals leave open or hard to find, in the code of
// whichever compiler emits them.
func TestDisputedInstructions(t *testing.T) {
	const half, one, two = 0x3f000000, 0x3f800000, 0x40000000
	for _, c := range []struct {
		file, target string
		byLLC        bool
		args         []device.Arg
		want         []uint32
	}{
		{"align_by_a_high_half.ll", "gfx1100", false, []device.Arg{device.ValueOf(int32(0)), device.ValueOf(int32(65536)), device.ValueOf(int32(65536))}, []uint32{256, 32768}},
		{"round_a_double_up.ll", "gfx1100", true, []device.Arg{device.ValueOf(1.0000000001)}, []uint32{0x3f800001}},
		{"round_a_double_up.ll", "gfx1100", false, []device.Arg{device.ValueOf(1.0000000001)}, []uint32{0x3f800001}},
		{"widen_a_uniform_byte.ll", "gfx942", true, []device.Arg{device.ValueOf(int32(0x3800))}, []uint32{half}},
		{"widen_a_uniform_byte.ll", "gfx1200", true, []device.Arg{device.ValueOf(int32(0x3800))}, []uint32{one}},
		{"widen_a_high_pair.ll", "gfx942", true, []device.Arg{device.ValueOf(int32(0x40380000))}, []uint32{half, one}},
		{"widen_a_high_pair.ll", "gfx1200", true, []device.Arg{device.ValueOf(int32(0x40380000))}, []uint32{one, two}},
	} {
		ir, err := os.ReadFile("testdata/" + c.file)
		tools.Check(t, err)
		program, err := compiler.O2.Emulate(ir, c.target)
		if c.byLLC {
			var object []byte
			object, err = tools.LLVMCodeObject(ir, c.target)
			tools.Check(t, err)
			program, err = device.Emulate(object)
		}
		tools.Check(t, err)
		out := device.BufferOf(make([]uint32, len(c.want))...)
		if err := program.Run(device.Linear("k", 1, 1, append([]device.Arg{out}, c.args...)...)); err != nil || !slices.Equal(device.Items[uint32](out), c.want) {
			t.Errorf("%s on %s: got %#x, %v; want %#x", c.file, c.target, device.Items[uint32](out), err, c.want)
		}
	}
}
