package emulator

import (
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/asmtest"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// execute runs kernel k with a zeroed buffer of 256 words, and returns them.
func execute(t testing.TB, object *hsaco.Object, l Launch) ([]uint32, Stats, error) {
	t.Helper()
	m, err := load(object)
	if err != nil {
		t.Fatal(err)
	}
	out := m.NewBuffer(make([]byte, 1024))
	l.Kernel, l.Args = "k", append([]Arg{Pointer(out)}, l.Args...)
	stats, err := m.Run(t.Context(), l)
	words := make([]uint32, 256)
	for i := range words {
		words[i] = le.Uint32(out.Bytes()[4*i:])
	}
	return words, stats, err
}

func oneGroup(size uint32) Launch { return Launch{Grid: [3]uint32{size}, Block: [3]uint32{size}} }

// storeV1 writes each work-item's v1 to its word of the buffer.
const storeV1 = ";v_lshlrev_b32 v31, 2, v0; global_store_b32 v31, v1, s[4:5]"

// laneResults runs the statements in one full wave and returns each lane's v1.
func laneResults(t testing.TB, processor, text string) []uint32 {
	t.Helper()
	object := assemble(t, processor, text+storeV1)
	size := object.Kernels[0].WavefrontSize
	words, _, err := execute(t, object, oneGroup(uint32(size)))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return words[:size]
}

var assemble, encode = asmtest.Assemble, asmtest.Encode
