//go:build !windows

package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// writeAtomically is renameio.WriteFile without its fsync, which takes as long as a small compilation.
func writeAtomically(path string, data []byte) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = file.Cleanup()
	}
	return err
}
