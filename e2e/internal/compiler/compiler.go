// Package compiler lists the ways in which the tests run wavec.
package compiler

import (
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/toolchain"
)

// A Mode is a set of options under a name.
type Mode struct {
	Name    string
	Options toolchain.Options
}

// The modes. Tight forces the allocator to spill.
var (
	O0    = Mode{"O0", toolchain.Options{Level: toolchain.O0}}
	O2    = Mode{"O2", toolchain.Options{}}
	Tight = Mode{"tight", toolchain.Options{MaxVGPRs: 24, MaxSGPRs: 24}}

	Modes = []Mode{O0, O2, Tight}
)

// Targets holds a processor of each generation.
var Targets = []string{"gfx1100", "gfx90a", "gfx942", "gfx1030", "gfx1200"}

// Compile compiles IR with all of wavec's own checks on.
func (m Mode) Compile(ir []byte, target string) ([]byte, error) {
	opts := m.Options
	opts.Targets, opts.Check = []string{target}, true
	return toolchain.Compile([]toolchain.Input{{Name: "input", Data: ir}}, opts)
}

// Emulate compiles IR and loads it into the emulator.
func (m Mode) Emulate(ir []byte, target string) (*device.Emulated, error) {
	object, err := m.Compile(ir, target)
	if err != nil {
		return nil, err
	}
	return device.Emulate(object)
}
