package piglit

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

const sample = `[config]
program_source_file: kernels.inc  # a comment
build_options: -D N=3
kernel_name: k
dimensions: 2
global_size: 4 2 0

[test]
name: first
local_size: 2 1 0
arg_out: 0 buffer uchar3[2] 1 2 3 \  # continued
                            4 0x10 010
arg_in: 1 short -2
arg_in: 2 buffer int[5] NULL
arg_in: 3 buffer half[3] repeat 1.0 -inf
`

type programFunc func(*device.Launch) error

func (f programFunc) Run(l *device.Launch) error { return f(l) }

func TestParseAndRun(t *testing.T) {
	folder := fstest.MapFS{"dir/a.program_test": {Data: []byte(sample)}, "dir/kernels.inc": {Data: []byte("source")}}
	file, err := Parse(folder, "dir/a.program_test")
	if err != nil {
		t.Fatal(err)
	}
	if file.Name != "dir/a" || string(file.Source) != "source" || strings.Join(file.BuildOptions, " ") != "-D N=3" {
		t.Errorf("file is %+v", file)
	}
	l := file.Tests[0].Launch
	if l.Kernel != "k" || l.Global != [3]int{4, 2, 1} || l.Local != [3]int{2, 1, 1} {
		t.Errorf("launch is %+v", l)
	}
	for i, want := range []device.Arg{
		{Kind: device.Buffer, Data: garbage(8)},
		{Kind: device.Value, Data: []byte{0xfe, 0xff}},
		{Kind: device.Unbacked, Data: garbage(20)},
		{Kind: device.Buffer, Data: []byte{0, 0x3c, 0, 0xfc, 0, 0x3c}},
	} {
		if got := l.Args[i]; got.Kind != want.Kind || !bytes.Equal(got.Data, want.Data) {
			t.Errorf("argument %d is %v, want %v", i, got, want)
		}
	}
	writing := func(data ...byte) device.Program {
		return programFunc(func(l *device.Launch) error { copy(l.Args[0].Data, data); return nil })
	}
	if err := file.Run(writing(1, 2, 3, 99, 4, 16, 8, 99)); err != nil {
		t.Errorf("right output: %v", err)
	}
	if err := file.Run(writing(1, 2, 3, 99, 4, 16, 9)); err == nil || !strings.Contains(err.Error(), "element 5 is 9") {
		t.Errorf("wrong output: %v", err)
	}
}

func TestTolerances(t *testing.T) {
	bits := func(f float64) uint64 { return uint64(math.Float32bits(float32(f))) }
	for _, c := range []struct {
		typ       string
		tolerance float64
		inULPs    bool
		got, want uint64
		near      bool
	}{
		{"float", 2, true, bits(1) + 2, bits(1), true},
		{"float", 2, true, bits(1) + 3, bits(1), false},
		{"float", 2, true, 2, 0, true},
		{"float", 2, true, 3, 0, false},
		{"float", 0.5, false, bits(1.25), bits(1), true},
		{"float", 0.1, false, bits(1.25), bits(1), false},
		{"float", 9, false, bits(1), bits(math.NaN()), false},
		{"float", 9, false, bits(math.NaN()), bits(1), false},
		{"float", 9, true, bits(math.Inf(-1)), bits(math.Inf(1)), false},
		{"char", 2, false, 0xff, 1, true},
		{"uchar", 2, false, 0xff, 1, false},
	} {
		out := output{shape: shape{scalar: scalars[c.typ]}, tolerance: c.tolerance, inULPs: c.inULPs}
		if out.near(c.got, c.want) != c.near {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}
