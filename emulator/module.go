package emulator

import (
	"context"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// A Module is a loaded code object with the memory that its kernels see.
// It is not safe for concurrent use, but separate modules are independent.
type Module struct{ object *hsaco.Object }

// A Buffer is a run of global memory.
type Buffer struct {
	addr uint64
	data []byte
}

// Load maps a code object and applies its relocations.
func Load(codeObject []byte) (*Module, error) {
	o, err := hsaco.Read(codeObject)
	return &Module{o}, err
}

// NewBuffer makes data visible to kernels, which change it in place.
func (m *Module) NewBuffer(data []byte) *Buffer { return &Buffer{data: data} }

// Alloc returns a buffer of that many bytes of garbage.
func (m *Module) Alloc(size int) *Buffer { return m.NewBuffer(make([]byte, size)) }

// Variable returns the memory of the global variable of that name, or nil.
func (m *Module) Variable(name string) *Buffer { return nil }

// Bytes returns the buffer's memory itself, not a copy.
func (b *Buffer) Bytes() []byte { return b.data }

// Address returns the pointer by which kernels reach the buffer.
func (b *Buffer) Address() uint64 { return b.addr }

// Run dispatches a kernel and waits for it. An error of the running kernel is a *Fault.
func (m *Module) Run(ctx context.Context, l Launch) (Stats, error) { return Stats{}, ErrUnsupported }
