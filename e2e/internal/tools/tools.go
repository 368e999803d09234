// Package tools gives the end-to-end tests their outside programs and data:
// it finds them, runs them, and caches what they produce.
//
// Functions here return a [MissingError] for what the machine lacks. [Check]
// turns that into a skip, so that the suite passes with only Go installed.
//
// Three environment variables steer the suite when set to 1:
//
//	WAVEC_E2E_DOWNLOAD  fetch Debian packages and device libraries that the cache lacks
//	WAVEC_E2E_STRICT    fail where a test would skip; implies WAVEC_E2E_DOWNLOAD
//	WAVEC_E2E_FULL      run everything instead of a fixed sample
package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// The LLVM programs that serve as the yardstick, by their Debian names.
const (
	Clang   = "clang-22"
	LLC     = "llc-22"
	LLD     = "ld.lld-22"
	MC      = "llvm-mc-22"
	MCA     = "llvm-mca-22"
	Objdump = "llvm-objdump-22"
	Opt     = "opt-22"
	Readelf = "llvm-readelf-22"
)

// NextClang is conda-forge's clang, whose IR is newer than the yardstick can read.
const NextClang = "clang-23"

// Full reports whether tests should run everything instead of a fixed sample.
func Full() bool { return enabled("WAVEC_E2E_FULL") }

func strict() bool { return enabled("WAVEC_E2E_STRICT") }

func enabled(variable string) bool { return os.Getenv(variable) == "1" }

// Sample returns every item under [Full], and otherwise each stride-th one.
func Sample[T any](items []T, stride int) []T {
	if Full() {
		return items
	}
	var sample []T
	for i := 0; i < len(items); i += stride {
		sample = append(sample, items[i])
	}
	return sample
}

// A MissingError names a program or data set that this machine lacks.
type MissingError struct{ What string }

func (e *MissingError) Error() string { return "needs " + e.What }

// Check stops the test if err is not nil: with a skip if something is missing
// and WAVEC_E2E_STRICT is off, otherwise with a failure.
func Check(t testing.TB, err error) {
	t.Helper()
	if _, missing := errors.AsType[*MissingError](err); missing && !strict() {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Need stops the test, as [Check] does, unless all the programs are installed.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := Find(program)
		Check(t, err)
	}
}

// Find returns the path of an installed program.
func Find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", &MissingError{program}
	}
	return path, nil
}

// Run runs a program and returns its standard output. If it fails, the error
// holds its standard error.
func Run(stdin []byte, program string, args ...string) ([]byte, error) {
	return runIn("", stdin, program, args...)
}

// timeLimits end the programs that spin for ever on some input, and otherwise take a second.
var timeLimits = map[string]time.Duration{MCA: 2 * time.Minute}

func runIn(dir string, stdin []byte, program string, args ...string) ([]byte, error) {
	path, err := Find(program)
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(timeLimits[program], 24*time.Hour))
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, bytes.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.Bytes(), fmt.Errorf("%s %s: %w\n%.4000s", program, strings.Join(args, " "), err, &stderr)
	}
	return stdout.Bytes(), nil
}
