// Package mirtest reads machine IR, and tests a pass on small files of it.
package mirtest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

var update = flag.Bool("update", false, "rewrite the expected output of the golden files")

// separator stands between a golden file's input and its expected output.
const separator = "-- want --\n"

// Golden gives the input of each file that matches pattern to run, which must
// return the file's expected output.
func Golden(t *testing.T, pattern string, run func(t *testing.T, input string) string) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			input, want, _ := strings.Cut(string(data), separator)
			if got := run(t, input); *update {
				err = os.WriteFile(path, []byte(input+separator+got), 0o644)
			} else if got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// Pass is Golden for a pass from machine IR to machine IR, on testdata/*.mir.
func Pass(t *testing.T, pass func(f *mir.Func) error) {
	Golden(t, "testdata/*.mir", func(t *testing.T, input string) string {
		f := Parse(t, input)
		if err := pass(f); err != nil {
			t.Fatal(err)
		}
		return RoundTrip(t, f.String())
	})
}

// RoundTrip returns text, which must print the same after it is read.
func RoundTrip(t testing.TB, text string) string {
	t.Helper()
	if again := Parse(t, text).String(); again != text {
		t.Errorf("after reading\n%s\nis\n%s", text, again)
	}
	return text
}
