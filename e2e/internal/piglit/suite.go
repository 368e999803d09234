package piglit

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A Suite runs piglit's files through one compiler on one device.
type Suite struct {
	// Target is what clang compiles for, and the device's name.
	Target string
	// Build compiles clang's bitcode. It is called from several goroutines.
	Build func(file *File, bitcode []byte) (device.Program, error)
	// Fails maps the files that must fail to the causes.
	Fails map[string]string
	// Omits maps the files that are not to be run to the reasons.
	Omits map[string]string
}

// Run makes a parallel subtest of each file that fits the device, named as the
// file but with - for /. It returns how many passed, once all are done.
func (s *Suite) Run(t *testing.T, files []*File) int {
	var ran, passed atomic.Int32
	t.Run("file", func(t *testing.T) {
		for _, file := range files {
			if file.Unfit(s.Target) != "" || s.Omits[file.Name] != "" {
				continue
			}
			t.Run(strings.ReplaceAll(file.Name, "/", "-"), func(t *testing.T) {
				t.Parallel()
				ran.Add(1)
				if s.check(t, file) {
					passed.Add(1)
				}
			})
		}
	})
	t.Logf("%d of %d files pass", passed.Load(), ran.Load())
	return int(passed.Load())
}

func (s *Suite) check(t *testing.T, file *File) (passed bool) {
	path, err := file.Bitcode(s.Target)
	if err == nil {
		err = s.runFile(file, path)
	}
	cause, mustFail := s.Fails[file.Name]
	_, missing := errors.AsType[*tools.MissingError](err)
	switch {
	case missing:
		tools.Check(t, err)
	case mustFail && err == nil:
		t.Errorf("passes, but is listed as failing: %s", cause)
	case mustFail:
		t.Logf("fails as listed (%s): %v", cause, err)
	case err != nil:
		t.Errorf("%v\nbitcode: %s", err, path)
	}
	return err == nil
}

func (s *Suite) runFile(file *File, path string) error {
	bitcode, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	program, err := s.Build(file, bitcode)
	if err != nil {
		return err
	}
	if emulated, ok := program.(*device.Emulated); ok {
		emulated.Races = true
	}
	return file.Run(program)
}

// ReadList reads lines of "FILE: CAUSE" for a [Suite]; # starts a comment line.
// Every name must be that of a file.
func ReadList(path string, files []*File) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	known := make(map[string]bool)
	for _, file := range files {
		known[file.Name] = true
	}
	list := make(map[string]string)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, cause, _ := strings.Cut(line, ": ")
		if !known[name] || cause == "" {
			return nil, fmt.Errorf("%s: %q is not a piglit file and a cause", path, line)
		}
		list[name] = cause
	}
	return list, nil
}
