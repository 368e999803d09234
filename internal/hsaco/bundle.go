package hsaco

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
)

const (
	bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"
	// bundleHost names the empty entry that clang puts first, and that
	// clang-offload-bundler asks for.
	bundleHost   = "host-x86_64-unknown-linux-gnu-"
	bundleDevice = "hipv4-amdgcn-amd-amdhsa--"
	// bundleAlign lets a runtime map each code object straight from the file.
	bundleAlign = 4096
)

// A BundleEntry is a code object with its target ID.
type BundleEntry struct {
	Target string
	Data   []byte
}

// Bundle lays code objects out as a clang offload bundle: the magic, a count,
// for each entry its offset, size and ID, and then the contents.
func Bundle(objects []BundleEntry) []byte {
	entries := []BundleEntry{{Target: bundleHost}}
	for _, object := range objects {
		entries = append(entries, BundleEntry{bundleDevice + object.Target, object.Data})
	}
	le := binary.LittleEndian
	out := append(make([]byte, 0, BundleRoom(objects)), bundleMagic...)
	out = le.AppendUint64(out, uint64(len(entries)))
	offsetAt := make([]int, len(entries))
	for i, e := range entries {
		offsetAt[i] = len(out)
		for _, field := range [...]int{0, len(e.Data), len(e.Target)} {
			out = le.AppendUint64(out, uint64(field))
		}
		out = append(out, e.Target...)
	}
	for i, e := range entries {
		out = append(out, make([]byte, -len(out)&(bundleAlign-1))...)
		le.PutUint64(out[offsetAt[i]:], uint64(len(out)))
		out = append(out, e.Data...)
	}
	return out
}

// BundleRoom bounds the size of the objects' bundle.
func BundleRoom(objects []BundleEntry) int {
	room := bundleAlign
	for _, object := range objects {
		room += 2*bundleAlign + len(object.Data) // its row of the table, and padding
	}
	return room
}

// Unbundle returns the AMDGPU code objects in one of clang's offload bundles.
// Any other file is returned as the only one.
func Unbundle(file []byte) (objects [][]byte, err error) {
	entries, err := BundleEntries(file)
	for _, entry := range entries {
		objects = append(objects, entry.Data)
	}
	return objects, err
}

// BundleEntries is Unbundle, with the target IDs that the bundle gives.
func BundleEntries(file []byte) ([]BundleEntry, error) {
	if bytes.HasPrefix(file, []byte("CCOB")) {
		return nil, errors.New("compressed offload bundles are not supported")
	}
	table, ok := bytes.CutPrefix(file, []byte(bundleMagic))
	if !ok {
		return []BundleEntry{{Data: file}}, nil
	}
	damaged := errors.New("damaged offload bundle: it is cut short")
	if len(table) < 8 {
		return nil, damaged
	}
	var objects []BundleEntry
	count, table := binary.LittleEndian.Uint64(table), table[8:]
	for range count {
		var entry struct{ Offset, Size, IDSize uint64 }
		n, err := binary.Decode(table, binary.LittleEndian, &entry)
		if size := uint64(len(file)); err != nil || entry.IDSize > uint64(len(table)-n) || entry.Offset > size || entry.Size > size-entry.Offset {
			return nil, damaged
		}
		if id := string(table[n:][:entry.IDSize]); strings.Contains(id, "-amdgcn-") {
			objects = append(objects, BundleEntry{id[max(strings.Index(id, "gfx"), 0):], file[entry.Offset:][:entry.Size]})
		}
		table = table[n:][entry.IDSize:]
	}
	if len(objects) == 0 {
		return nil, errors.New("the offload bundle has no AMDGPU code object")
	}
	return objects, nil
}
