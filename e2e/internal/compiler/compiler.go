// Package compiler lists the ways in which the tests run wavec.
package compiler

import (
	"bytes"
	"debug/elf"
	"slices"

	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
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

// Compile compiles IR with all of wavec's own checks on. A code object must
// also satisfy the checker of waits and hazards.
func (m Mode) Compile(ir []byte, target string) ([]byte, error) {
	opts := m.Options
	id, wave64 := tools.SplitWave64(target)
	opts.Targets, opts.Check = []string{id}, true
	if wave64 {
		opts.Features = append(slices.Clip(opts.Features), "+wavefrontsize64")
	}
	out, err := toolchain.Compile([]toolchain.Input{{Name: "input", Data: ir}}, opts)
	if err == nil && bytes.HasPrefix(out, []byte(elf.ELFMAG)) {
		err = checker.CheckStrictly(out)
	}
	return out, err
}

// Emulate compiles IR and loads it into the emulator.
func (m Mode) Emulate(ir []byte, target string) (*device.Emulated, error) {
	object, err := m.Compile(ir, target)
	if err != nil {
		return nil, err
	}
	return device.Emulate(object)
}
