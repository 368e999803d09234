// Package device describes a kernel launch apart from what runs it, so that
// one test can serve the emulator and an OpenCL driver alike.
package device

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/wavec-dev/wavec/emulator"
)

// A Program is compiled code that is ready to run.
type Program interface {
	// Run runs one kernel to its end, and leaves the results in the Data of
	// the launch's buffers.
	Run(*Launch) error
}

// A Launch is one run of a kernel, in OpenCL's terms.
type Launch struct {
	Kernel string
	Dims   int
	Global [3]int // work-items in all; 1 in unused dimensions
	Local  [3]int // work-items in a group; all 0 leaves the choice to the device
	Offset [3]int
	Args   []Arg
}

// An Arg is an explicit argument of a kernel.
type Arg struct {
	Kind    ArgKind
	Data    []byte
	Image   emulator.Image
	Sampler emulator.Sampler
}

// ArgKind says what the Data of an [Arg] is.
type ArgKind uint8

const (
	// Value is passed as it is.
	Value ArgKind = iota
	// Buffer is the content of global memory, passed by its address.
	Buffer
	// Unbacked is a pointer without content: len(Data) bytes of LDS if the
	// parameter is in the local space, and null otherwise.
	Unbacked
	// Texels is the content of the image that Image describes.
	Texels
	// Sampling has no data: the argument is Sampler.
	Sampling
)

// Clone returns a copy of the launch that has buffers of its own.
func (l *Launch) Clone() *Launch {
	clone := *l
	clone.Args = make([]Arg, len(l.Args))
	for i, arg := range l.Args {
		arg.Data = bytes.Clone(arg.Data)
		clone.Args[i] = arg
	}
	return &clone
}

// SameBytes reports the first 32-bit word in which two buffers differ.
func SameBytes(got, want []byte) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d bytes, want %d", len(got), len(want))
	}
	for at := 0; at < len(got); at += 4 {
		var a, b [4]byte
		copy(a[:], got[at:])
		copy(b[:], want[at:])
		if a != b {
			return fmt.Errorf("the word at byte %d is %#x, want %#x", at, binary.LittleEndian.Uint32(a[:]), binary.LittleEndian.Uint32(b[:]))
		}
	}
	return nil
}
