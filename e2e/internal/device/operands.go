package device

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/x448/float16"
)

// RandomOperands returns values of the IR type t, end to end. Its floats are small
// multiples of a quarter, so that sums are exact.
func RandomOperands(r *rand.Rand, t string, size int) (data []byte) {
	for len(data) < size {
		x, item := float32(r.IntN(33)-16)/4, ValueOf(r.Uint32())
		switch {
		case strings.Contains(t, "half"):
			item = ValueOf(float16.Fromfloat32(x).Bits())
		case strings.Contains(t, "bfloat"), strings.Contains(t, "x i16"):
			item = ValueOf(uint16(math.Float32bits(x) >> 16))
		case strings.Contains(t, "float"):
			item = ValueOf(x)
		case strings.Contains(t, "double"):
			item = ValueOf(float64(x))
		}
		data = append(data, item.Data...)
	}
	return data
}
