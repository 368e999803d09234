package cprintf

import (
	"encoding/binary"
	"math"
	"reflect"
	"testing"
)

func TestFormat(t *testing.T) {
	type list = []any
	inf := math.Inf(1)
	for _, c := range []struct {
		format string
		args   list
		want   string
	}{
		{"100%% %y %", nil, "100% %y %"},
		{"%d %d", list{int32(1)}, "1 %d"},
		{"%d|%5d|%-5d|%05d|%+d|% d|%.3d|%08.3d|%.0d", list{-1, 2, 3, -4, 5, 6, 7, 8, 0}, "-1|    2|3    |-0004|+5| 6|007|     008|"},
		{"%u %hhu %hd %lu %lld", list{-1, 257, 0x18000, -1, math.MinInt64}, "4294967295 1 -32768 18446744073709551615 -9223372036854775808"},
		{"%x %#X %#x %#06x %o %#o %#o", list{255, 255, 0, 10, 8, 8, 0}, "ff 0XFF 0 0x000a 10 010 0"},
		{"%c%3c %p %p", list{int32('a'), int32('b'), 0x1234, 0}, "a  b 0x1234 (nil)"},
		{"%s|%5s|%-5.2s|%s", list{"one\x00two", "ab", "xyz", "é"}, "one|   ab|xy   |é"},
		{"%*d|%*d|%.*f|%.*f", list{4, 1, -4, 2, 1, 0.25, -1, 0.25}, "   1|2   |0.2|0.250000"},
		{"%f %.0f %#.0f %08.2f %e %.2E", list{float32(0.1), 2.5, 3.0, -1.5, 1234.5, 1e-100}, "0.100000 2 3. -0001.50 1.234500e+03 1.00E-100"},
		{"%g %g %g %g %G %#g %.0g %g", list{100000.0, 1e6, 0.0001, 0.00001, 1e-10, 1.0, 25.0, 0.0}, "100000 1e+06 0.0001 1e-05 1E-10 1.00000 2e+01 0"},
		{"%a %A %.1a %a", list{3.0, -0.5, 1.03125, 0.0}, "0x1.8p+1 -0X1P-1 0x1.0p+0 0x0p+0"},
		{"%f %05F %+e", list{-inf, inf, math.Float64frombits(0x7ff8 << 48)}, "-inf   INF +nan"},
		{"%2.1v4hlf", list{[4]float32{1, 2, 3, 4.5}}, "1.0,2.0,3.0,4.5"},
		{"%v3hhd %#v2hx %v2hhu %v2hg", list{[4]int8{-1, 2, 3}, [2]uint16{10, 11}, [2]int32{-1, 1}, [2]uint16{0x3c00, 0xc100}}, "-1,2,3 0xa,0xb 255,1 1,-2.5"},
	} {
		var args [][]byte
		for _, arg := range c.args {
			if n, ok := arg.(int); ok {
				arg = int64(n)
			} else if s, ok := arg.(string); ok {
				arg = []byte(s)
			}
			data, err := binary.Append(nil, binary.LittleEndian, arg)
			if err != nil {
				t.Fatal(err)
			}
			args = append(args, data)
		}
		if got := string(Format(c.format, args)); got != c.want {
			t.Errorf("%s gives %q, want %q", c.format, got, c.want)
		}
	}
}

func TestWidthIsBounded(t *testing.T) {
	if got := Format("%99999999999999999999d", [][]byte{{1}}); len(got) != maxWidth {
		t.Errorf("%d bytes", len(got))
	}
}

func TestEntry(t *testing.T) {
	const text = `2:2:4:16:7\72 %d %v4hlf\n`
	want := Entry{2, []int{4, 16}, "7: %d %v4hlf\n"}
	if got, ok := ParseEntry(text); !ok || !reflect.DeepEqual(got, want) || want.String() != text {
		t.Errorf("read %v, wrote %s", got, want)
	}
	if got, ok := ParseEntry("1:2:4:%d"); !ok || got.Format != "%d" {
		t.Errorf("with an argument left over: %v", got)
	}
	for _, text := range []string{"", "1", "1:x:a", "-1:0:a"} {
		if _, ok := ParseEntry(text); ok {
			t.Errorf("%q is accepted", text)
		}
	}
}
