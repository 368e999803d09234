package emulator

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/services"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// maxImage bounds the memory that a code object's own segments take.
const maxImage = 256 << 20

// A Module is a loaded code object with the memory that its kernels see.
// It is not safe for concurrent use, but separate modules are independent.
type Module struct {
	object   *hsaco.Object // its segments are the loaded ones
	code     *engine.Code
	slots    *memory.Slots
	runtime  *services.Runtime
	buffers  int
	garbage  memory.Garbage
	maxStall uint64 // zero but in tests
}

// Load maps a code object, applies its relocations and runs its global
// constructors. The object's segments may take up to 256 MiB.
func Load(codeObject []byte) (*Module, error) {
	object, err := hsaco.Open(bytes.Clone(codeObject))
	if err != nil {
		return nil, err
	}
	return load(object)
}

// load takes over the object's read-only segments.
func load(object *hsaco.Object) (*Module, error) {
	loaded := *object
	m := &Module{object: &loaded, slots: memory.NewSlots(firstSlotAt)}
	for range fixedSlots {
		m.slots.Reserve()
	}
	if err := m.mapSegments(); err != nil {
		return nil, err
	}
	for _, r := range object.Relocs {
		if err := m.relocate(r); err != nil {
			return nil, err
		}
	}
	m.linkManaged()
	m.runtime = services.New(m.slots, nil)
	m.runtime.Attach(m.code, services.SanitizerAndHeap)
	if err := m.runConstructors(); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Module) mapSegments() error {
	var end uint64
	for _, s := range m.object.Segments {
		if s.Addr < end {
			return errors.New("the code object's segments overlap or are out of order")
		}
		end = s.Addr + s.Size
	}
	if end > maxImage {
		return fmt.Errorf("%w: the code object takes %d bytes, over %d", ErrMemoryLimit, end, maxImage)
	}
	m.code = engine.NewCode(m.object, m.slots.Address(imageSlot, end, memory.PageSize))
	m.object.Segments = slices.Clone(m.object.Segments)
	regions := make([]*memory.Region, 0, len(m.object.Segments))
	for i := range m.object.Segments {
		s := &m.object.Segments[i]
		readOnly := s.Flags&elf.PF_W == 0
		if !readOnly || s.Size != uint64(len(s.Data)) {
			s.Data = append(make([]byte, 0, s.Size), s.Data...)[:s.Size]
		}
		regions = append(regions, &memory.Region{
			Name: "the code object's segment at 0x" + strconv.FormatUint(s.Addr, 16), Addr: m.code.Base + s.Addr, Data: s.Data, ReadOnly: readOnly,
		})
	}
	m.slots.Set(imageSlot, regions...)
	return nil
}

func (m *Module) relocate(r hsaco.Reloc) error {
	value, size := r.Value, 4
	switch {
	case r.Undefined == "":
		value += m.code.Base
	case !r.Weak && r.Undefined != hsaco.EmulatorOnly:
		return fmt.Errorf("the code object needs the undefined symbol %q", r.Undefined)
	}
	switch r.Type {
	case hsaco.RelocNone:
		return nil
	case hsaco.RelocAbs64, hsaco.RelocRelative64:
		size = 8
	case hsaco.RelocAbs32Hi:
		value >>= 32
	case hsaco.RelocAbs32Lo, hsaco.RelocAbs32:
	default:
		return fmt.Errorf("a loader cannot apply relocations of type %d", r.Type)
	}
	place := m.object.Bytes(r.Addr, uint64(size))
	if place == nil {
		return fmt.Errorf("the relocation at %#x is outside the code object", r.Addr)
	}
	memory.WriteBits(place, value)
	return nil
}

// Variable returns the memory of the global variable of that name, mangled or not, or nil.
func (m *Module) Variable(name string) *Buffer {
	s := m.findVariable(name)
	if s == nil || s.Type != elf.STT_OBJECT {
		return nil
	}
	data := m.object.Bytes(s.Addr, s.Size)
	if data == nil {
		return nil
	}
	return &Buffer{m, memory.Region{Addr: m.code.Base + s.Addr, Data: slices.Clip(data)}}
}

func (m *Module) runConstructors() error {
	for _, k := range m.object.Kernels {
		if k.Kind != "init" {
			continue
		}
		if _, err := m.Run(context.Background(), Launch{Kernel: k.Name, Grid: [3]uint32{1}}); err != nil {
			return fmt.Errorf("in a global constructor: %w", err)
		}
	}
	return nil
}
