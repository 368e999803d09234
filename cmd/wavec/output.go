package main

import (
	"io"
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
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return os.WriteFile(path, data, 0)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	return writeAtomically(path, data)
}
