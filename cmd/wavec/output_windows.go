package main

import (
	"bytes"

	"github.com/natefinch/atomic"
)

// renameio does not serve Windows, and this library would ignore the umask elsewhere.
func writeAtomically(path string, data []byte) error {
	return atomic.WriteFile(path, bytes.NewReader(data))
}
