package mlcorpus

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
)

func TestNear(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	want := []float64{100, 1, nan, inf}
	for _, c := range []struct {
		got []float64
		ok  bool
	}{
		{[]float64{100, 1.9, nan, inf}, true},
		{[]float64{100, 2.1, nan, inf}, false},
		{[]float64{100, nan, nan, inf}, false},
		{[]float64{100, 1, 0, inf}, false},
		{[]float64{100, 1, nan, -inf}, false},
	} {
		if err := near(c.got, want, 0.01); (err == nil) != c.ok {
			t.Errorf("%v: %v", c.got, err)
		}
	}
}

func TestSignatureKeepsItsOrder(t *testing.T) {
	var got signature
	err := json.Unmarshal([]byte(`{"x": "*fp16", "B": "constexpr", "i32": "fp32", "a": "i32"}`), &got)
	if want := (signature{{"x", "*fp16"}, {"i32", "fp32"}, {"a", "i32"}}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

// A run that leaves its output as it was must not pass for a right one.
func TestReferenceRefusesTheInput(t *testing.T) {
	l := &Launch{Kernel: "rmsnorm", Block: 64, Signature: signature{{"x", "*bf16"}, {"w", "*bf16"}, {"y", "*bf16"}, {"N", "i32"}}}
	if w := l.Workload(); w.Verify(&Result{args: w.input.Args}) == nil {
		t.Error("it passes")
	}
}
