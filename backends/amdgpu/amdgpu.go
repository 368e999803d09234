// Package amdgpu compiles a module into an AMDGPU code object.
package amdgpu

import (
	"errors"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Options controls a compilation.
type Options struct {
	Target   *target.Target
	Assembly bool // return text in place of a code object
	Jobs     int
	// Check validates each function between stages.
	Check bool
	// Disabled names optional stages to leave out.
	Disabled []string
	// Dump, if set, is given the text of each function after the stage DumpAfter.
	Dump      func(function, text string)
	DumpAfter string
}

// Compile translates m, whose reachable functions are loaded and verified.
func Compile(m *ir.Module, opts Options) ([]byte, error) {
	return nil, errors.New("the AMDGPU back end is incomplete")
}
