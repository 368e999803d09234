package tools

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func useEmptyCache(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("WAVEC_E2E_STRICT", "")
	t.Setenv("WAVEC_E2E_DOWNLOAD", "")
}

func TestRunCachedRunsOncePerInput(t *testing.T) {
	Need(t, "tee")
	useEmptyCache(t)
	log := filepath.Join(t.TempDir(), "log")
	for _, input := range []string{"a", "b", "a"} {
		path, err := RunCached([]byte(input), "tee", "-a", log)
		Check(t, err)
		if got, _ := os.ReadFile(path); string(got) != input {
			t.Errorf("output for %q is %q", input, got)
		}
	}
	if got, _ := os.ReadFile(log); string(got) != "ab" {
		t.Errorf("the program saw %q, want ab", got)
	}
}

func TestDownloadNeedsLeaveAndKeepsOnlyWholeFolders(t *testing.T) {
	useEmptyCache(t)
	calls, failure := 0, errors.New("no network")
	fill := func(string) error { calls++; return failure }

	_, err := download("data", "the data", fill)
	if _, missing := errors.AsType[*MissingError](err); !missing || calls != 0 {
		t.Fatalf("unasked: error %v after %d downloads", err, calls)
	}
	t.Setenv("WAVEC_E2E_DOWNLOAD", "1")
	if _, err := download("data", "the data", fill); !errors.Is(err, failure) {
		t.Fatalf("failed download: error %v", err)
	}
	failure = nil
	for range 2 {
		if _, err := download("data", "the data", fill); err != nil || calls != 2 {
			t.Fatalf("error %v after %d downloads, want none after 2", err, calls)
		}
	}
}

func TestLLCFlags(t *testing.T) {
	want := []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-mattr=+sramecc", "-mattr=-xnack"}
	if got := LLCFlags("gfx90a:sramecc+:xnack-"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
