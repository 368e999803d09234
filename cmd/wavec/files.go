package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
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
			return nil, diag.Usagef("%w", fileError("read the response file", path, err))
		}
		lines := strings.TrimPrefix(string(text), "\ufeff")
		for line := range strings.FieldsFuncSeq(lines, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line = strings.Trim(line, " \t"); line != "" {
				expanded = append(expanded, line)
			}
		}
	}
	return expanded, nil
}

// readInputs returns the files, and then the libraries. It maps those, since little of one is used.
func (std *streams) readInputs(files []string, libraries ...string) ([]toolchain.Input, error) {
	paths := slices.Concat(files, libraries)
	if first := slices.Index(paths, standard); first >= 0 && slices.Contains(paths[first+1:], standard) {
		return nil, diag.Usagef("standard input can be read only once")
	}
	if len(paths) > 1 && sum(paths, fileSize) > ir.MaxFileSize {
		return nil, fmt.Errorf("together the inputs are larger than the limit of %d MiB", ir.MaxFileSize>>20)
	}
	inputs := make([]toolchain.Input, len(paths))
	for i, path := range paths {
		var err error
		switch inputs[i].Name = path; {
		case path == standard:
			inputs[i].Name = "<stdin>"
			inputs[i].Data, err = readAll(std.in)
		case i >= len(files) && fileSize(path) > 0:
			inputs[i].Data, err = std.mapped.Open(path)
		default:
			inputs[i].Data, err = readFile(path)
		}
		if err != nil {
			return nil, fileError("read", inputs[i].Name, err)
		}
	}
	return inputs, nil
}

// fileSize lets a total be refused before it takes any memory. It is zero for
// a stream, which has a limit of its own, and for a file that readFile refuses.
func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil && path != standard && info.Size() <= ir.MaxFileSize {
		return info.Size()
	}
	return 0
}

func sum(items []string, size func(string) int64) (total int64) {
	for _, item := range items {
		total += size(item)
	}
	return total
}

// readFile differs from os.ReadFile in refusing a file past the limit before it takes the memory.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil || !info.Mode().IsRegular() || info.Size() == 0: // the size is unknown
		return readAll(file)
	case info.Size() > ir.MaxFileSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", ir.MaxFileSize>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// maxStream is well below a file's limit, since reading a stream takes twice its size.
const maxStream = ir.MaxFileSize / 4

func readAll(stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxStream+1))
	if len(data) > maxStream {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB for a stream", maxStream>>20)
	}
	return data, err
}

// fileError names the file that the user gave, not a temporary one.
func fileError(verb, path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
