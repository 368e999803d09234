package hsaco

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// wavec leaves local, read-only variables for the emulator's race checker, named by
// these prefixes and a function's name. No runtime reads them.
const (
	// MarksPrefix names the function's marks, if it has any: for each a uint32, the offset plus the Mark.
	MarksPrefix = "__wavec_atomics."
	// LDSLayoutPrefix names a kernel's LDS variables, if it has a line table:
	// for each, its address and size as uint32, and its name as a C string.
	LDSLayoutPrefix = "__wavec_lds_layout."
)

// ManagedSuffix ends the name of a HIP managed variable's memory. Its own name is a pointer to that.
const ManagedSuffix = ".managed"

// A Mark says what an instruction's encoding does not.
type Mark uint8

// The marks.
const (
	// AtomicAccess is an atomic load or store.
	AtomicAccess Mark = iota
	// VolatileData is a volatile store, or a volatile load whose value decides nothing. It is not a DS instruction.
	VolatileData
	// OthersArePlain is for the whole function: no load or store without a mark is atomic or volatile.
	OthersArePlain

	markBits = 3
)

// A MarkAt is the mark of the instruction at an offset in its function.
type MarkAt struct {
	Offset uint32
	Mark   Mark
}

// PackMarks returns the content of a MarksPrefix variable.
func PackMarks(marks []MarkAt) (data []byte) {
	for _, m := range marks {
		data = binary.LittleEndian.AppendUint32(data, m.Offset|uint32(m.Mark))
	}
	return data
}

// Marks is what an object says of its instructions.
type Marks struct {
	byAddress map[uint64]Mark
	plain     []*Symbol // the functions with OthersArePlain
}

// Of returns the mark of the instruction at an address, or else that of its function.
func (m *Marks) Of(pc uint64) (mark Mark, known bool) {
	if mark, known = m.byAddress[pc]; known {
		return mark, true
	}
	return OthersArePlain, slices.ContainsFunc(m.plain, func(f *Symbol) bool { return pc-f.Addr < f.Size })
}

// Marks reads the marks of all functions.
func (o *Object) Marks() *Marks {
	m := &Marks{byAddress: map[uint64]Mark{}}
	for _, s := range o.Symbols {
		name, ok := strings.CutPrefix(s.Name, MarksPrefix)
		if !ok {
			continue
		}
		function := o.Symbol(name)
		if function == nil {
			continue
		}
		for data := o.Bytes(s.Addr, s.Size); len(data) >= 4; data = data[4:] {
			word := binary.LittleEndian.Uint32(data)
			if mark := Mark(word & markBits); mark == OthersArePlain {
				m.plain = append(m.plain, function)
			} else {
				m.byAddress[function.Addr+uint64(word&^markBits)] = mark
			}
		}
	}
	return m
}

// An LDSVariable is a kernel's variable in LDS. One of no size is dynamic.
type LDSVariable struct {
	Name          string
	Address, Size uint32
}

// Append adds v to the content of an LDSLayoutPrefix variable.
func (v LDSVariable) Append(data []byte) []byte {
	data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, v.Address), v.Size)
	return append(append(data, v.Name...), 0)
}

// LDSVariables returns a kernel's variables, if the object says what they are.
func (o *Object) LDSVariables(kernel string) (all []LDSVariable) {
	s := o.Symbol(LDSLayoutPrefix + kernel)
	if s == nil {
		return nil
	}
	for data := o.Bytes(s.Addr, s.Size); len(data) > 8; {
		name, rest, _ := bytes.Cut(data[8:], []byte{0})
		all, data = append(all, LDSVariable{string(name), binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])}), rest
	}
	return all
}
