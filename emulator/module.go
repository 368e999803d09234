package emulator

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// maxImage bounds the memory that a code object's own segments take.
const maxImage = 256 << 20

// A Module is a loaded code object with the memory that its kernels see.
// It is not safe for concurrent use, but separate modules are independent.
type Module struct {
	object    *hsaco.Object
	base      uint64      // what loading adds to the object's addresses
	slots     [][]*Buffer // by address; only the image has several buffers
	garbage   garbage
	programs  map[*hsaco.Kernel]*program
	semantics [isa.NumOps]*semantics
	maxStall  uint64

	runtime   []runtimeFunc
	heap      heap
	hasShadow bool
	globals   []object // that have redzones
}

// Load maps a code object, applies its relocations and runs its global
// constructors. The object's segments may take up to 256 MiB.
func Load(codeObject []byte) (*Module, error) {
	object, err := hsaco.Read(codeObject)
	if err != nil {
		return nil, err
	}
	return load(object)
}

func load(object *hsaco.Object) (*Module, error) {
	m := &Module{object: object, slots: make([][]*Buffer, firstBufferSlot), programs: map[*hsaco.Kernel]*program{}, maxStall: defaultMaxStall}
	if err := m.mapSegments(); err != nil {
		return nil, err
	}
	for _, r := range object.Relocs {
		if err := m.relocate(r); err != nil {
			return nil, err
		}
	}
	m.findRuntime()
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
	m.base = slotAddress(imageSlot, end, pageSize)
	for _, s := range m.object.Segments {
		b := &Buffer{module: m, addr: m.base + s.Addr, data: make([]byte, s.Size), readOnly: s.Flags&elf.PF_W == 0}
		b.name = fmt.Sprintf("the code object's segment at %#x", s.Addr)
		copy(b.data, s.Data)
		m.slots[imageSlot] = append(m.slots[imageSlot], b)
	}
	return nil
}

// image returns the loaded bytes from an address of the object to the end of
// their segment, with the segment's flags.
func (m *Module) image(addr uint64) ([]byte, elf.ProgFlag) {
	for i, s := range m.object.Segments {
		if addr-s.Addr < s.Size {
			return m.slots[imageSlot][i].data[addr-s.Addr:], s.Flags
		}
	}
	return nil, 0
}

func (m *Module) relocate(r hsaco.Reloc) error {
	value, size := r.Value, 4
	switch {
	case r.Undefined == "":
		value += m.base
	case !r.Weak:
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
	place, _ := m.image(r.Addr)
	if len(place) < size {
		return fmt.Errorf("the relocation at %#x is outside the code object", r.Addr)
	}
	writeBits(place[:size], value)
	return nil
}

func (m *Module) codeAt(pc uint64) []byte {
	if code, flags := m.image(pc); flags&elf.PF_X != 0 && pc%4 == 0 {
		return code
	}
	return nil
}

func (m *Module) functionAt(pc uint64) string {
	for _, s := range m.object.Symbols {
		if s.Type == elf.STT_FUNC && pc-s.Addr < s.Size {
			return s.Name
		}
	}
	return ""
}

// Variable returns the memory of the global variable of that name, or nil.
func (m *Module) Variable(name string) *Buffer {
	s := m.object.Symbol(name)
	if s == nil || s.Type != elf.STT_OBJECT {
		return nil
	}
	data, _ := m.image(s.Addr)
	if uint64(len(data)) < s.Size {
		return nil
	}
	return &Buffer{module: m, name: name, addr: m.base + s.Addr, data: data[:s.Size:s.Size]}
}
