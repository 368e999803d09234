package main

import (
	"bytes"
	"os"
	"testing"
)

func TestGeneratedFileIsCurrent(t *testing.T) {
	table, err := os.ReadFile("../rules.txt")
	if err != nil {
		t.Fatal(err)
	}
	want, err := generate(string(table))
	if got, _ := os.ReadFile("../rules_gen.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("rules_gen.go is stale: run go generate (%v)", err)
	}
}
