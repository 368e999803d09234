package main

import "testing"

func TestPythonVersion(t *testing.T) {
	for version, want := range map[string]string{
		"1.2.0": "1.2.0", "v1.2": "1.2", "1.2.0-rc.1": "1.2.0rc1", "0.0.0-test": "0.0.0+test", "1.0-beta_2+X": "1.0+beta.2.x", "nightly": "0+nightly",
	} {
		if got := pythonVersion(version); got != want {
			t.Errorf("%s gives %s, want %s", version, got, want)
		}
	}
}
