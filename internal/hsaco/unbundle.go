package hsaco

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
)

// Unbundle returns the AMDGPU code objects in one of clang's offload bundles.
// Any other file is returned as the only one.
func Unbundle(file []byte) ([][]byte, error) {
	if bytes.HasPrefix(file, []byte("CCOB")) {
		return nil, errors.New("compressed offload bundles are not supported")
	}
	table, ok := bytes.CutPrefix(file, []byte("__CLANG_OFFLOAD_BUNDLE__"))
	if !ok {
		return [][]byte{file}, nil
	}
	damaged := errors.New("damaged offload bundle: it is cut short")
	if len(table) < 8 {
		return nil, damaged
	}
	var objects [][]byte
	count, table := binary.LittleEndian.Uint64(table), table[8:]
	for range count {
		var entry struct{ Offset, Size, IDSize uint64 }
		n, err := binary.Decode(table, binary.LittleEndian, &entry)
		if size := uint64(len(file)); err != nil || entry.IDSize > uint64(len(table)-n) || entry.Offset > size || entry.Size > size-entry.Offset {
			return nil, damaged
		}
		if id := string(table[n:][:entry.IDSize]); strings.Contains(id, "-amdgcn-") {
			objects = append(objects, file[entry.Offset:][:entry.Size])
		}
		table = table[n:][entry.IDSize:]
	}
	if len(objects) == 0 {
		return nil, errors.New("the offload bundle has no AMDGPU code object")
	}
	return objects, nil
}
