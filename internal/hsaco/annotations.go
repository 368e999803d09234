package hsaco

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// wavec leaves local, read-only variables for the emulator's race checker, named by
// these prefixes and a function's name. No runtime reads them.
const (
	// AtomicsPrefix names the offsets, as uint32, of the function's atomic loads and stores, if it has any.
	AtomicsPrefix = "__wavec_atomics."
	// LDSLayoutPrefix names a kernel's LDS variables, if it has a line table:
	// for each, its address and size as uint32, and its name as a C string.
	LDSLayoutPrefix = "__wavec_lds_layout."
)

// PackAtomics returns the content of an AtomicsPrefix variable.
func PackAtomics(offsets []uint32) (data []byte) {
	for _, at := range offsets {
		data = binary.LittleEndian.AppendUint32(data, at)
	}
	return data
}

// Atomics returns the addresses of the instructions that are known to be atomic loads and stores.
func (o *Object) Atomics() (addresses []uint64) {
	for _, s := range o.Symbols {
		name, ok := strings.CutPrefix(s.Name, AtomicsPrefix)
		if !ok || o.Symbol(name) == nil {
			continue
		}
		start := o.Symbol(name).Addr
		for data := o.Bytes(s.Addr, s.Size); len(data) >= 4; data = data[4:] {
			addresses = append(addresses, start+uint64(binary.LittleEndian.Uint32(data)))
		}
	}
	return addresses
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
