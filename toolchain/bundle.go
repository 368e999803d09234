package toolchain

import (
	"encoding/binary"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

const (
	bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"
	// bundleHost names the empty entry that clang puts first, and that
	// clang-offload-bundler asks for.
	bundleHost = "host-x86_64-unknown-linux-gnu-"
	// bundleAlign lets a runtime map each code object straight from the file.
	bundleAlign = 4096
)

// Bundle puts AMDGPU code objects, each for its own target, into an offload
// bundle. It is the one that Compile gives for those targets in that order.
func Bundle(objects []Input) ([]byte, error) {
	if len(objects) == 0 {
		return nil, usagef("there is no input")
	}
	entries, ids := make([]bundleEntry, len(objects)), make([]string, len(objects))
	for i, object := range objects {
		read, err := hsaco.Read(object.Data)
		if err != nil {
			return nil, &Error{Kind: BadInput, Message: object.Name + ": " + err.Error()}
		}
		ids[i] = read.Target.String()
		entries[i] = bundleEntry{ids[i], object.Data}
	}
	if _, err := parseTargets(ids); err != nil {
		return nil, err
	}
	return bundle(entries), nil
}

type bundleEntry struct {
	target string
	data   []byte
}

// bundle lays code objects out as a clang offload bundle: the magic, a count,
// for each entry its offset, size and ID, and then the contents.
func bundle(objects []bundleEntry) []byte {
	entries := []bundleEntry{{target: bundleHost}}
	for _, object := range objects {
		entries = append(entries, bundleEntry{"hipv4-" + front.AMDGPU + "--" + object.target, object.data})
	}
	le := binary.LittleEndian
	out := le.AppendUint64([]byte(bundleMagic), uint64(len(entries)))
	offsetAt := make([]int, len(entries))
	for i, e := range entries {
		offsetAt[i] = len(out)
		for _, field := range [...]int{0, len(e.data), len(e.target)} {
			out = le.AppendUint64(out, uint64(field))
		}
		out = append(out, e.target...)
	}
	for i, e := range entries {
		offset := ir.AlignUp(uint64(len(out)), bundleAlign)
		le.PutUint64(out[offsetAt[i]:], offset)
		out = append(append(out, make([]byte, int(offset)-len(out))...), e.data...)
	}
	return out
}
