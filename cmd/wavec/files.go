package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/toolchain"
)

// standard names standard input or output in place of a file.
const standard = "-"

// expandResponseFiles replaces each @FILE by the lines of FILE, which is how
// Bazel's multiline format passes a long command.
func expandResponseFiles(args []string) ([]string, error) {
	var expanded []string
	for _, arg := range args {
		path, ok := strings.CutPrefix(arg, "@")
		if !ok {
			expanded = append(expanded, arg)
			continue
		}
		text, err := readFile(path)
		if err != nil {
			return nil, usageError{fileError("read the response file", path, err)}
		}
		lines := strings.TrimPrefix(string(text), "\ufeff")
		expanded = append(expanded, strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	return expanded, nil
}

func readInputs(paths []string, stdin io.Reader) ([]toolchain.Input, error) {
	if first := slices.Index(paths, standard); first >= 0 && slices.Contains(paths[first+1:], standard) {
		return nil, usagef("standard input can be read only once")
	}
	inputs := make([]toolchain.Input, len(paths))
	for i, path := range paths {
		var err error
		if path == standard {
			inputs[i].Name = "<stdin>"
			inputs[i].Data, err = readAll(stdin)
		} else {
			inputs[i].Name = path
			inputs[i].Data, err = readFile(path)
		}
		if err != nil {
			return nil, fileError("read", inputs[i].Name, err)
		}
	}
	return inputs, nil
}

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", ir.MaxFileSize>>20)

// readFile refuses a file past the limit before it takes the memory.
func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err == nil && info.Size() > ir.MaxFileSize:
		return nil, &fs.PathError{Op: "read", Path: path, Err: errTooLarge}
	case err != nil || info.Mode().IsRegular():
		return os.ReadFile(path)
	}
	stream, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return readAll(stream)
}

func readAll(stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, ir.MaxFileSize+1))
	if len(data) > ir.MaxFileSize {
		return nil, errTooLarge
	}
	return data, err
}

func checkNotAnInput(output string, inputs []string) error {
	target, err := os.Stat(output)
	if err != nil || output == standard || !target.Mode().IsRegular() {
		return nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return usagef("the output would overwrite the input %s", input)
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

// replaceFile changes a file all at once or not at all. It writes through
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

// fileError names the file that the user gave, not a temporary one.
func fileError(verb, path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
