package randkernel

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

// An input is all that a launch follows from. It is printed with the IR, so
// that a saved kernel outlives changes to the generator.
type input struct {
	groups, groupSize, rowSize int
	noise                      uint32
}

const inputFormat = "; input: %d groups of %d, rows of %d bytes, noise %d\n"

func (in input) comment() string {
	return fmt.Sprintf(inputFormat, in.groups, in.groupSize, in.rowSize, in.noise)
}

// LaunchOf returns a fresh launch for IR that a [Program] printed.
func LaunchOf(ir []byte) (*device.Launch, error) {
	var in input
	if _, err := fmt.Sscanf(string(ir), inputFormat, &in.groups, &in.groupSize, &in.rowSize, &in.noise); err != nil {
		return nil, fmt.Errorf("the first line does not describe the input: %w", err)
	}
	source := rand.NewPCG(uint64(in.noise), 0)
	noise := func(kind device.ArgKind, size int) device.Arg {
		var data []byte
		for len(data) < size {
			data = binary.LittleEndian.AppendUint64(data, source.Uint64())
		}
		return device.Arg{Kind: kind, Data: data[:size]}
	}
	items := in.groups * in.groupSize
	return &device.Launch{
		Kernel: "k", Dims: 1, Global: [3]int{items, 1, 1}, Local: [3]int{in.groupSize, 1, 1},
		Args: []device.Arg{
			{Kind: device.Buffer, Data: make([]byte, items*in.rowSize)},
			noise(device.Buffer, items*areaSize),
			noise(device.Buffer, inputSize),
			noise(device.Buffer, exchangeOffset+in.groups*4*mailboxes(in.groupSize)),
			noise(device.Value, 4), noise(device.Value, 4), noise(device.Value, 8), noise(device.Value, 1),
		},
	}, nil
}
