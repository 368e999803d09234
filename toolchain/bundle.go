package toolchain

import "github.com/wavec-dev/wavec/internal/hsaco"

// Bundle puts AMDGPU code objects, each for its own target, into an offload
// bundle. It is the one that Compile gives for those targets in that order.
func Bundle(objects []Input) ([]byte, error) {
	if len(objects) == 0 {
		return nil, usagef("there is no input")
	}
	entries, ids := make([]hsaco.BundleEntry, len(objects)), make([]string, len(objects))
	for i, object := range objects {
		read, err := hsaco.Read(object.Data)
		if err != nil {
			return nil, &Error{Kind: BadInput, Message: object.Name + ": " + err.Error()}
		}
		ids[i] = read.Target.String()
		entries[i] = hsaco.BundleEntry{Target: ids[i], Data: object.Data}
	}
	if _, err := parseTargets(ids); err != nil {
		return nil, err
	}
	return hsaco.Bundle(entries), nil
}
