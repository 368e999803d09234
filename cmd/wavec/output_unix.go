//go:build !windows

package main

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

func writeAtomically(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}
