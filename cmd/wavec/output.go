package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/wavec-dev/wavec/internal/diag"
)

func checkNotAnInput(output string, inputs []string) error {
	target, err := os.Stat(output)
	if err != nil || output == standard || !target.Mode().IsRegular() {
		return nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return diag.Usagef("the output would overwrite the input %s", input)
		}
	}
	return nil
}

func writeOutput(path string, data []byte, stdout io.Writer) (err error) {
	if path == standard {
		_, err = stdout.Write(data)
	} else {
		err = replaceFile(path, data)
	}
	if err != nil {
		return fileError("write", path, err)
	}
	return nil
}

// replaceFile never leaves a part of data under the name. It writes through
// symbolic links, and straight into devices and pipes.
func replaceFile(path string, data []byte) error {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() {
			return os.WriteFile(path, data, 0)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	if err := replaceUnseen(path, data, mode); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return replaceByRenaming(path, data, mode)
}

// replaceByRenaming works anywhere, but a kill leaves its temporary file behind.
func replaceByRenaming(path string, data []byte, mode fs.FileMode) error {
	// Unlike os.CreateTemp, this lets the umask decide who may read the file.
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".wavec-%x", rand.Uint64()))
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(name, path)
	}
	if err != nil {
		os.Remove(name)
	}
	return err
}
