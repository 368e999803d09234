package kernelarg

import (
	"slices"
	"testing"
)

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		got, want string
		tolerance Tolerance
		indexes   []int
	}{
		{"f32[]=1,2,3", "f32[]=1,2.5,3", Tolerance{}, []int{1}},
		{"f16[]=1,2,3", "f16[]=1.5,2.75,3", Tolerance{Absolute: 0.5}, []int{1}},
		{"f64[]=1001,2", "f64[]=1000,1", Tolerance{Relative: 0.01}, []int{1}},
		{"f32[]=nan,nan,1,-0", "f32[]=nan,1,nan,0", Tolerance{Absolute: 9}, []int{1, 2}},
		{"f32[]=inf,1,inf,-inf", "f32[]=inf,inf,1,inf", Tolerance{Relative: 1}, []int{1, 2, 3}},
		{"i8[]=-1,127", "i8[]=1,-128", Tolerance{Absolute: 2}, []int{1}},
		{"i64[]=9007199254740993,9223372036854775807", "i64[]=9007199254740992,-9223372036854775808", Tolerance{}, []int{0, 1}},
		{"u64[]=0,5", "u64[]=18446744073709551615,4", Tolerance{Absolute: 1}, []int{0}},
	} {
		got, _ := Parse(c.got, nil)
		want, _ := Parse(c.want, nil)
		if indexes := slices.Collect(Differences(got, want, c.tolerance)); !slices.Equal(indexes, c.indexes) {
			t.Errorf("%s and %s within %v differ at %v, want %v", c.got, c.want, c.tolerance, indexes, c.indexes)
		}
	}
}
