package kernelarg

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/emulator"
)

func describe(a Arg, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	if a.Fields != nil {
		var fields []string
		for _, f := range a.Fields {
			fields = append(fields, describe(f, nil))
		}
		return fmt.Sprintf("%d bytes: {%s}", a.size(), strings.Join(fields, "; "))
	}
	text := fmt.Appendf(nil, "%v buffer=%t", a.Type, a.Buffer)
	for element := range slices.Chunk(a.Data, a.Type.Size()) {
		text = a.Type.AppendElement(append(text, ' '), element)
	}
	return string(text)
}

func matches(got, want string) bool {
	return got == want || strings.HasPrefix(want, "error: ") && strings.HasPrefix(got, want)
}

func TestParse(t *testing.T) {
	for spec, want := range map[string]string{
		"i32=-3":                        "i32 buffer=false -3",
		"i8=0xff":                       "i8 buffer=false -1",
		"i32=010":                       "i32 buffer=false 10",
		"u64=18446744073709551615":      "u64 buffer=false 18446744073709551615",
		"f32=1,2":                       "f32 buffer=false 1 2",
		"u16[3]":                        "u16 buffer=true 0 0 0",
		"i8[0]":                         "i8 buffer=true",
		"f32[]=0.1, -0,1e30,1e6":        "f32 buffer=true 0.1 -0 1e+30 1000000",
		"f16[]=1.5,inf,nan":             "f16 buffer=true 1.5 +Inf NaN",
		"f64[]=0.1":                     "f64 buffer=true 0.1",
		"f32=0x3fc00000,0x1p1":          "f32 buffer=false 1.5 2",
		"bf16[]=1.01,-3e38":             "bf16 buffer=true 1.0078125 -3.0040553e+38",
		"f8e4m3=448,0.3":                "f8e4m3 buffer=false 448 0.3125",
		"f8e4m3fnuz=0x38":               "f8e4m3fnuz buffer=false 0.5",
		"f8e5m2=inf":                    "f8e5m2 buffer=false +Inf",
		"bool[]=true,0,1":               "bool buffer=true 1 0 1",
		"f8e4m3=500":                    `error: "500" is not`,
		"f8e4m3=inf":                    `error: "inf" is not`,
		"bool=2":                        `error: "2" is not`,
		"{i8=1; {f32[1]; i8=2}; i16=3}": "32 bytes: {i8 buffer=false 1; 16 bytes: {f32 buffer=true 0; i8 buffer=false 2}; i16 buffer=false 3}",
		"{i8=1":                         "error: a structure looks like",
		"{i8=1}{i8=1}":                  "error: a structure looks like",
		"{i8=1; i16=2;}":                "4 bytes: {i8 buffer=false 1; i16 buffer=false 2}",
		"{}":                            "error: an argument looks like",
		"":                              "error: an argument looks like",
		"bf16@floats":                   "bf16 buffer=true 1.5 1000",
		"f8e4m3@floats":                 "error: floats: element 1 is 1000, which is out of the range",
		"i32@floats":                    "error: floats: its elements are f32, which are not converted",
		"f8e4m3@bytes":                  "f8e4m3 buffer=true 1",
		"@bytes":                        "error: bytes: its elements are bytes of no type",
		"int=3":                         `error: the type "int"`,
		"i8=128":                        `error: "128" is not a value of type i8`,
		"u8=-1":                         `error: "-1" is not`,
		"f16=1e6":                       `error: "1e6" is not`,
		"f32[]=1,,2":                    `error: "" is not`,
		"i32[999999999999]":             "error: the length",
		"i32":                           "error: an argument looks like",
		"i32[]":                         "error: an argument looks like",
		"i32[2]=1,2":                    "error: an argument looks like",
	} {
		if got := describe(Parse(spec, readTestFile)); !matches(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func npy(descr, fortran, shape, data string) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }  \n", descr, fortran, shape)
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return append(file, header+data...)
}

var npyCases = []struct {
	file []byte
	want string
}{
	{npy("'<i2'", "False", "(2,)", "\x01\x00\xff\xff"), "i16 buffer=true 1 -1"},
	{npy("'>u2'", "False", "(2,)", "\x00\x01\x01\x00"), "u16 buffer=true 1 256"},
	{npy("'|u1'", "True", "(2, 3)", "\x01\x04\x02\x05\x03\x06"), "u8 buffer=true 1 2 3 4 5 6"},
	{npy("'|b1'", "False", "(1,)", "\x01"), "bool buffer=true 1"},
	{npy("'<V2'", "False", "(1,)", "\xc0\x3f"), "bf16 buffer=true 1.5"},
	{npy("'>c8'", "False", "(1,)", "\x3f\x80\x00\x00\x40\x00\x00\x00"), "f32 buffer=true 1 2"},
	{npy("'<f4'", "False", "()", "\x00\x00\x80\x3f"), "f32 buffer=false 1"},
	{npy("'<f8'", "True", "(0, 3)", ""), "f64 buffer=true"},
	{[]byte("\x93NUMPY\x02\x00\x32\x00\x00\x00{'shape':(1,),'fortran_order':False,'descr':'|i1'}\x07"), "i8 buffer=true 7"},
	{npy("'<i4'", "False", "(2,)", "1234"), "error: its 4 bytes of data do not match the shape (2,)"},
	{npy("'|u1'", "False", "(4294967296, 4294967296)", ""), "error: its 0 bytes"},
	{npy("'<U3'", "False", "(1,)", "123456789012"), "error: its elements are not"},
	{npy("[('x', '<f4')]", "False", "(1,)", "1234"), "error: its elements are not"},
	{[]byte("\x93NUMPY\x01\x00\xff\xff{}"), "error: its .npy header is cut short"},
	{[]byte("1,2,3"), "error: it is not a .npy file"},
}

func TestParseNPY(t *testing.T) {
	for _, c := range npyCases {
		if got := describe(ParseNPY(slices.Clone(c.file))); !matches(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.file, got, c.want)
		}
	}
}

func FuzzParseNPY(f *testing.F) {
	for _, c := range npyCases {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if a, err := ParseNPY(slices.Clone(file)); err == nil && (len(a.Data) > len(file) || len(a.Data)%a.Type.Size() != 0) {
			t.Errorf("%d bytes of %v from a file of %d", len(a.Data), a.Type, len(file))
		}
	})
}

func readTestFile(path string) ([]byte, error) {
	if path == "bytes" {
		return npy("'<V1'", "False", "(1,)", "\x38"), nil
	}
	return npy("'<f4'", "False", "(2,)", "\x00\x00\xc0\x3f\x00\x00\x7a\x44"), nil
}

func TestSavedArraysReadBack(t *testing.T) {
	for _, c := range npyCases {
		a, err := ParseNPY(slices.Clone(c.file))
		if err != nil {
			continue
		}
		file := a.NPY()
		back, err := ParseNPY(file)
		if describe(back, err) != c.want || !reflect.DeepEqual(back.npy, a.npy) || (len(file)-len(a.Data))%64 != 0 {
			t.Errorf("%q is saved as %q", c.file, file)
		}
	}
}

func TestDeclaredTypes(t *testing.T) {
	for _, c := range []struct {
		declared, spec string
		fits           bool
	}{
		{"float", "f32=3", true}, {"float", "i32=3", false}, {"float", "i32=0", true}, {"float2", "f64=1", false}, {"uint", "f32=3", false},
		{"unsigned int", "i32=3", true}, {"ulong", "i32=3,3", false}, {"half", "bf16=1", false}, {"ushort", "bf16=1", true}, {"my_type", "f32=1", true},
		{"float const*", "f64[]=1", false}, {"float4*", "f32[]=1", true}, {"float*", "u8[]=1", true}, {"char*", "f32[]=1", true}, {"float**", "u64[]=1", true},
	} {
		p := emulator.Parameter{Type: c.declared}
		if strings.Contains(c.declared, "*") {
			p.Kind = emulator.GlobalPointer
		}
		a, _ := Parse(c.spec, nil)
		if err := checkType("arg0", p, a); (err == nil) != c.fits {
			t.Errorf("%s for %s: got %v", c.spec, c.declared, err)
		}
	}
}
