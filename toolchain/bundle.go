package toolchain

import (
	"fmt"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Bundle puts AMDGPU code objects, each for its own target, into an offload
// bundle. It is the one that Compile gives for those targets in that order.
func Bundle(objects []Input) ([]byte, error) {
	if len(objects) == 0 {
		return nil, classify(diag.Usagef("there is no input"))
	}
	entries, ids := make([]hsaco.BundleEntry, len(objects)), make([]string, len(objects))
	for i, object := range objects {
		read, err := hsaco.Read(object.Data)
		if err != nil {
			return nil, &Error{Kind: BadInput, File: object.Name, Message: err.Error()}
		}
		ids[i] = read.Target.String()
		entries[i] = hsaco.BundleEntry{Target: ids[i], Data: object.Data}
	}
	if err := checkTargets(ids); err != nil {
		return nil, classify(err)
	}
	if err := checkBundleSize(entries); err != nil {
		return nil, err
	}
	return hsaco.Bundle(entries), nil
}

// checkBundleSize refuses what the commands could not read back.
func checkBundleSize(entries []hsaco.BundleEntry) error {
	if hsaco.BundleRoom(entries) <= ir.MaxFileSize {
		return nil
	}
	return &Error{
		Kind: BadInput, Message: fmt.Sprintf("the bundle would be larger than the limit of %d MiB", ir.MaxFileSize>>20),
		Hint: "put fewer targets in each file",
	}
}
