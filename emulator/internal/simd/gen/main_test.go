package main

import (
	"os"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	recipes, err := os.ReadFile("../recipes.txt")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range generate(string(recipes)) {
		if got, err := os.ReadFile("../" + name); string(got) != want {
			t.Errorf("%s is stale: run go generate (%v)", name, err)
		}
	}
}
